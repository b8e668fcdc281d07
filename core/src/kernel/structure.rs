//! Making and freeing bodies, shapes, anchors and joints. Callers have checked ids and room.

use bytemuck::Zeroable;

use super::layer::{Change, WorldBox};
use super::records::PoseRecord;
use super::state::EVERY;
use super::{
    AnchorRecord, Apply, BodyKind, BodyRecord, EndRecord, Event, JointRecord, MaterialRecord,
    Parts, ShapeId, ShapeRecord, State, birth_of,
};
use crate::store::{Journal, Slot};
use crate::{BrickCoord, Error, MaterialId, Pose, Resource, VoxelBox};

impl State<'_> {
    /// Brings the body's place in the grid up to date.
    #[inline]
    pub(super) fn place(&mut self, journal: &mut Journal<'_>, body: Slot) {
        let area = &self.bulks[body].extent.bounds;
        let present = !area.is_empty() && self.bodies[body].kind() != BodyKind::Prefab;
        let bounds = present.then(|| WorldBox::of_voxels(area, &self.poses[body].pose));
        self.grid.place(journal, body, bounds);
    }

    fn count_debris(&mut self, journal: &mut Journal<'_>, body: Slot, adding: bool) {
        if self.bodies[body].debris_since == 0 {
            return;
        }
        let (census, bricks) = (self.census.write(journal), self.bulks[body].bricks);
        if adding {
            census.debris_bodies += 1;
            census.debris_bricks += bricks;
            let age = |slot: Slot| self.bodies[slot].debris_since;
            self.debris_by_age.insert_sorted(journal, EVERY, body, &age);
        } else {
            census.debris_bodies -= 1;
            census.debris_bricks -= bricks;
            self.debris_by_age.remove(journal, EVERY, body);
        }
    }

    /// The debris, oldest first.
    pub(crate) fn debris(&self) -> impl Iterator<Item = Slot> {
        self.debris_by_age.iter(EVERY)
    }

    fn link_end(&mut self, journal: &mut Journal<'_>, end: Slot) {
        if let Ok(body) = self.body_slot(self.end(end).body) {
            let order =
                |end: Slot| u64::from(self.joints[end / 2].id.number) * 2 + u64::from(end % 2);
            self.ends_of_body.insert_sorted(journal, body, end, &order);
        }
    }

    fn unlink_end(&mut self, journal: &mut Journal<'_>, end: Slot) {
        if let Ok(body) = self.body_slot(self.end(end).body) {
            self.ends_of_body.remove(journal, body, end);
        }
    }

    pub(crate) fn end(&self, end: Slot) -> EndRecord {
        self.joints[end / 2].ends[end as usize % 2]
    }

    fn link_shape(&mut self, journal: &mut Journal<'_>, body: Slot, shape: Slot) {
        let order = |slot: Slot| self.shapes[slot].id.number.into();
        self.shapes_of_body
            .insert_sorted(journal, body, shape, &order);
    }
}

