//! A brick's voxels and their palette indices.

use core::array::from_fn;

use super::{BrickCoord, BrickMask, MaterialId, Voxel};
use crate::Error;
use crate::store::{LeafReader, LeafWriter};

/// Plane `n` holds bit `n` of each voxel's palette index, so that picking out a material is word
/// parallel too. Bits of empty voxels mean nothing, which lets a cut leave the planes alone.
pub(crate) type Planes = [BrickMask; 8];

/// The palette indices of a brick's solid voxels.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Indices<'a> {
    Uniform(u8),
    Mixed(&'a Planes),
}

impl Indices<'_> {
    #[inline]
    fn at_bit(self, bit: u16) -> u8 {
        let (z, shift) = (usize::from(bit / 64 % 8), bit % 64);
        match self {
            Self::Uniform(index) => index,
            Self::Mixed(planes) => (0..8).fold(0, |index, n| {
                index | ((planes[n].0[z] >> shift & 1) as u8) << n
            }),
        }
    }

    #[inline]
    pub fn at(self, [x, y, z]: Voxel) -> u8 {
        self.at_bit(x % 8 + y % 8 * 8 + z % 8 * 64)
    }

    pub fn plane(self, n: usize) -> BrickMask {
        match self {
            Self::Uniform(index) if index >> n & 1 == 0 => BrickMask::EMPTY,
            Self::Uniform(_) => BrickMask::FULL,
            Self::Mixed(planes) => planes[n],
        }
    }

    /// The index of the first of `voxels`, and all of them that have it.
    #[inline]
    pub fn first_group(self, voxels: &BrickMask) -> Option<(u8, BrickMask)> {
        if cfg!(not(small_cpu))
            && let Self::Uniform(index) = self
        {
            return (!voxels.is_empty()).then_some((index, *voxels));
        }
        let index = self.at_bit(voxels.first_bit()?);
        let mut group = *voxels;
        if let Self::Mixed(planes) = self {
            for (n, plane) in planes.iter().enumerate() {
                let flip = u64::from(index >> n & 1).wrapping_sub(1);
                for (kept, layer) in group.0.iter_mut().zip(&plane.0) {
                    *kept &= layer ^ flip;
                }
            }
        }
        Some((index, group))
    }

    /// The index of `voxels`, if there are some and they all have the same.
    #[inline]
    pub fn sole(self, voxels: &BrickMask) -> Option<u8> {
        match &self.first_group(voxels) {
            Some((index, group)) if group == voxels => Some(*index),
            _ => None,
        }
    }

    /// Sorts `voxels` by index.
    #[inline]
    pub fn groups(self, mut voxels: BrickMask) -> impl Iterator<Item = (u8, BrickMask)> {
        core::iter::from_fn(move || {
            let (index, group) = self.first_group(&voxels)?;
            voxels &= !group;
            Some((index, group))
        })
    }

    /// Whether `voxels` have more than one index.
    pub fn vary(self, voxels: &BrickMask) -> bool {
        matches!(self, Self::Mixed(_))
            && self
                .first_group(voxels)
                .is_some_and(|(_, group)| group != *voxels)
    }

    /// The canonical encoding of `solid`, which is not empty, with these indices.
    pub fn encode(self, solid: &BrickMask, out: &mut LeafWriter) {
        let (mut empty, mut full) = (0, 0);
        for &layer in solid.0.iter().rev() {
            (empty, full) = (
                empty << 1 | u8::from(layer == 0),
                full << 1 | u8::from(layer == u64::MAX),
            );
        }
        out.u8(empty)
            .u8(full)
            .words_where(&solid.0, !(empty | full));
        let planes = match self {
            Self::Mixed(planes) => planes,
            Self::Uniform(index) => {
                out.u8(index).u8(0);
                return;
            }
        };
        let first = self.at_bit(solid.first_bit().unwrap_or(0));
        // Against the first voxel, so that planes that never change cost nothing.
        let changes = |n: usize| {
            *solid
                & if first >> n & 1 == 0 {
                    planes[n]
                } else {
                    !planes[n]
                }
        };
        let varying = (0..8).fold(0, |set, n| set | u8::from(!changes(n).is_empty()) << n);
        out.u8(first).u8(varying);
        for plane in (0..8).filter(|n| varying >> n & 1 != 0).map(changes) {
            out.words_where(&plane.0, !empty);
        }
    }
}

/// 8×8×8 voxels, each empty (0) or an index from 1 to 255 into its shape's palette.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Brick {
    solid: BrickMask,
    planes: Planes,
}

impl Brick {
    /// A brick with `index` in each of `voxels`.
    pub fn uniform(voxels: BrickMask, index: u8) -> Self {
        let solid = if index == 0 { BrickMask::EMPTY } else { voxels };
        Self {
            solid,
            planes: from_fn(|n| Indices::Uniform(index).plane(n) & solid),
        }
    }

