//! Trigonometry. Work is done on magnitudes with about 60 fractional bits and rounded once, so
//! odd and even symmetries are exact.

use super::Fx;
use super::root::wide_root;
use super::wide::{mul_high, round_off, signed};

/// π with 60 fractional bits.
const PI: u64 = 0x3243_F6A8_885A_308D;
/// 1 / 2π with 96 fractional bits: enough to reduce the largest angle with no visible error.
const TURNS_PER_RADIAN: u128 = 0x28BE_60DB_9391_054A_7F09_D5F4;
const QUARTER_TURN: u64 = 1 << 62;

/// The magnitudes π^n / n! of the series of sin(π w), for odd n, with 60 fractional bits. Up to
/// w = 1/2 the first term left out is below 0.03 steps.
const SINE_SERIES: [u64; 8] = {
    let pi_squared = (PI as u128 * PI as u128) >> 60;
    let mut terms = [PI; 8];
    let mut index = 1;
    while index < terms.len() {
        let n = 2 * index as u128 + 1;
        terms[index] = (((terms[index - 1] as u128 * pi_squared) >> 60) / (n * (n - 1))) as u64;
        index += 1;
    }
    terms
};

/// atan(k / 16) with 60 fractional bits, from Euler's series.
static ARCTANGENTS: [u64; 17] = {
    let mut table = [0; 17];
    let mut k = 0;
    while k <= 16 {
        let hypotenuse_squared = 256 + k * k;
        let mut term = ((16 * k) << 100) / hypotenuse_squared;
        let (mut sum, mut n) = (0u128, 2);
        while term > 0 {
            sum += term;
            term = term * n * k * k / ((n + 1) * hypotenuse_squared);
            n += 2;
        }
        table[k as usize] = (sum >> 40) as u64;
        k += 1;
    }
    table
};

/// The magnitude of an angle, less whole turns, as a fraction of 2^64 of a turn.
#[inline]
fn turn(angle: Fx) -> u64 {
    let radians = angle.to_bits().unsigned_abs();
    let coarse = radians.wrapping_mul((TURNS_PER_RADIAN >> 64) as u64);
    coarse.wrapping_add(mul_high(radians, TURNS_PER_RADIAN as u64))
}

#[inline]
fn sine_of_turn(turn: u64, negate: bool) -> Fx {
    // The distance to the nearest zero of the sine, in half turns.
    let w = ((turn << 1) as i64).unsigned_abs();
    let w_squared = mul_high(w, w);
    let series = SINE_SERIES
        .iter()
        .rfold(0, |sum, term| term - mul_high(sum, w_squared));
    signed(
        round_off(mul_high(series, w), 28),
        (turn >> 63 == 1) != negate,
    )
}

/// atan(low / high) with 60 fractional bits, for low ≤ high and high > 0.
#[inline]
fn octant_angle(low: u64, high: u64) -> u64 {
    let zeros = high.leading_zeros();
    let (low, high) = ((low << zeros) >> 6, (high << zeros) >> 6);
    // Turning back by the nearest tabled angle leaves a tangent within 1/32, so one 64 by 32 bit
    // division finds it to 36 fractional bits, and three terms of the series are enough.
    let k = u64::from(((low >> 28) + (high >> 33)) as u32 / (high >> 32) as u32).min(16);
    let across = (16 * low) as i64 - (k * high) as i64;
    let along = 16 * high + k * low;
    let tangent = (across.unsigned_abs() << 5) / (along >> 31);
    let squared = (tangent * tangent) >> 36;
    let cubed = (tangent * squared) >> 32;
    let series = (1 << 32) / 3 - ((squared * ((1 << 32) / 5)) >> 36);
    let rest = ((tangent << 24) - ((cubed * series) >> 12)) as i64;
    ARCTANGENTS[k as usize].wrapping_add_signed(if across < 0 { -rest } else { rest })
}

/// The angle of (x, y), given in any one scale.
#[inline]
fn angle_of(y: i64, x: i64) -> Fx {
    let (rise, run) = (y.unsigned_abs(), x.unsigned_abs());
    let octant = octant_angle(rise.min(run), rise.max(run).max(1));
    let quadrant = if rise > run { PI / 2 - octant } else { octant };
    let half = if x < 0 { PI - quadrant } else { quadrant };
    signed(round_off(half, 28), y < 0)
}

/// `side`, held to −1..=1, and the other side of a right triangle whose hypotenuse is one, both
/// with 56 fractional bits.
fn unit_triangle(side: Fx) -> (i64, i64) {
    let side = side.clamp(-Fx::ONE, Fx::ONE).to_bits() << 24;
    let other_squared = (1 << 112) - i128::from(side) * i128::from(side);
    (side, wide_root(other_squared as u128) as i64)
}

impl Fx {
    /// The sine of any angle in radians, within one step.
    ///
    /// ```
    /// # use rubblestep_core::Fx;
    /// assert_eq!((Fx::PI * Fx::HALF).sin(), Fx::ONE);
    /// ```
    #[inline]
    pub fn sin(self) -> Self {
        sine_of_turn(turn(self), self < Self::ZERO)
    }

    /// The cosine of any angle in radians, within one step.
    #[inline]
    pub fn cos(self) -> Self {
        sine_of_turn(turn(self).wrapping_add(QUARTER_TURN), false)
    }

    /// The sine and the cosine.
    pub fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// The angle of the point (`x`, `self`), from −π to π, within one step. Zero at the origin.
    ///
    /// ```
    /// # use rubblestep_core::Fx;
    /// assert_eq!(Fx::ZERO.atan2(-Fx::ONE), Fx::PI);
    /// ```
    #[inline]
    pub fn atan2(self, x: Self) -> Self {
        angle_of(self.to_bits(), x.to_bits())
    }

    /// The angle with this sine, within one step. Values beyond ±1 count as ±1.
    pub fn asin(self) -> Self {
        let (sine, cosine) = unit_triangle(self);
        angle_of(sine, cosine)
    }

    /// The angle with this cosine, within one step. Values beyond ±1 count as ±1.
    pub fn acos(self) -> Self {
        let (cosine, sine) = unit_triangle(self);
        angle_of(sine, cosine)
    }
}
