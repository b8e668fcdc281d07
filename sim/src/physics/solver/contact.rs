//! Contact constraints, in 32-bit lanes with 64-bit products. Each lane is one pair of bodies, the
//! lighter first. A point that a lane does not have is all zeros, and does nothing.

use super::Effort;
use super::body::{BodyState, Six, TRAVEL_BITS};
use crate::physics::int::{LENGTH_BITS, UNIT, UNIT_BITS, narrow};
use crate::physics::lanes::{Lanes, Products, dot, inverse, inverse_root, lane_struct};
use crate::physics::tuning::{CONTACT_SLOP, TimeStep};

/// Fraction bits of a [`Row`].
pub(super) const ROW_BITS: u32 = 16;
/// Keeps impulses so small that their sums fit.
pub(super) const LARGEST: i32 = 1 << 29;
/// Fraction bits of friction and restitution.
const SURFACE_BITS: u32 = 12;

/// How one direction at one point depends on the bodies' velocities: the direction itself, then
/// the factors of the first body's `u`, then of the second's. It is also how they respond.
pub(super) type Row<L> = [[L; 3]; 3];

lane_struct! {
    /// What the points of a pair share.
    pub(super) struct ManifoldConstraint {
        /// The members' indices.
        ends[2],
        /// The first's mass over the second's, and over the sum of both; with 30 fraction bits.
        weight,
        split,
        /// The contact spring's `Softness`, with 16 and 30 fraction bits.
        rate,
        firmness,
        /// The fastest that overlap is pushed out, negated.
        push_out,
        /// A mask: friction is left to the warm start and the relaxing sweep.
        lazy_friction,
    }
}

lane_struct! {
    pub(super) struct PointConstraint {
        /// The normal and two tangents.
        rows[3][3][3],
        /// The impulse that changes the speed by 1 along the normal and along a tangent; 30 fraction bits.
        masses[2],
        impulses[3],
        /// When the rows were made, and now.
        first_gap,
        gap,
        /// As in a `ContactPoint`.
        surface,
        /// How fast the bodies came together at the start of the tick.
        approach,
        /// The fastest that the relaxing sweep lets them close. Until the gap is measured it is 0,
        /// or below that by the speed at which they would rebound.
        allowed,
        /// The normal impulse when it was last trimmed, and that of all so far.
        previous,
        total,
        /// The impulses as this sweep started, and as the last one ended.
        iterate[3],
        swept[3],
    }
}

/// A group's [`TimeStep`] and [`Effort`] in the solver's formats.
pub(super) struct ContactTuning {
    substep_rate: i32,
    /// The widest gap whose closing speed fits.
    widest_gap: i32,
    bounce_threshold: i32,
    coarseness: u32,
    /// The greatest normal impulse.
    largest: i32,
    /// The most that an impulse is set to, or moved by, without a look at the velocities. Were those
    /// of a light body unbalanced by much more, its velocity would overflow.
    largest_jump: i32,
    /// What a lasting load may gain in one sub-step, beside doubling.
    load_step: i32,
}

impl ContactTuning {
    pub fn new(time: &TimeStep, effort: Effort) -> Self {
        let (substep_rate, coarseness) = (time.substep_rate as i32, effort.coarseness.into());
        let weight = narrow(time.weight, LENGTH_BITS) as i32;
        Self {
            substep_rate,
            widest_gap: (LARGEST / substep_rate) << (TRAVEL_BITS - LENGTH_BITS),
            bounce_threshold: narrow(time.bounce_threshold, LENGTH_BITS) as i32,
            coarseness,
            largest: LARGEST >> coarseness.min(4),
            largest_jump: (LARGEST >> 2) >> coarseness,
            load_step: weight,
        }
    }

    #[inline(always)]
    pub fn is_finest(&self) -> bool {
        self.coarseness == 0
    }

