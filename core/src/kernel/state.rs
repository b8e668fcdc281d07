//! The journalled pools, and looking things up in them.

use bytemuck::{Pod, Zeroable};

use super::grid::Grid;
use super::records::{BrickRecord, Bulk, Counters, PoseRecord};
use super::strengths::Strengths;
use super::{
    AnchorRecord, BodyId, BodyRecord, BreakRules, JointRecord, MaterialRecord, ShapeRecord,
};
use crate::store::{Keyed, LeafPool, Lists, Pool, Single, Slot, Slots, Table};
use crate::voxel::{Indices, Planes};
use crate::{BrickCoord, BrickMask, BrickRef, Error, Limits, MaterialId, Voxel};

/// The owner of a list that holds everything of its kind.
pub(crate) const EVERY: Slot = 0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Census {
    pub debris_bodies: u32,
    pub debris_bricks: u32,
    /// Materials that nothing collides with. There are seldom any, and then no voxel is checked.
    pub ghost_materials: u32,
}

crate::carved! {
    /// The leaves, each followed by what is derived from them.
    pub(crate) struct State<'a>(limits: &Limits) {
        pub poses: LeafPool<'a, PoseRecord> = (limits.bodies),
        pub grid: Grid<'a> = (limits.bodies),

        pub bricks: Table<'a, BrickRecord> = (limits.bricks),
        pub planes: Pool<'a, Planes> = (limits.mixed_bricks),
        pub plane_slots: Slots<'a> = (limits.mixed_bricks),
        pub bricks_of_shape: Lists<'a> = (limits.shapes, limits.bricks),
        pub brick_counts: Pool<'a, u32> = (limits.shapes),

        pub bodies: Table<'a, BodyRecord> = (limits.bodies),
        pub bulks: Pool<'a, Bulk> = (limits.bodies),
        pub bodies_by_id: Lists<'a> = (0, limits.bodies),
        pub debris_by_age: Lists<'a> = (0, limits.bodies),
        pub census: Single<'a, Census> = (),

        pub shapes: Table<'a, ShapeRecord> = (limits.shapes),
        pub shapes_of_body: Lists<'a> = (limits.bodies, limits.shapes),

        pub anchors: Table<'a, AnchorRecord> = (limits.anchors),
        pub anchors_of_body: Lists<'a> = (limits.bodies, limits.anchors),

        pub joints: Table<'a, JointRecord> = (limits.joints),
        pub joints_by_id: Lists<'a> = (0, limits.joints),
        /// Members are twice the joint's slot, plus the end.
        pub ends_of_body: Lists<'a> = (limits.bodies, limits.joints.saturating_mul(2) | 1),

        pub materials: LeafPool<'a, MaterialRecord> = (limits.materials),
        pub voxels_of_material: Pool<'a, u64> = (limits.materials),

        pub strengths: Strengths<'a> = (limits.strengths),

        pub counters: LeafPool<'a, Counters> = (0),
        pub rules: LeafPool<'a, [u32; 3]> = (0),
    }
}

/// The slot of the record with `number`, which may have come from outside.
pub(crate) fn slot_of<T: Keyed>(table: &Table<'_, T>, number: u32) -> Result<Slot, Error> {
    table.find(number.into()).ok_or(Error::StaleId)
}

