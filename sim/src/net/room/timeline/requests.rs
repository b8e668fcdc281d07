//! This peer's inputs, actions and wish to leave, from when they are made until they are seen in the
//! stream. They are sent from here, and predicted from here again after each rewind.

use lz4_flex::block::{compress_into, get_maximum_output_size};
use rubblestep_core::store::Slice;

use super::events::Emit;
use crate::net::entry::{LogEntry, PIECE_BYTES, Request, decode};
use crate::net::ring::{self, RECORD_BYTES, RecordBuffer};
use crate::net::roster::Member;
use crate::net::transport::SendBuffer;
use crate::net::{
    ActionId, Capacity, Departure, Event, INPUT_BYTES, MAX_PLAYERS, Outcome, PeerId, Players,
    RoomError, Step,
};

/// How many bytes of a large action to try to pack into one piece. The last always fits.
const PIECE_TRIES: [usize; 3] = [4096, 2048, 896];
/// The most unsettled actions of one peer: the roster keeps one outcome bit for each.
const MAX_UNSETTLED: u64 = 64;

/// An action that travels in pieces. It lies in the draft buffer until it is settled.
#[derive(Clone, Copy)]
struct LargeAction {
    len: usize,
    tick: u64,
    /// How much has been queued, or `None` once its closing entry has been too.
    queued: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Quitting {
    #[default]
    No,
    Wanted,
    Queued,
}

rubblestep_core::carved! {
    pub struct Requests<'a>(capacity: &Capacity) {
        ring: Slice<'a, u8> = (capacity.queue_bytes),
        draft: Slice<'a, u8> = (capacity.action_bytes),
        ..
        pub start: u64,
        end: u64,
        large: Option<LargeAction>,
        /// Each local player's latest input, and whether that has been queued.
        inputs: [Option<(heapless::Vec<u8, INPUT_BYTES, u8>, bool)>; MAX_PLAYERS],
        quitting: Quitting,
        /// Counts of actions.
        pub issued: u64,
        announced: u64,
        settled: u64,
        /// The requests before this offset have been reported as `Event::Sent`.
        announced_end: u64,
        /// The roster's counts of this peer's requests and actions, when they were last looked at.
        ordered_requests: u32,
        ordered_actions: u32,
        /// The epoch whose owner the requests are meant for.
        epoch: u64,
    }
}

