//! A room of bots on a simulated network, in virtual time.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::net::{Key, MAX_PEERS, Simulator, Status, Wires};
use rubblestep::{Limits, Random, Snapshot};
use serde::Serialize;

use super::Records;
use super::desync::Reports;
use super::mirror::Mirror;
use super::mode::{Hybrid, Mode, Rollback, Seated};
use super::seat::{Bot, INPUT_RATE, PeerReport, Stage, Tuning, empty_world, has_finished, hashes};
use crate::{Run, corrupt};

const STEP: Micros = Micros::from_millis(5);
/// A room that confirms no tick for this long is given up.
const PATIENCE: Micros = Micros::from_millis(300_000);
const KEY: Key = Key::new([0; 16]);

/// The room and its network.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Netsim {
    /// Peers at the start, each with one player
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=32))]
    pub players: u8,
    /// The least round trip
    #[arg(long, value_name = "MS", default_value_t = 100, value_parser = clap::value_parser!(u64).range(..=2000))]
    pub rtt: u64,
    /// Each datagram takes up to this much longer
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..=1000))]
    pub jitter: u64,
    /// Datagrams lost, each way
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0)]
    pub loss: f64,
    /// How many times a second each bot's input changes; a quarter of the changes are shots
    #[arg(long, value_name = "N", default_value_t = INPUT_RATE, value_parser = clap::value_parser!(u16).range(..=200))]
    pub input_rate: u16,
    /// Report each peer's median, 99th-percentile and worst update
    #[arg(long)]
    pub times: bool,
    /// One more player joins at this tick
    #[arg(long, value_name = "TICK")]
    pub join_at: Option<u64>,
    /// That player has the level, and fetches only what has changed
    #[arg(long, requires = "join_at")]
    pub join_with_level: bool,
    /// A peer that is not the owner loses a voxel at this tick, as if by a bug
    #[arg(long, value_name = "TICK")]
    pub corrupt_at: Option<u64>,
    /// The owner vanishes at this tick
    #[arg(long, value_name = "TICK")]
    pub drop_owner_at: Option<u64>,
    /// The same for every peer.
    #[command(flatten)]
    pub tuning: Tuning,
}

#[derive(Debug, Serialize)]
struct Reference {
    hash: String,
    state_hash: String,
}

/// How a simulated room ended.
#[derive(Debug, Serialize)]
pub struct NetsimReport {
    #[serde(skip)]
    mode: Mode,
    seconds: f64,
    removed: u64,
    snapshot_bytes: u64,
    reference: Reference,
    peers: Vec<PeerReport>,
}

impl NetsimReport {
    /// Whether every peer that stayed is where the offline run is.
    pub fn agrees(&self) -> bool {
        let Reference { hash, state_hash } = &self.reference;
        let agrees = |peer: &PeerReport| {
            peer.hash == *hash && (self.mode == Mode::Hybrid || peer.state_hash == *state_hash)
        };
        self.peers.iter().all(|peer| peer.left || agrees(peer))
    }
}

impl fmt::Display for NetsimReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.peers.iter().try_for_each(|peer| peer.fmt(out))?;
        let verdict = if self.agrees() {
            "All agree"
        } else {
            "Not all agree"
        };
        writeln!(
            out,
            "{verdict} with the offline run ({}) after {:.1} s and {} voxels removed.",
            self.reference.hash, self.seconds, self.removed
        )
    }
}

struct Trial<'a, S: Seated<'a>> {
    settings: Netsim,
    simulator: Simulator<'a, S>,
    level: &'a [u8],
    reports: Reports,
    limits: Limits,
    modded: bool,
    dice: Random,
    bots: Vec<Bot>,
    /// The first owner, once it has been taken away.
    dropped: Option<PeerReport>,
    /// A peer that was corrupted after the last check, until it has noticed.
    unchecked: Option<Node>,
}

