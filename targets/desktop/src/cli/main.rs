//! The `rubblestep` command.

mod demo;
mod files;
mod info;
mod input;
mod pictures;
mod run;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

const FOUND_A_DIFFERENCE: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Destructible voxel worlds, with the same bits on every CPU.
#[derive(Parser)]
#[command(name = "rubblestep", version)]
enum Command {
    /// Blow holes in a built-in town and draw it before and after
    Demo(demo::Options),
    /// Describe a .vox file
    Info(info::Options),
    /// Run a scenario, or a seeded barrage on a .vox file
    Run(run::Options),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(options) => demo::main(&options),
        Command::Info(options) => info::main(&options),
        Command::Run(options) => run::main(&options),
    };
    outcome.unwrap_or_else(|error| {
        terminal::tell("error", &format!("{error:#}"));
        ExitCode::from(BAD_INPUT)
    })
}
