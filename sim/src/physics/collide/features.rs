//! A brick's convex edges and corners, found 64 voxels at a time.

use core::array::from_fn;

use rubblestep_core::{BodyRef, BrickCoord, BrickMask, Face, Voxel};

use crate::physics::int::V;

/// A straight run of voxels that all expose the same two neighbouring faces.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The run's lowest voxel.
    pub voxel: Voxel,
    pub axis: usize,
    pub len: u16,
    /// Whether those faces look up the axis after `axis`, and the one after that.
    pub sides: [bool; 2],
    /// Whether it ends in a corner, at its low and its high end. Otherwise it goes on, or runs
    /// into a wall.
    pub open: [bool; 2],
}

impl Edge {
    /// Where the edge itself starts.
    #[inline]
    pub fn start(&self) -> V {
        let mut corner = self.voxel;
        corner[(self.axis + 1) % 3] += u16::from(self.sides[0]);
        corner[(self.axis + 2) % 3] += u16::from(self.sides[1]);
        V::corner(corner)
    }

    /// Its voxel at `step`, or the nearest.
    #[inline]
    pub fn voxel_at(&self, step: i64) -> Voxel {
        let mut voxel = self.voxel;
        voxel[self.axis] += step.clamp(0, i64::from(self.len) - 1) as u16;
        voxel
    }
}

/// Which voxels of a brick expose each face.
pub(super) struct Surface {
    origin: Voxel,
    exposed: [BrickMask; 6],
}

impl Surface {
    /// The surface of the voxels `among` at `coord`, if there are any.
    pub fn new(body: BodyRef<'_>, coord: BrickCoord, among: &BrickMask) -> Option<Self> {
        let solid = body.colliding_at(coord);
        let own = solid & *among;
        if own.is_empty() {
            return None;
        }
        let (origin, bounds, reached) = (coord.origin(), body.bounds(), own.faces_reached());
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
            own & !covered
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
        Some(Self { origin, exposed })
    }

    /// The corners are the open ends of the edges along any one axis.
    #[inline]
    pub fn visit_edges(&self, visit: &mut impl FnMut(Edge)) {
        for axis in 0..3 {
            self.visit_edges_along(axis, visit);
        }
    }

    #[inline]
    pub fn visit_edges_along(&self, axis: usize, visit: &mut impl FnMut(Edge)) {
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
                visit(Edge {
                    voxel: from_fn(|own| self.origin[own] + first[own]),
                    axis,
                    len: last[axis] - first[axis] + 1,
                    sides,
                    open: [
                        facing(axis, false).contains(first),
                        facing(axis, true).contains(last),
                    ],
                });
            }
        }
    }
}
