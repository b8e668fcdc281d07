//! Looks for the pairs of moving bodies and their contacts. It only reads the world, so any number
//! of workers can do so at once.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Kernel;
use rubblestep_core::store::{NO_SLOT, Slot, sort_by_key};

use super::sweep::Line;
use super::{Forecast, smaller_first};
use crate::physics::collide::{Collider, Placement, Search};
use crate::physics::lanes::Path;
use crate::physics::pairs::{GROUND, MAX_POINTS, Pair, Point, Stance};
use crate::physics::tuning::{MARGIN, REUSE_DRIFT};
use crate::physics::{MotionRecord, Pools};

/// What was found for one pair. Its points follow it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Finding {
    pub bodies: [Slot; 2],
    /// The pair that they have already, if any.
    pub old: Slot,
    /// Those of [`Pair::BURIED`] and [`Pair::CALM`] that hold.
    pub flags: u32,
    /// [`KEPT`] if the old points still hold.
    len: u32,
    pub stance: Stance,
}

const KEPT: u32 = u32::MAX;
const FINDING_WORDS: usize = size_of::<Finding>() / size_of::<i32>();
const POINT_WORDS: usize = size_of::<Point>() / size_of::<i32>();
/// The room that one more pair may take.
pub(in crate::physics) const NOTE_WORDS: usize = FINDING_WORDS + MAX_POINTS * POINT_WORDS;

/// How far one worker has come.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// The ranks of the bodies that are left.
    pub ranks: Range<usize>,
    /// How many partners of the first of them are done.
    done: usize,
    /// How many words of notes it has written.
    written: usize,
}

impl Progress {
    pub fn new(ranks: Range<usize>) -> Self {
        Self {
            ranks,
            ..Self::default()
        }
    }

    /// Takes what it has written in `notes`: each finding, with its new points if it has any.
    pub fn take<'n>(
        &mut self,
        notes: &'n [i32],
    ) -> impl Iterator<Item = (&'n Finding, Option<&'n [Point]>)> + use<'n> {
        let mut notes = &notes[..core::mem::take(&mut self.written)];
        core::iter::from_fn(move || {
            let finding: &Finding = &bytemuck::cast_slice(notes.split_off(..FINDING_WORDS)?)[0];
            let points = match finding.len {
                KEPT => None,
                len => notes.split_off(..len as usize * POINT_WORDS),
            };
            Some((finding, points.map(bytemuck::cast_slice)))
        })
    }
}

/// What one worker writes to.
pub(super) struct Surveyor<'s> {
    pub progress: &'s mut Progress,
    pub collider: Collider<'s>,
    pub partners: &'s mut [Slot],
    pub notes: &'s mut [i32],
}

pub(super) struct Survey<'s> {
    pub kernel: &'s Kernel<'s>,
    pub pools: &'s Pools<'s>,
    pub moving: &'s [Slot],
    pub forecasts: &'s [Forecast],
    pub line: &'s Line<'s>,
    /// The levels of the kernel's grid that hold bodies which do not move.
    pub still_levels: u8,
    pub ground: bool,
    pub path: Path,
}

