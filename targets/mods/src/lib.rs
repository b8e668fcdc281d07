//! Mods: one WebAssembly file that is a game to a room, and computes the same on every CPU.
//!
//! [`Mod`] is a game that is nothing but its mod, and [`Modded`] adds a mod to a game of yours. Each
//! serves as a [`game::Game`](rubblestep::game::Game) and as a [`hybrid::Game`](rubblestep::hybrid::Game).
//! The manual's page on mods says how to write one.
//!
//! ```
//! use rubblestep::{Limits, World, game::Play};
//! use rubblestep_mods::{Event, Mod, Module, Notice};
//!
//! let file = wat::parse_str(r#"(module (memory 1) (func (export "tick") (loop (br 0))))"#)?;
//! let game = Mod::default().with(Module::new(&file)?);
//! let mut play = Play::owned(game, World::owned(&Limits::new(64, 8))?, 0)?;
//! play.advance(|event| {
//!     if let Event::Mod(Notice::Failed(failure)) = event {
//!         assert_eq!(failure.to_string(), "`tick` failed: it ran out of fuel");
//!     }
//! });
//! assert_eq!(play.world().tick(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]

extern crate alloc;

mod callback;
mod courier;
mod hybrid;
mod image;
mod imports;
mod leaves;
pub mod limits;
mod machine;
mod message;
mod modded;
mod module;
mod notice;
mod part;
mod plain;
mod rewrite;
mod rollback;
mod screen;
mod side;
mod track;
mod words;

pub use courier::Courier;
pub use message::{action, replacement};
pub use modded::{Mod, Modded};
pub use module::{Module, NotAMod};
pub use notice::{Event, Failure, Notice};
pub use plain::{Plain, RECORDED_GAME};
#[doc(hidden)]
pub use plain::{copy_as_plain, steps_as_plain};
pub use screen::Draw;

/// The name of every import.
#[doc(hidden)]
pub fn import_names() -> impl Iterator<Item = &'static str> {
    imports::all().map(|import| import.name)
}
