//! Noise that roughens the edge of a cut.

use core::array::from_fn;

use serde::{Deserialize, Serialize};

use super::PLACES;
use crate::{BrickCoord, BrickMask};

/// Each 2×2×2 clump of voxels is cut 0, 1, 2 or 3 thirds of `depth` less deep than the zone says.
/// Clumps leave fewer stray voxels than noise for each voxel would.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Ragged {
    pub seed: u16,
    /// In 1/16 voxel.
    pub depth: u8,
}

/// The lowest voxel of each clump in a layer.
const CLUMP_CORNERS: u64 = 0x0055_0055_0055_0055;

impl Ragged {
    /// The voxels of `brick` at each of the four levels, with how much less deep they are cut.
    pub fn levels(self, brick: BrickCoord) -> impl Iterator<Item = (BrickMask, i32)> {
        let key = u64::from(self.seed) << 32 | u64::from(brick.bits());
        let noise: [u64; 4] = from_fn(|pair| scramble(key << 2 | pair as u64));
        let clumps =
            move |bit: u32| BrickMask(from_fn(|z| (noise[z / 2] >> bit & CLUMP_CORNERS) * 0x0303));
        let depth = i32::from(self.depth) << (PLACES - 4);
        (0..4).map(move |level| {
            let pick = |bit: u32| {
                if level >> bit & 1 == 0 {
                    !clumps(bit)
                } else {
                    clumps(bit)
                }
            };
            (pick(0) & pick(1), depth * level / 3)
        })
    }
}

/// The output function of SplitMix64.
pub(super) fn scramble(key: u64) -> u64 {
    let mut bits = key.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}
