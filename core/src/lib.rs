//! Fixed-point maths, a journalled store and voxel destruction, with the same bits on every CPU.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic, clippy::host_endian_bytes)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

mod command;
mod error;
pub mod file;
mod kernel;
mod limits;
mod math;
mod plan;
mod random;
mod snapshot;
#[doc(hidden)]
pub mod store;
mod stress;
mod voxel;

pub use error::{Error, Resource};
#[doc(hidden)]
pub use kernel::layer;
pub use kernel::{
    AnchorId, BodyId, BodyKind, BodyRef, BreakRules, Editor, Event, JointEnd, JointId, JointInfo,
    Kernel, Leaf, MAX_COORDINATE, Mark, RayHit, Removal, Section, ShapeId, ShapeRef, Totals,
};
pub use limits::Limits;
pub use math::{Fx, Mat3, Pose, Quat, Vec3};
pub use plan::{BodyDef, Hit, HitReport, StressReport, Volume};
pub use random::Random;
#[doc(hidden)]
pub use snapshot::patch;
pub use snapshot::{Annex, Difference, Field, FieldPath, Leaves, Snapshot, Summary};
pub use stress::{Load, Loading};
pub use voxel::{
    BRICK_SIDE, Block, Boxes, Brick, BrickCoord, BrickMask, BrickRef, Dense, Face, FromFn,
    Hardness, MAX_SIDE, MassProperties, MassSums, Material, MaterialId, MaterialKind, Quad, Quads,
    Strength, Voxel, VoxelBox, VoxelSource,
};
