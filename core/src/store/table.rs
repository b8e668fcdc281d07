//! Leaves that come and go, found by key.

use core::ops::Index;

use bytemuck::{Pod, Zeroable};

use super::{Journal, LeafPool, NO_SLOT, Pool, Single, Slot};

/// A record in a [`Table`].
pub trait Keyed: Pod {
    /// What the record is found by. Several records may share one. Free slots, being all zeros,
    /// have key 0, and no live record does.
    fn key(&self) -> u64;
}

/// Spreads keys over buckets 0 to `last`.
#[inline(always)]
pub fn bucket_of(key: u64, last: u32) -> Slot {
    let mixed =
        ((key >> 32) as u32).wrapping_mul(0x85EB_CA6B) ^ (key as u32).wrapping_mul(0x9E37_79B1);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x2C1B_3C6D);
    ((u64::from(mixed) * u64::from(last + 1)) >> 32) as Slot
}

/// A link in a chain is a slot and, above that, a few bits of its key, which spare a look at most
/// of the records that merely share the bucket.
const SLOT_BITS: u32 = 0x00FF_FFFF;

#[inline(always)]
fn tag_of(key: u64) -> u32 {
    (key as u32 ^ (key >> 32) as u32).wrapping_mul(0x2545_F491) & !SLOT_BITS
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Usage {
    len: u32,
    first_free: Slot,
    highest: Slot,
}

crate::carved! {
    /// Hands out the slots of a pool.
    pub struct Slots<'a>(capacity: u32) {
        /// Chains the free slots. A [`Table`] chains the others through it too.
        next: Pool<'a, Slot> = (capacity),
        usage: Single<'a, Usage> = (),
    }
}

impl Slots<'_> {
    /// How many are in use.
    #[inline]
    pub fn used(&self) -> u32 {
        self.usage.len
    }

    /// How many more can be taken.
    #[inline]
    pub fn room(&self) -> u32 {
        self.next.capacity() - self.usage.len
    }

    /// No slot above this is in use.
    #[inline]
    pub fn highest(&self) -> Slot {
        self.usage.highest
    }

    /// A free slot. The caller has checked for [`room`](Self::room).
    pub fn take(&mut self, journal: &mut Journal<'_>) -> Slot {
        debug_assert!(self.room() > 0);
        let usage = self.usage.write(journal);
        usage.len += 1;
        if usage.first_free == NO_SLOT {
            usage.highest += 1;
            return usage.highest;
        }
        let slot = usage.first_free;
        usage.first_free = self.next[slot];
        slot
    }

    /// Frees `slot`.
    pub fn release(&mut self, journal: &mut Journal<'_>, slot: Slot) {
        let usage = self.usage.write(journal);
        usage.len -= 1;
        *self.next.write(journal, slot) = core::mem::replace(&mut usage.first_free, slot);
    }
}

crate::carved! {
    /// The part of a table that does not depend on its record, and so is compiled once.
    struct Chains<'a>(capacity: u32) {
        slots: Slots<'a> = (capacity),
        buckets: Pool<'a, Slot> = (capacity),
    }
}

impl Chains<'_> {
    #[inline(always)]
    fn bucket(&self, key: u64) -> Slot {
        // Runs of eight keys stay side by side: bricks are looked up with their neighbours.
        let last = self.buckets.capacity();
        (bucket_of(key & !7, last.saturating_sub(7)) + key as u32 % 8).min(last)
    }

    fn insert(&mut self, journal: &mut Journal<'_>, key: u64) -> Slot {
        let slot = self.slots.take(journal);
        let first = self.buckets.write(journal, self.bucket(key));
        *self.slots.next.write(journal, slot) = core::mem::replace(first, tag_of(key) | slot);
        slot
    }

    fn remove(&mut self, journal: &mut Journal<'_>, key: u64, slot: Slot) {
        let (bucket, next) = (self.bucket(key), self.slots.next[slot]);
        let mut before = self.buckets[bucket];
        if before & SLOT_BITS == slot {
            *self.buckets.write(journal, bucket) = next;
        } else {
            while self.slots.next[before & SLOT_BITS] & SLOT_BITS != slot {
                before = self.slots.next[before & SLOT_BITS];
            }
            *self.slots.next.write(journal, before & SLOT_BITS) = next;
        }
        self.slots.release(journal, slot);
    }
}

crate::carved! {
    /// Records in slots, with a chained hash index.
    pub struct Table<'a, T: Keyed>(capacity: u32) {
        /// A write here must keep the record's key.
        pub records: LeafPool<'a, T> = (capacity),
        chains: Chains<'a> = (capacity),
    }
}

impl<T: Keyed> Table<'_, T> {
    /// How full it is.
    #[inline]
    pub fn slots(&self) -> &Slots<'_> {
        &self.chains.slots
    }

    /// The slots of all records with `key`, in no defined order.
    #[inline(always)]
    pub fn find_all(&self, key: u64) -> impl Iterator<Item = Slot> {
        let (mut next, tag) = (self.chains.buckets[self.chains.bucket(key)], tag_of(key));
        core::iter::from_fn(move || {
            while next != NO_SLOT {
                let (slot, likely) = (next & SLOT_BITS, next & !SLOT_BITS == tag);
                next = self.chains.slots.next[slot];
                if likely && self.records[slot].key() == key {
                    return Some(slot);
                }
            }
            None
        })
    }

    /// The slot of a record with `key`.
    #[inline]
    pub fn find(&self, key: u64) -> Option<Slot> {
        self.find_all(key).next()
    }

    /// The slots in use, in no defined order.
    pub fn live(&self) -> impl Iterator<Item = Slot> + Clone {
        (1..=self.slots().highest()).filter(|&slot| self.records[slot].key() != 0)
    }

    /// Adds `record`. The caller has checked for room.
    pub fn insert(&mut self, journal: &mut Journal<'_>, record: T) -> Slot {
        let slot = self.chains.insert(journal, record.key());
        *self.records.write(journal, slot) = record;
        slot
    }

    /// Frees `slot`.
    pub fn remove(&mut self, journal: &mut Journal<'_>, slot: Slot) {
        self.chains.remove(journal, self.records[slot].key(), slot);
        *self.records.write(journal, slot) = T::zeroed();
    }
}

impl<T: Keyed> Index<Slot> for Table<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &T {
        &self.records[slot]
    }
}