    /// The same for one that [`is_finest`](Self::is_finest), in a form that the optimiser sees through.
    #[inline(always)]
    pub fn at_finest(&self) -> Self {
        Self {
            coarseness: 0,
            largest: LARGEST,
            ..*self
        }
    }

    /// The speed that closes `gap` in one sub-step, if it is open.
    #[inline(always)]
    fn closing<L: Lanes>(&self, gap: L) -> L {
        (gap.within(0, self.widest_gap) >> (TRAVEL_BITS - LENGTH_BITS))
            * L::splat(self.substep_rate)
    }
}

/// How two bodies move against each other: the difference of their `v`, and each one's `u`.
pub(super) struct Relative<L> {
    parts: Row<L>,
    /// Whether the second bodies stand still, so that their part can be left out.
    still: bool,
}

#[inline(always)]
fn gather<L: Lanes>(
    states: &[BodyState],
    indices: &L,
    of: impl Fn(&BodyState) -> &Six,
) -> [[L; 3]; 2] {
    let half =
        |lane: usize, half: usize| &of(&states[indices.words()[lane] as usize]).as_chunks().0[half];
    let [x, y, z, a] = L::gather(
        #[inline(always)]
        |lane| half(lane, 0),
    );
    let [b, c, ..] = L::gather(
        #[inline(always)]
        |lane| half(lane, 1),
    );
    [[x, y, z], [a, b, c]]
}

#[inline(always)]
fn scatter<L: Lanes>(states: &mut [BodyState], indices: &L, [[x, y, z], [a, b, c]]: [[L; 3]; 2]) {
    for (half, columns) in [[x, y, z, a], [b, c, L::zero(), L::zero()]]
        .into_iter()
        .enumerate()
    {
        L::scatter(
            columns,
            #[inline(always)]
            |lane, row| {
                states[indices.words()[lane] as usize]
                    .velocity
                    .as_chunks_mut()
                    .0[half] = row;
            },
        );
    }
}

impl<L: Lanes> Relative<L> {
    /// Also gives the second bodies' `v`.
    #[inline(always)]
    pub fn new(
        manifold: &ManifoldConstraint<L>,
        states: &[BodyState],
        still: bool,
        of: impl Fn(&BodyState) -> &Six + Copy,
    ) -> (Self, [L; 3]) {
        let [mut linear, first] = gather(states, &manifold.ends[0], of);
        let [others, second] = if still {
            [[L::zero(); 3]; 2]
        } else {
            gather(states, &manifold.ends[1], of)
        };
        for axis in 0..3 {
            linear[axis] = linear[axis] - others[axis];
        }
        (
            Self {
                parts: [linear, first, second],
                still,
            },
            others,
        )
    }

    /// How fast the bodies part along `row`; or, for their travels, how far they have.
    #[inline(always)]
    pub fn along(&self, row: &Row<L>) -> L::Wide {
        let first = dot(&row[0], &self.parts[0]) + dot(&row[1], &self.parts[1]);
        if self.still {
            first
        } else {
            first + dot(&row[2], &self.parts[2])
        }
    }

    #[inline(always)]
    fn add<const N: usize>(&mut self, part: usize, rows: &[Row<L>; N], shares: &[L; N]) {
        for (axis, own) in self.parts[part].iter_mut().enumerate() {
            let mut sum = rows[0][part][axis].times(shares[0]);
            for n in 1..N {
                sum = sum + rows[n][part][axis].times(shares[n]);
            }
            *own = *own + sum.round(ROW_BITS);
        }
    }
}

