//! A scenario being played, with a replica that is fed only the encoded commands.
//!
//! ```
//! use rubblestep_desktop::scenario::Scenario;
//! use rubblestep_desktop::{Level, Run, Scenery};
//!
//! let scenario = Scenario::parse(b"[[hole]]\nat = [30, 12, 12]\nradius = 6")?;
//! let level = Level::new(&scenario, Scenery::town())?;
//! let mut run = Run::new(&scenario, &level)?;
//! run.step()?;
//! let report = run.session.report();
//! assert!(report.removed > 0 && report.hash == report.replica_hash);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod engine;
mod modding;
mod replay;
mod report;
mod room;
mod session;
mod tape;
mod threads;

use anyhow::{Context, Result, anyhow, ensure};
use rubblestep::{Error, Fx, Limits, Random, Snapshot, World, script};
use rubblestep_mods::Plain;

use engine::Engine;
pub use modding::Modding;
pub use replay::Replay;
pub use report::{BodyReport, Report};
pub use room::{
    Mode, Netsim, NetsimReport, PeerReport, Records, Tuning, UdpPeer, entropy, explain_report,
};
pub use session::Session;
pub use tape::Tape;
pub use threads::Threads;

use crate::Level;
use crate::scenario::{Action, Event, Hole, Scenario};

/// A world part of the way through a scenario.
#[derive(Debug)]
pub struct Run<'a> {
    scenario: &'a Scenario,
    level: &'a Level,
    modding: Modding,
    /// The world, and what is counted beside it.
    pub session: Session,
}

impl<'a> Run<'a> {
    /// The world at tick 0. `level` is the one made from `scenario`.
    pub fn new(scenario: &'a Scenario, level: &'a Level) -> Result<Self> {
        Self::with_limits(scenario, level, &level.limits(scenario))
    }

    /// The same with the mod of `modding`, if it has one, which has started.
    pub fn modded(scenario: &'a Scenario, level: &'a Level, modding: Modding) -> Result<Self> {
        match modding.module {
            Some(_) => {
                Self::with_limits(scenario, level, &level.mod_limits(scenario))?.given(modding)
            }
            None => Self::new(scenario, level),
        }
    }

    fn given(mut self, modding: Modding) -> Result<Self> {
        if let Some(module) = &modding.module {
            self.session = self.session.install(module)?;
        }
        Ok(Self { modding, ..self })
    }

    /// The same with the smaller limits of a room, in which every peer holds a world. Any mod
    /// starts with the room.
    pub fn for_room(scenario: &'a Scenario, level: &'a Level, modding: Modding) -> Result<Self> {
        let limits = level.room_limits(scenario);
        let limits = modding
            .module
            .as_ref()
            .map_or(limits, |_| rubblestep_mods::limits::for_world(limits));
        Ok(Self {
            modding,
            ..Self::with_limits(scenario, level, &limits)?
        })
    }

    fn with_limits(scenario: &'a Scenario, level: &'a Level, limits: &Limits) -> Result<Self> {
        let mut world = World::owned(limits).map_err(explain)?;
        world.keep_commands(false);
        let ids = level.load(scenario, &mut world).map_err(explain)?;
        world.keep_commands(true);
        let names = ids.into_iter().zip(level.moving());
        let names = names.filter_map(|(id, (name, _))| Some((id, name?.into())));
        let session = Session::new(Engine::Plain(world.into()), names.collect(), level.size())?;
        Ok(Self {
            scenario,
            level,
            modding: Modding::default(),
            session,
        })
    }

    /// The world of `snapshot`, with the scenario's events from its tick on still to come.
    pub fn resume(
        scenario: &'a Scenario,
        level: &'a Level,
        snapshot: &Snapshot<'_>,
        modding: Modding,
    ) -> Result<Self> {
        let has_mod = Session::saved_with_mod(snapshot)?;
        ensure!(
            has_mod || modding.module.is_some() || modding.actions.is_empty(),
            "it has no mod to send actions to"
        );
        let limits = match has_mod || modding.module.is_some() {
            true => level.mod_limits(scenario),
            false => level.resumed_limits(scenario, snapshot),
        };
        let session = Session::load(snapshot, &limits, has_mod)?;
        Self {
            scenario,
            level,
            modding: Modding::default(),
            session,
        }
        .given(modding)
    }

