//! Imports that make, break and move bodies.

use rubblestep::{
    Blast, Block, BodyDef, BodyId, Dense, Error, Fx, Hit, HitReport, Material, MaterialId, Vec3,
    Volume, VoxelBox,
};

use super::{Call, Import, Outcome, import};
use crate::side::Access::{Change, Push};
use crate::words::{Get, Reader};

/// For making, moving or removing one brick.
const BRICK_FUEL: u64 = 200;
/// For each brick that a hit could reach, and each piece that it does make.
const CUT_FUEL: u64 = 50;
const PIECE_FUEL: u64 = 2000;

pub const IMPORTS: &[Import] = &[
    import("rubble_hit", Change, 5000, hit),
    import("rubble_blast", Change, 10_000, blast),
    import("rubble_define_material", Change, 5000, define_material),
    import("rubble_spawn", Change, 3000, spawn),
    import("rubble_spawn_prefab", Change, 3000, spawn_prefab),
    import("rubble_remove_body", Change, 2000, |call, given| {
        let body = paid_for(call, given)?;
        Ok(call.world().edit().remove_body(body)?)
    }),
    import("rubble_set_pose", Change, 1000, |call, given| {
        Ok(call.world().edit().set_pose(given.get()?, &given.get()?)?)
    }),
    import("rubble_set_kind", Change, 2000, |call, given| {
        let body = paid_for(call, given)?;
        Ok(call.world().edit().set_kind(body, given.get()?)?)
    }),
    import("rubble_set_tag", Change, 500, |call, given| {
        Ok(call.world().edit().set_tag(given.get()?, given.get()?)?)
    }),
    import("rubble_set_debris", Change, 500, |call, given| {
        Ok(call.world().edit().set_debris(given.get()?, given.get()?)?)
    }),
    import("rubble_add_anchor", Change, 1000, |call, given| {
        let (body, min, max) = given.get()?;
        Ok(call
            .world()
            .edit()
            .add_anchor(body, VoxelBox { min, max })
            .map(drop)?)
    }),
    import("rubble_set_velocity", Push, 500, |call, given| {
        Ok(call
            .world()
            .set_velocity(given.get()?, given.get()?, given.get()?)?)
    }),
    import("rubble_apply_impulse", Push, 500, |call, given| {
        Ok(call
            .world()
            .apply_impulse(given.get()?, given.get()?, Some(given.get()?))?)
    }),
    import("rubble_apply_force", Push, 500, |call, given| {
        let (body, force, torque) = given.get()?;
        call.world().apply_force(body, force, None)?;
        Ok(call.world().apply_torque(body, torque)?)
    }),
    import("rubble_lock_rotation", Change, 500, |call, given| {
        Ok(call.world().lock_rotation(given.get()?, given.get()?)?)
    }),
    import("rubble_set_gravity_scale", Change, 500, |call, given| {
        Ok(call.world().set_gravity_scale(given.get()?, given.get()?)?)
    }),
    import("rubble_set_filter", Change, 500, |call, given| {
        Ok(call.world().set_filter(given.get()?, given.get()?)?)
    }),
];

impl Get<'_> for BodyDef {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self::new(from.get()?)
            .posed(from.get()?)
            .tagged(from.get()?))
    }
}

/// Reads a body, and charges for work on each of its bricks.
fn paid_for(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome<BodyId> {
    let body = given.get()?;
    let bricks = call.world().body(body).ok_or(Error::StaleId)?.brick_count();
    call.charge(u64::from(bricks) * BRICK_FUEL)?;
    Ok(body)
}

fn give_report(call: &mut Call<'_, '_>, report: HitReport) -> Outcome {
    call.charge(u64::from(report.pieces) * PIECE_FUEL)?;
    call.give((report.removed, report.dust, report.bodies, report.pieces))
}

fn hit(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (volume, hardest, rubble, spared): (Volume, _, Fx, Option<BodyId>) = given.get()?;
    call.charge_for_bricks(&volume, CUT_FUEL)?;
    let hit = Hit::volume(volume, hardest);
    let hit = spared.map_or(hit, |body| hit.except(body));
    let report = call.world().edit().hit_with_rubble(&hit, rubble)?;
    give_report(call, report)
}

fn blast(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (centre, radius, speed, rubble): (Vec3, Fx, Fx, Fx) = given.get()?;
    call.charge_for_bricks(&Volume::Sphere { centre, radius }, 2 * CUT_FUEL)?;
    let mut blast = Blast::new(centre, radius);
    (blast.impulse, blast.speed, blast.rubble) = (radius * radius * radius * speed, speed, rubble);
    let mut reached = 0;
    let report = call.world().blast(&blast, |_| reached += 1)?;
    call.charge(reached * BRICK_FUEL)?;
    give_report(call, report)
}

/// A mod cannot know which numbers a level uses, so it is given the highest that is free, or that
/// is the same material already.
fn define_material(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (colour, hardness, density): (u32, _, _) = given.get()?;
    let mut material = Material::new(colour.to_be_bytes(), hardness, density);
    (material.friction, material.restitution, material.flammable) = given.get()?;
    let world = call.world();
    let numbers = (0..=world.limits().materials as u16).rev().take(256);
    let found = numbers.map(MaterialId::from_number).find(|&id| {
        let is_free = world.material(id) == Material::DEFAULT && world.voxels_of(id) == 0;
        id.index != 0 && (is_free || is_alike(&world.material(id), &material))
    });
    let id = found.ok_or(Error::Invalid("material: no number is free"))?;
    world.edit().define_material(id, &material)?;
    call.give(id)
}

/// A world keeps friction and restitution to 12 binary places.
fn is_alike(kept: &Material, wanted: &Material) -> bool {
    let near = |a: Fx, b: Fx| (a - b).abs() < Fx::from_ratio(1, 4096);
    let mut rounded = *wanted;
    (rounded.friction, rounded.restitution) = (kept.friction, kept.restitution);
    rounded == *kept
        && near(kept.friction, wanted.friction)
        && near(kept.restitution, wanted.restitution)
}

fn spawn(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (def, size, material, cells): (BodyDef, [u16; 3], MaterialId, &[u8]) = given.get()?;
    let bricks: u64 = size
        .iter()
        .map(|side| u64::from(side.div_ceil(8)))
        .product();
    call.charge(bricks * BRICK_FUEL + 2 * cells.len() as u64)?;
    let body = match cells {
        [] => call.world().edit().spawn(&def, &Block::new(size, material)),
        _ => (call.world().edit()).spawn(
            &def,
            &Dense::new(size, cells).with_palette(material.palette),
        ),
    }?;
    call.give(body)
}

fn spawn_prefab(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (def, prefab) = (given.get()?, paid_for(call, given)?);
    let body = call.world().edit().spawn_prefab(&def, prefab)?;
    call.give(body)
}
