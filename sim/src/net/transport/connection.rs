//! Packets between two peers that have shaken hands.
//!
//! A packet is a zero byte, the low 16 bits of its number, chunks, and a tag. The tag also covers
//! the whole number and the direction, so that a packet cannot be replayed or reflected.

use core::ops::Range;

use rubblestep_hal::Micros;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::key::TAG_BYTES;
use super::pipe::{RecvPipe, SendPipe};
use super::{Key, MAX_DATAGRAM, MIN_DATAGRAM, RecvBuffer, SendBuffer, TokenBucket};
use crate::net::ring;

/// What a packet adds to an unreliable message, at most.
pub const UNRELIABLE_OVERHEAD: usize = 32;
const HEAD_BYTES: usize = 3;
/// More than a chunk's own fields take.
const CHUNK_BYTES: usize = 16;
/// The time between packets while there is something to send that is not urgent. It is a little
/// under three ticks at 60 Hz, and one at 20.
const REGULAR: Micros = Micros::from_millis(45);
const PING: Micros = Micros::from_millis(250);
/// At least so many packets are sent within one timeout, so that loss does not look like silence.
const PACKETS_A_TIMEOUT: u64 = 24;
/// Background messages fill this percentage of the send rate. The rest is for bursts in the pipes,
/// and for datagrams that jitter brings together.
const BACKGROUND_SHARE: u32 = 85;

/// What an endpoint's connections have in common.
#[derive(Clone, Copy, Debug)]
pub struct Params {
    pub key: Key,
    /// The most bytes sent in any second.
    pub send_rate: u32,
    pub timeout: Micros,
}

/// What a signal must be.
pub trait Wire: Copy + Serialize + DeserializeOwned {}

impl<S: Copy + Serialize + DeserializeOwned> Wire for S {}

/// One of the two pipes in each direction. The first has the first claim on a packet's space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pipe {
    First,
    Second,
}

/// The kind of an unreliable message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Normal,
    /// Sent only with the part of the send rate that nothing else has used.
    Background,
}

