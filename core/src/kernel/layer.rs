//! What a layer with pools of its own, such as physics, needs of the kernel. It is not a stable
//! interface.

pub use super::grid::WorldBox;
pub use super::records::check_pose;
use super::{Apply, BodyRef, Editor, JointId, JointInfo, Kernel, Parts, State};
pub use crate::math::quotient;
use crate::store::{Arena, Entry, Journal, Slot};
pub use crate::stress::{BLOW_BRICKS, Failure, MOST_FAILURES, Support, Verdict, most_loads};
use crate::{BrickCoord, BrickMask, Limits, Pose, Voxel, VoxelBox};

/// A change of structure, told as it happens. Unlike events, these are never lost.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// A body is there, whole if it is a piece. The layer has not yet heard that its parent changed.
    BodyMade {
        /// The new body.
        body: Slot,
        /// What it broke off from, and where its grid starts in that body's. Each of its bricks
        /// came from the parent's brick at the same place plus that offset.
        parent: Option<(Slot, Voxel)>,
    },
    /// A body's kind, or its voxels in `area`, changed.
    BodyChanged {
        /// The body.
        body: Slot,
        /// In the body's grid.
        area: VoxelBox,
    },
    /// A body was put somewhere else.
    BodyMoved(Slot),
    /// A body's slot is about to be freed.
    BodyLeaving {
        /// The body.
        body: Slot,
        /// Where its last voxels were, in its grid.
        area: VoxelBox,
    },
    /// A joint was made, or an end passed to another body.
    JointChanged(Slot),
    /// A joint's slot is about to be freed.
    JointLeaving(Slot),
}

/// State that follows the kernel's and shares its journal.
pub trait Layer {
    /// Hears of a change. It may write its own pools, but not change the structure.
    fn notice(&mut self, kernel: &mut Kernel<'_>, change: Change);

    /// Puts back an old value of the pool at that position among its own.
    fn undo(&mut self, pool: u8, entry: &Entry<'_>);

    /// How many journalled pools it has.
    fn pools(&self) -> u8;

    /// Whether a body is in motion, which makes the debris budget spare it a little longer.
    fn is_moving(&self, _body: Slot) -> bool {
        false
    }
}

/// Two layers, the second optional, in the order of their carving. Pairs nest, for any number.
impl<A: Layer, B: Layer> Layer for (A, Option<B>) {
    fn notice(&mut self, kernel: &mut Kernel<'_>, change: Change) {
        self.0.notice(kernel, change);
        self.1.iter_mut().for_each(|it| it.notice(kernel, change));
    }

    fn undo(&mut self, pool: u8, entry: &Entry<'_>) {
        match (pool.checked_sub(self.0.pools()), &mut self.1) {
            (Some(pool), Some(second)) => second.undo(pool, entry),
            _ => self.0.undo(pool, entry),
        }
    }

    fn pools(&self) -> u8 {
        self.0.pools() + self.1.as_ref().map_or(0, B::pools)
    }

    fn is_moving(&self, body: Slot) -> bool {
        self.0.is_moving(body) || self.1.as_ref().is_some_and(|it| it.is_moving(body))
    }
}

#[doc(hidden)]
impl<'a> Kernel<'a> {
    pub const fn carved_bytes(limits: &Limits) -> u64 {
        Parts::bytes(limits)
    }

    /// The kernel must be the first to carve from `arena`, and its limits must have been checked.
    pub fn carve(arena: &mut Arena<'a>, limits: &Limits) -> Self {
        Self {
            parts: Parts::carve(arena, limits),
            limits: *limits,
        }
    }

    pub fn edit_with<'k>(&'k mut self, layer: &'k mut dyn Layer) -> Editor<'k, 'a> {
        let layer = Some(layer);
        Editor(Apply {
            kernel: self,
            layer,
        })
    }

    #[inline]
    pub fn journal(&mut self) -> &mut Journal<'a> {
        &mut self.parts.journal
    }

