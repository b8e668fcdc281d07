//! Imports that read the world, and the generator.

use alloc::vec;
use alloc::vec::Vec;

use rubblestep::{
    BodyId, BodyRef, ContactKind, Error, Filter, Fx, MaterialId, Pose, SweepHit, Vec3, Volume,
};

use super::{Call, Import, Outcome, Refusal, import};
use crate::callback::Callback;
use crate::side::Access::Read;
use crate::words::Reader;

pub const IMPORTS: &[Import] = &[
    import("rubble_random", Read, 100, random),
    import("rubble_totals", Read, 100, totals),
    import("rubble_bodies", Read, 200, bodies),
    import("rubble_body", Read, 500, body),
    import("rubble_motion", Read, 200, motion),
    import("rubble_material_at", Read, 200, material_at),
    import("rubble_sweep_ray", Read, 500, sweep_ray),
    import("rubble_sweep_box", Read, 2000, sweep_box),
    import("rubble_overlap", Read, 1000, overlap),
    import("rubble_contacts", Read, 500, contacts),
    import("rubble_contact_events", Read, 200, contact_events),
];

fn random(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let number = call.side.random(given.get()?);
    call.give(number)
}

fn totals(call: &mut Call<'_, '_>, _: &mut Reader<'_>) -> Outcome {
    let totals = call.world().totals();
    call.give((totals.bodies, totals.joints, totals.removed, totals.dust))
}

fn bodies(call: &mut Call<'_, '_>, _: &mut Reader<'_>) -> Outcome {
    let all = Vec::from_iter(call.world().bodies().map(|it| it.id()));
    call.give(all)
}

fn body(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let body = call.world().body(given.get()?).ok_or(Error::StaleId)?;
    let (bounds, mass) = (body.bounds(), body.mass().mass);
    let description = (
        body.pose(),
        body.kind() as u8,
        body.tag(),
        body.voxels(),
        mass,
        [bounds.min, bounds.max],
    );
    call.give(description)
}

fn motion(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let motion = call.world().motion(given.get()?).ok_or(Error::StaleId)?;
    call.give((motion.centre, motion.velocity, motion.spin, motion.asleep))
}

fn material_at(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (body, voxel) = given.get()?;
    let found = call
        .world()
        .body(body)
        .ok_or(Error::StaleId)?
        .material_at(voxel);
    call.give(found.map_or(0, MaterialId::number))
}

/// A list of one hit or none.
fn give_hit(call: &mut Call<'_, '_>, hit: Option<SweepHit>) -> Outcome {
    let words = |hit: SweepHit| {
        (
            hit.point,
            hit.normal,
            hit.distance,
            hit.target.unwrap_or_default(),
        )
    };
    call.give(Vec::from_iter(hit.map(words)))
}

fn sweep_ray(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (origin, direction, range, spared): (Vec3, Vec3, Fx, BodyId) = given.get()?;
    let range = range.clamp(Fx::ZERO, Fx::from_int(1 << 16));
    call.charge(range.round_int() as u64)?;
    let accept = |body: BodyRef<'_>| body.id() != spared;
    let hit = call
        .world()
        .sweep_ray_where(origin, direction, range, Filter::ALL, &accept);
    give_hit(call, hit)
}

fn sweep_box(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (pose, half, motion, spared): (Pose, Vec3, Vec3, BodyId) = given.get()?;
    let (from, to, radius) = (pose.position, pose.position + motion, half.length());
    call.charge_for_bricks(&Volume::Capsule { from, to, radius }, 100)?;
    call.charge(8 * motion.length().round_int() as u64)?;
    let accept = |body: BodyRef<'_>| body.id() != spared;
    let hit = call
        .world()
        .sweep_box_where(&pose, half, motion, Filter::ALL, &accept)?;
    give_hit(call, hit)
}

fn overlap(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let volume = given.get()?;
    call.charge_for_bricks(&volume, 20)?;
    let mut found = vec![BodyId::default(); call.world().totals().bodies as usize];
    let count = call.world().overlap(&volume, Filter::ALL, &mut found)?;
    found.truncate(count);
    call.give(found)
}

fn contacts(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let all = call.world().contacts(given.get()?);
    let all = Vec::from_iter(all.map(|it| (it.point, it.force, it.other)));
    call.give(all)
}

/// Contact events are not state: only in `stepped` has every peer just made the same ones.
pub fn ensure_stepped(call: &Call<'_, '_>) -> Outcome {
    (call.callback == Callback::Stepped)
        .then_some(())
        .ok_or(Refusal::NotHere)
}

fn contact_events(call: &mut Call<'_, '_>, _: &mut Reader<'_>) -> Outcome {
    ensure_stepped(call)?;
    let all = Vec::from_iter(call.world().contact_events().map(|it| {
        let kind: u8 = match it.kind {
            ContactKind::Began => 0,
            ContactKind::Ended => 2,
            _ => 1,
        };
        (
            kind,
            (it.first, it.second),
            it.point,
            it.normal,
            it.speed,
            it.impulse,
        )
    }));
    call.give(all)
}
