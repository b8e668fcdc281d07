//! The stresses in a cross-section, by beam theory.
//!
//! The normal stress is `N / A + M c / I`, with the full tensor of `I`. Each voxel counts by its
//! strength, so a pane of glass in a wall takes little of the load and does not bring the wall down.

use super::loading::{Wrench, quotient};
use crate::voxel::layer_moments;
use crate::voxel::layers::{extent, in_space, plane_axes};
use crate::{Face, Fx, Vec3};

/// The share of the pressure on a section that it bears in shear, beside its cohesion.
const FRICTION: Fx = Fx::from_ratio(3, 5);
/// A voxel's face of one kilopascal bears a meganewton over this.
const FACES_A_MEGANEWTON: i128 = 100_000;

/// The lowest `u` and `v` of some voxels, and one more than the highest.
pub(super) type Rectangle = [[u16; 2]; 2];

/// The box round `mask`, a layer of the brick whose lowest `u` and `v` are `corner`.
#[inline]
pub(super) fn rectangle(mask: u64, corner: [u16; 2]) -> Rectangle {
    extent(mask).map(|end| [end[0] + corner[0], end[1] + corner[1]])
}

/// Sums over weighted voxels in a plane.
#[derive(Default)]
pub(super) struct PlaneSums {
    /// What coordinates are counted from.
    origin: [u16; 2],
    pub voxels: u32,
    pub weight: i128,
    /// Of u and v, then of uu, vv and uv.
    moments: [i128; 5],
}

impl PlaneSums {
    #[inline]
    pub fn add(&mut self, mask: u64, corner: [u16; 2], weight: u32) {
        if self.voxels == 0 {
            self.origin = corner;
        }
        let [count, u, v, uu, vv, uv] = layer_moments(mask).map(i64::from);
        let [a, b] = [0, 1].map(|n| i64::from(corner[n]) - i64::from(self.origin[n]));
        let (su, sv) = (u + a * count, v + b * count);
        let moved = [
            su,
            sv,
            uu + a * (u + su),
            vv + b * (v + sv),
            uv + a * sv + b * u,
        ];
        self.voxels += count as u32;
        self.weight += i128::from(count * i64::from(weight));
        for (sum, part) in self.moments.iter_mut().zip(moved) {
            *sum += i128::from(part * i64::from(weight));
        }
    }

    /// The centroid, and the second moments about it for each unit of weight: uu, vv and uv.
    pub fn shape(&self) -> ([Fx; 2], [Fx; 3]) {
        let [u, v, uu, vv, uv] = self
            .moments
            .map(|sum| quotient(sum << 32, self.weight.max(1)));
        // Each voxel is a square, with a second moment of its own.
        let own = Fx::from_ratio(1, 12);
        let middle = |n: usize| Fx::from_int(self.origin[n].into()) + Fx::HALF;
        (
            [u + middle(0), v + middle(1)],
            [uu - u * u + own, vv - v * v + own, uv - u * v],
        )
    }
}

/// The faces through which a free body is held, weighted by their strength in tension.
#[derive(Default)]
pub(super) struct Rim {
    pub faces: PlaneSums,
    pub bounds: Rectangle,
    /// Sums over the faces: of strength in compression, and of where they lie along the axis.
    compression: u64,
    along: u64,
}

impl Rim {
    #[inline]
    pub fn add(
        &mut self,
        mask: u64,
        corner: [u16; 2],
        along: u16,
        [tension, compression]: [u32; 2],
    ) {
        let ([low, high], before) = (rectangle(mask, corner), self.faces.voxels);
        let [old_low, old_high] = if before == 0 {
            [low, high]
        } else {
            self.bounds
        };
        self.bounds = [
            [0, 1].map(|n| low[n].min(old_low[n])),
            [0, 1].map(|n| high[n].max(old_high[n])),
        ];
        self.faces.add(mask, corner, tension);
        let count = u64::from(self.faces.voxels - before);
        self.compression += count * u64::from(compression);
        self.along += count * u64::from(along);
    }
}

/// How near one place is to failing.
#[derive(Clone, Copy, Default)]
pub(super) struct Stress {
    /// Stress over strength.
    pub ratio: Fx,
    /// Its `u` and `v`.
    pub at: [u16; 2],
    pub is_crushing: bool,
}

/// A rim under load. Its stresses are in units of its strength in tension.
pub(super) struct Section {
    centre: [Fx; 2],
    /// The normal stress at the centre, and how it grows along `u` and `v`. Tension is positive.
    pub normal: Fx,
    pub slopes: [Fx; 2],
    /// The shear that friction leaves, and what torsion adds for each voxel from the centre.
    shear: [Fx; 2],
    /// Its strength in tension over that in compression.
    brittleness: Fx,
}

impl Section {
    /// `support` is the side of the free body on which the rim lies.
    pub fn new(rim: &Rim, support: Face, load: &Wrench) -> Self {
        let (axis, (centre, [uu, vv, uv])) = (support.axis(), rim.faces.shape());
        let along = quotient(i128::from(rim.along) << 32, rim.faces.voxels.into());
        let capacity = quotient(rim.faces.weight << 32, FACES_A_MEGANEWTON);
        let moment = load.moment_about(Vec3::from_array(in_space(along, centre, axis))) / capacity;
        let [x, y, z] = support.opposite().normal();
        let (outward, force) = (Vec3::from_ints(x, y, z), load.force / capacity);
        // The first moments of the stress must be these, which two equations in its slopes say.
        let [by_u, by_v] = plane_axes(axis).map(|other| outward.cross(moment)[other]);
        let coupling = uv / uu;
        let along_v = (by_v - coupling * by_u) / (vv - coupling * uv);
        let normal = force.dot(outward);
        let brittleness = quotient(rim.faces.weight << 32, rim.compression.into());
        // Mohr and Coulomb: the cohesion is half the geometric mean of the two strengths.
        let per_cohesion = brittleness.sqrt() * Fx::from_int(2);
        let shear = (force - outward * normal).length() + FRICTION * normal.min(Fx::ZERO);
        Self {
            centre,
            normal,
            slopes: [by_u / uu - coupling * along_v, along_v],
            shear: [shear, moment[axis].abs() / (uu + vv)].map(|part| part * per_cohesion),
            brittleness,
        }
    }

    /// The worst at any corner of `area`.
    pub fn stress_in(&self, area: &Rectangle) -> Stress {
        let arms = area.map(|end| [0, 1].map(|n| Fx::from_int(end[n].into()) - self.centre[n]));
        let extreme = |is_crushing: bool| {
            let ends = [0, 1].map(|n| usize::from((self.slopes[n] > Fx::ZERO) != is_crushing));
            let normal = (0..2).fold(self.normal, |sum, n| {
                sum + self.slopes[n] * arms[ends[n]][n]
            });
            let ratio = if is_crushing {
                -normal * self.brittleness
            } else {
                normal
            };
            Stress {
                ratio,
                at: [0, 1].map(|n| area[ends[n]][n] - ends[n] as u16),
                is_crushing,
            }
        };
        let (pulled, crushed) = (extreme(false), extreme(true));
        let [u, v] = [0, 1].map(|n| arms[0][n].abs().max(arms[1][n].abs()));
        // Within 12% of the distance to the farthest corner.
        let shear = self.shear[0] + self.shear[1] * (u.max(v) + u.min(v) * Fx::HALF);
        let pulled = Stress {
            ratio: pulled.ratio.max(shear).max(Fx::ZERO),
            ..pulled
        };
        if crushed.ratio > pulled.ratio {
            crushed
        } else {
            pulled
        }
    }
}
