//! A cut's bricks by place, which spares it a search of the world's table for each neighbour.

use super::State;
use crate::BrickCoord;
use crate::store::{NO_SLOT, Slot};

/// Places are taken modulo this along each axis.
const SIDE: usize = 8;

pub(crate) struct Vicinity([Slot; SIDE.pow(3)]);

#[inline(always)]
fn place_of(coord: BrickCoord) -> usize {
    let [x, y, z] = coord.origin().map(|along| usize::from(along / 8) % SIDE);
    (z * SIDE + y) * SIDE + x
}

impl Vicinity {
    pub const EMPTY: Self = Self([NO_SLOT; SIDE.pow(3)]);

    /// Says whether each of `bricks` found a place of its own.
    #[inline(always)]
    pub fn fill(&mut self, state: &State<'_>, bricks: &[Slot]) -> bool {
        bricks.iter().all(|&brick| {
            core::mem::replace(&mut self.0[place_of(state.bricks[brick].coord)], brick) == NO_SLOT
        })
    }

    /// The brick at `coord`, or else one with no voxels.
    #[inline(always)]
    pub fn brick_at(&self, state: &State<'_>, coord: BrickCoord) -> Slot {
        let brick = self.0[place_of(coord)];
        if state.bricks[brick].coord == coord {
            brick
        } else {
            NO_SLOT
        }
    }
}
