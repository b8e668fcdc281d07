//! The fixed-point number and its operators.

use core::{fmt, iter, ops};

use bytemuck::{Pod, Zeroable};
use fixed::types::I32F32;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::wide::{divide, narrow, product};

/// A number with 32 whole and 32 fractional bits.
///
/// Operators saturate, round toward zero and never panic, in debug and release alike. Dividing by
/// zero saturates, and 0 / 0 is 0.
///
/// ```
/// use rubblestep_core::Fx;
///
/// assert_eq!(Fx::from_int(3) * Fx::HALF, Fx::from_ratio(3, 2));
/// assert_eq!(Fx::MAX + Fx::ONE, Fx::MAX);
/// assert_eq!(-Fx::ONE / Fx::ZERO, Fx::MIN);
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Fx(I32F32);

impl Fx {
    /// Zero.
    pub const ZERO: Self = Self::from_bits(0);
    /// One.
    pub const ONE: Self = Self::from_int(1);
    /// One half.
    pub const HALF: Self = Self::from_bits(1 << 31);
    /// The lowest value, −2^31.
    pub const MIN: Self = Self(I32F32::MIN);
    /// The highest value, one step below 2^31.
    pub const MAX: Self = Self(I32F32::MAX);
    /// The step between neighbouring values, 2^−32.
    pub const EPSILON: Self = Self(I32F32::DELTA);
    /// The nearest value to π.
    pub const PI: Self = Self::from_bits(0x3_243F_6A89);

    /// A whole number.
    #[inline]
    pub const fn from_int(value: i32) -> Self {
        Self::from_bits((value as i64) << 32)
    }

    /// `bits` steps of 2^−32.
    #[inline]
    pub const fn from_bits(bits: i64) -> Self {
        Self(I32F32::from_bits(bits))
    }

    /// The value in steps of 2^−32.
    #[inline]
    pub const fn to_bits(self) -> i64 {
        self.0.to_bits()
    }

    /// The quotient of two whole numbers, as `/` gives it.
    #[inline]
    pub const fn from_ratio(numerator: i32, denominator: i32) -> Self {
        let numerator = Self::from_int(numerator);
        if denominator == 0 {
            return numerator.over_zero();
        }
        Self::from_bits(numerator.to_bits().saturating_div(denominator as i64))
    }

    const fn over_zero(self) -> Self {
        match self.to_bits() {
            0 => Self::ZERO,
            1.. => Self::MAX,
            _ => Self::MIN,
        }
    }

    /// The largest whole number that is no larger.
    #[inline]
    pub const fn floor_int(self) -> i32 {
        (self.to_bits() >> 32) as i32
    }

    /// The smallest whole number that is no smaller, saturating.
    #[inline]
    pub const fn ceil_int(self) -> i32 {
        (self.to_bits().saturating_add(u32::MAX as i64) >> 32) as i32
    }

    /// The nearest whole number, with halves away from zero, saturating.
    #[inline]
    pub const fn round_int(self) -> i32 {
        let half = Self::HALF.to_bits() - (self.to_bits() < 0) as i64;
        (self.to_bits().saturating_add(half) >> 32) as i32
    }

    /// The magnitude, saturating.
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The lower of the two.
    #[inline]
    pub const fn min(self, other: Self) -> Self {
        if other.to_bits() < self.to_bits() {
            other
        } else {
            self
        }
    }

    /// The higher of the two.
    #[inline]
    pub const fn max(self, other: Self) -> Self {
        if other.to_bits() > self.to_bits() {
            other
        } else {
            self
        }
    }

    /// The nearest value from `low` to `high`. If they are crossed, `high` wins.
    #[inline]
    pub const fn clamp(self, low: Self, high: Self) -> Self {
        self.max(low).min(high)
    }
}

impl ops::Add for Fx {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::Sub for Fx {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Neg for Fx {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl ops::Mul for Fx {
    type Output = Self;
    #[cfg_attr(small_cpu, inline(never))]
    #[cfg_attr(not(small_cpu), inline)]
    fn mul(self, other: Self) -> Self {
        narrow(product(self, other))
    }
}

impl ops::Div for Fx {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        if other == Self::ZERO {
            return self.over_zero();
        }
        divide(self, other)
    }
}

/// Derives `a op= b` from `a op b`.
macro_rules! assign_operators {
    ($target:ty: $($name:ident $method:ident $operator:tt $operand:ty),+) => {$(
        impl core::ops::$name<$operand> for $target {
            #[inline]
            fn $method(&mut self, other: $operand) {
                *self = *self $operator other;
            }
        }
    )+};
}
pub(super) use assign_operators;

assign_operators!(Fx: AddAssign add_assign + Fx, SubAssign sub_assign - Fx);
assign_operators!(Fx: MulAssign mul_assign * Fx, DivAssign div_assign / Fx);

impl iter::Sum for Fx {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, ops::Add::add)
    }
}

impl From<i32> for Fx {
    #[inline]
    fn from(value: i32) -> Self {
        Self::from_int(value)
    }
}

impl From<I32F32> for Fx {
    #[inline]
    fn from(value: I32F32) -> Self {
        Self(value)
    }
}

impl From<Fx> for I32F32 {
    #[inline]
    fn from(value: Fx) -> Self {
        value.0
    }
}

impl fmt::Display for Fx {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, formatter)
    }
}

impl fmt::Debug for Fx {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Fx {
    fn format(&self, formatter: defmt::Formatter<'_>) {
        let magnitude = self.to_bits().unsigned_abs();
        let sign = if self.to_bits() < 0 { "-" } else { "" };
        let whole = (magnitude >> 32) as u32;
        let billionths = ((u64::from(magnitude as u32) * 1_000_000_000) >> 32) as u32;
        defmt::write!(formatter, "{=str}{=u32}.{=u32:09}", sign, whole, billionths);
    }
}

impl Serialize for Fx {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_i64(self.to_bits())
    }
}

impl<'de> Deserialize<'de> for Fx {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        i64::deserialize(deserializer).map(Self::from_bits)
    }
}
