//! The container of snapshots and recordings: a header, then tagged sections in checksummed,
//! compressed blocks. Writing and reading each take about 9 KB, and no allocator.
//!
//! ```
//! use rubblestep_core::file::{Header, Kind, Reader, Writer};
//!
//! let mut buffer = [0; 64];
//! let mut sink = &mut buffer[..];
//! Header::new(Kind::Snapshot).write(&mut sink)?;
//! Writer::new(&mut sink).section(300, |section| section.put(b"hello"))?;
//!
//! let (mut reader, mut word) = (Reader::new(&buffer, Header::BYTES), [0; 5]);
//! assert_eq!(reader.next_section()?, Some(300));
//! reader.fill(&mut word)?;
//! assert_eq!(&word, b"hello");
//! # Ok::<(), rubblestep_core::file::FileError>(())
//! ```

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
