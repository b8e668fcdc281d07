//! What the narrow phase does for one pair of bodies.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{NO_SLOT, Slot};
use rubblestep_core::{BodyKind, Kernel};

use crate::physics::MotionRecord;
use crate::physics::broad_phase::Proxy;
use crate::physics::collide::{CollideQuery, Collider, Placement};
use crate::physics::manifold::{MAX_POINTS, ManifoldPoint, RelativePose};
use crate::physics::pairs::{GROUND, Pair};
use crate::physics::step::{StepContext, StepView};
use crate::physics::tuning::{MARGIN, REUSE_DRIFT};

/// In place of a count of points: the old ones still hold.
const KEPT: u32 = u32::MAX;
const FOUND_FLAGS: u32 = Pair::BURIED | Pair::CHECKED | Pair::IMPACT | Pair::BOUNCY;
pub(in crate::physics) const UPDATE_WORDS: usize = size_of::<ManifoldUpdate>() / size_of::<i32>();

/// What a worker found for one pair.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ManifoldUpdate {
    bodies: [Slot; 2],
    /// The pair that they have already, if any.
    old: Slot,
    /// Those of [`FOUND_FLAGS`] that hold.
    flags: u32,
    len: u32,
    relative_pose: RelativePose,
    points: [ManifoldPoint; MAX_POINTS],
}

impl ManifoldUpdate {
    /// Collides an awake body with another, and says whether they are worth keeping as a pair.
    pub fn find(
        &mut self,
        view: StepView<'_>,
        proxies: &[Proxy],
        [body, other]: [Slot; 2],
        collider: &mut Collider<'_>,
    ) -> bool {
        let StepView { kernel, pools, .. } = view;
        let numbers = [body, other].map(|body| pools.motions[body].body);
        let slot = pools.pairs.find(numbers);
        let old = slot.map(|slot| &pools.pairs.table[slot]);
        let bodies = old.map_or_else(|| smaller_first(kernel, [body, other]), |pair| pair.bodies);
        let (own, others, still) = (&proxies[body as usize], &proxies[other as usize], &mut None);
        let swept = match others.moves() {
            true => &others.swept,
            false => still.insert(own.swept.beside(kernel, other)),
        };
        let placement =
            Placement::new(bodies.map(|it| if it == body { &own.swept } else { swept }));
        let margin = own.margin_with(others);
        let slow = placement.travel < MARGIN - REUSE_DRIFT && margin < MARGIN + REUSE_DRIFT;

        (self.bodies, self.old, self.len) = (bodies, slot.unwrap_or(NO_SLOT), KEPT);
        let impact = view.time.impact_travel;
        if slow && old.is_some_and(|pair| still_holds(pair, &placement, impact)) {
            return true;
        }
        let bounds = || bodies.map(|body| kernel.body_at(body).bounds());
        if old.is_none() && other != GROUND && placement.are_apart(bounds(), margin) {
            return false;
        }
        let placed = |&body: &Slot| pools.motions[body].is(MotionRecord::PLACED);
        // What cannot be pushed has mass 0, which wraps round to the heaviest.
        let masses = bodies.map(|body| pools.inertias[body].grams.wrapping_sub(1));
        let query = CollideQuery {
            margin,
            // A hard impact may have driven one body so deep into the other that no surfaces meet.
            doubtful: slow && !old.is_some_and(|pair| pair.is(Pair::CHECKED))
                || bodies.iter().any(placed),
            buried: old.is_some_and(|pair| pair.is(Pair::BURIED)),
            ground: pools.settings[0].settings().ground,
            first_yields: masses.is_sorted(),
            ..CollideQuery::new(view, bodies, &placement)
        };
        let result = collider.collide(&query);
        // With no points, a pair is worth keeping only to spare the next search.
        if result.points == 0 && !(slow && result.near) {
            return false;
        }
        let old_points = slot.into_iter().flat_map(|slot| pools.pairs.points(slot));
        self.len = collider.choose(&query, old_points, &mut self.points) as u32;
        self.relative_pose = placement.relative_pose();
        let bouncy = self.points[..self.len as usize]
            .iter()
            .any(|it| it.contact.surface >> 16 != 0);
        self.flags = (u32::from(result.buried) * Pair::BURIED)
            | (u32::from(slow) * Pair::CHECKED)
            | (u32::from(collider.hardest_approach() > impact) * Pair::IMPACT)
            | (u32::from(bouncy) * Pair::BOUNCY);
        true
    }

    /// Gives the pair its new points, and gives its slot unless there was no room for it.
    #[inline]
    pub fn apply(&self, step: &mut StepContext<'_, '_, '_>) -> Option<Slot> {
        let (old, bodies) = ((self.old != NO_SLOT).then_some(self.old), self.bodies);
        if self.len == KEPT {
            return old;
        }
        let (pools, points) = (&mut *step.pools, &self.points[..self.len as usize]);
        let slot = old.or_else(|| {
            let ends = (bodies.map(|body| pools.motions[body].body), bodies);
            // By its kind, since a body that is held outside a focus has no mass for now.
            let is_dynamic = |body| step.kernel.body_at(body).kind() == BodyKind::Dynamic;
            let dynamic = bodies.map(|body| body != GROUND && is_dynamic(body));
            pools.pairs.insert(step.kernel.journal(), ends, dynamic)
        });
        step.report.contacts_full |= slot.is_none() && !points.is_empty();
        let pair = pools.pairs.set_points(step.kernel.journal(), slot?, points);
        let whole = pair.point_count() == points.len();
        step.report.contacts_full |= !whole;
        pair.relative_pose = self.relative_pose;
        pair.set(FOUND_FLAGS, false);
        pair.set(self.flags, true);
        pair.set(Pair::REUSABLE, whole);
        if points.is_empty() && pair.is(Pair::TOUCHING) {
            pair.set(Pair::TOUCHING, false);
            step.events.ended(step.kernel, bodies);
        }
        slot
    }
}

/// The search for contacts goes through the first body brick by brick, so that is the smaller.
pub(in crate::physics) fn smaller_first(kernel: &Kernel<'_>, [one, other]: [Slot; 2]) -> [Slot; 2] {
    let size = |body| {
        (
            kernel.body_at(body).brick_count(),
            kernel.body_at(body).id().number,
        )
    };
    if other == GROUND || size(one) < size(other) {
        [one, other]
    } else {
        [other, one]
    }
}

/// Whether the points of a slow pair can be used again. A pair that travels farther than `impact`
/// in this tick may be striking, and needs new ones.
#[inline]
fn still_holds(pair: &Pair, placement: &Placement<'_>, impact: i64) -> bool {
    // Corners on the ground are exact however far they drift, so only new ones matter.
    let exact = pair.point_count() == 0 || pair.bodies[1] == GROUND;
    let most = if exact {
        MARGIN - placement.travel
    } else {
        REUSE_DRIFT
    };
    let calm = pair.point_count() == 0
        || placement.travel <= impact && !pair.is(Pair::IMPACT) && pair.is(Pair::CHECKED);
    calm && pair.is(Pair::REUSABLE) && placement.drift(&pair.relative_pose) < most
}
