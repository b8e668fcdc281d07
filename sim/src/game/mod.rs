//! A game is written as if for one player with bots. [`Play`] joins it to a world, and a
//! [`Room`](crate::net::Room) makes that multiplayer.
//!
//! ```
//! use rubblestep::game::{Context, Game, Play};
//! use rubblestep::net::PeerId;
//! use rubblestep::{Limits, World};
//!
//! #[derive(Default, serde::Serialize, serde::Deserialize)]
//! struct Total(u32);
//!
//! impl Game for Total {
//!     const NAME: &str = "total";
//!     type Input = ();
//!     type Action = u8;
//!     type Event = ();
//!
//!     fn tick(&mut self, _: &mut Context<Self>) {}
//!
//!     fn act(&mut self, _: &mut Context<Self>, _: PeerId, amount: u8) -> bool {
//!         self.0 += u32::from(amount);
//!         true
//!     }
//! }
//!
//! const LIMITS: Limits = Limits::new(0, 0);
//! let (mut world, mut marks) = ([0; World::bytes(&LIMITS)], [0; Play::<Total>::bytes(0)]);
//! let mut play = Play::new(Total(0), World::new(&LIMITS, &mut world)?, 0, &mut marks)?;
//! play.act(PeerId(1), 7, |_event| ());
//! assert_eq!(play.game().0, 7);
//! # Ok::<(), rubblestep::Error>(())
//! ```

mod attachment;
mod context;
mod focus;
mod locate;
mod offline;
mod parts;
mod play;
mod seats;

use rubblestep_core::{Error, Section};
use serde::Serialize;
use serde::de::DeserializeOwned;

#[doc(hidden)]
pub use attachment::Attachment;
pub use context::Context;
pub use focus::Focus;
pub use parts::{Part, Parts};
pub use play::{Play, PlayMark};
pub(crate) use seats::{Padded, Seats};

use crate::net::{Identity, PeerId, PlayerId, decode};

/// A game's own state and rules. Every method must give the same result on every CPU: no floats,
/// clocks, globals or `usize` arithmetic that could overflow 32 bits. What is not serialised is lost
/// in a rewind.
pub trait Game: Default + Serialize + DeserializeOwned {
    /// Peers of a game with another name are not let in.
    const NAME: &'static str;
    /// Raise it when the state's encoding or the rules change.
    const VERSION: u32 = 1;
    /// The longest encoding of the state, with 12 bytes more for each part. A longer state cannot
    /// be saved, hashed, joined or predicted from, and a room says so by
    /// [`Unhashed`](crate::net::Event::Unhashed).
    const STATE_BYTES: u32 = 4096;

    /// What a player holds down, in at most [`INPUT_BYTES`](crate::net::INPUT_BYTES).
    type Input: Default + Serialize + DeserializeOwned;
    /// What a peer does once.
    type Action: Serialize + DeserializeOwned;
    /// What the game tells its presenter, such as a sound. Put in it whatever tells two apart.
    type Event: Clone + PartialEq;

    /// Plays one tick. A game with physics steps the world here.
    fn tick(&mut self, context: &mut Context<Self>);

    /// Carries out an action and gives `true`, or refuses it and gives `false`. It may come from a
    /// hostile peer, and the state may have changed since it was sent.
    fn act(&mut self, context: &mut Context<Self>, from: PeerId, action: Self::Action) -> bool;

    /// A player has taken a seat.
    fn joined(&mut self, _context: &mut Context<Self>, _player: PlayerId) {}

    /// Follows `joined`, with no tick between, if the player's peer has an
    /// [`identity`](crate::net::Config::identity). Give the player back what a saved game kept for it.
    fn identified(&mut self, _context: &mut Context<Self>, _player: PlayerId, _who: Identity) {}

    /// A player has gone.
    fn left(&mut self, _context: &mut Context<Self>, _player: PlayerId) {}

    /// Whether the sender should see `action` before it is confirmed. Say no to what is dear to
    /// undo, such as a change of level.
    fn predicts(&self, _action: &Self::Action) -> bool {
        true
    }

    /// Writes the state as keyed parts, each a leaf of its own in hashes and comparisons.
    fn save(&self, parts: &mut Parts<'_>) -> Result<(), Error> {
        parts.put(0, self)
    }

    /// Empties the state before its parts are loaded. Override it to keep what is not state, such
    /// as assets.
    fn reset(&mut self) {
        *self = Self::default();
    }

    /// Takes back one part.
    fn load(&mut self, part: Part<'_>) -> Result<(), Error> {
        part.decode().map(|state| *self = state)
    }

    /// The same for a part that another `version` of the game saved.
    fn migrate(&mut self, _version: u32, _part: Part<'_>) -> Result<(), Error> {
        Err(Error::Invalid("version of the game"))
    }

    // A game in C has these only when it runs, and reads its actions itself.

    #[doc(hidden)]
    fn identity(&self) -> (&str, u32) {
        (Self::NAME, Self::VERSION)
    }

    #[doc(hidden)]
    fn state_bytes(&self) -> u32 {
        Self::STATE_BYTES
    }

    #[doc(hidden)]
    fn act_bytes(&mut self, context: &mut Context<Self>, from: PeerId, bytes: &[u8]) -> bool {
        decode(bytes).is_ok_and(|action| self.act(context, from, action))
    }

    #[doc(hidden)]
    fn predicts_bytes(&self, bytes: &[u8]) -> bool {
        decode(bytes).is_ok_and(|action| self.predicts(&action))
    }

    // A game with a mod has sections of its own.

    #[doc(hidden)]
    const ATTACHED: &'static [Section] = &[];

    #[doc(hidden)]
    fn attachment(&mut self) -> Option<&mut dyn Attachment> {
        None
    }
}
