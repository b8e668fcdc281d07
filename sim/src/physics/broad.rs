//! Which pairs may touch during this tick. Only awake bodies look, so sleepers cost nothing.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::layer::WorldBox;
use rubblestep_core::store::{Slice, Slot, sort_by_key};
use rubblestep_core::{Kernel, Limits, Vec3};

use super::collide::{Placement, Search, Sweep};
use super::int::{LENGTH_PLACES, V, VOXEL, narrow};
use super::motion::limited;
use super::pairs::{GROUND, Pair};
use super::tuning::{CONVOY_MARGIN, MARGIN, MAX_SPEED, Pace, REUSE_DRIFT};
use super::{Filter, MotionRecord, Physics, Pools, StepReport};

/// How a body is expected to move in this tick. All zeros for one that is not awake.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Forecast {
    pub sweep: Sweep,
    /// The most that turning moves any of its points.
    rim: i64,
    /// The most that any of its points moves.
    reach: i64,
    /// Of two awake bodies, the one with the higher rank looks for the other. 0 if not awake.
    rank: u64,
}

rubblestep_core::carved! {
    pub(crate) struct Broad<'a>(limits: &Limits) {
        pub(super) forecasts: Slice<'a, Forecast> = (limits.bodies.saturating_add(1)),
        nearby: Slice<'a, Slot> = (limits.bodies),
        /// For each pair, whether this tick has found it.
        found: Slice<'a, u8> = (limits.pairs.saturating_add(1)),
    }
}

impl Broad<'_> {
    /// Lists the bodies near `area` that `accept` lets through, by number, and counts them.
    #[inline]
    pub fn gather(
        &mut self,
        kernel: &Kernel<'_>,
        area: &WorldBox,
        accept: impl Fn(Slot) -> bool,
    ) -> usize {
        Self::gather_into(&mut self.nearby, kernel, area, accept)
    }

    #[inline]
    fn gather_into(
        nearby: &mut [Slot],
        kernel: &Kernel<'_>,
        area: &WorldBox,
        accept: impl Fn(Slot) -> bool,
    ) -> usize {
        let mut count = 0;
        kernel.visit_bodies(area, |body| {
            if accept(body) {
                nearby[count] = body;
                count += 1;
            }
        });
        sort_by_key(&mut nearby[..count], |body| {
            kernel.body_at(body).id().number
        });
        count
    }

    pub fn gathered(&self, index: usize) -> Slot {
        self.nearby[index]
    }
}

/// A length in the units of a [`WorldBox`], rounded up.
pub(super) fn box_units(length: i64) -> i32 {
    (length / (VOXEL / i64::from(WorldBox::VOXEL)) + 1) as i32
}

impl Forecast {
    /// How far before they touch two bodies need contacts, beside their motion against each other.
    #[inline]
    fn margin_with(&self, other: &Self) -> i64 {
        let (own, others) = (self.sweep.shift, other.sweep.shift);
        let together = own.widest().min(others.widest()) - (own - others).widest() / 2;
        MARGIN + together.clamp(0, CONVOY_MARGIN)
    }

    #[inline]
    fn may_meet(&self, own: &WorldBox, other: &Self, others: &WorldBox) -> bool {
        let shift = self.sweep.shift - other.sweep.shift;
        let mut swept = own.grown(box_units(self.rim + other.rim + self.margin_with(other)));
        for axis in 0..3 {
            swept.min[axis] -= box_units(-shift[axis].min(0));
            swept.max[axis] += box_units(shift[axis].max(0));
        }
        swept.overlaps(others)
    }
}

impl Pools<'_> {
    /// What gravity and forces add to the velocity of a body in a second.
    #[inline]
    pub(super) fn acceleration(&self, body: Slot, pace: &Pace) -> Vec3 {
        let motion = &self.motions[body];
        let falling = if self.inertias[body].is_dynamic() {
            pace.gravity * motion.gravity_scale
        } else {
            Vec3::ZERO
        };
        limited(falling + motion.push, MotionRecord::MAX_PUSH)
    }

    /// Whether the two are let collide: by their filters, and by any joint between them.
    #[inline]
    pub(super) fn may_collide(&self, kernel: &Kernel<'_>, body: Slot, other: Slot) -> bool {
        let forbids = |joint: Slot| {
            self.joints[joint].keeps_apart() && Self::joint_bodies(kernel, joint).contains(&other)
        };
        self.motions[body].filter.meets(self.motions[other].filter)
            && !kernel.body_at(body).joint_slots().any(forbids)
    }

    pub(super) fn meets_ground(&self, body: Slot) -> bool {
        self.settings[0].settings().ground
            && self.inertias[body].is_dynamic()
            && self.motions[body].filter.meets(Filter::DEFAULT)
    }
}

