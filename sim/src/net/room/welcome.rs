//! Letting a guest in: from where its own stream stops if that can be, or else from a checkpoint.

use super::own::{Guest, Stage};
use super::{On, Room};
use crate::net::entry::Entry;
use crate::net::transport::{Outflow, Refusal, STREAM, Signal};
use crate::net::{Address, PeerId, Replica};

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
        if !self.hear_of_desync(guest, on)? {
            return Ok(());
        }
        let index = if fresh { 0 } else { claim.lineage.index };
        let is_held = |room: &Self| {
            !fresh && claim.oldest.is_some() && index >= room.log.oldest(room.log.end)
        };
        let mut checkpoint = None;
        if !is_held(self) || claim.differs.is_some() {
            let Some(transfer) = self.supply(guest, index, on)? else {
                return Ok(());
            };
            checkpoint = Some((self.checkpoint.index, transfer));
        }
        let from = if is_held(self) {
            index
        } else {
            self.checkpoint.from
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
}
