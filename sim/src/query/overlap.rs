//! Which bodies lie in a volume.

use rubblestep_core::{BodyId, BodyRef, Error, Vec3, Volume};

use super::separating::MovingBox;
use super::sweep::checked_box;
use crate::World;
use crate::physics::Filter;

/// A box goes by the body's true shape, and a sphere or capsule by its voxels' centres.
pub(crate) fn overlaps(body: BodyRef<'_>, volume: &Volume) -> bool {
    match *volume {
        Volume::Box { pose, half } => checked_box(&pose, half).is_ok_and(|(pose, _)| {
            MovingBox::new(&pose, half, Vec3::ZERO, &body.pose())
                .first_meeting(body, 0)
                .is_some()
        }),
        _ => body.has_voxel_in(volume),
    }
}

impl World<'_> {
    /// Finds the bodies that `filter` meets and that overlap `volume`: a box by their true shape,
    /// a sphere or capsule by their voxels' centres, as a cut would. Writes as many as fit into
    /// `found`, lowest ids first, and gives the number of all.
    pub fn overlap(
        &self,
        volume: &Volume,
        filter: Filter,
        found: &mut [BodyId],
    ) -> Result<usize, Error> {
        self.overlap_where(volume, &|body| self.accepts(filter, body), found)
    }

    pub(crate) fn overlap_where(
        &self,
        volume: &Volume,
        accept: &dyn Fn(BodyRef<'_>) -> bool,
        found: &mut [BodyId],
    ) -> Result<usize, Error> {
        let (area, mut count) = (volume.checked_bounds()?, 0);
        if let Volume::Box { pose, half } = volume {
            checked_box(pose, *half)?;
        }
        self.visit_bodies(&area, |slot| {
            let body = self.body_at(slot);
            if accept(body) && overlaps(body, volume) {
                let kept = count.min(found.len());
                let place = found[..kept].partition_point(|&other| other < body.id());
                if place < found.len() {
                    found.copy_within(place..kept.min(found.len() - 1), place + 1);
                    found[place] = body.id();
                }
                count += 1;
            }
        });
        Ok(count)
    }
}
