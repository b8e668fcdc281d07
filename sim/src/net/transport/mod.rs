//! Authenticated connections over datagrams. Each has two reliable lanes of bytes each way, a
//! reliable signal, and unreliable messages.
//!
//! The transport knows nothing of rooms. Its lanes own no storage: they read and write the
//! caller's ring buffers in place.

mod bucket;
mod connection;
mod handshake;
mod key;
mod lane;
#[cfg(test)]
mod tests;

pub(super) use bucket::TokenBucket;
pub(super) use connection::{Channel, Connection, Lane, Params, UNRELIABLE_OVERHEAD};
pub(super) use handshake::{CALL_BYTES, ConnectAttempt, Cookie, Listener, seal_greeting};
pub use key::Key;
pub(super) use key::Nonces;
pub(super) use lane::{RecvBuffer, SendBuffer};

/// The longest datagram that a room sends.
pub const MAX_DATAGRAM: usize = 1200;
/// A link must carry datagrams of this size.
pub const MIN_DATAGRAM: usize = 256;
