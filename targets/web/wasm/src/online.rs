//! One peer of a real room, whose others are in other browsers, behind a relay.

use anyhow::{Context, Result, bail, ensure};
use rubblestep::hal::Micros;
use rubblestep::net::relay::ANYONE;
use rubblestep::net::{Event, Room, Status};
use rubblestep::{Fx, Vec3};
use rubblestep_mods::Module;
use serde_json::{Value, json};

use crate::game::{Rollback, State};
use crate::peer::{Peer, SAMPLES_A_SECOND};
use crate::playground::{Serve, act, cast};
use crate::protocol::{Aim, Blob, Frame, Invitation, News, Order};
use crate::shot::Shot;
use crate::socket::Line;
use crate::stage::Stage;
use crate::view::View;

pub struct Online {
    room: Box<Room<'static, Rollback, u64>>,
    line: Line,
    peer: Peer,
    view: View,
    news: Vec<News>,
}

impl Online {
    pub fn new(stage: &'static Stage, invitation: &Invitation) -> Result<Self> {
        let config = invitation.applied_to(stage.config);
        let play = Rollback::seat(stage.load(&stage.level)?, &config)?;
        let mut room = Box::new(Room::owned(play, &config)?);
        room.set_level(&stage.level)?;
        match invitation.host {
            true => room.host()?,
            false => room.join(ANYONE),
        }
        Ok(Self {
            room,
            line: Line::new(invitation)?,
            peer: Peer::new(1, &config)?,
            view: View::new(&stage.limits)?,
            news: Vec::new(),
        })
    }

    fn exchange(&mut self, now: Micros, received: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let samples = |time: Micros| time.0 * SAMPLES_A_SECOND / Micros::SECOND.0;
        let is_sampled = samples(self.line.now()) < samples(now);
        let me = self.room.me();
        let to_send = self
            .line
            .exchange(&mut self.room, now, received, |event| match event {
                Event::Desync { peer, tick } if Some(peer) == me => {
                    self.news.push(self.peer.see_desync(tick))
                }
                event => self.peer.see::<Rollback>(event),
            })?;
        self.peer.number = self.room.me().map_or(self.peer.number, |me| me.0);
        self.news.extend(self.peer.review(&mut self.room));
        if is_sampled {
            self.peer.sample(self.room.stats());
        }
        Ok(to_send)
    }

    fn draw(&mut self, aim: Option<Aim>, blob: &mut Blob) -> Result<Frame> {
        let drawing = self.peer.draw(&mut self.room, &mut self.view, blob)?;
        self.news.extend(self.peer.end_frame());
        let check = self.peer.check(u64::MAX, None);
        Ok(Frame {
            seconds: self.line.now().0 as f64 / 1e6,
            panes: vec![drawing],
            peers: vec![self.peer.facts(&mut self.room, check)],
            news: std::mem::take(&mut self.news),
            target: aim.and_then(|aim| self.target(aim)).map(Vec3::to_f32),
        })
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
            Order::Draw { aim, .. } => Ok(json!(self.draw(aim, blob)?)),
            Order::Blast { aim, radius } => {
                if let Some(centre) = self.target(aim) {
                    let radius = Fx::from_f32(radius);
                    let sent = self.peer.shoot(&mut self.room, Shot { centre, radius });
                    sent.context("This peer cannot act just now")?;
                }
                Ok(Value::Null)
            }
            Order::Act { text, .. } => act(&mut self.room, &text).map(|()| Value::Null),
            _ => bail!("That needs the simulated network."),
        }
    }

    fn load_mod(&mut self, module: &Module) -> Result<()> {
        ensure!(
            self.room.status() == Status::Owning,
            "only the room's owner can change its mod"
        );
        self.room
            .act_bytes(&rubblestep_mods::replacement(Some(module)))?;
        Ok(())
    }
}
