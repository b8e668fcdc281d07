//! The state of physics as leaves.

use rubblestep_core::store::{Keyed, LeafReader, LeafWriter, SectionHash, Slot};
use rubblestep_core::{Error, Kernel, Leaf, Resource, Section};

use super::joint::JointCache;
use super::pairs::{GROUND, Pairs};
use super::{Clock, JointRecord, MotionRecord, Pools, SettingsRecord};

/// The sections of physics. A leaf refers only to leaves of sections before its own.
pub(crate) const SECTIONS: [Section; 6] = [
    Section::SETTINGS,
    Section::CLOCK,
    Section::MOTIONS,
    Section::JOINT_RULES,
    Section::CONTACTS,
    Section::JOINT_IMPULSES,
];

impl<'a> Pools<'a> {
    fn leaf<'w>(&self, section: Section, slot: Slot, out: &'w mut LeafWriter) -> Option<Leaf<'w>> {
        let live = |key: u64| (key != 0).then_some(key);
        out.clear();
        let key = match section {
            Section::SETTINGS => Some(0).inspect(|_| self.settings[0].encode(out)),
            Section::CLOCK => Some(0).inspect(|_| self.clock[0].encode(out)),
            Section::MOTIONS => {
                live(self.motions[slot].body.into()).inspect(|_| self.motions[slot].encode(out))
            }
            Section::JOINT_RULES => {
                live(self.joints[slot].number.into()).inspect(|_| self.joints[slot].encode(out))
            }
            Section::CONTACTS => {
                live(self.pairs.table[slot].key()).inspect(|_| self.pairs.encode(slot, out))
            }
            Section::JOINT_IMPULSES => live(self.joint_caches[slot].number)
                .inspect(|_| self.joint_caches[slot].encode(out)),
            _ => None,
        };
        key.map(|key| Leaf {
            section,
            key,
            bytes: out.bytes(),
        })
    }

    fn hashes(&mut self, section: Section) -> Option<&mut SectionHash<'a>> {
        Some(match section {
            Section::SETTINGS => &mut self.settings.hashes,
            Section::CLOCK => &mut self.clock.hashes,
            Section::MOTIONS => &mut self.motions.hashes,
            Section::JOINT_RULES => &mut self.joints.hashes,
            Section::CONTACTS => &mut self.pairs.table.records.hashes,
            Section::JOINT_IMPULSES => &mut self.joint_caches.hashes,
            _ => return None,
        })
    }

    /// The up-to-date hashes of one of its sections.
    pub fn section_hashes(&mut self, section: Section) -> Option<&SectionHash<'a>> {
        let mut out = LeafWriter::default();
        while let Some(slot) = self.hashes(section)?.pop_dirty() {
            let hash = self
                .leaf(section, slot, &mut out)
                .map_or(0, |leaf| leaf.hash());
            self.hashes(section)?.set(slot, hash);
        }
        self.hashes(section).map(|hashes| &*hashes)
    }

    pub fn visit_leaves<E>(
        &self,
        kernel: &Kernel<'_>,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut out = LeafWriter::default();
        let mut visit_slot = |slot| {
            self.leaf(section, slot, &mut out)
                .map_or(Ok(()), &mut *visit)
        };
        let mut bodies = kernel.bodies().map(|body| body.slot());
        match section {
            Section::SETTINGS | Section::CLOCK => visit_slot(0),
            Section::MOTIONS => bodies.try_for_each(visit_slot),
            Section::JOINT_RULES | Section::JOINT_IMPULSES => kernel
                .joints()
                .filter_map(|joint| kernel.joint_slot(joint.id))
                .try_for_each(visit_slot),
            // Only a dynamic body's pairs are sorted, and each pair has one.
            Section::CONTACTS => bodies
                .filter(|&body| self.inertias[body].is_dynamic())
                .try_for_each(|body| {
                    let sides = self.pairs.sides_of(body);
                    let own = |&side: &Slot| {
                        side % 2 == 0 || !self.inertias[self.pairs.opposite(side)].is_dynamic()
                    };
                    sides.filter(own).try_for_each(|side| visit_slot(side / 2))
                }),
            _ => Ok(()),
        }
    }

    /// Checks a leaf and takes it in. One that is refused changes nothing.
    pub fn load_leaf(
        &mut self,
        kernel: &mut Kernel<'_>,
        Leaf {
            section,
            key,
            bytes,
        }: Leaf<'_>,
    ) -> Result<(), Error> {
        let number = u32::try_from(key).map_err(|_| Error::Invalid("key"));
        match section {
            Section::SETTINGS if key == 0 => {
                *self.settings.write(kernel.journal(), 0) =
                    LeafReader::whole(bytes, SettingsRecord::decode)?;
            }
            Section::CLOCK if key == 0 => {
                *self.clock.write(kernel.journal(), 0) = LeafReader::whole(bytes, Clock::decode)?
            }
            Section::MOTIONS => {
                self.load_motion(
                    kernel,
                    &LeafReader::whole(bytes, |leaf| MotionRecord::decode(number?, leaf))?,
                )?;
            }
            Section::JOINT_RULES => {
                let slot = kernel.joint_numbered(number?).ok_or(Error::StaleId)?;
                *self.joints.write(kernel.journal(), slot) =
                    LeafReader::whole(bytes, |leaf| JointRecord::decode(number?, leaf))?;
            }
            Section::JOINT_IMPULSES => {
                let slot = kernel.joint_numbered(number?).ok_or(Error::StaleId)?;
                *self.joint_caches.write(kernel.journal(), slot) =
                    LeafReader::whole(bytes, |leaf| JointCache::decode(number?, leaf))?;
            }
            Section::CONTACTS => self.load_pair(kernel, key, bytes)?,
            _ => return Err(Error::Invalid("section or key")),
        }
        Ok(())
    }

    fn load_motion(&mut self, kernel: &mut Kernel<'_>, record: &MotionRecord) -> Result<(), Error> {
        let body = kernel
            .body_numbered(record.body)
            .ok_or(Error::StaleId)?
            .slot();
        let awake = record.is(MotionRecord::AWAKE);
        Error::unless(!awake || self.inertias[body].can_move(), "motion")?;
        self.set_awake(kernel.journal(), body, awake);
        *self.motions.write(kernel.journal(), body) = *record;
        Ok(())
    }

    fn load_pair(&mut self, kernel: &mut Kernel<'_>, key: u64, bytes: &[u8]) -> Result<(), Error> {
        let mut made = None;
        let result = LeafReader::whole(bytes, |leaf| {
            let numbers = Pairs::decode_numbers(key, leaf)?;
            let slot_of = |number| match number {
                GROUND => Ok(GROUND),
                _ => kernel
                    .body_numbered(number)
                    .map(|body| body.slot())
                    .ok_or(Error::StaleId),
            };
            let bodies = [slot_of(numbers[0])?, slot_of(numbers[1])?];
            let dynamic = bodies.map(|body| self.inertias[body].is_dynamic());
            Error::unless(
                dynamic.contains(&true) && self.pairs.find(numbers).is_none(),
                "pair",
            )?;
            made = self
                .pairs
                .insert(kernel.journal(), (numbers, bodies), dynamic);
            self.pairs.decode_into(
                kernel.journal(),
                made.ok_or(Error::Full(Resource::Pairs))?,
                leaf,
            )
        });
        if let (Err(_), Some(slot)) = (result, made) {
            self.pairs.remove(kernel.journal(), slot);
        }
        result
    }
}
