//! Time, and a finer counter for measuring work.

use core::ops::{Add, Sub};

/// Microseconds: a span, or a moment counted from a clock's start. Sums and differences saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Micros(pub u64);

impl Micros {
    /// No time at all.
    pub const ZERO: Self = Self(0);
    /// One second.
    pub const SECOND: Self = Self(1_000_000);

    /// A whole number of milliseconds.
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis.saturating_mul(1000))
    }
}

impl Add for Micros {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Micros {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// What [`Clock::cycles`] really counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Counter {
    /// CPU cycles.
    Cycles,
    /// Instructions, where an emulator does not model cycles.
    Instructions,
    /// Nanoseconds, where a program may not read the CPU's counter.
    Nanoseconds,
}

impl Counter {
    /// The unit, in lower case and in the plural.
    pub const fn unit(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Instructions => "instructions",
            Self::Nanoseconds => "nanoseconds",
        }
    }
}

/// A clock that never runs backwards.
///
/// Reading takes `&mut self` so that a narrow hardware timer can be widened in software.
pub trait Clock {
    /// The unit of [`cycles`](Self::cycles).
    const COUNTER: Counter;

    /// The time since the clock started.
    fn now(&mut self) -> Micros;

    /// The finest counter at hand. Only the difference between two readings has a meaning.
    fn cycles(&mut self) -> u64;
}
