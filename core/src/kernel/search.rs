//! Which voxels of a body hold together: walks from brick to brick, flooding each 64 voxels at a
//! time. The scratch space has a place for every brick, so a walk never runs out.

use core::slice::{from_mut, from_ref};

use super::{State, Vicinity};
use crate::store::{NO_SLOT, Slice, Slot, sort_by_key};
use crate::voxel::PairMask;
use crate::voxel::layers::whole_pairs;
use crate::{BrickCoord, BrickMask, Error, Face, Limits, Resource, Voxel, VoxelBox};

/// Ends the queue; [`NO_SLOT`] marks a brick that is not in it.
const QUEUE_END: Slot = Slot::MAX;
/// Down first, since that is where anchors mostly are.
const FACES: [Face; 6] = [
    Face::NegZ,
    Face::NegX,
    Face::PosX,
    Face::NegY,
    Face::PosY,
    Face::PosZ,
];

/// Written out where there is flash for it, so that each face's shifts are constants.
#[inline(always)]
fn each_face(mut visit: impl FnMut(Face)) {
    if cfg!(small_cpu) {
        for face in FACES {
            visit(face);
        }
    } else {
        visit(FACES[0]);
        visit(FACES[1]);
        visit(FACES[2]);
        visit(FACES[3]);
        visit(FACES[4]);
        visit(FACES[5]);
    }
}

/// The places that `voxels` at `coord` border on, each with the face that leads there.
#[inline(always)]
fn each_place_around(
    coord: BrickCoord,
    voxels: &BrickMask,
    mut visit: impl FnMut(BrickCoord, Face),
) {
    let reached = voxels.faces_reached();
    each_face(
        #[cfg_attr(not(small_cpu), inline(always))]
        |face| {
            if let Some(next) = coord
                .neighbour(face)
                .filter(|_| reached >> face as u8 & 1 != 0)
            {
                visit(next, face);
            }
        },
    );
}

/// When a walk may stop early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FloodLimit {
    /// Never.
    Whole,
    /// At an anchor, or at what an earlier walk of this round marked. It dives for the ground.
    ToAnchor,
    /// At what an earlier walk of this round marked, or after that many bricks. It spreads evenly.
    Within(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FloodEnd {
    /// It reached an anchor or earlier marks.
    Met,
    /// It found the whole part, which is now [`Search::part`].
    Closed,
    /// It gave up.
    TooLong,
}

crate::carved! {
    pub(crate) struct Search<'a>(limits: &Limits) {
        /// What the walk named by `stamps` reached in each brick.
        marks: Slice<'a, PairMask> = (limits.bricks.saturating_add(1)),
        stamps: Slice<'a, u16> = (limits.bricks.saturating_add(1)),
        queued_next: Slice<'a, Slot> = (limits.bricks.saturating_add(1)),
        /// The bricks that have the latest stamp.
        touched: Slice<'a, Slot> = (limits.bricks),
        /// Where walks must start after a cut: bricks, and their voxels that lost a neighbour.
        seed_bricks: Slice<'a, Slot> = (limits.hit_bricks),
        seed_voxels: Slice<'a, PairMask> = (limits.hit_bricks),
        /// The numbers of the bodies that a hit may reach.
        pub targets: Slice<'a, u32> = (limits.bodies),
        ..
        stamp: u16,
        /// Walks with a later stamp belong to this round.
        round: u16,
        touched_len: usize,
        seeds_len: usize,
        queue_first: Slot,
        queue_last: Slot,
    }
}

