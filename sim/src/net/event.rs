//! What a room tells its caller.

use core::fmt;

use rubblestep_hal::Micros;
use serde::{Deserialize, Serialize};

use super::message::PROTOCOL;
use super::{Mismatch, PeerId, Report, Step, Terms};

/// Something that happened in a room. One callback is given all of them, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a, E> {
    /// This peer is a member.
    Entered {
        /// Its name from now on.
        peer: PeerId,
        /// It had been in a room, whose history has been replaced by this one's.
        afresh: bool,
    },
    /// The whole state was replaced. Confirmed steps go on from here.
    Loaded {
        /// The ticks that the snapshot has behind it.
        tick: u64,
        /// A snapshot file.
        snapshot: &'a [u8],
    },
    /// This peer queued an input or an action for the owner.
    Sent(Step<'a>),
    /// The next step of the stream. Every peer is given the same ones in the same order.
    Confirmed(Step<'a>),
    /// The hash of the whole state just after a confirmed tick.
    Hashed {
        /// The ticks so far.
        tick: u64,
        /// The same on every peer, unless the game is not deterministic.
        hash: u64,
    },
    /// In place of [`Hashed`](Self::Hashed): the game's state has outgrown its `STATE_BYTES`. The
    /// room plays on, but nobody can join it, and a desync in that state would go unseen.
    Unhashed {
        /// The ticks so far.
        tick: u64,
    },
    /// A peer's state was not the owner's. It is being repaired, and is not connected meanwhile.
    Desync {
        /// This peer or another.
        peer: PeerId,
        /// The ticks that the first hash to differ had behind it.
        tick: u64,
    },
    /// What this peer knew of its desync, if it keeps [`reports`](super::Config::reports).
    Report(&'a Report<'a>),
    /// How one of this peer's actions ended. Each gets exactly one of these.
    Settled(ActionId, Outcome),
    /// One of the game's own events.
    Game(E, Certainty),
    /// The state went back to the last confirmed tick, to be simulated again. A prediction was
    /// wrong, or the room needed the confirmed state, as it does to save one for a report.
    #[doc(alias = "rollback")]
    Rewound {
        /// The tick that it had reached.
        from: u64,
        /// The tick that it went back to.
        to: u64,
    },
    /// What a peer gave to [`Room::send_unreliable`](super::Room::send_unreliable).
    Unreliable(PeerId, &'a [u8]),
    /// This peer is out of the room.
    Ended(End),
    /// The game steps its world at another rate than the room ticks, so physics runs too fast or
    /// too slowly. This is told once.
    TickRatesDiffer {
        /// The room's [`tick_rate`](super::Config::tick_rate).
        room: u32,
        /// The world's [`tick_rate`](crate::Settings::tick_rate).
        world: u32,
    },
    /// This peer is joining a rollback room whose owner has another limit on contact events. If the
    /// game's tick reads them, peers desync whenever the smaller limit is reached.
    ContactEventsDiffer {
        /// The owner's [`contact_events`](crate::Limits::contact_events).
        room: u32,
        /// This peer's.
        ours: u32,
    },
}

/// Counts a peer's own actions, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ActionId(pub u64);

/// How an action ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was ordered, and the game accepted it.
    Committed,
    /// It was ordered, and the game turned it down. So ends a large action that took too long.
    Refused,
    /// It is not in this peer's stream, and never will be.
    Lost,
}

/// How far a game's event can be relied on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Certainty {
    /// It happened in a prediction. It will be confirmed or withdrawn.
    Predicted,
    /// It happened.
    Confirmed {
        /// Whether it was reported before.
        predicted: bool,
    },
    /// It was predicted, and did not happen.
    Withdrawn,
}

impl Certainty {
    /// Whether this is the first report of the event: the moment to play its sound.
    pub fn is_new(self) -> bool {
        matches!(self, Self::Predicted | Self::Confirmed { predicted: false })
    }
}

/// Why a peer went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Departure {
    /// It chose to.
    Quit,
    /// It was silent for the timeout, or missed a host migration.
    Absent,
    /// The game or the owner put it out.
    Ejected,
    /// It fell further behind than the log reaches.
    TooSlow,
    /// It sent nonsense, or spoke for another peer.
    Misbehaved,
    /// Its state kept differing from the owner's; or it was the owner, and all the others' did.
    Diverged,
}

