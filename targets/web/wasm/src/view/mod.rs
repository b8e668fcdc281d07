//! What one pane shows of one peer's world.

mod changes;
mod mesh;
mod motion;

use rubblestep::hal::Node;
use rubblestep::{BodyRef, BrickCoord, BrickMask, Event, Fx, Vec3, World};

use crate::peer::Peer;
use crate::protocol::{Blob, Chunk, Drawing, Flash};
use changes::Changes;
use mesh::Mesh;
use motion::Motion;

/// One in so many voxels that are removed becomes a speck, up to a limit in each frame.
const SPECK_SPACING: usize = 3;
const SPECKS_A_FRAME: usize = 900;

#[derive(Default)]
pub struct View {
    node: Option<Node>,
    changes: Changes,
    motion: Motion,
}

impl View {
    pub fn node(&self) -> Option<Node> {
        self.node
    }

    pub fn watch(&mut self, node: Option<Node>) {
        self.node = node;
        self.changes.doubt_all();
    }

    /// Call it after each of the peer's updates.
    pub fn note_tick(&mut self, tick: u64, world: &World<'_>) {
        self.motion.note(tick, world);
    }

    /// `fraction` is how far the peer's clock is into the next tick.
    pub fn draw(
        &mut self,
        peer: &Peer,
        world: &mut World<'_>,
        fraction: Fx,
        blob: &mut Blob,
    ) -> Drawing {
        let dust = self.poll(world);
        let gone = self.changes.take_gone(world);
        self.motion.forget(&gone);
        let mut chunks = Vec::new();
        for (body, place, bricks) in self.changes.take_stale_chunks(world) {
            let mesh = Mesh::of(world, body, bricks);
            chunks.push(Chunk {
                body: body.id().number,
                place,
                positions: blob.put(&mesh.positions),
                normals: blob.put(&mesh.normals),
                colours: blob.put(&mesh.colours),
            });
        }
        let blasts = peer.shots.iter().map(|shot| Flash {
            centre: shot.centre.to_f32(),
            radius: shot.radius.to_f32(),
        });
        Drawing {
            peer: Some(peer.number),
            gone,
            chunks,
            poses: blob.put(&self.motion.take_moved(world, fraction)),
            dust: blob.put(&dust),
            blasts: blasts.collect(),
        }
    }

    /// Takes in the world's events, and gives the dust that they raise.
    fn poll(&mut self, world: &mut World<'_>) -> Vec<[f32; 6]> {
        // What waited while nobody was watching is old, and raises none.
        let most = if self.changes.doubts_all() {
            0
        } else {
            SPECKS_A_FRAME
        };
        let mut dust = Vec::new();
        while let Some(event) = world.poll_event() {
            self.changes.see(&event);
            if let Event::VoxelsRemoved {
                body,
                brick,
                voxels,
                material,
                ..
            } = event
                && let Some(body) = world.body(body)
            {
                let colour = world.material(material).colour;
                dust.extend(specks(body, brick, &voxels, colour).take(most - dust.len()));
            }
        }
        dust
    }
}

fn specks(
    body: BodyRef<'_>,
    brick: BrickCoord,
    voxels: &BrickMask,
    colour: [u8; 4],
) -> impl Iterator<Item = [f32; 6]> {
    let [red, green, blue, _] = colour.map(|part| f32::from(part) / 255.0);
    voxels.voxels().step_by(SPECK_SPACING).map(move |voxel| {
        let centre = [0, 1, 2].map(|axis| f32::from(brick.origin()[axis] + voxel[axis]) + 0.5);
        let [x, y, z] = body.pose().to_world(Vec3::from_f32(centre)).to_f32();
        [x, y, z, red, green, blue]
    })
}
