//! A ring of old values. When it is full the oldest are overwritten, so a write never fails.

use bytemuck::Pod;

use super::{Slice, Slot};

const WORD: usize = size_of::<u64>();
/// The pool number of entries that hold no value: marks, and the gap before the ring wraps.
const NO_POOL: u8 = u8::MAX;

crate::carved! {
    /// Each entry is a value followed by one word: its slot, its length in words and its pool.
    pub struct Journal<'a>(bytes: u32) {
        words: Slice<'a, u64> = (bytes / WORD as u32),
        ..
        head: usize,
        /// Words written so far, less those undone.
        position: u64,
        /// The earliest position that has not been overwritten.
        oldest: u64,
        marks: u64,
    }
}

/// A moment in a [`Journal`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct JournalMark {
    /// Just after the mark's own entry.
    pub position: u64,
    /// Where in the ring `stamp` was put.
    pub index: u32,
    /// Tells this mark from a later one that came to lie in the same place.
    pub stamp: u64,
}

/// The value that a slot had before it was written.
pub struct Entry<'a> {
    /// Which pool, counted in the order of carving.
    pub pool: u8,
    /// Where in that pool.
    pub slot: Slot,
    words: &'a [u64],
}

impl Entry<'_> {
    /// The old value.
    #[inline]
    pub fn value<T: Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(self.bytes(size_of::<T>()))
    }

    #[inline]
    pub(super) fn has_value(&self) -> bool {
        !self.words.is_empty()
    }

    #[inline]
    pub(super) fn bytes(&self, len: usize) -> &[u8] {
        &bytemuck::cast_slice(self.words)[..len]
    }
}

impl Journal<'_> {
    /// Notes the bytes of a value that is about to be overwritten.
    #[inline]
    pub(super) fn record(&mut self, pool: u8, slot: Slot, old: &[u8]) {
        let len = old.len().div_ceil(WORD);
        if self.head + len >= self.words.len() && !self.wrap(len) {
            return;
        }
        let entry = &mut self.words[self.head..=self.head + len];
        bytemuck::cast_slice_mut(entry)[..old.len()].copy_from_slice(old);
        entry[len] = trailer(pool, len, slot);
        self.head += len + 1;
        self.position += len as u64 + 1;
    }

    /// Starts again at the ring's beginning, and says whether a value of `len` words fits there.
    #[cold]
    fn wrap(&mut self, len: usize) -> bool {
        if len >= self.words.len() {
            self.forget();
            return false;
        }
        let gap = &mut self.words[self.head..];
        // A stamp left in the gap would bring a dead mark back to life.
        gap.fill(0);
        if let [filler @ .., last] = gap {
            *last = trailer(NO_POOL, filler.len(), 0);
        }
        self.position += gap.len() as u64;
        self.head = 0;
        true
    }

    /// Makes every earlier position unreachable.
    pub fn forget(&mut self) {
        self.position += 1;
        self.oldest = self.position;
    }

    /// The present moment, for a caller that will undo nothing else in between.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Whether all that was written since `position` is still held.
    pub fn reaches(&self, position: u64) -> bool {
        (self.earliest()..=self.position).contains(&position)
    }

    fn earliest(&self) -> u64 {
        self.oldest
            .max(self.position.saturating_sub(self.words.len() as u64))
    }

    /// The present moment, in a form that can be checked later.
    pub fn mark(&mut self) -> JournalMark {
        self.marks += 1;
        // Scrambled, so that no ordinary value looks like one.
        let stamp = self.marks.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        self.record(NO_POOL, 0, bytemuck::bytes_of(&stamp));
        JournalMark {
            position: self.position,
            index: self.head.wrapping_sub(2) as u32,
            stamp,
        }
    }

    /// How many more bytes can be written before `mark` is lost, if it has not been already.
    pub fn room_before_losing(&self, mark: &JournalMark) -> Option<u64> {
        let start = mark.position.checked_sub(2)?;
        let intact = mark.position <= self.position
            && self.reaches(start)
            && mark.stamp != 0
            && self.words.get(mark.index as usize) == Some(&mark.stamp);
        intact.then(|| (self.words.len() as u64 - (self.position - start)) * WORD as u64)
    }

    /// Takes off the values written after `position`, which must be within reach, the latest first.
    #[inline]
    pub fn unwind(&mut self, position: u64, mut undo: impl FnMut(&Entry<'_>)) {
        self.oldest = self.earliest();
        let (words, mut head) = (&*self.words, self.head);
        let mut left = self.position.saturating_sub(position) as usize;
        self.position -= left as u64;
        while left > 0 {
            let end = if head == 0 { words.len() } else { head } - 1;
            let last = words[end];
            let (pool, len, slot) = (
                last as u8,
                (last as u32 >> 8) as usize,
                (last >> 32) as Slot,
            );
            (head, left) = (end - len, left - (len + 1));
            if pool != NO_POOL {
                undo(&Entry {
                    pool,
                    slot,
                    words: &words[head..end],
                });
            }
        }
        self.head = head;
    }
}

#[inline]
fn trailer(pool: u8, len: usize, slot: Slot) -> u64 {
    u64::from(slot) << 32 | (len as u64) << 8 | u64::from(pool)
}