impl<'a, S: Seated<'a>> Trial<'a, S> {
    fn add_joiner(&mut self, through: Node, with_level: bool) -> Result<()> {
        let mut room = self.settings.tuning.room(
            (Default::default(), self.modded),
            empty_world(&self.limits)?,
            KEY,
            self.dice.next_u64(),
            self.reports.are_kept(),
        )?;
        if with_level {
            room.set_level(self.level)?;
        }
        self.simulator
            .insert(Node(self.bots.len() as u8), room)
            .join(through);
        let bot = Bot::new(self.dice.next_u64(), self.settings.input_rate)?;
        self.bots.push(bot);
        Ok(())
    }

    fn owner(&mut self) -> Option<(Node, u64)> {
        let mut owners = self
            .simulator
            .peers()
            .filter(|(_, room)| room.status() == Status::Owning);
        owners.next().map(|(node, room)| (node, room.tick()))
    }

    /// The victim is the last to have joined, and so the last that would take over.
    fn corrupt(&mut self) -> Result<()> {
        let victim = self
            .simulator
            .peers()
            .filter(|(_, room)| room.status() == Status::Following)
            .last();
        if let Some((node, room)) = victim
            && self
                .settings
                .corrupt_at
                .take_if(|at| *at <= room.confirmed_tick())
                .is_some()
        {
            corrupt(room.confirmed_state().world_mut(), &mut self.dice)?
                .context("--corrupt-at found no voxel that could be removed by itself")?;
            let is_checked = self.settings.tuning.hash_interval != 0;
            self.unchecked = (is_checked && room.is_paused()).then_some(node);
        }
        Ok(())
    }

    /// A room is checked each time that it pauses.
    fn check_again(&mut self, owner: Node) {
        let simulator = &mut self.simulator;
        self.unchecked.take_if(|&mut node| {
            simulator
                .peer(node)
                .is_none_or(|room| room.status() != Status::Following)
        });
        if let Some(room) = simulator
            .peer(owner)
            .filter(|it| self.unchecked.is_some() && has_finished(it))
        {
            room.resume();
        }
    }

    fn upset(&mut self) -> Result<()> {
        let Some((owner, tick)) = self.owner() else {
            return Ok(());
        };
        // Until the game has started, a successor would wait for the player that went.
        let has_heir = self.simulator.peer(Node(1)).is_some_and(|room| {
            room.status() == Status::Following && (room.confirmed_tick() > 0 || has_finished(room))
        });
        if self
            .settings
            .drop_owner_at
            .take_if(|at| *at <= tick && has_heir)
            .is_some()
        {
            let report = self
                .simulator
                .remove(owner)
                .map(|mut room| self.bots[0].report(&mut room));
            self.dropped = report.map(|mut report| {
                (report.left, report.owner) = (true, false);
                report
            });
        } else if self.settings.join_at.take_if(|at| *at <= tick).is_some() {
            let with_level = self.settings.join_with_level;
            if let Some(room) = self.simulator.peer(owner).filter(|_| with_level) {
                room.set_level(self.level)?;
            }
            self.add_joiner(owner, with_level)?;
        }
        self.corrupt()?;
        self.check_again(owner);
        for (_, room) in self.simulator.peers() {
            if matches!(room.status(), Status::Ended(rubblestep::net::End::NoAnswer)) {
                room.join(owner);
            }
        }
        Ok(())
    }

    /// Only an update that reaches or confirms a tick is timed, as most have nothing to do.
    fn update(&mut self, node: Node, mut mirror: Option<&mut Mirror<'a, '_, S>>) {
        let ticks = |simulator: &mut Simulator<'a, S>| {
            (simulator.peer(node)).map(|room| (room.tick(), room.confirmed_tick()))
        };
        let (bot, before) = (
            &mut self.bots[usize::from(node.0)],
            ticks(&mut self.simulator),
        );
        let (start, mut aside) = (Instant::now(), Duration::ZERO);
        self.simulator.update(node, |event| {
            // The offline run simulates in here, which is not the peer's work.
            let start = Instant::now();
            self.reports.see(u32::from(node.0) + 1, &event);
            bot.listener.see::<S>(&event);
            mirror.iter_mut().for_each(|it| it.see(&event));
            aside += start.elapsed();
        });
        let counts = self.settings.times && ticks(&mut self.simulator) != before;
        bot.times.extend(counts.then(|| start.elapsed() - aside));
    }

    fn run(
        &mut self,
        mirror: &mut Mirror<'a, '_, S>,
        watched: Node,
        progress: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let mut latest = (0, Micros::ZERO);
        loop {
            self.simulator.network.advance(STEP);
            for node in (0..self.bots.len() as u8).map(Node) {
                self.update(node, (node == watched).then_some(&mut *mirror));
            }
            if let Some(room) = self.simulator.peer(watched) {
                mirror.watch(room.state().world());
            }
            let now = self.simulator.network.now();
            for (node, room) in self.simulator.peers() {
                self.bots[usize::from(node.0)].play(room, now)?;
            }
            self.upset()?;
            let pending = self
                .settings
                .join_at
                .or(self.settings.drop_owner_at)
                .or(self.settings.corrupt_at)
                .is_some()
                || self.unchecked.is_some();
            if !pending
                && self.simulator.peers().all(|(_, room)| {
                    has_finished(room) || matches!(room.status(), Status::Ended(_))
                })
            {
                return Ok(());
            }
            if let Some((_, tick)) = self.owner().filter(|&(_, tick)| tick > latest.0) {
                latest = (tick, now);
                progress(tick);
            } else if now - latest.1 > PATIENCE {
                bail!(
                    "the room is stuck at tick {}: too little gets through this network",
                    latest.0
                );
            }
        }
    }
}

