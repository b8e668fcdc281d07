//! A body while it is being solved.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, Mat3, Pose, Quat, Vec3};

use super::Solver;
use super::contact::Stiffness;
use crate::physics::int::{LENGTH_PLACES, M, Q, UNIT_PLACES, V, VOXEL, shr};
use crate::physics::motion::limited;
use crate::physics::tuning::{MAX_SPEED, MAX_SPIN, Pace, ROCKING_DRAG, ROCKING_SPEED};
use crate::physics::{Inertia, MotionRecord, Pools};

/// Binary places of what a body has travelled, and of gaps.
pub(super) const TRAVEL_PLACES: u32 = 20;
/// Binary places of `L⁻¹`, whose entries are below 2.5.
pub(super) const RESPONSE_PLACES: u32 = 28;
/// Slower bodies are not worth precessing: the square of the angle in a tick.
const PRECESSION_FROM: Fx = Fx::from_ratio(1, 1 << 16);

/// What changes within the tick. Each array is `v` along the world's axes and then `u`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Moving {
    pub velocity: [i32; 6],
    pub travel: [i32; 6],
    /// What gravity and forces add in a sub-step.
    gain: [i32; 6],
}

impl Moving {
    #[inline]
    pub fn accelerate(&mut self) {
        for (velocity, gain) in self.velocity.iter_mut().zip(self.gain) {
            *velocity = velocity.saturating_add(gain);
        }
    }

    /// Keeps only `share` of its velocity, which has 30 places.
    pub fn slow(&mut self, share: i64) {
        self.velocity = self
            .velocity
            .map(|part| shr(i64::from(part) * share, UNIT_PLACES) as i32);
    }

    /// Makes gravity and forces count for only `share`, which has 30 places.
    pub fn slow_gain(&mut self, share: i64) {
        self.gain = self
            .gain
            .map(|gain| shr(i64::from(gain) * share, UNIT_PLACES) as i32);
    }

    #[inline]
    pub fn advance(&mut self, stiffness: &Stiffness) {
        const FASTEST: i32 = MAX_SPEED * VOXEL as i32;
        for (velocity, travel) in self.velocity.iter_mut().zip(&mut self.travel) {
            *velocity = (*velocity).clamp(-FASTEST, FASTEST);
            *travel += shr(
                i64::from(*velocity) * stiffness.substep,
                32 + LENGTH_PLACES - TRAVEL_PLACES,
            ) as i32;
        }
    }
}

/// What stays the same all through the tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Member {
    pub pose: Pose,
    pub rotation: M,
    /// From the grid's origin to the centre of mass, along the world's axes.
    pub arm: V,
    /// Takes a torque for each unit of mass, along the world's axes, to what it adds to `u`.
    pub response: M,
    /// 0 if nothing can push it.
    pub grams: u64,
    /// `u` as the body came into the tick.
    start: Vec3,
}

fn six(linear: Vec3, angular: Vec3) -> [i32; 6] {
    let halves = [
        V::length_of(linear).stored(),
        V::length_of(angular).stored(),
    ];
    from_fn(|n| halves[n / 3][n % 3])
}

pub(super) fn halves(six: &[i32; 6], places: u32) -> [Vec3; 2] {
    [0, 3].map(|start| V(from_fn(|axis| six[start + axis].into())).widen(places))
}

impl Member {
    /// One that cannot move.
    #[inline]
    pub fn fixed(pose: Pose) -> Self {
        Self {
            pose,
            rotation: Q::new(pose.rotation).matrix(),
            ..Self::zeroed()
        }
    }

