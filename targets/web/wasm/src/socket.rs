//! A link over the page's WebSocket. Each datagram is one binary message.

use std::collections::VecDeque;
use std::convert::Infallible;

use rubblestep::hal::{Link, LinkError, Received};
use rubblestep::net::MAX_DATAGRAM;

/// The page fills `received` before an update, and empties `to_send` after it.
#[derive(Default)]
pub struct SocketLink {
    pub received: VecDeque<Vec<u8>>,
    pub to_send: Vec<Vec<u8>>,
}

impl Link for SocketLink {
    type Address = ();
    type Error = Infallible;

    fn max_datagram(&self) -> usize {
        MAX_DATAGRAM
    }

    fn send(&mut self, (): (), datagram: &[u8]) -> Result<(), LinkError<Infallible>> {
        self.to_send.push(datagram.into());
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<(), Infallible> {
        let mut messages = std::iter::from_fn(|| self.received.pop_front());
        Ok(messages.find_map(|message| {
            buffer.get_mut(..message.len())?.copy_from_slice(&message);
            Some(((), message.len()))
        }))
    }
}
