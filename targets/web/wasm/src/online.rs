//! One peer of a real room, whose others are in other browsers, behind a relay.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use rubblestep::hal::Micros;
use rubblestep::net::relay::{ANYONE, RelayLink};
use rubblestep::net::{Event, Key, Room, Status};
use rubblestep::{Fx, Vec3};
use serde_json::{Value, json};

use crate::game::{Rollback, State};
use crate::peer::{Peer, SAMPLES_A_SECOND};
use crate::playground::{Serve, cast};
use crate::protocol::{Aim, Blob, Frame, Invitation, News, Order};
use crate::shot::Shot;
use crate::socket::SocketLink;
use crate::stage::Stage;
use crate::view::View;

/// A closed tab is noticed at once, so this need only catch a dead network. It allows for a slow page.
const TIMEOUT: Micros = Micros::from_millis(10_000);

pub struct Online {
    room: Box<Room<'static, Rollback, u64>>,
    link: RelayLink<SocketLink, Box<dyn FnMut() -> Micros>>,
    now: Rc<Cell<Micros>>,
    peer: Peer,
    view: View,
    news: Vec<News>,
}

impl Online {
    pub fn new(stage: &'static Stage, invitation: &Invitation) -> Result<Self> {
        let (secret, entropy) = (invitation.secret, u64::from_le_bytes(invitation.entropy));
        let mut config = stage.config;
        (config.key, config.entropy, config.timeout) =
            (Key::from_text(&invitation.key), entropy, TIMEOUT);
        let play = Rollback::seat(stage.load(&stage.level)?, &config)?;
        let mut room = Box::new(Room::owned(play, &config)?);
        room.set_level(&stage.level)?;
        match invitation.host {
            true => room.host()?,
            false => room.join(ANYONE),
        }
        let (now, mut view) = (Rc::new(Cell::new(Micros::ZERO)), View::default());
        let shared = now.clone();
        let clock: Box<dyn FnMut() -> Micros> = Box::new(move || shared.get());
        view.watch(None);
        Ok(Self {
            room,
            link: RelayLink::new(SocketLink::default(), (), &invitation.room, secret, clock)?,
            now,
            peer: Peer::new(1),
            view,
            news: Vec::new(),
            // Its draws travel in shots, so it must say nothing of the secrets.
        })
    }

    fn exchange(&mut self, now: Micros, received: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let samples = |time: Micros| time.0 * SAMPLES_A_SECOND / Micros::SECOND.0;
        let is_sampled = samples(self.now.replace(now)) < samples(now);
        self.link.link_mut().received.extend(received);
        let me = self.room.me();
        (self.room).update(now, &mut self.link, |event| match event {
            Event::Desync { peer, tick } if Some(peer) == me => {
                self.news.push(self.peer.see_desync(tick))
            }
            event => self.peer.see::<Rollback>(event),
        })?;
        if let Status::Ended(why) = self.room.status() {
            bail!(why);
        }
        self.peer.number = self.room.me().map_or(self.peer.number, |me| me.0);
        self.news.extend(self.peer.review(&mut self.room));
        if is_sampled {
            self.peer.sample(self.room.stats());
        }
        self.view
            .note_tick(self.room.tick(), self.room.state().world());
        Ok(std::mem::take(&mut self.link.link_mut().to_send))
    }

    fn draw(&mut self, aim: Option<Aim>, blob: &mut Blob) -> Frame {
        let (fraction, world) = (self.room.tick_fraction(), self.room.state_mut().world_mut());
        let drawing = self.view.draw(&self.peer, world, fraction, blob);
        self.peer.shots.clear();
        let check = self.peer.check(u64::MAX, None);
        Frame {
            seconds: self.now.get().0 as f64 / 1e6,
            panes: vec![drawing],
            peers: vec![self.peer.facts(&mut self.room, check)],
            news: std::mem::take(&mut self.news),
            target: aim.and_then(|aim| self.target(aim)).map(Vec3::to_f32),
        }
    }

    fn target(&self, aim: Aim) -> Option<Vec3> {
        cast(self.room.state().world(), aim.ray)
    }
}

impl Serve for Online {
    fn serve(&mut self, order: Order, blob: &mut Blob) -> Result<Value> {
        match order {
            Order::Exchange {
                now_micros,
                received,
            } => Ok(json!(self.exchange(Micros(now_micros), received)?)),
            Order::Draw { aim, .. } => Ok(json!(self.draw(aim, blob))),
            Order::Blast { aim, radius } => {
                if let Some(centre) = self.target(aim) {
                    let radius = Fx::from_f32(radius);
                    let sent = self.peer.shoot(&mut self.room, Shot { centre, radius });
                    sent.context("This peer cannot act just now")?;
                }
                Ok(Value::Null)
            }
            _ => bail!("That needs the simulated network."),
        }
    }
}
