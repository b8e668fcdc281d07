//! What the owners' worlds went through. It becomes a recording only when one is asked for, so
//! that keeping it costs no simulation.

use std::ops::Range;

use anyhow::{Result, ensure};
use rubblestep::recording::{Options, Recorder};
use rubblestep::{Annex, Snapshot, World, script};

use crate::stage::Stage;

struct Tick {
    script: Box<[u8]>,
    /// The world's state hash afterwards.
    hash: u64,
}

#[derive(Default)]
pub struct History {
    /// A snapshot file of the world before `ticks`, with its tick and state hash.
    start: Vec<u8>,
    start_tick: u64,
    start_hash: u64,
    ticks: Vec<Tick>,
}

impl History {
    /// Goes on from the world of a new owner. If that is no moment of this history, as in a hybrid
    /// room, whose clients' poses are not exact, the history begins again.
    pub fn hand_over(&mut self, world: &mut World<'_>) -> Result<()> {
        let (tick, hash) = (world.tick(), world.state_hash());
        if self.hash_at(tick) == Some(hash) {
            self.ticks.truncate((tick - self.start_tick) as usize);
            return Ok(());
        }
        *self = Self {
            start_tick: tick,
            start_hash: hash,
            ..Self::default()
        };
        Snapshot::save(world, &mut self.start)?;
        Ok(())
    }

    /// Call it after each of the owner's updates, with the script of its last tick.
    pub fn follow(&mut self, world: &mut World<'_>, script: &[u8]) -> Result<()> {
        let end = self.ticks().end;
        if world.tick() == end + 1 {
            let (script, hash) = (script.into(), world.state_hash());
            self.ticks.push(Tick { script, hash });
        } else if world.tick() != end {
            self.hand_over(world)?;
        }
        Ok(())
    }

    fn hash_at(&self, tick: u64) -> Option<u64> {
        match tick.checked_sub(self.start_tick)? as usize {
            0 => Some(self.start_hash),
            played => self.ticks.get(played - 1).map(|tick| tick.hash),
        }
    }

    pub fn ticks(&self) -> Range<u64> {
        self.start_tick..self.start_tick + self.ticks.len() as u64
    }

    /// Simulates it all again into a recording file.
    pub fn record(&self, stage: &Stage) -> Result<Vec<u8>> {
        let (mut world, mut file) = (stage.load(&self.start)?, Vec::new());
        // Few snapshots and samples keep the file small enough for the rig's boards.
        let mut options = Options::new(script::GAME);
        (options.snapshot_ticks, options.pose_ticks) = (0, 6);
        let digests = vec![0; stage.limits.bodies as usize];
        let mut recorder = Recorder::new(options, world.tick(), digests);
        recorder.start(&mut file, &mut world, &Annex::default())?;
        for Tick { script, hash } in &self.ticks {
            script::tick(&mut world, script)?;
            ensure!(
                world.state_hash() == *hash,
                "tick {} is not as the room played it",
                world.tick()
            );
            recorder.tick(&mut file, &mut world, script)?;
        }
        recorder.finish(&mut file, &mut world, &Annex::default())?;
        Ok(file)
    }
}
