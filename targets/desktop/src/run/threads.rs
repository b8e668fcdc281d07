//! A pool of threads for ticks.

use anyhow::{Context, Result};
use rubblestep::{Job, Workers};

/// Workers of which the calling thread is one.
#[derive(Debug)]
pub struct Threads {
    others: rayon::ThreadPool,
}

impl Threads {
    /// The most that a tick can use.
    pub const MOST: usize = 8;

    /// `count` in all, or by default one for each core. There is no pool for just one.
    pub fn new(count: Option<usize>) -> Result<Option<Self>> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let others = count.unwrap_or_else(cores).clamp(1, Self::MOST) - 1;
        let start = || rayon::ThreadPoolBuilder::new().num_threads(others).build();
        let pool = (others > 0).then(start).transpose();
        Ok(pool
            .context("cannot start threads; try --threads 1")?
            .map(|others| Self { others }))
    }
}

impl Workers for Threads {
    fn count(&self) -> usize {
        self.others.current_num_threads() + 1
    }

    fn run(&self, jobs: &mut [Job<'_>]) {
        if let [own, others @ ..] = jobs {
            self.others.in_place_scope(|scope| {
                others.iter_mut().for_each(|job| scope.spawn(|_| job()));
                own();
            });
        }
    }
}
