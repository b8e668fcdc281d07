//! Rooms for weak clients. The owner alone plays the game and breaks things. Structure reaches the
//! others exactly, in the stream, and poses travel beside it, unreliably, within a budget.
//!
//! A [`Game`] has a host's part and a client's part in one type. [`Play`] joins it to a world, for
//! the same [`Room`](crate::net::Room) that other games use.
//!
//! ```
//! use rubblestep::hybrid::{Game, Host, Options, Play};
//! use rubblestep::net::PeerId;
//! use rubblestep::{Limits, World};
//!
//! struct Tally;
//!
//! impl Game for Tally {
//!     const NAME: &str = "tally";
//!     type Input = ();
//!     type Action = u8;
//!     type Call = ();
//!
//!     fn host_tick(&mut self, host: &mut Host<Self>) {
//!         host.world.step();
//!     }
//!
//!     fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, amount: u8) -> bool {
//!         let total = host.shared.get(from.0.into()).unwrap_or(0u32) + u32::from(amount);
//!         host.shared.set(from.0.into(), &total).is_ok()
//!     }
//! }
//!
//! const LIMITS: Limits = Limits::new(8, 4);
//! const OPTIONS: Options = Options::new();
//! let (mut world, mut memory) = ([0; World::bytes(&LIMITS)], [0; OPTIONS.bytes(&LIMITS)]);
//! let play = Play::new(Tally, World::new(&LIMITS, &mut world)?, &OPTIONS, &mut memory)?;
//! # Ok::<(), rubblestep::Error>(())
//! ```

mod context;
mod follow;
mod leaves;
mod options;
mod output;
mod play;
mod predict;
mod queue;
mod shared;
mod track;
mod wire;

use rubblestep_core::{BodyId, Section};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use context::{Client, Host};
pub use options::{ClientPhysics, Options};
pub use play::Play;
pub use shared::Shared;

use crate::World;
use crate::game::Attachment;
use crate::net::{Identity, PeerId, PlayerId, decode};

/// The [`game`](crate::recording::Options::game) of a recording made on a hybrid peer, which holds
/// effects and no inputs.
pub const EFFECTS: u64 = u64::from_be_bytes(*b"effects.");

/// A game's host part and client part. The owner runs both, and the others only the client's.
///
/// Nothing in this type is replicated, and none of it need be deterministic. What all must know
/// goes in the world or the [`Shared`] table.
#[doc(alias("client-server", "authoritative server"))]
pub trait Game: Sized {
    /// Peers of a game with another name are not let in.
    const NAME: &'static str;
    /// Raise it when an encoding or its meaning changes.
    const VERSION: u32 = 1;

    /// What a player holds down, in at most [`INPUT_BYTES`](crate::net::INPUT_BYTES).
    type Input: Default + Serialize + DeserializeOwned;
    /// What a client asks of the host, through [`Room::act`](crate::net::Room::act).
    type Action: Serialize + DeserializeOwned;
    /// What the host tells clients, through [`Host::call`].
    type Call: Serialize + DeserializeOwned;

    /// Plays one tick on the owner. Step the world here, or move its bodies with another engine.
    fn host_tick(&mut self, host: &mut Host<Self>);

    /// Carries out an action on the owner and gives `true`, or refuses it and gives `false`. It may
    /// come from a hostile peer.
    fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, action: Self::Action) -> bool;

    /// On the owner: a player has taken a seat.
    fn joined(&mut self, _host: &mut Host<Self>, _player: PlayerId) {}

    /// On the owner: follows `joined`, if the player's peer has an [`identity`](crate::net::Config::identity).
    fn identified(&mut self, _host: &mut Host<Self>, _player: PlayerId, _who: Identity) {}

    /// On the owner: a player has gone.
    fn left(&mut self, _host: &mut Host<Self>, _player: PlayerId) {}

    /// This peer has succeeded an owner, whose host-only state is gone. It has the structure, the
    /// shared table and the latest poses that it heard.
    fn took_over(&mut self, _host: &mut Host<Self>) {}

    /// Sets the velocity of the body that a player [controls](Host::control), or pushes it, before
    /// each tick. The player's own client does so at once, and the owner when the input comes.
    fn drive(&mut self, _world: &mut World<'_>, _body: BodyId, _input: Self::Input) {}

    /// Plays one tick on every peer, by its own clock, before the owner's poses are blended in.
    fn client_tick(&mut self, _client: &mut Client) {}

    /// Takes a call from the owner.
    fn client_call(&mut self, _client: &mut Client, _from: PeerId, _call: Self::Call) {}

    // A game in C has its name only when it runs, and reads its actions and calls itself.

    #[doc(hidden)]
    fn identity(&self) -> (&str, u32) {
        (Self::NAME, Self::VERSION)
    }

    #[doc(hidden)]
    fn host_act_bytes(&mut self, host: &mut Host<Self>, from: PeerId, bytes: &[u8]) -> bool {
        decode(bytes).is_ok_and(|action| self.host_act(host, from, action))
    }

    #[doc(hidden)]
    fn client_call_bytes(&mut self, client: &mut Client, from: PeerId, bytes: &[u8]) {
        if let Ok(call) = decode(bytes) {
            self.client_call(client, from, call);
        }
    }

    // A game with a mod has sections of its own, which the owner's actions change on every peer.

    #[doc(hidden)]
    const ATTACHED: &'static [Section] = &[];

    #[doc(hidden)]
    fn attachment(&mut self) -> Option<&mut dyn Attachment> {
        None
    }

    #[doc(hidden)]
    fn overhear_owner(&mut self, _action: &[u8]) {}
}
