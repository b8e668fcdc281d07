//! Places in a body's grid.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// Voxels along one side of a brick.
pub const BRICK_SIDE: u16 = 8;
/// Voxels along one side of a body's grid. Coordinates run from 0 to one less.
pub const MAX_SIDE: u16 = 8192;

const AXIS_BITS: u32 = 10;
const AXIS_MASK: u32 = (1 << AXIS_BITS) - 1;
const _: () = assert!(MAX_SIDE == BRICK_SIDE << AXIS_BITS);

/// A cell of a body's grid: the cube from this point to one more on each axis.
pub type Voxel = [u16; 3];

/// The place of a brick in a body's grid. They sort by z, then y, then x.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct BrickCoord(u32);

impl BrickCoord {
    /// The brick at these coordinates, counted in bricks, if the grid reaches that far.
    #[inline]
    pub const fn new([x, y, z]: [u16; 3]) -> Option<Self> {
        if (x | y | z) as u32 > AXIS_MASK {
            None
        } else {
            Some(Self::wrapping([x, y, z]))
        }
    }

    #[inline]
    pub(crate) const fn wrapping([x, y, z]: [u16; 3]) -> Self {
        let (x, y, z) = (
            x as u32 & AXIS_MASK,
            y as u32 & AXIS_MASK,
            z as u32 & AXIS_MASK,
        );
        Self(x | y << AXIS_BITS | z << (2 * AXIS_BITS))
    }

    /// The brick that holds `voxel`, if the grid reaches that far.
    #[inline]
    pub const fn holding([x, y, z]: Voxel) -> Option<Self> {
        Self::new([x / BRICK_SIDE, y / BRICK_SIDE, z / BRICK_SIDE])
    }

    pub(crate) fn from_bits(bits: u32) -> Option<Self> {
        (bits >> (3 * AXIS_BITS) == 0).then_some(Self(bits))
    }

    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.0
    }

    /// Its coordinates, counted in bricks.
    #[inline]
    pub fn to_array(self) -> [u16; 3] {
        from_fn(|axis| (self.0 >> (axis as u32 * AXIS_BITS) & AXIS_MASK) as u16)
    }

    /// Its lowest voxel.
    #[inline]
    pub fn origin(self) -> Voxel {
        self.to_array().map(|brick| brick * BRICK_SIDE)
    }

    /// The brick beyond `face`, unless the grid ends there.
    #[inline]
    pub fn neighbour(self, face: Face) -> Option<Self> {
        let shift = face.axis() as u32 * AXIS_BITS;
        let along = self.0 >> shift & AXIS_MASK;
        if face.is_positive() {
            (along != AXIS_MASK).then(|| Self(self.0 + (1 << shift)))
        } else {
            (along != 0).then(|| Self(self.0 - (1 << shift)))
        }
    }

    /// The voxel of this brick that has the given bit number in a mask.
    pub(crate) fn voxel(self, bit: u16) -> Voxel {
        let origin = self.origin();
        from_fn(|axis| origin[axis] + (bit >> (3 * axis) & 7))
    }
}

impl core::fmt::Debug for BrickCoord {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_tuple("BrickCoord")
            .field(&self.to_array())
            .finish()
    }
}

/// One of the six sides of a voxel or brick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Face {
    NegX,
    PosX,
    NegY,
    PosY,
    NegZ,
    PosZ,
}

impl Face {
    /// All six, in the order of their discriminants.
    pub const ALL: [Self; 6] = [
        Self::NegX,
        Self::PosX,
        Self::NegY,
        Self::PosY,
        Self::NegZ,
        Self::PosZ,
    ];

    /// The face on `axis` (0 to 2) that looks the given way.
    #[inline]
    pub const fn new(axis: usize, positive: bool) -> Self {
        Self::ALL[axis % 3 * 2 + positive as usize]
    }

    /// 0, 1 or 2 for x, y or z.
    #[inline]
    pub const fn axis(self) -> usize {
        self as usize / 2
    }

    /// Whether it looks toward higher coordinates.
    #[inline]
    pub const fn is_positive(self) -> bool {
        self as usize % 2 == 1
    }

    /// The face that looks the other way.
    #[inline]
    pub const fn opposite(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The outward unit vector.
    pub const fn normal(self) -> [i32; 3] {
        let mut normal = [0; 3];
        normal[self.axis()] = if self.is_positive() { 1 } else { -1 };
        normal
    }
}

/// The voxels from `min` up to, but not including, `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct VoxelBox {
    /// The lowest voxel.
    pub min: Voxel,
    /// One more than the highest voxel.
    pub max: Voxel,
}

impl VoxelBox {
    /// A body's whole grid.
    pub const ALL: Self = Self {
        min: [0; 3],
        max: [MAX_SIDE; 3],
    };

    /// The voxels of one brick.
    #[inline]
    pub fn of_brick(brick: BrickCoord) -> Self {
        let min = brick.origin();
        Self {
            min,
            max: min.map(|low| low + BRICK_SIDE),
        }
    }

    /// Whether it holds no voxel.
    #[inline]
    pub fn is_empty(&self) -> bool {
        (0..3).any(|axis| self.min[axis] >= self.max[axis])
    }

    /// Its sides.
    #[inline]
    pub fn size(&self) -> [u16; 3] {
        from_fn(|axis| self.max[axis].saturating_sub(self.min[axis]))
    }

    /// The voxels in both.
    #[inline]
    pub fn intersection(&self, other: &Self) -> Self {
        Self {
            min: from_fn(|axis| self.min[axis].max(other.min[axis])),
            max: from_fn(|axis| self.max[axis].min(other.max[axis])),
        }
    }

    /// The smallest box round both.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => *other,
            (_, true) => *self,
            _ => Self {
                min: from_fn(|axis| self.min[axis].min(other.min[axis])),
                max: from_fn(|axis| self.max[axis].max(other.max[axis])),
            },
        }
    }

    /// The one voxel.
    #[doc(hidden)]
    pub fn of_voxel(voxel: Voxel) -> Self {
        Self {
            min: voxel,
            max: voxel.map(|low| low.saturating_add(1)),
        }
    }

    /// Wider by `voxels` on every side, as far as the grid reaches.
    #[doc(hidden)]
    pub fn grown(&self, voxels: u16) -> Self {
        Self {
            min: self.min.map(|low| low.saturating_sub(voxels)),
            max: self
                .max
                .map(|high| high.saturating_add(voxels).min(MAX_SIDE)),
        }
    }

    /// Whether it holds a voxel, and none outside the grid.
    pub(crate) fn is_valid(&self) -> bool {
        !self.is_empty() && self.max.iter().all(|&high| high <= MAX_SIDE)
    }

    /// The bricks of the grid that it overlaps, in their sort order.
    pub fn bricks(&self) -> impl ExactSizeIterator<Item = BrickCoord> + Clone + use<> {
        let inside = self.intersection(&Self::ALL);
        let low = inside.min.map(|low| low / BRICK_SIDE);
        let high = inside.max.map(|high| high.div_ceil(BRICK_SIDE));
        let count = |axis: usize| u32::from(high[axis] - low[axis]);
        let total = if inside.is_empty() {
            0
        } else {
            count(0) * count(1) * count(2)
        };
        let mut next = low;
        (0..total).map(move |_| {
            let brick = BrickCoord::wrapping(next);
            for axis in 0..3 {
                next[axis] += 1;
                if next[axis] < high[axis] {
                    break;
                }
                next[axis] = low[axis];
            }
            brick
        })
    }
}
