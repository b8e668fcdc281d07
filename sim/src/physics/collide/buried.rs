//! Depenetration: the way out for a body that is buried, which is to say deep in another.
//!
//! Deep inside, the nearest faces of different corners point different ways and would hold it
//! there. So one direction is chosen for the whole body, and it is eased out along that.

use rubblestep_core::layer::WorldBox;
use rubblestep_core::{BodyRef, BrickCoord, BrickMask, Face, Vec3, Voxel, VoxelBox};

use super::CollideQuery;
use super::body_pair::BodyPair;
use super::candidates::{Candidate, Candidates};
use super::cells::{VoxelLookup, voxel_of};
use super::feature_cache::FeatureCache;
use super::mid_phase::Near;

use crate::physics::int::{UNIT, V, VOXEL};
use crate::physics::tuning::{DEEP, ESCAPE_REACH};

const SAMPLES: usize = 32;

/// The centre of a voxel on an edge of one body that lies in a voxel of the other.
#[derive(Clone, Copy)]
struct Sample {
    /// In the second body's grid.
    point: V,
    voxels: [Voxel; 2],
    /// Which body it lies in.
    inside: usize,
}

/// Keeps samples evenly from a stream of any length.
#[derive(Default)]
pub(super) struct Samples {
    kept: heapless::Vec<Sample, SAMPLES>,
    seen: u32,
    halvings: u32,
}

impl Samples {
    fn offer(&mut self, sample: Sample) {
        if self.seen.trailing_zeros() >= self.halvings {
            if self.kept.is_full() {
                (0..SAMPLES / 2).for_each(|index| self.kept[index] = self.kept[2 * index]);
                self.kept.truncate(SAMPLES / 2);
                self.halvings += 1;
            }
            self.kept.extend([sample]);
        }
        self.seen += 1;
    }

    /// Samples where the first body's voxels `own`, of its brick at `coord`, overlap the second's.
    #[inline(never)]
    pub fn look_inside(
        &mut self,
        pair: &mut BodyPair<'_>,
        (coord, own): (BrickCoord, VoxelBox),
        cache: &mut FeatureCache<'_>,
    ) {
        let seconds = &pair.boxes[1];
        let reach = seconds.around(&pair.search.frame.cover_still(&own));
        if !reach.is_empty() {
            sample_brick(pair, cache, (0, coord), [&own, &reach], self);
            seconds.visit(&reach, |other, part| {
                sample_brick(pair, cache, (1, other), [&part, &own], self);
            });
        }
    }

    /// Says whether the first body is buried, and if so adds the contacts that bring it out.
    #[inline(never)]
    pub fn depenetrate(
        &self,
        pair: &BodyPair<'_>,
        cache: &FeatureCache<'_>,
        candidates: &mut Candidates,
    ) -> bool {
        if self.kept.is_empty() {
            return false;
        }
        let normal = way_out(pair, cache, &self.kept);
        candidates.retain(|found| found.separation > -DEEP || found.normal.dot(normal) > UNIT / 2);
        for sample in &self.kept {
            // A fixed depth pushes it out at a steady speed, however far there is to go.
            candidates.add(Candidate::new(
                sample.point,
                normal,
                -VOXEL,
                &pair.search.frame,
                sample.voxels,
            ));
        }
        true
    }
}

/// Offers those voxels `among` one brick of body `own` that are on its edges and lie in the other
/// body, near its voxels `others`.
#[inline(never)]
fn sample_brick(
    pair: &mut BodyPair<'_>,
    cache: &mut FeatureCache<'_>,
    (own, coord): (usize, BrickCoord),
    [among, others]: [&VoxelBox; 2],
    samples: &mut Samples,
) {
    let frame = [&pair.search.frame, pair.back][own];
    pair.mid_phases[own].aim(others, V::ZERO, VOXEL);
    pair.mid_phases[own].start_brick(frame, coord, among);
    let among = BrickMask::of_box(among, coord);
    let brick = cache.load(pair.boxes[own].own, coord);
    let (outline, mut near) = (cache.features(&brick), Near::NONE);
    let mut cells = VoxelLookup::new(&pair.boxes[1 - own], cache);
    let mut rest = outline.edges();
    while !rest.is_empty() {
        pair.mid_phases[own].cull(outline, &mut rest, &mut near);
        let edges = near.edges().iter().map(|edge| edge.in_brick(coord));
        for voxel in edges
            .flat_map(|edge| (0..edge.len.into()).map(move |step| edge.voxel_at(step)))
            .filter(|&voxel| among.contains(voxel))
        {
            let there = frame.place(V::centre(voxel));
            if cells.is_solid(there.cell()) {
                let mut voxels = [voxel_of(there.cell()); 2];
                voxels[own] = voxel;
                samples.offer(Sample {
                    point: [there, V::centre(voxel)][own],
                    voxels,
                    inside: 1 - own,
                });
            }
        }
    }
}

/// The axis of the second body along which the first comes free soonest.
fn way_out(pair: &BodyPair<'_>, cache: &FeatureCache<'_>, samples: &[Sample]) -> V {
    let CollideQuery {
        first,
        first_yields,
        ..
    } = *pair.search;
    let second = pair.boxes[1].own.body;
    // The ground matters to the body that yields. If that is the second, it moves the opposite way.
    let up = V::new(second.pose().rotation.conjugate().rotate(Vec3::Z), 30);
    let (up, clearance) = if first_yields {
        (up, clearance(first))
    } else {
        (-up, clearance(second))
    };
    let mut best = (i64::MAX, V::ZERO);
    for face in Face::ALL {
        let direction = V::along(face.axis(), if face.is_positive() { UNIT } else { -UNIT });
        let steps = samples
            .iter()
            .map(|sample| steps_out(pair, cache, sample, direction))
            .max()
            .unwrap_or(0);
        let rise = direction.dot(up);
        let through_ground = pair.search.ground
            && rise < -UNIT / 2
            && clearance + ((steps * VOXEL * rise) >> 30) < -VOXEL / 2;
        // Of ways that are about as long, the one upward wins.
        let cost = (steps + i64::from(through_ground) * 2 * ESCAPE_REACH) * UNIT - rise / 2;
        if cost < best.0 {
            best = (cost, direction);
        }
    }
    best.1
}

/// How far the lowest corner of a body's box is above the ground.
fn clearance(body: BodyRef<'_>) -> i64 {
    let lowest = WorldBox::of_voxels(&body.bounds(), &body.pose()).min[2];
    i64::from(lowest.max(0)) * (VOXEL / i64::from(WorldBox::VOXEL))
}

/// How many voxels the first body must move along `direction` for `sample` to come free.
fn steps_out(pair: &BodyPair<'_>, cache: &FeatureCache<'_>, sample: &Sample, direction: V) -> i64 {
    let (start, stride) = match sample.inside {
        1 => (sample.point, direction.scaled(VOXEL)),
        _ => (
            pair.back.place(sample.point),
            -pair.back.rotation.apply(direction).scaled(VOXEL),
        ),
    };
    let mut cells = VoxelLookup::new(&pair.boxes[sample.inside], cache);
    let free = |&step: &i64| !cells.is_solid((start + V(stride.0.map(|part| part * step))).cell());
    (1..ESCAPE_REACH).find(free).unwrap_or(ESCAPE_REACH)
}
