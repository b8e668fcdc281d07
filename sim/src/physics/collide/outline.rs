//! Remembers the edges of bricks, and picks out those that come near another body.
//!
//! This is a pure cache: a brick's edges are the same whether they are remembered or found again.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, bucket_of};
use rubblestep_core::{BodyRef, BrickCoord, Limits, VoxelBox};

use super::features::{MOST_EDGES, PackedEdge, Surface};
use super::frame::Frame;
use crate::physics::int::{LENGTH_PLACES, UNIT_PLACES, V, VOXEL};

/// A body, with a number that no other body has and that changes whenever its voxels do.
#[derive(Clone, Copy)]
pub(crate) struct Versioned<'k> {
    pub body: BodyRef<'k>,
    pub version: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    version: u64,
    /// Counted from the first edge ever stored.
    start: u64,
    coord: BrickCoord,
    len: u32,
}

rubblestep_core::carved! {
    pub(super) struct Outlines<'a>(limits: &Limits) {
        entries: Slice<'a, Entry> = (limits.contacts / 2 + 16),
        edges: Slice<'a, PackedEdge> = (limits.contacts.saturating_mul(8).saturating_add(2 * MOST_EDGES)),
        ..
        /// How many edges had been stored when the buffer was last started afresh.
        lap: u64,
        len: usize,
    }
}

impl Outlines<'_> {
    #[inline]
    pub fn of(
        &mut self,
        Versioned { body, version }: Versioned<'_>,
        coord: BrickCoord,
    ) -> &[PackedEdge] {
        // Bodies of one brick, the commonest, never share an entry while there are enough.
        let last = self.entries.len() as u32 - 1;
        let index = (bucket_of(bytemuck::cast::<_, u32>(coord).into(), last) + body.slot())
            as usize
            % self.entries.len();
        let entry = &self.entries[index];
        if (entry.version, entry.coord) != (version, coord) || entry.start < self.lap {
            self.entries[index] = self.find(body, version, coord);
        }
        let Entry { start, len, .. } = self.entries[index];
        &self.edges[(start - self.lap) as usize..][..len as usize]
    }

    #[inline(never)]
    fn find(&mut self, body: BodyRef<'_>, version: u64, coord: BrickCoord) -> Entry {
        if self.len + MOST_EDGES as usize > self.edges.len() {
            self.lap += core::mem::take(&mut self.len) as u64 + 1;
        }
        let start = self.len;
        if let Some(surface) = Surface::new(body, coord) {
            surface.visit_edges(&mut |edge| {
                self.edges[self.len] = edge;
                self.len += 1;
            });
        }
        Entry {
            version,
            start: self.lap + start as u64,
            coord,
            len: (self.len - start) as u32,
        }
    }
}

/// Binary places in a [`Sieve`], which needs to be quick rather than fine.
const PLACES: u32 = 12;
/// Covers its rounding.
const SLACK: i64 = VOXEL / 128;
/// No point of a brick is farther from its origin along any axis.
const BRICK_REACH: i64 = 15 * VOXEL;

/// Three small numbers side by side in one word, so that one sum or product does for all.
#[inline(always)]
const fn lanes([x, y, z]: [i64; 3]) -> i64 {
    x + (y << 21) + (z << 42)
}

/// Added to each lane, this bit stays set unless the lane is negative.
const NOT_NEGATIVE: i64 = lanes([1 << 19; 3]);

/// Tells which edges of one body come near a box in the other's grid during the tick.
pub(super) struct Sieve {
    /// Each of the first grid's axes in the other's; and only its parts below 0, and above.
    steps: [[i64; 3]; 3],
    corners: [V; 2],
    /// How far the box reaches above the brick's origin, and below it.
    room: [i64; 2],
}

impl Sieve {
    pub fn new(frame: &Frame) -> Self {
        let steps = from_fn(|axis| {
            let V(step) = frame.rotation.column(axis).shr(UNIT_PLACES - PLACES);
            [
                step,
                step.map(|part| part.min(0)),
                step.map(|part| part.max(0)),
            ]
            .map(lanes)
        });
        Self {
            steps,
            corners: [V::ZERO; 2],
            room: [0; 2],
        }
    }

    /// Sets the box, which the edges near it pass by `motion`, give or take `margin`.
    pub fn aim(&mut self, area: &VoxelBox, motion: V, margin: i64) {
        let (low, high, margin) = (V::corner(area.min), V::corner(area.max), margin + SLACK);
        self.corners = [
            V(from_fn(|axis| low[axis] - margin - motion[axis].max(0))),
            V(from_fn(|axis| high[axis] + margin - motion[axis].min(0))),
        ];
    }

    /// Sets the brick that the edges are of.
    pub fn start_brick(&mut self, frame: &Frame, coord: BrickCoord) {
        let origin = frame.place(V::corner(coord.origin()));
        self.room =
            [self.corners[1] - origin, origin - self.corners[0]].map(|V(room)| {
                NOT_NEGATIVE
                    + lanes(room.map(|part| {
                        part.clamp(-BRICK_REACH, BRICK_REACH) >> (LENGTH_PLACES - PLACES)
                    }))
            });
    }

    #[inline(always)]
    pub fn passes(&self, edge: PackedEdge) -> bool {
        let ([x, y, z], len) = (edge.start().map(i64::from), i64::from(edge.len()));
        let start = x * self.steps[0][0] + y * self.steps[1][0] + z * self.steps[2][0];
        let [_, down, up] = self.steps[edge.axis()];
        (self.room[0] - start - len * down) & (self.room[1] + start + len * up) & NOT_NEGATIVE
            == NOT_NEGATIVE
    }
}
