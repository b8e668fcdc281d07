//! Going back to an earlier moment, at the cost of what has changed since.

use super::events::Events;
use super::records::BrickRecord;
use super::{BodyId, BodyRecord, Editor, Event, JointRecord, Kernel, Parts, State};
use crate::command::OutboxPosition;
use crate::store::{Entry, JournalMark};
use crate::{Error, MaterialId};

/// A moment that a world can go back to, for as long as its journal reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mark {
    journal: JournalMark,
    outbox: OutboxPosition,
}

impl Kernel<'_> {
    /// Notes this moment. A mark costs 16 bytes of journal and needs no releasing.
    pub fn mark(&mut self) -> Mark {
        Mark {
            journal: self.parts.journal.mark(),
            outbox: self.parts.outbox.position(),
        }
    }

    /// How many more bytes the journal can take before `mark` is lost, if it is not lost already.
    pub fn journal_room(&self, mark: &Mark) -> Option<u64> {
        self.parts.journal.room_before_losing(&mark.journal)
    }
}

impl Editor<'_, '_> {
    /// Goes back to `mark`, which stays good; later marks are lost. Events tell what that changed,
    /// and commands made since are dropped unless they have been cleared.
    #[doc(alias("rollback", "restore_state"))]
    pub fn restore(&mut self, mark: &Mark) -> Result<(), Error> {
        self.0.kernel.journal_room(mark).ok_or(Error::MarkLost)?;
        let start = self.0.kernel.parts.events.fill;
        self.undo_to(mark.journal.position, true);
        let Parts {
            state,
            events,
            outbox,
            ..
        } = &mut self.0.kernel.parts;
        events.resolve_numbers(start, state);
        outbox.truncate(mark.outbox);
        Ok(())
    }

    /// A failed transaction announces nothing, so a program that never rewinds does not link `announce`.
    pub(super) fn undo_to(&mut self, position: u64, announces: bool) {
        let Parts {
            state,
            journal,
            events,
            ..
        } = &mut self.0.kernel.parts;
        journal.unwind(position, |entry| {
            match (entry.pool.checked_sub(State::POOLS), &mut self.0.layer) {
                (None, _) => {
                    if announces && events.wanted() {
                        announce(state, entry, events);
                    }
                    state.undo(entry.pool, entry);
                }
                (Some(pool), Some(layer)) => layer.undo(pool, entry),
                (Some(_), None) => debug_assert!(false, "a layer's entry, but no layer"),
            }
        });
    }
}

/// Makes the events for an old value that is about to be put back.
fn announce(state: &State<'_>, entry: &Entry<'_>, events: &mut Events<'_>) {
    let by_number = |number| BodyId { number, birth: 0 };
    if state.bricks.records.owns(entry) {
        let (now, old) = (&state.bricks[entry.slot], &entry.value::<BrickRecord>());
        let brick = if now.body == 0 { old } else { now };
        events.push(&Event::BrickChanged {
            body: by_number(brick.body),
            brick: brick.coord,
        });
    } else if state.bulks.owns(entry) {
        events.push(&Event::BodyChanged {
            body: by_number(state.bodies[entry.slot].id.number),
        });
    } else if state.bodies.records.owns(entry) {
        events.push(
            &match (state.bodies[entry.slot].id, entry.value::<BodyRecord>().id) {
                (body, old) if old.number == 0 => Event::BodyGone { body },
                (now, body) if now.number == 0 => Event::BodyMade {
                    body,
                    parent: None,
                    offset: [0; 3],
                },
                (body, _) => Event::BodyChanged { body },
            },
        );
    } else if state.joints.records.owns(entry) {
        events.push(&match entry.value::<JointRecord>().id {
            old if old.number == 0 => Event::JointGone {
                joint: state.joints[entry.slot].id,
            },
            joint => Event::JointChanged { joint },
        });
    } else if state.materials.owns(entry) {
        events.push(&Event::MaterialChanged {
            material: MaterialId::from_number(entry.slot as u16),
        });
    }
}
