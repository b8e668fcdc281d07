//! How much a hybrid peer holds, and how it moves bodies.

use rubblestep_core::store::Arena;
use rubblestep_core::{Error, Limits};

use super::play::Memory;
use crate::net::{MAX_PEERS, MAX_PLAYERS};

/// What moves a client's bodies between the owner's reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientPhysics {
    /// The world's own physics, though it breaks nothing.
    BuiltIn,
    /// No physics: they glide at their last velocities. `pairs` and `contacts` may then be 0.
    Glide,
    /// The game's [`client_tick`](super::Game::client_tick), from the world's poses and velocities.
    Own,
}

/// One peer's settings. Only the sizes of the shared table must be the same on all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What moves bodies while this peer is a client.
    pub physics: ClientPhysics,
    /// The most entries in the shared table.
    pub shared_entries: u32,
    /// The longest value there, or call: at most [`MAX_VALUE_BYTES`](Self::MAX_VALUE_BYTES).
    pub value_bytes: u32,
    /// Room for the host's calls on their way into the stream.
    pub call_bytes: u32,
    /// The room's `capacity.peers` if this peer can own, and otherwise 0.
    pub clients: u8,
    /// How many of this peer's players have their bodies predicted.
    pub predicted: u8,
}

impl Options {
    /// The most that `value_bytes` can be.
    pub const MAX_VALUE_BYTES: u32 = 896;

    /// Built-in physics, 256 shared values of 64 bytes, 16 clients and one predicted player.
    pub const fn new() -> Self {
        Self {
            physics: ClientPhysics::BuiltIn,
            shared_entries: 256,
            value_bytes: 64,
            call_bytes: 4096,
            clients: 16,
            predicted: 1,
        }
    }

    /// The size of the buffer that [`Play::new`](super::Play::new) needs for a world of `limits`.
    pub const fn bytes(&self, limits: &Limits) -> usize {
        Arena::buffer_size(Memory::bytes(self, limits))
    }

    /// Names the first value that is out of range, or that does not suit `limits`.
    pub fn check(&self, limits: &Limits) -> Result<(), Error> {
        Error::unless(self.shared_entries <= 1 << 20, "shared_entries")?;
        Error::unless(self.value_bytes <= Self::MAX_VALUE_BYTES, "value_bytes")?;
        Error::unless(usize::from(self.clients) <= MAX_PEERS, "clients")?;
        Error::unless(usize::from(self.predicted) <= MAX_PLAYERS, "predicted")?;
        Error::unless(
            limits.stream_bytes > 0,
            "stream_bytes: a hybrid world must keep commands",
        )
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
