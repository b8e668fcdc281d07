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
mod heft;
mod joint;
mod member;
mod prepare;
mod report;
mod schedule;

use bytemuck::Zeroable;
use rubblestep_core::store::Slice;
use rubblestep_core::{Kernel, Limits};

pub(crate) use joint::JointGeometry;

use super::Pools;
use super::island::Islands;
use super::lanes::{Lanes, One, Path, Task};
use super::tuning::{BLOW_ROUNDS, BOUNCE_ROUNDS, JOINT_ROUNDS, Pace};
use contact::{Ends, Relative, Stiffness};
use joint::SolverJoint;
use member::{Member, Moving};
use prepare::Sources;
use schedule::{Batch, Entry, Schedule};

rubblestep_core::carved! {
    pub(super) struct Solver<'a>(limits: &Limits) {
        members: Slice<'a, Member> = (limits.bodies.saturating_add(1)),
        moving: Slice<'a, Moving> = (limits.bodies.saturating_add(1)),
        /// For each island, whether it takes a blow.
        blows: Slice<'a, u8> = (limits.bodies),
        schedule: Schedule<'a> = (limits),
        joints: Slice<'a, SolverJoint> = (limits.joints),
        ..
        members_len: usize,
    }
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
    pub fn solve(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        islands: &Islands<'_>,
        pace: &Pace,
        path: Path,
    ) {
        self.add_members(kernel, pools, islands, pace);
        self.schedule.plan(pools, islands, path.width());
        let (members, moving) = (&self.members[..self.members_len], &self.moving);
        let (batches, entries, words) = self.schedule.parts();
        let sources = &Sources {
            kernel,
            pools,
            members,
            moving,
            pace,
        };
        for batch in batches {
            batch.path(path).run(Preparing {
                sources,
                batch,
                entries,
                words,
            });
        }
        let [blow, bounces] = self.spread_blows(islands);
        self.start_joints(kernel, pools, islands, pace);

        let stiffness = &Stiffness::new(pace);
        for substep in 0..pace.substeps {
            self.moving[1..self.members_len]
                .iter_mut()
                .for_each(Moving::accelerate);
            for joint in &mut self.joints[..islands.joints().len()] {
                joint.warm_start(&mut self.moving);
            }
            if substep == 0 {
                self.pass(Pass::WarmStart, stiffness, path);
            }
            self.solve_joints(islands, pace);
            self.pass(Pass::Push, stiffness, path);
            // A blow must pass down a whole heap within the tick, or the bodies are driven into each other.
            for _ in 1..if blow { BLOW_ROUNDS } else { 1 } {
                self.pass(Pass::PushAgain, stiffness, path);
            }
            path.run(member::Advancing {
                moving: &mut self.moving[1..self.members_len],
                substep: stiffness.substep,
            });
            self.relax_joints(islands, pace);
            self.pass(Pass::Relax, stiffness, path);
        }
        for _ in 0..if bounces { BOUNCE_ROUNDS } else { 0 } {
            self.pass(Pass::Bounce, stiffness, path);
        }
    }

    /// Scratch space for the rest of the tick, with room for the notes of one pair at each desk.
    pub fn spare_words(&mut self) -> &mut [i32] {
        self.schedule.parts().2
    }

    fn add_members(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        islands: &Islands<'_>,
        pace: &Pace,
    ) {
        (self.members[0], self.moving[0]) = (Member::still(), Moving::zeroed());
        self.members_len = islands.bodies().len() + 1;
        for (number, island) in (0..).zip(islands.each()) {
            for (index, &body) in island.members(islands) {
                (self.members[index], self.moving[index]) = Member::new(kernel, pools, body, pace);
                self.members[index].island = number;
            }
            self.add_heft(kernel, pools, (islands, island), pace);
        }
        self.moving[1..self.members_len]
            .iter_mut()
            .for_each(Moving::start);
    }

    /// Lets every pair of an island know if one takes a blow. Says whether any does, and whether
    /// any may bounce.
    fn spread_blows(&mut self, islands: &Islands<'_>) -> [bool; 2] {
        use core::mem::offset_of;
        const ENDS: usize = offset_of!(contact::Link<One>, ends);
        const BLOW: usize = offset_of!(contact::Link<One>, blow);
        const BOUNCES: usize = offset_of!(contact::Link<One>, bounces);
        let ((batches, _, words), blows) = (
            self.schedule.parts(),
            &mut self.blows[..islands.each().len()],
        );
        let island = |words: &[i32], batch: &Batch, lane| {
            self.members[words[batch.link_word(lane, ENDS)] as usize].island as usize
        };
        let lanes = || {
            batches
                .iter()
                .flat_map(|batch| (0..batch.lanes()).map(move |lane| (batch, lane)))
        };
        blows.fill(0);
        let mut bounces = false;
        lanes().for_each(|(batch, lane)| {
            bounces |= words[batch.link_word(lane, BOUNCES)] != 0;
            if words[batch.link_word(lane, BLOW)] != 0 {
                blows[island(words, batch, lane)] = 1;
            }
        });
        let any = blows.contains(&1);
        if any {
            lanes().for_each(|(batch, lane)| {
                words[batch.link_word(lane, BLOW)] = -i32::from(blows[island(words, batch, lane)]);
            });
        }
        [any, bounces]
    }

    fn pass(&mut self, pass: Pass, stiffness: &Stiffness, path: Path) {
        let ((batches, _, words), moving) = (self.schedule.parts(), &mut *self.moving);
        for batch in batches {
            batch.path(path).run(Solving {
                pass,
                batch,
                words,
                moving,
                stiffness,
            });
        }
    }

    fn start_joints(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        islands: &Islands<'_>,
        pace: &Pace,
    ) {
        for (prepared, &joint) in self.joints.iter_mut().zip(islands.joints()) {
            prepared.start(kernel, pools, (joint, islands), &self.members, pace);
            prepared.aim(&self.members, &self.moving);
        }
    }

    fn solve_joints(&mut self, islands: &Islands<'_>, pace: &Pace) {
        if islands.joints().is_empty() {
            return;
        }
        for island in islands.each() {
            let joints = &mut self.joints[island.joints()];
            // One joint alone is solved exactly in one round.
            for _ in 0..if joints.len() > 1 { JOINT_ROUNDS } else { 1 } {
                for joint in &mut *joints {
                    joint.solve(&mut self.moving, pace, true);
                }
            }
        }
    }

    fn relax_joints(&mut self, islands: &Islands<'_>, pace: &Pace) {
        for joint in &mut self.joints[..islands.joints().len()] {
            joint.aim(&self.members, &self.moving);
            joint.solve(&mut self.moving, pace, false);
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
        sources.prepare::<L>(batch.entries(entries), batch.is_still(), batch.open(words));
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
        let (link, contacts) = batch.open::<L>(words);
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
