//! The kernel's sections: how each kind of its state is hashed, saved and loaded.

use super::layer::Change;
use super::records::Counters;
use super::state::EVERY;
use super::{
    AnchorRecord, Apply, BodyRecord, BreakRules, JointRecord, Leaf, MaterialRecord, Search,
    Section, ShapeRecord, State, StrengthRecord, check_pose,
};
use crate::store::{Keyed, LeafWriter, SectionHash, Slot, live};
use crate::{BrickCoord, Error, MaterialId, Pose, Resource};

crate::sections! {
    State as state: encode(slot, out), visit(each, search: &mut Search<'_>), load(leaf, apply: &mut Apply<'_, '_>);

    Section::COUNTERS => counters {
        key: (state.counters[0] != Counters::default()).then_some(0),
        encode: state.counters[0].encode(out),
        visit: each(0),
        load: {
            let parts = &mut apply.kernel.parts;
            *parts.state.counters.write(&mut parts.journal, 0) = leaf.decode(true, |_, bytes| Counters::decode(bytes))?
        },
    }
    Section::MATERIALS => materials {
        key: (state.materials[slot].density != 0).then_some(slot.into()),
        encode: state.materials[slot].encode(out),
        visit: (1..=state.materials.capacity()).try_for_each(each),
        load: {
            let id = MaterialId::from_number(leaf.key.try_into().map_err(|_| Error::Invalid("key"))?);
            apply.kernel.parts.set_material(id, leaf.decode(false, |_, bytes| MaterialRecord::decode(bytes))?)?
        },
    }
    Section::BODIES => bodies.records {
        key: live(state.bodies[slot].key()),
        encode: state.bodies[slot].encode(out),
        visit: state.bodies_by_id.iter(EVERY).try_for_each(each),
        load: load_body(apply, leaf.decode(false, BodyRecord::decode)?)?,
    }
    Section::SHAPES => shapes.records {
        key: live(state.shapes[slot].key()),
        encode: state.shapes[slot].encode(out),
        visit: state.bodies_by_id.iter(EVERY).flat_map(|body| state.shapes_of_body.iter(body)).try_for_each(each),
        load: load_shape(apply, leaf.decode(false, ShapeRecord::decode)?)?,
    }
    Section::BRICKS => bricks.records {
        key: live(state.shape_order(slot)),
        encode: {
            let brick = state.brick(slot);
            brick.indices.encode(brick.solid, out)
        },
        visit: state.bodies_by_id.iter(EVERY).try_for_each(|body| {
            search.start_part();
            state.bricks_of_body(body).for_each(|brick| _ = search.touch(brick));
            search.sort_part(&|brick| state.shape_order(brick));
            search.part().iter().copied().try_for_each(&mut each)
        }),
        load: load_brick(apply, leaf)?,
    }
    Section::ANCHORS => anchors.records {
        key: live(state.anchors[slot].key()),
        encode: state.anchors[slot].encode(out),
        visit: state.bodies_by_id.iter(EVERY).flat_map(|body| state.anchors_of_body.iter(body)).try_for_each(each),
        load: {
            unused(apply.state().anchors.find(leaf.key))?;
            apply.kernel.parts.new_anchor(leaf.decode(false, AnchorRecord::decode)?)?
        },
    }
    Section::JOINTS => joints.records {
        key: live(state.joints[slot].key()),
        encode: state.joints[slot].encode(out),
        visit: state.joints_by_id.iter(EVERY).try_for_each(each),
        load: {
            unused(apply.state().joints.find(leaf.key))?;
            apply.new_joint(leaf.decode(false, JointRecord::decode)?)?
        },
    }
    Section::STRENGTHS => strengths.table.records {
        key: live(state.strengths.table[slot].key()),
        encode: state.strengths.table[slot].encode(out),
        visit: state.strengths.slots().try_for_each(each),
        load: {
            unused(apply.state().strengths.table.find(leaf.key))?;
            apply.kernel.parts.set_strength(StrengthRecord::decode(leaf)?)?
        },
    }
    Section::POSES => poses {
        key: live(state.poses[slot].body),
        encode: out.pose(state.poses[slot].pose),
        visit: state.bodies_by_id.iter(EVERY).try_for_each(each),
        load: {
            let (body, pose) = leaf.decode(false, |body, bytes| Ok((apply.state().body_slot(body)?, bytes.pose()?)))?;
            check_pose(&pose)?;
            apply.kernel.move_body(body, &pose);
            apply.notify(Change::BodyMoved(body))
        },
    }
    Section::BREAK_RULES => rules {
        key: (state.rules[0] != [0; 3]).then_some(0),
        encode: state.break_rules().encode(out),
        visit: each(0),
        load: {
            let (parts, rules) = (&mut apply.kernel.parts, leaf.decode(true, |_, bytes| BreakRules::decode(bytes))?);
            *parts.state.rules.write(&mut parts.journal, 0) = rules.to_stored()
        },
    }
}

fn unused(found: Option<Slot>) -> Result<(), Error> {
    Error::unless(found.is_none(), "repeated leaf")
}

fn load_body(apply: &mut Apply<'_, '_>, record: BodyRecord) -> Result<(), Error> {
    let parts = &mut apply.kernel.parts;
    unused(parts.state.bodies.find(record.key()))?;
    Resource::Bodies.require(1, parts.state.bodies.slots().room())?;
    let slot = parts.new_body(record, &Pose::IDENTITY);
    apply.announce_body(slot);
    Ok(())
}

fn load_shape(apply: &mut Apply<'_, '_>, record: ShapeRecord) -> Result<(), Error> {
    let parts = &mut apply.kernel.parts;
    unused(parts.state.shapes.find(record.key()))?;
    Resource::Shapes.require(1, parts.state.shapes.slots().room())?;
    parts.new_shape(parts.state.body_slot(record.body)?, record);
    Ok(())
}

fn load_brick(apply: &mut Apply<'_, '_>, leaf: Leaf<'_>) -> Result<(), Error> {
    let shape = apply.state().shape_slot((leaf.key >> 32) as u32)?;
    let coord = BrickCoord::from_bits(leaf.key as u32).ok_or(Error::Invalid("brick"))?;
    unused(apply.state().brick_of_shape(shape, coord))?;
    apply.write_brick(shape, coord, leaf.bytes)
}
