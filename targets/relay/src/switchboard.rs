//! Who is in which room, and where each frame goes.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use rubblestep::hal::Micros;
use rubblestep::net::MAX_DATAGRAM;
use rubblestep::net::relay::{ANYONE, MAX_NAME_BYTES, Notice, RelayFrame, RelayLimit};
use siphasher::sip::SipHasher24;

use crate::Quotas;

/// A peer that is silent for so long is forgotten. Its room is not told: it may only be suspended,
/// and the room has a timeout of its own.
const FORGET_AFTER: Micros = Micros::from_millis(30_000);
/// A cookie is good in the period of this length in which it was made, and in the next.
const COOKIE_PERIOD: Micros = Micros::from_millis(60_000);
/// The least that a frame counts for, as the relay's work is mostly for each frame.
const FRAME_COST: u64 = 256;
/// A peer may send this much of its rate at once.
const BURST: Micros = Micros::from_millis(250);

/// Where a frame comes from, or goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A UDP socket.
    Udp(SocketAddr),
    /// A WebSocket, by a number that no other has had, and its address.
    WebSocket(usize, IpAddr),
}

impl Origin {
    /// What the limit for each address counts it under, if anything.
    pub(crate) fn network(self) -> Option<IpAddr> {
        let ip = match self {
            Self::Udp(address) => address.ip(),
            Self::WebSocket(_, ip) => ip,
        };
        match ip.to_canonical() {
            ip if ip.is_loopback() => None,
            IpAddr::V6(ip) => Some(Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into()),
            ip => Some(ip),
        }
    }
}

/// Sends a frame, or drops it.
type Deliver<'s> = &'s mut dyn FnMut(Origin, &[u8]);

struct Peer {
    id: u64,
    secret: [u8; 16],
    room: Arc<str>,
    last_heard: Micros,
    /// When all that it has sent would have gone, at its rate, in nanoseconds.
    busy_until: u64,
    next_warning: Micros,
    /// How many frames it has sent to `ANYONE`, which go to the others in turn.
    calls: usize,
}

/// A relay without its sockets.
pub struct Switchboard {
    quotas: Quotas,
    cookies: RandomState,
    peers: HashMap<Origin, Peer>,
    rooms: HashMap<Arc<str>, Vec<(u64, Origin)>>,
    networks: HashMap<IpAddr, usize>,
}

fn notify(send: Deliver<'_>, to: Origin, secret: &[u8; 16], notice: Notice) {
    let half = std::array::from_fn(|at| secret[at]);
    if let Some(bytes) = RelayFrame::Notice(half, notice).write(&mut [0; MAX_DATAGRAM]) {
        send(to, bytes);
    }
}

/// An id follows from its peer's secret. So it outlasts a restart, and nobody else can claim it.
fn id_of(secret: &[u8; 16], room: &str) -> u64 {
    SipHasher24::new_with_key(secret)
        .hash(room.as_bytes())
        .max(ANYONE + 1)
}

impl Switchboard {
    /// With no rooms.
    pub fn new(quotas: Quotas) -> Self {
        Self {
            quotas,
            cookies: RandomState::new(),
            peers: HashMap::new(),
            rooms: HashMap::new(),
            networks: HashMap::new(),
        }
    }

    /// Whether a peer has registered from there.
    pub fn knows(&self, origin: Origin) -> bool {
        self.peers.contains_key(&origin)
    }

    /// Takes one datagram or message, which may be anything. An origin that has not returned a
    /// cookie is sent at most one frame for it, which is shorter.
    pub fn receive(&mut self, now: Micros, from: Origin, bytes: &[u8], send: Deliver<'_>) {
        if !self.charge(now, from, bytes.len(), send) {
            return;
        }
        match RelayFrame::read(bytes) {
            Some(RelayFrame::Data(to, datagram)) => _ = self.forward(from, to, datagram, send),
            Some(RelayFrame::Register(secret, cookie, room)) => {
                let notice = self.register(now, from, (secret, room), cookie, send);
                notify(send, from, &secret, notice);
            }
            Some(RelayFrame::Leave(secret))
                if self.peers.get(&from).is_some_and(|it| it.secret == secret) =>
            {
                self.disconnect(from, send);
            }
            _ => {}
        }
    }

    /// Counts a frame against its sender's rate, and says whether it is within that.
    fn charge(&mut self, now: Micros, from: Origin, len: usize, send: Deliver<'_>) -> bool {
        let Some(peer) = self.peers.get_mut(&from) else {
            return true;
        };
        peer.last_heard = now;
        if peer.busy_until > (now + BURST).0 * 1000 {
            if now >= peer.next_warning {
                peer.next_warning = now + Micros::SECOND;
                notify(send, from, &peer.secret, Notice::TooFast);
            }
            return false;
        }
        let cost =
            (len as u64).max(FRAME_COST) * 1_000_000_000 / u64::from(self.quotas.rate.max(1));
        peer.busy_until = peer.busy_until.max(now.0 * 1000) + cost;
        true
    }

