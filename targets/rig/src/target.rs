//! How to build and run one target, as a user writes it in a targets file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rubblestep_conformance::SCENES;
use serde::Deserialize;

use crate::cache::{Cache, Lane};

const DEFAULT_TIMEOUT: u32 = 120;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    pub name: String,
    /// Commands, run in order.
    pub build: Vec<String>,
    /// The file that the build makes, relative to `folder`.
    pub program: Option<PathBuf>,
    /// The command that prints the run's output. A target without one is only built.
    pub run: Option<String>,
    /// Where the commands run, relative to the targets file.
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    /// The output is defmt frames, to be decoded with `program`.
    pub defmt: bool,
    /// `program` is a bare-metal ELF file: check its symbols and measure it.
    pub firmware: bool,
    /// The program holds only this scene.
    pub scene: Option<String>,
    /// Seconds that the run may go without printing a record.
    pub timeout: Option<u32>,
    pub max_flash: Option<u64>,
    pub max_ram: Option<u64>,
    pub max_stack: Option<u64>,
    #[serde(skip)]
    pub lane: Lane,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TargetsFile {
    target: Vec<Target>,
}

pub fn load(path: &Path) -> Result<Vec<Target>> {
    let bytes = crate::read(path)?;
    let folder = path::absolute(path)?.with_file_name("");
    parse(&bytes, &folder).with_context(|| path.display().to_string())
}

fn parse(bytes: &[u8], folder: &Path) -> Result<Vec<Target>> {
    let mut targets = toml::from_slice::<TargetsFile>(bytes)?.target;
    let mut names = BTreeSet::new();
    for target in &mut targets {
        ensure!(!target.name.is_empty(), "every [[target]] needs a `name`");
        ensure!(
            names.insert(target.name.clone()),
            "two targets are named `{}`",
            target.name
        );
        target.folder = folder.join(&target.folder);
        target
            .validate()
            .with_context(|| format!("target `{}`", target.name))?;
    }
    Ok(targets)
}

impl Target {
    fn validate(&self) -> Result<()> {
        ensure!(
            self.folder.is_dir(),
            "{} is not a folder",
            self.folder.display()
        );
        ensure!(
            self.run.is_some() || !self.build.is_empty(),
            "it needs `build` or `run`"
        );
        let mut needs_program = self.defmt || self.firmware;
        for line in self.build.iter().chain(&self.run) {
            let words = shell_words::split(line).with_context(|| format!("in `{line}`"))?;
            ensure!(!words.is_empty(), "a command is empty");
            needs_program |= line.contains("{program}");
        }
        ensure!(
            self.program.is_some() || !needs_program,
            "it needs `program`"
        );
        let budgets = [self.max_flash, self.max_ram, self.max_stack];
        ensure!(
            self.firmware || budgets == [None; 3],
            "a size limit needs `firmware = true`"
        );
        if let Some(name) = &self.scene {
            ensure!(
                SCENES.iter().any(|scene| scene.name == name),
                "there is no scene `{name}`"
            );
        }
        Ok(())
    }

    pub fn program_path(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.program.as_ref()?))
    }

    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.timeout.unwrap_or(DEFAULT_TIMEOUT).into())
    }

    pub fn runner(&self, cache: &Cache, job: &Path) -> Result<Command> {
        self.command(self.run.as_deref().unwrap_or_default(), cache, job)
    }

    /// Splits `line` as a shell would, and only then fills in the paths, which may hold spaces.
    pub fn command(&self, line: &str, cache: &Cache, job: &Path) -> Result<Command> {
        let paths = [
            ("{rig}", std::env::current_exe()?),
            ("{rubblestep}", cache.checkout.clone()),
            ("{program}", self.program_path().unwrap_or_default()),
            ("{job}", job.into()),
        ];
        let fill = |word: String| {
            paths.iter().fold(word, |word, (name, path)| {
                word.replace(name, &path.to_string_lossy())
            })
        };
        let mut words = shell_words::split(line)?.into_iter().map(fill);
        let program = words.next().context("a command is empty")?;
        let mut command = Command::new(if program.contains(path::is_separator) {
            self.folder.join(program)
        } else {
            crate::setup::locate(&program).with_context(|| {
                format!("{program} is not installed (`cargo rig setup` installs the built-in targets' tools)")
            })?
        });
        command
            .args(words)
            .current_dir(&self.folder)
            .stdin(Stdio::null());
        command.env("RUBBLESTEP_JOB", job).envs(&self.env);
        if !line.starts_with("{rig}") {
            // Left set, it would override the `rust-toolchain.toml` of a user's board.
            command.env_remove("RUSTUP_TOOLCHAIN");
        }
        Ok(command)
    }
}
