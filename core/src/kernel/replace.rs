//! Emptying a kernel and filling it again, as a snapshot does.

use bytemuck::Zeroable;

use super::records::Counters;
use super::{Editor, Kernel, Leaf, Mark, MaterialRecord, Parts, Section};
use crate::file::FileError;
use crate::store::SectionHash;
use crate::{Error, Leaves, Limits, MaterialId};

impl Editor<'_, '_> {
    /// Empties the kernel through the journal, so that a mark can undo it. It makes no command,
    /// and the only event left is [`Overflow`](crate::Event::Overflow).
    #[doc(hidden)]
    pub fn clear_all(&mut self) {
        self.0.kernel.parts.events.replace_with_overflow();
        let paused = core::mem::replace(&mut self.0.kernel.parts.outbox.paused, true);
        for slot in (1..=self.highest_body_slot()).rev() {
            let body = self.body_at(slot).id();
            let removed = body.number == 0 || self.remove_body(body).is_ok();
            debug_assert!(removed, "removing a body needs no room");
        }
        let parts = &mut self.0.kernel.parts;
        parts.outbox.paused = paused;
        for number in 1..=parts.state.materials.capacity() {
            if parts.state.materials[number].density != 0 {
                // Only an index of 0 is refused, and no such material was ever defined.
                parts
                    .set_material(
                        MaterialId::from_number(number as u16),
                        MaterialRecord::zeroed(),
                    )
                    .ok();
            }
        }
        let Parts { state, journal, .. } = parts;
        *state.counters.write(journal, 0) = Counters::default();
        *state.rules.write(journal, 0) = [0; 3];
        state.strengths.remove_body(journal, 0);
    }
}

impl Kernel<'_> {
    /// The lowest limits that hold it as it is now, with no room for a hit, an event or a rewind.
    pub fn least_limits(&self) -> Limits {
        let (totals, state) = (self.totals(), &self.parts.state);
        let used = |&number: &u32| {
            state.materials[number].density != 0
                || state.voxels_of_material[number] != 0
                || state.strengths.table.find(number.into()).is_some()
        };
        Limits {
            bodies: totals.bodies,
            shapes: totals.shapes,
            bricks: totals.bricks,
            mixed_bricks: totals.mixed_bricks,
            materials: (1..=state.materials.capacity()).rfind(used).unwrap_or(0),
            joints: totals.joints,
            anchors: totals.anchors,
            strengths: state.strengths.table.slots().used(),
            ..Limits::NOTHING
        }
    }
}

impl Leaves for Kernel<'_> {
    type Mark = Mark;

    fn holds(&self, section: Section) -> bool {
        Section::KERNEL.contains(&section)
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        self.visit_leaves(section, visit)
    }

    fn clear(&mut self) {
        self.edit().clear_all();
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        self.edit().load_leaf(leaf)
    }

    fn mark(&mut self) -> Mark {
        Kernel::mark(self)
    }

    fn restore(&mut self, mark: &Mark) -> Result<(), Error> {
        self.edit().restore(mark)
    }

    fn section_hash(&mut self, section: Section) -> u64 {
        self.section_hashes(section).map_or(0, SectionHash::total)
    }

    fn kernel(&self) -> Option<&Kernel<'_>> {
        Some(self)
    }
}
