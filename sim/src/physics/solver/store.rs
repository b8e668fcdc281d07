//! What the solver hands back: impulses for the next tick, contact events and impacts.

use core::mem::offset_of;

use rubblestep_core::store::{ScratchVec, Slot};
use rubblestep_core::{Fx, Kernel, Vec3};

use super::Solver;
use super::body::{TRAVEL_BITS, lighter};
use super::contact::PointConstraint;
use super::schedule::{Batch, ScheduledPair, open};
use crate::physics::blows::{BLOW_SPEED, Blows, HardContact};
use crate::physics::collide::Placement;
use crate::physics::events::{ContactEvents, ContactRecord, ids_of};
use crate::physics::inertia::times_mass;
use crate::physics::int::{LENGTH_BITS, UNIT_BITS, V, widen};
use crate::physics::integrate::BodyMove;
use crate::physics::lanes::{Lanes, One, Task};
use crate::physics::pairs::Pair;
use crate::physics::step::StepContext;
use crate::physics::tuning::{BOUNCE_THRESHOLD, TOUCHING};
use crate::physics::{ContactKind, Impact, Pools};

/// Reads a field of a point of a [`SolvedPair`].
macro_rules! field {
    ($pair:expr, $point:expr, $name:ident) => {{
        let offset = offset_of!(PointConstraint<One>, $name);
        $pair.words[$pair.batch.contact_word([$pair.lane, $point], offset)]
    }};
}

/// One lane of a batch.
pub(in crate::physics) struct SolvedPair<'s> {
    words: &'s [i32],
    batch: Batch,
    lane: usize,
    slot: Slot,
    len: usize,
    /// The mass that its stored impulses are counted in.
    grams: u64,
    halvings: u16,
}

impl SolvedPair<'_> {
    #[inline]
    fn bore(&self, point: usize) -> bool {
        field!(self, point, total) > 0
    }

    fn speed(&self, point: usize) -> Fx {
        widen(field!(self, point, approach).max(0).into(), LENGTH_BITS)
    }

    /// What `points` bore during the tick, in kilogram-voxels a second.
    fn impulse(&self, points: impl Iterator<Item = usize>) -> Fx {
        let sum = points
            .map(|point| i64::from(field!(self, point, total)))
            .sum();
        times_mass(widen(sum, LENGTH_BITS), self.grams >> self.halvings)
    }

    /// Where a point was in the world at the start of the tick, and its normal.
    fn place(&self, kernel: &Kernel<'_>, pools: &Pools<'_>, point: usize) -> [Vec3; 2] {
        let [first, second] = Placement::poses(kernel, pools.pairs.table[self.slot].bodies);
        let (contact, _) = pools.pairs.point(self.slot, point);
        [
            first.to_world(V::from_stored(contact.anchor).widen(LENGTH_BITS)),
            second
                .rotation
                .rotate(V::from_stored(contact.normal).widen(UNIT_BITS)),
        ]
    }

    fn tell(
        &self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        events: &mut ContactEvents<'_>,
        kind: ContactKind,
    ) {
        let force = |&point: &usize| (field!(self, point, total), !field!(self, point, gap));
        let hardest = (0..self.len).max_by_key(force).unwrap_or(0);
        let [point, normal] = self.place(kernel, pools, hardest);
        events.push(ContactRecord {
            bodies: ids_of(kernel, pools.pairs.table[self.slot].bodies),
            point,
            normal,
            speed: self.speed(hardest),
            impulse: self.impulse(0..self.len),
            kind: kind as u64,
        });
    }

    pub fn offer_blow(&self, blows: &mut Blows<'_>, coarseness: u16) {
        let sum: i64 = (0..self.len)
            .map(|point| i64::from(field!(self, point, total)))
            .sum();
        if sum << coarseness < BLOW_SPEED {
            return;
        }
        let bearing = (0..self.len).filter(|&point| self.bore(point));
        blows.contacts.push(HardContact {
            pair: self.slot,
            speed: bearing
                .map(|point| field!(self, point, approach))
                .max()
                .unwrap_or(0),
            totals: core::array::from_fn(|point| {
                if point < self.len {
                    field!(self, point, total)
                } else {
                    0
                }
            }),
            grams: self.grams >> self.halvings,
            impulse: self.impulse(0..self.len),
        });
    }

    fn offer_impacts(
        &self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        events: &mut ContactEvents<'_>,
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

/// Keeps the impulses of one batch. Gives a bit for each pair that touches, and for each that struck.
struct Storing<'t, 'k, 'p> {
    kernel: &'t mut Kernel<'k>,
    pools: &'t mut Pools<'p>,
    entries: &'t [ScheduledPair],
    words: &'t mut [i32],
}

