//! What a picture must hold: a world as it starts, and where its pieces go.

use std::collections::BTreeSet;

use glam::Vec3;
use rubblestep::{BodyKind, Fx, Kernel};

use super::stage::pose_of;
use super::{Camera, Figure, Stage};

/// A body with a smaller share of the moving voxels may leave the picture, as a blast's chips do.
const LEAST_SHARE: u64 = 200;

/// Gathers the places that a camera should see.
#[derive(Debug)]
pub struct Framing {
    start: Stage,
    /// Where the start lies.
    bounds: [Vec3; 2],
    /// Corners of bodies that were seen outside those bounds.
    reached: BTreeSet<[i32; 3]>,
}

impl Framing {
    /// All of `world` as it is now.
    pub fn new(world: &Kernel<'_>) -> Self {
        let start = Stage::new(world, false);
        let bounds = start
            .figures()
            .iter()
            .flat_map(Figure::corners)
            .fold([Vec3::INFINITY, Vec3::NEG_INFINITY], |[low, high], it| {
                [low.min(it), high.max(it)]
            });
        Self {
            start,
            bounds,
            reached: BTreeSet::new(),
        }
    }

    /// Adds the moving bodies of `world`, but for any that is small, or is farther from the start
    /// than twice its size: following one that flies or falls for ever would shrink the rest to a dot.
    pub fn follow(&mut self, world: &Kernel<'_>) {
        let moving = || {
            world
                .bodies()
                .filter(|it| !matches!(it.kind(), BodyKind::Static | BodyKind::Prefab))
        };
        let (least, [low, high]) = (
            moving().map(|it| it.voxels()).sum::<u64>() / LEAST_SHARE,
            self.bounds,
        );
        let farthest = 2.0 * (high - low).max_element();
        for body in moving().filter(|it| it.voxels() >= least) {
            let (pose, ends) = (pose_of(&body), [body.bounds().min, body.bounds().max]);
            let corner = |n: usize| {
                Vec3::from_array(std::array::from_fn(|axis| ends[n >> axis & 1][axis].into()))
            };
            // The box of a body that lies tilted dips under the floor, which would be drawn that low.
            let centre = body.pose().to_world(body.mass().centre);
            let lowest = match centre.z < Fx::ZERO {
                true => Vec3::NEG_INFINITY,
                false => Vec3::NEG_INFINITY.with_z(0.0),
            };
            for point in (0..8).map(|n| pose.transform_point3(corner(n)).max(lowest)) {
                if (1.0..farthest).contains(&(point - point.max(low).min(high)).abs().max_element())
                {
                    self.reached
                        .insert(point.round().to_array().map(|along| along as i32));
                }
            }
        }
    }

    /// As [`Camera::framing`].
    pub fn camera(&self, turn: f32, longest: u32) -> Camera {
        let (figures, reached) = (self.start.figures(), self.reached.iter());
        let reached = reached.map(|point| Vec3::from_array(point.map(|along| along as f32)));
        Camera::holding(
            || {
                figures
                    .iter()
                    .flat_map(Figure::corners)
                    .chain(reached.clone())
            },
            turn,
            longest,
        )
    }
}

#[test]
fn the_floor_is_lowered_only_for_what_has_fallen_under_it() {
    use rubblestep::{BodyDef, FromFn, Limits, Pose, Quat, Vec3};
    let mut world = Kernel::owned(&Limits::new(64, 4)).unwrap();
    let stairs = FromFn::new([20, 4, 20], |[x, _, z]| u8::from(x / 2 == z / 2));
    let def = BodyDef::new(BodyKind::Dynamic);
    let body = world.edit().spawn(&def, &stairs).unwrap();
    let mut framing = Framing::new(&world);
    let floors = [2, -10].map(|height| {
        let lying = Pose {
            position: Vec3::from_ints(0, 0, height),
            rotation: Quat::from_axis_angle(Vec3::Y, Fx::PI / Fx::from_int(4)),
        };
        world.edit().set_pose(body, &lying).unwrap();
        framing.follow(&world);
        framing.camera(0.0, 100).bounds[0].z
    });
    assert_eq!(floors, [0.0, -24.0]);
}
