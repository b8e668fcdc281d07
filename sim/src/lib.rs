//! A simulation core for multiplayer games with destructible voxel worlds. It needs no operating
//! system, allocator or floating point, and computes the same bits on every CPU.
//!
//! | To | Start at |
//! |---|---|
//! | break voxels beside your own physics | [`Kernel`] |
//! | simulate the rubble too | [`World`] |
//! | write a game that every peer simulates | [`game`] |
//! | give it people, vehicles, triggers and fire | [`gameplay`] |
//! | write one that only the owner does | [`hybrid`] |
//! | draw it | [`feed`] |
//! | connect peers | [`net::Room`] |
//! | save, record and compare | [`Snapshot`], [`recording`], [`Difference`] |
//! | port it | [`hal`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `alloc` | constructors that own their memory, and `net::Simulator` |
//! | `float` | conversions to and from floats and metres |
//! | `std` | both, and the system's clock, UDP and files |
//! | `defmt` | `defmt::Format` for errors, events and values |
//!
//! No feature changes a result. Items that this documentation does not show may change in any release.

#![no_std]
#![deny(clippy::float_arithmetic, clippy::host_endian_bytes)]

#[cfg(feature = "alloc")]
extern crate alloc;

mod array;
pub mod feed;
pub mod game;
pub mod gameplay;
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
#[doc(hidden)]
pub use rubblestep_core::layer::WorldBox;
pub use rubblestep_core::{
    AnchorId, Annex, BRICK_SIDE, Block, BodyDef, BodyId, BodyKind, BodyRef, Boxes, BreakRules,
    Brick, BrickCoord, BrickMask, BrickRef, Dense, Difference, Editor, Error, Event, Face, Field,
    FieldPath, FromFn, Fx, Hardness, Hit, HitReport, JointEnd, JointId, JointInfo, Kernel, Leaf,
    Leaves, Limits, Load, Loading, MAX_COORDINATE, MAX_SIDE, Mark, MassProperties, MassSums, Mat3,
    Material, MaterialId, MaterialKind, Pose, Quad, Quads, Quat, Random, RayHit, Removal, Resource,
    Section, ShapeId, ShapeRef, Snapshot, Strength, StressReport, Summary, Totals, Vec3, Volume,
    Voxel, VoxelBox, VoxelSource, file,
};
pub use rubblestep_hal as hal;
pub use self_check::{CheckError, Stage, check_tick};
pub use world::{Blast, BlastHit, Contact, World};
