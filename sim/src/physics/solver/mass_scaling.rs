//! Mass scaling, for a light body that bears a heavy one.
//!
//! Solving constraints one by one passes a load on at about the ratio of the masses for each round,
//! so a crumb under a building would be ground into the floor, and a thin chain would stretch.
//! While a body is loaded so, it is solved as if it were not much lighter than its load. Its weight
//! stays what it was, so all that is at rest is still exact.

use core::array::from_fn;

use rubblestep_core::Kernel;
use rubblestep_core::store::Slot;

use super::Solver;

use crate::physics::Pools;
use crate::physics::int::{Q, UNIT, UNIT_BITS, V, VOXEL, narrow};
use crate::physics::island::Island;
use crate::physics::manifold::ManifoldPoint;
use crate::physics::pairs::{GROUND, Pair, PairSide};
use crate::physics::tuning::{BEARABLE_LOAD, BEARABLE_PULL, BOUNCE_THRESHOLD, TimeStep};

/// The most light bodies in a row that are braced against one impact.
const BRACED: usize = 6;

/// The lesser of two masses, of which 0 stands for one that cannot be pushed.
#[inline]
pub(super) fn lighter(grams: [u64; 2]) -> u64 {
    let [first, second] = grams.map(|own| own.wrapping_sub(1));
    first.min(second).wrapping_add(1).max(1)
}

/// The share of an impulse, counted in the lighter body's mass, that goes to each body.
#[inline]
pub(super) fn weights(grams: [u64; 2]) -> (u64, [i64; 2]) {
    let lighter = lighter(grams);
    let weight = |own: u64| match own {
        0 => 0,
        _ if own == lighter => UNIT,
        _ => {
            let spare = 31u32.saturating_sub(own.leading_zeros());
            (((lighter >> spare) << UNIT_BITS) / (own >> spare)) as i64
        }
    };
    (lighter, grams.map(weight))
}

/// What the Earth's gravity adds to a velocity in one sub-step.
pub(super) fn weight_impulse(time: &TimeStep) -> u64 {
    98 * VOXEL as u64 / u64::from(time.substep_rate)
}

/// The mass in grams that `body` needs for what it bore in the last tick, and whether it is still
/// held from two sides.
fn need(kernel: &Kernel<'_>, pools: &Pools<'_>, body: Slot, time: &TimeStep) -> (u64, bool) {
    // One push or pull alone only moves it; what the others add is what it bears.
    let beyond_largest = |loads: &mut dyn Iterator<Item = u64>| {
        let (sum, largest) = loads.fold((0u64, 0), |(sum, largest), load| {
            (sum.saturating_add(load), load.max(largest))
        });
        sum - largest
    };
    let pairs = || pools.pairs.sides_of(body).map(|side| side.pair());
    let joints = || kernel.body_at(body).joint_slots();
    let squeeze = beyond_largest(&mut pairs().map(|pair| {
        let pressure: u64 = pools
            .pairs
            .points(pair)
            .map(|point| point.impulses[0].max(0) as u64)
            .sum();
        pressure.saturating_mul(pools.pairs.table[pair].grams)
    }));
    // A force over 98 is the kilograms that weigh as much.
    let pull = beyond_largest(
        &mut joints().map(|joint| narrow(pools.joint_caches[joint].load[0], 10).max(0) as u64 / 98),
    );
    let holds = pairs()
        .filter(|&pair| pools.pairs.table[pair].is(Pair::TOUCHING))
        .count()
        + joints().count();
    (
        (squeeze / (BEARABLE_LOAD * weight_impulse(time))).max(pull / BEARABLE_PULL),
        holds > 1,
    )
}

/// The ways, along the world's axes, in which the pair at `side` pushes the body on that side.
fn pushes<'p>(
    kernel: &Kernel<'_>,
    pools: &'p Pools<'_>,
    side: PairSide,
) -> impl Iterator<Item = V> + 'p {
    let second = pools.pairs.table[side.pair()].bodies[1];
    let rotation = Q::new(if second == GROUND {
        Default::default()
    } else {
        kernel.body_at(second).pose().rotation
    })
    .matrix();
    pools
        .pairs
        .points(side.pair())
        .map(move |ManifoldPoint { contact: point, .. }| {
            let normal = rotation.apply(V::from_stored(point.normal));
            if side.is_first() { normal } else { -normal }
        })
}

impl Solver<'_> {
    pub(super) fn scale_masses(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        island: &Island,
        time: &TimeStep,
    ) {
        let group = self.group;
        let masses = self.members[island.members()]
            .iter()
            .map(|member| member.grams);
        let most = masses.max().unwrap_or(0) / BEARABLE_LOAD;
        let light = |&(_, &body): &(usize, &Slot)| (1..most).contains(&pools.inertias[body].grams);
        for (index, &body) in group.members(island).filter(light) {
            let (needed, held) = need(kernel, pools, body, time);
            self.make_heavier(index, needed.min(most));
            // Were it to follow the load down as fast as up, the two would swing against each other.
            let last = pools.motions[body].scaled_grams;
            let fading = if held {
                last - last / u64::from(time.tick_rate / 2)
            } else {
                0
            };
            self.members[index].grams = self.members[index].grams.max(fading.min(most));
            // A swinging link would gain energy with its mass, so it keeps its momentum instead.
            let (before, now) = (
                last.max(pools.inertias[body].grams),
                self.members[index].grams,
            );
            if now > before && kernel.body_at(body).joint_slots().next().is_some() {
                self.states[index].slow(weights([before, now]).1[1]);
            }
        }
        for (_, &body) in group.members(island).filter(light) {
            for side in pools.pairs.sides_of(body) {
                self.brace(kernel, pools, (body, side));
            }
        }
    }

    fn make_heavier(&mut self, index: usize, grams: u64) {
        let own = &mut self.members[index].grams;
        if grams > *own {
            self.states[index].slow_gain(weights([*own, grams]).1[1]);
            *own = grams;
        }
    }

    /// A hard impact has left no load to go by. So if a heavy body is about to strike `body` at `side`, and
    /// that is backed by something firm, it and any light ones in between are made heavier now.
    fn brace(&mut self, kernel: &Kernel<'_>, pools: &Pools<'_>, (body, side): (Slot, PairSide)) {
        let striker = pools.pairs.opposite(side);
        let grams = pools.inertias[striker].grams / 2;
        if grams / 2 <= pools.inertias[body].grams
            || pools.pairs.table[side.pair()].point_count() == 0
        {
            return;
        }
        let velocity = self.states[self.group.index_of(striker) as usize].velocity;
        let [linear, turning] =
            [0, 3].map(|start| V(from_fn(|axis| velocity[start + axis].into())));
        let Some(impact) = pushes(kernel, pools, side)
            .find(|&push| push.dot(linear) + turning.widest() > BOUNCE_THRESHOLD)
        else {
            return;
        };
        let mut row = [body; BRACED];
        for len in 1..=BRACED {
            let backs = |&other: &PairSide| {
                pools.pairs.table[other.pair()].is(Pair::TOUCHING)
                    && pushes(kernel, pools, other).any(|push| push.dot(impact) < -UNIT / 2)
            };
            let Some(backing) = pools
                .pairs
                .sides_of(row[len - 1])
                .find(backs)
                .map(|other| pools.pairs.opposite(other))
            else {
                return;
            };
            if !(1..grams).contains(&pools.inertias[backing].grams) {
                return row[..len].iter().for_each(|&light| {
                    self.make_heavier(self.group.index_of(light) as usize, grams)
                });
            }
            row[len % BRACED] = backing;
        }
    }
}
