//! A person who is a body of the world.

use rubblestep_core::{
    Block, BodyDef, BodyId, BodyKind, Error, Fx, Hardness, Material, MaterialId, Pose, Vec3,
};
use serde::{Deserialize, Serialize};

use super::carry;
use super::footing::Footing;
use super::mover::{Mover, capped, tick_of};
use super::pin::corner_of;
use crate::query::flat;
use crate::{Ground, World};

/// The share of its traction with which it steers in the air.
const AIR_CONTROL: Fx = Fx::from_ratio(1, 5);

/// What a character wants to do in one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct CharacterInput {
    /// Its level velocity over the ground, in voxels a second.
    pub walk: Vec3,
    /// The speed with which it jumps if it stands; 0 not to.
    pub jump: Fx,
    /// Where it holds what it carries, from its own middle.
    pub hold: Vec3,
}

impl CharacterInput {
    /// It only walks.
    pub const fn new(walk: Vec3) -> Self {
        Self {
            walk,
            jump: Fx::ZERO,
            hold: Vec3::ZERO,
        }
    }
}

/// An upright dynamic box that walks. The solver moves it, so it is pushed and thrown like any body,
/// and [`World::contacts`] tells what it touches. Forces are in kilogram-voxels a second squared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RigidCharacter {
    /// Its body. Move it with [`teleport`](Self::teleport).
    pub body: BodyId,
    /// The middle of its soles, at the last update.
    pub position: Vec3,
    /// What it stood on then, if anything.
    pub ground: Option<Ground>,
    /// How far that turns it to the left in one tick, in radians. Add it to the view.
    pub turn: Fx,
    /// What it carries. Set it to `None` to let go.
    pub carried: Option<BodyId>,
    /// The highest step that it walks up, or follows down.
    pub step_height: Fx,
    /// The z of the normal of the steepest slope that it stands on.
    pub min_ground_normal: Fx,
    /// The most force with which its feet start, stop and push it.
    pub traction: Fx,
    /// The most force with which its arms lift.
    pub strength: Fx,
    /// The squeeze that crushes it.
    pub crush_force: Fx,
}

impl RigidCharacter {
    /// The size of a person, in voxels.
    pub const SIZE: [u16; 3] = [6, 6, 18];
    /// Makes a body of that size weigh 80 kg. It has no friction, or it would cling to walls.
    pub const MATERIAL: Material = {
        let mut material = Material::new([230, 120, 40, 255], Hardness::Unbreakable, 123);
        material.friction = Fx::ZERO;
        material
    };

    /// Stands one at `position`. Define `material` like [`Self::MATERIAL`]. It takes steps of 4 and
    /// slopes of 50°, starts and stops at 2 g, lifts 1.25 times its weight, and is crushed by 12 times.
    pub fn spawn(
        world: &mut World<'_>,
        position: Vec3,
        size: [u16; 3],
        material: MaterialId,
    ) -> Result<Self, Error> {
        Error::unless(size.iter().all(|side| (3..=256).contains(side)), "size")?;
        let def = BodyDef::new(BodyKind::Dynamic).at(position - flat(corner_of(size)) * Fx::HALF);
        let body = world.edit().spawn(&def, &Block::new(size, material))?;
        world.lock_rotation(body, true)?;
        let mass = world.body(body).ok_or(Error::StaleId)?.mass().mass;
        Ok(Self {
            body,
            position,
            ground: None,
            turn: Fx::ZERO,
            carried: None,
            step_height: Fx::from_int(4),
            min_ground_normal: Fx::from_ratio(643, 1000),
            traction: mass * Fx::from_int(200),
            strength: mass * Fx::from_int(125),
            crush_force: mass * Fx::from_int(1200),
        })
    }

    /// The force with which the step just made pressed it from opposite sides. Ask in the same tick
    /// as that step, since blows are read from the [`contact_events`](World::contact_events).
    pub fn squeeze(&self, world: &World<'_>) -> Fx {
        let forces = world.contacts(self.body).map(|it| it.force);
        let (all, net) = forces.fold((Fx::ZERO, Vec3::ZERO), |(all, net), force| {
            (all + force.length(), net + force)
        });
        // What a blow gave it beyond the most that a free body takes was passed on to something else.
        let mass = Mover::of(world, Some(self.body)).mass();
        let blows = world
            .contact_events()
            .filter(|it| it.first == self.body || it.second == Some(self.body));
        let passed_on =
            blows.map(|it| (it.impulse - mass * it.speed * Fx::from_int(2)) / tick_of(world));
        passed_on.fold(((all - net.length()) * Fx::HALF).max(Fx::ZERO), Fx::max)
    }

    /// Whether that is over its `crush_force`. What follows is up to the game.
    pub fn is_crushed(&self, world: &World<'_>) -> bool {
        self.squeeze(world) > self.crush_force
    }

    /// Puts it at rest at `position`, whatever lies between.
    pub fn teleport(&mut self, world: &mut World<'_>, position: Vec3) -> Result<(), Error> {
        self.place(world, position)?;
        (self.ground, self.carried) = (None, None);
        world.set_velocity(self.body, Vec3::ZERO, Vec3::ZERO)
    }

    /// Takes hold of a dynamic body, in place of any other. One that is too heavy is only tugged at.
    pub fn pick_up(&mut self, world: &World<'_>, body: BodyId) -> Result<(), Error> {
        let kind = world.body(body).ok_or(Error::StaleId)?.kind();
        Error::unless(kind == BodyKind::Dynamic && body != self.body, "kind")?;
        self.carried = Some(body);
        Ok(())
    }

