//! The feature cache: remembers the edges and corners of bricks, and beside them their voxels.
//!
//! This is a pure cache: a brick's features are the same whether they are remembered or found again.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::bucket_of;
use rubblestep_core::{BodyRef, BrickCoord, BrickMask, MaterialId};

use super::features::{Feature, MOST_FEATURES, Surface};

/// What a cache needs for one brick, and for reading whole vectors at its end.
pub(super) const LEAST_ROOM: usize = MASK_WORDS + MOST_FEATURES + 8;
/// A brick's voxels lie before its features, since they are read together.
const MASK_WORDS: usize = size_of::<BrickMask>() / size_of::<Feature>();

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
    /// 1 more than the number of its only material, or 0.
    material: u64,
}

/// How far a cache has been filled.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CacheCursor {
    /// How many had been stored when the buffer was last started afresh.
    lap: u64,
    len: u64,
}

impl CacheCursor {
    /// Starts afresh unless `more` fit in a buffer of `room`.
    #[inline]
    pub fn make_room(&mut self, more: usize, room: usize) {
        if self.len as usize + more > room {
            self.lap += core::mem::take(&mut self.len) + 1;
        }
    }

    /// Where the next will be stored in the buffer.
    #[inline]
    pub fn end(&self) -> usize {
        self.len as usize
    }

    /// Counts `len` more as stored, and gives their start.
    #[inline]
    pub fn take(&mut self, len: usize) -> u64 {
        self.len += len as u64;
        self.lap + self.len - len as u64
    }

    #[inline]
    pub fn has_lost(&self, start: u64) -> bool {
        start < self.lap
    }

    #[inline]
    pub fn place_of(&self, start: u64) -> usize {
        (start - self.lap) as usize
    }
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
    fn index_of(&self, body: BodyRef<'_>, coord: BrickCoord) -> usize {
        // Bodies of one brick, the commonest, never share an entry while there are enough.
        let count = self.entries.len() as u32;
        ((bucket_of(bytemuck::cast::<_, u32>(coord).into(), count - 1) + body.slot()) % count)
            as usize
    }

    #[inline]
    fn remembered(&self, own: Versioned<'_>, coord: BrickCoord) -> Option<&CachedBrick> {
        let entry = &self.entries[self.index_of(own.body, coord)];
        let holds = (entry.version, entry.coord) == (own.version, coord);
        (holds && !self.fill.has_lost(entry.start)).then_some(entry)
    }

    /// Makes sure that a brick is remembered, until the next is loaded.
    #[inline]
    pub fn load(&mut self, own: Versioned<'_>, coord: BrickCoord) -> CachedBrick {
        match self.remembered(own, coord) {
            Some(entry) => *entry,
            None => self.find(own, coord),
        }
    }

    #[inline]
    pub fn features(&self, brick: &CachedBrick) -> BrickFeatures<'_> {
        BrickFeatures {
            features: &self.features[self.fill.place_of(brick.start) + MASK_WORDS..],
            edges: brick.edges.into(),
            len: (brick.edges + brick.corners).into(),
        }
    }

    /// The voxels of any brick.
    #[inline]
    pub fn solid(&self, own: Versioned<'_>, coord: BrickCoord) -> BrickMask {
        match self.remembered(own, coord).filter(|_| !cfg!(small_cpu)) {
            Some(entry) => {
                let words = &self.features[self.fill.place_of(entry.start)..][..MASK_WORDS];
                bytemuck::pod_read_unaligned(bytemuck::cast_slice(words))
            }
            None => own.body.colliding_at(coord),
        }
    }

    /// The material of a brick that is remembered to have only one.
    #[inline]
    pub fn sole_material(&self, own: Versioned<'_>, coord: BrickCoord) -> Option<MaterialId> {
        let entry = self.remembered(own, coord).filter(|_| !cfg!(small_cpu))?;
        Some(MaterialId::from_number(
            entry.material.checked_sub(1)? as u16
        ))
    }

    #[inline(never)]
    fn find(
        &mut self,
        Versioned { body, version }: Versioned<'_>,
        coord: BrickCoord,
    ) -> CachedBrick {
        self.fill.make_room(LEAST_ROOM, self.features.len());
        let (mask, free) = self.features[self.fill.end()..].split_at_mut(MASK_WORDS);
        let (solid, mut material) = (body.colliding_at(coord), 0);
        let [edges, corners] = Surface::new(body, coord, solid).list(free);
        if !cfg!(small_cpu) {
            mask.copy_from_slice(bytemuck::cast_slice(&solid.0));
            let mut all = body.bricks_at(coord).flat_map(|brick| brick.materials());
            if let (Some((only, _)), None) = (all.next(), all.next()) {
                material = u64::from(only.number()) + 1;
            }
        }
        let entry = CachedBrick {
            version,
            start: self.fill.take(MASK_WORDS + edges + corners),
            coord,
            edges: edges as u16,
            corners: corners as u16,
            material,
        };
        self.entries[self.index_of(body, coord)] = entry;
        entry
    }
}
