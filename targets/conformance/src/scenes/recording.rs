//! The job's file, a recording, simulated again: one step for each of its ticks.

use rubblestep::file::FileError;
use rubblestep::recording::{Recording, ReplayError};
use rubblestep::script;

use crate::Record;
use crate::probe::{Outcome, Probe, Stage};

pub(super) fn run(Stage { job, memory, .. }: Stage<'_>, probe: &mut Probe<'_>) -> Outcome {
    let recording = Recording::open(&job.file).map_err(|_| "the file is not a recording")?;
    probe.count_from(recording.ticks().start as u32);
    let verdict = script::verify_with(&recording, memory, &mut |world, input| {
        let (outcome, hash) = probe.timed(|| (script::tick(world, input), world.state_hash()));
        probe.number(hash);
        probe.step();
        outcome
    });
    verdict.map(drop).map_err(|error| match error {
        ReplayError::File(FileError::BufferTooSmall(_)) => Record::TOO_LITTLE_MEMORY,
        ReplayError::Differs { .. } => "a tick differs from the recording",
        _ => "the recording cannot be simulated again",
    })
}
