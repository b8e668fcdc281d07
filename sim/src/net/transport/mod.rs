//! Authenticated connections over datagrams. Each has two reliable pipes of bytes each way, a
//! reliable signal, and unreliable messages.
//!
//! The transport knows nothing of rooms. Its pipes own no storage: they read and write the
//! caller's ring buffers in place.

mod bucket;
mod connection;
mod handshake;
mod key;
mod pipe;
#[cfg(test)]
mod tests;

pub(super) use bucket::TokenBucket;
pub(super) use connection::{Channel, Connection, Params, Pipe, UNRELIABLE_OVERHEAD};
pub(super) use handshake::{CALL_BYTES, ConnectAttempt, Cookie, Listener, seal_greeting};
pub use key::Key;
pub(super) use key::Nonces;
pub(super) use pipe::{RecvBuffer, SendBuffer};

/// The longest datagram that a room sends.
pub const MAX_DATAGRAM: usize = 1200;
/// A link must carry datagrams of this size.
pub const MIN_DATAGRAM: usize = 256;
