//! Mass properties as exact integer sums, so that taking voxels away leaves no error behind.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::{BrickCoord, BrickMask};
use crate::math::quotient;
use crate::{Fx, Mat3, Vec3};

/// The axes of each second moment, in the order in which they are kept.
const PRODUCTS: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

/// For each row of eight voxels: its count, Σx and Σx², in lanes of 16 bits.
const ROW_SUMS: [u64; 256] = {
    let mut sums = [0; 256];
    let mut row = 1;
    while row < 256usize {
        let x = row.trailing_zeros() as u64;
        sums[row] = sums[row & (row - 1)] + (1 | x << 16 | (x * x) << 32);
        row += 1;
    }
    sums
};

#[inline]
fn row_sums(row: u8) -> u64 {
    /// The sums of the two halves of a row, in an eighth of the space.
    const HALVES: [[u64; 2]; 16] = {
        let mut halves = [[0; 2]; 16];
        let mut half = 0;
        while half < 16 {
            halves[half] = [ROW_SUMS[half], ROW_SUMS[half << 4]];
            half += 1;
        }
        halves
    };
    let row = usize::from(row);
    if cfg!(small_cpu) {
        HALVES[row % 16][0] + HALVES[row / 16][1]
    } else {
        ROW_SUMS[row]
    }
}

/// The sums of a layer's rows, weighted by 1, by y and by y(y + 1)/2.
#[inline(always)]
fn layer_sums(layer: u64) -> [u64; 3] {
    let (mut sum, mut ramp, mut triangle) = (0, 0, 0);
    let rows = layer.to_le_bytes();
    for &row in rows[1..].iter().rev() {
        sum += row_sums(row);
        ramp += sum;
        triangle += ramp;
    }
    [sum + row_sums(rows[0]), ramp, triangle]
}

/// Σ1, Σx, Σy, Σxx, Σyy and Σxy over the voxels of one layer.
#[inline]
pub(crate) fn layer_moments(layer: u64) -> [u16; 6] {
    let [sum, ramp, triangle] = layer_sums(layer);
    [
        sum,
        sum >> 16,
        ramp,
        sum >> 32,
        2 * triangle - ramp,
        ramp >> 16,
    ]
    .map(|lane| lane as u16)
}

/// Sums over voxels of one brick, in its own coordinates and weighted by density.
/// The largest, 65535 · 64 · 140, fits in 32 bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moments {
    pub voxels: u32,
    mass: u32,
    first: [u32; 3],
    second: [u32; 6],
}

impl Moments {
    pub fn add(&mut self, voxels: &BrickMask, density: u16) {
        // Rows of sums, weighted by 1, y, z, y², z² and yz. Only lanes that cannot overflow are read.
        let [
            mut plain,
            mut by_y,
            mut by_z,
            mut by_yy,
            mut by_zz,
            mut by_yz,
        ] = [0u64; 6];
        let is_full = cfg!(not(small_cpu))
            && voxels.0.iter().fold(u64::MAX, |all, layer| all & layer) == u64::MAX;
        if is_full {
            // Σ1, Σn and Σn² of 0 to 7 are 8, 28 and 140.
            [plain, by_y, by_z, by_yy, by_zz, by_yz] =
                [8 * 8, 28 * 8, 28 * 8, 140 * 8, 140 * 8, 28 * 28]
                    .map(|weight| ROW_SUMS[255] * weight);
        }
        for (z, layer) in (0u64..).zip(if is_full { &[][..] } else { &voxels.0 }) {
            if *layer == 0 {
                continue;
            }
            let [sum, ramp, triangle] = if cfg!(not(small_cpu)) && *layer == u64::MAX {
                [8, 28, 84].map(|weight| weight * ROW_SUMS[255])
            } else {
                layer_sums(*layer)
            };
            plain += sum;
            by_y += ramp;
            by_z += sum * z;
            by_yy += 2 * triangle - ramp;
            by_zz += sum * z * z;
            by_yz += ramp * z;
        }
        let lane = |sums: u64, lane: u32| u32::from((sums >> (16 * lane)) as u16);
        let first = [lane(plain, 1), lane(by_y, 0), lane(by_z, 0)];
        let squares = [lane(plain, 2), lane(by_yy, 0), lane(by_zz, 0)];
        let products = [lane(by_y, 1), lane(by_z, 1), lane(by_yz, 0)];
        let density = u32::from(density);
        self.voxels += lane(plain, 0);
        self.mass += lane(plain, 0) * density;
        for axis in 0..3 {
            self.first[axis] += first[axis] * density;
            self.second[axis] += squares[axis] * density;
            self.second[axis + 3] += products[axis] * density;
        }
    }
}

