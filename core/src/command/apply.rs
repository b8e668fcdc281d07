//! Checks each command and hands it to the code that carries it out. A command that is refused
//! has written nothing.

use super::cut::Cutter;
use super::region::Region;
use super::{Command, StressCommand};
use crate::kernel::{
    AnchorRecord, Apply, BodyRecord, JointRecord, MaterialRecord, Need, Reshape, birth_of,
};
use crate::store::{LeafReader, Slot};
use crate::{AnchorId, BodyKind, BrickCoord, Error, JointId, Removal, Voxel};

/// Whether the command was planned here, or came from a stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Planned {
    /// A cut must leave seeds for the search, and the search holds the part that a split names.
    Here,
    Elsewhere,
}

impl Apply<'_, '_> {
    /// Carries out a command that was planned here, and keeps it for replicas if it did anything.
    ///
    /// In firmware this is inlined into each caller, down to `execute`, so that only the commands
    /// which the program can issue take up flash.
    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn issue(&mut self, command: &Command<'_>) -> Result<(), Error> {
        let before = self.kernel.parts.journal.position();
        self.execute(command, Planned::Here)?;
        if self.kernel.parts.journal.position() != before {
            self.kernel.parts.outbox.push(command);
        }
        Ok(())
    }

    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn execute(&mut self, command: &Command<'_>, planned: Planned) -> Result<(), Error> {
        match *command {
            Command::End => Ok(()),
            Command::CutSphere {
                body,
                centre,
                radii,
                ragged,
            } => self.cut(
                self.state().body_slot(body)?,
                &Cutter::spheres(centre, radii, ragged)?,
                planned,
            ),
            Command::Cut {
                body,
                zone,
                hardest,
                ragged,
            } => self.cut(
                self.state().body_slot(body)?,
                &Cutter::new(&zone, hardest, ragged)?,
                planned,
            ),
            Command::Split { body, voxel, piece } => {
                self.expect_number(piece)?;
                let body = self.find_part(body, voxel, planned)?;
                self.split(body, voxel)
            }
            Command::Crumble { body, voxel } => self
                .find_part(body, voxel, planned)
                .map(|body| self.crumble(body)),
            Command::RemoveBody { body } => self
                .state()
                .body_slot(body)
                .map(|body| self.clear(body, None)),
            Command::RemoveShape { shape } => {
                let shape = self.state().shape_slot(shape)?;
                self.state()
                    .body_slot(self.state().shapes[shape].body)
                    .map(|body| self.clear(body, Some(shape)))
            }
            Command::DefineMaterial { id, material } => self
                .kernel
                .parts
                .set_material(id, LeafReader::whole(material, MaterialRecord::decode)?),
            Command::Spawn {
                body,
                birth,
                kind,
                tag,
                pose,
            } => {
                self.expect_number(body)?;
                self.spawn_empty(birth, kind, tag, &pose)
            }
            Command::SpawnPrefab {
                body,
                prefab,
                kind,
                tag,
                pose,
            } => {
                let prefab = self.state().body_slot(prefab)?;
                self.expect_number(body)?;
                self.copy_prefab(prefab, kind, tag, &pose)
            }
            Command::AddShape {
                shape,
                body,
                palette,
            } => {
                let body = self.state().body_slot(body)?;
                Need {
                    shapes: 1,
                    ..Need::default()
                }
                .check(self.state())?;
                self.expect_number(shape)?;
                self.kernel.parts.issue_shape(body, palette.into());
                Ok(())
            }
            Command::Write {
                shape,
                brick,
                voxels,
            } => {
                let coord = BrickCoord::new(brick).ok_or(Error::Invalid("brick"))?;
                self.write_brick(self.state().shape_slot(shape)?, coord, voxels)
            }
            Command::Fill { shape, zone, index } => {
                self.fill_region(self.state().shape_slot(shape)?, &Region::new(&zone)?, index)
            }
            Command::Paint { shape, zone, index } => {
                self.paint_region(self.state().shape_slot(shape)?, &Region::new(&zone)?, index)
            }
            Command::GiveShape {
                shape,
                body,
                offset,
            } => self.give(
                self.state().shape_slot(shape)?,
                self.state().body_slot(body)?,
                offset,
            ),
            Command::SetBody {
                body,
                kind,
                tag,
                debris,
            } => self.set_body(self.state().body_slot(body)?, kind, tag, debris),
            Command::AddAnchor { anchor, body, area } => {
                let issue = self.expect_number(anchor)?;
                let facts = [
                    self.birth_fact(body),
                    voxel_fact(area.min),
                    voxel_fact(area.max),
                ];
                let id = AnchorId {
                    number: anchor,
                    birth: birth_of(&facts),
                };
                let parts = &mut self.kernel.parts;
                parts
                    .new_anchor(AnchorRecord { id, body, area })
                    .map(|()| parts.set_issued(issue))
            }
            Command::RemoveAnchor { anchor } => {
                let anchor = self.state().anchor_slot(anchor)?;
                self.state()
                    .body_slot(self.state().anchors[anchor].body)
                    .map(|body| self.kernel.parts.free_anchor(body, anchor))
            }
            Command::AddJoint { joint, tag, ends } => {
                let issue = self.expect_number(joint)?;
                let [first, second] =
                    ends.map(|end| self.birth_fact(end.body) ^ voxel_fact(end.voxel));
                let id = JointId {
                    number: joint,
                    birth: birth_of(&[tag, first, second]),
                };
                self.new_joint(JointRecord { id, tag, ends })
                    .map(|()| self.kernel.parts.set_issued(issue))
            }
            Command::RemoveJoint { joint } => self
                .state()
                .joint_slot(joint)
                .map(|joint| self.free_joint(joint)),
            Command::Stress { command } => {
                self.execute_stress(&StressCommand::decode(command)?, planned)
            }
        }
    }

