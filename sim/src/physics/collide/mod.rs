//! Contact points between two voxel bodies, or a body and the ground.
//!
//! Two polyhedra touch where a corner of one meets a face of the other, or two edges cross. Only
//! exposed faces and convex edges count, so the seams between voxels, bricks and shapes never catch.

mod buried;
mod candidates;
mod cells;
mod corner;
mod crossing;
mod features;
mod frame;
mod outline;

use rubblestep_core::store::{Slice, Slot, sort_by_key};
use rubblestep_core::{BodyRef, BrickCoord, BrickMask, Kernel, Limits, VoxelBox};

pub(crate) use frame::{Placement, Sweep, bounded, voxels_between};

use super::Pools;
use super::int::{UNIT, V};
use super::pairs::{GROUND, Point, Stance};
use candidates::{Candidate, Candidates};
use cells::Cells;
use corner::Corner;
use crossing::{Crossings, MovedEdge};
use features::Edge;
use frame::Frame;
use outline::{Outlines, Sieve, Versioned};

/// The first body's edges are tested against the second's this many at a time.
const EDGE_BATCH: u32 = 64;

/// What to look for. All geometry is worked out in the second body's grid.
pub(super) struct Search<'k> {
    pub kernel: &'k Kernel<'k>,
    pub first: BodyRef<'k>,
    /// None for the ground.
    pub second: Option<BodyRef<'k>>,
    pub versions: [u64; 2],
    /// The first body, and its motion during the tick, as seen from the second.
    pub frame: Frame,
    /// The most that any point of the first body moves against the second.
    pub travel: i64,
    /// No point of the first body is farther from the middle of its box.
    pub radius: i64,
    pub margin: i64,
    /// They may overlap in ways that leave no contacts, so it is worth looking inside.
    pub doubtful: bool,
    pub buried: bool,
    /// Whether the world has a ground, which a buried body must not escape through.
    pub ground: bool,
    /// Whether the first body is the one that an overlap moves more.
    pub first_yields: bool,
}

impl<'k> Search<'k> {
    pub fn new(
        kernel: &'k Kernel<'k>,
        pools: &Pools<'_>,
        [first, second]: [Slot; 2],
        placement: &Placement,
        sweeps: [&Sweep; 2],
    ) -> Self {
        let versions = [first, second].map(|body| pools.versions[body]);
        let first = kernel.body_at(first);
        let (frame, (middle, half)) = (
            placement.frame(sweeps),
            frame::middle_and_half(&first.bounds()),
        );
        let radius = half.reach();
        Self {
            kernel,
            first,
            versions,
            second: (second != GROUND).then(|| kernel.body_at(second)),
            travel: frame.motion_at(frame.place(middle)).reach() + frame.rim(radius),
            frame,
            radius,
            margin: super::tuning::MARGIN,
            doubtful: false,
            buried: false,
            ground: false,
            first_yields: true,
        }
    }

    /// The most that any point of the first body has moved from one stance to the other.
    pub fn drift(&self, then: &Stance, now: &Stance) -> i64 {
        let turned: i64 = (0..4)
            .map(|n| (i64::from(now.rotation[n]) - i64::from(then.rotation[n])).abs())
            .sum();
        let moved = V::from_stored(now.position) - V::from_stored(then.position);
        moved.reach() + ((turned.min(UNIT) * self.radius) >> 29)
    }
}

pub(super) struct Outcome {
    pub points: usize,
    /// Whether their boxes are close enough for the search to have cost something.
    pub near: bool,
    pub buried: bool,
}

rubblestep_core::carved! {
    pub(super) struct Collider<'a>(limits: &Limits) {
        /// The first body's bricks that may touch the second.
        bricks: Slice<'a, BrickCoord> = (limits.bricks),
        edges: Slice<'a, MovedEdge> = (EDGE_BATCH),
        candidates: Candidates<'a> = (),
        outlines: Outlines<'a> = (limits),
        ..
        bricks_len: usize,
    }
}

