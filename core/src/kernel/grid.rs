//! Finds the bodies near a place, at a cost that does not grow with the world.
//!
//! A body lies in one cell, chosen by its lowest corner, of the finest of several hashed grids
//! whose cells are at least as large as it is.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use crate::store::{Journal, Lists, Pool, Single, Slot, bucket_of};
use crate::{Fx, Pose, Vec3, VoxelBox};

/// A [`WorldBox`] counts in 1/16 voxel.
const FRACTION_BITS: u32 = 4;
/// Cells are 16, 64, ... 16384 voxels wide, which holds the diagonal of the largest body.
const LEVELS: usize = 6;
/// Keeps sums of coordinates from overflowing.
const FARTHEST: i64 = 1 << 29;

/// A box along the world's axes, in 1/16 voxel, both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct WorldBox {
    /// The lowest corner.
    pub min: [i32; 3],
    /// The highest corner.
    pub max: [i32; 3],
}

impl WorldBox {
    /// Units in a voxel.
    pub const VOXEL: i32 = 1 << FRACTION_BITS;

    /// A box that holds everything from `min` to `max`.
    pub fn around(min: Vec3, max: Vec3) -> Self {
        let unit =
            |along: Fx| (along.to_bits() >> (32 - FRACTION_BITS)).clamp(-FARTHEST, FARTHEST) as i32;
        Self {
            min: min.to_array().map(unit),
            max: max.to_array().map(|along| unit(along) + 1),
        }
    }

    /// A box that holds the voxels `area` of a body at `pose`.
    pub fn of_voxels(area: &VoxelBox, pose: &Pose) -> Self {
        // 24 fraction bits leave an error below 1/100 voxel at the far corner of the largest body.
        let [x, y, z, w] = pose.rotation.to_array().map(|part| part.to_bits() >> 8);
        let rows = [
            [
                w * w + x * x - y * y - z * z,
                2 * (x * y - w * z),
                2 * (x * z + w * y),
            ],
            [
                2 * (x * y + w * z),
                w * w - x * x + y * y - z * z,
                2 * (y * z - w * x),
            ],
            [
                2 * (x * z - w * y),
                2 * (y * z + w * x),
                w * w - x * x - y * y + z * z,
            ],
        ];
        let mut around = Self::default();
        for (axis, row) in rows.iter().enumerate() {
            let (mut low, mut high) =
                (pose.position[axis].to_bits(), pose.position[axis].to_bits());
            for (own, entry) in row.iter().enumerate() {
                let ends = [area.min[own], area.max[own]].map(|end| (entry >> 16) * i64::from(end));
                low += ends[0].min(ends[1]);
                high += ends[0].max(ends[1]);
            }
            around.min[axis] = (low >> (32 - FRACTION_BITS)) as i32 - 1;
            around.max[axis] = (high >> (32 - FRACTION_BITS)) as i32 + 2;
        }
        around
    }

    /// Whether they share a point.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..3).fold(true, |all, i| {
            all & (self.min[i] <= other.max[i]) & (other.min[i] <= self.max[i])
        })
    }

    /// Wider by `units` on every side.
    #[inline]
    pub fn grown(&self, units: i32) -> Self {
        Self {
            min: self.min.map(|low| low - units),
            max: self.max.map(|high| high + units),
        }
    }

    fn cell(&self) -> Cell {
        let side = (0..3).fold(0, |side, axis| side.max(self.max[axis] - self.min[axis]));
        let level = (0..LEVELS - 1)
            .find(|&level| side <= 1 << shift(level))
            .unwrap_or(LEVELS - 1);
        Cell {
            level: level as u32 + 1,
            index: self.min.map(|low| low >> shift(level)),
        }
    }
}

#[inline]
const fn shift(level: usize) -> u32 {
    FRACTION_BITS + 4 + 2 * level as u32
}

/// Level 0 stands for no cell; the others count from 1.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
struct Cell {
    level: u32,
    index: [i32; 3],
}

