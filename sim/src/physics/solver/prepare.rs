//! Turns the points of a batch of pairs into constraints.

use bytemuck::Zeroable;

use super::Effort;
use super::body::{Affine, BodyState, RESPONSE_BITS, SolverBody, TRAVEL_BITS, weights};
use super::contact::{LARGEST, ManifoldConstraint, PointConstraint, ROW_BITS, Relative, Row};
use super::schedule::{Batch, Schedule, ScheduledPair, open};
use crate::physics::collide::Placement;
use crate::physics::int::{LENGTH_BITS, Q, UNIT, UNIT_BITS, V, VOXEL};
use crate::physics::lanes::{Lanes, Products, Task, WIDEST, cross, dot, inverse, transform};
use crate::physics::manifold::ContactPoint;
use crate::physics::pairs::{GROUND, Pair};
use crate::physics::step::StepView;
use crate::physics::workers::JobSystem;

/// Fewer pairs are prepared in less time than it takes to wake a thread.
const PAIRS_WORTH_A_JOB: usize = 512;
/// Fraction bits of how much an impulse changes a speed.
const RESISTANCE_BITS: u32 = 12;
/// Keeps the entries of rows so small that this fits.
const LONGEST_LEVER: i32 = 256 << ROW_BITS;
/// Keeps the sum of an arm and the way between two grids within 32 bits. Bodies whose boxes meet
/// are nearer; this bounds one that is deep under the ground.
const FARTHEST: i64 = 30_000 * VOXEL;

/// All that preparing reads.
pub(super) struct Sources<'s> {
    pub view: StepView<'s>,
    pub members: &'s [SolverBody],
    pub states: &'s [BodyState],
    pub effort: Effort,
    /// After the first time in a tick, only the rows and gaps are renewed.
    pub is_first: bool,
}

struct Preparing<'t> {
    sources: &'t Sources<'t>,
    batch: &'t Batch,
    entries: &'t [ScheduledPair],
    words: &'t mut [i32],
}

impl Task for Preparing<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (entries, still) = (self.batch.entries(self.entries), self.batch.is_still());
        let (manifold, points) = open::<L>(self.words);
        self.sources.prepare(entries, still, (manifold, points));
        if !cfg!(small_cpu) && self.batch.base != 0 {
            count_from(self.batch.base as i32, entries.len(), &mut manifold.ends);
        }
    }
}

/// Makes the `ends` of that many `lanes` count from the member `base`. Member 0 is then out of
/// reach, so empty lanes write back, unchanged, a body that no other lane has.
#[inline(always)]
fn count_from<L: Lanes>(base: i32, lanes: usize, ends: &mut [L; 2]) {
    let mut taken = 0u32;
    for side in &mut *ends {
        *side = *side - L::splat(base);
        for &end in &side.words()[..lanes] {
            taken |= 1u32.checked_shl(end as u32).unwrap_or(0);
        }
    }
    for side in ends {
        side.words_mut()[lanes..].fill(taken.trailing_ones() as i32);
    }
}

/// What is worked out for one pair alone. All zeros for an empty lane.
#[derive(Clone, Copy, Zeroable)]
struct Setting {
    /// The solver bodies' indices, the lighter first; and the manifold's weight and split.
    manifold: [i32; 4],
    /// Its `rate`, `firmness`, `push_out` and `lazy_friction`.
    spring: [i32; 4],
    /// A mask: the lighter is the pair's second. Then its points.
    flags: [i32; 4],
    /// From the second grid's origin to the first's.
    apart: [i32; 4],
    /// The rotation of the end that is no member, if there is one.
    still: Affine,
    /// The mass that the impulses were counted in, and the one that they are now.
    grams: [u64; 2],
}

