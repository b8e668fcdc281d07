//! A body while it is being solved.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, Mat3, Pose, Quat, Vec3};

use crate::physics::int::{LENGTH_BITS, M, Q, UNIT, UNIT_BITS, V, VOXEL, shr};
use crate::physics::integrate::{BodyMove, turned};
use crate::physics::lanes::{Lanes, Products, Task};
use crate::physics::motion::limited;
use crate::physics::step::StepView;
use crate::physics::tuning::{MAX_SPEED, MAX_SPIN, ROCKING_DRAG, ROCKING_SPEED, TimeStep};
use crate::physics::{Inertia, MotionRecord, Pools};

/// Fraction bits of what a body has travelled, and of gaps.
pub(super) const TRAVEL_BITS: u32 = 20;
/// Fraction bits of `L⁻¹`, whose entries are below 2.5.
pub(super) const RESPONSE_BITS: u32 = 28;
/// Slower bodies are not worth precessing: the square of the angle in a tick, in flight and when
/// touching something.
const PRECESSION_FROM: [Fx; 2] = [Fx::from_ratio(1, 1 << 16), Fx::from_ratio(1, 1 << 8)];

/// `v` along the world's axes, then `u`, then two zeros that make it fill a vector.
pub(super) type Six = [i32; 8];

/// What changes within the tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BodyState {
    pub velocity: Six,
    pub travel: Six,
    /// What gravity and forces add in a sub-step.
    gain: Six,
    /// What the velocity would be without the contacts of this sub-step.
    untouched: Six,
}

impl BodyState {
    pub fn start(&mut self) {
        self.untouched = self.velocity;
    }

    /// A change that no contact makes.
    pub fn set_velocity(&mut self, new: Six) {
        self.untouched = from_fn(|n| {
            self.untouched[n]
                .wrapping_add(new[n])
                .wrapping_sub(self.velocity[n])
        });
        self.velocity = new;
    }

    /// Starts a sub-step. The contacts' impulses are those that the last one ended with, so
    /// applying them again is to repeat what they did to the velocity.
    #[inline]
    pub fn accelerate(&mut self) {
        for n in 0..self.velocity.len() {
            let borne = self.velocity[n].wrapping_sub(self.untouched[n]);
            self.untouched[n] = self.velocity[n].wrapping_add(self.gain[n]);
            self.velocity[n] = self.untouched[n].wrapping_add(borne);
        }
    }

    /// Keeps only `share` of its velocity, which has 30 fraction bits.
    pub fn slow(&mut self, share: i64) {
        self.velocity = self
            .velocity
            .map(|part| shr(i64::from(part) * share, UNIT_BITS) as i32);
    }

    /// Makes gravity and forces count for only `share`, which has 30 fraction bits.
    pub fn slow_gain(&mut self, share: i64) {
        self.gain = self
            .gain
            .map(|gain| shr(i64::from(gain) * share, UNIT_BITS) as i32);
    }
}

/// Moves bodies on by a `substep`, which has 32 fraction bits.
pub(super) struct Advancing<'m> {
    pub states: &'m mut [BodyState],
    pub substep: i32,
}

impl Task for Advancing<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        const FASTEST: i32 = MAX_SPEED * VOXEL as i32;
        for BodyState {
            velocity,
            travel,
            untouched,
            ..
        } in self.states
        {
            for at in 0..6usize.div_ceil(L::WIDTH) {
                let at = at * L::WIDTH;
                let old = L::load(&velocity[at..]);
                let new = old.within(-FASTEST, FASTEST);
                let step = new
                    .times(L::splat(self.substep))
                    .round(32 + LENGTH_BITS - TRAVEL_BITS);
                new.store(&mut velocity[at..]);
                (L::load(&untouched[at..]) + new - old).store(&mut untouched[at..]);
                (L::load(&travel[at..]) + step).store(&mut travel[at..]);
            }
        }
    }
}

/// The three rows of a matrix, each followed by one part of a vector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Affine(pub [[i32; 4]; 3]);

impl Affine {
    pub const IDENTITY: Self = Self([
        [UNIT as i32, 0, 0, 0],
        [0, UNIT as i32, 0, 0],
        [0, 0, UNIT as i32, 0],
    ]);

    #[inline]
    pub fn new(matrix: &M, vector: V) -> Self {
        Self(from_fn(|row| {
            let V([x, y, z]) = matrix.0[row];
            [x as i32, y as i32, z as i32, vector[row] as i32]
        }))
    }

    #[inline]
    fn column(&self, index: usize) -> V {
        V::from_stored(self.0.map(|row| row[index]))
    }

    #[inline]
    fn widen(&self, bits: u32) -> Mat3 {
        Mat3 {
            rows: self
                .0
                .map(|[x, y, z, _]| V::from_stored([x, y, z]).widen(bits)),
        }
    }
}

/// What stays the same all through the tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct SolverBody {
    pub pose: Pose,
    /// Its rotation, and the way from the grid's origin to the centre of mass along the world's axes.
    pub grid: Affine,
    /// Takes a torque for each unit of mass, along the world's axes, to what it adds to `u`.
    pub response: Affine,
    /// 0 if nothing can push it.
    pub grams: u64,
    /// `u` as the body came into the tick.
    start: [i32; 3],
    /// Its place among the islands of the group.
    pub island: u32,
    resting: u32,
    touching: u32,
}

/// Each part is kept to a quarter of the range, so that sums of a few fit.
#[inline]
pub(super) fn six(linear: Vec3, angular: Vec3) -> Six {
    let [[x, y, z], [a, b, c]] = [linear, angular].map(|half| {
        V::length_of(half)
            .0
            .map(|part| part.clamp(-1 << 29, 1 << 29) as i32)
    });
    [x, y, z, a, b, c, 0, 0]
}

