//! Folding the stream into the state, the same way on the owner and on everyone else.

use rubblestep_core::store::Slice;

use super::guess::digest;
use super::{On, Role, Room};
use crate::net::entry::{Entry, RECORD_BYTES};
use crate::net::ring::Malformed;
use crate::net::{Address, Departure, Effect, End, Event, PeerId, Replica, Step};

/// A peer that is catching up does no more in one update, so that it keeps talking.
const FRAMES_AT_ONCE: usize = 64;

/// Takes a buffer out of the room, to be put back after a call that needs both.
pub fn lend<'a>(buffer: &mut Slice<'a, u8>) -> Slice<'a, u8> {
    core::mem::replace(buffer, Slice::Borrowed(&mut []))
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    pub(super) fn index(&self) -> u64 {
        self.roster.lineage.index
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.role, Role::Ended(_))
    }

    /// Applies the whole frames that have come, up to the checkpoint that is being fetched.
    pub(super) fn confirm_frames(&mut self, on: On<'_, R>) {
        let mut outcome = self.log.scan();
        let end = self
            .fetching()
            .map_or(u64::MAX, |fetch| fetch.at)
            .min(self.log.whole);
        for _ in 0..FRAMES_AT_ONCE {
            if outcome.is_ok() && self.sound && !self.has_ended() && self.index() < end {
                outcome = self.confirm_frame(on);
            }
        }
        if outcome.is_err() {
            self.end(End::Malformed, on);
        }
    }

    /// A frame that was guessed right has been simulated already, and is only taken note of.
    fn confirm_frame(&mut self, on: On<'_, R>) -> Result<(), Malformed> {
        let tick = self.roster.tick;
        let inputs = self
            .frame_inputs()
            .filter(|_| self.tidings.has_all_of(tick));
        let guess = inputs.and_then(|inputs| self.guesses.pop_if_right(inputs));
        if guess.is_none() {
            self.rewind(on);
        }
        let scratch = &mut [0; RECORD_BYTES];
        while self.sound && !self.has_ended() {
            let (entry, next) = Entry::read(&self.log.ring, self.index()..self.log.whole, scratch)?
                .ok_or(Malformed)?;
            self.confirm_entry(&entry, next, guess.is_none(), on)?;
            if entry.ends_frame() {
                break;
            }
        }
        if let Some(guess) = guess {
            self.tidings.confirm_tick(tick, on);
            self.note_hash(guess.hash, on);
        }
        Ok(())
    }

    /// The digest of the next frame, if it is a tick with nothing but inputs. Hashes and pieces of
    /// large actions change no state, and do not count.
    fn frame_inputs(&self) -> Option<u64> {
        let (mut at, mut inputs, scratch) = (self.index(), 0, &mut [0; RECORD_BYTES]);
        loop {
            let (entry, next) = Entry::read(&self.log.ring, at..self.log.whole, scratch).ok()??;
            match entry {
                Entry::Tick => return Some(inputs),
                Entry::Input { player, bytes, .. } => inputs = digest(inputs, player, bytes),
                Entry::Piece { .. } | Entry::Check(_) => {}
                _ => return None,
            }
            at = next;
        }
    }

    /// Says whether it was accepted.
    pub(super) fn confirm_entry(
        &mut self,
        entry: &Entry<'_>,
        next: u64,
        simulate: bool,
        on: On<'_, R>,
    ) -> Result<bool, Malformed> {
        self.roster.apply(entry, next)?;
        let step = match *entry {
            Entry::Tick => Some(Step::Tick),
            Entry::Input { player, bytes, .. } => Some(Step::Input(player, bytes)),
            Entry::Action { peer, bytes } => Some(Step::Action(peer, bytes)),
            Entry::Join { peer, players, .. } => Some(Step::Joined(peer, players)),
            Entry::Leave { peer, why } => Some(Step::Left(peer, why)),
            Entry::Epoch { owner, .. } => Some(Step::Owner(owner)),
            Entry::Output(bytes) => Some(Step::Output(bytes)),
            Entry::Idle
            | Entry::Pause(_)
            | Entry::Piece { .. }
            | Entry::Large { .. }
            | Entry::Check(_)
            | Entry::Differs { .. }
            | Entry::Refused => None,
        };
        let mut accepted = match (step, *entry) {
            (Some(step), _) => self.confirm_step(step, simulate, on),
            (None, Entry::Large { peer }) => self.confirm_large(peer, on),
            _ => true,
        };
        if let Some(peer) = entry.sender().filter(|_| entry.is_action()) {
            accepted &= !(R::HYBRID && self.is_refusal_at(next));
            self.roster.note_verdict(peer, accepted);
        }
        match *entry {
            Entry::Leave { peer, why } if Some(peer) == self.me => self.end(End::Left(why), on),
            Entry::Epoch { .. } => self.settle(on),
            Entry::Check(hash) if self.role != Role::Owning => self.compare_hash(hash, on),
            Entry::Differs { peer, tick } if Some(peer) != self.me => {
                on(Event::Desync { peer, tick })
            }
            // A room may stay paused for good, so it is checked first.
            Entry::Pause(true) if self.roster.hash_interval != 0 => {
                let hash = self.replica.hash_of(|_| true);
                self.note_hash(Some(hash), on);
            }
            _ if entry.sender().is_some_and(|peer| Some(peer) == self.me) => self.settle(on),
            _ => {}
        }
        Ok(accepted)
    }

    /// The owner, which writes it afterwards, finds none.
    #[inline(never)]
    fn is_refusal_at(&self, at: u64) -> bool {
        let scratch = &mut [0; RECORD_BYTES];
        let entry = Entry::read(&self.log.ring, at..self.log.whole.max(at), scratch);
        matches!(entry, Ok(Some((Entry::Refused, _))))
    }

    fn confirm_step(&mut self, step: Step<'_>, simulate: bool, on: On<'_, R>) -> bool {
        on(Event::Confirmed(step));
        let owning = self.role == Role::Owning;
        if !owning {
            self.casebook.note_step(step);
        }
        if !simulate || (owning && matches!(step, Step::Output(_))) {
            return true;
        }
        let accepted = self.replica.apply(step, &mut |effect| match effect {
            Effect::Event(event) => self.tidings.confirm(event, on),
            Effect::Eject(peer) if owning => {
                self.ousted = self
                    .ousted
                    .or((Some(peer) == self.me).then_some(Departure::Ejected));
                super::own::doom_guest(&mut self.guests, peer, Departure::Ejected);
            }
            Effect::Eject(_) => {}
        });
        if step == Step::Tick {
            let hash = self.hash_if_due(self.roster.tick);
            self.note_hash(hash, on);
        }
        accepted
    }

    fn confirm_large(&mut self, peer: PeerId, on: On<'_, R>) -> bool {
        let mut assembly = lend(&mut self.assembly);
        let len = self.assemble(peer, &mut assembly);
        let accepted = len
            .is_some_and(|len| self.confirm_step(Step::Action(peer, &assembly[..len]), true, on));
        self.assembly = assembly;
        accepted
    }

    /// Gathers the pieces of a large action, if they all lie in the part of the log that every
    /// peer is sure to hold.
    fn assemble(&mut self, peer: PeerId, assembly: &mut [u8]) -> Option<usize> {
        let mut at = self.roster.member_mut(peer)?.large_from.take()?;
        if at < self.log.base || self.index().checked_sub(at)? > self.log.half() / 2 {
            return None;
        }
        let (mut len, scratch) = (0, &mut [0; RECORD_BYTES]);
        while let Some((entry, next)) =
            Entry::read(&self.log.ring, at..self.index(), scratch).ok()?
        {
            if let Entry::Piece {
                peer: sender,
                packed,
                ..
            } = entry
                && sender == peer
            {
                len += lz4_flex::block::decompress_into(packed, &mut assembly[len..]).ok()?;
            }
            at = next;
        }
        Some(len)
    }

    /// Brings the outbox up to date with the roster. What a new epoch began without is lost.
    pub(super) fn settle(&mut self, on: On<'_, R>) {
        if let Some(member) = self.me.and_then(|me| self.roster.member(me)) {
            self.outbox.settle(member, on);
        }
        let epoch = self.roster.lineage.epoch();
        if core::mem::replace(&mut self.outbox.epoch, epoch) != epoch {
            self.outbox.lose_all(on);
        }
    }
}
