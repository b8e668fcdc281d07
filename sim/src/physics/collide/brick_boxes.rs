//! The box round the voxels of each brick, which tells quickly where a hollow body is not.
//!
//! The boxes of a body are remembered in a dense grid. This is a pure cache: a box is the same
//! whether it is remembered or found again.

use core::array::from_fn;
use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::sort_by_key;
use rubblestep_core::{BRICK_SIDE, BrickCoord, VoxelBox};

use super::feature_cache::{CacheCursor, Versioned};

/// A larger grid would take longer to clear, after each hit, than it saves.
const MOST_CELLS: usize = 8192;

/// For each axis, where the box starts in its brick and above that where it ends, in four bits
/// each. The last byte is 0 until the box is known.
pub(super) type PackedBox = [u8; 4];
const NO_BOX: PackedBox = [0, 0, 0, 1];

/// Where the grid of one body lies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CachedGrid {
    version: u64,
    /// Counted from the first cell ever stored.
    start: u64,
}

pub(super) struct BoxCache<'s> {
    pub grids: &'s mut [CachedGrid],
    pub cells: &'s mut [PackedBox],
    pub fill: &'s mut CacheCursor,
}

impl BoxCache<'_> {
    #[inline]
    pub fn open<'o, const N: usize>(
        &'o mut self,
        bodies: [Versioned<'o>; N],
    ) -> [BrickBoxes<'o>; N] {
        let mut all = bodies.map(BrickBoxes::new);
        if cfg!(small_cpu) || all.iter().all(|it| it.is_one_brick) {
            return all;
        }
        let most = MOST_CELLS.min(self.cells.len() / N);
        let lens = all
            .each_ref()
            .map(|it| it.grid_len().filter(|&len| len <= most));
        self.fill
            .make_room(lens.iter().flatten().sum(), self.cells.len());
        let cells = Cell::from_mut(&mut *self.cells).as_slice_of_cells();
        for (boxes, len) in all.iter_mut().zip(lens) {
            let Some(len) = len else { continue };
            let Versioned { body, version } = boxes.own;
            let grid = &mut self.grids[(body.slot() % self.grids.len() as u32) as usize];
            let is_stale = grid.version != version || self.fill.has_lost(grid.start);
            if is_stale {
                let start = self.fill.take(len);
                *grid = CachedGrid { version, start };
            }
            boxes.cells = &cells[self.fill.place_of(grid.start)..][..len];
            let [first, end] = brick_range(&boxes.bounds).map(|brick| brick.map(u32::from));
            let (row, rows) = (end[0] - first[0], end[1] - first[1]);
            boxes.strides = [
                row,
                row * rows,
                (first[2] * rows + first[1]) * row + first[0],
            ];
            if is_stale {
                boxes.cells.iter().for_each(|cell| cell.set([0; 4]));
            }
        }
        all
    }
}

/// The boxes of one body.
#[derive(Clone, Copy)]
pub(super) struct BrickBoxes<'o> {
    pub own: Versioned<'o>,
    pub bounds: VoxelBox,
    pub is_one_brick: bool,
    /// One for each brick of `bounds`, or none.
    cells: &'o [Cell<PackedBox>],
    /// From one cell to the next along y and z, and where brick zero would be before the first.
    strides: [u32; 3],
}

/// The first brick that `area` overlaps along each axis, and the one after its last.
#[inline(always)]
fn brick_range(area: &VoxelBox) -> [[u16; 3]; 2] {
    [
        area.min.map(|low| low / BRICK_SIDE),
        area.max.map(|high| high.div_ceil(BRICK_SIDE)),
    ]
}

impl<'o> BrickBoxes<'o> {
    #[inline]
    fn new(own: Versioned<'o>) -> Self {
        Self {
            own,
            bounds: own.body.bounds(),
            is_one_brick: own.body.brick_count() == 1,
            cells: &[],
            strides: [0; 3],
        }
    }

    #[inline]
    fn grid_len(&self) -> Option<usize> {
        let [low, high] = brick_range(&self.bounds);
        let sides = (0..3).map(|axis| usize::from(high[axis] - low[axis]));
        (!self.is_one_brick).then(|| sides.product())
    }

