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

mod contact;
mod deal;
mod heft;
mod joint;
mod member;
mod prepare;
mod report;
mod schedule;

use bytemuck::Zeroable;
use rubblestep_core::Kernel;

pub(super) use deal::Solvers;
pub(crate) use joint::JointGeometry;

use super::Pools;
use super::group::Group;
use super::lanes::{Lanes, One, Path, Task};
use super::tuning::{BLOW_ROUNDS, BOUNCE_ROUNDS, JOINT_ROUNDS, Pace};
use super::workers::{BODIES_WORTH_A_JOB, Crew, take_front};
use contact::{Ends, Relative, Stiffness};
use joint::SolverJoint;
use member::{Member, Moving};
use prepare::Sources;
use schedule::{Batch, Entry, Schedule, open};

/// Fewer pairs are prepared in less time than it takes to wake a thread.
const PAIRS_WORTH_A_JOB: usize = 512;

/// One group, and its scratch space.
struct Solver<'s> {
    group: Group<'s>,
    members: &'s mut [Member],
    moving: &'s mut [Moving],
    /// For each island, whether it takes a blow.
    blows: &'s mut [u8],
    schedule: Schedule<'s>,
    joints: &'s mut [SolverJoint],
}

/// What is done to every pair in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    WarmStart,
    Push,
    /// Only in islands that take a blow.
    PushAgain,
    Relax,
    Bounce,
}

