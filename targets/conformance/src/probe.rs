//! What a scene is given, and how it reports.

use core::hash::Hasher;
use core::hint::black_box;

use rubblestep::{Fx, Random};
use siphasher::sip::SipHasher13;

use crate::{Job, Record, Shell, Step};

/// How a scene ends: an error says which of its own checks failed.
pub(crate) type Outcome = Result<(), &'static str>;

pub(crate) fn ensure(holds: bool, otherwise: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise) }
}

#[inline(never)]
pub(crate) fn hash_of(bytes: &[u8]) -> u64 {
    SipHasher13::new().hash(bytes)
}

/// A scene's inputs.
pub(crate) struct Stage<'a> {
    pub(crate) job: &'a Job<'a>,
    /// Depends only on the seed and the scene's name, so a new scene disturbs no other.
    pub(crate) random: Random,
    /// Still holds whatever the last scene left in it.
    pub(crate) memory: &'a mut [u8],
}

/// Hashes what a scene shows it, and prints a line for each step.
pub(crate) struct Probe<'a> {
    shell: &'a mut dyn Shell,
    scene: &'static str,
    index: u32,
    cost: u64,
    results: SipHasher13,
    encoded: SipHasher13,
    total: SipHasher13,
}

impl<'a> Probe<'a> {
    pub(crate) fn new(shell: &'a mut dyn Shell) -> Self {
        let empty = SipHasher13::new();
        Self {
            shell,
            scene: "",
            index: 0,
            cost: 0,
            results: empty,
            encoded: empty,
            total: empty,
        }
    }

    #[inline(never)]
    pub(crate) fn begin(&mut self, scene: &'static str) {
        (self.scene, self.index, self.cost) = (scene, 0, 0);
        (self.results, self.encoded) = (SipHasher13::new(), SipHasher13::new());
    }

    /// Does `work`, and counts it toward the cost of this step.
    pub(crate) fn timed<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let start = self.shell.cycles();
        // Keeps the optimiser from moving pure work out from between the readings.
        let result = black_box(black_box(work)());
        self.cost += self.shell.cycles().wrapping_sub(start);
        result
    }

    pub(crate) fn number(&mut self, value: impl Into<u64>) {
        self.results.write(&value.into().to_le_bytes());
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.number(hash_of(text.as_bytes()));
    }

    pub(crate) fn fixed(&mut self, values: &[Fx]) {
        for value in values {
            self.number(value.to_bits().cast_unsigned());
        }
    }

    /// Takes in bytes that would be stored or sent.
    pub(crate) fn encoded(&mut self, bytes: &[u8]) {
        self.encoded.write(&(bytes.len() as u64).to_le_bytes());
        self.encoded.write(bytes);
    }

    /// Prints bytes for the host to use. They are not hashed.
    pub(crate) fn hand_over(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(Record::BYTES) {
            let mut words = [0; 4];
            for (index, &byte) in chunk.iter().enumerate() {
                words[index / 8] |= u64::from(byte) << (index % 8 * 8);
            }
            self.shell.print(&Record::Bytes(chunk.len() as u8, words));
        }
    }

    /// Gives the next step this number.
    pub(crate) fn count_from(&mut self, index: u32) {
        self.index = index;
    }

    /// Ends a step.
    pub(crate) fn step(&mut self) {
        let (results, encoded) = (self.results.finish(), self.encoded.finish());
        let step = Step {
            index: self.index,
            results,
            encoded,
            cost: self.cost,
        };
        self.shell.print(&Record::Step(self.scene, step));
        self.total.write(&results.to_le_bytes());
        self.total.write(&encoded.to_le_bytes());
        (self.index, self.cost) = (self.index + 1, 0);
    }

    #[inline(never)]
    pub(crate) fn total(&self) -> u64 {
        self.total.finish()
    }
}
