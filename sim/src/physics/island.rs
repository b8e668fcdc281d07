//! Finds the islands, the sets of bodies that act on each other.
//!
//! Small islands are gathered into *groups*, which fill the solver's SIMD lanes; one that needs
//! more than the plain effort is a group by itself. A *round* is as
//! many groups as the workers solve at one time.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, Slot};
use rubblestep_core::{Fx, Kernel, Limits};

use super::collide::max_workers;
use super::pairs::Pair;
use super::solver::{Difficulty, Effort};
use super::{MotionRecord, Pools};

/// Islands are gathered until they have this many bodies: enough to fill the solver's lanes, and
/// few enough to stay in the CPU's cache. It does not depend on the number of workers.
pub(super) const GROUP: usize = 256;

/// Where one island lies in the lists of its group.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Island {
    members: [u32; 2],
    /// Whether it touches, or is joined to, a kinematic body that moves.
    driven: u32,
}

impl Island {
    pub fn members(&self) -> Range<usize> {
        self.members[0] as usize..self.members[1] as usize
    }

    pub fn is_driven(&self) -> bool {
        self.driven != 0
    }
}

/// Islands that are solved together. Its bodies are the members from 1 up; member 0 stands for all
/// that never moves. A kinematic body is listed with the first island that it touches, and joins
/// none to another.
#[derive(Clone, Copy)]
pub(super) struct Group<'g> {
    pub islands: &'g [Island],
    pub bodies: &'g [Slot],
    pub pairs: &'g [Slot],
    pub joints: &'g [Slot],
    pub points: usize,
    pub effort: Effort,
    indices: &'g [u32],
}

impl<'g> Group<'g> {
    #[inline]
    pub fn index_of(&self, body: Slot) -> u32 {
        self.indices[body as usize]
    }

    /// The band of the member at `index`. Members lie in breadth-first order, so most pairs have
    /// both in one.
    #[inline]
    pub fn band_of(&self, index: u32) -> u32 {
        match self.effort.borders {
            0 => 0,
            borders => index / (self.bodies.len() as u32 / (borders + 1) + 1),
        }
    }

    /// The index of the first member of `band`, counting member 0.
    #[inline]
    pub fn start_of(&self, band: usize) -> usize {
        band * (self.bodies.len() / (self.effort.borders as usize + 1) + 1)
    }

    /// Each with its index.
    pub fn members(&self, island: &Island) -> impl Iterator<Item = (usize, &'g Slot)> + use<'g> {
        let range = island.members();
        range.clone().zip(&self.bodies[range.start - 1..])
    }
}

/// How far the lists are filled.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct ListEnds {
    islands: u32,
    bodies: u32,
    pairs: u32,
    joints: u32,
    points: u32,
}

rubblestep_core::carved! {
    /// The groups of one round, which may be solved at the same time.
    pub(super) struct Groups<'a>(limits: &Limits) {
        islands: Slice<'a, Island> = (limits.bodies),
        bodies: Slice<'a, Slot> = (limits.bodies),
        pairs: Slice<'a, Slot> = (limits.pairs),
        joints: Slice<'a, Slot> = (limits.joints),
        /// For each body that has been in a group in this tick, its place among the members.
        indices: Slice<'a, u32> = (limits.bodies.saturating_add(1)),
        /// Where each group starts, and where the open one does.
        starts: Slice<'a, ListEnds> = (max_workers(limits) + 1),
        efforts: Slice<'a, Effort> = (max_workers(limits)),
        ..
        fill: ListEnds,
        closed: usize,
        /// How many times each island's budget of work is halved. It is 0 but in a partial tick.
        pub thrift: u32,
        /// Of the island that is being found.
        driven: bool,
        difficulty: Difficulty,
        /// A body has only one index, so a group that holds a kinematic one ends its round.
        kinematic: bool,
    }
}

