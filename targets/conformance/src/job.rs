//! What a run is asked to do. It arrives as data, so that a new seed or file needs no new build.

use serde::{Deserialize, Serialize};

const MAGIC: [u8; 4] = *b"RSJ1";

/// A mistake made on purpose, to show that the rig catches its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Plant {
    /// Arithmetic in `usize`.
    PointerWidth,
    /// Encoding in the CPU's own byte order.
    ByteOrder,
}

/// The inputs of one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Job<'a> {
    /// Seeds every scene.
    pub seed: u64,
    /// The mistake to make, if any.
    pub plant: Option<Plant>,
    /// A stream of commands to apply to an empty kernel. It may be empty.
    pub file: &'a [u8],
    /// Whether the file is a recording instead, and simulating it again is the whole job.
    pub recording: bool,
}

impl<'a> Job<'a> {
    /// The largest encoded job that the project's own shells have room for.
    pub const MAX_BYTES: usize = 3 << 20;

    /// A job with no file.
    pub const fn from_seed(seed: u64) -> Self {
        Self {
            seed,
            plant: None,
            file: &[],
            recording: false,
        }
    }

    /// Writes the job into `buffer`, or gives `None` if it does not fit.
    pub fn encode<'b>(&self, buffer: &'b mut [u8]) -> Option<&'b mut [u8]> {
        postcard::to_slice(&(MAGIC, self), buffer).ok()
    }

    /// Reads a job from the start of `bytes`.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes.strip_prefix(&MAGIC)?).ok()
    }
}
