//! What a room tells its caller.

use core::ffi::c_void;

use rubblestep::net::{Certainty, Departure, End, Event, Outcome, Report, Step};

use crate::pointer::input;
use crate::snapshot::sink_of;
use crate::status::status_of;
use crate::{RubbleGame, RubbleStatus, RubbleWriter};

/// What a room's event tells. Later releases may add kinds: ignore those that you do not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum RubbleRoomEventKind {
    /// This peer is a member, as `peer`. `value` is 1 if another room's history has replaced its own.
    Entered,
    /// The whole state was replaced by the snapshot in `bytes`, which has `tick` ticks behind it.
    Loaded,
    /// The stream's next step: one tick passes.
    Tick,
    /// The stream's next step: the input of the player `value` is `bytes` from now on.
    Input,
    /// The stream's next step: `peer` takes the action in `bytes`.
    Action,
    /// The stream's next step: `peer` comes in. `value` has a bit for each of its players.
    Joined,
    /// The stream's next step: `peer` goes. `detail` is one of the `RUBBLE_END_` constants.
    Left,
    /// The stream's next step: `peer` becomes the owner.
    Owner,
    /// `value` is the hash of the whole state after `tick` confirmed ticks.
    Hashed,
    /// `peer`, which may be this one, differed from the owner after `tick` ticks. It is being mended.
    Desync,
    /// What this peer knew of its desync, for `rubble_write_report`.
    Report,
    /// This peer's action `value` has ended. `detail` is one of the `RUBBLE_OUTCOME_` constants.
    Settled,
    /// The game's own event in `bytes`. `detail` is one of the `RUBBLE_CERTAINTY_` constants.
    Game,
    /// The state went back from the tick `value` to `tick`, as it does after a wrong prediction.
    Rewound,
    /// `peer` gave `bytes` to `rubble_room_send_unreliable`.
    Unreliable,
    /// This peer is out of the room. `detail` is one of the `RUBBLE_END_` constants.
    Ended,
    /// In place of a hash after `tick` ticks: `save` has outgrown `state_bytes`. Nobody can join,
    /// and a desync in the game's own state would go unseen.
    Unhashed,
}

/// It was ordered, and the game accepted it.
pub const RUBBLE_OUTCOME_COMMITTED: u32 = 0;
/// It was ordered, and the game turned it down.
pub const RUBBLE_OUTCOME_REFUSED: u32 = 1;
/// It is not in the stream, and never will be.
pub const RUBBLE_OUTCOME_LOST: u32 = 2;

/// It happened in a predicted tick, and will be confirmed or withdrawn. Play its sound now.
pub const RUBBLE_CERTAINTY_PREDICTED: u32 = 0;
/// It happened, and was not predicted. Play its sound now.
pub const RUBBLE_CERTAINTY_CONFIRMED: u32 = 1;
/// It happened, as was predicted.
pub const RUBBLE_CERTAINTY_CONFIRMED_AS_PREDICTED: u32 = 2;
/// It was predicted, and did not happen.
pub const RUBBLE_CERTAINTY_WITHDRAWN: u32 = 3;

/// It chose to go.
pub const RUBBLE_END_QUIT: u32 = 0;
/// It was silent for the timeout, or missed a handover.
pub const RUBBLE_END_ABSENT: u32 = 1;
/// The game or the owner put it out.
pub const RUBBLE_END_EJECTED: u32 = 2;
/// It fell further behind than the log reaches.
pub const RUBBLE_END_TOO_SLOW: u32 = 3;
/// It sent nonsense, or spoke for another peer.
pub const RUBBLE_END_MISBEHAVED: u32 = 4;
/// Its state kept differing from the room's.
pub const RUBBLE_END_DIVERGED: u32 = 5;
/// No owner answered.
pub const RUBBLE_END_NO_ANSWER: u32 = 32;
/// The room has another key.
pub const RUBBLE_END_WRONG_KEY: u32 = 33;
/// The room runs on other terms.
pub const RUBBLE_END_DIFFERS: u32 = 34;
/// The room has no place for this peer or its players.
pub const RUBBLE_END_FULL: u32 = 35;
/// The state does not fit in `snapshot_bytes`, here or on the owner, or the game's in `state_bytes`.
pub const RUBBLE_END_STATE_TOO_LARGE: u32 = 36;
/// The owner sent something that makes no sense.
pub const RUBBLE_END_MALFORMED: u32 = 37;

/// Something that happened in a room. It lasts only for the call. The library makes it, and later
/// releases may add fields at its end.
#[derive(Debug)]
#[repr(C)]
#[allow(missing_docs, reason = "each kind says what they hold")]
pub struct RubbleRoomEvent {
    report: *const c_void,
    /// Says which of the other fields count. The rest are zero.
    pub kind: RubbleRoomEventKind,
    pub peer: u32,
    pub detail: u32,
    pub tick: u64,
    pub value: u64,
    pub bytes: *const u8,
    pub length: usize,
}

