//! One peer and the bot that plays on it.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use anyhow::{Result, bail};
use rubblestep_mods::Modded;

use rubblestep::game::Focus;
use rubblestep::hal::Micros;
use rubblestep::net::{Address, Capacity, Config, Key, MAX_PEERS, Room, Status};
use rubblestep::{Fx, Limits, Random, Snapshot, Vec3, World, script};
use serde::Serialize;

use super::bots::{Bots, Plan, has_room};
use super::listener::Listener;
use super::mode::Seated;
use super::times::UpdateTimes;
use crate::run::engine::Engine;
use crate::run::modding::ModReport;
use crate::{Modding, Run};

/// How a peer trades delay against rewinding, and bytes against accuracy.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Tuning {
    /// Ticks from an input to its effect
    #[arg(long, value_name = "TICKS", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=64))]
    pub input_delay: u8,
    /// The most ticks to predict; 0 is lockstep
    #[arg(long, value_name = "TICKS", default_value_t = 16, value_parser = clap::value_parser!(u8).range(..=64))]
    pub window: u8,
    /// The most that is sent to each peer in any second
    #[arg(long, value_name = "BYTES", default_value_t = 125_000, value_parser = clap::value_parser!(u32).range(2400..))]
    pub budget: u32,
    /// Compare hashes every so many ticks; 0 is never
    #[arg(long, value_name = "TICKS", default_value_t = 30)]
    pub hash_interval: u32,
    /// As a hybrid client, run no physics
    #[arg(long)]
    pub glide: bool,
}

impl Tuning {
    /// For a state that is in no room.
    pub(super) const OFFLINE: Self = Self {
        input_delay: 0,
        window: 0,
        budget: 0,
        hash_interval: 0,
        glide: true,
    };

    /// A peer with `game` in `world`. In a room that is `modded` it has room for any mod.
    pub(super) fn room<'a, S: Seated<'a>, A: Address>(
        self,
        (game, modded): (Modded<Bots>, bool),
        world: World<'a>,
        key: Key,
        entropy: u64,
        reports: bool,
    ) -> Result<Room<'a, S, A>> {
        let (limits, mut config) = (world.limits(), Config::new(key, entropy));
        // Two snapshots of a full world, with the longest leaves.
        let leaves =
            u64::from(limits.bricks) + u64::from(limits.bodies) + u64::from(limits.contacts);
        config.snapshot_bytes = (2 * leaves * 600 + (1 << 20)).min(1 << 30) as u32;
        config.capacity = Capacity::new(MAX_PEERS as u8, script::Action::MAX_BYTES as u32);
        config.capacity.log_bytes = 1 << 20;
        config.timeout = Micros::from_millis(4000);
        config.tick_rate = world.settings().tick_rate.try_into()?;
        (config.input_delay, config.window) = (self.input_delay, self.window);
        (config.send_rate, config.hash_interval, config.reports) =
            (self.budget, self.hash_interval, reports);
        let config = if modded {
            rubblestep_mods::limits::for_room(config)
        } else {
            config
        };
        Ok(Room::owned(S::seat(game, world, self)?, &config)?)
    }
}

/// A scenario at tick 0, as a game.
pub struct Stage {
    pub game: Modded<Bots>,
    /// Whether the room has a mod, which a joiner knows before it is sent that.
    pub modded: bool,
    /// For the mod, each with its tick.
    pub actions: VecDeque<(u64, Vec<u8>)>,
    pub world: World<'static>,
    pub events: VecDeque<(u64, script::Action)>,
}

impl Stage {
    pub fn new(run: Run<'_>, peers: u8, until: u64) -> Result<Self> {
        let events = (0..).zip(&run.scenario.events);
        let events = events.flat_map(|(number, event)| {
            run.actions(event, number)
                .map(|it| Ok((event.tick.into(), it?)))
        });
        let events = events.collect::<Result<_>>()?;
        let Engine::Plain(world) = run.session.world else {
            bail!("a room must start its mod itself");
        };
        let (world, Modding { module, actions }) = (*world, run.modding);
        let encode = |(tick, text): (u64, String)| (tick, rubblestep_mods::action(text.as_bytes()));
        let (physics, seed) = (run.scenario.physics, run.scenario.seed);
        let plan = Plan {
            peers,
            until,
            physics,
            seed,
            area: area(&world),
        };
        let game = Modded::new(Bots {
            plan,
            ..Bots::default()
        });
        Ok(Self {
            modded: module.is_some(),
            game: module.into_iter().fold(game, Modded::with),
            actions: actions.into_iter().map(encode).collect(),
            world,
            events,
        })
    }

