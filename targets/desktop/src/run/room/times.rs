//! How long a peer's updates took.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct UpdateTimes {
    median_ms: f64,
    p99_ms: f64,
    worst_ms: f64,
}

impl UpdateTimes {
    pub fn of(times: &[Duration]) -> Option<Self> {
        let mut times = times.to_vec();
        times.sort();
        let last = times.len().checked_sub(1)?;
        let at = |percent: usize| times[last * percent / 100].as_secs_f64() * 1e3;
        Some(Self {
            median_ms: at(50),
            p99_ms: at(99),
            worst_ms: at(100),
        })
    }
}

impl fmt::Display for UpdateTimes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "       updates: median {:.3} ms, 99th percentile {:.3} ms, worst {:.3} ms",
            self.median_ms, self.p99_ms, self.worst_ms
        )
    }
}
