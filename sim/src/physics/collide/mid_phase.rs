//! The mid phase: picks out, many at a time with SIMD, the features that are worth an exact test.
//!
//! Numbers here are coarse, and every comparison leaves room for that.

use core::array::from_fn;
use core::ops::Range;

use rubblestep_core::{BrickCoord, VoxelBox};

use super::feature_cache::BrickFeatures;
use super::features::{BrickPart, Feature, Features};
use super::frame::RelativeFrame;
use crate::physics::int::{LENGTH_BITS, UNIT_BITS, V, VOXEL};
use crate::physics::lanes::{Lanes, SimdLevel, Task};
use crate::physics::tuning::{EDGE_SLACK, MIN_CROSSING};

/// Fraction bits of lengths and directions, so that their products fit 32 bits.
const COARSE_BITS: u32 = 10;
/// Covers the rounding of a place.
const SLACK: i64 = VOXEL / 32;
/// No point of a brick is farther from its origin along any axis.
const BRICK_REACH: i64 = 15 * VOXEL;
/// Features are culled this many at a time, whatever the lanes.
const CHUNK: usize = 32;
/// The most that are kept at a time.
const BATCH: usize = 2 * CHUNK;

#[inline(always)]
fn coarse(length: i64) -> i32 {
    (length >> (LENGTH_BITS - COARSE_BITS)) as i32
}

/// The indices of the bits that are set.
#[inline]
pub(in crate::physics) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}

/// Features that have passed the mid phase: edges, and then corners.
pub(super) struct Near {
    features: [Feature; BATCH],
    edges: usize,
    len: usize,
}

impl Near {
    pub const NONE: Self = Self {
        features: [Feature::NONE; BATCH],
        edges: 0,
        len: 0,
    };

    pub fn edges(&self) -> &[Feature] {
        &self.features[..self.edges]
    }

    pub fn corners(&self) -> &[Feature] {
        &self.features[self.edges..self.len]
    }
}

/// Tells which features of one body come near a box in the other's grid during the tick.
pub(super) struct MidPhase {
    simd: SimdLevel,
    /// Each of the first grid's axes in the other's.
    steps: [[i32; 3]; 3],
    corners: [V; 2],
    /// Twice the way from the box's middle to the brick's origin, and the box's size.
    origin: [i32; 3],
    size: [i32; 3],
    /// The voxels of the brick that the box comes near.
    part: BrickPart,
}

impl MidPhase {
    #[inline]
    pub fn new(frame: &RelativeFrame, simd: SimdLevel) -> Self {
        let half = 1 << (UNIT_BITS - COARSE_BITS - 1);
        let step = |axis| {
            frame
                .rotation
                .column(axis)
                .0
                .map(|part| ((part + half) >> (UNIT_BITS - COARSE_BITS)) as i32)
        };
        Self {
            simd,
            steps: from_fn(step),
            corners: [V::ZERO; 2],
            origin: [0; 3],
            size: [0; 3],
            part: BrickPart::default(),
        }
    }

    /// Sets the box, which the features near it pass by `motion`, give or take `margin`.
    #[inline]
    pub fn aim(&mut self, area: &VoxelBox, motion: V, margin: i64) {
        let (low, high, margin) = (V::corner(area.min), V::corner(area.max), margin + SLACK);
        self.corners = [
            V(from_fn(|axis| low[axis] - margin - motion[axis].max(0))),
            V(from_fn(|axis| high[axis] + margin - motion[axis].min(0))),
        ];
    }

    /// Makes the box all that lies under `height`.
    pub fn aim_under(&mut self, height: i64) {
        const FAR: i64 = 1 << 40;
        self.corners = [V([-FAR; 3]), V([FAR, FAR, height + SLACK])];
    }

    /// Sets the brick that the features are of, and the `part` of it that matters.
    #[inline]
    pub fn start_brick(&mut self, frame: &RelativeFrame, coord: BrickCoord, part: &VoxelBox) {
        self.part = BrickPart::new(part, coord);
        let origin = frame.place(V::corner(coord.origin()));
        let [low, high] = self.corners.map(|corner| {
            (corner - origin)
                .0
                .map(|part| coarse(part.clamp(-BRICK_REACH, BRICK_REACH)))
        });
        self.origin = from_fn(|axis| -low[axis] - high[axis]);
        self.size = from_fn(|axis| high[axis] - low[axis]);
    }

    /// Fills `near` from the front of `rest`, a range of `outline`, and takes that off.
    #[inline]
    pub fn cull(&self, outline: BrickFeatures<'_>, rest: &mut Range<usize>, near: &mut Near) {
        self.simd.run(Culling {
            mid_phase: self,
            outline,
            rest,
            near,
        });
    }

