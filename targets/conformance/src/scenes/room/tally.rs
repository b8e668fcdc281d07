//! A tiny state to replicate.
//!
//! Packed bytes may differ by CPU, and a snapshot travels in the datagrams that are hashed. So each
//! section of this one stays under the 64 bytes from which a file packs it.

use rubblestep::file::FileError;
use rubblestep::net::{Effect, Replica, Step};
use rubblestep::{Error, Leaf, Leaves, Section};
use serde::{Deserialize, Serialize};

use super::PEERS;

const TALLY: Section = Section(64);

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Tally {
    /// Depends on every step and on their order.
    pub digest: u64,
    /// The sum of the actions that were accepted.
    pub paid: u32,
    held: [u8; PEERS],
}

impl Tally {
    fn stir(&mut self, value: impl Into<u64>) {
        self.digest = (self.digest.rotate_left(9) ^ value.into()).wrapping_mul(0x9E37_79B9_7F4B);
    }
}

impl Replica for Tally {
    type Input = u8;
    type Action = u8;
    type Event = u8;

    const GAME: (&'static str, u32) = ("tally", 1);

    fn apply(&mut self, step: Step<'_>, effects: &mut dyn FnMut(Effect<u8>)) -> bool {
        match step {
            Step::Tick => self.held.into_iter().for_each(|input| self.stir(input)),
            Step::Input(player, &[input]) => self.held[usize::from(player.0) % PEERS] = input,
            // Whether it is refused depends on the state, so a guess can be wrong about that too.
            Step::Action(peer, &[amount]) if !self.digest.is_multiple_of(4) => {
                self.paid += u32::from(amount);
                self.stir(peer.0);
                effects(Effect::Event(amount));
            }
            Step::Joined(peer, _) | Step::Left(peer, _) | Step::Owner(peer) => self.stir(peer.0),
            _ => return false,
        }
        true
    }

    fn can_run_ahead(&self, _: &Self) -> bool {
        true
    }
}

impl Leaves for Tally {
    type Mark = Self;

    fn holds(&self, section: Section) -> bool {
        section == TALLY
    }

    fn visit(
        &mut self,
        section: Section,
        visit: &mut dyn FnMut(Leaf<'_>) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        let buffer = &mut [0; 32];
        visit(Leaf {
            section,
            key: 0,
            bytes: postcard::to_slice(self, buffer).map_err(|_| FileError::NoRoom)?,
        })
    }

    fn clear(&mut self) {
        *self = Self::default();
    }

    fn insert(&mut self, leaf: Leaf<'_>) -> Result<(), Error> {
        *self = postcard::from_bytes(leaf.bytes).map_err(|_| Error::Malformed)?;
        Ok(())
    }

    fn mark(&mut self) -> Self {
        *self
    }

    fn restore(&mut self, mark: &Self) -> Result<(), Error> {
        *self = *mark;
        Ok(())
    }
}
