//! Shares the sweeps of one large island out among threads.

use core::array::from_fn;

use super::body::BodyState;
use super::converge::Residual;
use super::schedule::Batches;
use crate::physics::workers::{JobSystem, MOST_JOBS, take_front};

/// Which members and batches each thread has. There are none for a group that one thread solves.
#[derive(Default)]
pub(super) struct Shares {
    count: usize,
    first_members: [usize; MOST_JOBS],
    batches: [usize; MOST_JOBS],
    /// How many batches lie before the first share's.
    before: usize,
}

impl Shares {
    #[inline]
    pub fn is_empty(&self) -> bool {
        cfg!(small_cpu) || self.count == 0
    }

    pub fn push(&mut self, first_member: usize) {
        self.first_members[self.count] = first_member;
        self.count += 1;
    }

    /// Counts the next batch, whose share is numbered from 1, and gives that share's first member.
    #[inline]
    pub fn note_batch(&mut self, share: u8) -> usize {
        if self.is_empty() {
            return 0;
        }
        let Some(share) = usize::from(share).checked_sub(1) else {
            self.before += usize::from(self.batches == [0; MOST_JOBS]);
            return 0;
        };
        self.batches[share] += 1;
        self.first_members[share]
    }

    /// Does `work` on all batches, each with the states from its base on.
    pub fn run(
        &self,
        jobs: JobSystem<'_>,
        (mut rest, states): (Batches<'_>, &mut [BodyState]),
        work: impl Fn(Batches<'_>, &mut [BodyState]) -> Residual + Sync,
    ) -> Residual {
        let first = work(rest.take_front(self.before), states);
        let mut residuals: [_; MOST_JOBS] = from_fn(|_| Residual::default());
        let mut left = &mut *states;
        let parts = residuals
            .iter_mut()
            .enumerate()
            .take(self.count)
            .map(|(share, residual)| {
                let len = match self.first_members[share..self.count] {
                    [own, next, ..] => next - own,
                    _ => left.len(),
                };
                (
                    rest.take_front(self.batches[share]),
                    take_front(&mut left, len),
                    residual,
                )
            });
        jobs.share(self.count, parts, |(batches, states, residual)| {
            *residual = work(batches, states)
        });
        residuals
            .into_iter()
            .fold(first.and(work(rest, states)), Residual::and)
    }
}
