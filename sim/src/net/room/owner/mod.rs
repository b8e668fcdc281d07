//! The owner's turn: see to its guests, put their requests in order, and close the ticks that are due.

mod admit;
mod order;
mod upload;

use rubblestep_hal::Micros;

use self::upload::Upload;
use super::{On, Peer};
use crate::net::entry::LogEntry;
use crate::net::message::{Refusal, STREAM, Signal};
use crate::net::transport::TokenBucket;
use crate::net::{ADDRESS_BYTES, Address, Departure, Identity, PeerId, Replica};

/// A guest that the log overtakes more often than this while it downloads will never catch up.
const MAX_OVERTAKEN: u8 = 3;

#[derive(Default)]
pub struct Owner {
    upload: Upload,
    /// The owner itself is to leave, for this reason.
    kicked: Option<Departure>,
    pub wants_resume: bool,
    /// When it last put a hash in the stream.
    last_check: Micros,
    /// It is sending all of a hybrid game's output, whatever the rate.
    is_flushing: bool,
    /// It holds its own requests, and a hybrid game's output, each to the rate of one guest.
    request_bucket: TokenBucket,
    output_bucket: TokenBucket,
}

impl Owner {
    /// Starts a room of one.
    pub fn found<R: Replica, A: Address>(peer: &mut Peer<R, A>, on: On<R>) -> Self {
        let me = peer.timeline.enter_as_founder(on);
        let mut owner = Self::begin_epoch(peer, me, on);
        let players = peer.timeline.roster.free_seats(peer.config.players);
        let join = LogEntry::Join(me, [0; ADDRESS_BYTES], true, players.unwrap_or_default());
        owner.append(peer, &join, on);
        owner.identify(peer, me, peer.config.identity, on);
        owner
    }

    fn identify<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        member: PeerId,
        identity: Option<Identity>,
        on: On<R>,
    ) {
        if let Some(Identity(bytes)) = identity {
            self.append(peer, &LogEntry::Identity(member, &bytes), on);
        }
    }

    pub fn begin_epoch<R: Replica, A: Address>(
        peer: &mut Peer<R, A>,
        me: PeerId,
        on: On<R>,
    ) -> Self {
        let (mut owner, nonce) = (Self::default(), peer.handshakes.nonces.draw() as u32);
        owner.last_check = peer.now;
        peer.timeline.become_owner(me);
        owner.append(peer, &LogEntry::Epoch(me, nonce), on);
        owner
    }

    pub fn advance<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>, on: On<R>) {
        peer.guests.prune(peer.now, None);
        admit::recognise_members(peer);
        self.remove_members(peer, on);
        self.welcome_guests(peer, on);
        self.upload.serve_diff(peer);
        for guest in peer.guests.iter_mut() {
            // A guest that is not playing yet is in no hurry for the stream.
            guest.connection.set_bulk(STREAM, guest.is_downloading());
        }
        (peer.timeline).queue_requests(&peer.config, peer.timeline.roster.tick, on);
        self.close_ticks(peer, on);
        self.order_between_ticks(peer, on);
        self.check_if_overdue(peer, on);
        peer.timeline.close_frame(on);
        self.drop_stragglers(peer, on);
        peer.timeline.present();
    }

    /// Orders an entry, and takes note of any peers that the game ejects for it.
    fn append<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        entry: &LogEntry,
        on: On<R>,
    ) {
        peer.timeline.append(entry, on);
        self.take_ejections(peer);
    }

    fn take_ejections<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>) {
        while let Some(member) = peer.timeline.ejected.pop() {
            self.kick(peer, member, Departure::Ejected);
        }
    }

    /// Marks a member to be removed in the next turn.
    pub fn kick<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        member: PeerId,
        why: Departure,
    ) {
        if Some(member) == peer.timeline.me() {
            self.kicked.get_or_insert(why);
        } else if let Some(guest) = peer.guests.of_member(member) {
            guest.kicked = Some(why);
        }
    }

    /// Tells the guest in `place` that it is out, and tells the room too if the guest is a member.
    fn disconnect<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        place: usize,
        why: Departure,
        on: On<R>,
    ) {
        let member = peer.guests.at(place).member();
        peer.guests.at(place).refuse(Refusal::Dropped(why));
        if let Some(member) = member {
            self.append(peer, &LogEntry::Leave(member, why), on);
        }
    }

    /// Orders the leaving of members that are kicked, or have no connection.
    fn remove_members<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>, on: On<R>) {
        for place in 0..peer.guests.places.len() {
            if let Some(why) = peer.guests.places[place]
                .as_ref()
                .and_then(|it| it.member().and(it.kicked))
            {
                self.disconnect(peer, place, why, on);
            }
        }
        while let Some(member) = first_absent(peer) {
            self.append(peer, &LogEntry::Leave(member, Departure::Absent), on);
        }
        if let (Some(me), Some(why)) = (peer.timeline.me(), self.kicked.take()) {
            self.append(peer, &LogEntry::Leave(me, why), on);
        }
    }

    /// This comes last, so that nothing is sent from a part of the log that has been overwritten.
    fn drop_stragglers<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>, on: On<R>) {
        let oldest = peer.timeline.log.oldest(peer.timeline.log.end);
        for place in 0..peer.guests.places.len() {
            let Some(guest) = (peer.guests.places[place].as_mut())
                .filter(|it| it.acked().is_some_and(|it| it < oldest))
            else {
                continue;
            };
            let has_tries = guest.overtaken < MAX_OVERTAKEN;
            if guest.is_downloading() && !guest.connection.is_signalling() && has_tries {
                guest.overtaken += 1;
                guest.connection.send_from(STREAM, None);
                guest.connection.signal(Signal::Overtaken);
            } else {
                self.disconnect(peer, place, Departure::TooSlow, on);
                peer.timeline.close_frame(on);
            }
        }
    }
}

fn first_absent<R: Replica, A: Address>(peer: &mut Peer<R, A>) -> Option<PeerId> {
    let mut members = peer.timeline.roster.members().map(|member| member.id);
    members.find(|&id| Some(id) != peer.timeline.me() && peer.guests.of_member(id).is_none())
}
