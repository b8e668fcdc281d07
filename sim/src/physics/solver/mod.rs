//! The soft-step solver, for a group of islands.
//!
//! Contacts are found once a tick. Each sub-step then applies the last impulses, solves with a
//! bias that pushes overlap out as a damped spring would, moves the bodies, and solves again
//! without the bias, so that pushing out adds no energy.
//!
//! Impulses are divided by the lighter body's mass. So every number in the inner loops is a speed
//! of ordinary size, whether the bodies weigh grams or thousands of tonnes.
//!
//! Islands are grouped only to fill the lanes. No island's result depends on the others.

mod body;
mod contact;
mod joint;
mod mass_scaling;
mod partition;
mod prepare;
mod schedule;
mod store;

use bytemuck::Zeroable;
use rubblestep_core::Kernel;

pub(crate) use joint::JointGeometry;
pub(crate) use partition::Solvers;

use super::Pools;
use super::island::Group;
use super::lanes::{Lanes, One, SimdLevel, Task};
use super::step::StepView;
use super::tuning::{IMPACT_ITERATIONS, JOINT_ITERATIONS, RESTITUTION_ITERATIONS, TimeStep};
use super::workers::{BODIES_WORTH_A_JOB, JobSystem, take_front};
use body::{BodyState, SolverBody};
use contact::{Ends, Relative, Stiffness};
use joint::SolverJoint;
use prepare::Sources;
use schedule::{Batch, Schedule, ScheduledPair, open};

/// Fewer pairs are prepared in less time than it takes to wake a thread.
const PAIRS_WORTH_A_JOB: usize = 512;

/// One group, and its scratch space.
struct Solver<'s> {
    group: Group<'s>,
    members: &'s mut [SolverBody],
    states: &'s mut [BodyState],
    /// For each island, whether it takes a hard impact.
    impacts: &'s mut [u8],
    schedule: Schedule<'s>,
    joints: &'s mut [SolverJoint],
}

/// What is done to every pair in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    WarmStart,
    Push,
    /// Only in islands that take a hard impact.
    PushAgain,
    Relax,
    Bounce,
}

