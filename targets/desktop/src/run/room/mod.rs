//! A scenario as a room of bots, on a simulated network or over UDP.

mod bots;
mod netsim;
mod seat;
mod udp;
mod witness;

pub use netsim::{Netsim, NetsimReport};
pub use seat::{PeerReport, Tuning};
pub use udp::UdpPeer;