    /// Lets go of what it carries, and adds `velocity` to that as far as its strength goes.
    pub fn throw(&mut self, world: &mut World<'_>, velocity: Vec3) -> Result<(), Error> {
        carry::throw(world, self, velocity)
    }

    /// Finds its footing and gives it its forces for one tick. Call it before every
    /// [`step`](World::step). It is an error if its body is gone.
    pub fn update(&mut self, world: &mut World<'_>, input: &CharacterInput) -> Result<(), Error> {
        self.check(input)?;
        let walk = flat(input.walk);
        let footing = Footing::of(world, self)?;
        footing.stay_out_of_walls(world, self)?;
        footing.find_ground(world, self, walk)?;

        let mut own = Mover::falling(world, self.body);
        carry::hold(world, self, &mut own, input.hold);
        let wakes = walk != Vec3::ZERO;
        match self.ground {
            Some(ground) if input.jump > Fx::ZERO => self.jump(world, &ground, input.jump)?,
            Some(ground) => {
                let mut support = own.support(world, ground.body);
                self.walk(world, [&mut own, &mut support], &ground, walk);
                support.apply(world, wakes);
                let velocity = flat(own.velocity - support.velocity_at(self.position));
                footing.step_up(world, self, walk, velocity)?;
            }
            None => self.steer_in_the_air(world, &mut own, walk),
        }
        own.apply(world, wakes);
        Ok(())
    }

    fn check(&self, input: &CharacterInput) -> Result<(), Error> {
        let within = |value: Fx, most: i32| (Fx::ZERO..=Fx::from_int(most)).contains(&value);
        let lengths = [input.walk.length(), input.jump, input.hold.length()];
        Error::unless(lengths.iter().all(|&it| within(it, 4096)), "input")?;
        Error::unless(within(self.step_height, 256), "step height")?;
        Error::unless(self.traction.min(self.strength) >= Fx::ZERO, "force")
    }

    pub(super) fn place(&mut self, world: &mut World<'_>, position: Vec3) -> Result<(), Error> {
        let bounds = world.body(self.body).ok_or(Error::StaleId)?.bounds();
        let corner = position - flat(corner_of(bounds.max)) * Fx::HALF;
        world.edit().set_pose(self.body, &Pose::at(corner))?;
        self.position = position;
        Ok(())
    }

    /// Its feet push it along the ground, and the ground the other way.
    fn walk(
        &mut self,
        world: &World<'_>,
        [own, support]: [&mut Mover; 2],
        ground: &Ground,
        walk: Vec3,
    ) {
        let (tick, normal, feet) = (tick_of(world), ground.normal, self.position);
        self.turn = support.spin.z * tick;
        // Whatever holds the support up also bears what keeps it from sliding downhill.
        let pull = own.velocity - Mover::of(world, Some(self.body)).velocity;
        let mut held = *support;
        held.expect((normal * pull.dot(normal) - pull) * own.mass(), feet);
        // On what turns, the spot under it will move another way by the end of the tick.
        let carried = held.velocity_at(feet + (own.velocity - support.velocity) * tick);
        let climb = Vec3::Z * (-walk.dot(normal) / normal.z);
        let lag = carried + capped(walk + climb, walk.length()) - own.velocity;
        let lag = lag - normal * lag.dot(normal);
        let Some(way) = lag.normalize() else { return };
        let inverse_mass = own.inverse_mass(way, feet) + support.inverse_mass(way, feet);
        let impulse =
            way * (lag.length() / inverse_mass.max(Fx::EPSILON)).min(self.traction * tick);
        own.push(impulse, feet);
        support.push(-impulse, feet);
    }

    fn jump(&mut self, world: &mut World<'_>, ground: &Ground, speed: Fx) -> Result<(), Error> {
        let own = Mover::of(world, Some(self.body));
        let support = own.support(world, ground.body);
        let rising = (own.velocity - support.velocity_at(ground.point)).z;
        // A support that lies or hangs on something passes the push on, and does not give way.
        let is_free = support.mass() > Fx::ZERO && self.alone_touches(world, ground);
        let (point, give) = if is_free {
            (self.position, support.inverse_mass(Vec3::Z, self.position))
        } else {
            (ground.point, Fx::ZERO)
        };
        let mass = own.mass() / (Fx::ONE + own.mass() * give);
        let impulse = Vec3::Z * (speed - rising).max(Fx::ZERO) * mass;
        world.apply_impulse(self.body, impulse, None)?;
        if let Some(body) = ground
            .body
            .filter(|_| is_free || support.mass() >= own.mass())
        {
            world.apply_impulse(body, -impulse, Some(point))?;
        }
        self.ground = None;
        Ok(())
    }

    fn alone_touches(&self, world: &World<'_>, ground: &Ground) -> bool {
        let support = ground.body.and_then(|id| world.body(id));
        support.is_some_and(|support| {
            let mut contacts = world.contacts(support.id());
            contacts.all(|it| it.other == Some(self.body)) && support.joints().next().is_none()
        })
    }

    /// It may gain its walking speed in the air, but not brake: a throw runs its course.
    fn steer_in_the_air(&self, world: &World<'_>, own: &mut Mover, walk: Vec3) {
        let Some(way) = walk.normalize() else { return };
        let lag = (walk.length() - own.velocity.dot(way)).max(Fx::ZERO);
        let most = self.traction * AIR_CONTROL * tick_of(world);
        own.push(way * (lag * own.mass()).min(most), own.centre);
    }
}
