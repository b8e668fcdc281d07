//! Continuous collision detection (CCD) for bodies that leave their predicted path.
//!
//! Speculative contacts are found along the straight path that each point is expected to take,
//! which stops a bullet. But a body that is struck during the tick takes another, and one that turns
//! fast takes a curve. Such a move is swept again, against the real moves of all that is near, and
//! is cut short at the time of impact. The bodies keep their velocities, so no momentum is lost,
//! and the next tick's contacts resolve the impact.

use rubblestep_core::store::{Slice, Slot};
use rubblestep_core::{Fx, Limits, Vec3};

use super::broad_phase::{BroadPhase, box_units};
use super::collide::{CollideQuery, Collider, Colliders, Placement, Sweep, SweptBody};
use super::int::{LENGTH_BITS, UNIT, UNIT_BITS, VOXEL, narrow, widen};
use super::integrate::{BodyMove, moved};
use super::narrow_phase::smaller_first;
use super::pairs::GROUND;
use super::step::StepView;
use super::tuning::{CCD_THRESHOLD, MARGIN, MOVING_CCD_THRESHOLD, SMALL_ISLAND};

/// The most straight slices that a curved sweep is cut into.
const MOST_SLICES: i64 = 16;

rubblestep_core::carved! {
    pub(super) struct Ccd<'a>(limits: &Limits) {
        /// For each body, its place among this tick's moves if it has one.
        places: Slice<'a, u32> = (limits.bodies.saturating_add(1)),
    }
}

/// How far a point at `radius` ends from the straight line that it starts along.
fn bend(sweep: &Sweep, radius: i64) -> i64 {
    sweep.rim(sweep.rim(radius)) / 2
}

impl Ccd<'_> {
    /// Shortens each move that would take its body into another.
    pub fn clamp_moves(
        &mut self,
        view: StepView<'_>,
        broad: &mut BroadPhase<'_>,
        colliders: &mut Colliders<'_>,
        moves: &mut [BodyMove],
    ) {
        let Some(mut collider) = colliders.iter().next() else {
            return;
        };
        for (place, it) in (0..).zip(&*moves) {
            self.places[it.body as usize] = place;
        }
        for place in 0..moves.len() {
            let (body, pools) = (moves[place].body, view.pools);
            let (sweep, radius) = (
                Sweep::new(moves[place].shift, moves[place].turn),
                narrow(pools.inertias[body].radius, LENGTH_BITS),
            );
            let astray = broad.pairs.proxies[body as usize]
                .distance_astray(&sweep, radius)
                .max(bend(&sweep, radius));
            if astray <= CCD_THRESHOLD {
                continue;
            }
            let area = view
                .kernel
                .body_at(body)
                .world_box()
                .grown(box_units(sweep.shift.widest() + sweep.rim(radius)));
            let count = broad.gather(view.kernel, &area, |other| {
                let matters = astray > MOVING_CCD_THRESHOLD || !pools.inertias[other].can_move();
                other != body && matters && pools.may_collide(view.kernel, body, other)
            });
            let ground = (area.min[2] <= 0 && pools.meets_ground(body)).then_some(GROUND);
            for other in (0..count).map(|index| broad.gathered(index)).chain(ground) {
                let bodies = smaller_first(view.kernel, [body, other]);
                let share = time_of_impact(
                    view,
                    &mut collider,
                    bodies,
                    bodies.map(|it| self.move_of(view, moves, it)),
                );
                if share < Fx::ONE {
                    let places = [Some(place), self.place_of(moves, other)];
                    cut_short(view, moves, places, share);
                }
            }
        }
    }

    fn place_of(&self, moves: &[BodyMove], body: Slot) -> Option<usize> {
        let place = self.places[body as usize] as usize;
        moves.get(place).filter(|it| it.body == body).map(|_| place)
    }

    /// How any body shifts and turns in this tick.
    fn move_of(&self, view: StepView<'_>, moves: &[BodyMove], body: Slot) -> [Vec3; 2] {
        let motion = &view.pools.motions[body];
        match self.place_of(moves, body) {
            Some(place) => [moves[place].shift, moves[place].turn],
            None => [motion.velocity, motion.spin].map(|rate| rate * view.time.tick),
        }
    }
}

/// Leaves the bodies at `places` only `share` of their moves. A small island stops with its body,
/// or what pushes that body would run into it, and its joints would part. A large one goes on.
fn cut_short(view: StepView<'_>, moves: &mut [BodyMove], places: [Option<usize>; 2], share: Fx) {
    let mut done = 0..0;
    for place in places.into_iter().flatten() {
        let island = moves[place].island;
        let whole = moves.partition_point(|it| it.island < island)
            ..moves.partition_point(|it| it.island <= island);
        if done.contains(&place) {
            continue;
        }
        done = if whole.len() <= SMALL_ISLAND as usize {
            whole
        } else {
            place..place + 1
        };
        for it in &mut moves[done.clone()] {
            let (pose, centre) = (
                view.kernel.body_at(it.body).pose(),
                view.pools.inertias[it.body].centre,
            );
            (it.shift, it.turn) = (it.shift * share, it.turn * share);
            it.pose = moved(&pose, centre, it.shift, it.turn);
            if !view.pools.pairs.touches_anything(it.body) {
                // It has not fallen all the way, so it must not have gained all the speed.
                it.velocity -= view.pools.acceleration(it.body, view.time)
                    * view.time.tick
                    * (Fx::ONE - share);
            }
        }
    }
}

/// The share of their `moves` after which two bodies meet, or 1.
fn time_of_impact(
    view: StepView<'_>,
    collider: &mut Collider<'_>,
    bodies: [Slot; 2],
    moves: [[Vec3; 2]; 2],
) -> Fx {
    let inertias = bodies.map(|body| &view.pools.inertias[body]);
    let bent = |side: usize| {
        bend(
            &Sweep::new(Vec3::ZERO, moves[side][1]),
            narrow(inertias[side].radius, LENGTH_BITS),
        )
    };
    // Cutting a curve into n slices leaves each within 1/n² of its bend.
    let slices = (1 + (8 * (bent(0) + bent(1)) / VOXEL).isqrt()).min(MOST_SLICES) as i32;
    let each = Fx::from_ratio(1, slices);
    for slice in 0..slices {
        let before = each * Fx::from_int(slice);
        let swept = |side: usize| {
            let (body, centre, [shift, turn]) = (
                view.kernel.body_at(bodies[side]),
                inertias[side].centre,
                moves[side],
            );
            let pose = moved(&body.pose(), centre, shift * before, turn * before);
            SweptBody::new(body, &pose, centre, Sweep::new(shift * each, turn * each))
        };
        let first = swept(0);
        let second = if bodies[1] == GROUND {
            first.beside(view.kernel, GROUND)
        } else {
            swept(1)
        };
        let placement = Placement::new([&first, &second]);
        collider.collide(&CollideQuery::new(view, bodies, &placement));
        // Overlap that the tick starts with is the solver's, but a later slice's came from this move.
        let share = collider.share_until(MARGIN, if slice == 0 { MARGIN } else { VOXEL });
        if share < UNIT {
            return before + each * widen(share, UNIT_BITS);
        }
    }
    Fx::ONE
}
