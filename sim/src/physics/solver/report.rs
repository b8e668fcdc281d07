//! What the solver hands back: impulses for the next tick, contact events, impacts, broken joints.

use rubblestep_core::{Fx, Kernel, Vec3};

use super::Solver;
use super::contact::{ContactPair, ContactPoint, ROW_PLACES};
use super::member::TRAVEL_PLACES;
use crate::physics::events::{Events, Stored, ids_of};
use crate::physics::inertia::times_mass;
use crate::physics::int::{LENGTH_PLACES, V, widen};
use crate::physics::island::Island;
use crate::physics::pairs::Pair;
use crate::physics::tuning::{BOUNCE_THRESHOLD, Pace, TOUCHING};
use crate::physics::{ContactKind, Impact, Pools};

impl ContactPoint {
    fn place(&self, pair: &ContactPair) -> Vec3 {
        pair.origin + V::from_stored(self.arm).widen(LENGTH_PLACES)
    }

    fn speed(&self) -> Fx {
        widen(self.approach.max(0).into(), LENGTH_PLACES)
    }
}

impl ContactPair {
    /// What `points` bore during the tick, in kilogram-voxels a second.
    fn impulse(&self, points: &[ContactPoint]) -> Fx {
        let sum = points
            .iter()
            .map(|point| i64::from(point.total) + i64::from(point.bounce))
            .sum();
        times_mass(widen(sum, LENGTH_PLACES), self.grams)
    }
}

impl Solver<'_> {
    /// Keeps the impulses and tells of the contacts. Gives the number of points.
    pub fn store_contacts(
        &self,
        kernel: &mut Kernel<'_>,
        pools: &mut Pools<'_>,
        events: &mut Events<'_>,
    ) -> u32 {
        let damage = pools.settings[0].settings().impact_damage;
        let mut start = 0;
        for pair in &self.pairs[..self.pairs_len] {
            let points = &self.points[start..][..pair.len as usize];
            start += points.len();
            let near = TOUCHING << (TRAVEL_PLACES - LENGTH_PLACES);
            let touching = points
                .iter()
                .any(|point| point.total > 0 || i64::from(point.gap) <= near);
            let struck = points
                .iter()
                .any(|point| point.total > 0 && i64::from(point.approach) >= BOUNCE_THRESHOLD);
            let stored = pools.pairs.set_impulses(
                kernel.journal(),
                pair.slot,
                points.iter().map(|point| point.lasting_impulses(self.blow)),
            );
            let (was_touching, bodies) = (stored.is(Pair::TOUCHING), stored.bodies);
            stored.set(Pair::TOUCHING, touching);
            stored.grams = pair.grams;
            let kind = match (was_touching, touching, struck) {
                (false, true, _) => Some(ContactKind::Began),
                (true, true, true) => Some(ContactKind::Struck),
                (true, false, _) => {
                    events.ended(kernel, bodies);
                    None
                }
                _ => None,
            };
            if let (Some(kind), Some(hardest)) = (
                kind,
                points.iter().max_by_key(|point| (point.total, -point.gap)),
            ) {
                let [x, y, z, ..] = hardest.rows[0];
                events.push(Stored {
                    bodies: ids_of(kernel, bodies),
                    point: hardest.place(pair),
                    normal: V::from_stored([x, y, z]).widen(ROW_PLACES),
                    speed: hardest.speed(),
                    impulse: pair.impulse(points),
                    kind: kind as u64,
                });
            }
            if let Some(damage) = damage {
                for point in points
                    .iter()
                    .filter(|point| point.total > 0 && point.speed() >= damage.min_speed)
                {
                    // Half the impulse times the speed, and a hundred square voxels to the square metre.
                    let energy = pair.impulse(core::slice::from_ref(point))
                        * (point.speed() * Fx::from_ratio(1, 200));
                    events.offer(Impact {
                        point: point.place(pair),
                        energy,
                    });
                }
            }
        }
        start as u32
    }

    pub fn store_joints(
        &self,
        kernel: &mut Kernel<'_>,
        pools: &mut Pools<'_>,
        island: &mut Island<'_>,
        pace: &Pace,
    ) {
        for (index, joint) in self.joints[..self.joints_len].iter().enumerate() {
            let (slot, cache) = (island.joints()[index], joint.cache(pace));
            *pools.joint_caches.write(kernel.journal(), slot) = cache;
            if cache
                .load
                .into_iter()
                .zip(pools.joints[slot].strength)
                .any(|(load, most)| most > Fx::ZERO && load > most)
            {
                island.note_broken(slot);
            }
        }
    }
}
