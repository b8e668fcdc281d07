//! What the solver hands back: impulses for the next tick, contact events, impacts, broken joints.

use core::mem::offset_of;

use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, Vec3};

use super::Solver;
use super::contact::Contact;
use super::heft::lighter;
use super::member::TRAVEL_PLACES;
use super::schedule::Batch;
use crate::physics::collide::Placement;
use crate::physics::events::{Events, Stored, ids_of};
use crate::physics::inertia::times_mass;
use crate::physics::int::{LENGTH_PLACES, UNIT, UNIT_PLACES, V, widen};
use crate::physics::island::Islands;
use crate::physics::lanes::One;
use crate::physics::pairs::Pair;
use crate::physics::tuning::{BOUNCE_THRESHOLD, Pace, TOUCHING};
use crate::physics::{ContactKind, Impact, Pools};

/// Reads a field of a point of a [`SolvedPair`].
macro_rules! field {
    ($pair:expr, $point:expr, $name:ident $(, $part:expr)?) => {{
        let offset = offset_of!(Contact<One>, $name) $(+ $part * size_of::<One>())?;
        $pair.words[$pair.batch.contact_word([$pair.lane, $point], offset)]
    }};
}

/// One lane of a batch.
struct SolvedPair<'s> {
    words: &'s [i32],
    batch: Batch,
    lane: usize,
    slot: Slot,
    len: usize,
    /// The mass that its impulses are counted in.
    grams: u64,
}

impl SolvedPair<'_> {
    #[inline]
    fn bore(&self, point: usize) -> bool {
        field!(self, point, total) > 0
    }

    fn speed(&self, point: usize) -> Fx {
        widen(field!(self, point, approach).max(0).into(), LENGTH_PLACES)
    }

    /// What `points` bore during the tick, in kilogram-voxels a second.
    fn impulse(&self, points: impl Iterator<Item = usize>) -> Fx {
        let own =
            |point| i64::from(field!(self, point, total)) + i64::from(field!(self, point, bounce));
        times_mass(widen(points.map(own).sum(), LENGTH_PLACES), self.grams)
    }

    /// Where a point was in the world at the start of the tick, and its normal.
    fn place(&self, kernel: &Kernel<'_>, pools: &Pools<'_>, point: usize) -> [Vec3; 2] {
        let [first, second] = Placement::poses(kernel, pools.pairs.table[self.slot].bodies);
        let (site, _) = pools.pairs.point(self.slot, point);
        [
            first.to_world(V::from_stored(site.anchor).widen(LENGTH_PLACES)),
            second
                .rotation
                .rotate(V::from_stored(site.normal).widen(UNIT_PLACES)),
        ]
    }

    /// What to start the next tick with. The impulses that stop a blow are not needed again, and
    /// would throw the bodies apart if the points that balanced them have changed by then.
    #[inline]
    fn lasting_impulses(&self, point: usize, after_blow: bool) -> [i32; 3] {
        let impulses = [0, 1, 2].map(|n| field!(self, point, impulses, n));
        let carried = field!(self, point, carried);
        if !after_blow || impulses[0] <= carried {
            return impulses;
        }
        V::from_stored(impulses)
            .scaled(i64::from(carried) * UNIT / i64::from(impulses[0]))
            .stored()
    }

    #[inline]
    fn store(
        &self,
        kernel: &mut Kernel<'_>,
        pools: &mut Pools<'_>,
        events: &mut Events<'_>,
        blow: bool,
    ) {
        let (mut touching, mut struck) = (false, false);
        let impulses = (0..self.len).map(|point| {
            let near =
                i64::from(field!(self, point, gap)) <= TOUCHING << (TRAVEL_PLACES - LENGTH_PLACES);
            touching |= self.bore(point) | near;
            struck |=
                self.bore(point) & (i64::from(field!(self, point, approach)) >= BOUNCE_THRESHOLD);
            self.lasting_impulses(point, blow)
        });
        let stored = pools
            .pairs
            .set_impulses(kernel.journal(), self.slot, impulses);
        let (was_touching, bodies) = (stored.is(Pair::TOUCHING), stored.bodies);
        stored.set(Pair::TOUCHING, touching);
        stored.grams = self.grams;
        match (was_touching, touching, struck) {
            (false, true, _) => self.tell(kernel, pools, events, ContactKind::Began),
            (true, true, true) => self.tell(kernel, pools, events, ContactKind::Struck),
            (true, false, _) => events.ended(kernel, bodies),
            _ => {}
        }
    }

    fn tell(
        &self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        events: &mut Events<'_>,
        kind: ContactKind,
    ) {
        let force = |&point: &usize| (field!(self, point, total), !field!(self, point, gap));
        let hardest = (0..self.len).max_by_key(force).unwrap_or(0);
        let [point, normal] = self.place(kernel, pools, hardest);
        events.push(Stored {
            bodies: ids_of(kernel, pools.pairs.table[self.slot].bodies),
            point,
            normal,
            speed: self.speed(hardest),
            impulse: self.impulse(0..self.len),
            kind: kind as u64,
        });
    }

    fn offer_impacts(
        &self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        events: &mut Events<'_>,
        min_speed: Fx,
    ) {
        for point in
            (0..self.len).filter(|&point| self.bore(point) && self.speed(point) >= min_speed)
        {
            // Half the impulse times the speed, and a hundred square voxels to the square metre.
            let energy =
                self.impulse(point..point + 1) * (self.speed(point) * Fx::from_ratio(1, 200));
            events.offer(Impact {
                point: self.place(kernel, pools, point)[0],
                energy,
            });
        }
    }
}

impl Solver<'_> {
    /// Keeps the impulses and tells of the contacts. Gives the number of points.
    pub fn store_contacts(
        &mut self,
        kernel: &mut Kernel<'_>,
        pools: &mut Pools<'_>,
        events: &mut Events<'_>,
    ) -> u32 {
        let (damage, mut points) = (pools.settings[0].settings().impact_damage, 0);
        let (batches, entries, words) = self.schedule.parts();
        for &batch in batches {
            for (lane, entry) in batch.entries(entries).iter().enumerate() {
                let [first, second] = entry.ends.map(|index| &self.members[index as usize]);
                let island = if first.grams == 0 {
                    second.island
                } else {
                    first.island
                };
                let grams = lighter([first.grams, second.grams]);
                let pair = SolvedPair {
                    words,
                    batch,
                    lane,
                    slot: entry.slot,
                    len: entry.len.into(),
                    grams,
                };
                pair.store(kernel, pools, events, self.blows[island as usize] != 0);
                if let Some(damage) = damage {
                    pair.offer_impacts(kernel, pools, events, damage.min_speed);
                }
                points += u32::from(entry.len);
            }
        }
        points
    }

    pub fn store_joints(
        &self,
        kernel: &mut Kernel<'_>,
        pools: &mut Pools<'_>,
        islands: &mut Islands<'_>,
        pace: &Pace,
    ) {
        for (index, joint) in self.joints[..islands.joints().len()].iter().enumerate() {
            let (slot, cache) = (islands.joints()[index], joint.cache(pace));
            *pools.joint_caches.write(kernel.journal(), slot) = cache;
            if cache
                .load
                .into_iter()
                .zip(pools.joints[slot].strength)
                .any(|(load, most)| most > Fx::ZERO && load > most)
            {
                islands.note_broken(slot);
            }
        }
    }
}
