//! Which meshes are out of date.
//!
//! Events say where to look, and a digest of each brick says whether it is still as it was drawn.
//! So a rollback or a repair that comes to the same voxels costs no meshing.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hasher};

use rubblestep::{BodyRef, BrickCoord, Event, VoxelBox, World};

/// The bricks along a chunk's side.
const CHUNK_SIDE: u16 = 4;

#[derive(Default)]
pub struct Changes {
    /// By the body's number.
    drawn: BTreeMap<u32, BTreeMap<BrickCoord, u64>>,
    doubts_all: bool,
    doubted_bodies: BTreeSet<u32>,
    doubted_bricks: BTreeSet<(u32, BrickCoord)>,
}

impl Changes {
    pub fn doubt_all(&mut self) {
        self.doubts_all = true;
    }

    pub fn doubts_all(&self) -> bool {
        self.doubts_all
    }

    pub fn see(&mut self, event: &Event) {
        match *event {
            Event::BodyMade { body, .. } => _ = self.doubted_bodies.insert(body.number),
            Event::BrickChanged { body, brick } => {
                self.doubted_bricks.insert((body.number, brick));
            }
            Event::Overflow => self.doubt_all(),
            _ => {}
        }
    }

    /// The numbers of the bodies that were drawn and are no more.
    pub fn take_gone(&mut self, world: &World<'_>) -> Vec<u32> {
        let is_gone = |&number: &u32, _: &mut _| world.body_numbered(number).is_none();
        let gone = self.drawn.extract_if(.., is_gone);
        gone.map(|(number, _)| number).collect()
    }

    /// Each chunk that must be meshed again: its body, its place and its voxels.
    pub fn take_stale_chunks<'w>(
        &mut self,
        world: &'w World<'_>,
    ) -> Vec<(BodyRef<'w>, [u16; 3], VoxelBox)> {
        let mut stale = BTreeSet::new();
        for (number, brick) in self.take_doubts(world) {
            let Some(body) = world.body_numbered(number) else {
                continue;
            };
            let (drawn, digest) = (self.drawn.entry(number).or_default(), digest(body, brick));
            let former = match digest {
                Some(digest) => drawn.insert(brick, digest),
                None => drawn.remove(&brick),
            };
            if former != digest {
                stale.extend(chunks_round(brick).map(|place| (number, place)));
            }
        }
        let side = 8 * CHUNK_SIDE;
        let chunk = |(number, place): (u32, [u16; 3])| {
            let min = place.map(|along| along * side);
            let max = min.map(|low| low + side);
            Some((world.body_numbered(number)?, place, VoxelBox { min, max }))
        };
        stale.into_iter().filter_map(chunk).collect()
    }

    fn take_doubts(&mut self, world: &World<'_>) -> BTreeSet<(u32, BrickCoord)> {
        let mut bodies = std::mem::take(&mut self.doubted_bodies);
        if std::mem::take(&mut self.doubts_all) {
            bodies.extend(world.bodies().map(|body| body.id().number));
        }
        let mut bricks = std::mem::take(&mut self.doubted_bricks);
        for body in bodies.into_iter().filter_map(|it| world.body_numbered(it)) {
            let number = body.id().number;
            let drawn = self.drawn.get(&number).into_iter().flat_map(BTreeMap::keys);
            let all = drawn.copied().chain(body.bricks().map(|it| it.coord()));
            bricks.extend(all.map(|brick| (number, brick)));
        }
        bricks
    }
}

/// A brick hides and shades the faces of all 26 neighbours.
fn chunks_round(brick: BrickCoord) -> impl Iterator<Item = [u16; 3]> {
    let ends = |along: u16| [along.saturating_sub(1), along + 1].map(|it| it / CHUNK_SIDE);
    let [x, y, z] = brick.to_array().map(ends);
    (0..8).map(move |corner: usize| [x[corner & 1], y[corner >> 1 & 1], z[corner >> 2]])
}

/// `None` if the body has no brick there.
fn digest(body: BodyRef<'_>, at: BrickCoord) -> Option<u64> {
    let mut hasher: Option<DefaultHasher> = None;
    for (material, voxels) in body.bricks_at(at).flat_map(|brick| brick.materials()) {
        let hasher = hasher.get_or_insert_default();
        hasher.write_u16(material.number());
        hasher.write(bytemuck::bytes_of(&voxels));
    }
    hasher.map(|hasher| hasher.finish())
}
