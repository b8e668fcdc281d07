//! Joint constraints. There are few of them, so they use wide numbers and are aimed afresh in
//! every sub-step, which keeps a pendulum from running down.
//!
//! Each joint's rows are made orthogonal in the metric of the bodies' mass. Solving them one by
//! one is then exact, even for a small weight on a long arm.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, Mat3, Pose, Quat, Vec3};

use super::body::{BodyState, SolverBody, halves, six};
use super::mass_scaling::weights;
use crate::physics::inertia::{over_mass, times_mass};
use crate::physics::int::{LENGTH_BITS, UNIT_BITS, V, widen};
use crate::physics::island::Group;
use crate::physics::joint::JointCache;
use crate::physics::tuning::{Softness, TimeStep};
use crate::physics::{JointKind, JointRules, Pools};

/// Places in a joint's impulses, after those of the locked directions.
const SPRING: usize = 6;
const MOTOR: usize = 7;
const LIMITS: [usize; 2] = [8, 9];
/// The fastest that a joint's error is corrected, in voxels a second.
const MAX_CORRECTION: Fx = Fx::from_int(200);

/// Where a joint's two ends are.
#[derive(Clone, Copy)]
pub(crate) struct JointGeometry {
    pub points: [Vec3; 2],
    /// The first body's rotation, and what that would be were the joint as it was made.
    rotations: [Quat; 2],
}

impl JointGeometry {
    /// Each end's pose, and the point that the joint holds in that grid.
    pub fn ends(kernel: &Kernel<'_>, record: &JointRules, joint: Slot) -> [(Pose, Vec3); 2] {
        let info = kernel.joint_at(joint);
        let ends = [Some(info.first), info.second];
        core::array::from_fn(|side| {
            match ends[side].and_then(|end| Some((kernel.body(end.body)?, end.voxel))) {
                Some((body, voxel)) => (
                    body.pose(),
                    V::corner(voxel).widen(LENGTH_BITS) + record.offsets[side],
                ),
                None => (Pose::IDENTITY, record.offsets[side]),
            }
        })
    }

    pub fn new(record: &JointRules, points: [Vec3; 2], [first, second]: [Quat; 2]) -> Self {
        Self {
            points,
            rotations: [first, second * record.rest],
        }
    }

    /// Twice the sine of half the angle that the first body is turned from rest, times its axis;
    /// and the cosine of half that angle.
    fn twist(&self) -> (Vec3, Fx) {
        let Quat { x, y, z, w } = self.rotations[0] * self.rotations[1].conjugate();
        (
            Vec3::new(x, y, z) * Fx::from_int(if w < Fx::ZERO { -2 } else { 2 }),
            w.abs(),
        )
    }

    /// The joint's position, and the direction or axis along which that grows.
    pub fn position(&self, record: &JointRules) -> (Fx, Vec3) {
        let [own, axis] = self.rotations.map(|rotation| rotation.rotate(record.axis));
        let apart = self.points[0] - self.points[1];
        match record.kind() {
            JointKind::Weld => (Fx::ZERO, Vec3::ZERO),
            JointKind::Ball => {
                let swing = axis.cross(own);
                (
                    swing.length().atan2(axis.dot(own)),
                    swing.normalize().unwrap_or_default(),
                )
            }
            JointKind::Hinge => {
                let (twist, cosine) = self.twist();
                (
                    (twist.dot(axis) * Fx::HALF).atan2(cosine) * Fx::from_int(2),
                    axis,
                )
            }
            JointKind::Slider => (apart.dot(axis), axis),
            JointKind::Distance => (apart.length(), apart.normalize().unwrap_or_default()),
        }
    }
}

/// One direction in which the joint acts.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct JointRow {
    /// The force on the first body, and beside that the pure torque, for an impulse of 1.
    force: Vec3,
    torque: Vec3,
    /// The factors of each body's `u`.
    turning: [Vec3; 2],
    error: Fx,
    /// The impulse that changes the speed along it by 1; 0 if nothing can.
    mass: Fx,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SolverJoint {
    record: JointRules,
    ends: [u32; 2],
    locked: u64,
    grams: u64,
    weights: [Fx; 2],
    /// From each centre of mass to the joint's point, in the body's grid; or, for an end that does
    /// not move, the point in the world.
    arms: [Vec3; 2],
    fixed_rotations: [Quat; 2],
    /// Angles are multiplied by this length, so that they weigh about as much as distances.
    lever: Fx,
    /// The same, or 1, for the row of the position.
    position_lever: Fx,
    /// The locked directions, and in the last place the position.
    rows: [JointRow; 7],
    position: Fx,
    /// The spring's rate and firmness.
    softness: [Fx; 2],
    /// The greatest impulse of the motor.
    drive: Fx,
    impulses: [Fx; 10],
    /// Summed over the sub-steps.
    borne: [Vec3; 2],
}

