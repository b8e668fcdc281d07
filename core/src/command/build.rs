//! Commands that add or repaint voxels.

use core::array::from_fn;

use super::Command;
use super::region::Region;
use crate::kernel::{
    AnchorRecord, Apply, BodyRecord, Need, Parts, Reshape, ShapeRecord, State, birth_of, check_pose,
};
use crate::store::{LeafWriter, Slot};
use crate::voxel::Indices;
use crate::{
    AnchorId, BodyId, BodyKind, Brick, BrickCoord, BrickMask, BrickRef, Error, MaterialId, Pose,
    Resource, VoxelBox,
};

/// Fills pass over empty space in cubes of this side, so a long thin one costs what it fills.
const STRIDE: u16 = 128;

impl State<'_> {
    #[cfg_attr(small_cpu, inline(never))]
    pub(crate) fn check_materials(&self, brick: &BrickRef<'_>) -> Result<(), Error> {
        let whole_palette = self.has_material(MaterialId::new(brick.palette, u8::MAX));
        let known = whole_palette
            || brick
                .materials()
                .all(|(material, _)| self.has_material(material));
        Error::unless(known, "material number")
    }
}

/// The places that may hold a voxel of `region`.
fn places_in(region: &Region) -> impl Iterator<Item = BrickCoord> {
    let area = region.surroundings();
    // Counting cubes as if they were bricks lets `bricks` enumerate them.
    let scale = STRIDE / 8;
    let cubes = VoxelBox {
        min: area.min.map(|low| low / scale),
        max: area.max.map(|high| high.div_ceil(scale)),
    };
    let corners = cubes
        .bricks()
        .map(move |cube| cube.origin().map(|low| low * scale));
    corners
        .filter(|&min| region.is_near(min, STRIDE))
        .flat_map(move |min| {
            VoxelBox {
                min,
                max: min.map(|low| low + STRIDE),
            }
            .intersection(&area)
            .bricks()
        })
}

pub(crate) fn pose_facts(pose: &Pose) -> [u64; 7] {
    let (position, rotation) = (pose.position.to_array(), pose.rotation.to_array());
    from_fn(|n| if n < 3 { position[n] } else { rotation[n - 3] }.to_bits() as u64)
}

impl Apply<'_, '_> {
    fn issue_body(&mut self, birth: u32, kind: BodyKind, tag: u64, pose: &Pose) -> Slot {
        let parts = &mut self.kernel.parts;
        let id = BodyId {
            number: parts.issue(),
            birth,
        };
        let slot = parts.new_body(BodyRecord::new(id, kind, tag, 0), pose);
        self.announce_body(slot);
        slot
    }

    pub(super) fn spawn_empty(
        &mut self,
        birth: u32,
        kind: BodyKind,
        tag: u64,
        pose: &Pose,
    ) -> Result<(), Error> {
        check_pose(pose)?;
        Need {
            bodies: 1,
            ..Need::default()
        }
        .check(self.state())?;
        self.issue_body(birth, kind, tag, pose);
        Ok(())
    }

    pub(super) fn copy_prefab(
        &mut self,
        prefab: Slot,
        kind: BodyKind,
        tag: u64,
        pose: &Pose,
    ) -> Result<(), Error> {
        let state = self.state();
        check_pose(pose)?;
        Error::unless(state.bodies[prefab].kind() == BodyKind::Prefab, "prefab")?;
        let mixed = state
            .bricks_of_body(prefab)
            .filter(|&brick| state.bricks[brick].planes().is_some());
        Need {
            bodies: 1,
            shapes: state.shapes_of_body.iter(prefab).count() as u32,
            bricks: state.bulks[prefab].bricks,
            mixed_bricks: mixed.count() as u32,
        }
        .check(state)?;
        let anchors = state.anchors_of_body.iter(prefab).count() as u32;
        Resource::Anchors.require(anchors, state.anchors.slots().room())?;

        let origin = self.birth_fact(state.bodies[prefab].id.number);
        let birth = birth_of(&[origin, kind as u64, tag, birth_of(&pose_facts(pose)).into()]);
        let body = self.issue_body(birth, kind, tag, pose);
        self.copy_shapes(prefab, body);
        self.copy_anchors(prefab, body)
    }

    fn copy_shapes(&mut self, from: Slot, to: Slot) {
        let parts = &mut self.kernel.parts;
        let mut target = Reshape::new(&parts.state, to);
        let mut next_shape = parts.state.shapes_of_body.first(from);
        while let Some(shape) = next_shape {
            let copy = parts.issue_shape(to, parts.state.shapes[shape].palette);
            let mut next_brick = parts.state.bricks_of_shape.first(shape);
            while let Some(brick) = next_brick {
                let (solid, coord) = (
                    parts.state.bricks[brick].solid,
                    parts.state.bricks[brick].coord,
                );
                parts.transfer(None, (brick, &solid), &mut target, (copy, coord));
                next_brick = parts.state.bricks_of_shape.next(brick);
            }
            next_shape = parts.state.shapes_of_body.next(shape);
        }
        self.finish_adding(&target);
    }

