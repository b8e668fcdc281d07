//! The report of a desync: its file, and working out from it what went wrong first.

use core::fmt;

use rubblestep_core::file::{FileError, Header, Kind, RULES_VERSION, Sink};
use rubblestep_core::store::{SECTORS, hash_bytes, scatter};
use rubblestep_core::{Difference, Error, Section, Snapshot};

use super::hooks::{Hooks, identity, sum_sectors};
use super::{Replica, Step};

/// For each tick the trail keeps 16 bits of every sector's hash, for so many sections. If the state
/// holds more sections, the rest are mixed into the last.
const TRAIL_SECTIONS: usize = 24;
pub(super) const TRAIL_BYTES: usize = TRAIL_SECTIONS * SECTORS * 2;

fn held_sections<R: Replica>(state: &R) -> [Option<u8>; 256] {
    let mut places = 0..;
    core::array::from_fn(|tag| {
        let place = state.holds(Section(tag as u8)).then(|| places.next())??;
        Some(place.min(TRAIL_SECTIONS - 1) as u8)
    })
}

pub(super) fn write_trail<R: Replica>(state: &mut R, trail: &mut [u8]) {
    trail.fill(0);
    let (cells, _) = trail.as_chunks_mut::<2>();
    for (section, place) in Section::all().zip(held_sections(state)) {
        let Some(place) = place else { continue };
        let kept = state.hooks().kept_hashes(section);
        let hashes = kept.unwrap_or_else(|| sum_sectors(state, section));
        for (cell, hash) in cells[usize::from(place) * SECTORS..].iter_mut().zip(hashes) {
            *cell = (u16::from_le_bytes(*cell) ^ hash as u16).to_le_bytes();
        }
    }
}

pub(super) fn game_id((name, version): (&str, u32)) -> u64 {
    hash_bytes(0, version.into(), name.as_bytes())
}

/// All that a peer knew of one desync. Ticks are counts of those played.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report<'a> {
    pub(super) game: u64,
    pub(super) start_tick: u64,
    pub(super) trail_tick: u64,
    pub(super) trail: &'a [u8],
    /// The last tick at which the peer's hash was the owner's.
    pub agreed: u64,
    /// The next that was checked.
    pub differs: u64,
    /// The tick of `ours` and `theirs`.
    pub tick: u64,
    /// A snapshot from no later than `agreed`. It is empty if the steps since outgrew the log.
    pub start: &'a [u8],
    /// The [encoded](Step::encode) steps from there on.
    pub steps: &'a [u8],
    /// A snapshot of the peer's state. It is empty if the peer could not follow up to `tick`.
    pub ours: &'a [u8],
    /// The owner's.
    pub theirs: &'a [u8],
}

/// What a replay of a [`Report`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The first tick that ended differently, counted from 0. It is exact if the peer is
    /// [`Odd::Peer`], and otherwise the latest that it can be.
    pub tick: u64,
    /// The first leaf to differ between the peer and the owner, with the values that it had come to.
    pub difference: Option<Difference>,
    /// Whose state the replay did not come to.
    pub odd: Odd,
}

/// Whose state a replay does not come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Odd {
    /// It comes to the owner's.
    Peer,
    /// It comes to the peer's.
    Owner,
    /// It comes to a third state, or the report has nothing to replay.
    Unknown,
}

impl<'a> Report<'a> {
    fn pieces(
        &self,
        take: &mut dyn FnMut(&[u8]) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let Self {
            game,
            start_tick,
            trail_tick,
            trail,
            agreed,
            differs,
            tick,
            start,
            steps,
            ours,
            theirs,
        } = *self;
        take(
            [game, start_tick, trail_tick, agreed, differs, tick]
                .map(u64::to_le_bytes)
                .as_flattened(),
        )?;
        [trail, start, steps, ours, theirs]
            .into_iter()
            .try_for_each(|bytes| {
                take(&(bytes.len() as u64).to_le_bytes())?;
                take(bytes)
            })
    }

    fn checksum(&self) -> Result<[u8; 8], FileError> {
        let mut sum = 0;
        self.pieces(&mut |piece| {
            sum = hash_bytes(0, sum, piece);
            Ok(())
        })?;
        Ok(sum.to_le_bytes())
    }

    /// Writes it as a file.
    pub fn write(&self, sink: &mut dyn Sink) -> Result<(), FileError> {
        Header::new(Kind::Report).write(sink)?;
        self.pieces(&mut |piece| sink.put(piece))?;
        sink.put(&self.checksum()?)
    }

