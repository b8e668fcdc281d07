//! Making a patch.

use super::coder::{Coder, Encoder};
use super::model::{Edit, Model};
use super::{Cursor, Heading, voxels};
use crate::file::FileError;
use crate::store::LEAF_BYTES;
use crate::{Section, Snapshot};

struct Maker<'b> {
    encoder: Encoder<'b>,
    model: Model,
    section: Option<Section>,
}

impl Maker<'_> {
    fn edit(&mut self, edit: Edit) {
        self.model.edit(&mut self.encoder, edit);
    }

    /// Goes on to the target's next leaf.
    fn advance(&mut self, target: &mut Cursor<'_>) -> Result<Option<Heading>, FileError> {
        self.encoder.check()?;
        let heading = target.advance()?;
        if let Some(Heading { section, .. }) = heading
            && self.section.replace(section) != Some(section)
        {
            self.edit(Edit::Section);
            self.model.number(&mut self.encoder, section.0.into());
        }
        Ok(heading)
    }

    /// Adds a leaf: those `bytes`, or if it was too long to be read, what `target` gives.
    fn add(
        &mut self,
        leaf: Heading,
        bytes: Option<&[u8]>,
        target: &mut Cursor<'_>,
    ) -> Result<(), FileError> {
        let cells = bytes
            .filter(|_| leaf.section == Section::BRICKS)
            .and_then(voxels::decode);
        self.edit(if cells.is_some() {
            Edit::AddBrick
        } else {
            Edit::AddBytes
        });
        let Self { encoder, model, .. } = self;
        model.key(encoder, leaf.key);
        if let Some(mut cells) = cells {
            model.voxels.code(encoder, &mut cells, None);
            return Ok(());
        }
        model.number(encoder, leaf.len.into());
        let mut places = 0..;
        let mut put = |piece: &[u8]| {
            for (&byte, place) in piece.iter().zip(&mut places) {
                model.byte(encoder, place, byte);
            }
            encoder.check()
        };
        put(bytes.unwrap_or_default())?;
        target.read_rest(&mut put)
    }

    /// Uses up the base's leaf, and says whether the target's has been made of it.
    fn derive(&mut self, section: Section, leaves: [Option<&[u8]>; 2]) -> bool {
        if leaves[0].is_some() && leaves[0] == leaves[1] {
            self.edit(Edit::Keep);
            return true;
        }
        match leaves.map(|it| {
            it.filter(|_| section == Section::BRICKS)
                .and_then(voxels::decode)
        }) {
            [Some(whole), Some(mut cells)] if voxels::is_carved_from(&cells, &whole) => {
                self.edit(Edit::Carve);
                self.model
                    .voxels
                    .code(&mut self.encoder, &mut cells, Some(&whole));
                true
            }
            _ => {
                self.edit(Edit::Drop);
                false
            }
        }
    }
}

fn make(
    target: &Snapshot<'_>,
    out: &mut [u8],
    mut each: impl FnMut(&mut Maker<'_>, Heading, &mut Cursor<'_>) -> Result<(), FileError>,
) -> Result<usize, FileError> {
    let mut maker = Maker {
        encoder: Encoder::new(out),
        model: Model::NEW,
        section: None,
    };
    let mut cursor = target.cursor();
    while let Some(heading) = maker.advance(&mut cursor)? {
        each(&mut maker, heading, &mut cursor)?;
    }
    maker.edit(Edit::End);
    maker.model.summary(&mut maker.encoder, target.summary());
    maker.encoder.finish()
}

/// Writes the patch from `base` to `target` and gives its length. Leaves that are not saved in the
/// order of their keys make it longer, but not wrong.
#[inline(never)]
pub fn between(
    base: &Snapshot<'_>,
    target: &Snapshot<'_>,
    out: &mut [u8],
) -> Result<usize, FileError> {
    let mut base = base.cursor();
    let mut old = base.advance()?;
    make(target, out, |maker, new, target| {
        while let Some(passed) = old.filter(|it| (it.section, it.key) < (new.section, new.key)) {
            if passed.section == new.section {
                maker.edit(Edit::Drop);
            }
            old = base.advance()?;
        }
        let [ours, theirs] = &mut [[0; LEAF_BYTES]; 2];
        let bytes = target.read(ours)?;
        if old.is_some_and(|it| (it.section, it.key) == (new.section, new.key)) {
            let derived = maker.derive(new.section, [base.read(theirs)?, bytes]);
            old = base.advance()?;
            if derived {
                return Ok(());
            }
        }
        maker.add(new, bytes, target)
    })
}

/// The same from any base that differs from `target` only in leaves that are `changed`.
#[inline(never)]
pub fn of_changed(
    target: &Snapshot<'_>,
    changed: &dyn Fn(Heading) -> bool,
    out: &mut [u8],
) -> Result<usize, FileError> {
    make(target, out, |maker, leaf, target| {
        if changed(leaf) {
            maker.add(leaf, target.read(&mut [0; LEAF_BYTES])?, target)
        } else {
            maker.edit(Edit::Keep);
            Ok(())
        }
    })
}
