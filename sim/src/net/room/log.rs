//! The recent stream. Half of the ring is for what lies behind the last entry applied, and half for
//! what has come and is not applied yet.

use rubblestep_core::store::Slice;

use crate::net::entry::{Entry, RECORD_BYTES};
use crate::net::ring::Malformed;

pub struct Log<'a> {
    pub ring: Slice<'a, u8>,
    /// Nothing before this was ever here.
    pub base: u64,
    pub end: u64,
    /// After the last frame that holds more than a tick.
    pub urgent: u64,
    /// Whether the owner's open frame holds more than that, and a hash.
    pub eventful: bool,
    /// Entries have been checked up to here, and the last whole frame among them ends there.
    scanned: u64,
    pub whole: u64,
}

impl<'a> Log<'a> {
    pub fn new(ring: Slice<'a, u8>) -> Self {
        Self {
            ring,
            base: 0,
            end: 0,
            urgent: 0,
            eventful: false,
            scanned: 0,
            whole: 0,
        }
    }

    pub fn half(&self) -> u64 {
        self.ring.len() as u64 / 2
    }

    /// The earliest offset held, when entries have been applied up to `index`.
    pub fn oldest(&self, index: u64) -> u64 {
        self.base.max(index.saturating_sub(self.half()))
    }

    /// Forgets all that follows the frame that ends at `index`.
    pub fn truncate(&mut self, index: u64) {
        (self.end, self.scanned, self.whole, self.urgent) = (index, index, index, index);
    }

    /// Finds how far whole frames reach.
    pub fn scan(&mut self) -> Result<(), Malformed> {
        let scratch = &mut [0; RECORD_BYTES];
        while let Some((entry, next)) = Entry::read(&self.ring, self.scanned..self.end, scratch)? {
            self.scanned = next;
            if entry.ends_frame() {
                self.whole = next;
            }
        }
        Ok(())
    }
}
