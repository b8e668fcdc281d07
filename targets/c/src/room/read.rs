//! Reading how a room stands.

use core::ffi::c_char;
use core::fmt::{self, Write};

use rubblestep::net::{End, Replica, Room, Status};

use super::context::list_shared;
use super::handle::{Peer, in_either_mode, run};
use crate::pointer::list;
use crate::sized::{Growable, give_sized, input_sized};
use crate::{
    RubbleAddress, RubbleConfig, RubbleFx, RubbleId, RubbleLimits, RubblePlayer, RubbleRoom,
    RubbleStatus,
};

/// It has not been told to host or to join.
pub const RUBBLE_ROOM_IDLE: u32 = 0;
/// It is connecting, fetching the state or taking part in a handover.
pub const RUBBLE_ROOM_CONNECTING: u32 = 1;
/// It follows the owner's stream.
pub const RUBBLE_ROOM_FOLLOWING: u32 = 2;
/// It orders the stream.
pub const RUBBLE_ROOM_OWNING: u32 = 3;
/// It is out of the room, and may join again. `rubble_room_end_text` says why.
pub const RUBBLE_ROOM_ENDED: u32 = 4;

/// Where a peer stands, and its counts since it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleRoomState {
    /// The size of this struct.
    pub struct_size: u32,
    /// `RUBBLE_ROOM_IDLE` or one of the four after it.
    pub status: u32,
    /// This peer's name while it is a member, and otherwise 0.
    pub me: u32,
    /// The owner's, or 0.
    pub owner: u32,
    /// The ticks that the state has behind it.
    pub tick: u64,
    /// How many of those are confirmed.
    pub confirmed_tick: u64,
    /// How far the clock is into the next tick, from 0 to 1.
    pub tick_fraction: RubbleFx,
    /// The smoothed round trip to the owner, in microseconds.
    pub round_trip: u64,
    /// Bytes sent.
    pub bytes_up: u64,
    /// Bytes received.
    pub bytes_down: u64,
    /// Datagrams that were old, altered, untagged or from nobody known.
    pub dropped: u64,
    /// Rewinds.
    pub rollbacks: u64,
    /// Ticks that could not be predicted when they were due.
    pub stalled_ticks: u64,
    /// Desyncs of its own that were mended.
    pub repairs: u64,
    /// Whether the state holds no prediction.
    pub is_confirmed: bool,
    /// Whether the room is paused.
    pub is_paused: bool,
    /// Whether it is out of the room, and owes nobody anything.
    pub is_closed: bool,
}

fn state_of<R: Replica>(room: &Room<'_, R, RubbleAddress>) -> RubbleRoomState {
    let stats = room.stats();
    RubbleRoomState {
        struct_size: RubbleRoomState::SIZE,
        status: match room.status() {
            Status::Idle => RUBBLE_ROOM_IDLE,
            Status::Following => RUBBLE_ROOM_FOLLOWING,
            Status::Owning => RUBBLE_ROOM_OWNING,
            Status::Ended(_) => RUBBLE_ROOM_ENDED,
            _ => RUBBLE_ROOM_CONNECTING,
        },
        me: room.me().unwrap_or_default().0,
        owner: room.owner().unwrap_or_default().0,
        tick: room.tick(),
        confirmed_tick: room.confirmed_tick(),
        tick_fraction: room.tick_fraction().to_bits(),
        round_trip: stats.round_trip.0,
        bytes_up: stats.bytes_up,
        bytes_down: stats.bytes_down,
        dropped: stats.dropped,
        rollbacks: stats.rollbacks,
        stalled_ticks: stats.stalled_ticks,
        repairs: stats.repairs,
        is_confirmed: room.is_confirmed(),
        is_paused: room.is_paused(),
        is_closed: room.is_closed(),
    }
}

/// Reads where this peer stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_state(
    room: *mut RubbleRoom,
    state: *mut RubbleRoomState,
) -> RubbleStatus {
    run(room, |peer, _| {
        give_sized(state, || Ok(in_either_mode!(peer, own => state_of(own))))
    })
}

/// Lists the players, peer by peer, as far as the stream has told.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_players(
    room: *mut RubbleRoom,
    players: *mut RubblePlayer,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    run(room, |either, _| {
        let body_of = |player| match &*either {
            Peer::Hybrid(own) => own.state().body_of(player).unwrap_or_default().into(),
            Peer::Rollback(_) => RubbleId::default(),
        };
        in_either_mode!(&*either, own => {
            let all = own.peers().flat_map(|(peer, seats)| {
                seats.iter().map(move |player| RubblePlayer {
                    input: [0; _],
                    body: body_of(player),
                    peer: peer.0,
                    player: player.0,
                })
            });
            list(all, players, capacity, count)
        })
    })
}

/// As `rubble_game_shared`, between updates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_shared(
    room: *mut RubbleRoom,
    key: u64,
    value: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    run(room, |peer, _| match peer {
        Peer::Hybrid(own) => list_shared(own.state().shared(), key, value, capacity, count),
        Peer::Rollback(_) => Err(RubbleStatus::NotHere.into()),
    })
}

/// After a join has ended with `RUBBLE_END_DIFFERS`: gives the limits of the room's world, and puts
/// the room's sizes into `config`. Make a world and a room with those, and join again. So a joiner may
/// start with `rubble_limits(0, 0)`. They come from another peer: check how much memory they take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_terms(
    room: *mut RubbleRoom,
    limits: *mut RubbleLimits,
    config: *mut RubbleConfig,
) -> RubbleStatus {
    run(room, |peer, _| {
        let Status::Ended(End::Differs(_, terms)) = in_either_mode!(peer, own => own.status())
        else {
            return Err(RubbleStatus::NotHere.into());
        };
        let fitted = input_sized(config)?.fitted(&terms);
        give_sized(limits, || Ok(terms.limits().into()))?;
        give_sized(config, || Ok(fitted))
    })
}

struct Sentence([u8; 128], usize);

impl Write for Sentence {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0[self.1..]
            .get_mut(..text.len())
            .ok_or(fmt::Error)?
            .copy_from_slice(text.as_bytes());
        self.1 += text.len();
        Ok(())
    }
}

/// Lists the characters, with a final zero, of the reason that this peer is out of the room: at
/// most 129. It is empty while the peer is not out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_end_text(
    room: *mut RubbleRoom,
    text: *mut c_char,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    run(room, |peer, _| {
        let mut sentence = Sentence([0; _], 0);
        if let Status::Ended(why) = in_either_mode!(peer, own => own.status()) {
            write!(sentence, "{why}").map_err(|_| RubbleStatus::Other)?;
        }
        list(
            sentence.0[..sentence.1]
                .iter()
                .chain(&[0])
                .map(|&byte| byte as c_char),
            text,
            capacity,
            count,
        )
    })
}
