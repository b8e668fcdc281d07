//! What a game can reach while it plays.

use rubblestep_core::Random;

use super::{Game, Seats};
use crate::World;
use crate::net::{Effect, PeerId, PlayerId};

/// The world, the players and the way out for events.
pub struct Context<'c, 'w, G: Game> {
    /// The voxel world. A game without voxels gives it limits of zero.
    pub world: &'c mut World<'w>,
    pub(super) seats: &'c Seats,
    pub(super) effects: &'c mut dyn FnMut(Effect<G::Event>),
}

impl<'c, G: Game> Context<'c, '_, G> {
    /// The ticks played before this one.
    pub fn tick(&self) -> u64 {
        self.seats.tick
    }

    /// The seeded generator, which is part of the state.
    pub fn random(&mut self) -> &mut Random {
        self.world.random()
    }

    /// Every player in order, with what it holds: the default, if it has sent nothing that decodes.
    pub fn inputs(&self) -> impl Iterator<Item = (PlayerId, G::Input)> + use<'c, G> {
        self.seats.inputs()
    }

    /// The peer that a player is on.
    pub fn peer_of(&self, player: PlayerId) -> Option<PeerId> {
        self.seats.peer_of(player)
    }

    /// The peer that owns the room.
    pub fn owner(&self) -> PeerId {
        self.seats.owner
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