impl Physics<'_> {
    pub(super) fn predict_sweeps(&mut self, kernel: &Kernel<'_>, pace: &Pace) {
        for &body in &self.moving[..self.moving_len] {
            let (motion, inertia) = (&self.pools.motions[body], &self.pools.inertias[body]);
            // A body that is held up does not fall, and a way that dips would run into the side of
            // the next tile of its floor.
            let held = self.pools.pairs.touches_anything(body);
            let gain = if held {
                motion.push
            } else {
                self.pools.acceleration(body, pace)
            };
            let velocity = limited(motion.velocity + gain * pace.tick, MAX_SPEED);
            let sweep = Sweep::new(
                self.pools.centre_of(kernel, body),
                velocity * pace.tick,
                motion.spin * pace.tick,
            );
            let rim = sweep.rim(narrow(inertia.radius, LENGTH_PLACES));
            let reach = sweep.shift.widest() + rim;
            let rank = (reach as u64 >> 4) << 32 | u64::from(motion.body);
            self.broad.forecasts[body as usize] = Forecast {
                sweep,
                rim,
                reach,
                rank,
            };
        }
    }

    pub(super) fn forget_sweeps(&mut self) {
        for &body in &self.moving[..self.moving_len] {
            self.broad.forecasts[body as usize] = Forecast::zeroed();
        }
    }

    pub(super) fn update_pairs(&mut self, kernel: &mut Kernel<'_>, report: &mut StepReport) {
        for index in 0..self.moving_len {
            self.find_pairs_of(kernel, self.moving[index], report);
        }
        for index in 0..self.moving_len {
            self.drop_unfound_pairs(kernel, self.moving[index]);
        }
    }

    fn find_pairs_of(&mut self, kernel: &mut Kernel<'_>, body: Slot, report: &mut StepReport) {
        let Self {
            pools,
            broad: Broad {
                forecasts, nearby, ..
            },
            ..
        } = self;
        let (own, bounds) = (&forecasts[body as usize], *kernel.body_at(body).world_box());
        let dynamic = pools.inertias[body].is_dynamic();
        // The other moves no farther than this one does, and the margin is no wider than either.
        let area =
            bounds.grown(box_units(2 * own.reach + own.reach.min(CONVOY_MARGIN) + MARGIN) + 2);
        let count = Broad::gather_into(nearby, kernel, &area, |other| {
            let others = &forecasts[other as usize];
            others.rank < own.rank
                && (dynamic || pools.inertias[other].is_dynamic())
                && own.may_meet(&bounds, others, kernel.body_at(other).world_box())
                && pools.may_collide(kernel, body, other)
        });
        if bounds.min[2] <= box_units(own.reach + MARGIN) && pools.meets_ground(body) {
            self.update_pair(kernel, [body, GROUND], report);
        }
        for index in 0..count {
            self.update_pair(kernel, [body, self.broad.nearby[index]], report);
        }
    }

    fn update_pair(&mut self, kernel: &mut Kernel<'_>, bodies: [Slot; 2], report: &mut StepReport) {
        let pools = &mut self.pools;
        let old = pools
            .pairs
            .find(bodies.map(|body| pools.motions[body].body));
        let bodies = old.map_or_else(
            || smaller_first(kernel, bodies),
            |pair| pools.pairs.table[pair].bodies,
        );
        let [first, second] = bodies.map(|body| &self.broad.forecasts[body as usize]);
        let placement = Placement::of(kernel, bodies);
        let mut search = Search {
            margin: first.margin_with(second),
            doubtful: bodies
                .iter()
                .any(|&body| pools.motions[body].is(MotionRecord::PLACED)),
            buried: old.is_some_and(|pair| pools.pairs.table[pair].is(Pair::BURIED)),
            ground: pools.settings[0].settings().ground,
            // What cannot be pushed has mass 0, which wraps round to the heaviest.
            first_yields: bodies
                .map(|body| pools.inertias[body].grams.wrapping_sub(1))
                .is_sorted(),
            ..Search::new(
                kernel,
                pools,
                bodies,
                &placement,
                [&first.sweep, &second.sweep],
            )
        };
        let slow = search.travel < MARGIN - REUSE_DRIFT && search.margin < MARGIN + REUSE_DRIFT;
        // A hard blow may have driven one through the other, which leaves no contacts to tell of it.
        search.doubtful |= slow && !old.is_some_and(|pair| pools.pairs.table[pair].is(Pair::CALM));
        let stance = placement.stance(&search);
        let reusable = |pair: &Pair| {
            pair.is(Pair::REUSABLE) && search.drift(&pair.stance, &stance) < REUSE_DRIFT
        };
        let pair = match old {
            Some(pair) if slow && reusable(&pools.pairs.table[pair]) => pair,
            _ => {
                let outcome = self.collider.collide(&search);
                // With no points, a pair is worth keeping only to spare the next search.
                if outcome.points == 0 && !(slow && outcome.near) {
                    return;
                }
                let points = self.collider.points(
                    &search,
                    old.into_iter().flat_map(|pair| pools.pairs.points(pair)),
                );
                let ends = (bodies.map(|body| pools.motions[body].body), bodies);
                let dynamic = bodies.map(|body| pools.inertias[body].is_dynamic());
                let Some(slot) =
                    old.or_else(|| pools.pairs.insert(kernel.journal(), ends, dynamic))
                else {
                    report.contacts_full |= outcome.points > 0;
                    return;
                };
                let pair = pools.pairs.set_points(kernel.journal(), slot, points);
                let whole = pair.point_count() == points.len();
                report.contacts_full |= !whole;
                pair.stance = stance;
                pair.set(Pair::BURIED, outcome.buried);
                pair.set(Pair::REUSABLE, whole);
                pair.set(Pair::CALM, slow);
                if outcome.points == 0 && pair.is(Pair::TOUCHING) {
                    pair.set(Pair::TOUCHING, false);
                    self.events.ended(kernel, bodies);
                }
                slot
            }
        };
        self.broad.found[pair as usize] = 1;
    }

    /// A pair between two moving bodies is looked at from both, and its flag cleared by the second.
    fn drop_unfound_pairs(&mut self, kernel: &mut Kernel<'_>, body: Slot) {
        let number = self.pools.motions[body].body;
        let mut next = self.pools.pairs.first_side(body);
        while let Some(side) = next {
            next = self.pools.pairs.next_side(side);
            let (pair, other) = (side / 2, self.pools.pairs.opposite(side));
            if self.broad.found[pair as usize] == 0 {
                let Pair { bodies, .. } = self.pools.pairs.table[pair];
                if self.pools.pairs.table[pair].is(Pair::TOUCHING) {
                    self.events.ended(kernel, bodies);
                    self.pools.rouse(kernel.journal(), other);
                }
                self.pools.pairs.remove(kernel.journal(), pair);
            } else if self.broad.forecasts[other as usize].rank == 0
                || self.pools.motions[other].body < number
            {
                self.broad.found[pair as usize] = 0;
            }
        }
    }
}

