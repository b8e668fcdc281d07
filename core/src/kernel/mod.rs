//! The world's structure: bodies, shapes, bricks, anchors and joints.

mod editor;
mod events;
mod grid;
mod id;
mod invariants;
pub mod layer;
mod leaves;
mod ray;
mod records;
mod replace;
mod reshape;
mod rewind;
mod search;
mod sections;
mod state;
mod strengths;
mod structure;
mod vicinity;
mod view;

pub use editor::Editor;
pub use events::{Event, Removal};
pub use id::{AnchorId, BodyId, JointId, ShapeId};
pub use leaves::{Leaf, Section};
pub use ray::RayHit;
pub use records::{BodyKind, BreakRules, MAX_COORDINATE};
pub use rewind::Mark;
pub use view::{BodyRef, JointEnd, JointInfo, ShapeRef, Totals};

pub(crate) use editor::Apply;
pub(crate) use id::birth_of;
pub(crate) use records::{
    AnchorRecord, BodyRecord, EndRecord, JointRecord, MaterialRecord, ShapeRecord, check_pose,
};
pub(crate) use reshape::{Need, Reshape};
pub(crate) use search::{FloodEnd, FloodLimit, Search};
pub(crate) use state::State;
pub(crate) use strengths::{StrengthRecord, UNREINFORCED};
pub(crate) use vicinity::Vicinity;

use crate::command::Outbox;
use crate::store::{Arena, Journal};
use crate::{Error, Limits};

crate::carved! {
    /// All of a kernel that lives in its buffer.
    pub(crate) struct Parts<'a>(limits: &Limits) {
        pub state: State<'a> = (limits),
        pub journal: Journal<'a> = (limits.journal_bytes),
        pub search: search::Search<'a> = (limits),
        pub stress: crate::stress::Scratch<'a> = (limits.stress_bricks),
        pub events: events::Events<'a> = (limits.events),
        pub outbox: Outbox<'a> = (limits.stream_bytes),
    }
}

/// A destructible voxel world without physics. It never allocates.
///
/// Changes go through [`edit`](Self::edit). Each leaves a few commands in
/// [`commands`](Self::commands), from which a replica gets the same structure.
///
/// ```
/// use rubblestep_core::*;
///
/// const LIMITS: Limits = Limits::new(32, 8);
/// let (mut ours, mut theirs) = ([0; LIMITS.bytes()], [0; LIMITS.bytes()]);
/// let mut host = Kernel::new(&LIMITS, &mut ours)?;
/// let mut replica = Kernel::new(&LIMITS, &mut theirs)?;
///
/// let stone = MaterialId::new(0, 1);
/// let post = host.edit().spawn(&BodyDef::new(BodyKind::Static), &Block::new([2, 2, 30], stone))?;
/// host.edit().add_anchor(post, VoxelBox { min: [0, 0, 0], max: [2, 2, 1] })?;
/// let report = host.edit().hit(&Hit::sphere(Vec3::from_ints(1, 1, 10), Fx::from_int(3)))?;
/// assert_eq!(report.pieces, 1);
///
/// replica.edit().apply(host.commands())?;
/// host.clear_commands();
/// assert_eq!(replica.hash(), host.hash());
/// # Ok::<(), Error>(())
/// ```
pub struct Kernel<'a> {
    pub(crate) parts: Parts<'a>,
    limits: Limits,
}

impl<'a> Kernel<'a> {
    /// An empty world in `buffer`, which must hold [`Limits::bytes`].
    pub fn new(limits: &Limits, buffer: &'a mut [u8]) -> Result<Self, Error> {
        limits.check()?;
        Ok(Self::carve(
            &mut Arena::lent(buffer, Parts::bytes(limits))?,
            limits,
        ))
    }

    /// An empty world that owns its memory. It allocates here and never again.
    #[cfg(feature = "alloc")]
    pub fn owned(limits: &Limits) -> Result<Self, Error> {
        limits.check()?;
        let arena = &mut Arena::heap();
        let kernel = Self::carve(arena, limits);
        arena.check().map(|()| kernel)
    }

    /// The limits that it was made with.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The way to change it.
    pub fn edit(&mut self) -> Editor<'_, 'a> {
        Editor(Apply {
            kernel: self,
            layer: None,
        })
    }

    /// The encoded commands of every change since [`clear_commands`](Self::clear_commands): whole
    /// transactions, ready for a replica's [`Editor::apply`].
    pub fn commands(&self) -> &[u8] {
        self.parts.outbox.pending()
    }

    /// How many commands [`commands`](Self::commands) holds.
    pub fn command_count(&self) -> u32 {
        self.parts.outbox.pending_count()
    }

    /// Empties [`commands`](Self::commands), once they are sent.
    pub fn clear_commands(&mut self) {
        self.parts.outbox.clear();
    }

    /// Turns the keeping of commands off or on: off while building a level that replicas load for
    /// themselves, say.
    pub fn keep_commands(&mut self, keep: bool) {
        self.parts.outbox.paused = !keep;
    }

    /// The oldest event that has not been polled.
    #[inline]
    pub fn poll_event(&mut self) -> Option<Event> {
        self.parts.events.poll()
    }
}

impl core::fmt::Debug for Kernel<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_struct("Kernel")
            .field("totals", &self.totals())
            .finish_non_exhaustive()
    }
}
