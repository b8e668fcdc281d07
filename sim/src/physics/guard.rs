//! The rule for fast bodies.
//!
//! Contacts are sought along the way that a body is expected to take, which stops a bullet. But a
//! body that is struck during the tick takes another way. That way is searched too, against all
//! that does not move, and the body stops short where it would have passed in.

use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, Vec3};

use super::Physics;
use super::broad::{box_units, smaller_first};
use super::collide::{Course, Placement, Search, Sweep};
use super::int::{LENGTH_PLACES, UNIT, UNIT_PLACES, narrow, widen};
use super::pairs::GROUND;
use super::tuning::MARGIN;

impl Physics<'_> {
    /// A sweep is a straight line for each corner, which a body that is sent spinning does not
    /// follow. As a last resort, its centre is kept out of static bodies. Gives
    /// the share of `shift` that it may make, and the normal of what stops it.
    pub(super) fn centre_blocked(
        &self,
        kernel: &Kernel<'_>,
        body: Slot,
        [centre, shift, turn]: [Vec3; 3],
    ) -> Option<(Fx, Vec3)> {
        let (pools, clear) = (&self.pools, Fx::from_ratio(1, 4));
        let fixed = |other: Slot| other != GROUND && !pools.inertias[other].can_move();
        let spinning = turn.dot(turn) > Fx::from_ratio(1, 16);
        let beside = || {
            pools
                .pairs
                .sides_of(body)
                .any(|side| fixed(pools.pairs.opposite(side)))
        };
        if shift.dot(shift) < clear || !(spinning || beside()) {
            return None;
        }
        // The centre of a ring or a cup may well pass into something.
        let own = kernel.body_at(body).material_at(
            pools.inertias[body]
                .centre
                .to_array()
                .map(|along| along.floor_int() as u16),
        )?;
        let length = shift.length();
        let hit = kernel.cast_ray_where(centre, shift, length + clear, &mut |other| {
            fixed(other.slot()) && pools.may_collide(kernel, body, other.slot())
        })?;
        let solid = [own, hit.material]
            .into_iter()
            .all(|material| kernel.material(material).collides);
        (solid && hit.distance > Fx::ZERO)
            .then(|| ((hit.distance - clear).max(Fx::ZERO) / length, hit.normal))
    }

    /// The share of `sweep` that `body` may make.
    pub(super) fn safe_share(&mut self, kernel: &Kernel<'_>, body: Slot, sweep: &Sweep) -> Fx {
        let radius = narrow(self.pools.inertias[body].radius, LENGTH_PLACES);
        if !self.broad.forecasts[body as usize].is_surprised_by(sweep, radius) {
            return Fx::ONE;
        }
        let area = kernel
            .body_at(body)
            .world_box()
            .grown(box_units(sweep.shift.widest() + sweep.rim(radius)));
        let fixed = |other| {
            !self.pools.inertias[other].can_move() && self.pools.may_collide(kernel, body, other)
        };
        let count = self.broad.gather(kernel, &area, fixed);
        let ground = (area.min[2] <= 0 && self.pools.meets_ground(body)).then_some(GROUND);
        let (own, mut share) = (
            Course::new(
                kernel.body_at(body),
                self.pools.inertias[body].centre,
                *sweep,
            ),
            UNIT,
        );
        let Some(mut collider) = self.desks.colliders().next() else {
            return Fx::ONE;
        };
        for other in (0..count)
            .map(|index| self.broad.gathered(index))
            .chain(ground)
        {
            let bodies = smaller_first(kernel, [body, other]);
            let still = own.beside(kernel, other);
            let placement =
                Placement::new(bodies.map(|slot| if slot == body { &own } else { &still }));
            collider.collide(&Search::new(
                kernel,
                &self.pools,
                bodies,
                &placement,
                self.path,
            ));
            share = share.min(collider.share_until(MARGIN));
        }
        widen(share, UNIT_PLACES)
    }
}
