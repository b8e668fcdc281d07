//! The stream as it travels.
//!
//! Entries come in frames, each ended by `Tick` or `Idle`, and only whole frames are applied.

use serde::{Deserialize, Serialize};

use super::address::Packed;
use super::ring::{self, Malformed, RecordBuffer};
use super::{Departure, PeerId, PlayerId, Players, Step};

/// The longest action that travels whole, and the longest piece of a larger one.
pub const PIECE_BYTES: usize = 960;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogEntry<'a> {
    Tick,
    /// Ends a frame in which no time passes.
    Idle,
    Input(PeerId, PlayerId, &'a [u8]),
    Action(PeerId, &'a [u8]),
    /// An LZ4 block of a large action, and whether it is the first. It stays in the log until
    /// `Large` gathers it.
    Piece(PeerId, bool, &'a [u8]),
    Large(PeerId),
    /// A new member, its address, whether it can own, and its players.
    Join(
        PeerId,
        #[serde(deserialize_with = "crate::array::deserialize")] Packed,
        bool,
        Players,
    ),
    Leave(PeerId, Departure),
    /// A new owner, and a nonce that tells apart the epochs of rooms that have split.
    Epoch(PeerId, u32),
    Pause(bool),
    /// The low bits of the owner's hash, at the last tick or pause that is checked.
    Check([u8; 4]),
    /// A peer has found that its hash of that tick is not the owner's.
    Differs(PeerId, u64),
    Output(&'a [u8]),
    /// The game refused the action just before. Only a hybrid room needs it, as only its owner can tell.
    Refused,
    /// Every peer hashes its state here, outside the regular checks.
    Hash,
    /// It follows the `Join` of a peer that has an identity.
    Identity(PeerId, &'a [u8]),
}

/// An entry that a peer asks for, and the tick before which it would like it.
pub type Request<'a> = (u64, LogEntry<'a>);

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, Malformed> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(Malformed),
    }
}

impl<'a> LogEntry<'a> {
    /// A tick is by far the commonest, and is the empty record.
    pub fn encode<'s>(&self, buffer: &'s mut RecordBuffer) -> &'s [u8] {
        match self {
            Self::Tick => &[0],
            _ => ring::encode(self, buffer),
        }
    }

    /// The first entry of `held` and the offset after it, if all of it has arrived.
    pub fn read(
        log: &[u8],
        held: core::ops::Range<u64>,
        buffer: &'a mut RecordBuffer,
    ) -> Result<Option<(Self, u64)>, Malformed> {
        Ok(match ring::record(log, held, buffer)? {
            None => None,
            Some(([], next)) => Some((Self::Tick, next)),
            Some((body, next)) => Some((decode(body)?, next)),
        })
    }

    pub fn ends_frame(&self) -> bool {
        matches!(self, Self::Tick | Self::Idle)
    }

    pub fn is_action(&self) -> bool {
        matches!(self, Self::Action(..) | Self::Large(_))
    }

    /// The peer that asked for it, if it is of a kind that peers ask for.
    pub fn sender(&self) -> Option<PeerId> {
        match *self {
            Self::Input(peer, ..) | Self::Action(peer, _) | Self::Piece(peer, ..) => Some(peer),
            Self::Large(peer) | Self::Leave(peer, Departure::Quit) => Some(peer),
            _ => None,
        }
    }

    /// What the replica sees of it. A large action has to be assembled first.
    pub fn step(&self) -> Option<Step<'a>> {
        match *self {
            Self::Tick => Some(Step::Tick),
            Self::Input(_, player, bytes) => Some(Step::Input(player, bytes)),
            Self::Action(peer, bytes) => Some(Step::Action(peer, bytes)),
            Self::Join(peer, .., players) => Some(Step::Joined(peer, players)),
            Self::Leave(peer, why) => Some(Step::Left(peer, why)),
            Self::Epoch(owner, _) => Some(Step::Owner(owner)),
            Self::Identity(peer, bytes) => Some(Step::Identified(peer, bytes)),
            Self::Output(bytes) => Some(Step::Output(bytes)),
            _ => None,
        }
    }
}
