//! The container of snapshots and recordings: a header, then tagged sections in checksummed,
//! compressed blocks. Writing and reading each take about 9 KB, and no allocator.

mod block;
mod error;
mod header;
mod read;
mod write;

pub use error::FileError;
pub use header::{FORMAT_VERSION, Header, Kind, RULES_VERSION};
#[doc(hidden)]
pub use read::Reader;
pub use read::Source;
pub use write::Sink;
#[doc(hidden)]
pub use write::Writer;
