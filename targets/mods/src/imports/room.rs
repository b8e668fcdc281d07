//! Imports for the room: players, messages, the shared table and screens.

use alloc::string::String;
use alloc::vec::Vec;

use rubblestep::net::PeerId;
use rubblestep::{Error, Resource};

use super::{Call, Import, Outcome, Refusal, import};
use crate::callback::Callback;
use crate::notice::shortened;
use crate::side::Access::{Change, Read};
use crate::side::{Facts, Request};
use crate::words::{Get, Reader};
use crate::{Draw, Notice, limits};

pub const IMPORTS: &[Import] = &[
    import("rubble_results", Read, 100, |call, _| call.give_earlier()),
    import("rubble_message", Read, 100, |call, _| {
        call.give(call.message)
    }),
    import("rubble_abort", Read, 100, abort),
    import("rubble_print", Read, 300, print),
    import("rubble_carry", Change, 300, carry),
    import("rubble_room_state", Read, 100, state),
    import("rubble_room_act", Read, 300, act),
    import("rubble_game_players", Read, 300, players),
    import("rubble_game_emit", Read, 300, emit),
    import("rubble_game_control", Change, 300, control),
    import("rubble_game_call", Change, 300, call_client),
    import("rubble_game_shared", Read, 1000, shared),
    import("rubble_game_set_shared", Change, 1000, set_shared),
    import("rubble_game_remove_shared", Change, 1000, remove_shared),
    import("rubble_game_show", Change, 1000, show),
];

/// As much of a text as one message holds.
fn text(given: &mut Reader<'_>) -> Result<String, Error> {
    Ok(shortened(&String::from_utf8_lossy(given.get()?)).into())
}

fn abort(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    Err(call.abort(text(given)?).into())
}

fn print(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let text = text(given)?;
    call.charge_for_sending(text.as_bytes())?;
    call.side.tell(Notice::Printed(text));
    Ok(())
}

fn emit(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let event = given.get()?;
    call.charge_for_sending(event)?;
    call.side.tell(Notice::Emitted(event.into()));
    Ok(())
}

fn carry(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let state: &[u8] = given.get()?;
    match call.callback {
        Callback::Save if state.len() > limits::CARRIED_BYTES => return Err(Refusal::TooLong),
        Callback::Save => call.carried = state.into(),
        _ => return Err(Refusal::NotHere),
    }
    Ok(())
}

fn state(call: &mut Call<'_, '_>, _: &mut Reader<'_>) -> Outcome {
    let Facts {
        tick,
        owner,
        me,
        is_hybrid,
    } = call.side.facts();
    let rate = call.world().settings().tick_rate;
    call.give((tick, rate, owner, me, is_hybrid))
}

fn act(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let action = given.get()?;
    call.charge_for_sending(action)?;
    call.side.request(Request::Act(action))
}

fn players(call: &mut Call<'_, '_>, _: &mut Reader<'_>) -> Outcome {
    let players = call.side.players();
    call.give(Vec::from_iter(
        players
            .iter()
            .map(|it| (it.id, it.peer, it.body, &it.input[..])),
    ))
}

fn control(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (player, body) = given.get()?;
    call.side.request(Request::Control(player, body))
}

fn call_client(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (to, bytes): (PeerId, _) = given.get()?;
    call.charge_for_sending(bytes)?;
    call.side
        .request(Request::Call(Some(to).filter(|it| it.0 != 0), bytes))
}

fn value_at(call: &Call<'_, '_>, key: u32) -> Option<Vec<u8>> {
    (call.side.shared().into_iter()).find_map(|(own, value)| (own == key).then(|| value.into()))
}

fn shared(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let value = value_at(call, given.get()?).ok_or(Refusal::NoSuchKey)?;
    call.give(&value[..])
}

fn set_shared(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (key, value): (u32, &[u8]) = given.get()?;
    match value_at(call, key) {
        Some(before) if before == value => return Ok(()),
        None if call.side.shared().len() >= limits::SHARED_ENTRIES => {
            return Err(Error::Full(Resource::SharedEntries).into());
        }
        _ => call.charge_for_sending(value)?,
    }
    call.side.request(Request::Share(key, Some(value)))
}

fn remove_shared(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    call.side.request(Request::Share(given.get()?, None))
}

fn show(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (screen, frame): (u8, Vec<Draw>) = given.get()?;
    Error::unless(usize::from(screen) < limits::SCREENS, "screen")?;
    postcard::to_slice(&frame, &mut [0; limits::SCREEN_BYTES]).map_err(|_| Refusal::TooLong)?;
    call.side
        .request(Request::Show(screen.into(), frame.into()))
}

impl Get<'_> for Draw {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        let (kind, at, colour): (u64, _, u32) = from.get()?;
        let colour = colour.to_be_bytes();
        match kind {
            0 => text(from).map(|text| Self::Text { at, colour, text }),
            1 => from.get().map(|size| Self::Box { at, colour, size }),
            _ => Err(Error::Invalid("kind")),
        }
    }
}
