//! A body while it is being solved.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Mat3, Pose, Vec3};

use crate::physics::int::{LENGTH_BITS, M, Q, UNIT, UNIT_BITS, V, VOXEL, narrow};
use crate::physics::integrate::{BodyMove, turned, within_world};
use crate::physics::lanes::{Lanes, Products, Task};
use crate::physics::motion::limited;
use crate::physics::step::StepView;
use crate::physics::tuning::{LINEAR_TRAVEL, MAX_SPEED, MAX_SPIN, PRECESSION_FROM};
use crate::physics::{Inertia, MotionRecord};

/// Fraction bits of what a body has travelled, and of gaps.
pub(super) const TRAVEL_BITS: u32 = 20;
/// Fraction bits of `L⁻¹`, whose entries are below 2.5.
pub(super) const RESPONSE_BITS: u32 = 28;

/// `v` along the world's axes, then `u`, then two zeros that make it fill a vector.
pub(super) type Six = [i32; 8];

/// What changes within the tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct BodyState {
    pub velocity: Six,
    pub travel: Six,
    /// What gravity and forces add in a sub-step.
    pub gain: Six,
    /// What the velocity would be without the contacts of this sub-step.
    untouched: Six,
}

impl BodyState {
    /// A change that no contact makes. It wraps, since a light body's large shares cancel.
    #[inline]
    pub fn add(&mut self, [linear, angular]: [Vec3; 2]) {
        let changes = [linear, angular].map(|half| V::length_of(half).0);
        for (n, &change) in changes.as_flattened().iter().enumerate() {
            self.velocity[n] = self.velocity[n].wrapping_add(change as i32);
            self.untouched[n] = self.untouched[n].wrapping_add(change as i32);
        }
    }

    /// Starts a sub-step, with no contact impulses yet.
    #[inline]
    pub fn accelerate(&mut self) {
        self.velocity = from_fn(|n| self.velocity[n].wrapping_add(self.gain[n]));
        self.untouched = self.velocity;
    }

    /// Starts a sub-step with the contact impulses that the last one ended with. Applying them
    /// again is to repeat what they did to the velocity.
    #[inline]
    pub fn repeat_substep(&mut self) {
        let borne = self.borne();
        self.accelerate();
        self.velocity = from_fn(|n| self.velocity[n].wrapping_add(borne[n]));
    }

    /// What the contacts of this sub-step have done to the velocity.
    #[inline]
    fn borne(&self) -> Six {
        from_fn(|n| self.velocity[n].wrapping_sub(self.untouched[n]))
    }

    pub fn forget_contacts(&mut self) {
        self.velocity = self.untouched;
    }

    /// Takes back a warm start, and counts its impulses as part of the velocity that it had before.
    pub fn keep_velocity(&mut self) {
        let borne = self.borne();
        self.forget_contacts();
        self.untouched = from_fn(|n| self.velocity[n].wrapping_sub(borne[n]));
    }

    /// Whether it has turned far, or moved far against `other`.
    pub fn has_gone_far(&self, other: &Self) -> bool {
        const FAR: u32 = (LINEAR_TRAVEL << (TRAVEL_BITS - LENGTH_BITS)) as u32;
        // Only against each other: a body that slides along a fixed one keeps its lever arms too.
        (0..6).any(|n| {
            self.travel[n]
                .wrapping_sub(if n < 3 { other.travel[n] } else { 0 })
                .unsigned_abs()
                > FAR
        })
    }
}

/// Moves bodies on by one sub-step.
pub(super) fn advance(states: &mut [BodyState], view: StepView<'_>) {
    let substep = view.time.substep.to_bits() as i32;
    view.simd.run(Advancing { states, substep });
}

struct Advancing<'m> {
    states: &'m mut [BodyState],
    /// With 32 fraction bits.
    substep: i32,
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