    /// A brick with the index that `index_at` gives for coordinates from 0 to 7.
    pub fn from_fn(index_at: impl FnMut(Voxel) -> u8) -> Self {
        let mut brick = Self::default();
        brick.fill_from(index_at);
        brick
    }

    /// Fills an empty brick in place, since returning one would put two on the stack.
    pub(crate) fn fill_from(&mut self, mut index_at: impl FnMut(Voxel) -> u8) {
        for row in 0..64 {
            let (y, z) = (row % 8, row / 8);
            let indices = u64::from_le_bytes(from_fn(|x| index_at([x as u16, y, z])));
            for (n, plane) in self.planes.iter_mut().enumerate() {
                // Gathers bit n of each of the eight bytes into the top byte.
                let bits = (indices >> n & super::mask::LOW_X).wrapping_mul(0x0102_0408_1020_4080);
                plane.0[usize::from(z)] |= bits >> 56 << (8 * y);
            }
        }
        self.solid = self.any_plane();
    }

    /// The index at these coordinates, each taken modulo 8.
    pub fn get(&self, voxel: Voxel) -> u8 {
        self.indices().at(voxel)
    }

    /// Sets the index at these coordinates, each taken modulo 8.
    pub fn set(&mut self, voxel: Voxel, index: u8) {
        self.solid.set(voxel, index != 0);
        for (n, plane) in self.planes.iter_mut().enumerate() {
            plane.set(voxel, index >> n & 1 != 0);
        }
    }

    /// The voxels that are not empty.
    pub fn solid(&self) -> &BrickMask {
        &self.solid
    }

    pub(crate) fn placed(&self, coord: BrickCoord, palette: u8) -> BrickRef<'_> {
        BrickRef {
            coord,
            palette,
            solid: &self.solid,
            indices: self.indices(),
        }
    }

    fn indices(&self) -> Indices<'_> {
        Indices::Mixed(&self.planes)
    }

    fn any_plane(&self) -> BrickMask {
        self.planes
            .iter()
            .fold(BrickMask::EMPTY, |any, plane| any | *plane)
    }

    pub(crate) fn encode(&self, out: &mut LeafWriter) {
        self.indices().encode(&self.solid, out);
    }

    /// Becomes what [`Indices::encode`] wrote. In place, since a brick is large for a small stack.
    pub(crate) fn decode(&mut self, bytes: &[u8]) -> Result<(), Error> {
        LeafReader::whole(bytes, |reader| {
            let (empty, full) = (reader.u8()?, reader.u8()?);
            for (z, layer) in self.solid.0.iter_mut().enumerate() {
                *layer = match (empty >> z & 1, full >> z & 1) {
                    (0, 0) => reader.u64()?,
                    (0, _) => u64::MAX,
                    _ => 0,
                };
            }
            let (first, varying) = (reader.u8()?, reader.u8()?);
            for (n, plane) in self.planes.iter_mut().enumerate() {
                let base = u64::from(first >> n & 1).wrapping_neg();
                for (layer, &solid) in plane.0.iter_mut().zip(&self.solid.0) {
                    let stored = varying >> n & 1 != 0 && solid != 0;
                    *layer = (base ^ if stored { reader.u64()? } else { 0 }) & solid;
                }
            }
            Ok(())
        })?;
        let whole = !self.solid.is_empty() && self.any_plane() == self.solid;
        if whole {
            Ok(())
        } else {
            Err(Error::Invalid("brick"))
        }
    }
}

/// One shape's brick, as it lies in a world.
#[derive(Clone, Copy, Debug)]
pub struct BrickRef<'a> {
    pub(crate) coord: BrickCoord,
    pub(crate) palette: u8,
    pub(crate) solid: &'a BrickMask,
    pub(crate) indices: Indices<'a>,
}

impl<'a> BrickRef<'a> {
    /// Its place in its body's grid.
    #[inline]
    pub fn coord(&self) -> BrickCoord {
        self.coord
    }

    /// The voxels that are not empty.
    #[inline]
    pub fn solid(&self) -> &'a BrickMask {
        self.solid
    }

    /// The material at these coordinates, each taken modulo 8.
    #[inline]
    pub fn material(&self, voxel: Voxel) -> Option<MaterialId> {
        self.solid
            .contains(voxel)
            .then(|| MaterialId::new(self.palette, self.indices.at(voxel)))
    }

    /// Each of its materials, with the voxels that have it.
    #[inline]
    pub fn materials(&self) -> impl Iterator<Item = (MaterialId, BrickMask)> + use<'a> {
        self.materials_among(self.solid)
    }

    #[inline]
    pub(crate) fn materials_among(
        &self,
        voxels: &BrickMask,
    ) -> impl Iterator<Item = (MaterialId, BrickMask)> + use<'a> {
        let palette = self.palette;
        let groups = self.indices.groups(*voxels);
        groups.map(move |(index, group)| (MaterialId::new(palette, index), group))
    }
}
