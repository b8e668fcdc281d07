//! The handover. Members call on each other in the order of joining. The first that answers fetches
//! the longest stream among those that call, and begins a new epoch at its end.

use rubblestep_hal::Micros;

use super::own::{Guest, Stage};
use super::{On, Role, Room};
use crate::net::transport::{Inflow, STREAM, Signal};
use crate::net::{Address, Departure, End, PeerId, Replica};

impl<R: Replica, A: Address> Room<'_, R, A> {
    pub(super) fn seek_successor(&mut self, on: On<'_, R>) {
        // Others may have seen it leave, and would not call on it.
        if self.outbox.quitting == Some(true) {
            return self.end(End::Left(Departure::Quit), on);
        }
        while let Some(me) = self.me
            && let Some(&next) = self.roster.successor(self.passed)
        {
            self.passed = next.id;
            if next.id != me {
                return self.knock_at(A::unpack(next.address));
            }
            self.rewind(on);
            if self.sound && self.config.can_own {
                self.hang_up();
                self.log.truncate(self.index());
                // Long enough for a member that first calls on one whom it has not seen leave.
                self.role = Role::Gathering(self.now + Micros(self.config.timeout.0 * 5 / 2));
                return;
            }
        }
        self.end(End::NoAnswer, on);
    }

    /// Whether it is calling on an earlier successor, with its own turn still to come. Members who
    /// know that that one has left are here already, and must not pass this one over.
    pub(super) fn may_yet_own(&self) -> bool {
        let turn_to_come = self.me.is_some_and(|me| self.passed < me);
        self.knock.is_some() && self.sound && self.config.can_own && turn_to_come
    }

    pub(super) fn gather(&mut self, deadline: Micros, on: On<'_, R>) {
        self.see_guests_out();
        if self.pull(deadline, on) || self.start_pull() {
            return;
        }
        if let Some(me) = self
            .me
            .filter(|&me| self.now >= deadline || self.all_have_called(me))
        {
            self.begin_epoch(me, on);
            self.own(on);
        }
    }

    /// Applies what has been fetched, and says whether there is more to wait for.
    fn pull(&mut self, deadline: Micros, on: On<'_, R>) -> bool {
        let source = self.guests.iter().flatten().find_map(|guest| {
            Some((
                guest.connection.inflows[STREAM]?.end(),
                guest.claim.lineage.index,
            ))
        });
        if let Some((end, _)) = source {
            self.log.end = end;
        }
        self.confirm_frames(on);
        // A member that claims more than it sends cannot hold the room up for ever.
        let patient = self.now < deadline + self.config.timeout;
        let coming = patient && source.is_some_and(|(end, promised)| end < promised);
        if self.has_ended() || coming || self.index() < self.log.whole {
            return true;
        }
        self.log.truncate(self.index());
        for guest in self.guests.iter_mut().flatten() {
            guest.connection.inflows[STREAM] = None;
        }
        false
    }

    /// Asks for the rest of the stream from the member with the highest epoch and index.
    fn start_pull(&mut self) -> bool {
        let (ours, index) = (self.roster.lineage, self.index());
        let lead = |guest: &Guest<A>| {
            let theirs = guest.claim.lineage;
            let useful =
                theirs.index > index && theirs.continues(&ours) && guest.claim.oldest? <= index;
            (useful && guest.stage == Stage::Waiting { pulled: false })
                .then_some((theirs.epoch(), theirs.index))
        };
        let best = (0..self.guests.len())
            .filter_map(|place| Some((lead(self.guests[place].as_ref()?)?, place)))
            .max();
        let Some(guest) = best.and_then(|(_, place)| self.guests[place].as_mut()) else {
            return false;
        };
        guest.stage = Stage::Waiting { pulled: true };
        guest.connection.inflows[STREAM] = Some(Inflow::new(index));
        guest.connection.signal(Signal::Pull(index));
        true
    }

    /// The old owner is not waited for, nor the successors that this one has called on in vain.
    fn all_have_called(&self, me: PeerId) -> bool {
        self.roster.members().all(|member| {
            let excused = member.id == self.roster.owner
                || member.id == me
                || (member.can_own && member.id < me);
            excused
                || self
                    .guests
                    .iter()
                    .flatten()
                    .any(|guest| self.identify(guest) == Some(member.id))
        })
    }
}
