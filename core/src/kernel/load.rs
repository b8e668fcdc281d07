//! Building a world up from leaves that may have come from anywhere.

use super::layer::Change;
use super::records::Counters;
use super::{
    AnchorRecord, BodyRecord, BreakRules, Editor, JointRecord, Leaf, MaterialRecord, Need, Parts,
    Section, ShapeRecord, check_pose,
};
use crate::store::LeafReader;
use crate::{BrickCoord, Error, MaterialId, Pose};

impl Editor<'_, '_> {
    /// Adds a leaf that [`visit_leaves`](crate::Kernel::visit_leaves) gave out, after checking it.
    /// Sections must come in the order of [`Section::KERNEL`]. This makes no command.
    pub fn load_leaf(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        self.transact(|editor| match leaf.section {
            Section::BRICKS => editor.load_brick(leaf),
            _ => LeafReader::whole(leaf.bytes, |reader| editor.load_record(leaf, reader)),
        })
    }

    fn load_brick(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        let state = self.state();
        let shape = state.shape_slot((leaf.key >> 32) as u32)?;
        let coord = BrickCoord::from_bits(leaf.key as u32).ok_or(Error::Invalid("brick"))?;
        Error::unless(
            state.brick_of_shape(shape, coord).is_none(),
            "repeated leaf",
        )?;
        self.write_brick(shape, coord, leaf.bytes)
    }

    fn load_record(&mut self, leaf: Leaf<'_>, reader: &mut LeafReader<'_>) -> Result<(), Error> {
        let number = u32::try_from(leaf.key).map_err(|_| Error::Invalid("key"))?;
        let single = matches!(leaf.section, Section::COUNTERS | Section::BREAK_RULES);
        Error::unless((number == 0) == single, "key")?;
        let parts = &mut self.kernel.parts;
        let Parts { state, journal, .. } = parts;
        let unused = |found: Result<_, _>| Error::unless(found.is_err(), "repeated leaf");
        match leaf.section {
            Section::COUNTERS => *state.counters.write(journal, 0) = Counters::decode(reader)?,
            Section::BREAK_RULES => {
                *state.rules.write(journal, 0) = BreakRules::decode(reader)?.to_stored();
            }
            Section::MATERIALS => {
                let number = u16::try_from(number).map_err(|_| Error::Invalid("key"))?;
                parts.set_material(
                    MaterialId::from_number(number),
                    MaterialRecord::decode(reader)?,
                )?;
            }
            Section::BODIES => {
                unused(state.body_slot(number))?;
                Need {
                    bodies: 1,
                    ..Need::default()
                }
                .check(state)?;
                let slot = parts.new_body(BodyRecord::decode(number, reader)?, &Pose::IDENTITY);
                self.announce_body(slot);
            }
            Section::SHAPES => {
                unused(state.shape_slot(number))?;
                Need {
                    shapes: 1,
                    ..Need::default()
                }
                .check(state)?;
                let record = ShapeRecord::decode(number, reader)?;
                parts.new_shape(parts.state.body_slot(record.body)?, record);
            }
            Section::ANCHORS => {
                unused(state.anchor_slot(number))?;
                parts.new_anchor(AnchorRecord::decode(number, reader)?)?;
            }
            Section::JOINTS => {
                unused(state.joint_slot(number))?;
                self.new_joint(JointRecord::decode(number, reader)?)?;
            }
            Section::POSES => {
                let (slot, pose) = (state.body_slot(number)?, reader.pose()?);
                check_pose(&pose)?;
                self.kernel.move_body(slot, &pose);
                self.notify(Change::BodyMoved(slot));
            }
            _ => return Err(Error::Invalid("section")),
        }
        Ok(())
    }
}
