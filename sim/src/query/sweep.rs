//! Rays and box sweeps that heed collision filters.

use core::array::from_fn;

use rubblestep_core::layer::WorldBox;
use rubblestep_core::{BodyId, BodyRef, Error, Fx, Pose, Vec3, Voxel};

use super::separating::{MovingBox, TimeOfImpact};
use crate::World;
use crate::physics::Filter;
use crate::physics::int::{LENGTH_BITS, UNIT, UNIT_BITS, V, VOXEL, widen};

/// A long sweep is made in stretches of this many voxels, so that it costs its length, not the
/// volume of the box round it.
const STRETCH: Fx = Fx::from_int(32);

/// Where a ray or a moving box is first stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct SweepHit {
    /// The body and its voxel, unless it is the ground.
    pub target: Option<(BodyId, Voxel)>,
    /// How far it got; 0 if it started inside.
    pub distance: Fx,
    /// Where they touch, in the world; for a box, to within a voxel.
    pub point: Vec3,
    /// Out of what it met; against the motion if it started inside.
    pub normal: Vec3,
}

pub(super) fn checked_box(pose: &Pose, half: Vec3) -> Result<(Pose, Vec3), Error> {
    let sides = Fx::ZERO..=Fx::from_int(4096);
    Error::unless(
        half.to_array().iter().all(|side| sides.contains(side)),
        "size",
    )?;
    let rotation = pose
        .rotation
        .normalize()
        .ok_or(Error::Invalid("rotation"))?;
    let extent = Vec3::from_array(rotation.to_matrix().rows.map(|row| row.abs().dot(half)));
    Ok((Pose { rotation, ..*pose }, extent))
}

impl World<'_> {
    pub(crate) fn accepts(&self, filter: Filter, body: BodyRef<'_>) -> bool {
        filter.meets(self.physics.pools.motions[body.slot()].filter)
    }

    /// Where something whose lowest point is `lowest` comes to the ground within `range`.
    fn ground_hit(
        &self,
        lowest: Vec3,
        direction: Vec3,
        range: Fx,
        filter: Filter,
    ) -> Option<SweepHit> {
        let buried = lowest.z < -Fx::from_ratio(1, 2048);
        if !self.settings().ground
            || !filter.meets(Filter::DEFAULT)
            || (direction.z >= Fx::ZERO && !buried)
        {
            return None;
        }
        let distance = if buried {
            Fx::ZERO
        } else {
            (lowest.z / -direction.z).max(Fx::ZERO)
        };
        (distance <= range).then(|| SweepHit {
            target: None,
            distance,
            point: lowest + direction * distance,
            normal: Vec3::Z,
        })
    }

    /// What a ray first meets within `range`: the ground, or a body that `filter` meets. Of two at
    /// the same distance, a body comes before the ground and a lower id before a higher.
    #[doc(alias = "cast_ray")]
    pub fn sweep_ray(
        &self,
        origin: Vec3,
        direction: Vec3,
        range: Fx,
        filter: Filter,
    ) -> Option<SweepHit> {
        self.sweep_ray_where(origin, direction, range, filter, &|_| true)
    }

    /// The same, among the bodies that `accept` lets through: all but the one that fires, say.
    pub fn sweep_ray_where(
        &self,
        origin: Vec3,
        direction: Vec3,
        range: Fx,
        filter: Filter,
        accept: &dyn Fn(BodyRef<'_>) -> bool,
    ) -> Option<SweepHit> {
        let ground = self.ground_hit(origin, direction.normalize()?, range, filter);
        let range = ground.map_or(range, |hit| hit.distance);
        let hit = self.cast_ray_where(origin, direction, range, &mut |body| {
            self.accepts(filter, body) && accept(body)
        });
        hit.map(|hit| SweepHit {
            target: Some((hit.body, hit.voxel)),
            distance: hit.distance,
            point: hit.point,
            normal: hit.normal,
        })
        .or(ground)
    }

    /// The same for a box with half sides of up to 4096, centred on `pose`, that moves by `motion`,
    /// of up to 65536, without turning. What it only touches does not stop it from sliding along.
    #[doc(alias = "cast_shape")]
    pub fn sweep_box(
        &self,
        pose: &Pose,
        half: Vec3,
        motion: Vec3,
        filter: Filter,
    ) -> Result<Option<SweepHit>, Error> {
        self.sweep_box_where(pose, half, motion, filter, &|_| true)
    }

    /// The same, among the bodies that `accept` lets through.
    pub fn sweep_box_where(
        &self,
        pose: &Pose,
        half: Vec3,
        motion: Vec3,
        filter: Filter,
        accept: &dyn Fn(BodyRef<'_>) -> bool,
    ) -> Result<Option<SweepHit>, Error> {
        let accept = |body: BodyRef<'_>| self.accepts(filter, body) && accept(body);
        let ((pose, extent), range) = (checked_box(pose, half)?, motion.length());
        Error::unless(range <= Fx::from_int(1 << 16), "motion")?;
        let direction = motion.normalize().unwrap_or_default();
        let ground = self.ground_hit(pose.position - Vec3::Z * extent.z, direction, range, filter);
        let (range, mut gone) = (ground.map_or(range, |hit| hit.distance), Fx::ZERO);
        loop {
            let (from, length) = (
                Pose {
                    position: pose.position + direction * gone,
                    ..pose
                },
                STRETCH.min(range - gone),
            );
            if let Some(hit) =
                self.sweep_stretch(&from, (half, extent), (direction, length), &accept)
            {
                return Ok(Some(SweepHit {
                    distance: gone + hit.distance,
                    ..hit
                }));
            }
            gone += length;
            if gone >= range {
                return Ok(ground);
            }
        }
    }

    fn sweep_stretch(
        &self,
        pose: &Pose,
        (half, extent): (Vec3, Vec3),
        (direction, length): (Vec3, Fx),
        accept: &dyn Fn(BodyRef<'_>) -> bool,
    ) -> Option<SweepHit> {
        let (motion, mut first) = (
            direction * length,
            None::<(BodyRef<'_>, TimeOfImpact, Vec3)>,
        );
        let (start, end) = (pose.position, pose.position + motion);
        self.visit_bodies(
            &WorldBox::around(start.min(end) - extent, start.max(end) + extent),
            |slot| {
                let body = self.body_at(slot);
                if !accept(body) {
                    return;
                }
                let moving = MovingBox::new(pose, half, motion, &body.pose());
                if let Some(meeting) =
                    moving.first_meeting(body, first.map_or(UNIT, |(_, other, _)| other.share))
                    && first.is_none_or(|(other, met, _)| {
                        (meeting.share, body.id()) < (met.share, other.id())
                    })
                {
                    let (centre, corner) = (
                        moving.centre + moving.motion.scaled(meeting.share.max(0)),
                        V::corner(meeting.voxel),
                    );
                    let nearest = V(from_fn(|axis| {
                        centre[axis].clamp(corner[axis], corner[axis] + VOXEL)
                    }));
                    first = Some((body, meeting, nearest.widen(LENGTH_BITS)));
                }
            },
        );
        first.map(
            |(
                body,
                TimeOfImpact {
                    share,
                    voxel,
                    normal,
                },
                point,
            )| SweepHit {
                target: Some((body.id(), voxel)),
                distance: length * widen(share.max(0), UNIT_BITS),
                point: body.pose().to_world(point),
                normal: if share < 0 {
                    -direction
                } else {
                    body.pose().rotation.rotate(normal.widen(UNIT_BITS))
                },
            },
        )
    }
}
