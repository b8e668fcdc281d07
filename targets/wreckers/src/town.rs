//! The level. Each building is a function from a voxel to its material, and a voxel is 10 cm.

use rubblestep::gameplay::{Pin, RigidCharacter, Vehicle, WheelDef};
use rubblestep::{
    BodyDef, BodyId, BodyKind, Error, FromFn, Fx, Hardness, Material, MaterialId, MaterialKind,
    Settings, Strength, Vec3, VoxelBox, World,
};

const BRICK: u8 = 1;
const STONE: u8 = 2;
const PLASTER: u8 = 3;
const GLASS: u8 = 4;
const TILE: u8 = 5;
const WOOD: u8 = 6;
const BEAM: u8 = 7;
const LEAF: u8 = 8;
const PAINTWORK: u8 = 9;
const STEEL: u8 = 10;
const CHARCOAL: u8 = 11;
const OVERALLS: u8 = 12;

/// Colour, kind, hardness, density and strength in tension, in tenths of a megapascal; in the order above.
const MATERIALS: [([u8; 3], MaterialKind, Hardness, u16, i32); 10] = [
    (
        [184, 92, 68],
        MaterialKind::Masonry,
        Hardness::Medium,
        1900,
        8,
    ),
    (
        [214, 194, 156],
        MaterialKind::Masonry,
        Hardness::Medium,
        2300,
        12,
    ),
    (
        [238, 228, 204],
        MaterialKind::Plaster,
        Hardness::Soft,
        900,
        10,
    ),
    (
        [120, 178, 208],
        MaterialKind::Glass,
        Hardness::Soft,
        2500,
        10,
    ),
    (
        [84, 132, 128],
        MaterialKind::Masonry,
        Hardness::Soft,
        1200,
        15,
    ),
    ([190, 146, 92], MaterialKind::Wood, Hardness::Soft, 600, 40),
    ([112, 78, 52], MaterialKind::Wood, Hardness::Soft, 700, 80),
    ([72, 130, 66], MaterialKind::Foliage, Hardness::Soft, 150, 5),
    (
        [240, 180, 40],
        MaterialKind::Metal,
        Hardness::Hard,
        600,
        5000,
    ),
    ([64, 70, 82], MaterialKind::Metal, Hardness::Hard, 900, 5000),
];
const COLOURS_OF_SEATS: [[u8; 4]; crate::PLAYERS] = [
    [240, 110, 40, 255],
    [60, 140, 240, 255],
    [70, 200, 120, 255],
    [210, 90, 210, 255],
];
/// Small and old pieces are cleared beyond this, which bounds the cost of a rollback.
const DEBRIS: u32 = 160;

type Cell = [i32; 3];

pub fn overalls(seat: usize) -> MaterialId {
    MaterialId::new(0, OVERALLS + seat as u8)
}

pub fn start(seat: usize) -> Vec3 {
    Vec3::from_ints(0, 14 * seat as i32, 0)
}

/// Gives the truck, and the flag on the tower.
pub fn build(world: &mut World<'_>) -> Result<(Vehicle, Pin), Error> {
    let (mut settings, mut rules) = (Settings::DEFAULT, world.break_rules());
    (settings.collapse, rules.min_piece, rules.debris_bodies) = (true, 8, DEBRIS);
    world.set_settings(&settings)?;
    world.edit().set_break_rules(&rules);
    define_materials(world)?;

    let mut fixed =
        |at, size, shape: &dyn Fn(Cell) -> u8| put(world, BodyKind::Static, at, size, shape);
    let tower = fixed([200, 10, 0], [28, 28, 137], &tower)?;
    fixed([130, -80, 0], [2, 72, 24], &|[_, y, z]| {
        if z > 21 || y % 35 < 2 { STONE } else { BRICK }
    })?;
    fixed([250, -110, 0], [48, 64, 46], &|cell| {
        house(cell, BRICK, PLASTER)
    })?;
    fixed([60, 76, 0], [48, 64, 46], &|cell| house(cell, WOOD, WOOD))?;
    fixed([60, -130, 0], [24, 24, 54], &water_tower)?;
    for [x, y] in [[150, 110], [260, 70], [170, -140], [-40, 90]] {
        fixed([x, y, 0], [23, 23, 44], &tree)?;
    }
    for at in [[34, 26, 0], [35, 31, 0], [34, 28, 4], [46, 58, 0]] {
        put(world, BodyKind::Dynamic, at, [4; 3], &|[_, _, z]| {
            if z % 3 == 0 { BEAM } else { WOOD }
        })?;
    }
    let body = put(world, BodyKind::Dynamic, [4, -46, 6], [44, 20, 17], &truck)?;
    let wheels = [(35, 0), (35, 20), (8, 0), (8, 20)]
        .map(|(x, y)| WheelDef::new(Vec3::from_ints(x, y, 0), x > 22));
    let mut truck = Vehicle::new(world, body, &wheels)?;
    // With more grip it would roll over before it slid.
    (truck.top_speed, truck.grip) = (Fx::from_int(160), Fx::from_ratio(6, 5));
    Ok((
        truck,
        Pin::new(world, tower, Vec3::from_ints(214, 24, 137))?,
    ))
}