    /// That of a brick within the body's bounds.
    #[inline(always)]
    fn cell(&self, brick: [u16; 3]) -> Option<&'o Cell<PackedBox>> {
        let ([x, y, z], [row, layer, before]) = (brick.map(u32::from), self.strides);
        self.cells
            .get((z * layer + y * row + x - before) as usize)
            .filter(|_| !cfg!(small_cpu))
    }

    #[inline]
    pub fn is_known_empty(&self, coord: BrickCoord) -> bool {
        self.cell(coord.to_array()).map(Cell::get) == Some(NO_BOX)
    }

    /// Calls `visit` with each brick whose box overlaps `area`, and the part that does; in the
    /// bricks' sort order.
    #[inline(always)]
    pub fn visit(&self, area: &VoxelBox, mut visit: impl FnMut(BrickCoord, VoxelBox)) {
        let area = area.intersection(&self.bounds);
        if area.is_empty() {
            return;
        }
        let [low, high] = brick_range(&area);
        for z in low[2]..high[2] {
            for y in low[1]..high[1] {
                for x in low[0]..high[0] {
                    let cell = self.cell([x, y, z]);
                    let part = self.within(&area, [x, y, z], cell);
                    if let Some((coord, part)) = BrickCoord::new([x, y, z]).zip(part) {
                        visit(coord, part);
                    }
                }
            }
        }
    }

    /// A box round all that [`visit`](Self::visit) gives.
    #[inline]
    pub fn around(&self, area: &VoxelBox) -> VoxelBox {
        if self.is_one_brick {
            return area.intersection(&self.bounds);
        }
        let (mut min, mut max) = ([u16::MAX; 3], [0; 3]);
        self.visit(area, |_, part| {
            min = from_fn(|axis| min[axis].min(part.min[axis]));
            max = from_fn(|axis| max[axis].max(part.max[axis]));
        });
        VoxelBox { min, max }
    }

    /// The part of a brick's box that lies in `area`.
    #[inline(always)]
    fn within(
        &self,
        area: &VoxelBox,
        brick: [u16; 3],
        cell: Option<&Cell<PackedBox>>,
    ) -> Option<VoxelBox> {
        let packed = match cell.map(Cell::get) {
            Some(NO_BOX) => return None,
            Some(packed) if packed[3] != 0 => packed,
            _ if self.is_one_brick => return Some(*area),
            _ => self.find(brick, cell),
        };
        let ends = |shift: u32| {
            from_fn(|axis| brick[axis] * BRICK_SIDE + u16::from(packed[axis] >> shift & 15))
        };
        let (min, max) = (ends(0), ends(4));
        Some(VoxelBox { min, max }.intersection(area)).filter(|part| !part.is_empty())
    }

    #[inline(never)]
    fn find(&self, brick: [u16; 3], cell: Option<&Cell<PackedBox>>) -> PackedBox {
        let solid = BrickCoord::new(brick).map(|coord| self.own.body.colliding_at(coord));
        let mut packed = NO_BOX;
        if let Some(solid) = solid.filter(|solid| !solid.is_empty()) {
            let VoxelBox { min, max } = solid.bounds(BrickCoord::default());
            (0..3).for_each(|axis| packed[axis] = (min[axis] | max[axis] << 4) as u8);
        }
        cell.inspect(|cell| cell.set(packed));
        packed
    }

    /// Calls `visit` as [`visit`](Self::visit) does, in a time that is bounded by the body's bricks
    /// however sparse they are. `list` is scratch space for them.
    #[inline(always)]
    pub fn visit_all(
        &self,
        area: &VoxelBox,
        list: &mut [BrickCoord],
        visit: &mut dyn FnMut(BrickCoord, VoxelBox),
    ) {
        if !cfg!(small_cpu) && (self.is_one_brick || !self.cells.is_empty()) {
            return self.visit(area, visit);
        }
        let (body, mut len) = (self.own.body, 0);
        for coord in body
            .bricks_in(area)
            .filter(|&coord| body.bricks_at(coord).next().is_some())
        {
            list[len] = coord;
            len += 1;
        }
        sort_by_key(&mut list[..len], |coord| coord);
        for same in list[..len].chunk_by(|one, other| one == other) {
            if let Some(part) = self.within(area, same[0].to_array(), None) {
                visit(same[0], part);
            }
        }
    }
}
