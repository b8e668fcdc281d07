//! Writes volumes as a .vox file.

use std::array;
use std::collections::BTreeMap;

use crate::Palette;
use crate::{Cell, VoxelMap};

/// The longest side that a model may have.
const TILE: i32 = 256;
const NONE: i32 = -1;

/// One model: a part of an object that fits the format's size.
struct Tile<'a> {
    name: &'a str,
    low: Cell,
    size: Cell,
    voxels: Vec<[u8; 4]>,
}

/// A file of named objects, each in its place. Their materials are the palette's colour numbers,
/// 1 to 255. An object longer than 256 voxels becomes several models of one name.
pub fn write(objects: &[(String, VoxelMap)], palette: &Palette) -> Vec<u8> {
    write_shifted(objects, [0; 3], palette)
}

/// The same with every object moved by `shift`.
pub fn write_shifted(objects: &[(String, VoxelMap)], shift: Cell, palette: &Palette) -> Vec<u8> {
    let mut tiles: Vec<_> = objects
        .iter()
        .flat_map(|(name, volume)| tiles(name, volume))
        .collect();
    if tiles.is_empty() {
        // Editors expect at least one model.
        tiles.push(Tile {
            name: "",
            low: [0; 3],
            size: [1; 3],
            voxels: Vec::new(),
        });
    }
    let mut body = Bytes::default();
    for tile in &tiles {
        body.chunk(b"SIZE", |chunk| chunk.numbers(&tile.size));
        body.chunk(b"XYZI", |chunk| {
            chunk
                .numbers(&[tile.voxels.len() as i32])
                .raw(tile.voxels.as_flattened())
        });
    }
    write_graph(&mut body, &tiles, shift);
    write_palette(&mut body, palette);
    let mut file = Bytes::default();
    file.raw(b"VOX ")
        .numbers(&[200])
        .raw(b"MAIN")
        .numbers(&[0, body.0.len() as i32])
        .raw(&body.0);
    file.0
}

fn tiles<'a>(name: &'a str, volume: &VoxelMap) -> impl Iterator<Item = Tile<'a>> + use<'a> {
    let origin = volume.bounds().map_or([0; 3], |bounds| bounds.low);
    let mut tiles = BTreeMap::new();
    for (cell, colour) in volume.voxels() {
        let inside: Cell = array::from_fn(|axis| (cell[axis] - origin[axis]) % TILE);
        let low: Cell = array::from_fn(|axis| cell[axis] - inside[axis]);
        let tile = tiles.entry(low).or_insert(Tile {
            name,
            low,
            size: [0; 3],
            voxels: Vec::new(),
        });
        tile.size = array::from_fn(|axis| tile.size[axis].max(inside[axis] + 1));
        let [x, y, z] = inside.map(|coordinate| coordinate as u8);
        tile.voxels.push([x, y, z, colour.min(255) as u8]);
    }
    tiles.into_values()
}

/// A root, one group, and under it a transform and a shape for each tile.
fn write_graph(body: &mut Bytes, tiles: &[Tile<'_>], shift: Cell) {
    let transform_id = |model: i32| 2 + 2 * model;
    let children: Vec<i32> = (0..tiles.len() as i32).map(transform_id).collect();
    body.chunk(b"nTRN", |chunk| chunk.numbers(&[0, 0, 1, NONE, NONE, 1, 0]));
    body.chunk(b"nGRP", |chunk| {
        chunk
            .numbers(&[1, 0, children.len() as i32])
            .numbers(&children)
    });
    for (model, tile) in (0..).zip(tiles) {
        let id = transform_id(model);
        let [x, y, z] = array::from_fn(|axis| shift[axis] + tile.low[axis] + tile.size[axis] / 2);
        body.chunk(b"nTRN", |chunk| {
            chunk.numbers(&[id, 1]).string("_name").string(tile.name);
            chunk
                .numbers(&[id + 1, NONE, 0, 1, 1])
                .string("_t")
                .string(&format!("{x} {y} {z}"))
        });
        body.chunk(b"nSHP", |chunk| chunk.numbers(&[id + 1, 0, 1, model, 0]));
    }
    body.chunk(b"LAYR", |chunk| chunk.numbers(&[0, 0, NONE]));
}

fn write_palette(body: &mut Bytes, palette: &Palette) {
    body.chunk(b"RGBA", |chunk| chunk.raw(palette.colours.as_flattened()));
    body.chunk(b"IMAP", |chunk| chunk.raw(&palette.order));
    for surface in palette.surfaces.values() {
        body.chunk(b"MATL", |chunk| chunk.raw(surface));
    }
    if !palette.notes.is_empty() {
        body.chunk(b"NOTE", |chunk| {
            let count = chunk.numbers(&[palette.notes.len() as i32]);
            palette
                .notes
                .iter()
                .fold(count, |chunk, note| chunk.string(note))
        });
    }
}

#[derive(Default)]
struct Bytes(Vec<u8>);

impl Bytes {
    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn numbers(&mut self, numbers: &[i32]) -> &mut Self {
        numbers
            .iter()
            .fold(self, |bytes, number| bytes.raw(&number.to_le_bytes()))
    }

    fn string(&mut self, text: &str) -> &mut Self {
        self.numbers(&[text.len() as i32]).raw(text.as_bytes())
    }

    fn chunk(&mut self, id: &[u8; 4], fill: impl FnOnce(&mut Self) -> &mut Self) {
        let mut content = Self::default();
        fill(&mut content);
        self.raw(id)
            .numbers(&[content.0.len() as i32, 0])
            .raw(&content.0);
    }
}
