//! Letting a guest in: from where its own stream stops if the log reaches back that far, or else
//! from a checkpoint.

use super::Owner;
use crate::net::entry::LogEntry;
use crate::net::message::{PatchBase, Refusal, STREAM, SUMS, Signal, Transfer, Welcome};
use crate::net::room::guests::{Guest, GuestState};
use crate::net::room::{On, Peer};
use crate::net::{Address, Departure, PeerId, Replica};

/// A member that desyncs more often than this in close succession is put out.
const MAX_REPAIRS: u8 = 3;

/// A waiting guest is the member that it claims to be, if its stream leads into this one.
pub fn recognise_members<R: Replica, A: Address>(peer: &mut Peer<R, A>) {
    let (roster, me) = (&peer.timeline.roster, peer.timeline.me());
    for guest in peer.guests.iter_mut().filter(|it| it.is_waiting()) {
        let continues = roster.lineage.continues(&guest.request.lineage);
        guest.state = GuestState::Waiting(guest.identify(roster, me).filter(|_| continues));
    }
}

impl Owner {
    pub(super) fn welcome_guests<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) {
        for place in 0..peer.guests.places.len() {
            if !peer.timeline.has_ended()
                && peer.guests.places[place]
                    .as_ref()
                    .is_some_and(Guest::is_waiting)
                && let Err(why) = self.welcome(peer, place, on)
            {
                peer.guests.at(place).refuse(why);
            }
        }
        // A new member hears its welcome only once every possible successor knows of it. Otherwise
        // one could take over without waiting for it, and lose what it had committed.
        let successors = (peer.guests.iter())
            .filter(|it| it.is_welcomed() && it.request.can_own && !it.connection.is_held());
        let known = successors.filter_map(Guest::acked).fold(u64::MAX, u64::min);
        for guest in peer.guests.iter_mut().filter(|it| it.connection.is_held()) {
            if matches!(guest.state, GuestState::Welcomed(_, until) if until <= known) {
                guest.connection.hold_signal(false);
            }
        }
    }

    /// The guest goes on waiting if it needs a later checkpoint than the one that others are reading.
    fn welcome<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        place: usize,
        on: On<R>,
    ) -> Result<(), Refusal> {
        let guest = peer.guests.at(place);
        let (request, member, address) = (guest.request, guest.member(), guest.address.pack());
        let (roster, fresh) = (&peer.timeline.roster, member.is_none());
        let has_place = roster.members().count() < usize::from(peer.config.capacity.peers);
        let seats = roster.free_seats(request.players).filter(|_| has_place);
        let seats = fresh.then(|| seats.ok_or(Refusal::Full)).transpose()?;
        if let (Some(member), Some(tick)) = (member, request.differs)
            && !self.handle_desync(peer, place, (member, tick), on)
        {
            return Ok(());
        }
        let index = if fresh { 0 } else { request.lineage.index };
        // Making a checkpoint adds to the log, so this is asked before and after.
        let can_resume = |peer: &Peer<R, A>| {
            !fresh
                && request.oldest.is_some()
                && index >= peer.timeline.log.oldest(peer.timeline.log.end)
        };
        let mut checkpoint = None;
        if !can_resume(peer) || request.differs.is_some() {
            let Some(transfer) = self.start_upload(peer, place, index, on)? else {
                return Ok(());
            };
            checkpoint = Some((self.upload.at, transfer));
        }
        let from = if can_resume(peer) {
            index
        } else {
            self.upload.from
        };
        let id = member.unwrap_or(peer.timeline.roster.next_id());
        peer.guests.at(place).state = GuestState::Waiting(Some(id));
        if let Some(players) = seats {
            self.append(
                peer,
                &LogEntry::Join(id, address, request.can_own, players),
                on,
            );
            self.identify(peer, id, request.identity, on);
            peer.timeline.close_frame(on);
        }
        let (guest, until) = (peer.guests.at(place), peer.timeline.log.end);
        guest.state = GuestState::Welcomed(id, until);
        guest.connection.send_from(STREAM, Some(from));
        guest.connection.signal(Signal::Welcome(Welcome {
            peer: id,
            fresh,
            from,
            until,
            checkpoint,
        }));
        guest.connection.hold_signal(fresh);
        Ok(())
    }

    /// Tells the room of the desync that a member has come with, and says whether to repair it. A
    /// member that keeps desyncing is put out, unless all do: then the owner is at fault, and goes.
    fn handle_desync<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        place: usize,
        (id, tick): (PeerId, u64),
        on: On<R>,
    ) -> bool {
        let (roster, why) = (&peer.timeline.roster, Departure::Diverged);
        let tick = tick.min(roster.tick);
        if (roster.member(id)).is_some_and(|it| it.desyncs == 0 || tick > it.desync_tick) {
            self.append(peer, &LogEntry::Differs(id, tick), on);
        }
        let roster = &peer.timeline.roster;
        if roster.member(id).is_none_or(|it| it.desyncs <= MAX_REPAIRS) {
            return true;
        } else if roster.is_owner_outvoted() {
            self.kicked = Some(why);
        } else {
            self.disconnect(peer, place, why, on);
        }
        false
    }

    /// Starts to send the guest a checkpoint from no earlier than the offset `index`, unless it must
    /// wait for others to finish with the one that there is.
    fn start_upload<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        place: usize,
        index: u64,
        on: On<R>,
    ) -> Result<Option<Transfer>, Refusal> {
        let has_base = peer.guests.at(place).request.base != PatchBase::Nothing;
        let readers = || peer.guests.iter().filter(|it| it.is_downloading());
        // A diff uses the space after the snapshot, where any other patch would go.
        let is_diffing = readers().any(|it| it.connection.received(SUMS).is_some());
        if readers().next().is_some() {
            if (is_diffing && has_base) || !self.upload.serves(&peer.timeline.log, index) {
                return Ok(None);
            }
        } else if self.order_output(peer, on) {
            peer.timeline.close_frame(on);
            self.upload = super::Upload::save(peer).ok_or(Refusal::StateTooLarge)?;
        } else {
            return Ok(None);
        }
        Ok(Some(self.upload.start(peer, place)))
    }
}
