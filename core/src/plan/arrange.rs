//! Edits to what holds a world together: bodies, anchors, joints and who owns a shape.

use super::HitReport;
use crate::command::Command;
use crate::kernel::{AnchorRecord, EndRecord};
use crate::{
    AnchorId, BodyId, BodyKind, BrickMask, Editor, Error, JointEnd, JointId, ShapeId, VoxelBox,
};

impl Editor<'_, '_> {
    /// Makes a body static, kinematic or dynamic.
    pub fn set_kind(&mut self, body: BodyId, kind: BodyKind) -> Result<(), Error> {
        self.change_body(body, Some(kind), None, None)
    }

    /// Gives a body another tag.
    pub fn set_tag(&mut self, body: BodyId, tag: u64) -> Result<(), Error> {
        self.change_body(body, None, Some(tag), None)
    }

    /// Says whether the debris budget may clear a body away.
    pub fn set_debris(&mut self, body: BodyId, debris: bool) -> Result<(), Error> {
        self.change_body(body, None, None, Some(debris))
    }

    fn change_body(
        &mut self,
        id: BodyId,
        kind: Option<BodyKind>,
        tag: Option<u64>,
        debris: Option<bool>,
    ) -> Result<(), Error> {
        let body = self.body(id).ok_or(Error::StaleId)?;
        self.issue_alone(&Command::SetBody {
            body: id.number,
            kind: kind.unwrap_or(body.kind()),
            tag: tag.unwrap_or(body.tag()),
            debris: debris.unwrap_or(body.is_debris()),
        })
    }

    /// Removes a body, with its shapes, anchors and joints.
    pub fn remove_body(&mut self, body: BodyId) -> Result<(), Error> {
        self.state().checked_body(body)?;
        self.issue_alone(&Command::RemoveBody { body: body.number })
    }

    /// Removes a shape. What it held together comes apart, and a body left with nothing goes.
    pub fn remove_shape(&mut self, shape: ShapeId) -> Result<HitReport, Error> {
        self.take_shape(
            shape,
            &Command::RemoveShape {
                shape: shape.number,
            },
        )
    }

    /// Moves a shape and its joints to another body, `offset` bricks along from where it lay in
    /// its old body's grid. What it held together comes apart.
    pub fn give_shape(
        &mut self,
        shape: ShapeId,
        to: BodyId,
        offset: [i16; 3],
    ) -> Result<HitReport, Error> {
        self.state().checked_body(to)?;
        self.take_shape(
            shape,
            &Command::GiveShape {
                shape: shape.number,
                body: to.number,
                offset,
            },
        )
    }

    fn take_shape(&mut self, shape: ShapeId, command: &Command<'_>) -> Result<HitReport, Error> {
        let body = self.shape(shape).ok_or(Error::StaleId)?.body().id().number;
        let (search, state) = self.search();
        search.start_part();
        for brick in state.bricks_of_shape.iter(state.shape_slot(shape.number)?) {
            let brick = &state.bricks[brick];
            search.touch_around(state, (body, shape.number), brick.coord, &brick.solid);
        }
        self.issue_and_loosen(body, command)
    }

    /// Issues `command`, which weakens the hold of the search's part on `body`.
    fn issue_and_loosen(&mut self, body: u32, command: &Command<'_>) -> Result<HitReport, Error> {
        let (search, state) = self.search();
        search.check_seed_room()?;
        search.keep_part_as_seeds(state);
        self.breaking(|editor, report| {
            editor.issue(command)?;
            editor.loosen(body, report)
        })
    }

    /// Makes every voxel that `body` has or gets in `area` hold up all that is joined to it, for as
    /// long as the body is static. Each anchor of a body is looked at in each step of a search, so
    /// a few large ones are cheaper than many small.
    pub fn add_anchor(&mut self, body: BodyId, area: VoxelBox) -> Result<AnchorId, Error> {
        let state = self.state();
        state.checked_body(body)?;
        let anchor = state.next_number();
        self.issue_alone(&Command::AddAnchor {
            anchor,
            body: body.number,
            area,
        })?;
        let state = self.state();
        state.anchor_slot(anchor).map(|slot| state.anchors[slot].id)
    }

    /// Removes an anchor. What only it held comes loose.
    pub fn remove_anchor(&mut self, anchor: AnchorId) -> Result<HitReport, Error> {
        let (search, state) = self.search();
        let AnchorRecord { id, body, area } = state.anchors[state.anchor_slot(anchor.number)?];
        if id != anchor {
            return Err(Error::StaleId);
        }
        let slot = state.body_slot(body)?;
        let holding = state.bodies[slot].kind() == BodyKind::Static;
        search.gather(state, slot, &area, &|_| holding);
        for index in 0..search.part().len() {
            let brick = search.part()[index];
            let record = &state.bricks[brick];
            search
                .touch(brick)
                .add(&(BrickMask::of_box(&area, record.coord) & record.solid));
        }
        self.issue_and_loosen(
            body,
            &Command::RemoveAnchor {
                anchor: anchor.number,
            },
        )
    }

    /// Joins two voxels, or one to the world. A joint holds nothing up against a cut; it is there
    /// for physics to act on, and the kernel keeps track of which bodies it joins.
    pub fn add_joint(
        &mut self,
        first: JointEnd,
        second: Option<JointEnd>,
        tag: u64,
    ) -> Result<JointId, Error> {
        let state = self.state();
        let record = |end: JointEnd| {
            state
                .checked_body(end.body)
                .map(|_| EndRecord::new(end.body.number, end.voxel))
        };
        let ends = [
            record(first)?,
            second.map(record).transpose()?.unwrap_or_default(),
        ];
        let joint = state.next_number();
        self.issue_alone(&Command::AddJoint { joint, tag, ends })?;
        let state = self.state();
        state.joint_slot(joint).map(|slot| state.joints[slot].id)
    }

    /// Removes a joint.
    pub fn remove_joint(&mut self, joint: JointId) -> Result<(), Error> {
        self.joint(joint).ok_or(Error::StaleId)?;
        self.issue_alone(&Command::RemoveJoint {
            joint: joint.number,
        })
    }
}
