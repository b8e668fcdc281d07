//! A peer that does not own the room: it calls the owner, follows it, and looks for a successor
//! when the owner has gone.

mod download;
mod succession;
mod upstream;

use rubblestep_hal::Micros;

pub use self::succession::Succession;
use self::upstream::{Trouble, Upstream};
use super::candidate::Candidate;
use super::handshakes::Handshakes;
use super::{On, Peer};
use crate::net::message::{Connection, Greeting, JoinRequest, PatchBase, Reply, Signal};
use crate::net::transport::ConnectAttempt;
use crate::net::{Address, Departure, End, Event, Mismatch, PeerId, Replica};

#[allow(clippy::large_enum_variant, reason = "there is no heap to box it on")]
enum FollowerState {
    /// With the count of replies since the last authentic one that say that the key is wrong.
    Calling(ConnectAttempt<Signal>, u8),
    Connected(Upstream),
}

pub struct Follower<A> {
    /// The owner's, or a candidate's.
    address: A,
    state: FollowerState,
    succession: Succession<A>,
    last_turn: Micros,
    /// When it last told a member that it has desynced. That member has passed it over, so it keeps
    /// to that for the whole host migration, even if the old owner's last packets repair it.
    declined: Option<Micros>,
    /// A patch did not apply, so the next checkpoint is to come whole.
    patch_failed: bool,
}

impl FollowerState {
    /// It calls for longer than the timeout, as a successor may be that late to miss the owner.
    fn call<R: Replica, A>(peer: &mut Peer<R, A>, round_trip: Micros) -> Self {
        peer.timeline.drop_unconfirmed();
        let deadline = peer.now + Micros(peer.config.timeout.0 * 3 / 2);
        let nonce = peer.handshakes.nonces.draw();
        Self::Calling(ConnectAttempt::new(nonce, deadline, round_trip), 0)
    }

    fn hang_up<A>(self, address: A, handshakes: &mut Handshakes<A>) {
        if let Self::Connected(upstream) = self {
            handshakes.part(address, upstream.connection);
        }
    }
}

/// This peer's id, if it could take over. A joiner cannot until its stream has its own joining.
fn as_successor<R: Replica, A>(peer: &Peer<R, A>) -> Option<PeerId> {
    let timeline = &peer.timeline;
    let member = timeline.roster.member(timeline.me()?)?;
    (timeline.is_valid() && peer.config.can_own).then_some(member.id)
}

impl<A: Address> Follower<A> {
    pub fn new<R: Replica>(peer: &mut Peer<R, A>, address: A) -> Self {
        Self {
            address,
            state: FollowerState::call(peer, Micros::ZERO),
            succession: Succession::new(None),
            last_turn: peer.now,
            declined: None,
            patch_failed: false,
        }
    }

    /// A candidate that has stood down goes on to the next successor in its next turn.
    pub fn after_standing_down<R: Replica>(
        peer: &mut Peer<R, A>,
        mut succession: Succession<A>,
    ) -> Self {
        succession.is_last_resort = false;
        let nobody = A::unpack([0; _]);
        let mut follower = Self {
            succession,
            ..Self::new(peer, nobody)
        };
        follower.state = FollowerState::Calling(ConnectAttempt::abandoned(), 0);
        follower
    }

    pub fn hang_up(self, handshakes: &mut Handshakes<A>) {
        self.state.hang_up(self.address, handshakes);
    }

    #[inline(never)]
    fn call<R: Replica>(&mut self, peer: &mut Peer<R, A>, address: A, round_trip: Micros) {
        let before = core::mem::replace(&mut self.state, FollowerState::call(peer, round_trip));
        before.hang_up(
            core::mem::replace(&mut self.address, address),
            &mut peer.handshakes,
        );
    }

    /// Whether it has caught up with the owner's stream.
    pub fn is_ready(&self) -> bool {
        matches!(&self.state, FollowerState::Connected(it) if it.is_ready())
    }

