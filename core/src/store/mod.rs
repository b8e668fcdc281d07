//! Pools in one buffer with one write path, from which undoing and hashing both follow.
//!
//! This is the ground that `rubblestep` builds its own state on. It is not a stable interface.
//!
//! Slot 0 of every pool is never used and all zeros is the empty state, so that memory fresh from
//! the operating system needs no set-up and stays untouched until it is needed.

mod dirty;
mod hashes;
mod journal;
mod leaf;
mod lists;
mod memory;
mod pool;
mod scratch;
mod sections;
mod sort;
mod table;

pub use dirty::DirtySet;
pub use hashes::{SECTORS, SectionHash, hash_bytes, leaf_hash, root_hash, scatter};
pub use journal::{Entry, Journal, JournalMark};
pub use leaf::{LEAF_BYTES, LeafReader, LeafWriter};
pub use lists::Lists;
pub use memory::{Arena, Slice};
pub use pool::{LeafPool, Pool, Single};
pub use scratch::ScratchVec;
pub use sections::live;
pub use sort::sort_by_key;
pub use table::{Keyed, Slots, Table, bucket_of};

/// A place in a pool. Slots are derived: they are never stored, and no result depends on them.
pub type Slot = u32;

/// The slot that stands for none.
pub const NO_SLOT: Slot = 0;