impl SolverJoint {
    pub fn start(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        (joint, group): (Slot, &Group<'_>),
        members: &[SolverBody],
        time: &TimeStep,
    ) {
        let (record, bodies) = (&pools.joints[joint], Pools::joint_bodies(kernel, joint));
        let (ends, places) = (
            bodies.map(|body| group.index_of(body)),
            JointGeometry::ends(kernel, record, joint),
        );
        let (grams, weights) = weights(ends.map(|index| members[index as usize].grams));
        let lighter = &pools.inertias[bodies[usize::from(weights[1] > weights[0])]];
        let lever = (0..3).fold(Fx::ZERO, |longest, axis| {
            longest.max(lighter.root.rows[axis][axis])
        });
        let position_lever = if matches!(record.kind(), JointKind::Ball | JointKind::Hinge) {
            lever
        } else {
            Fx::ONE
        };
        let spring = Softness::new(record.spring.frequency, record.spring.damping, time.substep);
        // When the mass that they are counted in falls, so has the load.
        let cache = &pools.joint_caches[joint];
        let recount = widen(
            super::mass_scaling::weights([cache.grams.max(1).min(grams), grams]).1[1],
            UNIT_BITS,
        );
        *self = Self {
            record: *record,
            ends,
            grams,
            weights: weights.map(|weight| widen(weight, UNIT_BITS)),
            arms: core::array::from_fn(|side| {
                let (pose, point) = places[side];
                if ends[side] == 0 {
                    pose.to_world(point)
                } else {
                    point - pools.inertias[bodies[side]].centre
                }
            }),
            fixed_rotations: places.map(|(pose, _)| pose.rotation),
            lever,
            position_lever,
            softness: [spring.rate, spring.firmness],
            drive: over_mass(record.motor.strength * time.substep / position_lever, grams),
            impulses: cache.impulses.map(|impulse| impulse * recount),
            ..Self::zeroed()
        };
    }

    /// Works out the rows for where the bodies are now.
    pub fn aim(&mut self, members: &[SolverBody], states: &[BodyState]) {
        let (mut points, mut centres, mut rotations) = (self.arms, self.arms, self.fixed_rotations);
        for (side, index) in self
            .ends
            .into_iter()
            .enumerate()
            .filter(|&(_, index)| index != 0)
        {
            (centres[side], rotations[side]) = members[index as usize].now(&states[index as usize]);
            points[side] = centres[side] + rotations[side].rotate(self.arms[side]);
        }
        let (kind, geometry) = (
            self.record.kind(),
            JointGeometry::new(&self.record, points, rotations),
        );
        let responses = self
            .ends
            .map(|index| members[index as usize].wide_response());
        // A slider's rail belongs to the second body, so it pushes where the first is now.
        let arms = [
            points[0] - centres[0],
            points[usize::from(kind != JointKind::Slider)] - centres[1],
        ];
        let [rail, across, along] =
            axes(self.record.axis).map(|axis| geometry.rotations[1].rotate(axis));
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
                rail.cross(rotations[0].rotate(self.record.axis)),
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
        let (position, direction) = geometry.position(&self.record);
        let angular = matches!(kind, JointKind::Ball | JointKind::Hinge);
        self.rows[6] = self.orthogonal(if angular {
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

    fn velocities(&self, states: &[BodyState]) -> [[Vec3; 2]; 2] {
        self.ends
            .map(|index| halves(&states[index as usize].velocity, LENGTH_BITS))
    }

    fn write_back(&self, velocities: &[[Vec3; 2]; 2], states: &mut [BodyState]) {
        for (index, [linear, angular]) in self.ends.into_iter().zip(velocities) {
            states[index as usize].set_velocity(six(*linear, *angular));
        }
    }

    fn apply(&self, row: &JointRow, impulse: Fx, velocities: &mut [[Vec3; 2]; 2]) {
        let [first, second] = self.weights.map(|weight| weight * impulse);
        velocities[0] = [
            velocities[0][0] + row.force * first,
            velocities[0][1] + row.turning[0] * first,
        ];
        velocities[1] = [
            velocities[1][0] - row.force * second,
            velocities[1][1] + row.turning[1] * second,
        ];
    }

    /// Each row with all that it bears.
    fn loads(&self) -> impl Iterator<Item = (&JointRow, Fx)> {
        let on_position = self.impulses[SPRING..].iter().copied().sum();
        self.rows[..self.locked as usize]
            .iter()
            .zip(self.impulses)
            .chain([(&self.rows[6], on_position)])
    }

    pub fn warm_start(&mut self, states: &mut [BodyState]) {
        let mut velocities = self.velocities(states);
        self.loads()
            .for_each(|(row, impulse)| self.apply(row, impulse, &mut velocities));
        self.write_back(&velocities, states);
    }

    /// Moves the impulse at `place` toward what makes the speed along `row` `-allowed`.
    fn settle(
        &mut self,
        (row, place): (usize, usize),
        (allowed, firmness): (Fx, Fx),
        [low, high]: [Fx; 2],
        velocities: &mut [[Vec3; 2]; 2],
    ) {
        let (row, old, [first, second]) = (&self.rows[row], self.impulses[place], *velocities);
        let speed = row.force.dot(first[0] - second[0])
            + row.turning[0].dot(first[1])
            + row.turning[1].dot(second[1]);
        let new = if row.mass == Fx::ZERO {
            Fx::ZERO
        } else {
            (firmness * (old - row.mass * (speed + allowed))).clamp(low, high)
        };
        self.apply(row, new - old, velocities);
        self.impulses[place] = new;
    }

    pub fn solve(&mut self, states: &mut [BodyState], time: &TimeStep, biased: bool) {
        const FREE: [Fx; 2] = [Fx::MIN, Fx::MAX];
        let mut velocities = self.velocities(states);
        let correcting = |error: Fx| match biased {
            true => (
                (error * time.joint.rate).clamp(-MAX_CORRECTION, MAX_CORRECTION),
                time.joint.firmness,
            ),
            false => (Fx::ZERO, Fx::ONE),
        };
        let (
            JointRules {
                limits,
                motor,
                spring,
                ..
            },
            lever,
        ) = (self.record, self.position_lever);
        // Only on the stretch that the sub-step starts with, or the spring would pull twice.
        if biased && spring.frequency > Fx::ZERO {
            let [rate, firmness] = self.softness;
            self.settle(
                (6, SPRING),
                ((self.position - spring.rest) * lever * rate, firmness),
                FREE,
                &mut velocities,
            );
        }
        self.settle(
            (6, MOTOR),
            (-motor.speed * lever, Fx::ONE),
            [-self.drive, self.drive],
            &mut velocities,
        );
        for (side, sign, range) in [
            (0, Fx::ONE, [Fx::ZERO, Fx::MAX]),
            (1, -Fx::ONE, [Fx::MIN, Fx::ZERO]),
        ] {
            // Neither a length nor a swing can be below 0, so such a limit would only get in the way.
            let natural = side == 0
                && limits[0] <= Fx::ZERO
                && matches!(self.record.kind(), JointKind::Ball | JointKind::Distance);
            if limits[side] == JointRules::UNLIMITED[side] || natural {
                continue;
            }
            let error = (self.position - limits[side]) * lever;
            let open = error * sign > Fx::ZERO;
            let aim = if open {
                (error * Fx::from_int(time.substep_rate as i32), Fx::ONE)
            } else {
                correcting(error)
            };
            self.settle((6, LIMITS[side]), aim, range, &mut velocities);
        }
        for row in 0..self.locked as usize {
            self.settle(
                (row, row),
                correcting(self.rows[row].error),
                FREE,
                &mut velocities,
            );
        }
        self.write_back(&velocities, states);
        if !biased {
            self.borne = self
                .loads()
                .fold(self.borne, |[force, torque], (row, impulse)| {
                    [force + row.force * impulse, torque + row.torque * impulse]
                });
        }
    }

    pub fn cache(&self, time: &TimeStep) -> JointCache {
        let load = self.borne.map(|impulse| {
            times_mass(
                impulse.length() * Fx::from_int(time.tick_rate as i32),
                self.grams,
            )
        });
        JointCache {
            number: self.record.number.into(),
            grams: self.grams,
            impulses: self.impulses,
            load,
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
