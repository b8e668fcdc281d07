//! Simulating a recording of the built-in inputs again, in whatever memory there is.

use rubblestep_core::Error;
use rubblestep_core::file::FileError;

use crate::World;
use crate::recording::{Recording, ReplayError};

/// The [`game`](Recording::game) of recordings whose inputs are [`Action`](super::Action)s.
pub const GAME: u64 = u64::from_le_bytes(*b"script\0\x01");

type WorldTick<'f> = dyn FnMut(&mut World<'_>, &[u8]) -> Result<(), Error> + 'f;

/// For [`Recording::snug_limits`]: the recording's own limits if they fit, or else less.
const HEADROOMS: [u32; 3] = [u32::MAX, 8, 2];

/// The tick function of these recordings. It leaves the world with this tick's commands.
pub fn tick(world: &mut World<'_>, input: &[u8]) -> Result<(), Error> {
    world.clear_commands();
    super::play(world, input)
        .map(drop)
        .map_err(|(_, error)| error)
}

fn memory(recording: &Recording<'_>, headroom: u32) -> usize {
    World::bytes(&recording.snug_limits(headroom)).saturating_add(recording.buffer_bytes())
}

/// The least memory that [`verify`] takes.
pub fn memory_to_verify(recording: &Recording<'_>) -> usize {
    memory(recording, HEADROOMS[2])
}

/// Simulates `recording` again in `buffer`, checks every tick's hashes, and gives the last state
/// hash. With less than [`memory_to_verify`] it fails with [`FileError::BufferTooSmall`].
pub fn verify(recording: &Recording<'_>, buffer: &mut [u8]) -> Result<u64, ReplayError> {
    verify_with(recording, buffer, &mut tick)
}

/// The same with a tick function that wraps [`tick`], to time or watch it.
#[doc(hidden)]
pub fn verify_with(
    recording: &Recording<'_>,
    buffer: &mut [u8],
    tick: &mut WorldTick<'_>,
) -> Result<u64, ReplayError> {
    if recording.game() != GAME {
        return Err(ReplayError::Game(recording.game()));
    }
    let least = u32::try_from(memory_to_verify(recording)).unwrap_or(u32::MAX);
    let fitting = HEADROOMS
        .into_iter()
        .find(|&headroom| memory(recording, headroom) <= buffer.len());
    let limits = recording.snug_limits(fitting.ok_or(FileError::BufferTooSmall(least))?);
    let (inputs, rest) = buffer.split_at_mut(recording.buffer_bytes());
    let mut world = World::new(&limits, rest).map_err(FileError::World)?;
    recording.verify(&mut world, inputs, &mut |world, input| tick(world, input))?;
    Ok(world.state_hash())
}

/// Makes a regression test of a file that the `rubblestep` command recorded.
///
/// # Panics
///
/// With the first tick that differs, or the reason that it could not be simulated.
#[cfg(feature = "alloc")]
#[track_caller]
pub fn assert_replays(file: &[u8]) {
    let replay = || {
        let recording = Recording::open(&file)?;
        verify(
            &recording,
            &mut alloc::vec![0; memory(&recording, HEADROOMS[0])],
        )
    };
    if let Err(error) = replay() {
        panic!("the recording does not replay: {error}");
    }
}
