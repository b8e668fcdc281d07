//! Seeded scenes whose hashes must be the same on every CPU.
//!
//! A target supplies a [`Shell`] and some memory, and calls [`run`]. `cargo rig` compares the
//! lines that it prints with the host's.
//!
//! ```
//! use rubblestep_conformance::{Job, Memory, Record, SCENES, Shell, run};
//!
//! struct Terminal;
//!
//! impl Shell for Terminal {
//!     fn print(&mut self, record: &Record<'_>) {
//!         println!("{record}");
//!     }
//! }
//!
//! let mut memory: Box<Memory> = Box::new(Memory::ZEROED);
//! run(&Job::from_seed(1), SCENES, &mut memory.0, &mut Terminal);
//! ```

#![no_std]
#![deny(clippy::float_arithmetic)]

pub mod crossplay;
mod job;
mod observe;
mod place;
mod probe;
mod record;
mod scenes;
mod trial;
mod yard;

use core::mem::MaybeUninit;

use rubblestep::hal::Counter;
use rubblestep::{Kernel, Random};

pub use job::{Job, Plant};
use probe::{Outcome, Probe, Stage};
pub use record::{Record, Step};
pub use scenes::{FILE_LIMITS, SCENES, SMALL_BYTES, Scene, resume, sample_file};
pub use trial::Trial;

/// The memory that all scenes together need. It leaves 32 KB of a 256 KB board for the stack.
pub const MEMORY_BYTES: usize = 220 * 1024;

/// What a target with an operating system lends, so that it can play large recordings.
pub const HOSTED_MEMORY_BYTES: usize = 256 << 20;

/// Memory to lend to the scenes.
pub struct Memory<const BYTES: usize = MEMORY_BYTES>(pub [u8; BYTES]);

impl<const BYTES: usize> Memory<BYTES> {
    /// All zeros, so that a `static` of it takes no flash.
    pub const ZEROED: Self = Self([0; BYTES]);
}

/// What a target supplies. Only printing is needed; the rest feeds `cargo rig bench`.
pub trait Shell {
    /// Prints `record` on a line of its own, through `Display` or `defmt`.
    fn print(&mut self, record: &Record<'_>);

    /// The unit of [`cycles`](Self::cycles), if the target has a counter.
    fn counter(&self) -> Option<Counter> {
        None
    }

    /// The counter's value.
    fn cycles(&mut self) -> u64 {
        0
    }

    /// The most bytes of stack that have been in use, if the target can tell.
    fn peak_stack(&mut self) -> Option<u32> {
        None
    }
}

/// Runs `scenes` for `job`. The last record printed is [`Record::End`] or [`Record::Failed`].
pub fn run(job: &Job<'_>, scenes: &[Scene], memory: &mut [u8], shell: &mut dyn Shell) {
    let scenes = if job.recording {
        &[scenes::RECORDING]
    } else {
        scenes
    };
    perform(job, scenes, shell, |scene, random, probe| {
        (scene.run)(
            Stage {
                job,
                random,
                memory,
            },
            probe,
        )
    });
}

/// Runs only the scene `small`, for a board with 32 KB of RAM. The kernel is put in `place`, which
/// should be a `static`: the stack has no room for it.
pub fn run_small<'a>(
    job: &Job<'_>,
    place: &mut MaybeUninit<Kernel<'a>>,
    memory: &'a mut Memory<SMALL_BYTES>,
    shell: &mut dyn Shell,
) {
    let mut memory = &mut memory.0[..];
    perform(job, &[scenes::SMALL], shell, |_, random, probe| {
        scenes::play_small(place, core::mem::take(&mut memory), random, probe)
    });
}

fn perform(
    job: &Job<'_>,
    scenes: &[Scene],
    shell: &mut dyn Shell,
    mut play: impl FnMut(&Scene, Random, &mut Probe<'_>) -> Outcome,
) {
    shell.print(&Record::Begin {
        seed: job.seed,
        file_bytes: job.file.len() as u64,
        counter: shell.counter().map_or("none", Counter::unit),
    });
    let mut probe = Probe::new(shell);
    for scene in scenes {
        probe.begin(scene.name);
        let random = Random::new(job.seed).substream(probe::hash_of(scene.name.as_bytes()));
        if let Err(reason) = play(scene, random, &mut probe) {
            return shell.print(&Record::Failed {
                place: scene.name,
                reason,
            });
        }
    }
    let hash = probe.total();
    if let Some(bytes) = shell.peak_stack() {
        shell.print(&Record::Stack { bytes });
    }
    shell.print(&Record::End { hash });
}

/// As [`run`], for a job as the rig wrote it. Whatever follows the job in `bytes` is ignored.
pub fn run_encoded(bytes: &[u8], scenes: &[Scene], memory: &mut [u8], shell: &mut dyn Shell) {
    match Job::decode(bytes) {
        Some(job) => run(&job, scenes, memory, shell),
        None => shell.print(&Record::NO_JOB),
    }
}
