//! Holding a loop to a tick rate.

use core::num::NonZeroU32;

use embedded_hal::delay::DelayNs;

use crate::{Clock, Micros};

/// Paces ticks against a clock. Every deadline is counted from the start, so a rate that does
/// not divide a second does not drift.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pacer {
    rate: NonZeroU32,
    start: Micros,
    ticks: u64,
}

impl Pacer {
    /// Paces `rate` ticks a second, the first being due one period after `start`.
    pub const fn new(rate: NonZeroU32, start: Micros) -> Self {
        Self {
            rate,
            start,
            ticks: 0,
        }
    }

    /// When the next tick is due.
    pub fn deadline(&self) -> Micros {
        let scaled = (self.ticks + 1).saturating_mul(Micros::SECOND.0);
        self.start + Micros(scaled.div_ceil(self.rate.get().into()))
    }

    /// How many ticks have come due since the last call. The caller runs or drops them.
    pub fn poll(&mut self, now: Micros) -> u64 {
        let scaled = (now - self.start).0.saturating_mul(self.rate.get().into());
        let due = (scaled / Micros::SECOND.0).saturating_sub(self.ticks);
        self.ticks += due;
        due
    }

    /// Sleeps until a tick is due, and says how many are: more than one after a slow tick.
    pub fn wait(&mut self, clock: &mut impl Clock, delay: &mut impl DelayNs) -> u64 {
        loop {
            let now = clock.now();
            match self.poll(now) {
                0 => delay.delay_us((self.deadline() - now).0.try_into().unwrap_or(u32::MAX)),
                due => return due,
            }
        }
    }
}
