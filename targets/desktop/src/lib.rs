//! What the `rubblestep` command is made of: .vox files, scenarios, runs and pictures.

pub mod limits;
pub mod picture;
mod volume;
pub mod vox;

pub use volume::{Bounds, BrickCells, Cell, Volume};
