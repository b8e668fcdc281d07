//! What a room asks of the library's own two `Play`s, beyond [`Replica`]. This is not a stable
//! interface.

use rubblestep_core::store::SECTORS;
use rubblestep_core::{Leaves, Section};
use rubblestep_hal::Micros;

use super::{PeerId, PlayerId, Replica};

/// The defaults suit any other replica.
pub trait Hooks {
    /// The game's name and version, if they are known only at run time.
    fn identity(&self) -> Option<(&str, u32)> {
        None
    }

    /// The hashes of a section's sectors, if they are kept and need not be summed from its leaves.
    fn kept_hashes(&mut self, _section: Section) -> Option<[u64; SECTORS]> {
        None
    }

    /// The most ticks that it can rewind.
    fn window(&self) -> u64 {
        u64::MAX
    }

    /// Whether the game's state fits in its `STATE_BYTES`, and so is covered by the hash.
    fn is_hashable(&mut self) -> bool {
        true
    }

    /// Whether the game reads back an input that was just encoded.
    fn reads_input(&self, _bytes: &[u8]) -> bool {
        true
    }

    /// The same for an action.
    fn reads_action(&self, _bytes: &[u8]) -> bool {
        true
    }

    /// The tick rate that its world is stepped at, if it has been stepped.
    fn step_rate(&self) -> Option<u32> {
        None
    }

    fn hybrid(&mut self) -> Option<&mut dyn HybridHooks> {
        None
    }
}

/// A `&mut` to an empty array can be had from nowhere, so it stands for no hooks.
impl Hooks for [(); 0] {}

/// Visits a section's leaves to sum their hashes by sector. A section that cannot be saved has none.
pub fn sum_sectors(state: &mut impl Leaves, section: Section) -> [u64; SECTORS] {
    let mut sums = [0u64; SECTORS];
    let visited = state.visit(section, &mut |leaf| {
        let hash = leaf.hash();
        let sum = &mut sums[(hash >> (64 - SECTORS.ilog2())) as usize];
        *sum = sum.wrapping_add(hash);
        Ok(())
    });
    visited.map_or([0; SECTORS], |()| sums)
}

/// The name and version by which peers and desync reports know the game.
pub fn identity<R: Replica>(replica: &mut R) -> (&str, u32) {
    replica.hooks().identity().unwrap_or(R::GAME)
}

/// A follower that a hybrid owner sends poses to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recipient {
    /// Its place among the owner's guests.
    pub place: usize,
    /// Tells its connection from earlier ones in that place.
    pub serial: u64,
    pub peer: PeerId,
}

/// A state that only its owner simulates. The owner's changes enter the stream as
/// [`Step::Output`](super::Step::Output), which it does not apply again itself. Poses and their
/// acks travel as unreliable background messages.
pub trait HybridHooks {
    /// The sizes that peers must share, and the most followers that it can serve.
    fn capacity(&self) -> ([u32; 2], usize);

    /// Tells it who it is, before any step that could depend on that.
    fn set_role(&mut self, me: Option<PeerId>, owning: bool);

    /// On the owner: plays the host's part of the tick that is about to be ordered.
    fn host_tick(&mut self, eject: &mut dyn FnMut(PeerId));

    /// On the owner: writes the next changes, and gives their length, or 0 if there are none.
    fn take_output(&mut self, buffer: &mut [u8]) -> usize;

    /// On every peer: sets a local player's input for the next [`present`](Self::present).
    fn set_input(&mut self, player: PlayerId, input: &[u8]);

    /// On every peer: plays the client's part of the tick that brings it to `tick`, or with none
    /// only shows the poses that have arrived.
    fn present(&mut self, tick: Option<u64>);

    /// Writes a message for a follower, or with none for the owner, and gives its length or 0.
    fn write_message(&mut self, now: Micros, to: Option<Recipient>, buffer: &mut [u8]) -> usize;

    /// Takes such a message, which may be any bytes.
    fn read_message(&mut self, from: Option<Recipient>, bytes: &[u8]);
}
