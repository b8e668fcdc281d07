//! Multiplayer on one ordered stream. A [`Room`] keeps a [`Replica`] the same on every peer: time
//! and datagrams go in, datagrams and [`Event`]s come out. It knows nothing of physics,
//! and of voxels only the world's limits, which peers compare before they connect.
//!
//! Packets are authenticated, but nothing is encrypted.

mod address;
pub(crate) mod codec;
mod config;
mod entry;
mod event;
pub(crate) mod hooks;
mod merkle;
mod message;
pub mod relay;
mod replica;
mod report;
mod ring;
mod room;
mod roster;
mod screen;
#[cfg(feature = "alloc")]
mod simulator;
mod transport;

pub use address::{ADDRESS_BYTES, Address};
pub use config::{Capacity, Config, INPUT_BYTES, MAX_PEERS, MAX_PLAYERS, MAX_WINDOW};
pub(crate) use entry::decode;
pub use event::{ActionId, Certainty, Departure, End, Event, Outcome, RoomError, Stats, Status};
pub use replica::{Effect, Identity, Mismatch, PeerId, PlayerId, Players, Replica, Step, Terms};
pub use report::{Finding, Odd, Report};
pub use room::{Guest, Room};
pub use screen::{Frame, Screen};
#[cfg(feature = "alloc")]
pub use simulator::{Simulator, Wires};
pub use transport::{Key, MAX_DATAGRAM, MIN_DATAGRAM};
