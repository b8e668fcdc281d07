//! The traffic that belongs to no open connection: replies to callers, and a last ack.

use rubblestep_hal::Micros;

use crate::net::message::{Connection, Greeting, Reply};
use crate::net::transport::{Listener, Nonces, Params};
use crate::net::{Config, Terms};

pub struct Handshakes<A> {
    pub params: Params,
    pub terms: Terms,
    pub nonces: Nonces,
    pub listener: Listener,
    /// Each with its caller's address and nonce.
    replies: heapless::Deque<(A, u64, Reply), 8>,
    /// A connection that a follower has given up, and that owes a last ack.
    parting: Option<(A, Connection)>,
}

impl<A> Handshakes<A> {
    pub fn new(config: &Config, terms: Terms) -> Self {
        let nonces = Nonces::new(&config.key, config.entropy);
        Self {
            params: Params {
                key: config.key,
                send_rate: config.send_rate,
                timeout: config.timeout,
            },
            terms,
            listener: Listener::new(&nonces),
            nonces,
            replies: heapless::Deque::new(),
            parting: None,
        }
    }

    /// A reply that finds the queue full is dropped, and its caller tries again.
    pub fn reply(&mut self, to: A, nonce: u64, reply: Reply) {
        _ = self.replies.push_back((to, nonce, reply));
    }

    pub fn part(&mut self, address: A, connection: Connection) {
        self.parting.insert((address, connection)).1.finish();
    }

    pub fn transmit_reply(&mut self, out: &mut [u8]) -> Option<(A, usize)> {
        let (to, nonce, reply) = self.replies.pop_front()?;
        Some((
            to,
            Greeting::Reply(reply).write(&self.params.key, nonce, out),
        ))
    }

    pub fn transmit_parting(&mut self, now: Micros, out: &mut [u8]) -> Option<(A, usize)> {
        let (to, mut connection) = self.parting.take()?;
        Some((to, connection.transmit(now, Default::default(), out)?))
    }
}
