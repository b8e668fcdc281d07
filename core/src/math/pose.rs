//! Where a thing is and how it is turned.

use core::ops;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{Quat, Vec3};

/// Takes local points to the world: first the rotation, then the position.
///
/// ```
/// use rubblestep_core::{Pose, Vec3};
///
/// let pose = Pose::at(Vec3::from_ints(10, 0, 0));
/// assert_eq!(pose.to_world(Vec3::Z), Vec3::from_ints(10, 0, 1));
/// assert_eq!(pose.to_local(pose.to_world(Vec3::Z)), Vec3::Z);
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Pose {
    /// Where the local origin lies.
    pub position: Vec3,
    /// The turn about the local origin.
    pub rotation: Quat,
}

impl Pose {
    /// Local points are world points.
    pub const IDENTITY: Self = Self::at(Vec3::ZERO);

    /// Moved but not turned.
    #[inline]
    pub const fn at(position: Vec3) -> Self {
        Self {
            position,
            rotation: Quat::IDENTITY,
        }
    }

    /// Where a local point lies in the world.
    #[inline]
    pub fn to_world(self, point: Vec3) -> Vec3 {
        self.rotation.rotate(point) + self.position
    }

    /// Where a world point lies locally.
    #[inline]
    pub fn to_local(self, point: Vec3) -> Vec3 {
        self.rotation.conjugate().rotate(point - self.position)
    }

    /// The pose that undoes this one.
    pub fn inverse(self) -> Self {
        Self {
            position: self.to_local(Vec3::ZERO),
            rotation: self.rotation.conjugate(),
        }
    }
}

/// `parent * child` is the world pose of a child whose pose is given in its parent's frame.
impl ops::Mul for Pose {
    type Output = Self;
    fn mul(self, child: Self) -> Self {
        Self {
            position: self.to_world(child.position),
            rotation: self.rotation * child.rotation,
        }
    }
}
