//! The first bytes of every file.

use super::{FileError, Sink, Source};
use crate::store::hash_bytes;

/// The version of encodings, of applying commands and of `hash`. Later builds read earlier ones.
pub const FORMAT_VERSION: u16 = 2;
/// The version of all that changes simulated results: planning hits, and physics.
pub const RULES_VERSION: u16 = 2;

/// The high byte and the line ending show up a transfer that treated the file as text.
const MAGIC: [u8; 7] = *b"\x89RBBL\r\n";

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Kind {
    /// One moment, which may serve as a level.
    Snapshot = 1,
    /// Snapshots, and the ticks between them.
    Recording = 2,
    /// A desync: two states, and the stream that led to them.
    Report = 3,
}

/// What a file says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Header {
    /// What it holds.
    pub kind: Kind,
    /// The writer's [`FORMAT_VERSION`].
    pub format: u16,
    /// The writer's [`RULES_VERSION`].
    pub rules: u16,
}

impl Header {
    /// Its size, and so where the first section begins.
    #[doc(hidden)]
    pub const BYTES: u64 = 16;

    /// With this build's versions.
    #[doc(hidden)]
    pub const fn new(kind: Kind) -> Self {
        Self {
            kind,
            format: FORMAT_VERSION,
            rules: RULES_VERSION,
        }
    }

    /// Begins a file.
    #[doc(hidden)]
    pub fn write(&self, sink: &mut dyn Sink) -> Result<(), FileError> {
        let mut bytes = [0; Self::BYTES as usize];
        bytes[..7].copy_from_slice(&MAGIC);
        bytes[7] = self.kind as u8;
        bytes[8..10].copy_from_slice(&self.format.to_le_bytes());
        bytes[10..12].copy_from_slice(&self.rules.to_le_bytes());
        let checksum = checksum(&bytes[..12]);
        bytes[12..].copy_from_slice(&checksum);
        sink.put(&bytes)
    }

    /// The header of a file that this build can read.
    pub fn read(source: &dyn Source) -> Result<Self, FileError> {
        let mut bytes = [0; Self::BYTES as usize];
        let len = source.read_at(0, &mut bytes)?;
        let half = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        match bytes[7] {
            _ if bytes[..7] != MAGIC => Err(FileError::Foreign),
            _ if len < bytes.len() => Err(FileError::CutShort),
            _ if bytes[12..] != checksum(&bytes[..12]) => Err(FileError::Damaged(0)),
            _ if half(8) > FORMAT_VERSION => Err(FileError::Format(half(8))),
            1 => Ok(Kind::Snapshot),
            2 => Ok(Kind::Recording),
            3 => Ok(Kind::Report),
            _ => Err(FileError::Foreign),
        }
        .map(|kind| Self {
            kind,
            format: half(8),
            rules: half(10),
        })
    }

    /// The same, of a file that must be of `kind`.
    #[doc(hidden)]
    pub fn expect(source: &dyn Source, kind: Kind) -> Result<Self, FileError> {
        let header = Self::read(source)?;
        if header.kind == kind {
            Ok(header)
        } else {
            Err(FileError::WrongKind(header.kind))
        }
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (hash_bytes(0, 0, bytes) as u32).to_le_bytes()
}
