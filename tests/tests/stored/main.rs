//! Snapshots and recordings.

mod rubble;
mod snapshots;
