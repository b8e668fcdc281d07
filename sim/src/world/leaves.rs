//! The whole world as leaves and hashes.

use rubblestep_core::store::{SectionHash, root_hash};
use rubblestep_core::{Error, Leaf, Section};

use super::World;
use crate::physics::Pools;

impl<'a> World<'a> {
    /// All its sections. A leaf refers only to leaves of sections before its own.
    pub fn sections() -> impl Iterator<Item = Section> + Clone {
        Section::KERNEL.into_iter().chain(Pools::SECTIONS)
    }

    /// The hash of all that commands determine; the same as that of a [`Kernel`](crate::Kernel)
    /// which applied them.
    pub fn hash(&mut self) -> u64 {
        self.kernel.hash()
    }

    /// The hash of everything. It costs what has changed since it was last read.
    pub fn state_hash(&mut self) -> u64 {
        root_hash(&mut Self::sections().map(|section| {
            (
                section.0,
                self.section_hashes(section).map_or(0, SectionHash::total),
            )
        }))
    }

    /// The up-to-date hashes of one section.
    #[doc(hidden)]
    pub fn section_hashes(&mut self, section: Section) -> Option<&SectionHash<'a>> {
        if Pools::SECTIONS.contains(&section) {
            self.physics
                .pools
                .section_hashes(section, &mut Default::default())
        } else {
            self.kernel.section_hashes(section)
        }
    }

    /// Calls `visit` with each leaf of `section`, until it fails. The order depends on the content
    /// alone.
    pub fn visit_leaves<E>(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        if Pools::SECTIONS.contains(&section) {
            self.physics
                .pools
                .visit_leaves(&self.kernel, section, visit)
        } else {
            self.kernel.visit_leaves(section, visit)
        }
    }

    /// Adds a leaf that [`visit_leaves`](Self::visit_leaves) gave out, after checking it. Sections
    /// must come in the order of [`sections`](Self::sections).
    pub fn load_leaf(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        if Pools::SECTIONS.contains(&leaf.section) {
            Pools::load_leaf(&mut self.physics.pools, &mut self.kernel, leaf)
        } else {
            self.edit().load_leaf(leaf)
        }
    }
}
