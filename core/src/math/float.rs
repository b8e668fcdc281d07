//! Floats and metres, for the border with a renderer, a file or another physics engine.
//!
//! Each conversion is itself the same on every CPU. Floats that a game has computed may not be, so
//! convert those on one peer and send the result.

#![allow(clippy::float_arithmetic, clippy::disallowed_types)]

use super::{Fx, Pose, Quat, Vec3};

const STEPS_PER_UNIT: f64 = (1u64 << 32) as f64;
/// A voxel is 10 cm by convention.
const VOXELS_PER_METRE: f64 = 10.0;

impl Fx {
    /// The nearest value, with halves away from zero, saturating. NaN gives zero.
    ///
    /// ```
    /// # use rubblestep_core::Fx;
    /// assert_eq!(Fx::from_f64(-0.5), -Fx::HALF);
    /// assert_eq!(Fx::from_f64(f64::INFINITY), Fx::MAX);
    /// assert_eq!(Fx::from_metres(1.5), Fx::from_int(15));
    /// ```
    pub const fn from_f64(value: f64) -> Self {
        let steps = value * STEPS_PER_UNIT;
        let whole = steps as i64;
        let rest = steps - whole as f64;
        Self::from_bits(whole.saturating_add((rest >= 0.5) as i64 - (rest <= -0.5) as i64))
    }

    /// As [`Fx::from_f64`].
    pub const fn from_f32(value: f32) -> Self {
        Self::from_f64(value as f64)
    }

    /// The nearest `f64`: exact below 2^21.
    pub const fn to_f64(self) -> f64 {
        self.to_bits() as f64 / STEPS_PER_UNIT
    }

    /// The nearest `f32`.
    pub const fn to_f32(self) -> f32 {
        self.to_bits() as f32 / STEPS_PER_UNIT as f32
    }

    /// A length in metres as voxels, at ten to the metre.
    pub const fn from_metres(metres: f64) -> Self {
        Self::from_f64(metres * VOXELS_PER_METRE)
    }

    /// This length in metres, at ten voxels to the metre.
    pub const fn to_metres(self) -> f64 {
        self.to_f64() / VOXELS_PER_METRE
    }
}

impl Vec3 {
    /// From `[x, y, z]`, each as by [`Fx::from_f64`].
    pub fn from_f64(components: [f64; 3]) -> Self {
        Self::from_array(components.map(Fx::from_f64))
    }

    /// From `[x, y, z]`, each as by [`Fx::from_f32`].
    pub fn from_f32(components: [f32; 3]) -> Self {
        Self::from_array(components.map(Fx::from_f32))
    }

    /// As `[x, y, z]`.
    pub fn to_f64(self) -> [f64; 3] {
        self.to_array().map(Fx::to_f64)
    }

    /// As `[x, y, z]`.
    pub fn to_f32(self) -> [f32; 3] {
        self.to_array().map(Fx::to_f32)
    }

    /// From `[x, y, z]` in metres.
    pub fn from_metres(components: [f64; 3]) -> Self {
        Self::from_array(components.map(Fx::from_metres))
    }

    /// As `[x, y, z]` in metres.
    pub fn to_metres(self) -> [f64; 3] {
        self.to_array().map(Fx::to_metres)
    }
}

impl Quat {
    /// From `[x, y, z, w]`, normalised. `None` if all four round to zero.
    pub fn from_f64(components: [f64; 4]) -> Option<Self> {
        Self::from_array(components.map(Fx::from_f64)).normalize()
    }

    /// As [`Quat::from_f64`].
    pub fn from_f32(components: [f32; 4]) -> Option<Self> {
        Self::from_f64(components.map(f64::from))
    }

    /// As `[x, y, z, w]`.
    pub fn to_f64(self) -> [f64; 4] {
        self.to_array().map(Fx::to_f64)
    }

    /// As `[x, y, z, w]`.
    pub fn to_f32(self) -> [f32; 4] {
        self.to_array().map(Fx::to_f32)
    }
}

impl Pose {
    /// The four columns of the matrix that takes local points to the world, as graphics APIs want.
    pub fn to_f32_columns(self) -> [[f32; 4]; 4] {
        let [x, y, z] = self.rotation.to_matrix().transpose().rows;
        [(x, 0.0), (y, 0.0), (z, 0.0), (self.position, 1.0)].map(|(column, w)| {
            let [x, y, z] = column.to_f32();
            [x, y, z, w]
        })
    }
}
