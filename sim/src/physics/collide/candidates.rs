//! Manifold reduction: gathers the contacts that a search finds, and keeps the few that matter most.

use bytemuck::{Pod, Zeroable};

use rubblestep_core::Voxel;

use super::CollideQuery;
use super::feature_cache::FeatureCache;
use super::frame::RelativeFrame;
use super::surfaces::Surfaces;
use crate::physics::int::{UNIT, V, VOXEL};
use crate::physics::manifold::{ContactPoint, MAX_POINTS, ManifoldPoint};
use crate::physics::tuning::{DEEP, SAME_POINT, SAME_POINT_LATER, TOUCHING};

const CAPACITY: usize = 48;
/// Normals within about 18° count as alike.
const ALIKE: i64 = 19 * UNIT / 20;

/// A point of the first body near the second, in the second's grid.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Candidate {
    pub point: V,
    pub normal: V,
    pub separation: i64,
    /// How much nearer the tick's motion brings it.
    pub approach: i64,
    /// How far it is from all that have been chosen, while choosing.
    remoteness: i64,
    /// The voxel of each body, for their materials.
    voxels: [Voxel; 2],
    /// 1 more than the index of the old point whose impulses warm-start it, or 0.
    old_index: u32,
}

impl Candidate {
    #[inline]
    pub fn new(
        point: V,
        normal: V,
        separation: i64,
        frame: &RelativeFrame,
        voxels: [Voxel; 2],
    ) -> Self {
        let approach = -normal.dot(frame.motion_at(point));
        Self {
            point,
            normal,
            separation,
            approach,
            remoteness: 0,
            voxels,
            old_index: 0,
        }
    }

    /// The least gap that it is expected to have in this tick.
    #[inline]
    fn gap(&self) -> i64 {
        self.separation - self.approach.max(0)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Candidates {
    found: [Candidate; CAPACITY],
    len: u64,
}

impl Candidates {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn all(&self) -> &[Candidate] {
        &self.found[..self.len as usize]
    }

    pub fn add(&mut self, new: Candidate) {
        let same = |old: &&mut Candidate| {
            (old.point - new.point).widest() < SAME_POINT && old.normal.dot(new.normal) > ALIKE
        };
        if let Some(old) = self.found[..self.len as usize].iter_mut().find(same) {
            // Only a clearly deeper point replaces another, or near ties would flicker between ticks.
            if new.separation < old.separation - VOXEL / 256 {
                *old = new;
            }
            return;
        }
        if self.all().len() == CAPACITY {
            self.keep_best(CAPACITY / 2, &[]);
        }
        self.found[self.len as usize] = new;
        self.len += 1;
    }

    #[inline]
    pub fn extend(&mut self, new: Option<Candidate>) {
        if let Some(new) = new {
            self.add(new);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Candidate) -> bool) {
        for index in 0..core::mem::take(&mut self.len) as usize {
            if keep(&self.found[index]) {
                self.found[self.len as usize] = self.found[index];
                self.len += 1;
            }
        }
    }

    /// Whether two deep contacts push opposite ways, as when a thin body lies inside another.
    pub fn has_opposing_normals(&self) -> bool {
        let deep = || self.all().iter().filter(|found| found.separation < -DEEP);
        deep().any(|one| deep().any(|other| one.normal.dot(other.normal) < -UNIT / 2))
    }

    /// Keeps the deepest, and then again and again the one that adds most: far from those kept,
    /// in place or in normal, and the more so if it touches or was bearing a load.
    fn keep_best(&mut self, count: usize, old: &[ManifoldPoint]) {
        let found = &mut self.found[..self.len as usize];
        let (mut extent, mut deepest) = (VOXEL, 0);
        for (index, candidate) in found.iter().enumerate() {
            extent = extent.max((candidate.point - found[0].point).widest());
            deepest = if candidate.gap() < found[deepest].gap() {
                index
            } else {
                deepest
            };
        }
        found.swap(0, deepest);
        let (level, lever) = (found[0].gap().max(0) + TOUCHING, (extent * extent) >> 16);
        let worth = |candidate: &Candidate| {
            let loaded = old
                .get((candidate.old_index as usize).wrapping_sub(1))
                .is_some_and(|old| old.impulses[0] > 0);
            candidate.remoteness << (4 * u32::from(candidate.gap() <= level) + u32::from(loaded))
        };
        for kept in 1..count {
            let (last, mut best) = (found[kept - 1], kept);
            for index in kept..found.len() {
                let apart = found[index].point - last.point;
                // For unit normals, the square of their difference is twice this.
                let turned = (UNIT * UNIT - found[index].normal.wide_dot(last.normal)) >> 44;
                let distance = (apart.wide_dot(apart) >> 16) + ((turned.max(0) * lever) >> 15);
                found[index].remoteness = if kept == 1 {
                    distance
                } else {
                    distance.min(found[index].remoteness)
                };
                best = if worth(&found[index]) > worth(&found[best]) {
                    index
                } else {
                    best
                };
            }
            found.swap(kept, best);
        }
        self.len = count as u64;
    }

    /// Turns the best into `points`, and counts them.
    pub fn finish(
        &mut self,
        search: &CollideQuery<'_>,
        cache: &FeatureCache<'_>,
        old: impl Iterator<Item = ManifoldPoint>,
        points: &mut [ManifoldPoint],
    ) -> usize {
        let mut former = heapless::Vec::<_, MAX_POINTS>::new();
        old.for_each(|point| _ = former.push(point));
        let former = &former[..];
        self.match_old_points(&search.frame, former);
        if self.all().len() > MAX_POINTS {
            self.keep_best(MAX_POINTS, former);
        }
        let mut surfaces = [
            Surfaces::new(Some(search.versioned(search.first, 0))),
            Surfaces::new(search.second.map(|body| search.versioned(body, 1))),
        ];
        for (point, found) in points.iter_mut().zip(self.all()) {
            let [(grip, bounce), (other_grip, other_bounce)] =
                [0, 1].map(|side| surfaces[side].at(search.kernel, cache, found.voxels[side]));
            let friction = if grip == other_grip {
                grip
            } else {
                (u32::from(grip) * u32::from(other_grip)).isqrt() as u16
            };
            point.contact = ContactPoint {
                anchor: search.frame.unplace(found.point).stored(),
                normal: found.normal.stored(),
                level: V::along(0, found.normal.dot(found.point) - found.separation).stored()[0],
                surface: u32::from(friction) | u32::from(bounce.max(other_bounce)) << 16,
            };
            point.impulses = former
                .get((found.old_index as usize).wrapping_sub(1))
                .map_or([0; 3], |old| old.impulses);
        }
        self.all().len()
    }

    fn match_old_points(&mut self, frame: &RelativeFrame, old: &[ManifoldPoint]) {
        for (index, old) in (1..).zip(old).filter(|(_, old)| old.impulses[0] > 0) {
            let (point, normal) = (
                frame.place(V::from_stored(old.contact.anchor)),
                V::from_stored(old.contact.normal),
            );
            let free = self.found[..self.len as usize]
                .iter_mut()
                .filter(|new| new.old_index == 0 && new.normal.dot(normal) > ALIKE);
            let nearest = free
                .map(|new| ((new.point - point).widest(), new))
                .min_by_key(|(apart, _)| *apart);
            if let Some((_, new)) = nearest.filter(|(apart, _)| *apart < SAME_POINT_LATER) {
                new.old_index = index;
            }
        }
    }
}
