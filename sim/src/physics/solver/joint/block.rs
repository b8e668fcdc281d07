//! Solves a run of joints at once, by an active-set method.
//!
//! The unknowns are the locked rows, and those limits and motors that one Gauss-Seidel step leaves
//! within their bounds. If the solution would take one past a bound, it is followed only that far,
//! and the rest is solved without that row.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Fx;

use super::ENTRIES;
use super::constraint::{Goal, SolverJoint};
use super::skyline::{COMPLIANCE, Equation, Skyline};
use crate::physics::int::{UNIT_BITS, widen};
use crate::physics::solver::body::{BodyState, weights};
use crate::physics::tuning::TimeStep;

/// How often one solve may meet a bound. The next iteration does what is left.
const BOUNDS_MET: u32 = 6;
/// Speeds have 16 fraction bits, so a smaller error is rounding.
const ROUNDING: Fx = Fx::from_bits(1 << 18);
/// The most joints in a block, which bounds the search for their neighbours.
const LONGEST: usize = 256;

/// Where a joint lies in its block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Place {
    /// Its first equation, which is 0 if it starts a block.
    pub first_row: u16,
    /// The first joint of the block with which it shares a body.
    first_neighbour: u16,
    /// One bit for each row that is an unknown: now, and when the matrix was factored.
    active: u16,
    pub factored: u16,
    /// The root of its lighter mass over the greatest of those, and the roots of its weights. With
    /// impulses scaled by these, the matrix is symmetric.
    root_mass: Fx,
    root_weights: [Fx; 2],
    /// What its position's row aims at, if that is active.
    goal: Goal,
}

impl Place {
    pub const STALE: u16 = u16::MAX;
}

/// The sides by which two joints share a body that they can push.
fn shared(one: &SolverJoint, other: &SolverJoint) -> impl Iterator<Item = [usize; 2]> {
    let (own, others) = (&one.rows, &other.rows);
    let sides = [[0, 0], [0, 1], [1, 0], [1, 1]].into_iter();
    sides.filter(|&[a, b]| own.ends[a] == others.ends[b] && own.weights[a] != Fx::ZERO)
}

/// Cuts `joints` into blocks whose matrices fit. That depends on the joints alone, not on limits.
pub(super) fn lay_out(joints: &[SolverJoint], places: &mut [Place]) {
    let heaviest = joints.iter().map(|it| it.grams).max().unwrap_or(1);
    let (mut start, mut rows, mut entries) = (0, 0, 0);
    for (index, joint) in joints.iter().enumerate() {
        let touches = |&other: &usize| shared(joint, &joints[other]).next().is_some();
        let mut first = (start..index).find(touches).unwrap_or(index);
        let width = if first == index {
            0
        } else {
            rows - usize::from(places[first].first_row)
        };
        let own = joint.len() * (joint.len() - 1) / 2;
        entries += joint.len() * width + own;
        if entries > (index + 1 - start) * ENTRIES || index - start >= LONGEST {
            (start, first, rows, entries) = (index, index, 0, own);
        }
        let share = widen(weights([joint.grams, heaviest]).1[1].max(1), UNIT_BITS);
        places[index] = Place {
            first_row: rows as u16,
            first_neighbour: (first - start) as u16,
            factored: Place::STALE,
            root_mass: share.sqrt(),
            root_weights: joint.rows.weights.map(Fx::sqrt),
            ..Place::zeroed()
        };
        rows += joint.len();
    }
}

pub(super) struct Block<'b> {
    joints: &'b mut [SolverJoint],
    places: &'b mut [Place],
    matrix: Skyline<'b>,
}

impl<'b> Block<'b> {
    pub fn new(
        joints: &'b mut [SolverJoint],
        places: &'b mut [Place],
        equations: &'b mut [Equation],
        entries: &'b mut [Fx],
    ) -> Self {
        let equations = &mut equations[..joints.iter().map(SolverJoint::len).sum()];
        Self {
            joints,
            places,
            matrix: Skyline { equations, entries },
        }
    }

    /// Gives the largest error of speed that it found.
    pub fn solve(&mut self, states: &mut [BodyState], time: &TimeStep, biased: bool) -> Fx {
        let mut error = Fx::ZERO;
        for (joint, place) in self.joints.iter_mut().zip(&mut *self.places) {
            place.active = 0;
            if joint.is_holding() {
                let (change, goal) = joint.solve_position(states, time, biased);
                place.active = (1 << (joint.rows.locked + u64::from(goal.is_some()))) - 1;
                (place.goal, error) = (goal.unwrap_or(place.goal), error.max(change));
            }
        }
        for _ in 0..=BOUNDS_MET {
            if self.places.iter().any(|it| it.active != it.factored) {
                self.assemble();
                self.matrix.factor();
            }
            let found = self.measure_errors(states, time, biased);
            error = error.max(found);
            if found < ROUNDING {
                break;
            }
            self.matrix.solve();
            if self.step(states) {
                break;
            }
        }
        error
    }

