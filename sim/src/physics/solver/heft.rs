//! The rule for a light body that is crushed by a heavy one.
//!
//! Solving contacts one by one passes a load on at about the ratio of the masses for each round,
//! so a crumb under a building would be ground into the floor and never come to rest. While a
//! body is squeezed, it is therefore solved as if it were not much lighter than its load. Its
//! weight stays what it was, so all that is at rest is still exact.

use rubblestep_core::Kernel;

use super::Solver;
use super::contact::weights;
use crate::physics::Pools;
use crate::physics::int::VOXEL;
use crate::physics::island::Island;
use crate::physics::pairs::Pair;
use crate::physics::tuning::{BEARABLE_LOAD, Pace};

/// What the Earth's gravity adds to a velocity in one sub-step.
pub(super) fn weight_impulse(pace: &Pace) -> u64 {
    98 * VOXEL as u64 / u64::from(pace.substep_rate)
}

impl Solver<'_> {
    pub(super) fn add_heft(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        island: &Island<'_>,
        pace: &Pace,
    ) {
        let members = &mut self.members[1..self.members_len];
        let most = members.iter().map(|member| member.grams).max().unwrap_or(0) / BEARABLE_LOAD;
        for ((member, moving), &body) in members
            .iter_mut()
            .zip(&mut self.moving[1..])
            .zip(island.bodies())
        {
            if !(1..most).contains(&member.grams)
                || kernel.body_at(body).joint_slots().next().is_some()
            {
                continue;
            }
            // One push alone only moves it; what the others add is what squeezes.
            let (mut sum, mut largest, mut touching) = (0u64, 0, 0);
            for pair in pools.pairs.sides_of(body).map(|side| side / 2) {
                let pressure = pools
                    .pairs
                    .points(pair)
                    .map(|point| point.impulses[0].max(0) as u64)
                    .sum::<u64>();
                let load = pressure.saturating_mul(pools.pairs.table[pair].grams);
                touching += u32::from(pools.pairs.table[pair].is(Pair::TOUCHING));
                (sum, largest) = (sum.saturating_add(load), largest.max(load));
            }
            let needed = ((sum - largest) / (BEARABLE_LOAD * weight_impulse(pace))).min(most);
            if needed > member.grams {
                moving.slow_gain(weights([member.grams, needed]).1[1]);
            }
            // Were it to follow the load down as fast as up, the two would swing against each other.
            let last = pools.motions[body].heft;
            let fading = if touching > 1 {
                last - last / u64::from(pace.tick_rate / 2)
            } else {
                0
            };
            member.grams = member.grams.max(needed).max(fading.min(most));
        }
    }
}
