//! Groups of bodies that act on each other. Each is solved, and falls asleep, by itself.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, Slot};
use rubblestep_core::{Fx, Kernel, Limits, MAX_COORDINATE, Pose, Quat, Vec3};

use super::collide::Sweep;
use super::tuning::Pace;
use super::{MotionRecord, Physics, Pools, StepReport};

/// In `indices`: the body's island has been solved in this tick.
const SOLVED: u32 = u32::MAX;
/// Islands are gathered until they have this many bodies: enough to fill the solver's lanes, and
/// few enough to stay in the CPU's cache.
const GROUP: usize = 256;

/// Where one island lies in the lists of its group.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Island {
    members: [u32; 2],
    joints: [u32; 2],
    /// Whether it touches, or is joined to, a kinematic body that moves.
    driven: u32,
}

impl Island {
    /// Each with its index.
    pub fn members<'i>(
        &self,
        islands: &'i Islands<'_>,
    ) -> impl Iterator<Item = (usize, &'i Slot)> + use<'i> {
        let range = self.members[0] as usize..self.members[1] as usize;
        range.clone().zip(&islands.members[range])
    }

    pub fn joints(&self) -> Range<usize> {
        self.joints[0] as usize..self.joints[1] as usize
    }
}

rubblestep_core::carved! {
    /// A group of islands. Member 0 stands for all that never moves. A kinematic body is listed with
    /// the first island that it touches, and joins none to another.
    pub(super) struct Islands<'a>(limits: &Limits) {
        islands: Slice<'a, Island> = (limits.bodies),
        members: Slice<'a, Slot> = (limits.bodies.saturating_add(1)),
        /// For each body, its place among the members.
        indices: Slice<'a, u32> = (limits.bodies.saturating_add(1)),
        pairs: Slice<'a, Slot> = (limits.pairs),
        joints: Slice<'a, Slot> = (limits.joints),
        /// The joints that were overloaded in this tick. They break when it ends.
        broken: Slice<'a, Slot> = (limits.joints),
        ..
        lens: [usize; 3],
        islands_len: usize,
        driven: bool,
        broken_len: usize,
    }
}

impl Islands<'_> {
    pub fn each(&self) -> &[Island] {
        &self.islands[..self.islands_len]
    }

    fn clear(&mut self) {
        (self.lens, self.islands_len) = ([1, 0, 0], 0);
    }

    /// All but member 0.
    pub fn bodies(&self) -> &[Slot] {
        &self.members[1..self.lens[0]]
    }

    pub fn pairs(&self) -> &[Slot] {
        &self.pairs[..self.lens[1]]
    }

    pub fn joints(&self) -> &[Slot] {
        &self.joints[..self.lens[2]]
    }

    #[inline]
    pub fn index_of(&self, body: Slot) -> u32 {
        self.indices[body as usize]
    }

    pub fn note_broken(&mut self, joint: Slot) {
        self.broken[self.broken_len] = joint;
        self.broken_len += 1;
    }

    /// Makes `other` a member if it can move, and says whether its link to the member at `index`
    /// is met here for the first time.
    #[inline]
    fn reach(&mut self, pools: &Pools<'_>, other: Slot, index: usize) -> bool {
        let inertia = &pools.inertias[other];
        if inertia.can_move() && self.indices[other as usize] == 0 {
            self.members[self.lens[0]] = other;
            self.indices[other as usize] = self.lens[0] as u32;
            self.lens[0] += 1;
        }
        self.driven |= !inertia.is_dynamic() && pools.motions[other].is(MotionRecord::AWAKE);
        !inertia.is_dynamic() || self.indices[other as usize] as usize > index
    }

    /// Finds all that `seed` touches or is joined to, breadth first and by number.
    fn grow(&mut self, kernel: &Kernel<'_>, pools: &Pools<'_>, seed: Slot) {
        let [first_member, _, first_joint] = self.lens;
        self.driven = false;
        self.reach(pools, seed, 0);
        let mut index = first_member - 1;
        while let Some(&body) = self.bodies().get(index) {
            index += 1;
            if !pools.inertias[body].is_dynamic() {
                continue;
            }
            for side in pools.pairs.sides_of(body) {
                if pools.pairs.table[side / 2].point_count() > 0
                    && self.reach(pools, pools.pairs.opposite(side), index)
                {
                    self.pairs[self.lens[1]] = side / 2;
                    self.lens[1] += 1;
                }
            }
            for joint in kernel
                .body_at(body)
                .joint_slots()
                .filter(|&joint| pools.joints[joint].is_active())
            {
                let [first, second] = Pools::joint_bodies(kernel, joint);
                if first != second
                    && self.reach(pools, if first == body { second } else { first }, index)
                {
                    self.joints[self.lens[2]] = joint;
                    self.lens[2] += 1;
                }
            }
        }
        self.islands[self.islands_len] = Island {
            members: [first_member, self.lens[0]].map(|end| end as u32),
            joints: [first_joint, self.lens[2]].map(|end| end as u32),
            driven: self.driven.into(),
        };
        self.islands_len += 1;
    }
}

