//! An offline run of one peer's confirmed stream, which can be recorded.

use anyhow::{Result, ensure};
use rubblestep::file::Sink;
use rubblestep::game::Play;
use rubblestep::net::{Event, Replica, Step};
use rubblestep::recording::{Options, Recorder};
use rubblestep::{Annex, Limits, Snapshot, World, script};

use super::bots::Bots;
use super::seat::empty_world;

/// Poses are sampled at least this often a second.
const POSE_RATE: u32 = 20;

pub struct Witness<'s> {
    play: Play<'static, Bots>,
    sink: Option<&'s mut dyn Sink>,
    recorder: Option<Recorder<Vec<u32>>>,
    /// The first failure, as events come through a callback that cannot fail.
    outcome: Result<()>,
}

impl<'s> Witness<'s> {
    pub fn new(limits: &Limits, sink: Option<&'s mut dyn Sink>) -> Result<Self> {
        let play = Play::owned(Bots::default(), empty_world(limits)?, 0)?;
        Ok(Self {
            play,
            sink,
            recorder: None,
            outcome: Ok(()),
        })
    }

    /// Starts from where the first owner does.
    pub fn copy(&mut self, from: &mut Play<'_, Bots>) -> Result<()> {
        let mut snapshot = Vec::new();
        Snapshot::save(from, &mut snapshot)?;
        self.load(&snapshot)
    }

    pub fn see(&mut self, event: &Event<'_, ()>) {
        if self.outcome.is_ok() {
            self.outcome = match *event {
                Event::Loaded { snapshot, .. } => self.load(snapshot),
                Event::Confirmed(step) => self.apply(step),
                _ => Ok(()),
            };
        }
    }

    fn load(&mut self, snapshot: &[u8]) -> Result<()> {
        ensure!(
            self.recorder.is_none(),
            "the recording ends early: this peer had to skip ahead by a snapshot"
        );
        self.play.world_mut().keep_commands(false);
        Ok(self.play.load(&Snapshot::open(&snapshot)?)?)
    }

    fn start_recording(&mut self) -> Result<()> {
        if let (Some(sink), None) = (&mut self.sink, &self.recorder) {
            let (world, mut options) = (self.play.world_mut(), Options::new(script::GAME));
            options.pose_ticks = world.settings().tick_rate / POSE_RATE;
            let digests = vec![0; world.limits().bodies as usize];
            let recorder = self
                .recorder
                .insert(Recorder::new(options, world.tick(), digests));
            world.keep_commands(true);
            recorder.start(*sink, world, &Annex::default())?;
        }
        Ok(())
    }

    fn apply(&mut self, step: Step<'_>) -> Result<()> {
        self.start_recording()?;
        self.play.world_mut().clear_commands();
        self.play.apply(step, &mut |_| ());
        if let (Step::Tick, Some(sink), Some(recorder)) = (step, &mut self.sink, &mut self.recorder)
        {
            let input = self.play.game().played.clone();
            recorder.tick(*sink, self.play.world_mut(), &input)?;
        }
        Ok(())
    }

    /// Ends the recording, and gives the world.
    pub fn finish(&mut self) -> Result<&mut World<'static>> {
        std::mem::replace(&mut self.outcome, Ok(()))?;
        self.start_recording()?;
        if let (Some(sink), Some(recorder)) = (self.sink.take(), self.recorder.take()) {
            recorder.finish(sink, self.play.world_mut(), &Annex::default())?;
        }
        Ok(self.play.world_mut())
    }
}