impl Netsim {
    fn check(&self, ticks: u64) -> Result<()> {
        ensure!(
            (0.0..100.0).contains(&self.loss),
            "--loss must be at least 0 and under 100"
        );
        for (name, tick) in [
            ("--join-at", self.join_at),
            ("--drop-owner-at", self.drop_owner_at),
        ] {
            ensure!(
                tick.is_none_or(|tick| tick <= ticks),
                "{name} is after the last tick, {ticks}"
            );
        }
        ensure!(
            self.corrupt_at.is_none_or(|tick| tick < ticks),
            "--corrupt-at must be before the last tick, {ticks}"
        );
        ensure!(
            self.corrupt_at.is_none()
                || self.players + u8::from(self.join_at.is_some())
                    > 1 + u8::from(self.drop_owner_at.is_some()),
            "--corrupt-at needs a player that is not the owner"
        );
        ensure!(
            self.drop_owner_at.is_none() || self.players > 1,
            "--drop-owner-at needs a second player to take over"
        );
        ensure!(
            self.join_at.is_none() || usize::from(self.players) < MAX_PEERS,
            "--join-at needs a free place among {MAX_PEERS}"
        );
        Ok(())
    }

    /// Plays `run`, which is at tick 0, for `ticks`, and drains the room. `progress` is told each tick.
    pub fn play(
        self,
        run: Run<'_>,
        mode: Mode,
        ticks: u64,
        records: Records<'_>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<NetsimReport> {
        self.check(ticks)?;
        let (mut stage, wires) = (Stage::new(run, self.players, ticks)?, &mut Wires::new(1024));
        let level = if self.join_with_level {
            stage.level()?
        } else {
            Vec::new()
        };
        match mode {
            Mode::Rollback => {
                self.play_as::<Rollback<'_>>(stage, (&level, wires), records, progress)
            }
            Mode::Hybrid => self.play_as::<Hybrid<'_>>(stage, (&level, wires), records, progress),
        }
    }

    fn play_as<'a, S: Seated<'a>>(
        self,
        Stage {
            game,
            modded,
            actions,
            world,
            events,
        }: Stage,
        (level, wires): (&'a [u8], &'a mut Wires),
        records: Records<'_>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<NetsimReport> {
        let (mut dice, limits) = (Random::new(game.game.plan.seed), *world.limits());
        let (mut simulator, mut bot) = (
            Simulator::new(dice.next_u64(), wires),
            Bot::new(dice.next_u64(), self.input_rate)?,
        );
        let faults = &mut simulator.network.faults;
        (faults.delay, faults.jitter) = (Micros(self.rtt * 500), Micros::from_millis(self.jitter));
        faults.loss = Chance::per_million((self.loss * 1e4) as u32);

        let mut mirror = Mirror::<S>::new(&limits, records.recording)?;
        let host = simulator.insert(
            Node(0),
            self.tuning
                .room((game, modded), world, KEY, dice.next_u64(), false)?,
        );
        host.host()?;
        (bot.events, bot.listener.unsent) = (events, actions);
        let watched = Node(self.drop_owner_at.is_some().into());
        if watched == Node(0) {
            mirror.copy(host.state_mut())?;
        }
        let mut trial = Trial {
            settings: self,
            simulator,
            level,
            reports: Reports::new(records.reports)?,
            limits,
            modded,
            dice,
            bots: vec![bot],
            dropped: None,
            unchecked: None,
        };
        (1..self.players).try_for_each(|_| trial.add_joiner(Node(0), false))?;
        trial.bots[usize::from(watched.0)].listener.tell = records.notices;
        trial.run(&mut mirror, watched, progress)?;

        std::mem::replace(&mut trial.reports.outcome, Ok(()))?;
        let world = mirror.world();
        let (hash, state_hash) = hashes(world);
        let stayed = trial
            .simulator
            .peers()
            .map(|(node, room)| trial.bots[usize::from(node.0)].report(room));
        let report = NetsimReport {
            mode: S::MODE,
            peers: trial.dropped.into_iter().chain(stayed).collect(),
            seconds: trial.simulator.network.now().0 as f64 / 1e6,
            removed: world.totals().removed,
            snapshot_bytes: Snapshot::save(world, &mut |_: &[u8]| Ok(()))?,
            reference: Reference { hash, state_hash },
        };
        mirror.finish().map(|()| report)
    }
}
