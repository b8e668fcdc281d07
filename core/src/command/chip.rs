//! A chip: one angular chunk of what a hole is about to take.

use core::array::from_fn;

use serde::{Deserialize, Serialize};

use super::cut::Cutter;
use super::ragged::scramble;
use super::{GridPoint, Planned, Puncture, Ragged, Zone};
use crate::kernel::{Apply, Search, State};
use crate::store::Slot;
use crate::{BodyKind, BrickCoord, BrickMask, Error, Face, Hardness, Voxel, VoxelBox};

/// What `CutSphere`, `Cut` or `Punch` would take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Hole {
    Spheres {
        centre: GridPoint,
        radii: [u32; 3],
        ragged: Ragged,
    },
    Zone {
        zone: Zone,
        hardest: Hardness,
        ragged: Ragged,
    },
    Puncture(Puncture),
}

/// A Voronoi cell of a jittered lattice. Only the six nearest sites bound it, so cells overlap a
/// little at their edges, and leave no gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub index: [u16; 3],
    /// Voxels from one site to the next, on average.
    pub pitch: u8,
    pub seed: u16,
    /// One bit for each [`Face`] toward which no site bounds it.
    pub open: u8,
    /// How far it keeps from its bounds, in quarters of a voxel.
    pub margin: u8,
}

impl Cell {
    /// The site that lies `step` cells from its own, in quarters of a voxel from its cube's corner.
    fn site(&self, step: [i32; 3]) -> [i32; 3] {
        let place = |key: u64, axis: usize| {
            key << 16 | u64::from((i32::from(self.index[axis]) + step[axis]) as u16)
        };
        let noise = scramble((0..3).fold(self.seed.into(), place));
        // Each site lies in the middle three quarters of its cube.
        let jitter = |axis: usize| 128 + 3 * i32::from((noise >> (8 * axis)) as u8);
        from_fn(|axis| ((1024 * step[axis] + jitter(axis)) * i32::from(self.pitch)) >> 8)
    }

    /// The cube of the lattice that holds its site.
    pub fn cube(&self) -> VoxelBox {
        let min = self
            .index
            .map(|along| along.saturating_mul(self.pitch.into()));
        VoxelBox {
            min,
            max: min.map(|low| low.saturating_add(self.pitch.into())),
        }
    }

    fn select(&self, brick: BrickCoord, among: &BrickMask) -> BrickMask {
        let own = self.site([0; 3]);
        let others = Face::ALL
            .map(|face| (self.open >> face as u8 & 1 == 0).then(|| self.site(face.normal())));
        // A step of 1 from a bisector changes the difference of the squares by twice the sites' distance.
        let margin = 8 * i32::from(self.pitch) * i32::from(self.margin);
        let (corner, origin, mut selected) = (self.cube().min, brick.origin(), BrickMask::EMPTY);
        for voxel in among.voxels() {
            let mut at: [i32; 3] = from_fn(|axis| {
                4 * (i32::from(origin[axis] + voxel[axis]) - i32::from(corner[axis])) + 2
            });
            // Both voxels of a pair go together, as the search marks them.
            at[0] += 2 - 4 * i32::from(voxel[0] % 2);
            let squared = |site: &[i32; 3]| {
                (0..3)
                    .map(|axis| (at[axis] - site[axis]).pow(2))
                    .sum::<i32>()
            };
            let nearest = squared(&own) + margin;
            selected.set(
                voxel,
                others.iter().flatten().all(|site| nearest <= squared(site)),
            );
        }
        selected
    }
}

/// Finds the chips of one hole.
pub(crate) struct Chipper(Cutter, Option<Puncture>);

impl Chipper {
    pub fn new(hole: &Hole) -> Result<Self, Error> {
        Ok(match *hole {
            Hole::Spheres {
                centre,
                radii,
                ragged,
            } => Self(Cutter::spheres(centre, radii, ragged)?, None),
            Hole::Zone {
                zone,
                hardest,
                ragged,
            } => Self(Cutter::new(&zone, hardest, ragged)?, None),
            Hole::Puncture(puncture) => Self(puncture.ball()?, Some(puncture)),
        })
    }

    /// Makes the search's part the bricks of `body` that are in the hole or beside it.
    pub fn gather(&self, search: &mut Search<'_>, state: &State<'_>, body: Slot) {
        let region = &self.0.region;
        search.gather(state, body, &region.surroundings(), &|coord| {
            region.is_near(coord.origin(), 8)
        });
    }

    /// The voxels of `brick` that the hole takes.
    pub fn victims(&self, state: &State<'_>, brick: Slot) -> BrickMask {
        let voxels = self.0.victims(state, brick);
        self.1
            .filter(|_| !voxels.is_empty())
            .map_or(voxels, |it| it.narrow(state, brick, &voxels))
    }

    /// Those of them that lie in `cell`.
    pub fn in_cell(&self, state: &State<'_>, brick: Slot, cell: &Cell) -> BrickMask {
        let coord = state.bricks[brick].coord;
        let near = BrickMask::of_box(&cell.cube().grown(u16::from(cell.pitch).div_ceil(2)), coord);
        if near.is_empty() {
            return near;
        }
        cell.select(coord, &(near & self.victims(state, brick)))
    }

    /// Makes the search's part the chip of `cell` that holds `voxel`, which may be nothing.
    pub fn find(
        &self,
        search: &mut Search<'_>,
        state: &State<'_>,
        start: (u32, Voxel),
        cell: &Cell,
    ) {
        search.walk_among(state, start, &|brick| self.in_cell(state, brick, cell));
    }
}

impl Apply<'_, '_> {
    #[inline(never)]
    pub(super) fn chip(
        &mut self,
        (number, voxel): (u32, Voxel),
        hole: &Hole,
        cell: &Cell,
        planned: Planned,
    ) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
        let body = parts.state.body_slot(number)?;
        if planned == Planned::Elsewhere {
            Chipper::new(hole)?.find(&mut parts.search, &parts.state, (number, voxel), cell);
        }
        let is_placed = parts.state.bodies[body].kind() != BodyKind::Prefab;
        Error::unless(
            is_placed && parts.search.part_size(&parts.state) > 0,
            "chip",
        )?;
        self.split(body, voxel)
    }
}
