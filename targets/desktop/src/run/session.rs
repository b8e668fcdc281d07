//! A world, its replica, and what a report counts beside them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rubblestep::file::FileError;
use rubblestep::net::Step;
use rubblestep::{
    Annex, BodyId, BodyKind, Error, Kernel, Limits, Section, Snapshot, StepReport, World, script,
};
use rubblestep_mods::{Module, Notice};
use serde::{Deserialize, Serialize};

use super::Threads;
use super::engine::{Engine, OWNER, with_state};
use crate::Cell;
use crate::picture::Stage;
use crate::vox::Palette;

/// What a report says that the world does not know. It is a snapshot's note, as JSON.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub size: Cell,
    pub start_voxels: u64,
    pub commands: u64,
    pub stream_bytes: u64,
    pub unfitted: u64,
    pub crowded_ticks: u64,
    #[serde(default)]
    pub fractures: u64,
    #[serde(default)]
    pub unjudged_ticks: u64,
    /// With a mod: how many of its calls have failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mod_failures: Option<u64>,
}

/// A world, with a replica that has been fed only the encoded commands since they were equal.
#[derive(Debug)]
pub struct Session {
    pub(super) world: Engine,
    pub(super) replica: Kernel<'static>,
    names: BTreeMap<BodyId, String>,
    pub(super) tally: Tally,
    /// Whether only the replica is up to date, as while a recording is played from its effects.
    pub(super) is_following: bool,
    /// What ticks are shared out among. No result depends on it.
    pub threads: Option<Threads>,
    /// How long the last tick's actions and physics took.
    pub tick_time: Duration,
    /// What its physics did.
    pub last_step: StepReport,
}

impl Session {
    pub(super) fn new(
        mut world: Engine,
        names: BTreeMap<BodyId, String>,
        size: Cell,
    ) -> Result<Self> {
        let mut limits = *world.limits();
        limits.stream_bytes = 0;
        let mut replica = Kernel::owned(&limits)?;
        for section in Section::KERNEL {
            world.visit_leaves(section, &mut |leaf| replica.edit().load_leaf(leaf))?;
        }
        let placed = world
            .bodies()
            .filter(|body| body.kind() != BodyKind::Prefab);
        let start_voxels = placed.map(|body| body.voxels()).sum();
        let tally = Tally {
            size,
            start_voxels,
            mod_failures: world.modded().map(|_| 0),
            ..Tally::default()
        };
        Ok(Self {
            world,
            replica,
            names,
            tally,
            is_following: false,
            threads: None,
            tick_time: Duration::ZERO,
            last_step: StepReport::default(),
        })
    }

    /// Whether a run with a mod saved `snapshot`.
    pub(super) fn saved_with_mod(snapshot: &Snapshot<'_>) -> Result<bool> {
        let tally = serde_json::from_slice::<Tally>(
            snapshot.note(&mut crate::stored::buffer_for(snapshot)?)?,
        );
        Ok(tally.is_ok_and(|it| it.mod_failures.is_some()))
    }

    /// The moment in `snapshot`, under `limits`. If it is not `modded`, any mod is left out.
    pub(super) fn load(snapshot: &Snapshot<'_>, limits: &Limits, modded: bool) -> Result<Self> {
        let (mut world, mut names) = (Engine::new(World::owned(limits)?, modded)?, BTreeMap::new());
        let mut buffer = crate::stored::buffer_for(snapshot)?;
        with_state!(&mut world, state => snapshot.load_with(state, &mut buffer))?;
        snapshot.visit_names(&mut buffer, &mut |body, name| {
            drop(names.insert(body, name.into()))
        })?;
        let scene = world
            .bodies()
            .find(|body| body.kind() == BodyKind::Static)
            .map(|body| body.bounds());
        let size = scene.map_or([0; 3], |it| {
            std::array::from_fn(|axis| (it.max[axis] - it.min[axis]).into())
        });
        let mut session = Self::new(world, names, size)?;
        // Another program's snapshot has another note, or none, and then the counts start here.
        session.tally =
            serde_json::from_slice(snapshot.note(&mut buffer)?).unwrap_or(session.tally);
        Ok(session)
    }

    /// Puts `module` in the place of the run's mod, unless that is the same.
    pub(super) fn install(mut self, module: &Module) -> Result<Self> {
        if let Engine::Plain(world) = self.world {
            self.world = Engine::new(*world, true)?;
        }
        self.world.clear_commands();
        if let Some(own) = self
            .world
            .modded()
            .filter(|it| it.play.game().module() != Some(module))
        {
            own.apply(Step::Action(
                OWNER,
                &rubblestep_mods::replacement(Some(module)),
            ));
            own.notices.retain(|it| !matches!(it, Notice::Replaced(_)));
        }
        self.count_failures(0);
        self.feed_replica()?;
        Ok(self)
    }

