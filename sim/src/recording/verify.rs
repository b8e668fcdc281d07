//! Simulating a recording again.

use core::fmt;

use rubblestep_core::file::{FileError, RULES_VERSION, Source};
use rubblestep_core::{Error, Leaves, Section};

use super::{Recording, Tick};

/// Simulates one tick of a state from its input.
pub type TickFn<'f, S> = dyn FnMut(&mut S, &[u8]) -> Result<(), Error> + 'f;

/// Why a recording did not come out the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ReplayError {
    /// It could not be read or loaded, or was made under other rules.
    File(FileError),
    /// Its inputs are those of this other [`game`](Recording::game).
    Game(u64),
    /// The tick function failed.
    Refused {
        /// In which tick, counted from 0.
        tick: u64,
        /// What it said.
        cause: Error,
    },
    /// A tick ended on another hash.
    Differs {
        /// The first that did, counted from 0.
        tick: u64,
        /// Whether the structure differs, and not only poses, speeds or a game's own state.
        structure: bool,
    },
}

impl From<FileError> for ReplayError {
    fn from(error: FileError) -> Self {
        Self::File(error)
    }
}

impl fmt::Display for ReplayError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(error) => error.fmt(out),
            Self::Game(game) => write!(
                out,
                "its inputs are those of game {game:016x}, so it can be played here but not simulated again"
            ),
            Self::Refused { tick, cause } => write!(out, "tick {tick} was refused: {cause}"),
            Self::Differs {
                tick,
                structure: true,
            } => write!(
                out,
                "tick {tick} is the first that differs, in its structure"
            ),
            Self::Differs { tick, .. } => write!(
                out,
                "tick {tick} is the first that differs; its structure agrees"
            ),
        }
    }
}

impl core::error::Error for ReplayError {}

impl Tick {
    /// Whether `state` is what this tick ended on.
    pub fn check(&self, state: &mut impl Leaves) -> Result<(), ReplayError> {
        let structure = state.hash_of(Section::is_structure) != self.hash;
        if structure || state.hash_of(|_| true) != self.state_hash {
            return Err(ReplayError::Differs {
                tick: self.number,
                structure,
            });
        }
        Ok(())
    }
}

impl Recording<'_> {
    /// Loads its first snapshot into `state`, simulates every tick and checks each hash. `buffer`
    /// holds [`buffer_bytes`](Self::buffer_bytes). After an error `state` is where that left it.
    pub fn verify<S: Leaves>(
        &self,
        state: &mut S,
        buffer: &mut [u8],
        tick: &mut TickFn<'_, S>,
    ) -> Result<(), ReplayError> {
        self.simulate(self.ticks(), state, buffer, tick)
    }

    /// Makes `state` exactly what it was before tick `to`, by simulating from the nearest snapshot.
    /// A tick beyond either end stands for that end.
    pub fn seek<S: Leaves>(
        &self,
        to: u64,
        state: &mut S,
        buffer: &mut [u8],
        tick: &mut TickFn<'_, S>,
    ) -> Result<(), ReplayError> {
        self.simulate(to..to, state, buffer, tick)
    }

    fn simulate<S: Leaves>(
        &self,
        ticks: core::ops::Range<u64>,
        state: &mut S,
        buffer: &mut [u8],
        tick: &mut TickFn<'_, S>,
    ) -> Result<(), ReplayError> {
        if self.header().rules != RULES_VERSION {
            return Err(FileError::Rules(self.header().rules).into());
        }
        let keyframe = self.keyframe(ticks.start)?;
        keyframe.snapshot.load_with(state, buffer)?;
        self.simulate_from(&keyframe, ticks.end, state, buffer, tick)
    }

    /// Apart from the loading, so that their readers are not on the stack together.
    #[inline(never)]
    fn simulate_from<S: Leaves>(
        &self,
        keyframe: &super::Keyframe<'_>,
        end: u64,
        state: &mut S,
        buffer: &mut [u8],
        tick: &mut TickFn<'_, S>,
    ) -> Result<(), ReplayError> {
        let mut playback = self.playback(keyframe);
        while playback.position() < end
            && let Some((recorded, input)) = playback.next_input(buffer)?
        {
            tick(state, input).map_err(|cause| ReplayError::Refused {
                tick: recorded.number,
                cause,
            })?;
            recorded.check(state)?;
        }
        Ok(())
    }

    /// A whole regression test: [`open`](Self::open) and [`verify`](Self::verify).
    ///
    /// # Panics
    ///
    /// With the first tick that differs, or the reason that it could not be simulated.
    #[track_caller]
    pub fn assert_replays<S: Leaves>(
        source: &dyn Source,
        state: &mut S,
        buffer: &mut [u8],
        tick: &mut TickFn<'_, S>,
    ) {
        let opened = Recording::open(source).map_err(ReplayError::File);
        if let Err(error) = opened.and_then(|recording| recording.verify(state, buffer, tick)) {
            panic!("the recording does not replay: {error}");
        }
    }
}
