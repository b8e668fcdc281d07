//! A moving box against the cubes of a grid, by separating axes.

use core::array::from_fn;

use rubblestep_core::{BodyRef, BrickMask, Pose, Vec3, Voxel, VoxelBox};

use crate::physics::int::{M, Q, UNIT, UNIT_BITS, V, VOXEL, shr};
use crate::physics::{bounded, voxels_between};

/// Overlap of less than this is taken for touching, so that rounding never makes a box stick.
const GRAZE: i64 = VOXEL / 2048;

#[derive(Clone, Copy, Default)]
struct Axis {
    direction: V,
    /// Half the width of the box along it, and of one voxel.
    box_reach: i64,
    voxel_reach: i64,
    speed: i64,
}

/// When and how a box meets a cube.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TimeOfImpact {
    /// The share of the motion, with 30 places; negative if they overlap from the start.
    pub share: i64,
    pub voxel: Voxel,
    /// Out of the cube, in its grid.
    pub normal: V,
}

/// A box and its motion in one body's grid. The axes are the same for all of that grid's cubes.
pub(super) struct MovingBox {
    pub centre: V,
    pub motion: V,
    pub rotation: M,
    pub half: V,
    axes: [Axis; 15],
    len: usize,
}

impl MovingBox {
    pub fn new(pose: &Pose, half: Vec3, motion: Vec3, grid: &Pose) -> Self {
        let turned = Q::new(grid.rotation);
        let (into_grid, rotation) = (
            turned.matrix().transposed(),
            Q::new(pose.rotation).seen_from(turned).matrix(),
        );
        let mut moving = Self {
            centre: into_grid.apply(bounded(pose.position - grid.position)),
            motion: into_grid.apply(V::length_of(motion)),
            rotation,
            half: V::length_of(half),
            axes: Default::default(),
            len: 0,
        };
        (0..3).for_each(|axis| moving.add_axis(V::along(axis, UNIT)));
        (0..3).for_each(|axis| moving.add_axis(rotation.column(axis)));
        (0..9).for_each(|pair| {
            moving.add_axis(
                rotation
                    .column(pair / 3)
                    .cross(V::along(pair % 3, UNIT), UNIT_BITS),
            )
        });
        moving
    }

    fn add_axis(&mut self, across: V) {
        let length = across.wide_dot(across).isqrt();
        if length < UNIT / 256 {
            return;
        }
        let direction = V(across.0.map(|part| part * UNIT / length));
        if self.axes[..self.len]
            .iter()
            .all(|axis| axis.direction.dot(direction).abs() < UNIT - 64)
        {
            self.axes[self.len] = Axis {
                direction,
                box_reach: self
                    .rotation
                    .transposed()
                    .apply(direction)
                    .abs()
                    .dot(self.half),
                voxel_reach: shr(
                    direction.abs().0.iter().sum::<i64>() * (VOXEL / 2),
                    UNIT_BITS,
                ),
                speed: direction.dot(self.motion),
            };
            self.len += 1;
        }
    }

    /// When, up to `latest`, it first overlaps the cube of `side` voxels at `corner`, and along
    /// which normal.
    fn meets(&self, corner: Voxel, side: i64, latest: i64) -> Option<(i64, V)> {
        let apart = self.centre - V::corner(corner) - V([side * VOXEL / 2; 3]);
        let (mut enter, mut leave, mut normal) = (-1, latest, V::ZERO);
        for axis in &self.axes[..self.len] {
            let (offset, reach) = (
                axis.direction.dot(apart),
                axis.box_reach + side * axis.voxel_reach - GRAZE,
            );
            // Mirrored so that the box moves down the axis.
            let (offset, speed, outward) = if axis.speed > 0 {
                (-offset, axis.speed, -axis.direction)
            } else {
                (offset, -axis.speed, axis.direction)
            };
            if offset <= -reach || offset - reach >= speed {
                return None;
            }
            if offset >= reach {
                // At a seam between voxels several axes tie. The grid's own come first, and win.
                if enter < 0 || offset - reach - 4 * GRAZE > (enter * speed) >> UNIT_BITS {
                    normal = outward;
                }
                enter = enter.max((offset - reach) * UNIT / speed);
            }
            if offset + reach < speed {
                leave = leave.min((offset + reach) * UNIT / speed);
            }
        }
        (enter <= leave).then_some((enter, normal))
    }

    /// The first voxel of `body` that it meets, up to the share `latest`.
    pub fn first_meeting(&self, body: BodyRef<'_>, mut latest: i64) -> Option<TimeOfImpact> {
        let (extent, end) = (
            self.rotation.abs().apply(self.half),
            self.centre + self.motion,
        );
        let low = V(from_fn(|axis| self.centre[axis].min(end[axis]))) - extent;
        let area = voxels_between(
            low,
            V(from_fn(|axis| self.centre[axis].max(end[axis]))) + extent,
            0,
        );
        let mut first = None::<TimeOfImpact>;
        for coord in body.bricks_in(&area) {
            let (solid, VoxelBox { min, .. }) = (
                body.colliding_at(coord) & BrickMask::of_box(&area, coord),
                VoxelBox::of_brick(coord),
            );
            if solid.is_empty() || self.meets(min, 8, latest).is_none() {
                continue;
            }
            for voxel in solid
                .voxels()
                .map(|own| from_fn(|axis| min[axis] + own[axis]))
            {
                let Some((share, normal)) = self.meets(voxel, 1, latest) else {
                    continue;
                };
                if first.is_none_or(|other| (share, voxel) < (other.share, other.voxel)) {
                    (first, latest) = (
                        Some(TimeOfImpact {
                            share,
                            voxel,
                            normal,
                        }),
                        share,
                    );
                }
            }
        }
        first
    }
}
