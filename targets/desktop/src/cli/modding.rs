//! `--mod` and `--act`.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use rubblestep_desktop::Modding;
use rubblestep_mods::{Module, Notice, limits};

use crate::files::{self, named};
use crate::terminal;

const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct ModOptions {
    /// Play with this mod
    #[arg(long = "mod", value_name = "FILE.wasm")]
    pub module: Option<PathBuf>,
    /// Send the mod this text as an action; may be repeated
    #[arg(long, value_name = "TICK:TEXT", value_parser = parse_action)]
    act: Vec<(u64, String)>,
}

fn parse_action(given: &str) -> Result<(u64, String)> {
    let (tick, text) = given
        .split_once(':')
        .context("it needs a colon, as in 30:left")?;
    ensure!(
        text.len() <= limits::MESSAGE_BYTES,
        "it is over {} bytes",
        limits::MESSAGE_BYTES
    );
    let tick = tick
        .parse()
        .context("it needs a tick before the colon, as in 30:left")?;
    Ok((tick, text.into()))
}

fn read(path: &Path) -> Result<Module> {
    Module::new(&files::read(path, limits::FILE_BYTES as u64)?).with_context(named(path))
}

impl ModOptions {
    /// For a game that begins here, and so has no other mod.
    pub fn read(&self) -> Result<Modding> {
        ensure!(
            self.module.is_some() || self.act.is_empty(),
            "--act needs --mod"
        );
        self.read_to_resume()
    }

    /// Points out an action that will never be sent.
    pub fn check_ticks(&self, ticks: Range<u64>) {
        if let Some((tick, _)) = self.act.iter().find(|it| !ticks.contains(&it.0)) {
            let Range { start, end } = ticks;
            let note = format!(
                "--act: tick {tick} is not among the {} ticks, which count from {start}",
                end - start
            );
            terminal::tell("note", &note);
        }
    }

    pub fn read_to_resume(&self) -> Result<Modding> {
        let mut actions = self.act.clone();
        actions.sort_by_key(|it| it.0);
        Ok(Modding {
            module: self.module.as_deref().map(read).transpose()?,
            actions,
        })
    }

    /// Gives the file's mod whenever that has changed. Make it before the file is first read.
    pub fn watcher(&self) -> impl FnMut() -> Option<Module> {
        let stamp = |path: &Path| -> Option<(SystemTime, u64)> {
            let facts = path.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len()))
        };
        let mut loaded = self.module.as_deref().and_then(stamp);
        let (mut seen, mut looked) = (loaded, Instant::now());
        move || {
            let path = self
                .module
                .as_deref()
                .filter(|_| looked.elapsed() >= LOOK_EVERY)?;
            looked = Instant::now();
            // A file that a compiler is still writing does not look the same twice.
            if std::mem::replace(&mut seen, stamp(path)) != seen || seen.is_none() || seen == loaded
            {
                return None;
            }
            loaded = seen;
            let keep =
                |error| terminal::tell("note", &format!("{error:#}; the room keeps its mod"));
            read(path).map_err(keep).ok()
        }
    }
}

/// Shows notices. A mod that fails in every tick is told of once, and events are for programs.
pub fn teller() -> impl FnMut(&Notice) {
    let mut failures = Vec::new();
    move |notice| {
        match notice {
            Notice::Emitted(_) => return,
            Notice::Failed(failure) if failures.contains(failure) => return,
            Notice::Failed(failure) => {
                failures = [
                    &failures[failures.len().saturating_sub(15)..],
                    std::slice::from_ref(failure),
                ]
                .concat()
            }
            Notice::Replaced(_) => failures.clear(),
            _ => {}
        }
        terminal::tell("mod", &notice.to_string());
    }
}
