//! Ids, points, poses and volumes.

use std::ops::{Add, Mul, Sub};

use crate::words::{Put, records};

/// Names a body or a joint, the same on every peer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u64);

impl Id {
    /// Names nothing, or stands for the ground or the world.
    pub const NONE: Self = Self(0);
}

records! {
    /// A point or a direction.
    #[derive(Copy)]
    #[allow(missing_docs)]
    pub struct Vec3 {
        pub x: f64,
        pub y: f64,
        pub z: f64,
    }

    /// A place and an attitude.
    #[derive(Copy)]
    pub struct Pose {
        /// Where the origin lies.
        pub position: Vec3,
        /// A quaternion x, y, z, w of any length. Zeros are no rotation.
        pub rotation: [f64; 4],
    }
}

impl Vec3 {
    /// The origin.
    pub const ZERO: Self = Self::new(0.0, 0.0, 0.0);

    /// From its parts.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    /// Its length.
    pub fn length(self) -> f64 {
        (self.x * self.x + self.y * self.y + self.z * self.z).sqrt()
    }
}

impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Vec3 {
    type Output = Self;

    fn mul(self, scale: f64) -> Self {
        Self::new(self.x * scale, self.y * scale, self.z * scale)
    }
}

impl Pose {
    /// There, and not turned.
    pub const fn at(position: Vec3) -> Self {
        Self {
            position,
            rotation: [0.0, 0.0, 0.0, 1.0],
        }
    }
}

/// A region of the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Volume {
    /// A centre and a radius.
    Sphere(Vec3, f64),
    /// A centre with axes, and half of each side.
    Box(Pose, Vec3),
    /// Two ends and a radius.
    Capsule(Vec3, Vec3, f64),
}

impl Put for Volume {
    fn put(&self, to: &mut Vec<u64>) {
        let parts: &[&dyn Put] = match self {
            Self::Sphere(centre, radius) => &[&0u64, centre, radius],
            Self::Box(pose, half) => &[&1u64, pose, half],
            Self::Capsule(from, to, radius) => &[&2u64, from, to, radius],
        };
        parts.iter().for_each(|part| part.put(to));
    }
}
