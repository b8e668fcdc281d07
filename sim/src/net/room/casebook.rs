//! What a follower keeps so that it can report a desync: a state that was agreed, the steps since,
//! and a trail of each tick's hashes.

use rubblestep_core::Snapshot;
use rubblestep_core::store::{Arena, Slice};

use super::watchdog::Watchdog;
use crate::net::report::{TRAIL_BYTES, game_of, write_trail};
use crate::net::{Config, Replica, Report, Step};

/// A full window, and twice as many again since the last agreeing hash.
const TRAIL_TICKS: u64 = 192;
/// A later state is taken to start from when the first is this old, or half the steps' room is used.
const START_TICKS: u64 = 600;

/// A snapshot file, and how many bytes of steps came before it.
#[derive(Clone, Copy)]
struct Saved {
    len: usize,
    tick: u64,
    steps: usize,
}

pub struct Casebook<'a> {
    files: [Slice<'a, u8>; 2],
    /// What the first file holds.
    start: Option<Saved>,
    /// What the second does: the next start, once a later hash agrees, or the state that differs.
    next: Option<Saved>,
    ours: Option<Saved>,
    steps: Slice<'a, u8>,
    steps_len: usize,
    trail: Slice<'a, u8>,
    /// The latest tick in the trail.
    trail_end: u64,
}

impl<'a> Casebook<'a> {
    const fn sizes(config: &Config) -> [u32; 3] {
        match config.reports {
            true => [
                config.snapshot_bytes,
                config.capacity.log_bytes,
                TRAIL_TICKS as u32 * TRAIL_BYTES as u32,
            ],
            false => [0; 3],
        }
    }

    pub const fn bytes(config: &Config) -> u64 {
        let [file, steps, trail] = Self::sizes(config);
        2 * Slice::<u8>::bytes(file) + Slice::<u8>::bytes(steps) + Slice::<u8>::bytes(trail)
    }

    pub fn carve(arena: &mut Arena<'a>, config: &Config) -> Self {
        let [file, steps, trail] = Self::sizes(config);
        let [first, second, steps, trail] =
            [file, file, steps, trail].map(|len| Slice::carve(arena, len));
        Self {
            files: [first, second],
            start: None,
            next: None,
            ours: None,
            steps,
            steps_len: 0,
            trail,
            trail_end: 0,
        }
    }

    fn is_kept(&self) -> bool {
        !self.trail.is_empty()
    }

    /// Starts again from the owner's `snapshot`.
    pub fn begin(&mut self, snapshot: &[u8], tick: u64) {
        let file = self.files[0].get_mut(..snapshot.len());
        self.start = file.map(|file| {
            file.copy_from_slice(snapshot);
            Saved {
                len: file.len(),
                tick,
                steps: 0,
            }
        });
        (self.next, self.ours, self.steps_len, self.trail_end) = (None, None, 0, tick);
    }

    pub fn note_step(&mut self, step: Step<'_>) {
        match step.encode(&mut self.steps[self.steps_len..]) {
            Ok(bytes) => self.steps_len += bytes.len(),
            Err(_) => (self.start, self.next, self.steps_len) = (None, None, 0),
        }
    }

    pub fn note_tick(&mut self, replica: &mut impl Replica, tick: u64) {
        if self.is_kept() {
            let at = (tick % TRAIL_TICKS) as usize * TRAIL_BYTES;
            write_trail(replica, &mut self.trail[at..at + TRAIL_BYTES]);
            self.trail_end = self.trail_end.max(tick);
        }
    }

    fn save(&mut self, replica: &mut impl Replica, tick: u64) -> Option<Saved> {
        let len = Snapshot::save(replica, &mut &mut self.files[1][..]).ok()? as usize;
        Some(Saved {
            len,
            tick,
            steps: self.steps_len,
        })
    }

    pub fn wants_start(&self, tick: u64) -> bool {
        let is_old =
            |start: Saved| tick - start.tick > START_TICKS || self.steps_len > self.steps.len() / 2;
        self.is_kept() && self.next.is_none() && self.start.is_none_or(is_old)
    }

    /// A state that does not fit is noted as an empty file, so as not to be tried on every update.
    pub fn note_start(&mut self, replica: &mut impl Replica, tick: u64) {
        self.next = self.save(replica, tick).or(Some(Saved {
            len: 0,
            tick,
            steps: self.steps_len,
        }));
    }

    pub fn note_agreement(&mut self, tick: u64) {
        if let Some(next) = self.next.take_if(|next| next.tick < tick) {
            self.files.swap(0, 1);
            self.steps.copy_within(next.steps..self.steps_len, 0);
            (self.start, self.steps_len) = (Some(next), self.steps_len - next.steps);
        }
    }

    pub fn note_ours(&mut self, replica: &mut impl Replica, tick: u64) {
        if self.is_kept() {
            (self.next, self.ours) = (None, self.save(replica, tick));
        }
    }

    /// The report of the desync that `theirs` is about to mend, if there is one. It uses the trail up.
    pub fn report<'r, R: Replica>(
        &'r mut self,
        watchdog: &Watchdog,
        tick: u64,
        theirs: &'r [u8],
    ) -> Option<Report<'r>> {
        let differs = watchdog.differs.filter(|_| self.is_kept())?;
        let trail_tick =
            (watchdog.agreed + 1).max((self.trail_end + 1).saturating_sub(TRAIL_TICKS));
        self.trail
            .rotate_left((trail_tick % TRAIL_TICKS) as usize * TRAIL_BYTES);
        let trail_ticks = (differs + 1).saturating_sub(trail_tick).min(TRAIL_TICKS);
        let ours = self.ours.filter(|ours| ours.tick == tick);
        Some(Report {
            game: game_of::<R>(),
            start_tick: self.start.map_or(0, |start| start.tick),
            agreed: watchdog.agreed,
            trail_tick,
            differs,
            tick,
            start: &self.files[0][..self.start.map_or(0, |start| start.len)],
            steps: &self.steps[..self.steps_len],
            trail: &self.trail[..trail_ticks as usize * TRAIL_BYTES],
            ours: &self.files[1][..ours.map_or(0, |ours| ours.len)],
            theirs,
        })
    }
}
