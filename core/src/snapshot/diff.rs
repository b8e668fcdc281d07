//! The first leaf in which two states differ.

use core::fmt;

use super::FieldPath;
use super::fields::{Field, layout};
use crate::file::FileError;
use crate::{Leaf, Leaves, Section};

/// Where two states first differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Difference {
    /// The kind of leaf.
    pub section: Section,
    /// The lowest key that differs there.
    pub key: u64,
    /// What differs in it.
    pub field: Field,
}

impl Difference {
    /// Compares the sections that both hold. It needs no memory, and goes through the section that
    /// differs about 64 times.
    pub fn between(first: &mut impl Leaves, second: &mut impl Leaves) -> Option<Self> {
        Self::among(first, second, &|_, _| true)
    }

    /// The same among the leaves that `wanted` picks by section and key.
    #[doc(hidden)]
    pub fn among(
        first: &mut impl Leaves,
        second: &mut impl Leaves,
        wanted: &dyn Fn(Section, u64) -> bool,
    ) -> Option<Self> {
        // These follow from any other change, so they say least about its cause.
        let late = [Section::COUNTERS, Section::CLOCK];
        let mut sections = Section::all()
            .filter(|section| !late.contains(section))
            .chain(late);
        let section = sections.find(|&section| {
            first.holds(section)
                && second.holds(section)
                && first.section_hash(section) != second.section_hash(section)
                && hash_up_to(first, section, u64::MAX, wanted)
                    != hash_up_to(second, section, u64::MAX, wanted)
        })?;
        let (mut key, mut highest) = (0, u64::MAX);
        while key < highest {
            let middle = key.midpoint(highest);
            if hash_up_to(first, section, middle, wanted)
                == hash_up_to(second, section, middle, wanted)
            {
                key = middle + 1;
            } else {
                highest = middle;
            }
        }
        let field = with_leaf(first, section, key, &mut |ours| {
            with_leaf(second, section, key, &mut |theirs| {
                Field::between(section, ours, theirs)
            })
            .unwrap_or(Field::OnlyInFirst)
        });
        let mut field = field.unwrap_or(Field::OnlyInSecond);
        if let Field::Byte(at) = field {
            let mut path = FieldPath::EMPTY;
            first.name_field(section, key, at, &mut path);
            field = if path == FieldPath::EMPTY {
                field
            } else {
                Field::Named(path)
            };
        }
        Some(Self {
            section,
            key,
            field,
        })
    }

    /// Names the leaf, as in "pose of body 7".
    pub fn object(&self) -> impl fmt::Display + use<> {
        let (section, key) = (self.section, self.key);
        let (high, low) = (key >> 32, key as u32);
        fmt::from_fn(move |out| {
            match (section, layout(section), crate::BrickCoord::from_bits(low)) {
                (Section::BRICKS, _, Some(brick)) => {
                    write!(out, "brick at {:?} of shape {high}", brick.origin())
                }
                (Section::CONTACTS, ..) if high == 0 => {
                    write!(out, "contacts of body {low} and the ground")
                }
                (Section::CONTACTS, ..) => write!(out, "contacts of bodies {high} and {low}"),
                (_, Some((name, _)), _) if key == 0 => out.write_str(name),
                (_, Some((name, _)), _) => write!(out, "{name} {key}"),
                (Section::SEATS, ..) => out.write_str("the room's seats"),
                (Section::GAME, ..) => write!(out, "part {key} of the game"),
                (Section::SHARED, ..) => write!(out, "entry {key} of the shared table"),
                (Section::TRAITS, ..) => write!(out, "traits of body {key}"),
                (Section::MOD_FILE, ..) => write!(out, "page {key} of the mod's file"),
                (Section::MOD_STATE, ..) => match key {
                    0 => out.write_str("the mod's size and fuel"),
                    1 => out.write_str("the mod's globals"),
                    2 => out.write_str("whether the mod is stopped"),
                    _ if high == 0 => write!(out, "screen {} of the mod", key.wrapping_sub(256)),
                    _ => write!(out, "shared value {low} of the mod"),
                },
                (Section::MOD_MEMORY, ..) => write!(out, "page {key} of the mod's memory"),
                (_, None, _) => write!(out, "leaf {key} of section {}", section.0),
            }
        })
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.object(), self.field)
    }
}

fn each_leaf(state: &mut impl Leaves, section: Section, visit: &mut dyn FnMut(Leaf<'_>)) {
    let visited: Result<(), FileError> = state.visit(section, &mut |leaf| {
        visit(leaf);
        Ok(())
    });
    debug_assert!(visited.is_ok(), "only the visitor may fail");
}

fn hash_up_to(
    state: &mut impl Leaves,
    section: Section,
    highest: u64,
    wanted: &dyn Fn(Section, u64) -> bool,
) -> u64 {
    let mut sum = 0u64;
    each_leaf(state, section, &mut |leaf| {
        if leaf.key <= highest && wanted(section, leaf.key) {
            sum = sum.wrapping_add(leaf.hash());
        }
    });
    sum
}

fn with_leaf(
    state: &mut impl Leaves,
    section: Section,
    key: u64,
    read: &mut dyn FnMut(&[u8]) -> Field,
) -> Option<Field> {
    let mut found = None;
    each_leaf(state, section, &mut |leaf| {
        if leaf.key == key {
            found = Some(read(leaf.bytes));
        }
    });
    found
}
