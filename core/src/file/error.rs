//! Why a file cannot be written or read.

use core::fmt;

use super::{FORMAT_VERSION, Kind, RULES_VERSION};
use crate::{Error, Section};

/// Why a snapshot or recording cannot be written or read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum FileError {
    /// It is neither a snapshot nor a recording.
    Foreign,
    /// It is of this kind, and another was wanted.
    WrongKind(Kind),
    /// It has this format version, which is newer than this build's.
    Format(u16),
    /// It was made under these rules, so this build cannot simulate it again.
    Rules(u16),
    /// It ends too soon.
    CutShort,
    /// The block at this byte fails its checksum, or holds nonsense.
    Damaged(u64),
    /// The sink has no more room.
    NoRoom,
    /// The sink or source failed.
    Io,
    /// A lent buffer must hold at least this many bytes.
    BufferTooSmall(u32),
    /// The world's limits are too low, or it refused a recorded command. It is unchanged.
    World(Error),
    /// The checksums hold, but a leaf is not valid.
    Leaf {
        /// Its section.
        section: Section,
        /// Its key; none if the section is wrong as a whole.
        key: Option<u64>,
        /// What is wrong with it.
        cause: Error,
        /// The journal could not take back the part that had been loaded, so the world is now
        /// empty. Otherwise it is as it was.
        emptied: bool,
    },
}

impl From<Error> for FileError {
    fn from(error: Error) -> Self {
        Self::World(error)
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Foreign => out.write_str("neither a snapshot nor a recording"),
            Self::WrongKind(Kind::Snapshot) => out.write_str("a snapshot, not a recording"),
            Self::WrongKind(Kind::Report) => {
                out.write_str("the report of a desync, which only `diff` reads")
            }
            Self::WrongKind(Kind::Recording) => out.write_str("a recording, not a snapshot"),
            Self::Format(version) => write!(
                out,
                "it has format {version}, and this build reads up to {FORMAT_VERSION}"
            ),
            Self::Rules(version) => write!(
                out,
                "it was made under rules {version} and this build has rules {RULES_VERSION}, so it can be played but not simulated again"
            ),
            Self::CutShort => out.write_str("the file is cut short"),
            Self::Damaged(offset) => write!(out, "byte {offset}: the block is damaged"),
            Self::NoRoom => out.write_str("there is no room for the file"),
            Self::Io => out.write_str("the storage failed"),
            Self::BufferTooSmall(bytes) => write!(out, "a buffer of {bytes} bytes is needed"),
            Self::World(error) => error.fmt(out),
            Self::Leaf {
                section,
                key,
                cause,
                emptied,
            } => {
                write!(out, "section {}", section.0)?;
                key.map_or(Ok(()), |key| write!(out, ", key {key}"))?;
                write!(
                    out,
                    ": {cause}{}",
                    if emptied {
                        "; the world is now empty"
                    } else {
                        ""
                    }
                )
            }
        }
    }
}

impl core::error::Error for FileError {}