impl Survey<'_> {
    /// Goes on until the surveyor's bodies are done or its notes are full.
    pub fn run(
        &self,
        Surveyor {
            progress,
            mut collider,
            partners,
            notes,
        }: Surveyor<'_>,
    ) {
        // A copy, since the workers' own lie side by side in one line of the CPU's cache.
        let mut own = progress.clone();
        'bodies: while !own.ranks.is_empty() {
            let body = self.moving[self.line.index(own.ranks.start)];
            let count = self.list_partners(body, own.ranks.start, partners);
            for &other in &partners[own.done..count] {
                let Some(free) = notes[own.written..].get_mut(..NOTE_WORDS) else {
                    break 'bodies;
                };
                own.written += self.examine([body, other], &mut collider, free);
                own.done += 1;
            }
            (own.ranks.start, own.done) = (own.ranks.start + 1, 0);
        }
        *progress = own;
    }

    /// Lists all that `body` may touch, but for the moving bodies before it, and counts them.
    fn list_partners(&self, body: Slot, rank: usize, partners: &mut [Slot]) -> usize {
        let Self {
            kernel,
            pools,
            forecasts,
            ..
        } = *self;
        let (own, bounds) = (&forecasts[body as usize], kernel.body_at(body).world_box());
        let dynamic = pools.inertias[body].is_dynamic();
        let may_touch = |other: Slot| {
            own.may_meet(
                bounds,
                &forecasts[other as usize],
                kernel.body_at(other).world_box(),
            ) && (dynamic || pools.inertias[other].is_dynamic())
                && pools.may_collide(kernel, body, other)
        };
        partners[0] = GROUND;
        let first = usize::from(own.area.min[2] <= 0 && pools.meets_ground(body));
        let mut count = first;
        if self.still_levels != 0 {
            kernel.visit_bodies_of_levels(&own.area, self.still_levels, |other| {
                if !forecasts[other as usize].moves() && may_touch(other) {
                    partners[count] = other;
                    count += 1;
                }
            });
            sort_by_key(&mut partners[first..count], |other| {
                pools.motions[other].body
            });
        }
        self.line.visit_after(rank, &own.area, self.path, |index| {
            partners[count] = self.moving[index];
            count += usize::from(may_touch(self.moving[index]));
        });
        count
    }

    /// Writes what there is to note of a moving body and another, and counts its words.
    fn examine(
        &self,
        [body, other]: [Slot; 2],
        collider: &mut Collider<'_>,
        notes: &mut [i32],
    ) -> usize {
        let Self { kernel, pools, .. } = *self;
        let slot = pools
            .pairs
            .find([body, other].map(|body| pools.motions[body].body));
        let old = slot.map(|slot| &pools.pairs.table[slot]);
        let bodies = old.map_or_else(|| smaller_first(kernel, [body, other]), |pair| pair.bodies);
        let (own, others, still) = (
            &self.forecasts[body as usize],
            &self.forecasts[other as usize],
            &mut None,
        );
        let course = if others.moves() {
            &others.course
        } else {
            still.insert(own.course.beside(kernel, other))
        };
        let placement = Placement::new(if bodies[0] == body {
            [&own.course, course]
        } else {
            [course, &own.course]
        });
        let margin = own.margin_with(others);
        let slow = placement.travel < MARGIN - REUSE_DRIFT && margin < MARGIN + REUSE_DRIFT;

        let (finding, points) = notes.split_at_mut(FINDING_WORDS);
        let finding = &mut bytemuck::cast_slice_mut::<_, Finding>(finding)[0];
        (finding.bodies, finding.old, finding.len) = (bodies, slot.unwrap_or(NO_SLOT), KEPT);
        if slow && old.is_some_and(|pair| still_holds(pair, &placement)) {
            return FINDING_WORDS;
        }
        let bounds = || bodies.map(|body| kernel.body_at(body).bounds());
        if old.is_none() && other != GROUND && placement.are_apart(bounds(), margin) {
            return 0;
        }
        let search = Search {
            margin,
            // A hard blow may have driven one through the other, which leaves no contacts to tell of it.
            doubtful: slow && !old.is_some_and(|pair| pair.is(Pair::CALM))
                || bodies
                    .iter()
                    .any(|&body| pools.motions[body].is(MotionRecord::PLACED)),
            buried: old.is_some_and(|pair| pair.is(Pair::BURIED)),
            ground: self.ground,
            // What cannot be pushed has mass 0, which wraps round to the heaviest.
            first_yields: bodies
                .map(|body| pools.inertias[body].grams.wrapping_sub(1))
                .is_sorted(),
            ..Search::new(kernel, pools, bodies, &placement, self.path)
        };
        let outcome = collider.collide(&search);
        // With no points, a pair is worth keeping only to spare the next search.
        if outcome.points == 0 && !(slow && outcome.near) {
            return 0;
        }
        let old_points = slot.into_iter().flat_map(|slot| pools.pairs.points(slot));
        let len = collider.choose(&search, old_points, bytemuck::cast_slice_mut(points));
        (finding.len, finding.stance) = (len as u32, placement.stance());
        finding.flags = (u32::from(outcome.buried) * Pair::BURIED) | (u32::from(slow) * Pair::CALM);
        FINDING_WORDS + len * POINT_WORDS
    }
}

/// Whether the points of a slow pair can be used again.
#[inline]
fn still_holds(pair: &Pair, placement: &Placement<'_>) -> bool {
    // Corners on the ground are exact however far they drift, so only new ones matter.
    let exact = pair.point_count() == 0 || pair.bodies[1] == GROUND;
    let most = if exact {
        MARGIN - placement.travel
    } else {
        REUSE_DRIFT
    };
    pair.is(Pair::REUSABLE) && placement.drift(&pair.stance) < most
}
