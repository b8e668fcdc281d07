//! The exact box round a body's voxels, kept up as bricks change.

use bytemuck::{Pod, Zeroable};

use super::{BrickCoord, BrickMask, VoxelBox};

/// Counts the bricks that reach each side, so that the body is measured again only when the last
/// of them leaves.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Extent {
    pub bounds: VoxelBox,
    at_min: [u32; 3],
    at_max: [u32; 3],
}

impl Extent {
    /// Notes that the brick at `brick` went from `old` to `new`.
    #[inline]
    pub fn update(&mut self, brick: BrickCoord, old: &BrickMask, new: &BrickMask) {
        let (place, bounds) = (VoxelBox::of_brick(brick), self.bounds);
        if (0..3).all(|i| bounds.min[i] < place.min[i] && place.max[i] < bounds.max[i]) {
            return;
        }
        if cfg!(not(small_cpu)) && old.faces_reached() & new.faces_reached() == 0b11_1111 {
            return;
        }
        if !new.is_empty() {
            self.add(&new.bounds(brick));
        }
        if !old.is_empty() {
            let old = old.bounds(brick);
            for axis in 0..3 {
                self.at_min[axis] -= u32::from(old.min[axis] == self.bounds.min[axis]);
                self.at_max[axis] -= u32::from(old.max[axis] == self.bounds.max[axis]);
            }
        }
    }

    fn add(&mut self, added: &VoxelBox) {
        let (old, new) = (self.bounds, self.bounds.union(added));
        let recount = |count: &mut u32, old: u16, new: u16, added: u16| {
            *count = if old == new { *count } else { 0 } + u32::from(added == new);
        };
        for axis in 0..3 {
            recount(
                &mut self.at_min[axis],
                old.min[axis],
                new.min[axis],
                added.min[axis],
            );
            recount(
                &mut self.at_max[axis],
                old.max[axis],
                new.max[axis],
                added.max[axis],
            );
        }
        self.bounds = new;
    }

    /// Whether some side is no longer reached.
    pub fn is_loose(&self) -> bool {
        self.at_min.contains(&0) || self.at_max.contains(&0)
    }
}
