//! Writing a snapshot.

use super::{NAMES, NOTE, SUMMARY, Snapshot, Summary};
use crate::file::{FileError, Header, Kind, Sink, Writer};
use crate::{BodyId, Leaves, Section};

/// What a snapshot carries beside the state. No hash covers it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Annex<'a> {
    /// Names of prefabs and other bodies. With these a snapshot serves as a level.
    pub names: &'a [(BodyId, &'a str)],
    /// Anything that the writer likes.
    pub note: &'a [u8],
}

impl<'a> Annex<'a> {
    /// An empty one.
    pub const fn new() -> Self {
        Self {
            names: &[],
            note: &[],
        }
    }

    /// With these names.
    pub const fn with_names(self, names: &'a [(BodyId, &'a str)]) -> Self {
        Self { names, ..self }
    }

    /// With this note.
    pub const fn with_note(self, note: &'a [u8]) -> Self {
        Self { note, ..self }
    }
}

impl Snapshot<'_> {
    /// Writes `state` as a file, and gives its size.
    pub fn save(state: &mut impl Leaves, sink: &mut dyn Sink) -> Result<u64, FileError> {
        Self::save_with(state, &Annex::default(), sink)
    }

    /// The same with an annex.
    pub fn save_with(
        state: &mut impl Leaves,
        annex: &Annex<'_>,
        sink: &mut dyn Sink,
    ) -> Result<u64, FileError> {
        Header::new(Kind::Snapshot).write(sink)?;
        let mut writer = Writer::new(sink);
        Self::write_sections(state, annex, &mut writer)?;
        Ok(Header::BYTES + writer.written())
    }

    /// The same without a header, as part of another file.
    #[doc(hidden)]
    pub fn write_sections(
        state: &mut impl Leaves,
        annex: &Annex<'_>,
        writer: &mut Writer<'_>,
    ) -> Result<(), FileError> {
        for section in Section::all() {
            if state.holds(section) {
                writer.section(section.0.into(), |out| write_leaves(state, section, out))?;
            }
        }
        annex.write(writer)?;
        writer.section(SUMMARY, |out| Summary::of(state).write(out))
    }
}

/// Keys are written as steps, which repeat and so pack well.
fn write_leaves(
    state: &mut impl Leaves,
    section: Section,
    out: &mut Writer<'_>,
) -> Result<(), FileError> {
    let mut key = 0;
    state.visit(section, &mut |leaf| {
        out.signed(
            leaf.key
                .wrapping_sub(core::mem::replace(&mut key, leaf.key)) as i64,
        )?;
        out.sized(leaf.bytes)
    })
}

impl Annex<'_> {
    fn write(&self, writer: &mut Writer<'_>) -> Result<(), FileError> {
        if !self.names.is_empty() {
            writer.section(NAMES, |out| {
                self.names.iter().try_for_each(|(body, name)| {
                    out.number(body.number.into())?;
                    out.put(&body.birth.to_le_bytes())?;
                    out.sized(name.as_bytes())
                })
            })?;
        }
        if self.note.is_empty() {
            Ok(())
        } else {
            writer.section(NOTE, |out| out.sized(self.note))
        }
    }
}
