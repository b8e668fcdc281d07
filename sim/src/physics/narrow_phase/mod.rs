//! The narrow phase: brings the manifold of each pair from the broad phase up to date.
//!
//! Workers only read the world, and write [`ManifoldUpdate`]s. The calling thread then applies those
//! in the order of the broad phase, so no result depends on how the work was shared. Pairs are
//! streamed from the broad phase, since no limit bounds how many AABBs overlap.

mod update;

use core::ops::Range;

use rubblestep_core::Limits;
use rubblestep_core::store::{Slice, Slot};

pub(super) use update::{UPDATE_WORDS, smaller_first};

use super::broad_phase::{BroadPhase, PairFinder};
use super::collide::{Collider, Colliders};
use super::pairs::Pair;
use super::step::{StepContext, StepView};
use super::workers::MOST_JOBS;
use update::ManifoldUpdate;

/// Fewer awake bodies are not worth another worker.
const BODIES_A_JOB: usize = 32;

rubblestep_core::carved! {
    pub(super) struct NarrowPhase<'a>(limits: &Limits) {
        pub colliders: Colliders<'a> = (limits),
        /// For each pair, whether this tick has found it.
        found: Slice<'a, u8> = (limits.pairs.saturating_add(1)),
    }
}

/// One worker's share of the awake bodies.
#[derive(Clone, Default)]
struct Share {
    /// The ranks of the bodies that are left.
    ranks: Range<usize>,
    /// How many partners of the first of them are done.
    done: usize,
    /// How many updates wait to be applied.
    written: usize,
}

impl Share {
    /// Goes on until its bodies are done or `updates` is full.
    fn collide(
        mut self,
        view: StepView<'_>,
        (finder, awake): (&PairFinder<'_>, &[Slot]),
        (mut collider, list): (Collider<'_>, &mut [Slot]),
        updates: &mut [ManifoldUpdate],
    ) -> Self {
        while !self.ranks.is_empty() {
            let (body, partners) = finder.partners(view, awake, self.ranks.start, list);
            for &other in &partners[self.done..] {
                let Some(update) = updates.get_mut(self.written) else {
                    return self;
                };
                let is_pair = update.find(view, &finder.proxies, [body, other], &mut collider);
                (self.written, self.done) = (self.written + usize::from(is_pair), self.done + 1);
            }
            (self.ranks.start, self.done) = (self.ranks.start + 1, 0);
        }
        self
    }
}

impl NarrowPhase<'_> {
    /// `scratch` has room for at least one update for each worker.
    pub fn collide(
        &mut self,
        step: &mut StepContext<'_, '_, '_>,
        broad: &mut BroadPhase<'_>,
        awake: &[Slot],
        scratch: &mut [i32],
    ) {
        let workers = self.colliders.partition(step.jobs.count());
        let count = step.jobs.parts(awake.len(), BODIES_A_JOB).min(workers);
        let mut shares: [Share; MOST_JOBS] = core::array::from_fn(|job| Share {
            ranks: awake.len() * job / count..awake.len() * (job + 1) / count,
            ..Share::default()
        });
        let each = scratch.len() / UPDATE_WORDS / count;
        let updates: &mut [ManifoldUpdate] =
            bytemuck::cast_slice_mut(&mut scratch[..each * count * UPDATE_WORDS]);
        // All workers start together. One whose buffer has filled goes on alone, when its turn comes.
        let mut running = 0..count;
        while running.start < count {
            let (view, finder, job) = (step.view(), &broad.pairs, running.start);
            let lists = broad.nearby.chunks_exact_mut(finder.proxies.len());
            let parts = shares.iter_mut().zip(self.colliders.iter().zip(lists));
            let parts = parts.zip(updates.chunks_exact_mut(each)).skip(job);
            step.jobs
                .share(running.len(), parts, |((share, own), updates)| {
                    // On a copy, since the shares lie in one line of the CPU's cache.
                    *share = share.clone().collide(view, (finder, awake), own, updates);
                });
            running = count..count;
            for (job, share) in shares[..count].iter_mut().enumerate().skip(job) {
                for update in &updates[job * each..][..core::mem::take(&mut share.written)] {
                    if let Some(pair) = update.apply(step) {
                        self.found[pair as usize] = 1;
                    }
                }
                if !share.ranks.is_empty() {
                    running = job..job + 1;
                    break;
                }
            }
        }
        for &body in awake {
            self.drop_lost_pairs(step, &broad.pairs, body);
        }
    }

    /// Removes the pairs of `body` that were not found again. A pair of two awake bodies is seen
    /// from both, and the second clears its flag.
    fn drop_lost_pairs(
        &mut self,
        step: &mut StepContext<'_, '_, '_>,
        finder: &PairFinder<'_>,
        body: Slot,
    ) {
        let (pools, kernel) = (&mut *step.pools, &mut *step.kernel);
        let mut next = pools.pairs.next_side(body, None);
        while let Some(side) = next {
            next = pools.pairs.next_side(body, next);
            let (pair, other) = (side.pair(), pools.pairs.opposite(side));
            if self.found[pair as usize] == 0 {
                if pools.pairs.table[pair].is(Pair::TOUCHING) {
                    step.events.ended(kernel, pools.pairs.table[pair].bodies);
                    pools.wake_if_asleep(kernel.journal(), other);
                }
                pools.pairs.remove(kernel.journal(), pair);
            } else if !finder.proxies[other as usize].moves()
                || pools.motions[other].body < pools.motions[body].body
            {
                self.found[pair as usize] = 0;
            }
        }
    }
}
