//! A token bucket.

use rubblestep_hal::Micros;

/// Bytes that may be spent, in millionths. It may be overdrawn by one item, so any size gets by.
#[derive(Clone, Copy, Debug, Default)]
pub struct TokenBucket {
    balance: i64,
    filled: Micros,
}

impl TokenBucket {
    /// No more than this much time is saved up.
    const BURST: u64 = 50_000;

    /// Adds `rate` bytes a second up to `now`, and says whether anything may be spent.
    pub fn refill(&mut self, now: Micros, rate: u32) -> bool {
        let elapsed = (now - core::mem::replace(&mut self.filled, now))
            .0
            .min(Micros::SECOND.0);
        let most = (Self::BURST * u64::from(rate)) as i64;
        self.balance = (self.balance + (elapsed * u64::from(rate)) as i64).min(most);
        self.balance > 0
    }

    /// The refill rate that keeps every second within `most` bytes, given that a burst and one
    /// overdrawn item of up to `largest` bytes come on top of it.
    pub fn within(most: u32, largest: usize) -> u32 {
        let steady = u64::from(most).saturating_sub(largest as u64) * Micros::SECOND.0;
        (steady / (Micros::SECOND.0 + Self::BURST)) as u32
    }

    pub fn spend(&mut self, bytes: usize) {
        self.balance -= bytes as i64 * Micros::SECOND.0 as i64;
    }

    /// Spends `bytes`, but a debt of more than `most` bytes is forgiven.
    pub fn spend_down_to(&mut self, bytes: usize, most: usize) {
        self.spend(bytes);
        self.balance = self.balance.max(-(most as i64) * Micros::SECOND.0 as i64);
    }
}
