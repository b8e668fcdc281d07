//! A fixed-point simulation core for destructible voxel worlds.

#![no_std]
#![deny(clippy::float_arithmetic, clippy::host_endian_bytes)]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod game;
pub mod hybrid;
pub mod net;
mod physics;
mod query;
pub mod recording;
pub mod script;
mod self_check;
mod world;

pub use physics::{
    ContactEvent, ContactKind, Filter, ImpactDamage, Job, JointDef, JointKind, JointState, Motion,
    Motor, Settings, Spring, StepReport, Workers,
};
pub use query::{Character, Ground, SweepHit};
pub use rubblestep_core::*;
pub use rubblestep_hal as hal;
pub use self_check::{CheckError, Stage, check_tick};
pub use world::{Blast, BlastHit, World};