    /// Its world as a snapshot file.
    pub fn level(&mut self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        Snapshot::save(&mut self.world, &mut file)?;
        Ok(file)
    }
}

/// The box round all bodies, as if none were turned.
fn area(world: &World<'_>) -> [[i32; 3]; 2] {
    let boxes = world.bodies().map(|body| {
        let (at, bounds) = (body.pose().position, body.bounds());
        let at = [at.x, at.y, at.z].map(|it| it.round_int());
        [bounds.min, bounds.max]
            .map(|corner| [0, 1, 2].map(|axis| at[axis] + i32::from(corner[axis])))
    });
    let both = |[low, high]: [[i32; 3]; 2], [min, max]: [[i32; 3]; 2]| {
        [
            [0, 1, 2].map(|at| low[at].min(min[at])),
            [0, 1, 2].map(|at| high[at].max(max[at])),
        ]
    };
    boxes.reduce(both).unwrap_or_default()
}

/// The same limits, for a world that nothing draws.
pub fn empty_world(limits: &Limits) -> Result<World<'static>> {
    let mut limits = *limits;
    limits.events = 0;
    Ok(World::owned(&limits)?)
}

/// What one peer did, and where it ended.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PeerReport {
    pub(super) owner: bool,
    pub(super) left: bool,
    pub(super) tick: u64,
    pub(super) hash: String,
    pub(super) state_hash: String,
    bytes_up: u64,
    bytes_down: u64,
    peak_bytes_down: u64,
    rollbacks: u64,
    stalled_ticks: u64,
    desync_found_tick: Option<u64>,
    repairs: u64,
    repair_bytes: u64,
    join_bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) left_alone_at: Option<u64>,
    #[serde(rename = "mod", skip_serializing_if = "Option::is_none")]
    modded: Option<ModReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    times: Option<UpdateTimes>,
}

impl PeerReport {
    /// The tick at which it lost the last of the other peers, if it did.
    pub fn left_alone_at(&self) -> Option<u64> {
        self.left_alone_at
    }
}

impl fmt::Display for PeerReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = match (self.left, self.owner) {
            (true, _) => "left",
            (_, true) => "owner",
            _ => "peer",
        };
        write!(
            out,
            "{role:<5}  tick {}  hash {}  state {}  {} bytes up, {} down  {} rollbacks  {} stalled ticks",
            self.tick,
            self.hash,
            self.state_hash,
            self.bytes_up,
            self.bytes_down,
            self.rollbacks,
            self.stalled_ticks
        )?;
        if let Some(tick) = self.desync_found_tick {
            write!(
                out,
                "  desync found at tick {tick}; {} repair(s) in {} bytes",
                self.repairs, self.repair_bytes
            )?;
        }
        writeln!(out)?;
        self.times.iter().try_for_each(|it| it.fmt(out))?;
        self.modded.iter().try_for_each(|it| it.fmt(out))
    }
}

/// How many times a second a bot's input changes, unless it is told otherwise.
pub const INPUT_RATE: u16 = 4;
/// How far round its last shot a bot looks.
const FOCUS_RADIUS: Fx = Fx::from_int(24);

/// Presses buttons, and keeps the room to its start and its end.
pub struct Bot {
    pub listener: Listener,
    /// How long each of its peer's updates took, if they are timed.
    pub times: Vec<Duration>,
    input_rate: u16,
    last_shot: Option<Vec3>,
    dice: Random,
    next_change: Micros,
    /// The scenario's events that are still to come. Only the first owner has any.
    pub events: VecDeque<(u64, script::Action)>,
    /// When bytes came during the last second, and the count before them.
    arrivals: VecDeque<(Micros, u64)>,
    received: u64,
    peak: u64,
}

