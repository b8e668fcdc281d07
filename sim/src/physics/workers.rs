//! Sharing a tick out among threads.
//!
//! Jobs only read the world, and write what they find into scratch space. The calling thread then
//! takes that in, in an order that does not depend on how it was shared out.

/// The most jobs that a tick is split into.
pub(super) const MOST_JOBS: usize = 8;
/// Work that is the same for every body takes about as long for this many as waking a thread does.
pub(super) const BODIES_WORTH_A_JOB: usize = 256;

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
#[doc(alias("JobSystem", "thread pool"))]
pub trait Workers {
    /// How many jobs can run at once. No more than eight are used, and in firmware that is built
    /// for size only one.
    fn count(&self) -> usize;

    /// Calls each job once, on any threads and in any order, and returns when all are done.
    fn run(&self, jobs: &mut [Job<'_>]);
}

/// The workers of one tick, if it has any.
#[derive(Clone, Copy)]
pub(crate) struct JobSystem<'w>(pub Option<&'w dyn Workers>);

impl<'w> JobSystem<'w> {
    #[inline(always)]
    fn workers(self) -> Option<&'w dyn Workers> {
        self.0.filter(|_| cfg!(not(small_cpu)))
    }

    #[inline(always)]
    pub(super) fn count(self) -> usize {
        self.workers()
            .map_or(1, |workers| workers.count().clamp(1, MOST_JOBS))
    }

    /// How many parts to make of `items`, if fewer than `least` are not worth waking a thread for.
    #[inline(always)]
    pub(super) fn parts(self, items: usize, least: usize) -> usize {
        self.workers()
            .map_or(1, |_| (items / least).clamp(1, self.count()))
    }

    /// Does `work` on each of `count` parts.
    #[inline]
    pub(super) fn share<T: Send>(
        self,
        count: usize,
        parts: impl Iterator<Item = T>,
        work: impl Fn(T) + Sync,
    ) {
        match self.workers() {
            Some(workers) if count > 1 => share_among(workers, count, parts, &work),
            _ => parts.take(count).for_each(work),
        }
    }
}

/// Splits the first `len` items off `rest`.
#[inline]
pub(super) fn take_front<'r, T>(rest: &mut &'r mut [T], len: usize) -> &'r mut [T] {
    let front;
    (front, *rest) = core::mem::take(rest).split_at_mut(len);
    front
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
