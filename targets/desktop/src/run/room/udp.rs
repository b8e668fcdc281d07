//! One bot in a room over real UDP.

use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rubblestep::file::Sink;
use rubblestep::hal::{Clock, Micros, SystemClock, UdpLink};
use rubblestep::net::{End, Key, Mismatch, Status};
use rubblestep::{Limits, World};

use super::bots::Bots;
use super::seat::{Bot, BotRoom, PeerReport, Stage, Tuning, empty_world, has_finished};
use super::witness::Witness;
use crate::Run;

const NAP: Duration = Duration::from_millis(2);
/// The largest world that a joiner makes at another peer's word.
const MAX_WORLD_BYTES: u64 = 16 << 30;

/// A socket, and the peer that plays on it.
pub struct UdpPeer {
    link: UdpLink,
    clock: SystemClock,
    room: Box<BotRoom<'static, SocketAddr>>,
    bot: Bot,
}

/// The standard library seeds these from the operating system.
fn entropy() -> u64 {
    RandomState::new().hash_one(0u8)
}

impl UdpPeer {
    fn new(link: UdpLink, room: BotRoom<'static, SocketAddr>) -> Self {
        Self {
            link,
            clock: SystemClock::start(),
            room: Box::new(room),
            bot: Bot::new(entropy()),
        }
    }

    /// Opens a room on `run`, which is at tick 0. It starts when it has `players`, this one included.
    pub fn host(
        link: UdpLink,
        key: Key,
        tuning: Tuning,
        run: Run<'_>,
        players: u8,
        ticks: u64,
    ) -> Result<Self> {
        let Stage {
            game,
            world,
            events,
        } = Stage::new(run, players, ticks)?;
        let mut peer = Self::new(link, tuning.room(game, world, key, entropy())?);
        peer.room.host()?;
        peer.bot.events = events;
        Ok(peer)
    }

    /// Calls on the room at `address` with an empty world, to be told the limits that it needs.
    pub fn join(link: UdpLink, key: Key, tuning: Tuning, address: SocketAddr) -> Result<Self> {
        let room = |limits| tuning.room(Bots::default(), empty_world(&limits)?, key, entropy());
        let mut peer = Self::new(link, room(Limits::new(0, 0))?);
        peer.room.join(address);
        let limits = loop {
            peer.update(&mut None)?;
            match peer.room.status() {
                Status::Ended(End::Differs(Mismatch::Limit(_), terms)) => break terms.limits(),
                Status::Ended(why) => bail!(why),
                _ => {}
            }
        };
        ensure!(
            World::bytes(&limits) as u64 <= MAX_WORLD_BYTES,
            "the room's world takes over {} GiB",
            MAX_WORLD_BYTES >> 30
        );
        *peer.room = room(limits)?;
        peer.room.join(address);
        Ok(peer)
    }

    fn update(&mut self, witness: &mut Option<Witness<'_>>) -> Result<Micros> {
        std::thread::sleep(NAP);
        let now = self.clock.now();
        self.room.update(now, &mut self.link, |event| {
            witness.iter_mut().for_each(|it| it.see(&event))
        })?;
        Ok(now)
    }

    /// Plays to the room's last tick. `progress` is told each confirmed tick, and the last.
    pub fn play(
        mut self,
        record: Option<&mut dyn Sink>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<PeerReport> {
        let limits = *self.room.state().world().limits();
        let mut witness = record
            .map(|sink| Witness::new(&limits, Some(sink)))
            .transpose()?;
        if let Some(witness) = &mut witness {
            witness.copy(self.room.state_mut())?;
        }
        let ending = self.play_out(&mut witness, progress);
        let recorded = witness
            .map(|mut witness| witness.finish().map(drop))
            .transpose();
        ending.and(recorded)?;
        let report = self.bot.report(&mut self.room);
        self.say_goodbye()?;
        Ok(report)
    }

    fn play_out(
        &mut self,
        witness: &mut Option<Witness<'_>>,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<()> {
        while !has_finished(&self.room) {
            let now = self.update(witness)?;
            if let Status::Ended(why) = self.room.status() {
                bail!(why);
            }
            self.bot.play(&mut self.room, now)?;
            progress(self.room.confirmed_tick(), self.room.state().game().until);
        }
        Ok(())
    }

    /// An owner goes last, so that nobody has to take over a game that has ended.
    fn say_goodbye(&mut self) -> Result<()> {
        let owning = self.room.status() == Status::Owning;
        let deadline = self.clock.now() + Micros::from_millis(if owning { 60_000 } else { 3000 });
        while !self.room.is_closed() && self.update(&mut None)? < deadline {
            if !owning || self.room.peers().count() == 1 {
                self.room.leave();
            }
        }
        Ok(())
    }
}
