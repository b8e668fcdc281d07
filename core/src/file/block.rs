//! A block: up to 4 KB of one section, which is checked and unpacked by itself.

use crate::store::hash_bytes;

/// The most of a section that one block holds.
pub(super) const BLOCK_BYTES: usize = 4096;
pub(super) const HEAD_BYTES: usize = 8;
const LAST: u16 = 1 << 15;
const PACKED: u16 = 1 << 14;

#[derive(Clone, Copy)]
pub(super) struct Head {
    pub tag: u16,
    /// Bytes that follow in the file.
    pub len: usize,
    /// They are one LZ4 block.
    pub packed: bool,
    /// It ends its section.
    pub last: bool,
}

impl Head {
    /// The checksum covers the block's place in its section, so none can be lost or swapped.
    pub fn encode(self, index: u32, stored: &[u8]) -> [u8; HEAD_BYTES] {
        let size =
            self.len as u16 | (u16::from(self.packed) * PACKED) | (u16::from(self.last) * LAST);
        let fields = u64::from(self.tag) | u64::from(size) << 16;
        (fields | hash_bytes(fields, index.into(), stored) << 32).to_le_bytes()
    }

    /// Nothing is checked until the result, encoded again, is found to be the same.
    pub fn decode(bytes: [u8; HEAD_BYTES]) -> Self {
        let size = u16::from_le_bytes([bytes[2], bytes[3]]);
        Self {
            tag: u16::from_le_bytes([bytes[0], bytes[1]]),
            len: usize::from(size & !(PACKED | LAST)),
            packed: size & PACKED != 0,
            last: size & LAST != 0,
        }
    }
}
