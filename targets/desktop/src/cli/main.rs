//! The `rubblestep` command.

mod demo;
mod diff;
mod files;
mod info;
mod input;
mod modding;
mod outputs;
mod pictures;
mod relay;
mod replay;
mod room;
mod run;
mod stored;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

const FOUND_A_DIFFERENCE: u8 = 1;
const BAD_INPUT: u8 = 2;

/// Destructible voxel worlds, with the same bits on every CPU.
#[derive(Parser)]
#[command(name = "rubblestep", version)]
enum Command {
    /// Topple a tower in a built-in town, and film it
    Demo(demo::Options),
    /// Describe a .vox file, a snapshot or a recording
    Info(info::Options),
    /// Run a scenario, or a seeded barrage on a .vox file
    Run(run::Options),
    /// Play a recording
    Replay(replay::Options),
    /// Find the first tick, object and field in which two snapshots or recordings differ
    Diff(diff::Options),
    /// Play a room of bots on a simulated network, in virtual time
    Netsim(room::NetsimOptions),
    /// Open a room over UDP, and play in it as a bot
    Host(room::HostOptions),
    /// Join a room over UDP, and play in it as a bot
    Join(room::JoinOptions),
    /// Forward between the peers of rooms, over UDP and WebSocket
    Relay(relay::Options),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(options) => demo::main(&options),
        Command::Info(options) => info::main(&options),
        Command::Run(options) => run::main(&options),
        Command::Replay(options) => replay::main(&options),
        Command::Diff(options) => diff::main(&options),
        Command::Netsim(options) => room::netsim(&options),
        Command::Host(options) => room::host(&options),
        Command::Join(options) => room::join(&options),
        Command::Relay(options) => relay::main(&options),
    };
    outcome.unwrap_or_else(|error| {
        terminal::tell("error", &format!("{error:#}"));
        ExitCode::from(BAD_INPUT)
    })
}
