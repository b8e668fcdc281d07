//! Host migration. When the owner has gone, each member calls those that can own, in the order of
//! their joining. A member whose own turn comes is the candidate: it waits for the others, fetches
//! the longest stream among them, and begins a new epoch at its end.

use rubblestep_hal::Micros;

use super::follower::{Follower, Succession};
use super::guests::{Guest, GuestState};
use super::owner::Owner;
use super::{On, Peer, Role};
use crate::net::message::{Greeting, Refusal, Reply, STREAM, Signal};
use crate::net::roster::Member;
use crate::net::{Address, Key, PeerId, Replica};

/// The time between two probes, which go to the silent members in turn.
const PROBE_EVERY: Micros = Micros::from_millis(15);

pub struct Candidate<A> {
    me: PeerId,
    /// It does not take over before this.
    earliest: Micros,
    /// When it stops waiting for members that have not called.
    deadline: Micros,
    /// If nobody calls, the silence may be this peer's own. So it waits until then for an answer to
    /// its probes, before it goes on alone.
    lone_deadline: Micros,
    succession: Succession<A>,
    nonce: u64,
    probes: usize,
    next_probe: Micros,
}

impl<A: Address> Candidate<A> {
    pub fn new<R: Replica>(peer: &mut Peer<R, A>, me: PeerId, succession: Succession<A>) -> Self {
        let (roster, timeout) = (&peer.timeline.roster, peer.config.timeout.0);
        let owner = succession
            .owner
            .filter(|_| roster.member(roster.owner).is_some());
        let answer_time = owner.map_or(0, |(_, round_trip)| 2 * round_trip.0 + 50_000);
        // A last resort got no stream while it waited for its repair, so there may be members that
        // it does not know of.
        let unknown_time = if succession.is_last_resort {
            timeout
        } else {
            0
        };
        Self {
            me,
            earliest: peer.now + Micros(unknown_time),
            // Long enough for a member that first calls someone whom it has not seen leave.
            deadline: peer.now + Micros(timeout * 5 / 2),
            lone_deadline: peer.now + Micros(answer_time.min(timeout / 2)),
            succession,
            nonce: peer.handshakes.nonces.draw(),
            probes: 0,
            next_probe: peer.now,
        }
    }

    /// Gives the role that it takes next, once there is nothing left to wait for.
    pub fn advance<R: Replica>(&mut self, peer: &mut Peer<R, A>, on: On<R>) -> Option<Role<A>> {
        peer.guests.prune(peer.now, None);
        let is_pulling = self.continue_pull(peer, on);
        if let Some(sound) = sound_successor(peer) {
            self.invite(sound);
        }
        // The stream that it has fetched may hold a hash that is not its own.
        let has_desynced =
            peer.timeline.detector.differs.is_some() && !self.succession.is_last_resort;
        if has_desynced || self.succession.invitation.is_some() {
            return self.stand_down(peer);
        }
        let is_pulling = is_pulling || start_pull(peer).is_some();
        let is_sure = peer.now >= self.lone_deadline || peer.guests.iter().next().is_some();
        let is_complete = is_sure
            && peer.now >= self.earliest
            && self.uncalled(peer).all(|it| self.is_excused(peer, it));
        (!is_pulling && (is_complete || peer.now >= self.deadline))
            .then(|| Role::Owner(Owner::begin_epoch(peer, self.me, on)))
    }

    /// A sound successor or an earlier last resort has made itself known. A last resort gives way to it.
    pub fn invite(&mut self, candidate: (A, PeerId)) {
        self.succession.invitation = self.succession.is_last_resort.then_some(candidate);
    }

    /// Sends its guests on to the next successor, and follows once they have heard.
    fn stand_down<R: Replica>(&self, peer: &mut Peer<R, A>) -> Option<Role<A>> {
        for guest in peer.guests.iter_mut().filter(|it| it.is_waiting()) {
            guest.connection.receive_from(STREAM, None);
            guest.refuse(Refusal::Desynced);
        }
        let is_done = peer.guests.iter().next().is_none() && !peer.timeline.has_ended();
        is_done
            .then(|| Role::Follower(Follower::after_standing_down(peer, self.succession.clone())))
    }