    fn copy_anchors(&mut self, from: Slot, to: Slot) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
        let owner = parts.state.bodies[to].id;
        let mut next = parts.state.anchors_of_body.first(from);
        while let Some(anchor) = next {
            let AnchorRecord { id, area, .. } = parts.state.anchors[anchor];
            let id = AnchorId {
                number: parts.issue(),
                birth: birth_of(&[id.birth.into(), owner.birth.into()]),
            };
            parts.new_anchor(AnchorRecord {
                id,
                body: owner.number,
                area,
            })?;
            next = parts.state.anchors_of_body.next(anchor);
        }
        Ok(())
    }

    fn reshape_of(&self, shape: Slot) -> Result<Reshape, Error> {
        let state = self.state();
        Ok(Reshape::new(
            state,
            state.body_slot(state.shapes[shape].body)?,
        ))
    }

    /// Lays an encoded brick over what `shape` has at `coord`.
    #[inline(never)]
    pub(crate) fn write_brick(
        &mut self,
        shape: Slot,
        coord: BrickCoord,
        encoded: &[u8],
    ) -> Result<(), Error> {
        let mut brick = Brick::default();
        brick.decode(encoded)?;
        self.lay_brick(shape, coord, &brick)
    }

    /// Carries out a `Write` whose brick, which is not empty, is at hand.
    pub(crate) fn lay_brick(
        &mut self,
        shape: Slot,
        coord: BrickCoord,
        brick: &Brick,
    ) -> Result<(), Error> {
        let mut target = self.reshape_of(shape)?;
        let parts = &mut self.kernel.parts;
        let added = brick.placed(coord, parts.state.shapes[shape].palette as u8);
        parts.state.check_materials(&added)?;
        let mut need = Need::default();
        need.add_put(&parts.state, shape, &added);
        need.check(&parts.state)?;
        parts.put(&mut target, shape, &added);
        self.finish_adding(&target);
        Ok(())
    }

    /// Keeps the command for a brick that [`lay_brick`](Self::lay_brick) has laid.
    #[cfg_attr(small_cpu, inline(never))]
    pub(crate) fn keep_write(&mut self, shape: Slot, brick: &BrickRef<'_>) {
        let mut encoded = LeafWriter::default();
        brick.indices.encode(brick.solid, &mut encoded);
        self.kernel.parts.outbox.push(&Command::Write {
            shape: self.state().shapes[shape].id.number,
            brick: brick.coord.to_array(),
            voxels: encoded.bytes(),
        });
    }

    pub(super) fn fill_region(
        &mut self,
        shape: Slot,
        region: &Region,
        index: u8,
    ) -> Result<(), Error> {
        self.lay(shape, index, &mut |parts, lay| {
            places_in(region).try_for_each(|coord| {
                let old = parts
                    .state
                    .brick_of_shape(shape, coord)
                    .map(|slot| parts.state.bricks[slot].solid);
                lay(
                    parts,
                    coord,
                    &region.select(coord, &!old.unwrap_or_default(), 0),
                )
            })
        })
    }

    pub(super) fn paint_region(
        &mut self,
        shape: Slot,
        region: &Region,
        index: u8,
    ) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
        let ShapeRecord { id, body, .. } = parts.state.shapes[shape];
        parts.gather_near(parts.state.body_slot(body)?, region);
        self.lay(shape, index, &mut |parts, lay| {
            (0..parts.search.part().len()).try_for_each(|n| {
                let brick = parts.state.bricks[parts.search.part()[n]];
                let own = if brick.shape == id.number {
                    &brick.solid
                } else {
                    &BrickMask::EMPTY
                };
                lay(parts, brick.coord, &region.select(brick.coord, own, 0))
            })
        })
    }

    /// Gives `index` to the voxels that `choose` names. It is asked twice: to count, then to write.
    fn lay(&mut self, shape: Slot, index: u8, choose: &mut Chooser<'_>) -> Result<(), Error> {
        let mut target = self.reshape_of(shape)?;
        let parts = &mut self.kernel.parts;
        let palette = parts.state.shapes[shape].palette as u8;
        Error::unless(
            parts.state.has_material(MaterialId::new(palette, index)),
            "material number",
        )?;
        let mut need = Need::default();
        for writing in [false, true] {
            choose(parts, &mut |parts, coord, solid| {
                let added = BrickRef {
                    coord,
                    palette,
                    solid,
                    indices: Indices::Uniform(index),
                };
                match (solid.is_empty(), writing) {
                    (true, _) => {}
                    (false, true) => parts.put(&mut target, shape, &added),
                    (false, false) => {
                        need.add_put(&parts.state, shape, &added);
                        need.check(&parts.state)?;
                    }
                }
                Ok(())
            })?;
        }
        self.finish_adding(&target);
        Ok(())
    }
}

type Lay<'f> = dyn FnMut(&mut Parts<'_>, BrickCoord, &BrickMask) -> Result<(), Error> + 'f;
type Chooser<'f> = dyn FnMut(&mut Parts<'_>, &mut Lay<'_>) -> Result<(), Error> + 'f;