pub(super) fn halves(six: &Six, bits: u32) -> [Vec3; 2] {
    [0, 3].map(|start| V(from_fn(|axis| six[start + axis].into())).widen(bits))
}

impl SolverBody {
    /// SolverBody 0, which stands for all that never moves.
    pub fn still() -> Self {
        Self {
            resting: 1,
            ..Self::zeroed()
        }
    }

    #[inline]
    pub fn is_resting(&self) -> bool {
        self.resting != 0
    }

    pub fn new(
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        body: Slot,
        time: &TimeStep,
    ) -> (Self, BodyState) {
        let (inertia, motion) = (&pools.inertias[body], &pools.motions[body]);
        let (pose, touching) = (
            kernel.body_at(body).pose(),
            pools.pairs.touches_anything(body),
        );
        let rotation = Q::new(pose.rotation).matrix();
        let mut member = Self {
            pose,
            grid: Affine::new(&rotation, rotation.apply(V::length_of(inertia.centre))),
            grams: inertia.grams,
            resting: motion.is_resting().into(),
            touching: touching.into(),
            ..Self::zeroed()
        };
        let (mut u, mut twist) = (Vec3::ZERO, Vec3::ZERO);
        if !motion.is(MotionRecord::LOCKED) {
            let response = inertia
                .inverse_root
                .rows
                .map(|row| rotation.apply(V::new(row, RESPONSE_BITS)));
            member.response = Affine::new(&M(response), V::ZERO);
            u = limited(member.u_of(inertia, motion.spin), MAX_SPEED);
            member.start = V::length_of(u).stored();
            if motion.twist != Vec3::ZERO {
                twist = member.u_of(inertia, motion.twist * time.substep);
            }
        }
        // The implicit midpoint rule: half a step backward Euler now, and half a step forward later.

        if inertia.is_dynamic() && member.precesses(motion.spin, time) {
            let half = time.tick * Fx::HALF;
            u = inertia.precessed(u, inertia.precessed(u, u, half), half);
        }
        let rising = motion.velocity.dot(time.gravity) <= Fx::ZERO;
        let rocking = rising && inertia.is_dynamic() && u.dot(u) < ROCKING_SPEED * ROCKING_SPEED;
        if rocking && touching {
            twist -= u * (ROCKING_DRAG * time.substep);
        }
        let gain = six(pools.acceleration(body, time) * time.substep, twist);
        (
            member,
            BodyState {
                velocity: six(motion.velocity, u),
                gain,
                ..BodyState::zeroed()
            },
        )
    }

    #[inline]
    fn u_of(&self, inertia: &Inertia, spin: Vec3) -> Vec3 {
        inertia.root.transpose() * (self.matrix().transpose() * spin)
    }

    #[inline]
    fn matrix(&self) -> Mat3 {
        self.grid.widen(UNIT_BITS)
    }

    /// Takes a torque for each unit of mass to what it adds to `u`. Its transpose takes `u` to a spin.
    #[inline]
    pub fn wide_response(&self) -> Mat3 {
        self.response.widen(RESPONSE_BITS)
    }

    #[inline]
    pub fn centre(&self) -> Vec3 {
        self.pose.position + self.grid.column(3).widen(LENGTH_BITS)
    }

    /// The spin or turn that a `u` with `bits` stands for.
    #[inline]
    fn angle_of(&self, u: V, bits: u32) -> Vec3 {
        V(from_fn(|axis| self.response.column(axis).wide_dot(u)))
            .shr(RESPONSE_BITS + bits - 32)
            .widen(32)
    }

    #[inline]
    fn precesses(&self, spin: Vec3, time: &TimeStep) -> bool {
        let turn = spin * time.tick;
        turn.dot(turn) > PRECESSION_FROM[self.touching as usize % 2]
    }

    /// Its centre and rotation as they are part of the way through the tick.
    pub fn now(&self, states: &BodyState) -> (Vec3, Quat) {
        let [shift, turn] = halves(&states.travel, TRAVEL_BITS);
        if turn == Vec3::ZERO {
            return (self.centre() + shift, self.pose.rotation);
        }
        let turn = self.wide_response().transpose() * turn;
        (self.centre() + shift, turned(self.pose.rotation, turn))
    }
}

impl SolverBody {
    #[inline]
    pub fn result(&self, states: &BodyState, view: StepView<'_>, body: Slot) -> BodyMove {
        let (inertia, motion, time) = (
            &view.pools.inertias[body],
            &view.pools.motions[body],
            view.time,
        );
        let ([velocity, u], [shift, _]) = (
            halves(&states.velocity, LENGTH_BITS),
            halves(&states.travel, TRAVEL_BITS),
        );
        let turning = |six: &Six| V(from_fn(|axis| six[3 + axis].into()));
        let turn = limited(
            self.angle_of(turning(&states.travel), TRAVEL_BITS),
            (MAX_SPIN as u32).div_ceil(time.tick_rate) as i32,
        );
        // From the change, so that rounding does not wear down a spin that nothing touches.
        let change = turning(&states.velocity) - V::from_stored(self.start);
        let mut spin = motion.spin + self.angle_of(change, LENGTH_BITS);
        if self.precesses(spin, time) {
            let change = inertia.precessed(u, u, time.tick * Fx::HALF) - u;
            // `u` is in the body's own axes, which have turned meanwhile.
            spin += self.wide_response().transpose() * change;
            spin = turned(Quat::IDENTITY, turn).rotate(spin);
        }
        let scaled_grams = if self.grams == inertia.grams {
            0
        } else {
            self.grams
        };
        BodyMove {
            body,
            centre: self.centre(),
            shift,
            turn,
            velocity,
            spin,
            scaled_grams,
            ..BodyMove::zeroed()
        }
    }
}
