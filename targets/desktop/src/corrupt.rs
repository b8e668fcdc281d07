//! Planting a desync.

use rubblestep::{Error, Fx, Hit, Random, Vec3, World};

/// How many voxels are tried for one that holds nothing else up.
const TRIES: usize = 256;

/// Removes one voxel of the largest body, and nothing else, as a bug might. Gives its centre, or
/// `None` if it found no voxel that could go by itself.
pub fn corrupt(world: &mut World<'_>, dice: &mut Random) -> Result<Option<Vec3>, Error> {
    let counts = |world: &World<'_>| {
        (
            world.bodies().map(|body| body.voxels()).sum::<u64>(),
            world.totals().bodies,
        )
    };
    let (before, mark) = (counts(world), world.mark());
    for _ in 0..TRIES {
        let Some(centre) = any_voxel(world, dice) else {
            break;
        };
        world
            .edit()
            .hit(&Hit::sphere(centre, Fx::from_ratio(1, 4)))?;
        if counts(world) == (before.0 - 1, before.1) {
            return Ok(Some(centre));
        }
        world.edit().restore(&mark)?;
    }
    Ok(None)
}

fn any_voxel(world: &World<'_>, dice: &mut Random) -> Option<Vec3> {
    let body = world.bodies().max_by_key(|body| body.voxels())?;
    let mut bricks: Vec<_> = body
        .bricks()
        .map(|it| (it.coord().origin(), *it.solid()))
        .collect();
    bricks.sort_by_key(|(origin, _)| *origin);
    let (origin, solid) = bricks.get(dice.below(bricks.len() as u32) as usize)?;
    let voxel = solid.voxels().nth(dice.below(solid.count()) as usize)?;
    let centre = [0, 1, 2].map(|axis| Fx::from_int((origin[axis] + voxel[axis]).into()) + Fx::HALF);
    Some(body.pose().to_world(Vec3::from_array(centre)))
}