/// `pose` after its body has turned by `turn` about `centre`, a point of its grid, which has moved
/// by `shift`.
pub(super) fn moved(pose: &Pose, centre: Vec3, shift: Vec3, turn: Vec3) -> Pose {
    let mut new = Pose {
        position: pose.position + shift,
        ..*pose
    };
    if turn != Vec3::ZERO {
        new.rotation = turned(pose.rotation, turn);
        new.position += pose.rotation.rotate(centre) - new.rotation.rotate(centre);
    }
    let farthest = Vec3::splat(Fx::from_int(MAX_COORDINATE));
    Pose {
        position: new.position.min(farthest).max(-farthest),
        ..new
    }
}

/// `rotation` followed by `turn`, an axis times an angle.
pub(super) fn turned(rotation: Quat, turn: Vec3) -> Quat {
    let squared = turn.dot(turn);
    let step = if squared < Fx::from_ratio(1, 64) {
        // tan(angle / 2) / angle by its series, to within 10⁻⁸; normalising does the rest.
        let factor =
            Fx::HALF + squared * (Fx::from_ratio(1, 24) + squared * Fx::from_ratio(1, 240));
        Quat::from_array([turn.x * factor, turn.y * factor, turn.z * factor, Fx::ONE])
    } else {
        Quat::from_axis_angle(turn, squared.sqrt())
    };
    (step * rotation).normalize().unwrap_or(rotation)
}

