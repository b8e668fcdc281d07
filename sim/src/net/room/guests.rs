//! The connections that an owner or a candidate has accepted, and their traffic.

use core::ops::Range;

use rubblestep_core::store::Slice;
use rubblestep_hal::Micros;

use super::timeline::Timeline;
use super::{On, Peer};
use crate::net::hooks::{Hooks, Recipient};
use crate::net::message::{
    CHECKPOINT, Connection, Greeting, JoinRequest, REQUESTS, Refusal, Reply, STREAM, Signal,
};
use crate::net::roster::Roster;
use crate::net::transport::{Channel, Cookie, RecvBuffer, SendBuffer, TokenBucket};
use crate::net::{Address, Departure, Event, PeerId, Replica};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuestState {
    /// It has not been welcomed. The owner may have recognised it as a member.
    Waiting(Option<PeerId>),
    /// It is waiting, and a candidate has asked it for the end of its stream.
    Pulled,
    /// It is that member, and has caught up once it has the stream up to that offset.
    Welcomed(PeerId, u64),
    /// It is out, and is kept until it knows: by the stream up to that offset, or by a signal.
    Leaving(u64),
}

/// A connection that an owner or a successor has accepted. A room is lent empty places for these.
#[derive(Debug)]
pub struct Guest<A> {
    pub(super) address: A,
    pub(super) connection: Connection,
    pub(super) request: JoinRequest,
    pub(super) state: GuestState,
    /// The listener's count of connections, this one included.
    serial: u64,
    /// The owner is to put it out, for this reason.
    pub(super) kicked: Option<Departure>,
    /// The offset in its pipe of requests up to which they have been ordered.
    pub(super) ordered: u64,
    pub(super) request_bucket: TokenBucket,
    /// The part of the transfer buffer that it is being sent.
    pub(super) upload: Range<usize>,
    /// While its Merkle diff goes on, and may add to that part: when its time is up.
    pub(super) diff_deadline: Option<Micros>,
    /// How often in a row the log has moved past its checkpoint while it was downloading.
    pub(super) overtaken: u8,
}

impl<A: Address> Guest<A> {
    pub(super) fn member(&self) -> Option<PeerId> {
        match self.state {
            GuestState::Waiting(member) => member,
            GuestState::Welcomed(member, _) => Some(member),
            GuestState::Pulled | GuestState::Leaving(_) => None,
        }
    }

    /// The member that it claims to be, if the roster has that member at its address.
    pub(super) fn identify(&self, roster: &Roster, me: Option<PeerId>) -> Option<PeerId> {
        let member = roster.member(self.request.member?)?;
        (member.address == self.address.pack() && Some(member.id) != me).then_some(member.id)
    }

    pub(super) fn is_waiting(&self) -> bool {
        matches!(self.state, GuestState::Waiting(_) | GuestState::Pulled)
    }

    pub(super) fn is_welcomed(&self) -> bool {
        matches!(self.state, GuestState::Welcomed(..))
    }

    /// How much of the stream it has, if it is being sent any.
    pub(super) fn acked(&self) -> Option<u64> {
        self.connection.acked(STREAM)
    }

    /// Whether it is still to be sent some of a checkpoint.
    pub(super) fn is_downloading(&self) -> bool {
        (self.connection.acked(CHECKPOINT))
            .is_some_and(|acked| self.diff_deadline.is_some() || acked < self.upload.len() as u64)
    }

    /// How a hybrid state knows it, once it has caught up.
    pub(super) fn recipient(&self, place: usize) -> Option<Recipient> {
        let (GuestState::Welcomed(peer, until), serial) = (self.state, self.serial) else {
            return None;
        };
        (!self.is_downloading() && self.acked()? >= until && !self.connection.is_signalling())
            .then_some(Recipient {
                place,
                serial,
                peer,
            })
    }

    pub(super) fn refuse(&mut self, why: Refusal) {
        self.connection.finish();
        self.connection.signal(Signal::Refuse(why));
        self.state = GuestState::Leaving(0);
    }
}

pub type Places<'a, A> = Slice<'a, Option<Guest<A>>>;

pub struct Guests<'a, A> {
    pub places: Places<'a, A>,
    /// One ring of requests for each place.
    inboxes: Slice<'a, u8>,
}

