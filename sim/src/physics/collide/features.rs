//! A brick's convex edges and corners, found 64 voxels at a time.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{BodyRef, BrickCoord, BrickMask, Face, Voxel, VoxelBox};

use crate::physics::int::{UNIT, V};
use crate::physics::lanes::Lanes;

/// A straight run of voxels that all expose the same two neighbouring faces.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The corner of the grid at which it starts.
    pub corner: Voxel,
    pub axis: usize,
    pub len: u16,
    /// Whether those faces look up the axis after `axis`, and the one after that.
    pub sides: [bool; 2],
    /// Whether it ends in a corner, at its low and its high end. Otherwise it goes on, or runs
    /// into a wall.
    pub open: [bool; 2],
}

impl Edge {
    #[inline]
    pub fn start(&self) -> V {
        V::corner(self.corner)
    }

    /// The sum of the normals of its two faces.
    #[inline]
    pub fn outward(&self) -> V {
        let mut sum =
            V(outward(self.axis, self.sides).map(|high| (2 * i64::from(high) - 1) * UNIT));
        sum[self.axis] = 0;
        sum
    }

    /// Its voxel at `step`, or the nearest.
    #[inline]
    pub fn voxel_at(&self, step: i64) -> Voxel {
        let (back, step) = (
            outward(self.axis, self.sides),
            step.clamp(0, i64::from(self.len) - 1) as u16,
        );
        from_fn(|own| self.corner[own] - back[own] + step * u16::from(own == self.axis))
    }
}

/// From the lowest corner of an edge's first voxel to the edge's start.
#[inline]
fn outward(axis: usize, sides: [bool; 2]) -> [u16; 3] {
    let [first, second] = sides.map(u16::from);
    match axis {
        0 => [0, first, second],
        1 => [second, 0, first],
        _ => [first, second, 0],
    }
}

/// The most that a brick can have: twelve edges and eight corners for every other voxel.
pub(super) const MOST_FEATURES: usize = 20 * 256;

/// An [`Edge`] within its brick, or a corner: an edge of no length along z, which is open at the
/// end of its voxel that it lies at.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Feature(u32);

/// Where the fields of a [`Feature`] start. Twice its middle comes first, in three of five bits.
const LEN: u32 = 15;
const OPEN: u32 = 19;
const SIDES: u32 = 21;
const AXIS: u32 = 23;

impl Feature {
    pub const NONE: Self = Self(0);

    #[inline]
    fn new(edge: &Edge) -> Self {
        let [x, y, z] = edge.corner.map(u32::from);
        let (len, axis) = (u32::from(edge.len), edge.axis as u32);
        let two = |[low, high]: [bool; 2]| u32::from(low) | u32::from(high) << 1;
        let middle = 2 * (x | y << 5 | z << 10) + (len << (5 * axis));
        Self(middle | len << LEN | two(edge.open) << OPEN | two(edge.sides) << SIDES | axis << AXIS)
    }

    #[inline(always)]
    pub fn twice_middle(self) -> [u16; 3] {
        [0, 5, 10].map(|shift| (self.0 >> shift & 31) as u16)
    }

    #[inline(always)]
    pub fn len(self) -> u16 {
        (self.0 >> LEN & 15) as u16
    }

    #[inline(always)]
    pub fn axis(self) -> usize {
        ((self.0 >> AXIS) as usize).min(2)
    }

    #[inline(always)]
    pub fn sides(self) -> [bool; 2] {
        [SIDES, SIDES + 1].map(|shift| self.0 >> shift & 1 != 0)
    }

    #[inline(always)]
    pub fn in_brick(self, coord: BrickCoord) -> Edge {
        let start = Self(self.0 - (u32::from(self.len()) << (5 * self.axis()))).twice_middle();
        Edge {
            corner: from_fn(|own| coord.origin()[own] + start[own] / 2),
            axis: self.axis(),
            len: self.len(),
            sides: self.sides(),
            open: [OPEN, OPEN + 1].map(|shift| self.0 >> shift & 1 != 0),
        }
    }
}

/// A [`Feature`] in each lane.
pub(super) struct Features<L> {
    pub twice_middle: [L; 3],
    pub len: L,
    /// Masks, as are the next.
    pub sides: [L; 2],
    /// Whether it runs along y, and along z.
    axes: [L; 2],
}

impl<L: Lanes> Features<L> {
    #[inline(always)]
    pub fn new(packed: L) -> Self {
        let five = L::splat(31);
        Self {
            twice_middle: [packed & five, (packed >> 5) & five, (packed >> 10) & five],
            len: (packed >> LEN) & L::splat(15),
            sides: [
                (packed << (31 - SIDES)) >> 31,
                (packed << (30 - SIDES)) >> 31,
            ],
            axes: [(packed << (31 - AXIS)) >> 31, (packed << (30 - AXIS)) >> 31],
        }
    }