    /// The connection to the owner, once it has caught up.
    pub fn ready(&mut self) -> Option<(A, &mut Connection)> {
        match &mut self.state {
            FollowerState::Connected(it) if it.is_ready() => {
                Some((self.address, &mut it.connection))
            }
            _ => None,
        }
    }

    /// The link knows that the peer at `address` has gone.
    pub fn lose(&mut self, address: A) {
        self.succession.owner.take_if(|it| it.0 == address);
        match &mut self.state {
            _ if address != self.address => {}
            FollowerState::Calling(attempt, _) => attempt.deadline = Micros::ZERO,
            FollowerState::Connected(upstream) => upstream.connection.close(),
        }
    }

    /// Gives the candidate that it becomes, if the owner has gone and its own turn has come.
    pub fn advance<R: Replica>(
        &mut self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) -> Option<Candidate<A>> {
        let gap = peer.now - core::mem::replace(&mut self.last_turn, peer.now);
        let is_staying = peer.timeline.me().is_some() && !peer.timeline.requests.has_quit();
        let trouble = match &mut self.state {
            // This peer was suspended, so the silence is its own and says nothing about the owner.
            _ if gap > peer.config.timeout && is_staying => Trouble::CallAgain(Micros::ZERO),
            FollowerState::Calling(attempt, _) if peer.now < attempt.deadline => return None,
            // It takes three such replies, as one may be the answer to a damaged datagram.
            FollowerState::Calling(_, 3..) if peer.timeline.me().is_none() => {
                Trouble::End(End::WrongKey)
            }
            FollowerState::Calling(..) => Trouble::OwnerGone,
            FollowerState::Connected(upstream) => {
                let outcome = upstream.advance(peer, &mut self.patch_failed, on);
                if upstream.is_ready() {
                    let owner = (self.address, upstream.connection.slow_round_trip());
                    let is_there = outcome.is_ok() || self.succession.owner.is_some();
                    self.declined
                        .take_if(|at| (peer.now - *at).0 > 3 * peer.config.timeout.0);
                    self.succession = Succession::new(is_there.then_some(owner));
                }
                outcome.err().filter(|_| !peer.timeline.has_ended())?
            }
        };
        match trouble {
            Trouble::End(why) => peer.timeline.end(why, on),
            Trouble::CallAgain(round_trip) => self.call(peer, self.address, round_trip),
            Trouble::CandidateDesynced => {
                self.succession.pass_over();
                // A last resort stands down only for a better one, which may be gone by the time
                // that it is called.
                self.succession.is_last_resort = false;
                return self.try_next_successor(peer, on);
            }
            Trouble::OwnerGone => return self.try_next_successor(peer, on),
        }
        None
    }

    fn try_next_successor<R: Replica>(
        &mut self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) -> Option<Candidate<A>> {
        // One that has asked to leave takes no part: others may have seen it go, and would not call it.
        let has_quit = peer.timeline.requests.has_quit();
        if let Some((address, id)) = self.succession.invitation.take().filter(|_| !has_quit) {
            self.succession.tried = id;
            self.call(peer, address, Micros::ZERO);
            return None;
        }
        let has_desynced = self.has_desynced(peer);
        while let Some(me) = peer.timeline.me().filter(|_| !has_quit)
            && let Some(next) = self
                .succession
                .next(&peer.timeline.roster, me, has_desynced)
        {
            if next.id != me {
                self.call(peer, A::unpack(next.address), Micros::ZERO);
                return None;
            }
            peer.timeline.rewind(on);
            if peer.timeline.is_valid() && peer.config.can_own {
                peer.timeline.drop_unconfirmed();
                return Some(Candidate::new(peer, me, self.succession.clone()));
            }
        }
        let quit = has_quit.then_some(End::Left(Departure::Quit));
        peer.timeline.end(quit.unwrap_or(End::NoAnswer), on);
        None
    }

