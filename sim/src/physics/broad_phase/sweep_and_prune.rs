//! Sweep and prune: finds the moving bodies whose AABBs overlap, by sorting them along one axis.

use core::array::from_fn;

use rubblestep_core::layer::WorldBox;
use rubblestep_core::store::{Slice, Slot, sort_by_key};

use crate::physics::collide::ones;
use crate::physics::lanes::{Lanes, SimdLevel, Task};

/// Boxes are compared this many at a time, whatever the lanes.
const CHUNK: usize = 32;

rubblestep_core::carved! {
    /// A body's place in the sorted order is its rank.
    pub(super) struct SweepAndPrune<'a>(bodies: u32) {
        /// By rank: where the box starts, and under that the body's index among those that move.
        keys: Slice<'a, i64> = (bodies),
        /// Six columns by rank, of the boxes' low ends and high ends; with room to read a vector.
        ends: Slice<'a, i32> = (bodies.saturating_mul(6).saturating_add(8)),
        ..
        len: usize,
        axis: usize,
    }
}

impl SweepAndPrune<'_> {
    /// Sorts `bodies`, whose order depends on content alone, along the axis that they are most
    /// spread out on.
    pub fn sort<'b>(&mut self, bodies: &[Slot], area: impl Fn(Slot) -> &'b WorldBox) {
        let lows = || bodies.iter().map(|&body| area(body).min.map(i64::from));
        let sum = lows().fold([0; 3], |sum: [i64; 3], low| {
            from_fn(|axis| sum[axis] + low[axis])
        });
        let mean = sum.map(|sum| sum / bodies.len().max(1) as i64);
        let spread = lows().fold([0; 3], |sum: [i64; 3], low| {
            from_fn(|axis| sum[axis] + (low[axis] - mean[axis]).abs())
        });
        (self.len, self.axis) = (
            bodies.len(),
            (0..3).max_by_key(|&axis| spread[axis]).unwrap_or(0),
        );
        let (keys, ends) = (&mut self.keys[..self.len], &mut *self.ends);
        for ((index, key), low) in (0..).zip(&mut *keys).zip(lows()) {
            *key = low[self.axis] << 32 | index;
        }
        sort_by_key(keys, |key| key);
        for (rank, &key) in keys.iter().enumerate() {
            let WorldBox { min, max } = *area(bodies[key as u32 as usize]);
            for (column, end) in [min, max].into_iter().flatten().enumerate() {
                ends[column * self.len + rank] = end;
            }
        }
    }

    /// Where the body at `rank` is among those that were sorted.
    #[inline]
    pub fn index(&self, rank: usize) -> usize {
        self.keys[rank] as u32 as usize
    }

    /// Calls `visit` with the index of each body from rank `from` on whose box overlaps `area`, in order.
    #[inline]
    pub fn visit_from(
        &self,
        mut from: usize,
        area: &WorldBox,
        simd: SimdLevel,
        mut visit: impl FnMut(usize),
    ) {
        while from < self.len && self.keys[from] >> 32 <= i64::from(area.max[self.axis]) {
            let overlapping = simd.run(Comparing {
                line: self,
                area,
                from,
            });
            ones(overlapping).for_each(|offset| visit(self.index(from + offset)));
            from += CHUNK;
        }
    }
}

struct Comparing<'t> {
    line: &'t SweepAndPrune<'t>,
    area: &'t WorldBox,
    from: usize,
}

impl Task for Comparing<'_> {
    type Output = u64;

    #[inline(always)]
    fn run<L: Lanes>(self) -> u64 {
        let Self {
            line: SweepAndPrune { ends, len, .. },
            area,
            from,
        } = self;
        let (ends, count, mut missed) = (&ends[from..], CHUNK.min(len - from), 0);
        for step in 0..count.div_ceil(L::WIDTH) {
            let (at, mut apart) = (step * L::WIDTH, L::zero());
            for axis in 0..3 {
                let (low, high) = (
                    L::load(&ends[axis * len + at..]),
                    L::load(&ends[(3 + axis) * len + at..]),
                );
                apart = apart
                    | low.above(L::splat(area.max[axis]))
                    | L::splat(area.min[axis]).above(high);
            }
            missed |= apart.bits() << at;
        }
        u64::from(!missed) & ((1 << count) - 1)
    }
}