impl Bot {
    pub fn new(seed: u64, input_rate: u16) -> Result<Self> {
        let (events, arrivals) = Default::default();
        Ok(Self {
            listener: Listener::new()?,
            times: Vec::new(),
            input_rate,
            last_shot: None,
            dice: Random::new(seed),
            next_change: Micros::ZERO,
            events,
            arrivals,
            received: 0,
            peak: 0,
        })
    }

    /// Call it after each update.
    pub fn play<'a, S: Seated<'a>, A: Address>(
        &mut self,
        room: &mut Room<'a, S, A>,
        now: Micros,
    ) -> Result<()> {
        self.measure(room.stats().bytes_down, now);
        if room.me().is_none() && room.status() != Status::Connecting {
            return Ok(());
        }
        let Plan { peers, until, .. } = room.state().plan();
        let waiting = room.confirmed_tick() == 0
            && (room.peers().count() < usize::from(peers) || room.is_sending_state());
        if room.is_paused() && !waiting {
            room.resume();
        }
        room.pause_at(if waiting { 0 } else { until });
        let is_playing = self.input_rate > 0 && !room.is_paused() && room.tick() < until;
        if now >= self.next_change && is_playing {
            let wait = self.dice.range(500_000..=1_500_000) as u64 / u64::from(self.input_rate);
            // From when this change was due, so that the wait for an update does not lower the rate.
            self.next_change = now.max(self.next_change + Micros(wait));
            room.input(0, &(self.dice.next_u32() as u8))?;
        }
        self.look(room);
        let mut sent = 0;
        while self.events.front().is_some_and(|(tick, action)| {
            *tick <= room.tick() && has_room(room.state().bots(), sent) && room.act(action).is_ok()
        }) {
            self.events.pop_front();
            sent += 1;
        }
        self.listener.serve(room);
        Ok(())
    }

    /// Until its first shot it looks at the middle of the level.
    fn look<'a, S: Seated<'a>, A: Address>(&mut self, room: &mut Room<'a, S, A>) {
        let (bots, mut players) = (room.state().bots(), room.players().iter());
        let shot = players.find_map(|it| bots.shots[usize::from(it.0)]);
        self.last_shot = shot.or(self.last_shot);
        let [low, high] = bots.plan.area.map(|[x, y, z]| Vec3::from_ints(x, y, z));
        let centre = self.last_shot.unwrap_or((low + high) * Fx::HALF);
        S::focus(room, Focus::new(centre, FOCUS_RADIUS));
    }

    fn measure(&mut self, received: u64, now: Micros) {
        if received > self.received {
            self.arrivals
                .push_back((now, std::mem::replace(&mut self.received, received)));
        }
        while self
            .arrivals
            .pop_front_if(|(time, _)| now - *time >= Micros::SECOND)
            .is_some()
        {}
        self.peak = self.peak.max(
            self.arrivals
                .front()
                .map_or(0, |(_, before)| received - before),
        );
    }

    pub fn report<'a, S: Seated<'a>, A: Address>(&self, room: &mut Room<'a, S, A>) -> PeerReport {
        let (stats, status) = (room.stats(), room.status());
        let (hash, state_hash) = hashes(room.state_mut().world_mut());
        PeerReport {
            owner: status == Status::Owning,
            left: matches!(status, Status::Ended(_)),
            tick: room.tick(),
            hash,
            state_hash,
            bytes_up: stats.bytes_up,
            bytes_down: stats.bytes_down,
            peak_bytes_down: self.peak,
            rollbacks: stats.rollbacks,
            stalled_ticks: stats.stalled_ticks,
            desync_found_tick: stats.desync_found_tick,
            repairs: stats.repairs,
            repair_bytes: stats.repair_bytes,
            join_bytes: stats.join_bytes,
            left_alone_at: None,
            times: UpdateTimes::of(&self.times),
            modded: self.listener.report(room.state()),
        }
    }
}

pub fn hashes(world: &mut World<'_>) -> (String, String) {
    (
        format!("{:016x}", world.hash()),
        format!("{:016x}", world.state_hash()),
    )
}

/// Whether a peer has confirmed the last tick, and the pause and the hash after it.
pub fn has_finished<'a, S: Seated<'a>, A: Address>(room: &Room<'a, S, A>) -> bool {
    matches!(room.status(), Status::Owning | Status::Following)
        && room.is_confirmed()
        && room.is_paused()
        && room.confirmed_tick() >= room.state().plan().until
}
