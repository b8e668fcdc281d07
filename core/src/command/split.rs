//! Moving a part of a body to another body, or to dust.

use core::array::from_fn;

use super::Planned;
use super::apply::voxel_fact;
use crate::kernel::layer::Change;
use crate::kernel::{Apply, BodyRecord, EndRecord, Need, Parts, Reshape, birth_of};
use crate::store::Slot;
use crate::voxel::{Indices, Planes};
use crate::{
    BodyId, BodyKind, BrickCoord, BrickMask, BrickRef, Error, Event, Fx, MAX_COORDINATE, Pose,
    Removal, Vec3, Voxel, VoxelBox,
};

impl Parts<'_> {
    /// How many bricks of the part, from `start` on, are of one shape, and whether that is all of it.
    fn shape_run(&self, start: usize) -> (usize, bool) {
        let Self { state, search, .. } = self;
        let bricks = &search.part()[start..];
        let number = state.bricks[bricks[0]].shape;
        let len = bricks
            .iter()
            .take_while(|&&brick| state.bricks[brick].shape == number)
            .count();
        let all_bricks = state
            .shape_slot(number)
            .is_ok_and(|shape| state.brick_counts[shape] as usize == len);
        let whole = |&brick: &Slot| search.part_voxels(state, brick) == state.bricks[brick].solid;
        (len, all_bricks && bricks[..len].iter().all(whole))
    }

    /// What moving the part to a new body takes. Slots that it frees on the way are not counted,
    /// so the answer does not depend on the order of the bricks.
    fn split_need(&mut self, body: Slot) -> Need {
        if self.state.has_several_shapes(body) {
            self.search
                .sort_part(&|brick| self.state.shape_order(brick));
        }
        let mut need = Need {
            bodies: 1,
            ..Need::default()
        };
        let mut start = 0;
        while start < self.search.part().len() {
            let (len, whole) = self.shape_run(start);
            need.shapes += u32::from(!whole);
            start += len;
        }
        for &slot in self.search.part() {
            let (brick, moving) = (
                self.state.brick(slot),
                self.search.part_voxels(&self.state, slot),
            );
            let staying = *brick.solid & !moving;
            if !staying.is_empty() {
                need.bricks += 1;
                need.mixed_bricks +=
                    u32::from(brick.indices.vary(&moving) && brick.indices.vary(&staying));
            }
        }
        need
    }

    /// The box round the bricks of the part.
    fn part_area(&self) -> VoxelBox {
        let places = self
            .search
            .part()
            .iter()
            .map(|&brick| VoxelBox::of_brick(self.state.bricks[brick].coord));
        places.fold(VoxelBox::default(), |area, place| area.union(&place))
    }

    /// Puts `voxels` of the brick in `slot` into `shape` at `coord`, and takes them from `source`
    /// if there is one.
    #[cfg_attr(small_cpu, inline(never))]
    pub(super) fn transfer(
        &mut self,
        source: Option<&mut Reshape>,
        (slot, voxels): (Slot, &BrickMask),
        target: &mut Reshape,
        (shape, coord): (Slot, BrickCoord),
    ) {
        let brick = self.state.brick(slot);
        let planes: Planes;
        let indices = match brick.indices {
            Indices::Uniform(index) => Indices::Uniform(index),
            Indices::Mixed(own) => {
                planes = *own;
                Indices::Mixed(&planes)
            }
        };
        let moved = BrickRef {
            coord,
            palette: brick.palette,
            solid: voxels,
            indices,
        };
        if let Some(source) = source {
            self.take(source, slot, voxels, None);
        }
        self.put(target, shape, &moved);
    }
}

fn shifted(voxel: Voxel, bricks: [i16; 3]) -> Voxel {
    from_fn(|axis| voxel[axis].wrapping_add_signed(bricks[axis] * 8))
}

impl Apply<'_, '_> {
    /// Makes sure that the search holds the part with `voxel`, and gives the body's slot.
    pub(super) fn find_part(
        &mut self,
        body: u32,
        voxel: Voxel,
        planned: Planned,
    ) -> Result<Slot, Error> {
        let parts = &mut self.kernel.parts;
        let slot = parts.state.body_slot(body)?;
        Error::unless(parts.state.bodies[slot].kind() != BodyKind::Prefab, "kind")?;
        if planned == Planned::Elsewhere {
            parts.search.walk_whole(&parts.state, body, voxel)?;
        }
        Ok(slot)
    }

    #[cfg_attr(small_cpu, inline(never))]
    pub(super) fn crumble(&mut self, body: Slot) {
        let parts = &mut self.kernel.parts;
        let mut reshape = Reshape::new(&parts.state, body);
        for index in 0..parts.search.part().len() {
            let brick = parts.search.part()[index];
            let voxels = parts.search.part_voxels(&parts.state, brick);
            parts.take(&mut reshape, brick, &voxels, Some(Removal::Dust));
        }
        parts.count_lost(&reshape, Removal::Dust);
        self.finish_taking(&reshape);
    }

