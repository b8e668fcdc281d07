//! The parts of a level that are joined through faces, and welding those that only touch diagonally.

use std::array;
use std::collections::HashMap;

use rubblestep::{BrickMask, Face};

use crate::{Bounds, Cell, VoxelMap};

/// The set of all that stands on the ground.
const GROUND: usize = 0;

/// Disjoint sets of lumps. A lump is what one brick holds of a part, in one piece.
struct Parts {
    /// Each with its brick. The first is empty, and stands for the ground.
    lumps: Vec<(Cell, BrickMask)>,
    of_brick: HashMap<Cell, std::ops::Range<usize>>,
    parents: Vec<usize>,
}

fn moved(cell: Cell, step: Cell) -> Cell {
    array::from_fn(|axis| cell[axis] + step[axis])
}

impl Parts {
    /// With `is_anchored`, voxels at z = 0 stand on the ground.
    fn new(voxels: &VoxelMap, is_anchored: bool) -> Self {
        let (mut lumps, mut of_brick) = (vec![([0; 3], BrickMask::EMPTY)], HashMap::new());
        for (brick, cells) in voxels.bricks() {
            let layer = |cells: &[u16]| {
                cells
                    .iter()
                    .rfold(0, |bits, &it| bits << 1 | u64::from(it != 0))
            };
            let (mut left, first) = (
                BrickMask(array::from_fn(|z| layer(&cells[64 * z..][..64]))),
                lumps.len(),
            );
            while let Some(voxel) = left.voxels().next() {
                let lump = BrickMask::of_voxel(voxel).flooded(&left);
                lumps.push((brick, lump));
                left &= !lump;
            }
            of_brick.insert(brick, first..lumps.len());
        }
        let mut parts = Self {
            parents: (0..lumps.len()).collect(),
            lumps,
            of_brick,
        };
        for lump in 1..parts.lumps.len() {
            let (brick, voxels) = parts.lumps[lump];
            if is_anchored && brick[2] == 0 && voxels.0[0] != 0 {
                parts.join(lump, GROUND);
            }
            for face in [Face::PosX, Face::PosY, Face::PosZ] {
                for other in parts
                    .of_brick
                    .get(&moved(brick, face.normal()))
                    .cloned()
                    .unwrap_or_default()
                {
                    if !(voxels.spilled(face) & parts.lumps[other].1).is_empty() {
                        parts.join(lump, other);
                    }
                }
            }
        }
        parts
    }

    fn part_of(&mut self, mut lump: usize) -> usize {
        while self.parents[lump] != lump {
            self.parents[lump] = self.parents[self.parents[lump]];
            lump = self.parents[lump];
        }
        lump
    }

    /// Says whether they were apart.
    fn join(&mut self, one: usize, other: usize) -> bool {
        let [one, other] = [one, other].map(|lump| self.part_of(lump));
        self.parents[one.max(other)] = one.min(other);
        one != other
    }

    fn lump_at(&self, cell: Cell) -> Option<usize> {
        let mut lumps = self.of_brick.get(&cell.map(|along| along >> 3))?.clone();
        lumps.find(|&lump| {
            self.lumps[lump]
                .1
                .contains(cell.map(|along| (along & 7) as u16))
        })
    }

    /// The lumps that are not of the largest part. Any two parts have at most one outside these.
    fn all_but_largest(&mut self) -> Vec<usize> {
        let mut sizes = vec![0; self.lumps.len()];
        let parts: Vec<usize> = (0..sizes.len()).map(|lump| self.part_of(lump)).collect();
        for (part, (_, voxels)) in parts.iter().zip(&self.lumps) {
            sizes[*part] += u64::from(voxels.count());
        }
        let largest = (0..sizes.len()).max_by_key(|&part| sizes[part]);
        (1..parts.len())
            .filter(|&lump| Some(parts[lump]) != largest)
            .collect()
    }
}

/// How many voxels are not joined to any at z = 0, and in how many parts.
pub(crate) fn floating(voxels: &VoxelMap) -> (u64, u64) {
    let (mut parts, mut counts) = (Parts::new(voxels, true), (0, 0));
    for lump in 1..parts.lumps.len() {
        let part = parts.part_of(lump);
        counts.0 += u64::from(parts.lumps[lump].1.count()) * u64::from(part != GROUND);
        counts.1 += u64::from(part == lump);
    }
    counts
}

/// Joins parts that meet along an edge with one voxel, and then those that meet only at a corner
/// with two. As in Kruskal's method, no link is made between what is already joined.
pub(super) fn weld_diagonals(voxels: &mut VoxelMap, is_anchored: bool) {
    let mut parts = Parts::new(voxels, is_anchored);
    for axes in [2, 3] {
        let is_due = |step: &Cell| step.iter().filter(|&&along| along != 0).count() == axes;
        let steps: Vec<Cell> = Bounds::new([-1; 3], [3; 3])
            .cells()
            .filter(is_due)
            .collect();
        for lump in parts.all_but_largest() {
            let (brick, own) = parts.lumps[lump];
            for cell in own
                .voxels()
                .map(|at| array::from_fn(|axis| 8 * brick[axis] + i32::from(at[axis])))
            {
                for &step in &steps {
                    if parts
                        .lump_at(moved(cell, step))
                        .is_some_and(|other| parts.join(lump, other))
                    {
                        link(voxels, &mut parts, lump, cell, step);
                    }
                }
            }
        }
    }
}

/// Fills the way from `from`, a voxel of `lump`, by `step`. It keeps low, where it shows least.
fn link(voxels: &mut VoxelMap, parts: &mut Parts, lump: usize, from: Cell, step: Cell) {
    let (material, mut cell) = (voxels.get(from), from);
    for axis in if step[2] < 0 { [2, 0, 1] } else { [0, 1, 2] } {
        cell[axis] += step[axis];
        if voxels.get(cell) == 0 {
            voxels.set(cell, material);
            // The new voxel may touch further parts, which then need no link of their own.
            for face in Face::ALL {
                parts
                    .lump_at(moved(cell, face.normal()))
                    .map(|other| parts.join(lump, other));
            }
        }
    }
}

#[test]
fn welding_adds_one_voxel_for_an_edge_and_two_for_a_corner() {
    let mut voxels = VoxelMap::default();
    // A stair of five rows that meet along edges, a block off its top corner, and one far away.
    for step in 0..5 {
        voxels.fill(Bounds::new([6 + step, 0, step], [1, 20, 1]), 1);
    }
    voxels.fill(Bounds::new([11, 20, 5], [2; 3]), 2);
    voxels.fill(Bounds::new([40, 0, 9], [3; 3]), 3);
    assert_eq!(floating(&voxels), (80 + 8 + 27, 6));
    let before = voxels.count();
    weld_diagonals(&mut voxels, true);
    assert_eq!(
        (voxels.count() - before, floating(&voxels)),
        (4 + 2, (27, 1))
    );
}
