//! What a screen's owner and its viewers tell each other.

use serde::{Deserialize, Serialize};

/// A piece fits the smallest datagram, with all that goes round it.
pub const PIECE_BYTES: usize = 184;

/// A frame, and the one that it is given as a difference from. Frame 0 is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameDelta {
    pub frame: u64,
    pub back: u64,
}

impl FrameDelta {
    pub fn new(base: u64, frame: u64) -> Self {
        Self {
            frame,
            back: frame - base,
        }
    }

    pub fn base(self) -> Option<u64> {
        self.frame.checked_sub(self.back)
    }
}

/// Which pieces of a difference have come: all below `whole`, and a bit for each of the next.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pieces {
    pub whole: u32,
    ahead: u32,
}

impl Pieces {
    pub const WINDOW: u32 = u32::BITS;

    pub fn contains(self, piece: u32) -> bool {
        piece.checked_sub(self.whole).is_none_or(|bit| {
            self.ahead
                .checked_shr(bit)
                .is_some_and(|bits| bits & 1 == 1)
        })
    }

    /// One beyond the window is not noted.
    pub fn insert(&mut self, piece: u32) {
        self.ahead |= piece
            .checked_sub(self.whole)
            .and_then(|bit| 1u32.checked_shl(bit))
            .unwrap_or(0);
        let done = self.ahead.trailing_ones();
        (self.whole, self.ahead) = (
            self.whole.saturating_add(done),
            self.ahead.checked_shr(done).unwrap_or(0),
        );
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Message<'a> {
    /// A frame to show and forget.
    Transient(FrameDelta, &'a [u8]),
    /// Part of a frame to keep and acknowledge: the piece, the length of all, and its bytes.
    Baseline(FrameDelta, u32, u32, &'a [u8]),
    /// The last frame that the viewer kept, and what it has of a later one. This also asks for more.
    Ack(u64, Option<(u64, Pieces)>),
}
