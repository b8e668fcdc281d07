//! Digests of the bricks that a renderer has meshed.
//!
//! Each has two. That of its voxels is cheap, and settles most of what a rollback touches. That of its
//! faces costs a meshing, and is made only when it or a neighbour really has other voxels.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::{BodyId, BodyRef, BrickCoord, Face, Kernel, MaterialId, VoxelBox};

use super::map::{Entry, Key, Map};
use super::{Change, On};

/// The digest of no voxels, or of no faces.
const NOTHING: u64 = 0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ShownBrick {
    voxels: u64,
    faces: u64,
    body: BodyId,
    coord: BrickCoord,
    padding: u32,
}

fn key(body: BodyId, coord: BrickCoord) -> Key {
    (body, bytemuck::cast(coord))
}

impl Entry for ShownBrick {
    fn key(&self) -> Key {
        key(self.body, self.coord)
    }
}

rubblestep_core::carved! {
    pub struct ShownBricks<'a>(capacity: u32) {
        /// Within an update, all of the new bricks may be added before any of the old is removed.
        map: Map<'a, ShownBrick> = (2 * capacity),
    }
}

impl ShownBricks<'_> {
    /// Forgets all of a body's bricks, which lie in `area`.
    pub fn forget(&mut self, body: BodyId, area: &VoxelBox) {
        if self.is_quicker_to_search(area) {
            (area.bricks()).for_each(|coord| self.map.remove(key(body, coord)));
        } else {
            self.map.retain(|shown| shown.body != body);
        }
    }

    /// Than to go through the whole map.
    fn is_quicker_to_search(&self, area: &VoxelBox) -> bool {
        area.bricks().len() < self.map.entries().len()
    }

    /// For a body that has not been shown.
    pub fn add_all(&mut self, kernel: &Kernel<'_>, body: BodyRef<'_>, on: On<'_>) {
        for brick in body.bricks() {
            self.renew(kernel, body, brick.coord(), on);
        }
    }

    pub fn compare(&mut self, kernel: &Kernel<'_>, body: BodyRef<'_>, at: BrickCoord, on: On<'_>) {
        if !self.renew(kernel, body, at, on) {
            return;
        }
        // A neighbour that is not in the map is new, and has its own turn.
        for next in Face::ALL.into_iter().filter_map(|face| at.neighbour(face)) {
            if let Some(shown) = self.map.get_mut(key(body.id(), next)) {
                shown.compare_faces(kernel, body, on);
            }
        }
    }

    /// Says whether its voxels were not as shown.
    fn renew(
        &mut self,
        kernel: &Kernel<'_>,
        body: BodyRef<'_>,
        at: BrickCoord,
        on: On<'_>,
    ) -> bool {
        let voxels = digest_voxels(kernel, body, at);
        let shown = self.map.get(key(body.id(), at));
        if shown.map_or(NOTHING, |it| it.voxels) == voxels {
            return false;
        }
        let blank = ShownBrick {
            body: body.id(),
            coord: at,
            ..Zeroable::zeroed()
        };
        let shown = self.map.get_or_insert(blank);
        debug_assert!(shown.is_some(), "it holds twice as many as the world");
        if let Some(shown) = shown {
            shown.voxels = voxels;
            shown.compare_faces(kernel, body, on);
        }
        if voxels == NOTHING {
            self.map.remove(blank.key());
        }
        true
    }

    /// Compares the bricks that the body had, which lie in `area`, and those that it has.
    pub fn compare_all(
        &mut self,
        kernel: &Kernel<'_>,
        body: BodyRef<'_>,
        area: &VoxelBox,
        on: On<'_>,
    ) {
        let is_gone = |at: BrickCoord| body.bricks_at(at).next().is_none();
        if self.is_quicker_to_search(area) {
            for at in area.bricks().filter(|&at| is_gone(at)) {
                self.compare(kernel, body, at, on);
            }
        } else {
            // From the end, as the last entry takes the place of one that is removed.
            for index in (0..self.map.entries().len()).rev() {
                let shown = self.map.entries()[index];
                if shown.body == body.id() && is_gone(shown.coord) {
                    self.compare(kernel, body, shown.coord, on);
                }
            }
        }
        (body.bricks()).for_each(|brick| self.compare(kernel, body, brick.coord(), on));
    }
}

impl ShownBrick {
    fn compare_faces(&mut self, kernel: &Kernel<'_>, body: BodyRef<'_>, on: On<'_>) {
        let faces = digest_faces(kernel, body, self.coord);
        if core::mem::replace(&mut self.faces, faces) != faces {
            let (body, brick) = (self.body, self.coord);
            on(kernel, Change::Brick { body, brick });
        }
    }
}

fn mix(digest: u64, word: u64) -> u64 {
    let mixed = (digest ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    mixed ^ mixed >> 29
}

/// Never 0, as no voxel has that material number.
fn look(kernel: &Kernel<'_>, material: MaterialId) -> u64 {
    let colour = u32::from_le_bytes(kernel.material(material).colour);
    u64::from(colour) << 16 | u64::from(material.number())
}

fn digest_voxels(kernel: &Kernel<'_>, body: BodyRef<'_>, at: BrickCoord) -> u64 {
    let groups = body.bricks_at(at).flat_map(|brick| brick.materials());
    groups.fold(NOTHING, |digest, (material, voxels)| {
        (voxels.0.into_iter()).fold(mix(digest, look(kernel, material)), mix)
    })
}

/// A sum, as the order of quads depends on voxels that have no faces.
fn digest_faces(kernel: &Kernel<'_>, body: BodyRef<'_>, at: BrickCoord) -> u64 {
    let quads = body.bricks_at(at).flat_map(|brick| body.quads(brick));
    quads.fold(NOTHING, |digest, quad| {
        let ends = quad.voxels.min.into_iter().chain(quad.voxels.max);
        let place = ends.fold(quad.face as u64, |all, end| all << 4 | u64::from(end % 16));
        digest.wrapping_add(mix(mix(NOTHING, look(kernel, quad.material)), place))
    })
}