impl Sources<'_> {
    /// Fills in every batch, and says whether some point may bounce.
    pub fn prepare_all(&self, schedule: &mut Schedule<'_>, jobs: JobSystem<'_>) -> bool {
        let ((mut rest, entries), simd) = (schedule.batches(), self.view.simd);
        let count = jobs.parts(entries.len(), PAIRS_WORTH_A_JOB);
        let parts = (1..=count).rev().map(|left| match left {
            1 => core::mem::take(&mut rest),
            _ => rest.take_front(rest.len() / left),
        });
        jobs.share(count, parts, |batches| {
            batches.for_each(|batch, words| {
                batch.simd(simd).run(Preparing {
                    sources: self,
                    batch,
                    entries,
                    words,
                });
            });
        });
        let pairs = &self.view.pools.pairs;
        let mut entries = entries
            .iter()
            .filter(|_| self.is_first && !self.effort.is_plain());
        entries.any(|entry| pairs.table[entry.slot].is(Pair::BOUNCY))
    }

    #[inline(never)]
    fn set(&self, entry: &ScheduledPair, setting: &mut Setting) {
        let pair = &self.view.pools.pairs.table[entry.slot];
        let [first, second] = entry.ends.map(|index| &self.members[index as usize]);
        let mut positions = [first.pose.position, second.pose.position];
        if let Some(side) = entry.ends.iter().position(|&index| index == 0) {
            let pose = Placement::poses(self.view.kernel, pair.bodies)[side];
            positions[side] = pose.position;
            setting.still = match pair.bodies[side] {
                GROUND => Affine::IDENTITY,
                _ => Affine::new(&Q::new(pose.rotation).matrix(), V::ZERO),
            };
        }
        let (grams, weights) = weights([first.grams, second.grams]);
        let swapped = weights[1] > weights[0];
        let weight = weights[usize::from(!swapped)];
        let split = (weight << UNIT_BITS) / (UNIT + weight);
        let [lighter, heavier] =
            [swapped, !swapped].map(|side| entry.ends[usize::from(side)] as i32);
        // Bodies at rest need no more, and a tumbling heap does better to spend its sweeps on the normals.
        let lazy_friction = !self.effort.converges()
            && (!self.effort.is_plain() || first.is_resting() && second.is_resting());
        let [rate, firmness, push_out] = self.effort.spring(
            self.view.time.contact[usize::from(weight == 0)],
            grams,
            pair.is(Pair::BURIED),
        );
        let [x, y, z] = V::length_of(positions[0] - positions[1])
            .0
            .map(|part| part.clamp(-FARTHEST, FARTHEST) as i32);
        setting.manifold = [lighter, heavier, weight as i32, split as i32];
        setting.spring = [rate, firmness, -push_out, -i32::from(lazy_friction)];
        setting.flags = [-i32::from(swapped), entry.len.into(), 0, 0];
        setting.apart = [x, y, z, 0];
        setting.grams = [pair.grams, self.effort.impulse_unit(grams)];
    }

    /// Fills in one batch.
    #[inline(always)]
    fn prepare<L: Lanes>(
        &self,
        entries: &[ScheduledPair],
        still: bool,
        (manifold, contacts): (&mut ManifoldConstraint<L>, &mut [PointConstraint<L>]),
    ) {
        let mut settings = [Setting::zeroed(); WIDEST];
        let mut grids = [[&self.members[0].grid; WIDEST]; 2];
        for (lane, (entry, setting)) in entries.iter().zip(&mut settings).enumerate() {
            self.set(entry, setting);
            let setting = &*setting;
            for (grids, index) in grids.iter_mut().zip(entry.ends) {
                grids[lane] = if index == 0 {
                    &setting.still
                } else {
                    &self.members[index as usize].grid
                };
            }
        }
        let grids = [
            AffineLanes::<L>::gather(|lane| grids[0][lane]),
            AffineLanes::gather(|lane| grids[1][lane]),
        ];
        let [lighter, heavier, weight, split] = L::gather(|lane| &settings[lane].manifold);
        let [rate, firmness, push_out, lazy_friction] = L::gather(|lane| &settings[lane].spring);
        let [swapped, len, ..] = L::gather(|lane| &settings[lane].flags);
        let [x, y, z, _] = L::gather(|lane| &settings[lane].apart);
        *manifold = ManifoldConstraint {
            ends: [lighter, heavier],
            weight,
            split,
            rate,
            firmness,
            push_out,
            lazy_friction,
        };
        let response = |side: usize, lane: usize| {
            &self.members[settings[lane].manifold[side] as usize].response
        };
        let bodies = Bodies {
            grids,
            responses: [
                AffineLanes::gather(|lane| response(0, lane)).rows,
                AffineLanes::gather(|lane| response(1, lane)).rows,
            ],
            apart: [x, y, z],
            weight,
            swapped,
            still,
            coarseness: self.effort.coarseness.into(),
        };
        let (velocity, _) = Relative::new(manifold, self.states, still, |own| &own.velocity);
        for (index, contact) in contacts.iter_mut().enumerate() {
            let mut points = [&ContactPoint::NONE; WIDEST];
            let mut impulses = [L::zero(); 3];
            let present = entries.iter().take_while(|it| index < usize::from(it.len));
            for (lane, entry) in present.enumerate() {
                let (point, mut stored) = self.view.pools.pairs.point(entry.slot, index);
                if settings[lane].grams[0] != settings[lane].grams[1] {
                    stored = recounted(stored, settings[lane].grams);
                }
                points[lane] = point;
                for (lanes, impulse) in impulses.iter_mut().zip(stored) {
                    lanes.words_mut()[lane] = impulse;
                }
            }
            bodies.constrain(&points, len.above(L::splat(index as i32)), contact);
            if self.is_first {
                for (row, impulse) in impulses.into_iter().enumerate() {
                    contact.impulses[row] =
                        impulse.within(if row == 0 { 0 } else { -LARGEST }, LARGEST);
                }
                contact.approach = L::zero() - velocity.along(&contact.rows[0]).round_up(ROW_BITS);
                (contact.previous, contact.total, contact.allowed) =
                    (contact.impulses[0], L::zero(), L::zero());
            }
        }
    }
}

