//! Physics as a layer of the kernel: keeps its pools in step with changes of structure.

use bytemuck::Zeroable;
use rubblestep_core::layer::{Change, Layer, WorldBox};
use rubblestep_core::store::{Entry, Journal, Slot};
use rubblestep_core::{Kernel, Vec3, Voxel, VoxelBox};

use super::joint::JointCache;
use super::pairs::{GROUND, Pair};
use super::{Inertia, JointRules, MotionRecord, Physics, Pools};

impl Layer for Physics<'_> {
    fn notice(&mut self, kernel: &mut Kernel<'_>, change: Change) {
        if let Change::BodyMade { body, .. } | Change::BodyChanged { body, .. } = change {
            self.versions_issued += 1;
            *self.pools.versions.write(kernel.journal(), body) = self.versions_issued;
        }
        match (change, self.collapsing()) {
            (Change::BodyChanged { body, area }, Some(stress)) => {
                (stress.doubt)(&mut self.pools, kernel, body, &area)
            }
            (Change::BodyMade { body, .. } | Change::BodyMoved(body), Some(stress)) => {
                (stress.doubt)(&mut self.pools, kernel, body, &VoxelBox::ALL)
            }
            _ => {}
        }
        match change {
            Change::BodyMade { body, parent } => self.pools.inherit_motion(kernel, body, parent),
            Change::BodyChanged { body, area } => {
                self.pools.update_mass(kernel, body);
                self.disturb(kernel, body, &area);
            }
            Change::BodyMoved(body) => {
                self.pools.drop_pairs(kernel.journal(), body);
                self.pools.wake_joints_of(kernel, body);
                self.disturb(kernel, body, &VoxelBox::ALL);
            }
            Change::BodyLeaving { body, .. } => {
                let journal = kernel.journal();
                self.pools.drop_pairs(journal, body);
                self.pools.unjudged.remove(journal, body);
                self.pools.set_awake(journal, body, false);
                *self.pools.motions.write(journal, body) = MotionRecord::zeroed();
                *self.pools.inertias.write(journal, body) = Inertia::zeroed();
            }
            Change::JointChanged(joint) => self.pools.wake_joint(kernel, joint),
            Change::JointLeaving(joint) => {
                self.pools.wake_joint(kernel, joint);
                *self.pools.joints.write(kernel.journal(), joint) = JointRules::zeroed();
                *self.pools.joint_caches.write(kernel.journal(), joint) = JointCache::zeroed();
            }
        }
    }

    #[inline]
    fn undo(&mut self, pool: u8, entry: &Entry<'_>) {
        self.pools.undo(pool, entry);
    }

    fn pools(&self) -> u8 {
        Pools::POOLS
    }

    fn is_moving(&self, body: Slot) -> bool {
        !self.pools.motions[body].is_resting()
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
        let count = self.broad_phase.gather(kernel, &around, |other| {
            other != body && self.pools.inertias[other].is_dynamic()
        });
        for index in 0..count {
            let other = self.broad_phase.gathered(index);
            self.pools.mark_placed(kernel.journal(), other);
            if let Some(pair) = self
                .pools
                .pairs
                .find([number, self.pools.motions[other].body])
            {
                self.pools.invalidate_manifold(kernel.journal(), pair);
            }
        }
        if self.pools.inertias[body].can_move() {
            self.pools.wake_joints_of(kernel, body);
        }
        if self.pools.inertias[body].is_dynamic() {
            self.pools.mark_placed(kernel.journal(), body);
            let mut next = self.pools.pairs.next_side(body, None);
            while let Some(side) = next {
                self.pools
                    .invalidate_manifold(kernel.journal(), side.pair());
                next = self.pools.pairs.next_side(body, next);
            }
        }
    }
}

impl Pools<'_> {
    /// A piece moves on as the part of its parent that it was.
    fn inherit_motion(
        &mut self,
        kernel: &mut Kernel<'_>,
        body: Slot,
        parent: Option<(Slot, Voxel)>,
    ) {
        let new = kernel.body_at(body);
        let (inertia, mut motion) = (Inertia::of(new), MotionRecord::new(new.id().number));
        if let Some((parent, _)) = parent {
            let old = &self.motions[parent];
            let arm = new.pose().to_world(inertia.centre) - self.centre_of(kernel, parent);
            (motion.filter, motion.gravity_scale) = (old.filter, old.gravity_scale);
            (motion.velocity, motion.spin) = (old.velocity + old.spin.cross(arm), old.spin);
            motion.limit();
        }
        let journal = kernel.journal();
        *self.inertias.write(journal, body) = inertia;
        *self.motions.write(journal, body) = motion;
        self.mark_placed(journal, body);
    }

    /// Where the centre of mass is in the world, for a body that can move.
    #[inline]
    pub fn centre_of(&self, kernel: &Kernel<'_>, body: Slot) -> Vec3 {
        kernel
            .body_at(body)
            .pose()
            .to_world(self.inertias[body].centre)
    }

    fn update_mass(&mut self, kernel: &mut Kernel<'_>, body: Slot) {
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

    fn mark_placed(&mut self, journal: &mut Journal<'_>, body: Slot) {
        if self.inertias[body].is_dynamic() && !self.motions[body].is(MotionRecord::PLACED) {
            self.motions
                .write(journal, body)
                .set(MotionRecord::PLACED, true);
        }
        self.wake(journal, body);
    }

    /// Keeps only whether the pair touches, so that no contact event is lost or doubled.
    fn invalidate_manifold(&mut self, journal: &mut Journal<'_>, pair: Slot) {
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
        while let Some(side) = self.pairs.next_side(body, None) {
            self.wake(journal, self.pairs.opposite(side));
            self.pairs.remove(journal, side.pair());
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
