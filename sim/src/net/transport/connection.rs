//! Packets between two peers that have shaken hands.
//!
//! A packet is a zero byte, the low 16 bits of its number, frames, and a tag over all of those, the
//! whole number and the direction.

use core::ops::Range;

use rubblestep_hal::Micros;
use serde::{Deserialize, Serialize};

use super::key::TAG_BYTES;
use super::{Allowance, Inflow, Key, MAX_DATAGRAM, MIN_DATAGRAM, Outflow, Sink, Source};
use crate::net::{Departure, PeerId, ring};

/// The lane of the ordered stream, and of the sums of a walk on their way to the owner.
pub const STREAM: usize = 0;
/// The lane of requests on the way to the owner, and of a checkpoint on the way from it.
pub const SIDE: usize = 1;

/// What a packet adds to an unreliable message, at most.
pub const UNRELIABLE_OVERHEAD: usize = 32;
const HEAD_BYTES: usize = 3;
/// More than a frame's own fields take.
const FRAME_BYTES: usize = 16;
/// The time between packets while there is something to say that is not urgent. It is a little
/// under three ticks at 60 Hz, and one at 20.
const REGULAR: Micros = Micros::from_millis(45);
const PING: Micros = Micros::from_millis(250);
const PACKETS_A_TIMEOUT: u64 = 24;

/// Why an owner turns a peer away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    Full,
    StateTooLarge,
    Dropped(Departure),
}

/// Says what the lanes are to carry. It is repeated until heard, and the lanes wait for that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signal {
    /// A successor wants the stream from this offset.
    Pull(u64),
    Welcome {
        peer: PeerId,
        /// It is a new member, whatever it claimed.
        fresh: bool,
        /// Where its stream starts, and the offset by which it has caught up.
        from: u64,
        until: u64,
        /// The moment of the checkpoint that it must load first, and how that comes.
        checkpoint: Option<(u64, Transfer)>,
    },
    Refuse(Refusal),
    /// The log has moved on from the checkpoint. It is to load that, and call again.
    Overtaken,
}

/// How a checkpoint travels. Each ends with the roster, and then a snapshot or a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transfer {
    /// As it is, in that many bytes.
    Whole(u32),
    /// As a patch to the level.
    Level(u32),
    /// As the answers in a walk, and a patch to the peer's own state.
    Walk,
}

/// A message beside the lanes.
#[derive(Clone, Copy, Debug)]
pub enum Unreliable<'a> {
    /// The caller's own.
    User(&'a [u8]),
    /// A hybrid state's.
    Aside(&'a [u8]),
}

#[derive(Debug, Serialize, Deserialize)]
enum Frame<'a> {
    Bytes {
        side: bool,
        at: u64,
        bytes: &'a [u8],
    },
    Have {
        side: bool,
        whole: u64,
    },
    AlsoHave {
        side: bool,
        start: u64,
        len: u32,
    },
    /// The sender's clock in milliseconds. It comes back with the time that it was held added.
    Ping(u16),
    Pong(u16),
    Signal(u8, Signal),
    Heard(u8),
    Unreliable(&'a [u8]),
    Aside(&'a [u8]),
}

struct Packet<'b> {
    buffer: &'b mut [u8],
    len: usize,
}

impl Packet<'_> {
    fn room(&self) -> usize {
        (self.buffer.len() - TAG_BYTES - self.len).saturating_sub(FRAME_BYTES)
    }

    fn put(&mut self, frame: &Frame<'_>) {
        let end = self.buffer.len() - TAG_BYTES;
        self.len +=
            postcard::to_slice(frame, &mut self.buffer[self.len..end]).map_or(0, |it| it.len());
    }

    fn put_bytes(&mut self, lane: usize, source: &Source<'_>, range: Range<u64>) {
        if !range.is_empty() {
            let bytes = &mut [0; MAX_DATAGRAM][..(range.end - range.start) as usize];
            ring::read(source.ring, range.start + source.shift, bytes);
            self.put(&Frame::Bytes {
                side: lane == SIDE,
                at: range.start,
                bytes,
            });
        }
    }
}

