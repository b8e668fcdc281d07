//! Writing sections.

use lz4_flex::block::{compress_into, get_maximum_output_size};

use super::FileError;
use super::block::{BLOCK_BYTES, HEAD_BYTES, Head};

/// Shorter blocks seldom shrink, and clearing LZ4's table would cost more than all the rest.
const WORTH_PACKING: usize = 64;

/// Where a file's bytes go, a block at a time: a closure, a slice (which is left as the part not
/// yet written) or a `Vec`.
pub trait Sink {
    /// Appends all of `bytes`.
    fn put(&mut self, bytes: &[u8]) -> Result<(), FileError>;
}

impl<F: FnMut(&[u8]) -> Result<(), FileError>> Sink for F {
    fn put(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        self(bytes)
    }
}

impl Sink for &mut [u8] {
    fn put(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        let room = self.split_off_mut(..bytes.len()).ok_or(FileError::NoRoom)?;
        room.copy_from_slice(bytes);
        Ok(())
    }
}

#[cfg(feature = "alloc")]
impl Sink for alloc::vec::Vec<u8> {
    fn put(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        self.extend_from_slice(bytes);
        Ok(())
    }
}

/// Cuts sections into blocks. Packing one takes 8 KB of stack beside this.
pub struct Writer<'s> {
    sink: &'s mut dyn Sink,
    written: u64,
    tag: u16,
    index: u32,
    len: usize,
    plain: [u8; BLOCK_BYTES],
    block: [u8; HEAD_BYTES + get_maximum_output_size(BLOCK_BYTES)],
}

impl<'s> Writer<'s> {
    /// Appends to `sink`, which has had a [`Header`](super::Header).
    #[inline(always)]
    pub fn new(sink: &'s mut dyn Sink) -> Self {
        Self {
            sink,
            written: 0,
            tag: 0,
            index: 0,
            len: 0,
            plain: [0; _],
            block: [0; _],
        }
    }

    /// How many bytes it has handed to the sink.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Writes one section, whose content `write` puts. Sections do not nest.
    pub fn section(
        &mut self,
        tag: u16,
        write: impl FnOnce(&mut Self) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        (self.tag, self.index, self.len) = (tag, 0, 0);
        write(self)?;
        self.flush(true)
    }

    /// Appends to the section.
    pub fn put(&mut self, mut bytes: &[u8]) -> Result<(), FileError> {
        while !bytes.is_empty() {
            if self.len == BLOCK_BYTES {
                self.flush(false)?;
            }
            let (now, later) = bytes.split_at(bytes.len().min(BLOCK_BYTES - self.len));
            self.plain[self.len..][..now.len()].copy_from_slice(now);
            (self.len, bytes) = (self.len + now.len(), later);
        }
        Ok(())
    }

    /// Appends a number, seven bits to a byte and the lowest first.
    pub fn number(&mut self, mut value: u64) -> Result<(), FileError> {
        while value >= 0x80 {
            self.put(&[value as u8 | 0x80])?;
            value >>= 7;
        }
        self.put(&[value as u8])
    }

    /// Appends a number with its sign in the lowest bit.
    pub fn signed(&mut self, value: i64) -> Result<(), FileError> {
        self.number((value << 1 ^ value >> 63) as u64)
    }

    /// Appends the length of `bytes`, and then them.
    pub fn sized(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        self.number(bytes.len() as u64)?;
        self.put(bytes)
    }

    fn flush(&mut self, last: bool) -> Result<(), FileError> {
        let (plain, (head, stored)) =
            (&self.plain[..self.len], self.block.split_at_mut(HEAD_BYTES));
        let packed = (plain.len() >= WORTH_PACKING).then(|| compress_into(plain, stored).ok());
        let packed = packed.flatten().filter(|&len| len < plain.len());
        if packed.is_none() {
            stored[..plain.len()].copy_from_slice(plain);
        }
        let len = packed.unwrap_or(plain.len());
        let fields = Head {
            tag: self.tag,
            len,
            packed: packed.is_some(),
            last,
        };
        head.copy_from_slice(&fields.encode(self.index, &stored[..len]));
        (self.index, self.len) = (self.index.wrapping_add(1), 0);
        self.written += (HEAD_BYTES + len) as u64;
        self.sink.put(&self.block[..HEAD_BYTES + len])
    }
}
