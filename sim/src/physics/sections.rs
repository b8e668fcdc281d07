//! The sections of physics: how each kind of its state is hashed, saved and loaded.

use rubblestep_core::store::{Keyed, LeafReader, LeafWriter, SectionHash, Slot, live};
use rubblestep_core::{Error, Kernel, Resource, Section};

use super::joint::JointCache;
use super::pairs::{GROUND, Pairs};
use super::unjudged::Waiting;
use super::{ClockRecord, JointRules, MotionRecord, Pools, SettingsRecord};

rubblestep_core::sections! {
    Pools as pools: encode(slot, out), visit(each, kernel: &Kernel<'_>), load(leaf, pools: &mut Pools<'_>, kernel: &mut Kernel<'_>);

    Section::SETTINGS => settings {
        key: Some(0),
        encode: pools.settings[0].encode(out),
        visit: each(0),
        load: *pools.settings.write(kernel.journal(), 0) = leaf.decode(true, |_, bytes| SettingsRecord::decode(bytes)?.within(kernel.limits()))?,
    }
    Section::CLOCK => clock {
        key: Some(0),
        encode: pools.clock[0].encode(out),
        visit: each(0),
        load: *pools.clock.write(kernel.journal(), 0) = leaf.decode(true, |_, bytes| ClockRecord::decode(bytes))?,
    }
    Section::MOTIONS => motions {
        key: live(pools.motions[slot].body.into()),
        encode: pools.motions[slot].encode(out),
        visit: kernel.bodies().map(|body| body.slot()).try_for_each(each),
        load: pools.load_motion(kernel, &leaf.decode(false, MotionRecord::decode)?)?,
    }
    Section::JOINT_RULES => joints {
        key: live(pools.joints[slot].number.into()),
        encode: pools.joints[slot].encode(out),
        visit: joint_slots(kernel).try_for_each(each),
        load: {
            let slot = kernel.joint_numbered(leaf.key as u32).ok_or(Error::StaleId)?;
            *pools.joints.write(kernel.journal(), slot) = leaf.decode(false, JointRules::decode)?
        },
    }
    Section::UNJUDGED => unjudged.records {
        key: live(pools.unjudged.records[slot].body.into()),
        encode: pools.unjudged.records[slot].encode(out),
        visit: pools.unjudged.bodies().try_for_each(each),
        load: {
            let record = leaf.decode(false, Waiting::decode)?;
            let body = kernel.body_numbered(record.body).ok_or(Error::StaleId)?.slot();
            Error::unless(body <= pools.unjudged.records.capacity(), "stress without `stress_bricks`")?;
            pools.unjudged.set(kernel.journal(), body, record)
        },
    }
    Section::CONTACTS => pairs.table.records {
        key: live(pools.pairs.table[slot].key()),
        encode: pools.pairs.encode(slot, out),
        visit: kernel.bodies().flat_map(|body| pools.own_pairs(body.slot())).try_for_each(each),
        load: pools.load_pair(kernel, leaf.key, leaf.bytes)?,
    }
    Section::JOINT_IMPULSES => joint_caches {
        key: live(pools.joint_caches[slot].number),
        encode: pools.joint_caches[slot].encode(out),
        visit: joint_slots(kernel).try_for_each(each),
        load: {
            let slot = kernel.joint_numbered(leaf.key as u32).ok_or(Error::StaleId)?;
            *pools.joint_caches.write(kernel.journal(), slot) = leaf.decode(false, JointCache::decode)?
        },
    }
}

fn joint_slots(kernel: &Kernel<'_>) -> impl Iterator<Item = Slot> {
    kernel.joints().filter_map(|it| kernel.joint_slot(it.id))
}

impl Pools<'_> {
    /// Each pair is listed under its first dynamic body, since only those keep their pairs sorted.
    fn own_pairs(&self, body: Slot) -> impl Iterator<Item = Slot> {
        let is_dynamic = |body| self.inertias[body].is_dynamic();
        let sides = self
            .pairs
            .sides_of(body)
            .take_while(move |_| is_dynamic(body));
        let own =
            sides.filter(move |&side| side.is_first() || !is_dynamic(self.pairs.opposite(side)));
        own.map(|side| side.pair())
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
