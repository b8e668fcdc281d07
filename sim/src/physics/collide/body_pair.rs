//! Collides two bodies, brick by brick.

use rubblestep_core::{BodyRef, BrickCoord, BrickMask, Face, VoxelBox};

use super::CollideQuery;
use super::candidates::{Candidate, Candidates};
use super::cells::VoxelLookup;
use super::corner::Corner;
use super::crossing::Crossings;
use super::feature_cache::{FeatureCache, Versioned};
use super::features::Feature;
use super::frame::{RelativeFrame, middle_and_half};
use super::mid_phase::{BATCH, MidPhase, Near, ones};
use crate::physics::int::{UNIT, V};

pub(super) struct BodyPair<'k> {
    pub search: &'k CollideQuery<'k>,
    /// The second body as seen from the first.
    pub back: &'k RelativeFrame,
    pub cells: [VoxelLookup<'k>; 2],
    /// For each body's features.
    pub mid_phases: [MidPhase; 2],
    crossings: Crossings,
    /// A corner was found inside the other body with no face near.
    pub stuck: bool,
}

/// A box round the voxels of `body` in `area`, which lies within its bounds.
#[inline]
fn solid_within(body: BodyRef<'_>, area: VoxelBox) -> VoxelBox {
    // One brick is culled in about the time that it takes to look at its voxels.
    if body.brick_count() == 1 {
        return area;
    }
    area.bricks().fold(VoxelBox::default(), |around, coord| {
        let solid = body.colliding_at(coord) & BrickMask::of_box(&area, coord);
        if solid.is_empty() {
            around
        } else {
            around.union(&solid.bounds(coord))
        }
    })
}

impl<'k> BodyPair<'k> {
    #[inline]
    pub fn new(search: &'k CollideQuery<'k>, second: BodyRef<'k>, back: &'k RelativeFrame) -> Self {
        Self {
            search,
            back,
            cells: [VoxelLookup::new(search.first), VoxelLookup::new(second)],
            mid_phases: [
                MidPhase::new(&search.frame, search.simd),
                MidPhase::new(back, search.simd),
            ],
            crossings: Crossings::default(),
            stuck: false,
        }
    }

    pub fn versioned(&self, side: usize) -> Versioned<'k> {
        Versioned {
            body: self.cells[side].body,
            version: self.search.versions[side],
        }
    }

    /// Adds the contacts of the first body's voxels in `area` of its brick at `coord`.
    pub fn search_brick(
        &mut self,
        (coord, area): (BrickCoord, &VoxelBox),
        cache: &mut FeatureCache<'_>,
        candidates: &mut Candidates,
    ) {
        let (
            CollideQuery {
                first,
                frame,
                margin,
                ..
            },
            second,
        ) = (self.search, self.cells[1].body);
        let own = solid_within(*first, area.intersection(&VoxelBox::of_brick(coord)));
        if own.is_empty() {
            return;
        }
        let reach = solid_within(
            second,
            frame.cover(&own, *margin).intersection(&second.bounds()),
        );
        if reach.is_empty() {
            return;
        }
        self.aim_mid_phases(coord, &own, &reach);
        let (mut near, mut done) = (Near::NONE, 0);
        loop {
            let outline = cache.of(self.versioned(0), coord);
            let mut rest = done..outline.all().end;
            self.mid_phases[0].cull(outline, &mut rest, &mut near);
            for &corner in near.corners() {
                self.test_first_corner(corner, coord, candidates);
            }
            if done == 0 || !near.edges().is_empty() {
                for other in reach.bricks() {
                    self.test_second([coord, other], (&near, done == 0), cache, candidates);
                }
            }
            if rest.is_empty() {
                return;
            }
            done = rest.start;
        }
    }

    /// Prepares for the voxels `own` of the first body, at `coord`, and `reach` of the second.
    fn aim_mid_phases(&mut self, coord: BrickCoord, own: &VoxelBox, reach: &VoxelBox) {
        let (frame, (middle, half)) = (&self.search.frame, middle_and_half(own));
        let margin = self.search.margin + frame.rim(half.reach());
        self.mid_phases[0].aim(reach, frame.motion_at(frame.place(middle)), margin);
        self.mid_phases[0].start_brick(frame, coord);
        self.mid_phases[1].aim(own, self.back.motion_at(middle), margin);
    }

    /// Tests the second body's edges at `coords[1]` against `firsts`, and perhaps its corners
    /// against the first body's faces.
    fn test_second(
        &mut self,
        coords: [BrickCoord; 2],
        (firsts, corners): (&Near, bool),
        cache: &mut FeatureCache<'_>,
        candidates: &mut Candidates,
    ) {
        let (outline, edges) = (
            cache.of(self.versioned(1), coords[1]),
            !firsts.edges().is_empty(),
        );
        let mut rest = match (edges, corners) {
            (true, true) => outline.all(),
            (true, false) => outline.edges(),
            (false, _) => outline.corners(),
        };
        if rest.is_empty() {
            return;
        }
        self.mid_phases[1].start_brick(self.back, coords[1]);
        let mut near = Near::NONE;
        while !rest.is_empty() {
            self.mid_phases[1].cull(outline, &mut rest, &mut near);
            for &corner in near.corners() {
                self.test_second_corner(corner, coords[1], candidates);
            }
            if !near.edges().is_empty() {
                self.test_edges(coords, [firsts, &near], candidates);
            }
        }
    }

    fn test_edges(
        &mut self,
        coords: [BrickCoord; 2],
        near: [&Near; 2],
        candidates: &mut Candidates,
    ) {
        let (search, mut partners) = (self.search, [0; BATCH]);
        self.mid_phases[0].pair(&search.frame, (coords, search.margin), near, &mut partners);
        for (&second, &partners) in near[1].edges().iter().zip(&partners) {
            for first in ones(partners) {
                let edges = [near[0].edges()[first], second];
                candidates.extend(self.crossings.test(search, edges, coords));
            }
        }
    }

    fn test_first_corner(
        &mut self,
        corner: Feature,
        coord: BrickCoord,
        candidates: &mut Candidates,
    ) {
        let frame = &self.search.frame;
        let corner = Corner::new(corner, coord, frame);
        self.stuck |= corner.probe(&mut self.cells[1], self.search.margin, &mut |touch| {
            let normal = outward(touch.face, V::along(touch.face.axis(), UNIT));
            candidates.add(Candidate::new(
                corner.point,
                normal,
                touch.separation,
                frame,
                [corner.voxel, touch.voxel],
            ));
        });
    }

    fn test_second_corner(
        &mut self,
        corner: Feature,
        coord: BrickCoord,
        candidates: &mut Candidates,
    ) {
        let (frame, corner) = (&self.search.frame, Corner::new(corner, coord, self.back));
        self.stuck |= corner.probe(&mut self.cells[0], self.search.margin, &mut |touch| {
            let normal = -outward(touch.face, frame.rotation.column(touch.face.axis()));
            let on_face = corner.own_point + normal.scaled(touch.separation);
            candidates.add(Candidate::new(
                on_face,
                normal,
                touch.separation,
                frame,
                [touch.voxel, corner.voxel],
            ));
        });
    }
}

/// The normal of `face`, given its axis.
#[inline]
fn outward(face: Face, axis: V) -> V {
    if face.is_positive() { axis } else { -axis }
}
