//! What voxels are made of.

use serde::{Deserialize, Serialize};

use crate::{Error, Fx};

/// How hard a material is to cut.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Hardness {
    /// Glass, wood, plaster.
    #[default]
    Soft,
    /// Brick, concrete.
    Medium,
    /// Hard metal and masonry.
    Hard,
    /// No cut removes it, though it still falls when it comes loose.
    Unbreakable,
}

impl Hardness {
    /// All four, from soft to unbreakable.
    pub const ALL: [Self; 4] = [Self::Soft, Self::Medium, Self::Hard, Self::Unbreakable];
}

/// What a material is, for a game to choose sounds, particles and scores by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub enum MaterialKind {
    #[default]
    Other,
    Glass,
    Wood,
    Masonry,
    Plaster,
    Metal,
    Plastic,
    Foliage,
    Earth,
    Rock,
    Ice,
    /// Fire turns voxels into the first material of this kind in their palette.
    Charcoal,
}

impl MaterialKind {
    /// Each at the place of its number in files and in C.
    #[doc(hidden)]
    pub const ALL: [Self; 12] = [
        Self::Other,
        Self::Glass,
        Self::Wood,
        Self::Masonry,
        Self::Plaster,
        Self::Metal,
        Self::Plastic,
        Self::Foliage,
        Self::Earth,
        Self::Rock,
        Self::Ice,
        Self::Charcoal,
    ];
}

/// An entry in one of a world's palettes. Each shape uses one palette.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MaterialId {
    /// Which palette.
    pub palette: u8,
    /// Which entry, from 1 to 255. Index 0 stands for an empty voxel.
    pub index: u8,
}

impl MaterialId {
    /// Entry `index` of `palette`.
    #[inline]
    pub const fn new(palette: u8, index: u8) -> Self {
        Self { palette, index }
    }

    /// `256 * palette + index`, which may be at most [`Limits::materials`](crate::Limits::materials).
    #[inline]
    pub const fn number(self) -> u16 {
        u16::from_be_bytes([self.palette, self.index])
    }

    /// The material with that [`number`](Self::number).
    #[inline]
    pub const fn from_number(number: u16) -> Self {
        let [palette, index] = number.to_be_bytes();
        Self { palette, index }
    }
}

/// The look and behaviour of voxels. One that was never defined is [`Material::DEFAULT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Material {
    /// Red, green, blue and opacity.
    pub colour: [u8; 4],
    /// Which cuts remove it.
    pub hardness: Hardness,
    /// Kilograms a cubic metre, which is grams a voxel of 10 cm. At least 1.
    pub density: u16,
    /// From 0 to 15, kept to 1/4096. Two surfaces combine by geometric mean.
    pub friction: Fx,
    /// From 0 to 1, kept to 1/4096. The larger of two counts.
    pub restitution: Fx,
    /// Whether bodies bump into it. It is cut, weighed and hit by rays either way.
    pub collides: bool,
    /// What it is.
    pub kind: MaterialKind,
    /// Whether fire spreads over it.
    pub flammable: bool,
    /// Anything that the game likes.
    pub tag: u16,
}

impl Material {
    /// Grey, soft, as dense as water, with friction 0.6 and no bounce.
    pub const DEFAULT: Self = Self {
        colour: [160, 160, 160, 255],
        hardness: Hardness::Soft,
        density: 1000,
        friction: Fx::from_bits(2458 << 20),
        restitution: Fx::ZERO,
        collides: true,
        kind: MaterialKind::Other,
        flammable: false,
        tag: 0,
    };

    /// What fire leaves before it eats a voxel. Define it in each palette that has something flammable.
    pub const CHARCOAL: Self = Self {
        kind: MaterialKind::Charcoal,
        flammable: true,
        ..Self::new([38, 34, 32, 255], Hardness::Soft, 300)
    };

    /// The default with this colour, hardness and density.
    pub const fn new(colour: [u8; 4], hardness: Hardness, density: u16) -> Self {
        Self {
            colour,
            hardness,
            density,
            ..Self::DEFAULT
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let within = |value: Fx, most: i32| (Fx::ZERO..=Fx::from_int(most)).contains(&value);
        Error::unless(self.density > 0, "density")?;
        Error::unless(within(self.friction, 15), "friction")?;
        Error::unless(within(self.restitution, 1), "restitution")
    }
}

impl Default for Material {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// The stress at which a material fails, in megapascals: from 0.001 to 10,000, kept to 0.001.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Strength {
    /// When it is pulled, as the outside of a bend is.
    pub tension: Fx,
    /// When it is crushed.
    pub compression: Fx,
}

impl Strength {
    pub(crate) const MOST_KILOPASCALS: u32 = 10_000_000;

    /// With these two.
    pub const fn new(tension: Fx, compression: Fx) -> Self {
        Self {
            tension,
            compression,
        }
    }

    /// That of a material which was given none: weak timber, concrete or mild steel.
    pub const fn usual(hardness: Hardness) -> Option<Self> {
        let (tension, compression) = match hardness {
            Hardness::Soft => (2, 10),
            Hardness::Medium => (3, 30),
            Hardness::Hard => (250, 250),
            Hardness::Unbreakable => return None,
        };
        Some(Self::new(Fx::from_int(tension), Fx::from_int(compression)))
    }

    pub(crate) fn to_kilopascals(self) -> [u32; 2] {
        [self.tension, self.compression]
            .map(|it| (it * Fx::from_int(1000)).round_int().max(0) as u32)
    }

    pub(crate) fn from_kilopascals(values: [u32; 2]) -> Self {
        let [tension, compression] = values.map(|it| Fx::from_ratio(it as i32, 1000));
        Self::new(tension, compression)
    }
}