impl Solver<'_> {
    fn solve(&mut self, view: StepView<'_>, jobs: JobSystem<'_>) {
        let (kernel, pools, time, simd) = (view.kernel, view.pools, view.time, view.simd);
        self.add_members(kernel, pools, time, jobs);
        self.schedule.plan(pools, &self.group, simd.width());
        self.prepare(view, jobs);
        let [impact, bounces] = self.spread_impacts();
        self.start_joints(kernel, pools, time);

        let stiffness = &Stiffness::new(time);
        for substep in 0..time.substeps {
            self.states[1..].iter_mut().for_each(BodyState::accelerate);
            for joint in &mut *self.joints {
                joint.warm_start(self.states);
            }
            if substep == 0 {
                self.stage(Stage::WarmStart, stiffness, simd);
            }
            self.solve_joints(time);
            self.stage(Stage::Push, stiffness, simd);
            // A hard impact must pass down a whole heap within the tick, or the bodies are driven into each other.
            for _ in 1..if impact { IMPACT_ITERATIONS } else { 1 } {
                self.stage(Stage::PushAgain, stiffness, simd);
            }
            simd.run(body::Advancing {
                states: &mut self.states[1..],
                substep: stiffness.substep,
            });
            self.relax_joints(time);
            self.stage(Stage::Relax, stiffness, simd);
        }
        for _ in 0..if bounces { RESTITUTION_ITERATIONS } else { 0 } {
            self.stage(Stage::Bounce, stiffness, simd);
        }
    }

    fn add_members(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        time: &TimeStep,
        jobs: JobSystem<'_>,
    ) {
        (self.members[0], self.states[0]) = (SolverBody::still(), BodyState::zeroed());
        let Group {
            bodies, islands, ..
        } = self.group;
        let count = jobs.parts(bodies.len(), BODIES_WORTH_A_JOB);
        let each = bodies.len().div_ceil(count);
        let (mut members, mut states) = (&mut self.members[1..], &mut self.states[1..]);
        let parts = bodies.chunks(each).map(|bodies| {
            (
                bodies,
                take_front(&mut members, bodies.len()),
                take_front(&mut states, bodies.len()),
            )
        });
        jobs.share(count, parts, |(bodies, members, states)| {
            for (index, &body) in bodies.iter().enumerate() {
                (members[index], states[index]) = SolverBody::new(kernel, pools, body, time);
            }
        });
        for (number, island) in (0..).zip(islands) {
            for member in &mut self.members[island.members()] {
                member.island = number;
            }
            self.scale_masses(kernel, pools, island, time);
        }
        self.states[1..].iter_mut().for_each(BodyState::start);
    }

    fn prepare(&mut self, view: StepView<'_>, jobs: JobSystem<'_>) {
        let (members, states, simd) = (&*self.members, &*self.states, view.simd);
        let sources = &Sources {
            view,
            members,
            states,
        };
        let (batches, entries, words) = self.schedule.parts();
        let prepare = |batch: &Batch, words: &mut [i32]| {
            batch.simd(simd).run(Preparing {
                sources,
                batch,
                entries,
                words,
            });
        };
        // The widest batches' words lie end to end, so those can be shared out.
        let count = jobs.parts(entries.len(), PAIRS_WORTH_A_JOB);
        let shared = |batch: &&Batch| count > 1 && batch.width() == simd.width();
        if count > 1 {
            let mut rest = &mut *words;
            let parts = batches
                .chunks(batches.len().div_ceil(count))
                .map(|batches| {
                    let len = batches
                        .iter()
                        .filter(shared)
                        .map(|batch| batch.span().len());
                    (batches, take_front(&mut rest, len.sum()))
                });
            jobs.share(count, parts, |(batches, mut words)| {
                for batch in batches.iter().filter(shared) {
                    prepare(batch, take_front(&mut words, batch.span().len()));
                }
            });
        }
        for batch in batches.iter().filter(|batch| !shared(batch)) {
            prepare(batch, &mut words[batch.span()]);
        }
    }

    /// Lets every pair of an island know if one takes a hard impact. Says whether any does, and whether
    /// any may bounce.
    fn spread_impacts(&mut self) -> [bool; 2] {
        use core::mem::offset_of;
        const ENDS: usize = offset_of!(contact::ManifoldConstraint<One>, ends);
        const HARD_IMPACT: usize = offset_of!(contact::ManifoldConstraint<One>, impact);
        const BOUNCES: usize = offset_of!(contact::ManifoldConstraint<One>, bounces);
        let ((batches, _, words), impacts) = (self.schedule.parts(), &mut *self.impacts);
        let found = [HARD_IMPACT, BOUNCES].map(|field| {
            batches.iter().any(|batch| {
                let lanes = &words[batch.manifold_word(0, field)..][..batch.lanes()];
                lanes.iter().fold(0, |any, lane| any | lane) != 0
            })
        });
        if !found[0] {
            return found;
        }
        let island = |words: &[i32], batch: &Batch, lane| {
            self.members[words[batch.manifold_word(lane, ENDS)] as usize].island as usize
        };
        let lanes = || {
            batches
                .iter()
                .flat_map(|batch| (0..batch.lanes()).map(move |lane| (batch, lane)))
        };
        impacts.fill(0);
        for (batch, lane) in lanes() {
            impacts[island(words, batch, lane)] |=
                u8::from(words[batch.manifold_word(lane, HARD_IMPACT)] != 0);
        }
        for (batch, lane) in lanes() {
            words[batch.manifold_word(lane, HARD_IMPACT)] =
                -i32::from(impacts[island(words, batch, lane)]);
        }
        found
    }

    fn stage(&mut self, stage: Stage, stiffness: &Stiffness, simd: SimdLevel) {
        let ((batches, _, words), states) = (self.schedule.parts(), &mut *self.states);
        for batch in batches {
            batch.simd(simd).run(Solving {
                stage,
                batch,
                words: &mut words[batch.span()],
                states,
                stiffness,
            });
        }
    }

    fn start_joints(&mut self, kernel: &Kernel<'_>, pools: &Pools<'_>, time: &TimeStep) {
        for (prepared, &joint) in self.joints.iter_mut().zip(self.group.joints) {
            prepared.start(kernel, pools, (joint, &self.group), self.members, time);
            prepared.aim(self.members, self.states);
        }
    }

    fn solve_joints(&mut self, time: &TimeStep) {
        if self.joints.is_empty() {
            return;
        }
        for island in self.group.islands {
            let joints = &mut self.joints[island.joints()];
            // One joint alone is solved exactly in one round.
            for _ in 0..if joints.len() > 1 {
                JOINT_ITERATIONS
            } else {
                1
            } {
                for joint in &mut *joints {
                    joint.solve(self.states, time, true);
                }
            }
        }
    }

    fn relax_joints(&mut self, time: &TimeStep) {
        for joint in &mut *self.joints {
            joint.aim(self.members, self.states);
            joint.solve(self.states, time, false);
        }
    }
}

struct Preparing<'t> {
    sources: &'t Sources<'t>,
    batch: &'t Batch,
    entries: &'t [ScheduledPair],
    words: &'t mut [i32],
}

impl Task for Preparing<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self {
            sources,
            batch,
            entries,
            words,
        } = self;
        sources.prepare::<L>(batch.entries(entries), batch.is_still(), open(words));
    }
}

struct Solving<'t> {
    stage: Stage,
    batch: &'t Batch,
    words: &'t mut [i32],
    states: &'t mut [BodyState],
    stiffness: &'t Stiffness,
}

impl Task for Solving<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self {
            stage,
            batch,
            words,
            states,
            stiffness,
        } = self;
        let (manifold, contacts) = open::<L>(words);
        let mask = match stage {
            Stage::PushAgain => manifold.impact,
            Stage::Bounce => manifold.bounces,
            _ => L::splat(-1),
        };
        if mask.bits() == 0 {
            return;
        }
        if stage == Stage::Relax {
            let (travel, _) = Relative::new(manifold, states, batch.is_still(), |own| &own.travel);
            for contact in &mut *contacts {
                contact.measure(&travel);
            }
        }
        let mut ends = Ends::new(manifold, states, batch.is_still());
        match stage {
            Stage::WarmStart => ends.warm_start(contacts),
            Stage::Push | Stage::PushAgain => ends.push(contacts, stiffness, mask),
            Stage::Relax => ends.relax(contacts, stiffness),
            Stage::Bounce => ends.bounce(contacts),
        }
        ends.put_back(states);
    }
}
