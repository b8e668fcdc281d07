//! Merges slices into ever larger free bodies, and gives the cut that holds each.
//!
//! In a static body the slices are taken by their distance from the anchors, farthest first. Where
//! the distances from two supports meet, the two sides are not merged: each half of a span is a
//! cantilever, which has the moment of a simply supported beam.
//!
//! A moving body is swept from each end as far as its middle. It is in balance under its loads and
//! its own inertia, so these cuts are exact.

use super::Subject;
use super::loading::{Acceleration, GridLoad, Wrench, quotient, times_mass};
use super::section::{PlaneSums, Rectangle, Rim, Section, Stress, rectangle};
use super::slices::{NONE, Patch, Slice, Slices};
use super::window::{Place, Window};
use crate::kernel::UNREINFORCED;
use crate::store::sort_by_key;
use crate::voxel::layers::{in_plane, in_space, plane_axes};
use crate::{Face, Fx, MAX_SIDE, Vec3};

/// The rim of one free body.
pub(super) struct Cut<'c> {
    /// The side of the free body on which it lies.
    pub support: Face,
    /// The slice that the free body is now merged into, and the free body's own sums.
    pub root: u32,
    pub free: Slice,
    pub faces: u32,
    pub bounds: Rectangle,
    pub section: Section,
    /// How many times its materials' strength it has.
    pub reinforcement: Fx,
    /// Above 0 if the supporting side is the stronger, and below if the free side is.
    pub support_excess: i64,
    members: core::ops::Range<usize>,
    slices: &'c Slices<'c>,
    window: &'c Window<'c>,
}

impl Cut<'_> {
    /// The patches of the free body that lie along it, with their stress before reinforcement.
    pub fn stresses(&self) -> impl Iterator<Item = (&Patch, &Place, Stress)> {
        let members = self.slices.order[self.members.clone()].iter();
        members
            .flat_map(|&slice| self.slices.patches_of(slice))
            .filter_map(|patch| {
                let patch = &self.slices.patches[patch];
                let place = &self.window[patch.place];
                let [low, high] = rectangle(
                    patch.mask,
                    in_plane(place.coord.origin(), self.support.axis()),
                );
                let area = [
                    [0, 1].map(|n| low[n].max(self.bounds[0][n])),
                    [0, 1].map(|n| high[n].min(self.bounds[1][n])),
                ];
                (0..2)
                    .all(|n| area[0][n] < area[1][n])
                    .then(|| (patch, place, self.section.stress_in(&area)))
            })
    }

    /// No stress along it is higher than this. It is far quicker than going through them.
    pub fn upper_bound(&self) -> Fx {
        self.section.stress_in(&self.bounds).ratio
    }

    /// The highest stress before reinforcement, and the slice that has it.
    pub fn worst(&self) -> Option<(Stress, &Slice)> {
        let (patch, _, stress) = self.stresses().max_by_key(|(.., stress)| stress.ratio)?;
        Some((stress, &self.slices.list[patch.slice as usize]))
    }

    /// What the free body that `slice` stood for has since been merged into.
    pub fn root_of(&self, mut slice: u32) -> u32 {
        while slice != self.root && self.slices.list[slice as usize].parent != slice {
            slice = self.slices.list[slice as usize].parent;
        }
        slice
    }
}

pub(super) struct Sweep<'s> {
    pub subject: Subject<'s>,
    pub loads: &'s [GridLoad],
    pub acceleration: &'s Acceleration,
    pub window: &'s Window<'s>,
    pub axis: usize,
}

/// Hears of each cut, and says what its patches need.
type Visitor<'v> = dyn FnMut(&Cut<'_>) -> u32 + 'v;

