//! The built-in scene: a house, an office, a shed, a tower and a bridge by a river.

use rubblestep::{Hardness, Material};

use crate::level::in_tenths;
use crate::scenario::Stuff;
use crate::{Bounds, Cell, VoxelMap};

const GRASS: u16 = 1;
const EARTH: u16 = 2;
const WATER: u16 = 3;
const ROAD: u16 = 4;
const BRICK: u16 = 5;
const DARK_BRICK: u16 = 6;
const PLASTER: u16 = 7;
const CONCRETE: u16 = 8;
const STONE: u16 = 9;
const WOOD: u16 = 10;
const BEAM: u16 = 11;
const GLASS: u16 = 12;
const TILE: u16 = 13;
const SLATE: u16 = 14;
const STEEL: u16 = 15;
const COPPER: u16 = 16;
const LEAF: u16 = 17;

/// Colour, hardness, density, and strength in tenths of a megapascal; in the order of the numbers above.
const MATERIALS: [([u8; 3], Hardness, u16, [i32; 2]); 17] = [
    ([116, 158, 84], Hardness::Unbreakable, 1500, [0; 2]),
    ([122, 98, 72], Hardness::Unbreakable, 1500, [0; 2]),
    ([84, 146, 190], Hardness::Unbreakable, 1000, [0; 2]),
    ([128, 126, 124], Hardness::Unbreakable, 2200, [0; 2]),
    ([184, 92, 68], Hardness::Medium, 1900, [20, 200]),
    ([150, 72, 56], Hardness::Medium, 1900, [20, 200]),
    ([238, 228, 204], Hardness::Soft, 900, [8, 50]),
    ([198, 198, 194], Hardness::Medium, 2400, [30, 300]),
    ([214, 194, 156], Hardness::Medium, 2300, [25, 300]),
    ([190, 146, 92], Hardness::Soft, 600, [100, 200]),
    ([98, 68, 46], Hardness::Soft, 700, [150, 250]),
    ([120, 178, 208], Hardness::Soft, 2500, [10, 100]),
    ([200, 104, 62], Hardness::Soft, 1800, [8, 80]),
    ([84, 92, 108], Hardness::Soft, 2700, [10, 100]),
    ([196, 56, 48], Hardness::Hard, 7800, [2500; 2]),
    ([92, 168, 148], Hardness::Soft, 3000, [60, 100]),
    ([72, 130, 66], Hardness::Soft, 150, [5, 10]),
];

/// The top of the land, on which everything stands.
const LAND: i32 = 4;
/// The lowest corner of the tower, which is hollow, with walls two voxels thick.
const TOWER: Cell = [22, 92, LAND];
/// The tower's width and depth.
const TOWER_SIDE: i32 = 20;
const TOWER_HEIGHT: i32 = 88;

/// The town's materials. The first is number 1.
pub(crate) fn materials() -> impl Iterator<Item = Stuff> {
    MATERIALS
        .into_iter()
        .map(|([r, g, b], hardness, density, tenths)| Stuff {
            material: Material::new([r, g, b, 255], hardness, density),
            strength: (hardness != Hardness::Unbreakable).then(|| in_tenths(tenths)),
        })
}

/// The town's voxels, 208 by 136 on the ground. Everything in it is joined to the land.
pub fn volume() -> VoxelMap {
    let mut volume = VoxelMap::default();
    let mut build = |origin, part: fn(&mut Site<'_>)| {
        part(&mut Site {
            volume: &mut volume,
            origin,
        })
    };
    build([0, 0, 0], land);
    build(TOWER, tower);
    build([14, 12, LAND], house);
    build([66, 84, LAND], office);
    build([172, 92, LAND], shed);
    build([116, 52, 0], bridge);
    for [x, y] in [
        [80, 16],
        [104, 30],
        [8, 124],
        [186, 16],
        [198, 36],
        [56, 126],
    ] {
        build([x, y, LAND], tree);
    }
    volume
}

/// A place to build, with coordinates of its own.
struct Site<'a> {
    volume: &'a mut VoxelMap,
    origin: Cell,
}

impl Site<'_> {
    fn block(&mut self, at: Cell, size: Cell, material: u16) {
        let low = std::array::from_fn(|axis| self.origin[axis] + at[axis]);
        self.volume.fill(Bounds::new(low, size), material);
    }

    /// Sets each cell of a box for which `material_at` has an answer.
    fn shape(&mut self, at: Cell, size: Cell, material_at: impl Fn(Cell) -> Option<u16>) {
        for cell in Bounds::new([0; 3], size).cells() {
            if let Some(material) = material_at(cell) {
                let place = std::array::from_fn(|axis| self.origin[axis] + at[axis] + cell[axis]);
                self.volume.set(place, material);
            }
        }
    }

    /// Four walls, whose material depends on the distance along the wall and the height.
    fn walls(&mut self, size: Cell, thickness: i32, material_at: impl Fn(i32, i32) -> u16) {
        self.shape([0; 3], size, |[x, y, z]| {
            let (from_side, from_front) = (x.min(size[0] - 1 - x), y.min(size[1] - 1 - y));
            let along = if from_front <= from_side { x } else { y };
            (from_side.min(from_front) < thickness).then(|| material_at(along, z))
        });
    }

    /// A roof with its ridge along x, and a gable at each end, on walls of this size.
    fn pitched_roof(&mut self, [width, depth, eaves]: Cell, roof: u16, gable: u16) {
        self.shape(
            [-2, -2, eaves - 1],
            [width + 4, depth + 4, depth],
            |[x, y, z]| {
                let slope = y.min(depth + 3 - y) * 3 / 4;
                let in_gable = (x == 2 || x == width + 1) && z < slope;
                (z == slope || z == slope + 1)
                    .then_some(roof)
                    .or(in_gable.then_some(gable))
            },
        );
    }
}

