//! The soft-step solver, for a group of islands.
//!
//! Contacts are found once a tick. Each sub-step then applies the last impulses, solves with a
//! bias that pushes overlap out as a damped spring would, moves the bodies, and solves again
//! without the bias, so that pushing out adds no energy. Restitution acts in that second solve.
//!
//! Impulses are divided by the lighter body's mass. So every number in the inner loops is a speed
//! of ordinary size, whether the bodies weigh grams or thousands of tonnes.
//!
//! Islands are grouped only to fill the lanes. No island's result depends on the others.

mod body;
mod contact;
mod converge;
mod effort;
mod joint;
mod partition;
mod prepare;
mod schedule;
mod shares;
mod stage;
mod store;

use bytemuck::Zeroable;

pub(super) use effort::{Difficulty, Effort};
pub(crate) use joint::JointGeometry;
pub(crate) use partition::Solvers;
pub(super) use store::SolvedPair;

use super::island::Group;
use super::step::StepView;
use super::tuning::{SMALL_ISLAND, TimeStep};
use super::workers::{BODIES_WORTH_A_JOB, JobSystem, take_front};
use body::{BodyState, SolverBody};
use joint::Joints;
use prepare::Sources;
use schedule::Schedule;
use stage::{Contacts, Stage};

/// One group, and its scratch space.
struct Solver<'s> {
    group: Group<'s>,
    members: &'s mut [SolverBody],
    states: &'s mut [BodyState],
    schedule: Schedule<'s>,
    joints: Joints<'s>,
}

impl Solver<'_> {
    fn solve(&mut self, view: StepView<'_>, jobs: JobSystem<'_>) {
        let (effort, time) = (
            self.group.effort,
            view.time.halved(self.group.effort.halvings),
        );
        let view = StepView {
            time: &time,
            ..view
        };
        self.add_members(view, jobs);
        let shares = self.schedule.plan(view, &self.group, jobs);
        let bounces = self.prepare(view, jobs, true);
        self.joints.start(view, &self.group, self.members);

        let (contacts, mut unfolded) = (&Contacts::new(view, effort, jobs, shares), 0);
        let has_joints = !self.group.joints.is_empty();
        let is_quick = !(effort.converges() || bounces || has_joints);
        for substep in 1..=time.substeps {
            if is_quick && substep > 1 {
                self.states[1..]
                    .iter_mut()
                    .for_each(BodyState::repeat_substep);
            } else {
                self.start_substep(contacts, bounces);
            }
            self.converge(contacts, &time, Stage::Push);

            body::advance(&mut self.states[1..], view);
            unfolded += 1;
            if self.needs_new_rows() {
                self.fold_travel(view, jobs, core::mem::take(&mut unfolded));
                self.renew_rows(view, jobs, contacts);
            }

            if is_quick {
                let end = Stage::EndSubstep {
                    trims: substep == time.substeps && !effort.is_plain(),
                };
                self.run(contacts, &[Stage::MeasureGaps, Stage::Relax, end]);
            } else {
                self.end_substep(contacts, &time);
            }
        }
        self.fold_travel(view, jobs, unfolded);
    }

    fn start_substep(&mut self, contacts: &Contacts<'_>, bounces: bool) {
        self.states[1..].iter_mut().for_each(BodyState::accelerate);
        if bounces {
            self.run(contacts, &[Stage::NoteApproach]);
        }
        self.joints.warm_start(self.states);
        self.run(contacts, &[Stage::WarmStart]);
    }

    fn end_substep(&mut self, contacts: &Contacts<'_>, time: &TimeStep) {
        self.run(contacts, &[Stage::MeasureGaps]);
        for round in 0.. {
            self.converge(contacts, time, Stage::Relax);
            if !self.joints.let_overloaded_yield(self.states, round) {
                break;
            }
        }
        self.joints.end_substep();
        self.run(contacts, &[Stage::EndSubstep { trims: true }]);
    }

    fn run(&mut self, contacts: &Contacts<'_>, stages: &[Stage]) -> converge::Residual {
        contacts.run(stages, &mut self.schedule, self.states)
    }

    fn add_members(&mut self, view: StepView<'_>, jobs: JobSystem<'_>) {
        (self.members[0], self.states[0]) = (SolverBody::still(), BodyState::zeroed());
        let bodies = self.group.bodies;
        let count = jobs.parts(bodies.len(), BODIES_WORTH_A_JOB);
        let (mut members, mut states) = (&mut self.members[1..], &mut self.states[1..]);
        let parts = bodies.chunks(bodies.len().div_ceil(count)).map(|bodies| {
            let len = bodies.len();
            (
                bodies,
                take_front(&mut members, len),
                take_front(&mut states, len),
            )
        });
        jobs.share(count, parts, |(bodies, members, states)| {
            for (index, &body) in bodies.iter().enumerate() {
                (members[index], states[index]) = SolverBody::new(view, body);
            }
        });
    }

    /// Says whether any contact has restitution.
    fn prepare(&mut self, view: StepView<'_>, jobs: JobSystem<'_>, is_first: bool) -> bool {
        let sources = Sources {
            view,
            members: self.members,
            states: self.states,
            effort: self.group.effort,
            is_first,
        };
        sources.prepare_all(&mut self.schedule, jobs)
    }

    /// Constraints are linear in the bodies' travel, which holds only for a short way. Joints always
    /// get new rows, and contacts do where the island can afford it.
    fn needs_new_rows(&self) -> bool {
        let affordable =
            self.group.effort.converges() && self.group.bodies.len() <= SMALL_ISLAND as usize;
        !self.group.joints.is_empty()
            || affordable
                && self.states[1..]
                    .iter()
                    .any(|it| it.has_gone_far(&self.states[1]))
    }

    /// Moves each body's pose on by its travel, which took that many sub-steps.
    fn fold_travel(&mut self, view: StepView<'_>, jobs: JobSystem<'_>, substeps: u32) {
        for island in self.group.islands {
            let range = island.members();
            let (is_crowd, count) = (
                range.len() > SMALL_ISLAND as usize,
                jobs.parts(range.len(), BODIES_WORTH_A_JOB),
            );
            let each = range.len().div_ceil(count);
            let parts = self.members[range.clone()]
                .chunks_mut(each)
                .zip(range.step_by(each));
            let (states, bodies) = (&*self.states, self.group.bodies);
            jobs.share(count, parts, |(members, first)| {
                for (index, member) in (first..).zip(members) {
                    member.fold(&states[index], view, bodies[index - 1], substeps, is_crowd);
                }
            });
        }
    }

    fn renew_rows(&mut self, view: StepView<'_>, jobs: JobSystem<'_>, contacts: &Contacts<'_>) {
        for (index, &body) in (1..).zip(self.group.bodies) {
            self.states[index] =
                self.members[index].start_over(view, body, self.states[index].velocity);
        }
        self.prepare(view, jobs, false);
        self.joints.aim(self.members);
        // The impulses so far acted along the old rows, and must not move the bodies again.
        self.run(contacts, &[Stage::WarmStart]);
        self.states[1..]
            .iter_mut()
            .for_each(BodyState::keep_velocity);
    }
}
