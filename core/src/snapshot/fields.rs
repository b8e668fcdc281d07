//! The names of the fields of leaves, for telling a person what differs.

use core::fmt;

use crate::{Brick, Fx, Section, Voxel};

/// What differs between two leaves with one key. Pairs of values are the first's and the second's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Field {
    /// The second has no such leaf.
    OnlyInFirst,
    /// The first has no such leaf.
    OnlyInSecond,
    /// A whole number, by name; which part, if it has several; and its values.
    Integer(&'static str, Option<u8>, [i128; 2]),
    /// The same for a fixed-point number.
    Number(&'static str, Option<u8>, [Fx; 2]),
    /// A voxel within its brick, and its palette entries; 0 is empty.
    Voxel(Voxel, [u8; 2]),
    /// A field of a game's own state.
    Named(super::FieldPath),
    /// The first byte that differs, in a leaf whose fields are not known here.
    Byte(u32),
}

#[derive(Clone, Copy)]
pub(super) enum Type {
    U8,
    U16,
    U32,
    U64,
    I32,
    Fixed,
}

/// A name, a type and a count.
type Column = (&'static str, Type, u8);

/// What a section's leaves are called, and their fields in the order of encoding.
#[rustfmt::skip]
pub(super) fn layout(section: Section) -> Option<(&'static str, &'static [Column])> {
    use Type::{Fixed, I32, U8, U16, U32, U64};
    Some(match section {
        Section::COUNTERS => ("counters", &[("issued", U64, 1), ("removed", U64, 1), ("dust", U64, 1)]),
        Section::MATERIALS => ("material", &[
            ("colour", U8, 4), ("density", U16, 1), ("friction", U16, 1), ("restitution", U16, 1),
            ("hardness", U8, 1), ("ghost", U8, 1), ("kind", U8, 1), ("flammable", U8, 1), ("tag", U16, 1),
        ]),
        Section::BODIES => ("body", &[
            ("birth", U32, 1), ("kind", U8, 1), ("tag", U64, 1), ("debris_since", U64, 1),
        ]),
        Section::SHAPES => ("shape", &[("birth", U32, 1), ("body", U32, 1), ("palette", U8, 1)]),
        Section::ANCHORS => ("anchor", &[
            ("birth", U32, 1), ("body", U32, 1), ("min", U16, 3), ("max", U16, 3),
        ]),
        Section::JOINTS => ("joint", &[
            ("birth", U32, 1), ("tag", U64, 1), ("first_body", U32, 1), ("first_voxel", U16, 3),
            ("second_body", U32, 1), ("second_voxel", U16, 3),
        ]),
        Section::STRENGTHS => ("strength", &[("tension", U32, 1), ("compression", U32, 1)]),
        Section::POSES => ("pose of body", &[("position", Fixed, 3), ("rotation", Fixed, 4)]),
        Section::BREAK_RULES => ("break rules", &[
            ("min_piece", U32, 1), ("debris_bodies", U32, 1), ("debris_bricks", U32, 1),
        ]),
        Section::SETTINGS => ("settings", &[
            ("tick_rate", U32, 1), ("gravity", Fixed, 3), ("ground", U8, 1), ("sleep", U8, 1),
            ("min_speed", Fixed, 1), ("toughness", Fixed, 1), ("max_radius", Fixed, 1),
            ("collapse", U8, 1),
        ]),
        Section::CLOCK => ("clock", &[("tick", U64, 1), ("random", U64, 2)]),
        Section::MOTIONS => ("motion of body", &[
            ("flags", U16, 1), ("quiet_ticks", U16, 1), ("layers", U32, 1), ("mask", U32, 1),
            ("gravity_scale", Fixed, 1), ("velocity", Fixed, 3), ("spin", Fixed, 3),
            ("creep", I32, 6), ("pushed", U8, 1), ("push", Fixed, 3), ("twist", Fixed, 3),
            ("heft", U64, 1),
        ]),
        Section::JOINT_RULES => ("rules of joint", &[
            ("kind", U8, 1), ("collide", U8, 1), ("first_offset", Fixed, 3),
            ("second_offset", Fixed, 3), ("axis", Fixed, 3), ("rest", Fixed, 4),
            ("limits", Fixed, 2), ("motor", Fixed, 2), ("spring", Fixed, 3), ("strength", Fixed, 2),
        ]),
        Section::UNJUDGED => ("unjudged areas of body", &[("due", U64, 1), ("warned", U8, 1), ("areas", U16, 24)]),
        Section::CONTACTS => ("contacts", &[
            ("order", U8, 1), ("flags", U8, 1), ("point_count", U8, 1), ("grams", U64, 1),
            ("stance", I32, 7), ("points", I32, 132),
        ]),
        Section::JOINT_IMPULSES => ("impulses of joint", &[
            ("grams", U64, 1), ("impulses", Fixed, 10), ("load", Fixed, 6),
        ]),
        _ => return None,
    })
}

impl Type {
    fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::U32 | Self::I32 => 4,
            Self::U64 | Self::Fixed => 8,
        }
    }

    fn read(self, bytes: &[u8]) -> Option<u64> {
        let bytes = bytes.get(..self.bytes())?;
        Some(
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        )
    }
}

