//! The hard contacts of the last tick, and giving back what a broken body did not bear.
//!
//! The solver takes every body for rigid. When one turns out to have borne only a part of a blow,
//! all bodies in that blow get the same share of their earlier velocities back. That scales the
//! impulses between them alike, so momentum is kept and no energy is made.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Journal, ScratchVec, Slice, Slot, sort_by_key};
use rubblestep_core::{Fx, Limits, Vec3};

use super::Pools;
use super::inertia::times_mass;
use super::int::{LENGTH_BITS, VOXEL, widen};
use super::integrate::BodyMove;
use super::manifold::MAX_POINTS;
use super::pairs::Pair;
use super::tuning::TimeStep;

/// A contact is hard if it changes the lighter body's speed by this much in a tick, and is a blow if
/// the bodies also met at this speed.
pub(super) const BLOW_SPEED: i64 = 4 * VOXEL;
/// A little more than a fall of one voxel gives on Earth, in voxels a second.
const GAP_SPEED: Fx = Fx::from_int(16);
/// A contact passes a blow on if it bore this share of it.
const PASSED_ON: Fx = Fx::from_ratio(1, 8);

/// What a pair bore during the tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HardContact {
    pub pair: Slot,
    /// How fast its bodies met.
    pub(super) speed: i32,
    /// The normal impulse at each point, divided by `grams`.
    pub(super) totals: [i32; MAX_POINTS],
    pub(super) grams: u64,
    /// Their sum, in kilogram-voxels a second.
    pub impulse: Fx,
}

impl HardContact {
    pub fn is_blow(&self) -> bool {
        i64::from(self.speed) >= BLOW_SPEED
    }

    /// The share of it that a moving body feels. A crack's gap lets a piece drop by a voxel, and
    /// that must not break it again, so the energy of such a drop is left out.
    pub fn felt(&self) -> Fx {
        let share = GAP_SPEED / widen(self.speed.into(), LENGTH_BITS).max(GAP_SPEED);
        (Fx::ONE - share * share).sqrt()
    }

    pub(super) fn impulse_at(&self, point: usize) -> Fx {
        times_mass(widen(self.totals[point].into(), LENGTH_BITS), self.grams)
    }
}

/// A body that was moved in this tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mover {
    /// What it would have had without its contacts and joints.
    velocity: Vec3,
    spin: Vec3,
    /// It keeps one part in this many of what they did.
    ratio: Fx,
    is_struck: u32,
    is_judged: u32,
}

pub(super) const fn if_stress(limits: &Limits, count: u32) -> u32 {
    if limits.stress_bricks == 0 {
        0
    } else {
        count.saturating_add(1)
    }
}

rubblestep_core::carved! {
    pub(crate) struct Blows<'a>(limits: &Limits) {
        pub contacts: ScratchVec<'a, HardContact> = (if_stress(limits, limits.contacts)),
        /// By pair. It counts only if that contact names the pair.
        places: Slice<'a, u32> = (if_stress(limits, limits.pairs)),
        movers: Slice<'a, Mover> = (if_stress(limits, limits.bodies)),
        reached: ScratchVec<'a, Slot> = (if_stress(limits, limits.bodies)),
    }
}

