//! One of our worlds as boxes, in metres, for which the other engines are tuned.

use parry3d::math::{Pose, Rotation, Vector};
use parry3d::shape::{Compound, SharedShape};
use rubblestep::{BodyKind, BodyRef, Vec3, VoxelBox, World};

use crate::merge;

/// A voxel's side.
pub const METRES: f32 = 0.1;
/// Those of our default material, and of our ground.
pub const DENSITY: f32 = 1000.0;
pub const FRICTION: f32 = 0.6;
/// Ours is endless. This reaches further than anything is thrown.
pub const GROUND: Cuboid = Cuboid {
    centre: Vector::new(0.0, 0.0, -1.0),
    half: Vector::new(100.0, 100.0, 1.0),
};

#[derive(Clone, Copy)]
pub struct Cuboid {
    pub centre: Vector,
    pub half: Vector,
}

impl From<VoxelBox> for Cuboid {
    fn from(VoxelBox { min, max }: VoxelBox) -> Self {
        let [min, max] = [min, max].map(|end| Vector::from_array(end.map(f32::from)) * METRES);
        let half = (max - min) / 2.0;
        Self {
            centre: min + half,
            half,
        }
    }
}

impl Cuboid {
    pub fn shape(self) -> (Pose, SharedShape) {
        let Self { centre, half } = self;
        (
            Pose::from_translation(centre),
            SharedShape::cuboid(half.x, half.y, half.z),
        )
    }
}

pub struct Body {
    pub boxes: Vec<Cuboid>,
    pub pose: Pose,
    /// The centre of mass, in its own frame.
    pub centre: Vector,
    pub velocity: Vector,
    pub spin: Vector,
}

impl Body {
    fn of(world: &World<'_>, body: BodyRef<'_>) -> Self {
        let motion = world.motion(body.id()).expect("the body is of this world");
        Self {
            boxes: merge::boxes(body).into_iter().map(Cuboid::from).collect(),
            pose: pose(body),
            centre: metres(body.mass().centre),
            velocity: metres(motion.velocity),
            spin: Vector::from_array(motion.spin.to_f32()),
        }
    }

    pub fn compound(&self) -> Compound {
        Compound::new(self.boxes.iter().map(|part| part.shape()).collect())
    }
}

pub struct Model {
    pub moving: Vec<Body>,
    /// The ground is one of them.
    pub fixed: Vec<Body>,
    pub gravity: Vector,
    pub tick_seconds: f32,
}

impl Model {
    pub fn of(world: &World<'_>) -> Self {
        let ground = Body {
            boxes: vec![GROUND],
            pose: Pose::IDENTITY,
            centre: GROUND.centre,
            velocity: Vector::ZERO,
            spin: Vector::ZERO,
        };
        let fixed = world
            .bodies()
            .filter(|body| body.kind() == BodyKind::Static);
        Self {
            moving: moving(world).map(|body| Body::of(world, body)).collect(),
            fixed: fixed
                .map(|body| Body::of(world, body))
                .chain([ground])
                .collect(),
            gravity: metres(world.settings().gravity),
            tick_seconds: 1.0 / world.settings().tick_rate as f32,
        }
    }
}

pub fn moving<'w>(world: &'w World<'_>) -> impl Iterator<Item = BodyRef<'w>> {
    world
        .bodies()
        .filter(|body| body.kind() == BodyKind::Dynamic)
}

pub fn pose(body: BodyRef<'_>) -> Pose {
    let rubblestep::Pose { position, rotation } = body.pose();
    Pose::from_parts(metres(position), Rotation::from_array(rotation.to_f32()))
}

fn metres(voxels: Vec3) -> Vector {
    Vector::from_array(voxels.to_f32()) * METRES
}
