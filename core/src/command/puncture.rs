//! A puncture: the hole that one load makes in a plate, or the crater that it makes in a block.

use serde::{Deserialize, Serialize};

use super::cut::Cutter;
use super::{PLACES, Ragged};
use crate::kernel::State;
use crate::store::Slot;
use crate::{BrickCoord, BrickMask, Error, Face, Voxel, VoxelBox};

/// In 1/16 voxel. A rougher rim would leave specks.
const ROUGHNESS: u8 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Puncture {
    pub voxel: Voxel,
    pub radius: u8,
    /// The number of the [`Face`] toward which the load pushes.
    pub face: u8,
    /// Of the plate, from `voxel` on; 0 for a crater.
    pub thickness: u8,
    /// What is stronger in tension than this is spared.
    pub kilopascals: u32,
    pub seed: u16,
}

impl Puncture {
    pub(super) fn ball(&self) -> Result<Cutter, Error> {
        Error::unless(self.face < 6, "puncture")?;
        let centre = self
            .voxel
            .map(|along| (2 * i32::from(along) + 1) << (PLACES - 1));
        Cutter::spheres(
            centre,
            [u32::from(self.radius) << PLACES; 3],
            Ragged {
                seed: self.seed,
                depth: ROUGHNESS,
            },
        )
    }

    pub(super) fn area(&self) -> VoxelBox {
        VoxelBox::of_voxel(self.voxel).grown(self.radius.into())
    }

    /// Those of `voxels`, in the brick in `slot`, that it takes.
    pub(super) fn narrow(&self, state: &State<'_>, slot: Slot, voxels: &BrickMask) -> BrickMask {
        let brick = state.brick(slot);
        let among = *voxels & self.plate(state, state.bricks[slot].body, brick.coord);
        let is_weak = |material| {
            state
                .kilopascals(material)
                .is_some_and(|[tension, _]| tension <= self.kilopascals)
        };
        brick
            .materials_among(&among)
            .filter(|it| is_weak(it.0))
            .fold(BrickMask::EMPTY, |all, it| all | it.1)
    }

    /// The plate's layers and one more on each side, where nothing backs them. That spares the
    /// floor that a wall stands on, and the walls that meet it.
    fn plate(&self, state: &State<'_>, body: u32, coord: BrickCoord) -> BrickMask {
        if self.thickness == 0 {
            return BrickMask::FULL;
        }
        let face = Face::ALL[usize::from(self.face) % 6];
        let (axis, thickness) = (face.axis(), i32::from(self.thickness));
        let layer_at = |depth: i32| i32::from(self.voxel[axis]) + depth * face.normal()[axis];
        let mut behind = coord.origin();
        behind[axis] = u16::try_from(layer_at(thickness + 1)).unwrap_or(u16::MAX);
        let backing = BrickCoord::holding(behind).map_or(0, |it| {
            state.solid_at(body, it).to_layers(axis)[usize::from(behind[axis] % 8)]
        });
        let [front, back] = [layer_at(-1), layer_at(thickness)];
        let is_in = |layer: usize| {
            (front.min(back)..=front.max(back))
                .contains(&(i32::from(coord.origin()[axis]) + layer as i32))
        };
        BrickMask::from_layers(
            core::array::from_fn(|layer| if is_in(layer) { !backing } else { 0 }),
            axis,
        )
    }
}
