//! What a snapshot says of itself, and limits as they lie in files.

use crate::file::{FileError, Reader, Writer};
use crate::{Error, Leaves, Limits, Resource, Section};

const LIMIT_FIELDS: usize = 16;
/// Format 1 had only these. In a file the later ones come at the end of their section.
const FIRST_FIELDS: usize = 14;

/// What a snapshot says of the state in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Summary {
    /// The hash of its structure.
    pub hash: u64,
    /// The hash of everything.
    pub state_hash: u64,
    /// The limits that its world had. To go on with the same results, none may be reached that was
    /// not reached there.
    pub limits: Limits,
    /// The lowest limits under which it loads.
    pub needs: Limits,
}

impl Summary {
    pub(super) fn of(state: &mut impl Leaves) -> Self {
        Self {
            hash: state.hash_of(Section::is_structure),
            state_hash: state.hash_of(|_| true),
            limits: state
                .kernel()
                .map_or(Limits::NOTHING, |kernel| *kernel.limits()),
            needs: state.needs().unwrap_or(Limits::NOTHING),
        }
    }

    pub(super) fn write(&self, out: &mut Writer<'_>) -> Result<(), FileError> {
        let Self {
            hash,
            state_hash,
            limits,
            needs,
        } = self;
        out.put(&hash.to_le_bytes())?;
        out.put(&state_hash.to_le_bytes())?;
        Limits::write([limits, needs], out)
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        let hash = u64::from_le_bytes(reader.array()?);
        let state_hash = u64::from_le_bytes(reader.array()?);
        let [limits, needs] = Limits::read(reader)?;
        Ok(Self {
            hash,
            state_hash,
            limits,
            needs,
        })
    }

    /// Names the first of `limits` that is too low for the sections that will be loaded.
    pub(super) fn check_fit(&self, limits: &Limits, with_contacts: bool) -> Result<(), Error> {
        let needs = &self.needs;
        Resource::Bodies.require(needs.bodies, limits.bodies)?;
        Resource::Shapes.require(needs.shapes, limits.shapes)?;
        Resource::Bricks.require(needs.bricks, limits.bricks)?;
        Resource::MixedBricks.require(needs.mixed_bricks, limits.mixed_bricks)?;
        Resource::Joints.require(needs.joints, limits.joints)?;
        Resource::Anchors.require(needs.anchors, limits.anchors)?;
        Resource::Strengths.require(needs.strengths, limits.strengths)?;
        if with_contacts {
            Resource::StressBricks.require(needs.stress_bricks, limits.stress_bricks)?;
            Resource::Pairs.require(needs.pairs, limits.pairs)?;
            Resource::Contacts.require(needs.contacts, limits.contacts)?;
        }
        Error::unless(
            needs.materials <= limits.materials,
            "material number: it is over the limit `materials`",
        )
    }
}

impl Limits {
    /// Room for nothing at all.
    #[doc(hidden)]
    pub const NOTHING: Self = Self::from_array([0; LIMIT_FIELDS]);

    pub(super) const fn from_array(fields: [u32; LIMIT_FIELDS]) -> Self {
        let [
            bodies,
            shapes,
            bricks,
            mixed_bricks,
            hit_bricks,
            materials,
            joints,
            anchors,
            rest @ ..,
        ] = fields;
        let [
            pairs,
            contacts,
            contact_events,
            events,
            stream_bytes,
            journal_bytes,
            stress_bricks,
            strengths,
        ] = rest;
        Self {
            bodies,
            shapes,
            bricks,
            mixed_bricks,
            hit_bricks,
            materials,
            joints,
            anchors,
            pairs,
            contacts,
            contact_events,
            events,
            stream_bytes,
            journal_bytes,
            stress_bricks,
            strengths,
        }
    }

    /// Each limit with the name of its field.
    #[doc(hidden)]
    pub const fn named(&self) -> [(&'static str, u32); LIMIT_FIELDS] {
        [
            ("bodies", self.bodies),
            ("shapes", self.shapes),
            ("bricks", self.bricks),
            ("mixed_bricks", self.mixed_bricks),
            ("hit_bricks", self.hit_bricks),
            ("materials", self.materials),
            ("joints", self.joints),
            ("anchors", self.anchors),
            ("pairs", self.pairs),
            ("contacts", self.contacts),
            ("contact_events", self.contact_events),
            ("events", self.events),
            ("stream_bytes", self.stream_bytes),
            ("journal_bytes", self.journal_bytes),
            ("stress_bricks", self.stress_bricks),
            ("strengths", self.strengths),
        ]
    }

    /// What `pick` makes of each limit and its like in `other`: with [`u32::max`], limits that
    /// hold whatever either does.
    pub fn combine(&self, other: &Self, pick: impl Fn(u32, u32) -> u32) -> Self {
        let (ours, theirs) = (self.named(), other.named());
        Self::from_array(core::array::from_fn(|n| pick(ours[n].1, theirs[n].1)))
    }

    /// Ends a section of a file with `sets` of limits.
    #[doc(hidden)]
    pub fn write<const N: usize>(sets: [&Self; N], out: &mut Writer<'_>) -> Result<(), FileError> {
        for fields in [0..FIRST_FIELDS, FIRST_FIELDS..LIMIT_FIELDS] {
            for limits in sets {
                for (_, value) in &limits.named()[fields.clone()] {
                    out.number((*value).into())?;
                }
            }
        }
        Ok(())
    }

    /// Reads them back, and checks that a world can have them.
    #[doc(hidden)]
    pub fn read<const N: usize>(reader: &mut Reader<'_>) -> Result<[Self; N], FileError> {
        let mut sets = [[0; LIMIT_FIELDS]; N];
        for fields in [0..FIRST_FIELDS, FIRST_FIELDS..LIMIT_FIELDS] {
            if fields.start == 0 || reader.has_more()? {
                for field in sets.iter_mut().flat_map(|set| &mut set[fields.clone()]) {
                    *field = reader.number()?;
                }
            }
        }
        let sets = sets.map(Self::from_array);
        match sets.iter().try_for_each(Self::check) {
            Ok(()) => Ok(sets),
            Err(_) => Err(reader.damaged()),
        }
    }
}
