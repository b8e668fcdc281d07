//! Keeping the reports of desyncs, and reading one.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rubblestep::net::{Event, Finding, Report};
use rubblestep::{Snapshot, World};

use super::mode::{Hybrid, Rollback, Seated};
use super::seat::{Tuning, empty_world};
use crate::limits;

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

    pub fn see<E>(&mut self, peer: u32, event: &Event<'_, E>) {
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
        let state = || S::seat(Default::default(), empty_world(&limits)?, Tuning::OFFLINE);
        Ok(Some(report.explain(&mut state()?, &mut state()?)?))
    }
    match (report.is_of::<Rollback<'_>>(), report.is_of::<Hybrid<'_>>()) {
        (true, _) => with::<Rollback<'_>>(report),
        (_, true) => with::<Hybrid<'_>>(report),
        _ => Ok(None),
    }
}