impl Parts<'_> {
    /// Gives out the next id's number.
    pub(crate) fn issue(&mut self) -> u32 {
        let issue = self.state.next_issue();
        self.set_issued(issue);
        issue as u32
    }

    pub(crate) fn set_issued(&mut self, issue: u64) {
        self.state.counters.write(&mut self.journal, 0).issued = issue;
    }

    /// Gives `body` a new, empty shape.
    pub(crate) fn issue_shape(&mut self, body: Slot, palette: u32) -> Slot {
        let (owner, number) = (self.state.bodies[body].id, self.issue());
        let birth = birth_of(&[owner.birth.into(), number.into(), palette.into()]);
        self.new_shape(
            body,
            ShapeRecord {
                id: ShapeId { number, birth },
                body: owner.number,
                palette,
            },
        )
    }

    /// Makes a body with no shapes, and tells nobody.
    pub(crate) fn new_body(&mut self, record: BodyRecord, pose: &Pose) -> Slot {
        let Self { state, journal, .. } = self;
        let slot = state.bodies.insert(journal, record);
        *state.poses.write(journal, slot) = PoseRecord {
            body: record.id.number.into(),
            pose: *pose,
        };
        let order = |slot: Slot| state.bodies[slot].id.number.into();
        state
            .bodies_by_id
            .insert_sorted(journal, EVERY, slot, &order);
        state.count_debris(journal, slot, true);
        self.events.newborn = record.id.number;
        slot
    }

    pub(crate) fn new_shape(&mut self, body: Slot, record: ShapeRecord) -> Slot {
        let slot = self.state.shapes.insert(&mut self.journal, record);
        self.state.link_shape(&mut self.journal, body, slot);
        slot
    }

    /// Hands over a shape's record. Its bricks must follow at once.
    pub(crate) fn reassign_shape(&mut self, shape: Slot, from: Slot, to: Slot) {
        let Self { state, journal, .. } = self;
        state.shapes_of_body.remove(journal, from, shape);
        state.shapes.records.write(journal, shape).body = state.bodies[to].id.number;
        state.link_shape(journal, to, shape);
    }

    pub(crate) fn drop_empty_shapes(&mut self, body: Slot) {
        let Self { state, journal, .. } = self;
        let mut next = state.shapes_of_body.first(body);
        while let Some(shape) = next {
            next = state.shapes_of_body.next(shape);
            if state.brick_counts[shape] == 0 {
                state.shapes_of_body.remove(journal, body, shape);
                state.shapes.remove(journal, shape);
            }
        }
    }

    pub(crate) fn new_anchor(&mut self, record: AnchorRecord) -> Result<(), Error> {
        let Self { state, journal, .. } = self;
        let body = state.body_slot(record.body)?;
        Error::unless(record.area.is_valid(), "anchor")?;
        Resource::Anchors.require(1, state.anchors.slots().room())?;
        let slot = state.anchors.insert(journal, record);
        let order = |slot: Slot| state.anchors[slot].id.number.into();
        state
            .anchors_of_body
            .insert_sorted(journal, body, slot, &order);
        Ok(())
    }

    pub(crate) fn free_anchor(&mut self, body: Slot, anchor: Slot) {
        self.state
            .anchors_of_body
            .remove(&mut self.journal, body, anchor);
        self.state.anchors.remove(&mut self.journal, anchor);
    }

    pub(crate) fn set_material(
        &mut self,
        id: MaterialId,
        new: MaterialRecord,
    ) -> Result<(), Error> {
        let Self {
            state,
            journal,
            events,
            ..
        } = self;
        Error::unless(state.has_material(id), "material number")?;
        let (slot, old) = (id.number().into(), *state.material(id));
        let same_bulk = (old.density, old.ghost) == (new.density, new.ghost);
        let unused = state.voxels_of_material[slot] == 0;
        Error::unless(
            same_bulk || unused,
            "change of density or collision to a material in use",
        )?;
        *state.materials.write(journal, slot) = new;
        let census = state.census.write(journal);
        census.ghost_materials =
            census.ghost_materials + u32::from(new.ghost) - u32::from(old.ghost);
        events.push(&Event::MaterialChanged { material: id });
        Ok(())
    }
}

impl Apply<'_, '_> {
    /// Tells of a body that has no parent.
    pub(crate) fn announce_body(&mut self, slot: Slot) {
        let parts = &mut self.kernel.parts;
        let body = parts.state.bodies[slot].id;
        parts.events.push(&Event::BodyMade {
            body,
            parent: None,
            offset: [0; 3],
        });
        self.notify(Change::BodyMade {
            body: slot,
            parent: None,
        });
    }

    pub(crate) fn rewrite_body(&mut self, slot: Slot, record: BodyRecord) {
        let Parts {
            state,
            journal,
            events,
            ..
        } = &mut self.kernel.parts;
        let same_kind = state.bodies[slot].kind() == record.kind();
        state.count_debris(journal, slot, false);
        *state.bodies.records.write(journal, slot) = record;
        state.count_debris(journal, slot, true);
        state.place(journal, slot);
        events.push(&Event::BodyChanged { body: record.id });
        if !same_kind {
            self.notify(Change::BodyChanged {
                body: slot,
                area: VoxelBox::ALL,
            });
        }
    }