    /// For each of the other's edges `seconds`, in its brick at `coords[1]`, one bit for each of
    /// `firsts` that may cross it within `margin`.
    #[inline]
    pub fn pair(
        &self,
        frame: &RelativeFrame,
        (coords, margin): ([BrickCoord; 2], i64),
        (firsts, seconds): (&Near, &[Feature]),
        partners: &mut [u64],
    ) {
        let origin = frame.place(V::corner(coords[0].origin()));
        let to_middle = |V([x, y, z]): V| ((x + y + z) * 4) >> (UNIT_BITS - LENGTH_BITS);
        let middle = origin + V(frame.rotation.0.map(to_middle));
        let half_way = frame.motion_at(middle).shr(1);
        let mut play = half_way.reach() + frame.rim(7 * VOXEL) + 2 * SLACK;
        let mut origin = origin + half_way - V::corner(coords[1].origin());
        if play.max(origin.widest()) > 200 * VOXEL {
            // Too fast for these numbers, so let all pass.
            (origin, play) = (V::ZERO, 200 * VOXEL);
        }
        self.simd.run(Pairing {
            steps: &self.steps,
            origin: origin.0.map(|part| 2 * coarse(part)),
            play: 2 * coarse(play),
            gaps: [VOXEL + play, margin + play].map(|gap| (2 * coarse(gap)) << COARSE_BITS),
            firsts,
            seconds,
            partners,
        });
    }
}

/// Twice the middles of `features` along one axis of the other grid, given each own axis along that.
#[inline(always)]
fn placed<L: Lanes>(features: &Features<L>, steps: &[L; 3], origin: L) -> L {
    let [x, y, z] = features.twice_middle;
    origin + x * steps[0] + y * steps[1] + z * steps[2]
}

/// Each own axis along `axis` of the other grid.
#[inline(always)]
fn steps_along<L: Lanes>(steps: &[[i32; 3]; 3], axis: usize) -> [L; 3] {
    [
        L::splat(steps[0][axis]),
        L::splat(steps[1][axis]),
        L::splat(steps[2][axis]),
    ]
}

/// The box along one of its axes.
struct Slab<L> {
    steps: [L; 3],
    origin: L,
    /// One more than its size.
    beyond: L,
}

impl<L: Lanes> Slab<L> {
    #[inline(always)]
    fn new(mid_phase: &MidPhase, axis: usize) -> Self {
        Self {
            steps: steps_along(&mid_phase.steps, axis),
            origin: L::splat(mid_phase.origin[axis]),
            beyond: L::splat(mid_phase.size[axis] + 1),
        }
    }

    /// The mask of the features that reach into it.
    #[inline(always)]
    fn holds(&self, features: &Features<L>) -> L {
        let room = features.len * features.by_axis(self.steps).abs();
        (self.beyond + room).above(placed(features, &self.steps, self.origin).abs())
    }
}

struct Culling<'t> {
    mid_phase: &'t MidPhase,
    outline: BrickFeatures<'t>,
    rest: &'t mut Range<usize>,
    near: &'t mut Near,
}

impl Task for Culling<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (mid_phase, outline, near) = (self.mid_phase, self.outline, self.near);
        let (part, mut rest) = (mid_phase.part, self.rest.clone());
        // Where the box is thinnest, most features miss it.
        let [x, y, z] = mid_phase.size;
        let order = match x < y.min(z) {
            true => [0, 1, 2],
            false if y < z => [1, 2, 0],
            false => [2, 0, 1],
        };
        let slabs: [Slab<L>; 3] = [
            Slab::new(mid_phase, order[0]),
            Slab::new(mid_phase, order[1]),
            Slab::new(mid_phase, order[2]),
        ];
        let (words, mut edges, mut len) = (bytemuck::cast_slice(outline.features), 0, 0);
        while rest.start < rest.end && len <= BATCH - CHUNK {
            let (count, mut passed) = (rest.len().min(CHUNK), 0);
            let chunk = &words[rest.start..][..count.next_multiple_of(L::WIDTH)];
            for (step, packed) in chunk.chunks_exact(L::WIDTH).enumerate() {
                let packed = L::load(packed);
                let features = Features::new(packed);
                let inside = slabs[0].holds(&features);
                if inside.bits() != 0 {
                    let inside = inside & slabs[1].holds(&features) & slabs[2].holds(&features);
                    passed |= (inside & Features::touch(packed, part)).bits() << (step * L::WIDTH);
                }
            }
            for index in ones(u64::from(passed) & ((1 << count) - 1)) {
                near.features[len % BATCH] = outline.features[rest.start + index];
                edges += usize::from(rest.start + index < outline.edges().end);
                len += 1;
            }
            rest.start += count;
        }
        (near.edges, near.len, self.rest.start) = (edges, len, rest.start);
    }
}

