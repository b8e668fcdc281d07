//! Reading a world.

use super::state::EVERY;
use super::{AnchorId, BodyId, BodyKind, BreakRules, JointId, Kernel, ShapeId, State};
use crate::store::Slot;
use crate::{
    Boxes, BrickCoord, BrickMask, BrickRef, Face, MassProperties, MassSums, Material, MaterialId,
    Pose, Quads, Voxel, VoxelBox,
};

/// How much a world holds, and how much it has lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Totals {
    /// Bodies of every kind.
    pub bodies: u32,
    /// Shapes.
    pub shapes: u32,
    /// Bricks.
    pub bricks: u32,
    /// Bricks with more than one material.
    pub mixed_bricks: u32,
    /// Joints.
    pub joints: u32,
    /// Anchors.
    pub anchors: u32,
    /// Bodies that count as debris.
    pub debris_bodies: u32,
    /// Their bricks.
    pub debris_bricks: u32,
    /// Voxels cut out so far.
    pub removed: u64,
    /// Voxels that have crumbled, or gone with a body or shape that was removed.
    pub dust: u64,
}

/// A voxel that a joint holds on to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct JointEnd {
    /// The body that has the voxel.
    pub body: BodyId,
    /// In that body's grid.
    pub voxel: Voxel,
}

/// What a joint holds. Each end follows the piece that has its voxel; if that is lost, it breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct JointInfo {
    /// The joint.
    pub id: JointId,
    /// The user's tag.
    pub tag: u64,
    /// One end.
    pub first: JointEnd,
    /// The other, unless it is fixed to the world.
    pub second: Option<JointEnd>,
}

impl State<'_> {
    pub(super) fn joint_info(&self, slot: Slot) -> JointInfo {
        let joint = &self.joints[slot];
        let [first, second] = joint.ends.map(|end| JointEnd {
            body: self
                .body_slot(end.body)
                .map_or(BodyId::default(), |body| self.bodies[body].id),
            voxel: end.voxel,
        });
        let second = (second.body.number != 0).then_some(second);
        JointInfo {
            id: joint.id,
            tag: joint.tag,
            first,
            second,
        }
    }
}

impl Kernel<'_> {
    /// The body with `id`, if it still exists.
    pub fn body(&self, id: BodyId) -> Option<BodyRef<'_>> {
        self.parts
            .state
            .checked_body(id)
            .ok()
            .map(|slot| self.body_at(slot))
    }

    /// The body that has `number` now, whatever its birth tag.
    pub fn body_numbered(&self, number: u32) -> Option<BodyRef<'_>> {
        self.parts
            .state
            .body_slot(number)
            .ok()
            .map(|slot| self.body_at(slot))
    }

    /// All bodies, prefabs too, in the order of their ids.
    pub fn bodies(&self) -> impl Iterator<Item = BodyRef<'_>> {
        self.parts
            .state
            .bodies_by_id
            .iter(EVERY)
            .map(|slot| self.body_at(slot))
    }

    /// The shape with `id`, if it still exists.
    pub fn shape(&self, id: ShapeId) -> Option<ShapeRef<'_>> {
        let state = &self.parts.state;
        let slot = state.shape_slot(id.number).ok()?;
        (state.shapes[slot].id == id).then_some(ShapeRef { state, slot })
    }

    /// The joint with `id`, if it still holds.
    pub fn joint(&self, id: JointId) -> Option<JointInfo> {
        self.joint_slot(id).map(|slot| self.joint_at(slot))
    }

    /// All joints, in the order of their ids.
    pub fn joints(&self) -> impl Iterator<Item = JointInfo> {
        self.parts
            .state
            .joints_by_id
            .iter(EVERY)
            .map(|slot| self.joint_at(slot))
    }

    /// A material; the default if it was never defined or lies beyond the limit.
    #[inline]
    pub fn material(&self, id: MaterialId) -> Material {
        let state = &self.parts.state;
        if state.has_material(id) {
            state.material(id).material()
        } else {
            Material::DEFAULT
        }
    }

    /// How many voxels are made of a material, in prefabs too.
    pub fn voxels_of(&self, id: MaterialId) -> u64 {
        let state = &self.parts.state;
        if state.has_material(id) {
            state.voxels_of_material[id.number().into()]
        } else {
            0
        }
    }

    /// How hits deal with what comes loose.
    pub fn break_rules(&self) -> BreakRules {
        self.parts.state.break_rules()
    }

    /// How much it holds, and how much it has lost.
    pub fn totals(&self) -> Totals {
        let state = &self.parts.state;
        Totals {
            bodies: state.bodies.slots().used(),
            shapes: state.shapes.slots().used(),
            bricks: state.bricks.slots().used(),
            mixed_bricks: state.plane_slots.used(),
            joints: state.joints.slots().used(),
            anchors: state.anchors.slots().used(),
            debris_bodies: state.census.debris_bodies,
            debris_bricks: state.census.debris_bricks,
            removed: state.counters[0].removed,
            dust: state.counters[0].dust,
        }
    }
}

