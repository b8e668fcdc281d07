//! Contact points between two voxel bodies, or a body and the ground.
//!
//! Two polyhedra touch where a corner of one meets a face of the other, or two edges cross. Only
//! exposed faces and convex edges count, so the seams between voxels, bricks and shapes never catch.

mod body_pair;
mod brick_boxes;
mod buried;
mod candidates;
mod cells;
mod corner;
mod crossing;
mod feature_cache;
mod features;
mod frame;
mod mid_phase;
mod placement;
mod scratch;
mod surfaces;

use rubblestep_core::store::Slot;
use rubblestep_core::{BodyRef, BrickCoord, Kernel};

pub(crate) use frame::voxels_between;
pub(super) use mid_phase::ones;
pub(crate) use placement::bounded;
pub(super) use placement::{Placement, Sweep, SweptBody};
pub(super) use scratch::{Colliders, max_workers};

use super::int::UNIT;
use super::lanes::SimdLevel;
use super::manifold::ManifoldPoint;
use super::pairs::GROUND;
use super::step::StepView;
use super::tuning::{MARGIN, TOUCHING};
use body_pair::BodyPair;
use brick_boxes::BoxCache;
use buried::Samples;
use candidates::{Candidate, Candidates};
use corner::Corner;
use feature_cache::{FeatureCache, Versioned};
use frame::{RelativeFrame, middle_and_half};
use mid_phase::{MidPhase, Near};

/// What to look for. All geometry is worked out in the second body's grid.
pub(super) struct CollideQuery<'k> {
    pub kernel: &'k Kernel<'k>,
    pub simd: SimdLevel,
    pub first: BodyRef<'k>,
    /// None for the ground.
    pub second: Option<BodyRef<'k>>,
    pub versions: [u64; 2],
    /// The first body, and its motion during the tick, as seen from the second.
    pub frame: RelativeFrame,
    /// The most that any point of the first body moves against the second.
    pub travel: i64,
    pub margin: i64,
    /// They may overlap in ways that leave no contacts, so it is worth looking inside.
    pub doubtful: bool,
    pub buried: bool,
    /// Whether the world has a ground, which a buried body must not escape through.
    pub ground: bool,
    /// Whether the first body is the one that an overlap moves more.
    pub first_yields: bool,
}

impl<'k> CollideQuery<'k> {
    #[inline]
    pub fn new(view: StepView<'k>, [first, second]: [Slot; 2], placement: &Placement<'_>) -> Self {
        let (kernel, pools, simd) = (view.kernel, view.pools, view.simd);
        let versions = [first, second].map(|body| pools.versions[body]);
        let first = kernel.body_at(first);
        Self {
            kernel,
            simd,
            first,
            versions,
            second: (second != GROUND).then(|| kernel.body_at(second)),
            travel: placement.travel,
            frame: placement.frame(middle_and_half(&first.bounds()).0),
            margin: MARGIN,
            doubtful: false,
            buried: false,
            ground: false,
            first_yields: true,
        }
    }

    #[inline]
    fn versioned<'b>(&self, body: BodyRef<'b>, side: usize) -> Versioned<'b> {
        let version = self.versions[side];
        Versioned { body, version }
    }
}

pub(super) struct CollideResult {
    pub points: usize,
    /// Whether their boxes are close enough for the search to have cost something.
    pub near: bool,
    pub buried: bool,
}

pub(super) struct Collider<'s> {
    /// For the first body's bricks that may touch the second.
    bricks: &'s mut [BrickCoord],
    candidates: &'s mut Candidates,
    cache: FeatureCache<'s>,
    boxes: BoxCache<'s>,
}

