//! A follower's side of being supplied with the owner's checkpoint.

use core::ops::Range;

use rubblestep_core::file::FileError;
use rubblestep_core::{Snapshot, patch};

use super::follow::Progress;
use super::{On, Room};
use crate::net::roster::Roster;
use crate::net::transport::{Base, Inflow, Outflow, SIDE, STREAM, Transfer};
use crate::net::walk::Walk;
use crate::net::{Address, End, Event, PeerId, Replica};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fetch {
    /// Who this peer is once it has loaded.
    pub peer: PeerId,
    /// The checkpoint's moment. A sound peer folds the stream up to there, so as to differ little.
    pub at: u64,
    /// Where it will have caught up.
    pub until: u64,
    pub transfer: Transfer,
    /// Once it is at that moment: the length of its own snapshot, after which the rest comes.
    pub base: Option<usize>,
}

/// Why a fetch came to nothing.
enum Failure {
    /// A whole snapshot may yet do.
    Patch,
    Fatal(End),
}

impl From<FileError> for Failure {
    fn from(_: FileError) -> Self {
        Self::Patch
    }
}

impl<'a, R: Replica, A: Address> Room<'a, R, A> {
    /// Names the snapshot file that the room's world began as. A joiner that has the same as the
    /// owner fetches only what has changed since.
    pub fn set_level(&mut self, file: &'a [u8]) -> Result<(), FileError> {
        self.level = Some((file, Snapshot::open(&file)?.summary().state_hash));
        Ok(())
    }

    /// What this peer could patch.
    pub(super) fn base(&self) -> Base {
        match (self.me, self.level) {
            _ if self.patch_failed => Base::Nothing,
            (Some(_), _) => Base::Own,
            (None, level) => level.map_or(Base::Nothing, |(_, hash)| Base::Level(hash)),
        }
    }

    /// The part of the checkpoint's bytes that the owner's go into.
    pub(super) fn fetch_room(&self) -> Range<usize> {
        match self.fetching() {
            Some(Fetch {
                transfer: Transfer::Whole(len) | Transfer::Level(len),
                ..
            }) => 0..len as usize,
            Some(Fetch {
                base: Some(base), ..
            }) => base..self.checkpoint.sums_start(),
            _ => 0..0,
        }
    }

    pub(super) fn fetching(&self) -> Option<Fetch> {
        match self.upstream.as_ref()?.progress {
            Progress::Loading(fetch) => Some(fetch),
            _ => None,
        }
    }

    pub(super) fn fetch(&mut self, on: On<'_, R>) -> Result<(), End> {
        let Some(fetch) = self
            .fetching()
            .filter(|it| !self.sound || self.index() >= it.at)
        else {
            return Ok(());
        };
        let outcome = match fetch.base {
            None => self.begin_fetch(fetch, on),
            Some(base) => self.fetched(fetch, base).and_then(|parcel| {
                parcel.map_or(Ok(()), |parcel| self.load_parcel(fetch, parcel, on))
            }),
        };
        match outcome {
            Ok(()) => {}
            Err(Failure::Fatal(why)) => return Err(why),
            Err(Failure::Patch) if matches!(fetch.transfer, Transfer::Whole(_)) => {
                return Err(End::Malformed);
            }
            Err(Failure::Patch) => {
                self.patch_failed = true;
                self.knock_again();
            }
        }
        Ok(())
    }

    fn begin_fetch(&mut self, mut fetch: Fetch, on: On<'_, R>) -> Result<(), Failure> {
        self.rewind(on);
        if self.sound && self.watchdog.differs.is_some() {
            self.casebook.note_ours(&mut self.replica, self.roster.tick);
        }
        let mut base = 0;
        if fetch.transfer == Transfer::Walk {
            let room = ..self.checkpoint.sums_start() - 1;
            base =
                Snapshot::save(&mut self.replica, &mut &mut self.checkpoint.bytes[room])? as usize;
            self.checkpoint.walk = Walk::new();
            self.tally(base)?;
        }
        if let Some(upstream) = &mut self.upstream {
            fetch.base = Some(base);
            upstream.progress = Progress::Loading(fetch);
            upstream.connection.inflows[SIDE].get_or_insert(Inflow::new(0));
            upstream.connection.outflows[STREAM] = (base > 0).then(Outflow::thrifty);
        }
        Ok(())
    }

    fn tally(&mut self, base: usize) -> Result<(), FileError> {
        let (start, walk) = (self.checkpoint.sums_start(), &self.checkpoint.walk);
        let (front, sums) = self.checkpoint.bytes.split_at_mut(start);
        let sums = &mut sums[walk.sums()];
        sums.fill(0);
        walk.tally(&Snapshot::open(&&front[..base])?, sums)
            .map(drop)
    }