/// A body in a world: shapes on one grid, with a pose.
#[derive(Clone, Copy)]
pub struct BodyRef<'k> {
    pub(crate) state: &'k State<'k>,
    pub(crate) slot: Slot,
}

impl<'k> BodyRef<'k> {
    /// Its id.
    #[inline]
    pub fn id(&self) -> BodyId {
        self.state.bodies[self.slot].id
    }

    /// How it behaves.
    #[inline]
    pub fn kind(&self) -> BodyKind {
        self.state.bodies[self.slot].kind()
    }

    /// The user's tag, which its pieces inherit.
    pub fn tag(&self) -> u64 {
        self.state.bodies[self.slot].tag
    }

    /// Whether the debris budget may clear it away. Pieces start as debris.
    pub fn is_debris(&self) -> bool {
        self.state.bodies[self.slot].debris_since != 0
    }

    /// Where its grid lies in the world.
    #[inline]
    pub fn pose(&self) -> Pose {
        self.state.poses[self.slot].pose
    }

    /// The tight box round its voxels, in its grid.
    #[inline]
    pub fn bounds(&self) -> VoxelBox {
        self.state.bulks[self.slot].extent.bounds
    }

    /// How many voxels it has. Where two shapes overlap, both count.
    #[inline]
    pub fn voxels(&self) -> u64 {
        self.mass_sums().voxels()
    }

    /// How many bricks its shapes have.
    #[inline]
    pub fn brick_count(&self) -> u32 {
        self.state.bulks[self.slot].bricks
    }

