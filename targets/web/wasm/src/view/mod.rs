//! What one pane shows of one peer's world: the library's feed, turned into meshes, poses and dust.

mod mesh;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rubblestep::feed::{Change, Cue, CueKind, Feed, Moment, Poses};
use rubblestep::hal::Node;
use rubblestep::{BodyId, BrickCoord, Fx, Kernel, Limits, Pose, VoxelBox, World};

use crate::protocol::{Blob, Chunk, Drawing};
use mesh::Mesh;

/// One in so many voxels that are removed becomes a speck, up to a limit in each frame.
const SPECK_SPACING: usize = 3;
const SPECKS_A_FRAME: usize = 900;
/// The bricks along a chunk's side.
const CHUNK_SIDE: u16 = 4;

pub struct View {
    node: Option<Node>,
    feed: Feed<'static>,
    /// The bodies that are drawn between two poses.
    moving: BTreeMap<BodyId, Poses>,
}

impl View {
    pub fn new(limits: &Limits) -> Result<Self> {
        Ok(Self {
            node: None,
            feed: Feed::owned(limits)?,
            moving: BTreeMap::new(),
        })
    }

    pub fn node(&self) -> Option<Node> {
        self.node
    }

    pub fn watch(&mut self, node: Option<Node>) {
        self.node = node;
        self.feed.doubt_all();
    }

    /// `fraction` is how far the peer's clock is into the next tick.
    pub fn draw(
        &mut self,
        world: &mut World<'_>,
        now: Moment,
        fraction: Fx,
        blob: &mut Blob,
    ) -> Result<Drawing> {
        let (mut gone, mut stale, mut dust) = (Vec::new(), BTreeSet::new(), Vec::new());
        self.feed
            .update(world, now, |kernel, change| match change {
                Change::Gone { body } => {
                    gone.push(body.number);
                    self.moving.remove(&body);
                }
                Change::Moved { body, poses } => _ = self.moving.insert(body, poses),
                Change::Brick { body, brick } => {
                    stale.extend(chunks_round(brick).map(|place| (body, place)))
                }
                Change::Cue(cue) => {
                    dust.extend(specks(kernel, &cue).take(SPECKS_A_FRAME - dust.len()))
                }
                _ => {}
            })?;
        let poses: Vec<_> = (self.moving.iter())
            .map(|(body, poses)| numbered(body.number, poses.at(fraction)))
            .collect();
        self.moving.retain(|_, poses| poses.from != poses.to);
        let chunks = stale
            .into_iter()
            .filter_map(|(body, place)| chunk(world, body, place, blob));
        Ok(Drawing {
            gone,
            chunks: chunks.collect(),
            poses: blob.put(&poses),
            dust: blob.put(&dust),
            ..Drawing::default()
        })
    }

    /// Where to draw something that is at `pose` and goes along with `body`.
    pub fn as_drawn(&self, body: BodyId, pose: Pose, fraction: Fx) -> Pose {
        self.moving
            .get(&body)
            .map_or(pose, |poses| poses.at(fraction) * poses.to.inverse() * pose)
    }
}

fn numbered(number: u32, pose: Pose) -> [f32; 8] {
    let ([x, y, z], [i, j, k, w]) = (pose.position.to_f32(), pose.rotation.to_f32());
    [number as f32, x, y, z, i, j, k, w]
}

/// A brick shades the faces of all 26 neighbours.
fn chunks_round(brick: BrickCoord) -> impl Iterator<Item = [u16; 3]> {
    let ends = |along: u16| [along.saturating_sub(1), along + 1].map(|it| it / CHUNK_SIDE);
    let [x, y, z] = brick.to_array().map(ends);
    (0..8).map(move |corner: usize| [x[corner & 1], y[corner >> 1 & 1], z[corner >> 2]])
}

fn chunk(world: &World<'_>, body: BodyId, place: [u16; 3], blob: &mut Blob) -> Option<Chunk> {
    let min = place.map(|along| along * 8 * CHUNK_SIDE);
    let max = min.map(|low| low + 8 * CHUNK_SIDE);
    let mesh = Mesh::of(world, world.body(body)?, VoxelBox { min, max });
    Some(Chunk {
        body: body.number,
        place,
        positions: blob.put(&mesh.positions),
        normals: blob.put(&mesh.normals),
        colours: blob.put(&mesh.colours),
    })
}

fn specks(kernel: &Kernel<'_>, cue: &Cue) -> impl Iterator<Item = [f32; 6]> + use<> {
    let colour = match cue.kind {
        CueKind::Removed(material, _) => Some(kernel.material(material).colour),
        _ => None,
    };
    cue.points().step_by(SPECK_SPACING).map_while(move |point| {
        let ([x, y, z], [red, green, blue, _]) =
            (point.to_f32(), colour?.map(|it| f32::from(it) / 255.0));
        Some([x, y, z, red, green, blue])
    })
}