/// Which packet numbers have been seen: the highest, and a bit for it and each of the 63 before.
#[derive(Clone, Copy, Debug, Default)]
struct Seen {
    highest: u64,
    bits: u64,
}

impl Seen {
    /// The nearest number with those low bits, unless it is old or was seen.
    fn unseen(&self, low: u16) -> Option<u64> {
        let ahead = low.wrapping_sub(self.highest as u16) as i16;
        let fresh = ahead > 0 || (ahead > -64 && self.bits >> -ahead & 1 == 0);
        self.highest
            .checked_add_signed(ahead.into())
            .filter(|_| fresh)
    }

    fn insert(&mut self, number: u64) {
        if number > self.highest {
            self.bits = self.bits.unbounded_shl((number - self.highest) as u32);
            self.highest = number;
        }
        self.bits |= 1 << (self.highest - number);
    }
}

#[derive(Clone, Debug)]
pub struct Connection {
    key: Key,
    /// Whether this end accepted it.
    accepted: bool,
    number: u64,
    seen: Seen,
    pub outflows: [Option<Outflow>; 2],
    pub inflows: [Option<Inflow>; 2],
    /// The latest signal each way, until it is heard or taken, and the count of them.
    telling: (Option<Signal>, u8),
    told: (Option<Signal>, u8),
    /// The signal, and so the lanes behind it, are kept back for now.
    pub muted: bool,
    owes_heard: bool,
    owes_pong: Option<(u16, Micros)>,
    next_ping: Micros,
    last_sent: Option<Micros>,
    last_heard: Micros,
    /// The smoothed round trip and its mean deviation.
    timing: Option<(u64, u64)>,
    allowance: Allowance,
    /// Counts the same bytes against the lower rate for messages aside.
    spare: Allowance,
    /// Sixteenths of the send rate that are given up because of loss.
    backoff: u32,
}

fn millis(time: Micros) -> u16 {
    (time.0 / 1000) as u16
}

impl Connection {
    pub(super) fn new(key: Key, accepted: bool, now: Micros) -> Self {
        Self {
            key,
            accepted,
            number: 0,
            seen: Seen::default(),
            outflows: [None, None],
            inflows: [None; 2],
            telling: (None, 0),
            told: (None, 0),
            muted: false,
            owes_heard: false,
            owes_pong: None,
            next_ping: now,
            last_sent: None,
            last_heard: now,
            timing: None,
            allowance: Allowance::default(),
            spare: Allowance::default(),
            backoff: 0,
        }
    }

    pub fn silence(&self, now: Micros) -> Micros {
        now - self.last_heard
    }

    pub fn round_trip(&self) -> Micros {
        Micros(self.timing.map_or(0, |(mean, _)| mean))
    }

    /// A time that few round trips exceed.
    pub fn slow_round_trip(&self) -> Micros {
        Micros(
            self.timing
                .map_or(200_000, |(mean, deviation)| mean + 2 * deviation),
        )
    }

    pub fn signal(&mut self, signal: Signal) {
        (self.telling, self.muted) = ((Some(signal), self.telling.1 + 1), false);
        self.hurry();
    }

    pub fn is_signalling(&self) -> bool {
        self.telling.0.is_some()
    }

    pub fn take_signal(&mut self) -> Option<Signal> {
        self.told.0.take()
    }

    /// Makes the next packet due at once.
    pub fn hurry(&mut self) {
        self.last_sent = None;
    }

    /// Takes in a datagram, and says whether it was authentic and new.
    pub fn receive(
        &mut self,
        now: Micros,
        datagram: &[u8],
        mut sinks: [Sink<'_>; 2],
        unreliable: &mut dyn FnMut(Unreliable<'_>),
    ) -> bool {
        let Some(mut frames) = self.open(datagram) else {
            return false;
        };
        self.last_heard = now;
        while let Ok((frame, rest)) = postcard::take_from_bytes(frames) {
            frames = rest;
            match frame {
                Frame::Unreliable(bytes) => unreliable(Unreliable::User(bytes)),
                Frame::Aside(bytes) => unreliable(Unreliable::Aside(bytes)),
                _ => self.take_frame(now, &frame, &mut sinks),
            }
        }
        true
    }

    fn open<'d>(&mut self, datagram: &'d [u8]) -> Option<&'d [u8]> {
        let &[0, low, high] = datagram.first_chunk()? else {
            return None;
        };
        let number = self.seen.unseen(u16::from_le_bytes([low, high]))?;
        let body = self
            .key
            .open(number << 1 | u64::from(!self.accepted), datagram)?;
        self.seen.insert(number);
        body.get(HEAD_BYTES..)
    }