/// Lengths are doubled here, since middles are.
struct Pairing<'t> {
    steps: &'t [[i32; 3]; 3],
    origin: [i32; 3],
    /// How far an edge may be, during the tick, from where it is half-way.
    play: i32,
    /// The deepest overlap and the widest gap, with twice the fraction bits.
    gaps: [i32; 2],
    firsts: &'t Near,
    seconds: &'t [Feature],
    partners: &'t mut [u64],
}

/// Edges of the first body, in the second's grid.
struct Moved<L> {
    twice_middle: [L; 3],
    direction: [L; 3],
    len: L,
    /// For each axis of the second: how far the perpendicular `direction × axis` leans into each of
    /// the edge's two faces, at the least and at the most.
    leans: [[L; 2]; 3],
}

impl Pairing<'_> {
    #[inline(always)]
    fn moved<L: Lanes>(&self, at: usize) -> Moved<L> {
        let edges = Features::new(L::load(bytemuck::cast_slice(&self.firsts.features[at..])));
        let mut moved = Moved {
            twice_middle: [L::zero(); 3],
            direction: [L::zero(); 3],
            len: edges.len,
            leans: [[L::zero(); 2]; 3],
        };
        for axis in 0..3 {
            let [x, y, z] = steps_along(self.steps, axis);
            moved.twice_middle[axis] = placed(&edges, &[x, y, z], L::splat(self.origin[axis]));
            moved.direction[axis] = edges.by_axis([x, y, z]);
            let first = L::zero() - edges.by_axis([z, x, y]).flipped(edges.sides[0]);
            let second = edges.by_axis([y, z, x]).flipped(edges.sides[1]);
            moved.leans[axis] = [first.min(second), first.max(second)];
        }
        moved
    }

    /// The tests of `crossing.rs`, multiplied through by the sine between the edges or its square.
    #[inline(always)]
    fn may_cross<L: Lanes>(&self, first: &Moved<L>, second: Feature) -> L {
        const LEAN: i32 = (EDGE_SLACK >> (UNIT_BITS - COARSE_BITS)) as i32 + 2;
        const PARALLEL: i32 =
            ((MIN_CROSSING * MIN_CROSSING) >> (2 * UNIT_BITS - COARSE_BITS)) as i32 - 2;
        let (axis, sides, middle) = (second.axis(), second.sides(), second.twice_middle());
        let (mut apart, mut direction) = (first.twice_middle, first.direction);
        for (n, own) in [axis, [1, 2, 0][axis], [2, 0, 1][axis]]
            .into_iter()
            .enumerate()
        {
            apart[n] = first.twice_middle[own] - L::splat(i32::from(middle[own]) << COARSE_BITS);
            direction[n] = first.direction[own];
        }
        let ([w, u, v], [cosine, du, dv]) = (apart, direction);
        let squared_sine = (du * du + dv * dv) >> COARSE_BITS;
        let along_first = (du * u + dv * v) >> COARSE_BITS;
        let along_second = (w * squared_sine - cosine * along_first) >> COARSE_BITS;
        let beyond = (along_first.abs() - first.len * squared_sine)
            .max(along_second.abs() - L::splat(second.len().into()) * squared_sine);

        let out = [
            dv.flipped(L::splat(i32::from(sides[0]) - 1)),
            du.flipped(L::splat(-i32::from(sides[1]))),
        ];
        let [least, most] = first.leans[axis];
        let (gap, [deepest, widest]) = (dv * u - du * v, self.gaps);
        let along = least.min(out[0]).min(out[1]).above(L::splat(-LEAN))
            & gap.within(-deepest, widest).equals(gap);
        let against = L::splat(LEAN).above(most.max(out[0]).max(out[1]))
            & gap.within(-widest, deepest).equals(gap);
        L::splat(self.play).above(beyond)
            & (along | against)
            & squared_sine.above(L::splat(PARALLEL))
    }
}

impl Task for Pairing<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let count = self.firsts.edges;
        for step in 0..count.div_ceil(L::WIDTH) {
            let (at, moved) = (step * L::WIDTH, self.moved::<L>(step * L::WIDTH));
            let present = u64::MAX >> (BATCH - count);
            for (index, &second) in self.seconds.iter().enumerate() {
                let earlier = if step == 0 { 0 } else { self.partners[index] };
                self.partners[index] =
                    earlier | u64::from(self.may_cross(&moved, second).bits()) << at & present;
            }
        }
    }
}
