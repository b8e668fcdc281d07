//! The bricks that are judged together. What lies beyond them counts as an anchor.

use core::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};

use super::Subject;
use crate::kernel::Search;
use crate::store::{ScratchVec, Slice, bucket_of};
use crate::{BrickCoord, BrickMask, Face, VoxelBox};

/// Beyond a face: nothing that touches, and something that is not in the window.
const NOTHING: u32 = u32::MAX;
const OUTSIDE: u32 = u32::MAX - 1;

/// The bricks of all of a body's shapes at one coordinate.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Place {
    pub coord: BrickCoord,
    /// The place beyond each [`Face`].
    neighbours: [u32; 6],
    /// The next place in its bucket, plus 1.
    next: u32,
    /// Sixteenths of its materials' strength: what it has, and what it would need.
    pub reinforcement: u32,
    pub need: u32,
    /// Its first patch, and how many it has up to and with each layer.
    pub first_patch: u32,
    pub patch_ends: [u16; 8],
}

crate::carved! {
    pub(super) struct Window<'a>(bricks: u32) {
        places: ScratchVec<'a, Place> = (bricks),
        /// The first place of each, plus 1.
        buckets: Slice<'a, u32> = (bricks),
        ..
        /// How many of the places are in it. The rest were left out again.
        len: u32,
        /// Whether a limit kept some of the structure out.
        pub is_partial: bool,
    }
}

impl Window<'_> {
    pub fn capacity(&self) -> u32 {
        self.buckets.len() as u32
    }

    pub fn len(&self) -> u32 {
        self.len
    }

    fn bucket(&self, coord: BrickCoord) -> usize {
        bucket_of(coord.bits().into(), self.capacity() - 1) as usize
    }

    pub fn clear(&mut self) {
        for index in 0..self.places.len() {
            let bucket = self.bucket(self.places[index].coord);
            self.buckets[bucket] = 0;
        }
        self.places.truncate(0);
        (self.len, self.is_partial) = (0, false);
    }

    /// Leaves out the later half of its places.
    pub fn halve(&mut self) {
        (self.len, self.is_partial) = (self.len / 2, true);
    }

    pub fn find(&self, coord: BrickCoord) -> Option<u32> {
        let first = self.buckets[self.bucket(coord)].checked_sub(1);
        let mut chain = core::iter::successors(first, |&place| self[place].next.checked_sub(1));
        chain
            .find(|&place| self[place].coord == coord)
            .filter(|&place| place < self.len)
    }

    /// The place at `coord`, which is added if need be and if there is room.
    pub fn add(&mut self, subject: Subject<'_>, coord: BrickCoord) -> Option<u32> {
        if let Some(place) = self.find(coord) {
            return Some(place);
        }
        if self.len == self.capacity() {
            self.is_partial = true;
            return None;
        }
        let bucket = self.bucket(coord);
        self.len += 1;
        self.places.push(Place {
            coord,
            neighbours: [NOTHING; 6],
            next: core::mem::replace(&mut self.buckets[bucket], self.len),
            reinforcement: subject.state.strengths.reinforcement(subject.number, coord),
            ..Place::zeroed()
        });
        Some(self.len - 1)
    }

    pub fn add_area(&mut self, search: &mut Search<'_>, subject: Subject<'_>, area: &VoxelBox) {
        search.gather(subject.state, subject.slot, area, &|_| true);
        for &brick in search.part() {
            self.add(subject, subject.state.bricks[brick].coord);
        }
    }

    /// Adds what is joined to its places, nearest first, until it has `most`. It does not spread
    /// along the ground, so each building of a town is judged by itself.
    pub fn spread(&mut self, subject: Subject<'_>, most: u32) {
        let mut place = 0;
        while place < self.len {
            let coord = self[place].coord;
            let solid = subject.state.solid_at(subject.number, coord);
            let anchored = solid & subject.anchored(coord);
            let (grounded, reached) = (standing_on(anchored, &solid), solid.faces_reached());
            for face in Face::ALL {
                let is_open = reached >> face as u8 & 1 != 0
                    && self[place].neighbours[face as usize] == NOTHING;
                let Some(next) = coord.neighbour(face).filter(|_| is_open) else {
                    continue;
                };
                let mut other = self.find(next);
                if other.is_none() {
                    let beyond = subject
                        .state
                        .solid_at(subject.number, next)
                        .spilled(face.opposite())
                        & solid;
                    if beyond.is_empty() {
                        continue;
                    }
                    let held = if face.axis() == 2 { anchored } else { grounded };
                    if self.len < most && !(beyond & !held).is_empty() {
                        other = self.add(subject, next);
                    }
                }
                self[place].neighbours[face as usize] = other.unwrap_or(OUTSIDE);
                if let Some(other) = other {
                    self[other].neighbours[face.opposite() as usize] = place;
                }
            }
            place += 1;
        }
    }

    /// The place beyond `face` of `place`, if that is in the window.
    #[inline]
    pub fn neighbour(&self, place: u32, face: Face) -> Option<u32> {
        Some(self[place].neighbours[face as usize]).filter(|&other| other < self.len)
    }

    /// The voxels at `place`, solid or not, that an anchor holds or that touch what is outside.
    pub fn held(&self, subject: Subject<'_>, place: u32) -> BrickMask {
        let Place {
            coord, neighbours, ..
        } = self[place];
        let outward = Face::ALL
            .into_iter()
            .filter(|&face| (self.len..NOTHING).contains(&neighbours[face as usize]));
        outward
            .filter_map(|face| Some((coord.neighbour(face)?, face)))
            .fold(subject.anchored(coord), |held, (next, face)| {
                held | subject
                    .state
                    .solid_at(subject.number, next)
                    .spilled(face.opposite())
            })
    }
}

/// `base`, and the columns of `solid` that stand on it.
fn standing_on(mut base: BrickMask, solid: &BrickMask) -> BrickMask {
    for z in 1..8 {
        base.0[z] |= base.0[z - 1] & solid.0[z];
    }
    base
}

impl Index<u32> for Window<'_> {
    type Output = Place;

    #[inline]
    fn index(&self, place: u32) -> &Place {
        &self.places[place as usize]
    }
}

impl IndexMut<u32> for Window<'_> {
    #[inline]
    fn index_mut(&mut self, place: u32) -> &mut Place {
        &mut self.places[place as usize]
    }
}
