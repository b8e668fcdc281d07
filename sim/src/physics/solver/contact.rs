//! PointConstraint constraints, in 32-bit lanes with 64-bit products. Each lane is one pair of bodies, the
//! lighter first. A point that a lane does not have is all zeros, and does nothing.

use super::body::{BodyState, Six, TRAVEL_BITS};
use crate::physics::int::{LENGTH_BITS, UNIT, UNIT_BITS, narrow};
use crate::physics::lanes::{Lanes, Products, dot, inverse_root, lane_struct};
use crate::physics::tuning::{BOUNCE_THRESHOLD, PUSH_OUT, TimeStep};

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
        /// Masks: the second cannot be pushed; both are at rest; the island takes a hard impact; a point
        /// will bounce.
        fixed,
        resting,
        impact,
        bounces,
    }
}

lane_struct! {
    pub(super) struct PointConstraint {
        /// The normal and two tangents.
        rows[3][3][3],
        /// The impulse that changes the speed by 1 along the normal and along a tangent; 30 fraction bits.
        masses[2],
        impulses[3],
        /// At the start of the tick, and now.
        first_gap,
        gap,
        friction,
        restitution,
        /// How fast the bodies came together at the start of the tick.
        approach,
        /// The normal impulses of all sub-steps so far.
        total,
        /// The normal impulse that it came into the tick with.
        carried,
        /// The normal impulse that restitution has added. It is not carried into the next tick.
        bounce,
    }
}

/// The tick's [`TimeStep`] in the solver's formats.
pub(super) struct Stiffness {
    /// With 32 fraction bits.
    pub substep: i32,
    substep_rate: i32,
    /// The widest gap whose closing speed fits.
    widest_gap: i32,
    /// With 16 and 30 fraction bits; between states bodies, and against what cannot be pushed.
    rate: [i32; 2],
    firmness: [i32; 2],
}

