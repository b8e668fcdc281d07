//! Fixed-point maths, a journalled store and voxel destruction, with the same bits on every CPU.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic, clippy::host_endian_bytes)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

mod math;
mod random;

pub use math::{Fx, Mat3, Pose, Quat, Vec3};
pub use random::Random;
