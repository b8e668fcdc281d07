//! Checking a snapshot, and loading it.

use super::cursor::Cursor;
use super::{NAMES, NOTE, SUMMARY, Summary};
use crate::file::{FileError, Header, Kind, RULES_VERSION, Reader, Source};
use crate::store::{LEAF_BYTES, root_hash};
use crate::{BodyId, Error, Leaf, Leaves, Section};

/// A snapshot whose checksums have all held.
///
/// ```
/// use rubblestep_core::{file::FileError, *};
///
/// const LIMITS: Limits = Limits::new(8, 4);
/// let (mut ours, mut theirs, mut file) = ([0; LIMITS.bytes()], [0; LIMITS.bytes()], [0; 512]);
/// let mut editor = Kernel::new(&LIMITS, &mut ours)?;
/// let wood = Block::new([4; 3], MaterialId::new(0, 1));
/// let pattern = editor.edit().spawn(&BodyDef::new(BodyKind::Prefab), &wood)?;
/// let names = [(pattern, "crate")];
/// let annex = Annex::new().with_names(&names);
/// Snapshot::save_with(&mut editor, &annex, &mut &mut file[..])?;
///
/// let (level, mut game) = (Snapshot::open(&file)?, Kernel::new(&LIMITS, &mut theirs)?);
/// level.load(&mut game)?;
/// let pattern = level.body_named("crate")?.unwrap();
/// game.edit().spawn_prefab(&BodyDef::new(BodyKind::Dynamic), pattern)?;
/// # Ok::<(), FileError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Snapshot<'s> {
    source: &'s dyn Source,
    header: Header,
    summary: Summary,
    start: u64,
    names: Option<u64>,
    note: Option<u64>,
    longest: u32,
}

impl<'s> Snapshot<'s> {
    /// Reads through a whole file and checks it. Whatever follows its end is ignored.
    pub fn open(source: &'s dyn Source) -> Result<Self, FileError> {
        let header = Header::expect(source, Kind::Snapshot)?;
        Self::read_sections(source, header, &mut Reader::new(source, Header::BYTES))
    }

    /// The same for one within another file, whose sections are the next that `reader` comes to.
    #[doc(hidden)]
    pub fn read_sections(
        source: &'s dyn Source,
        header: Header,
        reader: &mut Reader<'_>,
    ) -> Result<Self, FileError> {
        let start = reader.end_section()?;
        let (mut names, mut note, mut longest, mut previous) = (None, None, 0, None);
        loop {
            let offset = reader.end_section()?;
            match reader.next_section()?.ok_or(FileError::CutShort)? {
                SUMMARY => break,
                NAMES => {
                    names = Some(offset);
                    while reader.has_more()? {
                        read_id(reader)?;
                        longest = longest.max(reader.skip_sized()?);
                    }
                }
                NOTE => (note, longest) = (Some(offset), longest.max(reader.skip_sized()?)),
                tag @ ..SUMMARY if previous.replace(tag) >= Some(tag) => {
                    return Err(reader.damaged());
                }
                ..SUMMARY => {
                    while reader.has_more()? {
                        reader.signed()?;
                        longest = longest.max(reader.skip_sized()?);
                    }
                }
                _ => {}
            }
        }
        let summary = Summary::read(reader)?;
        reader.end_section()?;
        Ok(Self {
            source,
            header,
            summary,
            start,
            names,
            note,
            longest,
        })
    }

    /// Its file's versions.
    pub fn header(&self) -> Header {
        self.header
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn cursor(&self) -> Cursor<'s> {
        Cursor::new(self.source, self.start)
    }

    /// Its hashes and limits.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The size of a buffer that holds any of its leaves or names, or its note.
    pub fn buffer_bytes(&self) -> usize {
        self.longest as usize
    }

    /// Replaces all of `state`. Sections that `state` does not hold are passed over, and so are
    /// caches that were made under other rules. On an error `state` is as it was, unless
    /// [`FileError::Leaf`] says that it was emptied.
    pub fn load(&self, state: &mut impl Leaves) -> Result<(), FileError> {
        self.load_with(state, &mut [])
    }

    /// The same for leaves longer than a voxel world's: see [`buffer_bytes`](Self::buffer_bytes).
    pub fn load_with(&self, state: &mut impl Leaves, buffer: &mut [u8]) -> Result<(), FileError> {
        let mut usual = [0; LEAF_BYTES];
        let buffer = if buffer.len() > LEAF_BYTES {
            buffer
        } else {
            &mut usual
        };
        let mut reader = Reader::new(self.source, self.start);
        self.check(state, &mut reader, buffer)?;
        let mark = state.mark();
        state.clear();
        reader.seek(self.start);
        self.fill(state, &mut reader, buffer).map_err(|mut error| {
            if state.restore(&mark).is_err() {
                state.clear();
                if let FileError::Leaf { emptied, .. } = &mut error {
                    *emptied = true;
                }
            }
            error
        })
    }

    fn wants(&self, state: &impl Leaves, section: Section) -> bool {
        state.holds(section) && (!section.is_cache() || self.header.rules == RULES_VERSION)
    }