impl Collider<'_> {
    /// Finds the contacts, and keeps them until the next search.
    pub fn collide(&mut self, search: &CollideQuery<'_>) -> CollideResult {
        self.candidates.clear();
        let (near, buried) = match search.second {
            None => (self.collide_with_ground(search), false),
            Some(second) => self.collide_bodies(search, second),
        };
        CollideResult {
            points: self.candidates.all().len(),
            near,
            buried,
        }
    }

    /// Puts the best of the contacts that were found in `points`, with the impulses of the `old`
    /// ones near them, and counts them.
    pub fn choose(
        &mut self,
        search: &CollideQuery<'_>,
        old: impl Iterator<Item = ManifoldPoint>,
        points: &mut [ManifoldPoint],
    ) -> usize {
        self.candidates.finish(search, &self.cache, old, points)
    }

    /// The farthest that the tick's motion would carry any point that it closes, or nearly.
    pub fn hardest_approach(&self) -> i64 {
        let closing = self
            .candidates
            .all()
            .iter()
            .filter(|it| it.separation < it.approach + it.approach / 8 + TOUCHING);
        closing.map(|it| it.approach).max().unwrap_or(0)
    }

    /// The share of the motion after which the first of the contacts would be `depth` deep, with 30
    /// fraction bits. Left out are contacts that end less than twice that deep, and those that
    /// start deeper than `known`.
    pub fn share_until(&self, depth: i64, known: i64) -> i64 {
        let overrun = |it: &&Candidate| {
            it.separation > -known && it.approach > (it.separation + 2 * depth).max(0)
        };
        let shares = self.candidates.all().iter().filter(overrun);
        shares
            .map(|it| (it.separation + depth).max(0) * UNIT / it.approach)
            .min()
            .unwrap_or(UNIT)
    }

    fn collide_with_ground(&mut self, search: &CollideQuery<'_>) -> bool {
        let CollideQuery {
            first,
            frame,
            margin,
            ..
        } = search;
        let bounds = first.bounds();
        if frame.lowest(&bounds) > *margin {
            return false;
        }
        let own = search.versioned(*first, 0);
        let [boxes] = self.boxes.open([own]);
        let (mut mid_phase, mut near) = (MidPhase::new(frame, search.simd), Near::NONE);
        mid_phase.aim_under(margin + search.travel);
        boxes.visit_all(&bounds, self.bricks, &mut |coord, part| {
            if !boxes.is_one_brick && frame.lowest(&part) > *margin {
                return;
            }
            let brick = self.cache.load(own, coord);
            let outline = self.cache.features(&brick);
            let mut rest = outline.corners();
            mid_phase.start_brick(frame, coord, &part);
            while !rest.is_empty() {
                mid_phase.cull(outline, &mut rest, &mut near);
                for &corner in near.corners() {
                    self.candidates
                        .extend(Corner::new(corner, coord, frame).against_ground(search));
                }
            }
        });
        true
    }

    fn collide_bodies(&mut self, search: &CollideQuery<'_>, second: BodyRef<'_>) -> (bool, bool) {
        let (frame, bounds) = (&search.frame, search.first.bounds());
        let reach = frame
            .cover(&bounds, search.margin)
            .intersection(&second.bounds());
        if reach.is_empty() {
            return (false, false);
        }
        let back = frame.inverse();
        let area = back.cover_among(&reach, &bounds, search.margin);
        if area.is_empty() {
            return (false, false);
        }
        let boxes = self.boxes.open([
            search.versioned(search.first, 0),
            search.versioned(second, 1),
        ]);
        let mut pair = BodyPair::new(search, &boxes, &back);
        boxes[0].visit_all(&area, self.bricks, &mut |coord, own| {
            pair.search_brick((coord, own), &mut self.cache, self.candidates);
        });
        let suspect = pair.stuck
            || search.buried
            || search.doubtful
            || self.candidates.has_opposing_normals();
        if !(suspect && pair.has_met) {
            return (true, false);
        }
        let mut samples = Samples::default();
        boxes[0].visit_all(&area, self.bricks, &mut |coord, own| {
            samples.look_inside(&mut pair, (coord, own), &mut self.cache);
        });
        (
            true,
            samples.depenetrate(&pair, &self.cache, self.candidates),
        )
    }
}