    /// Checks a file, and borrows its parts.
    pub fn open(file: &'a [u8]) -> Result<Self, FileError> {
        fn number(rest: &mut &[u8]) -> Result<u64, FileError> {
            let bytes = rest.split_off(..8).and_then(<[u8]>::first_chunk);
            bytes
                .map(|it| u64::from_le_bytes(*it))
                .ok_or(FileError::CutShort)
        }
        fn sized<'a>(rest: &mut &'a [u8]) -> Result<&'a [u8], FileError> {
            let len = usize::try_from(number(rest)?).map_err(|_| FileError::CutShort)?;
            rest.split_off(..len).ok_or(FileError::CutShort)
        }
        Header::expect(&file, Kind::Report)?;
        let rest = &mut &file[Header::BYTES as usize..];
        let report = Self {
            game: number(rest)?,
            start_tick: number(rest)?,
            trail_tick: number(rest)?,
            agreed: number(rest)?,
            differs: number(rest)?,
            tick: number(rest)?,
            trail: sized(rest)?,
            start: sized(rest)?,
            steps: sized(rest)?,
            ours: sized(rest)?,
            theirs: sized(rest)?,
        };
        let whole = number(rest)?.to_le_bytes() == report.checksum()?;
        whole
            .then_some(report)
            .ok_or(FileError::Damaged(Header::BYTES))
    }

    /// Whether it comes from a room of this game, in this version.
    pub fn is_of<R: Replica>(&self) -> bool {
        self.game == game_id(R::GAME)
    }

    /// Simulates the steps again in `ours`, to find the first tick and leaf that differed. The two
    /// are then left with the peer's state and the owner's. They need the limits that the room had.
    pub fn explain<R: Replica>(&self, ours: &mut R, theirs: &mut R) -> Result<Finding, FileError> {
        Error::unless(
            self.game == game_id(identity(ours)),
            "game: the report is of another",
        )?;
        theirs.load(&Snapshot::open(&self.theirs)?)?;
        let (mut replayed, mut astray) = (None, None);
        if !self.start.is_empty() {
            astray = self.replay(ours)?;
            replayed = Some(ours.hash_of(|_| true));
        }
        let mut finding = Finding {
            tick: self.differs.saturating_sub(1),
            difference: None,
            odd: Odd::Unknown,
        };
        if !self.ours.is_empty() {
            ours.load(&Snapshot::open(&self.ours)?)?;
            finding.difference = Difference::between(ours, theirs);
            if replayed == Some(ours.hash_of(|_| true)) {
                finding.odd = Odd::Owner;
            }
        }
        if replayed == Some(theirs.hash_of(|_| true)) {
            finding.odd = Odd::Peer;
        }
        if let (Odd::Peer, Some((tick, sectors))) = (finding.odd, astray) {
            let places = held_sections(ours);
            let early = |section: Section, key| {
                let sector = scatter(key) >> (64 - SECTORS.ilog2());
                places[usize::from(section.0)]
                    .is_some_and(|place| sectors[usize::from(place)] >> sector & 1 == 1)
            };
            finding.tick = tick;
            finding.difference = finding
                .difference
                .map(|any| Difference::among(ours, theirs, &early).unwrap_or(any));
        }
        Ok(finding)
    }

    /// A regression test for the desync. It holds once this build comes to the owner's state.
    ///
    /// # Panics
    ///
    /// With what differs, or the reason that the report could not be replayed.
    #[track_caller]
    pub fn assert_replays<R: Replica>(file: &[u8], state: &mut R, theirs: &mut R) {
        let replayed = Report::open(file).and_then(|report| {
            theirs.load(&Snapshot::open(&report.theirs)?)?;
            report.replay(state)
        });
        match replayed.map(|_| Difference::between(state, theirs)) {
            Ok(None) => {}
            Ok(Some(difference)) => panic!("the replay differs from the owner: {difference}"),
            Err(error) => panic!("the report does not replay: {error}"),
        }
    }

    /// Gives the first tick that leaves the peer's trail, and the sectors in which it does.
    fn replay<R: Replica>(
        &self,
        state: &mut R,
    ) -> Result<Option<(u64, [u32; TRAIL_SECTIONS])>, FileError> {
        let start = Snapshot::open(&self.start)?;
        if start.header().rules != RULES_VERSION {
            return Err(FileError::Rules(start.header().rules));
        }
        state.load(&start)?;
        let (mut steps, mut tick, mut astray) = (self.steps, self.start_tick, None);
        while !steps.is_empty() {
            let step;
            (step, steps) = postcard::take_from_bytes(steps).map_err(|_| Error::Malformed)?;
            state.apply(step, &mut |_| ());
            if step == Step::Tick {
                astray = astray.or_else(|| Some((tick, self.astray(state, tick.wrapping_add(1))?)));
                tick = tick.wrapping_add(1);
            }
        }
        Ok(astray)
    }

    fn astray<R: Replica>(&self, state: &mut R, tick: u64) -> Option<[u32; TRAIL_SECTIONS]> {
        let place = usize::try_from(tick.checked_sub(self.trail_tick)?).ok()?;
        let (theirs, ours) = (
            self.trail.as_chunks::<TRAIL_BYTES>().0.get(place)?,
            &mut [0; TRAIL_BYTES],
        );
        write_trail(state, ours);
        let mut sectors = [0; TRAIL_SECTIONS];
        for (cell, (ours, theirs)) in ours.chunks(2).zip(theirs.chunks(2)).enumerate() {
            sectors[cell / SECTORS] |= u32::from(ours != theirs) << (cell % SECTORS);
        }
        (ours != theirs).then_some(sectors)
    }
}

impl fmt::Debug for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Report")
            .field("agreed", &self.agreed)
            .field("differs", &self.differs)
            .field("tick", &self.tick)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (when, who) = match self.odd {
            Odd::Peer => ("tick", "a replay agrees with the owner"),
            Odd::Owner => ("by tick", "a replay agrees with the peer, not the owner"),
            Odd::Unknown => ("by tick", "no replay agrees with either"),
        };
        write!(out, "{when} {}: ", self.tick)?;
        self.difference.map_or(Ok(()), |it| write!(out, "{it}; "))?;
        out.write_str(who)
    }
}
