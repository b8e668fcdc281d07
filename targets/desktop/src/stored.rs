//! A snapshot or recording of any game, and the first difference between two of them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use rubblestep::file::{FileError, Header, Kind, RULES_VERSION};
use rubblestep::recording::Recording;
use rubblestep::{Difference, Error, Leaf, Leaves, Section, Snapshot};
use rubblestep_mods::RECORDED_GAME;

use crate::{Replay, limits};

/// A file whose checksums have held.
#[derive(Clone, Copy, Debug)]
pub enum Stored<'s> {
    /// One moment, and the tick that comes next.
    Snapshot(Snapshot<'s>, u64),
    /// Many.
    Recording(Recording<'s>),
}

/// How two files first differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// They differ already where both begin, which is before this tick.
    Before(u64, Difference),
    /// This tick is the first to end differently. The leaf is unknown if it is a game's own, or
    /// too fine for the effects to show.
    In(u64, Option<Difference>),
    /// They agree up to this tick, which only one of them holds.
    Ends(u64),
}

impl<'s> Stored<'s> {
    /// Checks a file of either kind.
    pub fn open(bytes: &'s impl AsRef<[u8]>) -> Result<Self> {
        if Header::read(bytes)?.kind == Kind::Recording {
            return Ok(Self::Recording(Recording::open(bytes)?));
        }
        let snapshot = Snapshot::open(bytes)?;
        let pile = Pile::of(&snapshot, true)?;
        let clock = pile
            .leaves
            .get(&(Section::CLOCK, 0))
            .and_then(|clock| clock.first_chunk());
        Ok(Self::Snapshot(
            snapshot,
            clock.copied().map_or(0, u64::from_le_bytes),
        ))
    }

    /// Its versions.
    pub fn header(&self) -> Header {
        match self {
            Self::Snapshot(snapshot, _) => snapshot.header(),
            Self::Recording(recording) => recording.header(),
        }
    }

    /// The names in its snapshot, or in its first.
    pub fn names(&self) -> Result<Vec<String>> {
        let (snapshot, mut names) = (self.snapshot_near(0)?, Vec::new());
        snapshot.visit_names(&mut buffer_for(&snapshot)?, &mut |_, name| {
            names.push(name.into())
        })?;
        Ok(names)
    }

    /// Its snapshot, or its last that is not after `tick`.
    pub fn snapshot_near(&self, tick: u64) -> Result<Snapshot<'s>, FileError> {
        match self {
            Self::Snapshot(snapshot, _) => Ok(*snapshot),
            Self::Recording(recording) => recording.keyframe(tick).map(|it| it.snapshot),
        }
    }

    /// The ticks before which it has the state.
    pub fn moments(&self) -> RangeInclusive<u64> {
        match self {
            Self::Snapshot(_, tick) => *tick..=*tick,
            Self::Recording(recording) => recording.ticks().start..=recording.ticks().end,
        }
    }

    /// Compares two snapshots, two recordings, or a snapshot and that moment of a recording.
    pub fn compare(&self, other: &Self) -> Result<Option<Finding>> {
        let (ours, theirs) = (self.moments(), other.moments());
        let (start, end) = (
            *ours.start().max(theirs.start()),
            *ours.end().min(theirs.end()),
        );
        let both_snapshots = matches!((self, other), (Self::Snapshot(..), Self::Snapshot(..)));
        if start > end && !both_snapshots {
            bail!("they share no moment: one holds ticks {ours:?} and the other {theirs:?}");
        }
        let before = self.difference(other, start)?;
        let before = before.map(|it| Finding::Before(start.min(end), it));
        let (Self::Recording(first), Self::Recording(second)) = (self, other) else {
            return Ok(before);
        };
        // A recording with a mod holds the room's seats, and a joiner's begins after some of its
        // first tick's steps. So two of them can be compared only at the end of that tick.
        let begins_anywhere = [first, second].iter().all(|it| it.game() == RECORDED_GAME);
        if before.is_some() && !begins_anywhere {
            return Ok(before);
        }
        let mut pairs = state_hashes(first, start)?
            .into_iter()
            .zip(state_hashes(second, start)?)
            .peekable();
        if before.is_some() && pairs.peek().is_none_or(|(ours, theirs)| ours != theirs) {
            return Ok(before);
        }
        match (start..)
            .zip(pairs)
            .find(|(_, (ours, theirs))| ours != theirs)
        {
            Some((tick, _)) => Ok(Some(Finding::In(tick, self.difference(other, tick + 1)?))),
            None => Ok((ours.end() != theirs.end()).then_some(Finding::Ends(end))),
        }
    }

    /// The first leaf that differs before `tick`, which both must hold. Snapshots hold any.
    pub fn difference(&self, other: &Self, tick: u64) -> Result<Option<Difference>> {
        let caches = [self, other]
            .iter()
            .all(|it| it.header().rules == RULES_VERSION);
        let (mut ours, mut theirs) = (self.before(tick, caches)?, other.before(tick, caches)?);
        Ok(Difference::between(&mut ours, &mut theirs))
    }

    fn before(&self, tick: u64, caches: bool) -> Result<Pile> {
        let recording = match self {
            Self::Snapshot(snapshot, _) => return Pile::of(snapshot, caches),
            Self::Recording(recording) => recording,
        };
        let keyframe = recording.keyframe(tick)?;
        if keyframe.tick == tick {
            return Pile::of(&keyframe.snapshot, caches);
        }
        let mut replay = Replay::new(*recording, tick, false)?;
        (keyframe.tick..tick).try_for_each(|_| replay.step())?;
        let exact = replay.settle()?;
        let mut pile = Pile::of(&Snapshot::open(&replay.session.save()?)?, caches)?;
        if !exact {
            pile.known = Section::is_structure;
        }
        Ok(pile)
    }
}

