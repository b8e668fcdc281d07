//! Clock, datagram link and storage traits, with adapters for std and embedded boards.
//!
//! | Trait | With `std` | On a board | In a test |
//! |---|---|---|---|
//! | [`Clock`] | `SystemClock` | your timer, paced by a [`Pacer`] | any counter |
//! | [`Link`] | `UdpLink` | [`SerialLink`] | [`Network`] |
//! | [`Storage`] | `FileStorage` | [`MemoryStorage`] | [`MemoryStorage`] |

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic)]

#[cfg(feature = "std")]
extern crate std;

mod buttons;
mod clock;
mod faults;
mod link;
mod network;
mod pacer;
mod serial;
mod storage;
#[cfg(feature = "std")]
mod system;

pub use buttons::Buttons;
pub use clock::{Clock, Counter, Micros};
pub use faults::{Chance, Faults};
pub use link::{Link, LinkError, Received};
pub use network::{Endpoint, Network, NetworkStats, Node, Slot};
pub use pacer::Pacer;
pub use serial::{SerialLink, serial_buffer_bytes, serial_send_rate};
pub use storage::{MemoryStorage, Storage, StorageFull};
#[cfg(feature = "std")]
pub use system::{FileStorage, SystemClock, UdpLink};
