//! From the nearest face under each sample to the colour of each pixel.

use std::array;

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::light::{Light, SKY_SHARES};
use super::{Camera, Figure, Picture};

/// Samples along each side of a pixel.
pub(super) const SAMPLES: usize = SKY_SHARES.isqrt();
const GROUND: Vec3 = Vec3::new(0.62, 0.62, 0.60);
const GAMMA: f32 = 2.2;
/// Black paint still reflects some light, or its shape could not be seen.
const DARKEST: f32 = 0.02;
/// How much of a loose piece's colour is its tint.
const TINT_SHARE: f32 = 0.7;
/// How far neighbouring voxels differ in brightness, which shows their size on a flat wall.
const GRAIN: f32 = 0.12;

#[derive(Clone, Copy)]
struct Sample {
    nearness: f32,
    /// The numbers of the figure and of its face.
    source: [u32; 2],
}

struct Shader<'a> {
    figures: &'a [Figure<'a>],
    /// For each figure, from the world to its voxels.
    to_local: Vec<Affine3A>,
    camera: &'a Camera,
    to_world: Affine3A,
    samples: Vec<Sample>,
    light: Light,
    linear: [f32; 256],
}

/// Draws the figures on a floor at z = 0, or beneath them if the camera framed anything lower.
pub fn draw(figures: &[Figure<'_>], camera: &Camera) -> Picture {
    let (samples, light) = rayon::join(|| nearest(figures, camera), || Light::new(figures, camera));
    let shader = Shader {
        figures,
        to_local: figures.iter().map(|figure| figure.pose.inverse()).collect(),
        camera,
        to_world: camera.view.from_world.inverse(),
        samples,
        light,
        linear: array::from_fn(|level| (level as f32 / 255.0).powf(GAMMA).max(DARKEST)),
    };
    let (width, height) = (camera.view.width / SAMPLES, camera.view.height / SAMPLES);
    let mut pixels = vec![[0; 3]; width * height];
    pixels
        .par_chunks_mut(width)
        .enumerate()
        .for_each(|(y, row)| {
            row.iter_mut()
                .enumerate()
                .for_each(|(x, pixel)| *pixel = shader.pixel(x, y));
        });
    Picture {
        width: width as u32,
        height: height as u32,
        pixels,
    }
}

fn nearest(figures: &[Figure<'_>], camera: &Camera) -> Vec<Sample> {
    let nothing = Sample {
        nearness: f32::NEG_INFINITY,
        source: [0; 2],
    };
    let mut samples = vec![nothing; camera.view.width * camera.view.height];
    camera.view.rasterise(figures, |index, nearness, source| {
        if nearness > samples[index].nearness {
            samples[index] = Sample { nearness, source };
        }
    });
    samples
}

impl Shader<'_> {
    fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        let sample = |n| self.sample(x * SAMPLES + n % SAMPLES, y * SAMPLES + n / SAMPLES, n);
        let mean = (0..SKY_SHARES).map(sample).sum::<Vec3>() / SKY_SHARES as f32;
        mean.to_array()
            .map(|level| (level.powf(1.0 / GAMMA) * 255.0 + 0.5) as u8)
    }

    fn sample(&self, column: usize, row: usize, share: usize) -> Vec3 {
        let Sample { nearness, source } = self.samples[row * self.camera.view.width + column];
        let on_screen = Vec3::new(column as f32 + 0.5, row as f32 + 0.5, 0.0);
        if nearness == f32::NEG_INFINITY {
            let (start, toward) = (
                self.to_world.transform_point3(on_screen),
                self.camera.view.toward,
            );
            let floor = self.camera.bounds[0].z.min(0.0);
            let point = start + toward * ((floor - start.z) / toward.z);
            return GROUND * self.light.on(point, Vec3::Z, share);
        }
        let point = self.to_world.transform_point3(on_screen.with_z(nearness));
        let (colour, normal) = self.surface(point, source.map(|number| number as usize));
        colour * self.light.on(point, normal, share)
    }

    /// The colour and the normal at a point of a face.
    fn surface(&self, point: Vec3, [figure_number, face_number]: [usize; 2]) -> (Vec3, Vec3) {
        let figure = &self.figures[figure_number];
        let face = &figure.faces[face_number];
        let normal = face.edges[0].cross(face.edges[1]).normalize();
        let inside = self.to_local[figure_number].transform_point3(point) - normal * 0.5;
        let own = Vec3::from_array(face.colour.map(|level| self.linear[usize::from(level)]));
        let colour = figure
            .tint
            .map_or(own, |number| own.lerp(tint(number), TINT_SHARE));
        (
            colour * grain(inside),
            figure.pose.transform_vector3(normal),
        )
    }
}

/// Steps of the golden ratio round the hues keep near numbers far apart.
fn tint(number: u32) -> Vec3 {
    let hue = f32::from((number as u16).wrapping_mul(40_503)) / 65_536.0;
    let from_peak = ((Vec3::new(0.0, 2.0, 1.0) / 3.0 + hue).fract() * 6.0 - 3.0).abs();
    (from_peak - 1.0).clamp(Vec3::splat(0.03), Vec3::splat(0.9))
}

/// A voxel's own brightness. It repeats with the bricks, so a piece keeps it when it breaks off.
fn grain(inside: Vec3) -> f32 {
    let [x, y, z] = inside.to_array().map(|at| at as u32 & 7);
    let index = x | y << 3 | z << 6;
    let scrambled = index.wrapping_mul(0x9E37_79B1);
    let noise = (scrambled ^ scrambled >> 15).wrapping_mul(0x85EB_CA6B) >> 24;
    1.0 + GRAIN * (noise as f32 / 255.0 - 0.5)
}
