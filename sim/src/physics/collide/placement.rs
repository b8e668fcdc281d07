//! Where bodies are and how they move, alone and against each other.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::Slot;
use rubblestep_core::{BodyRef, Fx, Kernel, Pose, Vec3, VoxelBox};

use super::frame::{RelativeFrame, TURN_BITS, middle_and_half};
use crate::physics::int::{M, Q, UNIT, UNIT_BITS, V, VOXEL, longer_than, shr};
use crate::physics::manifold::RelativePose;
use crate::physics::pairs::GROUND;

/// How far apart two places are taken to be at most, along each axis. Those on bodies whose boxes
/// meet are nearer; this bounds a body deep under the ground, and damaged files.
const FARTHEST: i64 = 46_000 * VOXEL;

#[inline]
pub(crate) fn bounded(offset: Vec3) -> V {
    V(V::length_of(offset)
        .0
        .map(|part| part.clamp(-FARTHEST, FARTHEST)))
}

/// A body's motion during one tick, along the world's axes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sweep {
    /// Of its centre of mass.
    pub shift: V,
    /// The axis times the angle.
    pub turn: V,
}

impl Sweep {
    #[inline]
    pub fn new(shift: Vec3, turn: Vec3) -> Self {
        Self {
            shift: V::length_of(shift),
            turn: V::new(turn, TURN_BITS),
        }
    }

    /// The most that turning moves a point at `radius`.
    #[inline]
    pub fn rim(&self, radius: i64) -> i64 {
        shr(self.turn.reach() * radius, TURN_BITS)
    }
}

/// One body during one tick.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SweptBody {
    pub sweep: Sweep,
    /// Its grid's origin in the world, with the fraction bits of a length.
    origin: V,
    rotation: Q,
    /// From the world's axes to its own.
    inward: M,
    /// From the origin to its centre of mass, and to the middle of its box; along the world's axes.
    centre: V,
    middle: V,
    /// How that middle moves.
    middle_shift: V,
    /// No point of it is farther from that middle.
    radius: i64,
}

impl SweptBody {
    const GROUND: Self = Self {
        sweep: Sweep {
            shift: V::ZERO,
            turn: V::ZERO,
        },
        origin: V::ZERO,
        rotation: Q([0, 0, 0, UNIT]),
        inward: M([V([UNIT, 0, 0]), V([0, UNIT, 0]), V([0, 0, UNIT])]),
        centre: V::ZERO,
        middle: V::ZERO,
        middle_shift: V::ZERO,
        radius: 0,
    };

    /// `centre` is in the body's grid.
    pub fn new(body: BodyRef<'_>, pose: &Pose, centre: Vec3, sweep: Sweep) -> Self {
        let (middle, half) = middle_and_half(&body.bounds());
        let rotation = Q::new(pose.rotation);
        let outward = rotation.matrix();
        let [centre, middle] = [V::length_of(centre), middle].map(|own| outward.apply(own));
        Self {
            sweep,
            origin: V::length_of(pose.position),
            rotation,
            inward: outward.transposed(),
            centre,
            middle,
            middle_shift: sweep.shift + sweep.turn.cross(middle - centre, TURN_BITS),
            radius: half.reach(),
        }
    }

    /// That of `still`, a body or the ground, beside this one.
    #[inline]
    pub fn beside(&self, kernel: &Kernel<'_>, still: Slot) -> Self {
        match still {
            GROUND => Self {
                origin: V([self.origin[0], self.origin[1], 0]),
                ..Self::GROUND
            },
            _ => {
                let body = kernel.body_at(still);
                Self::new(body, &body.pose(), Vec3::ZERO, Sweep::zeroed())
            }
        }
    }

    /// Its centre of mass, in the world.
    #[inline]
    pub fn centre(&self) -> V {
        self.origin + self.centre
    }

    /// How the point at `arm` from its origin moves.
    #[inline]
    fn shift_at(&self, arm: V) -> V {
        self.sweep.shift + self.sweep.turn.cross(arm - self.centre, TURN_BITS)
    }
}

/// Where one body is against another. The ground's grid is taken to lie right under the first
/// body's, so that numbers stay small however far from the origin it is.
pub(crate) struct Placement<'c> {
    second: &'c SweptBody,
    rotation: Q,
    /// The middle of the first's box, in the second's grid.
    middle: V,
    radius: i64,
    /// How that middle moves against the second body, along the world's axes.
    sweep: Sweep,
    /// The most that any point of the first body moves against the second.
    pub travel: i64,
}

impl<'c> Placement<'c> {
    #[inline]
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
    pub fn new([first, second]: [&'c SweptBody; 2]) -> Self {
        let arm = first.origin + first.middle - second.origin;
        let arm = V(arm.0.map(|part| part.clamp(-FARTHEST, FARTHEST)));
        let sweep = Sweep {
            shift: first.middle_shift - second.shift_at(arm),
            turn: first.sweep.turn - second.sweep.turn,
        };
        Self {
            second,
            rotation: first.rotation.seen_from(second.rotation),
            middle: second.inward.apply(arm),
            radius: first.radius,
            sweep,
            travel: sweep.shift.reach() + sweep.rim(first.radius),
        }
    }

    /// `middle` is that of the first body's box, in its own grid.
    #[inline]
    pub(super) fn frame(&self, middle: V) -> RelativeFrame {
        let [shift, turn] =
            [self.sweep.shift, self.sweep.turn].map(|part| self.second.inward.apply(part));
        RelativeFrame::new(self.rotation.matrix(), [middle, self.middle], shift, turn)
    }

    /// Whether a face of either body's box keeps them more than `margin` apart all through the tick.
    #[inline]
    pub fn are_apart(&self, bounds: [VoxelBox; 2], margin: i64) -> bool {
        let [(_, first), (middle, second)] = bounds.each_ref().map(middle_and_half);
        let (rotation, apart) = (self.rotation.matrix(), self.middle - middle);
        // Products are cut rather than rounded, so the gap must be two steps wider.
        let gap = margin + self.travel + 2;
        let beyond = |axis: V, apart: i64, turned: V, own: i64| {
            apart.abs() > (axis.abs().wide_dot(turned) >> UNIT_BITS) + own + gap
        };
        (0..3).any(|n| beyond(rotation.0[n], apart[n], first, second[n]))
            || (0..3).any(|n| {
                let axis = rotation.column(n);
                beyond(axis, axis.wide_dot(apart) >> UNIT_BITS, second, first[n])
            })
    }

    #[inline]
    pub(in crate::physics) fn relative_pose(&self) -> RelativePose {
        let sign = if self.rotation.0[3] < 0 { -1 } else { 1 };
        RelativePose {
            position: self.middle.stored(),
            rotation: self.rotation.0.map(|part| (sign * part) as i32),
        }
    }

    /// The most that any point of the first body has moved since it stood at `then`.
    #[inline]
    pub(in crate::physics) fn drift(&self, then: &RelativePose) -> i64 {
        let now = self.relative_pose();
        let turned = longer_than::<4>(core::array::from_fn(|n| {
            i64::from(now.rotation[n]) - i64::from(then.rotation[n])
        }));
        let moved = V::from_stored(now.position) - V::from_stored(then.position);
        moved.reach() + ((turned.min(UNIT) * self.radius) >> 29)
    }
}