impl Solver<'_> {
    fn solve(
        &mut self,
        (kernel, pools): (&Kernel<'_>, &Pools<'_>),
        (pace, path): (&Pace, Path),
        crew: Crew<'_>,
    ) {
        self.add_members(kernel, pools, pace, crew);
        self.schedule.plan(pools, &self.group, path.width());
        self.prepare((kernel, pools), (pace, path), crew);
        let [blow, bounces] = self.spread_blows();
        self.start_joints(kernel, pools, pace);

        let stiffness = &Stiffness::new(pace);
        for substep in 0..pace.substeps {
            self.moving[1..].iter_mut().for_each(Moving::accelerate);
            for joint in &mut *self.joints {
                joint.warm_start(self.moving);
            }
            if substep == 0 {
                self.pass(Pass::WarmStart, stiffness, path);
            }
            self.solve_joints(pace);
            self.pass(Pass::Push, stiffness, path);
            // A blow must pass down a whole heap within the tick, or the bodies are driven into each other.
            for _ in 1..if blow { BLOW_ROUNDS } else { 1 } {
                self.pass(Pass::PushAgain, stiffness, path);
            }
            path.run(member::Advancing {
                moving: &mut self.moving[1..],
                substep: stiffness.substep,
            });
            self.relax_joints(pace);
            self.pass(Pass::Relax, stiffness, path);
        }
        for _ in 0..if bounces { BOUNCE_ROUNDS } else { 0 } {
            self.pass(Pass::Bounce, stiffness, path);
        }
    }

    fn add_members(&mut self, kernel: &Kernel<'_>, pools: &Pools<'_>, pace: &Pace, crew: Crew<'_>) {
        (self.members[0], self.moving[0]) = (Member::still(), Moving::zeroed());
        let Group {
            bodies, islands, ..
        } = self.group;
        let count = crew.parts(bodies.len(), BODIES_WORTH_A_JOB);
        let each = bodies.len().div_ceil(count);
        let (mut members, mut moving) = (&mut self.members[1..], &mut self.moving[1..]);
        let parts = bodies.chunks(each).map(|bodies| {
            (
                bodies,
                take_front(&mut members, bodies.len()),
                take_front(&mut moving, bodies.len()),
            )
        });
        crew.share(count, parts, |(bodies, members, moving)| {
            for (index, &body) in bodies.iter().enumerate() {
                (members[index], moving[index]) = Member::new(kernel, pools, body, pace);
            }
        });
        for (number, island) in (0..).zip(islands) {
            for member in &mut self.members[island.members()] {
                member.island = number;
            }
            self.add_heft(kernel, pools, island, pace);
        }
        self.moving[1..].iter_mut().for_each(Moving::start);
    }

    fn prepare(
        &mut self,
        (kernel, pools): (&Kernel<'_>, &Pools<'_>),
        (pace, path): (&Pace, Path),
        crew: Crew<'_>,
    ) {
        let (members, moving) = (&*self.members, &*self.moving);
        let sources = &Sources {
            kernel,
            pools,
            members,
            moving,
            pace,
        };
        let (batches, entries, words) = self.schedule.parts();
        let prepare = |batch: &Batch, words: &mut [i32]| {
            batch.path(path).run(Preparing {
                sources,
                batch,
                entries,
                words,
            });
        };
        // The widest batches' words lie end to end, so those can be shared out.
        let count = crew.parts(entries.len(), PAIRS_WORTH_A_JOB);
        let shared = |batch: &&Batch| count > 1 && batch.width() == path.width();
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
            crew.share(count, parts, |(batches, mut words)| {
                for batch in batches.iter().filter(shared) {
                    prepare(batch, take_front(&mut words, batch.span().len()));
                }
            });
        }
        for batch in batches.iter().filter(|batch| !shared(batch)) {
            prepare(batch, &mut words[batch.span()]);
        }
    }

    /// Lets every pair of an island know if one takes a blow. Says whether any does, and whether
    /// any may bounce.
    fn spread_blows(&mut self) -> [bool; 2] {
        use core::mem::offset_of;
        const ENDS: usize = offset_of!(contact::Link<One>, ends);
        const BLOW: usize = offset_of!(contact::Link<One>, blow);
        const BOUNCES: usize = offset_of!(contact::Link<One>, bounces);
        let ((batches, _, words), blows) = (self.schedule.parts(), &mut *self.blows);
        let found = [BLOW, BOUNCES].map(|field| {
            batches.iter().any(|batch| {
                let lanes = &words[batch.link_word(0, field)..][..batch.lanes()];
                lanes.iter().fold(0, |any, lane| any | lane) != 0
            })
        });
        if !found[0] {
            return found;
        }
        let island = |words: &[i32], batch: &Batch, lane| {
            self.members[words[batch.link_word(lane, ENDS)] as usize].island as usize
        };
        let lanes = || {
            batches
                .iter()
                .flat_map(|batch| (0..batch.lanes()).map(move |lane| (batch, lane)))
        };
        blows.fill(0);
        for (batch, lane) in lanes() {
            blows[island(words, batch, lane)] |= u8::from(words[batch.link_word(lane, BLOW)] != 0);
        }
        for (batch, lane) in lanes() {
            words[batch.link_word(lane, BLOW)] = -i32::from(blows[island(words, batch, lane)]);
        }
        found
    }

    fn pass(&mut self, pass: Pass, stiffness: &Stiffness, path: Path) {
        let ((batches, _, words), moving) = (self.schedule.parts(), &mut *self.moving);
        for batch in batches {
            batch.path(path).run(Solving {
                pass,
                batch,
                words: &mut words[batch.span()],
                moving,
                stiffness,
            });
        }
    }

    fn start_joints(&mut self, kernel: &Kernel<'_>, pools: &Pools<'_>, pace: &Pace) {
        for (prepared, &joint) in self.joints.iter_mut().zip(self.group.joints) {
            prepared.start(kernel, pools, (joint, &self.group), self.members, pace);
            prepared.aim(self.members, self.moving);
        }
    }

    fn solve_joints(&mut self, pace: &Pace) {
        if self.joints.is_empty() {
            return;
        }
        for island in self.group.islands {
            let joints = &mut self.joints[island.joints()];
            // One joint alone is solved exactly in one round.
            for _ in 0..if joints.len() > 1 { JOINT_ROUNDS } else { 1 } {
                for joint in &mut *joints {
                    joint.solve(self.moving, pace, true);
                }
            }
        }
    }

    fn relax_joints(&mut self, pace: &Pace) {
        for joint in &mut *self.joints {
            joint.aim(self.members, self.moving);
            joint.solve(self.moving, pace, false);
        }
    }
}

struct Preparing<'t> {
    sources: &'t Sources<'t>,
    batch: &'t Batch,
    entries: &'t [Entry],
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
    pass: Pass,
    batch: &'t Batch,
    words: &'t mut [i32],
    moving: &'t mut [Moving],
    stiffness: &'t Stiffness,
}

impl Task for Solving<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self {
            pass,
            batch,
            words,
            moving,
            stiffness,
        } = self;
        let (link, contacts) = open::<L>(words);
        let mask = match pass {
            Pass::PushAgain => link.blow,
            Pass::Bounce => link.bounces,
            _ => L::splat(-1),
        };
        if mask.bits() == 0 {
            return;
        }
        if pass == Pass::Relax {
            let (travel, _) = Relative::new(link, moving, batch.is_still(), |own| &own.travel);
            for contact in &mut *contacts {
                contact.measure(&travel);
            }
        }
        let mut ends = Ends::new(link, moving, batch.is_still());
        match pass {
            Pass::WarmStart => ends.warm_start(contacts),
            Pass::Push | Pass::PushAgain => ends.push(contacts, stiffness, mask),
            Pass::Relax => ends.relax(contacts, stiffness),
            Pass::Bounce => ends.bounce(contacts),
        }
        ends.put_back(moving);
    }
}
