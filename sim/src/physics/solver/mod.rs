//! The soft-step solver, for one island.
//!
//! Contacts are found once a tick. Each sub-step then applies the last impulses, solves with a
//! bias that pushes overlap out as a damped spring would, moves the bodies, and solves again
//! without the bias, so that pushing out adds no energy.
//!
//! Impulses are divided by the lighter body's mass. So every number in the inner loops is a speed
//! of ordinary size, whether the bodies weigh grams or thousands of tonnes.

mod contact;
mod heft;
mod joint;
mod member;
mod report;

use bytemuck::Zeroable;
use rubblestep_core::store::Slice;
use rubblestep_core::{Kernel, Limits};

pub(crate) use joint::JointGeometry;

use super::Pools;
use super::island::Island;
use super::tuning::{BLOW_ROUNDS, BOUNCE_ROUNDS, JOINT_ROUNDS, Pace};
use contact::{ContactPair, ContactPoint, Stiffness};
use joint::SolverJoint;
use member::{Member, Moving};

rubblestep_core::carved! {
    pub(super) struct Solver<'a>(limits: &Limits) {
        members: Slice<'a, Member> = (limits.bodies.saturating_add(1)),
        moving: Slice<'a, Moving> = (limits.bodies.saturating_add(1)),
        pairs: Slice<'a, ContactPair> = (limits.contacts),
        points: Slice<'a, ContactPoint> = (limits.contacts.saturating_mul(4)),
        joints: Slice<'a, SolverJoint> = (limits.joints),
        ..
        members_len: usize,
        pairs_len: usize,
        points_len: usize,
        joints_len: usize,
        blow: bool,
    }
}

impl Solver<'_> {
    pub fn solve(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        island: &Island<'_>,
        pace: &Pace,
    ) {
        self.prepare(kernel, pools, island, pace);
        let stiffness = Stiffness::new(pace);
        let points = &self.points[..self.points_len];
        self.blow = points.iter().any(|point| point.takes_blow(pace));
        // A blow must pass down a whole heap within the tick, or the bodies are driven into each other.
        let rounds = if self.blow { BLOW_ROUNDS } else { 1 };
        for _ in 0..pace.substeps {
            self.moving[1..self.members_len]
                .iter_mut()
                .for_each(Moving::accelerate);
            self.each_joint(|joint, moving| joint.warm_start(moving));
            self.each_pair(contact::warm_start);
            // One joint alone is solved exactly in one round.
            for _ in 0..if self.joints_len > 1 { JOINT_ROUNDS } else { 1 } {
                self.each_joint(|joint, moving| joint.solve(moving, pace, true));
            }
            for _ in 0..rounds {
                self.each_pair(|pair, points, ends| contact::push(pair, points, ends, &stiffness));
            }
            self.moving[1..self.members_len]
                .iter_mut()
                .for_each(|moving| moving.advance(&stiffness));
            for joint in &mut self.joints[..self.joints_len] {
                joint.aim(&self.members, &self.moving);
            }
            self.each_joint(|joint, moving| joint.solve(moving, pace, false));
            self.each_pair(|pair, points, ends| contact::relax(pair, points, ends, &stiffness));
        }
        if self.pairs[..self.pairs_len]
            .iter()
            .any(ContactPair::may_bounce)
        {
            (0..BOUNCE_ROUNDS).for_each(|_| self.each_pair(contact::bounce));
        }
    }

    fn prepare(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        island: &Island<'_>,
        pace: &Pace,
    ) {
        self.moving[0] = Moving::zeroed();
        self.members_len = island.bodies().len() + 1;
        for (index, &body) in (1..).zip(island.bodies()) {
            (self.members[index], self.moving[index]) = Member::new(kernel, pools, body, pace);
        }
        self.add_heft(kernel, pools, island, pace);
        let mut points = 0;
        self.pairs_len = island.pairs().len();
        for (index, &pair) in island.pairs().iter().enumerate() {
            let ends = pools.pairs.table[pair]
                .bodies
                .map(|body| island.index_of(body));
            let free = &mut self.points[points..];
            self.pairs[index] = contact::prepare(
                kernel,
                pools,
                (pair, ends),
                (&self.members, &self.moving),
                pace,
                free,
            );
            points += self.pairs[index].len as usize;
        }
        self.points_len = points;
        self.joints_len = island.joints().len();
        for (prepared, &joint) in self.joints.iter_mut().zip(island.joints()) {
            prepared.start(kernel, pools, (joint, island), &self.members, pace);
            prepared.aim(&self.members, &self.moving);
        }
    }

    /// Member 0 has no weight, so what is written back to it is still zero.
    #[inline(always)]
    fn each_pair(
        &mut self,
        solve: impl Fn(&ContactPair, &mut [ContactPoint], &mut contact::Ends<'_>),
    ) {
        let (mut points, moving) = (&mut *self.points, &mut *self.moving);
        for pair in &self.pairs[..self.pairs_len] {
            let (own, rest) = points.split_at_mut(pair.len as usize);
            points = rest;
            let [first, second] = pair.ends.map(|index| &moving[index as usize]);
            let mut ends = contact::Ends {
                velocities: [first.velocity, second.velocity],
                travels: [&first.travel, &second.travel],
            };
            solve(pair, own, &mut ends);
            let [first, second] = ends.velocities;
            (
                moving[pair.ends[0] as usize].velocity,
                moving[pair.ends[1] as usize].velocity,
            ) = (first, second);
        }
    }

    fn each_joint(&mut self, solve: impl Fn(&mut SolverJoint, &mut [Moving])) {
        for joint in &mut self.joints[..self.joints_len] {
            solve(joint, &mut self.moving);
        }
    }
}
