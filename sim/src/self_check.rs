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
    let size = Snapshot::save(state, &mut &mut *buffer).map_err(CheckError::File)?;
    let (file, rest) = buffer.split_at_mut(size as usize);
    let mut load = |to: &mut S| {
        (Snapshot::open(&file).and_then(|it| it.load_with(to, rest))).map_err(CheckError::File)
    };
    load(fresh)?;
    let before = hash(state);
    expect(Stage::Load, hash(fresh) == before, state, fresh)?;

    let mark = state.mark();
    (tick(state).and_then(|()| tick(fresh))).map_err(CheckError::Refused)?;
    // A rewind can lose just what the snapshot did, and then this is the last chance to see it.
    let (after, first_difference) = (hash(state), Difference::between(state, fresh));
    state.restore(&mark).map_err(CheckError::Refused)?;
    if hash(state) != before {
        return load(fresh).and_then(|()| expect(Stage::Rewind, false, state, fresh));
    }

    tick(state).map_err(CheckError::Refused)?;
    if hash(state) != after {
        let difference = first_difference.or_else(|| Difference::between(state, fresh));
        return Err(CheckError::Differs(Stage::Repeat, difference));
    }
    expect(Stage::Copy, hash(fresh) == after, state, fresh)
}