impl Cell {
    #[inline]
    fn key(&self) -> u64 {
        let [x, y, z] = self.index.map(|along| along as u32);
        u64::from(z << 3 | self.level) << 32 | u64::from(x ^ y.rotate_left(16))
    }
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Place {
    bounds: WorldBox,
    cell: Cell,
}

crate::carved! {
    pub(crate) struct Grid<'a>(bodies: u32) {
        places: Pool<'a, Place> = (bodies),
        buckets: Lists<'a> = (bodies.saturating_mul(2), bodies),
        populations: Single<'a, [u32; LEVELS]> = (),
    }
}

impl Grid<'_> {
    #[inline]
    pub fn bounds(&self, body: Slot) -> &WorldBox {
        &self.places[body].bounds
    }

    #[inline]
    fn bucket(&self, cell: &Cell) -> Slot {
        bucket_of(cell.key(), self.buckets.owners())
    }

    /// Puts `body` at `bounds`, or nowhere.
    pub fn place(&mut self, journal: &mut Journal<'_>, body: Slot, bounds: Option<WorldBox>) {
        let new = bounds.map_or_else(Place::default, |bounds| Place {
            bounds,
            cell: bounds.cell(),
        });
        let old = self.places[body];
        if (old.bounds, old.cell) == (new.bounds, new.cell) {
            return;
        }
        *self.places.write(journal, body) = new;
        if old.cell == new.cell {
            return;
        }
        if old.cell.level != 0 {
            self.buckets.remove(journal, self.bucket(&old.cell), body);
            self.populations.write(journal)[old.cell.level as usize - 1] -= 1;
        }
        if new.cell.level != 0 {
            self.buckets.push(journal, self.bucket(&new.cell), body);
            self.populations.write(journal)[new.cell.level as usize - 1] += 1;
        }
    }

    /// One bit for each level that holds a body which is not among `bodies`.
    #[inline]
    pub fn levels_with_more_than(&self, bodies: &[Slot]) -> u8 {
        let mut counts = [0; LEVELS + 1];
        for &body in bodies {
            counts[self.places[body].cell.level as usize] += 1;
        }
        (0..LEVELS).fold(0, |levels, level| {
            levels | u8::from(self.populations[level] > counts[level + 1]) << level
        })
    }

    /// Calls `visit` once with each body whose box overlaps `area`, in no defined order. It may leave
    /// out those of levels that are not `wanted`. No body lies in a slot above `highest`.
    #[inline]
    pub fn visit(
        &self,
        area: &WorldBox,
        wanted: impl Fn(usize) -> bool + Clone,
        highest: Slot,
        mut visit: impl FnMut(Slot),
    ) {
        let levels = (0..LEVELS)
            .filter(move |&level| self.populations[level] != 0 && wanted(level))
            .map(|level| {
                let low = area.min.map(|low| (low >> shift(level)) - 1);
                (
                    level as u32 + 1,
                    low,
                    area.max.map(|high| high >> shift(level)),
                )
            });
        let cells = levels.clone().fold(0u64, |cells, (_, low, high)| {
            let sides: [u64; 3] =
                from_fn(|axis| (high[axis] - low[axis] + 1).clamp(0, 1 << 16) as u64);
            cells + sides[0] * sides[1] * sides[2]
        });
        // Looking at a cell costs about as much as looking at two bodies.
        if 2 * cells >= u64::from(highest) {
            let near = |place: &Place| place.bounds.overlaps(area) && place.cell.level != 0;
            return (1..=highest)
                .filter(|&body| near(&self.places[body]))
                .for_each(visit);
        }
        for (level, low, high) in levels {
            for z in low[2]..high[2] + 1 {
                for y in low[1]..high[1] + 1 {
                    for x in low[0]..high[0] + 1 {
                        self.visit_cell(
                            &Cell {
                                level,
                                index: [x, y, z],
                            },
                            area,
                            &mut visit,
                        );
                    }
                }
            }
        }
    }

    #[inline]
    fn visit_cell(&self, cell: &Cell, area: &WorldBox, visit: &mut impl FnMut(Slot)) {
        for body in self.buckets.iter(self.bucket(cell)) {
            let place = &self.places[body];
            if place.bounds.overlaps(area) && place.cell == *cell {
                visit(body);
            }
        }
    }
}
