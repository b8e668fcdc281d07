//! The job, and the host's own run of it, with which every target is compared.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use rubblestep::recording::Recording;
use rubblestep::script;
use rubblestep_conformance::{FILE_LIMITS, HOSTED_MEMORY_BYTES, Job, Memory, Plant, SCENES};

use crate::transcript::Transcript;

#[derive(Args)]
pub struct JobOptions {
    /// Seeds every scene
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// A stream of commands for every target to play [default: one that the host makes from the seed]
    #[arg(long)]
    file: Option<PathBuf>,
    /// Simulate this recording again on every target that has room, instead of the scenes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["file", "plant"])]
    recording: Option<PathBuf>,
    /// Play the game in this no_std crate on every target, instead of the scenes
    #[arg(long, value_name = "PATH", conflicts_with_all = ["file", "plant", "recording"])]
    pub game: Option<PathBuf>,
    /// Play this mod on every target with an operating system, instead of the scenes
    #[arg(long = "mod", value_name = "FILE.wasm", conflicts_with_all = ["file", "plant", "recording", "game"])]
    pub module: Option<PathBuf>,
    /// Make a mistake on purpose, to see the rig catch it
    #[arg(long, value_name = "FAULT")]
    plant: Option<Fault>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fault {
    PointerWidth,
    ByteOrder,
}

impl JobOptions {
    pub fn load(&self) -> Result<Work> {
        if let Some(path) = &self.recording {
            return Work::of_recording(self.seed, path);
        }
        if let Some(path) = &self.module {
            let module = rubblestep_mods::Module::new(&crate::read(path)?);
            let module = module.with_context(|| path.display().to_string())?;
            return Ok(Work::with_file(self.seed, module.code().into()));
        }
        if self.game.is_some() {
            return Ok(Work::with_file(self.seed, Vec::new()));
        }
        let plant = self.plant.map(|fault| match fault {
            Fault::PointerWidth => Plant::PointerWidth,
            Fault::ByteOrder => Plant::ByteOrder,
        });
        Ok(Work {
            plant,
            ..Work::new(self.seed, self.file.as_deref())?
        })
    }
}

/// A job that owns its file.
#[derive(Clone)]
pub struct Work {
    pub seed: u64,
    pub file: Vec<u8>,
    pub recording: bool,
    plant: Option<Plant>,
    scene: Option<String>,
    /// The host's run of a game, which the rig does not hold and so cannot make itself.
    pub game: Option<Transcript>,
}

impl Work {
    pub fn new(seed: u64, path: Option<&Path>) -> Result<Self> {
        let file = match path {
            Some(path) => crate::read(path)?,
            None => sample_file(seed)?,
        };
        Ok(Self::with_file(seed, file))
    }

    fn with_file(seed: u64, file: Vec<u8>) -> Self {
        Self {
            seed,
            file,
            recording: false,
            plant: None,
            scene: None,
            game: None,
        }
    }

    /// A recording that the host cannot repeat is refused with the reason, such as the tick.
    pub fn of_recording(seed: u64, path: &Path) -> Result<Self> {
        let work = Self {
            recording: true,
            ..Self::new(seed, Some(path))?
        };
        let verify = || {
            script::verify(
                &Recording::open(&work.file)?,
                &mut vec![0; HOSTED_MEMORY_BYTES],
            )
        };
        verify().with_context(|| format!("{}, on the host", path.display()))?;
        Ok(work)
    }

    /// The work for a program that holds one scene, or all. Only the `file` scene gets the file.
    pub fn only(&self, scene: Option<&str>) -> Self {
        let file = if scene.is_none_or(|name| name == "file") {
            self.file.clone()
        } else {
            Vec::new()
        };
        Self {
            file,
            scene: scene.map(String::from),
            game: self.game.clone(),
            ..*self
        }
    }

    fn job(&self) -> Job<'_> {
        let mut job = Job::from_seed(self.seed);
        (job.plant, job.file, job.recording) = (self.plant, &self.file, self.recording);
        job
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut buffer = vec![0; Job::MAX_BYTES];
        let encoded = self.job().encode(&mut buffer);
        Ok(encoded
            .with_context(|| format!("the file must be under {} MB", Job::MAX_BYTES >> 20))?
            .into())
    }

    pub fn run_on_host(&self) -> Result<Transcript> {
        if let Some(transcript) = &self.game {
            return Ok(transcript.clone());
        }
        let mut scenes = SCENES.to_vec();
        scenes.retain(|scene| self.scene.as_ref().is_none_or(|name| name == scene.name));
        let mut transcript = Transcript::default();
        let mut memory = if self.recording {
            vec![0; HOSTED_MEMORY_BYTES]
        } else {
            memory().0.to_vec()
        };
        rubblestep_conformance::run(&self.job(), &scenes, &mut memory, &mut transcript);
        if let Some(Err(reason)) = &transcript.end {
            let limits = format!("\na file is played under these {FILE_LIMITS:?}");
            let hint = if reason.starts_with("file:") {
                &limits
            } else {
                ""
            };
            bail!("the host cannot run this job: {reason}{hint}");
        }
        ensure!(
            !transcript.steps.is_empty(),
            "this job has no steps to compare"
        );
        Ok(transcript)
    }
}

/// Not zeroed as the targets' is, so that a result which depends on old contents differs.
fn memory() -> Box<Memory> {
    Box::new(Memory([0xA5; _]))
}

fn sample_file(seed: u64) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    rubblestep_conformance::sample_file(seed, &mut memory().0, &mut |bytes| file.extend(bytes))?;
    Ok(file)
}