impl Groups<'_> {
    /// How many are closed.
    pub fn len(&self) -> usize {
        self.closed
    }

    pub fn get(&self, number: usize) -> Group<'_> {
        let (start, end) = (&self.starts[number], &self.starts[number + 1]);
        Group {
            islands: &self.islands[start.islands as usize..end.islands as usize],
            bodies: &self.bodies[start.bodies as usize..end.bodies as usize],
            pairs: &self.pairs[start.pairs as usize..end.pairs as usize],
            joints: &self.joints[start.joints as usize..end.joints as usize],
            points: (end.points - start.points) as usize,
            effort: self.efforts[number],
            indices: &self.indices,
        }
    }

    /// How many pairs all groups have, and how many points.
    pub fn contacts(&self) -> [usize; 2] {
        [self.fill.pairs as usize, self.fill.points as usize]
    }

    /// Adds the island of a dynamic body, unless it has been added in this tick. Says whether the
    /// round is full, with a group for each of `workers`. Then solve it and call this again.
    #[inline]
    pub fn add(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        body: Slot,
        workers: usize,
    ) -> bool {
        while self.indices[body as usize] == 0 {
            let (before, was_empty) = (self.fill, self.open_bodies() == 0);
            self.grow(kernel, pools, body);
            let mut effort = self.difficulty.effort(self.thrift);
            let is_alone = effort != Effort::default();
            if !is_alone && (self.open_bodies() as usize) < GROUP {
                break;
            }
            if is_alone && !was_empty {
                // It is found again for the next group.
                for &body in &self.bodies[before.bodies as usize..self.fill.bodies as usize] {
                    self.indices[body as usize] = 0;
                }
                (self.fill, effort) = (before, Effort::default());
            }
            self.close(effort);
            if self.kinematic || self.closed >= workers.min(self.efforts.len()) {
                return true;
            }
        }
        false
    }

    /// Closes the open group, unless it is empty.
    pub fn close(&mut self, effort: Effort) {
        if self.open_bodies() > 0 {
            self.efforts[self.closed] = effort;
            self.closed += 1;
            self.starts[self.closed] = self.fill;
        }
    }

    pub fn end_round(&mut self, pools: &Pools<'_>) {
        if core::mem::take(&mut self.kinematic) {
            for &body in &self.bodies[..self.fill.bodies as usize] {
                self.indices[body as usize] *= u32::from(pools.inertias[body].is_dynamic());
            }
        }
        (self.fill, self.closed) = (ListEnds::default(), 0);
    }

    /// `moved` must hold every dynamic body that was in a group.
    pub fn end_tick(&mut self, moved: impl Iterator<Item = Slot>) {
        for body in moved {
            self.indices[body as usize] = 0;
        }
    }

    #[inline]
    fn open_bodies(&self) -> u32 {
        self.fill.bodies - self.starts[self.closed].bodies
    }

    /// Adds `other` to the island if it can move, and says whether its constraint with the body at
    /// `index` is met here for the first time.
    #[inline]
    fn reach(&mut self, pools: &Pools<'_>, other: Slot, index: u32) -> bool {
        let inertia = &pools.inertias[other];
        if inertia.can_move() && self.indices[other as usize] == 0 {
            self.bodies[self.fill.bodies as usize] = other;
            self.fill.bodies += 1;
            self.indices[other as usize] = self.open_bodies();
            self.kinematic |= !inertia.is_dynamic();
        }
        self.driven |= !inertia.is_dynamic() && pools.motions[other].is(MotionRecord::AWAKE);
        !inertia.is_dynamic() || self.indices[other as usize] > index
    }

    /// Finds all that `seed` touches or is joined to, breadth first and by number.
    fn grow(&mut self, kernel: &Kernel<'_>, pools: &Pools<'_>, seed: Slot) {
        let (start, first) = (self.starts[self.closed], self.fill);
        (self.driven, self.difficulty) = Default::default();
        self.reach(pools, seed, 0);
        let mut next = first.bodies;
        while next < self.fill.bodies {
            let body = self.bodies[next as usize];
            next += 1;
            if pools.inertias[body].is_dynamic() {
                self.follow_constraints(kernel, pools, body, next - start.bodies);
            }
        }
        self.islands[first.islands as usize] = Island {
            members: [first.bodies, self.fill.bodies].map(|end| end - start.bodies + 1),
            driven: self.driven.into(),
        };
        self.difficulty.points = self.fill.points - first.points;
        self.difficulty.joints = self.fill.joints - first.joints;
        self.fill.islands += 1;
    }

    #[inline]
    fn follow_constraints(
        &mut self,
        kernel: &Kernel<'_>,
        pools: &Pools<'_>,
        body: Slot,
        index: u32,
    ) {
        for side in pools.pairs.sides_of(body) {
            let pair = &pools.pairs.table[side.pair()];
            let points = pair.point_count();
            if points > 0 && self.reach(pools, pools.pairs.opposite(side), index) {
                self.pairs[self.fill.pairs as usize] = side.pair();
                self.fill.pairs += 1;
                self.fill.points += points as u32;
                self.difficulty.has_impact |= pair.is(Pair::IMPACT);
                self.difficulty.has_sliding |= !pair.is(Pair::CHECKED);
            }
        }
        let (mut joints, mut force) = (0, Fx::ZERO);
        for joint in kernel
            .body_at(body)
            .joint_slots()
            .filter(|&joint| pools.joints[joint].is_active())
        {
            let [first, second] = Pools::joint_bodies(kernel, joint);
            (joints, force) = (
                joints + 1,
                force.max(pools.joint_caches[joint].wrench[0].length()),
            );
            if first != second
                && self.reach(pools, if first == body { second } else { first }, index)
            {
                self.joints[self.fill.joints as usize] = joint;
                self.fill.joints += 1;
            }
        }
        self.difficulty
            .add_body(pools.inertias[body].grams, (joints > 1).then_some(force));
    }
}
