//! Three greetings under the shared key open a connection: a hello, a reply with a cookie, and the
//! cookie sent back. They prove the caller's address and give the connection a key of its own. The
//! listener stores nothing until the third.

use rubblestep_hal::Micros;
use serde::{Deserialize, Serialize};

use super::connection::Wire;
use super::key::TAG_BYTES;
use super::{Connection, Key, MIN_DATAGRAM, Nonces, Params};

/// A caller's greetings are padded to this size, which no reply exceeds. So a forged sender
/// address cannot turn a listener into an amplifier.
pub const CALL_BYTES: usize = 176;
const RETRY: Micros = Micros::from_millis(60);
/// After so many greetings with no answer, loss is likelier than a long round trip.
const PATIENT_GREETINGS: u8 = 3;
/// A cookie expires once so many connections have been accepted after it was issued.
const COOKIE_LIFE: usize = 64;

/// Writes a greeting, padded unless it is a reply, and its tag. Gives the datagram's length.
pub fn seal_greeting(key: &Key, greeting: &impl Serialize, reply: bool, out: &mut [u8]) -> usize {
    let (least, most) = match reply {
        true => (0, CALL_BYTES),
        false => (CALL_BYTES - TAG_BYTES, MIN_DATAGRAM),
    };
    let body = &mut out[..most - TAG_BYTES];
    body.fill(0);
    let len = postcard::to_slice(greeting, body).map_or(0, |it| it.len());
    debug_assert!(len > 0, "every greeting fits its datagram");
    key.seal(0, out, len.max(least))
}

/// Shows that its bearer receives at its address. It opens one connection.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Cookie {
    /// How many connections had been accepted when it was issued.
    pub serial: u64,
    tag: u64,
}

impl Cookie {
    fn connection_params(self, params: Params, nonce: u64) -> Params {
        let seed = u128::from(nonce) << 64 | u128::from(self.tag);
        let key = params.key.derive(&seed.to_le_bytes());
        Params { key, ..params }
    }
}

/// The side that is called.
pub struct Listener {
    secret: Key,
    /// How many connections it has accepted.
    pub serial: u64,
    used: heapless::HistoryBuf<u64, COOKIE_LIFE>,
}

impl Listener {
    pub fn new(nonces: &Nonces) -> Self {
        Self {
            secret: nonces.secret.derive(b"door"),
            serial: 0,
            used: heapless::HistoryBuf::new(),
        }
    }

    fn tag(&self, serial: u64, address: &[u8], nonce: u64) -> u64 {
        (self.secret.derive(address)).tag(serial, &nonce.to_le_bytes())
    }

    pub fn issue(&self, address: &[u8], nonce: u64) -> Cookie {
        let (serial, tag) = (self.serial, self.tag(self.serial, address, nonce));
        Cookie { serial, tag }
    }

    pub fn is_valid(&self, address: &[u8], nonce: u64, cookie: Cookie) -> bool {
        self.serial.wrapping_sub(cookie.serial) < COOKIE_LIFE as u64
            && cookie.tag == self.tag(cookie.serial, address, nonce)
            && !self.used.contains(&cookie.tag)
    }

    /// Uses up a valid cookie.
    pub fn accept<S: Wire>(
        &mut self,
        params: Params,
        nonce: u64,
        cookie: Cookie,
        now: Micros,
    ) -> Connection<S> {
        self.used.write(cookie.tag);
        self.serial += 1;
        Connection::new(cookie.connection_params(params, nonce), true, now)
    }
}

/// The calling side, until the first packet of the connection arrives.
pub struct ConnectAttempt<S> {
    pub nonce: u64,
    pub deadline: Micros,
    /// The listener's cookie once that has come, and the connection that it will open.
    pub offer: Option<(Cookie, Connection<S>)>,
    due: Micros,
    retry: Micros,
    unanswered: u8,
}

impl<S: Wire> ConnectAttempt<S> {
    /// At first it sends at most two greetings in a `round_trip`, which is zero if it is not known.
    pub fn new(nonce: u64, deadline: Micros, round_trip: Micros) -> Self {
        Self {
            nonce,
            deadline,
            offer: None,
            due: Micros::ZERO,
            retry: RETRY.max(Micros(round_trip.0 / 2)),
            unanswered: 0,
        }
    }

    /// One that has timed out, and sends nothing.
    pub fn abandoned() -> Self {
        let due = Micros(u64::MAX);
        Self {
            due,
            ..Self::new(0, Micros::ZERO, Micros::ZERO)
        }
    }

    /// Takes the first cookie that comes, and ignores the rest.
    pub fn take_cookie(&mut self, params: Params, cookie: Cookie, now: Micros) {
        if self.offer.is_none() {
            let connection =
                Connection::new(cookie.connection_params(params, self.nonce), false, now);
            (self.offer, self.due, self.unanswered) = (Some((cookie, connection)), now, 0);
            self.extend(now + params.timeout);
        }
    }

    pub fn extend(&mut self, deadline: Micros) {
        self.deadline = self.deadline.max(deadline);
    }

    /// Whether to send a greeting now.
    pub fn poll(&mut self, now: Micros) -> bool {
        if now < self.due {
            return false;
        }
        // A member that calls for a repair is dropped unless it gets through within the timeout.
        self.unanswered = self.unanswered.saturating_add(1);
        let is_patient = self.unanswered < PATIENT_GREETINGS;
        self.due = now + if is_patient { self.retry } else { RETRY };
        true
    }
}
