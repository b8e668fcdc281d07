//! A set of slots that can be emptied in time proportional to what it holds.

use super::{Slice, Slot};

crate::carved! {
    /// One bit for each slot, and a stack of the words that have a bit set.
    pub struct DirtySet<'a>(capacity: u32) {
        bits: Slice<'a, u32> = (capacity / 32 + 1),
        busy_words: Slice<'a, u32> = (capacity / 32 + 1),
        ..
        busy: usize,
    }
}

impl DirtySet<'_> {
    /// Adds `slot`, unless it is there.
    #[inline]
    pub fn insert(&mut self, slot: Slot) {
        let word = &mut self.bits[slot as usize / 32];
        if *word == 0 {
            self.busy_words[self.busy] = slot / 32;
            self.busy += 1;
        }
        *word |= 1 << (slot % 32);
    }

    /// Takes out any one slot.
    #[inline]
    pub fn pop(&mut self) -> Option<Slot> {
        let index = self.busy_words[self.busy.checked_sub(1)?];
        let word = &mut self.bits[index as usize];
        let slot = index * 32 + word.trailing_zeros();
        *word &= *word - 1;
        self.busy -= usize::from(*word == 0);
        Some(slot)
    }
}
