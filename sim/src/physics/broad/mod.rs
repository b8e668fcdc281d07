//! Which pairs may touch during this tick. Only awake bodies look, so sleepers cost nothing.

mod survey;
mod sweep;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::layer::WorldBox;
use rubblestep_core::store::{NO_SLOT, Slice, Slot, sort_by_key};
use rubblestep_core::{Kernel, Limits, Vec3};

pub(super) use survey::NOTE_WORDS;

use super::collide::{Course, Sweep, desks};
use super::events::Events;
use super::int::{LENGTH_PLACES, V, VOXEL, narrow};
use super::motion::limited;
use super::pairs::{GROUND, Pair, Point};
use super::tuning::{CONVOY_MARGIN, MARGIN, MAX_SPEED, Pace, SURPRISE};
use super::workers::{BODIES_WORTH_A_JOB, Crew, MOST_JOBS};
use super::{Filter, MotionRecord, Physics, Pools, StepReport};
use survey::{Finding, Progress, Survey, Surveyor};
use sweep::Line;

/// Fewer moving bodies are not worth another worker.
const BODIES_A_JOB: usize = 32;

/// How a body is expected to move in this tick. All zeros for one that is not awake.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Forecast {
    pub course: Course,
    /// It holds the body all through the tick, with the widest margin that it may need.
    area: WorldBox,
    /// The most that turning moves any of its points.
    rim: i64,
    moves: u64,
}

rubblestep_core::carved! {
    pub(crate) struct Broad<'a>(limits: &Limits) {
        pub(super) forecasts: Slice<'a, Forecast> = (limits.bodies.saturating_add(1)),
        line: Line<'a> = (limits),
        /// A list of bodies for each desk.
        nearby: Slice<'a, Slot> = (limits.bodies.saturating_add(1).saturating_mul(desks(limits))),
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
    (length / (VOXEL / i64::from(WorldBox::VOXEL)) + 1) as i32
}

impl Forecast {
    #[inline]
    fn new(kernel: &Kernel<'_>, pools: &Pools<'_>, body: Slot, pace: &Pace) -> Self {
        let (motion, inertia) = (&pools.motions[body], &pools.inertias[body]);
        // A body that is held up does not fall, and a way that dips would run into the side of
        // the next tile of its floor.
        let gain = if pools.pairs.touches_anything(body) {
            motion.push
        } else {
            pools.acceleration(body, pace)
        };
        let velocity = limited(motion.velocity + gain * pace.tick, MAX_SPEED);
        let sweep = Sweep::new(velocity * pace.tick, motion.spin * pace.tick);
        let rim = sweep.rim(narrow(inertia.radius, LENGTH_PLACES));
        // Both bodies of a convoy widen their boxes, so each does by half.
        let margin = rim + MARGIN + sweep.shift.widest().min(CONVOY_MARGIN) / 2;
        let own = kernel.body_at(body);
        Self {
            course: Course::new(own, inertia.centre, sweep),
            area: swept(own.world_box(), sweep.shift, margin),
            rim,
            moves: 1,
        }
    }

    #[inline]
    fn moves(&self) -> bool {
        self.moves != 0
    }

    /// Whether the body's real motion may have taken it where no contacts were sought.
    #[inline]
    pub fn is_surprised_by(&self, real: &Sweep, radius: i64) -> bool {
        let expected = &self.course.sweep;
        let difference = Sweep {
            shift: real.shift - expected.shift,
            turn: real.turn - expected.turn,
        };
        [real, &difference]
            .iter()
            .all(|sweep| sweep.shift.widest() + sweep.rim(radius) > SURPRISE)
    }

    /// How far before they touch two bodies need contacts, beside their motion against each other.
    #[inline]
    fn margin_with(&self, other: &Self) -> i64 {
        let (own, others) = (self.course.sweep.shift, other.course.sweep.shift);
        let together = own.widest().min(others.widest()) - (own - others).widest() / 2;
        MARGIN + together.clamp(0, CONVOY_MARGIN)
    }

    #[inline]
    fn may_meet(&self, own: &WorldBox, other: &Self, others: &WorldBox) -> bool {
        let shift = self.course.sweep.shift - other.course.sweep.shift;
        swept(own, shift, self.rim + other.rim + self.margin_with(other)).overlaps(others)
    }
}

