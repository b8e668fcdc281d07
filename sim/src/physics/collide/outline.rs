//! Remembers the edges of bricks, and picks out those that come near another body.
//!
//! This is a pure cache: a brick's edges are the same whether they are remembered or found again.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, bucket_of};
use rubblestep_core::{BodyRef, BrickCoord, Limits, VoxelBox};

use super::features::{MOST_EDGES, PackedEdge, Surface};
use super::frame::{Frame, middle_and_half};
use crate::physics::int::{LENGTH_PLACES, UNIT_PLACES, V, VOXEL, shr};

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

/// A point in 32-bit lanes; the fourth is always 0.
type Lanes = [i32; 4];

fn lanes(vector: V, places: u32) -> Lanes {
    from_fn(|axis| {
        vector
            .0
            .get(axis)
            .map_or(0, |&part| shr(part, places - PLACES) as i32)
    })
}

/// Tells which edges of one body come near a box in the other's grid during the tick.
pub(super) struct Sieve {
    /// Each of the first grid's axes, times 0 to 8, in the other's.
    steps: [[Lanes; 9]; 3],
    origin: Lanes,
    low: Lanes,
    high: Lanes,
}

impl Sieve {
    pub fn new(frame: &Frame) -> Self {
        let steps = from_fn(|axis| {
            let (step, mut sum) = (lanes(frame.rotation.column(axis), UNIT_PLACES), [0; 4]);
            from_fn(|_| {
                let next = from_fn(|lane| sum[lane] + step[lane]);
                core::mem::replace(&mut sum, next)
            })
        });
        Self {
            steps,
            origin: [0; 4],
            low: [0; 4],
            high: [0; 4],
        }
    }

    /// Sets the box, which the edges near it pass by `motion`, give or take `margin`.
    pub fn aim(&mut self, area: &VoxelBox, motion: V, margin: i64) {
        let ((middle, half), margin) = (middle_and_half(area), margin + SLACK);
        self.low = lanes(
            V(from_fn(|axis| {
                middle[axis] - half[axis] - margin - motion[axis].max(0)
            })),
            LENGTH_PLACES,
        );
        self.high = lanes(
            V(from_fn(|axis| {
                middle[axis] + half[axis] + margin - motion[axis].min(0)
            })),
            LENGTH_PLACES,
        );
    }

    /// Sets the brick that the edges are of.
    pub fn start_brick(&mut self, frame: &Frame, coord: BrickCoord) {
        self.origin = lanes(frame.place(V::corner(coord.origin())), LENGTH_PLACES);
    }

    #[inline(always)]
    pub fn passes(&self, edge: PackedEdge) -> bool {
        let [x, y, z] = edge.start().map(|along| usize::from(along).min(8));
        let run = &self.steps[edge.axis()][usize::from(edge.len()).min(8)];
        (0..4).fold(true, |all, lane| {
            let start = self.origin[lane]
                + self.steps[0][x][lane]
                + self.steps[1][y][lane]
                + self.steps[2][z][lane];
            let end = start + run[lane];
            all & ((start <= self.high[lane]) | (end <= self.high[lane]))
                & ((start >= self.low[lane]) | (end >= self.low[lane]))
        })
    }
}
