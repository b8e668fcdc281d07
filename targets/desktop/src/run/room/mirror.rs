//! An offline run of one peer's confirmed stream, which the library's `Witness` can record.

use anyhow::{Context, Result};
use rubblestep::file::{FileError, Sink};
use rubblestep::net::{Event, Step};
use rubblestep::recording::{Options, Witness};
use rubblestep::{Leaves, Limits, Snapshot, World, script};

use rubblestep::game::Play;
use rubblestep_mods::{Mod, limits};

use super::mode::{Mode, Seated};
use super::seat::{Tuning, empty_world};

/// Poses are sampled at least this often a second.
const POSE_RATE: u32 = 20;
/// More actions than the scenario and the players together can put in one tick.
const ACTIONS_A_TICK: u32 = 128;

type BoxedSink<'s> = Box<dyn FnMut(&[u8]) -> Result<(), FileError> + 's>;

pub struct Mirror<'a, 's, S> {
    /// Until there is a state to record. Without a sink it stays here, and may skip ahead.
    play: Option<S>,
    sink: Option<&'s mut dyn Sink>,
    witness: Option<Witness<'a, S, BoxedSink<'s>>>,
    /// Records a rollback room with a mod, which is more than the world. `play` then stays.
    transcript: Option<Witness<'a, Play<'a, Mod>, BoxedSink<'s>>>,
    /// The ticks played, once it has a state.
    tick: Option<u64>,
    /// The first failure, as events come through a callback that cannot fail.
    outcome: Result<(), FileError>,
}

impl<'a, 's, S: Seated<'a>> Mirror<'a, 's, S> {
    pub fn new(limits: &Limits, sink: Option<&'s mut dyn Sink>) -> Result<Self> {
        let play = S::seat(Default::default(), empty_world(limits)?, Tuning::OFFLINE)?;
        Ok(Self {
            play: Some(play),
            sink,
            witness: None,
            transcript: None,
            tick: None,
            outcome: Ok(()),
        })
    }

    /// Starts from where the first owner does.
    pub fn copy(&mut self, from: &mut impl Leaves) -> Result<()> {
        let mut snapshot = Vec::new();
        Snapshot::save(from, &mut snapshot)?;
        Ok(self.load(0, &snapshot)?)
    }

    pub fn see(&mut self, event: &Event<'_, S::Event>) {
        match (&mut self.witness, &mut self.play, event) {
            (Some(witness), ..) => witness.see(event),
            // A repair skips nothing, and this run has no need of one.
            (.., &Event::Loaded { tick, .. }) if tick > 0 && Some(tick) == self.tick => {}
            (.., &Event::Loaded { tick, snapshot }) => {
                self.transcript
                    .iter_mut()
                    .for_each(|it| it.see(&Event::Loaded { tick, snapshot }));
                self.outcome = self.outcome.and(self.load(tick, snapshot));
            }
            (_, Some(play), &Event::Confirmed(step)) => {
                play.apply(step, &mut |_| ());
                if let Some(transcript) = &mut self.transcript {
                    let (owner, script) = (transcript.copy_mut().owner(), &play.bots().played);
                    rubblestep_mods::steps_as_plain(step, owner, script, |it| {
                        transcript.see(&Event::Confirmed(it))
                    });
                }
                if step == Step::Tick {
                    self.tick = self.tick.map(|tick| tick + 1);
                    count_ticks(play, 1);
                }
            }
            _ => {}
        }
    }

    /// Call it after each update with the peer's own world.
    pub fn watch(&mut self, peer: &World<'_>) {
        if let Some(witness) = &mut self.witness {
            S::watch(witness, peer);
        }
    }

    fn load(&mut self, tick: u64, snapshot: &[u8]) -> Result<(), FileError> {
        if let Some(play) = &mut self.play {
            play.load(&Snapshot::open(&snapshot)?)?;
            count_ticks(play, tick);
        }
        self.tick = Some(tick);
        if let Some(sink) = self.sink.take()
            && let Some(mut play) = self.play.take()
        {
            let mut options = Options::new(script::GAME);
            options.pose_ticks = Seated::world(&play).settings().tick_rate / POSE_RATE;
            options.step_bytes = ACTIONS_A_TICK * script::Action::MAX_BYTES as u32;
            let sink: BoxedSink<'s> = Box::new(|bytes| sink.put(bytes));
            if S::MODE == Mode::Rollback && play.modded().module().is_some() {
                let mut copy = Play::owned(
                    Mod::default(),
                    World::owned(Seated::world(&play).limits())?,
                    0,
                )?;
                rubblestep_mods::copy_as_plain(&mut play, &mut copy)?;
                options.game = rubblestep_mods::RECORDED_GAME;
                options.step_bytes += 2 * limits::ACTION_BYTES;
                (self.transcript, self.play) =
                    (Some(Witness::owned(copy, options, sink)), Some(play));
            } else {
                let witness = Witness::owned(play, options, sink);
                self.witness = Some(witness.with_world_input(|play| &play.bots().played));
            }
        }
        Ok(())
    }

    pub fn world(&mut self) -> &mut World<'a> {
        let recorded = self.witness.as_mut().map(Witness::copy_mut);
        let play = recorded.or(self.play.as_mut());
        play.expect("one of the two holds it").world_mut()
    }

    /// Ends the recording.
    pub fn finish(self) -> Result<()> {
        self.outcome?;
        let recorded = (self.witness.map(Witness::finish))
            .or(self.transcript.map(Witness::finish))
            .transpose();
        recorded.map(drop).context("the recording ends early")
    }
}

/// Nothing steps a hybrid client's world, so its count of ticks is kept here.
fn count_ticks<'a, S: Seated<'a>>(play: &mut S, ticks: u64) {
    if S::MODE == Mode::Hybrid {
        (0..ticks).for_each(|_| play.world_mut().skip_tick());
    }
}
