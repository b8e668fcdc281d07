//! The table that the host writes and everyone reads.

use core::fmt;

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Error;
use rubblestep_core::store::{Arena, Slice};
use serde::{Deserialize, Serialize};

use super::Options;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SharedEntry {
    key: u64,
    /// Which run of `values` is its own. Unused entries hold the free ones.
    place: u32,
    len: u16,
    /// It has been removed, and is kept until that has been sent.
    gone: u8,
    unsent: u8,
}

/// Values by key. Only those that change are sent, each once a tick at most.
pub struct Shared<'a> {
    /// The first `len` are in use, in the order of their keys.
    entries: Slice<'a, SharedEntry>,
    len: usize,
    unsent: usize,
    values: Slice<'a, u8>,
    value_bytes: usize,
}

impl<'a> Shared<'a> {
    pub(super) const POOLS: u8 = 0;
    pub(super) const LEAF_POOLS: u8 = 0;

    /// Nothing here is journalled.
    pub(super) fn undo(&mut self, _: u8, _: &rubblestep_core::store::Entry<'_>) {}

    pub(super) const fn bytes(options: &Options) -> u64 {
        Slice::<SharedEntry>::bytes(options.shared_entries)
            + Slice::<u8>::bytes(options.shared_entries.saturating_mul(options.value_bytes))
    }

    pub(super) fn carve(arena: &mut Arena<'a>, options: &Options) -> Self {
        let mut entries = Slice::<SharedEntry>::carve(arena, options.shared_entries);
        (0..)
            .zip(entries.iter_mut())
            .for_each(|(place, entry)| entry.place = place);
        let values = Slice::carve(arena, options.shared_entries * options.value_bytes);
        Self {
            entries,
            len: 0,
            unsent: 0,
            values,
            value_bytes: options.value_bytes as usize,
        }
    }

    fn find(&self, key: u64) -> Result<usize, usize> {
        self.entries[..self.len].binary_search_by_key(&key, |entry| entry.key)
    }

    fn value(&self, entry: &SharedEntry) -> Option<&[u8]> {
        (entry.gone == 0)
            .then(|| &self.values[entry.place as usize * self.value_bytes..][..entry.len.into()])
    }

    /// The value at `key`, if there is one and it is a `T`.
    pub fn get<'s, T: Deserialize<'s>>(&'s self, key: u64) -> Option<T> {
        crate::net::decode(self.get_bytes(key)?).ok()
    }

    /// Its encoding.
    pub fn get_bytes(&self, key: u64) -> Option<&[u8]> {
        self.value(&self.entries[self.find(key).ok()?])
    }

    /// Every key in order, with its value's encoding.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.entries[..self.len]
            .iter()
            .filter_map(|entry| Some((entry.key, self.value(entry)?)))
    }

    /// Sets the value at `key`. It fails if the value is too long or the table is full.
    pub fn set(&mut self, key: u64, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        let buffer = &mut [0; Options::MAX_VALUE_BYTES as usize];
        self.set_bytes(key, crate::net::codec::encode(value, buffer, TOO_LONG)?)
    }

    /// The same for a value that is already encoded.
    pub fn set_bytes(&mut self, key: u64, value: &[u8]) -> Result<(), Error> {
        if self.get_bytes(key) != Some(value) {
            let at = self.store(key, value)?;
            self.note_unsent(at);
        }
        Ok(())
    }

    /// Removes the value at `key`, if there is one. Its place is free once that has been sent.
    pub fn remove(&mut self, key: u64) {
        if let Ok(at) = self.find(key) {
            self.entries[at].gone = 1;
            self.note_unsent(at);
        }
    }

    fn note_unsent(&mut self, at: usize) {
        self.unsent += usize::from(core::mem::replace(&mut self.entries[at].unsent, 1) == 0);
    }

    pub(super) fn store(&mut self, key: u64, value: &[u8]) -> Result<usize, Error> {
        if value.len() > self.value_bytes {
            return Err(TOO_LONG);
        }
        let at = self.find(key).or_else(|at| {
            if self.len == self.entries.len() {
                return Err(Error::Full(rubblestep_core::Resource::SharedEntries));
            }
            self.len += 1;
            self.entries[at..self.len].rotate_right(1);
            self.entries[at].unsent = 0;
            Ok(at)
        })?;
        let entry = &mut self.entries[at];
        (entry.key, entry.len, entry.gone) = (key, value.len() as u16, 0);
        self.values[entry.place as usize * self.value_bytes..][..value.len()]
            .copy_from_slice(value);
        Ok(at)
    }

    pub(super) fn erase(&mut self, key: u64) {
        if let Ok(at) = self.find(key) {
            self.entries[at..self.len].rotate_left(1);
            self.len -= 1;
        }
    }

    pub(super) fn clear(&mut self) {
        (self.len, self.unsent) = (0, 0);
    }

    /// Offers each change to `send`, and says whether it took them all.
    pub(super) fn send_changes(
        &mut self,
        send: &mut dyn FnMut(u64, Option<&[u8]>) -> bool,
    ) -> bool {
        for at in (0..self.len).rev() {
            let entry = self.entries[at];
            if self.unsent == 0 || (entry.unsent != 0 && !send(entry.key, self.value(&entry))) {
                break;
            }
            self.unsent -= usize::from(core::mem::take(&mut self.entries[at].unsent));
            if entry.gone != 0 {
                self.erase(entry.key);
            }
        }
        self.unsent == 0
    }
}

pub(super) const TOO_LONG: Error = Error::Invalid("value: it is longer than `value_bytes`");

impl fmt::Debug for Shared<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}
