//! One bot in a room over real UDP, directly or through a relay.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rubblestep::hal::{Clock, Link, Micros, SystemClock, UdpLink};
use rubblestep::net::{Address, Departure, End, Event, Key, Room, Status, Step, Terms};
use rubblestep::{Limits, World};

use rubblestep_mods::{Module, limits};

use super::Records;
use super::desync::Reports;
use super::mirror::Mirror;
use super::mode::{Hybrid, Mode, Rollback, Seated};
use super::seat::{Bot, INPUT_RATE, PeerReport, Stage, Tuning, empty_world, has_finished};
use crate::Run;

const NAP: Duration = Duration::from_millis(2);
/// The largest world that a joiner makes at another peer's word.
const MAX_WORLD_BYTES: u64 = 16 << 30;

/// A socket, and what a peer needs to play on it.
pub struct UdpPeer<'r, L = UdpLink> {
    /// Its socket.
    pub link: L,
    /// The room's.
    pub key: Key,
    /// Its own settings.
    pub tuning: Tuning,
    /// What it writes.
    pub records: Records<'r>,
    /// Is told each confirmed tick, and the last.
    pub progress: &'r mut dyn FnMut(u64, u64),
    /// Is asked in each update whether there is a mod to put in the place of the room's.
    pub reload: &'r mut dyn FnMut() -> Option<Module>,
}

/// 64 random bits. The standard library seeds its hashers from the operating system.
pub fn entropy() -> u64 {
    RandomState::new().hash_one(0u8)
}

impl<L: Link<Address: Address + 'static, Error: Error + Send + Sync + 'static>> UdpPeer<'_, L> {
    /// Opens a room on `run`, which is at tick 0, and plays it to its last tick. It starts when it
    /// has `players`, this one included.
    pub fn host(self, run: Run<'_>, mode: Mode, players: u8, ticks: u64) -> Result<PeerReport> {
        let mut stage = Stage::new(run, players, ticks)?;
        let level = stage.level()?;
        match mode {
            Mode::Rollback => self.play::<Rollback<'_>>(stage, &level, None),
            Mode::Hybrid => self.play::<Hybrid<'_>>(stage, &level, None),
        }
    }

    /// Joins the room at `address`, and plays to its last tick. With the `level` that it began
    /// from, only what has changed since is fetched.
    pub fn join(mut self, address: L::Address, level: Option<Run<'_>>) -> Result<PeerReport> {
        let level = level
            .map(|run| Stage::new(run, 0, 0)?.level())
            .transpose()?
            .unwrap_or_default();
        let terms = self.ask_terms(address)?;
        ensure!(
            World::bytes(&terms.limits()) as u64 <= MAX_WORLD_BYTES,
            "the room's world takes over {} GiB",
            MAX_WORLD_BYTES >> 30
        );
        let stage = Stage {
            game: Default::default(),
            modded: terms.capacity().action_bytes == limits::ACTION_BYTES,
            actions: [].into(),
            world: empty_world(&terms.limits())?,
            events: [].into(),
        };
        if terms.is_hybrid() {
            self.play::<Hybrid<'_>>(stage, &level, Some(address))
        } else {
            self.play::<Rollback<'_>>(stage, &level, Some(address))
        }
    }

    /// Calls with an empty world, which no room has, to be told what it does have.
    fn ask_terms(&mut self, address: L::Address) -> Result<Terms> {
        let world = empty_world(&Limits::new(0, 0))?;
        let mut room: Room<'_, Rollback<'_>, _> =
            self.tuning
                .room(Default::default(), world, self.key, entropy(), false)?;
        let mut clock = SystemClock::start();
        room.join(address);
        loop {
            std::thread::sleep(NAP);
            room.update(clock.now(), &mut self.link, |_| ())?;
            match room.status() {
                Status::Ended(End::Differs(_, terms)) => return Ok(terms),
                Status::Ended(why) => bail!(why),
                _ => {}
            }
        }
    }

    fn play<'a, S: Seated<'a>>(
        self,
        stage: Stage,
        level: &'a [u8],
        address: Option<L::Address>,
    ) -> Result<PeerReport> {
        let (reports, limits) = (Reports::new(self.records.reports)?, *stage.world.limits());
        let mut room: Box<Room<'a, S, _>> = Box::new(self.tuning.room(
            (stage.game, stage.modded),
            stage.world,
            self.key,
            entropy(),
            reports.are_kept(),
        )?);
        let mut mirror = self
            .records
            .recording
            .map(|sink| Mirror::new(&limits, Some(sink)))
            .transpose()?;
        if !level.is_empty() {
            room.set_level(level)?;
        }
        match (address, &mut mirror) {
            (Some(address), _) => room.join(address),
            (None, None) => room.host()?,
            (None, Some(mirror)) => mirror.copy(room.state_mut()).and(Ok(room.host()?))?,
        }
        let mut bot = Bot::new(entropy(), INPUT_RATE)?;
        (bot.events, bot.listener.unsent) = (stage.events, stage.actions);
        bot.listener.tell = self.records.notices;
        let mut peer = Playing {
            bot,
            link: self.link,
            clock: SystemClock::start(),
            room,
            mirror,
            reports,
            left_alone_at: None,
        };
        let ending = peer.play_out(self.progress, self.reload);
        let recorded = peer.mirror.take().map(Mirror::finish).transpose();
        ending.and(recorded)?;
        let mut report = peer.bot.report(&mut peer.room);
        report.left_alone_at = peer.left_alone_at;
        peer.say_goodbye()?;
        peer.reports.outcome.map(|()| report)
    }
}

