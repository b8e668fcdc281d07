//! Encoded commands that wait to be sent.

use super::Command;
use crate::store::Slice;

/// How much has been put in since the world was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct OutboxPosition {
    bytes: u64,
    commands: u64,
}

crate::carved! {
    pub(crate) struct Outbox<'a>(capacity: u32) {
        buffer: Slice<'a, u8> = (capacity),
        ..
        cleared: OutboxPosition,
        end: OutboxPosition,
        pub paused: bool,
        /// A command of this transaction did not fit.
        pub overflowed: bool,
    }
}

impl Outbox<'_> {
    fn len(&self) -> usize {
        (self.end.bytes - self.cleared.bytes) as usize
    }

    /// How many more bytes fit, if commands are being kept.
    pub fn room(&self) -> Option<usize> {
        (!self.paused && !self.buffer.is_empty()).then(|| self.buffer.len() - self.len())
    }

    pub fn pending(&self) -> &[u8] {
        &self.buffer[..self.len()]
    }

    pub fn pending_count(&self) -> u32 {
        self.end.commands.saturating_sub(self.cleared.commands) as u32
    }

    pub fn position(&self) -> OutboxPosition {
        self.end
    }

    pub fn push(&mut self, command: &Command<'_>) {
        if self.room().is_none() {
            return;
        }
        let len = self.len();
        match postcard::to_slice(command, &mut self.buffer[len..]) {
            Ok(written) => {
                self.end.bytes += written.len() as u64;
                self.end.commands += u64::from(!matches!(command, Command::End));
            }
            Err(_) => self.overflowed = true,
        }
    }

    pub fn clear(&mut self) {
        self.cleared = self.end;
    }

    /// Drops what was put in after `position`.
    pub fn truncate(&mut self, position: OutboxPosition) {
        self.end = position;
        if position.bytes < self.cleared.bytes {
            self.cleared = position;
        }
    }
}