    fn has_desynced<R: Replica>(&self, peer: &Peer<R, A>) -> bool {
        peer.timeline.detector.differs.is_some() || self.declined.is_some()
    }

    /// A candidate has made itself known. This peer calls it, unless it has a better claim itself.
    pub fn invite<R: Replica>(
        &mut self,
        peer: &Peer<R, A>,
        candidate: (A, PeerId),
        is_last_resort: bool,
    ) {
        let can_own = as_successor(peer).is_some() && !self.has_desynced(peer);
        let comes_first = is_last_resort || peer.timeline.me() < Some(candidate.1);
        if (can_own && comes_first) || candidate.0 == self.address || self.is_ready() {
            return;
        }
        self.succession.invitation = Some(candidate);
        if let FollowerState::Calling(attempt @ ConnectAttempt { offer: None, .. }, _) =
            &mut self.state
        {
            attempt.deadline = Micros::ZERO;
        }
    }

    /// What to tell a member that calls this peer as the owner's successor, if anything.
    fn answer_member<R: Replica>(&mut self, peer: &Peer<R, A>) -> Option<Reply> {
        let me = as_successor(peer)?;
        if self.has_desynced(peer) {
            if peer.timeline.detector.differs.is_some() {
                self.declined = Some(peer.now);
            }
            return Some(Reply::Desynced);
        }
        // It may be calling an earlier successor, with its own turn still to come. Members who know
        // that the earlier one has left are calling this peer already, and must not give it up.
        let is_calling = matches!(self.state, FollowerState::Calling(..));
        (is_calling && self.succession.is_before(me)).then_some(Reply::Wait)
    }

    /// Says whether the datagram was authentic and expected.
    pub fn receive<R: Replica>(
        &mut self,
        peer: &mut Peer<R, A>,
        from: A,
        datagram: &[u8],
        on: On<R>,
    ) -> bool {
        if let [0, ..] = datagram {
            return from == self.address && self.receive_packet(peer, datagram, on);
        }
        let (nonce, reply) = match Greeting::read(&peer.config.key, datagram) {
            Some((nonce, Greeting::Reply(reply), authentic)) => {
                return self.handle_reply(peer, (from, nonce), (reply, authentic), on);
            }
            Some((nonce, Greeting::Hello(false, _), true)) => (
                nonce,
                self.is_ready()
                    .then(|| Reply::Redirect(self.address.pack())),
            ),
            Some((nonce, Greeting::Hello(true, _), true)) => (nonce, self.answer_member(peer)),
            _ => return false,
        };
        reply.inspect(|&reply| peer.handshakes.reply(from, nonce, reply));
        true
    }

    #[inline(never)]
    fn receive_packet<R: Replica>(
        &mut self,
        peer: &mut Peer<R, A>,
        datagram: &[u8],
        on: On<R>,
    ) -> bool {
        let offer = match &mut self.state {
            FollowerState::Connected(upstream) => return upstream.receive(peer, datagram, on),
            FollowerState::Calling(attempt, _) => &mut attempt.offer,
        };
        // No pipe is open yet, so the first packet needs no buffers.
        let (now, ignore) = (peer.now, &mut |_, _: &[u8]| ());
        let opened = offer.take_if(|it| it.1.receive(now, datagram, Default::default(), ignore));
        let state = opened.map(|it| FollowerState::Connected(Upstream::new(it.1)));
        state.map(|state| self.state = state).is_some()
    }