impl Task for Storing<'_, '_, '_> {
    type Output = [u32; 2];

    #[inline(always)]
    fn run<L: Lanes>(self) -> [u32; 2] {
        const NEAR: i32 = (TOUCHING << (TRAVEL_BITS - LENGTH_BITS)) as i32;
        let (_, contacts) = open::<L>(self.words);
        for (lane, entry) in (0..L::WIDTH).zip(self.entries) {
            self.pools.pairs.set_impulses(
                self.kernel.journal(),
                entry.slot,
                #[inline(always)]
                |point| {
                    let [pressure, across, along] = &contacts[point].impulses;
                    [
                        pressure.words()[lane],
                        across.words()[lane],
                        along.words()[lane],
                    ]
                },
            );
        }
        let (mut touching, mut struck) = (L::zero(), L::zero());
        for contact in contacts {
            let (present, bore) = (
                contact.masses[0].above(L::zero()),
                contact.total.above(L::zero()),
            );
            touching = touching | bore | present & L::splat(NEAR + 1).above(contact.gap);
            struck = struck
                | bore
                    & contact
                        .approach
                        .above(L::splat(BOUNCE_THRESHOLD as i32 - 1));
        }
        [touching.bits(), struck.bits()]
    }
}

impl SolvedPair<'_> {
    #[inline]
    fn note_touch(
        &self,
        kernel: &mut Kernel<'_>,
        pools: &mut Pools<'_>,
        events: &mut ContactEvents<'_>,
        [touching, struck]: [bool; 2],
    ) {
        let stored = &pools.pairs.table[self.slot];
        let (was_touching, bodies) = (stored.is(Pair::TOUCHING), stored.bodies);
        if (was_touching, stored.grams) != (touching, self.grams) {
            let stored = pools.pairs.table.records.write(kernel.journal(), self.slot);
            stored.set(Pair::TOUCHING, touching);
            stored.grams = self.grams;
        }
        match (was_touching, touching, struck) {
            (false, true, _) => self.tell(kernel, pools, events, ContactKind::Began),
            (true, true, true) => self.tell(kernel, pools, events, ContactKind::Struck),
            (true, false, _) => events.ended(kernel, bodies),
            _ => {}
        }
    }
}

impl Solver<'_> {
    /// Keeps the joints' impulses, and lists those that were overloaded in `broken`.
    pub(super) fn store_joints(
        &self,
        step: &mut StepContext<'_, '_, '_>,
        broken: &mut ScratchVec<'_, Slot>,
    ) {
        for (joint, &slot) in self.joints.iter().zip(self.group.joints) {
            *step.pools.joint_caches.write(step.kernel.journal(), slot) = joint.cache(&step.time);
            if joint.has_broken() {
                broken.push(slot);
            }
        }
    }

    pub(super) fn store_moves(
        &self,
        step: &mut StepContext<'_, '_, '_>,
        moves: &mut ScratchVec<'_, BodyMove>,
    ) {
        // An island with joints is alone in its group.
        let has_motor = self.joints.iter().any(|it| it.is_driving());
        for island in self.group.islands {
            for (index, &body) in self.group.members(island) {
                if step.pools.inertias[body].is_dynamic() {
                    moves.push(BodyMove {
                        island: step.report.islands,
                        driven: (island.is_driven() || has_motor).into(),
                        ..self.members[index].result(&self.states[index], body)
                    });
                }
            }
            step.report.islands += 1;
        }
    }

    /// Keeps the contacts' impulses for warm starting, and makes their events.
    pub(super) fn store_contacts(&mut self, step: &mut StepContext<'_, '_, '_>) {
        let (kernel, pools, events, simd) = (
            &mut *step.kernel,
            &mut *step.pools,
            &mut *step.events,
            step.simd,
        );
        let effort = self.group.effort;

        let damage = pools.settings[0].settings().impact_damage;
        let (batches, entries, words) = self.schedule.parts();
        for &batch in batches {
            let entries = batch.entries(entries);
            let flags = batch.simd(simd).run(Storing {
                kernel,
                pools,
                entries,
                words: &mut words[batch.span()],
            });
            for (lane, entry) in entries.iter().enumerate() {
                let pair = SolvedPair {
                    words,
                    batch,
                    lane,
                    slot: entry.slot,
                    len: entry.len.into(),
                    grams: effort.impulse_unit(lighter(
                        entry.ends.map(|index| self.members[index as usize].grams),
                    )),
                    halvings: effort.halvings,
                };
                pair.note_touch(
                    kernel,
                    pools,
                    events,
                    flags.map(|bits| bits >> lane & 1 != 0),
                );
                if let Some(damage) = damage {
                    pair.offer_impacts(kernel, pools, events, damage.min_speed);
                }
                if let Some(stress) = step.stress {
                    (stress.offer_blow)(&pair, step.blows, effort.coarseness);
                }
            }
        }
    }
}
