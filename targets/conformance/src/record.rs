//! The lines that a run prints. They are plain text, so any serial terminal can capture them.

use core::fmt;

/// The state of one scene after one of its steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Counted from zero in each scene.
    pub index: u32,
    /// The running hash of the scene's results.
    pub results: u64,
    /// The running hash of the bytes that the scene has encoded.
    pub encoded: u64,
    /// What the step's work cost, in the target's counter.
    pub cost: u64,
}

/// One line of a run's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record<'a> {
    /// The first line.
    Begin {
        /// The job's seed.
        seed: u64,
        /// The length of the job's file.
        file_bytes: u64,
        /// The unit of each step's cost, or `none`.
        counter: &'a str,
    },
    /// The named scene has made a step.
    Step(&'a str, Step),
    /// So many more bytes of a snapshot, in little-endian words.
    Bytes(u8, [u64; 4]),
    /// The peak use of the stack.
    Stack {
        /// In bytes.
        bytes: u32,
    },
    /// The last line of a whole run.
    End {
        /// Covers both hashes of every step.
        hash: u64,
    },
    /// The last line of a run that could not go on.
    Failed {
        /// The scene, or `job`.
        place: &'a str,
        /// What went wrong.
        reason: &'a str,
    },
    /// The last line of a run that panicked.
    Panicked {
        /// The source file.
        file: &'a str,
        /// The line in it.
        line: u32,
    },
}

/// Lists each line once, for both `Display` and `defmt`, whose format strings must be literals.
macro_rules! write_record {
    ($write:ident, $f:expr, $record:expr) => {
        match $record {
            Record::Begin {
                seed,
                file_bytes,
                counter,
            } => {
                $write!($f, "rubblestep: begin {} {} {}", seed, file_bytes, counter)
            }
            Record::Step(
                scene,
                Step {
                    index,
                    results,
                    encoded,
                    cost,
                },
            ) => {
                $write!(
                    $f,
                    "rubblestep: step {} {} {:016x} {:016x} {}",
                    scene,
                    index,
                    results,
                    encoded,
                    cost
                )
            }
            Record::Bytes(len, [a, b, c, d]) => {
                $write!(
                    $f,
                    "rubblestep: bytes {} {:016x} {:016x} {:016x} {:016x}",
                    len,
                    a,
                    b,
                    c,
                    d
                )
            }
            Record::Stack { bytes } => $write!($f, "rubblestep: stack {}", bytes),
            Record::End { hash } => $write!($f, "rubblestep: end {:016x}", hash),
            Record::Failed { place, reason } => {
                $write!($f, "rubblestep: failed {} {}", place, reason)
            }
            Record::Panicked { file, line } => {
                $write!($f, "rubblestep: panicked {} {}", line, file)
            }
        }
    };
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_record!(write, f, *self)
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Record<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        use defmt::write;
        write_record!(write, f, *self);
    }
}

impl<'a> Record<'a> {
    /// The most bytes in one [`Record::Bytes`].
    pub const BYTES: usize = 32;

    /// The reason that a target gives for a recording or a game that it has no room for.
    pub const TOO_LITTLE_MEMORY: &'static str = "too little memory for it";

    /// The only line of a run whose job cannot be decoded.
    pub const NO_JOB: Self = Self::Failed {
        place: "job",
        reason: "missing or damaged",
    };

    /// The record for a panic handler to print.
    pub fn from_panic(panic: &'a core::panic::PanicInfo<'_>) -> Self {
        let (file, line) = panic
            .location()
            .map_or(("?", 0), |at| (at.file(), at.line()));
        Self::Panicked { file, line }
    }

    /// Finds a record in a line, after whatever a terminal or logger put before it.
    pub fn parse(line: &'a str) -> Option<Self> {
        let uncoloured = line.rsplit_once("rubblestep: ")?.1.split('\x1b').next()?;
        let (kind, rest) = uncoloured.trim_end().split_once(' ')?;
        let mut words = rest.split(' ');
        let mut word = || words.next();
        let tail = rest.split_once(' ').map(|(_, tail)| tail);
        Some(match kind {
            "begin" => Self::Begin {
                seed: word()?.parse().ok()?,
                file_bytes: word()?.parse().ok()?,
                counter: word()?,
            },
            "step" => Self::Step(
                word()?,
                Step {
                    index: word()?.parse().ok()?,
                    results: parse_hash(word()?)?,
                    encoded: parse_hash(word()?)?,
                    cost: word()?.parse().ok()?,
                },
            ),
            "bytes" => {
                let (len, mut hash) = (word()?.parse().ok()?, || parse_hash(word()?));
                Self::Bytes(len, [hash()?, hash()?, hash()?, hash()?])
            }
            "stack" => Self::Stack {
                bytes: word()?.parse().ok()?,
            },
            "end" => Self::End {
                hash: parse_hash(word()?)?,
            },
            "failed" => Self::Failed {
                place: word()?,
                reason: tail?,
            },
            "panicked" => Self::Panicked {
                line: word()?.parse().ok()?,
                file: tail?,
            },
            _ => return None,
        })
    }
}

/// A hash that lost a digit on the way is no hash, so that it is not taken for a wrong one.
fn parse_hash(word: &str) -> Option<u64> {
    u64::from_str_radix(word, 16)
        .ok()
        .filter(|_| word.len() == 16)
}