impl Requests<'_> {
    pub fn unsettled(&self) -> u64 {
        self.issued - self.settled
    }

    pub fn quit(&mut self) {
        if self.quitting == Quitting::No {
            self.quitting = Quitting::Wanted;
        }
    }

    pub fn stay(&mut self) {
        self.quitting = Quitting::No;
    }

    /// Whether its leaving may have been ordered.
    pub fn has_quit(&self) -> bool {
        self.quitting == Quitting::Queued
    }

    pub fn inputs(&self) -> impl Iterator<Item = Option<&[u8]>> {
        (self.inputs.iter()).map(|it| it.as_ref().map(|it| it.0.as_slice()))
    }

    pub fn set_input(&mut self, local: u8, bytes: &[u8]) -> Result<(), RoomError> {
        let input = &mut self.inputs[usize::from(local)];
        if input.as_ref().is_none_or(|it| it.0 != bytes) {
            *input = Some((bytes.try_into().map_err(|_| RoomError::TooLong)?, false));
        }
        Ok(())
    }

    /// `encode` writes the action to a buffer, and gives its length.
    pub fn issue(
        &mut self,
        me: PeerId,
        tick: u64,
        encode: impl FnOnce(&mut [u8]) -> Result<usize, RoomError>,
    ) -> Result<ActionId, RoomError> {
        if self.has_quit() {
            return Err(RoomError::NotConnected);
        } else if self.large.is_some() || self.unsettled() >= MAX_UNSETTLED {
            return Err(RoomError::Busy);
        }
        let (len, queued) = (encode(&mut self.draft)?, Some(0));
        if let Some(bytes) = [0; PIECE_BYTES].get_mut(..len) {
            bytes.copy_from_slice(&self.draft[..len]);
            if !self.push(tick, LogEntry::Action(me, bytes)) {
                return Err(RoomError::Busy);
            }
        } else {
            self.large = Some(LargeAction { len, tick, queued });
        }
        self.issued += 1;
        Ok(ActionId(self.issued - 1))
    }

    /// The unsettled large action's tick and bytes.
    pub fn large_action(&self) -> Option<(u64, &[u8])> {
        self.large.map(|it| (it.tick, &self.draft[..it.len]))
    }

    /// Queues a request if it fits. The last quarter of the ring is kept for inputs.
    fn push(&mut self, tick: u64, entry: LogEntry<'_>) -> bool {
        let buffer = &mut [0; RECORD_BYTES];
        let record = ring::encode(&(tick, entry), buffer);
        let quarters = 3 + u64::from(matches!(entry, LogEntry::Input(..)));
        let end = self.end + record.len() as u64;
        let fits = end - self.start <= self.ring.len() as u64 * quarters / 4;
        if fits {
            ring::write(&mut self.ring, self.end, record);
            self.end = end;
        }
        fits
    }

    /// The first request that is not before `at`, and the offset after it.
    pub fn read<'b>(&self, at: u64, buffer: &'b mut RecordBuffer) -> Option<(Request<'b>, u64)> {
        let record = ring::record(&self.ring, at.max(self.start)..self.end, buffer).transpose()?;
        let request = record.and_then(|(body, next)| Ok((decode(body)?, next)));
        debug_assert!(request.is_ok(), "this peer wrote it");
        request.ok()
    }

    pub fn send_buffer(&self, from: u64) -> SendBuffer<'_> {
        SendBuffer::new(&self.ring, from..self.end)
    }

    /// Queues what has waited for an update: changed inputs for `tick`, pieces, and leaving.
    #[inline(never)]
    pub fn flush<E>(&mut self, me: PeerId, players: Players, tick: u64, on: Emit<'_, E>) {
        if self.has_quit() {
            return;
        }
        self.queue_inputs(me, players, tick);
        self.announce(me, on);
        self.queue_pieces(me);
        let may_leave = self.quitting == Quitting::Wanted && self.large.is_none();
        if may_leave && self.push(0, LogEntry::Leave(me, Departure::Quit)) {
            self.quitting = Quitting::Queued;
        }
    }

    /// Queues the inputs that have changed, for `tick`.
    #[inline(never)]
    pub fn queue_inputs(&mut self, me: PeerId, players: Players, tick: u64) {
        for (local, player) in players.iter().enumerate() {
            if !self.has_quit()
                && let Some((bytes, _)) = self.inputs[local].take_if(|it| !it.1)
            {
                let queued = self.push(tick, LogEntry::Input(me, player, &bytes));
                self.inputs[local] = Some((bytes, queued));
            }
        }
    }

    fn announce<E>(&mut self, me: PeerId, on: Emit<'_, E>) {
        let buffer = &mut [0; RECORD_BYTES];
        while let Some(((_, entry), next)) = self.read(self.announced_end, buffer) {
            self.announced_end = next;
            self.announced += u64::from(matches!(entry, LogEntry::Action(..)));
            if let Some(step @ (Step::Input(..) | Step::Action(..))) = entry.step() {
                on(Event::Sent(step));
            }
        }
        if let Some((_, bytes)) = self.large_action().filter(|_| self.announced < self.issued) {
            on(Event::Sent(Step::Action(me, bytes)));
            self.announced = self.issued;
        }
    }

    /// Pieces fill no more than half the ring, so that an input never waits behind more than that.
    fn queue_pieces(&mut self, me: PeerId) {
        while let Some(large) = self.large
            && let Some(done) = large.queued
            && self.end - self.start <= (self.ring.len() / 2 - RECORD_BYTES) as u64
        {
            let buffer = &mut [0; get_maximum_output_size(PIECE_TRIES[0])];
            let (taken, len) = pack_piece(&self.draft[done..large.len], buffer);
            let entry = match taken {
                0 => LogEntry::Large(me),
                _ => LogEntry::Piece(me, done == 0, &buffer[..len]),
            };
            if !self.push(0, entry) {
                return;
            }
            let queued = (taken > 0).then_some(done + taken);
            self.large = Some(LargeAction { queued, ..large });
        }
    }

    /// Drops the requests that `member` shows to have been ordered, and tells how its actions ended.
    pub fn settle<E>(&mut self, member: &Member, on: Emit<'_, E>) {
        let buffer = &mut [0; RECORD_BYTES];
        while self.ordered_requests != member.requests
            && let Some(((_, entry), next)) = self.read(self.start, buffer)
        {
            (self.start, self.ordered_requests) = (next, self.ordered_requests.wrapping_add(1));
            if entry.is_action() {
                self.ordered_actions = self.ordered_actions.wrapping_add(1);
                let age = member.actions.wrapping_sub(self.ordered_actions);
                self.large.take_if(|_| matches!(entry, LogEntry::Large(_)));
                match member.outcomes.unbounded_shr(age) & 1 {
                    1 => self.conclude(Outcome::Committed, on),
                    _ => self.conclude(Outcome::Refused, on),
                }
            }
        }
    }

    fn conclude<E>(&mut self, outcome: Outcome, on: Emit<'_, E>) {
        on(Event::Settled(ActionId(self.settled), outcome));
        self.settled += 1;
    }

    /// The requests that a new epoch began without are lost.
    pub fn enter_epoch<E>(&mut self, epoch: u64, on: Emit<'_, E>) {
        if core::mem::replace(&mut self.epoch, epoch) != epoch {
            self.lose_all(on);
        }
    }

    pub fn forget_room<E>(&mut self, on: Emit<'_, E>) {
        self.lose_all(on);
        (self.ordered_requests, self.ordered_actions) = (0, 0);
    }

    /// Gives up all that is on its way. Inputs and a wish to leave will be queued again.
    pub fn lose_all<E>(&mut self, on: Emit<'_, E>) {
        while self.unsettled() > 0 {
            self.conclude(Outcome::Lost, on);
        }
        (self.start, self.large, self.announced) = (self.end, None, self.issued);
        if self.has_quit() {
            self.quitting = Quitting::Wanted;
        }
        self.inputs.iter_mut().flatten().for_each(|it| it.1 = false);
    }

    pub fn check_invariants(&self) {
        assert!(self.start <= self.end && self.end - self.start <= self.ring.len() as u64);
        assert!(self.unsettled() <= MAX_UNSETTLED && self.announced <= self.issued);
        assert!(
            self.large.is_none() || self.unsettled() > 0,
            "a large action is an unsettled one"
        );
    }
}

/// Packs as much of the start of `rest` as fits in a piece, and gives the sizes before and after.
fn pack_piece(rest: &[u8], buffer: &mut [u8]) -> (usize, usize) {
    let packed = PIECE_TRIES.into_iter().find_map(|most| {
        let taken = most.min(rest.len());
        let len = compress_into(&rest[..taken], buffer).ok()?;
        (len <= PIECE_BYTES).then_some((taken, len))
    });
    debug_assert!(packed.is_some(), "the last try always fits");
    packed.unwrap_or_default()
}