    fn handle_reply<R: Replica>(
        &mut self,
        peer: &mut Peer<R, A>,
        (from, nonce): (A, u64),
        (reply, authentic): (Reply, bool),
        on: On<R>,
    ) -> bool {
        let (attempt, wrong_key) = match &mut self.state {
            FollowerState::Calling(attempt, wrong_key) if attempt.nonce == nonce => {
                (attempt, wrong_key)
            }
            _ => return false,
        };
        let hints = wrong_key.saturating_add(matches!(reply, Reply::WrongKey).into());
        *wrong_key = if authentic { 0 } else { hints };
        // A host with several addresses may answer from another one, as does a peer that a relay
        // has picked. The nonce shows that it is the answer, and the call goes on at that address.
        let reply = match reply {
            Reply::Cookie(..) if from != self.address => Reply::Redirect(from.pack()),
            _ => reply,
        };
        match reply {
            _ if !authentic => {}
            // The reply's tag shows that the key is right, so the hello was damaged on its way.
            Reply::WrongKey => {}
            Reply::Dropped => {}
            Reply::Desynced if !self.succession.is_last_resort => {
                self.succession.pass_over();
                attempt.deadline = Micros::ZERO;
            }
            Reply::Protocol(version) => peer.timeline.end(End::Protocol(version), on),
            Reply::Wait | Reply::Desynced => attempt.extend(peer.now + peer.config.timeout),
            Reply::Cookie(cookie, room) => {
                let terms = &peer.handshakes.terms;
                let is_joining = attempt.offer.is_none() && peer.timeline.me().is_none();
                let ours = terms.contact_events();
                if is_joining && !terms.is_hybrid() && room != ours {
                    on(Event::ContactEventsDiffer { room, ours });
                }
                attempt.take_cookie(peer.handshakes.params, cookie, peer.now);
            }
            Reply::Redirect(owner) => {
                let nonce = peer.handshakes.nonces.draw();
                *attempt = ConnectAttempt::new(nonce, attempt.deadline, Micros::ZERO);
                // Packing drops an IPv6 scope, so the sender's own address is taken as it is.
                self.address = if owner == from.pack() {
                    from
                } else {
                    A::unpack(owner)
                };
            }
            Reply::Full => peer.timeline.end(End::Full, on),
            Reply::Differs(terms) => {
                let what = peer.handshakes.terms.mismatch(&terms);
                (peer.timeline).end(End::Differs(what.unwrap_or(Mismatch::Format), terms), on);
            }
        }
        authentic
    }

    pub fn transmit<R: Replica>(
        &mut self,
        peer: &mut Peer<R, A>,
        out: &mut [u8],
    ) -> Option<(A, usize)> {
        if let FollowerState::Calling(attempt, _) = &mut self.state
            && attempt.poll(peer.now)
        {
            let (nonce, cookie) = (attempt.nonce, attempt.offer.as_ref().map(|it| it.0));
            let greeting = match cookie {
                None => Greeting::Hello(peer.timeline.me().is_some(), peer.handshakes.terms),
                Some(cookie) => Greeting::Join(cookie, self.join_request(peer)),
            };
            return Some((self.address, greeting.write(&peer.config.key, nonce, out)));
        }
        (peer.handshakes.transmit_parting(peer.now, out)).or_else(|| match &mut self.state {
            FollowerState::Connected(upstream) => {
                Some((self.address, upstream.transmit(peer, out)?))
            }
            FollowerState::Calling(..) => None,
        })
    }

    fn join_request<R: Replica>(&self, peer: &Peer<R, A>) -> JoinRequest {
        let timeline = &peer.timeline;
        JoinRequest {
            players: peer.config.players,
            can_own: peer.config.can_own,
            awaits_turn: as_successor(peer).is_some_and(|me| self.succession.is_before(me))
                && !self.has_desynced(peer)
                && !timeline.requests.has_quit(),
            member: timeline.me(),
            lineage: timeline.roster.lineage,
            oldest: timeline.held_stream().map(|it| *it.start()),
            differs: timeline.detector.differs,
            base: match (timeline.me(), peer.transfer.level) {
                _ if self.patch_failed => PatchBase::Nothing,
                (Some(_), _) => PatchBase::Own,
                (None, Some((_, hash))) => PatchBase::Level(hash),
                (None, None) => PatchBase::Nothing,
            },
            identity: peer.config.identity,
        }
    }
}
