//! Making, changing and breaking joints that physics acts on.

use rubblestep_core::store::Slot;
use rubblestep_core::{BodyId, Error, Fx, JointEnd, JointId, Pose, Vec3};

use super::World;
use crate::physics::{JointDef, JointGeometry, JointRules, JointState, Motor, StepReport};
use crate::query::nearest_voxel;

impl World<'_> {
    /// Makes a joint. [`Editor::remove_joint`](crate::Editor::remove_joint) removes it, and
    /// [`Event::JointGone`](crate::Event::JointGone) tells when it breaks.
    pub fn add_joint(&mut self, def: &JointDef) -> Result<JointId, Error> {
        let (first, pose, offset) = self.hold(def.first, def.points[0])?;
        let second = def
            .second
            .map(|body| self.hold(body, def.points[1]))
            .transpose()?;
        let (other_pose, other_offset) = second
            .map_or((Pose::IDENTITY, def.points[1]), |(_, pose, offset)| {
                (pose, offset)
            });
        let mut record = JointRules::new(def, [pose, other_pose], [offset, other_offset])?;
        let id = self
            .edit()
            .add_joint(first, second.map(|(end, ..)| end), def.tag)?;
        let slot = self.kernel.joint_slot(id).ok_or(Error::StaleId)?;
        record.number = id.number;
        *self.physics.pools.joints.write(self.kernel.journal(), slot) = record;
        Ok(id)
    }

    /// The voxel of `body` nearest to `point`, the body's pose, and where the point lies from there.
    pub(crate) fn hold(&self, id: BodyId, point: Vec3) -> Result<(JointEnd, Pose, Vec3), Error> {
        let body = self.body(id).ok_or(Error::StaleId)?;
        let local = body.pose().to_local(point);
        let (voxel, _) =
            nearest_voxel(body, local, Fx::from_int(8192)).ok_or(Error::Invalid("joint point"))?;
        let corner = Vec3::from_array(voxel.map(|along| Fx::from_int(along.into())));
        Ok((JointEnd { body: id, voxel }, body.pose(), local - corner))
    }

    fn active_joint(&self, joint: JointId) -> Option<Slot> {
        self.kernel
            .joint_slot(joint)
            .filter(|&slot| self.physics.pools.joints[slot].is_active())
    }

    /// How a joint that [`add_joint`](Self::add_joint) made stands, if it still holds.
    pub fn joint_state(&self, joint: JointId) -> Option<JointState> {
        let slot = self.active_joint(joint)?;
        let (record, [force, torque]) = (
            &self.physics.pools.joints[slot],
            self.physics.pools.joint_caches[slot]
                .wrench
                .map(Vec3::length),
        );
        let ends = JointGeometry::ends(&self.kernel, record, slot);
        let geometry = JointGeometry::new(
            record,
            ends.map(|(pose, point)| pose.to_world(point)),
            ends.map(|(pose, _)| pose.rotation),
        );
        Some(JointState {
            kind: record.kind(),
            points: geometry.points,
            position: geometry.position(record).0,
            force,
            torque,
        })
    }

    /// Gives a joint another motor, or none.
    pub fn set_motor(&mut self, joint: JointId, motor: Option<Motor>) -> Result<(), Error> {
        self.change_joint(joint, |record| record.motor = motor.unwrap_or_default())
    }

    /// Gives a joint other limits, or none. This is how to pay out a rope, or to wind it in.
    pub fn set_joint_limits(
        &mut self,
        joint: JointId,
        limits: Option<[Fx; 2]>,
    ) -> Result<(), Error> {
        self.change_joint(joint, |record| {
            record.limits = limits.unwrap_or(JointRules::UNLIMITED)
        })
    }

    fn change_joint(
        &mut self,
        joint: JointId,
        change: impl FnOnce(&mut JointRules),
    ) -> Result<(), Error> {
        let slot = self.active_joint(joint).ok_or(Error::StaleId)?;
        let pools = &mut self.physics.pools;
        let mut record = pools.joints[slot];
        change(&mut record);
        record.check()?;
        *pools.joints.write(self.kernel.journal(), slot) = record;
        pools.wake_joint(&mut self.kernel, slot);
        Ok(())
    }

    pub(super) fn break_overloaded_joints(&mut self, report: &mut StepReport) {
        for index in 0..self.physics.solver.broken.len() {
            let joint = self.kernel.joint_at(self.physics.solver.broken[index]).id;
            match self.edit().remove_joint(joint) {
                Ok(()) => report.broken_joints += 1,
                Err(error) => report.refused = Some(error),
            }
        }
    }
}
