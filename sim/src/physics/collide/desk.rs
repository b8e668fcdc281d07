//! The scratch space of searches, which is dealt out among the workers.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slice;
use rubblestep_core::{BrickCoord, Limits};

use super::Collider;
use super::candidates::Candidates;
use super::features::Feature;
use super::outline::{Entry, Fill, LEAST_ROOM, Outlines};
use crate::physics::workers::MOST_JOBS;

/// How many searches can run at once. A small world has no use for several, nor the memory.
pub(in crate::physics) const fn desks(limits: &Limits) -> u32 {
    match limits.contacts / 512 {
        0 => 1,
        many if many > MOST_JOBS as u32 => MOST_JOBS as u32,
        some => some,
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Desk {
    candidates: Candidates,
    fill: Fill,
}

rubblestep_core::carved! {
    pub(in crate::physics) struct Desks<'a>(limits: &Limits) {
        desks: Slice<'a, Desk> = (desks(limits)),
        bricks: Slice<'a, BrickCoord> = ((limits.bricks | 1).saturating_mul(desks(limits))),
        entries: Slice<'a, Entry> = (limits.contacts / 2 + 16),
        features: Slice<'a, Feature> = (limits.contacts.saturating_mul(24).saturating_add(desks(limits) * LEAST_ROOM as u32)),
        ..
        /// Into how many parts the cache is divided, less one.
        dividers: usize,
    }
}

impl Desks<'_> {
    /// Divides the cache among as many of `workers` as there are desks, and gives that number.
    pub fn seat(&mut self, workers: usize) -> usize {
        let count = workers.min(self.desks.len());
        if core::mem::replace(&mut self.dividers, count - 1) != count - 1 {
            self.entries.fill(Entry::zeroed());
            self.desks
                .iter_mut()
                .for_each(|desk| desk.fill = Fill::zeroed());
        }
        count
    }

    /// One for each worker that was seated.
    pub fn colliders(&mut self) -> impl Iterator<Item = Collider<'_>> {
        let (count, bricks) = (self.dividers + 1, self.bricks.len() / self.desks.len());
        let (entries, features) = (self.entries.len() / count, self.features.len() / count);
        let own = self
            .desks
            .iter_mut()
            .zip(self.bricks.chunks_exact_mut(bricks));
        let caches = self
            .entries
            .chunks_exact_mut(entries)
            .zip(self.features.chunks_exact_mut(features));
        own.zip(caches).map(
            |((Desk { candidates, fill }, bricks), (entries, features))| Collider {
                bricks,
                candidates,
                outlines: Outlines {
                    entries,
                    features,
                    fill,
                },
            },
        )
    }
}
