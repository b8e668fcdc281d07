//! The sun and the sky, each blocked by what its depth map sees.

use glam::{BVec3, Vec2, Vec3};
use rayon::prelude::*;

use super::raster::View;
use super::{Camera, Figure};

/// Each sample of a pixel sees its own share of the sky's maps, and the pixel sums them.
pub(super) const SKY_SHARES: usize = 4;
const SKY_MAPS: usize = 32;
const GOLDEN_ANGLE: f32 = 137.507_77;

const SUN: Vec3 = Vec3::new(0.78, 0.71, 0.60);
const SKY: Vec3 = Vec3::new(0.36, 0.41, 0.50);
/// Stands in for bounced light, so that rooms seen through a hole are not black.
const BOUNCE: Vec3 = Vec3::new(0.13, 0.125, 0.12);

/// The unit vector toward a point `turn` degrees round from −y and `rise` above the horizon.
pub(super) fn direction(turn: f32, rise: f32) -> Vec3 {
    let (turn, rise) = (turn.to_radians(), rise.to_radians());
    Vec3::new(
        turn.sin() * rise.cos(),
        -turn.cos() * rise.cos(),
        rise.sin(),
    )
}

struct DepthMap {
    view: View,
    nearest: Vec<f32>,
}

impl DepthMap {
    fn new(figures: &[Figure<'_>], [low, high]: [Vec3; 2], toward: Vec3, side: usize) -> Self {
        let corner = |n: u8| Vec3::select(BVec3::new(n & 1 > 0, n & 2 > 0, n & 4 > 0), high, low);
        let view = View::fit(toward, (0..8).map(corner), 0.02, side);
        let mut nearest = vec![f32::NEG_INFINITY; view.width * view.height];
        view.rasterise(figures, |index, nearness, _| {
            nearest[index] = nearest[index].max(nearness)
        });
        Self { view, nearest }
    }

    /// A surface point in the map's samples, lifted clear of the steps in its own surface.
    fn locate(&self, point: Vec3, normal: Vec3, lift: f32) -> Vec3 {
        self.view
            .from_world
            .transform_point3(point + normal * (lift / self.view.samples_per_voxel))
    }

    /// One if nothing lies between the light and a located point, else zero.
    fn reaches(&self, at: Vec3) -> f32 {
        let (column, row) = (at.x as i32 as usize, at.y as i32 as usize);
        let inside = column < self.view.width && row < self.view.height;
        f32::from(!inside || self.nearest[row * self.view.width + column] <= at.z)
    }
}

pub(super) struct Light {
    sun: DepthMap,
    sky: Vec<DepthMap>,
}

impl Light {
    /// The sun stands over the viewer's left shoulder, so that the three visible sides of a cube
    /// all differ.
    pub fn new(figures: &[Figure<'_>], camera: &Camera) -> Self {
        let View {
            toward,
            width,
            height,
            ..
        } = camera.view;
        let (turn, side) = (toward.x.atan2(-toward.y).to_degrees(), width.max(height));
        let map = |toward, side| DepthMap::new(figures, camera.bounds, toward, side);
        let sky_map = |index: usize| {
            // A spiral of equal areas, kept off the horizon, whose shadows would be endless.
            let rise = (0.15 + 0.85 * (index as f32 + 0.5) / SKY_MAPS as f32)
                .asin()
                .to_degrees();
            map(direction(index as f32 * GOLDEN_ANGLE, rise), side / 4)
        };
        let (sun, sky) = rayon::join(
            || map(direction(turn - 62.0, 48.0), side),
            || (0..SKY_MAPS).into_par_iter().map(sky_map).collect(),
        );
        Self { sun, sky }
    }

    /// The light on a surface point, as one of a pixel's samples sees it.
    pub fn on(&self, point: Vec3, normal: Vec3, share: usize) -> Vec3 {
        BOUNCE + SUN * self.sunlight(point, normal) + SKY * self.skylight(point, normal, share)
    }

    fn sunlight(&self, point: Vec3, normal: Vec3) -> f32 {
        let facing = normal.dot(self.sun.view.toward);
        if facing <= 0.0 {
            return 0.0;
        }
        let at = self.sun.locate(point, normal, 1.8);
        let taps = [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y];
        facing
            * taps
                .map(|tap| self.sun.reaches(at + tap.extend(0.0) * 0.7))
                .iter()
                .sum::<f32>()
            / 4.0
    }

    /// The open share of the sky that the surface faces. Walls see less sky than roofs do.
    fn skylight(&self, point: Vec3, normal: Vec3, share: usize) -> f32 {
        let (mut open, mut faced) = (0.0, 1e-6);
        for map in self.sky.iter().skip(share).step_by(SKY_SHARES) {
            let facing = normal.dot(map.view.toward);
            if facing > 0.0 {
                faced += facing;
                open += facing * map.reaches(map.locate(point, normal, 0.8));
            }
        }
        open / faced * (0.85 + 0.15 * normal.z)
    }
}
