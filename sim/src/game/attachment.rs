//! State that a game keeps as leaves of its own, because it is too large to encode in every tick.

use rubblestep_core::file::FileError;
use rubblestep_core::{Error, Leaf, Section};

/// The first five methods are those of [`Leaves`](crate::Leaves). This is not a stable interface.
#[allow(missing_docs)]
pub trait Attachment {
    fn visit(
        &self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError>;
    fn section_hash(&self, section: Section) -> u64;
    fn clear(&mut self);
    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error>;
    fn end_section(&mut self, section: Section) -> Result<(), Error>;

    /// Keeps this moment at `place` in the ring of marks.
    fn keep(&mut self, place: usize);
    /// Goes back to the moment that was last kept there.
    fn go_back(&mut self, place: usize);
}
