//! The memory in which a state travels. An owner's `Upload` and a follower's `Download` each lay
//! it out in their own way from the front. Its last bytes hold the sums of a Merkle diff.

use rubblestep_core::store::Slice;

use crate::net::merkle::{ALL_SUMS_BYTES, DIFF_BYTES};
use crate::net::roster::ROSTER_BYTES;

rubblestep_core::carved! {
    pub struct TransferBuffer<'a>(snapshot_bytes: u32) {
        pub bytes: Slice<'a, u8> = (snapshot_bytes.saturating_add(ROSTER_BYTES + DIFF_BYTES as u32)),
        ..
        /// The level's snapshot file and its hash.
        pub level: Option<(&'a [u8], u64)>,
    }
}

impl TransferBuffer<'_> {
    /// The bytes before the sums, and the sums.
    pub fn split_sums(&mut self) -> (&mut [u8], &mut [u8]) {
        let start = self.bytes.len() - ALL_SUMS_BYTES;
        self.bytes.split_at_mut(start)
    }
}
