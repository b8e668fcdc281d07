//! The state as leaves: what hashes, snapshots and comparisons all read.

use super::{Kernel, Parts, State};
use crate::Error;
use crate::store::{self, LeafReader, LeafWriter, SectionHash};

/// A kind of leaf. Tags from 32 up belong to physics, from 64 up to rooms, and from 128 up to
/// [`Leaves`](crate::Leaves) of your own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Section(pub u8);

impl Section {
    /// The id counter and the counts of lost voxels; key 0.
    pub const COUNTERS: Self = Self(1);
    /// Materials that were defined, by number.
    pub const MATERIALS: Self = Self(2);
    /// Bodies, by number.
    pub const BODIES: Self = Self(3);
    /// Shapes, by number.
    pub const SHAPES: Self = Self(4);
    /// Bricks, by their shape's number in the high half and their place in the low.
    pub const BRICKS: Self = Self(5);
    /// Anchors, by number.
    pub const ANCHORS: Self = Self(6);
    /// Joints' attachments, by number.
    pub const JOINTS: Self = Self(7);
    /// Strengths that were set, by their material's number; and reinforcements, by their body's
    /// number in the high half and their brick's place in the low.
    pub const STRENGTHS: Self = Self(8);
    /// Poses, by their body's number.
    pub const POSES: Self = Self(16);
    /// [`BreakRules`](crate::BreakRules) that differ from the default; key 0.
    pub const BREAK_RULES: Self = Self(17);

    /// The settings of physics; key 0.
    pub const SETTINGS: Self = Self(32);
    /// The tick and the generator; key 0.
    pub const CLOCK: Self = Self(33);
    /// Velocities, sleep and filters, by their body's number.
    pub const MOTIONS: Self = Self(34);
    /// What joints allow, by number.
    pub const JOINT_RULES: Self = Self(35);
    /// Where static bodies wait to be judged for stress, by their number.
    pub const UNJUDGED: Self = Self(36);
    /// Pairs' contact points, by the lower body number in the high half and the higher in the low.
    pub const CONTACTS: Self = Self(48);
    /// What joints bore in the last tick, by number.
    pub const JOINT_IMPULSES: Self = Self(49);

    /// A room's tick, owner and players; key 0.
    pub const SEATS: Self = Self(64);
    /// A game's own parts, by the keys that it gave them.
    pub const GAME: Self = Self(65);
    /// A hybrid game's shared table, by key.
    pub const SHARED: Self = Self(66);
    /// In a hybrid room, the filter, gravity and lock of bodies, by number.
    pub const TRAITS: Self = Self(67);
    /// A mod's file, in pages by number.
    pub const MOD_FILE: Self = Self(68);
    /// A mod's globals, screens and shared table.
    pub const MOD_STATE: Self = Self(69);
    /// Those pages of a mod's memory that are not all zeros, by number.
    pub const MOD_MEMORY: Self = Self(70);

    /// The kernel's sections. A leaf refers only to leaves of sections before its own.
    #[doc(hidden)]
    pub const KERNEL: [Self; 10] = State::SECTIONS;

    /// Whether it only holds what the solver keeps from tick to tick. Its encoding belongs to the
    /// rules, and a world under other rules does without it.
    pub const fn is_cache(self) -> bool {
        self.0 >= 48 && self.0 < 64
    }

    /// Whether commands alone determine it, so that [`Kernel::hash`] covers it.
    pub const fn is_structure(self) -> bool {
        self.0 < Self::POSES.0
    }
}

/// The smallest piece of state that is hashed, stored or compared by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "Merkle")]
pub struct Leaf<'a> {
    /// Its kind.
    pub section: Section,
    /// Its name within the section, the same on every peer.
    pub key: u64,
    /// Its one canonical encoding.
    pub bytes: &'a [u8],
}

impl<'a> Leaf<'a> {
    /// Decodes a leaf whose key is a number, which is 0 if and only if its section has one leaf.
    #[doc(hidden)]
    pub fn decode<T>(
        &self,
        is_single: bool,
        decode: impl FnOnce(u32, &mut LeafReader<'a>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        Error::unless(self.key >> 32 == 0 && (self.key == 0) == is_single, "key")?;
        LeafReader::whole(self.bytes, |reader| decode(self.key as u32, reader))
    }

    /// Its hash. A section's hash is the wrapping sum of these.
    pub fn hash(&self) -> u64 {
        store::leaf_hash(self.section.0, self.key, self.bytes)
    }
}

impl<'a> Kernel<'a> {
    /// The hash of all that commands determine: voxels, materials, bodies, anchors, joints'
    /// attachments and counters, but no poses. It costs what has changed since it was last read.
    pub fn hash(&mut self) -> u64 {
        self.root_hash(Section::is_structure)
    }

    /// The hash of everything.
    #[doc(alias = "checksum")]
    pub fn state_hash(&mut self) -> u64 {
        self.root_hash(|_| true)
    }

    fn root_hash(&mut self, covers: fn(Section) -> bool) -> u64 {
        let (state, mut out) = (&mut self.parts.state, LeafWriter::default());
        store::root_hash(
            &mut Section::KERNEL
                .into_iter()
                .filter(|&section| covers(section))
                .map(|section| {
                    (
                        section.0,
                        state
                            .section_hashes(section, &mut out)
                            .map_or(0, SectionHash::total),
                    )
                }),
        )
    }

    /// The up-to-date hashes of one of the kernel's sections.
    #[doc(hidden)]
    pub fn section_hashes(&mut self, section: Section) -> Option<&SectionHash<'a>> {
        self.parts
            .state
            .section_hashes(section, &mut LeafWriter::default())
    }

    /// Calls `visit` with each leaf of `section`, until it fails. The order depends on the content
    /// alone: by key, but shapes, bricks and anchors go body by body.
    pub fn visit_leaves<E>(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Parts { state, search, .. } = &mut self.parts;
        state.visit_leaves(search, section, visit)
    }
}
