//! Contact points between two voxel bodies, or a body and the ground.
//!
//! Two polyhedra touch where a corner of one meets a face of the other, or two edges cross. Only
//! exposed faces and convex edges count, so the seams between voxels, bricks and shapes never catch.

mod body_pair;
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

use rubblestep_core::store::{Slot, sort_by_key};
use rubblestep_core::{BodyRef, BrickCoord, Kernel, VoxelBox};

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
        self.candidates.finish(search, old, points)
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
        let reaches = |area: &VoxelBox| frame.lowest(area) <= *margin;
        if !reaches(&first.bounds()) {
            return false;
        }
        let bricks = list_bricks(self.bricks, *first, &first.bounds(), |coord| {
            reaches(&VoxelBox::of_brick(coord))
        });
        let own = Versioned {
            body: *first,
            version: search.versions[0],
        };
        let (mut mid_phase, mut near) = (MidPhase::new(frame, search.simd), Near::NONE);
        mid_phase.aim_under(margin + search.travel);
        for &coord in bricks {
            let outline = self.cache.of(own, coord);
            let mut rest = outline.corners();
            mid_phase.start_brick(frame, coord);
            while !rest.is_empty() {
                mid_phase.cull(outline, &mut rest, &mut near);
                for &corner in near.corners() {
                    self.candidates
                        .extend(Corner::new(corner, coord, frame).against_ground(search));
                }
            }
        }
        true
    }

    fn collide_bodies(&mut self, search: &CollideQuery<'_>, second: BodyRef<'_>) -> (bool, bool) {
        let CollideQuery {
            first,
            frame,
            margin,
            ..
        } = search;
        if frame
            .cover(&first.bounds(), *margin)
            .intersection(&second.bounds())
            .is_empty()
        {
            return (false, false);
        }
        let back = frame.inverse();
        let area = back.cover_still(&second.bounds(), *margin + search.travel);
        let area = area.intersection(&first.bounds());
        if area.is_empty() {
            return (false, false);
        }
        let bricks = list_bricks(self.bricks, *first, &area, |_| true);
        let mut pair = BodyPair::new(search, second, &back);
        for same in bricks.chunk_by(|one, other| one == other) {
            pair.search_brick((same[0], &area), &mut self.cache, self.candidates);
        }
        let suspect = pair.stuck
            || search.buried
            || search.doubtful
            || self.candidates.has_opposing_normals();
        (
            true,
            suspect && buried::depenetrate(&mut pair, bricks, &mut self.cache, self.candidates),
        )
    }
}

/// The bricks of `body` in `area`, which holds part of it, that `near` accepts; in a defined order.
#[inline]
fn list_bricks<'b>(
    list: &'b mut [BrickCoord],
    body: BodyRef<'_>,
    area: &VoxelBox,
    near: impl Fn(BrickCoord) -> bool,
) -> &'b [BrickCoord] {
    if let (1, Some(only)) = (body.brick_count(), BrickCoord::holding(area.min)) {
        list[0] = only;
        return &list[..1];
    }
    let mut len = 0;
    for coord in body
        .bricks_in(area)
        .filter(|&coord| near(coord) && body.bricks_at(coord).next().is_some())
    {
        list[len] = coord;
        len += 1;
    }
    sort_by_key(&mut list[..len], |coord| coord);
    &list[..len]
}
