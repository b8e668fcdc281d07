//! The narrow phase's scratch space, which is partitioned among the workers.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slice;
use rubblestep_core::{BrickCoord, Limits};

use super::Collider;
use super::brick_boxes::{BoxCache, CachedGrid, PackedBox};
use super::candidates::Candidates;
use super::feature_cache::{CacheCursor, CachedBrick, FeatureCache, LEAST_ROOM};
use super::features::Feature;
use crate::physics::workers::MOST_JOBS;

/// How many workers get scratch space. A small world has no use for several, nor the memory.
pub(in crate::physics) const fn max_workers(limits: &Limits) -> u32 {
    match limits.contacts / 512 {
        0 => 1,
        many if many > MOST_JOBS as u32 => MOST_JOBS as u32,
        some => some,
    }
}

/// Hollow pieces fill about a quarter of their boxes. A world with few contacts has few of them.
const fn box_cells(limits: &Limits) -> u32 {
    let (wanted, most) = (
        limits.bricks.saturating_mul(4),
        limits.contacts.saturating_mul(16),
    );
    if wanted < most { wanted } else { most }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WorkerScratch {
    candidates: Candidates,
    /// Of the features, and of the boxes.
    fills: [CacheCursor; 2],
}

rubblestep_core::carved! {
    pub(in crate::physics) struct Colliders<'a>(limits: &Limits) {
        workers: Slice<'a, WorkerScratch> = (max_workers(limits)),
        bricks: Slice<'a, BrickCoord> = ((limits.bricks | 1).saturating_mul(max_workers(limits))),
        entries: Slice<'a, CachedBrick> = (limits.contacts / 2 + 16),
        features: Slice<'a, Feature> = (limits.contacts.saturating_mul(24).saturating_add(max_workers(limits) * LEAST_ROOM as u32)),
        grids: Slice<'a, CachedGrid> = (limits.bodies / 2 + max_workers(limits)),
        cells: Slice<'a, PackedBox> = (box_cells(limits) + max_workers(limits)),
        ..
        /// Into how many parts the cache is divided, less one.
        dividers: usize,
    }
}

impl Colliders<'_> {
    /// Divides the cache among as many of `workers` as it has scratch space for, and gives that number.
    pub fn partition(&mut self, workers: usize) -> usize {
        let count = workers.min(self.workers.len());
        if core::mem::replace(&mut self.dividers, count - 1) != count - 1 {
            self.entries.fill(CachedBrick::zeroed());
            self.grids.fill(CachedGrid::zeroed());
            for worker in self.workers.iter_mut() {
                worker.fills = Zeroable::zeroed();
            }
        }
        count
    }

    /// One for each part that [`partition`](Self::partition) made.
    pub fn iter(&mut self) -> impl Iterator<Item = Collider<'_>> {
        let (count, bricks) = (self.dividers + 1, self.bricks.len() / self.workers.len());
        let mut bricks = self.bricks.chunks_exact_mut(bricks);
        let (mut entries, mut features) = (
            parts(&mut self.entries, count),
            parts(&mut self.features, count),
        );
        let (mut grids, mut cells) = (parts(&mut self.grids, count), parts(&mut self.cells, count));
        self.workers[..count].iter_mut().map_while(move |worker| {
            let [fill, box_fill] = &mut worker.fills;
            Some(Collider {
                bricks: bricks.next()?,
                candidates: &mut worker.candidates,
                cache: FeatureCache {
                    entries: entries.next()?,
                    features: features.next()?,
                    fill,
                },
                boxes: BoxCache {
                    grids: grids.next()?,
                    cells: cells.next()?,
                    fill: box_fill,
                },
            })
        })
    }
}

#[inline]
fn parts<T>(all: &mut [T], count: usize) -> impl Iterator<Item = &mut [T]> {
    all.chunks_exact_mut(all.len() / count)
}
