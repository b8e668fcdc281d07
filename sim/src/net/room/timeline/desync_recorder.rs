//! What a follower keeps so that it can report a desync: a state that was agreed, the steps since,
//! and a trail of each tick's hashes.

use rubblestep_core::Snapshot;
use rubblestep_core::store::Slice;

use super::desync_detector::DesyncDetector;
use crate::net::report::{TRAIL_BYTES, write_trail};
use crate::net::{Config, Replica, Report, Step};

/// A full window of predictions, and twice as many ticks again since the last agreeing hash.
const TRAIL_TICKS: u64 = 192;
/// A later start is saved when the first is this many ticks old, or the steps fill half their space.
const START_TICKS: u64 = 600;

/// A snapshot file's length and tick, and how many bytes of steps came before it.
#[derive(Clone, Copy, Default)]
struct SavedState {
    len: usize,
    tick: u64,
    steps: usize,
}

rubblestep_core::carved! {
    /// `enabled` is 1 or 0. With 0 it takes no memory and keeps nothing.
    pub struct DesyncRecorder<'a>(config: &Config, enabled: u32) {
        /// Holds `start`.
        start_file: Slice<'a, u8> = (enabled * config.snapshot_bytes),
        /// Holds `next_start` or `ours`.
        spare_file: Slice<'a, u8> = (enabled * config.snapshot_bytes),
        steps: Slice<'a, u8> = (enabled * config.capacity.log_bytes),
        trail: Slice<'a, u8> = (enabled * TRAIL_TICKS as u32 * TRAIL_BYTES as u32),
        ..
        /// The state from which the steps can be replayed.
        start: Option<SavedState>,
        /// A later state, which becomes the start once a hash after it agrees.
        next_start: Option<SavedState>,
        /// The state that has desynced.
        ours: Option<SavedState>,
        steps_len: usize,
        /// The latest tick in the trail.
        trail_end: u64,
    }
}

impl DesyncRecorder<'_> {
    fn is_enabled(&self) -> bool {
        !self.trail.is_empty()
    }

    /// Starts again from the owner's `snapshot`.
    pub fn begin(&mut self, snapshot: &[u8], tick: u64) {
        let (len, steps) = (snapshot.len(), 0);
        self.start = self.start_file.get_mut(..len).map(|file| {
            file.copy_from_slice(snapshot);
            SavedState { len, tick, steps }
        });
        (self.next_start, self.ours, self.steps_len, self.trail_end) = (None, None, 0, tick);
    }

    pub fn note_step(&mut self, step: Step<'_>) {
        match step.encode(&mut self.steps[self.steps_len..]) {
            Ok(bytes) => self.steps_len += bytes.len(),
            Err(_) => (self.start, self.next_start, self.steps_len) = (None, None, 0),
        }
    }

    pub fn note_tick(&mut self, replica: &mut impl Replica, tick: u64) {
        if self.is_enabled() {
            let at = (tick % TRAIL_TICKS) as usize * TRAIL_BYTES;
            write_trail(replica, &mut self.trail[at..at + TRAIL_BYTES]);
            self.trail_end = self.trail_end.max(tick);
        }
    }

    /// A state that does not fit is kept as an empty file, so that it is not tried on every update.
    fn save(&mut self, replica: &mut impl Replica, tick: u64) -> Option<SavedState> {
        let saved = Snapshot::save(replica, &mut &mut self.spare_file[..]);
        let (len, steps) = (saved.unwrap_or(0) as usize, self.steps_len);
        Some(SavedState { len, tick, steps })
    }

    pub fn wants_start(&self, tick: u64) -> bool {
        let is_crowded = self.steps_len > self.steps.len() / 2;
        let is_old = |start: SavedState| tick - start.tick > START_TICKS || is_crowded;
        self.is_enabled() && self.next_start.is_none() && self.start.is_none_or(is_old)
    }

    pub fn save_start(&mut self, replica: &mut impl Replica, tick: u64) {
        self.next_start = self.save(replica, tick);
    }

    pub fn note_agreement(&mut self, tick: u64) {
        if let Some(next) = self.next_start.take_if(|next| next.tick < tick) {
            core::mem::swap(&mut self.start_file, &mut self.spare_file);
            self.steps.copy_within(next.steps..self.steps_len, 0);
            (self.start, self.steps_len) = (Some(next), self.steps_len - next.steps);
        }
    }

    pub fn save_ours(&mut self, replica: &mut impl Replica, tick: u64) {
        if self.is_enabled() {
            (self.next_start, self.ours) = (None, self.save(replica, tick));
        }
    }

    /// The report of the desync that the snapshot `theirs` repairs, if there is one. This reorders
    /// the trail, so `begin` must follow.
    pub fn report<'r>(
        &'r mut self,
        game: u64,
        detector: &DesyncDetector,
        tick: u64,
        theirs: &'r [u8],
    ) -> Option<Report<'r>> {
        let (agreed, differs) = (
            detector.agreed,
            detector.differs.filter(|_| self.is_enabled())?,
        );
        let trail_tick = (agreed + 1).max((self.trail_end + 1).saturating_sub(TRAIL_TICKS));
        (self.trail).rotate_left((trail_tick % TRAIL_TICKS) as usize * TRAIL_BYTES);
        let trail_ticks = (differs + 1).saturating_sub(trail_tick).min(TRAIL_TICKS);
        let (start, ours) = (
            self.start.unwrap_or_default(),
            self.ours.filter(|it| it.tick == tick),
        );
        Some(Report {
            game,
            start_tick: start.tick,
            agreed,
            trail_tick,
            differs,
            tick,
            start: &self.start_file[..start.len],
            steps: &self.steps[..self.steps_len],
            trail: &self.trail[..trail_ticks as usize * TRAIL_BYTES],
            ours: &self.spare_file[..ours.map_or(0, |ours| ours.len)],
            theirs,
        })
    }
}
