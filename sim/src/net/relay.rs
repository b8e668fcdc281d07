//! A [`Link`] through a relay, for peers that cannot reach each other.
//!
//! Every peer sends to the relay, so its own router lets the answers back in. The relay knows each
//! peer by an id that means the same on all of them, and forwards datagrams between the peers that
//! have given the same room name. It does not have the room's key. `rubblestep relay` is such a relay.

use core::fmt;

use rubblestep_hal::{Link, LinkError, Micros, Received};
use serde::{Deserialize, Serialize};

use super::{MAX_DATAGRAM, decode};

/// Stands for some other peer with the same room name. [`join`](super::Room::join) this address.
pub const ANYONE: u64 = 0;
/// The longest room name, in bytes.
pub const MAX_NAME_BYTES: usize = 64;
/// What a [`RelayFrame`] adds to a datagram, at most.
const OVERHEAD: usize = 11;
/// A peer registers this often. That keeps its router's mapping open, and brings it back to a relay
/// that has restarted.
const REGISTER_EVERY: Micros = Micros::from_millis(400);

/// What a peer and a relay send each other: one in each datagram or WebSocket message, of at most
/// [`MAX_DATAGRAM`] bytes. Only a relay needs this type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RelayFrame<'a> {
    /// A datagram, behind the id of its receiver on the way to the relay, or of its sender on the
    /// way from it.
    Data(#[serde(with = "postcard::fixint::le")] u64, &'a [u8]),
    /// A peer's secret, the last cookie that it was given, and a room's name.
    Register([u8; 16], [u8; 8], &'a str),
    /// The peer with this secret is going.
    Leave([u8; 16]),
    /// The relay's word to a peer, behind the first half of that peer's secret, so that nobody who
    /// is not on the path can forge it.
    Notice([u8; 8], Notice),
}

/// What a relay tells a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Notice {
    /// Register again with this cookie, to show that you receive at your address.
    Cookie([u8; 8]),
    /// You are registered, with this id.
    Registered(u64),
    /// You are not.
    Refused(RelayLimit),
    /// The peer with this id has gone.
    Gone(u64),
    /// You are sending faster than the relay allows, and it is dropping the excess.
    TooFast,
}

/// The limit at which a relay has refused a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RelayLimit {
    /// It has as many rooms as it takes.
    Rooms,
    /// The room has as many peers as it takes.
    Peers,
    /// It has as many peers from this IP address as it takes.
    Address,
    /// The room's name is empty, or longer than [`MAX_NAME_BYTES`].
    Name,
}

impl<'a> RelayFrame<'a> {
    /// The frame that `bytes` are, if any.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        decode(bytes).ok().filter(|_| bytes.len() <= MAX_DATAGRAM)
    }

    /// Its bytes, unless it is too long.
    pub fn write<'b>(&self, out: &'b mut [u8; MAX_DATAGRAM]) -> Option<&'b [u8]> {
        Some(postcard::to_slice(self, out).ok()?)
    }
}

/// Why a [`RelayLink`] failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelayError<E> {
    /// The link under it did.
    Link(E),
    /// The relay has refused this peer. The link goes on asking.
    Refused(RelayLimit),
}

impl<E: fmt::Display> fmt::Display for RelayError<E> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Link(error) => return error.fmt(out),
            Self::Refused(RelayLimit::Rooms) => "the relay has no space for another room",
            Self::Refused(RelayLimit::Peers) => {
                "the relay has no space for another peer in this room"
            }
            Self::Refused(RelayLimit::Address) => "the relay has too many peers from this address",
            Self::Refused(RelayLimit::Name) => "a room's name takes 1 to 64 bytes",
        })
    }
}

impl<E: core::error::Error> core::error::Error for RelayError<E> {}

fn lift<E>(error: LinkError<E>) -> LinkError<RelayError<E>> {
    match error {
        LinkError::Device(error) => LinkError::Device(RelayError::Link(error)),
        LinkError::TooLong => LinkError::TooLong,
        _ => LinkError::Closed,
    }
}

/// A link whose addresses are a relay's ids. Dropping it tells the relay that this peer has gone.
///
/// It registers by itself as it is used. Until then, what is sent is lost, as on any link.
#[doc(alias("TURN", "NAT"))]
pub struct RelayLink<L: Link, C> {
    link: L,
    relay: L::Address,
    room: heapless::String<MAX_NAME_BYTES>,
    secret: [u8; 16],
    clock: C,
    cookie: [u8; 8],
    id: Option<u64>,
    next_register: Micros,
    gone: heapless::Deque<u64, 8>,
    throttled: u64,
}

