//! Snapshots and recordings.

mod fields;
mod format2;
mod fuzz;
mod patches;
mod recordings;
mod released;
mod rubble;
mod rules;
mod self_check;
mod snapshots;
