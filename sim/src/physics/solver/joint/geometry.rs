//! Where a joint's ends are, and its position.

use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, Pose, Quat, Vec3};

use crate::physics::int::{LENGTH_BITS, V};
use crate::physics::{JointKind, JointRules};

/// Where a joint's two ends are.
#[derive(Clone, Copy)]
pub(crate) struct JointGeometry {
    pub points: [Vec3; 2],
    /// The first body's rotation, and what that would be were the joint as it was made.
    pub(super) rotations: [Quat; 2],
}

impl JointGeometry {
    /// Each end's pose, and the point that the joint holds in that grid.
    pub fn ends(kernel: &Kernel<'_>, record: &JointRules, joint: Slot) -> [(Pose, Vec3); 2] {
        let info = kernel.joint_at(joint);
        let ends = [Some(info.first), info.second];
        core::array::from_fn(|side| {
            match ends[side].and_then(|end| Some((kernel.body(end.body)?, end.voxel))) {
                Some((body, voxel)) => (
                    body.pose(),
                    V::corner(voxel).widen(LENGTH_BITS) + record.offsets[side],
                ),
                None => (Pose::IDENTITY, record.offsets[side]),
            }
        })
    }

    pub fn new(record: &JointRules, points: [Vec3; 2], [first, second]: [Quat; 2]) -> Self {
        Self {
            points,
            rotations: [first, second * record.rest],
        }
    }

    /// Twice the sine of half the angle that the first body is turned from rest, times its axis;
    /// and the cosine of half that angle.
    pub(super) fn twist(&self) -> (Vec3, Fx) {
        let Quat { x, y, z, w } = self.rotations[0] * self.rotations[1].conjugate();
        (
            Vec3::new(x, y, z) * Fx::from_int(if w < Fx::ZERO { -2 } else { 2 }),
            w.abs(),
        )
    }

    /// The joint's position, and the direction or axis along which that grows.
    pub fn position(&self, record: &JointRules) -> (Fx, Vec3) {
        let [own, axis] = self.rotations.map(|rotation| rotation.rotate(record.axis));
        let apart = self.points[0] - self.points[1];
        match record.kind() {
            JointKind::Weld => (Fx::ZERO, Vec3::ZERO),
            JointKind::Ball => {
                let swing = axis.cross(own);
                (
                    swing.length().atan2(axis.dot(own)),
                    swing.normalize().unwrap_or_default(),
                )
            }
            JointKind::Hinge => {
                let (twist, cosine) = self.twist();
                (
                    (twist.dot(axis) * Fx::HALF).atan2(cosine) * Fx::from_int(2),
                    axis,
                )
            }
            JointKind::Slider => (apart.dot(axis), axis),
            JointKind::Distance => (apart.length(), apart.normalize().unwrap_or_default()),
        }
    }
}
