//! A file's colours, and what Teardown would make each of them of.

use std::array;
use std::collections::BTreeMap;

use rubblestep::{Fx, Hardness, Material, MaterialKind, Strength};

use crate::Result;
use crate::cursor::Cursor;

const ROWS: usize = 32;

/// Teardown's materials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Substance {
    Glass,
    Grass,
    Dirt,
    Rock,
    Wood,
    Concrete,
    Brick,
    Plaster,
    WeakMetal,
    HeavyMetal,
    Plastic,
    HardMetal,
    HardMasonry,
    Ice,
    /// Drawn, but with no collision.
    Unphysical,
}

impl Substance {
    /// What it is in a world, but for its colour.
    pub fn material(self) -> Material {
        let (hardness, density, _) = self.figures();
        let mut material = Material::new(Material::DEFAULT.colour, hardness, density);
        material.collides = self != Self::Unphysical;
        (material.kind, material.flammable) =
            (self.kind(), matches!(self, Self::Wood | Self::Grass));
        material
    }

    fn kind(self) -> MaterialKind {
        match self {
            Self::Glass => MaterialKind::Glass,
            Self::Grass => MaterialKind::Foliage,
            Self::Dirt => MaterialKind::Earth,
            Self::Rock => MaterialKind::Rock,
            Self::Wood => MaterialKind::Wood,
            Self::Concrete | Self::Brick | Self::HardMasonry => MaterialKind::Masonry,
            Self::Plaster => MaterialKind::Plaster,
            Self::WeakMetal | Self::HeavyMetal | Self::HardMetal => MaterialKind::Metal,
            Self::Plastic => MaterialKind::Plastic,
            Self::Ice => MaterialKind::Ice,
            Self::Unphysical => MaterialKind::Other,
        }
    }

    /// Its strength, unless that is the usual one for its hardness.
    pub fn strength(self) -> Option<Strength> {
        let [tension, compression] = self.figures().2?.map(|it| Fx::from_ratio(it, 10));
        Some(Strength::new(tension, compression))
    }

    /// The hardnesses are Teardown's. The densities are those of the real materials, and the strengths,
    /// in tenths of a megapascal, those of things built of them, joints and flaws included.
    fn figures(self) -> (Hardness, u16, Option<[i32; 2]>) {
        match self {
            Self::Grass | Self::Unphysical => (Hardness::Soft, 150, Some([5, 10])),
            Self::Wood => (Hardness::Soft, 600, Some([100, 200])),
            Self::Plaster | Self::Ice => (Hardness::Soft, 900, Some([10, 50])),
            Self::Plastic => (Hardness::Soft, 900, Some([100, 200])),
            Self::Dirt => (Hardness::Soft, 1500, Some([1, 10])),
            Self::Glass => (Hardness::Soft, 2500, Some([10, 100])),
            Self::Brick => (Hardness::Medium, 1900, Some([10, 100])),
            Self::Concrete => (Hardness::Medium, 2400, Some([30, 300])),
            Self::WeakMetal => (Hardness::Medium, 2700, Some([500, 500])),
            Self::HardMasonry => (Hardness::Hard, 2500, Some([80, 800])),
            Self::HardMetal => (Hardness::Hard, 7800, None),
            Self::Rock => (Hardness::Unbreakable, 2700, None),
            Self::HeavyMetal => (Hardness::Unbreakable, 7800, None),
        }
    }

    fn of_slot(slot: u8) -> Option<Self> {
        Some(match slot {
            1..=8 => Self::Glass,
            9..=24 => Self::Grass,
            25..=40 => Self::Dirt,
            41..=56 => Self::Rock,
            57..=72 => Self::Wood,
            73..=88 => Self::Concrete,
            89..=104 => Self::Brick,
            105..=120 => Self::Plaster,
            121..=136 => Self::WeakMetal,
            137..=152 => Self::HeavyMetal,
            153..=168 => Self::Plastic,
            169..=176 => Self::HardMetal,
            177..=184 => Self::HardMasonry,
            185..=192 => Self::Ice,
            225..=240 => Self::Unphysical,
            _ => return None,
        })
    }