/// An [`Affine`] in lanes.
struct AffineLanes<L> {
    rows: [[L; 3]; 3],
    centre: [L; 3],
}

impl<L: Lanes> AffineLanes<L> {
    #[inline(always)]
    fn gather<'a>(of: impl Fn(usize) -> &'a Affine) -> Self {
        let (mut rows, mut centre) = ([[L::zero(); 3]; 3], [L::zero(); 3]);
        for axis in 0..3 {
            let [x, y, z, last] = L::gather(
                #[inline(always)]
                |lane| &of(lane).0[axis],
            );
            (rows[axis], centre[axis]) = ([x, y, z], last);
        }
        Self { rows, centre }
    }
}

struct Bodies<L> {
    /// In the pair's order.
    grids: [AffineLanes<L>; 2],
    apart: [L; 3],
    /// The lighter's first.
    responses: [[[L; 3]; 3]; 2],
    weight: L,
    swapped: L,
    still: bool,
    coarseness: u32,
}

impl<L: Lanes> Bodies<L> {
    #[inline(always)]
    fn constrain(
        &self,
        points: &[&ContactPoint; WIDEST],
        present: L,
        contact: &mut PointConstraint<L>,
    ) {
        let [x, y, z, level] = L::gather(|lane| &points[lane].rows()[0]);
        let [a, b, c, surface] = L::gather(|lane| &points[lane].rows()[1]);
        let anchor = transform(&self.grids[0].rows, &[x, y, z], UNIT_BITS);
        let normal = transform(&self.grids[1].rows, &[a, b, c], UNIT_BITS);
        let (mut place, mut arms) = (anchor, [anchor; 2]);
        for axis in 0..3 {
            place[axis] = anchor[axis] + self.apart[axis];
            let (first, second) = (
                anchor[axis] - self.grids[0].centre[axis],
                place[axis] - self.grids[1].centre[axis],
            );
            arms[0][axis] = self.swapped.select(second, first);
            arms[1][axis] = L::zero() - self.swapped.select(first, second);
        }
        let [across, along] = tangents(&normal);
        let mut resistances = [L::zero(); 3];
        for (n, direction) in [normal, across, along].iter().enumerate() {
            resistances[n] = self.fill_row(direction, &arms, &mut contact.rows[n]);
        }
        // One mass for both tangents, so that friction is the same in every direction.
        resistances[1] = resistances[1].max(resistances[2]);
        for (mass, resistance) in contact.masses.iter_mut().zip(resistances) {
            *mass = (inverse(resistance, RESISTANCE_BITS as i32) >> self.coarseness) & present;
        }
        let gap = dot(&normal, &place).round_up(UNIT_BITS) - level;
        contact.gap =
            gap.within(-4 * VOXEL as i32, 1000 * VOXEL as i32) << (TRAVEL_BITS - LENGTH_BITS);
        contact.first_gap = contact.gap;
        contact.surface = surface;
    }

