//! The sun and the sky, each blocked by what its depth map sees.

use std::array;

use glam::{BVec3, Mat4, Vec3, Vec4};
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

    /// How far a surface point must be lifted, in voxels, to clear the steps in its own surface.
    fn lift(&self, samples: f32) -> f32 {
        samples / self.view.samples_per_voxel
    }

    /// Whether nothing lies between the light and a point in the map's samples.
    fn reaches(&self, at: Vec3) -> bool {
        let (column, row) = (at.x as i32 as usize, at.y as i32 as usize);
        let inside = column < self.view.width && row < self.view.height;
        !inside || self.nearest[row * self.view.width + column] <= at.z
    }
}

/// Four of the sky's maps, a vector lane each. Looking them up is most of a picture's cost.
struct SkyPatch {
    nearest: [Vec<f32>; 4],
    /// From a normal to how squarely it faces each map.
    facing: Mat4,
    /// From a point to each map's column, row and nearness.
    to_samples: [Mat4; 3],
    widths: Vec4,
    heights: Vec4,
}

impl SkyPatch {
    fn new(maps: [DepthMap; 4]) -> Self {
        let views = maps.each_ref().map(|map| map.view);
        let lanes = |rows: [Vec4; 4]| Mat4::from_cols_array_2d(&rows.map(Into::into)).transpose();
        Self {
            facing: lanes(views.map(|view| view.toward.extend(0.0))),
            to_samples: array::from_fn(|axis| {
                lanes(views.map(|view| Mat4::from(view.from_world).row(axis)))
            }),
            widths: views.map(|view| view.width as f32).into(),
            heights: views.map(|view| view.height as f32).into(),
            nearest: maps.map(|map| map.nearest),
        }
    }

    /// How much of each map's light a surface would get in the open, and how much it does get.
    fn light(&self, point: Vec3, normal: Vec3) -> (Vec4, Vec4) {
        let facing = (self.facing * normal.extend(0.0)).max(Vec4::ZERO);
        let [x, y, z] = [0, 1, 2].map(|axis| self.to_samples[axis] * point.extend(1.0));
        let inside = x.min(y).cmpge(Vec4::ZERO) & x.cmplt(self.widths) & y.cmplt(self.heights);
        // A map has at most 2^22 samples, so an `f32` holds an index exactly.
        let indices =
            Vec4::select(inside, y.floor() * self.widths + x.floor(), Vec4::ZERO).to_array();
        let nearest = Vec4::from_array(array::from_fn(|lane| {
            self.nearest[lane][indices[lane] as usize]
        }));
        (
            facing,
            Vec4::select(inside & nearest.cmpgt(z), Vec4::ZERO, facing),
        )
    }
}

pub(super) struct Light {
    sun: DepthMap,
    sun_lift: f32,
    sky: Vec<SkyPatch>,
    sky_lift: f32,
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
        // Each patch takes maps from the horizon to the zenith, so that every share sees all round.
        let patches = SKY_MAPS / 4;
        let patch = |first| SkyPatch::new(array::from_fn(|lane| sky_map(first + lane * patches)));
        let (sun, sky) = rayon::join(
            || map(direction(turn - 62.0, 48.0), side),
            || (0..patches).into_par_iter().map(patch).collect(),
        );
        // The sky's samples are four times the size of the sun's.
        Self {
            sun_lift: sun.lift(1.8),
            sky_lift: sun.lift(3.6),
            sun,
            sky,
        }
    }

    /// The light on a surface point, as one of a pixel's samples sees it.
    pub fn on(&self, point: Vec3, normal: Vec3, share: usize) -> Vec3 {
        BOUNCE
            + SUN * self.sunlight(point, normal, share)
            + SKY * self.skylight(point, normal, share)
    }

    /// Each share looks a little to another side, which softens the shadow's edge.
    fn sunlight(&self, point: Vec3, normal: Vec3, share: usize) -> f32 {
        let at = self
            .sun
            .view
            .from_world
            .transform_point3(point + normal * self.sun_lift);
        let aside = [-Vec3::X, -Vec3::Y, Vec3::Y, Vec3::X][share] * 0.7;
        let facing = normal.dot(self.sun.view.toward);
        if facing > 0.0 && self.sun.reaches(at + aside) {
            facing
        } else {
            0.0
        }
    }

    /// The open share of the sky that the surface faces. Walls see less sky than roofs do.
    fn skylight(&self, point: Vec3, normal: Vec3, share: usize) -> f32 {
        let (mut faced, mut open) = (Vec4::splat(1e-6), Vec4::ZERO);
        let patches = self.sky.len() / SKY_SHARES;
        for patch in &self.sky[share * patches..][..patches] {
            let (possible, actual) = patch.light(point + normal * self.sky_lift, normal);
            (faced, open) = (faced + possible, open + actual);
        }
        open.element_sum() / faced.element_sum() * (0.85 + 0.15 * normal.z)
    }
}
