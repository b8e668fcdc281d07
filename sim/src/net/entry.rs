//! The stream as it travels.
//!
//! Entries come in frames, each ended by `Tick` or `Idle`, and only whole frames are applied.

use serde::{Deserialize, Serialize};

use super::address::Packed;
use super::ring::{self, Malformed, Scratch};
use super::{Departure, PeerId, PlayerId, Players};

/// The longest record, with its length.
pub const RECORD_BYTES: usize = 1024;
/// The longest action that travels whole, and the longest piece of a larger one.
pub const PIECE_BYTES: usize = 960;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry<'a> {
    Tick,
    /// Ends a frame in which no time passes.
    Idle,
    Input {
        peer: PeerId,
        player: PlayerId,
        bytes: &'a [u8],
    },
    Action {
        peer: PeerId,
        bytes: &'a [u8],
    },
    /// An LZ4 block of a large action. It stays in the log until `Large` gathers it.
    Piece {
        peer: PeerId,
        first: bool,
        packed: &'a [u8],
    },
    Large {
        peer: PeerId,
    },
    Join {
        peer: PeerId,
        address: Packed,
        can_own: bool,
        players: Players,
    },
    Leave {
        peer: PeerId,
        why: Departure,
    },
    /// The nonce tells apart the epochs of rooms that have parted.
    Epoch {
        owner: PeerId,
        nonce: u32,
    },
    Pause(bool),
    /// The low bits of the owner's hash, at the last tick or pause that is checked.
    Check([u8; 4]),
    /// A peer has found that its hash of that tick is not the owner's.
    Differs {
        peer: PeerId,
        tick: u64,
    },
    Output(&'a [u8]),
    /// The action just before was turned down, in a hybrid room, where only the owner can tell.
    Refused,
}

/// An entry that a peer asks for, and the tick before which it would like it.
pub type Request<'a> = (u64, Entry<'a>);

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Malformed> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Malformed),
    }
}

impl<'a> Entry<'a> {
    /// A tick is by far the commonest, and is the empty record.
    pub fn encode<'s>(&self, scratch: &'s mut Scratch) -> &'s [u8] {
        match self {
            Self::Tick => &[0],
            _ => ring::encode(self, scratch),
        }
    }

    /// The first entry of `held` and the offset after it, if all of it has come.
    pub fn read(
        log: &[u8],
        held: core::ops::Range<u64>,
        scratch: &'a mut Scratch,
    ) -> Result<Option<(Self, u64)>, Malformed> {
        Ok(match ring::record(log, held, scratch)? {
            None => None,
            Some(([], next)) => Some((Self::Tick, next)),
            Some((body, next)) => Some((decode(body)?, next)),
        })
    }

    pub fn ends_frame(&self) -> bool {
        matches!(self, Self::Tick | Self::Idle)
    }

    pub fn is_action(&self) -> bool {
        matches!(self, Self::Action { .. } | Self::Large { .. })
    }

    /// The peer that asked for it, if it is of a kind that peers ask for.
    pub fn sender(&self) -> Option<PeerId> {
        match *self {
            Self::Input { peer, .. }
            | Self::Action { peer, .. }
            | Self::Piece { peer, .. }
            | Self::Large { peer }
            | Self::Leave {
                peer,
                why: Departure::Quit,
            } => Some(peer),
            _ => None,
        }
    }
}