impl Collider<'_> {
    /// Finds the contacts, and keeps them until the next search.
    pub fn collide(&mut self, search: &Search<'_>) -> Outcome {
        self.candidates.clear();
        let (near, buried) = match search.second {
            None => (self.collide_with_ground(search), false),
            Some(second) => self.collide_bodies(search, second),
        };
        Outcome {
            points: self.candidates.count(),
            near,
            buried,
        }
    }

    /// The best of the contacts that were found, with the impulses of the `old` ones near them.
    pub fn points<'p>(
        &mut self,
        search: &Search<'_>,
        old: impl Iterator<Item = &'p Point>,
    ) -> &[Point] {
        self.candidates.finish(search, old)
    }

    /// The share of the motion after which the first of the contacts would be `depth` deep, with
    /// 30 places. Contacts that the motion overruns by less than twice that are not counted.
    pub fn share_until(&self, depth: i64) -> i64 {
        let overrun = |found: &&Candidate| {
            found.separation > -depth && found.approach > found.separation + 2 * depth
        };
        let shares = self.candidates.all().iter().filter(overrun);
        shares
            .map(|found| (found.separation + depth) * UNIT / found.approach)
            .min()
            .unwrap_or(UNIT)
    }

    /// Lists the first body's bricks in `area` that `near` accepts, in a defined order.
    fn list_bricks(
        &mut self,
        body: BodyRef<'_>,
        area: &VoxelBox,
        near: impl Fn(BrickCoord) -> bool,
    ) {
        self.bricks_len = 0;
        for coord in body
            .bricks_in(area)
            .filter(|&coord| near(coord) && body.bricks_at(coord).next().is_some())
        {
            self.bricks[self.bricks_len] = coord;
            self.bricks_len += 1;
        }
        sort_by_key(&mut self.bricks[..self.bricks_len], |coord| coord);
    }

    fn collide_with_ground(&mut self, search: &Search<'_>) -> bool {
        let Search {
            first,
            frame,
            margin,
            ..
        } = search;
        let reaches = |area: &VoxelBox| frame.lowest(area) <= *margin;
        if !reaches(&first.bounds()) {
            return false;
        }
        self.list_bricks(*first, &first.bounds(), |coord| {
            reaches(&VoxelBox::of_brick(coord))
        });
        let own = Versioned {
            body: *first,
            version: search.versions[0],
        };
        for &coord in &self.bricks[..self.bricks_len] {
            for edge in self
                .outlines
                .of(own, coord)
                .iter()
                .filter(|edge| edge.axis() == 2)
            {
                for corner in Corner::ends_of(&edge.in_brick(coord), frame) {
                    self.candidates.extend(corner.against_ground(search));
                }
            }
        }
        true
    }

    fn collide_bodies(&mut self, search: &Search<'_>, second: BodyRef<'_>) -> (bool, bool) {
        let Search {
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
        self.list_bricks(*first, &area, |_| true);
        let mut meeting = Meeting {
            search,
            back,
            cells: [Cells::new(*first), Cells::new(second)],
            sieves: [Sieve::new(frame), Sieve::new(&back)],
            crossings: Crossings::default(),
            stuck: false,
        };
        for index in 0..self.bricks_len {
            if index == 0 || self.bricks[index] != self.bricks[index - 1] {
                self.collide_brick(&mut meeting, self.bricks[index], &area);
            }
        }
        let suspect =
            meeting.stuck || search.buried || search.doubtful || self.candidates.are_at_odds();
        (
            true,
            suspect
                && buried::dig_out(
                    &mut meeting,
                    &self.bricks[..self.bricks_len],
                    &mut self.outlines,
                    &mut self.candidates,
                ),
        )
    }

    fn collide_brick(&mut self, meeting: &mut Meeting<'_>, coord: BrickCoord, area: &VoxelBox) {
        let Search {
            first,
            frame,
            margin,
            ..
        } = meeting.search;
        let second = meeting.cells[1].body;
        let clipped = first.colliding_at(coord) & BrickMask::of_box(area, coord);
        if clipped.is_empty() {
            return;
        }
        let own = clipped.bounds(coord);
        let reach = solid_within(second, &frame.cover(&own, *margin));
        if reach.is_empty() {
            return;
        }
        meeting.aim_sieves(coord, &own, &reach);
        let mut done = 0;
        loop {
            let (outline, mut len) = (self.outlines.of(meeting.versioned(0), coord), 0);
            let (corners_wanted, total) = (done == 0, outline.len());
            for &edge in &outline[done..] {
                done += 1;
                if meeting.sieves[0].passes(edge) {
                    let edge = edge.in_brick(coord);
                    if edge.axis == 2 {
                        meeting.test_first_corners(&edge, &mut self.candidates);
                    }
                    self.edges[len] = MovedEdge::new(&edge, frame);
                    len += 1;
                    if len == self.edges.len() {
                        break;
                    }
                }
            }
            meeting.test_second(
                &reach,
                (&self.edges[..len], corners_wanted),
                &mut self.outlines,
                &mut self.candidates,
            );
            if done == total {
                return;
            }
        }
    }
}