/// Adds the points' impulses to both bodies. A light body between heavy ones gets shares that
/// overflow and cancel, so these sums wrap, and nothing is derived from a velocity on the way.
#[inline(always)]
pub(super) fn warm_start<L: Lanes>(
    manifold: &ManifoldConstraint<L>,
    points: &[PointConstraint<L>],
    states: &mut [BodyState],
    still: bool,
    tuning: &ContactTuning,
) {
    let mut sums = [[L::zero().times(L::zero()); 3]; 3];
    for PointConstraint { rows, impulses, .. } in points {
        if (impulses[0] | impulses[1] | impulses[2]).is_zero() {
            continue;
        }
        for (part, sums) in sums.iter_mut().enumerate().take(if still { 2 } else { 3 }) {
            for (axis, sum) in sums.iter_mut().enumerate() {
                let column = [
                    rows[0][part][axis],
                    rows[1][part][axis],
                    rows[2][part][axis],
                ];
                *sum = *sum + dot(&column, impulses);
            }
        }
    }
    for side in 0..if still { 1 } else { 2 } {
        let mut velocity = gather(states, &manifold.ends[side], |own| &own.velocity);
        for (half, part) in [0, 1 + side].into_iter().enumerate() {
            for (own, sum) in velocity[half].iter_mut().zip(sums[part]) {
                *own = if side == 0 {
                    *own + sum.round(ROW_BITS - tuning.coarseness)
                } else {
                    let share = sum.round(ROW_BITS).times(manifold.weight);
                    let share = share.round(UNIT_BITS - tuning.coarseness);
                    if half == 0 {
                        *own - share
                    } else {
                        *own + share
                    }
                };
            }
        }
        scatter(states, &manifold.ends[side], velocity);
    }
}

/// Solves the points of one batch once.
#[inline(always)]
pub(super) fn sweep<L: Lanes>(
    manifold: &ManifoldConstraint<L>,
    points: &mut [PointConstraint<L>],
    states: &mut [BodyState],
    tuning: &ContactTuning,
    [still, biased]: [bool; 2],
) {
    let mut ends = Ends::new(manifold, states, still, tuning);
    ends.sweep(points, biased);
    ends.put_back(states);
}

/// The bodies of a batch, held in registers while its points are solved.
struct Ends<'l, L> {
    manifold: &'l ManifoldConstraint<L>,
    tuning: &'l ContactTuning,
    velocity: Relative<L>,
    /// The difference of the bodies' `v` at the start, and the second's.
    start: [[L; 3]; 2],
}

impl<'l, L: Lanes> Ends<'l, L> {
    #[inline(always)]
    fn new(
        manifold: &'l ManifoldConstraint<L>,
        states: &[BodyState],
        still: bool,
        tuning: &'l ContactTuning,
    ) -> Self {
        let (velocity, second) = Relative::new(manifold, states, still, |own| &own.velocity);
        Self {
            manifold,
            tuning,
            start: [velocity.parts[0], second],
            velocity,
        }
    }

    /// What cannot be pushed has no weight, so it gets back what it had.
    #[inline(always)]
    fn put_back(self, states: &mut [BodyState]) {
        let ([mut first, first_u, second_u], [start, mut second]) =
            (self.velocity.parts, self.start);
        if !self.velocity.still {
            for axis in 0..3 {
                let change = (first[axis] - start[axis]).times(self.manifold.split);
                second[axis] = second[axis] - change.round(UNIT_BITS);
                first[axis] = first[axis] + second[axis];
            }
            scatter(states, &self.manifold.ends[1], [second, second_u]);
        }
        scatter(states, &self.manifold.ends[0], [first, first_u]);
    }

    /// Gives the bodies `impulses` along `rows`.
    #[inline(always)]
    fn apply<const N: usize>(&mut self, rows: &[Row<L>; N], mut impulses: [L; N]) {
        for impulse in &mut impulses {
            *impulse = *impulse << self.tuning.coarseness;
        }
        let (mut seconds, mut both) = (impulses, impulses);
        if !self.velocity.still {
            for n in 0..N {
                seconds[n] = impulses[n].times(self.manifold.weight).round(UNIT_BITS);
                both[n] = impulses[n] + seconds[n];
            }
            self.velocity.add(2, rows, &seconds);
        }
        self.velocity.add(0, rows, &both);
        self.velocity.add(1, rows, &impulses);
    }