    /// Where the roster and what follows it lie, once they have come. A walk goes on here.
    fn fetched(&mut self, fetch: Fetch, base: usize) -> Result<Option<Range<usize>>, Failure> {
        let lane = self
            .upstream
            .as_ref()
            .and_then(|it| it.connection.inflows[SIDE]);
        let (room, came) = (
            self.fetch_room(),
            base + lane.map_or(0, |it| it.end() as usize),
        );
        if fetch.transfer != Transfer::Walk {
            return Ok((came >= room.end).then_some(room));
        }
        let answers = self.checkpoint.walk.answers();
        let (start, end) = (base + answers.start, base + answers.end);
        if end + 4 > room.end {
            return Err(Failure::Patch);
        } else if !self.checkpoint.walk.is_over() {
            if came >= end {
                self.checkpoint
                    .walk
                    .descend(&self.checkpoint.bytes[start..end]);
                self.tally(base)?;
            }
            return Ok(None);
        }
        let Some(&len) = self.checkpoint.bytes[end..came].first_chunk() else {
            return Ok(None);
        };
        match u32::from_le_bytes(len) as usize {
            len if len == 0 || len > room.end - end - 4 => Err(Failure::Patch),
            len => Ok(Some(end + 4..end + 4 + len).filter(|it| came >= it.end)),
        }
    }

    /// Loads it once the stream too has reached its moment, or will not.
    fn load_parcel(
        &mut self,
        fetch: Fetch,
        parcel: Range<usize>,
        on: On<'_, R>,
    ) -> Result<(), Failure> {
        let Some(upstream) = &self.upstream else {
            return Ok(());
        };
        let has_stream = upstream.connection.inflows[STREAM].is_some_and(|it| it.end() >= fetch.at);
        if !has_stream && !upstream.overtaken {
            return Ok(());
        }
        let (roster, rest): (Roster, _) =
            postcard::take_from_bytes(&self.checkpoint.bytes[parcel.clone()])
                .map_err(|_| Failure::Fatal(End::Malformed))?;
        if !roster.is_sane() || roster.lineage.index != fetch.at {
            return Err(Failure::Fatal(End::Malformed));
        }
        let file = self.unpack(fetch, parcel.end - rest.len()..parcel.end)?;
        let snapshot = &self.checkpoint.bytes[file];
        let loaded = self.replica.load(&Snapshot::open(&snapshot)?);
        self.sound &= !matches!(loaded, Err(FileError::Leaf { .. }));
        loaded?;
        let peer = fetch.peer;
        if self.me.replace(peer).is_none() {
            on(Event::Entered {
                peer,
                afresh: self.roster.lineage.index > 0,
            });
        }
        if let Some(report) = self
            .casebook
            .report::<R>(&self.watchdog, roster.tick, snapshot)
        {
            on(Event::Report(&report));
        }
        self.casebook.begin(snapshot, roster.tick);
        on(Event::Loaded {
            tick: roster.tick,
            snapshot,
        });
        self.stats.repairs += u64::from(self.watchdog.agree_at(roster.tick));
        self.stats.loads += 1;
        (self.roster, self.sound, self.patch_failed) = (roster, has_stream, false);
        self.log.truncate(fetch.at);
        if let Some(upstream) = &mut self.upstream {
            upstream.progress = Progress::CatchingUp(fetch.until);
            upstream.connection.outflows[STREAM] = None;
        }
        self.settle(on);
        Ok(())
    }

    /// Where the snapshot lies that `bytes` are, or make of this peer's base.
    fn unpack(&mut self, fetch: Fetch, bytes: Range<usize>) -> Result<Range<usize>, FileError> {
        let (front, mut free) = self.checkpoint.bytes.split_at_mut(bytes.end);
        let (walk, walked) = (&self.checkpoint.walk, fetch.transfer == Transfer::Walk);
        let base = match fetch.transfer {
            Transfer::Whole(_) => return Ok(bytes),
            Transfer::Level(_) => self.level.map_or(&[][..], |(file, _)| file),
            Transfer::Walk => &front[..fetch.base.unwrap_or(0)],
        };
        let changed = &|leaf| walked && walk.is_changed(leaf);
        let len = patch::apply(
            &Snapshot::open(&base)?,
            changed,
            &front[bytes.clone()],
            &mut free,
        )?;
        Ok(bytes.end..bytes.end + len as usize)
    }
}
