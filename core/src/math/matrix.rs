//! Three by three matrices.

use core::{array, ops};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::Vec3;
use super::wide::scaled_quotient;

/// Bits that each row is scaled to before inverting: a determinant then just fits 128.
const ROW_BITS: i32 = 41;

/// A three by three matrix that multiplies column vectors.
///
/// ```
/// use rubblestep_core::{Mat3, Vec3};
///
/// let stretch = Mat3::from_diagonal(Vec3::from_ints(2, 4, 8));
/// assert_eq!(stretch.inverse().map(|inverse| inverse * stretch), Some(Mat3::IDENTITY));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Mat3 {
    /// The rows, from the top.
    pub rows: [Vec3; 3],
}

impl Mat3 {
    /// Leaves every vector as it is.
    pub const IDENTITY: Self = Self {
        rows: [Vec3::X, Vec3::Y, Vec3::Z],
    };

    /// Scales each axis by its own factor.
    pub fn from_diagonal(diagonal: Vec3) -> Self {
        Self {
            rows: [
                Vec3::X * diagonal.x,
                Vec3::Y * diagonal.y,
                Vec3::Z * diagonal.z,
            ],
        }
    }

    /// Rows as columns. For a rotation, that is the inverse.
    #[inline]
    pub const fn transpose(self) -> Self {
        let [a, b, c] = self.rows;
        Self {
            rows: [
                Vec3::new(a.x, b.x, c.x),
                Vec3::new(a.y, b.y, c.y),
                Vec3::new(a.z, b.z, c.z),
            ],
        }
    }

    /// The inverse, saturating, or `None` if the matrix is singular.
    ///
    /// Each row is first scaled by a power of two to 41 significant bits, so very large and very
    /// small matrices invert as well as ordinary ones.
    pub fn inverse(self) -> Option<Self> {
        let scaled = self.rows.map(scale_row);
        let entry = |row: usize, column: usize| i128::from(scaled[row % 3].0[column % 3]);
        let cofactor = |row: usize, column: usize| {
            entry(row + 1, column + 1) * entry(row + 2, column + 2)
                - entry(row + 1, column + 2) * entry(row + 2, column + 1)
        };
        let determinant: i128 = (0..3)
            .map(|column| entry(0, column) * cofactor(0, column))
            .sum();
        let inverse_row = |row| {
            Vec3::from_array(array::from_fn(|column| {
                scaled_quotient(cofactor(column, row), determinant, 64 + scaled[column].1)
            }))
        };
        (determinant != 0).then(|| Self {
            rows: array::from_fn(inverse_row),
        })
    }
}

/// The row's bits times 2^n, and n.
fn scale_row(row: Vec3) -> ([i64; 3], i32) {
    let bits = row.to_array().map(|entry| entry.to_bits());
    let used = bits
        .iter()
        .fold(0, |used, entry| used | entry.unsigned_abs());
    let exponent = used.leading_zeros() as i32 - (64 - ROW_BITS);
    let scale = |entry: i64| (entry << exponent.max(0)) / (1 << (-exponent).max(0));
    (bits.map(scale), exponent)
}

impl Default for Mat3 {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl ops::Mul<Vec3> for Mat3 {
    type Output = Vec3;
    #[inline]
    fn mul(self, vector: Vec3) -> Vec3 {
        Vec3::from_array(self.rows.map(|row| row.dot(vector)))
    }
}

impl ops::Mul for Mat3 {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let columns = other.transpose();
        Self {
            rows: self.rows.map(|row| columns * row),
        }
    }
}
