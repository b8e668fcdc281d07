//! What a game can reach while it plays.

use rubblestep_core::Random;

use super::{Game, Padded, Seats};
use crate::World;
use crate::net::{Effect, PeerId, PlayerId};

/// The world, the players and the way out for events.
pub struct Context<'c, 'w, G: Game> {
    /// The voxel world. A game without voxels gives it limits of zero.
    pub world: &'c mut World<'w>,
    pub(super) seats: &'c Seats,
    pub(super) effects: &'c mut dyn FnMut(Effect<G::Event>),
}

impl<'c, 'w, G: Game> Context<'c, 'w, G> {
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

    /// Lends `work` the same as the context of a game within this one, whose events `wrap` converts.
    #[doc(hidden)]
    pub fn narrow<H: Game, T>(
        &mut self,
        wrap: fn(H::Event) -> G::Event,
        work: impl FnOnce(&mut Context<'_, 'w, H>) -> T,
    ) -> T {
        work(&mut Context {
            world: self.world,
            seats: self.seats,
            effects: &mut |effect| {
                (self.effects)(match effect {
                    Effect::Event(event) => Effect::Event(wrap(event)),
                    Effect::Eject(peer) => Effect::Eject(peer),
                })
            },
        })
    }

    /// Every player's input, as its encoding padded with zeros.
    #[doc(hidden)]
    pub fn input_bytes(&self) -> impl Iterator<Item = (PlayerId, Padded)> + use<'c, G> {
        self.seats.inputs()
    }
}
