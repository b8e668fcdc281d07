//! One bit for each voxel of a brick, worked on 64 at a time.

use core::array::from_fn;
use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use bytemuck::{Pod, Zeroable};

use super::{BRICK_SIDE, BrickCoord, Face, Voxel, VoxelBox};

/// The voxels of a layer with x = 0.
pub(super) const LOW_X: u64 = 0x0101_0101_0101_0101;
pub(super) const HIGH_X: u64 = LOW_X << 7;
const EVEN_X: u64 = 0x5555_5555_5555_5555;

/// A set of the voxels of one brick. Voxel (x, y, z) is bit `8 * y + x` of word `z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct BrickMask(pub [u64; 8]);

impl BrickMask {
    /// No voxel.
    pub const EMPTY: Self = Self([0; 8]);
    /// All 512.
    pub const FULL: Self = Self([u64::MAX; 8]);

    /// The voxels of the brick at `brick` that lie in `area`.
    pub fn of_box(area: &VoxelBox, brick: BrickCoord) -> Self {
        let origin = brick.origin();
        let below = |end: u16, axis: usize| end.saturating_sub(origin[axis]).min(BRICK_SIDE);
        let span = |axis: usize| below(area.min[axis], axis)..below(area.max[axis], axis);
        let bits = |count: u16| 1u64.checked_shl(count.into()).unwrap_or(0).wrapping_sub(1);
        let (x, y, z) = (span(0), span(1), span(2));
        let rows = bits(8 * y.end) & !bits(8 * y.start);
        let layer = ((bits(x.end) & !bits(x.start)) * LOW_X) & rows;
        Self(from_fn(|level| {
            if z.contains(&(level as u16)) {
                layer
            } else {
                0
            }
        }))
    }

    /// Just the voxel at these coordinates, each taken modulo 8.
    #[inline]
    pub fn of_voxel(voxel: Voxel) -> Self {
        let mut mask = Self::EMPTY;
        mask.set(voxel, true);
        mask
    }

    /// Whether it holds the voxel at these coordinates, each taken modulo 8.
    #[inline]
    pub fn contains(&self, [x, y, z]: Voxel) -> bool {
        self.0[usize::from(z % 8)] >> (y % 8 * 8 + x % 8) & 1 != 0
    }

    /// Adds or removes the voxel at these coordinates, each taken modulo 8.
    #[inline]
    pub fn set(&mut self, [x, y, z]: Voxel, present: bool) {
        let (layer, shift) = (&mut self.0[usize::from(z % 8)], y % 8 * 8 + x % 8);
        *layer = *layer & !(1 << shift) | u64::from(present) << shift;
    }