    #[inline]
    pub fn body_at(&self, slot: Slot) -> BodyRef<'_> {
        BodyRef {
            state: &self.parts.state,
            slot,
        }
    }

    pub fn joint_at(&self, slot: Slot) -> JointInfo {
        self.parts.state.joint_info(slot)
    }

    pub fn joint_slot(&self, id: JointId) -> Option<Slot> {
        let state = &self.parts.state;
        state
            .joint_slot(id.number)
            .ok()
            .filter(|&slot| state.joints[slot].id == id)
    }

    /// No body lies in a slot above this.
    pub fn highest_body_slot(&self) -> Slot {
        self.parts.state.bodies.slots().highest()
    }

    pub fn joint_numbered(&self, number: u32) -> Option<Slot> {
        self.parts.state.joint_slot(number).ok()
    }

    /// Goes through the joints' ends on `body`: each is twice its joint's slot, plus 0 or 1.
    pub fn next_joint_end(&self, body: Slot, after: Option<Slot>) -> Option<Slot> {
        let ends = &self.parts.state.ends_of_body;
        after.map_or_else(|| ends.first(body), |end| ends.next(end))
    }

    /// Sets a pose that the caller knows to be valid, and tells nobody.
    #[inline]
    pub fn move_body(&mut self, slot: Slot, pose: &Pose) {
        let Parts { state, journal, .. } = &mut self.parts;
        state.poses.write(journal, slot).pose = *pose;
        state.place(journal, slot);
    }

    /// Calls `visit` with each body whose box overlaps `area`, in no defined order.
    #[inline]
    pub fn visit_bodies(&self, area: &WorldBox, visit: impl FnMut(Slot)) {
        self.parts.state.visit_bodies(area, visit);
    }

    /// Bodies are kept in levels by their size. One bit for each level that holds others than `bodies`.
    #[inline]
    pub fn levels_with_more_than(&self, bodies: &[Slot]) -> u8 {
        self.parts.state.grid.levels_with_more_than(bodies)
    }

    /// As [`visit_bodies`](Self::visit_bodies), but it may leave out those of other `levels`.
    #[inline]
    pub fn visit_bodies_of_levels(&self, area: &WorldBox, levels: u8, visit: impl FnMut(Slot)) {
        self.parts.state.grid.visit(
            area,
            |level| levels >> level & 1 != 0,
            self.highest_body_slot(),
            visit,
        );
    }
}

impl State<'_> {
    #[inline]
    pub(crate) fn visit_bodies(&self, area: &WorldBox, visit: impl FnMut(Slot)) {
        self.grid
            .visit(area, |_| true, self.bodies.slots().highest(), visit);
    }
}

#[doc(hidden)]
impl<'k> BodyRef<'k> {
    #[inline]
    pub fn slot(&self) -> Slot {
        self.slot
    }

    #[inline]
    pub fn world_box(&self) -> &'k WorldBox {
        self.state.grid.bounds(self.slot)
    }

    /// The slots of the joints that hold it, in the order of their ids.
    pub fn joint_slots(&self) -> impl Iterator<Item = Slot> + use<'k> {
        self.state.ends_of_body.iter(self.slot).map(|end| end / 2)
    }

    /// The places in `area` where it may have a brick, in no defined order and perhaps twice. It
    /// goes through the area or through the body, whichever is smaller.
    #[inline]
    pub fn bricks_in(&self, area: &VoxelBox) -> impl Iterator<Item = BrickCoord> + use<'k> {
        let area = area.intersection(&self.bounds());
        let dense = area.bricks().len() as u64 <= 8 * u64::from(self.brick_count());
        let overlaps =
            move |coord: &BrickCoord| !VoxelBox::of_brick(*coord).intersection(&area).is_empty();
        let own = (!dense).then(|| self.bricks().map(|brick| brick.coord()).filter(overlaps));
        if dense { area } else { VoxelBox::default() }
            .bricks()
            .chain(own.into_iter().flatten())
    }

    /// The voxels at `coord` that bodies bump into.
    #[inline]
    pub fn colliding_at(&self, coord: BrickCoord) -> BrickMask {
        if self.state.census.ghost_materials == 0 {
            return self.solid_at(coord);
        }
        let groups = self.bricks_at(coord).flat_map(|brick| brick.materials());
        let colliding = groups.filter(|(material, _)| self.state.material(*material).ghost == 0);
        colliding.fold(BrickMask::EMPTY, |all, (_, voxels)| all | voxels)
    }
}
