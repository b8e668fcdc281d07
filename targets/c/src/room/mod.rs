//! Rooms, with the game and the link as callbacks.

mod calls;
mod config;
mod context;
mod event;
mod game;
mod handle;
mod link;
mod read;

pub use calls::*;
pub use config::*;
pub use context::*;
pub use event::*;
pub use game::*;
pub use handle::*;
pub use link::*;
pub use read::*;
