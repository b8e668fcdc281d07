//! A body's mass in the form that the solver needs.
//!
//! Inertia spans some 40 bits from one voxel to the largest body. So the solver never sees it:
//! with `inertia / mass = L·Lᵀ`, it works on `u = Lᵀ·spin`, which is a speed in voxels a second
//! for a body of any size and shape, and the kinetic energy is `mass · (v² + u²) / 2`.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::layer::quotient;
use rubblestep_core::{BodyKind, BodyRef, Fx, Mat3, Quat, Vec3};

use super::int::V;
use super::integrate::{half_tangent, turned};

/// Each cuts the error by about the angle of a step, which is at most 1/5 radian.
const MIDPOINT_ITERATIONS: u32 = 8;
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

    /// The rotation and spin of a body after it has tumbled for `duration`. The solver found that it
    /// turns by `turn`, but left out that its inertia turns with it.
    ///
    /// Euler's equations are stepped by the implicit midpoint rule, and the body turns by the spin
    /// at that midpoint. In free flight this keeps both energy and angular momentum.
    #[inline(never)]
    pub fn tumble(&self, mut rotation: Quat, spin: Vec3, turn: Vec3, duration: Fx) -> (Quat, Vec3) {
        let [mut spin, turn] = [spin, turn].map(|world| rotation.conjugate().rotate(world));
        let widest = |vector: Vec3| V::new(vector, 28).widest();
        let steps = 1 + (widest(spin * duration) >> 25);
        let share = Fx::from_bits(Fx::ONE.to_bits() / steps);
        let (step, to_spin) = (duration * share, self.inverse_root.transpose());
        // What contacts made it turn, beyond what its last spin does.
        let (forced, mut u) = (turn * share - spin * step, self.root.transpose() * spin);
        // Contacts disturb a spin by far more than the last iterations would mend.
        let precision = if widest(forced) < 64 { 22 } else { 10 };
        for _ in 0..steps {
            let half = step * half_tangent((spin * step).dot(spin * step));
            let (mut middle, mut middle_spin) = (u, spin);
            for _ in 0..MIDPOINT_ITERATIONS {
                let slope = self.inverse_root * (self.root * middle).cross(middle_spin * half);
                let last = core::mem::replace(&mut middle, u + slope);
                middle_spin = to_spin * middle;
                if widest(middle - last) <= widest(u) >> precision {
                    break;
                }
            }
            (u, spin) = (middle + middle - u, middle_spin + middle_spin - spin);
            // The turn is about the body's own axes, so it comes before the rotation.
            rotation = turned(rotation.conjugate(), -(middle_spin * step + forced)).conjugate();
        }
        (rotation, rotation.rotate(spin))
    }
}

/// `amount`, an impulse, over a mass of `grams`: a velocity.
pub(crate) fn over_mass(amount: Fx, grams: u64) -> Fx {
    scaled(amount, 1000, grams.max(1))
}

/// `amount`, a velocity, times a mass of `grams`: an impulse in kilogram-voxels a second.
pub(crate) fn times_mass(amount: Fx, grams: u64) -> Fx {
    scaled(amount, grams, 1000)
}

fn scaled(amount: Fx, times: u64, over: u64) -> Fx {
    let bits = quotient(
        i128::from(amount.to_bits()) * i128::from(times),
        over.into(),
    );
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
