//! A link over the page's WebSocket. Each datagram is one binary message.

use std::cell::Cell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::rc::Rc;

use anyhow::{Result, bail};
use rubblestep::hal::{Link, LinkError, Micros, Received};
use rubblestep::net::relay::RelayLink;
use rubblestep::net::{Event, MAX_DATAGRAM, Replica, Room, Status};

use crate::protocol::Invitation;

/// A room's way to the relay, on the page's clock.
pub struct Line {
    link: RelayLink<SocketLink, Box<dyn FnMut() -> Micros>>,
    now: Rc<Cell<Micros>>,
}

impl Line {
    pub fn new(invitation: &Invitation) -> Result<Self> {
        let now = Rc::new(Cell::new(Micros::ZERO));
        let shared = now.clone();
        let clock: Box<dyn FnMut() -> Micros> = Box::new(move || shared.get());
        let link = RelayLink::new(
            SocketLink::default(),
            (),
            &invitation.room,
            invitation.secret,
            clock,
        )?;
        Ok(Self { link, now })
    }

    pub fn now(&self) -> Micros {
        self.now.get()
    }

    /// Updates `room` with the WebSocket's messages, and gives those to send.
    pub fn exchange<R: Replica>(
        &mut self,
        room: &mut Room<'_, R, u64>,
        now: Micros,
        received: Vec<Vec<u8>>,
        on: impl FnMut(Event<'_, R::Event>),
    ) -> Result<Vec<Vec<u8>>> {
        self.now.set(now);
        self.link.link_mut().received.extend(received);
        room.update(now, &mut self.link, on)?;
        if let Status::Ended(why) = room.status() {
            bail!(why);
        }
        Ok(std::mem::take(&mut self.link.link_mut().to_send))
    }
}

#[derive(Default)]
struct SocketLink {
    received: VecDeque<Vec<u8>>,
    to_send: Vec<Vec<u8>>,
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
