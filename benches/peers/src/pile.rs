//! The pile for Rapier, with its default settings and sleep off.

use rapier3d::prelude as rapier;
use rubblestep::{BodyRef, Pose, World};

/// Rapier is tuned for metres.
const METRES: f32 = 0.1;

#[derive(Clone, Copy)]
pub enum Colliders {
    Voxels,
    /// Compounds of the boxes that our kernel merges the voxels into.
    Boxes,
}

/// The same bodies in the same places.
pub fn theirs(ours: &World<'_>, colliders: Colliders) -> rapier::PhysicsWorld {
    let mut world = rapier::PhysicsWorld::new();
    world.gravity = rapier::Vector::Z * -9.81;
    let floor = rapier::ColliderBuilder::cuboid(100.0, 100.0, 1.0).translation(-rapier::Vector::Z);
    world.colliders.insert(floor.friction(0.6));
    for body in ours.bodies() {
        let Pose { position, rotation } = body.pose();
        let pose = rapier::Pose::from_parts(
            rapier::Vector::from_array(position.to_f32()) * METRES,
            rapier::Rotation::from_array(rotation.to_f32()),
        );
        let handle = world.bodies.insert(
            rapier::RigidBodyBuilder::dynamic()
                .pose(pose)
                .can_sleep(false),
        );
        let collider = collider(body, colliders).density(1000.0).friction(0.6);
        world
            .colliders
            .insert_with_parent(collider, handle, &mut world.bodies);
    }
    world
}

fn collider(body: BodyRef<'_>, colliders: Colliders) -> rapier::ColliderBuilder {
    match colliders {
        Colliders::Voxels => {
            let voxels = body.bricks().flat_map(|brick| brick.solid().voxels());
            let keys: Vec<_> = voxels.map(crate::parry::key).collect();
            rapier::ColliderBuilder::voxels(rapier::Vector::splat(METRES), &keys)
        }
        Colliders::Boxes => {
            let boxes = body
                .bounds()
                .bricks()
                .flat_map(|brick| body.boxes(brick))
                .map(|area| {
                    let [min, max] = [area.min, area.max]
                        .map(|end| rapier::Vector::from_array(end.map(f32::from)) * METRES);
                    let half = (max - min) / 2.0;
                    (
                        rapier::Pose::from_translation(min + half),
                        rapier::SharedShape::cuboid(half.x, half.y, half.z),
                    )
                });
            rapier::ColliderBuilder::compound(boxes.collect())
        }
    }
}

/// The mean height of the bodies' centres on each side, in voxels.
pub fn heights(ours: &World<'_>, theirs: &rapier::PhysicsWorld) -> [f32; 2] {
    let own = ours
        .bodies()
        .filter_map(|body| ours.motion(body.id()))
        .map(|motion| motion.centre.z.to_f32());
    let other = theirs
        .bodies
        .iter()
        .map(|(_, body)| body.center_of_mass().z / METRES);
    [own.sum::<f32>(), other.sum()].map(|sum| sum / theirs.bodies.len() as f32)
}
