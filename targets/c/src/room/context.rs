//! What a game's callbacks can reach.

use core::ffi::c_void;
use core::ptr::null_mut;

use rubblestep::World;
use rubblestep::game::Context;
use rubblestep::hybrid::{Client, Host, Shared};
use rubblestep::net::{PeerId, PlayerId, Players};

use super::game::{Callbacks, GameEvent, Input};
use crate::kernel::lend;
use crate::pointer::{bytes, input, list};
use crate::status::{Outcome, status_of};
use crate::{RUBBLE_EVENT_BYTES, RubbleId, RubbleKernel, RubbleStatus};

/// The part of a game that is running.
pub(super) enum Side<'s, 'c, 'w> {
    Peer(&'s mut Context<'c, 'w, Callbacks>),
    Host(&'s mut Host<'c, 'w, Callbacks>),
    Client(&'s mut Client<'c, 'w>),
}

impl<'w> Side<'_, '_, 'w> {
    pub(super) fn world(&mut self) -> *mut World<'w> {
        match self {
            Self::Peer(context) => context.world,
            Self::Host(host) => host.world,
            Self::Client(client) => client.world,
        }
    }

    fn player(&self, player: PlayerId) -> Option<RubblePlayer> {
        let held = |(id, input): (PlayerId, Input)| (id == player).then_some(input.0);
        let (peer, body, input) = match self {
            Self::Peer(context) => (
                context.peer_of(player)?,
                None,
                context.inputs().find_map(held),
            ),
            Self::Host(host) => (
                host.peer_of(player)?,
                host.body_of(player),
                host.inputs().find_map(held),
            ),
            Self::Client(client) => (client.peer_of(player)?, client.body_of(player), None),
        };
        Some(RubblePlayer {
            input: input.unwrap_or_default(),
            body: body.unwrap_or_default().into(),
            peer: peer.0,
            player: player.0,
        })
    }
}

/// What a callback can reach. The library makes it, and later releases may add fields at its end.
#[derive(Debug)]
#[repr(C)]
pub struct RubbleContext {
    side: *mut c_void,
    /// The room's world. In `client_tick` and `client_call`, change only poses and velocities.
    pub kernel: *mut RubbleKernel,
    /// The ticks played before this one; 0 in `client_tick` and `client_call`.
    pub tick: u64,
    /// The peer that owns the room.
    pub owner: u32,
    /// In a hybrid room, this peer. For rollback it is 0, as nothing may depend on it.
    pub me: u32,
}

impl RubbleContext {
    pub(super) fn new(kernel: *mut RubbleKernel, side: &mut Side<'_, '_, '_>) -> Self {
        let (tick, owner, me) = match side {
            Side::Peer(context) => (context.tick(), context.owner(), PeerId(0)),
            Side::Host(host) => (host.tick(), host.owner(), host.owner()),
            Side::Client(client) => (0, client.owner(), client.me()),
        };
        Self {
            side: core::ptr::from_mut(side).cast(),
            kernel,
            tick,
            owner: owner.0,
            me: me.0,
        }
    }
}

unsafe fn within(
    context: *mut RubbleContext,
    work: impl FnOnce(&mut Side<'_, '_, '_>) -> Outcome,
) -> RubbleStatus {
    status_of(|| {
        // An event is told at once, so `on_event` can run in here. It gets neither this nor the world.
        let kernel = input(context)?.kernel;
        let side = core::mem::replace(&mut (*context).side, null_mut());
        let own: &mut Side = side.cast::<Side>().as_mut().ok_or(RubbleStatus::NotHere)?;
        lend(kernel, null_mut());
        let outcome = work(own);
        lend(kernel, own.world().cast());
        (*context).side = side;
        outcome
    })
}

unsafe fn as_host(
    context: *mut RubbleContext,
    work: impl FnOnce(&mut Host<Callbacks>) -> Outcome,
) -> RubbleStatus {
    within(context, |side| match side {
        Side::Host(host) => work(host),
        _ => Err(RubbleStatus::NotHere.into()),
    })
}

/// A player in a room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubblePlayer {
    /// What it holds down. It is known only to callbacks, and not to a client's.
    pub input: [u8; 16],
    /// In a hybrid room, the body that it controls, or all zeros.
    pub body: RubbleId,
    /// The peer that it is on.
    pub peer: u32,
    /// Its seat, below 32, which is used again once it has left.
    pub player: u8,
}

/// Lists the players in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_players(
    context: *mut RubbleContext,
    players: *mut RubblePlayer,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    within(context, |side| {
        list(
            Players(u32::MAX).iter().filter_map(|it| side.player(it)),
            players,
            capacity,
            count,
        )
    })
}

