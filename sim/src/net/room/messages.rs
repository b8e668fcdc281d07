//! The caller's own messages, which travel beside the stream and are never sent again.

use rubblestep_core::store::Slice;
use rubblestep_hal::Micros;

use super::Room;
use crate::net::transport::{Connection, UNRELIABLE_OVERHEAD};
use crate::net::{Address, MIN_DATAGRAM, PeerId, Replica, RoomError};

/// Those that wait for the next [`Room::transmit`], each behind its peer and its length.
pub struct Messages<'a> {
    bytes: Slice<'a, u8>,
    waiting: core::ops::Range<usize>,
    /// The size of the buffer that `transmit` was last given.
    pub datagram: usize,
}

impl<'a> Messages<'a> {
    pub fn new(bytes: Slice<'a, u8>) -> Self {
        Self {
            bytes,
            waiting: 0..0,
            datagram: MIN_DATAGRAM,
        }
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// Sends `bytes` beside the stream with the next update, from the owner to any peer or from a
    /// peer to the owner. They arrive at most once and in any order. They must be 32 bytes shorter
    /// than a datagram, and are dropped if the send rate has no room for them.
    pub fn send_unreliable(&mut self, to: PeerId, bytes: &[u8]) -> Result<(), RoomError> {
        self.connection_to(to).ok_or(RoomError::NotConnected)?;
        if bytes.len() > self.messages.datagram - UNRELIABLE_OVERHEAD {
            return Err(RoomError::TooLong);
        }
        let Messages {
            bytes: queue,
            waiting,
            ..
        } = &mut self.messages;
        let written = postcard::to_slice(&(to, bytes), &mut queue[waiting.end..]);
        waiting.end += written.map_err(|_| RoomError::Busy)?.len();
        Ok(())
    }

    /// The time, and how long an answer from `peer` may be expected to take.
    pub(in crate::net) fn timing_of(&mut self, peer: PeerId) -> Option<(Micros, Micros)> {
        let now = self.now;
        Some((now, self.connection_to(peer)?.1.slow_round_trip()))
    }

    fn connection_to(&mut self, peer: PeerId) -> Option<(A, &mut Connection)> {
        let upstream = self
            .upstream
            .as_mut()
            .filter(|it| it.is_ready() && peer == self.roster.owner);
        let guest = self
            .guests
            .iter_mut()
            .flatten()
            .find(|it| it.peer == Some(peer));
        (upstream.map(|it| (it.address, &mut it.connection)))
            .or(guest.map(|it| (it.address, &mut it.connection)))
    }

    pub(super) fn transmit_message(&mut self, buffer: &mut [u8]) -> Option<(A, usize)> {
        let queue = core::mem::replace(&mut self.messages.bytes, Slice::Borrowed(&mut []));
        let (mut rest, now, rate) = (
            &queue[self.messages.waiting.clone()],
            self.now,
            self.config.send_rate,
        );
        let mut sent = None;
        while sent.is_none()
            && let Ok(((to, bytes), after)) = postcard::take_from_bytes::<(PeerId, &[u8])>(rest)
        {
            rest = after;
            sent = self
                .connection_to(to)
                .filter(|_| bytes.len() + UNRELIABLE_OVERHEAD <= buffer.len())
                .and_then(|(address, connection)| {
                    Some((
                        address,
                        connection.transmit_unreliable(now, rate, bytes, buffer)?,
                    ))
                });
        }
        let end = self.messages.waiting.end;
        self.messages.waiting = if rest.is_empty() {
            0..0
        } else {
            end - rest.len()..end
        };
        self.messages.bytes = queue;
        sent
    }
}
