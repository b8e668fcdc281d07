//! Commands: their encoding, and applying them, which is the only way that structure changes.
//!
//! All of this belongs to the format and is frozen once released. It therefore uses integer tests
//! and noise of its own, and new behaviour gets a new command at the end of the list.

mod apply;
mod build;
mod chip;
mod crack;
mod cut;
mod outbox;
mod puncture;
mod ragged;
mod region;
mod sphere;
mod split;
mod stress;

use serde::{Deserialize, Serialize};

pub(crate) use apply::Planned;
pub(crate) use build::pose_facts;
pub(crate) use chip::{Cell, Chipper, Hole};
pub(crate) use crack::Crack;
pub(crate) use outbox::{Outbox, OutboxPosition};
pub(crate) use puncture::Puncture;
pub(crate) use ragged::Ragged;
pub(crate) use region::{MAX_OFFSET, MAX_RADIUS, PLACES, ROTATION_PLACES, Zone};
pub(crate) use stress::StressCommand;

use crate::kernel::EndRecord;
use crate::{BodyKind, Error, Hardness, MaterialId, Pose, Voxel, VoxelBox};

/// A point in a body's grid, in 1/256 voxel.
pub(crate) type GridPoint = [i32; 3];

/// Bodies, shapes, joints and anchors are named by number. A command that makes one states the
/// number that it will get, so a replica that has missed a command notices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Command<'a> {
    /// Closes a transaction.
    End,
    /// A radius for soft, medium and hard.
    CutSphere {
        body: u32,
        centre: GridPoint,
        radii: [u32; 3],
        ragged: Ragged,
    },
    Cut {
        body: u32,
        zone: Zone,
        hardest: Hardness,
        ragged: Ragged,
    },
    /// The part that holds `voxel` becomes the body `piece`, with the joints that it holds.
    Split {
        body: u32,
        voxel: Voxel,
        piece: u32,
    },
    /// The part that holds `voxel` turns to dust.
    Crumble {
        body: u32,
        voxel: Voxel,
    },
    RemoveBody {
        body: u32,
    },
    RemoveShape {
        shape: u32,
    },
    /// `material` is encoded as its leaf is.
    DefineMaterial {
        id: MaterialId,
        material: &'a [u8],
    },
    /// An empty body, which `AddShape` and `Write` fill.
    Spawn {
        body: u32,
        birth: u32,
        kind: BodyKind,
        tag: u64,
        pose: Pose,
    },
    SpawnPrefab {
        body: u32,
        prefab: u32,
        kind: BodyKind,
        tag: u64,
        pose: Pose,
    },
    AddShape {
        shape: u32,
        body: u32,
        palette: u8,
    },
    /// `voxels` is encoded as a brick's leaf is.
    Write {
        shape: u32,
        brick: [u16; 3],
        voxels: &'a [u8],
    },
    /// Fills the empty voxels of `zone`.
    Fill {
        shape: u32,
        zone: Zone,
        index: u8,
    },
    /// Changes the solid voxels of `zone`.
    Paint {
        shape: u32,
        zone: Zone,
        index: u8,
    },
    /// `offset` is in bricks.
    GiveShape {
        shape: u32,
        body: u32,
        offset: [i16; 3],
    },
    SetBody {
        body: u32,
        kind: BodyKind,
        tag: u64,
        debris: bool,
    },
    AddAnchor {
        anchor: u32,
        body: u32,
        area: VoxelBox,
    },
    RemoveAnchor {
        anchor: u32,
    },
    AddJoint {
        joint: u32,
        tag: u64,
        ends: [EndRecord; 2],
    },
    RemoveJoint {
        joint: u32,
    },
    /// An encoded [`StressCommand`]. Kept apart, their encoder is not linked where none is issued.
    Stress {
        command: &'a [u8],
    },
}

impl<'a> Command<'a> {
    /// Takes the next command off `stream`.
    pub fn decode(stream: &mut &'a [u8]) -> Result<Self, Error> {
        let (command, rest) = postcard::take_from_bytes(stream).map_err(|_| Error::Malformed)?;
        *stream = rest;
        Ok(command)
    }
}
