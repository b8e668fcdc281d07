//! Applying a patch, which may be any bytes.

use super::coder::{Coder, Decoder};
use super::model::{Edit, Model};
use super::{Cursor, Heading, voxels};
use crate::file::{FileError, Header, Kind, Sink, Writer};
use crate::snapshot::SUMMARY;
use crate::store::{LEAF_BYTES, LeafWriter};
use crate::{Section, Snapshot};

const NONSENSE: FileError = FileError::Damaged(0);

struct Patcher<'p> {
    decoder: Decoder<'p>,
    model: Model,
    base: Cursor<'p>,
    changed: &'p dyn Fn(Heading) -> bool,
    /// The last key written in this section.
    key: u64,
}

/// Writes the snapshot that `patch` makes of `base`, less its `changed` leaves, and gives its size.
#[inline(never)]
pub fn apply(
    base: &Snapshot<'_>,
    changed: &dyn Fn(Heading) -> bool,
    patch: &[u8],
    sink: &mut dyn Sink,
) -> Result<u64, FileError> {
    Header::new(Kind::Snapshot).write(sink)?;
    let mut writer = Writer::new(sink);
    let mut patcher = Patcher {
        decoder: Decoder::new(patch),
        model: Model::NEW,
        base: base.cursor(),
        changed,
        key: 0,
    };
    let mut edit = patcher.edit()?;
    while edit == Edit::Section {
        let section = Section(patcher.model.number(&mut patcher.decoder, 0) as u8);
        writer.section(section.0.into(), |out| {
            patcher.fill(section, out).map(|last| edit = last)
        })?;
    }
    let summary = patcher.model.summary(&mut patcher.decoder, base.summary());
    patcher.decoder.check()?;
    writer.section(SUMMARY, |out| summary.write(out))?;
    Ok(Header::BYTES + writer.written())
}

impl Patcher<'_> {
    fn edit(&mut self) -> Result<Edit, FileError> {
        let edit = self.model.edit(&mut self.decoder, Edit::End);
        self.decoder.check().map(|()| edit)
    }

    /// Writes one section, and gives the edit that ends it.
    fn fill(&mut self, section: Section, out: &mut Writer<'_>) -> Result<Edit, FileError> {
        self.key = 0;
        loop {
            match self.edit()? {
                Edit::Keep => {
                    let leaf = self.next_of_base(section)?;
                    self.begin(leaf.key, leaf.len.into(), out)?;
                    self.base.read_rest(&mut |piece| out.put(piece))?;
                }
                Edit::Drop => self.next_of_base(section).map(drop)?,
                Edit::Carve => {
                    let key = self.next_of_base(section)?.key;
                    let whole = self
                        .base
                        .read(&mut [0; LEAF_BYTES])?
                        .and_then(voxels::decode);
                    self.put_brick(key, Some(&whole.ok_or(NONSENSE)?), out)?;
                }
                Edit::AddBrick => {
                    let key = self.model.key(&mut self.decoder, 0);
                    self.put_brick(key, None, out)?;
                }
                Edit::AddBytes => self.put_bytes(out)?,
                last @ (Edit::Section | Edit::End) => return Ok(last),
            }
        }
    }

    fn next_of_base(&mut self, section: Section) -> Result<Heading, FileError> {
        loop {
            let leaf = self.base.advance()?.ok_or(NONSENSE)?;
            if leaf.section == section && !(self.changed)(leaf) {
                return Ok(leaf);
            }
        }
    }

    fn begin(&mut self, key: u64, len: u64, out: &mut Writer<'_>) -> Result<(), FileError> {
        out.signed(key.wrapping_sub(core::mem::replace(&mut self.key, key)) as i64)?;
        out.number(len)
    }

    fn put_brick(
        &mut self,
        key: u64,
        whole: Option<&voxels::Cells>,
        out: &mut Writer<'_>,
    ) -> Result<(), FileError> {
        let (mut cells, mut leaf) = ([0; _], LeafWriter::default());
        self.model.voxels.code(&mut self.decoder, &mut cells, whole);
        voxels::encode(&cells, &mut leaf);
        self.begin(key, leaf.bytes().len() as u64, out)?;
        out.put(leaf.bytes())
    }

    fn put_bytes(&mut self, out: &mut Writer<'_>) -> Result<(), FileError> {
        let key = self.model.key(&mut self.decoder, 0);
        let len = self.model.number(&mut self.decoder, 0) as u32;
        self.begin(key, len.into(), out)?;
        (0..len as usize).try_for_each(|place| {
            out.put(&[self.model.byte(&mut self.decoder, place, 0)])?;
            self.decoder.check()
        })
    }
}