    /// In each lane, the value for its axis.
    #[inline(always)]
    pub fn by_axis(&self, [x, y, z]: [L; 3]) -> L {
        self.axes[1].select(z, self.axes[0].select(y, x))
    }

    /// The mask of those of `packed` that touch `part`. All three axes are compared at once.
    #[inline(always)]
    pub fn touch(packed: L, part: BrickPart) -> L {
        let (axis, len) = (packed >> AXIS, (packed >> LEN) & L::splat(15));
        let (half, guards) = (len.shl_each(axis + (axis << 2)), L::splat(GUARDS));
        let middle = packed & L::splat((1 << LEN) - 1);
        let [start, end] = [(middle - half) >> 1, (middle + half) >> 1];
        ((end + L::splat(part.after_start)) & (L::splat(part.end) - start) & guards).equals(guards)
    }
}

/// The top bit of each of three fields of five. A difference keeps it unless it is below zero.
const GUARDS: i32 = 16 | 16 << 5 | 16 << 10;

/// A box within one brick, packed as a [`Feature`] is.
#[derive(Clone, Copy, Default)]
pub(super) struct BrickPart {
    /// The guards less its start, and the guards plus its end.
    after_start: i32,
    end: i32,
}

impl BrickPart {
    /// `part` lies in the brick at `coord`.
    #[inline]
    pub fn new(part: &VoxelBox, coord: BrickCoord) -> Self {
        let pack = |[x, y, z]: Voxel| i32::from(x) + (i32::from(y) << 5) + (i32::from(z) << 10);
        let origin = pack(coord.origin());
        Self {
            after_start: GUARDS - pack(part.min) + origin,
            end: GUARDS + pack(part.max) - origin,
        }
    }
}

/// Which voxels of a brick expose each face.
pub(super) struct Surface {
    exposed: [BrickMask; 6],
}

impl Surface {
    /// The surface of the voxels `solid`, which are those at `coord`.
    pub fn new(body: BodyRef<'_>, coord: BrickCoord, solid: BrickMask) -> Self {
        let (origin, bounds, reached) = (coord.origin(), body.bounds(), solid.faces_reached());
        let exposed = |face: Face| {
            let axis = face.axis();
            let goes_on = if face.is_positive() {
                origin[axis] + 8 < bounds.max[axis]
            } else {
                origin[axis] > bounds.min[axis]
            };
            let mut covered = solid.shifted(face.opposite());
            if let Some(next) = coord
                .neighbour(face)
                .filter(|_| goes_on && reached >> face as u8 & 1 != 0)
            {
                covered |= body.colliding_at(next).spilled(face.opposite());
            }
            solid & !covered
        };
        // Written out, so that each face's shifts are constants.
        let exposed = [
            exposed(Face::NegX),
            exposed(Face::PosX),
            exposed(Face::NegY),
            exposed(Face::PosY),
            exposed(Face::NegZ),
            exposed(Face::PosZ),
        ];
        Self { exposed }
    }

    /// Writes its edges and then its corners, and counts each.
    pub fn list(&self, features: &mut [Feature]) -> [usize; 2] {
        let (mut len, mut along_z) = (0, 0);
        for axis in 0..3 {
            along_z = len;
            self.visit_edges_along(axis, &mut |edge| {
                features[len] = edge;
                len += 1;
            });
        }
        // The corners are the open ends of the edges along any one axis.
        let edges = len;
        for index in along_z..edges {
            let edge = features[index].in_brick(BrickCoord::default());
            for high in [false, true]
                .into_iter()
                .filter(|&high| edge.open[usize::from(high)])
            {
                let [x, y, z] = edge.corner;
                features[len] = Feature::new(&Edge {
                    corner: [x, y, z + edge.len * u16::from(high)],
                    len: 0,
                    open: [!high, high],
                    ..edge
                });
                len += 1;
            }
        }
        [edges, len - edges]
    }

    #[inline(always)]
    fn visit_edges_along(&self, axis: usize, visit: &mut impl FnMut(Feature)) {
        let facing =
            |axis: usize, positive: bool| &self.exposed[Face::new(axis, positive) as usize];
        for sides in [[false, false], [true, false], [false, true], [true, true]] {
            let run = *facing(axis + 1, sides[0]) & *facing(axis + 2, sides[1]);
            if run.is_empty() {
                continue;
            }
            for first in (run & !run.shifted(Face::new(axis, true))).voxels() {
                let mut last = first;
                while last[axis] < 7
                    && run.contains(from_fn(|own| last[own] + u16::from(own == axis)))
                {
                    last[axis] += 1;
                }
                visit(Feature::new(&Edge {
                    corner: from_fn(|own| first[own] + outward(axis, sides)[own]),
                    axis,
                    len: last[axis] - first[axis] + 1,
                    sides,
                    open: [
                        facing(axis, false).contains(first),
                        facing(axis, true).contains(last),
                    ],
                }));
            }
        }
    }
}
