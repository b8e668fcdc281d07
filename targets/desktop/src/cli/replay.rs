//! `rubblestep replay`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use anyhow::{Context, Result, ensure};
use rubblestep::recording::{Recording, ReplayError};
use rubblestep_desktop::vox::Palette;
use rubblestep_desktop::{Replay, limits};

use crate::files::{self, named};
use crate::outputs::{Outputs, Wanted};
use crate::run::conclude;
use crate::{FOUND_A_DIFFERENCE, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// A recording
    file: PathBuf,
    /// Simulate it again from its inputs, and check each tick's hashes
    #[arg(long)]
    verify: bool,
    /// Stop when this many ticks have been played in all
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    wanted: Wanted,
}

pub fn main(options: &Options) -> Result<ExitCode> {
    let bytes = files::read(&options.file, limits::STORED_BYTES)?;
    let mut outputs = Outputs::new(&options.wanted, slice::from_ref(&options.file), None)?;
    let (mut replay, differing) =
        play(options, &bytes, &mut outputs).with_context(named(&options.file))?;
    outputs.finish(&mut replay.session, &Palette::default())?;
    let mut report = replay.session.report();
    (report.tick, report.differs_at) = (replay.position(), differing);
    let status = conclude(&report, options.json)?;
    if options.verify && differing.is_none() && !options.json {
        let checked = match replay.is_simulating() {
            true => "simulated again, and every tick has its recorded hash",
            false => "a hybrid room cannot be simulated again: only its structure was checked",
        };
        terminal::tell("note", checked);
    }
    Ok(differing.map_or(status, |_| FOUND_A_DIFFERENCE.into()))
}

/// Plays up to the end, or through the first tick that differs, which it gives.
fn play<'s>(
    options: &Options,
    bytes: &'s Vec<u8>,
    outputs: &mut Outputs<'_>,
) -> Result<(Replay<'s>, Option<u64>)> {
    let recording = Recording::open(bytes)?;
    let (start, end) = (recording.ticks().start, recording.ticks().end);
    let stop = options.ticks.map_or(end, |ticks| ticks.min(end));
    ensure!(stop >= start, "it begins at tick {start}: raise --ticks");
    if recording.is_cut_short() {
        terminal::tell(
            "note",
            &format!("the recording is cut short, and is whole up to tick {end}"),
        );
    } else if options.ticks > Some(end) {
        terminal::tell("note", &format!("the recording ends at tick {end}"));
    }
    let (mut replay, mut differing) = (Replay::new(recording, start, options.verify)?, None);
    let mut framing = outputs.framing(replay.session.shown());
    if let Some(framing) = framing.as_mut().filter(|_| outputs.films()) {
        let mut rehearsal = Replay::new(recording, start, false)?;
        while rehearsal.position() < stop && rehearsal.step().is_ok() {
            framing.follow(rehearsal.session.shown());
        }
    }
    outputs.start(&mut replay.session, framing, stop - start)?;
    let mut tell = crate::modding::teller();
    for _ in terminal::progress(stop - start).wrap_iter(start..stop) {
        match replay.step() {
            Err(
                error @ (ReplayError::Differs { tick, .. } | ReplayError::Refused { tick, .. }),
            ) => {
                terminal::tell("differs", &error.to_string());
                differing = Some(tick);
                break;
            }
            result => result?,
        }
        replay.session.take_notices().iter().for_each(&mut tell);
        outputs.watch(&mut replay.session)?;
    }
    if !replay.settle()? {
        terminal::tell(
            "note",
            "this tick cannot be simulated again here: its structure is exact, its poses are as last sampled, and its speeds are those of the last snapshot",
        );
    }
    Ok((replay, differing))
}
