//! The handle through which a world changes, and the transactions that it makes.

use core::ops::Deref;

use super::events::Fill;
use super::layer::{Change, Layer};
use super::{Kernel, State};
use crate::command::{Command, OutboxPosition};
use crate::{Error, Resource};

/// Changes a world. Each method is one transaction: it happens whole and leaves its commands for
/// replicas, or it fails and leaves no trace.
pub struct Editor<'k, 'a> {
    pub(crate) kernel: &'k mut Kernel<'a>,
    pub(crate) layer: Option<&'k mut dyn Layer>,
}

struct Savepoint {
    journal: u64,
    events: Fill,
    outbox: OutboxPosition,
}

impl<'a> Editor<'_, 'a> {
    pub(crate) fn state(&self) -> &State<'a> {
        &self.kernel.parts.state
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
        let parts = &self.kernel.parts;
        let (journal, events) = (parts.journal.position(), parts.events.fill);
        Savepoint {
            journal,
            events,
            outbox: parts.outbox.position(),
        }
    }

    fn end(&mut self, start: &Savepoint, failure: Option<Error>) -> Result<(), Error> {
        let parts = &mut self.kernel.parts;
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
        self.undo_to(start.journal);
        self.kernel.parts.events.fill = start.events;
        Err(error)
    }

    pub(crate) fn notify(&mut self, change: Change) {
        if let Some(layer) = &mut self.layer {
            layer.notice(self.kernel, change);
        }
    }
}

impl<'a> Deref for Editor<'_, 'a> {
    type Target = Kernel<'a>;

    fn deref(&self) -> &Kernel<'a> {
        self.kernel
    }
}

impl core::fmt::Debug for Editor<'_, '_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.debug_tuple("Editor").field(&self.kernel).finish()
    }
}
