//! The broad phase: which pairs may touch during this tick, by their swept AABBs.
//!
//! Moving bodies find each other by sweep and prune, and all others in the kernel's grid. Only
//! awake bodies look, so sleepers cost nothing.

mod sweep_and_prune;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::layer::WorldBox;
use rubblestep_core::store::{ScratchVec, Slice, Slot, sort_by_key};
use rubblestep_core::{Kernel, Limits, Vec3};

use super::collide::{Sweep, SweptBody, max_workers};
use super::int::{LENGTH_BITS, V, narrow};
use super::motion::limited;
use super::pairs::GROUND;
use super::step::{StepContext, StepView};
use super::tuning::{CONVOY_MARGIN, MARGIN, MAX_SPEED, TimeStep};
use super::workers::BODIES_WORTH_A_JOB;
use super::{Filter, MotionRecord, Pools};
use sweep_and_prune::SweepAndPrune;

/// With fewer awake bodies than this, listing all the others does not pay.
const MANY_AWAKE: usize = 64;

const fn most_still(limits: &Limits) -> u32 {
    match limits.bodies {
        few if few < MANY_AWAKE as u32 => 0,
        many if many > 1024 => 1024,
        some => some,
    }
}

/// How a body is expected to move in this tick. All zeros for one that is not awake.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Proxy {
    pub swept: SweptBody,
    /// The swept AABB: it holds the body all through the tick, with the widest margin it may need.
    area: WorldBox,
    /// The most that its centre moves along any axis.
    pace: i64,
    /// The most that turning moves any of its points.
    rim: i64,
    /// No point of it is farther from its centre of mass.
    radius: i64,
}

rubblestep_core::carved! {
    pub(crate) struct BroadPhase<'a>(limits: &Limits) {
        pub(super) pairs: PairFinder<'a> = (limits),
        /// A list of bodies for each worker.
        pub(super) nearby: Slice<'a, Slot> = (limits.bodies.saturating_add(1).saturating_mul(max_workers(limits))),
    }
}

rubblestep_core::carved! {
    /// The part of the broad phase that workers share.
    pub(super) struct PairFinder<'a>(limits: &Limits) {
        pub proxies: Slice<'a, Proxy> = (limits.bodies.saturating_add(1)),
        sorted: SweepAndPrune<'a> = (limits.bodies),
        /// The bodies that are not awake, while they are few beside those that are.
        still: ScratchVec<'a, Slot> = (most_still(limits)),
        sorted_still: SweepAndPrune<'a> = (most_still(limits)),
        ..
        /// One bit for each level of the kernel's grid that holds a body which is not awake.
        still_levels: u8,
    }
}

impl PairFinder<'_> {
    /// Gives the body at `rank` in the sweep, and lists all that it may touch, but for the awake
    /// bodies before it.
    pub fn partners<'p>(
        &self,
        StepView {
            kernel,
            pools,
            simd,
            ..
        }: StepView<'_>,
        awake: &[Slot],
        rank: usize,
        partners: &'p mut [Slot],
    ) -> (Slot, &'p [Slot]) {
        let (body, proxies) = (awake[self.sorted.index(rank)], &*self.proxies);
        let (own, bounds) = (&proxies[body as usize], kernel.body_at(body).world_box());
        let dynamic = pools.inertias[body].is_dynamic();
        let may_touch = |other: Slot| {
            let others = kernel.body_at(other).world_box();
            own.may_meet(bounds, &proxies[other as usize], others)
                && (dynamic || pools.inertias[other].is_dynamic())
                && pools.may_collide(kernel, body, other)
        };
        partners[0] = GROUND;
        let first = usize::from(own.area.min[2] <= 0 && pools.meets_ground(body));
        let mut count = first;
        let mut add_still = |other: Slot| {
            if !proxies[other as usize].moves() && may_touch(other) {
                partners[count] = other;
                count += 1;
            }
        };
        if !cfg!(small_cpu) && !self.still.is_empty() {
            (self.sorted_still)
                .visit_from(0, &own.area, simd, |index| add_still(self.still[index]));
        } else if self.still_levels != 0 {
            kernel.visit_bodies_of_levels(&own.area, self.still_levels, add_still);
        }
        sort_by_key(&mut partners[first..count], |it| pools.motions[it].body);
        self.sorted.visit_from(rank + 1, &own.area, simd, |index| {
            partners[count] = awake[index];
            count += usize::from(may_touch(awake[index]));
        });
        (body, &partners[..count])
    }

    /// A large body covers many cells of the kernel's grid, so a short list is quicker to search.
    fn list_few_still(&mut self, kernel: &Kernel<'_>, awake: usize) {
        self.still.truncate(0);
        let highest = kernel.highest_body_slot();
        let most = self.still.capacity().min(2 * awake);
        if self.still_levels == 0 || awake < MANY_AWAKE || highest as usize - awake > most {
            return;
        }
        let area = |body| kernel.body_at(body).world_box();
        // A free slot or a body that lies nowhere has a box of all zeros.
        let is_still = |&body: &Slot| {
            !self.proxies[body as usize].moves() && *area(body) != WorldBox::default()
        };
        (1..=highest)
            .filter(is_still)
            .for_each(|body| self.still.push(body));
        self.sorted_still.sort(&self.still, area);
    }
}

