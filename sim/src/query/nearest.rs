//! The voxel of a body that is nearest to a point.

use core::array::from_fn;

use rubblestep_core::{BodyRef, Fx, Vec3, Voxel, VoxelBox};

use crate::physics::int::{LENGTH_BITS, V, VOXEL, narrow, widen};
use crate::physics::{bounded, voxels_between};

/// The voxel whose centre is nearest to `point` of the body's grid, with that distance, if it is
/// within `reach`, which is at most 8192.
pub(crate) fn nearest_voxel(body: BodyRef<'_>, point: Vec3, reach: Fx) -> Option<(Voxel, Fx)> {
    let (point, reach) = (bounded(point), narrow(reach, LENGTH_BITS));
    let squared = |offset: V| offset.shr(4).wide_dot(offset.shr(4));
    let mut radius = 2 * VOXEL;
    loop {
        radius = radius.min(reach);
        let (mut least, mut nearest) = (squared(V::along(0, radius)), None::<Voxel>);
        for coord in body.bricks_in(&voxels_between(point, point, radius)) {
            let VoxelBox { min, max } = VoxelBox::of_brick(coord);
            let outside = V(from_fn(|axis| {
                point[axis] - point[axis].clamp(V::corner(min)[axis], V::corner(max)[axis])
            }));
            if squared(outside) > least {
                continue;
            }
            for voxel in body
                .solid_at(coord)
                .voxels()
                .map(|own| from_fn(|axis| min[axis] + own[axis]))
            {
                let distance = squared(V::centre(voxel) - point);
                if distance < least
                    || (distance == least && nearest.is_none_or(|other| voxel < other))
                {
                    (least, nearest) = (distance, Some(voxel));
                }
            }
        }
        if nearest.is_some() || radius == reach {
            return nearest.map(|voxel| (voxel, widen(least.isqrt(), LENGTH_BITS - 4)));
        }
        radius *= 2;
    }
}
