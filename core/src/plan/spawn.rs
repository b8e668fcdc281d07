//! Bringing voxels into a world.

use super::Volume;
use crate::command::{Command, pose_facts};
use crate::kernel::{MaterialRecord, Need, birth_of, check_pose};
use crate::store::{LeafWriter, hash_bytes};
use crate::{
    BodyId, BodyKind, Editor, Error, Material, MaterialId, Pose, Resource, ShapeId, Vec3,
    VoxelSource,
};

/// At least what the commands for a new body and shape take, beside those for the bricks.
const SPAWN_BYTES: usize = 112;
/// The most that a brick's command takes beside its voxels.
const WRITE_BYTES: usize = 14;

/// A body to spawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct BodyDef {
    /// How it behaves.
    pub kind: BodyKind,
    /// Where its grid lies. The rotation need not have unit length.
    pub pose: Pose,
    /// Anything that the user likes. Pieces inherit it.
    pub tag: u64,
}

impl BodyDef {
    /// A body at the origin, with tag 0.
    pub const fn new(kind: BodyKind) -> Self {
        Self {
            kind,
            pose: Pose::IDENTITY,
            tag: 0,
        }
    }

    /// The same with its grid's origin at `position`.
    pub const fn at(mut self, position: Vec3) -> Self {
        self.pose.position = position;
        self
    }

    /// The same at `pose`.
    pub const fn posed(self, pose: Pose) -> Self {
        Self { pose, ..self }
    }

    /// The same with `tag`.
    pub const fn tagged(self, tag: u64) -> Self {
        Self { tag, ..self }
    }
}

/// `pose` with a rotation of unit length. One that has it already stays as it is, to the bit.
pub(crate) fn normalised(pose: &Pose) -> Result<Pose, Error> {
    if check_pose(pose).is_ok() {
        return Ok(*pose);
    }
    let pose = Pose {
        rotation: pose
            .rotation
            .normalize()
            .ok_or(Error::Invalid("rotation"))?,
        ..*pose
    };
    check_pose(&pose).map(|()| pose)
}

impl Editor<'_, '_> {
    /// Says what the voxels with `id` are made of. While any exist, their density and whether they
    /// collide cannot change.
    pub fn define_material(&mut self, id: MaterialId, material: &Material) -> Result<(), Error> {
        material.check()?;
        let mut encoded = LeafWriter::default();
        MaterialRecord::new(material).encode(&mut encoded);
        self.issue_alone(&Command::DefineMaterial {
            id,
            material: encoded.bytes(),
        })
    }

    /// Makes a body with one shape. Its commands carry all the voxels; to make many copies cheaply,
    /// spawn a [`BodyKind::Prefab`] once and use [`spawn_prefab`](Self::spawn_prefab).
    pub fn spawn(&mut self, def: &BodyDef, voxels: &dyn VoxelSource) -> Result<BodyId, Error> {
        let (BodyDef { kind, tag, .. }, pose) = (*def, normalised(&def.pose)?);
        let digest = self.check_source(voxels, 1)?;
        let birth = birth_of(&[
            digest,
            kind as u64,
            tag,
            birth_of(&pose_facts(&pose)).into(),
        ]);
        self.transact(|editor| {
            let number = editor.state().next_number();
            editor.issue(&Command::Spawn {
                body: number,
                birth,
                kind,
                tag,
                pose,
            })?;
            editor.write_shape(number, voxels)?;
            Ok(BodyId { number, birth })
        })
    }

    /// Makes a copy of `prefab`, with its shapes and anchors, in one small command.
    pub fn spawn_prefab(&mut self, def: &BodyDef, prefab: BodyId) -> Result<BodyId, Error> {
        let state = self.state();
        state.checked_body(prefab)?;
        let (body, pose) = (state.next_number(), normalised(&def.pose)?);
        self.issue_alone(&Command::SpawnPrefab {
            body,
            prefab: prefab.number,
            kind: def.kind,
            tag: def.tag,
            pose,
        })?;
        self.body_numbered(body)
            .map(|body| body.id())
            .ok_or(Error::StaleId)
    }

