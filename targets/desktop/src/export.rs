//! A world as a .vox file: the scene, and an object for each loose body.

use std::array;
use std::collections::{BTreeMap, BTreeSet};

use rubblestep::{BodyId, BodyKind, BodyRef, Fx, Kernel, MaterialId, Pose, Quat, Vec3};

use crate::vox::{self, Palette};
use crate::{Bounds, Cell, VoxelMap};

/// Colour numbers in the file.
type Numbers = BTreeMap<MaterialId, u8>;

pub(crate) fn to_vox<'a>(
    world: &Kernel<'_>,
    palette: &Palette,
    name_of: impl Fn(BodyId) -> Option<&'a str>,
) -> Vec<u8> {
    let mut palette = palette.clone();
    let numbers = number_colours(world, &mut palette);
    let object = |body: BodyRef<'_>| {
        let name = match name_of(body.id()) {
            Some(name) => name.into(),
            None if body.kind() == BodyKind::Static => "scene".into(),
            None => format!("piece {}", body.id().number),
        };
        (name, on_world_grid(&body, &numbers))
    };
    let placed = world
        .bodies()
        .filter(|body| body.kind() != BodyKind::Prefab);
    vox::write(&placed.map(object).collect::<Vec<_>>(), &palette)
}

/// The first palette keeps its numbers. The others take what is left, and then the nearest colour.
fn number_colours(world: &Kernel<'_>, palette: &mut Palette) -> Numbers {
    let bricks = world.bodies().flat_map(|body| body.bricks());
    let used: BTreeSet<MaterialId> = bricks
        .flat_map(|brick| brick.materials())
        .map(|(id, _)| id)
        .collect();
    let mut free = (1..=255).filter(|&index| !used.contains(&MaterialId::new(0, index)));
    let mut numbers = Numbers::new();
    for &id in &used {
        let colour = world.material(id).colour;
        let own = if id.palette == 0 {
            Some(id.index)
        } else {
            free.next()
        };
        own.inspect(|&number| palette.set_colour(number, colour));
        numbers.insert(id, own.unwrap_or_else(|| nearest(palette, colour)));
    }
    numbers
}

fn nearest(palette: &Palette, colour: [u8; 4]) -> u8 {
    let distance = |&number: &u8| {
        let channels = palette.colour(number).into_iter().zip(colour);
        channels
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum::<u32>()
    };
    (1..=255).min_by_key(distance).unwrap_or(1)
}

/// The format has no place between cells and no turns but quarter turns, so a body moves to the
/// nearest cell, and a turned one is sampled at the centres of the world's cells.
fn on_world_grid(body: &BodyRef<'_>, numbers: &Numbers) -> VoxelMap {
    let (pose, mut map) = (body.pose(), VoxelMap::default());
    let shift = pose.position.to_array().map(Fx::round_int);
    for brick in body.bricks() {
        let origin = brick.coord().origin();
        for (material, voxels) in brick.materials() {
            let number = u16::from(numbers[&material]);
            let local = voxels
                .voxels()
                .map(|at| array::from_fn(|axis| i32::from(origin[axis] + at[axis])));
            if pose.rotation == Quat::IDENTITY {
                map.extend(
                    local.map(|at: Cell| (array::from_fn(|axis| at[axis] + shift[axis]), number)),
                );
            } else {
                map.extend(
                    local
                        .flat_map(|at| cells_in(at, pose))
                        .map(|cell| (cell, number)),
                );
            }
        }
    }
    map
}

/// The world's cells whose centres lie in one voxel of a posed body.
fn cells_in(voxel: Cell, pose: Pose) -> impl Iterator<Item = Cell> {
    let centre = |[x, y, z]: Cell| Vec3::from_ints(x, y, z) + Vec3::splat(Fx::HALF);
    let cell_at = |point: Vec3| point.to_array().map(Fx::floor_int);
    let lowest = cell_at(pose.to_world(centre(voxel)) - Vec3::splat(Fx::HALF));
    Bounds::new(lowest, [2; 3])
        .cells()
        .filter(move |&cell| cell_at(pose.to_local(centre(cell))) == voxel)
}
