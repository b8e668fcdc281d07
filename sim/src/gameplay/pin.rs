//! Points that follow a voxel.

use rubblestep_core::{BodyId, Error, Fx, JointId, Pose, Vec3, Voxel};
use serde::{Deserialize, Serialize};

use crate::World;

/// A point that stays with one voxel, whichever piece that goes to: for a charge, a lamp or loot.
///
/// It is one of the world's joints, which holds nothing and counts toward
/// [`Limits::joints`](crate::Limits::joints).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Pin {
    /// The joint that follows the voxel.
    pub joint: JointId,
    /// From that voxel's lowest corner, along its grid.
    pub offset: Vec3,
}

pub(super) fn corner_of(voxel: Voxel) -> Vec3 {
    Vec3::from_array(voxel.map(|along| Fx::from_int(along.into())))
}

impl Pin {
    /// Fastens `point`, which is in the world, to the nearest voxel of `body`.
    pub fn new(world: &mut World<'_>, body: BodyId, point: Vec3) -> Result<Self, Error> {
        let (end, _, offset) = world.hold(body, point)?;
        let joint = world.edit().add_joint(end, None, 0)?;
        Ok(Self { joint, offset })
    }

    /// The body that has its voxel now, and where it is, turned as that body is. Gives nothing once
    /// the voxel is lost.
    pub fn locate(&self, world: &World<'_>) -> Option<(BodyId, Pose)> {
        let end = world.joint(self.joint)?.first;
        let pose = world.body(end.body)?.pose();
        let position = pose.to_world(corner_of(end.voxel) + self.offset);
        Some((end.body, Pose { position, ..pose }))
    }

    /// Frees its joint, unless that went with the voxel.
    pub fn remove(self, world: &mut World<'_>) -> Result<(), Error> {
        match world.edit().remove_joint(self.joint) {
            Err(Error::StaleId) => Ok(()),
            result => result,
        }
    }
}