impl Physics<'_> {
    pub(super) fn solve_islands(
        &mut self,
        kernel: &mut Kernel<'_>,
        pace: &Pace,
        report: &mut StepReport,
    ) {
        self.islands.broken_len = 0;
        self.islands.clear();
        self.list_moving(kernel);
        for index in 0..self.moving_len {
            let body = self.moving[index];
            if self.pools.inertias[body].is_dynamic() && self.islands.index_of(body) == 0 {
                self.islands.grow(kernel, &self.pools, body);
            }
            if self.islands.bodies().len() >= GROUP {
                self.solve_group(kernel, pace, report);
            }
        }
        if self.islands.islands_len > 0 {
            self.solve_group(kernel, pace, report);
        }
        for &body in &self.moving[..self.moving_len] {
            self.islands.indices[body as usize] = 0;
        }
    }

    /// Wakes the sleepers that a moving kinematic body touches or is joined to.
    pub(super) fn wake_around_kinematic_bodies(&mut self, kernel: &mut Kernel<'_>) {
        let pools = &mut self.pools;
        for &body in &self.moving[..self.moving_len] {
            if pools.inertias[body].is_dynamic() {
                continue;
            }
            let mut next = pools.pairs.first_side(body);
            while let Some(side) = next {
                if pools.pairs.table[side / 2].point_count() > 0 {
                    pools.rouse(kernel.journal(), pools.pairs.opposite(side));
                }
                next = pools.pairs.next_side(side);
            }
            pools.wake_joints_of(kernel, body);
        }
    }

    fn solve_group(&mut self, kernel: &mut Kernel<'_>, pace: &Pace, report: &mut StepReport) {
        self.solver
            .solve(kernel, &self.pools, &self.islands, pace, self.path);
        report.points += self
            .solver
            .store_contacts(kernel, &mut self.pools, &mut self.events);
        self.solver
            .store_joints(kernel, &mut self.pools, &mut self.islands, pace);
        for index in 0..self.islands.islands_len {
            self.move_island(kernel, self.islands.islands[index], pace, report);
        }
        self.islands.clear();
    }

    fn move_island(
        &mut self,
        kernel: &mut Kernel<'_>,
        island: Island,
        pace: &Pace,
        report: &mut StepReport,
    ) {
        report.islands += 1;
        let mut quietest = if island.driven != 0 { 0 } else { u16::MAX };
        for index in island.members[0]..island.members[1] {
            let body = self.islands.members[index as usize];
            if self.pools.inertias[body].is_dynamic() {
                quietest = quietest.min(self.move_member(kernel, body, pace));
                self.islands.indices[body as usize] = SOLVED;
                report.awake += 1;
            } else {
                self.islands.indices[body as usize] = 0;
            }
        }
        if self.pools.settings[0].settings().sleep && 2 * u32::from(quietest) >= pace.tick_rate {
            self.put_to_sleep(kernel, &island);
        }
    }

    /// Gives a body what the solver found for it, and says for how many ticks it has been quiet.
    fn move_member(&mut self, kernel: &mut Kernel<'_>, body: Slot, pace: &Pace) -> u16 {
        if !self.pools.motions[body].is(MotionRecord::AWAKE) {
            self.pools.wake(kernel.journal(), body);
            self.moving[self.moving_len] = body;
            self.moving_len += 1;
        }
        let inertia = self.pools.inertias[body];
        let mut solved = self.solver.result(
            self.islands.index_of(body),
            &inertia,
            &self.pools.motions[body],
            pace,
        );
        let mut share = self.safe_share(kernel, body, &Sweep::new(solved.shift, solved.turn));
        if let Some((most, normal)) =
            self.centre_blocked(kernel, body, [solved.centre, solved.shift, solved.turn])
        {
            share = share.min(most);
            solved.velocity -= normal * solved.velocity.dot(normal).min(Fx::ZERO);
        }
        if share != Fx::ONE {
            (solved.shift, solved.turn) = (solved.shift * share, solved.turn * share);
            // It has not fallen all the way, so it must not have gained all the speed.
            solved.velocity -= self.pools.acceleration(body, pace) * pace.tick * (Fx::ONE - share);
        }
        let (shift, turn) = (solved.shift, solved.turn);
        kernel.move_body(
            body,
            &moved(&kernel.body_at(body).pose(), inertia.centre, shift, turn),
        );

        let motion = self.pools.motions.write(kernel.journal(), body);
        (motion.velocity, motion.spin, motion.push, motion.twist) =
            (solved.velocity, solved.spin, Vec3::ZERO, Vec3::ZERO);
        motion.heft = solved.heft;
        motion.limit();
        motion.set(MotionRecord::PLACED, false);
        motion.note_travel([shift, turn], inertia.radius, pace);
        motion.quiet_ticks
    }

    fn put_to_sleep(&mut self, kernel: &mut Kernel<'_>, island: &Island) {
        for (_, &body) in island.members(&self.islands) {
            if self.pools.inertias[body].is_dynamic() {
                self.pools.set_awake(kernel.journal(), body, false);
                let motion = self.pools.motions.write(kernel.journal(), body);
                (motion.velocity, motion.spin) = (Vec3::ZERO, Vec3::ZERO);
            }
        }
    }

    pub(super) fn move_kinematic_bodies(&mut self, kernel: &mut Kernel<'_>, pace: &Pace) {
        for &body in &self.moving[..self.moving_len] {
            let (inertia, MotionRecord { velocity, spin, .. }) =
                (&self.pools.inertias[body], self.pools.motions[body]);
            if inertia.is_dynamic() {
                continue;
            }
            if (velocity, spin) == (Vec3::ZERO, Vec3::ZERO) {
                self.pools.set_awake(kernel.journal(), body, false);
            } else {
                kernel.move_body(
                    body,
                    &moved(
                        &kernel.body_at(body).pose(),
                        inertia.centre,
                        velocity * pace.tick,
                        spin * pace.tick,
                    ),
                );
            }
        }
    }

    /// One of the joints that were overloaded in the last tick.
    pub fn broken_joint(&self, index: usize) -> Option<Slot> {
        self.islands.broken[..self.islands.broken_len]
            .get(index)
            .copied()
    }
}
