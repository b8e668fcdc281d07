//! What the owner of a rollback room with a mod went through: its state, and then its stream.

use std::ops::Range;

use anyhow::Result;
use rubblestep::game::Play;
use rubblestep::net::{Event, Replica, Step};
use rubblestep::recording::{Options, Witness};
use rubblestep::{Leaves, Snapshot, World};
use rubblestep_mods::{Mod, RECORDED_GAME, copy_as_plain, limits, steps_as_plain};

use crate::game::{Rollback, State};
use crate::stage::Stage;

pub struct ModHistory {
    /// A snapshot file.
    start: Vec<u8>,
    /// Encoded, one after another.
    steps: Vec<u8>,
}

impl ModHistory {
    pub fn starting_at(state: &mut impl Leaves) -> Result<Self> {
        let (mut start, steps) = (Vec::new(), Vec::new());
        Snapshot::save(state, &mut start)?;
        Ok(Self { start, steps })
    }

    pub fn follow(&mut self, step: &Step<'_>) {
        // A vector never runs out of room.
        self.steps = postcard::to_extend(step, std::mem::take(&mut self.steps)).unwrap_or_default();
    }

    /// Simulates it all again, into a recording that the `rubblestep` command can verify.
    pub fn record(&self, stage: &Stage) -> Result<(Vec<u8>, Range<u64>)> {
        let mut play = Rollback::seat(World::owned(&stage.limits)?, &stage.config)?;
        play.load(&Snapshot::open(&self.start)?)?;
        let (first, mut copy) = (
            play.tick(),
            Play::owned(Mod::default(), World::owned(&stage.limits)?, 0)?,
        );
        copy_as_plain(&mut play, &mut copy)?;
        let mut options = Options::new(RECORDED_GAME);
        options.step_bytes += 2 * limits::ACTION_BYTES;
        let (mut witness, mut rest) = (Witness::owned(copy, options, Vec::new()), &self.steps[..]);
        while !rest.is_empty() {
            let step;
            (step, rest) = postcard::take_from_bytes(rest)?;
            play.apply(step, &mut |_| ());
            let script = &play.game().game.played;
            steps_as_plain(step, play.owner(), script, |it| {
                witness.see(&Event::Confirmed(it))
            });
        }
        Ok((witness.finish()?, first..play.tick()))
    }
}