/// Exact sums over a body's voxels, each weighted by its density and placed at its lowest corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct MassSums {
    voxels: u64,
    mass: u64,
    first: [u64; 3],
    /// Low and high halves: `u128` is aligned differently from one CPU to the next.
    second: [[u64; 2]; 6],
}

impl MassSums {
    /// How many voxels.
    #[inline]
    pub fn voxels(&self) -> u64 {
        self.voxels
    }

    /// Σ density, which is the mass in grams.
    #[inline]
    pub fn grams(&self) -> u64 {
        self.mass
    }

    /// Σ density · x, y and z.
    pub fn first(&self) -> [u64; 3] {
        self.first
    }

    /// Σ density · xx, yy, zz, xy, xz and yz.
    pub fn second(&self) -> [u128; 6] {
        self.second.map(join)
    }

    /// Adds the voxels that `moments` sums up in the brick at `brick`, or takes them away.
    pub(crate) fn change(&mut self, brick: BrickCoord, moments: &Moments, adding: bool) {
        let signed = |value: u64| {
            if adding {
                value as i64
            } else {
                -(value as i64)
            }
        };
        let (origin, mass) = (brick.origin().map(u64::from), u64::from(moments.mass));
        let first: [u64; 3] = from_fn(|axis| u64::from(moments.first[axis]) + mass * origin[axis]);
        self.voxels = self
            .voxels
            .wrapping_add_signed(signed(moments.voxels.into()));
        self.mass = self.mass.wrapping_add_signed(signed(mass));
        for (sum, first) in self.first.iter_mut().zip(first) {
            *sum = sum.wrapping_add_signed(signed(first));
        }
        for (n, (a, b)) in PRODUCTS.into_iter().enumerate() {
            let second = u64::from(moments.second[n])
                + origin[a] * first[b]
                + origin[b] * u64::from(moments.first[a]);
            let sum = join(self.second[n]).wrapping_add_signed(signed(second).into());
            self.second[n] = [sum as u64, (sum >> 64) as u64];
        }
    }

    /// The mass, centre and inertia that these sums amount to, each within one [`Fx::EPSILON`].
    pub fn properties(&self) -> MassProperties {
        let grams = i128::from(self.mass.max(1));
        let centre = self
            .first
            .map(|first| ratio(first.into(), grams) + Fx::HALF);
        // The covariance of the voxels' places, times grams²; below 2¹²⁴.
        let [xx, yy, zz, xy, xz, yz] = from_fn(|n| {
            let (a, b) = PRODUCTS[n];
            join(self.second[n]) as i128 * grams
                - i128::from(self.first[a]) * i128::from(self.first[b])
        });
        let per_mass = |scaled: i128| {
            let whole = quotient(scaled, grams);
            let fine = (whole << 40) + quotient((scaled - whole * grams) << 40, grams);
            ratio_of_bits(fine, grams << 8)
        };
        // Each voxel is a cube, with an inertia of 1/6 of its own.
        let about = |scaled: i128| per_mass(scaled) + ratio(1, 6);
        let (xy, xz, yz) = (per_mass(-xy), per_mass(-xz), per_mass(-yz));
        MassProperties {
            mass: ratio(self.mass.into(), 1000),
            centre: Vec3::from_array(centre),
            inertia_per_mass: Mat3 {
                rows: [
                    Vec3::new(about(yy + zz), xy, xz),
                    Vec3::new(xy, about(xx + zz), yz),
                    Vec3::new(xz, yz, about(xx + yy)),
                ],
            },
        }
    }
}

fn join([low, high]: [u64; 2]) -> u128 {
    u128::from(low) | u128::from(high) << 64
}

fn ratio(numerator: i128, denominator: i128) -> Fx {
    ratio_of_bits(numerator << 32, denominator)
}

/// Rounds to nearest, halves away from zero, and saturates. The denominator is above zero.
fn ratio_of_bits(bits: i128, denominator: i128) -> Fx {
    let rounded = quotient(bits + bits.signum() * (denominator >> 1), denominator);
    Fx::from_bits(i64::try_from(rounded).unwrap_or(i64::MAX))
}

/// What a physics engine needs to know of a body, in the body's own grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct MassProperties {
    /// Kilograms.
    pub mass: Fx,
    /// The centre of mass.
    pub centre: Vec3,
    /// The inertia tensor about the centre, divided by the mass, in voxels². The tensor itself
    /// would not fit in an [`Fx`] for large bodies.
    pub inertia_per_mass: Mat3,
}