impl Stiffness {
    pub fn new(time: &TimeStep) -> Self {
        let substep_rate = time.substep_rate as i32;
        Self {
            substep: time.substep.to_bits() as i32,
            substep_rate,
            widest_gap: (LARGEST / substep_rate) << (TRAVEL_BITS - LENGTH_BITS),
            rate: time.contact.map(|soft| narrow(soft.rate, 16) as i32),
            firmness: time
                .contact
                .map(|soft| narrow(soft.firmness, UNIT_BITS) as i32),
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

/// The bodies of a batch, held in registers while its points are solved.
pub(super) struct Ends<'l, L> {
    manifold: &'l ManifoldConstraint<L>,
    velocity: Relative<L>,
    /// The difference of the bodies' `v` at the start, and the second's.
    start: [[L; 3]; 2],
}

impl<'l, L: Lanes> Ends<'l, L> {
    #[inline(always)]
    pub fn new(manifold: &'l ManifoldConstraint<L>, states: &[BodyState], still: bool) -> Self {
        let (velocity, second) = Relative::new(manifold, states, still, |own| &own.velocity);
        Self {
            manifold,
            start: [velocity.parts[0], second],
            velocity,
        }
    }

    /// What cannot be pushed has no weight, so it gets back what it had.
    #[inline(always)]
    pub fn put_back(self, states: &mut [BodyState]) {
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
    fn apply<const N: usize>(&mut self, rows: &[Row<L>; N], impulses: [L; N]) {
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

    /// By how much the bodies part faster than `-allowed` at `contact`.
    #[inline(always)]
    fn excess(&self, contact: &PointConstraint<L>, allowed: L) -> L {
        self.velocity.along(&contact.rows[0]).round_up(ROW_BITS) + allowed
    }

    /// Takes the normal impulse from `old` to `new`.
    #[inline(always)]
    fn press(&mut self, contact: &PointConstraint<L>, old: L, new: L) {
        // Among many lanes, one nearly always changes.
        if L::WIDTH > 1 || !(new - old).is_zero() {
            self.apply(core::array::from_ref(&contact.rows[0]), [new - old]);
        }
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
        let most = pressure.min(L::splat(LARGEST >> 4)).times(contact.friction);
        new = within_circle(new, most.round_up(SURFACE_BITS), mask);
        (contact.impulses[1], contact.impulses[2]) = (new[0], new[1]);
        self.apply(rows, [new[0] - old[0], new[1] - old[1]]);
    }

    #[inline(always)]
    pub fn warm_start(&mut self, contacts: &[PointConstraint<L>]) {
        for contact in contacts {
            let [pressure, across, along] = contact.impulses;
            if !(pressure | across | along).is_zero() {
                self.apply(&contact.rows, contact.impulses);
            }
        }
    }

    /// Lets gaps close no faster than they may, and pushes overlap out softly; in the lanes of `mask`.
    #[inline(always)]
    pub fn push(&mut self, contacts: &mut [PointConstraint<L>], stiffness: &Stiffness, mask: L) {
        let (fixed, Stiffness { rate, firmness, .. }) = (self.manifold.fixed, stiffness);
        let rate = fixed.select(L::splat(rate[1]), L::splat(rate[0]));
        let firmness = fixed.select(L::splat(firmness[1]), L::splat(firmness[0]));
        for contact in &mut *contacts {
            let (open, old) = (contact.gap.above(L::zero()), contact.impulses[0]);
            let out = contact
                .gap
                .times(rate)
                .round_up(TRAVEL_BITS)
                .max(L::splat(-PUSH_OUT as i32));
            let excess = self.excess(contact, open.select(stiffness.closing(contact.gap), out));
            let firmness = open.select(L::splat(UNIT as i32), firmness);
            let mass = contact.masses[0].times(firmness).round_up(UNIT_BITS);
            let new = (old.times(firmness) - excess.times(mass)).round_up(UNIT_BITS);
            contact.impulses[0] = mask.select(new.within(0, LARGEST), old);
            self.press(contact, old, contact.impulses[0]);
        }
        // Between bodies at rest the warm start has all the friction, and the relaxing pass trims it.
        let rubbing = self.manifold.resting.select(L::zero(), mask);
        if !rubbing.is_zero() {
            for contact in contacts {
                self.solve_friction(contact, rubbing);
            }
        }
    }

    /// Takes back the speed that pushing out gave.
    #[inline(always)]
    pub fn relax(&mut self, contacts: &mut [PointConstraint<L>], stiffness: &Stiffness) {
        for contact in &mut *contacts {
            let (excess, old) = (
                self.excess(contact, stiffness.closing(contact.gap)),
                contact.impulses[0],
            );
            let new =
                (old - excess.times(contact.masses[0]).round_up(UNIT_BITS)).within(0, LARGEST);
            contact.impulses[0] = new;
            contact.total = contact.total.min(L::splat(i32::MAX - LARGEST)) + new;
            self.press(contact, old, new);
        }
        for contact in contacts {
            self.solve_friction(contact, L::splat(-1));
        }
    }

    #[inline(always)]
    pub fn bounce(&mut self, contacts: &mut [PointConstraint<L>]) {
        for contact in contacts {
            let struck = contact.may_bounce() & contact.total.above(L::zero());
            let rebound = contact
                .approach
                .times(contact.restitution)
                .round_up(SURFACE_BITS);
            let (excess, old) = (self.excess(contact, L::zero() - rebound), contact.bounce);
            let new = old - excess.times(contact.masses[0]).round_up(UNIT_BITS);
            contact.bounce = new.within(0, LARGEST) & struck;
            self.press(contact, old, contact.bounce);
        }
    }
}

impl<L: Lanes> PointConstraint<L> {
    #[inline(always)]
    pub fn may_bounce(&self) -> L {
        self.restitution.above(L::zero()) & self.approach.above(L::splat(BOUNCE_THRESHOLD as i32))
    }

    /// Works out the gap from how far the bodies have travelled.
    #[inline(always)]
    pub fn measure(&mut self, travel: &Relative<L>) {
        self.gap = self.first_gap + travel.along(&self.rows[0]).round_up(ROW_BITS);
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