    /// Friction, in the lanes of `mask`.
    #[inline(always)]
    fn solve_friction(&mut self, contact: &mut PointConstraint<L>, mask: L) {
        let ([pressure, old @ ..], [_, rows @ ..]) = (contact.impulses, &contact.rows);
        if ((pressure | old[0] | old[1]) & mask).is_zero() {
            return;
        }
        let mut new = old;
        for n in 0..2 {
            let speed = self.velocity.along(&rows[n]).round(ROW_BITS) & mask;
            new[n] = old[n] - speed.times(contact.masses[1]).round(UNIT_BITS);
        }
        let friction = contact.surface & L::splat(0xFFFF);
        let most = L::splat(LARGEST).shr_each(friction >> (SURFACE_BITS + 1));
        let most = pressure.min(most).times(friction);
        new = within_circle(new, most.round_up(SURFACE_BITS), mask);
        (contact.impulses[1], contact.impulses[2]) = (new[0], new[1]);
        self.apply(rows, [new[0] - old[0], new[1] - old[1]]);
    }

    /// One Gauss-Seidel sweep. If it is `biased`, gaps close no faster than they may and overlap is
    /// pushed out softly. If not, it takes back the speed that pushing out gave.
    #[inline(always)]
    fn sweep(&mut self, points: &mut [PointConstraint<L>], biased: bool) {
        let (manifold, tuning) = (self.manifold, self.tuning);
        for point in &mut *points {
            let old = point.impulses[0];
            let speed = self.velocity.along(&point.rows[0]).round_up(ROW_BITS);
            let new = if biased {
                let (open, out) = (point.gap.above(L::zero()), point.gap.times(manifold.rate));
                let out = out.round_up(TRAVEL_BITS).max(manifold.push_out);
                let excess = speed + open.select(tuning.closing(point.gap), out);
                let firmness = open.select(L::splat(UNIT as i32), manifold.firmness);
                let mass = point.masses[0].times(firmness).round_up(UNIT_BITS);
                (old.times(firmness) - excess.times(mass)).round_up(UNIT_BITS)
            } else {
                old - (speed + point.allowed)
                    .times(point.masses[0])
                    .round_up(UNIT_BITS)
            };
            point.impulses[0] = new.within(0, tuning.largest);
            // Among many lanes, one nearly always changes.
            if L::WIDTH > 1 || !(point.impulses[0] - old).is_zero() {
                self.apply(
                    core::array::from_ref(&point.rows[0]),
                    [point.impulses[0] - old],
                );
            }
        }
        let skipped = if biased {
            manifold.lazy_friction
        } else {
            L::zero()
        };
        if !(skipped ^ L::splat(-1)).is_zero() {
            for point in points {
                self.solve_friction(point, skipped ^ L::splat(-1));
            }
        }
    }
}

impl<L: Lanes> PointConstraint<L> {
    /// Works out the rebound, should the point strike in this sub-step. Velocities are those of a
    /// sub-step's middle, so what gravity adds until the strike, and takes after it, is allowed for.
    /// Otherwise every bounce would lose a little more than its restitution says.
    #[inline(always)]
    pub fn note_approach(&mut self, [velocity, gain]: [&Relative<L>; 2], tuning: &ContactTuning) {
        let speed = L::zero() - velocity.along(&self.rows[0]).round_up(ROW_BITS);
        let gain = L::zero() - gain.along(&self.rows[0]).round_up(ROW_BITS);
        let threshold = L::splat(tuning.bounce_threshold);
        let per_speed = inverse(speed.max(threshold), LENGTH_BITS as i32);
        let until = tuning
            .closing(self.gap)
            .min(speed)
            .times(per_speed)
            .round_up(UNIT_BITS);
        let arrival = speed - (gain >> 1) + gain.times(until).round_up(LENGTH_BITS);
        let restitution = self.surface >> 16;
        let rebound = arrival.times(restitution).round_up(SURFACE_BITS) + (gain >> 1);
        self.allowed =
            L::zero() - (rebound & speed.above(threshold) & restitution.above(L::zero()));
    }