    /// A run of its own from where this one is.
    pub fn twin(&mut self) -> Result<Self> {
        let (file, limits) = (self.session.save()?, *self.session.world().limits());
        let session = Session::load(
            &Snapshot::open(&file)?,
            &limits,
            self.session.world.modded().is_some(),
        )?;
        Ok(Self {
            session,
            modding: self.modding.clone(),
            ..*self
        })
    }

    /// Plays one tick, and gives its input for a recording.
    pub fn step(&mut self) -> Result<Vec<u8>> {
        let (events, tick) = (&self.scenario.events, self.session.world().tick());
        let first = events.partition_point(|event| u64::from(event.tick) < tick);
        let due = (first..)
            .zip(&events[first..])
            .take_while(|(_, event)| u64::from(event.tick) == tick);
        let actions = due.flat_map(|(number, event)| self.actions(event, number as u64));
        let mut input = Vec::new();
        for action in actions.chain((!self.scenario.physics).then_some(Ok(script::Action::Still))) {
            input.extend(action?.encode(&mut [0; _])?);
        }
        if self.session.world.modded().is_some() {
            ensure!(
                input.len() <= Plain::SCRIPT_BYTES,
                "tick {tick} has more events than a run with a mod can take at once; spread them over several ticks"
            );
            let due = self.modding.actions.iter().filter(|it| it.0 == tick);
            input = engine::steps_of(&input, due.map(|it| it.1.as_str()))?;
        }
        self.session.play(&input).map_err(|(place, error)| {
            explain(error).context(
                match events.get(first + place).map_or(0, |event| event.line) {
                    0 => format!("tick {tick}"),
                    line => format!("line {line}"),
                },
            )
        })?;
        self.session
            .feed_replica()
            .with_context(|| format!("the replica refused tick {tick}"))?;
        Ok(input)
    }

    fn actions(
        &self,
        event: &Event,
        number: u64,
    ) -> impl Iterator<Item = Result<script::Action, Error>> + use<> {
        let rubble = match event.action {
            Action::Hole(hole) | Action::Blast { hole, .. } => hole.rubble,
            Action::Paint { .. } | Action::Fire(_) => Fx::ZERO,
        };
        let rubble = (rubble > Fx::ZERO).then_some(Ok(script::Action::Rubble(rubble)));
        rubble.into_iter().chain([self.action(event, number)])
    }

    fn action(&self, event: &Event, number: u64) -> Result<script::Action, Error> {
        Ok(match event.action {
            Action::Blast {
                hole,
                centre,
                radii,
                speed,
            } if self.scenario.physics => script::Action::Blast {
                centre,
                radii,
                ragged: hole.ragged,
                speed,
            },
            Action::Hole(hole) | Action::Blast { hole, .. } => self.cut(hole, number),
            Action::Fire(point) => script::Action::Ignite(point),
            Action::Paint {
                centre,
                radius,
                material,
            } => {
                let index = self
                    .level
                    .paint_index(&material)
                    .ok_or(Error::Invalid("paint"))?;
                script::Action::Paint {
                    centre,
                    radius,
                    index,
                }
            }
        })
    }

    fn cut(
        &self,
        Hole {
            mut hit, ragged, ..
        }: Hole,
        number: u64,
    ) -> script::Action {
        if ragged > Fx::ZERO {
            let pattern = Random::new(self.scenario.seed).substream(number).next_u32();
            hit = hit.ragged(pattern as u16, ragged);
        }
        script::Action::Hit(hit)
    }
}

fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::Full(_) => anyhow!("{error}; raise `bricks` or `bodies` under [limits]"),
        Error::OutOfMemory(_) => anyhow!("{error}; lower `bricks` or `bodies` under [limits]"),
        other => other.into(),
    }
}