/// Why this peer is out of the room, or never got in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum End {
    /// It was a member.
    Left(Departure),
    /// No owner answered.
    NoAnswer,
    /// No owner answered, but something at that address said that the key is wrong.
    WrongKey,
    /// The room runs on other terms, which are given.
    Differs(Mismatch, Terms),
    /// The room has no place for this peer or its players.
    Full,
    /// The state does not fit in `snapshot_bytes`, here or on the owner, or the game's part of it
    /// in `STATE_BYTES`.
    StateTooLarge,
    /// The owner sent a stream or a snapshot that makes no sense.
    Malformed,
    /// The room speaks this other version of the network protocol.
    Protocol(u8),
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Left(Departure::Quit) => "this peer left the room",
            Self::Left(Departure::Absent) => "the room went on without this peer",
            Self::Left(Departure::Ejected) => "this peer was ejected",
            Self::Left(Departure::TooSlow) => "this peer fell too far behind",
            Self::Left(Departure::Misbehaved) => "the owner refused what this peer sent",
            Self::Left(Departure::Diverged) => {
                "this peer's state differed from the room's too often to be repaired again"
            }
            Self::NoAnswer => "no owner answered",
            Self::WrongKey => "the room has a different key",
            Self::Differs(what, _) => return write!(out, "the room differs in {what}"),
            Self::Protocol(theirs) => {
                return write!(
                    out,
                    "the room speaks version {theirs} of the protocol, and this peer {PROTOCOL}"
                );
            }
            Self::Full => "the room is full",
            Self::StateTooLarge => {
                "the state is over `snapshot_bytes`, or the game's part over `STATE_BYTES`"
            }
            Self::Malformed => "the owner sent something that makes no sense",
        })
    }
}

impl core::error::Error for End {}

/// Where a peer stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has not been told to host or to join.
    Idle,
    /// It is connecting, fetching the state or taking part in a host migration.
    Connecting,
    /// It follows the owner's stream.
    Following,
    /// It orders the stream.
    Owning,
    /// It is out of the room, and may join again.
    Ended(End),
}

/// Why a room did not take a call. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RoomError {
    /// It is neither following nor owning, or has no connection to that peer.
    NotConnected,
    /// Too much is on its way already. Try again after an update.
    Busy,
    /// The encoding is longer than its limit.
    TooLong,
    /// This peer has fewer players.
    NoSuchPlayer,
    /// Only an owner may do that.
    NotOwner,
    /// It has been told to host or to join before.
    NotIdle,
    /// The value's type cannot go through postcard, as with `#[serde(tag)]`, `untagged` or `flatten`.
    Encoding,
}

impl fmt::Display for RoomError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Encoding => {
"the value does not survive postcard, as with `#[serde(tag)]`, `untagged` or `flatten`"
}
            Self::NotConnected => "not connected",
            Self::Busy => "too much is on its way already",
            Self::TooLong => "the encoding is longer than its limit",
            Self::NoSuchPlayer => "this peer has no such player",
            Self::NotOwner => "only an owner may do that",
            Self::NotIdle => "this peer has hosted or joined already",
        })
    }
}

impl core::error::Error for RoomError {}

/// One peer's counts since it was made. Bytes are those of whole datagrams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Bytes sent.
    pub bytes_up: u64,
    /// Bytes received.
    pub bytes_down: u64,
    /// Bytes both ways until it first followed a stream.
    pub join_bytes: u64,
    /// Datagrams that were old, altered, untagged or from nobody known.
    pub dropped: u64,
    /// Rewinds.
    pub rollbacks: u64,
    /// Ticks undone by those.
    pub rewound_ticks: u64,
    /// Ticks that could not be predicted when they were due, as the window or the journal was full.
    pub stalled_ticks: u64,
    /// Snapshots loaded.
    pub loads: u64,
    /// The confirmed tick at which it first found a desync in itself.
    pub desync_found_tick: Option<u64>,
    /// Desyncs of its own that were repaired.
    pub repairs: u64,
    /// Bytes both ways from finding each until it followed the stream again.
    pub repair_bytes: u64,
    /// The smoothed round trip to the owner.
    pub round_trip: Micros,
}