    fn take_frame(&mut self, now: Micros, frame: &Frame<'_>, sinks: &mut [Sink<'_>; 2]) {
        match *frame {
            Frame::Bytes { side, at, bytes } => {
                if let Some(inflow) = &mut self.inflows[usize::from(side)] {
                    inflow.receive(at, bytes, &mut sinks[usize::from(side)]);
                }
            }
            Frame::Have { side, whole } => {
                if let Some(outflow) = &mut self.outflows[usize::from(side)] {
                    outflow.acknowledge(whole);
                }
            }
            Frame::AlsoHave { side, start, len } => {
                if let Some(outflow) = &mut self.outflows[usize::from(side)] {
                    outflow.acknowledge_run(start, start.saturating_add(len.into()));
                }
            }
            Frame::Ping(stamp) => self.owes_pong = Some((stamp, now)),
            Frame::Pong(stamp) => {
                self.measure((millis(now).wrapping_sub(stamp) as i16).max(0) as u64 * 1000)
            }
            Frame::Signal(count, signal) => {
                self.owes_heard = true;
                if count > self.told.1 {
                    self.told = (Some(signal), count);
                }
            }
            Frame::Heard(count) if count == self.telling.1 => self.telling.0 = None,
            Frame::Heard(_) | Frame::Unreliable(_) | Frame::Aside(_) => {}
        }
    }

    fn measure(&mut self, sample: u64) {
        let (mean, deviation) = self.timing.unwrap_or((sample, sample / 16));
        self.timing = Some((
            (mean * 7 + sample) / 8,
            (deviation * 7 + mean.abs_diff(sample)) / 8,
        ));
    }

    /// Writes the next packet, if one is due and the budget of `rate` bytes a second allows it.
    pub fn transmit(
        &mut self,
        now: Micros,
        (rate, timeout): (u32, Micros),
        sources: &[Source<'_>; 2],
        buffer: &mut [u8],
    ) -> Option<usize> {
        self.review(now);
        if !self.may_send(now, rate) || !self.is_due(now, timeout, sources) {
            return None;
        }
        let most = self.longest_packet((rate, timeout)).min(buffer.len());
        let mut packet = Packet {
            buffer: &mut buffer[..most],
            len: HEAD_BYTES,
        };
        self.put_control(now, &mut packet);
        for (lane, source) in sources.iter().enumerate() {
            if let (Some(outflow), None) = (&mut self.outflows[lane], self.telling.0) {
                packet.put_bytes(lane, source, outflow.take_overdue(packet.room() as u64));
                packet.put_bytes(
                    lane,
                    source,
                    outflow.take_latest(source, packet.room() as u64),
                );
            }
        }
        self.last_sent = Some(now);
        Some(self.seal(packet))
    }

    /// Writes a packet of one unreliable message, if the budget allows it. The message must leave
    /// 32 bytes of `buffer` free.
    pub fn transmit_unreliable(
        &mut self,
        now: Micros,
        rate: u32,
        bytes: &[u8],
        buffer: &mut [u8],
    ) -> Option<usize> {
        self.may_send(now, rate)
            .then(|| self.seal_alone(&Frame::Unreliable(bytes), buffer))
    }

    /// Whether less than `share` hundredths of the budget are being used.
    pub fn has_spare(&mut self, now: Micros, rate: u32, share: u32) -> bool {
        self.may_send(now, rate) && self.spare.refill(now, rate / 100 * share)
    }

    pub fn transmit_aside(&mut self, bytes: &[u8], buffer: &mut [u8]) -> usize {
        self.seal_alone(&Frame::Aside(bytes), buffer)
    }

    fn seal_alone(&mut self, frame: &Frame<'_>, buffer: &mut [u8]) -> usize {
        let mut packet = Packet {
            buffer,
            len: HEAD_BYTES,
        };
        packet.put(frame);
        self.seal(packet)
    }

    fn may_send(&mut self, now: Micros, rate: u32) -> bool {
        self.allowance.refill(now, self.eased(rate))
    }

    /// What is left of the budget of `rate` after backing off.
    fn eased(&self, rate: u32) -> u32 {
        let rate = Allowance::within(rate, MAX_DATAGRAM);
        (rate / 16 * (16 - self.backoff)).max(rate.min(2000))
    }

    /// At a low rate, full packets would be so far apart that losing a few would look like silence.
    pub fn longest_packet(&self, (rate, timeout): (u32, Micros)) -> usize {
        let bytes =
            u64::from(self.eased(rate)) * timeout.0 / (PACKETS_A_TIMEOUT * Micros::SECOND.0);
        bytes.clamp(MIN_DATAGRAM as u64, MAX_DATAGRAM as u64) as usize
    }

    /// Halves the rate after heavy loss, down to an eighth, and otherwise wins some back.
    fn review(&mut self, now: Micros) {
        let patience = self.slow_round_trip() + REGULAR + REGULAR;
        for outflow in self.outflows.iter_mut().flatten() {
            match outflow.review(now, patience) {
                Some(true) => self.backoff = (8 + self.backoff / 2).min(14),
                Some(false) => self.backoff = self.backoff.saturating_sub(2),
                None => {}
            }
        }
    }

    fn is_due(&self, now: Micros, timeout: Micros, sources: &[Source<'_>; 2]) -> bool {
        let Some(quiet) = self.last_sent.map(|sent| now - sent) else {
            return true;
        };
        let lanes = self
            .outflows
            .iter()
            .zip(sources)
            .filter(|_| !self.is_signalling());
        let mut lanes = lanes.filter_map(|(outflow, source)| Some((outflow.as_ref()?, source)));
        let owed: usize = self
            .inflows
            .iter()
            .flatten()
            .map(|inflow| inflow.owed)
            .sum();
        let urgent = owed > 2 * MAX_DATAGRAM
            || self.owes_heard
            || lanes
                .clone()
                .any(|(outflow, source)| outflow.is_urgent(source));
        let waiting = owed > 0
            || self.is_signalling()
            || lanes.any(|(outflow, source)| !outflow.is_idle(source));
        urgent
            || (waiting && quiet >= REGULAR)
            || quiet >= PING.min(Micros(timeout.0 / PACKETS_A_TIMEOUT))
    }

    fn put_control(&mut self, now: Micros, packet: &mut Packet<'_>) {
        if let ((Some(signal), count), false) = (self.telling, self.muted) {
            packet.put(&Frame::Signal(count, signal));
        }
        if core::mem::take(&mut self.owes_heard) {
            packet.put(&Frame::Heard(self.told.1));
        }
        if let Some((stamp, arrived)) = self.owes_pong.take() {
            packet.put(&Frame::Pong(stamp.wrapping_add(millis(now - arrived))));
        }
        if now >= self.next_ping {
            self.next_ping = now + self.timing.map_or(Micros::ZERO, |_| PING);
            packet.put(&Frame::Ping(millis(now)));
        }
        for (inflow, side) in self.inflows.iter_mut().zip([false, true]) {
            if let Some(inflow) = inflow.as_mut().filter(|inflow| inflow.owed > 0) {
                inflow.owed = 0;
                packet.put(&Frame::Have {
                    side,
                    whole: inflow.end(),
                });
                for &(start, end) in inflow.held.runs() {
                    packet.put(&Frame::AlsoHave {
                        side,
                        start,
                        len: (end - start) as u32,
                    });
                }
            }
        }
    }

    fn seal(&mut self, Packet { buffer, len }: Packet<'_>) -> usize {
        let [low, high] = (self.number as u16).to_le_bytes();
        buffer[..HEAD_BYTES].copy_from_slice(&[0, low, high]);
        let len = self
            .key
            .seal(self.number << 1 | u64::from(self.accepted), buffer, len);
        self.number += 1;
        self.allowance.spend(len);
        self.spare.spend_down_to(len, 4 * MAX_DATAGRAM);
        len
    }
}
