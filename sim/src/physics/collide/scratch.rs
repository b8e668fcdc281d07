//! The narrow phase's scratch space, which is partitioned among the workers.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slice;
use rubblestep_core::{BrickCoord, Limits};

use super::Collider;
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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WorkerScratch {
    candidates: Candidates,
    fill: CacheCursor,
}

rubblestep_core::carved! {
    pub(in crate::physics) struct Colliders<'a>(limits: &Limits) {
        workers: Slice<'a, WorkerScratch> = (max_workers(limits)),
        bricks: Slice<'a, BrickCoord> = ((limits.bricks | 1).saturating_mul(max_workers(limits))),
        entries: Slice<'a, CachedBrick> = (limits.contacts / 2 + 16),
        features: Slice<'a, Feature> = (limits.contacts.saturating_mul(24).saturating_add(max_workers(limits) * LEAST_ROOM as u32)),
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
            self.workers
                .iter_mut()
                .for_each(|worker| worker.fill = CacheCursor::zeroed());
        }
        count
    }

    /// One for each part that [`partition`](Self::partition) made.
    pub fn iter(&mut self) -> impl Iterator<Item = Collider<'_>> {
        let (count, bricks) = (self.dividers + 1, self.bricks.len() / self.workers.len());
        let (entries, features) = (self.entries.len() / count, self.features.len() / count);
        let own = self
            .workers
            .iter_mut()
            .zip(self.bricks.chunks_exact_mut(bricks));
        let caches = self
            .entries
            .chunks_exact_mut(entries)
            .zip(self.features.chunks_exact_mut(features));
        own.zip(caches).map(
            |((WorkerScratch { candidates, fill }, bricks), (entries, features))| Collider {
                bricks,
                candidates,
                cache: FeatureCache {
                    entries,
                    features,
                    fill,
                },
            },
        )
    }
}