/// A body as it was when its constraints' rows were made.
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
    spin: Vec3,
    /// How far it has moved and turned in this tick.
    shift: Vec3,
    turn: Vec3,
    /// `spin` as a `u`.
    start: [i32; 3],
    resting: u16,
    touching: u16,
}

/// The lesser of two masses, of which 0 stands for one that cannot be pushed.
#[inline]
pub(super) fn lighter(grams: [u64; 2]) -> u64 {
    let [first, second] = grams.map(|own| own.wrapping_sub(1));
    first.min(second).wrapping_add(1).max(1)
}

/// The lighter mass, and the share of an impulse counted in it that goes to each body.
#[inline]
pub(super) fn weights(grams: [u64; 2]) -> (u64, [i64; 2]) {
    let lighter = lighter(grams);
    let weight = |own: u64| match own {
        0 => 0,
        _ if own == lighter => UNIT,
        _ => {
            let spare = 31u32.saturating_sub(own.leading_zeros());
            (((lighter >> spare) << UNIT_BITS) / (own >> spare)) as i64
        }
    };
    (lighter, grams.map(weight))
}

/// Each part is kept to a quarter of the range, so that sums of a few fit.
#[inline]
fn six(linear: Vec3, angular: Vec3) -> Six {
    let [[x, y, z], [a, b, c]] = [linear, angular].map(|half| {
        V::length_of(half)
            .0
            .map(|part| part.clamp(-1 << 29, 1 << 29) as i32)
    });
    [x, y, z, a, b, c, 0, 0]
}

/// The `u` of a body with that `rotation`, for a `spin` within [`MAX_SPIN`] along the world's axes.
#[inline(never)]
fn u_of(inertia: &Inertia, rotation: &M, spin: Vec3) -> Vec3 {
    const SPIN_BITS: u32 = 24;
    const ROOT_BITS: u32 = 18;
    let (spin, rows) = (V::new(spin, SPIN_BITS), &inertia.root.rows);
    let own = V(from_fn(|axis| rotation.column(axis).dot(spin)));
    // The root is lower triangular.
    let part = |axis: usize| {
        let terms = (axis..3).map(|row| narrow(rows[row][axis], ROOT_BITS) * own[row]);
        terms.sum()
    };
    V(from_fn(part)).shr(SPIN_BITS + ROOT_BITS - 32).widen(32)
}

pub(super) fn halves(six: &Six, bits: u32) -> [Vec3; 2] {
    [0, 3].map(|start| V(from_fn(|axis| six[start + axis].into())).widen(bits))
}

impl SolverBody {
    /// The body at index 0, which stands for all that never moves.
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

    pub fn new(view: StepView<'_>, body: Slot) -> (Self, BodyState) {
        let motion = &view.pools.motions[body];
        let mut member = Self {
            pose: view.kernel.body_at(body).pose(),
            grams: view.pools.inertias[body].grams,
            spin: motion.spin,
            resting: motion.is_resting().into(),
            touching: view.pools.pairs.touches_anything(body).into(),
            ..Self::zeroed()
        };
        let state = member.start_over(view, body, six(motion.velocity, Vec3::ZERO));
        (member, state)
    }

