//! MagicaVoxel's .vox files, read and written.
//!
//! ```
//! use rubblestep_desktop::vox::{self, Palette, Vox};
//! use rubblestep_desktop::{Bounds, VoxelMap};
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
mod model;
mod palette;
mod scene;
mod write;

pub use palette::{Palette, Substance};
pub use scene::Vox;
pub use write::write;
#[cfg(feature = "command")]
pub(crate) use write::write_shifted;

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("byte {offset}: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// Where in the file the fault lies.
    pub offset: usize,
    /// What is wrong, as a sentence for the user.
    pub cause: String,
}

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