    /// Makes an empty body for the search's part, and gives where its origin lies in its parent.
    #[cfg_attr(small_cpu, inline(never))]
    fn new_piece(&mut self, body: Slot, voxel: Voxel) -> Result<(Slot, Voxel), Error> {
        let parent = self.state().bodies[body];
        let parent_fact = self.birth_fact(parent.id.number);
        let parts = &mut self.kernel.parts;
        parts.split_need(body).check(&parts.state)?;
        let offset = parts.part_area().min;
        let birth = birth_of(&[
            parent_fact,
            voxel_fact(voxel),
            parts.search.part_size(&parts.state),
        ]);
        let id = BodyId {
            number: parts.issue(),
            birth,
        };
        let record = BodyRecord::new(
            id,
            BodyKind::Dynamic,
            parent.tag,
            parts.state.counters[0].issued,
        );
        let piece = parts.new_body(record, &moved_by(parts.state.poses[body].pose, offset));
        parts.events.push(&Event::BodyMade {
            body: id,
            parent: Some(parent.id),
            offset,
        });
        Ok((piece, offset))
    }

    #[cfg_attr(small_cpu, inline(never))]
    pub(super) fn split(&mut self, body: Slot, voxel: Voxel) -> Result<(), Error> {
        let (piece, offset) = self.new_piece(body, voxel)?;
        let mut source = Reshape::new(self.state(), body);
        let mut target = Reshape::new(self.state(), piece);
        self.move_part(
            &mut source,
            &mut target,
            offset.map(|low| -((low / 8) as i16)),
        );
        self.kernel.parts.store_bulk(&target);
        self.notify(Change::BodyMade {
            body: piece,
            parent: Some((body, offset)),
        });
        self.announce_joints(piece);
        self.finish_taking(&source);
        Ok(())
    }

    pub(super) fn give(&mut self, shape: Slot, to: Slot, offset: [i16; 3]) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
        let from = parts.state.body_slot(parts.state.shapes[shape].body)?;
        let placed = |body: Slot| parts.state.bodies[body].kind() != BodyKind::Prefab;
        Error::unless(from != to && placed(from) && placed(to), "body")?;
        parts.search.start_part();
        for brick in parts.state.bricks_of_shape.iter(shape) {
            parts.search.touch(brick).add(&BrickMask::FULL);
        }
        parts
            .search
            .sort_part(&|brick| parts.state.shape_order(brick));
        let area = parts.part_area();
        let fits = |axis: usize| {
            let shift = i32::from(offset[axis]) * 8;
            i32::from(area.min[axis]) + shift >= 0
                && i32::from(area.max[axis]) + shift <= i32::from(crate::MAX_SIDE)
        };
        Error::unless(!area.is_empty() && (0..3).all(fits), "offset")?;

        let mut source = Reshape::new(self.state(), from);
        let mut target = Reshape::new(self.state(), to);
        self.move_part(&mut source, &mut target, offset);
        self.finish_adding(&target);
        self.announce_joints(to);
        self.finish_taking(&source);
        Ok(())
    }

    fn announce_joints(&mut self, body: Slot) {
        let mut next = self.state().ends_of_body.first(body);
        while let Some(end) = next {
            self.announce_joint(end / 2);
            next = self.state().ends_of_body.next(end);
        }
    }

    /// Moves the search's part, whose bricks are grouped by shape, by `offset` bricks. A shape
    /// that moves whole keeps its id.
    fn move_part(&mut self, source: &mut Reshape, target: &mut Reshape, offset: [i16; 3]) {
        let (from, to) = (source.slot, target.slot);
        self.move_joints(from, to, offset);
        let parts = &mut self.kernel.parts;
        let mut start = 0;
        while start < parts.search.part().len() {
            let (len, whole) = parts.shape_run(start);
            let number = parts.state.bricks[parts.search.part()[start]].shape;
            let mut shape = parts.state.shape_slot(number).unwrap_or_default();
            if whole {
                parts.reassign_shape(shape, from, to);
            } else {
                shape = parts.issue_shape(to, parts.state.shapes[shape].palette);
            }
            for index in start..start + len {
                let brick = parts.search.part()[index];
                let voxels = parts.search.part_voxels(&parts.state, brick);
                let origin = shifted(parts.state.bricks[brick].coord.origin(), offset);
                let coord = BrickCoord::holding(origin).unwrap_or_default();
                parts.transfer(Some(source), (brick, &voxels), target, (shape, coord));
            }
            start += len;
        }
    }

    #[cfg_attr(small_cpu, inline(never))]
    fn move_joints(&mut self, from: Slot, to: Slot, offset: [i16; 3]) {
        let mut next = self.state().ends_of_body.first(from);
        while let Some(end) = next {
            let Parts { state, search, .. } = &self.kernel.parts;
            let EndRecord { body, voxel, .. } = state.end(end);
            next = state.ends_of_body.next(end);
            let brick = state.brick_holding(body, voxel);
            if brick.is_some_and(|brick| search.part_voxels(state, brick).contains(voxel)) {
                self.move_end(
                    end,
                    EndRecord::new(state.bodies[to].id.number, shifted(voxel, offset)),
                );
            }
        }
    }
}

/// The pose of a grid whose origin lies at `offset` in the grid with `pose`.
fn moved_by(pose: Pose, offset: Voxel) -> Pose {
    let farthest = Vec3::splat(Fx::from_int(MAX_COORDINATE));
    let position = pose.to_world(Vec3::from_array(
        offset.map(|along| Fx::from_int(along.into())),
    ));
    Pose {
        position: position.min(farthest).max(-farthest),
        ..pose
    }
}
