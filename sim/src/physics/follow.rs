//! Keeps physics in step with changes of structure.

use bytemuck::Zeroable;
use rubblestep_core::layer::{Change, Layer, WorldBox};
use rubblestep_core::store::{Entry, Journal, Slot};
use rubblestep_core::{Kernel, Vec3, VoxelBox};

use super::joint::JointCache;
use super::pairs::{GROUND, Pair};
use super::{Inertia, JointRecord, MotionRecord, Physics, Pools};

impl Layer for Physics<'_> {
    fn notice(&mut self, kernel: &mut Kernel<'_>, change: Change) {
        if let Change::BodyMade { body, .. } | Change::BodyChanged { body, .. } = change {
            self.versions_issued += 1;
            *self.pools.versions.write(kernel.journal(), body) = self.versions_issued;
        }
        match change {
            Change::BodyMade { body, parent } => self.pools.adopt(kernel, body, parent),
            Change::BodyChanged { body, area } => {
                self.pools.weigh_again(kernel, body);
                self.disturb(kernel, body, &area);
            }
            Change::BodyMoved(body) => {
                self.pools.drop_pairs(kernel.journal(), body);
                self.pools.wake_joints_of(kernel, body);
                self.disturb(kernel, body, &VoxelBox::ALL);
            }
            Change::BodyLeaving(body) => {
                let journal = kernel.journal();
                self.pools.drop_pairs(journal, body);
                self.pools.set_awake(journal, body, false);
                *self.pools.motions.write(journal, body) = MotionRecord::zeroed();
                *self.pools.inertias.write(journal, body) = Inertia::zeroed();
            }
            Change::JointChanged(joint) => self.pools.wake_joint(kernel, joint),
            Change::JointLeaving(joint) => {
                self.pools.wake_joint(kernel, joint);
                *self.pools.joints.write(kernel.journal(), joint) = JointRecord::zeroed();
                *self.pools.joint_caches.write(kernel.journal(), joint) = JointCache::zeroed();
            }
        }
    }

    #[inline]
    fn undo(&mut self, pool: u8, entry: &Entry<'_>) {
        self.pools.undo(pool, entry);
    }
}

impl Physics<'_> {
    /// Makes `body` and all that is near `area` of it look for their contacts afresh.
    pub fn disturb(&mut self, kernel: &mut Kernel<'_>, body: Slot, area: &VoxelBox) {
        let changed = kernel.body_at(body);
        // A reshaped body's old box is no longer known, so the area is not cut down to the new one.
        let area = if *area == VoxelBox::ALL {
            changed.bounds()
        } else {
            *area
        };
        let around = WorldBox::of_voxels(&area, &changed.pose()).grown(2 * WorldBox::VOXEL);
        let number = changed.id().number;
        let count = self.broad.gather(kernel, &around, |other| {
            other != body && self.pools.inertias[other].is_dynamic()
        });
        for index in 0..count {
            let other = self.broad.gathered(index);
            self.pools.unsettle(kernel.journal(), other);
            if let Some(pair) = self
                .pools
                .pairs
                .find([number, self.pools.motions[other].body])
            {
                self.pools.outdate(kernel.journal(), pair);
            }
        }
        if self.pools.inertias[body].can_move() {
            self.pools.wake_joints_of(kernel, body);
        }
        if self.pools.inertias[body].is_dynamic() {
            self.pools.unsettle(kernel.journal(), body);
            let mut next = self.pools.pairs.first_side(body);
            while let Some(side) = next {
                self.pools.outdate(kernel.journal(), side / 2);
                next = self.pools.pairs.next_side(side);
            }
        }
    }
}