impl<'a, A: Address> Guests<'a, A> {
    pub fn new(places: Places<'a, A>, inboxes: Slice<'a, u8>) -> Self {
        Self { places, inboxes }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Guest<A>> {
        self.places.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Guest<A>> {
        self.places.iter_mut().flatten()
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = (usize, &mut Guest<A>)> {
        (self.places.iter_mut().enumerate()).filter_map(|(place, it)| Some((place, it.as_mut()?)))
    }

    /// The guest in a place that is known to have one.
    pub fn at(&mut self, place: usize) -> &mut Guest<A> {
        self.places[place].as_mut().expect("a guest is there")
    }

    pub fn of_member(&mut self, member: PeerId) -> Option<&mut Guest<A>> {
        self.iter_mut().find(|it| it.member() == Some(member))
    }

    /// The guest in a place, and its ring of requests.
    pub fn with_inbox(&mut self, place: usize) -> Option<(&mut Guest<A>, &mut [u8])> {
        let len = self.inboxes.len() / self.places.len();
        Some((
            self.places[place].as_mut()?,
            &mut self.inboxes[place * len..][..len],
        ))
    }

    fn place_of(&mut self, address: A) -> Option<usize> {
        self.places_mut()
            .find_map(|(place, it)| (it.address == address).then_some(place))
    }

    pub fn clear(&mut self) {
        self.places.fill_with(|| None);
    }

    /// Forgets the guests that are silent, and those that know that they are out. If this peer has
    /// left, `stream_end` is where its stream stops, and every guest that has that much goes too.
    pub fn prune(&mut self, now: Micros, stream_end: Option<u64>) {
        for place in self.places.iter_mut() {
            place.take_if(|guest| {
                let until = match guest.state {
                    GuestState::Leaving(until) => Some(until),
                    _ => stream_end,
                };
                let has_heard = !guest.connection.is_signalling();
                until.is_some_and(|until| guest.acked().map_or(has_heard, |it| it >= until))
                    || (stream_end.is_some() && guest.connection.is_held())
                    || guest.connection.has_timed_out(now)
            });
        }
    }

    pub fn check_invariants<R: Replica>(&self, timeline: &Timeline<'_, R>) {
        for guest in self.iter() {
            let twins = |it: &&Guest<A>| it.address == guest.address;
            assert!(
                self.iter().filter(twins).count() == 1,
                "one guest an address"
            );
            assert!(
                guest.acked() <= Some(timeline.log.whole),
                "only whole frames are sent"
            );
            assert!(!guest.is_waiting() || (guest.acked().is_none() && !guest.is_downloading()));
            if let (GuestState::Welcomed(member, _), true) = (guest.state, timeline.is_owner()) {
                assert!(
                    timeline.roster.member(member).is_some(),
                    "a welcomed guest is a member"
                );
            }
        }
    }
}

impl<R: Replica, A: Address> Peer<'_, R, A> {
    /// Answers a greeting, and says whether it was authentic and expected.
    pub fn answer_caller(&mut self, from: A, datagram: &[u8]) -> bool {
        let (terms, listener) = (self.handshakes.terms, &self.handshakes.listener);
        let (nonce, reply) = match Greeting::read(&self.config.key, datagram) {
            Some((nonce, Greeting::Hello(..), false)) => (nonce, Reply::WrongKey),
            Some((nonce, Greeting::Hello(_, theirs), _)) => match terms.mismatch(&theirs) {
                Some(_) => (nonce, Reply::Differs(terms)),
                None => {
                    let cookie = listener.issue(&from.pack(), nonce);
                    (nonce, Reply::Cookie(cookie, terms.contact_events()))
                }
            },
            Some((nonce, Greeting::Join(cookie, request), true))
                if listener.is_valid(&from.pack(), nonce, cookie) =>
            {
                match self.accept(from, nonce, cookie, request) {
                    Some(()) => return true,
                    None => (nonce, Reply::Full),
                }
            }
            _ => return false,
        };
        self.handshakes.reply(from, nonce, reply);
        !matches!(reply, Reply::WrongKey)
    }

    /// Accepts a connection in place of any from that address, if there is a place for it.
    fn accept(
        &mut self,
        address: A,
        nonce: u64,
        cookie: Cookie,
        request: JoinRequest,
    ) -> Option<()> {
        let free = self.guests.places.iter().position(Option::is_none);
        let place = self.guests.place_of(address).or(free)?;
        let (place, listener) = (
            &mut self.guests.places[place],
            &mut self.handshakes.listener,
        );
        // A cookie that is older than the connection at its address was delayed on its way.
        if place.as_ref().is_none_or(|it| it.serial <= cookie.serial) {
            // A member cannot escape a kick or its count of downloads by connecting again.
            let before = place.as_ref().filter(|_| request.member.is_some());
            let mut connection = listener.accept(self.handshakes.params, nonce, cookie, self.now);
            connection.receive_from(REQUESTS, Some(0));
            *place = Some(Guest {
                address,
                connection,
                request,
                state: GuestState::Waiting(None),
                serial: listener.serial,
                kicked: before.and_then(|it| it.kicked),
                ordered: 0,
                request_bucket: TokenBucket::default(),
                upload: 0..0,
                diff_deadline: None,
                overtaken: (before.filter(|it| it.acked().is_none())).map_or(0, |it| it.overtaken),
            });
        }
        Some(())
    }

    pub fn receive_from_guest(&mut self, from: A, datagram: &[u8], on: On<'_, R>) -> bool {
        let place = self.guests.place_of(from);
        let Some((place, (guest, inbox))) =
            place.and_then(|it| Some((it, self.guests.with_inbox(it)?)))
        else {
            return false;
        };
        let (index, log) = (self.timeline.index(), &mut self.timeline.log);
        let first = match guest.diff_deadline {
            _ if guest.is_waiting() => RecvBuffer::new(index + log.half(), &mut log.ring),
            Some(_) if guest.is_downloading() => RecvBuffer::of(self.transfer.split_sums().1),
            _ => RecvBuffer::default(),
        };
        let buffers = [
            first,
            RecvBuffer::new(guest.ordered + inbox.len() as u64, inbox),
        ];
        let (member, recipient) = (guest.member(), guest.recipient(place));
        let hooks = self.timeline.replica.hooks();
        let unreliable = &mut |channel, bytes: &[u8]| match (channel, member, hooks.hybrid()) {
            (Channel::Normal, Some(member), _) => on(Event::Unreliable(member, bytes)),
            (Channel::Background, _, Some(it)) if recipient.is_some() => {
                it.read_message(recipient, bytes)
            }
            _ => {}
        };
        (guest.connection).receive(self.now, datagram, buffers, unreliable)
    }

    pub fn transmit_to_guest(&mut self, out: &mut [u8]) -> Option<(A, usize)> {
        self.guests.iter_mut().find_map(|guest| {
            let upload = SendBuffer::of(&self.transfer.bytes[guest.upload.clone()]);
            let buffers = [self.timeline.log.send_buffer(), upload];
            Some((
                guest.address,
                guest.connection.transmit(self.now, buffers, out)?,
            ))
        })
    }
}
