//! Finds the parts that a cut has let loose, and makes each a body or dust.
//!
//! Walks start at the seeds: the voxels that lost a neighbour. Each stops as soon as it meets the
//! marks of an earlier one, so a hole that frees nothing costs little more than its own rim.

use super::HitReport;
use crate::command::Command;
use crate::kernel::{FloodEnd, FloodLimit, Parts, Search, State};
use crate::store::Slot;
use crate::{BodyKind, BrickMask, Editor, Error, Voxel};

/// How many bricks a walk in a moving body may first take before it is assumed to be in the bulk.
const FIRST_BUDGET: u32 = 32;
/// The debris budget chooses among this many of the oldest pieces, which bounds the cost of choosing.
const CANDIDATES: usize = 256;
/// No piece is cleared to make room for one that is smaller by more than this factor.
const DISPLACED: u32 = 64;

/// Goes through the seeds, giving one voxel at a time that no walk of this round has reached.
#[derive(Default)]
struct Seeds {
    index: usize,
    /// Those of the present brick that have been walked from.
    done: BrickMask,
}

impl Seeds {
    fn walk_next(
        &mut self,
        (search, state): (&mut Search<'_>, &State<'_>),
        number: u32,
        walk: FloodLimit,
    ) -> Option<(Voxel, FloodEnd)> {
        loop {
            // Where walks have a budget, what is marked decides the order of the pieces.
            if cfg!(not(small_cpu)) && walk == FloodLimit::ToAnchor && self.done.is_empty() {
                self.index = search.skip_held_seeds(state, number, self.index);
            }
            let (brick, seeds) = search.seed(state, number, self.index)?;
            let mut left = seeds & !self.done;
            if !left.is_empty() {
                left &= !search.settled_voxels(state, brick);
            }
            let Some(bit) = left.first_bit() else {
                *self = Self {
                    index: self.index + 1,
                    done: BrickMask::EMPTY,
                };
                continue;
            };
            let body = state.body_slot(number).ok()?;
            let voxel = state.bricks[brick].coord.voxel(bit);
            let outcome = search.walk(state, body, (brick, &BrickMask::of_voxel(voxel)), walk);
            self.done = !left | search.part_voxels(state, brick);
            return Some((voxel, outcome));
        }
    }
}

/// A part, named by one of its voxels.
#[derive(Clone, Copy)]
struct Part {
    voxel: Voxel,
    size: u64,
}

impl Editor<'_, '_> {
    /// Deals with whatever the search's seeds show to be loose in the body with `number`.
    #[cfg_attr(small_cpu, inline(never))]
    pub(super) fn loosen(&mut self, number: u32, report: &mut HitReport) -> Result<(), Error> {
        match self.body_numbered(number).map(|body| body.kind()) {
            Some(BodyKind::Static) => self.loosen_unanchored(number, report),
            Some(BodyKind::Dynamic | BodyKind::Kinematic) => {
                self.loosen_all_but_largest(number, report)
            }
            Some(BodyKind::Prefab) | None => Ok(()),
        }
    }

    /// Walks that have only met each other prove nothing, since what they are in may have been
    /// floating from the start. So the first must reach an anchor.
    fn loosen_unanchored(&mut self, number: u32, report: &mut HitReport) -> Result<(), Error> {
        self.search().0.start_round();
        let mut seeds = Seeds::default();
        while let Some((voxel, outcome)) =
            seeds.walk_next(self.search(), number, FloodLimit::ToAnchor)
        {
            if outcome == FloodEnd::Closed {
                self.detach(number, self.found(voxel), report)?;
            }
        }
        Ok(())
    }

    /// At most one part, the bulk, is left unexplored: when two walks run over their budget
    /// without meeting, the budget grows. So the cost follows the size of the smaller parts.
    fn loosen_all_but_largest(&mut self, number: u32, report: &mut HitReport) -> Result<(), Error> {
        let (mut budget, mut seeds) = (FIRST_BUDGET, Seeds::default());
        let (mut bulk, mut largest) = (None::<Voxel>, None::<Part>);
        self.search().0.start_round();
        while let Some((voxel, outcome)) =
            seeds.walk_next(self.search(), number, FloodLimit::Within(budget))
        {
            match outcome {
                FloodEnd::Met => {}
                FloodEnd::TooLong if bulk.is_none() => bulk = Some(voxel),
                FloodEnd::TooLong => {
                    (budget, seeds, bulk) = (budget.saturating_mul(4), Seeds::default(), None);
                    self.search().0.start_round();
                }
                FloodEnd::Closed => {
                    bulk = bulk.filter(|&bulk| !self.part_holds(number, bulk));
                    largest = Some(self.keep_larger(number, largest, self.found(voxel), report)?);
                }
            }
        }
        let voxels = self.body_numbered(number).map_or(0, |body| body.voxels());
        let keeper = match (bulk, largest) {
            (Some(voxel), Some(part)) if voxels - part.size > part.size => {
                self.detach_again(number, part.voxel, report)?;
                Part {
                    voxel,
                    size: voxels - part.size,
                }
            }
            (Some(voxel), Some(_)) => {
                let bulk = self.find_again(number, voxel)?;
                self.keep_larger(number, largest, bulk, report)?
            }
            (Some(voxel), None) => Part {
                voxel,
                size: voxels,
            },
            (None, Some(part)) => part,
            (None, None) => return Ok(()),
        };
        if keeper.size < u64::from(self.break_rules().min_piece) && self.holds(number, keeper.voxel)
        {
            self.detach_again(number, keeper.voxel, report)?;
        }
        Ok(())
    }

