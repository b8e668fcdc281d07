//! The recent stream. Half of the ring is for what lies behind the last entry applied, and half for
//! what has arrived and is not applied yet.

use core::ops::Range;

use rubblestep_core::store::Slice;

use crate::net::PeerId;
use crate::net::entry::LogEntry;
use crate::net::ring::{self, Malformed, RECORD_BYTES, RecordBuffer};
use crate::net::transport::SendBuffer;

rubblestep_core::carved! {
    pub struct Log<'a>(log_bytes: u32) {
        pub ring: Slice<'a, u8> = (log_bytes),
        ..
        /// The offset at which this peer's copy of the stream began.
        pub base: u64,
        /// The end of the last whole frame.
        pub whole: u64,
        /// The entries before this offset are known to decode.
        scanned: u64,
        pub end: u64,
        /// The end of the last frame that is worth a packet of its own: one that holds more than a
        /// tick and a hash.
        urgent: u64,
        /// Whether the owner's open frame is such a frame.
        is_eventful: bool,
    }
}

impl Log<'_> {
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

    /// Writes an entry at the end, and gives the offset after it.
    #[inline(never)]
    pub fn append(&mut self, entry: &LogEntry<'_>) -> u64 {
        let buffer = &mut [0; RECORD_BYTES];
        let record = entry.encode(buffer);
        ring::write(&mut self.ring, self.end, record);
        self.end += record.len() as u64;
        if entry.ends_frame() {
            (self.scanned, self.whole) = (self.end, self.end);
            if core::mem::take(&mut self.is_eventful) {
                self.urgent = self.end;
            }
        } else {
            self.is_eventful |= !matches!(entry, LogEntry::Check(_));
        }
        self.end
    }

    /// Checks the entries that have arrived, up to `end`, and finds how far whole frames reach.
    pub fn scan(&mut self, end: u64) -> Result<(), Malformed> {
        let buffer = &mut [0; RECORD_BYTES];
        self.end = end;
        while let Some((entry, next)) = LogEntry::read(&self.ring, self.scanned..end, buffer)? {
            self.scanned = next;
            if entry.ends_frame() {
                self.whole = next;
            }
        }
        Ok(())
    }

    /// The entry at `at` and the offset after it, if that lies in a whole frame.
    pub fn read<'b>(&self, at: u64, buffer: &'b mut RecordBuffer) -> Option<(LogEntry<'b>, u64)> {
        let entry = LogEntry::read(&self.ring, at..self.whole.max(at), buffer);
        debug_assert!(entry.is_ok(), "whole frames have been scanned");
        entry.ok()?
    }

    #[inline(never)]
    pub fn is_refusal_at(&self, at: u64) -> bool {
        matches!(
            self.read(at, &mut [0; RECORD_BYTES]),
            Some((LogEntry::Refused, _))
        )
    }

    /// Unpacks the pieces that `peer` has in `span` and gives their length, if all of the span lies
    /// in the part of the log that every peer is sure to hold.
    pub fn assemble(&self, peer: PeerId, mut span: Range<u64>, out: &mut [u8]) -> Option<usize> {
        if span.start < self.base || span.end.checked_sub(span.start)? > self.half() / 2 {
            return None;
        }
        let (mut len, buffer) = (0, &mut [0; RECORD_BYTES]);
        // The span's start may come from another peer's roster, and so may be no entry's.
        while let Some((entry, next)) = LogEntry::read(&self.ring, span.clone(), buffer).ok()? {
            if let (LogEntry::Piece(_, _, packed), true) = (entry, entry.sender() == Some(peer)) {
                len += lz4_flex::block::decompress_into(packed, &mut out[len..]).ok()?;
            }
            span.start = next;
        }
        Some(len)
    }

    pub fn send_buffer(&self) -> SendBuffer<'_> {
        let mut buffer = SendBuffer::new(&self.ring, 0..self.whole);
        buffer.urgent = self.urgent;
        buffer
    }

    pub fn check_invariants(&self, index: u64) {
        assert!([self.base, index, self.whole, self.scanned, self.end].is_sorted());
        assert!(self.urgent <= self.whole && self.end - index <= self.half());
    }
}
