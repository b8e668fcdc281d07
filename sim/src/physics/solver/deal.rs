//! The solver's scratch space, which is dealt out among the groups of a round.

use rubblestep_core::store::{Slice, Slot};
use rubblestep_core::{Fx, Kernel, Limits};

use super::Solver;
use super::joint::SolverJoint;
use super::member::{Member, Moving, Solved};
use super::schedule::Schedules;
use crate::physics::Pools;
use crate::physics::collide::desks;
use crate::physics::events::Events;
use crate::physics::group::{GROUP, Groups};
use crate::physics::lanes::Path;
use crate::physics::tuning::Pace;
use crate::physics::workers::{Crew, take_front};

rubblestep_core::carved! {
    pub(in crate::physics) struct Solvers<'a>(limits: &Limits) {
        members: Slice<'a, Member> = (limits.bodies.saturating_add(desks(limits))),
        moving: Slice<'a, Moving> = (limits.bodies.saturating_add(desks(limits))),
        blows: Slice<'a, u8> = (limits.bodies),
        schedules: Schedules<'a> = (limits),
        joints: Slice<'a, SolverJoint> = (limits.joints),
        /// The joints that were overloaded in this tick. They break when it ends.
        broken: Slice<'a, Slot> = (limits.joints),
        ..
        broken_len: usize,
    }
}

impl Solvers<'_> {
    /// The same groups always get the same parts.
    fn deal<'s>(&'s mut self, groups: &'s Groups<'_>) -> impl Iterator<Item = Solver<'s>> {
        let (mut members, mut moving) = (&mut *self.members, &mut *self.moving);
        let (mut blows, mut joints) = (&mut *self.blows, &mut *self.joints);
        let (mut rest, spare) = self.schedules.whole(groups);
        (0..groups.len()).map(move |number| {
            let group = groups.get(number);
            Solver {
                members: take_front(&mut members, group.bodies.len() + 1),
                moving: take_front(&mut moving, group.bodies.len() + 1),
                blows: take_front(&mut blows, group.islands.len()),
                schedule: rest.take_front(&group, spare),
                joints: take_front(&mut joints, group.joints.len()),
                group,
            }
        })
    }

    /// Groups of like size go to a worker each. A large island would keep the others waiting, so
    /// all help with what can be shared of its group.
    pub fn solve(
        &mut self,
        (kernel, pools): (&Kernel<'_>, &Pools<'_>),
        groups: &Groups<'_>,
        (pace, path): (&Pace, Path),
        crew: Crew<'_>,
    ) {
        let is_small = |bodies: &[Slot]| bodies.len() < 2 * GROUP;
        let small = (0..groups.len()).filter(|&number| is_small(groups.get(number).bodies));
        let count = crew.parts(small.count(), 1);
        if count > 1 {
            let solvers = self.deal(groups).filter(|it| is_small(it.group.bodies));
            crew.share(count, solvers, |mut solver| {
                solver.solve((kernel, pools), (pace, path), Crew(None));
            });
        }
        for mut solver in self.deal(groups) {
            if count == 1 || !is_small(solver.group.bodies) {
                solver.solve((kernel, pools), (pace, path), crew);
            }
        }
    }

    /// Keeps the impulses, tells of the contacts and notes the joints that break.
    pub fn store(
        &mut self,
        (kernel, pools): (&mut Kernel<'_>, &mut Pools<'_>),
        groups: &Groups<'_>,
        (pace, path): (&Pace, Path),
        events: &mut Events<'_>,
    ) {
        for mut solver in self.deal(groups) {
            solver.store_contacts(kernel, pools, events, path);
        }
        for (joint, &slot) in self.joints.iter().zip(groups.joints()) {
            let cache = joint.cache(pace);
            *pools.joint_caches.write(kernel.journal(), slot) = cache;
            let mut loads = cache.load.into_iter().zip(pools.joints[slot].strength);
            if loads.any(|(load, most)| most > Fx::ZERO && load > most) {
                self.broken[self.broken_len] = slot;
                self.broken_len += 1;
            }
        }
    }

    /// What the tick did to `body`, which is the member at `place` of all groups.
    pub fn result(&self, place: usize, pools: &Pools<'_>, body: Slot, pace: &Pace) -> Solved {
        let (inertia, motion) = (&pools.inertias[body], &pools.motions[body]);
        self.members[place].result(&self.moving[place], inertia, motion, pace)
    }

    pub fn start_tick(&mut self) {
        self.broken_len = 0;
    }

    pub fn broken_joints(&self) -> &[Slot] {
        &self.broken[..self.broken_len]
    }

    /// Scratch space for the rest of the tick, with room for the notes of one pair at each desk.
    pub fn spare_words(&mut self) -> &mut [i32] {
        self.schedules.words()
    }
}
