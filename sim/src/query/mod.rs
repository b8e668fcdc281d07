//! Questions about where things are. They change nothing, and their answers do not depend on the
//! order in which bodies or bricks happen to be stored.

mod character;
mod nearest;
mod overlap;
mod separating;
mod sweep;

pub(crate) use character::flat;
pub use character::{Character, Ground};
pub(crate) use nearest::nearest_voxel;
pub(crate) use overlap::overlaps;
pub use sweep::SweepHit;