/// A box that holds `area` all along `shift`, and `margin` round that.
#[inline]
fn swept(area: &WorldBox, shift: V, margin: i64) -> WorldBox {
    WorldBox {
        min: core::array::from_fn(|axis| area.min[axis] - box_units(margin - shift[axis].min(0))),
        max: core::array::from_fn(|axis| area.max[axis] + box_units(margin + shift[axis].max(0))),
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
    /// Each worker takes a range of slots.
    pub(super) fn predict_sweeps(&mut self, kernel: &Kernel<'_>, pace: &Pace, crew: Crew<'_>) {
        let (moving, pools) = (&self.moving[..self.moving_len], &self.pools);
        let count = crew.parts(moving.len(), BODIES_WORTH_A_JOB);
        let slots = kernel.highest_body_slot() as usize / count + 1;
        let parts = self.broad.forecasts.chunks_mut(slots).enumerate();
        crew.share(count, parts, |(part, forecasts)| {
            for &body in moving {
                if let Some(own) = forecasts.get_mut((body as usize).wrapping_sub(part * slots)) {
                    *own = Forecast::new(kernel, pools, body, pace);
                }
            }
        });
    }

    pub(super) fn forget_sweeps(&mut self) {
        for &body in &self.moving[..self.moving_len] {
            self.broad.forecasts[body as usize] = Forecast::zeroed();
        }
    }

    pub(super) fn update_pairs(
        &mut self,
        kernel: &mut Kernel<'_>,
        crew: Crew<'_>,
        report: &mut StepReport,
    ) {
        let (moving, forecasts) = (&self.moving[..self.moving_len], &self.broad.forecasts);
        self.broad
            .line
            .sort(moving, |body| &forecasts[body as usize].area);
        let still_levels = kernel.levels_with_more_than(moving);
        let count = crew
            .parts(moving.len(), BODIES_A_JOB)
            .min(self.desks.seat(crew.count()));
        let mut shares: [Progress; MOST_JOBS] = core::array::from_fn(|job| {
            Progress::new(moving.len() * job / count..moving.len() * (job + 1) / count)
        });
        let shares = &mut shares[..count];
        self.survey(kernel, (crew, still_levels), shares, 0..count);
        // In the order of the ranks, however they were shared out.
        for job in 0..count {
            loop {
                // The solver has no use for its space until all pairs are known.
                let notes = self.solvers.spare_words();
                for finding in shares[job].take(&notes[notes.len() / count * job..]) {
                    if let Some(pair) =
                        self.pools
                            .take_in(kernel, finding, &mut self.events, report)
                    {
                        self.broad.found[pair as usize] = 1;
                    }
                }
                if shares[job].ranks.is_empty() {
                    break;
                }
                self.survey(kernel, (crew, still_levels), shares, job..job + 1);
            }
        }
        for index in 0..self.moving_len {
            self.drop_unfound_pairs(kernel, self.moving[index]);
        }
    }

    /// Lets those of the `shares` that are among `jobs` go on.
    fn survey(
        &mut self,
        kernel: &Kernel<'_>,
        (crew, still_levels): (Crew<'_>, u8),
        shares: &mut [Progress],
        jobs: core::ops::Range<usize>,
    ) {
        let Broad {
            forecasts,
            line,
            nearby,
            ..
        } = &mut self.broad;
        let survey = Survey {
            kernel,
            pools: &self.pools,
            moving: &self.moving,
            forecasts,
            line,
            still_levels,
            ground: self.pools.settings[0].settings().ground,
            path: self.path,
        };
        let notes = self.solvers.spare_words();
        let lists = nearby
            .chunks_exact_mut(forecasts.len())
            .zip(notes.chunks_exact_mut(notes.len() / shares.len()));
        let surveyors = shares
            .iter_mut()
            .zip(self.desks.colliders())
            .zip(lists)
            .map(|((progress, collider), (partners, notes))| Surveyor {
                progress,
                collider,
                partners,
                notes,
            });
        crew.share(jobs.len(), surveyors.skip(jobs.start), |surveyor| {
            survey.run(surveyor)
        });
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
            } else if !self.broad.forecasts[other as usize].moves()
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
    /// Gives the pair that a survey found its new points, and gives its slot if there is room.
    #[inline]
    fn take_in(
        &mut self,
        kernel: &mut Kernel<'_>,
        (finding, points): (&Finding, Option<&[Point]>),
        events: &mut Events<'_>,
        report: &mut StepReport,
    ) -> Option<Slot> {
        let (old, bodies) = (
            (finding.old != NO_SLOT).then_some(finding.old),
            finding.bodies,
        );
        let Some(points) = points else { return old };
        let slot = old.or_else(|| {
            let ends = (bodies.map(|body| self.motions[body].body), bodies);
            let dynamic = bodies.map(|body| self.inertias[body].is_dynamic());
            self.pairs.insert(kernel.journal(), ends, dynamic)
        });
        report.contacts_full |= slot.is_none() && !points.is_empty();
        let pair = self.pairs.set_points(kernel.journal(), slot?, points);
        let whole = pair.point_count() == points.len();
        report.contacts_full |= !whole;
        pair.stance = finding.stance;
        pair.set(Pair::BURIED | Pair::CALM, false);
        pair.set(finding.flags, true);
        pair.set(Pair::REUSABLE, whole);
        if points.is_empty() && pair.is(Pair::TOUCHING) {
            pair.set(Pair::TOUCHING, false);
            events.ended(kernel, bodies);
        }
        slot
    }

    /// Wakes a sleeper, but leaves the count of quiet ticks of a body that is awake.
    pub(super) fn rouse(&mut self, journal: &mut rubblestep_core::store::Journal<'_>, body: Slot) {
        if !self.motions[body].is(MotionRecord::AWAKE) {
            self.wake(journal, body);
        }
    }
}
