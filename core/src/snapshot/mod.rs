//! One moment of anything that is made of leaves, as a file.

mod cursor;
mod diff;
mod fields;
mod leaves;
mod load;
#[doc(hidden)]
pub mod patch;
mod path;
mod save;
mod summary;

pub use diff::Difference;
pub use fields::Field;
pub use leaves::Leaves;
pub use load::Snapshot;
pub use path::FieldPath;
pub use save::Annex;
pub use summary::Summary;

/// Tags below this are those of [`Section`](crate::Section)s.
const SUMMARY: u16 = 256;
const NAMES: u16 = 257;
const NOTE: u16 = 258;
