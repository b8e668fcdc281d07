//! A seeded generator: O'Neill's PCG32 (XSH RR 64/32).

use core::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::math::{Fx, Vec3};

const MULTIPLIER: u64 = 6_364_136_223_846_793_005;

/// The same seed gives the same numbers on every CPU. It is not for secrets.
///
/// Every bit pattern, zeros included, is a working generator with a period of 2^64.
///
/// ```
/// use rubblestep_core::Random;
///
/// let mut dice = Random::new(7).substream(1);
/// assert!((1..=6).contains(&dice.range(1..=6)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Random {
    state: u64,
    stream: u64,
}

impl Random {
    /// The generator for a seed. Neighbouring seeds give unrelated numbers.
    pub const fn new(seed: u64) -> Self {
        Self::pcg32(scramble(seed), scramble(!seed))
    }

    /// Seeded exactly as the reference implementation's `pcg32_srandom(state, stream)`.
    pub const fn pcg32(state: u64, stream: u64) -> Self {
        let mut random = Self { state: 0, stream };
        random.advance();
        random.state = random.state.wrapping_add(state);
        random.advance();
        random
    }

    /// A generator of its own for each label, which leaves this one as it is. Drawing more from
    /// one substream never shifts another.
    pub const fn substream(&self, label: u64) -> Self {
        // PCG streams that differ only in their increment are correlated, so both halves change.
        let label = scramble(label);
        Self::pcg32(
            scramble(self.state ^ label),
            scramble(self.stream.wrapping_add(label)),
        )
    }

    #[inline]
    const fn advance(&mut self) {
        self.state = self
            .state
            .wrapping_mul(MULTIPLIER)
            .wrapping_add(self.stream << 1 | 1);
    }

    /// 32 random bits.
    #[inline]
    pub const fn next_u32(&mut self) -> u32 {
        let state = self.state;
        self.advance();
        ((((state >> 18) ^ state) >> 27) as u32).rotate_right((state >> 59) as u32)
    }

    /// 64 random bits: two draws, the high half first.
    pub const fn next_u64(&mut self) -> u64 {
        (self.next_u32() as u64) << 32 | self.next_u32() as u64
    }

    /// A number below `bound`, each equally likely. Zero if `bound` is zero.
    pub const fn below(&mut self, bound: u32) -> u32 {
        // Lemire's method: the division is reached only once in 2^32 / bound draws.
        loop {
            let scaled = self.next_u32() as u64 * bound as u64;
            let fraction = scaled as u32;
            if fraction >= bound || fraction >= bound.wrapping_neg() % bound {
                return (scaled >> 32) as u32;
            }
        }
    }

    /// A whole number in the range, each equally likely. An empty range gives its start.
    pub fn range(&mut self, range: RangeInclusive<i32>) -> i32 {
        let (low, high) = range.into_inner();
        let offset = match high.max(low).abs_diff(low).checked_add(1) {
            Some(count) => self.below(count),
            None => self.next_u32(),
        };
        low.wrapping_add_unsigned(offset)
    }

    /// A number from zero up to, but not including, one.
    pub const fn fraction(&mut self) -> Fx {
        Fx::from_bits(self.next_u32() as i64)
    }

    /// A number from `low` to `high`, each equally likely. If they are crossed, `low`.
    pub fn between(&mut self, low: Fx, high: Fx) -> Fx {
        let span = high.max(low).to_bits().abs_diff(low.to_bits());
        let mask = u64::MAX.unbounded_shr(span.leading_zeros());
        loop {
            let offset = self.next_u64() & mask;
            if offset <= span {
                return Fx::from_bits(low.to_bits().wrapping_add_unsigned(offset));
            }
        }
    }

    /// A vector of length one, every direction equally likely.
    pub fn direction(&mut self) -> Vec3 {
        // Bands of equal height on a sphere have equal areas.
        let z = self.between(-Fx::ONE, Fx::ONE);
        let (sin, cos) = self.between(-Fx::PI, Fx::PI).sin_cos();
        let radius = (Fx::ONE - z * z).sqrt();
        Vec3::new(radius * cos, radius * sin, z)
    }
}

/// One output of SplitMix64: a bijection in which every bit affects every other.
const fn scramble(value: u64) -> u64 {
    let mut bits = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}
