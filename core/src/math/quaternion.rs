//! Rotations.

use core::ops;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{Fx, Mat3, Vec3, root};

/// A rotation, as a quaternion of length one.
///
/// ```
/// use rubblestep_core::{Fx, Quat, Vec3};
///
/// let quarter_turn = Quat::from_axis_angle(Vec3::Z, Fx::PI * Fx::HALF);
/// assert!((quarter_turn.rotate(Vec3::X) - Vec3::Y).length() < Fx::from_bits(8));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Quat {
    /// The axis's x times the sine of half the angle.
    pub x: Fx,
    /// The axis's y times the sine of half the angle.
    pub y: Fx,
    /// The axis's z times the sine of half the angle.
    pub z: Fx,
    /// The cosine of half the angle.
    pub w: Fx,
}

impl Quat {
    /// No rotation. It leaves every vector exactly as it is.
    pub const IDENTITY: Self = Self::from_parts(Vec3::ZERO, Fx::ONE);

    /// From `[x, y, z, w]`, as they are.
    #[inline]
    pub const fn from_array([x, y, z, w]: [Fx; 4]) -> Self {
        Self { x, y, z, w }
    }

    /// As `[x, y, z, w]`.
    #[inline]
    pub const fn to_array(self) -> [Fx; 4] {
        [self.x, self.y, self.z, self.w]
    }

    #[inline]
    const fn from_parts(Vec3 { x, y, z }: Vec3, w: Fx) -> Self {
        Self { x, y, z, w }
    }

    #[inline]
    const fn vector(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }

    /// A right-handed turn of `angle` radians about an axis of any length. A zero axis gives the
    /// identity.
    pub fn from_axis_angle(axis: Vec3, angle: Fx) -> Self {
        let (sin, cos) = (angle * Fx::HALF).sin_cos();
        axis.normalize()
            .map_or(Self::IDENTITY, |axis| Self::from_parts(axis * sin, cos))
    }

    /// The opposite rotation.
    #[inline]
    pub fn conjugate(self) -> Self {
        Self::from_parts(-self.vector(), self.w)
    }

    /// Scaled to length one. `None` only if every component is zero.
    pub fn normalize(self) -> Option<Self> {
        root::unit(self.to_array()).map(Self::from_array)
    }

    /// Turns a vector. To turn many, [`Quat::to_matrix`] is cheaper.
    pub fn rotate(self, vector: Vec3) -> Vec3 {
        let axis = self.vector();
        let swing = (axis + axis).cross(vector);
        vector + swing * self.w + axis.cross(swing)
    }

    /// The same rotation as a matrix.
    pub fn to_matrix(self) -> Mat3 {
        let Self { x, y, z, w } = self;
        let twice = self.vector() + self.vector();
        let (xx, yy, zz) = (twice.x * x, twice.y * y, twice.z * z);
        let (xy, yz, zx) = (twice.x * y, twice.y * z, twice.z * x);
        let (xw, yw, zw) = (twice.x * w, twice.y * w, twice.z * w);
        Mat3 {
            rows: [
                Vec3::new(Fx::ONE - yy - zz, xy - zw, zx + yw),
                Vec3::new(xy + zw, Fx::ONE - zz - xx, yz - xw),
                Vec3::new(zx - yw, yz + xw, Fx::ONE - xx - yy),
            ],
        }
    }

    /// Blends toward `other` the short way round: `share` runs from 0 (`self`) to 1 (`other`).
    pub fn nlerp(self, other: Self, share: Fx) -> Self {
        let opposed = self.vector().dot(other.vector()) + self.w * other.w < Fx::ZERO;
        let (ours, theirs) = (Fx::ONE - share, if opposed { -share } else { share });
        let vector = self.vector() * ours + other.vector() * theirs;
        let blend = Self::from_parts(vector, self.w * ours + other.w * theirs);
        blend.normalize().unwrap_or(Self::IDENTITY)
    }
}

impl Default for Quat {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// `a * b` turns by `b` and then by `a`. Rounding shortens a long chain: normalise it now and then.
impl ops::Mul for Quat {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.vector(), other.vector());
        Self::from_parts(
            b * self.w + a * other.w + a.cross(b),
            self.w * other.w - a.dot(b),
        )
    }
}