    /// All that can be checked without touching `state`: the limits, the buffer, and that no whole
    /// section was lost or taken from another file.
    fn check(
        &self,
        state: &impl Leaves,
        reader: &mut Reader<'_>,
        buffer: &mut [u8],
    ) -> Result<(), FileError> {
        if let Some(kernel) = state.kernel() {
            self.summary
                .check_fit(kernel.limits(), self.wants(state, Section::CONTACTS))?;
        }
        let (mut failure, mut whole) = (Ok(()), true);
        let mut next = || -> Result<_, FileError> {
            let Some(section) = next_leaves(reader)? else {
                return Ok(None);
            };
            match read_leaves(reader, section, buffer, &mut |_| Ok(())) {
                Err(FileError::BufferTooSmall(_)) if !self.wants(state, section) => {
                    whole = false;
                    Ok(Some((section.0, 0)))
                }
                hash => Ok(Some((section.0, hash?))),
            }
        };
        let hash = root_hash(&mut core::iter::from_fn(|| {
            next().map_err(|error| failure = Err(error)).ok()?
        }));
        failure?;
        if whole && hash != self.summary.state_hash {
            Err(reader.damaged())
        } else {
            Ok(())
        }
    }

    fn fill(
        &self,
        state: &mut impl Leaves,
        reader: &mut Reader<'_>,
        buffer: &mut [u8],
    ) -> Result<(), FileError> {
        let mut coming = None;
        for section in Section::all() {
            let refused = |key, cause| FileError::Leaf {
                section,
                key,
                cause,
                emptied: false,
            };
            // The source held a moment ago, so it has failed or changed since.
            let lost = |error| match error {
                FileError::Leaf { .. } => error,
                _ => refused(None, Error::Malformed),
            };
            if coming.is_none_or(|next: Option<Section>| next.is_some_and(|next| next < section)) {
                coming = Some(next_leaves(reader).map_err(lost)?);
            }
            let mut hash = None;
            if coming == Some(Some(section)) && self.wants(state, section) {
                let insert = &mut |leaf: Leaf<'_>| {
                    state
                        .insert(leaf)
                        .map_err(|cause| refused(Some(leaf.key), cause))
                };
                hash = Some(read_leaves(reader, section, buffer, insert).map_err(lost)?);
            }
            if state.holds(section) {
                state
                    .end_section(section)
                    .map_err(|cause| refused(None, cause))?;
            }
            if hash.is_some_and(|hash| hash != state.section_hash(section)) {
                return Err(refused(
                    None,
                    Error::Invalid("encoding: a leaf is missing, repeated or not canonical"),
                ));
            }
        }
        Ok(())
    }

    /// Calls `visit` with each named body, through a buffer that holds the longest name.
    pub fn visit_names(
        &self,
        buffer: &mut [u8],
        visit: &mut dyn FnMut(BodyId, &str),
    ) -> Result<(), FileError> {
        let Some(offset) = self.names else {
            return Ok(());
        };
        let mut reader = Reader::new(self.source, offset);
        reader.next_section()?;
        while reader.has_more()? {
            let body = read_id(&mut reader)?;
            visit(
                body,
                str::from_utf8(reader.sized(buffer)?).map_err(|_| reader.damaged())?,
            );
        }
        Ok(())
    }

    /// The first prefab or other body that is called `name`.
    pub fn body_named(&self, name: &str) -> Result<Option<BodyId>, FileError> {
        let Some(offset) = self.names else {
            return Ok(None);
        };
        let mut reader = Reader::new(self.source, offset);
        reader.next_section()?;
        while reader.has_more()? {
            let (body, len): (_, usize) = (read_id(&mut reader)?, reader.number()?);
            let mut same = len == name.len();
            for index in 0..len {
                same &= name.as_bytes().get(index) == Some(&reader.array::<1>()?[0]);
            }
            if same {
                return Ok(Some(body));
            }
        }
        Ok(None)
    }

    /// The note of its [`Annex`](super::Annex), in the start of `buffer`.
    pub fn note<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], FileError> {
        let Some(offset) = self.note else {
            return Ok(&[]);
        };
        let mut reader = Reader::new(self.source, offset);
        reader.next_section()?;
        reader.sized(buffer)
    }
}

fn read_id(reader: &mut Reader<'_>) -> Result<BodyId, FileError> {
    Ok(BodyId {
        number: reader.number()?,
        birth: u32::from_le_bytes(reader.array()?),
    })
}

/// Begins the next section of leaves, unless the summary comes first.
fn next_leaves(reader: &mut Reader<'_>) -> Result<Option<Section>, FileError> {
    loop {
        match reader.next_section()?.ok_or(FileError::CutShort)? {
            SUMMARY => return Ok(None),
            tag @ ..SUMMARY => return Ok(Some(Section(tag as u8))),
            _ => {}
        }
    }
}

/// Gives the section's hash.
fn read_leaves(
    reader: &mut Reader<'_>,
    section: Section,
    buffer: &mut [u8],
    visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
) -> Result<u64, FileError> {
    let (mut key, mut hash) = (0u64, 0u64);
    while reader.has_more()? {
        key = key.wrapping_add_signed(reader.signed()?);
        let leaf = Leaf {
            section,
            key,
            bytes: reader.sized(buffer)?,
        };
        hash = hash.wrapping_add(leaf.hash());
        visit(leaf)?;
    }
    Ok(hash)
}

impl core::fmt::Debug for Snapshot<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.summary.fmt(formatter)
    }
}
