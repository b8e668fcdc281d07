//! Points and directions.

use core::{iter, ops};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::number::assign_operators;
use super::wide::{narrow, product};
use super::{Fx, root};

/// A point or a direction. Lengths are voxels, and z is up.
///
/// ```
/// use rubblestep_core::{Fx, Vec3};
///
/// assert_eq!(Vec3::from_ints(2, 3, 6).length(), Fx::from_int(7));
/// assert_eq!(Vec3::X.cross(Vec3::Y), Vec3::Z);
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Vec3 {
    /// Along the first axis.
    pub x: Fx,
    /// Along the second axis.
    pub y: Fx,
    /// Upward.
    pub z: Fx,
}

impl Vec3 {
    /// The origin.
    pub const ZERO: Self = Self::splat(Fx::ZERO);
    /// One along x.
    pub const X: Self = Self::from_ints(1, 0, 0);
    /// One along y.
    pub const Y: Self = Self::from_ints(0, 1, 0);
    /// One along z.
    pub const Z: Self = Self::from_ints(0, 0, 1);

    /// From its components.
    #[inline]
    pub const fn new(x: Fx, y: Fx, z: Fx) -> Self {
        Self { x, y, z }
    }

    /// From whole numbers.
    #[inline]
    pub const fn from_ints(x: i32, y: i32, z: i32) -> Self {
        Self::new(Fx::from_int(x), Fx::from_int(y), Fx::from_int(z))
    }

    /// The same value on every axis.
    #[inline]
    pub const fn splat(value: Fx) -> Self {
        Self::new(value, value, value)
    }

    /// From `[x, y, z]`.
    #[inline]
    pub const fn from_array([x, y, z]: [Fx; 3]) -> Self {
        Self { x, y, z }
    }

    /// As `[x, y, z]`.
    #[inline]
    pub const fn to_array(self) -> [Fx; 3] {
        [self.x, self.y, self.z]
    }

    /// The dot product, rounded and saturated once, at the end.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn dot(self, other: Self) -> Fx {
        let sum = product(self.x, other.x).saturating_add(product(self.y, other.y));
        narrow(sum.saturating_add(product(self.z, other.z)))
    }

    /// The right-handed cross product, each component rounded and saturated once.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub fn cross(self, other: Self) -> Self {
        let minor = |a, b, c, d| narrow(product(a, b) - product(c, d));
        Self::new(
            minor(self.y, other.z, self.z, other.y),
            minor(self.z, other.x, self.x, other.z),
            minor(self.x, other.y, self.y, other.x),
        )
    }

    /// The length. The squares are kept wide, so it saturates only if the length itself does.
    pub fn length(self) -> Fx {
        root::length(&self.to_array())
    }

    /// The same direction at length one. `None` only for [`Vec3::ZERO`].
    pub fn normalize(self) -> Option<Self> {
        root::unit(self.to_array()).map(Self::from_array)
    }

    /// The magnitude of each component.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub const fn abs(self) -> Self {
        Self::new(self.x.abs(), self.y.abs(), self.z.abs())
    }

    /// The lower of each pair of components.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub const fn min(self, other: Self) -> Self {
        Self::new(
            self.x.min(other.x),
            self.y.min(other.y),
            self.z.min(other.z),
        )
    }

    /// The higher of each pair of components.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub const fn max(self, other: Self) -> Self {
        Self::new(
            self.x.max(other.x),
            self.y.max(other.y),
            self.z.max(other.z),
        )
    }
}

/// Axis 0, 1 or 2. Any other index panics, as with an array.
impl ops::Index<usize> for Vec3 {
    type Output = Fx;
    #[inline]
    fn index(&self, axis: usize) -> &Fx {
        &bytemuck::cast_ref::<Self, [Fx; 3]>(self)[axis]
    }
}

impl ops::IndexMut<usize> for Vec3 {
    #[inline]
    fn index_mut(&mut self, axis: usize) -> &mut Fx {
        &mut bytemuck::cast_mut::<Self, [Fx; 3]>(self)[axis]
    }
}

impl ops::Add for Vec3 {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl ops::Sub for Vec3 {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl ops::Neg for Vec3 {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl ops::Mul<Fx> for Vec3 {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn mul(self, factor: Fx) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl ops::Div<Fx> for Vec3 {
    type Output = Self;
    #[inline]
    fn div(self, divisor: Fx) -> Self {
        Self::new(self.x / divisor, self.y / divisor, self.z / divisor)
    }
}

assign_operators!(Vec3: AddAssign add_assign + Vec3, SubAssign sub_assign - Vec3);
assign_operators!(Vec3: MulAssign mul_assign * Fx, DivAssign div_assign / Fx);

impl iter::Sum for Vec3 {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, ops::Add::add)
    }
}