    /// Whether it holds no voxel.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, layer| any | layer) == 0
    }

    /// How many voxels it holds.
    #[inline]
    pub fn count(&self) -> u32 {
        self.0.iter().map(|layer| layer.count_ones()).sum()
    }

    /// Its voxels, with coordinates from 0 to 7, by z, then y, then x.
    pub fn voxels(&self) -> impl Iterator<Item = Voxel> + use<> {
        let (mut layers, mut z) = (self.0, 0);
        core::iter::from_fn(move || {
            while *layers.get(z)? == 0 {
                z += 1;
            }
            let bit = layers[z].trailing_zeros() as u16;
            layers[z] &= layers[z] - 1;
            Some([bit % 8, bit / 8, z as u16])
        })
    }

    /// The number (64z + 8y + x) of its first voxel.
    #[inline]
    pub(crate) fn first_bit(&self) -> Option<u16> {
        let z = self.0.iter().position(|&layer| layer != 0)?;
        Some(64 * z as u16 + self.0[z].trailing_zeros() as u16)
    }

    /// The smallest box round it, as the brick at `brick`. It must not be empty.
    #[doc(hidden)]
    pub fn bounds(&self, brick: BrickCoord) -> VoxelBox {
        let (mut flat, mut levels) = (0, 0u8);
        for (z, layer) in self.0.iter().enumerate() {
            flat |= layer;
            levels |= u8::from(*layer != 0) << z;
        }
        let columns = [32, 16, 8]
            .iter()
            .fold(flat, |rows, shift| rows | rows >> shift) as u8;
        let low = [
            columns.trailing_zeros(),
            flat.trailing_zeros() / 8,
            levels.trailing_zeros(),
        ];
        let high = [
            columns.leading_zeros(),
            flat.leading_zeros() / 8,
            levels.leading_zeros(),
        ];
        let origin = brick.origin();
        VoxelBox {
            min: from_fn(|axis| origin[axis] + low[axis] as u16),
            max: from_fn(|axis| origin[axis] + BRICK_SIDE - high[axis] as u16),
        }
    }

    /// Each voxel moved one step through `face`; those that leave the brick are dropped.
    #[inline(always)]
    #[doc(hidden)]
    pub fn shifted(&self, face: Face) -> Self {
        let layers = &self.0;
        Self(from_fn(|z| match face {
            Face::NegX => layers[z] >> 1 & !HIGH_X,
            Face::PosX => layers[z] << 1 & !LOW_X,
            Face::NegY => layers[z] >> 8,
            Face::PosY => layers[z] << 8,
            Face::NegZ => layers.get(z + 1).copied().unwrap_or(0),
            Face::PosZ => layers.get(z.wrapping_sub(1)).copied().unwrap_or(0),
        }))
    }

    /// The voxels that [`shifted`](Self::shifted) drops, where they land in the next brick.
    #[inline(always)]
    #[doc(hidden)]
    pub fn spilled(&self, face: Face) -> Self {
        let layers = &self.0;
        Self(from_fn(|z| match face {
            Face::NegX => (layers[z] & LOW_X) << 7,
            Face::PosX => (layers[z] & HIGH_X) >> 7,
            Face::NegY => layers[z] << 56,
            Face::PosY => layers[z] >> 56,
            Face::NegZ if z == 7 => layers[0],
            Face::PosZ if z == 0 => layers[7],
            Face::NegZ | Face::PosZ => 0,
        }))
    }

    /// Which sides of the brick it reaches: one bit for each [`Face`].
    #[inline]
    #[doc(hidden)]
    pub fn faces_reached(&self) -> u8 {
        let flat = self.0.iter().fold(0, |any, layer| any | layer);
        let sides = [
            flat & LOW_X,
            flat & HIGH_X,
            flat << 56,
            flat >> 56,
            self.0[0],
            self.0[7],
        ];
        (0..6).fold(0, |faces, face| faces | u8::from(sides[face] != 0) << face)
    }

    /// It and every voxel of the brick that shares a face with it.
    #[inline]
    pub(crate) fn dilated(&self) -> Self {
        Self(self.0.map(spread)) | self.shifted(Face::NegZ) | self.shifted(Face::PosZ)
    }

    /// Whether its voxels are plainly all joined: every one but one has a neighbour in it toward the
    /// same corner of the brick. That holds for most of what a hole leaves, and takes no flood.
    #[inline(always)]
    pub(crate) fn is_plainly_whole(&self) -> bool {
        // Toward the side of each axis that has more solid corners.
        const ENDS: u64 = 1 | 1 << 56;
        let [bottom, .., top] = self.0;
        let [a, b, c, d] = [bottom, bottom >> 7, top, top >> 7].map(|layer| layer & ENDS);
        let (count, all) = (|ends: u64| (ends + (ends >> 56)) as u8, a + b + c + d);
        let x = if count(b + d) > count(a + c) {
            (1, HIGH_X)
        } else {
            (63, LOW_X)
        };
        let y = if (all >> 56) as u8 > all as u8 {
            (8, 0xFF << 56)
        } else {
            (56, 0xFF)
        };
        let up = count(c + d) > count(a + b);
        let (mut seen, mut again, mut beyond) = (0, 0, 0);
        for z in 0..8 {
            let layer = self.0[z ^ (7 * usize::from(up))];
            let [along_x, along_y] = [x, y].map(|(turn, rim)| layer.rotate_right(turn) & !rim);
            let last = layer & !(along_x | along_y | beyond);
            (seen, again, beyond) = (seen | last, again | seen & last, layer);
        }
        again == 0 && seen.is_power_of_two()
    }

    /// Floods upward once, and says whether that reached all of `solid`. It mostly does, and costs
    /// far less than flooding every way.
    #[inline(always)]
    fn climb(&mut self, solid: &Self) -> bool {
        let mut below = 0;
        for (layer, &solid) in self.0.iter_mut().zip(&solid.0) {
            let reached = *layer | below & solid;
            below = if below == 0 {
                flood_layer(reached, solid)
            } else {
                spread(spread(reached) & solid) & solid
            };
            *layer = below;
        }
        self == solid
    }

    /// All of `solid` that is joined to it through faces. It must lie within `solid`.
    #[doc(hidden)]
    pub fn flooded(mut self, solid: &Self) -> Self {
        if *solid == Self::FULL && !self.is_empty() {
            return *solid;
        }
        if cfg!(not(small_cpu)) && !self.is_empty() && solid.is_plainly_whole() {
            return *solid;
        }
        if cfg!(not(small_cpu)) && self.climb(solid) {
            return self;
        }
        let mut pending = (0..8).fold(0u32, |set, z| set | u32::from(self.0[z] != 0) << z);
        while pending != 0 {
            let z = pending.trailing_zeros() as usize % 8;
            pending &= pending - 1;
            let layer = flood_layer(self.0[z], solid.0[z]);
            self.0[z] = layer;
            for next in [z.wrapping_sub(1), z + 1]
                .into_iter()
                .filter(|&next| next < 8)
            {
                let gained = layer & solid.0[next] & !self.0[next];
                self.0[next] |= gained;
                pending |= u32::from(gained != 0) << next;
            }
        }
        self
    }
}

