//! The exponential and the natural logarithm.

use super::Fx;
use super::wide::{mul_high, round_off, saturate, signed};

/// ln 2 as a fraction of 2^64.
const LN_2: u64 = 0xB172_17F7_D1CF_79AC;
/// 1 / ln 2 with 88 fractional bits.
const LOG2_E: i128 = 0x171_5476_52B8_2FE1_777D_0FFE;
/// Beyond ± this the exponential has saturated or rounded to zero.
const EXP_RANGE: Fx = Fx::from_int(24);
/// Fractional bits of the base-2 logarithm that are worked out.
const LOG_BITS: u32 = 38;

/// 1 / n! with 62 fractional bits. Up to ln 2 the first term left out is below 2^−62.
static EXP_SERIES: [u64; 18] = {
    let mut terms = [1 << 62; 18];
    let mut n = 1;
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as u64;
        n += 1;
    }
    terms
};

impl Fx {
    /// e to this power, saturating. Within one step, plus one part in 10^15 of a result above
    /// 2^16.
    ///
    /// ```
    /// # use rubblestep_core::Fx;
    /// assert_eq!(Fx::ZERO.exp(), Fx::ONE);
    /// assert_eq!(Fx::from_int(22).exp(), Fx::MAX);
    /// ```
    pub fn exp(self) -> Self {
        // e^x = 2^whole e^rest, with rest from 0 to ln 2.
        let doublings = i128::from(self.clamp(-EXP_RANGE, EXP_RANGE).to_bits()) * LOG2_E;
        let whole = (doublings >> 120) as i32;
        let rest = mul_high((doublings >> 56) as u64, LN_2);
        let power = EXP_SERIES
            .iter()
            .rfold(0, |sum, term| term + mul_high(sum, rest));
        saturate((((i128::from(power) << 8) >> (37 - whole)) + 1) >> 1)
    }

    /// The natural logarithm, within one step. [`Fx::MIN`] for zero or less.
    pub fn ln(self) -> Self {
        if self <= Self::ZERO {
            return Self::MIN;
        }
        let zeros = self.to_bits().leading_zeros();
        let mut log2 = 31 - i64::from(zeros);
        // From 1 to 2. Squaring it doubles its logarithm, which brings the next bit into view.
        let mut mantissa = (self.to_bits() as u64) << zeros;
        for _ in 0..LOG_BITS {
            let square = mul_high(mantissa, mantissa);
            let bit = square >> 63;
            log2 = 2 * log2 + bit as i64;
            mantissa = square << (1 - bit);
        }
        let magnitude = mul_high(log2.unsigned_abs(), LN_2);
        signed(round_off(magnitude, LOG_BITS - 32), log2 < 0)
    }
}