    /// Frees a body that has no shapes left.
    pub(crate) fn free_body(&mut self, slot: Slot, area: VoxelBox) {
        self.notify(Change::BodyLeaving { body: slot, area });
        let parts = &mut self.kernel.parts;
        while let Some(anchor) = parts.state.anchors_of_body.first(slot) {
            parts.free_anchor(slot, anchor);
        }
        let Parts {
            state,
            journal,
            events,
            ..
        } = parts;
        events.push(&Event::BodyGone {
            body: state.bodies[slot].id,
        });
        state.count_debris(journal, slot, false);
        state.bodies_by_id.remove(journal, EVERY, slot);
        state
            .strengths
            .remove_body(journal, state.bodies[slot].id.number);
        *state.poses.write(journal, slot) = PoseRecord::zeroed();
        state.bodies.remove(journal, slot);
    }

    pub(crate) fn new_joint(&mut self, record: JointRecord) -> Result<(), Error> {
        let Parts { state, journal, .. } = &mut self.kernel.parts;
        let on_world = record.ends[1] == EndRecord::default();
        for end in &record.ends[..2 - usize::from(on_world)] {
            let placed = state.bodies[state.body_slot(end.body)?].kind() != BodyKind::Prefab;
            Error::unless(
                placed && state.brick_holding(end.body, end.voxel).is_some(),
                "joint end",
            )?;
        }
        Resource::Joints.require(1, state.joints.slots().room())?;
        let slot = state.joints.insert(journal, record);
        let order = |slot: Slot| state.joints[slot].id.number.into();
        state
            .joints_by_id
            .insert_sorted(journal, EVERY, slot, &order);
        state.link_end(journal, 2 * slot);
        state.link_end(journal, 2 * slot + 1);
        self.announce_joint(slot);
        Ok(())
    }

    pub(crate) fn move_end(&mut self, end: Slot, to: EndRecord) {
        let Parts { state, journal, .. } = &mut self.kernel.parts;
        state.unlink_end(journal, end);
        state.joints.records.write(journal, end / 2).ends[end as usize % 2] = to;
        state.link_end(journal, end);
    }

    pub(crate) fn announce_joint(&mut self, slot: Slot) {
        let parts = &mut self.kernel.parts;
        parts.events.push(&Event::JointChanged {
            joint: parts.state.joints[slot].id,
        });
        self.notify(Change::JointChanged(slot));
    }

    pub(crate) fn free_joint(&mut self, slot: Slot) {
        self.notify(Change::JointLeaving(slot));
        let Parts {
            state,
            journal,
            events,
            ..
        } = &mut self.kernel.parts;
        events.push(&Event::JointGone {
            joint: state.joints[slot].id,
        });
        state.unlink_end(journal, 2 * slot);
        state.unlink_end(journal, 2 * slot + 1);
        state.joints_by_id.remove(journal, EVERY, slot);
        state.joints.remove(journal, slot);
    }

    /// Breaks the joints of `body` whose voxel lay in `area` and is gone.
    pub(super) fn break_loose_joints(&mut self, body: Slot, area: &VoxelBox) {
        let mut next = self.state().ends_of_body.first(body);
        while let Some(end) = next {
            let state = self.state();
            let EndRecord {
                body: number,
                voxel,
                ..
            } = state.end(end);
            let near = BrickCoord::holding(voxel)
                .is_some_and(|brick| !VoxelBox::of_brick(brick).intersection(area).is_empty());
            next = state.ends_of_body.next(end);
            if near && state.brick_holding(number, voxel).is_none() {
                // The joint's other end, if it is on this body too, comes next and goes with it.
                if let Some(twin) = next.filter(|other| other / 2 == end / 2) {
                    next = state.ends_of_body.next(twin);
                }
                self.free_joint(end / 2);
            }
        }
    }
}
