//! Shaded pictures of voxel bodies in any pose, drawn on the CPU.
//!
//! Every view is orthographic, so one small rasteriser serves the camera, the sun's shadow map,
//! and the 32 maps of the sky whose sum is the ambient occlusion.

mod film;
mod framing;
mod light;
mod raster;
mod shade;
mod stage;
mod stress;

use glam::{Affine3A, Vec3};

pub use film::Film;
pub use framing::Framing;
pub use shade::draw;
pub use stage::Stage;

/// A rectangle of voxel faces of one colour, in its body's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Face {
    /// One corner.
    pub corner: Vec3,
    /// The two edges from that corner. Their cross product points out of the solid.
    pub edges: [Vec3; 2],
    /// Red, green and blue, in sRGB.
    pub colour: [u8; 3],
}

/// A body to draw.
#[derive(Clone, Copy, Debug)]
pub struct Figure<'a> {
    /// Its surface.
    pub faces: &'a [Face],
    /// From its coordinates to the world's.
    pub pose: Affine3A,
    /// Washes it in a bright colour chosen by this number, to tell loose pieces apart.
    pub tint: Option<u32>,
}

/// A viewpoint. Keep one for all the frames of a film.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// The lowest and highest corner of what is framed, and of what casts and takes shadows.
    bounds: [Vec3; 2],
    view: raster::View,
}

impl Camera {
    /// Frames the figures, from `turn` degrees round the vertical: 0 looks along +y, 90 along −x.
    /// The picture takes the scene's shape, with `longest` pixels along its longer side.
    pub fn framing(figures: &[Figure<'_>], turn: f32, longest: u32) -> Self {
        Self::holding(|| figures.iter().flat_map(Figure::corners), turn, longest)
    }

    fn holding<I: Iterator<Item = Vec3>>(corners: impl Fn() -> I, turn: f32, longest: u32) -> Self {
        let low = corners().reduce(Vec3::min).unwrap_or(Vec3::ZERO);
        let high = corners().reduce(Vec3::max).unwrap_or(Vec3::ONE);
        let toward = light::direction(turn, 30.0);
        let points = corners().chain(corners().next().is_none().then_some(high));
        let view = raster::View::fit(toward, points, 0.06, longest as usize * shade::SAMPLES);
        Self {
            bounds: [low, high],
            view,
        }
    }
}

impl Figure<'_> {
    fn corners(&self) -> impl Iterator<Item = Vec3> {
        let corners = self.faces.iter().flat_map(
            |&Face {
                 corner,
                 edges: [u, v],
                 ..
             }| { [corner, corner + u, corner + v, corner + u + v] },
        );
        corners.map(|corner| self.pose.transform_point3(corner))
    }
}

/// Rows of sRGB pixels, from the top left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Red, green and blue of each pixel.
    pub pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
