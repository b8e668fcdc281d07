//! What a simulated network does to datagrams.

use core::num::NonZeroU32;

use rand_xoshiro::Xoshiro128PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

use crate::Micros;

const MILLION: u32 = 1_000_000;

/// A probability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Chance(u32);

impl Chance {
    /// So many times in a hundred. More than a hundred is always.
    pub const fn percent(times: u32) -> Self {
        Self(times.saturating_mul(MILLION / 100))
    }

    /// So many times in a million.
    pub const fn per_million(times: u32) -> Self {
        Self(times)
    }
}

/// The faults of a [`Network`](crate::Network), each way. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Faults {
    /// The least time on the way: half the round trip.
    pub delay: Micros,
    /// Each datagram takes up to this much longer, evenly spread, so close ones can swap places.
    pub jitter: Micros,
    /// How often a datagram is dropped.
    pub loss: Chance,
    /// How often a datagram arrives twice. Each copy has its own delay and damage.
    pub duplication: Chance,
    /// How often a datagram is held back until just after its sender's next one to that node.
    /// If there is none, it arrives 100 ms late.
    pub reordering: Chance,
    /// How often one bit of a datagram is flipped.
    pub corruption: Chance,
    /// The bytes a second that each node can send. Datagrams queue behind each other, and those
    /// that would wait for more than a second are dropped.
    pub rate_limit: Option<NonZeroU32>,
}

/// The seeded source of every fault.
#[derive(Clone, Debug)]
pub(crate) struct Dice(Xoshiro128PlusPlus);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed))
    }

    /// A number under `limit`, or zero if there is none.
    pub(crate) fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(limit)) >> 64) as u64
    }

    pub(crate) fn hits(&mut self, chance: Chance) -> bool {
        self.below(MILLION.into()) < chance.0.into()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Dice {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Dice");
    }
}
