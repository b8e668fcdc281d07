//! A crack: a rough sheet, mostly one voxel thick, that is taken out of a body to part it.
//!
//! The gap lets the pieces move. Faces that fitted exactly would lock, since voxels are rigid.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::ragged::scramble;
use crate::kernel::State;
use crate::store::Slot;
use crate::voxel::layers::{in_plane, in_space};
use crate::{BrickCoord, BrickMask, Error, Face, Hardness, VoxelBox};

/// Noise runs from 0 to this.
const FULL: i32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Crack {
    /// The cross-section that it parts, one layer thick.
    pub area: VoxelBox,
    pub seed: u16,
    /// The number of the [`Face`] toward which the sheet strays from `area`, and the most that it does.
    pub face: u8,
    pub roughness: u8,
    /// How much thicker the sheet grows from one edge of `area` to the other, along `u` and `v`.
    pub wedge: [i8; 2],
}

impl Crack {
    fn direction(&self) -> Face {
        Face::ALL[usize::from(self.face) % 6]
    }

    /// The box round all that it may take.
    pub fn reach(&self) -> VoxelBox {
        let (mut reach, axis) = (self.area.grown(1), self.direction().axis());
        let [u, v] = self.wedge.map(|rise| u16::from(rise.unsigned_abs()));
        let (layer, depth) = (self.area.min[axis], u16::from(self.roughness) + u + v);
        (reach.min[axis], reach.max[axis]) = match self.direction().is_positive() {
            true => (layer, layer.saturating_add(depth + 1)),
            false => (layer.saturating_sub(depth), layer.saturating_add(1)),
        };
        reach
    }

    /// Value noise on a lattice of `1 << shift` voxels.
    fn noise(&self, at: [i32; 2], shift: u32) -> i32 {
        let [u, v] = at.map(|along| along & ((1 << shift) - 1));
        let corner = |n: i32| {
            let [u, v] = [(at[0] >> shift) + n % 2, (at[1] >> shift) + n / 2];
            let key = u64::from(self.seed) << 40 | u64::from(shift) << 32 | (u << 16 | v) as u64;
            (scramble(key) >> 56) as i32
        };
        let between = |low: i32, high: i32, part: i32| (low << shift) + (high - low) * part;
        between(
            between(corner(0), corner(1), u),
            between(corner(2), corner(3), u),
            v,
        ) >> (2 * shift)
    }

    /// Where the sheet starts in the column `at`, and how much thicker than 1 it is there. A column
    /// outside the area has none.
    fn column(&self, at: [i32; 2]) -> Option<[i16; 2]> {
        let axis = self.direction().axis();
        let [low, high] =
            [self.area.min, self.area.max].map(|end| in_plane(end, axis).map(i32::from));
        if !(0..2).all(|n| (low[n]..high[n]).contains(&at[n])) {
            return None;
        }
        let sides = [0, 1].map(|n| high[n] - low[n]);
        let ramp = |n: usize, rises: bool| {
            let part = (2 * (at[n] - low[n]) + 1) * FULL / (2 * sides[n]);
            if rises { part } else { FULL - part }
        };
        let leaning = |n: usize| ramp(n, self.seed >> n & 1 != 0) * sides[n];
        let slant = (leaning(0) + leaning(1)) / (sides[0] + sides[1]);
        let shift = u32::from(self.roughness).max(2).ilog2() + 1;
        let blend = (2 * slant + 2 * self.noise(at, shift) + self.noise(at, 1)) / 5;
        // A blend seldom strays far from the middle, so it is stretched.
        let height = (2 * blend - FULL / 2).clamp(0, FULL - 1) * (i32::from(self.roughness) + 1);
        let rise = |n: usize| ramp(n, self.wedge[n] > 0) * i32::from(self.wedge[n]).abs();
        Some([height, rise(0) + rise(1)].map(|it| (it / FULL) as i16))
    }

    /// The voxels of the brick in `slot` that it takes.
    pub(super) fn victims(&self, state: &State<'_>, slot: Slot) -> BrickMask {
        let brick = &state.bricks[slot];
        let near = BrickMask::of_box(&self.reach(), brick.coord) & brick.solid;
        if near.is_empty() {
            return near;
        }
        let voxels = near & self.select(brick.coord);
        voxels & !state.unbreakable_among(slot, &voxels)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let is_layer = self.area.is_valid() && self.area.size()[self.direction().axis()] == 1;
        Error::unless(is_layer && self.face < 6, "crack")
    }

    #[inline(never)]
    fn select(&self, brick: BrickCoord) -> BrickMask {
        let (face, origin) = (self.direction(), brick.origin());
        let (axis, mut selected) = (face.axis(), BrickMask::EMPTY);
        let [low_u, low_v] = in_plane(origin, axis).map(i32::from);
        let columns: [[_; 10]; 10] = core::array::from_fn(|u| {
            core::array::from_fn(|v| self.column([low_u + u as i32 - 1, low_v + v as i32 - 1]))
        });
        let first = i32::from(origin[axis]) - i32::from(self.area.min[axis]);
        for (u, v) in (0..64).map(|n| (n % 8 + 1, n / 8 + 1)) {
            let beside = [
                columns[u - 1][v],
                columns[u + 1][v],
                columns[u][v - 1],
                columns[u][v + 1],
            ];
            // It must reach up to its highest neighbour, or the two sides would still touch.
            let step = beside
                .iter()
                .flatten()
                .fold(-1, |most, [start, _]| most.max(start - 1));
            let [start, end] =
                columns[u][v].map_or([0, step], |[start, more]| [start, step.max(start + more)]);
            for layer in 0..8 {
                let height = (first + i32::from(layer)) * face.normal()[axis];
                if (i32::from(start)..=i32::from(end)).contains(&height) {
                    selected.set(in_space(layer, [u as u16 - 1, v as u16 - 1], axis), true);
                }
            }
        }
        selected
    }
}

impl State<'_> {
    /// Those of `voxels`, in the brick in `slot`, that are unbreakable.
    pub(crate) fn unbreakable_among(&self, slot: Slot, voxels: &BrickMask) -> BrickMask {
        let groups = self
            .brick(slot)
            .materials_among(&(*voxels & self.bricks[slot].solid));
        groups
            .filter(|&(material, _)| {
                self.material(material).hardness == Hardness::Unbreakable as u8
            })
            .fold(BrickMask::EMPTY, |all, (_, voxels)| all | voxels)
    }
}
