//! A brick as eight layers across any axis. In a layer, `u` and `v` are the lower and the higher of
//! the other two axes, and voxel (u, v) is bit `8 * v + u`.

use super::mask::{HIGH_X, LOW_X, flood_layer};
use super::{BrickMask, Voxel};

/// The axes `u` and `v` of the layers across `axis`.
#[inline]
pub const fn plane_axes(axis: usize) -> [usize; 2] {
    [(axis == 0) as usize, 2 - (axis == 2) as usize]
}

/// The `u` and `v` of `voxel`.
#[inline]
pub fn in_plane(voxel: Voxel, axis: usize) -> [u16; 2] {
    plane_axes(axis).map(|other| voxel[other])
}

/// The point that lies at `along` on `axis`, and at `u` and `v` across it.
#[inline]
pub fn in_space<T: Copy>(along: T, [u, v]: [T; 2], axis: usize) -> [T; 3] {
    match axis {
        0 => [along, u, v],
        1 => [u, along, v],
        _ => [u, v, along],
    }
}

/// Swaps the two coordinates of each voxel of a layer.
#[inline]
fn transpose(mut layer: u64) -> u64 {
    for (shift, moved) in [
        (7, 0x00AA_00AA_00AA_00AA),
        (14, 0x0000_CCCC_0000_CCCC),
        (28, 0xF0F0_F0F0),
    ] {
        let differing = (layer ^ layer >> shift) & moved;
        layer ^= differing | differing << shift;
    }
    layer
}

/// Swaps the number of each row with that of its layer.
#[inline]
fn swap_rows(mut layers: [u64; 8]) -> [u64; 8] {
    for (step, kept) in [
        (1, 0x00FF_00FF_00FF_00FF),
        (2, 0x0000_FFFF_0000_FFFF),
        (4, 0xFFFF_FFFF),
    ] {
        for low in (0..8).filter(|low| low & step == 0) {
            let differing = (layers[low] >> (8 * step) ^ layers[low + step]) & kept;
            layers[low] ^= differing << (8 * step);
            layers[low + step] ^= differing;
        }
    }
    layers
}

impl BrickMask {
    #[inline]
    pub(crate) fn to_layers(self, axis: usize) -> [u64; 8] {
        match axis {
            0 => swap_rows(self.0.map(transpose)),
            1 => swap_rows(self.0),
            _ => self.0,
        }
    }

    pub(crate) fn from_layers(layers: [u64; 8], axis: usize) -> Self {
        Self(match axis {
            0 => swap_rows(layers).map(transpose),
            1 => swap_rows(layers),
            _ => layers,
        })
    }
}

/// The voxels of `layer`, which is not empty, that are joined to its first within it.
#[inline]
pub fn first_part(layer: u64) -> u64 {
    if layer == u64::MAX {
        return layer;
    }
    flood_layer(layer & layer.wrapping_neg(), layer)
}

/// Whether `layer` touches `next`, which lies in the next brick along `u` (0) or `v` (1).
#[inline]
pub fn touches(layer: u64, next: u64, direction: usize) -> bool {
    let spilled = if direction == 0 {
        (layer & HIGH_X) >> 7
    } else {
        layer >> 56
    };
    spilled & next != 0
}

/// The lowest `u` and `v` of a layer that is not empty, and one more than the highest.
#[inline]
pub fn extent(layer: u64) -> [[u16; 2]; 2] {
    let columns = [32, 16, 8]
        .iter()
        .fold(layer, |rows, shift| rows | rows >> shift) as u8;
    [
        [columns.trailing_zeros(), layer.trailing_zeros() / 8],
        [8 - columns.leading_zeros(), 8 - layer.leading_zeros() / 8],
    ]
    .map(|corner| corner.map(|along| along as u16))
}

/// Those of `allowed` whose partner in a pair along x is allowed too, or is not `solid`.
#[inline]
pub fn whole_pairs(solid: &BrickMask, allowed: &BrickMask) -> BrickMask {
    let paired = |layer: u64| ((layer | layer >> 1) & (LOW_X * 0x55)) * 3;
    *solid & !BrickMask((*solid & !*allowed).0.map(paired))
}

#[test]
fn layers_hold_each_voxel_at_its_place() {
    let mut random = crate::Random::new(3);
    let mask = BrickMask([0; 8].map(|_| random.next_u64()));
    for axis in 0..3 {
        let layers = mask.to_layers(axis);
        assert_eq!(BrickMask::from_layers(layers, axis), mask);
        for voxel in BrickMask::FULL.voxels() {
            let [u, v] = in_plane(voxel, axis);
            assert_eq!(in_space(voxel[axis], [u, v], axis), voxel);
            let bit = layers[usize::from(voxel[axis])] >> (8 * v + u) & 1;
            assert_eq!(bit != 0, mask.contains(voxel));
        }
    }
}