    /// A speculative contact brakes a body just enough to arrive at the end of the sub-step. So a
    /// point that was braked has struck. One that was not is left alone until the next sub-step,
    /// or where in the tick an impact lands would change its outcome.
    #[inline(always)]
    pub fn measure_gap(&mut self, travel: &Relative<L>, tuning: &ContactTuning) {
        const SLOP: i32 = (CONTACT_SLOP << (TRAVEL_BITS - LENGTH_BITS)) as i32;
        self.gap = self.first_gap + travel.along(&self.rows[0]).round_up(ROW_BITS);
        let struck = self.impulses[0].above(L::zero()) | L::splat(SLOP).above(self.gap);
        let allowed = L::zero()
            .above(self.allowed)
            .select(self.allowed, tuning.closing(self.gap));
        self.allowed = struck.select(allowed, L::splat(LARGEST));
    }

    /// Carries the impulses on by `momentum`, with 30 fraction bits, times their last step.
    #[inline(always)]
    pub fn extrapolate(&mut self, momentum: i32, tuning: &ContactTuning) {
        let ([a, b, c], [x, y, z]) = (self.impulses, self.swept);
        if (a | b | c | x | y | z).is_zero() {
            self.iterate = self.impulses;
            return;
        }
        for row in 0..3 {
            let step =
                self.impulses[row] - core::mem::replace(&mut self.swept[row], self.impulses[row]);
            let step = step.within(-tuning.largest_jump >> 1, tuning.largest_jump >> 1);
            let new = self.impulses[row] + step.times(L::splat(momentum)).round(UNIT_BITS);
            let new = new.within(if row == 0 { 0 } else { -LARGEST }, tuning.largest);
            (self.impulses[row], self.iterate[row]) = (new, new);
        }
    }

    /// The impulse that stops an impact is not needed again, and as a warm start would throw the
    /// bodies apart. So only as much is kept as a lasting load could have grown to.
    #[inline(always)]
    pub fn end_substep(&mut self, tuning: &ContactTuning, trims: bool) {
        let pressure = self.impulses[0];
        self.allowed = L::zero();
        self.total = self.total.min(L::splat(i32::MAX - LARGEST)) + pressure;
        if trims {
            let most = ((self.previous << 1) + L::splat(tuning.load_step))
                .min(L::splat(tuning.largest_jump));
            let spike = pressure.above(most);
            self.impulses[0] = pressure.min(most);
            for friction in &mut self.impulses[1..] {
                *friction = spike.select(L::zero(), *friction);
            }
            self.previous = pressure;
        }
    }
}

/// `impulses`, shortened to `radius` in those lanes of `mask` where they are longer.
#[inline(always)]
fn within_circle<L: Lanes>(mut impulses: [L; 2], radius: L, mask: L) -> [L; 2] {
    let sizes = [impulses[0].abs(), impulses[1].abs()];
    let doubtful = sizes[0].above(radius - sizes[1]) & mask;
    if doubtful.bits() == 0 {
        return impulses;
    }
    // The larger part is brought to between 1/2 and 1, with 15 fraction bits.
    let up = sizes[0].max(sizes[1]).max(L::splat(1)).leading_zeros() - L::splat(1);
    let parts = [sizes[0].shl_each(up) >> 16, sizes[1].shl_each(up) >> 16];
    let squared = parts[0] * parts[0] + parts[1] * parts[1];
    let halvings = (squared >> 30) & L::splat(1);
    let inverse = inverse_root((squared >> 15).shr_each(halvings << 1));
    for n in 0..2 {
        let most = radius
            .times((parts[n] * inverse).shr_each(halvings))
            .round_up(29);
        impulses[n] = doubtful.select(sizes[n].min(most).flipped(impulses[n] >> 31), impulses[n]);
    }
    impulses
}
