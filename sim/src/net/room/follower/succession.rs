//! Whom a follower calls when the owner has gone.
//!
//! It goes through the members that can own twice, in the order of their joining. The first pass
//! leaves out those that have found a desync in themselves, as their state would overwrite the
//! sound ones. The second is for just those, so that a room with nobody better still goes on.

use rubblestep_hal::Micros;

use crate::net::roster::{Member, Roster};
use crate::net::{MAX_PEERS, PeerId};

#[derive(Clone)]
pub struct Succession<A> {
    /// The last member that it has tried in this pass.
    pub tried: PeerId,
    /// Whether this is the second pass.
    pub is_last_resort: bool,
    /// The members that have said that they have desynced.
    pub desynced: heapless::Vec<PeerId, MAX_PEERS, u8>,
    /// The owner's address and round trip, unless the link has said that the owner has gone.
    pub owner: Option<(A, Micros)>,
    /// A candidate that waits for this peer, and is called before any other. This peer's roster may
    /// be too old to have led it there, as it gets no stream while it waits for a repair.
    pub invitation: Option<(A, PeerId)>,
}

impl<A> Succession<A> {
    pub fn new(owner: Option<(A, Micros)>) -> Self {
        Self {
            tried: PeerId(0),
            is_last_resort: false,
            desynced: heapless::Vec::new(),
            owner,
            invitation: None,
        }
    }

    /// The next member to try, which may be `me`.
    pub fn next(&mut self, roster: &Roster, me: PeerId, has_desynced: bool) -> Option<Member> {
        loop {
            let Some(&next) = roster.successor(self.tried) else {
                if core::mem::replace(&mut self.is_last_resort, true) {
                    return None;
                }
                self.tried = PeerId(0);
                continue;
            };
            self.tried = next.id;
            let has_desynced = self.desynced.contains(&next.id) || (next.id == me && has_desynced);
            if has_desynced == self.is_last_resort {
                return Some(next);
            }
        }
    }

    /// Whether the turn of `me`, if it has not desynced, is still to come.
    pub fn is_before(&self, me: PeerId) -> bool {
        !self.is_last_resort && self.tried < me
    }

    /// Notes that the member that is being tried has desynced.
    pub fn pass_over(&mut self) {
        if !self.desynced.contains(&self.tried) {
            // One that does not fit is only left out of the second pass.
            _ = self.desynced.push(self.tried);
        }
    }
}
