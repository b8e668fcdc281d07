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
    match cfg!(narrow_multiplier) {
        true => product_by_words(a.to_bits(), b.to_bits()),
        false => a.to_bits() as i128 * b.to_bits() as i128,
    }
}

/// For a CPU whose products have 32 bits. It leaves out whole parts that are 0, as most are.
#[inline(always)]
const fn product_by_words(a: i64, b: i64) -> i128 {
    let (x, y) = (a.unsigned_abs(), b.unsigned_abs());
    let ([x0, x1], [y0, y1]) = ([x as u32, (x >> 32) as u32], [y as u32, (y >> 32) as u32]);
    let low = multiply_add(x0, y0, 0);
    let first = multiply_add(x1, y0, (low >> 32) as u32);
    let second = multiply_add(y1, x0, first as u32);
    let high = multiply_add(x1, y1, (first >> 32) as u32) + (second >> 32);
    let size = (high as i128) << 64 | (second << 32 | low as u32 as u64) as i128;
    if (a ^ b) < 0 { -size } else { size }
}

/// `a * b + carry`, from products of 16 bits by 16.
#[inline(never)]
const fn multiply_add(a: u32, b: u32, carry: u32) -> u64 {
    if a == 0 {
        return carry as u64;
    }
    let ([a0, a1], [b0, b1]) = ([a & 0xFFFF, a >> 16], [b & 0xFFFF, b >> 16]);
    let low = a0 * b0 + (carry & 0xFFFF);
    let first = a1 * b0 + (low >> 16) + (carry >> 16);
    let second = a0 * b1 + (first & 0xFFFF);
    let high = a1 * b1 + (first >> 16) + (second >> 16);
    (high as u64) << 32 | (second << 16 | low & 0xFFFF) as u64
}

/// `a / b`, rounded toward zero and saturated; `b` is not zero. It is long division with 32-bit
/// digits, since a 32-bit CPU would divide 128 bits one bit at a time.
#[cfg_attr(target_pointer_width = "32", inline(never))]
pub(super) fn divide(a: Fx, b: Fx) -> Fx {
    let (x, y) = (a.to_bits().unsigned_abs(), b.to_bits().unsigned_abs());
    let (whole, rest, negative) = (x / y, x % y, (a < Fx::ZERO) != (b < Fx::ZERO));
    if whole >> 31 != 0 {
        return if negative { Fx::MIN } else { Fx::MAX };
    }
    // Knuth's estimate from the divisor's leading digit is at most 2 too high.
    let (rest, y) = (rest << y.leading_zeros(), y << y.leading_zeros());
    let mut fraction = (rest / (y >> 32)).min(u32::MAX.into());
    while fraction * (y >> 32) + (fraction * u64::from(y as u32)).div_ceil(1 << 32) > rest {
        fraction -= 1;
    }
    signed(whole << 32 | fraction, negative)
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

/// On a 32-bit CPU each such division is a loop of its own, of nearly a kilobyte, so all share this one.
#[inline(never)]
pub fn quotient(numerator: i128, denominator: i128) -> i128 {
    match (u64::try_from(numerator), u64::try_from(denominator)) {
        (Ok(numerator), Ok(denominator)) if !cfg!(small_cpu) => (numerator / denominator).into(),
        _ => numerator / denominator,
    }
}

#[test]
fn products_by_words_are_exact() {
    let random = &mut crate::Random::new(1);
    let edges = [0, 1, -1, 0xFFFF_FFFF, 1 << 32, i64::MAX, i64::MIN];
    for _ in 0..100_000 {
        let [a, b] = [0; 2].map(|_| match edges.get(random.below(28) as usize) {
            Some(&edge) => edge,
            None => random.next_u64() as i64 >> random.below(64),
        });
        assert_eq!(product_by_words(a, b), i128::from(a) * i128::from(b));
    }
}
