//! What turns one snapshot into another. A patch is never stored, and what comes of it is checked
//! as any snapshot is. This is for rooms, and is not a stable interface.

mod apply;
mod coder;
mod make;
mod model;
mod voxels;

pub use super::cursor::{Cursor, Heading};
pub use apply::apply;
pub use make::{between, of_changed};
