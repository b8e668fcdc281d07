//! Datagrams between peers.

use core::fmt;

/// Carries datagrams, which may be lost, doubled, altered or overtaken on the way.
pub trait Link {
    /// Names a peer. It is only copied and compared, so it can be a relay's or a platform's id.
    type Address: Copy + Eq;
    /// A failure of the device under the link.
    type Error: fmt::Debug;

    /// The size in bytes of the largest datagram that the link carries.
    fn max_datagram(&self) -> usize;

    /// Hands over one datagram. `Ok` does not mean that it will arrive.
    fn send(&mut self, to: Self::Address, datagram: &[u8]) -> Result<(), LinkError<Self::Error>>;

    /// Copies the next datagram into `buffer` and gives its sender and length. It never waits.
    ///
    /// A datagram longer than `buffer` is dropped, never cut short.
    fn receive(&mut self, buffer: &mut [u8]) -> Received<Self::Address, Self::Error>;

    /// A peer that the link knows to have gone, as a relay or a platform may. Each is given once.
    fn take_gone(&mut self) -> Option<Self::Address> {
        None
    }
}

/// What [`Link::receive`] gives: a datagram's sender and length, or `None` if none is waiting.
pub type Received<A, E> = Result<Option<(A, usize)>, LinkError<E>>;

/// Why a [`Link`] could not send or receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum LinkError<E> {
    /// The datagram is longer than [`Link::max_datagram`].
    TooLong,
    /// The other end has gone for good.
    Closed,
    /// The device failed.
    Device(E),
}

impl<E: fmt::Display> fmt::Display for LinkError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLong => f.write_str("the datagram is too long for this link"),
            Self::Closed => f.write_str("the link is closed"),
            Self::Device(error) => error.fmt(f),
        }
    }
}

impl<E: core::error::Error> core::error::Error for LinkError<E> {}

/// Copies a datagram out if it fits, and gives its length.
pub(crate) fn deliver(datagram: &[u8], buffer: &mut [u8]) -> Option<usize> {
    buffer.get_mut(..datagram.len())?.copy_from_slice(datagram);
    Some(datagram.len())
}
