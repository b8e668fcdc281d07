//! What a snapshot says of itself, and limits as they lie in files.

use crate::file::{FileError, Reader, Writer};
use crate::{Error, Leaves, Limits, Resource, Section};

const LIMIT_FIELDS: usize = 14;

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
        limits.write(out)?;
        needs.write(out)
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        Ok(Self {
            hash: u64::from_le_bytes(reader.array()?),
            state_hash: u64::from_le_bytes(reader.array()?),
            limits: Limits::read(reader)?,
            needs: Limits::read(reader)?,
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
        if with_contacts {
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
        ]
    }

    /// What `pick` makes of each limit and its like in `other`: with [`u32::max`], limits that
    /// hold whatever either does.
    pub fn combine(&self, other: &Self, pick: impl Fn(u32, u32) -> u32) -> Self {
        let (ours, theirs) = (self.named(), other.named());
        Self::from_array(core::array::from_fn(|n| pick(ours[n].1, theirs[n].1)))
    }

    /// Puts them in a section of a file.
    #[doc(hidden)]
    pub fn write(&self, out: &mut Writer<'_>) -> Result<(), FileError> {
        self.named()
            .into_iter()
            .try_for_each(|(_, value)| out.number(value.into()))
    }

    /// Reads them back, and checks that a world can have them.
    #[doc(hidden)]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self, FileError> {
        let mut fields = [0; LIMIT_FIELDS];
        for field in &mut fields {
            *field = reader.number()?;
        }
        let limits = Self::from_array(fields);
        limits
            .check()
            .map(|()| limits)
            .map_err(|_| reader.damaged())
    }
}
