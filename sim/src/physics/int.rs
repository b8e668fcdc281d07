//! Plain integer vectors for the inner loops, whose callers bound their ranges.
//!
//! Lengths have 16 fraction bits and stay under 2¹⁷ voxels; directions and rotations have 30. So
//! a length times a direction fits in 64 bits. Products wrap, so that a body spun at the limit far
//! from its own origin gives the same contacts in every build, and no panic.

use core::array::from_fn;
use core::ops::{Add, Index, IndexMut, Neg, Sub};

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{Fx, Quat, Vec3, Voxel};

pub const LENGTH_BITS: u32 = 16;
pub const UNIT_BITS: u32 = 30;
pub const VOXEL: i64 = 1 << LENGTH_BITS;
pub const UNIT: i64 = 1 << UNIT_BITS;

/// Drops `bits` fraction bits, rounding halves away from zero so that left and right agree.
#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline(always))]
pub const fn shr(value: i64, bits: u32) -> i64 {
    value.wrapping_add((1 << (bits - 1)) + (value >> 63)) >> bits
}

/// `value` with `bits` fraction bits.
#[inline]
pub const fn narrow(value: Fx, bits: u32) -> i64 {
    // Halving first leaves room to round the largest values.
    shr(value.to_bits() / 2, 31 - bits)
}

/// The number that `value` is when it has `bits` fraction bits.
#[inline]
pub const fn widen(value: i64, bits: u32) -> Fx {
    Fx::from_bits(value << (32 - bits))
}

/// A length that is at least that of `parts`: a part no larger than the rest adds at most √2 − 1
/// times itself.
#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline(always))]
pub fn longer_than<const N: usize>(parts: [i64; N]) -> i64 {
    let (sum, widest) = parts.iter().fold((0, 0), |(sum, widest), part| {
        (sum + part.abs(), part.abs().max(widest))
    });
    widest + (((sum - widest) * 27 + 63) >> 6)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct V(pub [i64; 3]);

impl V {
    pub const ZERO: Self = Self([0; 3]);

    #[inline]
    pub fn along(axis: usize, length: i64) -> Self {
        Self(from_fn(|own| if own == axis { length } else { 0 }))
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn new(vector: Vec3, bits: u32) -> Self {
        Self(vector.to_array().map(|part| narrow(part, bits)))
    }

    #[inline]
    pub fn length_of(vector: Vec3) -> Self {
        Self::new(vector, LENGTH_BITS)
    }

    /// The lowest corner of `voxel`.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn corner(voxel: Voxel) -> Self {
        Self(voxel.map(|along| i64::from(along) << LENGTH_BITS))
    }

    #[inline]
    pub fn centre(voxel: Voxel) -> Self {
        Self::corner(voxel) + Self([VOXEL / 2; 3])
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn from_stored(stored: [i32; 3]) -> Self {
        Self(stored.map(i64::from))
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn stored(self) -> [i32; 3] {
        self.0
            .map(|part| part.clamp(-i64::from(i32::MAX), i32::MAX as i64) as i32)
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn widen(self, bits: u32) -> Vec3 {
        Vec3::from_array(self.0.map(|part| widen(part, bits)))
    }

    /// The cell that this point lies in.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn cell(self) -> [i32; 3] {
        self.0.map(|part| (part >> LENGTH_BITS) as i32)
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn shr(self, bits: u32) -> Self {
        Self(self.0.map(|part| shr(part, bits)))
    }

    /// Times a factor that has 30 fraction bits; or a direction times a length.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn scaled(self, factor: i64) -> Self {
        Self(self.0.map(|part| shr(part.wrapping_mul(factor), UNIT_BITS)))
    }

    /// The product with all its fraction bits.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn wide_dot(self, other: Self) -> i64 {
        (0..3).fold(0i64, |sum, axis| {
            sum.wrapping_add(self[axis].wrapping_mul(other[axis]))
        })
    }

    /// One of the two must be a direction.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn dot(self, other: Self) -> i64 {
        shr(self.wide_dot(other), UNIT_BITS)
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn cross(self, other: Self, bits: u32) -> Self {
        Self(from_fn(|axis| {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            shr(
                self[next]
                    .wrapping_mul(other[last])
                    .wrapping_sub(self[last].wrapping_mul(other[next])),
                bits,
            )
        }))
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn abs(self) -> Self {
        Self(self.0.map(i64::abs))
    }

    /// At least its length, and at most 1.17 times that.
    #[inline]
    pub fn reach(self) -> i64 {
        longer_than(self.0)
    }

    /// Its largest part, whatever the sign.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn widest(self) -> i64 {
        self[0].abs().max(self[1].abs()).max(self[2].abs())
    }
}

impl Add for V {
    type Output = Self;

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|axis| self[axis] + other[axis]))
    }
}

impl Sub for V {
    type Output = Self;

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn sub(self, other: Self) -> Self {
        Self(from_fn(|axis| self[axis] - other[axis]))
    }
}

impl Neg for V {
    type Output = Self;

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Index<usize> for V {
    type Output = i64;

    #[inline(always)]
    fn index(&self, axis: usize) -> &i64 {
        &self.0[axis]
    }
}

impl IndexMut<usize> for V {
    #[inline(always)]
    fn index_mut(&mut self, axis: usize) -> &mut i64 {
        &mut self.0[axis]
    }
}

/// A unit quaternion (x, y, z, w).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Q(pub [i64; 4]);

impl Q {
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn new(rotation: Quat) -> Self {
        Self(
            rotation
                .to_array()
                .map(|part| shr(part.to_bits(), 32 - UNIT_BITS)),
        )
    }

    /// This rotation as seen from `frame`.
    #[inline]
    pub fn seen_from(self, frame: Self) -> Self {
        let ([x, y, z, w], [a, b, c, d]) = (frame.0, self.0);
        let parts = [
            w * a - x * d - y * c + z * b,
            w * b + x * c - y * d - z * a,
            w * c - x * b + y * a - z * d,
            w * d + x * a + y * b + z * c,
        ];
        Self(parts.map(|part| shr(part, UNIT_BITS)))
    }

    #[inline]
    pub fn matrix(self) -> M {
        let [x, y, z, w] = self.0;
        let twice = |product: i64| shr(product, UNIT_BITS - 1);
        M([
            V([
                UNIT - twice(y * y + z * z),
                twice(x * y - w * z),
                twice(x * z + w * y),
            ]),
            V([
                twice(x * y + w * z),
                UNIT - twice(x * x + z * z),
                twice(y * z - w * x),
            ]),
            V([
                twice(x * z - w * y),
                twice(y * z + w * x),
                UNIT - twice(x * x + y * y),
            ]),
        ])
    }
}

/// Three rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct M(pub [V; 3]);

impl M {
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn apply(&self, vector: V) -> V {
        V(from_fn(|row| self.0[row].dot(vector)))
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn column(&self, axis: usize) -> V {
        V(from_fn(|row| self.0[row][axis]))
    }

    #[inline]
    pub fn transposed(&self) -> Self {
        Self(from_fn(|axis| self.column(axis)))
    }

    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn abs(&self) -> Self {
        Self(self.0.map(V::abs))
    }
}