fn brickwork(along: i32, z: i32) -> u16 {
    if z % 2 == 0 && (along + z) % 4 == 0 {
        DARK_BRICK
    } else {
        BRICK
    }
}

fn land(site: &mut Site<'_>) {
    site.block([0, 0, 0], [208, 136, LAND - 1], EARTH);
    site.block([0, 0, LAND - 1], [208, 136, 1], GRASS);
    site.block([0, 53, LAND - 1], [208, 16, 1], ROAD);
    site.block([130, 0, 0], [32, 136, LAND], 0);
    site.block([130, 0, 0], [32, 136, 1], WATER);
}

fn tower(site: &mut Site<'_>) {
    let (side, height) = (TOWER_SIDE, TOWER_HEIGHT);
    site.walls([side, side, height], 2, |along, z| match (along, z % 22) {
        (7..13, _) if (height - 17..height - 5).contains(&z) => 0,
        (9..11, 9..16) => GLASS,
        (_, 0 | 21) | (0..2 | 18.., _) => STONE,
        _ => brickwork(along, z),
    });
    for floor in (21..height).step_by(22) {
        site.block([2, 2, floor], [side - 4, side - 4, 1], WOOD);
    }
    site.block([7, 0, 0], [6, 2, 8], BEAM);
    site.block([-2, -2, height], [side + 4, side + 4, 2], STONE);
    site.shape(
        [-1, -1, height + 2],
        [side + 2, side + 2, 22],
        |[x, y, z]| {
            let inset = x.min(y).min(side + 1 - x).min(side + 1 - y) - z / 2;
            (0..2).contains(&inset).then_some(COPPER)
        },
    );
}

fn house(site: &mut Site<'_>) {
    let size = [49, 31, 26];
    site.walls(size, 1, |along, z| match (along % 6, along / 6 % 2, z) {
        (1.., 1, 5..10 | 17..23) => GLASS,
        (_, _, 0..13) => brickwork(along, z),
        (0, _, _) | (_, _, 13 | 25) => BEAM,
        _ => PLASTER,
    });
    site.block([1, 1, 13], [47, 29, 1], WOOD);
    site.block([25, 0, 0], [5, 1, 10], BEAM);
    site.pitched_roof(size, TILE, PLASTER);
    site.block([9, 17, 14], [5, 5, 29], BRICK);
    site.block([10, 18, 14], [3, 3, 29], 0);
}

fn office(site: &mut Site<'_>) {
    let [width, depth, height] = [50, 38, 52];
    site.walls([width, depth, height], 1, |along, z| {
        match (along % 12, z % 13) {
            (0 | 1, _) | (_, 12) => CONCRETE,
            (_, 0..4) => PLASTER,
            (7, _) => SLATE,
            _ => GLASS,
        }
    });
    for floor in (12..height).step_by(13) {
        site.block([-1, -1, floor], [width + 2, depth + 2, 1], CONCRETE);
    }
    for [x, y] in [[12, 12], [36, 12], [12, 24], [36, 24]] {
        site.block([x, y, 0], [2, 2, height], CONCRETE);
    }
    site.block([1, 1, height], [width - 2, depth - 2, 1], SLATE);
    site.block([8, 20, height], [12, 10, 7], CONCRETE);
    site.block([38, 26, height], [1, 1, 18], STEEL);
}

fn shed(site: &mut Site<'_>) {
    let size = [29, 25, 15];
    site.walls(size, 1, |along, _| if along % 4 == 0 { BEAM } else { WOOD });
    site.block([9, 0, 0], [11, 1, 11], 0);
    site.pitched_roof(size, SLATE, WOOD);
}

/// A wooden deck hung from two steel arches.
fn bridge(site: &mut Site<'_>) {
    let (span, width) = (60, 18);
    for x in [0, span - 8] {
        site.block([x, 0, LAND], [8, width, 2], STONE);
    }
    site.shape([2, 0, LAND + 2], [span - 4, width, 1], |[x, ..]| {
        Some(if x % 4 == 0 { BEAM } else { WOOD })
    });
    let arch = |x: i32| (x * (span - 5 - x)).max(0) / 36;
    site.shape([2, 0, LAND + 3], [span - 4, width, 26], |[x, y, z]| {
        let at_side = y == 0 || y == width - 1;
        let in_arch = (arch(x - 1).min(arch(x + 1))..=arch(x) + 1).contains(&z);
        let at_hanger = x % 7 == 3 && z <= arch(x);
        let in_brace = at_hanger && z == arch(x) && z > 16;
        (at_side && (in_arch || at_hanger || z == 0) || in_brace).then_some(STEEL)
    });
}

fn tree(site: &mut Site<'_>) {
    site.shape([-8, -8, 9], [16, 16, 18], |[x, y, z]| {
        let squared = (2 * x - 15).pow(2) + (2 * y - 15).pow(2) + (2 * z - 17).pow(2) * 3 / 4;
        (squared < 225).then_some(LEAF)
    });
    site.block([-1, -1, 0], [2, 2, 16], BEAM);
}