    /// Counts those among the mod's notices that follow the first `seen`.
    fn count_failures(&mut self, seen: usize) {
        if let Some(own) = self.world.modded() {
            let failures = own.notices[seen..]
                .iter()
                .filter(|it| matches!(it, Notice::Failed(_)));
            *self.tally.mod_failures.get_or_insert(0) += failures.count() as u64;
        }
    }

    /// What the mod has told since the last call.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        (self.world.modded()).map_or(Vec::new(), |it| std::mem::take(&mut it.notices))
    }

    /// The world as it is now. Its commands are those of the last tick.
    pub fn world(&self) -> &World<'static> {
        &self.world
    }

    /// What there is to draw.
    pub fn shown(&self) -> &Kernel<'static> {
        if self.is_following {
            &self.replica
        } else {
            &self.world
        }
    }

    /// The same, coloured by stress.
    pub fn stress_stage(&mut self) -> Result<Stage> {
        ensure!(
            self.world.limits().stress_bricks > 0,
            "--stress needs a scenario with `collapse = true`"
        );
        ensure!(
            !self.is_following,
            "--stress needs --verify, since a recording's effects hold no loads"
        );
        Ok(Stage::of_stress(&mut self.world)?)
    }

    /// What the scenario calls a body. When one splits, its largest part keeps the name.
    pub fn name(&self, body: BodyId) -> Option<&str> {
        self.names.get(&body).map(String::as_str)
    }

    /// The bytes of a .vox file of the world as it is now.
    pub fn export(&self, palette: &Palette) -> Vec<u8> {
        self.export_counted(palette).0
    }

    /// The same, and how many bodies it leaves out, as they are too far from the rest for one file.
    pub fn export_counted(&self, palette: &Palette) -> (Vec<u8>, usize) {
        crate::export::to_vox(&self.world, palette, |body| self.name(body))
    }

    /// The bytes of a snapshot of the world as it is now.
    pub fn save(&mut self) -> Result<Vec<u8>, FileError> {
        let mut file = Vec::new();
        self.with_annex(|engine, annex| with_state!(engine, state => Snapshot::save_with(state, annex, &mut file)))?;
        Ok(file)
    }

    pub(super) fn with_annex<T>(
        &mut self,
        write: impl FnOnce(&mut Engine, &Annex<'_>) -> Result<T, FileError>,
    ) -> Result<T, FileError> {
        let living = self
            .names
            .iter()
            .filter(|(body, _)| self.world.body(**body).is_some());
        let names: Vec<_> = living.map(|(body, name)| (*body, name.as_str())).collect();
        let note = serde_json::to_vec(&self.tally).map_err(|_| FileError::Io)?;
        write(
            &mut self.world,
            &Annex::new().with_names(&names).with_note(&note),
        )
    }

    pub(super) fn play(&mut self, input: &[u8]) -> Result<(), (usize, Error)> {
        self.world.clear_commands();
        let (workers, start) = (
            self.threads.as_ref().map(|threads| threads as _),
            Instant::now(),
        );
        let seen = self.world.modded().map_or(0, |it| it.notices.len());
        let script::Outcome { unfitted, step, .. } = self.world.play(input, workers)?;
        (self.tick_time, self.last_step) = (start.elapsed(), step);
        self.count_failures(seen);
        self.tally.unfitted = self.tally.unfitted.saturating_add(unfitted.into());
        self.tally.fractures = self.tally.fractures.saturating_add(step.fractures.into());
        self.tally.unjudged_ticks = self
            .tally
            .unjudged_ticks
            .saturating_add(step.stress_full.into());
        let crowded = step.contacts_full || step.refused.is_some();
        self.tally.crowded_ticks = self.tally.crowded_ticks.saturating_add(crowded.into());
        Ok(())
    }

    pub(super) fn feed_replica(&mut self) -> Result<(), Error> {
        self.replica.edit().apply(self.world.commands())?;
        self.tally.count(
            self.world.command_count(),
            self.world.commands().len() as u64,
        );
        Ok(())
    }
}

impl Tally {
    pub fn count(&mut self, commands: u32, bytes: u64) {
        self.commands = self.commands.saturating_add(commands.into());
        self.stream_bytes = self.stream_bytes.saturating_add(bytes);
    }
}