impl Search<'_> {
    /// Makes the marks of earlier walks count for nothing.
    pub fn start_round(&mut self) {
        self.round = self.stamp;
    }

    /// Starts a new, empty part.
    pub fn start_part(&mut self) {
        if self.stamp == u16::MAX {
            // Only the present round's marks still matter. They all become stamp 1.
            let round = self.round;
            self.stamps
                .iter_mut()
                .for_each(|stamp| *stamp = (*stamp > round).into());
            (self.stamp, self.round) = (1, 0);
        }
        self.stamp += 1;
        self.touched_len = 0;
    }

    /// Makes the part the bricks of `body` in `area` that `near` accepts, in the order of
    /// their places. It looks at the area or at the body, whichever is smaller.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn gather(
        &mut self,
        state: &State<'_>,
        body: Slot,
        area: &VoxelBox,
        near: &dyn Fn(BrickCoord) -> bool,
    ) {
        let bulk = &state.bulks[body];
        let area = area.intersection(&bulk.extent.bounds);
        self.start_part();
        if area.bricks().len() as u64 <= 4 * u64::from(bulk.bricks) {
            let number = state.bodies[body].id.number;
            let is_sole = cfg!(not(small_cpu)) && !state.has_several_shapes(body);
            for coord in area.bricks().filter(|&coord| near(coord)) {
                if is_sole {
                    state
                        .bricks_at(number, coord)
                        .take(1)
                        .for_each(|brick| _ = self.touch(brick));
                } else {
                    for brick in state.ordered_bricks_at(number, coord) {
                        self.touch(brick);
                    }
                }
            }
            return;
        }
        for brick in state.bricks_of_body(body) {
            let coord = state.bricks[brick].coord;
            if !area.intersection(&VoxelBox::of_brick(coord)).is_empty() && near(coord) {
                self.touch(brick);
            }
        }
        self.sort_part(&|brick| state.place_order(brick));
    }

    /// Makes the part all that is joined to `voxel` in the body with `number`.
    pub fn walk_whole(
        &mut self,
        state: &State<'_>,
        number: u32,
        voxel: Voxel,
    ) -> Result<(), Error> {
        let (body, brick) = (state.body_slot(number)?, state.brick_holding(number, voxel));
        let start = (
            brick.ok_or(Error::Invalid("voxel"))?,
            &BrickMask::of_voxel(voxel),
        );
        self.walk(state, body, start, FloodLimit::Whole);
        Ok(())
    }

    /// The same, but only through the voxels of each brick that are `allowed`. Marks are of pairs
    /// of voxels, so a pair is passed over unless all of it that is solid is allowed.
    pub fn walk_among(
        &mut self,
        state: &State<'_>,
        (number, voxel): (u32, Voxel),
        allowed: &dyn Fn(Slot) -> BrickMask,
    ) {
        let allowed = |brick: Slot| whole_pairs(&state.bricks[brick].solid, &allowed(brick));
        self.start_part();
        if let Some(brick) = state.brick_holding(number, voxel) {
            self.touch(brick)
                .add(&(BrickMask::of_voxel(voxel) & allowed(brick)));
            self.enqueue(brick, false);
        }
        while let Some(brick) = self.dequeue() {
            let voxels = self.part_voxels(state, brick).flooded(&allowed(brick));
            self.touch(brick).add(&voxels);
            let coord = state.bricks[brick].coord;
            let around = FACES.map(|face| Some((coord.neighbour(face)?, face)));
            let around = around
                .into_iter()
                .flatten()
                .map(|(place, face)| (place, voxels.spilled(face)));
            for (place, entering) in around.chain([(coord, voxels.dilated())]) {
                for other in state.ordered_bricks_at(number, place) {
                    let new =
                        entering & state.bricks[other].solid & !self.part_voxels(state, other);
                    let new = if new.is_empty() {
                        new
                    } else {
                        new & allowed(other)
                    };
                    if !new.is_empty() {
                        self.touch(other).add(&new);
                        self.enqueue(other, false);
                    }
                }
            }
        }
    }

    /// Adds a brick to the part, with no voxels unless it is in it already.
    #[inline]
    pub fn touch(&mut self, brick: Slot) -> &mut PairMask {
        let index = brick as usize;
        if self.stamps[index] != self.stamp {
            self.stamps[index] = self.stamp;
            self.marks[index] = PairMask::default();
            self.touched[self.touched_len] = brick;
            self.touched_len += 1;
        }
        &mut self.marks[index]
    }

    /// The bricks of the part.
    #[inline]
    pub fn part(&self) -> &[Slot] {
        &self.touched[..self.touched_len]
    }

    pub fn sort_part(&mut self, order: &dyn Fn(Slot) -> u64) {
        sort_by_key(&mut self.touched[..self.touched_len], order);
    }

    /// The voxels of `brick` that are in the part.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline)]
    pub fn part_voxels(&self, state: &State<'_>, brick: Slot) -> BrickMask {
        if self.stamps[brick as usize] != self.stamp {
            return BrickMask::EMPTY;
        }
        self.marks[brick as usize].within(&state.bricks[brick].solid)
    }

    pub fn part_size(&self, state: &State<'_>) -> u64 {
        self.part()
            .iter()
            .map(|&brick| u64::from(self.part_voxels(state, brick).count()))
            .sum()
    }

    /// The voxels of `brick` that are joined to what a walk of this round marked.
    pub fn settled_voxels(&mut self, state: &State<'_>, brick: Slot) -> BrickMask {
        if self.stamps[brick as usize] > self.round {
            self.flood(state, brick)
        } else {
            BrickMask::EMPTY
        }
    }

    /// Adds to the part every voxel of `body` that touches `voxels` at `coord`, but for those of
    /// the shape with the number `except`.
    #[cfg_attr(small_cpu, inline(never))]
    pub fn touch_around(
        &mut self,
        state: &State<'_>,
        (body, except): (u32, u32),
        coord: BrickCoord,
        voxels: &BrickMask,
    ) {
        self.touch_at(state, (body, except), coord, &voxels.dilated());
        each_place_around(
            coord,
            voxels,
            #[cfg_attr(not(small_cpu), inline(always))]
            |next, face| {
                self.touch_at(state, (body, except), next, &voxels.spilled(face));
            },
        );
    }

    /// The same where `vicinity` holds all bricks that `voxels` can touch.
    #[inline(always)]
    pub fn touch_within(
        &mut self,
        state: &State<'_>,
        vicinity: &Vicinity,
        coord: BrickCoord,
        voxels: &BrickMask,
    ) {
        self.touch_solid(state, vicinity.brick_at(state, coord), &voxels.dilated());
        each_place_around(
            coord,
            voxels,
            #[inline(always)]
            |next, face| {
                self.touch_solid(state, vicinity.brick_at(state, next), &voxels.spilled(face));
            },
        );
    }

    #[cfg_attr(not(small_cpu), inline(always))]
    fn touch_at(
        &mut self,
        state: &State<'_>,
        (body, except): (u32, u32),
        coord: BrickCoord,
        voxels: &BrickMask,
    ) {
        for brick in state.bricks_at(body, coord) {
            if state.bricks[brick].shape != except {
                self.touch_solid(state, brick, voxels);
            }
        }
    }

    #[inline(always)]
    fn touch_solid(&mut self, state: &State<'_>, brick: Slot, voxels: &BrickMask) {
        let touching = *voxels & state.bricks[brick].solid;
        if !touching.is_empty() {
            self.touch(brick).add(&touching);
        }
    }

    pub fn check_seed_room(&self) -> Result<(), Error> {
        let fits = self.touched_len <= self.seed_bricks.len();
        fits.then_some(()).ok_or(Error::Full(Resource::HitBricks))
    }

    /// Makes what is left of the part into the seeds, in a defined order.
    pub fn keep_part_as_seeds(&mut self, state: &State<'_>) {
        self.seeds_len = 0;
        for index in 0..self.touched_len {
            let brick = self.touched[index];
            if !self.part_voxels(state, brick).is_empty() {
                self.seed_bricks[self.seeds_len] = brick;
                self.seeds_len += 1;
            }
        }
        let bricks = &mut self.seed_bricks[..self.seeds_len];
        let order: &dyn Fn(Slot) -> u64 = &|brick| state.place_order(brick);
        sort_by_key(bricks, order);
        for (voxels, &brick) in self.seed_voxels.iter_mut().zip(&*bricks) {
            // An assignment would link `memmove`, which takes 700 bytes of a small board's flash.
            from_mut(voxels).copy_from_slice(from_ref(&self.marks[brick as usize]));
        }
    }

    /// A brick with seeds, and those of them that are still in `body`.
    pub fn seed(&self, state: &State<'_>, body: u32, index: usize) -> Option<(Slot, BrickMask)> {
        let brick = *self.seed_bricks[..self.seeds_len].get(index)?;
        let record = &state.bricks[brick];
        let solid = if record.body == body {
            &record.solid
        } else {
            &BrickMask::EMPTY
        };
        Some((brick, self.seed_voxels[index].within(solid)))
    }

    /// Goes past the bricks with seeds, from `index` on, that are in one piece and lean on what a walk
    /// of this round marked, and marks them too. A walk from them would only have met those marks.
    pub fn skip_held_seeds(&mut self, state: &State<'_>, body: u32, mut index: usize) -> usize {
        while let Some(&brick) = self.seed_bricks[..self.seeds_len].get(index) {
            let record = &state.bricks[brick];
            if record.body != body || self.stamp <= self.round {
                break;
            }
            // The seeds are in order, so these neighbours have had their turn.
            let held = self.marks_among(brick, &record.solid)
                || self.leans_on_marks(state, brick, Face::NegZ)
                || self.leans_on_marks(state, brick, Face::NegY)
                || self.leans_on_marks(state, brick, Face::NegX);
            if !(held && record.solid.is_plainly_whole()) {
                break;
            }
            (self.stamps[brick as usize], self.marks[brick as usize]) =
                (self.stamp, PairMask::FULL);
            index += 1;
        }
        index
    }

    #[inline(always)]
    fn marks_among(&self, brick: Slot, voxels: &BrickMask) -> bool {
        self.stamps[brick as usize] > self.round
            && !self.marks[brick as usize].within(voxels).is_empty()
    }

    #[inline(always)]
    fn leans_on_marks(&self, state: &State<'_>, brick: Slot, face: Face) -> bool {
        let record = &state.bricks[brick];
        let Some(place) = record.coord.neighbour(face) else {
            return false;
        };
        for other in state.bricks_at(record.body, place) {
            if self.marks_among(
                other,
                &(record.solid.spilled(face) & state.bricks[other].solid),
            ) {
                return true;
            }
        }
        false
    }

    /// Finds the part of the body in slot `body` that holds `start` of `brick`.
    pub fn walk(
        &mut self,
        state: &State<'_>,
        body: Slot,
        (brick, start): (Slot, &BrickMask),
        walk: FloodLimit,
    ) -> FloodEnd {
        self.start_part();
        self.touch(brick).add(start);
        let overlapping = state.has_several_shapes(body);
        let mut next = Some(brick);
        let outcome = loop {
            let Some(brick) = next.take().or_else(|| self.dequeue()) else {
                break FloodEnd::Closed;
            };
            let voxels = self.flood(state, brick);
            let met = (walk == FloodLimit::ToAnchor && state.is_anchored(body, brick, &voxels))
                || self.spread(state, brick, &voxels, (walk, overlapping), &mut next);
            if met {
                break FloodEnd::Met;
            }
            if matches!(walk, FloodLimit::Within(most) if self.touched_len > most as usize) {
                break FloodEnd::TooLong;
            }
        };
        while self.dequeue().is_some() {}
        outcome
    }

    #[inline]
    fn flood(&mut self, state: &State<'_>, brick: Slot) -> BrickMask {
        let (solid, marks) = (&state.bricks[brick].solid, &mut self.marks[brick as usize]);
        let marked = marks.within(solid);
        if marked == *solid {
            return marked;
        }
        let voxels = marked.flooded(solid);
        marks.add(&voxels);
        voxels
    }

    /// Passes from `voxels` of `brick` into the bricks around, and says whether it met older marks.
    /// The brick to dive into comes back in `dive`.
    fn spread(
        &mut self,
        state: &State<'_>,
        brick: Slot,
        voxels: &BrickMask,
        (walk, overlapping): (FloodLimit, bool),
        dive: &mut Option<Slot>,
    ) -> bool {
        let (body, coord) = (state.bricks[brick].body, state.bricks[brick].coord);
        let reached = voxels.faces_reached();
        let across = FACES
            .into_iter()
            .filter(|&face| reached >> face as u8 & 1 != 0)
            .map(Some);
        for face in across.chain(overlapping.then_some(None)) {
            let Some(place) = face.map_or(Some(coord), |face| coord.neighbour(face)) else {
                continue;
            };
            for other in state.ordered_bricks_at(body, place) {
                let solid = &state.bricks[other].solid;
                let entering =
                    face.map_or_else(|| voxels.dilated(), |face| voxels.spilled(face)) & *solid;
                let stamp = self.stamps[other as usize];
                if stamp > self.round || stamp == self.stamp {
                    let known = self.marks[other as usize].within(solid) & entering;
                    if stamp == self.stamp && known == entering {
                        continue;
                    }
                    if stamp != self.stamp && walk != FloodLimit::Whole && !known.is_empty() {
                        return true;
                    }
                }
                if entering.is_empty() {
                    continue;
                }
                self.touch(other).add(&entering);
                match (walk, face) {
                    (FloodLimit::ToAnchor, Some(Face::NegZ)) if dive.is_none() => {
                        *dive = Some(other)
                    }
                    _ => self.enqueue(
                        other,
                        walk == FloodLimit::ToAnchor && face != Some(Face::PosZ),
                    ),
                }
            }
        }
        false
    }

    #[inline]
    fn enqueue(&mut self, brick: Slot, first: bool) {
        if self.queued_next[brick as usize] != NO_SLOT {
            return;
        }
        if self.queue_first == NO_SLOT {
            self.queued_next[brick as usize] = QUEUE_END;
            (self.queue_first, self.queue_last) = (brick, brick);
        } else if first {
            self.queued_next[brick as usize] = core::mem::replace(&mut self.queue_first, brick);
        } else {
            self.queued_next[brick as usize] = QUEUE_END;
            self.queued_next[core::mem::replace(&mut self.queue_last, brick) as usize] = brick;
        }
    }

    #[inline]
    fn dequeue(&mut self) -> Option<Slot> {
        let brick = Some(self.queue_first).filter(|&first| first != NO_SLOT)?;
        let next = core::mem::replace(&mut self.queued_next[brick as usize], NO_SLOT);
        self.queue_first = if next == QUEUE_END { NO_SLOT } else { next };
        Some(brick)
    }
}

impl State<'_> {
    fn is_anchored(&self, body: Slot, brick: Slot, voxels: &BrickMask) -> bool {
        self.anchors_at(body, self.bricks[brick].coord)
            .any(|anchored| !(anchored & *voxels).is_empty())
    }

    /// The voxels at `coord`, solid or not, that each anchor of `body` holds, if it holds any.
    #[inline(always)]
    pub(crate) fn anchors_at(
        &self,
        body: Slot,
        coord: BrickCoord,
    ) -> impl Iterator<Item = BrickMask> {
        let place = VoxelBox::of_brick(coord);
        self.anchors_of_body
            .iter(body)
            .map(|anchor| &self.anchors[anchor].area)
            .filter(move |area| !area.intersection(&place).is_empty())
            .map(move |area| BrickMask::of_box(area, coord))
    }
}
