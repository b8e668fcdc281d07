//! Fetching the owner's checkpoint and loading it.
//!
//! A download lays the transfer buffer out in this order:
//!
//! | Part | Holds |
//! |---|---|
//! | before `incoming` | in a Merkle diff, a snapshot of the follower's own state |
//! | `incoming` | in a diff, the owner's answers and a length; then the roster, and a snapshot or patch |
//! | after a patch | the snapshot that it makes |

use core::ops::Range;

use rubblestep_core::file::FileError;
use rubblestep_core::{Snapshot, patch};

use crate::net::merkle::MerkleDiff;
use crate::net::message::{CHECKPOINT, Connection, STREAM, SUMS, Transfer, Welcome};
use crate::net::room::transfer::TransferBuffer;
use crate::net::room::{On, Peer};
use crate::net::roster::Roster;
use crate::net::transport::SendBuffer;
use crate::net::{PeerId, Replica};

pub struct Download {
    /// Who this peer is once it has loaded.
    me: PeerId,
    /// The checkpoint's offset in the stream.
    pub at: u64,
    /// The offset at which the follower will have caught up.
    pub until: u64,
    transfer: Transfer,
    pub incoming: Range<usize>,
    /// The follower has applied all that it can of the stream, so its state no longer changes.
    started: bool,
    diff: MerkleDiff,
}

pub enum DownloadError {
    /// A whole snapshot may yet do.
    Patch,
    Fatal,
}

impl From<FileError> for DownloadError {
    fn from(_: FileError) -> Self {
        Self::Patch
    }
}

impl Download {
    pub fn new(
        welcome: &Welcome,
        at: u64,
        transfer: Transfer,
        connection: &mut Connection,
    ) -> Self {
        let mut incoming = 0..0;
        if let Transfer::Whole(len) | Transfer::Level(len) = transfer {
            incoming.end = len as usize;
            connection.receive_from(CHECKPOINT, Some(0));
        }
        Self {
            me: welcome.peer,
            at,
            until: welcome.until,
            transfer,
            incoming,
            started: false,
            diff: MerkleDiff::default(),
        }
    }

    /// The sums of every round of the diff so far.
    pub fn sums<'b>(&self, buffer: &'b mut TransferBuffer<'_>) -> SendBuffer<'b> {
        SendBuffer::of(&buffer.split_sums().1[..self.diff.sums().end])
    }

    /// Says whether the checkpoint has been loaded. That waits for the stream to reach it too,
    /// unless the follower is `overtaken` and the stream never will.
    #[inline(never)]
    pub fn advance<R: Replica, A>(
        &mut self,
        peer: &mut Peer<R, A>,
        connection: &mut Connection,
        overtaken: bool,
        on: On<R>,
    ) -> Result<bool, DownloadError> {
        if peer.timeline.is_valid() && peer.timeline.index() < self.at {
            return Ok(false);
        } else if !core::mem::replace(&mut self.started, true) {
            return self.start(peer, connection, on).map(|()| false);
        }
        let arrived = self.incoming.start + connection.received(CHECKPOINT).unwrap_or(0) as usize;
        let payload = match self.transfer {
            Transfer::Diff => self.continue_diff(&mut peer.transfer, arrived)?,
            _ => Some(self.incoming.clone()),
        };
        let has_stream = connection.received(STREAM) >= Some(self.at);
        let Some(payload) = payload.filter(|it| arrived >= it.end && (has_stream || overtaken))
        else {
            return Ok(false);
        };
        match self.load(peer, payload, has_stream, on) {
            Err(_) if matches!(self.transfer, Transfer::Whole(_)) => Err(DownloadError::Fatal),
            loaded => loaded
                .map(|()| connection.send_from(SUMS, None))
                .and(Ok(true)),
        }
    }

    fn start<R: Replica, A>(
        &mut self,
        peer: &mut Peer<R, A>,
        connection: &mut Connection,
        on: On<R>,
    ) -> Result<(), DownloadError> {
        peer.timeline.rewind(on);
        peer.timeline.save_desynced_state();
        if self.transfer == Transfer::Diff {
            let (front, _) = peer.transfer.split_sums();
            let end = front.len();
            let own = Snapshot::save(&mut peer.timeline.replica, &mut &mut front[..end - 1])?;
            self.incoming = own as usize..end;
            self.write_sums(&mut peer.transfer)?;
            connection.receive_from(CHECKPOINT, Some(0));
            connection.send_from(SUMS, Some(0));
            connection.set_bulk(SUMS, true);
        }
        Ok(())
    }

    fn write_sums(&self, buffer: &mut TransferBuffer<'_>) -> Result<(), FileError> {
        let (front, sums) = buffer.split_sums();
        let (own, sums) = (&front[..self.incoming.start], &mut sums[self.diff.sums()]);
        sums.fill(0);
        self.diff.mix(&Snapshot::open(&own)?, sums).map(drop)
    }

    /// Starts the next round once this one's answers have arrived. After the last, it gives where
    /// the roster and the patch will lie.
    fn continue_diff(
        &mut self,
        buffer: &mut TransferBuffer<'_>,
        arrived: usize,
    ) -> Result<Option<Range<usize>>, DownloadError> {
        let (base, length) = (self.incoming.start, self.diff.patch_length());
        let received = &buffer.bytes[base..arrived];
        let space = self.incoming.len().checked_sub(length.end);
        let (space, start) = (space.ok_or(DownloadError::Patch)?, base + length.end);
        if !self.diff.is_over() {
            if let Some(answers) = received.get(self.diff.answers()) {
                self.diff.descend(answers);
                self.write_sums(buffer)?;
            }
            return Ok(None);
        }
        let len = received.get(length).and_then(<[u8]>::first_chunk);
        match len.map(|len| u32::from_le_bytes(*len) as usize) {
            Some(len) if len == 0 || len > space => Err(DownloadError::Patch),
            len => Ok(len.map(|len| start..start + len)),
        }
    }

    fn load<R: Replica, A>(
        &self,
        peer: &mut Peer<R, A>,
        payload: Range<usize>,
        has_stream: bool,
        on: On<R>,
    ) -> Result<(), DownloadError> {
        let (front, free) = peer.transfer.bytes.split_at_mut(payload.end);
        let (roster, mut snapshot) = postcard::take_from_bytes::<Roster>(&front[payload])
            .ok()
            .filter(|(roster, _)| roster.is_sane() && roster.lineage.index == self.at)
            .ok_or(DownloadError::Fatal)?;
        let base = match self.transfer {
            Transfer::Whole(_) => None,
            Transfer::Level(_) => Some(peer.transfer.level.unwrap_or_default().0),
            Transfer::Diff => Some(&front[..self.incoming.start]),
        };
        if let Some(base) = base {
            let changed = &|leaf| self.diff.is_changed(leaf);
            let len = patch::apply(&Snapshot::open(&base)?, changed, snapshot, &mut &mut *free)?;
            snapshot = &free[..len as usize];
        }
        Ok(peer
            .timeline
            .load(self.me, &roster, snapshot, has_stream, on)?)
    }
}
