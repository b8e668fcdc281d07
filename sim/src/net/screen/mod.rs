//! A stream of frames for a screen in the world.

mod delta;
mod frame;
mod serve;
mod watch;
mod wire;

use core::fmt;
use core::mem::swap;

use rubblestep_core::Error;
use rubblestep_core::store::{Arena, Slice};
use serde::Deserialize;

pub use self::frame::Frame;
use self::serve::Audience;
use self::watch::Watcher;
use self::wire::Message;
use super::{Address, Event, MAX_DATAGRAM, MAX_PEERS, PeerId, Replica, Room, Status, decode};

/// A list of draw commands that the owner records and every peer can show. Each is sent the
/// difference from the last frame that it acknowledged, beside the stream, so a lost frame delays
/// no other. The commands are any type of yours. The `terminal` example is a whole program.
///
/// Its messages are [unreliable](Room::send_unreliable) ones that start with its `channel` byte.
pub struct Screen<'a> {
    channel: u8,
    shown: Frame<'a>,
    draft: Frame<'a>,
    changes: u64,
    /// The number of the last frame that this peer has sent.
    numbered: u64,
    watcher: Watcher<'a>,
    audience: Audience<'a>,
}

/// The way out for one screen's messages.
struct Post<'r, 'a, R: Replica, A> {
    room: &'r mut Room<'a, R, A>,
    channel: u8,
}

impl<R: Replica, A: Address> Post<'_, '_, R, A> {
    fn send(&mut self, to: PeerId, message: &Message<'_>) -> bool {
        postcard::to_slice(&(self.channel, message), &mut [0; MAX_DATAGRAM])
            .is_ok_and(|bytes| self.room.send_unreliable(to, bytes).is_ok())
    }
}

impl<'a> Screen<'a> {
    /// The most that `frame_bytes` can be.
    pub const MAX_FRAME_BYTES: u32 = 1 << 20;

    const fn carved_bytes(frame_bytes: u32, viewers: u8) -> u64 {
        2 * Slice::<u8>::bytes(frame_bytes)
            + Watcher::bytes(frame_bytes)
            + Audience::bytes(frame_bytes, viewers)
    }

    /// The size of the buffer that [`new`](Self::new) needs.
    pub const fn bytes(frame_bytes: u32, viewers: u8) -> usize {
        Arena::buffer_size(Self::carved_bytes(frame_bytes, viewers))
    }

    /// A blank screen. `channel` and `frame_bytes`, the longest encoding of a frame, are the same
    /// on every peer. As owner it serves up to `viewers` others: 0 suits a peer that cannot own.
    pub fn new(
        channel: u8,
        frame_bytes: u32,
        viewers: u8,
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        Self::carve(
            channel,
            frame_bytes,
            viewers,
            &mut Arena::lent(buffer, Self::carved_bytes(frame_bytes, viewers))?,
        )
    }

    /// The same, owning its memory.
    #[cfg(feature = "alloc")]
    pub fn owned(channel: u8, frame_bytes: u32, viewers: u8) -> Result<Self, Error> {
        Self::carve(channel, frame_bytes, viewers, &mut Arena::heap())
    }

    fn carve(
        channel: u8,
        frame_bytes: u32,
        viewers: u8,
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        Error::unless(
            (1..=Self::MAX_FRAME_BYTES).contains(&frame_bytes),
            "frame_bytes",
        )?;
        Error::unless(usize::from(viewers) <= MAX_PEERS, "viewers")?;
        let screen = Self {
            channel,
            shown: Frame::carve(arena, frame_bytes),
            draft: Frame::carve(arena, frame_bytes),
            changes: 0,
            numbered: 0,
            watcher: Watcher::carve(arena, frame_bytes),
            audience: Audience::carve(arena, frame_bytes, viewers),
        };
        arena.check().map(|()| screen)
    }

    /// On the owner: replaces the frame with what `draw` pushes, unless that fails. A frame that
    /// is the same as the last costs nothing to send.
    pub fn record(
        &mut self,
        draw: impl FnOnce(&mut Frame<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.draft.clear();
        draw(&mut self.draft)?;
        if self.draft.bytes() != self.shown.bytes() {
            self.show_draft();
        }
        Ok(())
    }

    fn show_draft(&mut self) {
        swap(&mut self.shown, &mut self.draft);
        self.changes += 1;
    }

    /// The commands of the latest whole frame, as far as they decode.
    pub fn commands<'s, T: Deserialize<'s>>(&'s self) -> impl Iterator<Item = T> {
        let mut rest = self.shown.bytes();
        core::iter::from_fn(move || {
            let (command, after) = postcard::take_from_bytes(rest).ok()?;
            (core::mem::replace(&mut rest, after).len() > after.len()).then_some(command)
        })
    }

    /// How often the frame has been replaced here. Draw it again when this rises.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Call it with each of the room's events. It says whether that was one of its own messages.
    pub fn receive<E>(&mut self, event: &Event<'_, E>) -> bool {
        match *event {
            Event::Unreliable(from, [channel, message @ ..]) if *channel == self.channel => {
                match decode(message) {
                    Ok(Message::Ack(kept, partial)) => self.audience.take_ack(from, kept, partial),
                    Ok(message)
                        if self
                            .watcher
                            .read(from, message, self.shown.number, &mut self.draft) =>
                    {
                        self.show_draft()
                    }
                    _ => {}
                }
                return true;
            }
            // Peers of another room may have the same names.
            Event::Entered { .. } => {
                self.watcher.follow(PeerId::default(), &mut self.shown);
                self.audience.dismiss(|_| true);
            }
            _ => {}
        }
        false
    }

    /// Call it before each of the room's updates. The owner sends frames, and the others acks.
    /// The first ack asks for frames, so a peer that has no such screen is sent none.
    pub fn send<R: Replica, A: Address>(&mut self, room: &mut Room<'_, R, A>) {
        let Some(owner) = room.owner() else { return };
        self.watcher.follow(owner, &mut self.shown);
        let post = &mut Post {
            room,
            channel: self.channel,
        };
        if post.room.status() == Status::Owning {
            if self.shown.number == 0 {
                // Starting from the tick keeps numbers rising when the owner makes its screen anew.
                self.numbered = (self.numbered + 1).max(post.room.tick());
                self.shown.number = self.numbered;
            }
            self.audience
                .dismiss(|peer| post.room.peers().all(|(member, _)| member != peer));
            self.audience.serve(&self.shown, post);
        } else if let Some(ack) = post
            .room
            .timing_of(owner)
            .and_then(|(now, _)| self.watcher.ack(now))
        {
            post.send(owner, &ack);
        }
    }
}

impl fmt::Debug for Screen<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Screen")
            .field("channel", &self.channel)
            .field("changes", &self.changes)
            .finish_non_exhaustive()
    }
}
