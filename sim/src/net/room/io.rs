//! An update of a room: datagrams in, a turn of its role, datagrams out. Receiving only fills
//! buffers and answers greetings; the state changes in `advance`.

use rubblestep_hal::{Link, LinkError, Micros};

use super::follower::Follower;
use super::owner::Owner;
use super::{On, Peer, Role, Room, Start};
use crate::net::hooks::Hooks;
use crate::net::message::{Connection, Greeting, PROTOCOL, Reply};
use crate::net::{
    Address, Departure, End, Event, MAX_DATAGRAM, MIN_DATAGRAM, PeerId, Replica, RoomError, Status,
};

/// A flood cannot keep one update going for longer than this many datagrams.
const DATAGRAMS_AT_ONCE: usize = 1024;

/// The ways into the code of every role but the follower's. They are pointers so that the linker
/// drops that code from a program that only calls [`Room::follower`].
pub struct Hosting<R: Replica, A> {
    advance: fn(&mut Room<'_, R, A>, On<'_, R>),
    receive: Receive<R, A>,
}

type Receive<R, A> = fn(&mut Room<'_, R, A>, A, &[u8], On<'_, R>) -> bool;

impl<R: Replica, A: Address> Hosting<R, A> {
    pub const CODE: Self = Self {
        advance: |room, on| room.advance_host(on),
        receive: |room, from, datagram, on| room.receive_as_host(from, datagram, on),
    };
}

