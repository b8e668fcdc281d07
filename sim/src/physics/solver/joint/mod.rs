//! The joints of an island, solved directly and together, so that no mass ratio stretches a chain
//! and welds do not sag. There are few joints, so they use wide numbers, and get new rows in every
//! sub-step, which keeps a pendulum from running down.
//!
//! Joints whose matrix would outgrow its room, as in a wide net, are cut into blocks. Those are
//! solved one after another, and iterating brings them to agree.

mod block;
mod constraint;
mod geometry;
mod rows;
mod skyline;

use rubblestep_core::Fx;
use rubblestep_core::store::Slice;

pub(crate) use geometry::JointGeometry;

use super::body::{BodyState, SolverBody};
use crate::physics::int::{LENGTH_BITS, narrow};
use crate::physics::island::Group;
use crate::physics::step::StepView;
use crate::physics::tuning::TimeStep;
use crate::physics::workers::take_front;
use block::{Block, Place};
use constraint::SolverJoint;
use skyline::Equation;

/// The room in the matrix for each joint. It holds a body with six hinges, or any chain.
const ENTRIES: usize = 112;
const ROWS: usize = 6;
/// Overloaded joints give way worst first, since each relieves others; in the last round, all do.
const YIELD_ROUNDS: u32 = 4;

rubblestep_core::carved! {
    pub(super) struct JointScratch<'a>(capacity: u32) {
        joints: Slice<'a, SolverJoint> = (capacity),
        places: Slice<'a, Place> = (capacity),
        equations: Slice<'a, Equation> = (capacity.saturating_mul(ROWS as u32)),
        entries: Slice<'a, Fx> = (capacity.saturating_mul(ENTRIES as u32)),
    }
}

impl JointScratch<'_> {
    pub fn whole(&mut self) -> Joints<'_> {
        Joints {
            joints: &mut self.joints,
            places: &mut self.places,
            equations: &mut self.equations,
            entries: &mut self.entries,
        }
    }
}

/// The joints of one group, which is one island.
pub(super) struct Joints<'s> {
    joints: &'s mut [SolverJoint],
    places: &'s mut [Place],
    equations: &'s mut [Equation],
    entries: &'s mut [Fx],
}

impl Joints<'_> {
    /// Splits off the room for `count` joints.
    pub fn take_front(&mut self, count: usize) -> Self {
        Self {
            joints: take_front(&mut self.joints, count),
            places: take_front(&mut self.places, count),
            equations: take_front(&mut self.equations, count * ROWS),
            entries: take_front(&mut self.entries, count * ENTRIES),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &SolverJoint> {
        self.joints.iter()
    }

    pub fn start(&mut self, view: StepView<'_>, group: &Group<'_>, members: &[SolverBody]) {
        for (joint, &slot) in self.joints.iter_mut().zip(group.joints) {
            joint.start(view, slot, group, members);
        }
        self.aim(members);
        block::lay_out(self.joints, self.places);
    }

    pub fn aim(&mut self, members: &[SolverBody]) {
        for (joint, place) in self.joints.iter_mut().zip(&mut *self.places) {
            joint.rows.aim(&joint.rules, members);
            place.factored = Place::STALE;
        }
    }

    pub fn warm_start(&self, states: &mut [BodyState]) {
        self.iter().for_each(|joint| joint.warm_start(states));
    }

    /// Gives the largest error of speed that it found, with 16 fraction bits.
    pub fn solve(&mut self, states: &mut [BodyState], time: &TimeStep, biased: bool) -> i32 {
        let (mut start, mut error) = (0, Fx::ZERO);
        for places in self.places.chunk_by_mut(|_, next| next.first_row != 0) {
            let end = start + places.len();
            let mut block = Block::new(
                &mut self.joints[start..end],
                places,
                &mut self.equations[start * ROWS..],
                &mut self.entries[start * ENTRIES..],
            );
            (start, error) = (end, error.max(block.solve(states, time, biased)));
        }
        narrow(error, LENGTH_BITS).min(i32::MAX.into()) as i32
    }

    /// Cuts the impulses of overloaded joints down to their strength, and says whether there were any.
    pub fn let_overloaded_yield(&mut self, states: &mut [BodyState], round: u32) -> bool {
        let worst = self
            .iter()
            .map(SolverJoint::overload)
            .max()
            .unwrap_or_default();
        if worst <= Fx::ONE || round >= YIELD_ROUNDS {
            return false;
        }
        // Those that bear the same, as two ropes side by side do, give way together.
        let least = if round + 1 < YIELD_ROUNDS {
            worst * Fx::from_ratio(1023, 1024)
        } else {
            Fx::ONE
        };
        for joint in &mut *self.joints {
            let overload = joint.overload();
            if overload > least.max(Fx::ONE) {
                joint.give_way(overload, states);
            }
        }
        true
    }

    pub fn end_substep(&mut self) {
        self.joints.iter_mut().for_each(SolverJoint::end_substep);
    }
}
