//! One joint while it is being solved: its impulses, and what acts on its position.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Vec3};

use super::JointGeometry;
use super::rows::JointRows;
use crate::physics::inertia::{over_mass, times_mass};
use crate::physics::int::{UNIT_BITS, widen};
use crate::physics::island::Group;
use crate::physics::joint::JointCache;
use crate::physics::solver::body::{BodyState, SolverBody, weights};
use crate::physics::step::StepView;
use crate::physics::tuning::{MAX_CORRECTION, TimeStep};
use crate::physics::{JointKind, JointRules, Pools};

/// Places in a joint's impulses, after those of the locked directions.
const SPRING: usize = 6;
const MOTOR: usize = 7;
const LIMITS: [usize; 2] = [8, 9];

/// One unknown of the direct solver: an impulse, the speed that it should bring about, and its bounds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Goal {
    pub place: u64,
    pub speed: Fx,
    pub bounds: [Fx; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::physics::solver) struct SolverJoint {
    pub(super) rules: JointRules,
    pub(super) rows: JointRows,
    /// The lighter body's mass, which its impulses are counted in.
    pub(super) grams: u64,
    pub(super) impulses: [Fx; 10],
    /// The rows' lever, or 1, for the row of the position.
    position_lever: Fx,
    /// The spring's impulse for each unit of mass and stretch, and the share of its speed that it takes.
    spring: [Fx; 2],
    /// The greatest impulse of the motor, and the impulse and angular impulse that break the joint.
    drive: Fx,
    strength: [Fx; 2],
    /// The impulse and angular impulse of all sub-steps so far.
    borne: [Vec3; 2],
    halvings: u16,
    /// For how many sub-steps it has been at its strength, and 1 if it is in this one.
    overloads: u16,
    yields: u16,
    /// 1 if its motor turns freely.
    driving: u16,
}

/// The speed at which a joint's `error` is undone: half of it in each sub-step.
fn correction(error: Fx, time: &TimeStep, biased: bool) -> Fx {
    let rate = Fx::from_int((time.substep_rate / 2 * u32::from(biased)) as i32);
    -(error * rate).clamp(-MAX_CORRECTION, MAX_CORRECTION)
}

impl SolverJoint {
    pub(super) fn start(
        &mut self,
        view: StepView<'_>,
        joint: Slot,
        group: &Group<'_>,
        members: &[SolverBody],
    ) {
        let StepView {
            kernel,
            pools,
            time,
            ..
        } = view;
        let (rules, bodies) = (&pools.joints[joint], Pools::joint_bodies(kernel, joint));
        let (ends, places) = (
            bodies.map(|body| group.index_of(body)),
            JointGeometry::ends(kernel, rules, joint),
        );
        let (grams, weights) = weights(ends.map(|index| members[index as usize].grams));
        let root = &pools.inertias[bodies[usize::from(weights[1] > weights[0])]]
            .root
            .rows;
        let lever = root[0].x.max(root[1].y).max(root[2].z);
        let (cache, halvings) = (&pools.joint_caches[joint], group.effort.halvings);
        *self = Self {
            rules: *rules,
            grams,
            halvings,
            position_lever: Fx::ONE,
            ..Self::zeroed()
        };
        let rows = &mut self.rows;
        (rows.ends, rows.lever) = (ends, lever);
        for (side, (pose, point)) in places.into_iter().enumerate() {
            (rows.poses[side], rows.points[side]) = (pose, point);
            rows.weights[side] = widen(weights[side], UNIT_BITS);
        }
        if matches!(rules.kind(), JointKind::Ball | JointKind::Hinge) {
            self.position_lever = lever;
        }
        // An implicit spring loses energy, and an explicit one is unstable when it is stiff. This
        // one is implicit only by the fourth power of its phase in a sub-step.
        let omega = (Fx::PI + Fx::PI) * rules.spring.frequency;
        let (phase, damping) = (omega * time.substep, rules.spring.damping);
        let squared = phase * phase;
        let drag = phase * (damping + damping + phase * (squared * squared).min(Fx::ONE));
        self.spring = [omega * phase, drag].map(|part| part / (Fx::ONE + drag));
        let drive = rules.motor.strength / self.position_lever;
        let forces = [drive, rules.strength[0], rules.strength[1]];
        [self.drive, self.strength[0], self.strength[1]] =
            forces.map(|force| over_mass(force * time.substep, grams));
        // The direct solver needs no warm start, so after a change of mass it does without.
        if cache.grams == grams << halvings {
            self.impulses = cache.impulses;
        }
    }

    /// How many rows it has: a weld has no position.
    pub(super) fn len(&self) -> usize {
        (self.rows.locked as usize + 1).min(6)
    }

    /// The impulse along each row.
    fn loads(&self) -> [Fx; 7] {
        let mut loads = [Fx::ZERO; 7];
        let locked = self.rows.locked as usize;
        loads[..locked].copy_from_slice(&self.impulses[..locked]);
        loads[locked] = self.impulses[SPRING..].iter().copied().sum();
        loads
    }

    pub(super) fn warm_start(&self, states: &mut [BodyState]) {
        self.rows.apply(0, &self.loads(), states);
    }

    pub(super) fn is_holding(&self) -> bool {
        self.yields == 0
    }

    /// What a locked row should do.
    pub(super) fn goal(&self, row: usize, time: &TimeStep, biased: bool) -> Goal {
        let speed = correction(self.rows.rows[row].error, time, biased);
        Goal {
            place: row as u64,
            speed,
            bounds: [Fx::MIN, Fx::MAX],
        }
    }

