//! The owner's checkpoint, and supplying a guest from it: whole, as its difference from the level,
//! or as what a walk finds the guest to lack.

use core::ops::Range;

use rubblestep_core::file::FileError;
use rubblestep_core::store::Slice;
use rubblestep_core::{Snapshot, patch};
use rubblestep_hal::Micros;

use super::own::Guest;
use super::{On, Room};
use crate::net::entry::RECORD_BYTES;
use crate::net::transport::{Base, Inflow, Outflow, Refusal, SIDE, STREAM, Transfer};
use crate::net::walk::{ALL_ANSWERS_BYTES, ALL_SUMS_BYTES, Walk};
use crate::net::{Address, Departure, Replica};

/// A smaller checkpoint is cheaper to send than to walk.
const WORTH_WALKING: usize = 1536;
/// Making a longer patch would hold the owner up for too long.
const MAX_PATCH_BYTES: usize = 128 * 1024;
/// What a walk needs beside the snapshots and the patch.
pub const WALK_BYTES: usize = ALL_SUMS_BYTES + ALL_ANSWERS_BYTES + 4;

/// The roster and then a snapshot file, of one moment between frames. After those come patches,
/// and at the very end a walk's sums. A follower fetches into the same bytes.
pub struct Checkpoint<'a> {
    pub bytes: Slice<'a, u8>,
    snapshot: Range<usize>,
    /// Where the roster and the patch from the level end, once that has been tried.
    level_end: Option<usize>,
    /// That moment, and how far back from it a joiner needs the stream.
    pub index: u64,
    pub from: u64,
    pub walk: Walk,
}

/// The part of the checkpoint's bytes that a guest is being sent.
#[derive(Clone, Debug, Default)]
pub struct Supply {
    pub bytes: Range<usize>,
    /// While a walk may yet add to them: when its time is up.
    pub walking: Option<Micros>,
}

impl<'a> Checkpoint<'a> {
    pub fn new(bytes: Slice<'a, u8>) -> Self {
        Self {
            bytes,
            snapshot: 0..0,
            level_end: None,
            index: 0,
            from: 0,
            walk: Walk::new(),
        }
    }

    pub fn sums_start(&self) -> usize {
        self.bytes.len() - ALL_SUMS_BYTES
    }

    fn free_start(&self) -> usize {
        self.level_end.unwrap_or(self.snapshot.end)
    }

    /// Puts the roster at `start` and a patch after it, and gives their length.
    fn put_patch(
        &mut self,
        start: usize,
        make: impl FnOnce(&Snapshot<'_>, &Walk, &mut [u8]) -> Result<usize, FileError>,
    ) -> Option<usize> {
        let (front, free) = self.bytes.split_at_mut_checked(start)?;
        let (roster, out) = free.split_at_mut_checked(self.snapshot.start)?;
        roster.copy_from_slice(&front[..self.snapshot.start]);
        let (file, most) = (
            &front[self.snapshot.clone()],
            out.len().min(MAX_PATCH_BYTES),
        );
        let len = make(&Snapshot::open(&file).ok()?, &self.walk, &mut out[..most]).ok()?;
        Some(roster.len() + len)
    }

    fn patch_from_level(&mut self, level: &[u8]) -> Option<Range<usize>> {
        let start = self.snapshot.end;
        if self.level_end.is_none() {
            let len = self.put_patch(start, |target, _, out| {
                patch::between(&Snapshot::open(&level)?, target, out)
            });
            self.level_end = Some(start + len.filter(|&len| len < start).unwrap_or(0));
        }
        Some(start..self.level_end?).filter(|bytes| !bytes.is_empty())
    }

    /// Answers the round that has come. After the last come the patch's length, or 0 if there is
    /// none to be had, and the patch.
    fn answer(&mut self, supply: &mut Supply) -> Result<(), FileError> {
        let sums_start = self.sums_start();
        let (front, sums) = self.bytes.split_at_mut(sums_start);
        let (front, answers) = front.split_at_mut(supply.bytes.start);
        let (file, round) = (
            &front[self.snapshot.clone()],
            (self.walk.sums(), self.walk.answers()),
        );
        supply.bytes.end = supply.bytes.start + round.1.end;
        self.walk.answer(
            &Snapshot::open(&file)?,
            &mut sums[round.0],
            &mut answers[round.1],
        )?;
        if self.walk.is_over() {
            let start = supply.bytes.end + 4;
            let len = self.put_patch(start, |target, walk, out| {
                patch::of_changed(target, &|leaf| walk.is_changed(leaf), out)
            });
            let len = len.unwrap_or(0);
            self.bytes[start - 4..start].copy_from_slice(&(len as u32).to_le_bytes());
            (supply.bytes.end, supply.walking) = (start + len, None);
        }
        Ok(())
    }
}

impl<A> Guest<A> {
    /// Whether it is still to be sent some of the checkpoint.
    pub(super) fn is_loading(&self) -> bool {
        let lane = self.connection.outflows[SIDE].as_ref();
        lane.is_some_and(|lane| {
            self.supply.walking.is_some() || lane.delivered() < self.supply.bytes.len() as u64
        })
    }