    /// Of the part just found and the one kept so far, detaches the smaller and gives the other.
    fn keep_larger(
        &mut self,
        number: u32,
        kept: Option<Part>,
        found: Part,
        report: &mut HitReport,
    ) -> Result<Part, Error> {
        let Some(kept) = kept.filter(|kept| !self.part_holds(number, kept.voxel)) else {
            return Ok(found);
        };
        if found.size <= kept.size {
            return self.detach(number, found, report).map(|()| kept);
        }
        self.detach_again(number, kept.voxel, report)
            .map(|()| found)
    }

    fn detach_again(
        &mut self,
        number: u32,
        voxel: Voxel,
        report: &mut HitReport,
    ) -> Result<(), Error> {
        let part = self.find_again(number, voxel)?;
        self.detach(number, part, report)
    }

    fn found(&self, voxel: Voxel) -> Part {
        let Parts { state, search, .. } = &self.parts;
        Part {
            voxel,
            size: search.part_size(state),
        }
    }

    fn find_again(&mut self, number: u32, voxel: Voxel) -> Result<Part, Error> {
        let (search, state) = self.search();
        search.walk_whole(state, number, voxel)?;
        Ok(self.found(voxel))
    }

    fn holds(&self, number: u32, voxel: Voxel) -> bool {
        self.state().brick_holding(number, voxel).is_some()
    }

    fn part_holds(&self, number: u32, voxel: Voxel) -> bool {
        let Parts { state, search, .. } = &self.parts;
        state
            .brick_holding(number, voxel)
            .is_some_and(|brick| search.part_voxels(state, brick).contains(voxel))
    }

    /// Makes `part`, which the search holds, a body or dust.
    fn detach(
        &mut self,
        body: u32,
        Part { voxel, size }: Part,
        report: &mut HitReport,
    ) -> Result<(), Error> {
        if size >= u64::from(self.break_rules().min_piece) {
            if self.make_room(self.state().body_slot(body)?, size)? {
                let piece = self.state().next_number();
                match self.issue(&Command::Split { body, voxel, piece }) {
                    Err(Error::Full(_)) => {}
                    result => return result.map(|()| report.pieces += 1),
                }
            }
            report.unfitted += 1;
        }
        self.issue(&Command::Crumble { body, voxel })
    }

    /// Clears debris until the search's part of `parent`, of `size` voxels, fits the budget, if it can.
    #[cfg_attr(small_cpu, inline(never))]
    pub(super) fn make_room(&mut self, parent: Slot, size: u64) -> Result<bool, Error> {
        let rules = self.break_rules();
        let Parts { state, search, .. } = &self.parts;
        // A parent that is debris is never cleared, and only its shared bricks are new to the count.
        let (bodies_kept, bricks_kept, bricks_added) = if state.bodies[parent].debris_since == 0 {
            (0, 0, search.part().len() as u32)
        } else {
            let shared =
                |&&brick: &&Slot| search.part_voxels(state, brick) != state.bricks[brick].solid;
            (
                1,
                state.bulks[parent].bricks,
                search.part().iter().filter(shared).count() as u32,
            )
        };
        let fits = |bodies: u32, bricks: u32| {
            bodies < rules.debris_bodies && bricks + bricks_added <= rules.debris_bricks
        };
        if !fits(bodies_kept, bricks_kept) {
            return Ok(false);
        }
        loop {
            let state = self.state();
            if fits(state.census.debris_bodies, state.census.debris_bricks) {
                return Ok(true);
            }
            let Some(victim) = self.least_missed_debris(parent) else {
                return Ok(true);
            };
            // A chip does not displace a building.
            if u64::from(self.size_of(victim) / DISPLACED) > size {
                return Ok(false);
            }
            self.issue(&Command::RemoveBody {
                body: state.bodies[victim].id.number,
            })?;
        }
    }

    fn size_of(&self, body: Slot) -> u32 {
        self.state().bulks[body]
            .sums
            .voxels()
            .try_into()
            .unwrap_or(u32::MAX)
    }

    /// The smallest by powers of four, with one that moves counted larger; and of those the oldest.
    fn least_missed_debris(&self, spared: Slot) -> Option<Slot> {
        let (state, mut least) = (self.state(), (u32::MAX, None));
        for body in state.debris().take(CANDIDATES) {
            let (mut voxels, mut rank) = (self.size_of(body), self.is_moving(body).into());
            while voxels > 3 {
                (voxels, rank) = (voxels / 4, rank + 1);
            }
            if rank < least.0 && body != spared {
                least = (rank, Some(body));
            }
        }
        least.1
    }
}
