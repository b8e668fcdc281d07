//! Host migration. When the owner has gone, each member calls those that can own, in the order of
//! their joining. A member whose own turn comes is the candidate: it waits for the others, fetches
//! the longest stream among them, and begins a new epoch at its end.

use rubblestep_hal::Micros;

use super::guests::{Guest, GuestState};
use super::owner::Owner;
use super::{On, Peer};
use crate::net::message::{STREAM, Signal};
use crate::net::{Address, PeerId, Replica};

pub struct Candidate {
    me: PeerId,
    /// When it stops waiting for members that have not called.
    deadline: Micros,
}

impl Candidate {
    /// It waits long enough for a member that first calls someone whom it has not seen leave.
    pub fn new(me: PeerId, now: Micros, timeout: Micros) -> Self {
        let deadline = now + Micros(timeout.0 * 5 / 2);
        Self { me, deadline }
    }

    /// Gives the owner that it becomes, once there is nothing left to wait for.
    pub fn advance<R: Replica, A: Address>(
        &self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) -> Option<Owner> {
        peer.guests.prune(peer.now, None);
        let is_pulling = self.continue_pull(peer, on) || start_pull(peer).is_some();
        (!is_pulling && (peer.now >= self.deadline || self.all_have_called(peer)))
            .then(|| Owner::begin_epoch(peer, self.me, on))
    }

    /// Applies what has been fetched, and says whether there is more to wait for.
    fn continue_pull<R: Replica, A: Address>(&self, peer: &mut Peer<R, A>, on: On<R>) -> bool {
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

    /// It does not wait for the old owner, or for the successors that it has called in vain.
    fn all_have_called<R: Replica, A: Address>(&self, peer: &Peer<R, A>) -> bool {
        let (roster, me) = (&peer.timeline.roster, self.me);
        roster.members().all(|it| {
            let excused = it.id == roster.owner || it.id == me || (it.can_own && it.id < me);
            excused
                || (peer.guests.iter()).any(|guest| guest.identify(roster, Some(me)) == Some(it.id))
        })
    }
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
