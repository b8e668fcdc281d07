//! Rapier, with its default settings, for piles.

use std::hint::black_box;
use std::time::Duration;

use anyhow::Result;
use parry3d::math::{Pose, Vector};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBody, RigidBodyBuilder};
use rubblestep::{BodyRef, World};

use super::{Engine, compiled_for};
use crate::measure::timed;
use crate::model::{self, Cuboid, DENSITY, FRICTION, GROUND, METRES};

#[derive(Clone, Copy)]
pub enum Colliders {
    Voxels,
    /// Compounds of the boxes that our kernel merges the voxels into.
    Boxes,
}

pub struct Rapier(PhysicsWorld);

impl Rapier {
    /// The same bodies in the same places.
    pub fn new(ours: &World<'_>, colliders: Colliders) -> Self {
        let mut world = PhysicsWorld::new();
        world.gravity = Vector::Z * -9.81;
        let floor = ColliderBuilder::new(GROUND.shape().1).translation(GROUND.centre);
        world.colliders.insert(floor.friction(FRICTION));
        for body in ours.bodies() {
            let def = RigidBodyBuilder::dynamic().pose(model::pose(body));
            let handle = world.bodies.insert(def.can_sleep(false));
            let collider = collider(body, colliders)
                .density(DENSITY)
                .friction(FRICTION);
            world
                .colliders
                .insert_with_parent(collider, handle, &mut world.bodies);
        }
        Self(world)
    }

    /// How long it takes to clone all that a rollback would put back.
    pub fn time_a_copy(&self) -> Duration {
        let (world, mut copy) = (&self.0, None);
        let time = timed(|| {
            copy = Some((
                world.bodies.clone(),
                world.colliders.clone(),
                world.islands.clone(),
                world.broad_phase.clone(),
                world.narrow_phase.clone(),
            ))
        });
        black_box(copy);
        time
    }

    fn bodies(&self) -> impl Iterator<Item = &RigidBody> {
        self.0.bodies.iter().map(|(_, body)| body)
    }
}

fn collider(body: BodyRef<'_>, colliders: Colliders) -> ColliderBuilder {
    match colliders {
        Colliders::Voxels => {
            let voxels = body.bricks().flat_map(|brick| brick.solid().voxels());
            let keys: Vec<_> = voxels.map(crate::parry::key).collect();
            ColliderBuilder::voxels(Vector::splat(METRES), &keys)
        }
        Colliders::Boxes => {
            let boxes = body.bounds().bricks().flat_map(|brick| body.boxes(brick));
            ColliderBuilder::compound(boxes.map(|part| Cuboid::from(part).shape()).collect())
        }
    }
}

impl Engine for Rapier {
    fn name(&self) -> &'static str {
        "rapier3d"
    }

    fn vectors(&self) -> &'static str {
        compiled_for("SSE2", "NEON")
    }

    fn tick(&mut self) -> Result<()> {
        self.0.step();
        Ok(())
    }

    fn awake(&self) -> usize {
        self.bodies().filter(|body| !body.is_sleeping()).count()
    }

    fn poses(&self) -> Vec<Pose> {
        self.bodies().map(|body| *body.position()).collect()
    }

    fn masses(&self) -> Vec<f32> {
        self.bodies().map(RigidBody::mass).collect()
    }
}