    fn forward(&mut self, from: Origin, to: u64, datagram: &[u8], send: Deliver<'_>) -> Option<()> {
        let peer = self.peers.get_mut(&from)?;
        let mut others = self.rooms[&peer.room].iter().filter(|it| it.0 != peer.id);
        let receiver = if to == ANYONE {
            peer.calls = peer.calls.wrapping_add(1);
            others.nth(peer.calls.checked_rem(others.clone().count())?)?
        } else {
            others.find(|it| it.0 == to)?
        };
        send(
            receiver.1,
            RelayFrame::Data(peer.id, datagram).write(&mut [0; MAX_DATAGRAM])?,
        );
        Some(())
    }

    fn register(
        &mut self,
        now: Micros,
        from: Origin,
        (secret, room): ([u8; 16], &str),
        cookie: [u8; 8],
        send: Deliver<'_>,
    ) -> Notice {
        let id = id_of(&secret, room);
        if self
            .peers
            .get(&from)
            .is_some_and(|it| it.id == id && *it.room == *room)
        {
            return Notice::Registered(id);
        }
        let period = now.0 / COOKIE_PERIOD.0;
        let valid = [period, period.wrapping_sub(1)]
            .map(|it| self.cookies.hash_one((from, it)).to_le_bytes());
        if !valid.contains(&cookie) {
            return Notice::Cookie(valid[0]);
        }
        // A peer that was at this address has gone. This one may have been at another, as when its
        // router has given it a new port, and has not.
        self.disconnect(from, send);
        let before =
            (self.rooms.get(room)).and_then(|members| members.iter().find(|it| it.0 == id));
        if let Some(&(_, origin)) = before {
            self.remove(origin);
        }
        match self.check_quotas(from, room) {
            Ok(()) => self.insert(now, from, secret, room),
            Err(limit) => return Notice::Refused(limit),
        }
        Notice::Registered(id)
    }

    fn check_quotas(&self, from: Origin, room: &str) -> Result<(), RelayLimit> {
        let neighbours = from.network().and_then(|it| self.networks.get(&it));
        match self.rooms.get(room) {
            _ if !(1..=MAX_NAME_BYTES).contains(&room.len()) => Err(RelayLimit::Name),
            _ if neighbours >= Some(&self.quotas.per_address) => Err(RelayLimit::Address),
            None if self.rooms.len() >= self.quotas.rooms => Err(RelayLimit::Rooms),
            Some(members) if members.len() >= self.quotas.peers => Err(RelayLimit::Peers),
            _ => Ok(()),
        }
    }

    fn insert(&mut self, now: Micros, from: Origin, secret: [u8; 16], room: &str) {
        let (id, room) = (id_of(&secret, room), Arc::<str>::from(room));
        self.rooms.entry(room.clone()).or_default().push((id, from));
        if let Some(network) = from.network() {
            *self.networks.entry(network).or_default() += 1;
        }
        let peer = Peer {
            id,
            secret,
            room,
            last_heard: now,
            busy_until: 0,
            next_warning: now,
            calls: 0,
        };
        self.peers.insert(from, peer);
    }

    fn remove(&mut self, origin: Origin) -> Option<Peer> {
        let peer = self.peers.remove(&origin)?;
        let members = self
            .rooms
            .get_mut(&peer.room)
            .expect("a peer's room is listed");
        members.retain(|it| it.1 != origin);
        if members.is_empty() {
            self.rooms.remove(&peer.room);
        }
        if let Some(network) = origin.network() {
            let count = self
                .networks
                .get_mut(&network)
                .expect("a peer's network is counted");
            *count -= 1;
            if *count == 0 {
                self.networks.remove(&network);
            }
        }
        Some(peer)
    }

    /// The peer at `origin` has gone: tells the rest of its room.
    pub fn disconnect(&mut self, origin: Origin, send: Deliver<'_>) {
        if let Some(peer) = self.remove(origin) {
            for &(_, other) in self.rooms.get(&peer.room).into_iter().flatten() {
                notify(
                    send,
                    other,
                    &self.peers[&other].secret,
                    Notice::Gone(peer.id),
                );
            }
        }
    }

    /// Forgets the peers that have long been silent. Call it about once a second.
    pub fn expire(&mut self, now: Micros) {
        let silent = self
            .peers
            .iter()
            .filter(|(_, it)| now - it.last_heard > FORGET_AFTER);
        for origin in silent.map(|(&origin, _)| origin).collect::<Vec<_>>() {
            self.remove(origin);
        }
    }
}

impl std::fmt::Debug for Switchboard {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Switchboard")
            .field("rooms", &self.rooms.len())
            .field("peers", &self.peers.len())
            .finish_non_exhaustive()
    }
}