    /// Gives `body` another shape, on the same grid. Shapes hold together where they touch.
    pub fn add_shape(&mut self, body: BodyId, voxels: &dyn VoxelSource) -> Result<ShapeId, Error> {
        self.state().checked_body(body)?;
        self.check_source(voxels, 0)?;
        self.transact(|editor| editor.write_shape(body.number, voxels))
    }

    /// Fills the voxels of `shape` that are empty and in `volume` with an entry of its palette.
    /// What lies outside the body's grid is left out.
    pub fn fill(&mut self, shape: ShapeId, volume: &Volume, index: u8) -> Result<(), Error> {
        let zone = volume.zone(&self.pose_of(shape)?)?;
        self.issue_alone(&Command::Fill {
            shape: shape.number,
            zone,
            index,
        })
    }

    /// Changes the solid voxels of `shape` that are in `volume` to another entry of its palette.
    pub fn paint(&mut self, shape: ShapeId, volume: &Volume, index: u8) -> Result<(), Error> {
        let zone = volume.zone(&self.pose_of(shape)?)?;
        self.issue_alone(&Command::Paint {
            shape: shape.number,
            zone,
            index,
        })
    }

    fn pose_of(&self, shape: ShapeId) -> Result<Pose, Error> {
        self.shape(shape)
            .map(|shape| shape.body().pose())
            .ok_or(Error::StaleId)
    }

    #[cfg_attr(target_os = "none", inline(always))]
    pub(super) fn issue_alone(&mut self, command: &Command<'_>) -> Result<(), Error> {
        self.transact(
            #[cfg_attr(target_os = "none", inline(always))]
            |editor| editor.issue(command),
        )
    }

    /// Checks that `voxels` are valid and fit, before any is written, since a large shape is more
    /// than the journal could take back. Gives a digest of them.
    #[cfg_attr(small_cpu, inline(never))]
    fn check_source(&self, voxels: &dyn VoxelSource, bodies: u32) -> Result<u64, Error> {
        let (state, room) = (self.state(), self.parts.outbox.room());
        let mut need = Need {
            bodies,
            shapes: 1,
            ..Need::default()
        };
        let (mut digest, mut bytes) = (u64::from(voxels.palette()), SPAWN_BYTES);
        let mut encoded = LeafWriter::default();
        voxels.bricks(&mut |coord, brick| {
            let brick = brick.placed(coord, voxels.palette());
            if brick.solid.is_empty() {
                return Ok(());
            }
            state.check_materials(&brick)?;
            brick.indices.encode(brick.solid, encoded.clear());
            // A sum, so that the order of the bricks makes no difference.
            digest = digest.wrapping_add(hash_bytes(0, coord.bits().into(), encoded.bytes()));
            bytes = bytes.saturating_add(WRITE_BYTES + encoded.bytes().len());
            need.bricks += 1;
            need.mixed_bricks += u32::from(brick.indices.vary(brick.solid));
            need.check(state)
        })?;
        Error::unless(need.bricks > 0, "shape with no voxels")?;
        if room.is_some_and(|room| bytes > room) {
            Err(Error::Full(Resource::StreamBytes))
        } else {
            Ok(digest)
        }
    }

    fn write_shape(&mut self, body: u32, voxels: &dyn VoxelSource) -> Result<ShapeId, Error> {
        let shape = self.state().next_number();
        self.issue(&Command::AddShape {
            shape,
            body,
            palette: voxels.palette(),
        })?;
        let slot = self.state().shape_slot(shape)?;
        voxels.bricks(&mut |coord, brick| {
            if !brick.solid().is_empty() {
                self.issue_write(slot, coord, brick)?;
            }
            Ok(())
        })?;
        Ok(self.state().shapes[slot].id)
    }
}