impl Blows<'_> {
    /// Call this before `moves` are written to their bodies.
    pub(super) fn note_velocities(
        &mut self,
        pools: &Pools<'_>,
        time: &TimeStep,
        moves: &[BodyMove],
    ) {
        for BodyMove { body, .. } in moves {
            let motion = &pools.motions[*body];
            self.movers[*body as usize] = Mover {
                velocity: motion.velocity
                    + (time.gravity * motion.gravity_scale + motion.push) * time.tick,
                spin: motion.spin + motion.twist * time.tick,
                ratio: Fx::ONE,
                ..Mover::zeroed()
            };
        }
    }

    /// Puts the hardest first.
    pub fn sort(&mut self, pools: &Pools<'_>) {
        sort_by_key(&mut self.contacts, |it| {
            (
                -it.impulse,
                Pair::key_of(pools.pairs.table[it.pair].numbers),
            )
        });
        for (place, contact) in (0..).zip(&*self.contacts) {
            self.places[contact.pair as usize] = place;
        }
    }

    /// Makes a blow of each contact that took one over, as that under a plank does when the plank is
    /// struck. One that bore far more than the blow was only bearing a weight.
    pub fn pass_on(&mut self, pools: &Pools<'_>) {
        for index in 0..self.contacts.len() {
            let blow = self.contacts[index];
            self.reached.truncate(0);
            if blow.is_blow() {
                self.reach_through(pools, blow.pair);
            }
            let mut next = 0;
            while let Some(&body) = self.reached.get(next) {
                for side in pools.pairs.sides_of(body) {
                    let is_like = |it: &HardContact| {
                        it.impulse >= blow.impulse * PASSED_ON
                            && it.impulse * PASSED_ON <= blow.impulse
                    };
                    if self
                        .of_pair(side.pair())
                        .is_some_and(|it| !it.is_blow() && is_like(it))
                    {
                        self.contacts[self.places[side.pair() as usize] as usize].speed =
                            blow.speed;
                        self.reach_through(pools, side.pair());
                    }
                }
                next += 1;
            }
        }
    }

    fn reach_through(&mut self, pools: &Pools<'_>, pair: Slot) {
        for body in pools.pairs.table[pair].bodies {
            if pools.inertias[body].is_dynamic()
                && core::mem::replace(&mut self.movers[body as usize].is_struck, 1) == 0
            {
                self.reached.push(body);
            }
        }
    }

    pub fn of_pair(&self, pair: Slot) -> Option<&HardContact> {
        self.contacts
            .get(self.places[pair as usize] as usize)
            .filter(|it| it.pair == pair)
    }

    /// Whether this is the first call in this tick for a body that was moved.
    pub fn is_first_judgement(&mut self, body: Slot) -> bool {
        core::mem::replace(&mut self.movers[body as usize].is_judged, 1) == 0
    }

    /// Takes back all but one part in `ratio` of `blow`.
    pub fn refund(
        &mut self,
        pools: &mut Pools<'_>,
        journal: &mut Journal<'_>,
        blow: &HardContact,
        ratio: Fx,
    ) {
        self.reached.truncate(0);
        for body in pools.pairs.table[blow.pair].bodies {
            if self.refund_body(pools, journal, body, ratio) {
                self.reached.push(body);
            }
        }
        let mut next = 0;
        while let Some(&body) = self.reached.get(next) {
            let mut side = None;
            while let Some(own) = pools.pairs.next_side(body, side) {
                let (other, impulse) = (
                    pools.pairs.opposite(own),
                    self.of_pair(own.pair()).map(|it| it.impulse),
                );
                if let Some(impulse) = impulse
                    && self.refund_body(pools, journal, other, ratio)
                    && impulse >= blow.impulse * PASSED_ON
                {
                    self.reached.push(other);
                }
                side = Some(own);
            }
            next += 1;
        }
    }

    /// Says whether `body` had not yet had so large a refund.
    fn refund_body(
        &mut self,
        pools: &mut Pools<'_>,
        journal: &mut Journal<'_>,
        body: Slot,
        ratio: Fx,
    ) -> bool {
        let mover = &mut self.movers[body as usize];
        if !pools.inertias[body].is_dynamic() || mover.ratio >= ratio {
            return false;
        }
        let share = Fx::ONE - core::mem::replace(&mut mover.ratio, ratio) / ratio;
        let motion = pools.motions.write(journal, body);
        motion.velocity += (mover.velocity - motion.velocity) * share;
        motion.spin += (mover.spin - motion.spin) * share;
        motion.limit();
        pools.wake(journal, body);
        true
    }
}
