//! Collides two bodies, brick by brick.

use rubblestep_core::{BrickCoord, Face, VoxelBox};

use super::CollideQuery;
use super::brick_boxes::BrickBoxes;
use super::candidates::{Candidate, Candidates};
use super::cells::VoxelLookup;
use super::corner::Corner;
use super::crossing::Crossings;
use super::feature_cache::FeatureCache;
use super::features::Feature;
use super::frame::{RelativeFrame, middle_and_half};
use super::mid_phase::{MidPhase, Near, ones};
use crate::physics::int::{UNIT, V};

pub(super) struct BodyPair<'k> {
    pub search: &'k CollideQuery<'k>,
    /// The second body as seen from the first.
    pub back: &'k RelativeFrame,
    pub boxes: &'k [BrickBoxes<'k>; 2],
    /// For each body's features.
    pub mid_phases: [MidPhase; 2],
    crossings: Crossings,
    /// A corner was found inside the other body with no face near.
    pub stuck: bool,
    /// Some bricks' boxes were near each other.
    pub has_met: bool,
}

impl<'k> BodyPair<'k> {
    #[inline]
    pub fn new(
        search: &'k CollideQuery<'k>,
        boxes: &'k [BrickBoxes<'k>; 2],
        back: &'k RelativeFrame,
    ) -> Self {
        Self {
            search,
            back,
            boxes,
            mid_phases: [
                MidPhase::new(&search.frame, search.simd),
                MidPhase::new(back, search.simd),
            ],
            crossings: Crossings::default(),
            stuck: false,
            has_met: false,
        }
    }

    /// Adds the contacts of the first body's voxels `own`, of its brick at `coord`.
    #[inline]
    pub fn search_brick(
        &mut self,
        (coord, mut own): (BrickCoord, VoxelBox),
        cache: &mut FeatureCache<'_>,
        candidates: &mut Candidates,
    ) {
        let (frame, margin) = (&self.search.frame, self.search.margin);
        let reach = self.boxes[1].around(&frame.cover(&own, margin));
        if reach.is_empty() {
            return;
        }
        if !self.boxes[1].is_one_brick {
            own = self.back.cover_among(&reach, &own, margin);
        }
        if !own.is_empty() {
            self.test_features(coord, [own, reach], cache, candidates);
        }
    }

    /// Tests the first body's features at `coord`, near its voxels `own`, and the second's in `reach`.
    #[inline(never)]
    fn test_features(
        &mut self,
        coord: BrickCoord,
        [own, reach]: [VoxelBox; 2],
        cache: &mut FeatureCache<'_>,
        candidates: &mut Candidates,
    ) {
        self.has_met = true;
        self.aim_mid_phases(coord, &own, &reach);
        let [firsts, seconds] = self.boxes;
        let (mut near, mut done) = (Near::NONE, 0);
        loop {
            let brick = cache.load(firsts.own, coord);
            let outline = cache.features(&brick);
            let mut rest = done..outline.all().end;
            self.mid_phases[0].cull(outline, &mut rest, &mut near);
            let mut cells = VoxelLookup::new(seconds, cache);
            for &corner in near.corners() {
                self.test_first_corner((corner, coord), &mut cells, candidates);
            }
            if done == 0 || !near.edges().is_empty() {
                seconds.visit(&reach, |other, part| {
                    self.test_second(
                        ([coord, other], &part),
                        (&near, done == 0),
                        cache,
                        candidates,
                    );
                });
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
        self.mid_phases[0].start_brick(frame, coord, own);
        self.mid_phases[1].aim(own, self.back.motion_at(middle), margin);
    }

    /// Tests the second body's edges in `part` of its brick at `coords[1]` against `firsts`, and
    /// perhaps its corners against the first body's faces.
    fn test_second(
        &mut self,
        (coords, part): ([BrickCoord; 2], &VoxelBox),
        (firsts, corners): (&Near, bool),
        cache: &mut FeatureCache<'_>,
        candidates: &mut Candidates,
    ) {
        let brick = cache.load(self.boxes[1].own, coords[1]);
        let (outline, edges) = (cache.features(&brick), !firsts.edges().is_empty());
        let mut rest = match (edges, corners) {
            (true, true) => outline.all(),
            (true, false) => outline.edges(),
            (false, _) => outline.corners(),
        };
        if rest.is_empty() {
            return;
        }
        self.mid_phases[1].start_brick(self.back, coords[1], part);
        let (mut near, mut cells) = (Near::NONE, VoxelLookup::new(&self.boxes[0], cache));
        while !rest.is_empty() {
            self.mid_phases[1].cull(outline, &mut rest, &mut near);
            for &corner in near.corners() {
                self.test_second_corner((corner, coords[1]), &mut cells, candidates);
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
        let (search, mut partners) = (self.search, [0; 16]);
        for seconds in near[1].edges().chunks(partners.len()) {
            let place = (coords, search.margin);
            self.mid_phases[0].pair(&search.frame, place, (near[0], seconds), &mut partners);
            for (&second, &partners) in seconds.iter().zip(&partners) {
                for first in ones(partners) {
                    let edges = [near[0].edges()[first], second];
                    candidates.extend(self.crossings.test(search, edges, coords));
                }
            }
        }
    }

    fn test_first_corner(
        &mut self,
        (corner, coord): (Feature, BrickCoord),
        cells: &mut VoxelLookup<'_>,
        candidates: &mut Candidates,
    ) {
        let frame = &self.search.frame;
        let corner = Corner::new(corner, coord, frame);
        self.stuck |= corner.probe(cells, self.search.margin, &mut |touch| {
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
        (corner, coord): (Feature, BrickCoord),
        cells: &mut VoxelLookup<'_>,
        candidates: &mut Candidates,
    ) {
        let (frame, corner) = (&self.search.frame, Corner::new(corner, coord, self.back));
        self.stuck |= corner.probe(cells, self.search.margin, &mut |touch| {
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
