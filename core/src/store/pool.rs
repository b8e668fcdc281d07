//! Arrays whose every lasting change goes through the journal.

use core::ops::{Deref, Index};

use bytemuck::Pod;

use super::{Arena, Entry, Journal, SectionHash, Slice, Slot};

/// Journalled values in slots 1 to `capacity`.
pub struct Pool<'a, T> {
    items: Slice<'a, T>,
    id: u8,
}

impl<'a, T: Pod> Pool<'a, T> {
    /// How many journalled pools this holds.
    pub const POOLS: u8 = 1;
    /// How many of those hold leaves.
    pub const LEAF_POOLS: u8 = 0;

    /// What [`Self::carve`] takes from a lent buffer.
    pub const fn bytes(capacity: u32) -> u64 {
        Slice::<T>::bytes(capacity.saturating_add(1))
    }

    /// Takes zeroed memory from `arena`.
    pub fn carve(arena: &mut Arena<'a>, capacity: u32) -> Self {
        Self {
            items: Slice::carve(arena, capacity + 1),
            id: arena.next_pool_id(),
        }
    }

    /// The highest slot.
    #[inline]
    pub fn capacity(&self) -> u32 {
        self.items.len() as u32 - 1
    }

    /// Journals the value in `slot` and lends it for changing.
    #[inline]
    pub fn write(&mut self, journal: &mut Journal<'_>, slot: Slot) -> &mut T {
        let item = &mut self.items[slot as usize];
        journal.record(self.id, slot, bytemuck::bytes_of(item));
        item
    }

    /// Lends the value in `slot` for a change that is taken back before anything else writes it.
    #[inline]
    pub fn without_journal(&mut self, slot: Slot) -> &mut T {
        &mut self.items[slot as usize]
    }

    /// Whether `entry` is an old value of this pool.
    #[inline]
    pub fn owns(&self, entry: &Entry<'_>) -> bool {
        entry.pool == self.id
    }

    /// Puts an old value back.
    #[inline]
    pub fn undo(&mut self, _pool: u8, entry: &Entry<'_>) {
        debug_assert!(self.owns(entry));
        if cfg!(target_os = "none") {
            put_back(
                bytemuck::cast_slice_mut(&mut self.items),
                size_of::<T>(),
                entry,
            );
        } else {
            bytemuck::bytes_of_mut(&mut self.items[entry.slot as usize])
                .copy_from_slice(entry.bytes(size_of::<T>()));
        }
    }
}

/// In firmware all pools share one copy of this.
#[inline(never)]
fn put_back(items: &mut [u8], size: usize, entry: &Entry<'_>) {
    items[entry.slot as usize * size..][..size].copy_from_slice(entry.bytes(size));
}

impl<T> Index<Slot> for Pool<'_, T> {
    type Output = T;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn index(&self, slot: Slot) -> &T {
        &self.items[slot as usize]
    }
}

/// One journalled value.
pub struct Single<'a, T>(Pool<'a, T>);

impl<'a, T: Pod> Single<'a, T> {
    /// How many journalled pools this holds.
    pub const POOLS: u8 = 1;
    /// How many of those hold leaves.
    pub const LEAF_POOLS: u8 = 0;

    /// What [`Self::carve`] takes from a lent buffer.
    pub const fn bytes() -> u64 {
        Pool::<T>::bytes(0)
    }

    /// Takes zeroed memory from `arena`.
    pub fn carve(arena: &mut Arena<'a>) -> Self {
        Self(Pool::carve(arena, 0))
    }

    /// Journals the value and lends it for changing.
    #[inline]
    pub fn write(&mut self, journal: &mut Journal<'_>) -> &mut T {
        self.0.write(journal, 0)
    }

    /// Puts an old value back.
    pub fn undo(&mut self, pool: u8, entry: &Entry<'_>) {
        self.0.undo(pool, entry);
    }
}

impl<T> Deref for Single<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0[0]
    }
}

/// A pool whose values are leaves: writing or undoing one also marks its hash as out of date.
pub struct LeafPool<'a, T> {
    values: Pool<'a, T>,
    /// The hashes of the section that these leaves make up.
    pub hashes: SectionHash<'a>,
}

impl<'a, T: Pod> LeafPool<'a, T> {
    /// How many journalled pools this holds.
    pub const POOLS: u8 = 1;
    /// How many of those hold leaves.
    pub const LEAF_POOLS: u8 = 1;

    /// What [`Self::carve`] takes from a lent buffer.
    pub const fn bytes(capacity: u32) -> u64 {
        Pool::<T>::bytes(capacity) + SectionHash::bytes(capacity)
    }

    /// Takes zeroed memory from `arena`.
    pub fn carve(arena: &mut Arena<'a>, capacity: u32) -> Self {
        Self {
            values: Pool::carve(arena, capacity),
            hashes: SectionHash::carve(arena, capacity),
        }
    }

    /// The highest slot.
    #[inline]
    pub fn capacity(&self) -> u32 {
        self.values.capacity()
    }

    /// Journals the value in `slot`, marks it dirty and lends it for changing.
    #[inline]
    pub fn write(&mut self, journal: &mut Journal<'_>, slot: Slot) -> &mut T {
        self.hashes.invalidate(slot);
        self.values.write(journal, slot)
    }

    /// As [`Pool::without_journal`]. No hash may be read until the change is taken back.
    #[inline]
    pub fn without_journal(&mut self, slot: Slot) -> &mut T {
        self.values.without_journal(slot)
    }

    /// Marks `slot` dirty, now and when this is undone: part of its leaf lies in another pool.
    #[inline]
    pub fn touch(&mut self, journal: &mut Journal<'_>, slot: Slot) {
        self.hashes.invalidate(slot);
        journal.record(self.values.id, slot, &[]);
    }

    /// Whether `entry` is an old value of this pool.
    #[inline]
    pub fn owns(&self, entry: &Entry<'_>) -> bool {
        self.values.owns(entry)
    }

    /// Puts an old value back.
    #[inline]
    pub fn undo(&mut self, pool: u8, entry: &Entry<'_>) {
        self.hashes.invalidate(entry.slot);
        if entry.has_value() {
            self.values.undo(pool, entry);
        }
    }
}

impl<T> Index<Slot> for LeafPool<'_, T> {
    type Output = T;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn index(&self, slot: Slot) -> &T {
        &self.values[slot]
    }
}
