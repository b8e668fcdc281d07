//! Runs the solver over all islands, and partitions its scratch space among the groups of a round.

use rubblestep_core::Limits;
use rubblestep_core::store::{ScratchVec, Slice, Slot};

use super::body::{BodyState, SolverBody};
use super::joint::JointScratch;
use super::schedule::Schedules;
use super::{Effort, Solver};
use crate::physics::collide::max_workers;
use crate::physics::integrate::BodyMove;
use crate::physics::island::{GROUP, Groups};
use crate::physics::step::StepContext;
use crate::physics::workers::{JobSystem, take_front};

rubblestep_core::carved! {
    struct SolverScratch<'a>(limits: &Limits) {
        members: Slice<'a, SolverBody> = (limits.bodies.saturating_add(max_workers(limits))),
        states: Slice<'a, BodyState> = (limits.bodies.saturating_add(max_workers(limits))),
        schedules: Schedules<'a> = (limits),
        joints: JointScratch<'a> = (limits.joints),
    }
}

rubblestep_core::carved! {
    pub(crate) struct Solvers<'a>(limits: &Limits) {
        scratch: SolverScratch<'a> = (limits),
        /// The joints that were overloaded in this tick. They break when it ends.
        pub broken: ScratchVec<'a, Slot> = (limits.joints),
    }
}

impl SolverScratch<'_> {
    /// The same groups always get the same parts.
    fn partition<'s>(&'s mut self, groups: &'s Groups<'_>) -> impl Iterator<Item = Solver<'s>> {
        let (mut members, mut states) = (&mut *self.members, &mut *self.states);
        let mut joints = self.joints.whole();
        let (mut rest, spare) = self.schedules.whole(groups);
        (0..groups.len()).map(move |number| {
            let group = groups.get(number);
            Solver {
                members: take_front(&mut members, group.bodies.len() + 1),
                states: take_front(&mut states, group.bodies.len() + 1),
                schedule: rest.take_front(&group, spare),
                joints: joints.take_front(group.joints.len()),
                group,
            }
        })
    }
}

impl Solvers<'_> {
    /// Solves the islands of the `awake` bodies, and lists what that does to each of their bodies.
    pub(in crate::physics) fn solve(
        &mut self,
        step: &mut StepContext<'_, '_, '_>,
        groups: &mut Groups<'_>,
        awake: &[Slot],
        moves: &mut ScratchVec<'_, BodyMove>,
    ) {
        self.broken.truncate(0);
        moves.truncate(0);
        let workers = step.jobs.count();
        for &body in awake {
            while step.pools.inertias[body].is_dynamic()
                && groups.add(step.kernel, step.pools, body, workers)
            {
                self.solve_round(step, groups, moves);
            }
        }
        groups.close(Effort::default());
        if groups.len() > 0 {
            self.solve_round(step, groups, moves);
        }
        groups.end_tick(moves.iter().map(|it| it.body));
    }

    /// Groups of middling size go to a worker each, and tiny ones are not worth waking a worker for.
    /// A large island would keep the others waiting, so all help with what can be shared of it.
    fn solve_round(
        &mut self,
        step: &mut StepContext<'_, '_, '_>,
        groups: &mut Groups<'_>,
        moves: &mut ScratchVec<'_, BodyMove>,
    ) {
        let (view, scratch) = (step.view(), &mut self.scratch);
        let is_middling = |bodies: &[Slot]| (GROUP / 8..2 * GROUP).contains(&bodies.len());
        let middling = (0..groups.len()).filter(|&number| is_middling(groups.get(number).bodies));
        let count = step.jobs.parts(middling.count(), 1);
        if count > 1 {
            let solvers = scratch
                .partition(groups)
                .filter(|it| is_middling(it.group.bodies));
            step.jobs
                .share(count, solvers, |mut it| it.solve(view, JobSystem(None)));
        }
        for mut solver in scratch.partition(groups) {
            if count == 1 || !is_middling(solver.group.bodies) {
                solver.solve(step.view(), step.jobs);
            }
            solver.store_contacts(step);
            solver.store_joints(step, &mut self.broken);
            solver.store_moves(step, moves);
        }
        step.report.points += groups.contacts()[1] as u32;
        groups.end_round(step.pools);
    }

    /// Scratch space for other phases, with room for one manifold update for each worker.
    pub fn scratch(&mut self) -> &mut [i32] {
        self.scratch.schedules.words()
    }
}
