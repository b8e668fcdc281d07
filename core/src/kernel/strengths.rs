//! The strengths of materials, and the reinforcement of single bricks.

use bytemuck::{Pod, Zeroable};

use super::records::BrickRecord;
use super::state::EVERY;
use super::{Kernel, Leaf, Parts, State};
use crate::store::{Journal, Keyed, LeafReader, LeafWriter, Lists, Slot, Table};
use crate::{BrickCoord, Error, Hardness, MaterialId, Resource, Strength};

/// A reinforcement of 1.
pub(crate) const UNREINFORCED: u32 = 16;

/// In tension and in compression: a material's strength in kilopascals, or how many sixteenths of
/// its materials' strength a brick has.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct StrengthRecord {
    key: u64,
    values: [u32; 2],
}

impl StrengthRecord {
    pub fn of_material(id: MaterialId, values: [u32; 2]) -> Self {
        Self {
            key: id.number().into(),
            values,
        }
    }

    pub fn of_brick(body: u32, coord: BrickCoord, factor: u32) -> Self {
        Self {
            key: BrickRecord::key_of(body, coord),
            values: [factor; 2],
        }
    }

    /// 0 for a material's.
    fn body(&self) -> u32 {
        (self.key >> 32) as u32
    }

    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            key: _,
            values: [tension, compression],
        } = *self;
        out.u32(tension).u32(compression);
    }

    pub fn decode(Leaf { key, bytes, .. }: Leaf<'_>) -> Result<Self, Error> {
        let values = LeafReader::whole(bytes, |leaf| Ok([leaf.u32()?, leaf.u32()?]))?;
        Ok(Self { key, values })
    }
}

impl Keyed for StrengthRecord {
    #[inline]
    fn key(&self) -> u64 {
        self.key
    }
}

crate::carved! {
    pub(crate) struct Strengths<'a>(capacity: u32) {
        pub table: Table<'a, StrengthRecord> = (capacity),
        by_key: Lists<'a> = (0, capacity),
    }
}

impl Strengths<'_> {
    /// In the order of their keys.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.by_key.iter(EVERY)
    }

    pub fn reinforcement(&self, body: u32, coord: BrickCoord) -> u32 {
        let slot = self.table.find(BrickRecord::key_of(body, coord));
        slot.map_or(UNREINFORCED, |slot| self.table[slot].values[0])
    }

    /// Removes the reinforcements of `body`, or with 0 the strengths of all materials.
    pub fn remove_body(&mut self, journal: &mut Journal<'_>, body: u32) {
        // From the end, since most bodies that go are younger than any that is reinforced.
        let mut next = self.by_key.last(EVERY);
        while let Some(slot) = next.filter(|&slot| self.table[slot].body() >= body) {
            next = self.by_key.previous(EVERY, slot);
            if self.table[slot].body() == body {
                self.by_key.remove(journal, EVERY, slot);
                self.table.remove(journal, slot);
            }
        }
    }
}

impl Parts<'_> {
    pub(crate) fn set_strength(&mut self, record: StrengthRecord) -> Result<(), Error> {
        let Self { state, journal, .. } = self;
        let (low, [tension, compression]) = (record.key as u32, record.values);
        let is_known = match record.body() {
            0 => u16::try_from(low).is_ok_and(|it| state.has_material(MaterialId::from_number(it))),
            body => {
                state.body_slot(body)?;
                BrickCoord::from_bits(low).is_some() && tension == compression
            }
        };
        let range = 1..=Strength::MOST_KILOPASCALS;
        Error::unless(
            is_known && range.contains(&tension) && range.contains(&compression),
            "strength",
        )?;
        let Strengths { table, by_key } = &mut state.strengths;
        if let Some(slot) = table.find(record.key) {
            *table.records.write(journal, slot) = record;
            return Ok(());
        }
        Resource::Strengths.require(1, table.slots().room())?;
        let slot = table.insert(journal, record);
        by_key.insert_sorted(journal, EVERY, slot, &|slot| table[slot].key);
        Ok(())
    }
}

impl State<'_> {
    /// A material's strength in tension and in compression, unless it is unbreakable.
    pub(crate) fn kilopascals(&self, id: MaterialId) -> Option<[u32; 2]> {
        let hardness = Hardness::ALL[usize::from(self.material(id).hardness % 4)];
        let (usual, table) = (Strength::usual(hardness)?, &self.strengths.table);
        let own = table.find(id.number().into());
        Some(own.map_or_else(|| usual.to_kilopascals(), |slot| table[slot].values))
    }
}

impl Kernel<'_> {
    /// The strength of a material, unless it is unbreakable.
    pub fn strength(&self, id: MaterialId) -> Option<Strength> {
        let state = &self.parts.state;
        if !state.has_material(id) {
            return Strength::usual(self.material(id).hardness);
        }
        state.kilopascals(id).map(Strength::from_kilopascals)
    }
}
