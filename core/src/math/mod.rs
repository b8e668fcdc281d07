//! The number type, and the vectors, rotations and poses made of it.
//!
//! One policy holds throughout: nothing panics, overflow saturates, operators round toward zero
//! and functions (roots, trigonometry, normalising) round to the nearest.

mod exponential;
#[cfg(feature = "float")]
mod float;
mod matrix;
mod number;
mod pose;
mod quaternion;
mod root;
mod trig;
mod vector;
mod wide;

pub use matrix::Mat3;
pub use number::Fx;
pub use pose::Pose;
pub use quaternion::Quat;
pub use vector::Vec3;
pub use wide::quotient;
