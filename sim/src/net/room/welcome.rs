//! Letting a guest in: from where its own stream stops if that can be, or else from a checkpoint.

use rubblestep_core::Snapshot;
use rubblestep_core::store::Slice;

use super::own::{Guest, Stage};
use super::{On, Room};
use crate::net::entry::{Entry, RECORD_BYTES};
use crate::net::transport::{Outflow, Refusal, SIDE, STREAM, Signal};
use crate::net::{Address, PeerId, Replica};

/// The roster and then a snapshot file, of one moment between frames.
pub struct Checkpoint<'a> {
    pub bytes: Slice<'a, u8>,
    pub len: u32,
    /// That moment, and how far back from it a joiner needs the stream.
    index: u64,
    from: u64,
}

impl<'a> Checkpoint<'a> {
    pub fn new(bytes: Slice<'a, u8>) -> Self {
        Self {
            bytes,
            len: 0,
            index: 0,
            from: 0,
        }
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// The member that a guest is, if its claim agrees with the roster.
    pub(super) fn identify(&self, guest: &Guest<A>) -> Option<PeerId> {
        let member = self.roster.member(guest.claim.member?)?;
        (member.address == guest.address.pack() && Some(member.id) != self.me).then_some(member.id)
    }

    /// Gives back their names to members whose streams lead into this one.
    pub(super) fn recognise_guests(&mut self) {
        for place in 0..self.guests.len() {
            let waiting = self.guests[place]
                .as_ref()
                .filter(|it| matches!(it.stage, Stage::Waiting { .. }));
            let Some(guest) = waiting else { continue };
            let peer = self
                .identify(guest)
                .filter(|_| self.roster.lineage.continues(&guest.claim.lineage));
            if let Some(guest) = &mut self.guests[place] {
                guest.peer = peer;
            }
        }
    }

    pub(super) fn welcome_guests(&mut self, on: On<'_, R>) {
        for place in 0..self.guests.len() {
            if !self.has_ended()
                && let Some(mut guest) =
                    self.guests[place].take_if(|it| matches!(it.stage, Stage::Waiting { .. }))
            {
                if let Err(why) = self.welcome(&mut guest, on) {
                    guest.refuse(why);
                }
                self.guests[place] = Some(guest);
            }
        }
        self.release_newcomers();
    }

    /// A newcomer hears its welcome only once every possible successor knows of it. Otherwise one
    /// could take over without waiting for it, and lose what it had committed.
    fn release_newcomers(&mut self) {
        let heirs = self
            .guests
            .iter()
            .flatten()
            .filter(|it| it.stage == Stage::Seated && it.claim.can_own && !it.connection.muted);
        let known = heirs.filter_map(Guest::delivered).min().unwrap_or(u64::MAX);
        for guest in self.guests.iter_mut().flatten() {
            if guest.connection.muted && guest.joined <= known {
                guest.connection.muted = false;
                guest.connection.hurry();
            }
        }
    }

    /// Leaves it waiting if it needs a later checkpoint than the one that others are reading.
    fn welcome(&mut self, guest: &mut Guest<A>, on: On<'_, R>) -> Result<(), Refusal> {
        let (claim, fresh) = (guest.claim, guest.peer.is_none());
        let has_place = self.roster.members().count() < usize::from(self.config.capacity.peers);
        let seats = self.roster.free_seats(claim.players).filter(|_| has_place);
        if fresh && seats.is_none() {
            return Err(Refusal::Full);
        }
        let index = if fresh { 0 } else { claim.lineage.index };
        let (from, checkpoint) =
            if !fresh && claim.oldest.is_some() && index >= self.log.oldest(self.log.end) {
                (index, 0)
            } else if self.pin_checkpoint(index, on)? {
                guest.connection.outflows[SIDE] = Some(Outflow::new(0));
                (self.checkpoint.from, self.checkpoint.len)
            } else {
                return Ok(());
            };
        let peer = guest.peer.unwrap_or(self.roster.next_id());
        (guest.peer, guest.stage) = (Some(peer), Stage::Seated);
        if let Some(players) = seats.filter(|_| fresh) {
            let (address, can_own) = (guest.address.pack(), claim.can_own);
            self.append(
                &Entry::Join {
                    peer,
                    address,
                    can_own,
                    players,
                },
                on,
            );
            self.close_frame(on);
        }
        guest.connection.outflows[STREAM] = Some(Outflow::new(from));
        let until = self.log.end;
        guest.connection.signal(Signal::Welcome {
            peer,
            fresh,
            from,
            until,
            checkpoint,
        });
        (guest.joined, guest.connection.muted) = (until, fresh);
        Ok(())
    }

    /// Whether this peer is sending the state to a joiner. A game may wait for that before it starts.
    pub fn is_sending_state(&self) -> bool {
        let guests = self.guests.iter().flatten();
        let mut lanes = guests.filter_map(|it| it.connection.outflows[SIDE].as_ref());
        lanes.any(|lane| lane.delivered() < u64::from(self.checkpoint.len))
    }

    /// Whether there is now a checkpoint that is no earlier than `index`.
    fn pin_checkpoint(&mut self, index: u64, on: On<'_, R>) -> Result<bool, Refusal> {
        if self.is_sending_state() {
            let recent = self.log.end - self.checkpoint.from <= self.log.half() * 3 / 4;
            return Ok(recent && self.checkpoint.index >= index);
        }
        for guest in self.guests.iter_mut().flatten() {
            guest.connection.outflows[SIDE] = None;
        }
        self.close_frame(on);
        (self.checkpoint.index, self.checkpoint.from) = (self.log.end, self.needed_from());
        self.checkpoint.len = self.save_checkpoint().ok_or(Refusal::StateTooLarge)?;
        Ok(true)
    }

    /// A joiner needs the pieces of unfinished actions, and what a slower member would ask of it
    /// in a handover. That member may hold part of a frame, hence the margin.
    fn needed_from(&self) -> u64 {
        let slowest = self
            .guests
            .iter()
            .flatten()
            .filter_map(Guest::delivered)
            .min();
        let needs = self.roster.members().filter_map(|member| member.large_from);
        let needs = needs.chain(slowest.map(|at| at.saturating_sub(RECORD_BYTES as u64)));
        let furthest = self
            .log
            .end
            .saturating_sub(self.log.half() / 2)
            .max(self.log.base);
        needs.fold(self.log.end, u64::min).max(furthest)
    }

    fn save_checkpoint(&mut self) -> Option<u32> {
        let bytes = &mut self.checkpoint.bytes;
        let head = postcard::to_slice(&self.roster, bytes).ok()?.len();
        let len = Snapshot::save(&mut self.replica, &mut &mut bytes[head..]).ok()?;
        u32::try_from(head as u64 + len).ok()
    }
}
