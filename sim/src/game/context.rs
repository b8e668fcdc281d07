//! What a game can reach while it plays.

use rubblestep_core::Random;
use serde::{Deserialize, Serialize};

use super::Game;
use crate::World;
use crate::net::{Effect, INPUT_BYTES, MAX_PLAYERS, PeerId, PlayerId};

/// A player's peer, and the encoding of its input, padded with zeros, once it has given one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Seat {
    pub peer: PeerId,
    pub input: Option<[u8; INPUT_BYTES]>,
}

/// The part of the state that the stream writes and the game only reads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Table {
    pub version: u32,
    pub tick: u64,
    pub owner: PeerId,
    pub seats: [Option<Seat>; MAX_PLAYERS],
}

impl Table {
    /// More than its longest encoding, as a part.
    pub const BYTES: u32 = 48 + 24 * MAX_PLAYERS as u32;
}

/// The world, the players and the way out for events.
pub struct Context<'c, 'w, G: Game> {
    /// The voxel world. A game without voxels gives it limits of zero.
    pub world: &'c mut World<'w>,
    pub(super) table: &'c Table,
    pub(super) effects: &'c mut dyn FnMut(Effect<G::Event>),
}

impl<'c, G: Game> Context<'c, '_, G> {
    /// The ticks played before this one.
    pub fn tick(&self) -> u64 {
        self.table.tick
    }

    /// The seeded generator, which is part of the state.
    pub fn random(&mut self) -> &mut Random {
        self.world.random()
    }

    /// Every player in order, with what it holds: the default, if it has sent nothing that decodes.
    pub fn inputs(&self) -> impl Iterator<Item = (PlayerId, G::Input)> + use<'c, G> {
        (0..).zip(&self.table.seats).filter_map(|(player, seat)| {
            let input = seat
                .as_ref()?
                .input
                .and_then(|bytes| postcard::from_bytes(&bytes).ok());
            Some((PlayerId(player), input.unwrap_or_default()))
        })
    }

    /// The peer that a player is on.
    pub fn peer_of(&self, player: PlayerId) -> Option<PeerId> {
        self.table
            .seats
            .get(usize::from(player.0))?
            .map(|seat| seat.peer)
    }

    /// The peer that owns the room.
    pub fn owner(&self) -> PeerId {
        self.table.owner
    }

    /// Tells the presenter of something. The room marks it predicted, confirmed or withdrawn.
    pub fn emit(&mut self, event: G::Event) {
        (self.effects)(Effect::Event(event));
    }

    /// Has the owner put `peer` out of the room. It leaves a little later in the stream.
    pub fn eject(&mut self, peer: PeerId) {
        (self.effects)(Effect::Eject(peer));
    }
}
