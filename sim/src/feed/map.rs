//! A bounded hash map whose entries lie side by side, so that going through them costs only what it holds.

use bytemuck::Pod;
use rubblestep_core::BodyId;
use rubblestep_core::store::{Slice, bucket_of};

/// An entry that carries its own key.
pub trait Entry: Pod {
    fn key(&self) -> Key;
}

/// A body, and something within it.
pub type Key = (BodyId, u32);

rubblestep_core::carved! {
    /// Each link is an entry's index plus one, or 0 at the end of a chain.
    pub struct Map<'a, T: Entry>(capacity: u32) {
        entries: Slice<'a, T> = (capacity),
        next: Slice<'a, u32> = (capacity),
        buckets: Slice<'a, u32> = (capacity + 1),
        ..
        len: usize,
    }
}

impl<T: Entry> Map<'_, T> {
    pub fn entries(&self) -> &[T] {
        &self.entries[..self.len]
    }

    fn bucket(&self, (body, within): Key) -> usize {
        let key = u64::from(body.number) << 32 | u64::from(within);
        bucket_of(key, self.entries.len() as u32) as usize
    }

    fn find(&self, key: Key) -> Option<usize> {
        let index = |link: u32| (link as usize).checked_sub(1);
        let first = index(self.buckets[self.bucket(key)]);
        core::iter::successors(first, |&at| index(self.next[at]))
            .find(|&at| self.entries[at].key() == key)
    }

    pub fn get(&self, key: Key) -> Option<&T> {
        self.find(key).map(|at| &self.entries[at])
    }

    pub fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        self.find(key).map(|at| &mut self.entries[at])
    }

    /// The entry with the key of `blank`, which is added if there is none and there is room.
    pub fn get_or_insert(&mut self, blank: T) -> Option<&mut T> {
        if let Some(at) = self.find(blank.key()) {
            return Some(&mut self.entries[at]);
        }
        let (at, bucket) = (self.len, self.bucket(blank.key()));
        *self.entries.get_mut(at)? = blank;
        self.len += 1;
        self.next[at] = core::mem::replace(&mut self.buckets[bucket], self.len as u32);
        Some(&mut self.entries[at])
    }

    pub fn remove(&mut self, key: Key) {
        if let Some(at) = self.find(key) {
            self.remove_at(at);
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        for at in (0..self.len).rev() {
            if !keep(&self.entries[at]) {
                self.remove_at(at);
            }
        }
    }

    /// The last entry takes its place.
    fn remove_at(&mut self, at: usize) {
        *self.link_to(at) = self.next[at];
        self.len -= 1;
        if at < self.len {
            *self.link_to(self.len) = at as u32 + 1;
            (self.entries[at], self.next[at]) = (self.entries[self.len], self.next[self.len]);
        }
    }

    fn link_to(&mut self, at: usize) -> &mut u32 {
        let (bucket, sought) = (self.bucket(self.entries[at].key()), at as u32 + 1);
        let mut link = self.buckets[bucket];
        if link == sought {
            return &mut self.buckets[bucket];
        }
        while self.next[link as usize - 1] != sought {
            link = self.next[link as usize - 1];
        }
        &mut self.next[link as usize - 1]
    }
}
