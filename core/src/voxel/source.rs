//! Voxels that are handed to a world.

use core::array::from_fn;

use super::{Brick, BrickCoord, BrickMask, MAX_SIDE, MaterialId, Voxel, VoxelBox};
use crate::Error;

/// Voxels for one shape, in its body's grid.
pub trait VoxelSource {
    /// The palette that the bricks' indices refer to.
    fn palette(&self) -> u8 {
        0
    }

    /// Calls `visit` with each brick, until it fails. Empty bricks may be left out.
    /// This is called twice, to count and then to copy, and must give the same bricks each time.
    fn bricks(
        &self,
        visit: &mut dyn FnMut(BrickCoord, &Brick) -> Result<(), Error>,
    ) -> Result<(), Error>;
}

fn area(at: Voxel, size: [u16; 3]) -> Result<VoxelBox, Error> {
    let area = VoxelBox {
        min: at,
        max: from_fn(|axis| at[axis].saturating_add(size[axis])),
    };
    Error::unless(area.max.iter().all(|&high| high <= MAX_SIDE), "size")?;
    Ok(area)
}

/// A solid box of one material.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    at: Voxel,
    size: [u16; 3],
    material: MaterialId,
}

impl Block {
    /// A box at the grid's origin.
    pub const fn new(size: [u16; 3], material: MaterialId) -> Self {
        Self {
            at: [0; 3],
            size,
            material,
        }
    }

    /// The same with its lowest corner at `at`.
    pub const fn at(self, at: Voxel) -> Self {
        Self { at, ..self }
    }
}

impl VoxelSource for Block {
    fn palette(&self) -> u8 {
        self.material.palette
    }

    fn bricks(
        &self,
        visit: &mut dyn FnMut(BrickCoord, &Brick) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let area = area(self.at, self.size)?;
        area.bricks().try_for_each(|coord| {
            visit(
                coord,
                &Brick::uniform(BrickMask::of_box(&area, coord), self.material.index),
            )
        })
    }
}

/// Voxels given by a function from coordinates, counted from the lowest corner, to palette index.
#[derive(Clone, Copy, Debug)]
pub struct FromFn<F> {
    at: Voxel,
    size: [u16; 3],
    palette: u8,
    index_at: F,
}

impl<F: Fn(Voxel) -> u8> FromFn<F> {
    /// Voxels of palette 0 at the grid's origin.
    pub const fn new(size: [u16; 3], index_at: F) -> Self {
        Self {
            at: [0; 3],
            size,
            palette: 0,
            index_at,
        }
    }

    /// The same with its lowest corner at `at`.
    pub fn at(self, at: Voxel) -> Self {
        Self { at, ..self }
    }

    /// The same with another palette.
    pub fn with_palette(self, palette: u8) -> Self {
        Self { palette, ..self }
    }
}

impl<F: Fn(Voxel) -> u8> VoxelSource for FromFn<F> {
    fn palette(&self) -> u8 {
        self.palette
    }

    fn bricks(
        &self,
        visit: &mut dyn FnMut(BrickCoord, &Brick) -> Result<(), Error>,
    ) -> Result<(), Error> {
        area(self.at, self.size)?.bricks().try_for_each(|coord| {
            let origin = coord.origin();
            let mut brick = Brick::default();
            brick.fill_from(|voxel| {
                let own: Voxel = from_fn(|i| (origin[i] + voxel[i]).wrapping_sub(self.at[i]));
                if (0..3).all(|i| own[i] < self.size[i]) {
                    (self.index_at)(own)
                } else {
                    0
                }
            });
            visit(coord, &brick)
        })
    }
}

/// One palette index for each cell of a box, x fastest and z slowest.
#[derive(Clone, Copy, Debug)]
pub struct Dense<'a> {
    at: Voxel,
    size: [u16; 3],
    palette: u8,
    cells: &'a [u8],
}

impl<'a> Dense<'a> {
    /// Voxels of palette 0 at the grid's origin.
    pub const fn new(size: [u16; 3], cells: &'a [u8]) -> Self {
        Self {
            at: [0; 3],
            size,
            palette: 0,
            cells,
        }
    }

    /// The same with its lowest corner at `at`.
    pub const fn at(self, at: Voxel) -> Self {
        Self { at, ..self }
    }

    /// The same with another palette.
    pub const fn with_palette(self, palette: u8) -> Self {
        Self { palette, ..self }
    }
}

impl VoxelSource for Dense<'_> {
    fn palette(&self) -> u8 {
        self.palette
    }

    fn bricks(
        &self,
        visit: &mut dyn FnMut(BrickCoord, &Brick) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let cells: u64 = self.size.iter().map(|&side| u64::from(side)).product();
        Error::unless(cells == self.cells.len() as u64, "number of cells")?;
        let [width, depth, _] = self.size.map(usize::from);
        let index_at = |voxel: Voxel| {
            let [x, y, z] = voxel.map(usize::from);
            self.cells[(z * depth + y) * width + x]
        };
        FromFn::new(self.size, index_at).at(self.at).bricks(visit)
    }
}
