//! The game under a mod that has no other.

use alloc::vec::Vec;

use rubblestep::file::FileError;
use rubblestep::game::{self, Context, Parts, Play};
use rubblestep::hybrid::{self, Host};
use rubblestep::net::{INPUT_BYTES, PeerId, Step};
use rubblestep::{Error, Leaves, Section, World, script};
use serde::{Deserialize, Serialize};

use crate::Mod;
use crate::message::Message;

/// The [`game`](rubblestep::recording::Options::game) of a recording of a [`Mod`], which the
/// `rubblestep` command can verify.
pub const RECORDED_GAME: u64 = u64::from_le_bytes(*b"mod\0\0\0\0\x01");

/// Burns fire and steps the world. An input is any bytes. The owner's action is a
/// [script](rubblestep::script) for the next tick.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Plain {
    script: Vec<u8>,
    #[serde(skip)]
    outcome: Option<Result<script::Outcome, (usize, Error)>>,
}

impl Plain {
    /// The longest script of one tick.
    #[doc(hidden)]
    pub const SCRIPT_BYTES: usize = 1 << 16;

    /// How the last tick's script and step went.
    #[doc(hidden)]
    pub fn outcome(&self) -> Result<script::Outcome, (usize, Error)> {
        self.outcome.unwrap_or(Ok(script::Outcome::default()))
    }

    fn accept(&mut self, from_owner: bool, script: &[u8]) -> bool {
        let accepted = from_owner && self.script.len() + script.len() <= Self::SCRIPT_BYTES;
        self.script.extend(script.iter().filter(|_| accepted));
        accepted
    }

    fn play(&mut self, world: &mut World<'_>) {
        let outcome = script::play(world, &core::mem::take(&mut self.script));
        // A script that is refused ends before the step, and time must pass all the same.
        if outcome.is_err() {
            world.step();
        }
        self.outcome = Some(outcome);
    }
}

impl game::Game for Plain {
    const NAME: &str = "rubblestep mod";
    const STATE_BYTES: u32 = Self::SCRIPT_BYTES as u32 + 32;
    type Input = [u8; INPUT_BYTES];
    type Action = Vec<u8>;
    type Event = ();

    fn tick(&mut self, context: &mut Context<Self>) {
        self.play(context.world);
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, script: Vec<u8>) -> bool {
        self.accept(from == context.owner(), &script)
    }

    fn save(&self, parts: &mut Parts<'_>) -> Result<(), Error> {
        if self.script.is_empty() {
            Ok(())
        } else {
            parts.put(0, self)
        }
    }
}

impl hybrid::Game for Plain {
    const NAME: &str = "rubblestep hybrid mod";
    type Input = [u8; INPUT_BYTES];
    type Action = Vec<u8>;
    type Call = ();

    fn host_tick(&mut self, host: &mut Host<Self>) {
        self.play(host.world);
    }

    fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, script: Vec<u8>) -> bool {
        self.accept(from == host.owner(), &script)
    }
}

// A game whose every tick is a script can be recorded as a `Mod`, and so verified without it.

/// Makes `to` the state `from`, without the game round its mod.
pub fn copy_as_plain(from: &mut impl Leaves, to: &mut Play<'_, Mod>) -> Result<(), FileError> {
    to.clear();
    for section in Section::all() {
        if to.holds(section) {
            if from.holds(section) && section != Section::GAME {
                from.visit(section, &mut |leaf| Ok(to.insert(leaf)?))?;
            }
            to.end_section(section)?;
        }
    }
    Ok(())
}

/// Gives `take` what a `Mod` needs for that game's `step`. For a tick, `script` is what it played.
pub fn steps_as_plain(
    step: Step<'_>,
    owner: PeerId,
    script: &[u8],
    mut take: impl FnMut(Step<'_>),
) {
    match step {
        Step::Action(_, bytes) if Message::decode(bytes).is_none() => return,
        Step::Tick if !script.is_empty() => {
            // A vector never runs out of room.
            take(Step::Action(
                owner,
                &postcard::to_allocvec(script).unwrap_or_default(),
            ));
        }
        _ => {}
    }
    take(step);
}
