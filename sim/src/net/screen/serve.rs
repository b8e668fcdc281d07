//! The owner's end of a screen.
//!
//! It holds two frames for each viewer, whatever the round trip: the last that was acknowledged,
//! and one that is offered to replace it and sent until it has been. The frames in between go once.

use rubblestep_core::store::{Arena, Slice};
use rubblestep_hal::Micros;

use super::wire::{FrameDelta, Message, PIECE_BYTES, Pieces};
use super::{Frame, Post, delta};
use crate::net::{Address, MAX_PEERS, PeerId, Replica};

/// An ack waits for the viewer's next update.
const SLACK: Micros = Micros::from_millis(40);

/// A frame in `Audience::frames`.
#[derive(Clone, Copy, Default)]
struct KeptFrame {
    number: u64,
    len: usize,
}

#[derive(Clone, Copy, Default)]
struct Viewer {
    peer: PeerId,
    base: KeptFrame,
    offer: Option<KeptFrame>,
    /// What it has of the offer, the first piece not sent in this round, and when that round ends.
    received: Pieces,
    next_piece: u32,
    deadline: Micros,
    /// The last frame that it was sent.
    latest: u64,
}

pub struct Audience<'a> {
    viewers: [Option<Viewer>; MAX_PEERS],
    places: usize,
    /// A base and an offer for each place.
    frames: Slice<'a, u8>,
    edits: Slice<'a, u8>,
    table: Slice<'a, u32>,
}

/// The sizes of the frames, the edits and the table.
const fn sizes(frame_bytes: u32, viewers: u8) -> [u32; 3] {
    match viewers {
        0 => [0; 3],
        _ => [
            frame_bytes.saturating_mul(2 * viewers as u32),
            delta::longest(frame_bytes),
            frame_bytes,
        ],
    }
}

impl<'a> Audience<'a> {
    pub const fn bytes(frame_bytes: u32, viewers: u8) -> u64 {
        let [frames, edits, table] = sizes(frame_bytes, viewers);
        Slice::<u8>::bytes(frames) + Slice::<u8>::bytes(edits) + Slice::<u32>::bytes(table)
    }

    pub fn carve(arena: &mut Arena<'a>, frame_bytes: u32, viewers: u8) -> Self {
        let [frames, edits, table] = sizes(frame_bytes, viewers);
        Self {
            viewers: [None; _],
            places: viewers.into(),
            frames: Slice::carve(arena, frames),
            edits: Slice::carve(arena, edits),
            table: Slice::carve(arena, table),
        }
    }

    pub fn dismiss(&mut self, mut has_gone: impl FnMut(PeerId) -> bool) {
        for place in &mut self.viewers {
            place.take_if(|viewer| has_gone(viewer.peer));
        }
    }

    fn frames_of(frames: &mut [u8], places: usize, place: usize) -> (&mut [u8], &mut [u8]) {
        let len = frames.len() / places;
        frames[place * len..][..len].split_at_mut(len / 2)
    }

    pub fn take_ack(&mut self, peer: PeerId, kept: u64, partial: Option<(u64, Pieces)>) {
        let places = &self.viewers[..self.places];
        let known = places
            .iter()
            .position(|it| it.is_some_and(|it| it.peer == peer));
        let Some(place) = known.or_else(|| places.iter().position(Option::is_none)) else {
            return;
        };
        // One that has kept nothing has been made anew.
        self.viewers[place].take_if(|it| kept == 0 && it.base.number != 0);
        let viewer = self.viewers[place].get_or_insert(Viewer {
            peer,
            ..Viewer::default()
        });
        if let Some(offer) = viewer.offer.take_if(|it| it.number == kept) {
            let (base, offered) = Self::frames_of(&mut self.frames, self.places, place);
            base[..offer.len].copy_from_slice(&offered[..offer.len]);
            viewer.base = offer;
        } else if let Some((frame, pieces)) = partial
            && viewer.offer.is_some_and(|it| it.number == frame)
        {
            viewer.received = pieces;
        }
    }

    pub fn serve<R: Replica, A: Address>(
        &mut self,
        frame: &Frame<'_>,
        post: &mut Post<'_, '_, R, A>,
    ) {
        for (place, viewer) in self.viewers.iter_mut().enumerate() {
            let Some((viewer, (now, round_trip))) = viewer.as_mut().and_then(|it| {
                let timing = post.room.timing_of(it.peer)?;
                Some((it, timing))
            }) else {
                continue;
            };
            let (base, offered) = Self::frames_of(&mut self.frames, self.places, place);
            let base = &base[..viewer.base.len];
            viewer.renew_offer(frame, offered);
            if let Some(offer) = viewer.offer.filter(|_| viewer.has_pieces_due(now)) {
                let len = delta::write(
                    base,
                    &offered[..offer.len],
                    &mut self.table,
                    &mut self.edits,
                );
                viewer.send_pieces(
                    FrameDelta::new(viewer.base.number, offer.number),
                    &self.edits[..len],
                    post,
                );
                viewer.deadline = now + round_trip + SLACK;
            }
            if viewer.latest < frame.number {
                let len = delta::write(base, frame.bytes(), &mut self.table, &mut self.edits);
                // One that is too long for a message waits to be the next offer.
                post.send(
                    viewer.peer,
                    &Message::Transient(
                        FrameDelta::new(viewer.base.number, frame.number),
                        &self.edits[..len],
                    ),
                );
                viewer.latest = frame.number;
            }
        }
    }
}

impl Viewer {
    const ALL_SENT: u32 = u32::MAX;

    fn renew_offer(&mut self, frame: &Frame<'_>, offered: &mut [u8]) {
        if self.offer.is_none() && self.base.number < frame.number {
            offered[..frame.len].copy_from_slice(frame.bytes());
            self.offer = Some(KeptFrame {
                number: frame.number,
                len: frame.len,
            });
            (self.received, self.next_piece, self.latest) = (Pieces::default(), 0, frame.number);
        }
    }

    fn window_end(&self) -> u32 {
        self.received.whole.saturating_add(Pieces::WINDOW)
    }

    fn has_pieces_due(&mut self, now: Micros) -> bool {
        if now >= self.deadline {
            self.next_piece = 0;
        }
        self.next_piece < self.window_end()
    }

    fn send_pieces<R: Replica, A: Address>(
        &mut self,
        step: FrameDelta,
        edits: &[u8],
        post: &mut Post<'_, '_, R, A>,
    ) {
        // An empty frame is one empty piece.
        let count = edits.len().div_ceil(PIECE_BYTES).max(1) as u32;
        while self.next_piece < count.min(self.window_end()) {
            let (piece, rest) = (
                self.next_piece,
                &edits[self.next_piece as usize * PIECE_BYTES..],
            );
            let message = Message::Baseline(
                step,
                piece,
                edits.len() as u32,
                &rest[..rest.len().min(PIECE_BYTES)],
            );
            if !self.received.contains(piece) && !post.send(self.peer, &message) {
                return;
            }
            self.next_piece += 1;
        }
        if self.next_piece >= count {
            self.next_piece = Self::ALL_SENT;
        }
    }
}