#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline(always))]
fn spread(layer: u64) -> u64 {
    layer | layer >> 1 & !HIGH_X | layer << 1 & !LOW_X | layer >> 8 | layer << 8
}

#[inline(always)]
pub(super) fn flood_layer(mut reached: u64, solid: u64) -> u64 {
    loop {
        // Two steps a round: most layers need no more, which keeps the branch predictable.
        let grown = spread(spread(reached) & solid) & solid;
        if grown == solid || grown == reached {
            return grown;
        }
        reached = grown;
    }
}

macro_rules! bitwise {
    ($operator:ident, $method:ident, $assigning:ident, $assign:ident) => {
        impl $operator for BrickMask {
            type Output = Self;

            #[inline]
            fn $method(mut self, other: Self) -> Self {
                self.$assign(other);
                self
            }
        }

        impl $assigning for BrickMask {
            #[inline]
            fn $assign(&mut self, other: Self) {
                for (layer, other) in self.0.iter_mut().zip(&other.0) {
                    layer.$assign(other);
                }
            }
        }
    };
}

bitwise!(BitAnd, bitand, BitAndAssign, bitand_assign);
bitwise!(BitOr, bitor, BitOrAssign, bitor_assign);

/// The operators take whole masks by value, and each copy costs a small CPU 64 bytes of stack.
impl BrickMask {
    #[inline]
    pub(crate) fn insert(&mut self, voxels: &Self) {
        for (layer, other) in self.0.iter_mut().zip(&voxels.0) {
            *layer |= other;
        }
    }

    #[inline]
    pub(crate) fn remove(&mut self, voxels: &Self) {
        for (layer, other) in self.0.iter_mut().zip(&voxels.0) {
            *layer &= !other;
        }
    }
}

impl Not for BrickMask {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|layer| !layer))
    }
}

/// One bit for each pair of voxels along x. Two solid voxels of a pair are always joined, so this
/// marks parts exactly, in half the memory of a [`BrickMask`].
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct PairMask([u64; 4]);

impl PairMask {
    pub const FULL: Self = Self([u64::MAX; 4]);

    /// Marks the pairs that `voxels` touches.
    #[inline]
    pub fn add(&mut self, voxels: &BrickMask) {
        let pairs = |layer: u64| (layer | layer >> 1) & EVEN_X;
        for (z, word) in self.0.iter_mut().enumerate() {
            *word |= pairs(voxels.0[z]) | pairs(voxels.0[z + 4]) << 1;
        }
    }

    /// The voxels of `solid` in marked pairs.
    #[inline]
    pub fn within(&self, solid: &BrickMask) -> BrickMask {
        let both = |pairs: u64| pairs | pairs << 1;
        BrickMask(from_fn(|z| {
            both(self.0[z % 4] >> (z / 4) & EVEN_X) & solid.0[z]
        }))
    }
}

#[test]
fn what_is_plainly_whole_is_reached_from_its_first_voxel() {
    let (random, mut verdicts) = (&mut crate::Random::new(1), [0; 2]);
    for _ in 0..5000 {
        let mut solid = BrickMask::FULL;
        for _ in 0..=random.below(4) {
            let min = [0; 3].map(|_| random.range(-6..=7).max(0) as u16);
            let max = min.map(|low| low + 1 + random.below(12) as u16);
            solid.remove(&BrickMask::of_box(
                &VoxelBox { min, max },
                BrickCoord::default(),
            ));
        }
        let start = solid
            .voxels()
            .next()
            .map_or(BrickMask::EMPTY, BrickMask::of_voxel);
        let reached = (0..64).fold(start, |reached, _| reached.dilated() & solid);
        assert_eq!(start.flooded(&solid), reached);
        assert!(!solid.is_plainly_whole() || reached == solid && !solid.is_empty());
        verdicts[0] += u32::from(solid.is_plainly_whole());
        verdicts[1] += u32::from(reached != solid);
    }
    assert!(verdicts[0] > 2000 && verdicts[1] > 50, "{verdicts:?}");
}
