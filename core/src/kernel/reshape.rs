//! The only two ways in which voxels change: some are taken from a brick, or put into one.
//! Both keep everything that follows from the voxels in step.

use super::layer::Change;
use super::records::{BrickRecord, Bulk};
use super::{Apply, BodyId, Event, Parts, Removal, State};
use crate::store::Slot;
use crate::voxel::{Extent, Indices, Moments};
use crate::{BrickCoord, BrickMask, BrickRef, Error, MaterialId, Resource, VoxelBox};

/// A body whose voxels are being changed. Its sums are written back once, at the end.
pub(crate) struct Reshape {
    pub slot: Slot,
    pub id: BodyId,
    bulk: Bulk,
    area: VoxelBox,
}

impl Reshape {
    pub fn new(state: &State<'_>, slot: Slot) -> Self {
        Self {
            slot,
            id: state.bodies[slot].id,
            bulk: state.bulks[slot],
            area: VoxelBox::default(),
        }
    }

    pub fn is_changed(&self) -> bool {
        !self.area.is_empty()
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn note(&mut self, coord: BrickCoord, old: &BrickMask, new: &BrickMask) {
        self.bulk.extent.update(coord, old, new);
        self.area = self.area.union(&VoxelBox::of_brick(coord));
    }
}

/// Slots that a command will take. Commands count before they write, so none stops half-way.
#[derive(Clone, Copy, Default)]
pub(crate) struct Need {
    pub bodies: u32,
    pub shapes: u32,
    pub bricks: u32,
    pub mixed_bricks: u32,
}

impl Need {
    pub fn check(&self, state: &State<'_>) -> Result<(), Error> {
        Resource::Bodies.require(self.bodies, state.bodies.slots().room())?;
        Resource::Shapes.require(self.shapes, state.shapes.slots().room())?;
        Resource::Bricks.require(self.bricks, state.bricks.slots().room())?;
        Resource::MixedBricks.require(self.mixed_bricks, state.plane_slots.room())
    }

    /// Counts what putting `added` into `shape` takes.
    #[cfg_attr(small_cpu, inline(never))]
    pub fn add_put(&mut self, state: &State<'_>, shape: Slot, added: &BrickRef<'_>) {
        let old = state
            .brick_of_shape(shape, added.coord)
            .map(|slot| state.brick(slot));
        let was_mixed = old.is_some_and(|old| matches!(old.indices, Indices::Mixed(_)));
        self.bricks += u32::from(old.is_none());
        self.mixed_bricks += u32::from(!was_mixed && sole_index(old.as_ref(), added).is_none());
    }
}

/// The one index of a brick once `added` is laid over `old`, if it has only one.
fn sole_index(old: Option<&BrickRef<'_>>, added: &BrickRef<'_>) -> Option<u8> {
    let index = added.indices.sole(added.solid)?;
    let agrees = |old: &BrickRef<'_>| {
        let mut kept = *old.solid;
        kept.remove(added.solid);
        kept.is_empty() || old.indices.sole(&kept) == Some(index)
    };
    old.is_none_or(agrees).then_some(index)
}

/// Adds up moments a density at a time: many colours share one, and summing is the dear part.
#[derive(Default)]
struct Weigher {
    moments: Moments,
    waiting: BrickMask,
    density: u16,
}

impl Weigher {
    #[inline]
    fn add(&mut self, voxels: &BrickMask, density: u16) {
        if density != self.density {
            self.flush();
            self.density = density;
        }
        self.waiting.insert(voxels);
    }

    fn flush(&mut self) {
        if self.density != 0 {
            self.moments.add(&self.waiting, self.density);
            self.waiting = BrickMask::EMPTY;
        }
    }
}