    /// Works out all that follows from its pose and spin. It keeps the linear part of `velocity`.
    pub fn start_over(&mut self, view: StepView<'_>, body: Slot, mut velocity: Six) -> BodyState {
        let (inertia, motion) = (&view.pools.inertias[body], &view.pools.motions[body]);
        let (rotation, mut twist) = (Q::new(self.pose.rotation).matrix(), Vec3::ZERO);
        self.grid = Affine::new(&rotation, rotation.apply(V::length_of(inertia.centre)));
        if !motion.is(MotionRecord::LOCKED) {
            let [x, y, z] = inertia.inverse_root.rows;
            // It is lower triangular, and saying so saves a third of the products.
            let rows = [x.x, y.x, y.y, z.x, z.y, z.z].map(|part| narrow(part, RESPONSE_BITS));
            let response = [
                rotation.apply(V([rows[0], 0, 0])),
                rotation.apply(V([rows[1], rows[2], 0])),
                rotation.apply(V([rows[3], rows[4], rows[5]])),
            ];
            self.response = Affine::new(&M(response), V::ZERO);
            let u_of = |spin: Vec3| u_of(inertia, &rotation, limited(spin, MAX_SPIN));
            self.start = V::length_of(limited(u_of(self.spin), MAX_SPEED)).stored();
            if motion.twist != Vec3::ZERO {
                twist = u_of(motion.twist * view.time.substep);
            }
        }
        velocity[3..6].copy_from_slice(&self.start);
        BodyState {
            velocity,
            travel: Six::default(),
            gain: six(
                view.pools.acceleration(body, view.time) * view.time.substep,
                twist,
            ),
            untouched: velocity,
        }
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

    /// The spin or turn that a `u` with `bits` fraction bits stands for.
    #[inline]
    fn angle_of(&self, u: V, bits: u32) -> Vec3 {
        V(from_fn(|axis| self.response.column(axis).wide_dot(u)))
            .shr(RESPONSE_BITS + bits - 32)
            .widen(32)
    }

    /// Takes the travel of that many `substeps` into its pose, and the change of `u` into its spin.
    #[inline]
    pub fn fold(
        &mut self,
        state: &BodyState,
        view: StepView<'_>,
        body: Slot,
        substeps: u32,
        is_crowd: bool,
    ) {
        let (inertia, time) = (&view.pools.inertias[body], view.time);
        let turning = |six: &Six| V(from_fn(|axis| six[3 + axis].into()));
        // From the change, so that rounding does not wear down a spin that nothing touches.
        let change = turning(&state.velocity) - V::from_stored(self.start);
        self.spin = limited(self.spin + self.angle_of(change, LENGTH_BITS), MAX_SPIN);
        if substeps == 0 {
            return;
        }
        let [shift, _] = halves(&state.travel, TRAVEL_BITS);
        let most = (MAX_SPIN as u32).div_ceil(time.tick_rate) as i32;
        let mut turn = limited(self.angle_of(turning(&state.travel), TRAVEL_BITS), most);
        let duration = time.substep * Fx::from_int(substeps as i32);
        // The travel is rounded, which over thousands of turns would tilt the angular momentum.
        if change == V::ZERO
            && self.touching == 0
            && V::length_of(turn - self.spin * duration).widest() <= 2
        {
            turn = self.spin * duration;
        }
        let least = PRECESSION_FROM[usize::from(self.touching) << u32::from(is_crowd)];
        let mut rotation = self.pose.rotation;
        if inertia.is_dynamic() && turn.dot(turn) > least {
            (rotation, self.spin) = inertia.tumble(rotation, self.spin, turn, duration);
        } else if turn != Vec3::ZERO {
            rotation = turned(rotation, turn);
        }
        let mut swing = V::ZERO;
        if rotation != self.pose.rotation {
            // Rounded as in `start_over`, so that no error builds up in the centre of mass.
            let arm = Q::new(rotation)
                .matrix()
                .apply(V::length_of(inertia.centre));
            swing = self.grid.column(3) - arm;
        }
        self.pose = within_world(
            self.pose.position + shift + swing.widen(LENGTH_BITS),
            rotation,
        );
        (self.shift, self.turn) = (self.shift + shift, self.turn + turn);
    }

    /// What the tick did, once all its travel is folded.
    #[inline]
    pub fn result(&self, state: &BodyState, body: Slot) -> BodyMove {
        BodyMove {
            body,
            pose: self.pose,
            shift: self.shift,
            turn: self.turn,
            velocity: halves(&state.velocity, LENGTH_BITS)[0],
            spin: self.spin,
            ..BodyMove::zeroed()
        }
    }
}