impl<A: Address> Role<A> {
    /// The connection to the member `to`, which is the owner or one of this peer's guests.
    fn connection<'c, R: Replica>(
        &'c mut self,
        peer: &'c mut Peer<'_, R, A>,
        to: PeerId,
    ) -> Option<(A, &'c mut Connection)> {
        match self {
            Self::Follower(it) => it.ready().filter(|_| to == peer.timeline.roster.owner),
            _ => (peer.guests.of_member(to)).map(|it| (it.address, &mut it.connection)),
        }
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// Takes in what waits on `link`, runs the room up to `now`, and sends what is due.
    ///
    /// An error of the link counts as a lost datagram: the update goes on, and gives the first such
    /// error at its end. The room is unharmed, so carry on unless the link is gone for good. A link
    /// that cannot carry [`MIN_DATAGRAM`] bytes gives [`LinkError::TooLong`], and nothing happens.
    #[doc(alias("poll", "advance_frame"))]
    pub fn update<L: Link<Address = A>>(
        &mut self,
        now: Micros,
        link: &mut L,
        mut on: impl FnMut(Event<'_, R::Event>),
    ) -> Result<(), LinkError<L::Error>> {
        let (buffer, most) = (&mut [0; MAX_DATAGRAM], link.max_datagram());
        if most < MIN_DATAGRAM {
            return Err(LinkError::TooLong);
        }
        let mut outcome = Ok(());
        for _ in 0..DATAGRAMS_AT_ONCE {
            match link.receive(buffer) {
                Ok(Some((from, len))) => self.handle_datagram(now, from, &buffer[..len], &mut on),
                Ok(None) => break,
                // One error may be one bad datagram, but a second suggests that no more will come.
                Err(error) if outcome.is_ok() => outcome = Err(error),
                Err(_) => break,
            }
        }
        while let Some(address) = link.take_gone() {
            self.peer_gone(address);
        }
        self.handle_time(now, &mut on);
        while let Some((to, len)) = self.transmit(&mut buffer[..most.min(MAX_DATAGRAM)]) {
            outcome = outcome.and(link.send(to, &buffer[..len]));
        }
        outcome
    }

    /// Takes the peer at `address` to have gone, with no wait for the timeout. Call it when your
    /// own transport knows so. [`update`](Self::update) does for each of [`Link::take_gone`].
    pub fn peer_gone(&mut self, address: A) {
        if let Role::Follower(follower) = &mut self.role {
            follower.lose(address);
        }
        let guests = self.peer.guests.iter_mut();
        (guests.filter(|it| it.address == address)).for_each(|it| it.connection.close());
    }

    /// Takes in one datagram, which may be anything.
    pub fn receive(
        &mut self,
        now: Micros,
        from: A,
        datagram: &[u8],
        mut on: impl FnMut(Event<'_, R::Event>),
    ) {
        self.handle_datagram(now, from, datagram, &mut on);
    }

    fn handle_datagram(&mut self, now: Micros, from: A, datagram: &[u8], on: On<'_, R>) {
        #[cfg(feature = "alloc")]
        if let Some(fitting) = self.fitting.take() {
            return (fitting.receive)(self, fitting, now, from, datagram, on);
        }
        self.take_datagram(now, from, datagram, on);
    }

    pub(super) fn take_datagram(&mut self, now: Micros, from: A, datagram: &[u8], on: On<'_, R>) {
        self.peer.now = now;
        let is_common = datagram.len() <= MAX_DATAGRAM && self.receive_in_any_role(from, datagram);
        let taken = match (&mut self.role, &self.hosting) {
            _ if is_common || datagram.len() > MAX_DATAGRAM => is_common,
            (Role::Follower(follower), _) => follower.receive(&mut self.peer, from, datagram, on),
            (_, Some(hosting)) => (hosting.receive)(self, from, datagram, on),
            (_, None) => false,
        };
        let timeline = &mut self.peer.timeline;
        timeline.stats.bytes_down += datagram.len() as u64;
        timeline.stats.dropped += u64::from(!taken);
        if !taken && datagram.first() == Some(&0) {
            timeline.detector.exclude_bytes(datagram.len());
        }
        self.notice_end();
    }

    /// Takes a probe or a call of another protocol, and says whether this was one.
    fn receive_in_any_role(&mut self, from: A, datagram: &[u8]) -> bool {
        let (peer, roster) = (&self.peer, &self.peer.timeline.roster);
        let (nonce, reply) = match Greeting::read(&peer.config.key, datagram) {
            Some((nonce, Greeting::Foreign, true)) => (nonce, Reply::Protocol(PROTOCOL)),
            Some((nonce, Greeting::Probe(id, theirs, is_last_resort), true)) => {
                let (ours, is_member) = (roster.lineage, peer.timeline.me().is_some());
                let has_left = id < roster.next_id() && roster.member(id).is_none();
                if !(is_member && has_left && ours.continues(&theirs)) {
                    match &mut self.role {
                        _ if !is_member
                            || !(ours.continues(&theirs) || theirs.continues(&ours)) => {}
                        Role::Follower(it) => it.invite(peer, (from, id), is_last_resort),
                        Role::Candidate(it) if !is_last_resort || Some(id) < peer.timeline.me() => {
                            it.invite((from, id))
                        }
                        _ => {}
                    }
                    return true;
                }
                (nonce, Reply::Dropped)
            }
            _ => return false,
        };
        self.peer.handshakes.reply(from, nonce, reply);
        true
    }

    fn receive_as_host(&mut self, from: A, datagram: &[u8], on: On<'_, R>) -> bool {
        match (datagram, &self.role) {
            ([0, ..], _) => self.peer.receive_from_guest(from, datagram, on),
            _ if self.start.is_some() => false,
            (_, Role::Candidate(it)) if it.is_told_out(&self.peer.config.key, datagram) => {
                self.peer.timeline.end(End::Left(Departure::Absent), on);
                true
            }
            (_, Role::Owner(_) | Role::Candidate(_)) => self.peer.answer_caller(from, datagram),
            _ => false,
        }
    }

    /// Runs the room up to `now`, between [`receive`](Self::receive) and
    /// [`transmit`](Self::transmit). [`update`](Self::update) does all three.
    pub fn advance(&mut self, now: Micros, mut on: impl FnMut(Event<'_, R::Event>)) {
        self.handle_time(now, &mut on);
    }

    fn handle_time(&mut self, now: Micros, on: On<'_, R>) {
        self.peer.now = now;
        if let Some(Start::Join(address)) = self.start.take_if(|it| *it != Start::Host) {
            self.start_joining(address, on);
        }
        self.peer.timeline.begin_update(now);
        match (&mut self.role, &self.hosting) {
            (Role::Follower(follower), _) => {
                if let Some(candidate) = follower.advance(&mut self.peer, on) {
                    self.set_role(|| Role::Candidate(candidate));
                }
            }
            (_, Some(hosting)) => (hosting.advance)(self, on),
            (_, None) => {}
        }
        self.notice_end();
        self.peer.timeline.events.withdraw_stale(on);
        if cfg!(debug_assertions) {
            self.check_invariants();
        }
    }

    fn advance_host(&mut self, on: On<'_, R>) {
        let next = match &mut self.role {
            _ if self.start.take().is_some() => Some(Role::Owner(Owner::found(&mut self.peer, on))),
            Role::Candidate(candidate) => candidate.advance(&mut self.peer, on),
            _ => None,
        };
        if let Some(next) = next {
            self.role = next;
        }
        match &mut self.role {
            Role::Owner(owner) => owner.advance(&mut self.peer, on),
            Role::Ended(_) => {
                (self.peer.guests).prune(self.peer.now, Some(self.peer.timeline.log.end))
            }
            _ => {}
        }
    }

    #[inline(never)]
    fn start_joining(&mut self, address: A, on: On<'_, R>) {
        self.peer.timeline.forget_room(on);
        self.peer.timeline.requests.stay();
        self.peer.guests.clear();
        let follower = Follower::new(&mut self.peer, address);
        self.set_role(|| Role::Follower(follower));
    }

    /// The timeline can end in the middle of any role's turn. The role changes after that turn.
    fn notice_end(&mut self) {
        if let Some(why) = self.peer.timeline.ending() {
            self.set_role(|| Role::Ended(why));
        }
    }

    /// A role is large, so it is made here and not in the frame that stays under the game's tick.
    #[inline(never)]
    fn set_role(&mut self, role: impl FnOnce() -> Role<A>) {
        if let Role::Follower(follower) = core::mem::replace(&mut self.role, role()) {
            follower.hang_up(&mut self.peer.handshakes);
        }
    }

    /// Debug builds check these after every turn, and so does every test of a room.
    fn check_invariants(&self) {
        let (timeline, guests) = (&self.peer.timeline, &self.peer.guests);
        timeline.check_invariants(&self.peer.config);
        guests.check_invariants(timeline);
        assert_eq!(matches!(self.role, Role::Owner(_)), timeline.is_owner());
        match &self.role {
            Role::Idle => assert!(timeline.me().is_none() && guests.iter().count() == 0),
            Role::Follower(it) => {
                assert!(guests.iter().count() == 0 && (!it.is_ready() || timeline.me().is_some()))
            }
            Role::Candidate(_) => assert!(self.peer.config.can_own && self.is_confirmed()),
            Role::Owner(_) => assert!(self.is_confirmed() && self.owner() == self.me()),
            Role::Ended(_) => assert!(timeline.me().is_none() && !timeline.is_predicting()),
        }
    }

    /// Writes the next datagram that is due, and gives its address and length. Call it after
    /// [`advance`](Self::advance) until it gives `None`, as it always does for a `buffer` shorter
    /// than [`MIN_DATAGRAM`].
    #[doc(alias = "poll_transmit")]
    pub fn transmit(&mut self, buffer: &mut [u8]) -> Option<(A, usize)> {
        let len = Some(buffer.len().min(MAX_DATAGRAM)).filter(|&len| len >= MIN_DATAGRAM)?;
        let (out, peer) = (&mut buffer[..len], &mut self.peer);
        self.unreliable.datagram_bytes = len;
        let reliable = (peer.handshakes.transmit_reply(out)).or_else(|| match &mut self.role {
            Role::Follower(follower) => follower.transmit(peer, out),
            role => (peer.handshakes.transmit_parting(peer.now, out))
                .or_else(|| match role {
                    Role::Candidate(it) => it.transmit_probe(peer, out),
                    _ => None,
                })
                .or_else(|| peer.transmit_to_guest(out)),
        });
        let sent = reliable
            .or_else(|| self.transmit_unreliable(out))
            .or_else(|| self.transmit_background(out))?;
        self.peer.timeline.stats.bytes_up += sent.1 as u64;
        Some(sent)
    }

    /// Sends `bytes` beside the stream with the next update, from the owner to any peer or from a
    /// peer to the owner. They arrive at most once and in any order. They must be 32 bytes shorter
    /// than a datagram, and are dropped if the send rate has no room for them.
    pub fn send_unreliable(&mut self, to: PeerId, bytes: &[u8]) -> Result<(), RoomError> {
        (self.role.connection(&mut self.peer, to)).ok_or(RoomError::NotConnected)?;
        self.unreliable.push(to, bytes)
    }

    /// The time, and how long an answer from `peer` may be expected to take.
    pub(in crate::net) fn timing_of(&mut self, peer: PeerId) -> Option<(Micros, Micros)> {
        let round_trip = (self.role.connection(&mut self.peer, peer)?.1).slow_round_trip();
        Some((self.peer.now, round_trip))
    }

    fn transmit_unreliable(&mut self, out: &mut [u8]) -> Option<(A, usize)> {
        let now = self.peer.now;
        loop {
            let (to, bytes) = self.unreliable.pop()?;
            if let Some((address, connection)) = self.role.connection(&mut self.peer, to)
                && let Some(len) = connection.transmit_normal(now, bytes, out)
            {
                return Some((address, len));
            }
        }
    }

    /// A hybrid owner's poses, or a follower's acks of them.
    fn transmit_background(&mut self, out: &mut [u8]) -> Option<(A, usize)> {
        let (now, owning) = (self.peer.now, self.status() == Status::Owning);
        let hooks = self.peer.timeline.replica.hooks().hybrid()?;
        let mut send = |to, address, connection: &mut Connection| {
            let write = |message: &mut [u8]| hooks.write_message(now, to, message);
            Some((address, connection.transmit_background(now, out, write)?))
        };
        if let Role::Follower(follower) = &mut self.role {
            return follower.ready().and_then(|it| send(None, it.0, it.1));
        }
        let mut guests = self.peer.guests.places_mut().filter(|_| owning);
        guests.find_map(|(place, it)| {
            send(Some(it.recipient(place)?), it.address, &mut it.connection)
        })
    }
}