    /// One that is not playing is in no hurry for the stream.
    pub(super) fn spare_while_loading(&mut self) {
        let is_loading = self.is_loading();
        if let Some(stream) = &mut self.connection.outflows[STREAM] {
            stream.set_thrifty(is_loading);
        }
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// Whether this peer is sending the state to another. A game may wait for that before it starts.
    pub fn is_sending_state(&self) -> bool {
        self.guests.iter().flatten().any(Guest::is_loading)
    }

    /// Begins to send `guest` a checkpoint that is no earlier than `index`, unless it must wait for
    /// others to finish with the one that there is.
    pub(super) fn supply(
        &mut self,
        guest: &mut Guest<A>,
        index: u64,
        on: On<'_, R>,
    ) -> Result<Option<Transfer>, Refusal> {
        let mut others = self.guests.iter().flatten().filter(|it| it.is_loading());
        let walked = others.any(|it| it.connection.inflows[STREAM].is_some());
        if (walked && guest.claim.base != Base::Nothing) || !self.pin_checkpoint(index, on)? {
            return Ok(None);
        }
        let checkpoint = &mut self.checkpoint;
        let (len, free) = (checkpoint.snapshot.end, checkpoint.free_start());
        let level = self
            .level
            .filter(|(_, hash)| guest.claim.base == Base::Level(*hash));
        let (transfer, bytes);
        if let Some(patch) = level.and_then(|(file, _)| checkpoint.patch_from_level(file)) {
            (transfer, bytes) = (Transfer::Level(patch.len() as u32), patch);
        } else if guest.claim.base == Base::Own
            && len > WORTH_WALKING
            && free + WALK_BYTES <= checkpoint.bytes.len()
        {
            (transfer, bytes, checkpoint.walk) = (Transfer::Walk, free..free, Walk::new());
            guest.connection.inflows[STREAM] = Some(Inflow::new(0));
        } else {
            (transfer, bytes) = (Transfer::Whole(len as u32), 0..len);
        }
        let walking =
            (transfer == Transfer::Walk).then(|| self.now + Micros(self.config.timeout.0 * 4));
        (guest.supply, guest.connection.outflows[SIDE]) =
            (Supply { bytes, walking }, Some(Outflow::thrifty()));
        Ok(Some(transfer))
    }

    pub(super) fn serve_walk(&mut self) {
        for guest in self
            .guests
            .iter_mut()
            .flatten()
            .filter(|it| it.is_loading())
        {
            let (Some(deadline), Some(sums)) =
                (guest.supply.walking, guest.connection.inflows[STREAM])
            else {
                continue;
            };
            let has_come = sums.end() >= self.checkpoint.walk.sums().end as u64;
            if self.now > deadline
                || (has_come && self.checkpoint.answer(&mut guest.supply).is_err())
            {
                guest.doomed = Some(Departure::TooSlow);
            }
        }
    }

    /// Whether there is now a checkpoint that is no earlier than `index`.
    fn pin_checkpoint(&mut self, index: u64, on: On<'_, R>) -> Result<bool, Refusal> {
        if self.is_sending_state() {
            let recent = self.log.end - self.checkpoint.from <= self.log.half() * 3 / 4;
            return Ok(recent && self.checkpoint.index >= index);
        } else if !self.order_output(on) {
            return Ok(false);
        }
        for guest in self.guests.iter_mut().flatten() {
            guest.connection.outflows[SIDE] = None;
        }
        self.close_frame(on);
        (self.checkpoint.index, self.checkpoint.from) = (self.log.end, self.needed_from());
        self.checkpoint.level_end = None;
        self.checkpoint.snapshot = self.save_checkpoint().ok_or(Refusal::StateTooLarge)?;
        Ok(true)
    }

    /// A joiner needs the pieces of unfinished actions, and what a slower member would ask of it
    /// in a handover. That member may hold part of a frame, hence the margin.
    fn needed_from(&self) -> u64 {
        let slowest = self
            .guests
            .iter()
            .flatten()
            .filter_map(Guest::delivered)
            .min();
        let needs = self.roster.members().filter_map(|member| member.large_from);
        let needs = needs.chain(slowest.map(|at| at.saturating_sub(RECORD_BYTES as u64)));
        let furthest = self
            .log
            .end
            .saturating_sub(self.log.half() / 2)
            .max(self.log.base);
        needs.fold(self.log.end, u64::min).max(furthest)
    }

    fn save_checkpoint(&mut self) -> Option<Range<usize>> {
        let bytes = &mut self.checkpoint.bytes;
        let head = postcard::to_slice(&self.roster, bytes).ok()?.len();
        let len = Snapshot::save(&mut self.replica, &mut &mut bytes[head..]).ok()?;
        Some(head..head + len as usize)
    }
}
