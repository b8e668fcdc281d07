//! The commands of strength, fracture and rubble, which format 2 added.

use serde::{Deserialize, Serialize};

use super::{Cell, Chipper, Command, Crack, Hole, Planned, Puncture};
use crate::kernel::{Apply, Reshape, State, StrengthRecord};
use crate::store::Slot;
use crate::{BodyKind, BrickCoord, BrickMask, Error, MaterialId, Removal, Voxel, VoxelBox};

/// More than the longest encoding, which is that of a chip in a box.
const MOST_BYTES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StressCommand {
    /// In tension and in compression.
    SetStrength {
        material: MaterialId,
        kilopascals: [u32; 2],
    },
    Reinforce {
        body: u32,
        brick: [u16; 3],
        sixteenths: u32,
    },
    /// Turns the voxels in a crack to dust.
    Crack { body: u32, crack: Crack },
    /// What lies in both `hole` and `cell`, and is joined there to `voxel`, becomes the body `piece`.
    Chip {
        body: u32,
        voxel: Voxel,
        piece: u32,
        hole: Hole,
        cell: Cell,
    },
    /// Turns the voxels in a puncture to dust.
    Punch { body: u32, puncture: Puncture },
}

impl StressCommand {
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        match postcard::take_from_bytes(bytes) {
            Ok((command, [])) => Ok(command),
            _ => Err(Error::Malformed),
        }
    }
}

impl Apply<'_, '_> {
    /// As [`issue`](Self::issue).
    pub(crate) fn issue_stress(&mut self, command: &StressCommand) -> Result<(), Error> {
        let (before, mut buffer) = (self.kernel.parts.journal.position(), [0; MOST_BYTES]);
        let bytes = postcard::to_slice(command, &mut buffer).map_err(|_| Error::BufferTooSmall)?;
        self.execute_stress(command, Planned::Here)?;
        if self.kernel.parts.journal.position() != before {
            self.kernel
                .parts
                .outbox
                .push(&Command::Stress { command: bytes });
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn execute_stress(
        &mut self,
        command: &StressCommand,
        planned: Planned,
    ) -> Result<(), Error> {
        match *command {
            StressCommand::SetStrength {
                material,
                kilopascals,
            } => self
                .kernel
                .parts
                .set_strength(StrengthRecord::of_material(material, kilopascals)),
            StressCommand::Reinforce {
                body,
                brick,
                sixteenths,
            } => {
                let coord = BrickCoord::new(brick).ok_or(Error::Invalid("brick"))?;
                self.state().body_slot(body)?;
                self.kernel
                    .parts
                    .set_strength(StrengthRecord::of_brick(body, coord, sixteenths))
            }
            StressCommand::Crack { body, crack } => {
                crack.check()?;
                self.grind(
                    body,
                    [crack.area, crack.reach()],
                    planned,
                    &|state, brick| crack.victims(state, brick),
                )
            }
            StressCommand::Punch { body, puncture } => {
                let hole = Chipper::new(&Hole::Puncture(puncture))?;
                self.grind(body, [puncture.area(); 2], planned, &|state, brick| {
                    hole.victims(state, brick)
                })
            }
            StressCommand::Chip {
                body,
                voxel,
                piece,
                hole,
                cell,
            } => {
                self.expect_number(piece)?;
                self.chip((body, voxel), &hole, &cell, planned)
            }
        }
    }

    /// Turns the `victims` within `reach` to dust, and tells of a crack at `area`. Planned here, it
    /// leaves the voxels that lost a neighbour as the search's part.
    fn grind(
        &mut self,
        number: u32,
        [area, reach]: [VoxelBox; 2],
        planned: Planned,
        victims: &dyn Fn(&State<'_>, Slot) -> BrickMask,
    ) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
        let body = parts.state.body_slot(number)?;
        Error::unless(parts.state.bodies[body].kind() != BodyKind::Prefab, "kind")?;
        parts
            .search
            .gather(&parts.state, body, &reach.grown(1), &|_| true);
        if planned == Planned::Here {
            parts.search.check_seed_room()?;
        }
        let mut reshape = Reshape::new(&parts.state, body);
        for index in 0..parts.search.part().len() {
            let brick = parts.search.part()[index];
            let (coord, victims) = (
                parts.state.bricks[brick].coord,
                victims(&parts.state, brick),
            );
            if victims.is_empty() {
                continue;
            }
            if !reshape.is_changed() {
                parts.events.push_crack(reshape.id, &area);
            }
            parts.take(&mut reshape, brick, &victims, Some(Removal::Dust));
            if planned == Planned::Here {
                parts
                    .search
                    .touch_around(&parts.state, (number, 0), coord, &victims);
            }
        }
        if reshape.is_changed() {
            parts.count_lost(&reshape, Removal::Dust);
            self.finish_taking(&reshape);
        }
        Ok(())
    }
}
