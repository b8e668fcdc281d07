//! The job's file, a stream of commands, applied to an empty kernel.

use rubblestep::{Error, Kernel, Limits, Random};

use crate::MEMORY_BYTES;
use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage};
use crate::yard::{self, Change};

const SAMPLE_CHANGES: u32 = 32;

/// The limits under which a file is played: about the most that every board has room for.
pub const FILE_LIMITS: Limits = {
    let mut limits = Limits::new(512, 64);
    limits.mixed_bricks = 128;
    (limits.events, limits.stream_bytes, limits.journal_bytes) = (0, 0, 1024);
    limits
};
const _: () = assert!(FILE_LIMITS.bytes() <= MEMORY_BYTES);

pub(super) fn run(Stage { job, memory, .. }: Stage<'_>, probe: &mut Probe<'_>) -> Outcome {
    if job.file.is_empty() {
        return Ok(());
    }
    let mut kernel = Kernel::new(&FILE_LIMITS, memory).map_err(reason)?;
    probe
        .timed(|| kernel.edit().apply(job.file))
        .map_err(reason)?;
    probe.number(kernel.state_hash());
    probe.leaves(&mut kernel);
    probe.step();
    Ok(())
}

/// Makes a file from `seed`, and hands it to `write` in pieces. Played on another CPU, it shows
/// that bytes written on this one mean the same there.
pub fn sample_file(
    seed: u64,
    memory: &mut [u8],
    write: &mut dyn FnMut(&[u8]),
) -> Result<(), Error> {
    let (mut kernel, mut random) = (Kernel::new(&yard::LIMITS, memory)?, Random::new(seed));
    yard::build(&mut kernel.edit(), &mut random)?;
    for _ in 0..SAMPLE_CHANGES {
        // A change that is refused leaves no commands.
        _ = Change::any(&kernel, &mut random).make(&mut kernel.edit());
        write(kernel.commands());
        kernel.clear_commands();
    }
    Ok(())
}