impl Field {
    pub(super) fn between(section: Section, first: &[u8], second: &[u8]) -> Self {
        let at = first
            .iter()
            .zip(second)
            .take_while(|(ours, theirs)| ours == theirs)
            .count();
        let known = match section {
            Section::BRICKS => Self::voxel([first, second]),
            _ => {
                layout(section).and_then(|(_, columns)| Self::column(columns, at, [first, second]))
            }
        };
        known.unwrap_or(Self::Byte(at as u32))
    }

    fn voxel(leaves: [&[u8]; 2]) -> Option<Self> {
        let mut bricks = [Brick::default(), Brick::default()];
        bricks[0]
            .decode(leaves[0])
            .and(bricks[1].decode(leaves[1]))
            .ok()?;
        (0..512)
            .map(|n| [n % 8, n / 8 % 8, n / 64])
            .find_map(|voxel| {
                let indices = bricks.each_ref().map(|brick| brick.get(voxel));
                (indices[0] != indices[1]).then_some(Self::Voxel(voxel, indices))
            })
    }

    fn column(columns: &[Column], at: usize, leaves: [&[u8]; 2]) -> Option<Self> {
        let mut end = 0;
        let &(name, of, count) = columns.iter().find(|(_, of, count)| {
            end += of.bytes() * usize::from(*count);
            at < end
        })?;
        let later = (end - at).div_ceil(of.bytes());
        let [ours, theirs] = leaves.map(|leaf| of.read(&leaf[end - later * of.bytes()..]));
        let (words, part) = ([ours?, theirs?], (count > 1).then_some(count - later as u8));
        Some(match of {
            Type::Fixed => Self::Number(name, part, words.map(|word| Fx::from_bits(word as i64))),
            Type::I32 => Self::Integer(name, part, words.map(|word| (word as i32).into())),
            _ => Self::Integer(name, part, words.map(i128::from)),
        })
    }

    /// Its name without its values, as in `position[2]`.
    pub fn name(&self) -> impl fmt::Display + use<> {
        let field = *self;
        fmt::from_fn(move |out| match field {
            Self::OnlyInFirst | Self::OnlyInSecond => out.write_str("existence"),
            Self::Integer(name, part, _) | Self::Number(name, part, _) => {
                out.write_str(name)?;
                part.map_or(Ok(()), |part| write!(out, "[{part}]"))
            }
            Self::Voxel(voxel, _) => write!(out, "voxel {voxel:?}"),
            Self::Named(path) => out.write_str(path.as_str()),
            Self::Byte(at) => write!(out, "byte {at}"),
        })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name();
        match self {
            Self::OnlyInFirst => out.write_str("only the first has it"),
            Self::OnlyInSecond => out.write_str("only the second has it"),
            Self::Integer(.., [ours, theirs]) => write!(out, "{name} is {ours} against {theirs}"),
            Self::Number(.., [ours, theirs]) => write!(out, "{name} is {ours} against {theirs}"),
            Self::Voxel(_, [ours, theirs]) => write!(out, "{name} is {ours} against {theirs}"),
            Self::Named(_) | Self::Byte(_) => write!(out, "{name} differs"),
        }
    }
}