/// After each tick from `start` on.
fn state_hashes(recording: &Recording<'_>, start: u64) -> Result<Vec<u64>> {
    let (mut playback, mut hashes) = (recording.playback(&recording.keyframe(start)?), Vec::new());
    let mut buffer = buffer_of(recording.buffer_bytes())?;
    while let Some((tick, _)) = playback.next_input(&mut buffer)? {
        hashes.extend((tick.number >= start).then_some(tick.state_hash));
    }
    Ok(hashes)
}

fn buffer_of(bytes: usize) -> Result<Vec<u8>> {
    ensure!(
        bytes <= limits::RECORD_BYTES,
        "a record is over the limit of {} MiB",
        limits::RECORD_BYTES >> 20
    );
    Ok(vec![0; bytes])
}

pub(crate) fn buffer_for(snapshot: &Snapshot<'_>) -> Result<Vec<u8>> {
    buffer_of(snapshot.buffer_bytes())
}

/// Leaves of any section, as plain bytes.
struct Pile {
    leaves: BTreeMap<(Section, u64), Vec<u8>>,
    known: fn(Section) -> bool,
}

impl Pile {
    fn of(snapshot: &Snapshot<'_>, caches: bool) -> Result<Self> {
        let known: fn(Section) -> bool = if caches {
            |_| true
        } else {
            |it| !it.is_cache()
        };
        let mut pile = Self {
            leaves: BTreeMap::new(),
            known,
        };
        snapshot.load_with(&mut pile, &mut buffer_for(snapshot)?)?;
        Ok(pile)
    }
}

impl Leaves for Pile {
    type Mark = ();

    fn holds(&self, section: Section) -> bool {
        (self.known)(section)
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let mut own = self.leaves.range((section, 0)..=(section, u64::MAX));
        own.try_for_each(|(&(_, key), bytes)| {
            visit(Leaf {
                section,
                key,
                bytes,
            })
        })
    }

    fn clear(&mut self) {
        self.leaves.clear();
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        let earlier = self
            .leaves
            .insert((leaf.section, leaf.key), leaf.bytes.into());
        earlier.map_or(Ok(()), |_| Err(Error::Invalid("repeated leaf")))
    }

    fn mark(&mut self) {}

    fn restore(&mut self, (): &()) -> Result<(), Error> {
        Err(Error::MarkLost)
    }
}
