//! Handles that stay safe across a rewind.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident;)*) => {$(
        $(#[$meta])*
        ///
        /// Numbers come from a counter, which a rewind winds back. The birth tag is a digest of how
        /// the thing came to be, the same on every peer, so an id from a future that was undone is
        /// refused, not taken for whatever has its number now.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Pod, Zeroable, Serialize, Deserialize)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[repr(C)]
        pub struct $name {
            /// Never 0 for anything that exists.
            pub number: u32,
            /// The birth tag.
            pub birth: u32,
        }
    )*};
}

ids! {
    /// Names a body.
    BodyId;
    /// Names a shape.
    ShapeId;
    /// Names a joint.
    JointId;
    /// Names an anchor.
    AnchorId;
}

/// Digests `facts` into a birth tag. It is part of the format.
pub(crate) fn birth_of(facts: &[u64]) -> u32 {
    let digest = facts.iter().fold(0u64, |digest, fact| {
        let mixed = (digest ^ fact)
            .wrapping_add(1)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        mixed ^ mixed >> 29
    });
    (digest.wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as u32
}
