//! An offline run of one peer's confirmed stream, which can be recorded.

use anyhow::{Result, ensure};
use rubblestep::file::Sink;
use rubblestep::net::{Event, Step};
use rubblestep::recording::{Options, Recorder};
use rubblestep::{Annex, Leaves, Limits, Snapshot, World, hybrid, script};

use super::bots::Bots;
use super::mode::{Mode, Seated};
use super::seat::{Tuning, empty_world};

/// Poses are sampled at least this often a second.
const POSE_RATE: u32 = 20;

pub struct Witness<'s, S> {
    play: S,
    /// The ticks played, once it has a state.
    tick: Option<u64>,
    sink: Option<&'s mut dyn Sink>,
    recorder: Option<Recorder<Vec<u32>>>,
    /// The first failure, as events come through a callback that cannot fail.
    outcome: Result<()>,
}

impl<'s, 'a, S: Seated<'a>> Witness<'s, S> {
    pub fn new(limits: &Limits, sink: Option<&'s mut dyn Sink>) -> Result<Self> {
        let play = S::seat(Bots::default(), empty_world(limits)?, Tuning::OFFLINE)?;
        Ok(Self {
            play,
            tick: None,
            sink,
            recorder: None,
            outcome: Ok(()),
        })
    }

    /// Starts from where the first owner does.
    pub fn copy(&mut self, from: &mut impl Leaves) -> Result<()> {
        let mut snapshot = Vec::new();
        Snapshot::save(from, &mut snapshot)?;
        self.load(0, &snapshot)
    }

    pub fn see(&mut self, event: &Event<'_, ()>) {
        if self.outcome.is_ok() {
            self.outcome = match *event {
                // A repair skips nothing, and this run has no need of one.
                Event::Loaded { tick, .. } if tick > 0 && Some(tick) == self.tick => Ok(()),
                Event::Loaded { tick, snapshot } => self.load(tick, snapshot),
                Event::Confirmed(step) => self.apply(step),
                _ => Ok(()),
            };
        }
    }

    /// A hybrid stream holds only resting poses, so those of moving bodies are taken from the peer.
    pub fn watch(&mut self, peer: &World<'_>) {
        if S::MODE == Mode::Hybrid && self.sink.is_some() {
            let world = self.play.world_mut();
            for body in peer.bodies() {
                if world
                    .body(body.id())
                    .is_some_and(|ours| ours.pose() != body.pose())
                {
                    world.edit().set_pose(body.id(), &body.pose()).ok();
                }
            }
        }
    }

    fn load(&mut self, tick: u64, snapshot: &[u8]) -> Result<()> {
        ensure!(
            self.recorder.is_none(),
            "the recording ends early: this peer had to skip ahead by a snapshot"
        );
        self.play.world_mut().keep_commands(false);
        self.play.load(&Snapshot::open(&snapshot)?)?;
        if S::MODE == Mode::Hybrid {
            (0..tick).for_each(|_| self.play.world_mut().skip_tick());
        }
        self.tick = Some(tick);
        Ok(())
    }

    fn start_recording(&mut self) -> Result<()> {
        if let (Some(sink), None) = (&mut self.sink, &self.recorder) {
            let game = if S::MODE == Mode::Hybrid {
                hybrid::EFFECTS
            } else {
                script::GAME
            };
            let (world, mut options) = (self.play.world_mut(), Options::new(game));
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
        self.play.apply(step, &mut |_| ());
        if step == Step::Tick {
            self.tick = self.tick.map(|tick| tick + 1);
            if S::MODE == Mode::Hybrid {
                self.play.world_mut().skip_tick();
            }
            if let (Some(sink), Some(recorder)) = (&mut self.sink, &mut self.recorder) {
                let input = self.play.bots().played.clone();
                recorder.tick(*sink, self.play.world_mut(), &input)?;
            }
            self.play.world_mut().clear_commands();
        }
        Ok(())
    }

    /// Ends the recording, and gives the world.
    pub fn finish(&mut self) -> Result<&mut World<'a>> {
        std::mem::replace(&mut self.outcome, Ok(()))?;
        self.start_recording()?;
        if let (Some(sink), Some(recorder)) = (self.sink.take(), self.recorder.take()) {
            recorder.finish(sink, self.play.world_mut(), &Annex::default())?;
        }
        Ok(self.play.world_mut())
    }
}
