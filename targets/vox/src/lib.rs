//! MagicaVoxel's .vox files, read and written. [`Level`] makes a world of one.
//!
//! ```
//! use rubblestep_vox::{self as vox, Bounds, Palette, Vox, VoxelMap};
//!
//! let mut wall = VoxelMap::default();
//! wall.fill(Bounds::new([-5, 0, 0], [300, 2, 10]), 7);
//! let bytes = vox::write(&[("wall".into(), wall)], &Palette::default());
//!
//! let scene = Vox::read(&bytes)?;
//! assert_eq!(scene.size(), [300, 2, 10]);
//! assert_eq!(scene.volume()?.get([0, 0, 0]), 7);
//! # Ok::<(), vox::Error>(())
//! ```

mod chunks;
mod cursor;
mod graph;
mod level;
#[doc(hidden)]
pub mod limits;
mod model;
mod palette;
mod scene;
mod voxel_map;
mod write;

pub use level::{Bodies, Level, LevelError};
pub use palette::{Palette, Substance};
pub use scene::Vox;
pub use voxel_map::{Bounds, BrickCells, Cell, VoxelMap};
pub use write::write;
#[doc(hidden)]
pub use write::write_shifted;

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Where in the file the fault lies.
    pub offset: usize,
    /// What is wrong, as a sentence for the user.
    pub cause: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "byte {}: {}", self.offset, self.cause)
    }
}

impl std::error::Error for Error {}

impl Error {
    fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self {
            offset,
            cause: cause.into(),
        }
    }

    fn over_limit(offset: usize, limit: impl std::fmt::Display, what: &str) -> Self {
        Self::at(offset, format!("over the limit of {limit} {what}"))
    }
}

type Result<T> = std::result::Result<T, Error>;

/// The manual's code is compiled.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/vox.md")]
mod manual {}
