//! What a room asks of a state that only its owner simulates. This is not a stable interface.

use rubblestep_hal::Micros;

use super::{PeerId, PlayerId};

/// One of the owner's guests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewer {
    /// Below the room's capacity.
    pub place: usize,
    /// Tells this connection from earlier ones in that place.
    pub serial: u64,
    /// Its name.
    pub peer: PeerId,
}

/// The owner's changes enter the stream as [`Step::Output`](super::Step::Output), which it does not
/// apply itself. What need not be exact travels aside, unreliably.
pub trait Hosted {
    /// The sizes that peers must share, and the most guests that it can serve.
    fn capacity(&self) -> ([u32; 2], usize);

    /// Tells it who it is, before any step that could depend on that.
    fn seat(&mut self, me: Option<PeerId>, owning: bool);

    /// On the owner: plays the tick that is about to be ordered.
    fn lead(&mut self, eject: &mut dyn FnMut(PeerId));

    /// On the owner: writes the next changes, and gives their length, or 0 if there are none.
    fn take_output(&mut self, buffer: &mut [u8]) -> usize;

    /// On every peer: a local player's input for the next [`present`](Self::present).
    fn hold(&mut self, player: PlayerId, input: &[u8]);

    /// On every peer: plays the client's part of the tick that brings it to `tick`, or with none
    /// only shows what has come.
    fn present(&mut self, tick: Option<u64>);

    /// Writes a message for a guest, or with none for the owner, and gives its length or 0.
    fn write_aside(&mut self, now: Micros, to: Option<Viewer>, buffer: &mut [u8]) -> usize;

    /// Takes such a message, which may be any bytes.
    fn read_aside(&mut self, from: Option<Viewer>, bytes: &[u8]);
}
