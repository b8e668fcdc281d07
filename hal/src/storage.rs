//! A place to keep bytes.

use core::fmt;

/// A run of bytes that can be read and written at any offset, as a file can.
pub trait Storage {
    /// A failure of the medium.
    type Error: fmt::Debug;

    /// How many bytes are held.
    fn size(&mut self) -> Result<u64, Self::Error>;

    /// Fills `buffer` from `offset` and gives the count, which falls short only at the end.
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, Self::Error>;

    /// Writes all of `bytes` at `offset`. A gap after the old end reads as zeros.
    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Self::Error>;

    /// Forgets everything from `size` on. A size beyond the end changes nothing.
    fn truncate(&mut self, size: u64) -> Result<(), Self::Error>;

    /// Returns once all that was written is as safe as the medium can make it.
    fn flush(&mut self) -> Result<(), Self::Error>;
}

/// A write did not fit in a [`MemoryStorage`], and nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct StorageFull;

impl fmt::Display for StorageFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the storage is full")
    }
}

impl core::error::Error for StorageFull {}

/// Storage in a lent buffer.
///
/// ```
/// use rubblestep_hal::{MemoryStorage, Storage};
///
/// let mut buffer = [0; 8];
/// let mut storage = MemoryStorage::new(&mut buffer);
/// storage.write(0, b"rubble")?;
/// assert!(storage.write(6, b"step").is_err());
/// assert_eq!(storage.bytes(), b"rubble");
/// # Ok::<(), rubblestep_hal::StorageFull>(())
/// ```
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MemoryStorage<'a> {
    buffer: &'a mut [u8],
    size: usize,
}

impl<'a> MemoryStorage<'a> {
    /// Empty storage that can grow to fill `buffer`.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, size: 0 }
    }

    /// Storage that already holds all of `buffer`.
    pub fn filled(buffer: &'a mut [u8]) -> Self {
        let size = buffer.len();
        Self { buffer, size }
    }

    /// The bytes held.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.size]
    }

    fn clamp(&self, offset: u64) -> usize {
        offset.min(self.size as u64) as usize
    }
}

impl Storage for MemoryStorage<'_> {
    type Error = StorageFull;

    fn size(&mut self) -> Result<u64, StorageFull> {
        Ok(self.size as u64)
    }

    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<usize, StorageFull> {
        let rest = &self.bytes()[self.clamp(offset)..];
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), StorageFull> {
        if bytes.is_empty() {
            return Ok(());
        }
        let start = usize::try_from(offset).map_err(|_| StorageFull)?;
        let end = start.checked_add(bytes.len()).ok_or(StorageFull)?;
        let place = self.buffer.get_mut(start..end).ok_or(StorageFull)?;
        place.copy_from_slice(bytes);
        self.buffer[self.size.min(start)..start].fill(0);
        self.size = self.size.max(end);
        Ok(())
    }

    fn truncate(&mut self, size: u64) -> Result<(), StorageFull> {
        self.size = self.clamp(size);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), StorageFull> {
        Ok(())
    }
}
