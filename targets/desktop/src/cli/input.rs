//! From the file that `run` is given to a scenario and its level.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::vox::Vox;
use rubblestep_desktop::{Level, Scenery, limits};

use crate::files::{self, named};

pub struct Input {
    pub scenario: Scenario,
    pub level: Level,
    /// The files that were read, which no output may replace.
    pub paths: Vec<PathBuf>,
}

impl Input {
    /// Reads a scenario, or makes a barrage for a .vox file. `seed` replaces the scenario's own.
    pub fn read(path: &Path, seed: Option<u64>) -> Result<Self> {
        ensure!(
            !files::is_stored(path),
            "{}: give a recording to `replay`, and a snapshot to `run SCENARIO --resume`",
            path.display()
        );
        let bytes = files::read(path, limits::VOX_BYTES)?;
        let named_vox = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("vox"));
        let input = if named_vox || bytes.starts_with(b"VOX ") {
            Self::barrage(path, &bytes, seed.unwrap_or_default())
        } else {
            Self::scenario(path, &bytes, seed)
        };
        input.with_context(named(path))
    }

    fn barrage(path: &Path, bytes: &[u8], seed: u64) -> Result<Self> {
        let scenery = Scenery::from_vox(&Vox::read(bytes)?, &Scenario::default())?;
        let scenario = Scenario::barrage(scenery.voxels(), seed);
        Ok(Self {
            level: Level::new(&scenario, scenery)?,
            scenario,
            paths: vec![path.into()],
        })
    }

    fn scenario(path: &Path, bytes: &[u8], seed: Option<u64>) -> Result<Self> {
        let limit = limits::SCENARIO_BYTES;
        ensure!(
            bytes.len() as u64 <= limit,
            "over the limit of {} MiB for a scenario",
            limit >> 20
        );
        let mut scenario = Scenario::parse(bytes)?;
        for doubt in scenario.doubts().take(10) {
            crate::terminal::tell("note", &format!("{}: {doubt}", path.display()));
        }
        scenario.seed = seed.unwrap_or(scenario.seed);
        let scene = scenario
            .scene
            .as_ref()
            .map(|scene| path.with_file_name("").join(scene));
        let scenery = scene
            .as_ref()
            .map(|scene| read_scene(scene, &scenario))
            .transpose()?;
        let level = Level::new(&scenario, scenery.unwrap_or_default())?;
        Ok(Self {
            scenario,
            level,
            paths: scene.into_iter().chain([path.into()]).collect(),
        })
    }
}

fn read_scene(path: &Path, scenario: &Scenario) -> Result<Scenery> {
    let bytes = files::read(path, limits::VOX_BYTES).context("`scene`")?;
    let file = Vox::read(&bytes).with_context(named(path))?;
    let scenery = Scenery::from_vox(&file, scenario).with_context(named(path))?;
    scenery.check_objects(&file, scenario)?;
    Ok(scenery)
}
