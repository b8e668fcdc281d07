//! A viewer's end of a screen.

use core::mem::swap;

use rubblestep_core::store::{Arena, Slice};
use rubblestep_hal::Micros;

use super::wire::{FrameDelta, Message, PIECE_BYTES, Pieces};
use super::{Frame, delta};
use crate::net::PeerId;

/// Acks are repeated, since an owner knows its viewers only by them.
const ASKING: Micros = Micros::from_millis(250);
const WATCHING: Micros = Micros::SECOND;

pub struct Watcher<'a> {
    /// The owner whose frame numbers these are.
    source: PeerId,
    /// The frame that differences come from, and the next that they may.
    base: Frame<'a>,
    kept: Frame<'a>,
    assembly: Slice<'a, u8>,
    assembling: Option<(FrameDelta, Pieces)>,
    ack_due: Micros,
}

impl<'a> Watcher<'a> {
    pub const fn bytes(frame_bytes: u32) -> u64 {
        2 * Slice::<u8>::bytes(frame_bytes) + Slice::<u8>::bytes(delta::longest(frame_bytes))
    }

    pub fn carve(arena: &mut Arena<'a>, frame_bytes: u32) -> Self {
        Self {
            source: PeerId::default(),
            base: Frame::carve(arena, frame_bytes),
            kept: Frame::carve(arena, frame_bytes),
            assembly: Slice::carve(arena, delta::longest(frame_bytes)),
            assembling: None,
            ack_due: Micros::ZERO,
        }
    }

    /// What is shown stays until the new owner has sent something.
    pub fn follow(&mut self, owner: PeerId, shown: &mut Frame<'a>) {
        if core::mem::replace(&mut self.source, owner) != owner {
            self.base.clear();
            self.kept.clear();
            (shown.number, self.assembling, self.ack_due) = (0, None, Micros::ZERO);
        }
    }

    pub fn ack(&mut self, now: Micros) -> Option<Message<'static>> {
        let kept = self.kept.number.max(self.base.number);
        (now >= self.ack_due).then(|| {
            self.ack_due = now + if kept == 0 { ASKING } else { WATCHING };
            Message::Ack(
                kept,
                self.assembling.map(|(step, pieces)| (step.frame, pieces)),
            )
        })
    }

    /// Takes a message, and says whether that left a newer frame than `shown` in `draft`.
    pub fn read(
        &mut self,
        from: PeerId,
        message: Message<'_>,
        shown: u64,
        draft: &mut Frame<'a>,
    ) -> bool {
        let made = match message {
            Message::Transient(step, edits) if from == self.source && step.frame > shown => {
                self.adopt(step);
                make(&self.base, step, edits, draft)
            }
            Message::Baseline(step, piece, total, bytes) if from == self.source => {
                self.ack_due = Micros::ZERO;
                self.assemble(step, piece, total as usize, bytes, draft)
            }
            _ => None,
        };
        made.is_some() && draft.number > shown
    }

    /// A difference from the kept frame shows that the owner has its ack.
    fn adopt(&mut self, step: FrameDelta) {
        if self.kept.number != 0 && step.base() == Some(self.kept.number) {
            swap(&mut self.base, &mut self.kept);
            self.kept.clear();
        }
    }

    fn assemble(
        &mut self,
        step: FrameDelta,
        piece: u32,
        total: usize,
        bytes: &[u8],
        draft: &mut Frame<'a>,
    ) -> Option<()> {
        let is_stale = self.assembling.is_some_and(|(it, _)| step.frame < it.frame);
        if is_stale || step.frame <= self.kept.number.max(self.base.number) {
            return None;
        }
        self.adopt(step);
        self.assembling.take_if(|(it, _)| *it != step);
        let edits = self.assembly.get_mut(..total)?;
        let place = edits.get_mut((piece as usize).checked_mul(PIECE_BYTES)?..)?;
        place.get_mut(..bytes.len())?.copy_from_slice(bytes);
        let (_, pieces) = self.assembling.get_or_insert((step, Pieces::default()));
        pieces.insert(piece);
        let whole = pieces.whole as usize;
        self.assembling
            .take_if(|_| whole >= total.div_ceil(PIECE_BYTES))?;
        make(&self.base, step, edits, draft)?;
        self.kept.copy_from(draft);
        Some(())
    }
}

fn make(base: &Frame<'_>, step: FrameDelta, edits: &[u8], draft: &mut Frame<'_>) -> Option<()> {
    let old = match step.base()? {
        0 => &[],
        number if number == base.number => base.bytes(),
        _ => return None,
    };
    (draft.len, draft.number) = (delta::read(old, edits, &mut draft.buffer)?, step.frame);
    Some(())
}