impl BroadPhase<'_> {
    /// Predicts how each awake body moves, and sorts their swept AABBs.
    pub(super) fn update(&mut self, step: &StepContext<'_, '_, '_>, awake: &[Slot]) {
        let (view, pairs) = (step.view(), &mut self.pairs);
        // Each worker takes a range of slots.
        let count = step.jobs.parts(awake.len(), BODIES_WORTH_A_JOB);
        let slots = view.kernel.highest_body_slot() as usize / count + 1;
        let parts = pairs.proxies.chunks_mut(slots).enumerate();
        step.jobs.share(count, parts, |(part, proxies)| {
            for &body in awake {
                if let Some(own) = proxies.get_mut((body as usize).wrapping_sub(part * slots)) {
                    *own = Proxy::new(view, body);
                }
            }
        });
        let area = |body| &pairs.proxies[body as usize].area;
        pairs.sorted.sort(awake, area);
        pairs.still_levels = view.kernel.levels_with_more_than(awake);
        if !cfg!(small_cpu) {
            pairs.list_few_still(view.kernel, awake.len());
        }
    }

    pub(super) fn clear(&mut self, awake: &[Slot]) {
        for &body in awake {
            self.pairs.proxies[body as usize] = Proxy::zeroed();
        }
    }

    /// Lists the bodies near `area` that `accept` lets through, by number, and counts them.
    #[inline]
    pub fn gather(
        &mut self,
        kernel: &Kernel<'_>,
        area: &WorldBox,
        accept: impl Fn(Slot) -> bool,
    ) -> usize {
        let (nearby, mut count) = (&mut *self.nearby, 0);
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
    (length >> (LENGTH_BITS - WorldBox::VOXEL.ilog2())) as i32 + 1
}

impl Proxy {
    #[inline]
    fn new(view: StepView<'_>, body: Slot) -> Self {
        let (kernel, pools, time) = (view.kernel, view.pools, view.time);
        let (motion, inertia) = (&pools.motions[body], &pools.inertias[body]);
        // Gravity is left out for a body that touches something: a predicted path that dips into
        // its floor would make a ghost contact with the side of the next tile.
        let gain = if pools.pairs.touches_anything(body) {
            motion.push
        } else {
            pools.acceleration(body, time)
        };
        let velocity = limited(motion.velocity + gain * time.tick, MAX_SPEED);
        let sweep = Sweep::new(velocity * time.tick, motion.spin * time.tick);
        let radius = narrow(inertia.radius, LENGTH_BITS);
        let (pace, rim) = (sweep.shift.widest(), sweep.rim(radius));
        // Both bodies of a pair grow their boxes by the margin, so each needs only half.
        let margin = rim + MARGIN + pace.min(CONVOY_MARGIN) / 2;
        let own = kernel.body_at(body);
        Self {
            swept: SweptBody::new(own, &own.pose(), inertia.centre, sweep),
            area: swept_box(own.world_box(), sweep.shift, margin),
            pace,
            rim,
            radius,
        }
    }

    #[inline]
    pub fn moves(&self) -> bool {
        self.radius != 0
    }

    /// How far the body's real motion may have taken it from where contacts were sought.
    #[inline]
    pub fn distance_astray(&self, real: &Sweep, radius: i64) -> i64 {
        let expected = &self.swept.sweep;
        let difference = Sweep {
            shift: real.shift - expected.shift,
            turn: real.turn - expected.turn,
        };
        let reach = |sweep: &Sweep| sweep.shift.widest() + sweep.rim(radius);
        reach(real).min(reach(&difference))
    }

    /// The speculative margin of a pair, beyond their relative motion. Bodies that move together
    /// get a wider one, since either may be stopped.
    #[inline]
    pub fn margin_with(&self, other: &Self) -> i64 {
        let (own, others) = (self.swept.sweep.shift, other.swept.sweep.shift);
        let together = self.pace.min(other.pace) - ((own - others).widest() >> 1);
        MARGIN + together.clamp(0, CONVOY_MARGIN)
    }

    #[inline]
    fn may_meet(&self, own: &WorldBox, other: &Self, others: &WorldBox) -> bool {
        let shift = self.swept.sweep.shift - other.swept.sweep.shift;
        let margin = self.margin_with(other);
        // Turned bodies leave the corners of their AABBs empty, which their spheres do not hold.
        let apart = V((self.swept.centre() - other.swept.centre())
            .0
            .map(|part| part >> 8));
        let most = ((self.radius + other.radius + margin + shift.reach()) >> 8) + 3;
        (!other.moves() || apart.wide_dot(apart) <= most * most)
            && swept_box(own, shift, self.rim + other.rim + margin).overlaps(others)
    }
}

/// A box that holds `area` all along `shift`, and `margin` round that.
#[inline]
fn swept_box(area: &WorldBox, shift: V, margin: i64) -> WorldBox {
    WorldBox {
        min: core::array::from_fn(|axis| area.min[axis] - box_units(margin - shift[axis].min(0))),
        max: core::array::from_fn(|axis| area.max[axis] + box_units(margin + shift[axis].max(0))),
    }
}

impl Pools<'_> {
    /// What gravity and forces add to the velocity of a body in a second.
    #[inline]
    pub(super) fn acceleration(&self, body: Slot, time: &TimeStep) -> Vec3 {
        let motion = &self.motions[body];
        let falling = if self.inertias[body].is_dynamic() {
            time.gravity * motion.gravity_scale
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
