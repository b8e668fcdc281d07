//! Interleaved timing, and what a row of results holds.

use std::time::{Duration, Instant};

/// Turns that each contestant gets. An odd number has a median.
const ROUNDS: usize = 15;

/// What a figure must reach.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// One named figure and the way to measure it.
pub struct Row {
    pub name: &'static str,
    pub target: Target,
    pub measure: fn() -> anyhow::Result<Figure>,
}

pub struct Figure {
    pub value: f64,
    /// What the value was worked out from, for the table.
    pub detail: String,
}

/// Does one round of work and says how long the part that counts took.
pub type Contestant<'a> = &'a mut dyn FnMut() -> anyhow::Result<Duration>;

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Runs two contestants turn about, after a round to warm up. The value is the median of each
/// round's ratio, `peer` over `ours`, so a busy spell on the machine slows both or is outvoted.
/// `jobs` is the number of operations in a round.
pub fn race(
    jobs: usize,
    (our_name, ours): (&str, Contestant<'_>),
    (peer_name, peer): (&str, Contestant<'_>),
) -> anyhow::Result<Figure> {
    let mut rounds = Vec::new();
    for _ in 0..=ROUNDS {
        rounds.push([ours()?, peer()?].map(|time| time.as_secs_f64() / jobs as f64));
    }
    let median = |of: fn(&[f64; 2]) -> f64| percentile(rounds[1..].iter().map(of), 50);
    let [our_time, peer_time] = [median(|round| round[0]), median(|round| round[1])].map(with_unit);
    Ok(Figure {
        value: median(|round| round[1] / round[0]),
        detail: format!("{our_name} {our_time}, {peer_name} {peer_time}"),
    })
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

pub fn with_unit(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        _ => format!("{:.1} ms", seconds * 1e3),
    }
}