/// Has the owner put `peer` out of the room. It leaves a little later in the stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_eject(context: *mut RubbleContext, peer: u32) -> RubbleStatus {
    within(context, |side| {
        match side {
            Side::Peer(context) => context.eject(PeerId(peer)),
            Side::Host(host) => host.eject(PeerId(peer)),
            Side::Client(_) => return Err(RubbleStatus::NotHere.into()),
        }
        Ok(())
    })
}

/// For rollback: tells the presenter of something, in up to `RUBBLE_EVENT_BYTES`. After a rewind,
/// equal events are taken to be the same one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_emit(
    context: *mut RubbleContext,
    event: *const u8,
    length: usize,
) -> RubbleStatus {
    within(context, |side| {
        let Side::Peer(context) = side else {
            return Err(RubbleStatus::NotHere.into());
        };
        let mut own = GameEvent {
            bytes: [0; RUBBLE_EVENT_BYTES],
            len: length as u8,
        };
        own.bytes
            .get_mut(..length)
            .ok_or(RubbleStatus::TooLong)?
            .copy_from_slice(bytes(event, length)?);
        context.emit(own);
        Ok(())
    })
}

/// For a hybrid host: gives a player a body to drive, or with all zeros none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_control(
    context: *mut RubbleContext,
    player: u8,
    body: RubbleId,
) -> RubbleStatus {
    let body = (body != RubbleId::default()).then(|| body.into());
    as_host(context, |host| Ok(host.control(PlayerId(player), body)?))
}

/// For a hybrid host: calls `client_call` on one peer, or with 0 on all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_call(
    context: *mut RubbleContext,
    to: u32,
    call: *const u8,
    length: usize,
) -> RubbleStatus {
    as_host(context, |host| {
        Ok(host.call_bytes((to != 0).then_some(PeerId(to)), bytes(call, length)?)?)
    })
}

/// For a hybrid host: sets a value of the shared table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_set_shared(
    context: *mut RubbleContext,
    key: u64,
    value: *const u8,
    length: usize,
) -> RubbleStatus {
    as_host(context, |host| {
        Ok(host.shared.set_bytes(key, bytes(value, length)?)?)
    })
}

/// For a hybrid host: removes a value of the shared table, if it is there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_remove_shared(
    context: *mut RubbleContext,
    key: u64,
) -> RubbleStatus {
    as_host(context, |host| {
        host.shared.remove(key);
        Ok(())
    })
}

/// In a hybrid room: lists the bytes of a value of the shared table. If there is none it gives
/// `RUBBLE_STATUS_NO_SUCH_KEY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_game_shared(
    context: *mut RubbleContext,
    key: u64,
    value: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    within(context, |side| match side {
        Side::Host(host) => list_shared(host.shared, key, value, capacity, count),
        Side::Client(client) => list_shared(client.shared, key, value, capacity, count),
        Side::Peer(_) => Err(RubbleStatus::NotHere.into()),
    })
}

pub(super) unsafe fn list_shared(
    shared: &Shared<'_>,
    key: u64,
    value: *mut u8,
    capacity: usize,
    count: *mut usize,
) -> Outcome {
    list(
        shared
            .get_bytes(key)
            .ok_or(RubbleStatus::NoSuchKey)?
            .iter()
            .copied(),
        value,
        capacity,
        count,
    )
}