impl Pools<'_> {
    /// A piece moves on as the part of its parent that it was.
    fn adopt(&mut self, kernel: &mut Kernel<'_>, body: Slot, parent: Option<Slot>) {
        let new = kernel.body_at(body);
        let (inertia, mut motion) = (Inertia::of(new), MotionRecord::new(new.id().number));
        if let Some(parent) = parent {
            let MotionRecord {
                filter,
                gravity_scale,
                velocity,
                spin,
                ..
            } = self.motions[parent];
            let arm = new.pose().to_world(inertia.centre) - self.centre_of(kernel, parent);
            (motion.filter, motion.gravity_scale) = (filter, gravity_scale);
            (motion.velocity, motion.spin) = (velocity + spin.cross(arm), spin);
            motion.limit();
        }
        let journal = kernel.journal();
        *self.inertias.write(journal, body) = inertia;
        *self.motions.write(journal, body) = motion;
        self.unsettle(journal, body);
    }

    /// Where the centre of mass is in the world, for a body that can move.
    #[inline]
    pub fn centre_of(&self, kernel: &Kernel<'_>, body: Slot) -> Vec3 {
        kernel
            .body_at(body)
            .pose()
            .to_world(self.inertias[body].centre)
    }

    fn weigh_again(&mut self, kernel: &mut Kernel<'_>, body: Slot) {
        let changed = kernel.body_at(body);
        let (old, new) = (self.inertias[body], Inertia::of(changed));
        if !old.can_move() && !new.can_move() {
            return;
        }
        let shift = changed.pose().rotation.rotate(new.centre - old.centre);
        let journal = kernel.journal();
        let motion = self.motions.write(journal, body);
        motion.velocity += motion.spin.cross(shift);
        motion.limit();
        if !new.can_move() {
            (motion.velocity, motion.spin) = (Vec3::ZERO, Vec3::ZERO);
        }
        if !new.is_dynamic() {
            (motion.push, motion.twist) = (Vec3::ZERO, Vec3::ZERO);
        }
        let moving = (motion.velocity, motion.spin) != (Vec3::ZERO, Vec3::ZERO);
        *self.inertias.write(journal, body) = new;
        if old.is_dynamic() != new.is_dynamic() || !new.can_move() {
            self.drop_pairs(journal, body);
            self.set_awake(journal, body, moving);
        }
    }

    fn unsettle(&mut self, journal: &mut Journal<'_>, body: Slot) {
        if self.inertias[body].is_dynamic() && !self.motions[body].is(MotionRecord::PLACED) {
            self.motions
                .write(journal, body)
                .set(MotionRecord::PLACED, true);
        }
        self.wake(journal, body);
    }

    /// Keeps only whether the pair touches, so that no contact event is lost or doubled.
    fn outdate(&mut self, journal: &mut Journal<'_>, pair: Slot) {
        let Pair { bodies, .. } = *self.pairs.set_points(journal, pair, &[]);
        self.pairs
            .table
            .records
            .write(journal, pair)
            .set(Pair::REUSABLE, false);
        bodies
            .into_iter()
            .filter(|&body| body != GROUND)
            .for_each(|body| self.wake(journal, body));
    }

    /// Removes the pairs of `body`, and wakes what was in them.
    pub fn drop_pairs(&mut self, journal: &mut Journal<'_>, body: Slot) {
        while let Some(side) = self.pairs.first_side(body) {
            self.wake(journal, self.pairs.opposite(side));
            self.pairs.remove(journal, side / 2);
        }
    }

    /// The slots of a joint's two bodies, with the ground's for the world.
    pub fn joint_bodies(kernel: &Kernel<'_>, joint: Slot) -> [Slot; 2] {
        let info = kernel.joint_at(joint);
        [Some(info.first), info.second].map(|end| {
            end.and_then(|end| kernel.body(end.body))
                .map_or(GROUND, |body| body.slot())
        })
    }

    pub fn wake_joints_of(&mut self, kernel: &mut Kernel<'_>, body: Slot) {
        let mut next = kernel.next_joint_end(body, None);
        while let Some(end) = next {
            self.wake_joint(kernel, end / 2);
            next = kernel.next_joint_end(body, Some(end));
        }
    }

    pub fn wake_joint(&mut self, kernel: &mut Kernel<'_>, joint: Slot) {
        for body in Self::joint_bodies(kernel, joint) {
            self.wake(kernel.journal(), body);
        }
    }
}
