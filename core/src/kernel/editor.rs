//! The handle through which a world changes, and the transactions that it makes.

use core::ops::Deref;

use super::events::QueuePosition;
use super::layer::{Change, Layer};
use super::{Kernel, Leaf, Parts, Search, State};
use crate::command::{Command, OutboxPosition, Planned, StressCommand};
use crate::plan::normalised;
use crate::store::Slot;
use crate::{BodyId, BreakRules, Brick, BrickCoord, Error, Pose, Resource};

/// Changes a world. Each method is one transaction: it happens whole and leaves its commands for
/// replicas, or it fails and leaves no trace.
pub struct Editor<'k, 'a>(pub(super) Apply<'k, 'a>);

/// The right to write structure. An [`Editor`] keeps its own private, so the code that plans edits
/// can change structure only by issuing commands.
pub(crate) struct Apply<'k, 'a> {
    pub kernel: &'k mut Kernel<'a>,
    pub layer: Option<&'k mut dyn Layer>,
}

impl<'a> Apply<'_, 'a> {
    pub fn state(&self) -> &State<'a> {
        &self.kernel.parts.state
    }

    pub fn notify(&mut self, change: Change) {
        if let Some(layer) = &mut self.layer {
            layer.notice(self.kernel, change);
        }
    }
}

struct Savepoint {
    journal: u64,
    events: QueuePosition,
    outbox: OutboxPosition,
}

impl<'a> Editor<'_, 'a> {
    /// Carries out whole transactions from another world's [`commands`](crate::Kernel::commands).
    /// Any bytes are safe: if one command is refused, none of them has happened.
    pub fn apply(&mut self, stream: &[u8]) -> Result<(), Error> {
        let (mut rest, mut closed) = (stream, true);
        while !rest.is_empty() {
            closed = matches!(Command::decode(&mut rest)?, Command::End);
        }
        if !closed {
            return Err(Error::Malformed);
        }
        self.transact(|editor| {
            let mut rest = stream;
            while !rest.is_empty() {
                editor
                    .0
                    .execute(&Command::decode(&mut rest)?, Planned::Elsewhere)?;
            }
            Ok(())
        })
    }

    /// The same, and keeps them among this world's own commands, to be recorded or passed on.
    #[doc(hidden)]
    pub fn relay(&mut self, stream: &[u8]) -> Result<(), Error> {
        let room = self.0.kernel.parts.outbox.room();
        if room.is_some_and(|room| room < stream.len()) {
            return Err(Error::Full(Resource::StreamBytes));
        }
        self.apply(stream)?;
        let mut rest = stream;
        while !rest.is_empty() {
            self.0
                .kernel
                .parts
                .outbox
                .push(&Command::decode(&mut rest)?);
        }
        Ok(())
    }

    /// Puts a body somewhere else. Poses are not structure, so this makes no command.
    pub fn set_pose(&mut self, body: BodyId, pose: &Pose) -> Result<(), Error> {
        let slot = self.state().checked_body(body)?;
        self.0.kernel.move_body(slot, &normalised(pose)?);
        self.0.notify(Change::BodyMoved(slot));
        Ok(())
    }

    /// Sets how later hits deal with what comes loose. This makes no command.
    pub fn set_break_rules(&mut self, rules: &BreakRules) {
        let Parts { state, journal, .. } = &mut self.0.kernel.parts;
        *state.rules.write(journal, 0) = rules.to_stored();
    }

    /// Adds a leaf that [`visit_leaves`](Kernel::visit_leaves) gave out, after checking it.
    /// Sections must come in the order of their tags. This makes no command.
    pub fn load_leaf(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        self.transact(|editor| State::load_leaf(&mut editor.0, leaf))
    }

    pub(crate) fn state(&self) -> &State<'a> {
        self.0.state()
    }

    pub(crate) fn is_moving(&self, body: Slot) -> bool {
        self.0.layer.as_ref().is_some_and(|it| it.is_moving(body))
    }

    /// The scratch space of stress, with that of the search and the state that they read.
    pub(crate) fn stress(
        &mut self,
    ) -> (&mut crate::stress::Scratch<'a>, &mut Search<'a>, &State<'a>) {
        let parts = &mut self.0.kernel.parts;
        (&mut parts.stress, &mut parts.search, &parts.state)
    }

    pub(crate) fn tell_of_creak(&mut self, body: BodyId, voxel: crate::Voxel, ratio: crate::Fx) {
        self.0.kernel.parts.events.push_creak(body, voxel, ratio);
    }

    /// The scratch space of the search for loose parts, and the state that it reads.
    pub(crate) fn search(&mut self) -> (&mut Search<'a>, &State<'a>) {
        let parts = &mut self.0.kernel.parts;
        (&mut parts.search, &parts.state)
    }

    #[cfg_attr(target_os = "none", inline(always))]
    pub(crate) fn issue(&mut self, command: &Command<'_>) -> Result<(), Error> {
        self.0.issue(command)
    }

    pub(crate) fn issue_stress(&mut self, command: &StressCommand) -> Result<(), Error> {
        self.0.issue_stress(command)
    }

    /// Issues a `Write` whose brick is at hand: decoding it would put a second brick on the stack.
    pub(crate) fn issue_write(
        &mut self,
        shape: Slot,
        coord: BrickCoord,
        brick: &Brick,
    ) -> Result<(), Error> {
        self.0.lay_brick(shape, coord, brick)?;
        self.0.keep_write(shape, &brick.placed(coord, 0));
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn transact<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let start = self.begin();
        let result = work(self);
        self.end(&start, result.as_ref().err().copied())?;
        result
    }

    fn begin(&mut self) -> Savepoint {
        let parts = &self.0.kernel.parts;
        let (journal, events) = (parts.journal.position(), parts.events.fill);
        Savepoint {
            journal,
            events,
            outbox: parts.outbox.position(),
        }
    }

    fn end(&mut self, start: &Savepoint, failure: Option<Error>) -> Result<(), Error> {
        let parts = &mut self.0.kernel.parts;
        parts.events.newborn = 0;
        if parts.outbox.position() != start.outbox {
            parts.outbox.push(&Command::End);
        }
        let overflowed = core::mem::take(&mut parts.outbox.overflowed);
        let Some(error) = failure.or(overflowed.then_some(Error::Full(Resource::StreamBytes)))
        else {
            return Ok(());
        };
        parts.outbox.truncate(start.outbox);
        if !parts.journal.reaches(start.journal) {
            return Err(Error::Irreversible);
        }
        self.undo_to(start.journal, false);
        self.0.kernel.parts.events.fill = start.events;
        Err(error)
    }
}

impl<'a> Deref for Editor<'_, 'a> {
    type Target = Kernel<'a>;

    fn deref(&self) -> &Kernel<'a> {
        self.0.kernel
    }
}

impl core::fmt::Debug for Editor<'_, '_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_tuple("Editor")
            .field(&self.0.kernel)
            .finish()
    }
}
