//! A pipe is one direction of a reliable, ordered byte stream, cut to fit whatever space a packet
//! has. Positions in it are byte offsets.

use core::ops::Range;

use rubblestep_hal::Micros;

use crate::net::ring;

/// The most unacknowledged bytes.
const MAX_IN_FLIGHT: u64 = 32 * 1024;
/// So many of the latest unacknowledged bytes go in every packet, so that a lost packet costs the
/// time to the next one and not a round trip.
const REPEAT: u64 = 192;

/// The bytes that a pipe sends.
#[derive(Clone, Copy, Default)]
pub struct SendBuffer<'a> {
    pub ring: &'a [u8],
    /// The ring offset of the pipe's offset 0.
    pub shift: u64,
    pub end: u64,
    /// Bytes after this offset can wait for the next regular packet.
    pub urgent: u64,
}

impl<'a> SendBuffer<'a> {
    /// The `range` of a ring, from the pipe's offset 0 on, with all of it urgent.
    pub fn new(ring: &'a [u8], range: Range<u64>) -> Self {
        let (shift, end) = (range.start, range.end - range.start);
        Self {
            ring,
            shift,
            end,
            urgent: end,
        }
    }

    pub fn of(bytes: &'a [u8]) -> Self {
        Self::new(bytes, 0..bytes.len() as u64)
    }
}

/// The space that a pipe receives into.
#[derive(Default)]
pub struct RecvBuffer<'a> {
    ring: &'a mut [u8],
    limit: u64,
}

impl<'a> RecvBuffer<'a> {
    /// Bytes from `limit` on are dropped, as they would overwrite some that are still needed.
    pub fn new(limit: u64, ring: &'a mut [u8]) -> Self {
        Self { ring, limit }
    }

    /// Fills `bytes` once, without wrapping round.
    pub fn of(bytes: &'a mut [u8]) -> Self {
        Self::new(bytes.len() as u64, bytes)
    }
}

/// A set of offsets: all before `end`, and a few separate runs beyond it, in order.
#[derive(Debug, Default)]
pub struct RangeSet {
    pub end: u64,
    pub runs: heapless::Vec<(u64, u64), 5, u8>,
}

impl RangeSet {
    fn before(end: u64) -> Self {
        let runs = heapless::Vec::new();
        Self { end, runs }
    }

    pub fn insert(&mut self, mut start: u64, mut end: u64) {
        let before = core::mem::take(&mut self.runs);
        let mut later = before.as_slice();
        while let [(from, to), rest @ ..] = later
            && *from <= end
        {
            if *to < start {
                self.push(*from, *to);
            } else {
                (start, end) = (start.min(*from), end.max(*to));
            }
            later = rest;
        }
        self.push(start, end);
        later.iter().for_each(|&(from, to)| self.push(from, to));
    }

    fn push(&mut self, start: u64, end: u64) {
        if start <= self.end {
            self.end = self.end.max(end);
        } else if start < end {
            // A run that does not fit is forgotten, and so is sent again.
            _ = self.runs.push((start, end));
        }
    }

    /// The first missing offsets within `range`.
    fn first_gap(&self, range: Range<u64>) -> Range<u64> {
        let mut start = range.start.max(self.end);
        for &(from, to) in &self.runs {
            if start < from {
                return start..from.min(range.end);
            }
            start = start.max(to);
        }
        start..range.end
    }

    fn missing_before(&self, end: u64) -> u64 {
        let length = |&(from, to): &(u64, u64)| to.min(end) - from.min(end);
        end.saturating_sub(self.end) - self.runs.iter().map(length).sum::<u64>()
    }
}

#[derive(Debug)]
pub struct RecvPipe {
    pub received: RangeSet,
    /// Bytes that have arrived since the last ack, duplicates included.
    pub unacked: usize,
}

impl RecvPipe {
    pub fn new(from: u64) -> Self {
        let (received, unacked) = (RangeSet::before(from), 0);
        Self { received, unacked }
    }

    pub fn receive(&mut self, at: u64, bytes: &[u8], buffer: &mut RecvBuffer<'_>) {
        self.unacked = self.unacked.saturating_add(bytes.len());
        let start = at.max(self.received.end);
        let end = at.saturating_add(bytes.len() as u64).min(buffer.limit);
        if start < end && end - start <= buffer.ring.len() as u64 {
            let new = &bytes[(start - at) as usize..(end - at) as usize];
            ring::write(buffer.ring, start, new);
            self.received.insert(start, end);
        }
    }
}

#[derive(Debug)]
pub struct SendPipe {
    pub acked: RangeSet,
    sent: u64,
    /// Loss is detected in rounds: the bytes in flight at a round's start, and their deadline.
    round: Option<(Micros, Range<u64>)>,
    /// The part of the last round whose gaps are being retransmitted.
    lost: Range<u64>,
    /// In bulk mode the latest bytes are repeated only once, and this is how far that has come.
    repeated: Option<u64>,
}

impl SendPipe {
    pub fn new(from: u64) -> Self {
        Self {
            acked: RangeSet::before(from),
            sent: from,
            round: None,
            lost: from..from,
            repeated: None,
        }
    }

    pub fn set_bulk(&mut self, bulk: bool) {
        self.repeated = bulk.then(|| self.repeated.unwrap_or(0));
    }

    /// Each ack replaces the runs of the last, as a receiver may forget a run.
    pub fn ack(&mut self, end: u64) {
        if (self.acked.end..=self.sent).contains(&end) {
            self.acked = RangeSet::before(end);
        }
    }

    pub fn selective_ack(&mut self, start: u64, end: u64) {
        if self.acked.end < start && start < end && end <= self.sent {
            self.acked.insert(start, end);
        }
    }

    /// Ends a round that is acknowledged or out of time, and then says whether over a quarter of
    /// its bytes were lost.
    pub fn detect_loss(&mut self, now: Micros, patience: Micros) -> Option<bool> {
        let acked = self.acked.end;
        let ended = (self.round).take_if(|(due, bytes)| *due <= now || acked >= bytes.end);
        let heavy_loss = ended.map(|(_, bytes)| {
            self.lost = acked..bytes.end;
            self.acked.missing_before(bytes.end) * 4 > bytes.end - bytes.start
        });
        if self.round.is_none() && acked < self.sent {
            self.round = Some((now + patience, acked..self.sent));
        }
        heavy_loss
    }

    fn window_end(&self, buffer: &SendBuffer<'_>) -> u64 {
        buffer.end.min(self.acked.end + MAX_IN_FLIGHT)
    }

    pub fn is_urgent(&self, buffer: &SendBuffer<'_>) -> bool {
        self.sent < self.window_end(buffer).min(buffer.urgent)
            || !self.acked.first_gap(self.lost.clone()).is_empty()
    }

    /// Up to `space` bytes to retransmit.
    pub fn take_lost(&mut self, space: u64) -> Range<u64> {
        let gap = self.acked.first_gap(self.lost.clone());
        self.lost.start = gap.end.min(gap.start + space).max(gap.start);
        gap.start..self.lost.start
    }

    /// Up to `space` bytes: those never sent, and before them the ones to repeat.
    pub fn take_latest(&mut self, buffer: &SendBuffer<'_>, space: u64) -> Range<u64> {
        let end = (self.window_end(buffer)).clamp(self.sent, self.sent + space);
        let oldest = self.acked.end.max(self.repeated.unwrap_or(0));
        let start = (end.saturating_sub(REPEAT.min(space))).clamp(oldest, self.sent);
        self.repeated = self.repeated.map(|_| self.sent);
        self.sent = end;
        start..end
    }
}
