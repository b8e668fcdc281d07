//! Hello, answer, enter: three packets under the room's key, which prove the caller's address and
//! give the connection a key of its own. The one who is called keeps nothing until the third.

use rubblestep_hal::Micros;
use serde::{Deserialize, Serialize};

use super::key::TAG_BYTES;
use super::{Connection, Key, MIN_DATAGRAM, Nonces};
use crate::net::address::Packed;
use crate::net::roster::Lineage;
use crate::net::{MAX_PEERS, PeerId, Terms};

/// A caller's packets are padded to this, which no reply exceeds.
const CALL_BYTES: usize = 176;
const RETRY: Micros = Micros::from_millis(60);
/// How many connections may be accepted between giving out a pass and its use.
const PASS_LIFE: usize = 2 * MAX_PEERS;

/// Who a caller says it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub players: u8,
    pub can_own: bool,
    /// Its name, if it is in the room already.
    pub member: Option<PeerId>,
    pub lineage: Lineage,
    /// The earliest offset that it holds, if its state and log are sound.
    pub oldest: Option<u64>,
    /// The tick at which it has found that its state is not the owner's.
    pub differs: Option<u64>,
    pub base: Base,
}

/// What a caller has that a patch could start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Base {
    Nothing,
    /// The snapshot with this hash.
    Level(u64),
    /// A state that this room once had, or nearly.
    Own,
}

/// Shows that its bearer receives at its address. It is good once.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pass {
    /// How many connections had been accepted when it was given out.
    pub serial: u64,
    cookie: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Verdict {
    Come(Pass),
    Full,
    /// The owner is there.
    Elsewhere(Packed),
    Differs(Terms),
    /// The caller cannot check this one's tag, so it only colours the report of a timeout.
    WrongKey,
    /// It is calling on a more senior member itself, and may yet take over.
    Wait,
}

/// The first byte is never 0, which marks a connection's packets.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Greeting {
    Connected,
    Hello {
        nonce: u64,
        is_member: bool,
        terms: Terms,
    },
    Answer {
        nonce: u64,
        verdict: Verdict,
    },
    Enter {
        nonce: u64,
        pass: Pass,
        claim: Claim,
    },
}

impl Greeting {
    /// The greeting in `datagram`, and whether its tag holds.
    pub fn read(key: &Key, datagram: &[u8]) -> Option<(Self, bool)> {
        let greeting = postcard::from_bytes(datagram).ok()?;
        let padded = matches!(greeting, Self::Answer { .. }) || datagram.len() >= CALL_BYTES;
        padded.then(|| (greeting, key.open(0, datagram).is_some()))
    }

    pub fn write(&self, key: &Key, buffer: &mut [u8]) -> Option<usize> {
        let (least, most) = match self {
            Self::Answer { .. } => (0, CALL_BYTES),
            _ => (CALL_BYTES - TAG_BYTES, MIN_DATAGRAM),
        };
        let body = buffer.get_mut(..most)?.get_mut(..most - TAG_BYTES)?;
        body.fill(0);
        let len = postcard::to_slice(self, body).ok()?.len();
        Some(key.seal(0, buffer, len.max(least)))
    }
}

fn connection_key(room: &Key, nonce: u64, pass: Pass) -> Key {
    room.derive(&(u128::from(nonce) << 64 | u128::from(pass.cookie)).to_le_bytes())
}

/// The called side.
pub struct Door {
    secret: Key,
    /// Connections accepted so far, and the cookies of the latest.
    pub serial: u64,
    used: [u64; PASS_LIFE],
}

impl Door {
    pub fn new(nonces: &Nonces) -> Self {
        Self {
            secret: nonces.secret.derive(b"door"),
            serial: 0,
            used: [0; PASS_LIFE],
        }
    }

    fn cookie(&self, serial: u64, address: Packed, nonce: u64) -> u64 {
        self.secret
            .derive(&address)
            .tag(serial, &nonce.to_le_bytes())
    }

    pub fn pass(&self, address: Packed, nonce: u64) -> Pass {
        Pass {
            serial: self.serial,
            cookie: self.cookie(self.serial, address, nonce),
        }
    }

    pub fn honours(&self, address: Packed, nonce: u64, pass: Pass) -> bool {
        self.serial.wrapping_sub(pass.serial) < PASS_LIFE as u64
            && pass.cookie == self.cookie(pass.serial, address, nonce)
            && !self.used.contains(&pass.cookie)
    }

    pub fn accept(&mut self, room: &Key, nonce: u64, pass: Pass, now: Micros) -> Connection {
        self.used[(self.serial % PASS_LIFE as u64) as usize] = pass.cookie;
        self.serial += 1;
        Connection::new(connection_key(room, nonce, pass), true, now)
    }
}

/// The calling side, until the first packet of the connection comes.
pub struct Knock<A> {
    pub address: A,
    pub nonce: u64,
    pub deadline: Micros,
    /// Answers since the last authentic one that say that the key is wrong.
    pub wrong_key: u8,
    pass: Option<Pass>,
    due: Micros,
    retry: Micros,
}

impl<A> Knock<A> {
    pub fn new(address: A, nonce: u64, deadline: Micros) -> Self {
        Self {
            address,
            nonce,
            deadline,
            wrong_key: 0,
            pass: None,
            due: Micros::ZERO,
            retry: RETRY,
        }
    }

    /// Calls no more than twice in a `round_trip` that is known.
    pub fn expect(&mut self, round_trip: Micros) {
        self.retry = RETRY.max(Micros(round_trip.0 / 2));
    }

    /// Takes the first pass that comes, and gives the connection that it will open.
    pub fn take_pass(&mut self, room: &Key, pass: Pass, now: Micros) -> Option<Connection> {
        self.pass.is_none().then(|| {
            (self.pass, self.due) = (Some(pass), now);
            Connection::new(connection_key(room, self.nonce, pass), false, now)
        })
    }

    pub fn poll(&mut self, now: Micros, terms: Terms, claim: Claim) -> Option<Greeting> {
        let nonce = self.nonce;
        (now >= self.due).then(|| {
            self.due = now + self.retry;
            match self.pass {
                None => Greeting::Hello {
                    nonce,
                    is_member: claim.member.is_some(),
                    terms,
                },
                Some(pass) => Greeting::Enter { nonce, pass, claim },
            }
        })
    }
}
