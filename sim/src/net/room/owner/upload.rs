//! The owner's checkpoint: the roster and the state at one moment between frames. Guests are sent
//! it whole, as a patch to the level, or as a patch that a Merkle diff works out.
//!
//! An upload lays the transfer buffer out in this order:
//!
//! | Part | Holds |
//! |---|---|
//! | before `snapshot` | the roster |
//! | `snapshot` | the state, as a snapshot file |
//! | `level_patch` | the roster again, and a patch to the level |
//! | the rest | one diff's answers, a length, the roster again, and that guest's patch |

use core::ops::Range;

use rubblestep_core::file::FileError;
use rubblestep_core::{Snapshot, patch};
use rubblestep_hal::Micros;

use crate::net::merkle::{DIFF_BYTES, MerkleDiff};
use crate::net::message::{CHECKPOINT, PatchBase, SUMS, Transfer};
use crate::net::ring::RECORD_BYTES;
use crate::net::room::Peer;
use crate::net::room::guests::Guest;
use crate::net::room::timeline::Log;
use crate::net::room::transfer::TransferBuffer;
use crate::net::{Address, Departure, Replica};

/// A smaller checkpoint is cheaper to send than to diff.
const WORTH_DIFFING: usize = 1536;
/// Making a longer patch would hold the owner up for too long.
const MAX_PATCH_BYTES: usize = 128 * 1024;

#[derive(Default)]
pub struct Upload {
    /// The checkpoint's offset in the stream, and the one from which a joiner needs the stream.
    pub at: u64,
    pub from: u64,
    snapshot: Range<usize>,
    /// Made for the first guest that has the level. It is empty if it would save nothing.
    level_patch: Option<Range<usize>>,
    diff: MerkleDiff,
}

impl Upload {
    /// Saves a new checkpoint over the last, if it fits.
    pub fn save<R: Replica, A: Address>(peer: &mut Peer<R, A>) -> Option<Self> {
        (peer.guests.iter_mut()).for_each(|it| it.connection.send_from(CHECKPOINT, None));
        let (bytes, timeline) = (&mut peer.transfer.bytes, &mut peer.timeline);
        let head = postcard::to_slice(&timeline.roster, bytes).ok()?.len();
        let len = Snapshot::save(&mut timeline.replica, &mut &mut bytes[head..]).ok()?;
        // A joiner needs the pieces of unfinished large actions, and what a slower member would ask
        // of it in a host migration. That member may hold part of a frame, hence the margin.
        let (log, slowest) = (
            &timeline.log,
            peer.guests.iter().filter_map(Guest::acked).min(),
        );
        let needs = timeline.roster.members().filter_map(|it| it.large_from);
        let needs = needs.chain(slowest.map(|at| at.saturating_sub(RECORD_BYTES as u64)));
        let furthest = log.end.saturating_sub(log.half() / 2).max(log.base);
        Some(Self {
            at: log.end,
            from: needs.fold(log.end, u64::min).max(furthest),
            snapshot: head..head + len as usize,
            ..Self::default()
        })
    }

    /// Whether a guest whose stream reaches `index` can share this checkpoint, with time to load it.
    pub fn serves(&self, log: &Log<'_>, index: u64) -> bool {
        log.end - self.from <= log.half() * 3 / 4 && self.at >= index
    }

    /// Starts to send the guest in `place` the shortest form that it can use.
    pub fn start<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        place: usize,
    ) -> Transfer {
        let (guest, buffer) = (peer.guests.at(place), &mut peer.transfer);
        let (base, len) = (guest.request.base, self.snapshot.end);
        let free = self.level_patch.as_ref().map_or(len, |it| it.end);
        let level = buffer.level.filter(|it| base == PatchBase::Level(it.1));
        let can_diff = len > WORTH_DIFFING && free + DIFF_BYTES <= buffer.bytes.len();
        let transfer;
        (transfer, guest.upload) = match level.and_then(|it| self.patch_level(buffer, it.0)) {
            Some(patch) => (Transfer::Level(patch.len() as u32), patch),
            None if base == PatchBase::Own && can_diff => (Transfer::Diff, free..free),
            None => (Transfer::Whole(len as u32), 0..len),
        };
        if transfer == Transfer::Diff {
            self.diff = MerkleDiff::default();
            guest.diff_deadline = Some(peer.now + Micros(peer.config.timeout.0 * 4));
            guest.connection.receive_from(SUMS, Some(0));
        }
        guest.connection.send_from(CHECKPOINT, Some(0));
        guest.connection.set_bulk(CHECKPOINT, true);
        transfer
    }

    fn patch_level(
        &mut self,
        buffer: &mut TransferBuffer<'_>,
        level: &[u8],
    ) -> Option<Range<usize>> {
        let start = self.snapshot.end;
        if self.level_patch.is_none() {
            let len = self.put_patch(&mut buffer.bytes, start, |target, out| {
                patch::between(&Snapshot::open(&level)?, target, out)
            });
            self.level_patch = Some(start..start + len.filter(|&len| len < start).unwrap_or(0));
        }
        self.level_patch.clone().filter(|it| !it.is_empty())
    }

    /// Puts the roster at `start` and a patch after it, and gives their length if they fit.
    fn put_patch(
        &self,
        bytes: &mut [u8],
        start: usize,
        make: impl FnOnce(&Snapshot<'_>, &mut [u8]) -> Result<usize, FileError>,
    ) -> Option<usize> {
        let (front, free) = bytes.split_at_mut_checked(start)?;
        let (roster, out) = free.split_at_mut_checked(self.snapshot.start)?;
        roster.copy_from_slice(&front[..self.snapshot.start]);
        let (file, most) = (
            &front[self.snapshot.clone()],
            out.len().min(MAX_PATCH_BYTES),
        );
        let len = Snapshot::open(&file).and_then(|target| make(&target, &mut out[..most]));
        Some(roster.len() + len.ok()?)
    }

    /// Answers a round of the diff once its sums have arrived.
    pub fn serve_diff<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>) {
        for guest in peer.guests.iter_mut().filter(|it| it.is_downloading()) {
            let has_sums = guest.connection.received(SUMS) >= Some(self.diff.sums().end as u64);
            if let Some(deadline) = guest.diff_deadline
                && (peer.now > deadline
                    || (has_sums && self.answer(&mut peer.transfer, guest).is_err()))
            {
                guest.kicked = Some(Departure::TooSlow);
            }
        }
    }

    /// After the last round come the patch's length, or 0 if it is too long, and the patch.
    fn answer<A>(
        &mut self,
        buffer: &mut TransferBuffer<'_>,
        guest: &mut Guest<A>,
    ) -> Result<(), FileError> {
        let ((front, sums), base) = (buffer.split_sums(), guest.upload.start);
        let (front, reply) = front.split_at_mut(base);
        let (sums, answers) = (&mut sums[self.diff.sums()], self.diff.answers());
        guest.upload.end = base + answers.end;
        let file = &front[self.snapshot.clone()];
        (self.diff).answer(&Snapshot::open(&file)?, sums, &mut reply[answers])?;
        if self.diff.is_over() {
            let length = self.diff.patch_length();
            let len = self.put_patch(&mut buffer.bytes, base + length.end, |target, out| {
                patch::of_changed(target, &|leaf| self.diff.is_changed(leaf), out)
            });
            let len = len.unwrap_or(0);
            (guest.upload.end, guest.diff_deadline) = (base + length.end + len, None);
            buffer.bytes[base..][length].copy_from_slice(&(len as u32).to_le_bytes());
        }
        Ok(())
    }
}
