//! Sharing a tick out among threads.
//!
//! Jobs only read the world, and write what they find into scratch space. The calling thread then
//! takes that in, in an order that does not depend on how it was shared out.

/// The most jobs that a tick is split into.
pub(super) const MOST_JOBS: usize = 8;

/// A piece of a tick. It is called once.
pub type Job<'j> = &'j mut (dyn FnMut() + Send);

/// A way to run jobs side by side, for [`World::step_with`](crate::World::step_with). Any number
/// of workers gives the same bits.
///
/// ```
/// use rubblestep::{Job, Workers};
///
/// /// A pool is quicker: a tick calls `run` several times.
/// struct FreshThreads(usize);
///
/// impl Workers for FreshThreads {
///     fn count(&self) -> usize {
///         self.0
///     }
///
///     fn run(&self, jobs: &mut [Job<'_>]) {
///         std::thread::scope(|scope| jobs.iter_mut().for_each(|job| _ = scope.spawn(job)));
///     }
/// }
/// ```
pub trait Workers {
    /// How many jobs can run at once. No more than eight are used.
    fn count(&self) -> usize;

    /// Calls each job once, on any threads and in any order, and returns when all are done.
    fn run(&self, jobs: &mut [Job<'_>]);
}

/// The workers of one tick, if it has any.
#[derive(Clone, Copy)]
pub(crate) struct Crew<'w>(pub Option<&'w dyn Workers>);

impl Crew<'_> {
    pub(super) fn count(self) -> usize {
        self.0
            .map_or(1, |workers| workers.count().clamp(1, MOST_JOBS))
    }

    /// How many parts to make of `items`, if fewer than `least` are not worth waking a thread for.
    pub(super) fn parts(self, items: usize, least: usize) -> usize {
        (items / least).clamp(1, self.count())
    }

    /// Does `work` on each of `count` parts.
    #[inline]
    pub(super) fn share<T: Send>(
        self,
        count: usize,
        parts: impl Iterator<Item = T>,
        work: impl Fn(T) + Sync,
    ) {
        match self.0 {
            Some(workers) if count > 1 => share_among(workers, count, parts, &work),
            _ => parts.take(count).for_each(work),
        }
    }
}

#[inline(never)]
fn share_among<T: Send>(
    workers: &dyn Workers,
    count: usize,
    mut parts: impl Iterator<Item = T>,
    work: &(dyn Fn(T) + Sync),
) {
    let mut jobs: [_; MOST_JOBS] = core::array::from_fn(|index| {
        let mut part = if index < count { parts.next() } else { None };
        move || part.take().map_or((), work)
    });
    workers.run(&mut jobs.each_mut().map(|job| job as Job<'_>)[..count]);
    // So that workers who leave a job out, or call it twice, still get the right result.
    jobs.iter_mut().for_each(|job| job());
}