    /// Asks a member that has not called whether this peer is still in the room. The owner may have
    /// put it out without its hearing so, and taking over would then split the room.
    pub fn transmit_probe<R: Replica>(
        &mut self,
        peer: &Peer<R, A>,
        out: &mut [u8],
    ) -> Option<(A, usize)> {
        if peer.now < self.next_probe {
            return None;
        }
        (self.probes, self.next_probe) = (self.probes.wrapping_add(1), peer.now + PROBE_EVERY);
        let turn = self.probes.checked_rem(self.uncalled(peer).count())?;
        let (member, roster) = (self.uncalled(peer).nth(turn)?, &peer.timeline.roster);
        // The roster does not have the address of a room's first owner.
        let address = match member.id == roster.owner {
            true => self.succession.owner?.0,
            false => A::unpack(member.address),
        };
        let probe = Greeting::Probe(self.me, roster.lineage, self.succession.is_last_resort);
        Some((address, probe.write(&peer.config.key, self.nonce, out)))
    }

    /// Whether `datagram` answers a probe, and so says that this peer is out.
    pub fn is_told_out(&self, key: &Key, datagram: &[u8]) -> bool {
        matches!(Greeting::read(key, datagram), Some((nonce, Greeting::Reply(Reply::Dropped), true)) if nonce == self.nonce)
    }

    /// Applies what has been fetched, and says whether there is more to wait for.
    fn continue_pull<R: Replica>(&self, peer: &mut Peer<R, A>, on: On<R>) -> bool {
        let progress =
            |it: &Guest<A>| Some((it.connection.received(STREAM)?, it.request.lineage.index));
        let (pull, timeline) = (peer.guests.iter().find_map(progress), &mut peer.timeline);
        timeline.confirm_frames(pull.map_or(timeline.log.end, |it| it.0), u64::MAX, on);
        // A member that promises more than it sends cannot hold the room up for ever.
        let patient = peer.now < self.deadline + peer.config.timeout;
        let coming = patient && pull.is_some_and(|(received, promised)| received < promised);
        if timeline.has_ended() || coming || timeline.index() < timeline.log.whole {
            return true;
        }
        timeline.drop_unconfirmed();
        (peer.guests.iter_mut()).for_each(|it| it.connection.receive_from(STREAM, None));
        false
    }

    fn uncalled<'p, R: Replica>(&self, peer: &'p Peer<R, A>) -> impl Iterator<Item = &'p Member> {
        let (roster, me) = (&peer.timeline.roster, self.me);
        let has_called = move |id| {
            peer.guests
                .iter()
                .any(|it| it.identify(roster, Some(me)) == Some(id))
        };
        (roster.members()).filter(move |it| it.id != me && !has_called(it.id))
    }

    /// It does not wait for the old owner, or for the successors that it has called in vain.
    fn is_excused<R: Replica>(&self, peer: &Peer<R, A>, member: &Member) -> bool {
        let was_called = member.can_own && (member.id < self.me || self.succession.is_last_resort);
        let has_answered = self.succession.desynced.contains(&member.id);
        member.id == peer.timeline.roster.owner || (was_called && !has_answered)
    }
}

/// A caller that would take over if this peer did not, and has found no desync in itself.
fn sound_successor<R: Replica, A: Address>(peer: &Peer<R, A>) -> Option<(A, PeerId)> {
    let roster = &peer.timeline.roster;
    let callers = (peer.guests.iter()).filter(|it| it.is_waiting() && it.request.awaits_turn);
    let members =
        callers.filter_map(|it| Some((it.address, it.identify(roster, peer.timeline.me())?)));
    members.min_by_key(|&(_, id)| id)
}

/// Asks for the rest of the stream from the member with the highest epoch and offset, if any has
/// more than this peer.
fn start_pull<R: Replica, A: Address>(peer: &mut Peer<R, A>) -> Option<()> {
    let ours = peer.timeline.roster.lineage;
    let useful = peer.guests.iter_mut().filter(|guest| {
        let (theirs, oldest) = (guest.request.lineage, guest.request.oldest);
        let joins_on = theirs.continues(&ours) && oldest.is_some_and(|it| it <= ours.index);
        theirs.index > ours.index && joins_on && guest.state == GuestState::Waiting(None)
    });
    let guest = useful.max_by_key(|it| (it.request.lineage.epoch(), it.request.lineage.index))?;
    guest.state = GuestState::Pulled;
    guest.connection.receive_from(STREAM, Some(ours.index));
    guest.connection.signal(Signal::Pull(ours.index));
    Some(())
}
