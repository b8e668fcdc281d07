//! Snapshots and recordings.

mod fuzz;
mod recordings;
mod rubble;
mod self_check;
mod snapshots;