#[derive(Debug, Serialize, Deserialize)]
enum Chunk<'a, S> {
    /// Bytes of a pipe, and their offset.
    Data(Pipe, u64, &'a [u8]),
    /// Everything before this offset has arrived.
    Ack(Pipe, u64),
    /// So has the run with this start and length.
    SelectiveAck(Pipe, u64, u32),
    /// The sender's clock in milliseconds. It comes back with the time that it was held added.
    Ping(u16),
    Pong(u16),
    /// A signal behind its sequence number.
    Signal(u8, S),
    SignalAck(u8),
    Normal(&'a [u8]),
    Background(&'a [u8]),
}

struct Packet<'b> {
    buffer: &'b mut [u8],
    len: usize,
}

impl<'b> Packet<'b> {
    fn new(buffer: &'b mut [u8]) -> Self {
        let len = HEAD_BYTES;
        Self { buffer, len }
    }

    /// How many bytes one more `Data` chunk can hold.
    fn space(&self) -> u64 {
        (self.buffer.len() - TAG_BYTES - self.len).saturating_sub(CHUNK_BYTES) as u64
    }

    /// Leaves out a chunk that does not fit, which is no worse than losing it.
    fn put<S: Serialize>(&mut self, chunk: &Chunk<'_, S>) {
        let end = self.buffer.len() - TAG_BYTES;
        let written = postcard::to_slice(chunk, &mut self.buffer[self.len..end]);
        self.len += written.map_or(0, |it| it.len());
    }

    fn put_data<S: Serialize>(&mut self, pipe: Pipe, from: &SendBuffer<'_>, range: Range<u64>) {
        if !range.is_empty() {
            let bytes = &mut [0; MAX_DATAGRAM][..(range.end - range.start) as usize];
            ring::read(from.ring, range.start + from.shift, bytes);
            self.put::<S>(&Chunk::Data(pipe, range.start, bytes));
        }
    }
}

/// The packet numbers that have arrived: the highest, and a bit for it and each of the 63 before.
#[derive(Clone, Copy, Debug, Default)]
struct ReplayWindow {
    highest: u64,
    bits: u64,
}

impl ReplayWindow {
    /// The nearest number with those low bits, unless it is too old or has arrived before.
    fn expand(&self, low: u16) -> Option<u64> {
        let ahead = low.wrapping_sub(self.highest as u16) as i16;
        let is_new = ahead > 0 || (ahead > -64 && self.bits >> -ahead & 1 == 0);
        (self.highest.checked_add_signed(ahead.into())).filter(|_| is_new)
    }

    fn insert(&mut self, number: u64) {
        if number > self.highest {
            self.bits = self.bits.unbounded_shl((number - self.highest) as u32);
            self.highest = number;
        }
        self.bits |= 1 << (self.highest - number);
    }
}

/// One end of a connection. A signal of type `S` says what the pipes are to carry: it is repeated
/// until it is acknowledged, and the pipes send nothing until then.
#[derive(Debug)]
pub struct Connection<S> {
    params: Params,
    /// Whether this end is the listener's.
    accepted: bool,
    next_number: u64,
    replay: ReplayWindow,
    send: [Option<SendPipe>; 2],
    recv: [Option<RecvPipe>; 2],
    /// The latest signal each way, until it is acknowledged or taken, and its sequence number.
    signal_out: (Option<S>, u8),
    signal_in: (Option<S>, u8),
    /// The outgoing signal, and so the pipes behind it, are held back for now.
    held: bool,
    /// The other end is known to have gone.
    closed: bool,
    owes_signal_ack: bool,
    owes_pong: Option<(u16, Micros)>,
    next_ping: Micros,
    last_sent: Option<Micros>,
    last_received: Micros,
    /// The smoothed round trip and its mean deviation, in microseconds.
    rtt: Option<(u64, u64)>,
    bucket: TokenBucket,
    /// Counts the same bytes against the lower rate for background messages.
    background: TokenBucket,
    /// Sixteenths of the send rate that are given up because of loss.
    backoff: u32,
}

fn millis(time: Micros) -> u16 {
    (time.0 / 1000) as u16
}

impl<S: Wire> Connection<S> {
    pub(super) fn new(params: Params, accepted: bool, now: Micros) -> Self {
        Self {
            params,
            accepted,
            next_number: 0,
            replay: ReplayWindow::default(),
            send: [None, None],
            recv: [None, None],
            signal_out: (None, 0),
            signal_in: (None, 0),
            held: false,
            closed: false,
            owes_signal_ack: false,
            owes_pong: None,
            next_ping: now,
            last_sent: None,
            last_received: now,
            rtt: None,
            bucket: TokenBucket::default(),
            background: TokenBucket::default(),
            backoff: 0,
        }
    }

    /// Starts to send a pipe from that offset, or with none stops.
    pub fn send_from(&mut self, pipe: Pipe, offset: Option<u64>) {
        self.send[pipe as usize] = offset.map(SendPipe::new);
    }

    /// Starts to receive a pipe from that offset, or with none stops.
    pub fn receive_from(&mut self, pipe: Pipe, offset: Option<u64>) {
        self.recv[pipe as usize] = offset.map(RecvPipe::new);
    }

    /// A bulk pipe repeats little, which saves bytes and costs a round trip now and then.
    pub fn set_bulk(&mut self, pipe: Pipe, bulk: bool) {
        if let Some(pipe) = &mut self.send[pipe as usize] {
            pipe.set_bulk(bulk);
        }
    }

    /// The offset before which the other end has everything, if the pipe is being sent.
    pub fn acked(&self, pipe: Pipe) -> Option<u64> {
        Some(self.send[pipe as usize].as_ref()?.acked.end)
    }

    /// The offset before which everything has arrived, if the pipe is being received.
    pub fn received(&self, pipe: Pipe) -> Option<u64> {
        Some(self.recv[pipe as usize].as_ref()?.received.end)
    }

    /// Stops sending both pipes, and makes a packet due at once.
    pub fn finish(&mut self) {
        (self.send, self.last_sent) = ([None, None], None);
    }

    /// Takes the other end to have gone, with no wait for the timeout.
    pub fn close(&mut self) {
        self.closed = true;
    }

    pub fn has_timed_out(&self, now: Micros) -> bool {
        self.closed || now - self.last_received > self.params.timeout
    }

    pub fn round_trip(&self) -> Micros {
        Micros(self.rtt.map_or(0, |(mean, _)| mean))
    }

    /// A time that few round trips exceed.
    pub fn slow_round_trip(&self) -> Micros {
        Micros(self.rtt.map_or(200_000, |(mean, spread)| mean + 2 * spread))
    }

    /// Replaces any signal that has not been acknowledged yet.
    pub fn signal(&mut self, signal: S) {
        self.signal_out = (Some(signal), self.signal_out.1 + 1);
        self.hold_signal(false);
    }

    /// Holds the signal back or lets it go. Either way a packet is due at once.
    pub fn hold_signal(&mut self, held: bool) {
        (self.held, self.last_sent) = (held, None);
    }

    pub fn is_held(&self) -> bool {
        self.held
    }

    pub fn is_signalling(&self) -> bool {
        self.signal_out.0.is_some()
    }

    pub fn take_signal(&mut self) -> Option<S> {
        self.signal_in.0.take()
    }

    /// Takes in a datagram, and says whether it was authentic and new.
    pub fn receive(
        &mut self,
        now: Micros,
        datagram: &[u8],
        mut buffers: [RecvBuffer<'_>; 2],
        unreliable: &mut dyn FnMut(Channel, &[u8]),
    ) -> bool {
        let Some(mut chunks) = self.open(datagram) else {
            return false;
        };
        self.last_received = now;
        while let Ok((chunk, rest)) = postcard::take_from_bytes(chunks) {
            chunks = rest;
            match chunk {
                Chunk::Data(pipe, at, bytes) => {
                    if let Some(recv) = &mut self.recv[pipe as usize] {
                        recv.receive(at, bytes, &mut buffers[pipe as usize]);
                    }
                }
                Chunk::Normal(bytes) => unreliable(Channel::Normal, bytes),
                Chunk::Background(bytes) => unreliable(Channel::Background, bytes),
                _ => self.handle_control(now, chunk),
            }
        }
        true
    }

    fn open<'d>(&mut self, datagram: &'d [u8]) -> Option<&'d [u8]> {
        let &[0, low, high] = datagram.first_chunk()? else {
            return None;
        };
        let number = self.replay.expand(u16::from_le_bytes([low, high]))?;
        let context = number << 1 | u64::from(!self.accepted);
        let body = self.params.key.open(context, datagram)?;
        self.replay.insert(number);
        body.get(HEAD_BYTES..)
    }

    fn handle_control(&mut self, now: Micros, chunk: Chunk<'_, S>) {
        match chunk {
            Chunk::Ack(pipe, end) if let Some(send) = &mut self.send[pipe as usize] => {
                send.ack(end)
            }
            Chunk::SelectiveAck(pipe, at, len) if let Some(it) = &mut self.send[pipe as usize] => {
                it.selective_ack(at, at.saturating_add(len.into()))
            }
            Chunk::Ping(stamp) => self.owes_pong = Some((stamp, now)),
            Chunk::Pong(stamp) => {
                let sample = (millis(now).wrapping_sub(stamp) as i16).max(0) as u64 * 1000;
                let (mean, spread) = self.rtt.unwrap_or((sample, sample / 16));
                let spread = (spread * 7 + mean.abs_diff(sample)) / 8;
                self.rtt = Some(((mean * 7 + sample) / 8, spread));
            }
            Chunk::Signal(number, signal) => {
                self.owes_signal_ack = true;
                if number > self.signal_in.1 {
                    self.signal_in = (Some(signal), number);
                }
            }
            Chunk::SignalAck(number) if number == self.signal_out.1 => self.signal_out.0 = None,
            _ => {}
        }
    }

    /// Writes the next packet to `out`, if one is due and the send rate allows it.
    pub fn transmit(
        &mut self,
        now: Micros,
        from: [SendBuffer; 2],
        out: &mut [u8],
    ) -> Option<usize> {
        self.detect_loss(now);
        if !self.may_send(now) || !self.is_due(now, &from) {
            return None;
        }
        let most = self.longest_packet().min(out.len());
        let mut packet = Packet::new(&mut out[..most]);
        self.put_control(now, &mut packet);
        for (pipe, from) in [Pipe::First, Pipe::Second].into_iter().zip(&from) {
            if let (Some(send), None) = (&mut self.send[pipe as usize], self.signal_out.0) {
                packet.put_data::<S>(pipe, from, send.take_lost(packet.space()));
                packet.put_data::<S>(pipe, from, send.take_latest(from, packet.space()));
            }
        }
        self.last_sent = Some(now);
        Some(self.seal(packet))
    }

    /// Writes a packet of one unreliable message, if it fits and the send rate allows it.
    pub fn transmit_normal(&mut self, now: Micros, bytes: &[u8], out: &mut [u8]) -> Option<usize> {
        (bytes.len() + UNRELIABLE_OVERHEAD <= out.len() && self.may_send(now))
            .then(|| self.seal_alone(&Chunk::Normal(bytes), out))
    }

    /// If there is rate to spare, lets `write` make a message and give its length, or 0 for none.
    pub fn transmit_background(
        &mut self,
        now: Micros,
        out: &mut [u8],
        write: impl FnOnce(&mut [u8]) -> usize,
    ) -> Option<usize> {
        let space = self.longest_packet().min(out.len()) - UNRELIABLE_OVERHEAD;
        let (message, rate) = (&mut [0; MAX_DATAGRAM][..space], self.params.send_rate / 100);
        let spare = self.may_send(now) && self.background.refill(now, rate * BACKGROUND_SHARE);
        let len = spare.then(|| write(message)).filter(|&len| len > 0)?;
        Some(self.seal_alone(&Chunk::Background(&message[..len]), out))
    }

    fn seal_alone(&mut self, chunk: &Chunk<'_, S>, out: &mut [u8]) -> usize {
        let mut packet = Packet::new(out);
        packet.put(chunk);
        self.seal(packet)
    }

    fn may_send(&mut self, now: Micros) -> bool {
        self.bucket.refill(now, self.rate())
    }

    /// The send rate after backing off.
    fn rate(&self) -> u32 {
        let rate = TokenBucket::within(self.params.send_rate, MAX_DATAGRAM);
        (rate / 16 * (16 - self.backoff)).max(rate.min(2000))
    }

    /// At a low rate packets are kept small, so that enough of them fit in a timeout.
    fn longest_packet(&self) -> usize {
        let bytes = u64::from(self.rate()) * self.params.timeout.0;
        let bytes = bytes / (PACKETS_A_TIMEOUT * Micros::SECOND.0);
        bytes.clamp(MIN_DATAGRAM as u64, MAX_DATAGRAM as u64) as usize
    }

    /// Halves the rate after heavy loss, down to an eighth, and otherwise wins an eighth back.
    fn detect_loss(&mut self, now: Micros) {
        let patience = self.slow_round_trip() + REGULAR + REGULAR;
        for pipe in self.send.iter_mut().flatten() {
            match pipe.detect_loss(now, patience) {
                Some(true) => self.backoff = (8 + self.backoff / 2).min(14),
                Some(false) => self.backoff = self.backoff.saturating_sub(2),
                None => {}
            }
        }
    }

    fn is_due(&self, now: Micros, from: &[SendBuffer<'_>; 2]) -> bool {
        let unacked: usize = self.recv.iter().flatten().map(|it| it.unacked).sum();
        let mut urgent = unacked > 2 * MAX_DATAGRAM || self.owes_signal_ack;
        let mut waiting = unacked > 0 || self.is_signalling();
        for (pipe, from) in self.send.iter().zip(from) {
            if let (Some(pipe), None) = (pipe, self.signal_out.0) {
                urgent |= pipe.is_urgent(from);
                waiting |= pipe.acked.end < from.end;
            }
        }
        let keep_alive = PING.min(Micros(self.params.timeout.0 / PACKETS_A_TIMEOUT));
        let quiet = self.last_sent.map(|sent| now - sent);
        urgent || quiet.is_none_or(|quiet| (waiting && quiet >= REGULAR) || quiet >= keep_alive)
    }

    fn put_control(&mut self, now: Micros, packet: &mut Packet<'_>) {
        let mut put = |chunk: Chunk<'_, S>| packet.put(&chunk);
        if let ((Some(signal), number), false) = (self.signal_out, self.held) {
            put(Chunk::Signal(number, signal));
        }
        if core::mem::take(&mut self.owes_signal_ack) {
            put(Chunk::SignalAck(self.signal_in.1));
        }
        if let Some((stamp, arrived)) = self.owes_pong.take() {
            put(Chunk::Pong(stamp.wrapping_add(millis(now - arrived))));
        }
        if now >= self.next_ping {
            self.next_ping = now + self.rtt.map_or(Micros::ZERO, |_| PING);
            put(Chunk::Ping(millis(now)));
        }
        for (recv, pipe) in self.recv.iter_mut().zip([Pipe::First, Pipe::Second]) {
            if let Some(recv) = recv.as_mut().filter(|recv| recv.unacked > 0) {
                recv.unacked = 0;
                put(Chunk::Ack(pipe, recv.received.end));
                for &(start, end) in &recv.received.runs {
                    put(Chunk::SelectiveAck(pipe, start, (end - start) as u32));
                }
            }
        }
    }

    fn seal(&mut self, Packet { buffer, len }: Packet<'_>) -> usize {
        let [low, high] = (self.next_number as u16).to_le_bytes();
        buffer[..HEAD_BYTES].copy_from_slice(&[0, low, high]);
        let context = self.next_number << 1 | u64::from(self.accepted);
        let len = self.params.key.seal(context, buffer, len);
        self.next_number += 1;
        self.bucket.spend(len);
        self.background.spend_down_to(len, 4 * MAX_DATAGRAM);
        len
    }
}
