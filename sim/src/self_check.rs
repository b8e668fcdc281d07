//! A test mode that finds state which is not saved, or not rewound.

use core::fmt;

use rubblestep_core::file::FileError;
use rubblestep_core::{Difference, Error, Leaves, Snapshot};

/// The step of [`check_tick`] after which two states should have been equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Stage {
    /// Loading the snapshot.
    Load,
    /// Going back to the mark.
    Rewind,
    /// Simulating the tick a second time: something that it reads is not rewound.
    Repeat,
    /// Simulating it in the loaded copy: something that it reads is not saved.
    Copy,
}

/// What [`check_tick`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CheckError {
    /// The snapshot did not fit in the buffer, or did not load.
    File(FileError),
    /// The tick failed, or changed more than the journal holds.
    Refused(Error),
    /// The hashes differ. With it comes where the state differs from the copy, if it does.
    Differs(Stage, Option<Difference>),
}

impl fmt::Display for CheckError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stage, difference) = match self {
            Self::File(error) => return error.fmt(out),
            Self::Refused(error) => return error.fmt(out),
            Self::Differs(stage, difference) => (stage, difference),
        };
        out.write_str(match stage {
            Stage::Load => "the loaded copy is not what was saved",
            Stage::Rewind => "the rewind did not bring the state back",
            Stage::Repeat => "the tick came out differently after a rewind",
            Stage::Copy => "the tick came out differently in a loaded copy",
        })?;
        difference.map_or(Ok(()), |difference| write!(out, ": {difference}"))
    }
}

impl core::error::Error for CheckError {}

/// Simulates one tick of `state` three ways, which must agree: plainly, again after a rewind, and
/// in `fresh` after saving and loading. `state` ends one tick on.
///
/// `fresh` should be newly made each time, so that it knows only what the snapshot tells it.
/// `buffer` holds the snapshot and its longest leaf.
///
/// ```
/// use rubblestep::*;
///
/// const LIMITS: Limits = Limits::new(8, 4);
/// let (mut ours, mut spare) = ([0; World::bytes(&LIMITS)], [0; World::bytes(&LIMITS)]);
/// let mut world = World::new(&LIMITS, &mut ours)?;
/// world.edit().spawn(&BodyDef::new(BodyKind::Dynamic), &Block::new([3; 3], MaterialId::new(0, 1)))?;
/// let mut fresh = World::new(&LIMITS, &mut spare)?;
/// check_tick(&mut world, &mut fresh, &mut [0; 2048], &mut |world| script::tick(world, &[])).unwrap();
/// # Ok::<(), Error>(())
/// ```
pub fn check_tick<S: Leaves>(
    state: &mut S,
    fresh: &mut S,
    buffer: &mut [u8],
    tick: &mut dyn FnMut(&mut S) -> Result<(), Error>,
) -> Result<(), CheckError> {
    let expect = |stage, equal: bool, state: &mut S, fresh: &mut S| {
        if equal {
            Ok(())
        } else {
            Err(CheckError::Differs(
                stage,
                Difference::between(state, fresh),
            ))
        }
    };
    let hash = |state: &mut S| state.hash_of(|_| true);
    copy(state, fresh, buffer).map_err(CheckError::File)?;
    let before = hash(state);
    expect(Stage::Load, hash(fresh) == before, state, fresh)?;

    let mark = state.mark();
    tick(state).map_err(CheckError::Refused)?;
    let after = hash(state);
    state.restore(&mark).map_err(CheckError::Refused)?;
    expect(Stage::Rewind, hash(state) == before, state, fresh)?;

    tick(fresh)
        .and_then(|()| tick(state))
        .map_err(CheckError::Refused)?;
    expect(Stage::Repeat, hash(state) == after, state, fresh)?;
    expect(Stage::Copy, hash(fresh) == after, state, fresh)
}

fn copy<S: Leaves>(from: &mut S, to: &mut S, buffer: &mut [u8]) -> Result<(), FileError> {
    let size = Snapshot::save(from, &mut &mut *buffer)?;
    let (file, rest) = buffer.split_at_mut(size as usize);
    Snapshot::open(&file)?.load_with(to, rest)
}