fn define_materials(world: &mut World<'_>) -> Result<(), Error> {
    let editor = &mut world.edit();
    for (index, ([red, green, blue], kind, hardness, density, tenths)) in (1..).zip(MATERIALS) {
        let (id, mut material) = (
            MaterialId::new(0, index),
            Material::new([red, green, blue, 255], hardness, density),
        );
        (material.kind, material.flammable) = (
            kind,
            matches!(kind, MaterialKind::Wood | MaterialKind::Foliage),
        );
        editor.define_material(id, &material)?;
        editor.set_strength(
            id,
            Strength::new(Fx::from_ratio(tenths, 10), Fx::from_ratio(tenths, 2)),
        )?;
    }
    editor.define_material(MaterialId::new(0, CHARCOAL), &Material::CHARCOAL)?;
    for (seat, colour) in COLOURS_OF_SEATS.into_iter().enumerate() {
        let mut material = RigidCharacter::MATERIAL;
        material.colour = colour;
        editor.define_material(overalls(seat), &material)?;
    }
    Ok(())
}

/// A static body is anchored to the ground, and made strong enough for its own weight.
fn put(
    world: &mut World<'_>,
    kind: BodyKind,
    [x, y, z]: Cell,
    size: [u16; 3],
    shape: &dyn Fn(Cell) -> u8,
) -> Result<BodyId, Error> {
    let (gravity, editor) = (world.settings().gravity, &mut world.edit());
    let def = BodyDef::new(kind).at(Vec3::from_ints(x, y, z));
    let body = editor.spawn(
        &def,
        &FromFn::new(size, |voxel| shape(voxel.map(i32::from))),
    )?;
    if kind == BodyKind::Static {
        editor.add_anchor(
            body,
            VoxelBox {
                min: [0; 3],
                max: [size[0], size[1], 1],
            },
        )?;
        editor.reinforce(body, gravity)?;
    }
    Ok(body)
}

/// How far a cell is inside a rectangle, and how far along the nearest side from its corner.
fn inset([x, y]: [i32; 2], [width, depth]: [i32; 2]) -> (i32, i32) {
    let (from_side, from_front) = (x.min(width - 1 - x), y.min(depth - 1 - y));
    (from_side.min(from_front), from_side.max(from_front))
}

fn tower([x, y, z]: Cell) -> u8 {
    let (depth, along) = inset([x, y], [28, 28]);
    match (depth, along, z, z % 28) {
        (_, _, 112.., _) => TILE * u8::from((0..2).contains(&(depth - (z - 112) / 2))),
        (2.., _, _, 27) => WOOD,
        (2.., ..) => 0,
        (_, 10.., ..21, _) if x < 2 => 0,
        (_, 11.., 28.., 8..20) => GLASS,
        (_, ..3, ..) | (.., 0 | 27) => STONE,
        _ => BRICK,
    }
}

/// Its door faces −x.
fn house([x, y, z]: Cell, lower: u8, upper: u8) -> u8 {
    let ((depth, along), ridge) = (inset([x, y], [48, 64]), 26 + x.min(47 - x) * 3 / 4);
    match (depth, along % 12, z) {
        _ if z > ridge + 1 || (x == 0 && (25..36).contains(&y) && z < 21) => 0,
        _ if z >= ridge => {
            if lower == WOOD {
                BEAM
            } else {
                TILE
            }
        }
        (1.., ..) => 0,
        (_, 0, _) | (_, _, 25) => BEAM,
        (_, 4..9, 11..20) => GLASS,
        (_, _, ..9) => lower,
        _ => upper,
    }
}

fn water_tower([x, y, z]: Cell) -> u8 {
    match (inset([x, y], [24, 24]), z) {
        ((..2, ..2), ..36) | ((..2, _), 17..19 | 34..36) => BEAM,
        (_, 36 | 53) | ((0, _), 36..) => WOOD,
        _ => 0,
    }
}

fn tree([x, y, z]: Cell) -> u8 {
    let [x, y, up] = [x - 11, y - 11, z - 32];
    if x.abs().max(y.abs()) < 2 && up < 0 {
        BEAM
    } else {
        LEAF * u8::from(x * x + y * y + up * up < 128)
    }
}

fn truck([x, y, z]: Cell) -> u8 {
    let side = y.min(19 - y);
    match (x, side, z) {
        (42.., _, ..7) | (_, _, ..2) => STEEL,
        (..42, _, ..4) | (22..42, _, ..9) | (0, _, ..9) | (..22, 0, ..9) | (22..35, _, 16) => {
            PAINTWORK
        }
        (22 | 34, ..2, _) | (23 | 33, 0, _) => STEEL,
        _ => 0,
    }
}
