//! A body's mass in the form that the solver needs.
//!
//! Inertia spans some 40 bits from one voxel to the largest body. So the solver never sees it:
//! with `inertia / mass = L·Lᵀ`, it works on `u = Lᵀ·spin`, which is a speed in voxels a second
//! for a body of any size and shape, and the kinetic energy is `mass · (v² + u²) / 2`.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{BodyKind, BodyRef, Fx, Mat3, Vec3};

/// No axis of a voxel body has less inertia for its mass than one voxel has.
const LEAST: Fx = Fx::from_ratio(1, 6);

/// All zeros for a static body, a prefab and a body with no voxels.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Inertia {
    /// The centre of mass, in the body's grid.
    pub centre: Vec3,
    /// No point of the body is farther from the centre.
    pub radius: Fx,
    /// 0 unless the body is dynamic.
    pub grams: u64,
    /// `L` and its inverse, in the body's grid.
    pub root: Mat3,
    pub inverse_root: Mat3,
}

impl Inertia {
    pub fn of(body: BodyRef<'_>) -> Self {
        if body.voxels() == 0 || !matches!(body.kind(), BodyKind::Dynamic | BodyKind::Kinematic) {
            return Self::zeroed();
        }
        let (mass, bounds) = (body.mass(), body.bounds());
        let farthest = from_fn(|axis| {
            let [low, high] =
                [bounds.min[axis], bounds.max[axis]].map(|end| Fx::from_int(end.into()));
            (mass.centre[axis] - low).max(high - mass.centre[axis])
        });
        let (root, inverse_root) = cholesky(&mass.inertia_per_mass);
        Self {
            centre: mass.centre,
            radius: Vec3::from_array(farthest).length(),
            grams: if body.kind() == BodyKind::Dynamic {
                body.mass_sums().grams()
            } else {
                0
            },
            root,
            inverse_root,
        }
    }

    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.grams != 0
    }

    #[inline]
    pub fn can_move(&self) -> bool {
        self.radius != Fx::ZERO
    }

    /// What `amount`, an impulse or a force, does to the velocity.
    pub fn per_mass(&self, amount: Vec3) -> Vec3 {
        Vec3::from_array(amount.to_array().map(|part| over_mass(part, self.grams)))
    }

    /// What a torque that was divided by the mass does to the spin, both in the body's grid.
    pub fn turn_from(&self, torque_per_mass: Vec3) -> Vec3 {
        self.inverse_root.transpose() * (self.inverse_root * torque_per_mass)
    }

    /// `u` after `time` of turning freely, by Euler's equations with their slope taken at `at`.
    /// The length, and so the energy, is kept.
    pub fn precessed(&self, u: Vec3, at: Vec3, time: Fx) -> Vec3 {
        let turn = self.inverse_root.transpose() * at * time;
        let moved = u + self.inverse_root * (self.root * at).cross(turn);
        if moved == u {
            u
        } else {
            moved * (u.dot(u) / moved.dot(moved)).sqrt()
        }
    }
}

/// `amount`, an impulse, over a mass of `grams`: a velocity.
pub(crate) fn over_mass(amount: Fx, grams: u64) -> Fx {
    let bits = i128::from(amount.to_bits()) * 1000 / i128::from(grams.max(1));
    Fx::from_bits(bits.clamp((-i64::MAX).into(), i64::MAX.into()) as i64)
}

/// `amount`, a velocity, times a mass of `grams`: an impulse in kilogram-voxels a second.
pub(crate) fn times_mass(amount: Fx, grams: u64) -> Fx {
    let bits = i128::from(amount.to_bits()) * i128::from(grams) / 1000;
    Fx::from_bits(bits.clamp((-i64::MAX).into(), i64::MAX.into()) as i64)
}

/// The lower triangular root of `tensor`, and its inverse.
fn cholesky(tensor: &Mat3) -> (Mat3, Mat3) {
    let [x, y, z] = tensor.rows;
    let xx = x.x.max(LEAST).sqrt();
    let (yx, zx) = (y.x / xx, z.x / xx);
    let yy = (y.y - yx * yx).max(LEAST).sqrt();
    let zy = (z.y - zx * yx) / yy;
    let zz = (z.z - zx * zx - zy * zy).max(LEAST).sqrt();
    let lower = |xx, yx, yy, zx, zy, zz| Mat3 {
        rows: [
            Vec3::new(xx, Fx::ZERO, Fx::ZERO),
            Vec3::new(yx, yy, Fx::ZERO),
            Vec3::new(zx, zy, zz),
        ],
    };
    let (back_yx, back_zy) = (-yx / xx / yy, -zy / yy / zz);
    let back_zx = -(zx / xx + zy * back_yx) / zz;
    (
        lower(xx, yx, yy, zx, zy, zz),
        lower(
            Fx::ONE / xx,
            back_yx,
            Fx::ONE / yy,
            back_zx,
            back_zy,
            Fx::ONE / zz,
        ),
    )
}
