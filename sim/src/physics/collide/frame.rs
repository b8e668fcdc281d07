//! One body, and its motion, as seen from another.

use core::array::from_fn;

use rubblestep_core::{MAX_SIDE, VoxelBox};

use crate::physics::int::{LENGTH_BITS, M, UNIT_BITS, V, VOXEL, shr};

/// Fraction bits of an angle.
pub(super) const TURN_BITS: u32 = 22;

#[inline]
pub(super) fn middle_and_half(area: &VoxelBox) -> (V, V) {
    let half = V(area.size().map(|side| i64::from(side) * (VOXEL / 2)));
    (V::corner(area.min) + half, half)
}

/// Takes points from one grid to another.
#[derive(Clone, Copy)]
pub(crate) struct RelativeFrame {
    pub rotation: M,
    offset: V,
    /// One point, in the first grid and in the other.
    pivot: [V; 2],
    /// How that point moves during the tick, and how the rest turns about it.
    shift: V,
    turn: V,
    /// At least the length of `turn`.
    angle: i64,
}

impl RelativeFrame {
    #[inline]
    pub(super) fn new(rotation: M, pivot: [V; 2], shift: V, turn: V) -> Self {
        Self {
            rotation,
            offset: pivot[1] - rotation.apply(pivot[0]),
            pivot,
            shift,
            turn,
            angle: turn.reach(),
        }
    }

    #[inline]
    pub fn place(&self, point: V) -> V {
        self.rotation.apply(point) + self.offset
    }

    #[inline]
    pub fn unplace(&self, point: V) -> V {
        self.rotation.transposed().apply(point - self.offset)
    }

    /// How the point that was placed at `point` moves during the tick.
    #[inline]
    pub fn motion_at(&self, point: V) -> V {
        self.shift + self.turn.cross(point - self.pivot[1], TURN_BITS)
    }

    #[inline]
    pub fn rim(&self, radius: i64) -> i64 {
        shr(self.angle * radius, TURN_BITS)
    }

    /// How far it turns during the tick, with 30 fraction bits.
    #[inline]
    pub fn angle(&self) -> i64 {
        self.turn.widest() << (30 - TURN_BITS)
    }

    #[inline]
    pub fn inverse(&self) -> Self {
        let (rotation, [own, other]) = (self.rotation.transposed(), self.pivot);
        Self::new(
            rotation,
            [other, own],
            -rotation.apply(self.shift),
            -rotation.apply(self.turn),
        )
    }

    /// The corners of a box that holds `area` all through the tick.
    #[inline(always)]
    fn swept(&self, area: &VoxelBox) -> (V, V) {
        let (middle, half) = self.turned(area);
        let rim = self.rim(middle_and_half(area).1.reach());
        along(middle, half, self.motion_at(middle), rim)
    }

    /// The middle and half the size of the box round `area`, once that is placed.
    #[cfg_attr(not(small_cpu), inline(always))]
    fn turned(&self, &VoxelBox { min, max }: &VoxelBox) -> (V, V) {
        // In half voxels. Products are cut rather than rounded, so the box is grown by two steps.
        let [sum, size] = [1, -1].map(|sign| {
            V(from_fn(|axis| {
                i64::from(max[axis]) + sign * i64::from(min[axis])
            }))
        });
        let length = |row: V, halves: V| row.wide_dot(halves) >> (UNIT_BITS + 1 - LENGTH_BITS);
        let rows = &self.rotation.0;
        (
            V(from_fn(|axis| length(rows[axis], sum))) + self.offset,
            V(from_fn(|axis| length(rows[axis].abs(), size) + 2)),
        )
    }

    /// The least height that `area` has during the tick.
    #[inline]
    pub fn lowest(&self, area: &VoxelBox) -> i64 {
        self.swept(area).0[2]
    }

    /// The voxels that `area` comes within `margin` of during the tick.
    #[inline]
    pub fn cover(&self, area: &VoxelBox, margin: i64) -> VoxelBox {
        let (low, high) = self.swept(area);
        voxels_between(low, high, margin)
    }

    /// Those of `among` that it does. It is the tighter where `among` is the smaller.
    #[inline]
    pub fn cover_among(&self, area: &VoxelBox, among: &VoxelBox, margin: i64) -> VoxelBox {
        let ((middle, half), (there, size)) = (self.turned(area), middle_and_half(among));
        let (motion, rim) = (self.motion_at(there), self.rim(size.reach()));
        let (low, high) = along(middle, half, motion, rim);
        voxels_between(low, high, margin).intersection(among)
    }

    /// The voxels that `area` overlaps now.
    #[inline]
    pub fn cover_still(&self, area: &VoxelBox) -> VoxelBox {
        let (middle, half) = self.turned(area);
        voxels_between(middle - half, middle + half, 0)
    }
}

/// The corners of a box that holds another all along `motion`, and `rim` round that.
#[cfg_attr(not(small_cpu), inline(always))]
fn along(middle: V, half: V, motion: V, rim: i64) -> (V, V) {
    let (half, [least, most]) = (half + V([rim; 3]), ends_of(motion));
    (middle - half + least, middle + half + most)
}

/// The corners of the box from the origin to `motion`.
#[inline]
fn ends_of(motion: V) -> [V; 2] {
    let least = V(motion.0.map(|part| part.min(0)));
    [least, motion - least]
}

/// The voxels that `point` comes within `margin` of as it moves.
#[inline]
pub(super) fn voxels_along(point: V, motion: V, margin: i64) -> VoxelBox {
    let [least, most] = ends_of(motion);
    voxels_between(point + least, point + most, margin)
}

#[inline]
pub(crate) fn voxels_between(low: V, high: V, margin: i64) -> VoxelBox {
    let voxel = |along: i64| (along >> LENGTH_BITS).clamp(0, i64::from(MAX_SIDE)) as u16;
    VoxelBox {
        min: low.0.map(|low| voxel(low - margin)),
        max: high.0.map(|high| voxel(high + margin + VOXEL)),
    }
}
