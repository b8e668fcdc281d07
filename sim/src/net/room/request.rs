//! What the caller asks of the stream: inputs, actions and leaving.

use super::outbox::{Held, Large};
use super::{On, Room};
use crate::net::entry::{Entry, PIECE_BYTES, RECORD_BYTES};
use crate::net::{
    ActionId, Address, Departure, Event, INPUT_BYTES, MAX_WINDOW, PeerId, Replica, RoomError,
    Status, Step,
};

/// As many as a member's verdicts hold.
const MAX_UNSETTLED: u64 = 64;

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// Sets what this peer's `local`th player holds from now on. Only changes are sent, and only
    /// the last before each update.
    pub fn input(&mut self, local: u8, input: &R::Input) -> Result<(), RoomError> {
        if local >= self.config.players {
            return Err(RoomError::NoSuchPlayer);
        }
        let mut bytes = [0; INPUT_BYTES];
        let len = postcard::to_slice(input, &mut bytes)
            .map_err(|_| RoomError::TooLong)?
            .len() as u8;
        let held = &mut self.outbox.inputs[usize::from(local)];
        if held.is_none_or(|held| (held.bytes, held.len) != (bytes, len)) {
            *held = Some(Held {
                bytes,
                len,
                queued: false,
            });
        }
        Ok(())
    }

    /// Sends an action to be ordered. The state shows it from the next update on, and
    /// [`Event::Settled`] says how it ended. A peer's actions keep their order, so while a large one
    /// is on its way the next finds the room [busy](RoomError::Busy).
    pub fn act(&mut self, action: &R::Action) -> Result<ActionId, RoomError> {
        self.issue(&mut |draft| postcard::to_slice(action, draft).ok().map(|it| it.len()))
    }

    /// The same for an action that is already encoded.
    pub fn act_bytes(&mut self, action: &[u8]) -> Result<ActionId, RoomError> {
        self.issue(&mut |draft| {
            draft.get_mut(..action.len())?.copy_from_slice(action);
            Some(action.len())
        })
    }

    fn issue(
        &mut self,
        write: &mut dyn FnMut(&mut [u8]) -> Option<usize>,
    ) -> Result<ActionId, RoomError> {
        let (peer, tick) = (self.speaker().ok_or(RoomError::NotConnected)?, self.tick());
        let outbox = &mut self.outbox;
        if outbox.large.is_some() || outbox.unsettled() >= MAX_UNSETTLED {
            return Err(RoomError::Busy);
        }
        let len = write(&mut outbox.draft).ok_or(RoomError::TooLong)?;
        if let Some(bytes) = [0; PIECE_BYTES].get_mut(..len) {
            bytes.copy_from_slice(&outbox.draft[..len]);
            if !outbox.push(tick, Entry::Action { peer, bytes }) {
                return Err(RoomError::Busy);
            }
        } else {
            outbox.large = Some(Large {
                len,
                tick,
                queued: Some(0),
            });
        }
        outbox.issued += 1;
        Ok(ActionId(outbox.issued - 1))
    }

    /// Leaves once all that this peer has sent is ordered. An owner hands over at once, with no
    /// wait for the timeout. Keep updating until [`is_closed`](Self::is_closed).
    pub fn leave(&mut self) {
        self.outbox.quitting.get_or_insert(false);
    }

    /// Whether it is out of the room, and owes nobody anything.
    pub fn is_closed(&self) -> bool {
        matches!(self.status(), Status::Ended(_)) && self.guests.iter().all(Option::is_none)
    }

    /// The input delay and the window. A hybrid client never rewinds, so it needs no delay.
    pub(super) fn timing(&self) -> (u8, u8) {
        if R::HYBRID {
            (0, MAX_WINDOW as u8)
        } else {
            (self.config.input_delay, self.config.window)
        }
    }

    /// This peer's name, if it can make requests now.
    fn speaker(&self) -> Option<PeerId> {
        let connected = matches!(self.status(), Status::Following | Status::Owning);
        self.me
            .filter(|_| connected && self.outbox.quitting != Some(true))
    }

    pub(super) fn queue_requests(&mut self, shown: u64, on: On<'_, R>) {
        let Some(peer) = self.speaker() else {
            return;
        };
        let tick = shown + u64::from(self.timing().0);
        for (local, player) in self.players().iter().enumerate() {
            if let Some(mut held) = self.outbox.inputs[local].filter(|held| !held.queued) {
                let bytes = &held.bytes[..held.len.into()];
                held.queued = self.outbox.push(
                    tick,
                    Entry::Input {
                        peer,
                        player,
                        bytes,
                    },
                );
                self.outbox.inputs[local] = Some(held);
            }
        }
        self.announce(peer, on);
        self.outbox.feed_large(peer);
        if self.outbox.quitting.is_some() && self.outbox.large.is_none() {
            let why = Departure::Quit;
            self.outbox.quitting = Some(self.outbox.push(0, Entry::Leave { peer, why }));
        }
    }

    fn announce(&mut self, peer: PeerId, on: On<'_, R>) {
        let (outbox, scratch) = (&mut self.outbox, &mut [0; RECORD_BYTES]);
        while let Some(((_, entry), next)) = outbox.read(outbox.announced.0, scratch) {
            outbox.announced.0 = next;
            match entry {
                Entry::Input { player, bytes, .. } => on(Event::Sent(Step::Input(player, bytes))),
                Entry::Action { bytes, .. } => {
                    outbox.announced.1 += 1;
                    on(Event::Sent(Step::Action(peer, bytes)));
                }
                _ => {}
            }
        }
        if let Some(large) = outbox.large.filter(|_| outbox.announced.1 < outbox.issued) {
            outbox.announced.1 = outbox.issued;
            on(Event::Sent(Step::Action(peer, &outbox.draft[..large.len])));
        }
    }
}
