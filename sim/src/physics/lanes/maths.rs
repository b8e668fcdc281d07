//! Vectors, inverses and roots in lanes, which cannot divide.

use super::{Lanes, Products};

#[inline(always)]
pub fn dot<L: Lanes>(one: &[L; 3], other: &[L; 3]) -> L::Wide {
    one[0].times(other[0]) + one[1].times(other[1]) + one[2].times(other[2])
}

#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline(always))]
pub fn cross<L: Lanes>(&[x, y, z]: &[L; 3], &[a, b, c]: &[L; 3], bits: u32) -> [L; 3] {
    [
        (y.times(c) - z.times(b)).round(bits),
        (z.times(a) - x.times(c)).round(bits),
        (x.times(b) - y.times(a)).round(bits),
    ]
}

/// `vector` times the matrix of three `rows`, whose entries have `bits` fraction bits.
#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline(always))]
pub fn transform<L: Lanes>(rows: &[[L; 3]; 3], vector: &[L; 3], bits: u32) -> [L; 3] {
    [
        dot(&rows[0], vector).round(bits),
        dot(&rows[1], vector).round(bits),
        dot(&rows[2], vector).round(bits),
    ]
}

/// One over `value`, with 30 fraction bits and to within 2⁻¹³ of itself. `value` has `bits`
/// fraction bits, and is at least 1.
#[inline(always)]
pub fn inverse<L: Lanes>(value: L, bits: i32) -> L {
    let zeros = value.leading_zeros();
    // From 1/2 to 1 with 15 fraction bits. Its inverse has 14, and starts from the best straight line.
    let mantissa = value.shl_each(zeros - L::splat(1)) >> 16;
    let mut inverse = L::splat(46_261) - ((mantissa * L::splat(30_840)) >> 15);
    for _ in 0..2 {
        inverse = (inverse * (L::splat(2 << 15) - ((mantissa * inverse) >> 14))) >> 15;
    }
    (inverse << 15).shr_each(L::splat(31 - bits) - zeros)
}

/// One over the root of `mantissa`, with 14 fraction bits and to within 2⁻¹² of itself. `mantissa` is
/// from 1/4 to 1, with 15.
#[inline(always)]
pub fn inverse_root<L: Lanes>(mantissa: L) -> L {
    // The best cubic, with 13 fraction bits, and then one step of Newton's method.
    let mut guess = L::splat(-19_977);
    for factor in [51_039, -48_425, 25_497] {
        guess = ((guess * mantissa) >> 15) + L::splat(factor);
    }
    let nearly_one = (mantissa * ((guess * guess) >> 12)) >> 14;
    (guess * (L::splat(3 << 15) - nearly_one)) >> 15
}
