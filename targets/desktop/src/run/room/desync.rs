//! Planting a desync, keeping the reports of desyncs, and reading one.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use rubblestep::net::{Event, Finding, Report};
use rubblestep::{Fx, Hit, Random, Snapshot, Vec3, World};

use super::bots::Bots;
use super::mode::{Hybrid, Rollback, Seated};
use super::seat::{Tuning, empty_world};
use crate::limits;

/// How many voxels are tried for one that holds nothing else up.
const TRIES: usize = 256;

/// Removes one voxel of the largest body, and nothing else.
pub fn corrupt(world: &mut World<'_>, dice: &mut Random) -> Result<()> {
    let counts = |world: &World<'_>| {
        (
            world.bodies().map(|body| body.voxels()).sum::<u64>(),
            world.totals().bodies,
        )
    };
    let (before, mark) = (counts(world), world.mark());
    for _ in 0..TRIES {
        let Some(centre) = any_voxel(world, dice) else {
            break;
        };
        world
            .edit()
            .hit(&Hit::sphere(centre, Fx::from_ratio(1, 4)))?;
        if counts(world) == (before.0 - 1, before.1) {
            return Ok(());
        }
        world.edit().restore(&mark)?;
    }
    bail!("--corrupt-at found no voxel that could be removed by itself")
}

fn any_voxel(world: &World<'_>, dice: &mut Random) -> Option<Vec3> {
    let body = world.bodies().max_by_key(|body| body.voxels())?;
    let mut bricks: Vec<_> = body
        .bricks()
        .map(|it| (it.coord().origin(), *it.solid()))
        .collect();
    bricks.sort_by_key(|(origin, _)| *origin);
    let (origin, solid) = bricks.get(dice.below(bricks.len() as u32) as usize)?;
    let voxel = solid.voxels().nth(dice.below(solid.count()) as usize)?;
    let centre = [0, 1, 2].map(|axis| Fx::from_int((origin[axis] + voxel[axis]).into()) + Fx::HALF);
    Some(body.pose().to_world(Vec3::from_array(centre)))
}

/// Writes each report into a folder, if it has one.
pub struct Reports {
    folder: Option<PathBuf>,
    /// The first failure, as events come through a callback that cannot fail.
    pub outcome: Result<()>,
}

impl Reports {
    pub fn new(folder: Option<PathBuf>) -> Result<Self> {
        if let Some(folder) = &folder {
            std::fs::create_dir_all(folder)
                .with_context(|| format!("--reports {}", folder.display()))?;
        }
        Ok(Self {
            folder,
            outcome: Ok(()),
        })
    }

    pub fn are_kept(&self) -> bool {
        self.folder.is_some()
    }

    pub fn see(&mut self, peer: u32, event: &Event<'_, ()>) {
        if let (Event::Report(report), Some(folder), Ok(())) = (event, &self.folder, &self.outcome)
        {
            let path = folder.join(format!("peer-{peer}-tick-{}.desync", report.differs));
            let write = || {
                let mut bytes = Vec::new();
                report.write(&mut bytes)?;
                let draft = tempfile::Builder::new()
                    .make_in(folder, |path| std::fs::write(path, &bytes))?;
                anyhow::Ok(draft.persist(&path)?)
            };
            self.outcome = write().with_context(|| format!("cannot write {}", path.display()));
        }
    }
}

/// Replays a report, if it is of this command's own game.
pub fn explain_report(report: &Report<'_>) -> Result<Option<Finding>> {
    fn with<S: Seated<'static>>(report: &Report<'_>) -> Result<Option<Finding>> {
        let limits = Snapshot::open(&report.theirs)?.summary().limits;
        ensure!(
            World::bytes(&limits) as u64 <= limits::WORLD_BYTES,
            "its world is over the limit of {} GiB",
            limits::WORLD_BYTES >> 30
        );
        let state = || S::seat(Bots::default(), empty_world(&limits)?, Tuning::OFFLINE);
        Ok(Some(report.explain(&mut state()?, &mut state()?)?))
    }
    match (report.is_of::<Rollback<'_>>(), report.is_of::<Hybrid<'_>>()) {
        (true, _) => with::<Rollback<'_>>(report),
        (_, true) => with::<Hybrid<'_>>(report),
        _ => Ok(None),
    }
}
