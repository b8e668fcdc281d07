//! Recording a run.

use rubblestep::file::{FileError, Sink};
use rubblestep::recording::{Options, Recorder};
use rubblestep::script;

use super::Session;
use super::engine::with_state;

/// Seeking simulates at most this many ticks.
const SNAPSHOT_TICKS: u64 = 600;
/// Poses are sampled at least this often a second.
const POSE_RATE: u32 = 20;

/// Records a [`Session`], with its names and counts in each snapshot.
#[derive(Debug)]
pub struct Tape(Recorder<Vec<u32>>);

impl Tape {
    /// Begins a file.
    pub fn start(session: &mut Session, sink: &mut dyn Sink) -> Result<Self, FileError> {
        let game =
            (session.world.modded()).map_or(script::GAME, |_| rubblestep_mods::RECORDED_GAME);
        let (world, mut options) = (session.world(), Options::new(game));
        (options.snapshot_ticks, options.pose_ticks) = (0, world.settings().tick_rate / POSE_RATE);
        let mut recorder = Recorder::new(
            options,
            world.tick(),
            vec![0; world.limits().bodies as usize],
        );
        session.with_annex(
            |engine, annex| with_state!(engine, state => recorder.start(sink, state, annex)),
        )?;
        Ok(Self(recorder))
    }

    /// Adds the tick that was just played from `input`.
    pub fn tick(
        &mut self,
        session: &mut Session,
        input: &[u8],
        sink: &mut dyn Sink,
    ) -> Result<(), FileError> {
        with_state!(&mut session.world, state => self.0.tick(sink, state, input))?;
        if session.world.tick().is_multiple_of(SNAPSHOT_TICKS) {
            session.with_annex(
                |engine, annex| with_state!(engine, state => self.0.snapshot(sink, state, annex)),
            )?;
        }
        Ok(())
    }

    /// Ends the file.
    pub fn finish(self, session: &mut Session, sink: &mut dyn Sink) -> Result<(), FileError> {
        session.with_annex(
            |engine, annex| with_state!(engine, state => self.0.finish(sink, state, annex)),
        )
    }
}
