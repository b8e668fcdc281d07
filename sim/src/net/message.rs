//! What the peers of a room say to each other outside the stream: greetings before they are
//! connected, and signals afterwards.

use serde::{Deserialize, Serialize};

use super::address::Packed;
use super::roster::Lineage;
use super::transport::{self, CALL_BYTES, Cookie, Pipe};
use super::{Departure, Identity, Key, PeerId, Terms};

pub type Connection = transport::Connection<Signal>;

/// Carries the stream from the owner, or in a host migration from a member to the candidate.
pub const STREAM: Pipe = Pipe::First;
/// Carries a follower's sums in a Merkle diff to the owner.
pub const SUMS: Pipe = Pipe::First;
/// Carries a follower's inputs and actions to the owner.
pub const REQUESTS: Pipe = Pipe::Second;
/// Carries a checkpoint from the owner.
pub const CHECKPOINT: Pipe = Pipe::Second;

/// The version of all that peers send each other. Raise it with any change to that.
pub const PROTOCOL: u8 = 2;
/// The first byte of a greeting. That of a connection's packet is 0.
const MARKER: u8 = b'R';

/// A datagram of the handshake.
///
/// Every version of the protocol starts it with the marker, its version and the caller's nonce, pads
/// a call, and ends it with the same tag. So peers of different versions can tell each other so.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Greeting {
    /// Says whether the caller is a member already, and gives its terms.
    Hello(bool, Terms),
    Reply(Reply),
    Join(Cookie, JoinRequest),
    /// A candidate gives its id and stream, and whether it is a last resort, to a member that has not
    /// called it. That member is to call, or else to say that the room has gone on without the candidate.
    Probe(PeerId, Lineage, bool),
    /// Stands for any call of another version.
    Foreign,
}

impl Greeting {
    /// The nonce and the greeting in `datagram`, and whether its tag is valid.
    pub fn read(key: &Key, datagram: &[u8]) -> Option<(u64, Self, bool)> {
        let ((MARKER, version, nonce), body) = postcard::take_from_bytes(datagram).ok()? else {
            return None;
        };
        let is_padded = datagram.len() >= CALL_BYTES;
        let greeting = match version {
            PROTOCOL => postcard::from_bytes(body).ok()?,
            _ if is_padded => Self::Foreign,
            _ => Self::Reply(Reply::Protocol(version)),
        };
        (is_padded || matches!(greeting, Self::Reply(_)))
            .then(|| (nonce, greeting, key.open(0, datagram).is_some()))
    }

    pub fn write(&self, key: &Key, nonce: u64, out: &mut [u8]) -> usize {
        let datagram = (MARKER, PROTOCOL, nonce, self);
        transport::seal_greeting(key, &datagram, matches!(self, Self::Reply(_)), out)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Reply {
    /// With the limit `contact_events` of the one who was called.
    Cookie(Cookie, u32),
    Full,
    /// The owner is at this address.
    Redirect(#[serde(deserialize_with = "crate::array::deserialize")] Packed),
    Differs(Terms),
    /// A caller with the wrong key cannot check this reply's tag, so it does not end the attempt.
    /// It only changes the reason that is given when the attempt times out.
    WrongKey,
    /// The one who was called is itself calling an earlier successor, and may yet take over.
    Wait,
    /// The one who was called has desynced, and takes over only if nobody else can.
    Desynced,
    /// The answer to a probe from a peer that is no longer a member.
    Dropped,
    /// The one who was called speaks this other version of the protocol.
    Protocol(u8),
}

/// Who a caller says it is, and what it has.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct JoinRequest {
    pub players: u8,
    pub can_own: bool,
    /// It has found no desync in itself, and will take over if the one that it calls does not.
    pub awaits_turn: bool,
    /// Its id, if it is in the room already.
    pub member: Option<PeerId>,
    pub lineage: Lineage,
    /// The earliest offset of the stream that it holds, if its state and log are valid.
    pub oldest: Option<u64>,
    /// The tick at which it found that its state is not the owner's.
    pub differs: Option<u64>,
    pub base: PatchBase,
    pub identity: Option<Identity>,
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

/// Tells a follower what the pipes are to carry.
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

/// Why an owner or a candidate turns a peer away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    Full,
    StateTooLarge,
    Dropped(Departure),
    /// A candidate has found that it has desynced, and stands down.
    Desynced,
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
