//! A body as few boxes, which is how an engine without voxels takes it best.

use std::collections::BTreeSet;

use rubblestep::{BodyRef, VoxelBox};
use rubblestep_speed::grid::{Cell, cells_between};

const ORDERS: [[usize; 3]; 6] = [
    [0, 1, 2],
    [0, 2, 1],
    [1, 0, 2],
    [1, 2, 0],
    [2, 0, 1],
    [2, 1, 0],
];

/// Greedy merging across the borders of bricks, in whichever order of axes gives the fewest.
pub fn boxes(body: BodyRef<'_>) -> Vec<VoxelBox> {
    let VoxelBox { min, max } = body.bounds();
    let solid: Vec<_> = cells_between(min, max)
        .filter(|&cell| body.material_at(cell).is_some())
        .collect();
    let tries = ORDERS.iter().map(|&order| greedy(&solid, order));
    tries.min_by_key(Vec::len).unwrap_or_default()
}

fn greedy(solid: &[Cell], order: [usize; 3]) -> Vec<VoxelBox> {
    let (mut left, mut boxes) = (BTreeSet::from_iter(solid.iter().copied()), Vec::new());
    while let Some(min) = left.pop_first() {
        let mut max = min.map(|at| at + 1);
        for axis in order {
            loop {
                let (mut low, mut high) = (min, max);
                (low[axis], high[axis]) = (max[axis], max[axis] + 1);
                if !cells_between(low, high).all(|cell| left.contains(&cell)) {
                    break;
                }
                cells_between(low, high).for_each(|cell| _ = left.remove(&cell));
                max = high;
            }
        }
        boxes.push(VoxelBox { min, max });
    }
    boxes
}