impl<L: Link, C: FnMut() -> Micros> RelayLink<L, C> {
    /// Goes through the relay that `link` reaches at `relay`. `secret` is 128 random bits, new for
    /// each stay in a room: this peer's id is made from it. `clock` gives the time.
    pub fn new(
        link: L,
        relay: L::Address,
        room: &str,
        secret: [u8; 16],
        clock: C,
    ) -> Result<Self, RelayError<L::Error>> {
        let name = room.try_into().ok().filter(|_| !room.is_empty());
        Ok(Self {
            link,
            relay,
            room: name.ok_or(RelayError::Refused(RelayLimit::Name))?,
            secret,
            clock,
            cookie: [0; 8],
            id: None,
            next_register: Micros::ZERO,
            gone: heapless::Deque::new(),
            throttled: 0,
        })
    }

    /// This peer's address, once the relay has answered.
    pub fn id(&self) -> Option<u64> {
        self.id
    }

    /// The link under it.
    pub fn link_mut(&mut self) -> &mut L {
        &mut self.link
    }

    /// How often the relay has said that this peer sends too fast. It does so once a second at most.
    pub fn throttled(&self) -> u64 {
        self.throttled
    }

    fn register_if_due(&mut self) -> Result<(), LinkError<RelayError<L::Error>>> {
        let now = (self.clock)();
        if now < self.next_register {
            return Ok(());
        }
        self.next_register = now + REGISTER_EVERY;
        let frame = RelayFrame::Register(self.secret, self.cookie, &self.room);
        send_frame(&mut self.link, self.relay, &frame)
    }

    fn take_notice(&mut self, notice: Notice) -> Result<(), LinkError<RelayError<L::Error>>> {
        match notice {
            Notice::Cookie(cookie) if cookie != self.cookie => {
                (self.cookie, self.next_register) = (cookie, Micros::ZERO);
                return self.register_if_due();
            }
            Notice::Cookie(_) => {}
            Notice::Registered(id) => self.id = Some(id),
            Notice::Refused(limit) => return Err(LinkError::Device(RelayError::Refused(limit))),
            // A peer whose going does not fit is noticed by its silence.
            Notice::Gone(id) => _ = self.gone.push_back(id),
            Notice::TooFast => self.throttled += 1,
        }
        Ok(())
    }
}

fn send_frame<L: Link>(
    link: &mut L,
    to: L::Address,
    frame: &RelayFrame<'_>,
) -> Result<(), LinkError<RelayError<L::Error>>> {
    let buffer = &mut [0; MAX_DATAGRAM];
    (link.send(to, frame.write(buffer).ok_or(LinkError::TooLong)?)).map_err(lift)
}

impl<L: Link, C: FnMut() -> Micros> Link for RelayLink<L, C> {
    type Address = u64;
    type Error = RelayError<L::Error>;

    fn max_datagram(&self) -> usize {
        (self.link.max_datagram().min(MAX_DATAGRAM)).saturating_sub(OVERHEAD)
    }

    fn send(&mut self, to: u64, datagram: &[u8]) -> Result<(), LinkError<Self::Error>> {
        if datagram.len() > self.max_datagram() {
            return Err(LinkError::TooLong);
        }
        send_frame(&mut self.link, self.relay, &RelayFrame::Data(to, datagram))
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<u64, Self::Error> {
        self.register_if_due()?;
        let arrived = &mut [0; MAX_DATAGRAM];
        // Bounded, so that a flood of useless datagrams cannot hold up the caller's tick.
        for _ in 0..256 {
            let Some((from, len)) = self.link.receive(arrived).map_err(lift)? else {
                break;
            };
            match RelayFrame::read(&arrived[..len]).filter(|_| from == self.relay) {
                Some(RelayFrame::Data(id, bytes)) if bytes.len() <= buffer.len() => {
                    buffer[..bytes.len()].copy_from_slice(bytes);
                    return Ok(Some((id, bytes.len())));
                }
                Some(RelayFrame::Notice(half, notice)) if self.secret.starts_with(&half) => {
                    self.take_notice(notice)?;
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn take_gone(&mut self) -> Option<u64> {
        self.gone.pop_front()
    }
}

impl<L: Link, C> Drop for RelayLink<L, C> {
    fn drop(&mut self) {
        // If this is lost, the others notice the silence.
        _ = send_frame(&mut self.link, self.relay, &RelayFrame::Leave(self.secret));
    }
}

impl<L: Link, C> fmt::Debug for RelayLink<L, C> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("RelayLink")
            .field("room", &self.room)
            .field("id", &self.id)
            .finish_non_exhaustive()
    }
}
