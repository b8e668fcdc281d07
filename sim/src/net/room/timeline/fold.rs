//! Folding the stream into the state, the same way on the owner and on everyone else.

use rubblestep_core::store::Slice;

use super::prediction::digest;
use super::{Timeline, note_ejection};
use crate::net::entry::LogEntry;
use crate::net::hooks::Hooks;
use crate::net::ring::{Malformed, RECORD_BYTES};
use crate::net::room::On;
use crate::net::{Effect, End, Event, PeerId, Replica, Step};

/// A peer that is catching up confirms no more frames in one update, so that it keeps sending acks.
const FRAMES_AT_ONCE: usize = 64;

impl<R: Replica> Timeline<'_, R> {
    /// On the owner: adds an entry to the stream, and applies it.
    pub fn append(&mut self, entry: &LogEntry<'_>, on: On<'_, R>) {
        // An owner that has left still ends its last frame.
        if self.has_ended() && *entry != LogEntry::Idle {
            return;
        }
        let next = self.log.append(entry);
        let accepted = self.confirm_entry(entry, next, true, on);
        debug_assert!(
            accepted.is_ok(),
            "the owner orders only what the roster allows"
        );
        if accepted != Ok(true) && entry.is_action() && self.only_owner_simulates() {
            self.roster.lineage.index = self.log.append(&LogEntry::Refused);
        }
    }

    /// On the owner: ends the open frame, if there is one, so that it can be sent.
    pub fn close_frame(&mut self, on: On<'_, R>) {
        if self.log.whole < self.log.end {
            self.append(&LogEntry::Idle, on);
        }
    }

    /// On the owner: puts its latest hash in the stream, and says whether it had one.
    pub fn publish_hash(&mut self, on: On<'_, R>) -> bool {
        let hash = self.detector.take_short_hash();
        (hash.map(|hash| self.append(&LogEntry::Check(hash), on))).is_some()
    }

    /// Applies whole frames of a stream that has arrived up to `received`, but none after `stop`.
    pub fn confirm_frames(&mut self, received: u64, stop: u64, on: On<'_, R>) {
        if !self.valid {
            return;
        }
        let mut outcome = self.log.scan(received);
        let pace = self.focusing.as_ref().map(|it| it.pace);
        let last_tick = pace.map_or(u64::MAX, |pace| pace(self));
        for _ in 0..FRAMES_AT_ONCE {
            let is_due = self.index() < stop.min(self.log.whole) && self.roster.tick < last_tick;
            if outcome.is_ok() && self.can_confirm() && is_due {
                outcome = self.confirm_frame(on);
            }
        }
        if outcome.is_err() {
            self.end(End::Malformed, on);
        }
    }

    fn can_confirm(&self) -> bool {
        self.valid && !self.has_ended()
    }

    /// A frame that was predicted rightly has been simulated already, and is not simulated again.
    fn confirm_frame(&mut self, on: On<'_, R>) -> Result<(), Malformed> {
        let tick = self.roster.tick;
        let inputs = self.frame_inputs().filter(|_| self.events.has_all_of(tick));
        let prediction = inputs.and_then(|inputs| self.mode.predictions()?.pop_if_right(inputs));
        if prediction.is_none() {
            self.rewind(on);
        }
        let buffer = &mut [0; RECORD_BYTES];
        while self.can_confirm() {
            let (entry, next) = self.log.read(self.index(), buffer).ok_or(Malformed)?;
            self.confirm_entry(&entry, next, prediction.is_none(), on)?;
            if entry.ends_frame() {
                break;
            }
        }
        if let Some(prediction) = prediction {
            self.events.confirm_tick(tick, on);
            self.note_hash(prediction.hash, on);
        }
        Ok(())
    }

    /// The digest of the next frame, if it is a tick with nothing but inputs. Hashes and pieces of
    /// large actions change no state, and do not count.
    fn frame_inputs(&self) -> Option<u64> {
        let (mut at, mut inputs, buffer) = (self.index(), 0, &mut [0; RECORD_BYTES]);
        loop {
            let entry;
            (entry, at) = self.log.read(at, buffer)?;
            match entry {
                LogEntry::Tick => return Some(inputs),
                LogEntry::Input(_, player, bytes) => inputs = digest(inputs, player, bytes),
                LogEntry::Piece(..) | LogEntry::Check(_) => {}
                _ => return None,
            }
        }
    }

    /// Applies the entry that ends at `next`, and says whether the game accepted it.
    fn confirm_entry(
        &mut self,
        entry: &LogEntry<'_>,
        next: u64,
        simulate: bool,
        on: On<'_, R>,
    ) -> Result<bool, Malformed> {
        self.roster.apply(entry, next)?;
        let mut accepted = match (entry.step(), *entry) {
            (Some(step), _) => self.confirm_step(step, simulate, on),
            (None, LogEntry::Large(peer)) => self.confirm_large(peer, on),
            _ => true,
        };
        if let Some(peer) = entry.sender().filter(|_| entry.is_action()) {
            // The owner itself finds no refusal here: it appends one only after this returns.
            accepted &= !(self.only_owner_simulates() && self.log.is_refusal_at(next));
            self.roster.note_outcome(peer, accepted);
        }
        let me = self.me();
        match *entry {
            LogEntry::Tick if !self.has_warned_of_rate => self.check_rate(on),
            LogEntry::Leave(peer, why) if Some(peer) == me => self.end(End::Left(why), on),
            LogEntry::Epoch(..) => self.settle_requests(on),
            LogEntry::Check(hash) if !self.is_owner() => self.compare_hash(hash, on),
            LogEntry::Differs(peer, tick) if Some(peer) != me => on(Event::Desync { peer, tick }),
            LogEntry::Pause(true) | LogEntry::Hash if self.roster.hash_interval != 0 => {
                let hash = self.replica.hash_of(|_| true);
                self.note_hash(Some(hash), on);
            }
            _ if me.is_some() && entry.sender() == me => self.settle_requests(on),
            _ => {}
        }
        Ok(accepted)
    }

    fn confirm_step(&mut self, step: Step<'_>, simulate: bool, on: On<'_, R>) -> bool {
        on(Event::Confirmed(step));
        let owning = self.is_owner();
        if !owning {
            self.recorder.note_step(step);
        }
        // A hybrid owner's output describes changes that it has made already.
        if !simulate || (owning && matches!(step, Step::Output(_))) {
            return true;
        }
        let accepted = self.replica.apply(step, &mut |effect| match effect {
            Effect::Event(event) => self.events.confirm(event, on),
            Effect::Eject(peer) if owning => note_ejection(&mut self.ejected, &self.roster, peer),
            Effect::Eject(_) => {}
        });
        if step == Step::Tick {
            let tick = self.roster.tick;
            if !owning && self.detector.differs.is_none() {
                self.recorder.note_tick(&mut self.replica, tick);
            }
            let hash = (self.roster.is_checked(tick)).then(|| self.replica.hash_of(|_| true));
            self.note_hash(hash, on);
        }
        accepted
    }

    fn check_rate(&mut self, on: On<'_, R>) {
        let room = self.roster.tick_rate.into();
        if let Some(world) = self.replica.hooks().step_rate().filter(|&it| it != room) {
            self.has_warned_of_rate = true;
            on(Event::TickRatesDiffer { room, world });
        }
    }

    fn confirm_large(&mut self, peer: PeerId, on: On<'_, R>) -> bool {
        let mut bytes = core::mem::replace(&mut self.assembly, Slice::Borrowed(&mut []));
        let from = (self.roster.member_mut(peer)).and_then(|it| it.large_from.take());
        let len = from.and_then(|from| self.log.assemble(peer, from..self.index(), &mut bytes));
        let accepted =
            len.is_some_and(|len| self.confirm_step(Step::Action(peer, &bytes[..len]), true, on));
        self.assembly = bytes;
        accepted
    }

    /// Brings this peer's requests up to date with the roster.
    pub(super) fn settle_requests(&mut self, on: On<'_, R>) {
        if let Some(member) = self.me().and_then(|me| self.roster.member(me)) {
            self.requests.settle(member, on);
        }
        self.requests.enter_epoch(self.roster.lineage.epoch(), on);
    }

    /// Takes the hash of the confirmed state, if that was hashed.
    fn note_hash(&mut self, hash: Option<u64>, on: On<'_, R>) {
        let (Some(hash), tick) = (hash, self.roster.tick) else {
            return;
        };
        // A hybrid owner whose output lags has a state that is ahead of the stream's.
        self.detector.latest = (!self.has_output()).then_some((tick, hash));
        // Predictions start only from a state that can be hashed, so having any settles that.
        match self
            .detector
            .latest
            .map(|_| self.is_predicting() || self.replica.hooks().is_hashable())
        {
            Some(true) => on(Event::Hashed { tick, hash }),
            Some(false) => on(Event::Unhashed { tick }),
            None => {}
        }
    }

    fn compare_hash(&mut self, theirs: [u8; 4], on: On<'_, R>) {
        match (self.detector.compare(theirs, &self.stats), self.me()) {
            (Some(Ok(tick)), _) => self.recorder.note_agreement(tick),
            (Some(Err(tick)), Some(peer)) => {
                self.stats.desync_found_tick.get_or_insert(self.roster.tick);
                on(Event::Desync { peer, tick });
            }
            _ => {}
        }
    }
}
