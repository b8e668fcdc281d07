//! A scenario made from a seed, for a .vox file that comes with none.

use std::array;

use rubblestep::{Fx, Hit, Random, Vec3};

use super::{Action, Event, Hole, Scenario};
use crate::{Cell, VoxelMap};

const HOLES: usize = 40;
const TICKS_APART: u32 = 6;
/// Voxels drawn for each hole, so that enough of them are on a wall.
const CANDIDATES: usize = 32;

impl Scenario {
    /// Forty ragged holes in the walls of a scene, sized to it, one every six ticks, with `collapse`.
    pub fn barrage(scene: &VoxelMap, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut size = scene.bounds().map_or([0; 3], |bounds| bounds.size());
        size.sort_unstable();
        let largest = Fx::from_ratio(size[1], 9).clamp(Fx::from_int(2), Fx::from_int(24));
        let events = (0..)
            .zip(targets(scene, &mut random))
            .map(|(number, [x, y, z])| {
                let radius = random.between(largest * Fx::HALF, largest);
                let centre = Vec3::from_ints(x, y, z) + Vec3::splat(Fx::HALF);
                let radii = [4, 3, 2].map(|quarters| radius * Fx::from_ratio(quarters, 4));
                let hole = Hole {
                    hit: Hit::spheres(centre, radii),
                    ragged: radius / Fx::from_int(4),
                    rubble: Fx::ZERO,
                };
                Event {
                    line: 0,
                    tick: number * TICKS_APART,
                    action: Action::Hole(hole),
                }
            });
        Self {
            seed,
            events: events.collect(),
            collapse: true,
            ..Self::default()
        }
    }
}

/// Random voxels, those with an open side first.
fn targets(scene: &VoxelMap, random: &mut Random) -> Vec<Cell> {
    let count = scene.count().min(u32::MAX.into()) as u32;
    let mut picks: Vec<u32> = (0..HOLES * CANDIDATES)
        .map(|_| random.below(count))
        .collect();
    picks.sort_unstable();
    picks.dedup();
    let (mut voxels, mut passed) = (scene.voxels(), 0);
    let mut picked: Vec<Cell> = Vec::new();
    for pick in picks {
        picked.extend(voxels.nth((pick - passed) as usize).map(|(cell, _)| cell));
        passed = pick + 1;
    }
    let is_walled_in = |cell: &Cell| {
        let sides = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]];
        sides
            .iter()
            .all(|step| scene.get(array::from_fn(|axis| cell[axis] + step[axis])) != 0)
    };
    picked.sort_by_cached_key(|cell| (is_walled_in(cell), random.next_u32()));
    picked.truncate(HOLES);
    picked
}