/// The box round the voxels of `body` in `area`.
fn solid_within(body: BodyRef<'_>, area: &VoxelBox) -> VoxelBox {
    let area = area.intersection(&body.bounds());
    area.bricks().fold(VoxelBox::default(), |around, coord| {
        let solid = body.solid_at(coord) & BrickMask::of_box(&area, coord);
        if solid.is_empty() {
            around
        } else {
            around.union(&solid.bounds(coord))
        }
    })
}

/// Two bodies while they are searched.
struct Meeting<'k> {
    search: &'k Search<'k>,
    /// The second body as seen from the first.
    back: Frame,
    cells: [Cells<'k>; 2],
    /// For each body's edges.
    sieves: [Sieve; 2],
    crossings: Crossings,
    /// A corner was found inside the other body with no face near.
    stuck: bool,
}

impl<'k> Meeting<'k> {
    fn versioned(&self, side: usize) -> Versioned<'k> {
        Versioned {
            body: self.cells[side].body,
            version: self.search.versions[side],
        }
    }

    /// Prepares for the voxels `own` of the first body, at `coord`, and `reach` of the second.
    fn aim_sieves(&mut self, coord: BrickCoord, own: &VoxelBox, reach: &VoxelBox) {
        let (frame, (middle, half)) = (&self.search.frame, frame::middle_and_half(own));
        let margin = self.search.margin + frame.rim(half.reach());
        self.sieves[0].aim(reach, frame.motion_at(frame.place(middle)), margin);
        self.sieves[0].start_brick(frame, coord);
        self.sieves[1].aim(own, self.back.motion_at(middle), margin);
    }

    fn test_first_corners(&mut self, edge: &Edge, candidates: &mut Candidates<'_>) {
        let frame = &self.search.frame;
        for corner in Corner::ends_of(edge, frame) {
            self.stuck |= corner.probe(&mut self.cells[1], self.search.margin, &mut |touch| {
                let normal = V::along(
                    touch.face.axis(),
                    if touch.face.is_positive() {
                        UNIT
                    } else {
                        -UNIT
                    },
                );
                candidates.add(Candidate::new(
                    corner.point,
                    normal,
                    touch.separation,
                    frame,
                    [corner.voxel, touch.voxel],
                ));
            });
        }
    }

    /// Tests the second body's edges in `reach` against `edges`, and perhaps its corners against
    /// the first body's faces.
    fn test_second(
        &mut self,
        reach: &VoxelBox,
        (edges, corners): (&[MovedEdge], bool),
        outlines: &mut Outlines<'_>,
        candidates: &mut Candidates<'_>,
    ) {
        for coord in reach.bricks() {
            self.sieves[1].start_brick(&self.back, coord);
            for &edge in outlines.of(self.versioned(1), coord) {
                if self.sieves[1].passes(edge) {
                    let edge = edge.in_brick(coord);
                    if corners && edge.axis == 2 {
                        self.test_second_corners(&edge, candidates);
                    }
                    self.crossings.test(self.search, edges, &edge, candidates);
                }
            }
        }
    }

    fn test_second_corners(&mut self, edge: &Edge, candidates: &mut Candidates<'_>) {
        let frame = &self.search.frame;
        for corner in Corner::ends_of(edge, &self.back) {
            self.stuck |= corner.probe(&mut self.cells[0], self.search.margin, &mut |touch| {
                let outward = frame.rotation.column(touch.face.axis());
                let normal = if touch.face.is_positive() {
                    -outward
                } else {
                    outward
                };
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
}
