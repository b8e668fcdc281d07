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
//! let report = run.report();
//! assert!(report.removed > 0 && report.hash == report.replica_hash);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod report;

use std::collections::HashMap;

use anyhow::{Context, Result, anyhow};
use rubblestep::{BodyId, BodyRef, Error, Fx, Kernel, Material, Random, ShapeId, Vec3, Volume};

pub use report::{BodyReport, Report};

use crate::Level;
use crate::scenario::{Action, Event, Hole, Scenario};

/// A world part of the way through a scenario.
#[derive(Debug)]
pub struct Run<'a> {
    scenario: &'a Scenario,
    level: &'a Level,
    world: Kernel<'static>,
    replica: Kernel<'static>,
    names: HashMap<BodyId, &'a str>,
    tick: u32,
    /// How many of the scenario's events have happened.
    played: usize,
    start_voxels: u64,
    commands: u64,
    stream_bytes: u64,
    unfitted: u64,
}

impl<'a> Run<'a> {
    /// The world at tick 0. `level` is the one made from `scenario`.
    pub fn new(scenario: &'a Scenario, level: &'a Level) -> Result<Self> {
        let limits = level.limits(scenario);
        let load = || {
            let mut kernel = Kernel::owned(&limits)?;
            kernel.keep_commands(false);
            let ids = level.load(scenario, &mut kernel.edit())?;
            Ok((kernel, ids))
        };
        let (ours, theirs) = rayon::join(load, load);
        let ((mut world, ids), (replica, _)) = (ours.map_err(explain)?, theirs.map_err(explain)?);
        world.keep_commands(true);
        let names = ids
            .into_iter()
            .zip(level.moving())
            .filter_map(|(id, (name, _))| Some((id, name?)));
        Ok(Self {
            scenario,
            level,
            names: names.collect(),
            tick: 0,
            played: 0,
            start_voxels: world.bodies().map(|body| body.voxels()).sum(),
            commands: 0,
            stream_bytes: 0,
            unfitted: 0,
            world,
            replica,
        })
    }

    /// The world as it is now.
    pub fn world(&self) -> &Kernel<'static> {
        &self.world
    }

    /// What the scenario calls a body. When one splits, its largest part keeps the name.
    pub fn name(&self, body: BodyId) -> Option<&'a str> {
        self.names.get(&body).copied()
    }

    /// The bytes of a .vox file of the world as it is now.
    pub fn export(&self) -> Vec<u8> {
        crate::export::to_vox(&self.world, self.level.palette(), |body| self.name(body))
    }

    /// Plays one tick.
    pub fn step(&mut self) -> Result<()> {
        let (events, tick) = (&self.scenario.events, self.tick);
        while let Some(event) = events.get(self.played).filter(|event| event.tick <= tick) {
            self.play(event)
                .map_err(explain)
                .with_context(|| match event.line {
                    0 => format!("tick {tick}"),
                    line => format!("line {line}"),
                })?;
            self.played += 1;
            self.feed_replica()
                .with_context(|| format!("the replica refused tick {tick}"))?;
        }
        self.tick += 1;
        Ok(())
    }

    fn play(&mut self, event: &Event) -> Result<(), Error> {
        match event.action {
            Action::Hole(hole) | Action::Blast { hole, .. } => self.cut(hole),
            Action::Paint {
                centre,
                radius,
                material,
            } => self.paint(centre, radius, &material),
        }
    }

    fn cut(&mut self, hole: Hole) -> Result<(), Error> {
        let mut hit = hole.hit;
        if hole.ragged > Fx::ZERO {
            let pattern = Random::new(self.scenario.seed)
                .substream(self.played as u64)
                .next_u32();
            hit = hit.ragged(pattern as u16, hole.ragged);
        }
        self.unfitted += u64::from(self.world.edit().hit(&hit)?.unfitted);
        Ok(())
    }

    fn paint(&mut self, centre: Vec3, radius: Fx, material: &Material) -> Result<(), Error> {
        let index = self
            .level
            .paint_index(material)
            .ok_or(Error::Invalid("paint"))?;
        let reached = self
            .world
            .bodies()
            .filter(|body| distance(body, centre) < radius);
        let shapes: Vec<ShapeId> = reached
            .flat_map(|body| body.shapes())
            .map(|shape| shape.id())
            .collect();
        let sphere = Volume::Sphere { centre, radius };
        shapes
            .into_iter()
            .try_for_each(|shape| self.world.edit().paint(shape, &sphere, index))
    }

    fn feed_replica(&mut self) -> Result<(), Error> {
        self.replica.edit().apply(self.world.commands())?;
        self.commands += u64::from(self.world.command_count());
        self.stream_bytes += self.world.commands().len() as u64;
        self.world.clear_commands();
        Ok(())
    }
}

/// From a point to the box round a body.
fn distance(body: &BodyRef<'_>, point: Vec3) -> Fx {
    let (local, bounds) = (body.pose().to_local(point), body.bounds());
    let [low, high] =
        [bounds.min, bounds.max].map(|at| Vec3::from_array(at.map(|n| Fx::from_int(n.into()))));
    (local - local.max(low).min(high)).length()
}

fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::Full(_) => anyhow!("{error}; raise `bricks` or `bodies` under [limits]"),
        other => other.into(),
    }
}
