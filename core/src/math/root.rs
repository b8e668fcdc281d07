//! Square roots and lengths, from a small table and Newton's method, with no division.
//!
//! A "mantissa" here is a fraction of 2^64 that is at least one quarter.

use super::Fx;
use super::wide::{mul_high, product, round_off, saturate, signed};

/// 1 / sqrt at the middle of each 256th from one quarter up, with 15 fractional bits.
static FIRST_GUESS: [u16; 192] = {
    let mut table = [0; 192];
    let mut index = 0;
    while index < table.len() {
        table[index] = ((1u64 << 39) / (2 * index as u64 + 129)).isqrt() as u16;
        index += 1;
    }
    table
};

/// 1 / sqrt with 62 fractional bits, of which 29 are right.
#[inline]
fn rough_inverse_root(mantissa: u64) -> u64 {
    let guess = u64::from(FIRST_GUESS[(mantissa >> 56).max(64) as usize - 64]);
    // The first step doubles 8 right bits, for which 64-bit products are enough.
    let factor = (3 << 30) - (((mantissa >> 34) * (guess * guess)) >> 30);
    refine(mantissa, (guess * factor) << 16)
}

/// Newton's step y (3 − m y²) / 2, which doubles the right bits and never overshoots by more
/// than its own rounding.
#[inline]
fn refine(mantissa: u64, inverse: u64) -> u64 {
    let factor = (3 << 60) - mul_high(mantissa, mul_high(inverse, inverse));
    mul_high(inverse, factor << 2) << 1
}

/// 1 / sqrt with 62 fractional bits, of which 56 are right.
fn inverse_root(mantissa: u64) -> u64 {
    refine(mantissa, rough_inverse_root(mantissa))
}

/// The root with 62 fractional bits, of which 56 are right.
#[inline]
fn root(mantissa: u64) -> u64 {
    let inverse = rough_inverse_root(mantissa);
    let rough = mul_high(mantissa, inverse);
    // r + (m − r²) / 2r. The residue is below 2^−27 and has 60 fractional bits.
    let residue = (mantissa >> 4) as i64 - mul_high(rough, rough) as i64;
    rough.wrapping_add_signed(((residue >> 2) * (inverse >> 35) as i64) >> 24)
}

/// A value that is not zero as a mantissa and an `n`, such that its root is the mantissa's times
/// 2^(64 − n).
fn split(value: u128) -> (u64, u32) {
    let pairs = value.leading_zeros() / 2;
    (((value << (2 * pairs)) >> 64) as u64, pairs)
}

/// The whole number nearest the root, good to 56 binary digits.
pub(super) fn wide_root(value: u128) -> u128 {
    if value == 0 {
        return 0;
    }
    let (mantissa, pairs) = split(value);
    (((u128::from(root(mantissa)) << 3) >> pairs) + 1) >> 1
}

fn sum_of_squares(parts: &[Fx]) -> u128 {
    let squares = parts.iter().map(|&part| product(part, part) as u128);
    squares.fold(0, u128::saturating_add)
}

/// The Euclidean length.
pub(super) fn length(parts: &[Fx]) -> Fx {
    saturate(wide_root(sum_of_squares(parts)) as i128)
}

/// The same direction at length one, however long or short `parts` is, unless it is zero.
pub(super) fn unit<const N: usize>(parts: [Fx; N]) -> Option<[Fx; N]> {
    let sum = sum_of_squares(&parts);
    if sum == 0 {
        return None;
    }
    let (mantissa, pairs) = split(sum);
    let inverse = inverse_root(mantissa);
    Some(parts.map(|part| {
        // No part exceeds the length, so the shift loses nothing.
        let scaled = mul_high(part.to_bits().unsigned_abs() << pairs, inverse);
        signed(round_off(scaled, 30), part < Fx::ZERO)
    }))
}

impl Fx {
    /// The square root, within one step. Zero for a negative number.
    ///
    /// ```
    /// # use rubblestep_core::Fx;
    /// assert_eq!(Fx::from_ratio(9, 4).sqrt(), Fx::from_ratio(3, 2));
    /// ```
    #[inline]
    pub fn sqrt(self) -> Self {
        self.positive_mantissa()
            .map_or(Self::ZERO, |(mantissa, pairs)| {
                Self::from_bits(round_off(root(mantissa), 14 + pairs) as i64)
            })
    }

    /// One over the square root, within one step. [`Fx::MAX`] for zero or less.
    pub fn inv_sqrt(self) -> Self {
        self.positive_mantissa()
            .map_or(Self::MAX, |(mantissa, pairs)| {
                Self::from_bits(round_off(inverse_root(mantissa), 46 - pairs) as i64)
            })
    }

    /// A mantissa, and the pairs of bits that the value was shifted up by to make it.
    #[inline]
    fn positive_mantissa(self) -> Option<(u64, u32)> {
        let bits = self.to_bits();
        (bits > 0).then(|| {
            let pairs = bits.leading_zeros() / 2;
            ((bits as u64) << (2 * pairs), pairs)
        })
    }
}
