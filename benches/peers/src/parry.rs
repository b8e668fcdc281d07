//! The scenes' voxels, for parry3d.

use parry3d::math::{IVector, Vector};
use parry3d::shape::Voxels;
use rubblestep_speed::grid::{Cell, Grid};

pub fn key(cell: Cell) -> IVector {
    IVector::from_array(cell.map(Into::into))
}

pub fn voxels(grid: &Grid) -> Voxels {
    Voxels::new(
        Vector::ONE,
        &grid.solid_cells().map(key).collect::<Vec<_>>(),
    )
}
