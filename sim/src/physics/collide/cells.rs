//! Looking at a body's voxels.

use rubblestep_core::{BodyRef, BrickCoord, BrickMask, MAX_SIDE, Voxel, VoxelBox};

/// Answers for one voxel at a time, remembering the last brick.
pub(super) struct VoxelLookup<'k> {
    pub body: BodyRef<'k>,
    bounds: VoxelBox,
    coord: Option<BrickCoord>,
    solid: BrickMask,
}

impl<'k> VoxelLookup<'k> {
    pub fn new(body: BodyRef<'k>) -> Self {
        Self {
            body,
            bounds: body.bounds(),
            coord: None,
            solid: BrickMask::EMPTY,
        }
    }

    /// Whether the body's box holds `cell` along `axis`.
    #[inline]
    pub fn spans(&self, axis: usize, cell: i32) -> bool {
        (i32::from(self.bounds.min[axis])..i32::from(self.bounds.max[axis])).contains(&cell)
    }

    #[inline]
    pub fn is_solid(&mut self, cell: [i32; 3]) -> bool {
        if !(0..3).all(|axis| self.spans(axis, cell[axis])) {
            return false;
        }
        let (voxel, coord) = (voxel_of(cell), BrickCoord::holding(voxel_of(cell)));
        if coord != self.coord {
            self.solid = coord.map_or(BrickMask::EMPTY, |coord| self.body.colliding_at(coord));
            self.coord = coord;
        }
        self.solid.contains(voxel)
    }
}

#[inline]
pub(super) fn voxel_of(cell: [i32; 3]) -> Voxel {
    cell.map(|along| along as u16 % MAX_SIDE)
}
