//! How a mod's actions and calls share a room with those of the game round it.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::{Module, Notice};

/// No value of up to 32 bits, and so no enum, begins like this in postcard's encoding.
const PREFIX: &[u8] = b"\xFF\xFF\xFF\xFF\xFFmod";

#[derive(Serialize, Deserialize)]
pub enum Message<'a> {
    /// From a player, to the mod's `act`.
    Action(&'a [u8]),
    /// From the owner: the next mod's file, or no bytes for none.
    Replace(&'a [u8]),
    /// From a hybrid host, to the mod's `client_call`.
    Call(&'a [u8]),
    /// From a hybrid host, to every presenter.
    Notice(Notice),
}

impl<'a> Message<'a> {
    pub fn encode(&self) -> Vec<u8> {
        // A vector never runs out of room.
        postcard::to_extend(self, PREFIX.to_vec()).unwrap_or_default()
    }

    /// None if the bytes are the game's own.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes.strip_prefix(PREFIX)?).ok()
    }
}

/// For [`Room::act_bytes`](rubblestep::net::Room::act_bytes): gives `bytes` to the mod's `act`.
/// One of over [`MESSAGE_BYTES`](crate::limits::MESSAGE_BYTES) is refused.
pub fn action(bytes: &[u8]) -> Vec<u8> {
    Message::Action(bytes).encode()
}

/// For the same: replaces the room's mod, or with none removes it, between the same two ticks on
/// every peer. It is refused unless the owner sends it.
pub fn replacement(module: Option<&Module>) -> Vec<u8> {
    Message::Replace(module.map_or(&[], Module::code)).encode()
}
