//! The hash tree: root, section, sector, leaf.
//!
//! A sector's hash is the sum of its leaves' and a section's the sum of its sectors', so one
//! change costs one leaf, whatever the size of the world and the order of its slots.

use core::hash::Hasher;

use siphasher::sip::SipHasher13;

use super::{DirtySet, Slice, Slot};

const SECTOR_BITS: u32 = 5;
/// How many sectors a section has. A leaf's key decides its sector.
pub const SECTORS: usize = 1 << SECTOR_BITS;
const SECTOR_SHIFT: u32 = 64 - SECTOR_BITS;

/// SipHash-1-3 of `bytes` under the key (`domain`, `key`).
pub fn hash_bytes(domain: u64, key: u64, bytes: &[u8]) -> u64 {
    SipHasher13::new_with_keys(domain, key).hash(bytes)
}

/// Spreads keys evenly. The top bits are the key's sector.
pub fn scatter(key: u64) -> u64 {
    key.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// The hash of one leaf. Its top bits name its sector, so a cached hash says where it was added.
pub fn leaf_hash(section: u8, key: u64, bytes: &[u8]) -> u64 {
    let sector = scatter(key) >> SECTOR_SHIFT;
    sector << SECTOR_SHIFT | hash_bytes(section.into(), key, bytes) >> SECTOR_BITS
}

/// The hash over sections, given as (tag, hash) in the order of their tags. Empty sections do not
/// count, so a new kind of leaf leaves the hash of a world without any as it was.
pub fn root_hash(sections: &mut dyn Iterator<Item = (u8, u64)>) -> u64 {
    let mut hasher = SipHasher13::new();
    for (tag, hash) in sections.filter(|&(_, hash)| hash != 0) {
        let mut bytes = [tag; 9];
        bytes[1..].copy_from_slice(&hash.to_le_bytes());
        hasher.write(&bytes);
    }
    hasher.finish()
}

crate::carved! {
    /// The cached hashes of one section.
    pub struct SectionHash<'a>(capacity: u32) {
        /// The leaves' hashes by slot. The sectors' follow, unless the section is so small that they
        /// are as quickly summed when they are asked for.
        sums: Slice<'a, u64> = (capacity.saturating_add(
            if (capacity as usize) < SECTORS { 1 } else { 1 + SECTORS as u32 }
        )),
        dirty: DirtySet<'a> = (capacity),
        ..
        total: u64,
    }
}

impl SectionHash<'_> {
    #[inline]
    pub(super) fn invalidate(&mut self, slot: Slot) {
        self.dirty.insert(slot);
    }

    /// A slot whose hash is out of date. The caller must [`set`](Self::set) it.
    #[inline]
    pub fn pop_dirty(&mut self) -> Option<Slot> {
        self.dirty.pop()
    }

    /// Replaces the hash of the leaf in `slot`; 0 stands for no leaf.
    pub fn set(&mut self, slot: Slot, hash: u64) {
        let old = core::mem::replace(&mut self.sums[slot as usize], hash);
        if let [_, rest @ ..] = &mut *self.sums
            && let Some(sectors) = rest.last_chunk_mut::<SECTORS>()
        {
            let [from, to] = [old, hash].map(|it| (it >> SECTOR_SHIFT) as usize);
            sectors[from] = sectors[from].wrapping_sub(old);
            sectors[to] = sectors[to].wrapping_add(hash);
        }
        self.total = self.total.wrapping_sub(old).wrapping_add(hash);
    }

    /// The section's hash, once no slot is dirty.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// The sectors' hashes, once no slot is dirty.
    pub fn sectors(&self) -> [u64; SECTORS] {
        if let Some(sectors) = self.sums[1..].last_chunk() {
            return *sectors;
        }
        let mut sectors = [0u64; SECTORS];
        for &hash in &*self.sums {
            let sector = &mut sectors[(hash >> SECTOR_SHIFT) as usize];
            *sector = sector.wrapping_add(hash);
        }
        sectors
    }
}
