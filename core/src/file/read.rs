//! Reading sections.

use lz4_flex::block::decompress_into;

use super::FileError;
use super::block::{BLOCK_BYTES, HEAD_BYTES, Head};

/// Where a file's bytes come from, a block at a time: bytes in memory, or a device.
pub trait Source {
    /// Fills `buffer` from `offset` on, and gives the count, which is short only at the file's end.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize, FileError>;
}

impl<T: AsRef<[u8]>> Source for T {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize, FileError> {
        let rest = usize::try_from(offset)
            .ok()
            .and_then(|offset| self.as_ref().get(offset..));
        let rest = rest.unwrap_or_default();
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        Ok(len)
    }
}

/// Goes through sections. No byte is handed out before its block's checksum has held.
pub struct Reader<'s> {
    source: &'s dyn Source,
    /// Where the block in `plain` and the one after it begin.
    block: u64,
    next: u64,
    tag: u16,
    index: u32,
    last: bool,
    unread: core::ops::Range<usize>,
    plain: [u8; BLOCK_BYTES],
    stored: [u8; BLOCK_BYTES],
}

impl<'s> Reader<'s> {
    /// Reads from `offset`, where a section begins.
    #[inline(always)]
    pub fn new(source: &'s dyn Source, offset: u64) -> Self {
        Self {
            source,
            block: offset,
            next: offset,
            tag: 0,
            index: 0,
            last: true,
            unread: 0..0,
            plain: [0; _],
            stored: [0; _],
        }
    }

    /// Goes to `offset`, where a section begins.
    pub fn seek(&mut self, offset: u64) {
        (self.block, self.next, self.last, self.unread) = (offset, offset, true, 0..0);
    }

    /// Checks and passes over what is left of this section, and gives the offset of the next.
    pub fn end_section(&mut self) -> Result<u64, FileError> {
        while !self.last {
            self.read_block(self.index.wrapping_add(1))?;
        }
        self.unread = 0..0;
        Ok(self.next)
    }

    /// Ends this section and begins the next. Gives its tag, or none at the file's end.
    pub fn next_section(&mut self) -> Result<Option<u16>, FileError> {
        let offset = self.end_section()?;
        if self.source.read_at(offset, &mut [0])? == 0 {
            return Ok(None);
        }
        self.read_block(0).map(|()| Some(self.tag))
    }

    /// The error for nonsense in what was just read.
    pub fn damaged(&self) -> FileError {
        FileError::Damaged(self.block)
    }

    /// Whether this section holds more.
    pub fn has_more(&mut self) -> Result<bool, FileError> {
        while self.unread.is_empty() && !self.last {
            self.read_block(self.index.wrapping_add(1))?;
        }
        Ok(!self.unread.is_empty())
    }

    /// From 1 to `most` of the section's next bytes.
    pub(crate) fn piece(&mut self, most: usize) -> Result<&[u8], FileError> {
        if !self.has_more()? {
            return Err(self.damaged());
        }
        let start = self.unread.start;
        self.unread.start += self.unread.len().min(most);
        Ok(&self.plain[start..self.unread.start])
    }

    /// Fills `buffer` from the section.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<(), FileError> {
        let mut filled = 0;
        while filled < buffer.len() {
            let piece = self.piece(buffer.len() - filled)?;
            buffer[filled..][..piece.len()].copy_from_slice(piece);
            filled += piece.len();
        }
        Ok(())
    }

    /// The next `N` bytes.
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], FileError> {
        let mut bytes = [0; N];
        self.fill(&mut bytes).map(|()| bytes)
    }

    /// Reads what [`Writer::number`](super::Writer::number) wrote, which must fit in a `T`.
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, FileError> {
        T::try_from(self.wide_number()?).map_err(|_| self.damaged())
    }

    fn wide_number(&mut self) -> Result<u64, FileError> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.piece(1)?[0];
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(self.damaged())
    }

    /// Reads what [`Writer::signed`](super::Writer::signed) wrote.
    pub fn signed(&mut self) -> Result<i64, FileError> {
        self.wide_number()
            .map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// Reads what [`Writer::sized`](super::Writer::sized) wrote, into the start of `buffer`.
    pub fn sized<'b>(&mut self, buffer: &'b mut [u8]) -> Result<&'b [u8], FileError> {
        let len: u32 = self.number()?;
        let bytes = buffer
            .get_mut(..len as usize)
            .ok_or(FileError::BufferTooSmall(len))?;
        self.fill(bytes).map(|()| &*bytes)
    }

    /// Passes over the same, and gives its length.
    pub fn skip_sized(&mut self) -> Result<u32, FileError> {
        let len: u32 = self.number()?;
        let mut left = len as usize;
        while left > 0 {
            left -= self.piece(left)?.len();
        }
        Ok(len)
    }

    fn read_block(&mut self, index: u32) -> Result<(), FileError> {
        (self.block, self.unread) = (self.next, 0..0);
        let (source, damaged) = (self.source, self.damaged());
        let fill = |offset, buffer: &mut [u8]| {
            let whole = source.read_at(offset, buffer)? == buffer.len();
            whole.then_some(()).ok_or(FileError::CutShort)
        };
        let mut bytes = [0; HEAD_BYTES];
        fill(self.block, &mut bytes)?;
        let head = Head::decode(bytes);
        let stored = self.stored.get_mut(..head.len).ok_or(damaged)?;
        fill(self.block + HEAD_BYTES as u64, stored)?;
        if head.encode(index, stored) != bytes || (index != 0 && head.tag != self.tag) {
            return Err(damaged);
        }
        self.unread.end = if head.packed {
            decompress_into(stored, &mut self.plain).map_err(|_| damaged)?
        } else {
            self.plain[..head.len].copy_from_slice(stored);
            head.len
        };
        self.next += (HEAD_BYTES + head.len) as u64;
        (self.tag, self.index, self.last) = (head.tag, index, head.last);
        Ok(())
    }
}
