//! A working copy of a body's velocity, for controllers that solve for forces before a step.

use rubblestep_core::store::Slot;
use rubblestep_core::{BodyId, Fx, Mat3, Vec3};

use crate::World;
use crate::physics::{MotionRecord, over_mass, times_mass};

/// What is lighter than this share of its load counts as part of whatever it lies on. The force
/// would reach the solver as hundreds of times its weight, and shoot it away.
const LIGHT: u64 = 16;
/// A sleeper wakes when it would speed up by more than this, in voxels a second squared: 2% of g.
const STIRRING: Fx = Fx::from_int(2);

#[derive(Clone, Copy)]
pub(super) struct Mover {
    /// None unless impulses move it.
    slot: Option<Slot>,
    pub centre: Vec3,
    pub velocity: Vec3,
    pub spin: Vec3,
    grams: u64,
    /// Takes a torque over the mass to a spin, along the world's axes.
    turning: Mat3,
    /// What [`Self::push`] has added to the velocity and the spin.
    gained: [Vec3; 2],
}

impl Mover {
    const STILL: Self = Self {
        slot: None,
        centre: Vec3::ZERO,
        velocity: Vec3::ZERO,
        spin: Vec3::ZERO,
        grams: 0,
        turning: Mat3 {
            rows: [Vec3::ZERO; 3],
        },
        gained: [Vec3::ZERO; 2],
    };

    /// `body` as it moves now; with none, the ground.
    pub fn of(world: &World<'_>, body: Option<BodyId>) -> Self {
        let Some(body) = body.and_then(|id| world.body(id)) else {
            return Self::STILL;
        };
        let (pools, slot, pose) = (&world.physics.pools, body.slot(), body.pose());
        let (inertia, motion) = (&pools.inertias[slot], &pools.motions[slot]);
        let turn = |axis| {
            pose.rotation
                .rotate(inertia.turn_from(pose.rotation.conjugate().rotate(axis)))
        };
        let mut mover = Self {
            slot: inertia.is_dynamic().then_some(slot),
            centre: pose.to_world(inertia.centre),
            velocity: motion.velocity,
            spin: motion.spin,
            grams: inertia.grams,
            ..Self::STILL
        };
        if inertia.is_dynamic() && !motion.is(MotionRecord::LOCKED) {
            mover.turning.rows = [Vec3::X, Vec3::Y, Vec3::Z].map(turn);
        }
        mover
    }

    /// `body` as it would move after the next tick, under gravity and the forces applied so far.
    pub fn falling(world: &World<'_>, body: BodyId) -> Self {
        let (mut mover, tick) = (Self::of(world, Some(body)), tick_of(world));
        if let Some(slot) = mover.slot {
            let motion = &world.physics.pools.motions[slot];
            mover.velocity +=
                (world.settings().gravity * motion.gravity_scale + motion.push) * tick;
            mover.spin += motion.twist * tick;
        }
        mover
    }

    /// `body` as something that this one stands on.
    pub fn support(&self, world: &World<'_>, body: Option<BodyId>) -> Self {
        let mut support = Self::of(world, body);
        if self.outweighs(&support) {
            support.slot = None;
        }
        support
    }

    pub fn outweighs(&self, other: &Self) -> bool {
        other.slot.is_some() && other.grams < self.grams / LIGHT
    }

    /// In kilograms; 0 unless impulses move it.
    pub fn mass(&self) -> Fx {
        self.slot
            .map_or(Fx::ZERO, |_| times_mass(Fx::ONE, self.grams))
    }

    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity + self.spin.cross(point - self.centre)
    }

    fn effect(&self, impulse: Vec3, point: Vec3) -> [Vec3; 2] {
        if self.slot.is_none() {
            return [Vec3::ZERO; 2];
        }
        let linear = Vec3::from_array(impulse.to_array().map(|part| over_mass(part, self.grams)));
        [linear, self.turning * (point - self.centre).cross(linear)]
    }

    /// The speed that a unit impulse along `direction` gives `point` in that direction.
    pub fn inverse_mass(&self, direction: Vec3, point: Vec3) -> Fx {
        let [linear, angular] = self.effect(direction, point);
        (linear + angular.cross(point - self.centre)).dot(direction)
    }

    pub fn push(&mut self, impulse: Vec3, point: Vec3) {
        let [linear, angular] = self.expect(impulse, point);
        self.gained = [self.gained[0] + linear, self.gained[1] + angular];
    }

    /// Allows for an impulse that something else will apply.
    pub fn expect(&mut self, impulse: Vec3, point: Vec3) -> [Vec3; 2] {
        let [linear, angular] = self.effect(impulse, point);
        (self.velocity, self.spin) = (self.velocity + linear, self.spin + angular);
        [linear, angular]
    }

    fn radius(&self, world: &World<'_>) -> Fx {
        self.slot
            .map_or(Fx::ZERO, |slot| world.physics.pools.inertias[slot].radius)
    }

    /// Slows its spin about as much as `impulse` at its rim would.
    pub fn steady(&mut self, world: &World<'_>, impulse: Fx) {
        let less = capped(
            self.spin,
            over_mass(impulse, self.grams) / self.radius(world).max(Fx::ONE),
        );
        (self.spin, self.gained[1]) = (self.spin - less, self.gained[1] - less);
    }

    /// Whether it would not be at rest after the tick, even if friction could give it `grip` as an impulse.
    pub fn stirs(&self, world: &World<'_>, grip: Fx) -> bool {
        let held = self.slot.map_or(Fx::ZERO, |_| over_mass(grip, self.grams));
        self.velocity
            .length()
            .max(self.spin.length() * self.radius(world))
            > STIRRING * tick_of(world) + held
    }

    /// Hands its pushes to the next step as forces. They do not keep it awake, and only with
    /// `wakes` do they reach a sleeper.
    pub fn apply(&self, world: &mut World<'_>, wakes: bool) {
        let Some(slot) = self.slot else { return };
        if wakes {
            world
                .physics
                .pools
                .wake_if_asleep(world.kernel.journal(), slot);
        }
        let rate = Fx::from_int(world.settings().tick_rate as i32);
        world.accelerate_if_awake(slot, self.gained[0] * rate, self.gained[1] * rate);
    }
}

pub(super) fn tick_of(world: &World<'_>) -> Fx {
    Fx::from_ratio(1, world.settings().tick_rate as i32)
}

/// `vector`, shortened to `most` if it is longer.
pub(super) fn capped(vector: Vec3, most: Fx) -> Vec3 {
    if vector.length() <= most {
        vector
    } else {
        vector.normalize().unwrap_or_default() * most
    }
}
