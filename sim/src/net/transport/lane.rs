//! One direction of a reliable, ordered run of bytes, cut to fit whatever room a packet has.

use core::ops::Range;

use rubblestep_hal::Micros;

use crate::net::ring;

/// The most bytes on their way at once.
const FLIGHT: u64 = 32 * 1024;
/// So many of the latest unacknowledged bytes go in every packet, so that losing one costs the
/// time to the next and not a round trip.
const REPEAT: u64 = 192;

/// What a lane sends from.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    pub ring: &'a [u8],
    /// Where in the ring the lane's offset 0 is.
    pub shift: u64,
    pub end: u64,
    /// Bytes after this can wait for the next regular packet.
    pub urgent: u64,
}

impl<'a> Source<'a> {
    /// All of `bytes`, at once.
    pub fn of(bytes: &'a [u8]) -> Self {
        let end = bytes.len() as u64;
        Self {
            ring: bytes,
            shift: 0,
            end,
            urgent: end,
        }
    }
}

/// What a lane receives into.
#[derive(Default)]
pub struct Sink<'a> {
    pub ring: &'a mut [u8],
    /// Bytes from here on would overwrite some that are still needed.
    pub limit: u64,
}

/// All bytes before `whole`, and a few runs beyond, in order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub whole: u64,
    runs: [(u64, u64); 5],
    len: usize,
}

impl Coverage {
    fn new(whole: u64) -> Self {
        Self {
            whole,
            ..Self::default()
        }
    }

    pub fn runs(&self) -> &[(u64, u64)] {
        &self.runs[..self.len]
    }

    /// If there are then too many runs, the last is forgotten.
    pub fn add(&mut self, mut start: u64, mut end: u64) {
        let before = *self;
        self.len = 0;
        let mut later = before.runs();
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
        if start <= self.whole {
            self.whole = self.whole.max(end);
        } else if start < end && self.len < self.runs.len() {
            self.runs[self.len] = (start, end);
            self.len += 1;
        }
    }

    /// The first bytes within `range` that are missing.
    fn gap(&self, range: Range<u64>) -> Range<u64> {
        let mut start = range.start.max(self.whole);
        for &(from, to) in self.runs() {
            if start < from {
                return start..from.min(range.end);
            }
            start = start.max(to);
        }
        start..range.end
    }

    fn missing_before(&self, end: u64) -> u64 {
        let held = self
            .runs()
            .iter()
            .map(|&(from, to)| to.min(end) - from.min(end));
        end.saturating_sub(self.whole) - held.sum::<u64>()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inflow {
    pub(super) held: Coverage,
    /// Bytes heard since the last acknowledgement.
    pub(super) owed: usize,
}

impl Inflow {
    pub fn new(from: u64) -> Self {
        Self {
            held: Coverage::new(from),
            owed: 0,
        }
    }

    /// The offset before which everything has come.
    pub fn end(&self) -> u64 {
        self.held.whole
    }

    pub(super) fn receive(&mut self, at: u64, bytes: &[u8], sink: &mut Sink<'_>) {
        self.owed = self.owed.saturating_add(bytes.len());
        let start = at.max(self.end());
        let end = at.saturating_add(bytes.len() as u64).min(sink.limit);
        if start < end && end - start <= sink.ring.len() as u64 {
            ring::write(
                sink.ring,
                start,
                &bytes[(start - at) as usize..(end - at) as usize],
            );
            self.held.add(start, end);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Outflow {
    acknowledged: Coverage,
    sent: u64,
    /// When the bytes that were on their way at the start of this round should all have arrived.
    round: Option<(Micros, Range<u64>)>,
    /// The part of the last round that is being sent again.
    overdue: Range<u64>,
    /// In a lane that repeats its latest bytes only once: how far it has.
    repeated: Option<u64>,
}

impl Outflow {
    pub fn new(from: u64) -> Self {
        Self {
            acknowledged: Coverage::new(from),
            sent: from,
            round: None,
            overdue: from..from,
            repeated: None,
        }
    }

    /// For a state or a walk, whose bytes count for more than a round trip now and then.
    pub fn thrifty() -> Self {
        Self {
            repeated: Some(0),
            ..Self::new(0)
        }
    }

    pub fn set_thrifty(&mut self, thrifty: bool) {
        self.repeated = thrifty.then(|| self.repeated.unwrap_or(0));
    }

    /// The offset before which the other end has everything.
    pub fn delivered(&self) -> u64 {
        self.acknowledged.whole
    }

    /// Runs are taken anew from each acknowledgement, as a receiver may forget one.
    pub(super) fn acknowledge(&mut self, whole: u64) {
        if (self.delivered()..=self.sent).contains(&whole) {
            self.acknowledged = Coverage::new(whole);
        }
    }

    pub(super) fn acknowledge_run(&mut self, start: u64, end: u64) {
        if self.delivered() < start && start < end && end <= self.sent {
            self.acknowledged.add(start, end);
        }
    }

    /// Ends a round if it is time, and then says whether over a quarter of it went missing.
    pub(super) fn review(&mut self, now: Micros, patience: Micros) -> Option<bool> {
        let ended = self
            .round
            .take_if(|(due, bytes)| *due <= now || self.acknowledged.whole >= bytes.end);
        let heavy_loss = ended.map(|(_, bytes)| {
            self.overdue = self.delivered()..bytes.end;
            self.acknowledged.missing_before(bytes.end) * 4 > bytes.end - bytes.start
        });
        if self.round.is_none() && self.delivered() < self.sent {
            self.round = Some((now + patience, self.delivered()..self.sent));
        }
        heavy_loss
    }

    fn reach(&self, source: &Source<'_>) -> u64 {
        source.end.min(self.delivered() + FLIGHT)
    }

    pub(super) fn is_urgent(&self, source: &Source<'_>) -> bool {
        self.sent < self.reach(source).min(source.urgent)
            || !self.acknowledged.gap(self.overdue.clone()).is_empty()
    }

    pub(super) fn is_idle(&self, source: &Source<'_>) -> bool {
        self.delivered() >= source.end
    }

    /// Up to `room` bytes that are overdue.
    pub(super) fn take_overdue(&mut self, room: u64) -> Range<u64> {
        let gap = self.acknowledged.gap(self.overdue.clone());
        self.overdue.start = gap.end.min(gap.start + room).max(gap.start);
        gap.start..self.overdue.start
    }

    /// Up to `room` of the latest bytes.
    pub(super) fn take_latest(&mut self, source: &Source<'_>, room: u64) -> Range<u64> {
        let end = self.reach(source).min(self.sent + room).max(self.sent);
        let start = end
            .saturating_sub(REPEAT.min(room))
            .clamp(self.delivered().max(self.repeated.unwrap_or(0)), self.sent);
        self.repeated = self.repeated.map(|_| self.sent);
        self.sent = end;
        start..end
    }
}
