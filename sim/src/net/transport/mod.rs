//! Authenticated connections over datagrams: two reliable lanes of bytes each way, and unreliable
//! messages beside them. The lanes own no storage; they read and write the room's rings in place.

mod allowance;
mod connection;
mod handshake;
mod key;
mod lane;

pub(super) use allowance::Allowance;
pub(super) use connection::{
    Connection, Refusal, SIDE, STREAM, Signal, Transfer, UNRELIABLE_OVERHEAD, Unreliable,
};
pub(super) use handshake::{Base, Claim, Door, Greeting, Knock, Pass, Verdict};
pub use key::Key;
pub(super) use key::Nonces;
pub(super) use lane::{Inflow, Outflow, Sink, Source};

/// The longest datagram that a room sends.
pub const MAX_DATAGRAM: usize = 1200;
/// A link must carry datagrams of this size.
pub const MIN_DATAGRAM: usize = 256;
