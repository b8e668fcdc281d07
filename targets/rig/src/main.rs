//! `cargo rig`: builds the conformance program for every target, runs it and compares it with the
//! host.

mod builtin;
mod cache;
mod capture;
mod check;
mod crossplay;
mod firmware;
mod game;
mod host;
mod judge;
mod port;
mod process;
mod report;
mod runner;
mod setup;
mod target;
mod transcript;
mod wasm;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand};

use rubblestep::recording::ReplayError;

use crate::cache::Cache;
use crate::host::JobOptions;
use crate::target::Target;

/// Shows that rubblestep computes the same bits on every target.
///
/// The exit status is 1 if a target fails or differs, and 2 if the request itself is wrong.
#[derive(Parser)]
#[command(name = "cargo rig", bin_name = "cargo rig")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the compilers, emulators and Rust components that are missing
    Setup {
        /// Let apt-get remove the packages that conflict with those
        #[arg(long)]
        remove_conflicts: bool,
    },
    /// Build and run each target, and compare it with the host
    Run(RunOptions),
    /// Measure each board: the cost of a step, flash, RAM and stack
    Bench(RunOptions),
    /// Build the targets that cannot be run: the consoles' libraries, and a type check for Windows
    Build(Selection),
    /// Host a game that Cortex-M firmware joins over its serial port, and compare the two
    Crossplay {
        /// Print JSON instead of a table
        #[arg(long)]
        json: bool,
    },
    /// Judge output that was captured from a board
    Check(check::Options),
    /// Run cargo with the toolchain that can build `core` for any target
    #[command(disable_help_flag = true)]
    Cargo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    #[command(hide = true)]
    Wasmi { module: PathBuf, job: PathBuf },
    #[command(hide = true)]
    Cartridge {
        elf: PathBuf,
        job: PathBuf,
        rom: PathBuf,
    },
}

#[derive(Args)]
struct Selection {
    /// Only this target; may be repeated
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// Use the targets in this TOML file instead of the built-in ones
    #[arg(long, value_name = "FILE")]
    targets: Option<PathBuf>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
struct RunOptions {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    job: JobOptions,
}

impl Selection {
    /// The chosen targets, out of those that `suit` the command.
    fn choose(&self, cache: &Cache, suit: fn(&Target) -> bool) -> Result<Vec<Target>> {
        let mut targets = match &self.targets {
            Some(path) => target::load(path)?,
            None => builtin::targets(cache),
        };
        targets.retain(suit);
        ensure!(!targets.is_empty(), "there is no target for this command");
        let names: Vec<_> = targets.iter().map(|target| target.name.as_str()).collect();
        for name in &self.target {
            let known = names.contains(&name.as_str());
            ensure!(
                known,
                "this command has no target `{name}`; it has {}",
                names.join(", ")
            );
        }
        targets.retain(|target| self.target.is_empty() || self.target.contains(&target.name));
        Ok(targets)
    }
}

fn run(options: &RunOptions, suit: fn(&Target) -> bool) -> Result<report::Report> {
    let cache = Cache::locate()?;
    let (mut targets, mut work) = (options.selection.choose(&cache, suit)?, options.job.load()?);
    let mut game = options.job.game.clone();
    if options.job.module.is_some() {
        game::keep_those_with_a_heap(&mut targets);
        game = Some(cache.checkout.join("targets/mods/trial"));
    }
    // A program of one scene holds no physics.
    let needs_physics = work.recording || game.is_some();
    targets.retain(|target| !needs_physics || target.scene.is_none());
    ensure!(
        !targets.is_empty(),
        "none of these targets can play a recording, a game or a mod"
    );
    let _claim = cache.claim()?;
    if let Some(path) = &game {
        let transcript = game::prepare(path, &cache, &mut targets, &work);
        work.game = Some(transcript.with_context(|| format!("the game {}", path.display()))?);
    }
    runner::run(&cache, &targets, &work)
}

/// Gives whether every target passed.
fn execute(command: Command) -> Result<bool> {
    match command {
        Command::Setup { remove_conflicts } => {
            setup::install(&Cache::locate()?, remove_conflicts).map(|()| true)
        }
        Command::Run(options) => {
            run(&options, |target| target.run.is_some())?.print_hashes(options.selection.json)
        }
        Command::Bench(options) => run(&options, |target| target.run.is_some() && target.firmware)?
            .print_figures(options.selection.json),
        Command::Build(selection) => {
            let cache = Cache::locate()?;
            let targets = selection.choose(&cache, |target| target.run.is_none())?;
            report::print_builds(&runner::build(&cache, &targets)?, selection.json)
        }
        Command::Crossplay { json } => {
            let (row, played) = crossplay::run(&Cache::locate()?)?;
            report::print_match(row, played.as_ref(), json)
        }
        Command::Check(options) => check::judge_log(&options)?.print_hashes(options.json),
        Command::Cargo { arguments } => {
            let status = Cache::locate()?.cross_cargo()?.args(arguments).status();
            Ok(status.context("cannot start cargo")?.success())
        }
        Command::Wasmi { module, job } => wasm::run(&module, &job).map(|()| true),
        Command::Cartridge { elf, job, rom } => {
            firmware::write_cartridge(&elf, &job, &rom).map(|()| true)
        }
    }
}

fn main() -> ExitCode {
    match execute(Cli::parse().command) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            let differs = matches!(error.downcast_ref(), Some(ReplayError::Differs { .. }));
            ExitCode::from(if differs { 1 } else { 2 })
        }
    }
}

fn read(path: &std::path::Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
