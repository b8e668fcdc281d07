//! Moving bodies as another peer says, by their slots.

use rubblestep_core::layer::check_pose;
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Leaf, Pose, Section, Vec3};

use super::World;
use crate::physics::{Filter, MotionRecord};

impl World<'_> {
    /// A tick that breaks nothing, neither by impact nor a joint.
    pub(crate) fn step_harmlessly(&mut self) {
        self.physics
            .step(&mut self.kernel, crate::physics::JobSystem(None));
    }

    /// Calls `visit` with each joint's slot and rules, and says whether it always said to go on.
    pub(crate) fn visit_joint_rules(&self, visit: &mut dyn FnMut(Slot, Leaf<'_>) -> bool) -> bool {
        let mut visit = |leaf: Leaf<'_>| {
            let joint = self.kernel.joint_numbered(leaf.key as u32).ok_or(())?;
            visit(joint, leaf).then_some(()).ok_or(())
        };
        self.physics
            .pools
            .visit_leaves(&self.kernel, Section::JOINT_RULES, &mut visit)
            .is_ok()
    }

    pub(crate) fn velocities_at(&self, body: Slot) -> (Vec3, Vec3) {
        let motion = &self.physics.pools.motions[body];
        (motion.velocity, motion.spin)
    }

    /// Its filter, its gravity scale and whether its rotation is locked.
    pub(crate) fn traits_at(&self, body: Slot) -> (Filter, Fx, bool) {
        let motion = &self.physics.pools.motions[body];
        (
            motion.filter,
            motion.gravity_scale,
            motion.is(MotionRecord::LOCKED),
        )
    }

    /// Its centre of mass in its own grid, or the origin if it cannot move.
    pub(crate) fn pivot_at(&self, body: Slot) -> Vec3 {
        let inertia = &self.physics.pools.inertias[body];
        if inertia.can_move() {
            inertia.centre
        } else {
            Vec3::ZERO
        }
    }

    /// Gives it exactly `pose`, if that is valid. Unless it `jumps`, it keeps its contacts.
    pub(crate) fn move_at(&mut self, body: Slot, pose: &Pose, jumps: bool) {
        let (id, now) = (self.body_at(body).id(), self.body_at(body).pose());
        if now != *pose
            && check_pose(pose).is_ok()
            && (!jumps || self.edit().set_pose(id, pose).is_ok())
        {
            self.kernel.move_body(body, pose);
        }
    }

    /// Stops it, and leaves it out of ticks until something disturbs it.
    pub(crate) fn halt_at(&mut self, body: Slot) {
        let (pools, journal) = (&mut self.physics.pools, self.kernel.journal());
        if pools.motions[body].is(MotionRecord::AWAKE) {
            let motion = pools.motions.write(journal, body);
            (motion.velocity, motion.spin) = (Vec3::ZERO, Vec3::ZERO);
            pools.set_awake(journal, body, false);
        }
    }
}
