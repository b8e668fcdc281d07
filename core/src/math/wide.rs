//! Arithmetic wider than [`Fx`], so that a result is rounded only once.

use super::Fx;

/// The upper half of a product: `a * b` where either is a fraction of 2^64.
#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline)]
pub(super) const fn mul_high(a: u64, b: u64) -> u64 {
    ((a as u128 * b as u128) >> 64) as u64
}

/// Drops `bits` (1 to 64) low bits, rounding to the nearest.
#[inline]
pub(super) const fn round_off(value: u64, bits: u32) -> u64 {
    ((value >> (bits - 1)) + 1) >> 1
}

/// The number with a magnitude below 2^63 and a sign.
#[inline]
pub(super) const fn signed(magnitude: u64, negative: bool) -> Fx {
    let bits = magnitude as i64;
    Fx::from_bits(if negative { -bits } else { bits })
}

/// The exact product, with 64 fractional bits.
#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline)]
pub(super) const fn product(a: Fx, b: Fx) -> i128 {
    a.to_bits() as i128 * b.to_bits() as i128
}

/// The nearest number to these bits.
#[inline]
pub(super) const fn saturate(bits: i128) -> Fx {
    if bits as i64 as i128 == bits {
        Fx::from_bits(bits as i64)
    } else if bits < 0 {
        Fx::MIN
    } else {
        Fx::MAX
    }
}

/// Narrows a sum of products. Rounds toward zero: flooring would leave a damped body that moves
/// left creeping for ever.
#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline)]
pub(super) const fn narrow(products: i128) -> Fx {
    let bias = (products >> 127) as u32;
    saturate((products + bias as i128) >> 32)
}

/// `numerator * 2^exponent / denominator` as bits, good to 62 binary digits. The denominator is
/// not zero.
pub(super) fn scaled_quotient(numerator: i128, denominator: i128, exponent: i32) -> Fx {
    if numerator == 0 {
        return Fx::ZERO;
    }
    let (top, bottom) = (numerator.unsigned_abs(), denominator.unsigned_abs());
    let (top_zeros, bottom_zeros) = (top.leading_zeros(), bottom.leading_zeros());
    let quotient = (top << top_zeros) / ((bottom << bottom_zeros) >> 64);
    let drop = 64 + top_zeros as i32 - bottom_zeros as i32 - exponent;
    // The quotient is at least 2^63, so it saturates as it stands if nothing is to be dropped.
    let magnitude = (quotient >> drop.clamp(0, 127)) as i128;
    let negative = (numerator < 0) != (denominator < 0);
    saturate(if negative { -magnitude } else { magnitude })
}