    fn of_note(note: &str) -> Option<Self> {
        let name = note.trim().to_ascii_lowercase();
        Some(
            match &*name.strip_prefix("$td_")?.replace(['_', ' ', '-'], "") {
                "glass" => Self::Glass,
                "grass" | "foliage" => Self::Grass,
                "dirt" => Self::Dirt,
                "rock" => Self::Rock,
                "wood" => Self::Wood,
                "concrete" | "masonry" => Self::Concrete,
                "brick" => Self::Brick,
                "plaster" => Self::Plaster,
                "metal" | "weakmetal" => Self::WeakMetal,
                "heavymetal" => Self::HeavyMetal,
                "plastic" => Self::Plastic,
                "hardmetal" => Self::HardMetal,
                "hardmasonry" => Self::HardMasonry,
                "ice" => Self::Ice,
                "unphysical" => Self::Unphysical,
                _ => return None,
            },
        )
    }
}

/// The 255 colours of a file, numbered from 1 as its voxels store them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Palette {
    /// Entry 0 is colour 1, as in the file.
    pub(crate) colours: [[u8; 4]; 256],
    /// Entry k is the colour that the editor shows in slot k + 1.
    pub(crate) order: [u8; 256],
    /// One for each row of eight slots. The last labels slots 1 to 8.
    pub(crate) notes: Vec<String>,
    /// The content of each colour's MATL chunk, which says how MagicaVoxel renders it.
    pub(crate) surfaces: BTreeMap<u32, Vec<u8>>,
}

impl Palette {
    /// Red, green, blue and alpha of a colour.
    pub fn colour(&self, number: u8) -> [u8; 4] {
        self.colours[usize::from(number.wrapping_sub(1))]
    }

    /// Changes a colour.
    pub fn set_colour(&mut self, number: u8, rgba: [u8; 4]) {
        self.colours[usize::from(number.wrapping_sub(1))] = rgba;
    }

    /// What Teardown makes a colour of: by a `$TD_` note on its row, or else by its slot.
    pub fn substance(&self, number: u8) -> Option<Substance> {
        let index = self.order.iter().position(|&shown| shown == number)?;
        let note = self.notes.get(ROWS - 1 - index / 8);
        let by_slot = Substance::of_slot((index + 1) as u8);
        note.and_then(|note| Substance::of_note(note)).or(by_slot)
    }

    pub(crate) fn read_colours(&mut self, mut content: Cursor<'_>) -> Result<()> {
        let colours = content.take(255 * 4, "the palette")?.rest.as_chunks().0;
        self.colours[..255].copy_from_slice(colours);
        Ok(())
    }

    pub(crate) fn read_order(&mut self, mut content: Cursor<'_>) -> Result<()> {
        self.order
            .copy_from_slice(content.take(256, "the palette's order")?.rest);
        Ok(())
    }

    /// It is only kept for an export, so one that makes no sense is passed over.
    pub(crate) fn read_surface(&mut self, content: Cursor<'_>) {
        let number = content.rest.first_chunk().map(|it| u32::from_le_bytes(*it));
        if let Some(number @ ..=256) = number {
            self.surfaces.insert(number, content.rest.into());
        }
    }

    /// Makes a colour plain, as its number is taken for another material.
    #[doc(hidden)]
    pub fn clear_surface(&mut self, number: u8) {
        self.surfaces.remove(&number.into());
    }

    pub(crate) fn read_notes(&mut self, mut content: Cursor<'_>) -> Result<()> {
        let count = content.count(4, "palette notes")?.min(ROWS);
        let mut note = || Ok(String::from_utf8_lossy(content.string()?).into_owned());
        self.notes = (0..count).map(|_| note()).collect::<Result<_>>()?;
        Ok(())
    }
}

/// MagicaVoxel's own: the web-safe colours but black, then ramps of red, green, blue and grey.
impl Default for Palette {
    fn default() -> Self {
        let safe = |digit: usize| 0x33 * (5 - digit % 6) as u8;
        let colours = array::from_fn(|index| match index {
            0..215 => [safe(index / 36), safe(index / 6), safe(index), 255],
            215..255 => {
                let level = 0x11 * [14, 13, 11, 10, 8, 7, 5, 4, 2, 1][(index - 215) % 10];
                let ramp = (index - 215) / 10;
                let lit = |channel| {
                    if ramp == channel || ramp == 3 {
                        level
                    } else {
                        0
                    }
                };
                [lit(0), lit(1), lit(2), 255]
            }
            _ => [0; 4],
        });
        Self {
            colours,
            order: array::from_fn(|index| (index + 1) as u8),
            notes: Vec::new(),
            surfaces: BTreeMap::new(),
        }
    }
}