impl State<'_> {
    pub fn body_slot(&self, number: u32) -> Result<Slot, Error> {
        slot_of(&self.bodies, number)
    }

    pub fn shape_slot(&self, number: u32) -> Result<Slot, Error> {
        slot_of(&self.shapes, number)
    }

    pub fn anchor_slot(&self, number: u32) -> Result<Slot, Error> {
        slot_of(&self.anchors, number)
    }

    pub fn joint_slot(&self, number: u32) -> Result<Slot, Error> {
        slot_of(&self.joints, number)
    }

    pub fn checked_body(&self, id: BodyId) -> Result<Slot, Error> {
        let slot = self.body_slot(id.number)?;
        if self.bodies[slot].id == id {
            Ok(slot)
        } else {
            Err(Error::StaleId)
        }
    }

    pub fn break_rules(&self) -> BreakRules {
        BreakRules::from_stored(self.rules[0])
    }

    /// The counter's value once the next id is given out. After 2³² ids the numbers come round
    /// again, and those still in use are passed over.
    pub fn next_issue(&self) -> u64 {
        let mut issue = self.counters[0].issued + 1;
        loop {
            let number = issue as u32;
            let taken = number == 0
                || self.body_slot(number).is_ok()
                || self.shape_slot(number).is_ok()
                || self.joint_slot(number).is_ok()
                || self.anchor_slot(number).is_ok();
            if !taken {
                return issue;
            }
            issue += 1;
        }
    }

    pub fn next_number(&self) -> u32 {
        self.next_issue() as u32
    }

    pub fn has_material(&self, id: MaterialId) -> bool {
        id.index != 0 && u32::from(id.number()) <= self.materials.capacity()
    }

    #[inline]
    pub fn material(&self, id: MaterialId) -> &MaterialRecord {
        let record = &self.materials[id.number().into()];
        if record.density == 0 {
            &MaterialRecord::DEFAULT
        } else {
            record
        }
    }

    #[inline]
    pub fn brick(&self, slot: Slot) -> BrickRef<'_> {
        let record = &self.bricks[slot];
        let indices = match record.planes() {
            Some(planes) => Indices::Mixed(&self.planes[planes]),
            None => Indices::Uniform(record.uniform_index()),
        };
        BrickRef {
            coord: record.coord,
            palette: record.palette(),
            solid: &record.solid,
            indices,
        }
    }

    /// The bricks of all of a body's shapes at one place, in no defined order.
    #[inline(always)]
    pub fn bricks_at(&self, body: u32, coord: BrickCoord) -> impl Iterator<Item = Slot> {
        self.bricks.find_all(BrickRecord::key_of(body, coord))
    }

    /// The same in the order of their shapes' ids, for whatever a result depends on.
    #[inline]
    pub fn ordered_bricks_at(&self, body: u32, coord: BrickCoord) -> impl Iterator<Item = Slot> {
        let mut after = Some(0);
        core::iter::from_fn(move || {
            let (mut best, mut count) = (None, 0);
            let floor = after?;
            for slot in self.bricks_at(body, coord) {
                let shape = self.bricks[slot].shape;
                if shape > floor {
                    count += 1;
                    best = best
                        .filter(|&(least, _)| least < shape)
                        .or(Some((shape, slot)));
                }
            }
            let (shape, slot) = best?;
            after = (count > 1).then_some(shape);
            Some(slot)
        })
    }

    pub fn brick_of_shape(&self, shape: Slot, coord: BrickCoord) -> Option<Slot> {
        let ShapeRecord { id, body, .. } = self.shapes[shape];
        self.bricks_at(body, coord)
            .find(|&slot| self.bricks[slot].shape == id.number)
    }

    pub fn brick_holding(&self, body: u32, voxel: Voxel) -> Option<Slot> {
        let mut bricks = self.ordered_bricks_at(body, BrickCoord::holding(voxel)?);
        bricks.find(|&slot| self.bricks[slot].solid.contains(voxel))
    }

    #[inline]
    pub fn solid_at(&self, body: u32, coord: BrickCoord) -> BrickMask {
        self.bricks_at(body, coord)
            .fold(BrickMask::EMPTY, |all, slot| all | self.bricks[slot].solid)
    }

    /// In no defined order.
    pub fn bricks_of_body(&self, body: Slot) -> impl Iterator<Item = Slot> {
        self.shapes_of_body
            .iter(body)
            .flat_map(|shape| self.bricks_of_shape.iter(shape))
    }

    pub fn has_several_shapes(&self, body: Slot) -> bool {
        self.shapes_of_body.first(body) != self.shapes_of_body.last(body)
    }

    /// A total order of one body's bricks: by place, then by shape.
    #[inline]
    pub fn place_order(&self, brick: Slot) -> u64 {
        u64::from(self.bricks[brick].coord.bits()) << 32 | u64::from(self.bricks[brick].shape)
    }

    /// A total order of all bricks: by shape, then by place. It is also a brick's key as a leaf.
    #[inline]
    pub fn shape_order(&self, brick: Slot) -> u64 {
        self.place_order(brick).rotate_left(32)
    }
}