    pub fn new(kernel: &Kernel<'_>, pools: &Pools<'_>, body: Slot, pace: &Pace) -> (Self, Moving) {
        let (inertia, motion) = (&pools.inertias[body], &pools.motions[body]);
        let mut member = Self::fixed(kernel.body_at(body).pose());
        member.arm = member.rotation.apply(V::length_of(inertia.centre));
        member.grams = inertia.grams;
        let mut twist = Vec3::ZERO;
        if !motion.is(MotionRecord::LOCKED) {
            member.response = M(inertia
                .inverse_root
                .rows
                .map(|row| member.rotation.apply(V::new(row, RESPONSE_PLACES))));
            member.start = member.u_of(inertia, motion.spin);
            twist = member.u_of(inertia, motion.twist * pace.substep);
        }
        // The implicit midpoint rule: half a step backward Euler now, and half a step forward later.
        let mut u = limited(member.start, MAX_SPEED);
        if inertia.is_dynamic() && precesses(motion.spin, pace) {
            let half = pace.tick * Fx::HALF;
            u = inertia.precessed(u, inertia.precessed(u, u, half), half);
        }
        let rising = motion.velocity.dot(pace.gravity) <= Fx::ZERO;
        let rocking = rising && inertia.is_dynamic() && u.dot(u) < ROCKING_SPEED * ROCKING_SPEED;
        if rocking && pools.pairs.touches_anything(body) {
            twist -= u * (ROCKING_DRAG * pace.substep);
        }
        let gain = six(pools.acceleration(body, pace) * pace.substep, twist);
        (
            member,
            Moving {
                velocity: six(motion.velocity, u),
                travel: [0; 6],
                gain,
            },
        )
    }

    #[inline]
    fn u_of(&self, inertia: &Inertia, spin: Vec3) -> Vec3 {
        if spin == Vec3::ZERO {
            return Vec3::ZERO;
        }
        inertia.root.transpose() * (self.matrix().transpose() * spin)
    }

    #[inline]
    fn matrix(&self) -> Mat3 {
        Mat3 {
            rows: self.rotation.0.map(|row| row.widen(UNIT_PLACES)),
        }
    }

    /// Takes a torque for each unit of mass to what it adds to `u`. Its transpose takes `u` to a spin.
    #[inline]
    pub fn wide_response(&self) -> Mat3 {
        Mat3 {
            rows: self.response.0.map(|row| row.widen(RESPONSE_PLACES)),
        }
    }

    #[inline]
    pub fn centre(&self) -> Vec3 {
        self.pose.position + self.arm.widen(LENGTH_PLACES)
    }

    /// Its centre and rotation as they are part of the way through the tick.
    pub fn now(&self, moving: &Moving) -> (Vec3, Quat) {
        let [shift, turn] = halves(&moving.travel, TRAVEL_PLACES);
        if turn == Vec3::ZERO {
            return (self.centre() + shift, self.pose.rotation);
        }
        let turn = self.wide_response().transpose() * turn;
        (
            self.centre() + shift,
            crate::physics::island::turned(self.pose.rotation, turn),
        )
    }
}

fn precesses(spin: Vec3, pace: &Pace) -> bool {
    let turn = spin * pace.tick;
    turn.dot(turn) > PRECESSION_FROM
}

/// What a tick did to a body, along the world's axes.
pub(in crate::physics) struct Solved {
    /// Where its centre was.
    pub centre: Vec3,
    pub shift: Vec3,
    pub turn: Vec3,
    pub velocity: Vec3,
    pub spin: Vec3,
    pub heft: u64,
}

impl Solver<'_> {
    pub fn result(
        &self,
        index: u32,
        inertia: &Inertia,
        motion: &MotionRecord,
        pace: &Pace,
    ) -> Solved {
        let (member, moving) = (&self.members[index as usize], &self.moving[index as usize]);
        let ([velocity, mut u], [shift, travel]) = (
            halves(&moving.velocity, LENGTH_PLACES),
            halves(&moving.travel, TRAVEL_PLACES),
        );
        let (matrix, back) = (member.matrix(), inertia.inverse_root.transpose());
        let turn = limited(
            matrix * (back * travel),
            (MAX_SPIN as u32).div_ceil(pace.tick_rate) as i32,
        );
        // From the change, so that rounding does not wear down a spin that nothing touches.
        let start = V::length_of(member.start).widen(LENGTH_PLACES);
        let mut spin = motion.spin + matrix * (back * (u - start));
        if precesses(spin, pace) {
            let before = u;
            u = inertia.precessed(u, u, pace.tick * Fx::HALF);
            // `u` is in the body's own axes, which have turned meanwhile.
            spin += matrix * (back * (u - before));
            spin = crate::physics::island::turned(Quat::IDENTITY, turn).rotate(spin);
        }
        let heft = if member.grams == inertia.grams {
            0
        } else {
            member.grams
        };
        Solved {
            centre: member.centre(),
            shift,
            turn,
            velocity,
            spin,
            heft,
        }
    }
}