struct Playing<'a, 's, S: Seated<'a>, L: Link> {
    bot: Bot,
    link: L,
    clock: SystemClock,
    room: Box<Room<'a, S, L::Address>>,
    mirror: Option<Mirror<'a, 's, S>>,
    reports: Reports,
    left_alone_at: Option<u64>,
}

impl<'a, S: Seated<'a>, L> Playing<'a, '_, S, L>
where
    L: Link<Address: Address + 'static, Error: Error + Send + Sync + 'static>,
{
    fn update(&mut self) -> Result<Micros> {
        std::thread::sleep(NAP);
        let (now, me) = (self.clock.now(), self.room.me().unwrap_or_default());
        let mut has_lost_a_peer = false;
        self.room.update(now, &mut self.link, |event| {
            has_lost_a_peer |= matches!(event, Event::Confirmed(Step::Left(_, Departure::Absent)));
            self.reports.see(me.0, &event);
            self.bot.listener.see::<S>(&event);
            self.mirror.iter_mut().for_each(|it| it.see(&event));
        })?;
        self.mirror
            .iter_mut()
            .for_each(|it| it.watch(self.room.state().world()));
        if has_lost_a_peer && self.room.peers().count() == 1 {
            self.left_alone_at = Some(self.room.confirmed_tick());
        }
        Ok(now)
    }

    fn play_out(
        &mut self,
        progress: &mut dyn FnMut(u64, u64),
        reload: &mut dyn FnMut() -> Option<Module>,
    ) -> Result<()> {
        while !has_finished(&self.room) {
            let now = self.update()?;
            if let Status::Ended(why) = self.room.status() {
                bail!(why);
            }
            if let Some(module) = reload() {
                self.bot.listener.next = Some(module);
            }
            self.bot.play(&mut self.room, now)?;
            progress(self.room.confirmed_tick(), self.room.state().plan().until);
        }
        Ok(())
    }

    /// An owner goes last, so that nobody has to take over a game that has ended.
    fn say_goodbye(&mut self) -> Result<()> {
        let owning = self.room.status() == Status::Owning;
        let deadline = self.clock.now() + Micros::from_millis(if owning { 60_000 } else { 3000 });
        while !self.room.is_closed() && self.update()? < deadline {
            if !owning || self.room.peers().count() == 1 {
                self.room.leave();
            }
        }
        Ok(())
    }
}
