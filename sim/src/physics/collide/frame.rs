//! One body, and its motion, as seen from another.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{Fx, Kernel, MAX_SIDE, Pose, Vec3, VoxelBox};

use super::Search;
use crate::physics::int::{LENGTH_PLACES, M, Q, V, VOXEL, shr};
use crate::physics::pairs::{GROUND, Stance};

/// Binary places of an angle.
const TURN_PLACES: u32 = 22;
/// How far apart two grids' origins are taken to be at most, along each axis, in voxels. Bodies
/// whose boxes meet are nearer; this bounds a body deep under the ground, and damaged files.
const FARTHEST: i32 = 46_000;

/// A body's motion during one tick, along the world's axes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sweep {
    /// What it turns about, in the world.
    pub centre: Vec3,
    pub shift: V,
    /// The axis times the angle.
    pub turn: V,
}

impl Sweep {
    pub fn new(centre: Vec3, shift: Vec3, turn: Vec3) -> Self {
        Self {
            centre,
            shift: V::length_of(shift),
            turn: V::new(turn, TURN_PLACES),
        }
    }

    /// The most that turning moves a point at `radius`.
    #[inline]
    pub fn rim(&self, radius: i64) -> i64 {
        shr(self.turn.reach() * radius, TURN_PLACES)
    }

    #[inline]
    fn shift_at(&self, point: Vec3) -> V {
        if self.turn == V::ZERO {
            return self.shift;
        }
        self.shift + self.turn.cross(bounded(point - self.centre), TURN_PLACES)
    }
}

#[inline]
pub(crate) fn bounded(offset: Vec3) -> V {
    let farthest = Vec3::splat(Fx::from_int(FARTHEST));
    V::length_of(offset.min(farthest).max(-farthest))
}

/// Where two bodies are. The ground's grid is taken to lie right under the first body's, so that
/// numbers stay small however far from the origin it is.
pub(crate) struct Placement {
    origin: Vec3,
    rotation: Q,
    offset: V,
    /// From the world's axes to the second body's.
    into_second: M,
}

impl Placement {
    pub fn poses(kernel: &Kernel<'_>, [first, second]: [Slot; 2]) -> [Pose; 2] {
        let first = kernel.body_at(first).pose();
        let under = Pose::at(Vec3 {
            z: Fx::ZERO,
            ..first.position
        });
        [
            first,
            if second == GROUND {
                under
            } else {
                kernel.body_at(second).pose()
            },
        ]
    }

    #[inline]
    pub fn of(kernel: &Kernel<'_>, bodies: [Slot; 2]) -> Self {
        let [first, second] = Self::poses(kernel, bodies);
        let turned = Q::new(second.rotation);
        let into_second = turned.matrix().transposed();
        Self {
            origin: first.position,
            rotation: Q::new(first.rotation).seen_from(turned),
            offset: into_second.apply(bounded(first.position - second.position)),
            into_second,
        }
    }

    #[inline]
    pub fn frame(&self, [first, second]: [&Sweep; 2]) -> Frame {
        Frame {
            rotation: self.rotation.matrix(),
            offset: self.offset,
            shift: self
                .into_second
                .apply(first.shift_at(self.origin) - second.shift_at(self.origin)),
            turn: self.into_second.apply(first.turn - second.turn),
        }
    }

    pub(in crate::physics) fn stance(&self, search: &Search<'_>) -> Stance {
        let (middle, _) = middle_and_half(&search.first.bounds());
        let sign = if self.rotation.0[3] < 0 { -1 } else { 1 };
        Stance {
            position: search.frame.place(middle).stored(),
            rotation: self.rotation.0.map(|part| (sign * part) as i32),
        }
    }
}

#[inline]
pub(super) fn middle_and_half(area: &VoxelBox) -> (V, V) {
    let half = V(area.size().map(|side| i64::from(side) * (VOXEL / 2)));
    (V::corner(area.min) + half, half)
}

/// Takes points from one grid to another.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub rotation: M,
    offset: V,
    /// How the point at `offset` moves during the tick, and how the rest turns about it.
    shift: V,
    turn: V,
}

impl Frame {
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
        self.shift + self.turn.cross(point - self.offset, TURN_PLACES)
    }

    #[inline]
    pub fn rim(&self, radius: i64) -> i64 {
        shr(self.turn.reach() * radius, TURN_PLACES)
    }

    /// How far it turns during the tick, with 30 places.
    #[inline]
    pub fn angle(&self) -> i64 {
        self.turn.widest() << (30 - TURN_PLACES)
    }

    pub fn inverse(&self) -> Self {
        let rotation = self.rotation.transposed();
        Self {
            rotation,
            offset: -rotation.apply(self.offset),
            shift: -rotation.apply(self.motion_at(V::ZERO)),
            turn: -rotation.apply(self.turn),
        }
    }

    /// The corners of a box that holds `area` all through the tick.
    #[inline]
    fn swept(&self, area: &VoxelBox) -> (V, V) {
        let (middle, half) = middle_and_half(area);
        let (middle, rim) = (self.place(middle), self.rim(half.reach()));
        let (half, motion) = (self.rotation.abs().apply(half), self.motion_at(middle));
        (
            V(from_fn(|axis| {
                middle[axis] - half[axis] - rim + motion[axis].min(0)
            })),
            V(from_fn(|axis| {
                middle[axis] + half[axis] + rim + motion[axis].max(0)
            })),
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

    /// The voxels that `area` is within `margin` of now.
    #[inline]
    pub fn cover_still(&self, area: &VoxelBox, margin: i64) -> VoxelBox {
        let (middle, half) = middle_and_half(area);
        let (middle, half) = (self.place(middle), self.rotation.abs().apply(half));
        voxels_between(middle - half, middle + half, margin)
    }
}

#[inline]
pub(crate) fn voxels_between(low: V, high: V, margin: i64) -> VoxelBox {
    let voxel = |along: i64| (along >> LENGTH_PLACES).clamp(0, i64::from(MAX_SIDE)) as u16;
    VoxelBox {
        min: low.0.map(|low| voxel(low - margin)),
        max: high.0.map(|high| voxel(high + margin + VOXEL)),
    }
}
