//! Going through a snapshot's leaves without a buffer for the longest.

use core::hash::Hasher;

use siphasher::sip::SipHasher13;

use super::SUMMARY;
use crate::Section;
use crate::file::{FileError, Reader, Source};

/// A leaf whose bytes are still to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heading {
    /// Its kind.
    pub section: Section,
    /// Its name within the section.
    pub key: u64,
    /// The length of its bytes.
    pub len: u32,
}

/// Gives the leaves of a snapshot in the order in which they were saved.
pub struct Cursor<'s> {
    reader: Reader<'s>,
    section: Option<Section>,
    key: u64,
    unread: u32,
    ended: bool,
}

impl<'s> Cursor<'s> {
    #[inline(always)]
    pub(super) fn new(source: &'s dyn Source, start: u64) -> Self {
        Self {
            reader: Reader::new(source, start),
            section: None,
            key: 0,
            unread: 0,
            ended: false,
        }
    }

    /// Passes over the rest of this leaf, and begins the next.
    pub fn advance(&mut self) -> Result<Option<Heading>, FileError> {
        self.read_rest(&mut |_| Ok(()))?;
        while !self.ended {
            if let Some(section) = self.section
                && self.reader.has_more()?
            {
                self.key = self.key.wrapping_add_signed(self.reader.signed()?);
                self.unread = self.reader.number()?;
                return Ok(Some(Heading {
                    section,
                    key: self.key,
                    len: self.unread,
                }));
            }
            let tag = self.reader.next_section()?.ok_or(FileError::CutShort)?;
            (self.section, self.key) = (u8::try_from(tag).ok().map(Section), 0);
            self.ended = tag == SUMMARY;
        }
        Ok(None)
    }

    /// Hands out the unread bytes of this leaf, a piece at a time.
    pub(super) fn read_rest(
        &mut self,
        take: &mut dyn FnMut(&[u8]) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        while self.unread > 0 {
            let piece = self.reader.piece(self.unread as usize)?;
            self.unread -= piece.len() as u32;
            take(piece)?;
        }
        Ok(())
    }

    /// Reads this leaf into the start of `buffer`, if it fits.
    pub(super) fn read<'b>(&mut self, buffer: &'b mut [u8]) -> Result<Option<&'b [u8]>, FileError> {
        let Some(bytes) = buffer.get_mut(..self.unread as usize) else {
            return Ok(None);
        };
        self.unread = 0;
        self.reader.fill(bytes).map(|()| Some(&*bytes))
    }

    /// Reads this leaf, and gives a digest of its name and bytes.
    pub fn digest(&mut self) -> Result<u32, FileError> {
        let tag = self.section.map_or(0, |section| section.0);
        let mut hasher = SipHasher13::new_with_keys(tag.into(), self.key);
        self.read_rest(&mut |piece| {
            hasher.write(piece);
            Ok(())
        })?;
        Ok(hasher.finish() as u32)
    }
}
