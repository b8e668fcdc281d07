//! Emptying a world and filling it again, as a snapshot does.

use rubblestep_core::file::FileError;
use rubblestep_core::layer::{Change, Layer};
use rubblestep_core::store::SectionHash;
use rubblestep_core::{Error, Kernel, Leaf, Leaves, Limits, Mark, Random, Section};

use super::World;
use crate::physics::{ClockRecord, Pools, Settings, SettingsRecord};

impl World<'_> {
    /// Counts a tick in which physics does nothing.
    pub fn skip_tick(&mut self) {
        self.physics.events.clear();
        self.physics
            .pools
            .clock
            .write(self.kernel.journal(), 0)
            .tick += 1;
    }
}

impl Leaves for World<'_> {
    type Mark = Mark;

    fn holds(&self, section: Section) -> bool {
        self.kernel.holds(section) || Pools::SECTIONS.contains(&section)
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
        self.physics.events.clear();
        let (pools, journal) = (&mut self.physics.pools, self.kernel.journal());
        *pools.settings.write(journal, 0) = SettingsRecord::new(&Settings::DEFAULT);
        *pools.clock.write(journal, 0) = ClockRecord {
            tick: 0,
            random: Random::new(0),
        };
    }

    /// Until their poses come, all bodies lie at the origin. Physics would take time in the square
    /// of their number to follow that, so it hears of them only when the kernel is whole.
    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        if self.kernel.holds(leaf.section) {
            self.kernel.insert(leaf)
        } else {
            self.load_leaf(leaf)
        }
    }

    fn end_section(&mut self, section: Section) -> Result<(), Error> {
        if section == Section::POSES {
            for body in 1..=self.kernel.highest_body_slot() {
                if self.kernel.body_at(body).id().number != 0 {
                    self.physics
                        .notice(&mut self.kernel, Change::BodyMade { body, parent: None });
                }
            }
        }
        Ok(())
    }

    fn mark(&mut self) -> Mark {
        World::mark(self)
    }

    fn restore(&mut self, mark: &Mark) -> Result<(), Error> {
        self.edit().restore(mark)
    }

    fn section_hash(&mut self, section: Section) -> u64 {
        self.section_hashes(section).map_or(0, SectionHash::total)
    }

    fn kernel(&self) -> Option<&Kernel<'_>> {
        Some(&self.kernel)
    }

    fn needs(&self) -> Option<Limits> {
        let mut needs = self.kernel.least_limits();
        (needs.pairs, needs.contacts) = self.physics.pools.pairs.used();
        needs.stress_bricks = self.settings().collapse.into();
        Some(needs)
    }
}