impl Sweep<'_> {
    pub fn run(&self, slices: &mut Slices<'_>, visit: &mut dyn FnMut(&Cut<'_>)) {
        let visit = &mut |cut: &Cut<'_>| {
            visit(cut);
            0
        };
        if self.subject.is_static {
            self.order_from_anchors(slices);
            return self.merge_all(slices, visit);
        }
        for hangs in [false, true] {
            order_by_layer(slices, hangs);
            self.merge_all(slices, visit);
        }
    }

    /// Notes in the patches of each cut of a static body its stress over its strength, times `scale`.
    pub fn note_needs(&self, slices: &mut Slices<'_>, scale: Fx) {
        self.order_from_anchors(slices);
        self.merge_all(slices, &mut |cut| {
            let is_enough = (cut.upper_bound() * scale).ceil_int() as u32 <= UNREINFORCED;
            let worst = if is_enough { None } else { cut.worst() };
            worst.map_or(0, |(stress, _)| (stress.ratio * scale).ceil_int() as u32)
        });
    }

    /// A breadth-first search. Slices that it does not reach float, and bear nothing.
    fn order_from_anchors(&self, slices: &mut Slices<'_>) {
        slices.order.truncate(0);
        for slice in 0..slices.list.len() {
            if slices.list[slice].level == 0 {
                slices.order.push(slice as u32);
            }
        }
        let mut next = 0;
        while let Some(&slice) = slices
            .order
            .get(next)
            .filter(|_| slices.order.len() < slices.list.len())
        {
            let level = slices.list[slice as usize].level + 1;
            for is_up in [true, false] {
                slices.visit_bonds(
                    self.window,
                    slice,
                    Face::new(self.axis, is_up),
                    |slices, _, other| {
                        let reached = &mut slices.list[other.slice as usize];
                        if reached.level == NONE {
                            (reached.level, reached.hangs) = (level, (!is_up).into());
                            slices.order.push(other.slice);
                        }
                    },
                );
            }
            next += 1;
        }
    }

    fn merge_all(&self, slices: &mut Slices<'_>, visit: &mut Visitor<'_>) {
        for (own, slice) in (0..).zip(&mut *slices.list) {
            (
                slice.wrench,
                slice.grams,
                slice.voxels,
                slice.depth,
                slice.parent,
            ) = (Wrench::default(), 0, 0, 0, own);
        }
        for load in self.loads {
            if let Some(slice) = slices.slice_at(self.window, load.voxel, self.axis) {
                slices.list[slice as usize].wrench.add(&load.wrench);
            }
        }
        let mut end = slices.order.len();
        while let Some(level) = end
            .checked_sub(1)
            .map(|last| level_at(slices, last))
            .filter(|&level| level > 0)
        {
            let start = (0..end)
                .rfind(|&at| level_at(slices, at) != level)
                .map_or(0, |at| at + 1);
            self.merge_level(slices, start..end, visit);
            end = start;
        }
    }

    fn merge_level(
        &self,
        slices: &mut Slices<'_>,
        level: core::ops::Range<usize>,
        visit: &mut Visitor<'_>,
    ) {
        for at in level.clone() {
            let (slice, root) = (slices.order[at], slices.root(slices.order[at]));
            slices.list[slice as usize].parent = root;
            self.add_weight(slices, slice, root);
        }
        let Slices { list, order, .. } = slices;
        sort_by_key(&mut order[level.clone()], |slice| {
            (list[slice as usize].parent, slice)
        });
        let mut start = level.start;
        while start < level.end {
            let parent = |at: usize| slices.list[slices.order[at] as usize].parent;
            let end = (start..level.end)
                .find(|&at| parent(at) != parent(start))
                .unwrap_or(level.end);
            self.merge_free_body(slices, start..end, visit);
            start = end;
        }
    }

    /// Whether a free body is so much of a moving one that the sweep from the other end covers it.
    fn is_past_middle(&self, free: &Slice) -> bool {
        let all = self.subject.state.bulks[self.subject.slot].sums.grams();
        !self.subject.is_static && free.grams > all / 2 + all / 16
    }

    /// Adds the mass of `slice`, and what acts on that, to the free body `root`.
    fn add_weight(&self, slices: &mut Slices<'_>, slice: u32, root: u32) {
        if *self.acceleration == Acceleration::default()
            || self.is_past_middle(&slices.list[root as usize])
        {
            return;
        }
        let (mut mass, axis) = (PlaneSums::default(), self.axis);
        for patch in slices.patches_of(slice).map(|patch| &slices.patches[patch]) {
            mass.add(
                patch.mask,
                in_plane(self.window[patch.place].coord.origin(), axis),
                patch.density,
            );
        }
        let (centre, [uu, vv, uv]) = mass.shape();
        let along = Fx::from_int(slices.list[slice as usize].layer.into()) + Fx::HALF;
        let centre = Vec3::from_array(in_space(along, centre, axis));
        let force = times_mass(self.acceleration.at(centre), mass.weight);
        let mut moment = centre.cross(force);
        if !self.subject.is_static {
            // The acceleration differs across the slice, which turns it about its own centre.
            let [by_u, by_v] = plane_axes(axis).map(|other| self.acceleration.slopes[other]);
            let arm = |u, v| Vec3::from_array(in_space(Fx::ZERO, [u, v], axis));
            moment += times_mass(
                arm(uu, uv).cross(by_u) + arm(uv, vv).cross(by_v),
                mass.weight,
            );
        }
        let free = &mut slices.list[root as usize];
        free.wrench.add(&Wrench { force, moment });
        (free.grams, free.voxels) = (
            free.grams + mass.weight as u64,
            free.voxels + u64::from(mass.voxels),
        );
    }

    /// Merges the free body whose nearest slices are `members` into its supports, and judges its rim.
    fn merge_free_body(
        &self,
        slices: &mut Slices<'_>,
        members: core::ops::Range<usize>,
        visit: &mut Visitor<'_>,
    ) {
        let root = slices.list[slices.order[members.start] as usize].parent;
        slices.list[root as usize].depth += 1;
        let free = slices.list[root as usize];
        let mut can_fail = free.wrench != Wrench::default() && !self.is_past_middle(&free);
        let (mut rim, mut reinforcement, mut support_excess) = (Rim::default(), 0, 0);
        for at in members.clone() {
            let slice = slices.order[at];
            let Slice { layer, hangs, .. } = slices.list[slice as usize];
            let mut merged = NONE;
            slices.visit_bonds(
                self.window,
                slice,
                Face::new(self.axis, hangs != 0),
                |slices, own, other| {
                    if slices.list[other.slice as usize].level != free.level - 1 {
                        return;
                    }
                    if core::mem::replace(&mut merged, other.slice) != other.slice {
                        slices.merge(root, other.slice);
                    }
                    can_fail &= own.unbreakable == 0 || other.unbreakable == 0;
                    if can_fail {
                        let [ours, theirs] = [own, other].map(|it| {
                            if it.breakable == 0 {
                                [u32::MAX; 2]
                            } else {
                                it.strength
                            }
                        });
                        let (place, mask) = (&self.window[own.place], own.mask & other.mask);
                        rim.add(
                            mask,
                            in_plane(place.coord.origin(), self.axis),
                            layer + hangs,
                            [0, 1].map(|n| ours[n].min(theirs[n])),
                        );
                        let (faces, sum) = (i64::from(mask.count_ones()), |it: [u32; 2]| {
                            i64::from(it[0]) + i64::from(it[1])
                        });
                        reinforcement += faces * i64::from(place.reinforcement);
                        support_excess += faces * (sum(theirs) - sum(ours));
                    }
                },
            );
        }
        if !can_fail || rim.faces.voxels == 0 {
            return;
        }
        let support = Face::new(self.axis, free.hangs != 0);
        let need = visit(&Cut {
            support,
            root: slices.root(root),
            free,
            faces: rim.faces.voxels,
            bounds: rim.bounds,
            section: Section::new(&rim, support, &free.wrench),
            reinforcement: quotient(
                i128::from(reinforcement) << 32,
                i128::from(rim.faces.voxels) * i128::from(UNREINFORCED),
            ),
            support_excess,
            members: members.clone(),
            slices,
            window: self.window,
        });
        for at in members.filter(|_| need > UNREINFORCED) {
            slices.set_need(slices.order[at], need);
        }
    }
}

fn level_at(slices: &Slices<'_>, at: usize) -> u32 {
    slices.list[slices.order[at] as usize].level
}

/// Orders all slices as if the body were held at its lowest layer, or at its highest if it `hangs`.
fn order_by_layer(slices: &mut Slices<'_>, hangs: bool) {
    let Slices { list, order, .. } = slices;
    order.truncate(0);
    for (index, slice) in (0..).zip(&mut **list) {
        slice.level = u32::from(if hangs {
            MAX_SIDE - slice.layer
        } else {
            slice.layer + 1
        });
        slice.hangs = hangs.into();
        order.push(index);
    }
    sort_by_key(order, |slice| (list[slice as usize].level, slice));
}
