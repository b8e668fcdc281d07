//! Comparing hashes. The owner puts its own in the stream, and a follower that finds another in
//! itself calls on the owner again, to be mended.

use super::own::Guest;
use super::{On, Role, Room};
use crate::net::entry::Entry;
use crate::net::transport::Refusal;
use crate::net::{Address, Departure, Event, Replica};

/// A peer that needs more in close succession leaves.
const MAX_REPAIRS: u8 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Watchdog {
    /// The last tick that was hashed, and its hash, until that has been published or compared.
    latest: Option<(u64, u64)>,
    /// The last tick at which this peer is known to have had the owner's state.
    pub agreed: u64,
    /// The first after that at which it is known not to.
    pub differs: Option<u64>,
    /// The bytes that had been sent and received by then, until it follows the stream again.
    traffic: Option<u64>,
}

impl Watchdog {
    /// The state is now the owner's. Says whether it had differed.
    pub fn agree_at(&mut self, tick: u64) -> bool {
        (self.latest, self.agreed) = (None, tick);
        self.differs.take().is_some()
    }

    /// Poses, and packets of the connection that was given up, are no part of a repair.
    pub fn leave_out(&mut self, bytes: usize) {
        self.traffic = self.traffic.map(|before| before + bytes as u64);
    }
}

fn short(hash: u64) -> [u8; 4] {
    (hash as u32).to_le_bytes()
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// Call it after simulating any tick, with the ticks so far.
    pub(super) fn hash_if_due(&mut self, tick: u64) -> Option<u64> {
        if self.role != Role::Owning && self.watchdog.differs.is_none() {
            self.casebook.note_tick(&mut self.replica, tick);
        }
        self.roster
            .is_checked(tick)
            .then(|| self.replica.hash_of(|_| true))
    }

    /// Takes the hash of the confirmed state, if there is one. That of an owner whose output is
    /// behind is not the stream's.
    pub(super) fn note_hash(&mut self, hash: Option<u64>, on: On<'_, R>) {
        let tick = self.roster.tick;
        if let Some(hash) = hash.filter(|_| !self.output_waits) {
            self.watchdog.latest = Some((tick, hash));
            // Nothing is guessed from a state that cannot be hashed.
            on(if !self.guesses.is_empty() || self.replica.is_hashable() {
                Event::Hashed { tick, hash }
            } else {
                Event::Unhashed { tick }
            });
        } else if hash.is_some() {
            self.watchdog.latest = None;
        }
    }

    pub(super) fn publish_hash(&mut self, on: On<'_, R>) {
        if let Some((_, hash)) = self.watchdog.latest.take() {
            self.append(&Entry::Check(short(hash)), on);
        }
    }

    pub(super) fn compare_hash(&mut self, theirs: [u8; 4], on: On<'_, R>) {
        let (Some((tick, ours)), None, Some(peer)) =
            (self.watchdog.latest.take(), self.watchdog.differs, self.me)
        else {
            return;
        };
        if short(ours) == theirs {
            self.watchdog.agreed = tick;
            self.casebook.note_agreement(tick);
        } else {
            self.watchdog.differs = Some(tick);
            self.watchdog
                .traffic
                .get_or_insert(self.stats.bytes_up + self.stats.bytes_down);
            self.stats.desync_found_tick.get_or_insert(self.roster.tick);
            on(Event::Desync { peer, tick });
        }
    }

    pub(super) fn count_repair_bytes(&mut self) {
        if let Some(before) = self
            .watchdog
            .traffic
            .take_if(|_| self.watchdog.differs.is_none())
        {
            self.stats.repair_bytes += self.stats.bytes_up + self.stats.bytes_down - before;
        }
    }

    /// Tells the room of the desync that a guest has come with, and says whether to mend it. If it
    /// keeps diverging it is put out, unless all do: then the owner is the odd one, and goes.
    pub(super) fn hear_of_desync(
        &mut self,
        guest: &mut Guest<A>,
        on: On<'_, R>,
    ) -> Result<bool, Refusal> {
        let (Some(peer), Some(tick)) = (guest.peer, guest.claim.differs) else {
            return Ok(true);
        };
        let tick = tick.min(self.roster.tick);
        if self
            .roster
            .member(peer)
            .is_some_and(|it| it.desyncs == 0 || tick > it.desync_tick)
        {
            self.append(&Entry::Differs { peer, tick }, on);
        }
        if self
            .roster
            .member(peer)
            .is_none_or(|it| it.desyncs <= MAX_REPAIRS)
        {
            return Ok(true);
        }
        let why = Departure::Diverged;
        if self.roster.is_owner_outvoted() {
            self.ousted = Some(why);
            return Ok(false);
        }
        self.append(&Entry::Leave { peer, why }, on);
        Err(Refusal::Dropped(why))
    }
}