    /// Gives one of the position's impulses a new value, and gives the size of the change.
    fn set_impulse(&mut self, place: usize, new: Fx, states: &mut [BodyState]) -> Fx {
        let (row, change) = (self.rows.locked as usize, new - self.impulses[place]);
        self.impulses[place] = new;
        self.rows.apply(row, &[change], states);
        change.abs()
    }

    /// Takes one Gauss-Seidel step for the spring, the motor and the limits. Gives how much that
    /// changed, and the one of them, if any, that is within its bounds and so sets the speed.
    pub(super) fn solve_position(
        &mut self,
        states: &mut [BodyState],
        time: &TimeStep,
        biased: bool,
    ) -> (Fx, Option<Goal>) {
        let (row, lever, rules) = (self.rows.locked as usize, self.position_lever, self.rules);
        let (mass, position, mut changed) =
            (self.rows.rows[row].mass, self.rows.position, Fx::ZERO);
        if mass == Fx::ZERO {
            return (changed, None);
        }
        // Only on the stretch that the sub-step starts with, or the spring would pull twice.
        if biased && rules.spring.frequency > Fx::ZERO {
            let ([pull, drag], speed) = (self.spring, self.rows.speed(row, states));
            let stretch = (position - rules.spring.rest) * lever;
            let new = drag * self.impulses[SPRING] - mass * (pull * stretch + drag * speed);
            changed = self.set_impulse(SPRING, new, states);
        }
        let mut goals = [Goal::zeroed(); 3];
        // The motor stops at the limits by itself, so that the two never fight.
        let mut motor = rules.motor.speed * lever;
        for (side, bounds) in [[Fx::ZERO, Fx::MAX], [Fx::MIN, Fx::ZERO]]
            .into_iter()
            .enumerate()
        {
            // Neither a length nor a swing can be below 0, so such a limit would only get in the way.
            let natural = side == 0
                && rules.limits[0] <= Fx::ZERO
                && matches!(rules.kind(), JointKind::Ball | JointKind::Distance);
            if rules.limits[side] != JointRules::UNLIMITED[side] && !natural {
                let error = (position - rules.limits[side]) * lever;
                let speed = match (error > Fx::ZERO) == (side == 0) {
                    true => -error * Fx::from_int(time.substep_rate as i32),
                    false => correction(error, time, biased),
                };
                motor = if side == 0 {
                    motor.max(speed)
                } else {
                    motor.min(speed)
                };
                goals[1 + side] = Goal {
                    place: LIMITS[side] as u64,
                    speed,
                    bounds,
                };
            }
        }
        goals[0] = Goal {
            place: MOTOR as u64,
            speed: motor,
            bounds: [-self.drive, self.drive],
        };
        let mut binding = None;
        for goal in goals {
            let (place, [low, high]) = (goal.place as usize, goal.bounds);
            if place != 0 && (low != high || self.impulses[place] != low) {
                let new = self.impulses[place] + mass * (goal.speed - self.rows.speed(row, states));
                changed = changed.max(self.set_impulse(place, new.clamp(low, high), states));
                binding = if low < new && new < high {
                    Some(goal)
                } else {
                    binding
                };
            }
        }
        let unhindered =
            motor == rules.motor.speed * lever && self.impulses[MOTOR].abs() < self.drive;
        self.driving = (unhindered && motor != Fx::ZERO).into();
        (changed, binding)
    }

    /// The impulse and the angular impulse of this sub-step.
    fn wrench(&self) -> [Vec3; 2] {
        let loads = self.rows.rows.iter().zip(self.loads());
        loads.fold([Vec3::ZERO; 2], |[force, torque], (row, load)| {
            [force + row.force * load, torque + row.torque * load]
        })
    }

    /// How many times its strength it bears in this sub-step.
    pub(super) fn overload(&self) -> Fx {
        if !self.is_holding() || self.rules.strength == [Fx::ZERO; 2] {
            return Fx::ZERO;
        }
        let wrench = self.wrench();
        let limited = (0..2).filter(|&part| self.rules.strength[part] > Fx::ZERO);
        limited.fold(Fx::ZERO, |most, part| {
            most.max(wrench[part].length() / self.strength[part])
        })
    }

    /// Takes back what it passed beyond its strength, and passes no more in this sub-step.
    pub(super) fn give_way(&mut self, overload: Fx, states: &mut [BodyState]) {
        let kept = self.impulses.map(|impulse| impulse / overload);
        self.impulses = core::array::from_fn(|place| kept[place] - self.impulses[place]);
        self.warm_start(states);
        (self.impulses, self.yields, self.overloads) = (kept, 1, self.overloads + 1);
    }

    pub(super) fn end_substep(&mut self) {
        let wrench = self.wrench();
        self.borne = [0, 1].map(|part| self.borne[part] + wrench[part]);
        self.yields = self.has_broken().into();
        if self.has_broken() {
            self.impulses = Default::default();
        }
    }

    /// It must have been at its strength for a whole undivided sub-step, so that how finely its
    /// island is stepped does not decide what jolt it survives.
    pub fn has_broken(&self) -> bool {
        self.overloads >> self.halvings != 0
    }

    pub fn is_driving(&self) -> bool {
        self.driving != 0
    }

    pub fn cache(&self, time: &TimeStep) -> JointCache {
        let rate = Fx::from_int(time.tick_rate as i32);
        JointCache {
            number: self.rules.number.into(),
            grams: self.grams << self.halvings,
            impulses: self.impulses,
            wrench: self.borne.map(|impulse| {
                Vec3::from_array(
                    impulse
                        .to_array()
                        .map(|part| times_mass(part * rate, self.grams)),
                )
            }),
        }
    }
}
