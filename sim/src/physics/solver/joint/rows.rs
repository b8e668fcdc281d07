//! A joint's rows: the directions in which it acts.
//!
//! They are made orthogonal in the metric of the bodies' mass. So a spring or a motor sees the mass
//! that it really moves, even for a small weight on a long arm.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{Fx, Mat3, Pose, Vec3};

use super::JointGeometry;
use crate::physics::int::LENGTH_BITS;
use crate::physics::solver::body::{BodyState, SolverBody, halves};
use crate::physics::{JointKind, JointRules};

/// One direction in which a joint acts.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct JointRow {
    /// The force on the first body, and beside that the pure torque, for an impulse of 1.
    pub force: Vec3,
    pub torque: Vec3,
    /// The factors of each body's `u`.
    pub turning: [Vec3; 2],
    pub error: Fx,
    /// The impulse that changes the speed along it by 1; 0 if nothing can.
    pub mass: Fx,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct JointRows {
    /// The members' indices.
    pub ends: [u32; 2],
    /// How many directions are locked. The row after those is that of the joint's position.
    pub locked: u64,
    /// The share of an impulse, counted in the lighter body's mass, that goes to each body.
    pub weights: [Fx; 2],
    /// Each end's pose, and the joint's point in its grid.
    pub poses: [Pose; 2],
    pub points: [Vec3; 2],
    /// Angles are multiplied by this length, so that they weigh about as much as distances.
    pub lever: Fx,
    pub rows: [JointRow; 7],
    pub position: Fx,
}

impl JointRows {
    /// Works out the rows for where the bodies are now.
    pub fn aim(&mut self, rules: &JointRules, members: &[SolverBody]) {
        let (mut points, mut centres) = (self.points, self.points);
        for (side, index) in self.ends.into_iter().enumerate() {
            if index != 0 {
                self.poses[side] = members[index as usize].pose;
            }
            points[side] = self.poses[side].to_world(self.points[side]);
            centres[side] = members[index as usize].centre();
        }
        let rotations = self.poses.map(|pose| pose.rotation);
        let (kind, geometry) = (rules.kind(), JointGeometry::new(rules, points, rotations));
        let responses = self
            .ends
            .map(|index| members[index as usize].wide_response());
        // A slider's rail belongs to the second body, so it pushes where the first is now.
        let arms = [
            points[0] - centres[0],
            points[usize::from(kind != JointKind::Slider)] - centres[1],
        ];
        let [rail, across, along] = axes(rules.axis).map(|axis| geometry.rotations[1].rotate(axis));
        let (lever, apart) = (self.lever, points[0] - points[1]);
        let turning = |axis: Vec3, error: Vec3| {
            row(
                Vec3::ZERO,
                axis * lever,
                error.dot(axis) * lever,
                arms,
                &responses,
            )
        };
        let pushing = |axis: Vec3| row(axis, Vec3::ZERO, apart.dot(axis), arms, &responses);
        let (turns, turn_error, pushes): (&[Vec3], Vec3, &[Vec3]) = match kind {
            JointKind::Weld => (
                &[rail, across, along],
                geometry.twist().0,
                &[rail, across, along],
            ),
            JointKind::Ball => (&[], Vec3::ZERO, &[rail, across, along]),
            JointKind::Hinge => (
                &[across, along],
                rail.cross(rotations[0].rotate(rules.axis)),
                &[rail, across, along],
            ),
            JointKind::Slider => (&[rail, across, along], geometry.twist().0, &[across, along]),
            JointKind::Distance => (&[], Vec3::ZERO, &[]),
        };
        self.locked = 0;
        for new in turns
            .iter()
            .map(|&axis| turning(axis, turn_error))
            .chain(pushes.iter().map(|&axis| pushing(axis)))
        {
            self.rows[self.locked as usize] = self.orthogonal(new);
            self.locked += 1;
        }
        let (position, direction) = geometry.position(rules);
        let angular = matches!(kind, JointKind::Ball | JointKind::Hinge);
        self.rows[self.locked as usize] = self.orthogonal(if angular {
            turning(direction, Vec3::ZERO)
        } else {
            pushing(direction)
        });
        self.position = position;
    }

    /// What an impulse of 1 along one row does to the speed along the other.
    fn coupling(&self, one: &JointRow, other: &JointRow) -> Fx {
        let linear = one.force.dot(other.force);
        (0..2)
            .map(|side| self.weights[side] * (linear + one.turning[side].dot(other.turning[side])))
            .sum()
    }

    /// What is left of `row` once all that the locked rows so far can do is taken out.
    fn orthogonal(&self, mut row: JointRow) -> JointRow {
        for earlier in &self.rows[..self.locked as usize] {
            let share = self.coupling(&row, earlier) * earlier.mass;
            row.force -= earlier.force * share;
            row.torque -= earlier.torque * share;
            row.turning = [0, 1].map(|side| row.turning[side] - earlier.turning[side] * share);
            row.error -= earlier.error * share;
        }
        let resistance = self.coupling(&row, &row);
        row.mass = if resistance > Fx::from_ratio(1, 1 << 22) {
            Fx::ONE / resistance
        } else {
            Fx::ZERO
        };
        row
    }

    /// How fast the bodies part along a row.
    pub fn speed(&self, row: usize, states: &[BodyState]) -> Fx {
        let [first, second] = self
            .ends
            .map(|index| halves(&states[index as usize].velocity, LENGTH_BITS));
        let JointRow { force, turning, .. } = &self.rows[row];
        force.dot(first[0] - second[0]) + turning[0].dot(first[1]) + turning[1].dot(second[1])
    }

    /// Gives the bodies `impulses` along the rows from `first` on.
    pub fn apply(&self, first: usize, impulses: &[Fx], states: &mut [BodyState]) {
        let mut sums = [Vec3::ZERO; 3];
        for (row, &impulse) in self.rows[first..]
            .iter()
            .zip(impulses)
            .filter(|it| *it.1 != Fx::ZERO)
        {
            for (sum, part) in sums
                .iter_mut()
                .zip([row.force, row.turning[0], row.turning[1]])
            {
                *sum += part * impulse;
            }
        }
        for (side, force) in [sums[0], -sums[0]].into_iter().enumerate() {
            let weight = self.weights[side];
            if weight != Fx::ZERO {
                states[self.ends[side] as usize].add([force * weight, sums[1 + side] * weight]);
            }
        }
    }
}

fn row(force: Vec3, torque: Vec3, error: Fx, arms: [Vec3; 2], responses: &[Mat3; 2]) -> JointRow {
    let turning = [0, 1].map(|side| responses[side] * (torque + arms[side].cross(force)));
    JointRow {
        force,
        torque,
        turning: [turning[0], -turning[1]],
        error,
        mass: Fx::ZERO,
    }
}

/// `axis` and two more at right angles.
fn axes(axis: Vec3) -> [Vec3; 3] {
    let other = if axis.x.abs() < Fx::HALF {
        Vec3::X
    } else {
        Vec3::Y
    };
    let across = axis.cross(other).normalize().unwrap_or_default();
    [axis, across, axis.cross(across)]
}
