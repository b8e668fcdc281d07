//! A brick as few boxes or rectangles, for renderers and other physics engines.

use super::mask::LOW_X;
use super::{BrickCoord, BrickMask, BrickRef, Face, MaterialId, VoxelBox};

/// Takes the largest box that grows from the first voxel along x, then y, then z.
fn take_box(voxels: &mut BrickMask, brick: BrickCoord) -> Option<VoxelBox> {
    let bit = voxels.first_bit()?;
    let (x, y, z) = (bit % 8, bit / 8 % 8, usize::from(bit / 64));
    let layer = voxels.0[z];
    let width = ((layer >> (8 * y)) as u8 >> x).trailing_ones() as u16;
    let columns = (((1u64 << width) - 1) << x) * LOW_X;
    let depth = (((columns & !layer) >> (8 * y)).trailing_zeros() as u16 / 8).min(8 - y);
    let footprint = columns >> (8 * (8 - depth)) << (8 * y);
    let mut height = 0;
    for layer in voxels.0[z..]
        .iter_mut()
        .take_while(|layer| **layer & footprint == footprint)
    {
        *layer &= !footprint;
        height += 1;
    }
    let min = brick.voxel(bit);
    Some(VoxelBox {
        min,
        max: [min[0] + width, min[1] + depth, min[2] + height],
    })
}

/// Boxes that do not overlap and together fill a brick's solid, in the body's grid.
#[derive(Clone, Debug)]
pub struct Boxes {
    brick: BrickCoord,
    left: BrickMask,
}

impl Boxes {
    /// Covers `voxels` of the brick at `brick`.
    pub fn new(brick: BrickCoord, voxels: BrickMask) -> Self {
        Self {
            brick,
            left: voxels,
        }
    }
}

impl Iterator for Boxes {
    type Item = VoxelBox;

    fn next(&mut self) -> Option<VoxelBox> {
        take_box(&mut self.left, self.brick)
    }
}

/// A rectangle of exposed faces of one material.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Quad {
    /// The voxels behind it, in the body's grid: one thick along the face's axis.
    pub voxels: VoxelBox,
    /// Which side of those voxels it covers.
    pub face: Face,
    /// What they are made of.
    pub material: MaterialId,
}

impl Quad {
    /// Its corners in the body's grid, anticlockwise as seen from outside.
    pub fn corners(&self) -> [[u16; 3]; 4] {
        let (VoxelBox { min, max }, axis) = (self.voxels, self.face.axis());
        let (mut first, mut second) = ((axis + 1) % 3, (axis + 2) % 3);
        let mut corners = [min; 4];
        if self.face.is_positive() {
            corners
                .iter_mut()
                .for_each(|corner| corner[axis] = max[axis]);
        } else {
            (first, second) = (second, first);
        }
        (corners[1][first], corners[2][first]) = (max[first], max[first]);
        (corners[2][second], corners[3][second]) = (max[second], max[second]);
        corners
    }
}

/// The exposed faces of one brick, merged into rectangles.
#[derive(Clone, Debug)]
pub struct Quads<'a> {
    brick: BrickRef<'a>,
    /// Faces not yet given out, for each [`Face`].
    exposed: [BrickMask; 6],
    current: Option<(Face, MaterialId, BrickMask)>,
}

impl<'a> Quads<'a> {
    pub(crate) fn new(brick: BrickRef<'a>, exposed: [BrickMask; 6]) -> Self {
        Self {
            brick,
            exposed,
            current: None,
        }
    }
}

impl Iterator for Quads<'_> {
    type Item = Quad;

    fn next(&mut self) -> Option<Quad> {
        loop {
            // Two voxels in a row never expose the same face, so each box is one voxel thick.
            if let Some((face, material, left)) = &mut self.current
                && let Some(voxels) = take_box(left, self.brick.coord)
            {
                return Some(Quad {
                    voxels,
                    face: *face,
                    material: *material,
                });
            }
            self.current = Some(Face::ALL.into_iter().find_map(|face| {
                let exposed = &mut self.exposed[face as usize];
                let (material, group) = self.brick.materials_among(exposed).next()?;
                *exposed &= !group;
                Some((face, material, group))
            })?);
        }
    }
}
