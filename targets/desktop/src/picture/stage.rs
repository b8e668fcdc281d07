//! The surfaces and poses of a world's bodies.

use glam::{Affine3A, Mat4, Vec3};
use rubblestep::{BodyKind, BodyRef, Kernel};

use super::{Face, Figure};

/// What a world looks like at one moment.
#[derive(Debug, PartialEq)]
pub struct Stage {
    pub(super) bodies: Vec<(Vec<Face>, Affine3A, Option<u32>)>,
}

impl Stage {
    /// Takes the surface of every body but prefabs. With `tint_pieces`, each piece that has broken
    /// off gets a bright colour of its own.
    pub fn new(world: &Kernel<'_>, tint_pieces: bool) -> Self {
        let bodies = world
            .bodies()
            .filter(|body| body.kind() != BodyKind::Prefab)
            .map(|body| {
                let tint = (tint_pieces && body.is_debris()).then_some(body.id().number);
                (surface(world, &body), pose_of(&body), tint)
            });
        Self {
            bodies: bodies.collect(),
        }
    }

    /// The bodies, ready to frame and draw.
    pub fn figures(&self) -> Vec<Figure<'_>> {
        self.bodies
            .iter()
            .map(|(faces, pose, tint)| Figure {
                faces,
                pose: *pose,
                tint: *tint,
            })
            .collect()
    }
}

pub(super) fn pose_of(body: &BodyRef<'_>) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array_2d(&body.pose().to_f32_columns()))
}

pub(super) fn surface(world: &Kernel<'_>, body: &BodyRef<'_>) -> Vec<Face> {
    let faces = body
        .bricks()
        .flat_map(|brick| body.quads(brick))
        .map(|quad| {
            let [corner, next, _, last] =
                quad.corners().map(|at| Vec3::from_array(at.map(f32::from)));
            let [red, green, blue, _] = world.material(quad.material).colour;
            Face {
                corner,
                edges: [next - corner, last - corner],
                colour: [red, green, blue],
            }
        });
    faces.collect()
}
