//! What the journal adds to a tick of the moving pile.

use std::hint::black_box;

use anyhow::{Context, Result, ensure};
use rubblestep::World;
use rubblestep_speed::pile::{self, MOVING, whole};

use crate::measure::{percentile, timed};

/// Where a world lies in memory moves its ticks by about as much as the journal does, so several
/// pairs are made.
const PAIRS: usize = 5;

/// In seconds a tick.
pub struct Journalling {
    /// A tick with a journal, less the same tick without: the median of all such differences.
    pub added: f64,
    /// One plain copy of as many bytes.
    pub copy: f64,
    pub bytes: u64,
}

impl Journalling {
    pub fn measure(size: [u16; 2]) -> Result<Self> {
        let (mut added, mut bytes) = (Vec::new(), Vec::new());
        let limits = pile::limits(size);
        for _ in 0..PAIRS {
            let mut bare = limits;
            bare.journal_bytes = 0;
            let mut worlds = [
                pile::build(&limits, size, false)?,
                pile::build(&bare, size, false)?,
            ];
            for tick in 1..=*MOVING.end() {
                let (difference, written) = tick_both(&mut worlds, tick as usize % 2)?;
                if MOVING.contains(&tick) {
                    added.push(difference);
                    bytes.push(written as f64);
                }
            }
            let [with, without] = worlds.each_mut().map(World::state_hash);
            ensure!(with == without, "the journal changed the result");
        }
        let bytes = percentile(bytes, 50) as u64;
        Ok(Self {
            added: percentile(added, 50),
            copy: copy(bytes as usize, limits.journal_bytes as usize),
            bytes,
        })
    }

    /// A small difference of large times is noisy, and must not come out in our favour.
    pub fn charged(&self) -> f64 {
        self.added.max(self.copy)
    }
}

/// How much longer the world with a journal took, and the bytes that it wrote there.
fn tick_both(worlds: &mut [World<'_>; 2], first: usize) -> Result<(f64, u64)> {
    let (marks, mut times) = (worlds.each_mut().map(World::mark), [0.0; 2]);
    let room = |world: &World<'_>| {
        world
            .journal_room(&marks[0])
            .context("the journal ran over")
    };
    let before = room(&worlds[0])?;
    for side in [first, 1 - first] {
        let mut report = Default::default();
        times[side] = timed(|| report = worlds[side].step()).as_secs_f64();
        whole(report)?;
    }
    ensure!(
        worlds[1].journal_room(&marks[1]).is_none(),
        "both worlds keep a journal"
    );
    Ok((times[0] - times[1], before - room(&worlds[0])?))
}

/// Into one part after another of a ring, as the journal writes.
fn copy(bytes: usize, ring: usize) -> f64 {
    let (from, mut ring, mut times) = (vec![1_u8; bytes], vec![2_u8; ring], Vec::new());
    for _ in 0..PAIRS {
        for part in ring.chunks_exact_mut(bytes) {
            times.push(timed(|| black_box(part).copy_from_slice(black_box(&from))).as_secs_f64());
        }
    }
    percentile(times, 50)
}
