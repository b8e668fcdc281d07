//! Volumes in the world, and their rounding into a body's grid.

use core::array::from_fn;

use crate::command::{GridPoint, MAX_OFFSET, MAX_RADIUS, PLACES, ROTATION_PLACES, Zone};
use crate::kernel::layer::WorldBox;
use crate::{BodyRef, Error, Fx, Pose, Vec3};

/// A region of the world. A voxel is in it if its centre is, the surface included. Lengths round
/// to 1/256 voxel, and radii, half sides and a capsule's half length must be under 8192 voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Volume {
    /// A ball.
    Sphere {
        /// Its centre.
        centre: Vec3,
        /// Its radius.
        radius: Fx,
    },
    /// A box, turned any way.
    Box {
        /// Its centre and its axes.
        pose: Pose,
        /// Half of each side.
        half: Vec3,
    },
    /// All within `radius` of the line from `from` to `to`.
    Capsule {
        /// One end.
        from: Vec3,
        /// The other.
        to: Vec3,
        /// Its radius.
        radius: Fx,
    },
}

/// Rounds to `places` fraction bits, halves away from zero.
fn quantised(value: Fx, places: u32) -> i64 {
    let magnitude = (value.to_bits().unsigned_abs() + (1 << (31 - places))) >> (32 - places);
    magnitude as i64 * value.to_bits().signum()
}

pub(super) fn length(value: Fx) -> Result<u32, Error> {
    let units = quantised(value, PLACES);
    Error::unless(value >= Fx::ZERO && units <= i64::from(MAX_RADIUS), "size")?;
    Ok(units as u32)
}

pub(super) fn point(world: Vec3, body: &Pose) -> Result<GridPoint, Error> {
    let local = body
        .to_local(world)
        .to_array()
        .map(|along| quantised(along, PLACES));
    Error::unless(
        local
            .iter()
            .all(|along| along.abs() <= i64::from(MAX_OFFSET)),
        "position",
    )?;
    Ok(local.map(|along| along as i32))
}

impl Volume {
    /// The box along the world's axes from `min` to `max`.
    pub fn between(min: Vec3, max: Vec3) -> Self {
        Self::Box {
            pose: Pose::at((min + max) * Fx::HALF),
            half: (max - min) * Fx::HALF,
        }
    }

    /// A box round it, once its sizes are found to be in range.
    #[doc(hidden)]
    pub fn checked_bounds(&self) -> Result<WorldBox, Error> {
        let (low, high, reach) = match *self {
            Self::Sphere { centre, radius } => (centre, centre, Vec3::splat(radius)),
            Self::Capsule { from, to, radius } => {
                length((to - from).length() * Fx::HALF)?;
                (from.min(to), from.max(to), Vec3::splat(radius))
            }
            Self::Box { pose, half } => {
                half.to_array()
                    .into_iter()
                    .try_for_each(|side| length(side).map(drop))?;
                let rows = pose
                    .rotation
                    .normalize()
                    .ok_or(Error::Invalid("rotation"))?
                    .to_matrix()
                    .rows;
                (
                    pose.position,
                    pose.position,
                    Vec3::from_array(rows.map(|row| row.abs().dot(half))),
                )
            }
        };
        if let Self::Sphere { radius, .. } | Self::Capsule { radius, .. } = *self {
            length(radius)?;
        }
        Ok(WorldBox::around(low - reach, high + reach))
    }

    /// The same volume in the grid of a body at `body`.
    pub(super) fn zone(&self, body: &Pose) -> Result<Zone, Error> {
        Ok(match *self {
            Self::Sphere { centre, radius } => Zone::Sphere {
                centre: point(centre, body)?,
                radius: length(radius)?,
            },
            Self::Capsule { from, to, radius } => Zone::Capsule {
                from: point(from, body)?,
                to: point(to, body)?,
                radius: length(radius)?,
            },
            Self::Box { pose, half } => {
                let own = pose
                    .rotation
                    .normalize()
                    .ok_or(Error::Invalid("rotation"))?;
                let parts = (body.rotation.conjugate() * own).to_array();
                Zone::Box {
                    centre: point(pose.position, body)?,
                    half: [length(half.x)?, length(half.y)?, length(half.z)?],
                    rotation: from_fn(|n| {
                        quantised(parts[n].clamp(-Fx::ONE, Fx::ONE), ROTATION_PLACES) as i32
                    }),
                }
            }
        })
    }
}

impl BodyRef<'_> {
    /// Whether any of its voxels lies in `volume`.
    pub fn has_voxel_in(&self, volume: &Volume) -> bool {
        volume
            .zone(&self.pose())
            .is_ok_and(|zone| zone.holds_voxel_of(*self))
    }
}