    /// The counter's next value, if it gives `number`.
    pub(super) fn expect_number(&self, number: u32) -> Result<u64, Error> {
        let issue = self.state().next_issue();
        if number == issue as u32 {
            Ok(issue)
        } else {
            Err(Error::StaleId)
        }
    }

    /// The whole id of the body with `number`, as something to digest.
    pub(super) fn birth_fact(&self, number: u32) -> u64 {
        let birth = self
            .kernel
            .body_numbered(number)
            .map_or(0, |body| body.id().birth);
        u64::from(birth) << 32 | u64::from(number)
    }

    fn set_body(
        &mut self,
        slot: Slot,
        kind: BodyKind,
        tag: u64,
        debris: bool,
    ) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
        let old = parts.state.bodies[slot];
        let prefab = old.kind() == BodyKind::Prefab;
        Error::unless(
            (kind == BodyKind::Prefab) == prefab && !(prefab && debris),
            "kind",
        )?;
        let debris_since = match (debris, old.debris_since) {
            (false, _) => 0,
            // An id is spent on it so that no two pieces of debris are the same age.
            (true, 0) => {
                parts.issue();
                parts.state.counters[0].issued
            }
            (true, since) => since,
        };
        self.rewrite_body(slot, BodyRecord::new(old.id, kind, tag, debris_since));
        Ok(())
    }

    /// Removes one shape of `body`, or all of it.
    fn clear(&mut self, body: Slot, only: Option<Slot>) {
        let parts = &mut self.kernel.parts;
        let mut reshape = Reshape::new(&parts.state, body);
        let mut next = only.or(parts.state.shapes_of_body.first(body));
        while let Some(shape) = next {
            while let Some(brick) = parts.state.bricks_of_shape.first(shape) {
                let solid = parts.state.bricks[brick].solid;
                parts.take(&mut reshape, brick, &solid, None);
            }
            next = parts
                .state
                .shapes_of_body
                .next(shape)
                .filter(|_| only.is_none());
        }
        if parts.state.bodies[body].kind() != BodyKind::Prefab {
            parts.count_lost(&reshape, Removal::Dust);
        }
        self.finish_taking(&reshape);
    }
}

pub(super) fn voxel_fact(voxel: Voxel) -> u64 {
    voxel
        .iter()
        .fold(0, |fact, &along| fact << 16 | u64::from(along))
}
