//! Continuous collision detection (CCD) for bodies that leave their predicted path.
//!
//! Speculative contacts are found along the path that a body is expected to take, which stops a
//! bullet. But a body that is struck during the tick takes another. That path is swept against all
//! that does not move, and the body stops at the time of impact.

use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Vec3};

use super::broad_phase::{BroadPhase, box_units};
use super::collide::{CollideQuery, Colliders, Placement, Sweep, SweptBody};
use super::int::{LENGTH_BITS, UNIT, UNIT_BITS, narrow, widen};
use super::integrate::BodyMove;
use super::narrow_phase::smaller_first;
use super::pairs::GROUND;
use super::step::StepView;
use super::tuning::MARGIN;

/// Shortens each move that would take its body into a static one.
pub(super) fn clamp_moves(
    view: StepView<'_>,
    broad: &mut BroadPhase<'_>,
    colliders: &mut Colliders<'_>,
    moves: &mut [BodyMove],
) {
    for it in moves {
        let mut share = time_of_impact(view, broad, colliders, it);
        if let Some((most, normal)) = centre_time_of_impact(view, it) {
            share = share.min(most);
            it.velocity -= normal * it.velocity.dot(normal).min(Fx::ZERO);
        }
        if share != Fx::ONE {
            (it.shift, it.turn) = (it.shift * share, it.turn * share);
            // It has not fallen all the way, so it must not have gained all the speed.
            it.velocity -=
                view.pools.acceleration(it.body, view.time) * view.time.tick * (Fx::ONE - share);
        }
    }
}

/// A sweep is a straight line for each corner, which a spinning body does not follow. As a last
/// resort, its centre is kept out of static bodies. Gives the share of the move that it may make,
/// and the normal of what stops it.
fn centre_time_of_impact(view: StepView<'_>, it: &BodyMove) -> Option<(Fx, Vec3)> {
    let (kernel, pools, body, clear) = (view.kernel, view.pools, it.body, Fx::from_ratio(1, 4));
    let fixed = |other: Slot| other != GROUND && !pools.inertias[other].can_move();
    let spinning = it.turn.dot(it.turn) > Fx::from_ratio(1, 16);
    let mut neighbours = pools
        .pairs
        .sides_of(body)
        .map(|it| pools.pairs.opposite(it));
    if it.shift.dot(it.shift) < clear || !(spinning || neighbours.any(fixed)) {
        return None;
    }
    // The centre of a ring or a cup may well pass into something.
    let centre = pools.inertias[body].centre.to_array();
    let own = kernel
        .body_at(body)
        .material_at(centre.map(|along| along.floor_int() as u16))?;
    let length = it.shift.length();
    let hit = kernel.cast_ray_where(it.centre, it.shift, length + clear, &mut |other| {
        fixed(other.slot()) && pools.may_collide(kernel, body, other.slot())
    })?;
    let solid = kernel.material(own).collides && kernel.material(hit.material).collides;
    (solid && hit.distance > Fx::ZERO)
        .then(|| ((hit.distance - clear).max(Fx::ZERO) / length, hit.normal))
}

/// The share of its move that a body may make.
fn time_of_impact(
    view: StepView<'_>,
    broad: &mut BroadPhase<'_>,
    colliders: &mut Colliders<'_>,
    it: &BodyMove,
) -> Fx {
    let (kernel, pools, body) = (view.kernel, view.pools, it.body);
    let (sweep, inertia) = (Sweep::new(it.shift, it.turn), &pools.inertias[body]);
    let radius = narrow(inertia.radius, LENGTH_BITS);
    if !broad.pairs.proxies[body as usize].has_strayed(&sweep, radius) {
        return Fx::ONE;
    }
    let reach = box_units(sweep.shift.widest() + sweep.rim(radius));
    let area = kernel.body_at(body).world_box().grown(reach);
    let fixed = |other| !pools.inertias[other].can_move() && pools.may_collide(kernel, body, other);
    let count = broad.gather(kernel, &area, fixed);
    let ground = (area.min[2] <= 0 && pools.meets_ground(body)).then_some(GROUND);
    let own = SweptBody::new(kernel.body_at(body), inertia.centre, sweep);
    let mut share = UNIT;
    for mut collider in colliders.iter().take(1) {
        for other in (0..count).map(|index| broad.gathered(index)).chain(ground) {
            let (bodies, still) = (
                smaller_first(kernel, [body, other]),
                own.beside(kernel, other),
            );
            let placement = Placement::new(bodies.map(|it| if it == body { &own } else { &still }));
            collider.collide(&CollideQuery::new(view, bodies, &placement));
            share = share.min(collider.share_until(MARGIN));
        }
    }
    widen(share, UNIT_BITS)
}