    /// The exact sums behind [`mass`](Self::mass).
    #[inline]
    pub fn mass_sums(&self) -> &'k MassSums {
        &self.state.bulks[self.slot].sums
    }

    /// Its mass, centre and inertia.
    pub fn mass(&self) -> MassProperties {
        self.mass_sums().properties()
    }

    /// Its shapes, in the order of their ids.
    pub fn shapes(&self) -> impl Iterator<Item = ShapeRef<'k>> + use<'k> {
        let state = self.state;
        state
            .shapes_of_body
            .iter(self.slot)
            .map(move |slot| ShapeRef { state, slot })
    }

    /// Its anchors, in the order of their ids.
    pub fn anchors(&self) -> impl Iterator<Item = (AnchorId, VoxelBox)> + use<'k> {
        let anchors = &self.state.anchors;
        self.state
            .anchors_of_body
            .iter(self.slot)
            .map(|slot| (anchors[slot].id, anchors[slot].area))
    }

    /// The joints that hold it, in the order of their ids; twice if by both ends.
    pub fn joints(&self) -> impl Iterator<Item = JointInfo> + use<'k> {
        let state = self.state;
        self.joint_slots().map(|slot| state.joint_info(slot))
    }

    /// The bricks of all its shapes. Their order may differ from peer to peer: game logic that
    /// needs one should go through [`VoxelBox::bricks`] and [`bricks_at`](Self::bricks_at).
    pub fn bricks(&self) -> impl Iterator<Item = BrickRef<'k>> + use<'k> {
        let state = self.state;
        state
            .bricks_of_body(self.slot)
            .map(|slot| state.brick(slot))
    }

    /// The brick that each of its shapes has at `coord`, in the order of the shapes' ids.
    #[inline]
    pub fn bricks_at(&self, coord: BrickCoord) -> impl Iterator<Item = BrickRef<'k>> + use<'k> {
        let state = self.state;
        state
            .ordered_bricks_at(self.id().number, coord)
            .map(|slot| state.brick(slot))
    }

    /// The voxels that any of its shapes fills at `coord`.
    #[inline]
    pub fn solid_at(&self, coord: BrickCoord) -> BrickMask {
        self.state.solid_at(self.id().number, coord)
    }

    /// What fills `voxel`; the earliest shape's, if several do.
    pub fn material_at(&self, voxel: Voxel) -> Option<MaterialId> {
        self.state
            .brick(self.state.brick_holding(self.id().number, voxel)?)
            .material(voxel)
    }

    /// The faces of `brick`, one of its own, that no voxel of the body hides. A voxel whose colour
    /// is not fully opaque hides only the faces of others like it.
    pub fn quads(&self, brick: BrickRef<'k>) -> Quads<'k> {
        let here = self.solid_at(brick.coord);
        let opaque = self.opaque_among(brick.coord, &here);
        let own_opaque = self.opaque_of(brick, brick.solid);
        let exposed = Face::ALL.map(|face| {
            let back = face.opposite();
            let (mut covered, mut hidden) = (here.shifted(back), opaque.shifted(back));
            if let Some(next) = brick.coord.neighbour(face) {
                let touching = self.solid_at(next) & brick.solid.spilled(face);
                covered |= touching.spilled(back);
                hidden |= self.opaque_among(next, &touching).spilled(back);
            }
            *brick.solid & !hidden & (own_opaque | !covered)
        });
        Quads::new(brick, exposed)
    }

    fn opaque_among(&self, coord: BrickCoord, voxels: &BrickMask) -> BrickMask {
        let bricks = self.bricks_at(coord);
        bricks.fold(BrickMask::EMPTY, |all, brick| {
            all | self.opaque_of(brick, voxels)
        })
    }

    fn opaque_of(&self, brick: BrickRef<'k>, voxels: &BrickMask) -> BrickMask {
        let groups = brick.materials_among(&(*brick.solid & *voxels));
        let opaque =
            groups.filter(|&(material, _)| self.state.material(material).colour[3] == u8::MAX);
        opaque.fold(BrickMask::EMPTY, |all, (_, group)| all | group)
    }

    /// Merged boxes that fill what bodies bump into at `coord`.
    pub fn boxes(&self, coord: BrickCoord) -> Boxes {
        Boxes::new(coord, self.colliding_at(coord))
    }
}

/// A shape in a world: a sparse set of bricks with one palette.
#[derive(Clone, Copy)]
pub struct ShapeRef<'k> {
    state: &'k State<'k>,
    slot: Slot,
}

impl<'k> ShapeRef<'k> {
    /// Its id.
    pub fn id(&self) -> ShapeId {
        self.state.shapes[self.slot].id
    }

    /// The body that has it.
    pub fn body(&self) -> BodyRef<'k> {
        let slot = self
            .state
            .body_slot(self.state.shapes[self.slot].body)
            .unwrap_or_default();
        BodyRef {
            state: self.state,
            slot,
        }
    }

    /// The palette that its voxels refer to.
    pub fn palette(&self) -> u8 {
        self.state.shapes[self.slot].palette as u8
    }

    /// Its bricks, in an order that may differ from peer to peer.
    pub fn bricks(&self) -> impl Iterator<Item = BrickRef<'k>> + use<'k> {
        let state = self.state;
        state
            .bricks_of_shape
            .iter(self.slot)
            .map(|slot| state.brick(slot))
    }

    /// Its brick at `coord`.
    pub fn brick(&self, coord: BrickCoord) -> Option<BrickRef<'k>> {
        self.state
            .brick_of_shape(self.slot, coord)
            .map(|slot| self.state.brick(slot))
    }
}

impl core::fmt::Debug for BodyRef<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.id().fmt(formatter)
    }
}

impl core::fmt::Debug for ShapeRef<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.id().fmt(formatter)
    }
}
