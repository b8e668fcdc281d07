//! A bounded vector in a world's buffer. `heapless` cannot serve, since limits are not constants.

use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::Slice;

crate::carved! {
    /// A vector outside the journal. Its capacity follows from a limit, so it cannot overflow.
    pub struct ScratchVec<'a, T: Pod>(capacity: u32) {
        items: Slice<'a, T> = (capacity),
        ..
        len: usize,
    }
}

impl<T: Pod> ScratchVec<'_, T> {
    /// Appends `item`.
    #[inline]
    pub fn push(&mut self, item: T) {
        self.items[self.len] = item;
        self.len += 1;
    }

    /// Keeps at most `len` items.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The most items that it holds.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.items.len()
    }
}

impl<T: Pod> Deref for ScratchVec<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T: Pod> DerefMut for ScratchVec<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}
