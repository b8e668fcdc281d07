//! A brick's convex edges and corners, found 64 voxels at a time.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{BodyRef, BrickCoord, BrickMask, Face, Voxel};

use crate::physics::int::V;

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

/// The most edges that a brick can have: twelve for every other voxel.
pub(super) const MOST_EDGES: u32 = 12 * 256;

/// An [`Edge`] within its brick: four bits each for where it starts and its length, two for its
/// axis, and one for each of its sides and ends.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct PackedEdge(u32);

impl PackedEdge {
    fn new(edge: &Edge) -> Self {
        let [x, y, z] = edge.corner.map(u32::from);
        let [first, second, low, high] =
            [edge.sides[0], edge.sides[1], edge.open[0], edge.open[1]].map(u32::from);
        let flags = first | second << 1 | low << 2 | high << 3;
        Self(
            x | y << 4
                | z << 8
                | u32::from(edge.len) << 12
                | flags << 16
                | (edge.axis as u32) << 20,
        )
    }

    #[inline(always)]
    pub fn start(self) -> [u16; 3] {
        [0, 4, 8].map(|shift| (self.0 >> shift & 15) as u16)
    }

    #[inline(always)]
    pub fn len(self) -> u16 {
        (self.0 >> 12 & 15) as u16
    }

    #[inline(always)]
    pub fn axis(self) -> usize {
        (self.0 as usize >> 20).min(2)
    }

    #[inline]
    pub fn in_brick(self, coord: BrickCoord) -> Edge {
        let [first, second, low, high] = [16, 17, 18, 19].map(|shift| self.0 >> shift & 1 != 0);
        let (axis, origin, start) = (self.axis(), coord.origin(), self.start());
        Edge {
            corner: from_fn(|own| origin[own] + start[own]),
            axis,
            len: self.len(),
            sides: [first, second],
            open: [low, high],
        }
    }
}

/// Which voxels of a brick expose each face.
pub(super) struct Surface {
    exposed: [BrickMask; 6],
}

impl Surface {
    /// The surface of the voxels at `coord`, if there are any.
    pub fn new(body: BodyRef<'_>, coord: BrickCoord) -> Option<Self> {
        let solid = body.colliding_at(coord);
        if solid.is_empty() {
            return None;
        }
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
        Some(Self { exposed })
    }

    /// The corners are the open ends of the edges along any one axis.
    #[inline]
    pub fn visit_edges(&self, visit: &mut impl FnMut(PackedEdge)) {
        for axis in 0..3 {
            self.visit_edges_along(axis, visit);
        }
    }

    #[inline(always)]
    fn visit_edges_along(&self, axis: usize, visit: &mut impl FnMut(PackedEdge)) {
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
                visit(PackedEdge::new(&Edge {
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
