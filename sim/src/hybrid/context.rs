//! What each part of a hybrid game can reach.

use core::marker::PhantomData;

use rubblestep_core::{BodyId, Error};

use super::output::{OutputQueue, OutputRecord};
use super::shared::TOO_LONG;
use super::{Game, Options, Shared};
use crate::World;
use crate::game::{Padded, Seats};
use crate::net::{MAX_PLAYERS, PeerId, PlayerId, codec};

/// Each player's body, or the default id.
pub(super) type Controls = [BodyId; MAX_PLAYERS];

pub(super) fn body_of(controls: &Controls, player: PlayerId) -> Option<BodyId> {
    controls
        .get(usize::from(player.0))
        .copied()
        .filter(|body| body.number != 0)
}

/// What the host's part can reach.
pub struct Host<'c, 'w, G> {
    /// The world. Whatever is done to it reaches the clients, but for clearing or loading it:
    /// change the level by removing bodies and spawning others.
    pub world: &'c mut World<'w>,
    /// What every client can read.
    pub shared: &'c mut Shared<'w>,
    pub(super) seats: &'c Seats,
    pub(super) controls: &'c mut Controls,
    pub(super) output: &'c mut OutputQueue<'w>,
    pub(super) value_bytes: usize,
    pub(super) eject: &'c mut dyn FnMut(PeerId),
    pub(super) game: PhantomData<G>,
}

impl<'c, 'w, G: Game> Host<'c, 'w, G> {
    /// The ticks played before this one.
    pub fn tick(&self) -> u64 {
        self.seats.tick
    }

    /// Every player in order, with what it holds: the default, if it has sent nothing that decodes.
    pub fn inputs(&self) -> impl Iterator<Item = (PlayerId, G::Input)> + use<'c, G> {
        self.seats.inputs()
    }

    /// The peer that a player is on.
    pub fn peer_of(&self, player: PlayerId) -> Option<PeerId> {
        self.seats.peer_of(player)
    }

    /// This peer.
    pub fn owner(&self) -> PeerId {
        self.seats.owner
    }

    /// Gives a player a body to [`drive`](Game::drive), or none, until it leaves.
    pub fn control(&mut self, player: PlayerId, body: Option<BodyId>) -> Result<(), Error> {
        self.peer_of(player).ok_or(Error::Invalid("player"))?;
        self.controls[usize::from(player.0)] = body.unwrap_or_default();
        self.output.controls |= 1 << player.0;
        Ok(())
    }

    /// The body that a player controls.
    pub fn body_of(&self, player: PlayerId) -> Option<BodyId> {
        body_of(self.controls, player)
    }

    /// Calls the client's part on one peer, or with none on all. Calls keep their order, and come
    /// after the changes made before them. It fails if the call is over `value_bytes`, or
    /// `call_bytes` are waiting.
    pub fn call(&mut self, to: Option<PeerId>, call: &G::Call) -> Result<(), Error> {
        let buffer = &mut [0; Options::MAX_VALUE_BYTES as usize];
        let bytes = codec::encode(call, buffer, TOO_LONG)?;
        self.call_bytes(to, codec::check::<G::Call>(bytes)?)
    }

    /// The same for a call that is already encoded.
    pub fn call_bytes(&mut self, to: Option<PeerId>, call: &[u8]) -> Result<(), Error> {
        if call.len() > self.value_bytes {
            return Err(TOO_LONG);
        }
        self.output.queue(&OutputRecord::Call(to, call))
    }

    /// Puts `peer` out of the room. It leaves a little later in the stream.
    pub fn eject(&mut self, peer: PeerId) {
        (self.eject)(peer);
    }

    /// The same as the host of a game within this one.
    #[doc(hidden)]
    pub fn narrow<H>(&mut self) -> Host<'_, 'w, H> {
        Host {
            world: self.world,
            shared: self.shared,
            seats: self.seats,
            controls: self.controls,
            output: self.output,
            value_bytes: self.value_bytes,
            eject: self.eject,
            game: PhantomData,
        }
    }

    /// Every player's input, as its encoding padded with zeros.
    #[doc(hidden)]
    pub fn input_bytes(&self) -> impl Iterator<Item = (PlayerId, Padded)> + use<'c, G> {
        self.seats.inputs()
    }
}

/// What the client's part can reach.
pub struct Client<'c, 'w> {
    /// The world. Poses and velocities are this peer's own until the owner's are blended in. Any
    /// other change is a desync.
    pub world: &'c mut World<'w>,
    /// What the host has written.
    pub shared: &'c Shared<'w>,
    pub(super) seats: &'c Seats,
    pub(super) controls: &'c Controls,
    pub(super) me: PeerId,
}

impl Client<'_, '_> {
    /// The ticks in the stream.
    pub fn tick(&self) -> u64 {
        self.seats.tick
    }

    /// This peer.
    pub fn me(&self) -> PeerId {
        self.me
    }

    /// The peer that owns the room. If that is this one, the host's part has moved the bodies.
    pub fn owner(&self) -> PeerId {
        self.seats.owner
    }

    /// The peer that a player is on.
    pub fn peer_of(&self, player: PlayerId) -> Option<PeerId> {
        self.seats.peer_of(player)
    }

    /// The body that a player controls.
    pub fn body_of(&self, player: PlayerId) -> Option<BodyId> {
        body_of(self.controls, player)
    }
}