    /// Gives how much an impulse of 1 changes the speed along the row, which is at least 1.
    #[inline(always)]
    fn fill_row(&self, direction: &[L; 3], arms: &[[L; 3]; 2], row: &mut Row<L>) -> L {
        let mut direction = *direction;
        for (part, entry) in direction.iter_mut().zip(&mut row[0]) {
            *part = part.flipped(self.swapped);
            *entry = (*part + L::splat(1 << (UNIT_BITS - ROW_BITS - 1)) + (*part >> 31))
                >> (UNIT_BITS - ROW_BITS);
        }
        let mut own = [L::zero(); 2];
        for side in 0..if self.still { 1 } else { 2 } {
            let torque = cross(&arms[side], &direction, UNIT_BITS);
            let turning = &mut row[1 + side];
            *turning = transform(
                &self.responses[side],
                &torque,
                RESPONSE_BITS + LENGTH_BITS - ROW_BITS,
            );
            for entry in &mut *turning {
                *entry = entry.within(-LONGEST_LEVER, LONGEST_LEVER);
            }
            own[side] = L::splat(1 << RESISTANCE_BITS)
                + dot(turning, turning).round_up(2 * ROW_BITS - RESISTANCE_BITS);
        }
        own[0] + own[1].times(self.weight).round_up(UNIT_BITS)
    }
}

/// Two directions across `normal`. They jump only where its z passes −0.35, which no face of a
/// body at rest is likely to stand at, so friction carries over from tick to tick.
#[inline(always)]
fn tangents<L: Lanes>(&[x, y, z]: &[L; 3]) -> [[L; 3]; 2] {
    let (zero, unit) = (L::zero(), L::splat(UNIT as i32));
    let under = L::splat((-7 * UNIT / 20) as i32).above(z);
    // 1 ± z and its inverse, with 29 fraction bits; a step of Newton's method polishes that.
    let sum = (z.flipped(under) >> 1) + (unit >> 1);
    let rough = inverse(sum, 28);
    let factor = rough
        .times(unit - sum.times(rough).round_up(29))
        .round_up(29);
    let [a, b] = [x.times(factor).round(29), y.times(factor).round(29)];
    let [xx, xy, yy] = [
        a.times(x).round(UNIT_BITS),
        a.times(y).round(UNIT_BITS),
        b.times(y).round(UNIT_BITS),
    ];
    [
        [unit - xx, zero - xy, zero - x.flipped(under)],
        [
            zero - xy.flipped(under),
            (unit - yy).flipped(under),
            zero - y,
        ],
    ]
}

/// `impulses` that were counted in one mass, counted in another.
#[inline(never)]
fn recounted(impulses: [i32; 3], [old, new]: [u64; 2]) -> [i32; 3] {
    let spare = 32u32.saturating_sub(old.max(new).leading_zeros());
    let [old, new] = [old, new].map(|grams| (grams >> spare) as i64);
    V(impulses.map(|impulse| i64::from(impulse) * old / new.max(1))).stored()
}
