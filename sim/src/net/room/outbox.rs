//! This peer's requests, from being made until they are seen in the stream. They are sent from
//! here, and predicted from here after each rewind.

use lz4_flex::block::{compress_into, get_maximum_output_size};
use rubblestep_core::store::Slice;

use crate::net::entry::{Entry, PIECE_BYTES, RECORD_BYTES, Request, decode};
use crate::net::ring::{self, Scratch};
use crate::net::roster::Member;
use crate::net::transport::Allowance;
use crate::net::{ActionId, Event, INPUT_BYTES, MAX_PLAYERS, Outcome, PeerId};

/// How much of a large action to try to pack into one piece. The last always fits.
const PIECE_TRIES: [usize; 3] = [4096, 2048, 896];

/// An action that travels in pieces. It lies in the draft buffer until it is settled.
#[derive(Clone, Copy, Debug)]
pub struct Large {
    pub len: usize,
    pub tick: u64,
    /// How much has been queued, or `None` once its closing entry has been too.
    pub queued: Option<usize>,
}

/// A player's latest input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Held {
    pub bytes: [u8; INPUT_BYTES],
    pub len: u8,
    pub queued: bool,
}

pub struct Outbox<'a> {
    pub ring: Slice<'a, u8>,
    pub start: u64,
    pub end: u64,
    pub draft: Slice<'a, u8>,
    pub large: Option<Large>,
    pub inputs: [Option<Held>; MAX_PLAYERS],
    /// Whether it was told to leave, and if so whether that is queued.
    pub quitting: Option<bool>,
    /// Actions made, and actions settled.
    pub issued: u64,
    settled: u64,
    /// Requests before this, and so many actions, have been reported as sent.
    pub announced: (u64, u64),
    /// The roster's counts of this peer's requests and actions, when they were last looked at.
    pub ordered: (u32, u32),
    /// The epoch whose owner the requests are meant for.
    pub epoch: u64,
    /// An owner holds itself to the rate of its guests.
    pub allowance: Allowance,
}

impl<'a> Outbox<'a> {
    pub fn new(ring: Slice<'a, u8>, draft: Slice<'a, u8>) -> Self {
        Self {
            ring,
            start: 0,
            end: 0,
            draft,
            large: None,
            inputs: [None; MAX_PLAYERS],
            quitting: None,
            issued: 0,
            settled: 0,
            announced: (0, 0),
            ordered: (0, 0),
            epoch: 0,
            allowance: Allowance::default(),
        }
    }

    pub fn unsettled(&self) -> u64 {
        self.issued - self.settled
    }

    /// Queues a request if it fits. All but inputs leave a quarter of the ring to those.
    pub fn push(&mut self, tick: u64, entry: Entry<'_>) -> bool {
        let scratch = &mut [0; RECORD_BYTES];
        let record = ring::encode(&(tick, entry), scratch);
        let quarters = if matches!(entry, Entry::Input { .. }) {
            4
        } else {
            3
        };
        let fits =
            self.end - self.start + record.len() as u64 <= self.ring.len() as u64 * quarters / 4;
        if fits {
            ring::write(&mut self.ring, self.end, record);
            self.end += record.len() as u64;
        }
        fits
    }

    /// The first request that is not before `at`, and the offset after it.
    pub fn read<'s>(&self, at: u64, scratch: &'s mut Scratch) -> Option<(Request<'s>, u64)> {
        let (body, next) =
            ring::record(&self.ring, at.max(self.start)..self.end, scratch).ok()??;
        Some((decode(body).ok()?, next))
    }

    /// Queues the large action's next pieces, while less than half the ring is on its way: that is
    /// the most that an input can find in front of it.
    pub fn feed_large(&mut self, peer: PeerId) {
        while let Some(
            mut large @ Large {
                queued: Some(done), ..
            },
        ) = self.large
            && self.end - self.start <= (self.ring.len() / 2 - RECORD_BYTES) as u64
        {
            let buffer = &mut [0; get_maximum_output_size(PIECE_TRIES[0])];
            let (taken, len) = pack_piece(&self.draft[done..large.len], buffer);
            let entry = match taken {
                0 => Entry::Large { peer },
                _ => Entry::Piece {
                    peer,
                    first: done == 0,
                    packed: &buffer[..len],
                },
            };
            if !self.push(0, entry) {
                return;
            }
            large.queued = (taken > 0).then_some(done + taken);
            self.large = Some(large);
        }
    }

    /// Drops the requests that `member` shows to have been ordered, and tells how its actions ended.
    pub fn settle<E>(&mut self, member: &Member, on: &mut dyn FnMut(Event<'_, E>)) {
        let scratch = &mut [0; RECORD_BYTES];
        while self.ordered.0 != member.requests
            && let Some(((_, entry), next)) = self.read(self.start, scratch)
        {
            (self.start, self.ordered.0) = (next, self.ordered.0.wrapping_add(1));
            if entry.is_action() {
                self.ordered.1 = self.ordered.1.wrapping_add(1);
                let accepted = member
                    .verdicts
                    .unbounded_shr(member.actions.wrapping_sub(self.ordered.1))
                    & 1
                    == 1;
                self.large.take_if(|_| matches!(entry, Entry::Large { .. }));
                self.conclude(
                    if accepted {
                        Outcome::Committed
                    } else {
                        Outcome::Refused
                    },
                    on,
                );
            }
        }
    }

    fn conclude<E>(&mut self, outcome: Outcome, on: &mut dyn FnMut(Event<'_, E>)) {
        on(Event::Settled(ActionId(self.settled), outcome));
        self.settled += 1;
    }

    /// Gives up all that is on its way. Inputs and a wish to leave will be queued again.
    pub fn lose_all<E>(&mut self, on: &mut dyn FnMut(Event<'_, E>)) {
        while self.unsettled() > 0 {
            self.conclude(Outcome::Lost, on);
        }
        (self.start, self.large, self.announced.1) = (self.end, None, self.issued);
        self.quitting = self.quitting.map(|_| false);
        self.inputs
            .iter_mut()
            .flatten()
            .for_each(|input| input.queued = false);
    }
}

/// Packs as much of the start of `rest` as fits in a piece, and gives the sizes before and after.
fn pack_piece(rest: &[u8], buffer: &mut [u8]) -> (usize, usize) {
    let packed = PIECE_TRIES.into_iter().find_map(|most| {
        let taken = most.min(rest.len());
        let len = compress_into(&rest[..taken], buffer).ok()?;
        (len <= PIECE_BYTES).then_some((taken, len))
    });
    packed.unwrap_or_default()
}
