//! The scenes. To add one, write a file with a `run` function and list it here.

mod collapse;
mod encoding;
mod file;
mod kernel;
mod leaves;
mod link;
mod maths;
mod physics;
mod pile;
mod planted;
mod recording;
mod room;
mod small;

pub use file::{FILE_LIMITS, sample_file};
pub use physics::resume;
pub use small::SMALL_BYTES;
pub(crate) use small::play as play_small;

use crate::probe::{Outcome, Probe, Stage};

/// Every scene, in the order of a run.
#[rustfmt::skip]
pub const SCENES: &[Scene] = &[
    Scene { name: "maths", run: maths::run },
    Scene { name: "encoding", run: encoding::run },
    Scene { name: "link", run: link::run },
    SMALL,
    Scene { name: "kernel", run: kernel::run },
    Scene { name: "leaves", run: leaves::run },
    Scene { name: "physics", run: physics::run },
    Scene { name: "pile", run: pile::run },
    Scene { name: "collapse", run: collapse::run },
    Scene { name: "room", run: room::run },
    Scene { name: "file", run: file::run },
    Scene { name: "planted", run: planted::run },
];

/// Takes the place of all others in a job whose file is a recording.
pub(crate) const RECORDING: Scene = Scene {
    name: "recording",
    run: recording::run,
};

pub(crate) const SMALL: Scene = Scene {
    name: "small",
    run: small::run,
};

/// A named series of steps.
#[derive(Clone, Copy)]
pub struct Scene {
    /// One word.
    pub name: &'static str,
    pub(crate) run: fn(Stage<'_>, &mut Probe<'_>) -> Outcome,
}
