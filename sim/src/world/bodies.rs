//! Reading and changing how bodies move.

use rubblestep_core::store::Slot;
use rubblestep_core::{BodyId, Error, Fx, Vec3, VoxelBox};

use super::World;
use crate::physics::{Filter, Motion, MotionRecord};

impl World<'_> {
    pub(crate) fn slot_of(&self, body: BodyId) -> Result<Slot, Error> {
        self.body(body)
            .map(|body| body.slot())
            .ok_or(Error::StaleId)
    }

    /// How `body` moves, if it exists.
    pub fn motion(&self, body: BodyId) -> Option<Motion> {
        let body = self.body(body)?;
        let (record, inertia) = (
            &self.physics.pools.motions[body.slot()],
            &self.physics.pools.inertias[body.slot()],
        );
        Some(Motion {
            centre: body.pose().to_world(if inertia.can_move() {
                inertia.centre
            } else {
                body.mass().centre
            }),
            velocity: record.velocity,
            spin: record.spin,
            asleep: !record.is(MotionRecord::AWAKE),
            rotation_locked: record.is(MotionRecord::LOCKED),
            gravity_scale: record.gravity_scale,
            filter: record.filter,
        })
    }

    /// How many predicted ticks a moving body has missed, by being outside the room's
    /// [`Focus`](crate::game::Focus). Its pose is that much older than the world's tick. A
    /// [`Feed`](crate::feed::Feed) hides changes of this; a game's rules must not read it.
    pub fn lag(&self, body: BodyId) -> u32 {
        self.body(body).map_or(0, |body| self.physics.lag(body))
    }

    fn change_motion(&mut self, slot: Slot, change: impl FnOnce(&mut MotionRecord)) {
        let (pools, journal) = (&mut self.physics.pools, self.kernel.journal());
        let motion = pools.motions.write(journal, slot);
        change(motion);
        motion.limit();
        if pools.inertias[slot].can_move() {
            pools.set_awake(journal, slot, true);
        }
    }

    /// Sets the velocity of a body's centre and its spin. This is how to move a kinematic body, so
    /// that what stands on it goes along. Speeds are limited to 4096 voxels and 100 radians a second.
    pub fn set_velocity(&mut self, body: BodyId, velocity: Vec3, spin: Vec3) -> Result<(), Error> {
        let slot = self.slot_of(body)?;
        Error::unless(self.physics.pools.inertias[slot].can_move(), "kind")?;
        self.change_motion(slot, |motion| {
            (motion.velocity, motion.spin) = (velocity, spin)
        });
        Ok(())
    }

    /// What `force` at `point`, and `torque`, do to the velocity and spin of a dynamic body.
    fn effect(
        &self,
        body: BodyId,
        (force, point): (Vec3, Option<Vec3>),
        torque: Vec3,
    ) -> Result<(Slot, Vec3, Vec3), Error> {
        let slot = self.slot_of(body)?;
        let (inertia, pose) = (
            &self.physics.pools.inertias[slot],
            self.kernel.body_at(slot).pose(),
        );
        Error::unless(inertia.is_dynamic(), "kind")?;
        let linear = inertia.per_mass(force);
        let arm = point.map_or(Vec3::ZERO, |point| point - pose.to_world(inertia.centre));
        let turning = pose
            .rotation
            .conjugate()
            .rotate(arm.cross(linear) + inertia.per_mass(torque));
        Ok((
            slot,
            linear,
            pose.rotation.rotate(inertia.turn_from(turning)),
        ))
    }

    /// Strikes a dynamic body at `point`, or at its centre. `impulse` is in kilogram-voxels a second.
    pub fn apply_impulse(
        &mut self,
        body: BodyId,
        impulse: Vec3,
        point: Option<Vec3>,
    ) -> Result<(), Error> {
        let (slot, velocity, spin) = self.effect(body, (impulse, point), Vec3::ZERO)?;
        self.change_motion(slot, |motion| {
            (motion.velocity, motion.spin) = (motion.velocity + velocity, motion.spin + spin)
        });
        Ok(())
    }

    /// Pushes a dynamic body at `point`, or at its centre, all through the next tick. `force` is in
    /// kilogram-voxels a second squared, which is 0.1 N.
    pub fn apply_force(
        &mut self,
        body: BodyId,
        force: Vec3,
        point: Option<Vec3>,
    ) -> Result<(), Error> {
        let (slot, push, twist) = self.effect(body, (force, point), Vec3::ZERO)?;
        self.change_motion(slot, |motion| {
            (motion.push, motion.twist) = (motion.push + push, motion.twist + twist)
        });
        Ok(())
    }

    /// The same for a force that a game applies in every tick, such as a spring's or the wind's. It
    /// lets the body fall asleep, and does nothing to one that sleeps.
    pub fn apply_force_if_awake(
        &mut self,
        body: BodyId,
        force: Vec3,
        point: Option<Vec3>,
    ) -> Result<(), Error> {
        let (slot, push, twist) = self.effect(body, (force, point), Vec3::ZERO)?;
        self.accelerate_if_awake(slot, push, twist);
        Ok(())
    }

    pub(crate) fn accelerate_if_awake(&mut self, slot: Slot, push: Vec3, twist: Vec3) {
        let motions = &mut self.physics.pools.motions;
        if motions[slot].is(MotionRecord::AWAKE) {
            let motion = motions.write(self.kernel.journal(), slot);
            (motion.push, motion.twist) = (motion.push + push, motion.twist + twist);
            motion.limit();
        }
    }

    /// Turns a dynamic body all through the next tick. `torque` is a force times voxels.
    pub fn apply_torque(&mut self, body: BodyId, torque: Vec3) -> Result<(), Error> {
        let (slot, _, twist) = self.effect(body, (Vec3::ZERO, None), torque)?;
        self.change_motion(slot, |motion| motion.twist += twist);
        Ok(())
    }

    /// Keeps a body from turning, or lets it again.
    pub fn lock_rotation(&mut self, body: BodyId, locked: bool) -> Result<(), Error> {
        self.slot_of(body)
            .map(|slot| self.change_motion(slot, |motion| motion.set(MotionRecord::LOCKED, locked)))
    }

    /// Sets how many times the world's gravity acts on a body.
    pub fn set_gravity_scale(&mut self, body: BodyId, scale: Fx) -> Result<(), Error> {
        self.slot_of(body)
            .map(|slot| self.change_motion(slot, |motion| motion.gravity_scale = scale))
    }

    /// Sets what a body collides with.
    pub fn set_filter(&mut self, body: BodyId, filter: Filter) -> Result<(), Error> {
        let slot = self.slot_of(body)?;
        self.change_motion(slot, |motion| motion.filter = filter);
        self.physics.disturb(&mut self.kernel, slot, &VoxelBox::ALL);
        Ok(())
    }

    /// Wakes a dynamic body. What it touches wakes in the next tick.
    pub fn wake(&mut self, body: BodyId) -> Result<(), Error> {
        self.slot_of(body)
            .map(|slot| self.physics.pools.wake(self.kernel.journal(), slot))
    }
}
