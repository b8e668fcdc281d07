//! What the caller asks of a room.

use rubblestep::game::Focus;
use rubblestep::hal::Micros;
use rubblestep::net::{MIN_DATAGRAM, PeerId};
use rubblestep::{Error, Fx};

use super::event::tell;
use super::game::Input;
use super::handle::{Peer, in_either_mode, run};
use super::link::Wire;
use crate::pointer::{bytes, give, input};
use crate::sized::input_sized;
use crate::{RubbleAddress, RubbleFx, RubbleLink, RubbleRoom, RubbleStatus, RubbleVec3};

/// Starts a room of one from the world as it is, at the next update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_host(room: *mut RubbleRoom) -> RubbleStatus {
    run(room, |peer, _| {
        Ok(in_either_mode!(peer, own => own.host())?)
    })
}

/// Joins the room of the peer at `address` as a new member, forsaking any that it is in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_join(
    room: *mut RubbleRoom,
    address: *const RubbleAddress,
) -> RubbleStatus {
    run(room, |peer, _| {
        input(address).map(|&address| in_either_mode!(peer, own => own.join(address)))
    })
}

/// Names the snapshot file that the room's world began as, which must outlast the room. A joiner
/// that has the same as the owner fetches only what has changed since.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_set_level(
    room: *mut RubbleRoom,
    file: *const u8,
    length: usize,
) -> RubbleStatus {
    run(room, |peer, _| {
        Ok(in_either_mode!(peer, own => own.set_level(bytes(file, length)?))?)
    })
}

/// Takes in what waits on `link`, runs the room up to `now` microseconds on any steady clock, and
/// sends what is due. Call it at least once a tick. All callbacks are made from here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_update(
    room: *mut RubbleRoom,
    now: u64,
    link: *const RubbleLink,
) -> RubbleStatus {
    run(room, |peer, game| {
        let (link, now) = (input_sized(link)?, Micros(now));
        link.send
            .zip(link.receive)
            .ok_or(RubbleStatus::NullPointer)?;
        Error::unless(link.max_datagram as usize >= MIN_DATAGRAM, "max_datagram")?;
        let wire = &mut Wire(link);
        let updated = match peer {
            Peer::Rollback(own) => own.update(now, wire, |event| {
                tell(game, &event, |it| &it.bytes[..it.len.into()])
            }),
            Peer::Hybrid(own) => own.update(now, wire, |event| tell(game, &event, |()| &[])),
        };
        Ok(updated.map_err(|_| RubbleStatus::Other)?)
    })
}

/// Sets what this peer's `local`th player holds from now on, in up to `RUBBLE_INPUT_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_input(
    room: *mut RubbleRoom,
    local: u8,
    input: *const u8,
    length: usize,
) -> RubbleStatus {
    run(room, |peer, _| {
        let mut held = Input::default();
        held.0
            .get_mut(..length)
            .ok_or(RubbleStatus::TooLong)?
            .copy_from_slice(bytes(input, length)?);
        Ok(in_either_mode!(peer, own => own.input(local, &held))?)
    })
}

/// Sends an action to be ordered. An event with its `id` will say how it ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_act(
    room: *mut RubbleRoom,
    action: *const u8,
    length: usize,
    id: *mut u64,
) -> RubbleStatus {
    run(room, |peer, _| {
        give(id, || {
            Ok(in_either_mode!(peer, own => own.act_bytes(bytes(action, length)?))?.0)
        })
    })
}

/// Sends bytes beside the stream, between the owner and a peer. They arrive at most once, and must
/// be 32 bytes shorter than a datagram.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_send_unreliable(
    room: *mut RubbleRoom,
    to: u32,
    message: *const u8,
    length: usize,
) -> RubbleStatus {
    run(room, |peer, _| {
        Ok(in_either_mode!(peer, own => own.send_unreliable(PeerId(to), bytes(message, length)?))?)
    })
}

/// In a hybrid room: says where this client looks from and in what direction, so that it hears
/// most of what it sees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_set_view(
    room: *mut RubbleRoom,
    from: RubbleVec3,
    toward: RubbleVec3,
) -> RubbleStatus {
    run(room, |peer, _| {
        let Peer::Hybrid(own) = peer else {
            return Err(RubbleStatus::NotHere.into());
        };
        own.state_mut().set_view(from.into(), toward.into());
        Ok(())
    })
}

/// In a rollback room: bounds what an update predicts to `budget` bodies times ticks. While more are
/// awake than that pays for, only the nearest within `radius` of `centre` are predicted. No result
/// depends on it. A budget of `UINT32_MAX` predicts everything, as a room does at first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_set_focus(
    room: *mut RubbleRoom,
    centre: RubbleVec3,
    radius: RubbleFx,
    budget: u32,
) -> RubbleStatus {
    run(room, |peer, _| {
        let Peer::Rollback(own) = peer else {
            return Err(RubbleStatus::NotHere.into());
        };
        let mut focus = Focus::new(centre.into(), Fx::from_bits(radius));
        focus.budget = budget;
        own.set_focus(Some(focus));
        Ok(())
    })
}

/// Pauses the room when it reaches `tick`, or at once if it has. Only the owner's call binds the room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_pause_at(room: *mut RubbleRoom, tick: u64) -> RubbleStatus {
    run(room, |peer, _| {
        in_either_mode!(peer, own => own.pause_at(tick));
        Ok(())
    })
}

/// Takes back `rubble_room_pause_at`, and if this peer owns the room, lets it run again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_resume(room: *mut RubbleRoom) -> RubbleStatus {
    run(room, |peer, _| {
        in_either_mode!(peer, own => own.resume());
        Ok(())
    })
}

/// As owner: puts a peer out at the next update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_eject(room: *mut RubbleRoom, peer: u32) -> RubbleStatus {
    run(room, |either, _| {
        Ok(in_either_mode!(either, own => own.eject(PeerId(peer)))?)
    })
}

/// Leaves once all that this peer has sent is ordered. Keep updating until it `is_closed`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_room_leave(room: *mut RubbleRoom) -> RubbleStatus {
    run(room, |peer, _| {
        in_either_mode!(peer, own => own.leave());
        Ok(())
    })
}
