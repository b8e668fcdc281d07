//! A list of draw commands, encoded one after another.

use rubblestep_core::Error;
use rubblestep_core::store::{Arena, Slice};
use serde::Serialize;

/// The frame that a [`Screen`](super::Screen) is recording.
pub struct Frame<'a> {
    pub(super) buffer: Slice<'a, u8>,
    pub(super) len: usize,
    /// Rises with each new frame of one owner. It is 0 until the frame has been given one.
    pub(super) number: u64,
}

impl<'a> Frame<'a> {
    pub(super) fn carve(arena: &mut Arena<'a>, bytes: u32) -> Self {
        Self {
            buffer: Slice::carve(arena, bytes),
            len: 0,
            number: 0,
        }
    }

    /// Adds a command, unless the frame is full.
    pub fn push(&mut self, command: &impl Serialize) -> Result<(), Error> {
        let written =
            crate::net::codec::encode(command, &mut self.buffer[self.len..], Error::BufferTooSmall);
        self.len += written?.len();
        Ok(())
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub(super) fn clear(&mut self) {
        (self.len, self.number) = (0, 0);
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.buffer[..other.len].copy_from_slice(other.bytes());
        (self.len, self.number) = (other.len, other.number);
    }
}

impl core::fmt::Debug for Frame<'_> {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        out.debug_struct("Frame")
            .field("bytes", &self.len)
            .finish_non_exhaustive()
    }
}
