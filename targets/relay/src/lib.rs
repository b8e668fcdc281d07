//! A relay: every peer calls it, and it forwards datagrams between the peers of a room. Their side
//! is [`rubblestep::net::relay::RelayLink`].
//!
//! [`Switchboard`] decides what goes where, and does no I/O. [`Server`] gives it UDP and WebSocket
//! on one port.

mod server;
mod switchboard;

pub use server::Server;
pub use switchboard::{Origin, Switchboard};

/// How much a relay takes. A peer beyond any of these is refused at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quotas {
    /// Rooms.
    pub rooms: usize,
    /// Peers in one room, those that are still joining included.
    pub peers: usize,
    /// Peers, and WebSockets, from one IPv4 address or IPv6 /64. Loopback has no limit, as that is
    /// where a proxy's connections come from.
    pub per_address: usize,
    /// WebSockets.
    pub sockets: usize,
    /// Bytes a second from one peer. A frame counts as 256 bytes at least.
    pub rate: u32,
}

impl Quotas {
    /// The rate lets an owner send 31 peers the default `send_rate` each.
    pub const DEFAULT: Self = Self {
        rooms: 1024,
        peers: 40,
        per_address: 64,
        sockets: 4096,
        rate: 5_000_000,
    };
}