fn code_of(why: End) -> u32 {
    match why {
        End::Left(Departure::Quit) => RUBBLE_END_QUIT,
        End::Left(Departure::Absent) => RUBBLE_END_ABSENT,
        End::Left(Departure::Ejected) => RUBBLE_END_EJECTED,
        End::Left(Departure::TooSlow) => RUBBLE_END_TOO_SLOW,
        End::Left(Departure::Diverged) => RUBBLE_END_DIVERGED,
        End::Left(_) => RUBBLE_END_MISBEHAVED,
        End::NoAnswer => RUBBLE_END_NO_ANSWER,
        End::WrongKey => RUBBLE_END_WRONG_KEY,
        End::Differs(..) | End::Protocol(_) => RUBBLE_END_DIFFERS,
        End::Full => RUBBLE_END_FULL,
        End::StateTooLarge => RUBBLE_END_STATE_TOO_LARGE,
        _ => RUBBLE_END_MALFORMED,
    }
}

impl RubbleRoomEvent {
    fn new<E>(event: &Event<'_, E>, bytes_of: fn(&E) -> &[u8]) -> Option<Self> {
        use RubbleRoomEventKind as Kind;
        let of = |kind, peer: u32, bytes: &[u8]| Self {
            report: core::ptr::null(),
            kind,
            peer,
            detail: 0,
            tick: 0,
            value: 0,
            bytes: bytes.as_ptr(),
            length: bytes.len(),
        };
        Some(match *event {
            Event::Entered { peer, afresh, .. } => Self {
                value: afresh.into(),
                ..of(Kind::Entered, peer.0, &[])
            },
            Event::Loaded { tick, snapshot, .. } => Self {
                tick,
                ..of(Kind::Loaded, 0, snapshot)
            },
            Event::Confirmed(Step::Tick) => of(Kind::Tick, 0, &[]),
            Event::Confirmed(Step::Input(player, bytes)) => Self {
                value: player.0.into(),
                ..of(Kind::Input, 0, bytes)
            },
            Event::Confirmed(Step::Action(peer, bytes)) => of(Kind::Action, peer.0, bytes),
            Event::Confirmed(Step::Joined(peer, players)) => Self {
                value: players.0.into(),
                ..of(Kind::Joined, peer.0, &[])
            },
            Event::Confirmed(Step::Left(peer, why)) => Self {
                detail: code_of(End::Left(why)),
                ..of(Kind::Left, peer.0, &[])
            },
            Event::Confirmed(Step::Owner(peer)) => of(Kind::Owner, peer.0, &[]),
            Event::Hashed { tick, hash, .. } => Self {
                tick,
                value: hash,
                ..of(Kind::Hashed, 0, &[])
            },
            Event::Unhashed { tick } => Self {
                tick,
                ..of(Kind::Unhashed, 0, &[])
            },
            Event::Desync { peer, tick, .. } => Self {
                tick,
                ..of(Kind::Desync, peer.0, &[])
            },
            Event::Report(report) => Self {
                report: core::ptr::from_ref(report).cast(),
                ..of(Kind::Report, 0, &[])
            },
            Event::Settled(id, outcome) => Self {
                value: id.0,
                detail: match outcome {
                    Outcome::Committed => RUBBLE_OUTCOME_COMMITTED,
                    Outcome::Refused => RUBBLE_OUTCOME_REFUSED,
                    _ => RUBBLE_OUTCOME_LOST,
                },
                ..of(Kind::Settled, 0, &[])
            },
            Event::Game(ref own, certainty) => Self {
                detail: match certainty {
                    Certainty::Predicted => RUBBLE_CERTAINTY_PREDICTED,
                    Certainty::Withdrawn => RUBBLE_CERTAINTY_WITHDRAWN,
                    _ if certainty.is_new() => RUBBLE_CERTAINTY_CONFIRMED,
                    _ => RUBBLE_CERTAINTY_CONFIRMED_AS_PREDICTED,
                },
                ..of(Kind::Game, 0, bytes_of(own))
            },
            Event::Rewound { from, to, .. } => Self {
                value: from,
                tick: to,
                ..of(Kind::Rewound, 0, &[])
            },
            Event::Unreliable(peer, bytes) => of(Kind::Unreliable, peer.0, bytes),
            Event::Ended(why) => Self {
                detail: code_of(why),
                ..of(Kind::Ended, 0, &[])
            },
            _ => return None,
        })
    }
}

pub(super) unsafe fn tell<E>(game: &RubbleGame, event: &Event<'_, E>, bytes_of: fn(&E) -> &[u8]) {
    if let Some((on_event, event)) = game.on_event.zip(RubbleRoomEvent::new(event, bytes_of)) {
        on_event(game.user, &event);
    }
}

/// Writes the report that `event` brings as a file, in pieces, for `rubblestep diff`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_write_report(
    event: *const RubbleRoomEvent,
    write: RubbleWriter,
    context: *mut c_void,
) -> RubbleStatus {
    status_of(|| {
        let report = input(event)?.report.cast::<Report<'_>>().as_ref();
        Ok(report
            .ok_or(RubbleStatus::NotHere)?
            .write(&mut sink_of(write, context)?)?)
    })
}
