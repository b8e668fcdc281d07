//! What voxels are made of.

use rubblestep::{Error, Fx, Hardness, Material, MaterialId, MaterialKind};

use crate::kernel::{edit, read};
use crate::sized::{Growable, give_sized, input_sized};
use crate::status::choose;
use crate::{RubbleFx, RubbleKernel, RubbleStatus};

/// Glass, wood, plaster.
pub const RUBBLE_SOFT: u32 = 0;
/// Brick, concrete.
pub const RUBBLE_MEDIUM: u32 = 1;
/// Hard metal and masonry.
pub const RUBBLE_HARD: u32 = 2;
/// No cut removes it.
pub const RUBBLE_UNBREAKABLE: u32 = 3;

/// None of the kinds of material that follow.
pub const RUBBLE_MATERIAL_OTHER: u32 = 0;
/// Glass.
pub const RUBBLE_MATERIAL_GLASS: u32 = 1;
/// Wood.
pub const RUBBLE_MATERIAL_WOOD: u32 = 2;
/// Masonry.
pub const RUBBLE_MATERIAL_MASONRY: u32 = 3;
/// Plaster.
pub const RUBBLE_MATERIAL_PLASTER: u32 = 4;
/// Metal.
pub const RUBBLE_MATERIAL_METAL: u32 = 5;
/// Plastic.
pub const RUBBLE_MATERIAL_PLASTIC: u32 = 6;
/// Foliage.
pub const RUBBLE_MATERIAL_FOLIAGE: u32 = 7;
/// Earth.
pub const RUBBLE_MATERIAL_EARTH: u32 = 8;
/// Rock.
pub const RUBBLE_MATERIAL_ROCK: u32 = 9;
/// Ice.
pub const RUBBLE_MATERIAL_ICE: u32 = 10;
/// Fire turns voxels into the first material of this kind in their palette.
pub const RUBBLE_MATERIAL_CHARCOAL: u32 = 11;

/// The look and behaviour of voxels. Its number is 256 times its palette, plus an index from 1 to 255.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleMaterial {
    /// The size of this struct.
    pub struct_size: u32,
    /// From 0 to 15.
    pub friction: RubbleFx,
    /// From 0 to 1.
    pub restitution: RubbleFx,
    /// `RUBBLE_SOFT` or one of the three after it.
    pub hardness: u32,
    /// Red, green, blue and opacity.
    pub colour: [u8; 4],
    /// Kilograms a cubic metre; at least 1.
    pub density: u16,
    /// Whether it is part of `rubble_boxes`.
    pub collides: bool,
    /// Anything that the game likes, up to 65535.
    pub tag: u64,
    /// One of the `RUBBLE_MATERIAL_` constants.
    pub kind: u32,
    /// Whether fire spreads over it.
    pub flammable: bool,
}

/// Reads a material. One that was never defined is the default, which is a good start for a new one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_material(
    kernel: *const RubbleKernel,
    number: u16,
    material: *mut RubbleMaterial,
) -> RubbleStatus {
    read(kernel, |kernel| {
        let found = kernel.material(MaterialId::from_number(number));
        give_sized(material, || {
            Ok(RubbleMaterial {
                struct_size: RubbleMaterial::SIZE,
                friction: found.friction.to_bits(),
                restitution: found.restitution.to_bits(),
                hardness: found.hardness as u32,
                colour: found.colour,
                density: found.density,
                collides: found.collides,
                tag: found.tag.into(),
                kind: found.kind as u32,
                flammable: found.flammable,
            })
        })
    })
}

/// Defines a material. While voxels of it exist, `density` and `collides` cannot change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_define_material(
    kernel: *mut RubbleKernel,
    number: u16,
    material: *const RubbleMaterial,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let given = input_sized(material)?;
        let hardness = choose(&Hardness::ALL, given.hardness, "hardness")?;
        let mut material = Material::new(given.colour, hardness, given.density);
        material.friction = Fx::from_bits(given.friction);
        material.restitution = Fx::from_bits(given.restitution);
        (material.collides, material.flammable) = (given.collides, given.flammable);
        material.kind = choose(&MaterialKind::ALL, given.kind, "kind")?;
        material.tag = given.tag.try_into().map_err(|_| Error::Invalid("tag"))?;
        Ok(editor.define_material(MaterialId::from_number(number), &material)?)
    })
}
