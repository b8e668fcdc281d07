//! Worlds with stress, and a tower to fell in them.

use rubblestep::*;

use crate::bodies::{fx, world_with};

pub const LIMITS: Limits = {
    let mut limits = Limits::new(1500, 200).with_stress(600);
    limits.journal_bytes = 8 << 20;
    limits
};

/// As dense as concrete, and given its strength by [`stone_world`].
pub const STONE: MaterialId = MaterialId::new(0, 7);
pub const ROCK: MaterialId = MaterialId::new(0, 8);
pub const DENSITY: f64 = 2400.0;

/// With `collapse`, and stone of that strength in tension and in compression.
pub fn stone_world(strength: [f64; 2], change: impl FnOnce(&mut Settings)) -> World<'static> {
    let mut world = world_with(&LIMITS, |settings| {
        settings.collapse = true;
        change(settings);
    });
    let mut editor = world.edit();
    for (id, hardness) in [(STONE, Hardness::Medium), (ROCK, Hardness::Unbreakable)] {
        editor
            .define_material(id, &Material::new([99; 4], hardness, DENSITY as u16))
            .unwrap();
    }
    editor
        .set_strength(STONE, Strength::new(fx(strength[0]), fx(strength[1])))
        .unwrap();
    world
}

/// A static body of the boxes from a corner and with a size, later over earlier. It is anchored at z = 0.
pub fn structure(world: &mut World<'_>, boxes: &[(Voxel, Voxel, MaterialId)]) -> BodyId {
    let size = [0, 1, 2].map(|axis| {
        boxes
            .iter()
            .map(|(at, size, _)| at[axis] + size[axis])
            .max()
            .unwrap()
    });
    let voxels = FromFn::new(size, |voxel: Voxel| {
        let holds =
            |at: &Voxel, size: &Voxel| (0..3).all(|n| (at[n]..at[n] + size[n]).contains(&voxel[n]));
        boxes
            .iter()
            .rfind(|(at, size, _)| holds(at, size))
            .map_or(0, |it| it.2.index)
    });
    let body = world
        .edit()
        .spawn(&BodyDef::new(BodyKind::Static), &voxels)
        .unwrap();
    let ground = VoxelBox {
        min: [0; 3],
        max: [MAX_SIDE, MAX_SIDE, 1],
    };
    world.edit().add_anchor(body, ground).unwrap();
    body
}

/// A hollow tower with an arm that stands only because it is reinforced.
pub fn standing() -> World<'static> {
    let mut world = stone_world([0.5, 8.0], |settings| settings.tick_rate = 30);
    let air = MaterialId::new(0, 0);
    let boxes = [
        ([0; 3], [9, 9, 48], STONE),
        ([1, 1, 0], [7, 7, 47], air),
        ([9, 4, 40], [16, 1, 1], STONE),
    ];
    let (tower, gravity) = (structure(&mut world, &boxes), world.settings().gravity);
    assert!(world.edit().reinforce(tower, gravity).unwrap() > 0);
    world
}

/// The charge that fells it.
pub fn charge() -> Blast {
    let mut blast = Blast::new(Vec3::from_ints(9, 4, 8), Fx::from_int(8));
    (blast.ragged, blast.rubble) = (Fx::ONE, fx(0.4));
    blast
}

pub fn static_voxels(world: &Kernel<'_>) -> u64 {
    world
        .bodies()
        .filter(|it| it.kind() == BodyKind::Static)
        .map(|it| it.voxels())
        .sum()
}

/// The voxels of each dynamic body, largest first.
pub fn pieces(world: &Kernel<'_>) -> Vec<u64> {
    let mut sizes: Vec<u64> = world
        .bodies()
        .filter(|it| it.kind() == BodyKind::Dynamic)
        .map(|it| it.voxels())
        .collect();
    sizes.sort_by(|one, other| other.cmp(one));
    sizes
}

/// The voxels that there are, and that have gone.
pub fn all_voxels(world: &Kernel<'_>) -> u64 {
    world.bodies().map(|it| it.voxels()).sum::<u64>() + world.totals().removed + world.totals().dust
}