impl Parts<'_> {
    /// Weighs `voxels` of the brick in `slot`, and counts them in or out of their materials.
    fn account(&mut self, slot: Slot, voxels: &BrickMask, adding: bool) -> Moments {
        let brick = self.state.brick(slot);
        if cfg!(not(small_cpu))
            && let Indices::Uniform(index) = brick.indices
        {
            let (material, mut moments) =
                (MaterialId::new(brick.palette, index), Moments::default());
            moments.add(voxels, self.state.material(material).density);
            self.count_voxels(material, moments.voxels, adding);
            return moments;
        }
        let (mut weigher, mut left, mut counted) = (Weigher::default(), *voxels, 0);
        loop {
            let brick = self.state.brick(slot);
            let Some((index, group)) = &brick.indices.first_group(&left) else {
                return weigher.moments;
            };
            let material = MaterialId::new(brick.palette, *index);
            left.remove(group);
            weigher.add(group, self.state.material(material).density);
            // The last group, which is mostly the only one, is counted by weighing.
            let last = left.is_empty();
            if last {
                weigher.flush();
            }
            let count = if last {
                weigher.moments.voxels - counted
            } else {
                group.count()
            };
            counted += count;
            self.count_voxels(material, count, adding);
        }
    }

    #[inline(always)]
    fn count_voxels(&mut self, material: MaterialId, count: u32, adding: bool) {
        let count = i64::from(count);
        let total = self
            .state
            .voxels_of_material
            .write(&mut self.journal, material.number().into());
        *total = total.wrapping_add_signed(if adding { count } else { -count });
    }

    /// Takes `voxels`, all solid, from the brick in `slot`. With no `cause` they live on elsewhere.
    pub(crate) fn take(
        &mut self,
        body: &mut Reshape,
        slot: Slot,
        voxels: &BrickMask,
        cause: Option<Removal>,
    ) {
        let coord = self.state.bricks[slot].coord;
        body.bulk
            .sums
            .change(coord, &self.account(slot, voxels, false), false);
        self.clear_voxels(body, slot, voxels, cause);
    }

    /// The rest of `take`, once the voxels are weighed.
    #[cfg_attr(small_cpu, inline(never))]
    fn clear_voxels(
        &mut self,
        body: &mut Reshape,
        slot: Slot,
        voxels: &BrickMask,
        cause: Option<Removal>,
    ) {
        let brick = self.state.brick(slot);
        let (coord, left) = (brick.coord, *brick.solid & !*voxels);
        body.note(coord, brick.solid, &left);
        if let (Some(cause), true) = (cause, self.events.wanted()) {
            let mut tell = |material, voxels| {
                let (body, brick) = (body.id, coord);
                self.events.push(&Event::VoxelsRemoved {
                    body,
                    brick,
                    voxels,
                    material,
                    cause,
                });
            };
            match brick.indices {
                Indices::Uniform(index) if cfg!(not(small_cpu)) => {
                    tell(MaterialId::new(brick.palette, index), *voxels);
                }
                _ => {
                    for (material, voxels) in brick.materials_among(voxels) {
                        tell(material, voxels);
                    }
                }
            }
        }
        self.events.push(&Event::BrickChanged {
            body: body.id,
            brick: coord,
        });
        if left.is_empty() {
            body.bulk.bricks -= 1;
            return self.free_brick(slot);
        }
        let collapsed = match brick.indices {
            Indices::Mixed(_) => brick.indices.sole(&left),
            Indices::Uniform(_) => None,
        };
        self.state
            .bricks
            .records
            .write(&mut self.journal, slot)
            .solid = left;
        if let Some(index) = collapsed {
            self.make_uniform(slot, index);
        }
    }

    /// Lays `added`, which is not empty, over what `shape` has there. The caller has checked for room.
    pub(crate) fn put(&mut self, body: &mut Reshape, shape: Slot, added: &BrickRef<'_>) {
        let slot = self
            .state
            .brick_of_shape(shape, added.coord)
            .unwrap_or_else(|| {
                body.bulk.bricks += 1;
                self.new_brick(shape, added.coord)
            });
        let covered = self.state.bricks[slot].solid & *added.solid;
        if !covered.is_empty() {
            body.bulk
                .sums
                .change(added.coord, &self.account(slot, &covered, false), false);
        }
        self.set_voxels(body, slot, added);
        body.bulk
            .sums
            .change(added.coord, &self.account(slot, added.solid, true), true);
    }

    /// The part of `put` that does no weighing.
    #[cfg_attr(small_cpu, inline(never))]
    fn set_voxels(&mut self, body: &mut Reshape, slot: Slot, added: &BrickRef<'_>) {
        match sole_index(Some(&self.state.brick(slot)), added) {
            Some(index) => self.make_uniform(slot, index),
            None => self.blend(slot, added),
        }
        let solid = &mut self
            .state
            .bricks
            .records
            .write(&mut self.journal, slot)
            .solid;
        let old = *solid;
        solid.insert(added.solid);
        body.note(added.coord, &old, solid);
        self.events.push(&Event::BrickChanged {
            body: body.id,
            brick: added.coord,
        });
    }

    #[cfg_attr(small_cpu, inline(never))]
    fn new_brick(&mut self, shape: Slot, coord: BrickCoord) -> Slot {
        let Self { state, journal, .. } = self;
        let slot = state
            .bricks
            .insert(journal, BrickRecord::new(&state.shapes[shape], coord));
        state.bricks_of_shape.push(journal, shape, slot);
        *state.brick_counts.write(journal, shape) += 1;
        slot
    }

    fn free_brick(&mut self, slot: Slot) {
        let Self { state, journal, .. } = self;
        if let Some(planes) = state.bricks[slot].planes() {
            state.plane_slots.release(journal, planes);
        }
        if let Ok(shape) = state.shape_slot(state.bricks[slot].shape) {
            state.bricks_of_shape.remove(journal, shape, slot);
            *state.brick_counts.write(journal, shape) -= 1;
        }
        state.bricks.remove(journal, slot);
    }

    fn make_uniform(&mut self, slot: Slot, index: u8) {
        let Self { state, journal, .. } = self;
        let record = state.bricks.records.write(journal, slot);
        if let Some(planes) = record.planes() {
            state.plane_slots.release(journal, planes);
        }
        record.set_uniform(index);
    }

    #[cfg_attr(small_cpu, inline(never))]
    fn blend(&mut self, slot: Slot, added: &BrickRef<'_>) {
        let Self { state, journal, .. } = self;
        let record = state.bricks.records.write(journal, slot);
        let (had_planes, uniform) = (record.planes(), Indices::Uniform(record.uniform_index()));
        let planes = had_planes.unwrap_or_else(|| state.plane_slots.take(journal));
        record.set_planes(planes);
        for (n, plane) in state.planes.write(journal, planes).iter_mut().enumerate() {
            let old = if had_planes.is_some() {
                *plane
            } else {
                uniform.plane(n)
            };
            *plane = old & !*added.solid | added.indices.plane(n) & *added.solid;
        }
    }

    /// Adds what `body` has lost so far to the count for `cause`.
    pub(crate) fn count_lost(&mut self, body: &Reshape, cause: Removal) {
        let lost = self.state.bulks[body.slot].sums.voxels() - body.bulk.sums.voxels();
        let counters = self.state.counters.write(&mut self.journal, 0);
        *match cause {
            Removal::Cut => &mut counters.removed,
            Removal::Dust => &mut counters.dust,
        } += lost;
    }

    /// Writes back the body's sums and bounds.
    pub(crate) fn store_bulk(&mut self, body: &Reshape) {
        let Self { state, journal, .. } = self;
        let mut extent = body.bulk.extent;
        if extent.is_loose() {
            extent = Extent::default();
            for brick in state
                .bricks_of_body(body.slot)
                .map(|slot| &state.bricks[slot])
            {
                extent.update(brick.coord, &BrickMask::EMPTY, &brick.solid);
            }
        }
        let bulk = state.bulks.write(journal, body.slot);
        let old_bricks = bulk.bricks;
        *bulk = body.bulk;
        bulk.extent = extent;
        if state.bodies[body.slot].debris_since != 0 {
            let census = state.census.write(journal);
            census.debris_bricks = census.debris_bricks - old_bricks + body.bulk.bricks;
        }
        state.place(journal, body.slot);
    }
}

impl Apply<'_, '_> {
    /// Ends a change that only added or repainted voxels.
    pub(crate) fn finish_adding(&mut self, body: &Reshape) {
        if body.is_changed() {
            self.kernel.parts.store_bulk(body);
            self.kernel
                .parts
                .events
                .push(&Event::BodyChanged { body: body.id });
            self.notify(Change::BodyChanged {
                body: body.slot,
                area: body.area,
            });
        }
    }

    /// Ends a change that took voxels: joints that lost theirs break, and what is left empty goes.
    pub(crate) fn finish_taking(&mut self, body: &Reshape) {
        self.break_loose_joints(body.slot, &body.area);
        self.kernel.parts.drop_empty_shapes(body.slot);
        if body.bulk.bricks == 0 {
            self.kernel.parts.store_bulk(body);
            self.free_body(body.slot, body.area);
        } else {
            self.finish_adding(body);
        }
    }
}
