//! The feature cache: remembers the edges and corners of bricks.
//!
//! This is a pure cache: a brick's features are the same whether they are remembered or found again.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::bucket_of;
use rubblestep_core::{BodyRef, BrickCoord};

use super::features::{Feature, MOST_FEATURES, Surface};

/// What a cache needs for one brick, and for reading whole vectors at its end.
pub(super) const LEAST_ROOM: usize = MOST_FEATURES + 8;

/// A body, with a number that no other body has and that changes whenever its voxels do.
#[derive(Clone, Copy)]
pub(crate) struct Versioned<'k> {
    pub body: BodyRef<'k>,
    pub version: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CachedBrick {
    version: u64,
    /// Counted from the first feature ever stored.
    start: u64,
    coord: BrickCoord,
    edges: u16,
    corners: u16,
}

/// How far a cache has been filled.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CacheCursor {
    /// How many features had been stored when the buffer was last started afresh.
    lap: u64,
    len: u64,
}

/// The features of one brick: its edges, and then its corners.
#[derive(Clone, Copy)]
pub(super) struct BrickFeatures<'o> {
    /// They go on past its own, for at least one vector.
    pub features: &'o [Feature],
    edges: usize,
    len: usize,
}

impl BrickFeatures<'_> {
    pub fn all(&self) -> Range<usize> {
        0..self.len
    }

    pub fn edges(&self) -> Range<usize> {
        0..self.edges
    }

    pub fn corners(&self) -> Range<usize> {
        self.edges..self.len
    }
}

pub(super) struct FeatureCache<'s> {
    pub entries: &'s mut [CachedBrick],
    pub features: &'s mut [Feature],
    pub fill: &'s mut CacheCursor,
}

impl FeatureCache<'_> {
    #[inline]
    pub fn of(
        &mut self,
        Versioned { body, version }: Versioned<'_>,
        coord: BrickCoord,
    ) -> BrickFeatures<'_> {
        // Bodies of one brick, the commonest, never share an entry while there are enough.
        let count = self.entries.len() as u32;
        let index = ((bucket_of(bytemuck::cast::<_, u32>(coord).into(), count - 1) + body.slot())
            % count) as usize;
        let entry = &self.entries[index];
        if (entry.version, entry.coord) != (version, coord) || entry.start < self.fill.lap {
            self.entries[index] = self.find(body, version, coord);
        }
        let CachedBrick {
            start,
            edges,
            corners,
            ..
        } = self.entries[index];
        BrickFeatures {
            features: &self.features[(start - self.fill.lap) as usize..],
            edges: edges.into(),
            len: (edges + corners).into(),
        }
    }

    #[inline(never)]
    fn find(&mut self, body: BodyRef<'_>, version: u64, coord: BrickCoord) -> CachedBrick {
        if self.fill.len as usize + LEAST_ROOM > self.features.len() {
            self.fill.lap += core::mem::take(&mut self.fill.len) + 1;
        }
        let free = &mut self.features[self.fill.len as usize..];
        let [edges, corners] =
            Surface::new(body, coord).map_or([0; 2], |surface| surface.list(free));
        let start = self.fill.lap + self.fill.len;
        self.fill.len += (edges + corners) as u64;
        CachedBrick {
            version,
            start,
            coord,
            edges: edges as u16,
            corners: corners as u16,
        }
    }
}