    fn assemble(&mut self) {
        let mut start = 0;
        for index in 0..self.joints.len() {
            self.places[index].factored = self.places[index].active;
            let (joint, place) = (&self.joints[index], &self.places[index]);
            let first = usize::from(self.places[usize::from(place.first_neighbour)].first_row);
            for (n, row) in joint.rows.rows[..joint.len()].iter().enumerate() {
                let at = usize::from(place.first_row) + n;
                let scale = if place.active >> n & 1 != 0 {
                    row.mass.sqrt()
                } else {
                    Fx::ZERO
                };
                let equation = &mut self.matrix.equations[at];
                (equation.first, equation.start, equation.scale) =
                    (first as u32, start as u32, scale);
                // A joint's own rows are orthogonal.
                self.matrix.entries[start..start + at - first].fill(Fx::ZERO);
                start += at - first;
            }
            for other in usize::from(place.first_neighbour)..index {
                for sides in shared(&self.joints[index], &self.joints[other]) {
                    couple(
                        &mut self.matrix,
                        [index, other].map(|it| (&self.joints[it], &self.places[it])),
                        sides,
                    );
                }
            }
        }
    }

    /// Sets the right-hand sides, and gives the largest.
    fn measure_errors(&mut self, states: &[BodyState], time: &TimeStep, biased: bool) -> Fx {
        let mut largest = Fx::ZERO;
        for (joint, place) in self.joints.iter().zip(&*self.places) {
            let equations =
                &mut self.matrix.equations[usize::from(place.first_row)..][..joint.len()];
            for (row, equation) in equations.iter_mut().enumerate() {
                equation.value = Fx::ZERO;
                if equation.scale != Fx::ZERO {
                    let goal = if row < joint.rows.locked as usize {
                        joint.goal(row, time, biased)
                    } else {
                        place.goal
                    };
                    let give = joint.impulses[goal.place as usize] * COMPLIANCE / equation.scale;
                    let error =
                        (goal.speed - joint.rows.speed(row, states)) * equation.scale - give;
                    (equation.value, largest) = (error * place.root_mass, largest.max(error.abs()));
                }
            }
        }
        largest
    }

    /// Follows the solution until a bound is met, and says whether none was.
    fn step(&mut self, states: &mut [BodyState]) -> bool {
        let (mut share, mut blocked) = (Fx::ONE, None);
        for (index, (joint, place)) in self.joints.iter().zip(&*self.places).enumerate() {
            let equations =
                &mut self.matrix.equations[usize::from(place.first_row)..][..joint.len()];
            let unscale = Fx::ONE / place.root_mass;
            equations
                .iter_mut()
                .for_each(|it| it.value = it.value * unscale * it.scale);
            if place.active >> joint.rows.locked != 0 {
                let (old, [low, high]) =
                    (joint.impulses[place.goal.place as usize], place.goal.bounds);
                let change = equations[joint.rows.locked as usize].value;
                let possible = (old + change).clamp(low, high) - old;
                if possible.abs() < (change * share).abs() {
                    (share, blocked) = (possible / change, Some(index));
                }
            }
        }
        for (joint, place) in self.joints.iter_mut().zip(&*self.places) {
            let equations = &self.matrix.equations[usize::from(place.first_row)..][..joint.len()];
            let mut changes = [Fx::ZERO; 6];
            for (row, equation) in equations.iter().enumerate() {
                changes[row] = equation.value * share;
                let locked = row < joint.rows.locked as usize;
                joint.impulses[if locked {
                    row
                } else {
                    place.goal.place as usize
                }] += changes[row];
            }
            joint.rows.apply(0, &changes, states);
        }
        if let Some(index) = blocked {
            self.places[index].active >>= 1;
        }
        blocked.is_none()
    }
}

/// Adds what impulses of one joint do to the speeds of an earlier one, through the body on `sides`.
fn couple(
    matrix: &mut Skyline<'_>,
    [(joint, place), (other, others)]: [(&SolverJoint, &Place); 2],
    [a, b]: [usize; 2],
) {
    let weight = place.root_weights[a] * others.root_weights[b];
    for (at, row) in (usize::from(place.first_row)..).zip(&joint.rows.rows[..joint.len()]) {
        let scale = matrix.equations[at].scale * weight;
        let (force, turning) = (
            row.force * if a == b { scale } else { -scale },
            row.turning[a] * scale,
        );
        for (column, earlier) in
            (usize::from(others.first_row)..).zip(&other.rows.rows[..other.len()])
        {
            let entry = force.dot(earlier.force) + turning.dot(earlier.turning[b]);
            matrix.entries[matrix.at(at, column)] += entry * matrix.equations[column].scale;
        }
    }
}