/// The search for contacts goes through the first body brick by brick, so that is the smaller.
pub(super) fn smaller_first(kernel: &Kernel<'_>, [one, other]: [Slot; 2]) -> [Slot; 2] {
    let size = |body: Slot| {
        (
            kernel.body_at(body).brick_count(),
            kernel.body_at(body).id().number,
        )
    };
    if other == GROUND || size(one) < size(other) {
        [one, other]
    } else {
        [other, one]
    }
}

impl Pools<'_> {
    /// Wakes a sleeper, but leaves the count of quiet ticks of a body that is awake.
    pub(super) fn rouse(&mut self, journal: &mut rubblestep_core::store::Journal<'_>, body: Slot) {
        if !self.motions[body].is(MotionRecord::AWAKE) {
            self.wake(journal, body);
        }
    }
}

impl Forecast {
    /// Whether the body's real motion may have taken it where no contacts were sought.
    pub fn is_surprised_by(&self, real: &Sweep, radius: i64) -> bool {
        let difference = Sweep {
            shift: V::ZERO,
            turn: real.turn - self.sweep.turn,
            ..*real
        };
        real.shift.widest() + real.rim(radius) > super::tuning::SURPRISE
            && (real.shift - self.sweep.shift).widest() + difference.rim(radius)
                > super::tuning::SURPRISE
    }
}
