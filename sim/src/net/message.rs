//! What the peers of a room say to each other outside the stream: greetings before they are
//! connected, and signals afterwards.

use serde::{Deserialize, Serialize};

use super::address::Packed;
use super::roster::Lineage;
use super::transport::{self, CALL_BYTES, Cookie, Lane};
use super::{Departure, Key, PeerId, Terms};

pub type Connection = transport::Connection<Signal>;

/// Carries the stream from the owner, or in a host migration from a member to the candidate.
pub const STREAM: Lane = Lane::First;
/// Carries a follower's sums in a Merkle diff to the owner.
pub const SUMS: Lane = Lane::First;
/// Carries a follower's inputs and actions to the owner.
pub const REQUESTS: Lane = Lane::Second;
/// Carries a checkpoint from the owner.
pub const CHECKPOINT: Lane = Lane::Second;

/// A datagram of the handshake. Each holds the caller's nonce.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Greeting {
    /// Never sent: it reserves the first byte 0, which marks a connection's packets.
    Reserved,
    /// Says whether the caller is a member already, and gives its terms.
    Hello(u64, bool, Terms),
    Reply(u64, Reply),
    Join(u64, Cookie, JoinRequest),
}

impl Greeting {
    /// The greeting in `datagram`, and whether its tag is valid.
    pub fn read(key: &Key, datagram: &[u8]) -> Option<(Self, bool)> {
        let greeting = postcard::from_bytes(datagram).ok()?;
        let padded = matches!(greeting, Self::Reply(..)) || datagram.len() >= CALL_BYTES;
        padded.then(|| (greeting, key.open(0, datagram).is_some()))
    }

    /// Whether `datagram` is the authentic hello of a peer that is in no room.
    pub fn is_from_newcomer(key: &Key, bytes: &[u8]) -> bool {
        matches!(
            Self::read(key, bytes),
            Some((Self::Hello(_, false, _), true))
        )
    }

    pub fn write(&self, key: &Key, out: &mut [u8]) -> usize {
        transport::seal_greeting(key, self, matches!(self, Self::Reply(..)), out)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Reply {
    Cookie(Cookie),
    Full,
    /// The owner is at this address.
    Redirect(Packed),
    Differs(Terms),
    /// A caller with the wrong key cannot check this reply's tag, so it does not end the attempt.
    /// It only changes the reason that is given when the attempt times out.
    WrongKey,
    /// The one who was called is itself calling an earlier successor, and may yet take over.
    Wait,
}

/// Who a caller says it is, and what it has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct JoinRequest {
    pub players: u8,
    pub can_own: bool,
    /// Its id, if it is in the room already.
    pub member: Option<PeerId>,
    pub lineage: Lineage,
    /// The earliest offset of the stream that it holds, if its state and log are valid.
    pub oldest: Option<u64>,
    /// The tick at which it found that its state is not the owner's.
    pub differs: Option<u64>,
    pub base: PatchBase,
}

/// What a caller has that a patch could start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PatchBase {
    Nothing,
    /// The level's snapshot, with this hash.
    Level(u64),
    /// Its own state, which this room once had, or nearly.
    Own,
}

/// Tells a follower what the lanes are to carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signal {
    /// A candidate wants the follower's stream from this offset.
    Pull(u64),
    Welcome(Welcome),
    Refuse(Refusal),
    /// The log no longer reaches back to the checkpoint that the follower is downloading. It is to
    /// load that checkpoint all the same and call again, so that it needs only a patch.
    Overtaken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Welcome {
    pub peer: PeerId,
    /// The follower is a new member, whatever it claimed.
    pub fresh: bool,
    /// The offset at which its stream starts, and the one by which it has caught up.
    pub from: u64,
    pub until: u64,
    /// The offset of the checkpoint that it must load first, and how that comes.
    pub checkpoint: Option<(u64, Transfer)>,
}

/// Why an owner turns a peer away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    Full,
    StateTooLarge,
    Dropped(Departure),
}

/// How a checkpoint travels. Each form ends with the roster, and then a snapshot or a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Transfer {
    /// As a snapshot, in that many bytes.
    Whole(u32),
    /// As a patch to the level, in that many bytes.
    Level(u32),
    /// As the answers of a Merkle diff, and a patch to the follower's own state.
    Diff,
}
