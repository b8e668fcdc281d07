//! Addresses as bytes, so that the stream can say where a successor is to be found.

use core::net::{IpAddr, SocketAddr};

use rubblestep_hal::Node;

/// The size of an [`Address`] in the stream.
pub const ADDRESS_BYTES: usize = 20;

pub(super) type Packed = [u8; ADDRESS_BYTES];

/// A link's name for a peer. A room only compares these and passes them on.
pub trait Address: Copy + Eq {
    /// Bytes that differ for different addresses, and mean the same on every peer.
    fn pack(self) -> [u8; ADDRESS_BYTES];

    /// The reverse of [`pack`](Self::pack). The bytes may be anything.
    fn unpack(bytes: [u8; ADDRESS_BYTES]) -> Self;
}

/// A link with one other end.
impl Address for () {
    fn pack(self) -> Packed {
        Packed::default()
    }

    fn unpack(_: Packed) -> Self {}
}

/// A relay's or a platform's id.
impl Address for u64 {
    fn pack(self) -> Packed {
        let mut bytes = Packed::default();
        bytes[..8].copy_from_slice(&self.to_le_bytes());
        bytes
    }

    fn unpack(bytes: Packed) -> Self {
        Self::from_le_bytes(core::array::from_fn(|at| bytes[at]))
    }
}

impl Address for Node {
    fn pack(self) -> Packed {
        u64::from(self.0).pack()
    }

    fn unpack(bytes: Packed) -> Self {
        Self(bytes[0])
    }
}

/// An IPv6 scope means nothing on another machine, and is left out.
impl Address for SocketAddr {
    fn pack(self) -> Packed {
        let mut bytes = Packed::default();
        bytes[..2].copy_from_slice(&self.port().to_le_bytes());
        bytes[2] = self.is_ipv6().into();
        match self.ip() {
            IpAddr::V4(ip) => bytes[4..8].copy_from_slice(&ip.octets()),
            IpAddr::V6(ip) => bytes[4..].copy_from_slice(&ip.octets()),
        }
        bytes
    }

    fn unpack(bytes: Packed) -> Self {
        let [low, high, is_ipv6, _, octets @ ..] = bytes;
        let ip = match (is_ipv6, octets) {
            (0, [a, b, c, d, ..]) => IpAddr::from([a, b, c, d]),
            _ => IpAddr::from(octets),
        };
        Self::new(ip, u16::from_le_bytes([low, high]))
    }
}
