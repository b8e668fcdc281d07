//! What snapshots, recordings and comparisons ask of a state.

use crate::file::FileError;
use crate::store::root_hash;
use crate::{Error, FieldPath, Kernel, Leaf, Limits, Section};

/// A state that is made of leaves: a [`Kernel`], a world, a game's own, or a pair of those.
///
/// Sections are saved and loaded in the order of their tags, so a leaf may refer to those of lower
/// tags. Tags below 128 are the library's; yours start there.
///
/// ```
/// use rubblestep_core::{file::FileError, *};
///
/// const SCORE: Section = Section(128);
/// struct Score(u32);
///
/// impl Leaves for Score {
///     type Mark = u32;
///
///     fn holds(&self, section: Section) -> bool {
///         section == SCORE
///     }
///     fn visit(
///         &mut self,
///         section: Section,
///         visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
///     ) -> Result<(), FileError> {
///         visit(Leaf { section, key: 0, bytes: &self.0.to_le_bytes() })
///     }
///     fn clear(&mut self) {
///         self.0 = 0;
///     }
///     fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
///         self.0 = u32::from_le_bytes(leaf.bytes.try_into().map_err(|_| Error::Malformed)?);
///         Ok(())
///     }
///     fn mark(&mut self) -> u32 {
///         self.0
///     }
///     fn restore(&mut self, mark: &u32) -> Result<(), Error> {
///         self.0 = *mark;
///         Ok(())
///     }
/// }
///
/// let (mut file, mut score) = ([0; 256], Score(0));
/// Snapshot::save(&mut Score(7), &mut &mut file[..])?;
/// Snapshot::open(&file)?.load(&mut score)?;
/// assert_eq!(score.0, 7);
/// # Ok::<(), FileError>(())
/// ```
pub trait Leaves {
    /// A moment to go back to.
    type Mark;

    /// Whether `section` is one of its own. The methods below are called with no other.
    fn holds(&self, section: Section) -> bool;

    /// Calls `visit` with each leaf of `section`, in an order that depends on the content alone,
    /// until it fails.
    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError>;

    /// Becomes as it was when new.
    fn clear(&mut self);

    /// Checks a leaf, which may have come from anywhere, and takes it in. This follows
    /// [`clear`](Self::clear), with [`end_section`](Self::end_section) after each section.
    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error>;

    /// Hears that a load has no more leaves of `section`, even if it had none.
    fn end_section(&mut self, _section: Section) -> Result<(), Error> {
        Ok(())
    }

    /// Notes this moment.
    fn mark(&mut self) -> Self::Mark;

    /// Goes back to `mark`, or fails with [`Error::MarkLost`].
    fn restore(&mut self, mark: &Self::Mark) -> Result<(), Error>;

    /// The wrapping sum of the hashes of the leaves of `section`. Override it if that is kept.
    fn section_hash(&mut self, section: Section) -> u64 {
        let mut sum = 0u64;
        let visited = self.visit(section, &mut |leaf| {
            sum = sum.wrapping_add(leaf.hash());
            Ok(())
        });
        visited.map_or(0, |()| sum)
    }

    /// The hash over those of its sections that `covers` picks.
    fn hash_of(&mut self, covers: fn(Section) -> bool) -> u64 {
        let held = |section| {
            (covers(section) && self.holds(section))
                .then(|| (section.0, self.section_hash(section)))
        };
        root_hash(&mut Section::all().filter_map(held))
    }

    /// Writes the name of the field that holds byte `at` of one of its own leaves, if it knows it.
    #[doc(hidden)]
    fn name_field(&mut self, _section: Section, _key: u64, _at: u32, _path: &mut FieldPath) {}

    /// Its voxel world, if it has one.
    fn kernel(&self) -> Option<&Kernel<'_>> {
        None
    }

    /// The lowest limits that hold its voxel world as it is now, if it has one.
    fn needs(&self) -> Option<Limits> {
        self.kernel().map(Kernel::least_limits)
    }
}

impl Section {
    /// Every tag, in order.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        (0..=u8::MAX).map(Self)
    }
}

/// Two states as one. They must hold different sections.
impl<A: Leaves, B: Leaves> Leaves for (A, B) {
    type Mark = (A::Mark, B::Mark);

    fn holds(&self, section: Section) -> bool {
        self.0.holds(section) || self.1.holds(section)
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        if self.0.holds(section) {
            self.0.visit(section, visit)
        } else {
            self.1.visit(section, visit)
        }
    }

    fn clear(&mut self) {
        self.0.clear();
        self.1.clear();
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        if self.0.holds(leaf.section) {
            self.0.insert(leaf)
        } else {
            self.1.insert(leaf)
        }
    }

    fn end_section(&mut self, section: Section) -> Result<(), Error> {
        if self.0.holds(section) {
            self.0.end_section(section)
        } else {
            self.1.end_section(section)
        }
    }

    fn mark(&mut self) -> Self::Mark {
        (self.0.mark(), self.1.mark())
    }

    fn restore(&mut self, mark: &Self::Mark) -> Result<(), Error> {
        self.0.restore(&mark.0)?;
        self.1.restore(&mark.1)
    }

    fn section_hash(&mut self, section: Section) -> u64 {
        if self.0.holds(section) {
            self.0.section_hash(section)
        } else {
            self.1.section_hash(section)
        }
    }

    fn name_field(&mut self, section: Section, key: u64, at: u32, path: &mut FieldPath) {
        if self.0.holds(section) {
            self.0.name_field(section, key, at, path);
        } else {
            self.1.name_field(section, key, at, path);
        }
    }

    fn kernel(&self) -> Option<&Kernel<'_>> {
        self.0.kernel().or(self.1.kernel())
    }

    fn needs(&self) -> Option<Limits> {
        self.0.needs().or(self.1.needs())
    }
}
