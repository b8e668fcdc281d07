//! The caller's unreliable messages, between `send_unreliable` and the next `transmit`.

use rubblestep_core::store::Slice;

use crate::net::transport::UNRELIABLE_OVERHEAD;
use crate::net::{MIN_DATAGRAM, PeerId, RoomError};

rubblestep_core::carved! {
    /// Each message lies behind its peer and its length.
    pub struct UnreliableQueue<'a>(message_bytes: u32) {
        bytes: Slice<'a, u8> = (message_bytes),
        ..
        waiting: core::ops::Range<usize>,
        /// The size of the buffer that `transmit` was last given, or 0 before the first call.
        pub datagram_bytes: usize,
    }
}

impl UnreliableQueue<'_> {
    pub fn push(&mut self, to: PeerId, bytes: &[u8]) -> Result<(), RoomError> {
        if bytes.len() > self.datagram_bytes.max(MIN_DATAGRAM) - UNRELIABLE_OVERHEAD {
            return Err(RoomError::TooLong);
        }
        let written = postcard::to_slice(&(to, bytes), &mut self.bytes[self.waiting.end..]);
        self.waiting.end += written.map_err(|_| RoomError::Busy)?.len();
        Ok(())
    }

    pub fn pop(&mut self) -> Option<(PeerId, &[u8])> {
        let waiting = core::mem::take(&mut self.waiting);
        let (message, rest) = postcard::take_from_bytes(&self.bytes[waiting.clone()]).ok()?;
        if !rest.is_empty() {
            self.waiting = waiting.end - rest.len()..waiting.end;
        }
        Some(message)
    }
}
