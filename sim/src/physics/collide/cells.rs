//! Looking at a body's voxels.

use rubblestep_core::{BrickCoord, BrickMask, MAX_SIDE, Voxel, VoxelBox};

use super::brick_boxes::BrickBoxes;
use super::feature_cache::FeatureCache;

/// Answers for one voxel at a time, remembering the last brick.
pub(super) struct VoxelLookup<'k> {
    boxes: &'k BrickBoxes<'k>,
    cache: &'k FeatureCache<'k>,
    coord: Option<BrickCoord>,
    solid: BrickMask,
}

impl<'k> VoxelLookup<'k> {
    #[inline]
    pub fn new(boxes: &'k BrickBoxes<'k>, cache: &'k FeatureCache<'k>) -> Self {
        Self {
            boxes,
            cache,
            coord: None,
            solid: BrickMask::EMPTY,
        }
    }

    /// Whether the body's box holds `cell` along `axis`.
    #[inline]
    pub fn spans(&self, axis: usize, cell: i32) -> bool {
        let VoxelBox { min, max } = &self.boxes.bounds;
        (i32::from(min[axis])..i32::from(max[axis])).contains(&cell)
    }

    #[inline]
    pub fn is_solid(&mut self, cell: [i32; 3]) -> bool {
        if !(0..3).all(|axis| self.spans(axis, cell[axis])) {
            return false;
        }
        let voxel = voxel_of(cell);
        BrickCoord::holding(voxel).is_some_and(|coord| self.brick(coord).contains(voxel))
    }

    /// Whether it is quick to see that no voxel lies in `area`.
    #[inline]
    pub fn is_plainly_clear(&mut self, area: impl FnOnce() -> VoxelBox) -> bool {
        let mut clear = !(cfg!(small_cpu) || self.boxes.is_one_brick);
        if clear {
            self.boxes.visit(&area(), |coord, part| {
                clear = clear && (*self.brick(coord) & BrickMask::of_box(&part, coord)).is_empty();
            });
        }
        clear
    }

    #[inline]
    fn brick(&mut self, coord: BrickCoord) -> &BrickMask {
        if self.coord != Some(coord) {
            self.load(coord);
        }
        &self.solid
    }

    #[inline(never)]
    fn load(&mut self, coord: BrickCoord) {
        self.coord = Some(coord);
        self.solid = match self.boxes.is_known_empty(coord) {
            true => BrickMask::EMPTY,
            false => self.cache.solid(self.boxes.own, coord),
        };
    }
}

#[inline]
pub(super) fn voxel_of(cell: [i32; 3]) -> Voxel {
    cell.map(|along| along as u16 % MAX_SIDE)
}
