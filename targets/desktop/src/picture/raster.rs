//! Orthographic views, and faces drawn into them nearest first.

use glam::{Affine3A, Mat3, Vec2, Vec2Swizzles, Vec3, Vec3Swizzles};

use super::Figure;

/// Sides are a multiple of this, so that samples divide evenly into pixels.
const SIDE_STEP: usize = 4;
/// The shorter side is at least this share of the longer.
const LEAST_ASPECT: f32 = 0.5;
/// Faces grow by this many samples, so that rounding opens no cracks between them.
const OVERLAP: f32 = 0.01;

/// Takes the world to samples: x to the right, y down, and z toward the viewer.
#[derive(Clone, Copy, Debug)]
pub(super) struct View {
    pub from_world: Affine3A,
    pub toward: Vec3,
    pub samples_per_voxel: f32,
    pub width: usize,
    pub height: usize,
}

impl View {
    /// The view from the direction `toward` that holds the points, and a share more on each side.
    pub fn fit(
        toward: Vec3,
        points: impl Iterator<Item = Vec3>,
        margin: f32,
        longest: usize,
    ) -> Self {
        let right = Vec3::Z.cross(toward).normalize_or(Vec3::X);
        let turn = Mat3::from_cols(right, right.cross(toward), toward).transpose();
        let (low, high) = points.map(|point| turn * point).fold(
            (Vec3::INFINITY, Vec3::NEG_INFINITY),
            |(low, high), point| (low.min(point), high.max(point)),
        );
        let span = (high - low).xy().max(Vec2::ONE);
        let span = span.max(span.yx() * LEAST_ASPECT) + 2.0 * margin * span.max_element();
        let samples_per_voxel = longest as f32 / span.max_element();
        let [width, height] = (span * samples_per_voxel)
            .to_array()
            .map(|side| (side.round() as usize).next_multiple_of(SIDE_STEP));
        let middle = Vec3::new(width as f32, height as f32, 0.0) / 2.0;
        let shift = middle - (low + high) / 2.0 * samples_per_voxel;
        let from_world = Affine3A::from_mat3_translation(turn * samples_per_voxel, shift);
        Self {
            from_world,
            toward,
            samples_per_voxel,
            width,
            height,
        }
    }

    /// Calls `plot` with the sample's index, its nearness, and the numbers of the figure and the
    /// face, for each sample that a face turned to the viewer covers.
    pub fn rasterise(&self, figures: &[Figure<'_>], mut plot: impl FnMut(usize, f32, [u32; 2])) {
        for (figure_number, figure) in (0..).zip(figures) {
            let to_view = self.from_world * figure.pose;
            for (face_number, face) in (0..).zip(figure.faces) {
                let [u, v] = face.edges.map(|edge| to_view.transform_vector3(edge));
                // With y down, a face that looks at the viewer winds the negative way.
                if u.xy().perp_dot(v.xy()) < -1e-6 {
                    let corner = to_view.transform_point3(face.corner);
                    let source = [figure_number, face_number];
                    self.fill(corner, u, v, |index, nearness| {
                        plot(index, nearness, source)
                    });
                }
            }
        }
    }

    fn fill(&self, corner: Vec3, u: Vec3, v: Vec3, mut plot: impl FnMut(usize, f32)) {
        let low = corner + u.min(Vec3::ZERO) + v.min(Vec3::ZERO);
        let high = corner + u.max(Vec3::ZERO) + v.max(Vec3::ZERO);
        let area = u.xy().perp_dot(v.xy());
        // How the shares of u and of v, and the nearness, change across the screen.
        let (along_u, along_v) = (-v.xy().perp() / area, u.xy().perp() / area);
        let slope = along_u * u.z + along_v * v.z;
        for row in samples_between(low.y, high.y, self.height) {
            let down = row as f32 + 0.5 - corner.y;
            let (mut left, mut right) = (low.x, high.x);
            for share in [along_u, along_v] {
                // An edge that runs along the row bounds the rows instead.
                if share.x.abs() > 1e-9 {
                    let start = corner.x - share.y * down / share.x;
                    let end = start + 1.0 / share.x;
                    (left, right) = (left.max(start.min(end)), right.min(start.max(end)));
                }
            }
            let at_column_zero = corner.z + slope.y * down + slope.x * (0.5 - corner.x);
            for column in samples_between(left, right, self.width) {
                plot(
                    row * self.width + column,
                    at_column_zero + slope.x * column as f32,
                );
            }
        }
    }
}

/// The samples, of `count`, whose centres lie from `low` to `high`.
fn samples_between(low: f32, high: f32, count: usize) -> std::ops::Range<usize> {
    (low + 0.5 - OVERLAP) as usize..((high + 0.5 + OVERLAP) as usize).min(count)
}
