//! Playing a recording, from its effects or by simulating it again.

use anyhow::{Result, ensure};
use rubblestep::file::{FileError, RULES_VERSION};
use rubblestep::recording::{Keyframe, Playback, Recording, ReplayError};
use rubblestep::{Limits, World, hybrid, script};

use rubblestep_mods::RECORDED_GAME;

use super::Session;
use super::engine::with_state;
use super::session::Tally;
use crate::level::{JOURNAL_BYTES, STREAM_BYTES};
use crate::limits;

/// A recording part of the way through. Effects are played on the session's replica.
#[derive(Debug)]
pub struct Replay<'s> {
    recording: Recording<'s>,
    playback: Box<Playback<'s>>,
    buffer: Vec<u8>,
    simulating: bool,
    /// Unless it is being simulated, its world is up to date only after [`Replay::settle`].
    pub session: Session,
}

impl<'s> Replay<'s> {
    /// Stands at the last snapshot that is not after `tick`. With `simulating`, each tick is
    /// simulated again, which needs this build's rules and this command's inputs. A hybrid room's
    /// effects are all its inputs, so playing those is all there is to do.
    pub fn new(recording: Recording<'s>, tick: u64, simulating: bool) -> Result<Self> {
        let simulating = simulating && recording.game() != hybrid::EFFECTS;
        if simulating {
            can_simulate(&recording)?;
        }
        let keyframe = recording.keyframe(tick)?;
        let mut session = Session::load(
            &keyframe.snapshot,
            &limits_for(&recording)?,
            recording.game() == RECORDED_GAME,
        )?;
        session.is_following = !simulating;
        Ok(Self {
            session,
            playback: Box::new(recording.playback(&keyframe)),
            buffer: vec![0; recording.effects_buffer_bytes()],
            recording,
            simulating,
        })
    }

    /// The tick that comes next.
    pub fn position(&self) -> u64 {
        self.playback.position()
    }

    /// Whether each tick is simulated again, and not only played from its effects.
    pub fn is_simulating(&self) -> bool {
        self.simulating
    }

    /// Plays one tick, if there is one, and checks its hashes.
    pub fn step(&mut self) -> Result<(), ReplayError> {
        let session = &mut self.session;
        if self.simulating {
            let Some(tick) = simulate(session, &mut self.playback, &mut self.buffer)? else {
                return Ok(());
            };
            return session
                .feed_replica()
                .map_err(|cause| ReplayError::Refused { tick, cause });
        }
        let Some(tick) = self
            .playback
            .apply_next(&mut session.replica.edit(), &mut self.buffer)?
        else {
            return Ok(());
        };
        session
            .tally
            .count(tick.commands, tick.command_bytes.into());
        if session.replica.hash() == tick.hash {
            Ok(())
        } else {
            Err(ReplayError::Differs {
                tick: tick.number,
                structure: true,
            })
        }
    }

    /// Brings the world up to this place, from the nearest snapshot. Says whether it is exact; if
    /// not, its poses are the last that were sampled, and its speeds those of that snapshot.
    pub fn settle(&mut self) -> Result<bool, FileError> {
        if self.simulating {
            return Ok(true);
        }
        self.session.is_following = false;
        let keyframe = self.recording.keyframe(self.position())?;
        let ticks = keyframe.tick..self.position();
        let mut playback = self.go_back_to(&keyframe)?;
        let mut again = |_| simulate(&mut self.session, &mut playback, &mut self.buffer).is_ok();
        if ticks.is_empty()
            || (can_simulate(&self.recording).is_ok() && ticks.clone().all(&mut again))
        {
            return Ok(true);
        }
        let mut playback = self.go_back_to(&keyframe)?;
        for _ in ticks {
            self.session.world.clear_commands();
            playback.apply_next(&mut self.session.world.edit(), &mut self.buffer)?;
            self.session.world.skip_tick();
        }
        Ok(false)
    }

    fn go_back_to(&mut self, keyframe: &Keyframe<'_>) -> Result<Box<Playback<'s>>, FileError> {
        with_state!(&mut self.session.world, state => keyframe.snapshot.load_with(state, &mut self.buffer))?;
        if let Ok(then) = serde_json::from_slice::<Tally>(keyframe.snapshot.note(&mut self.buffer)?)
        {
            let tally = &mut self.session.tally;
            (tally.unfitted, tally.crowded_ticks) = (then.unfitted, then.crowded_ticks);
            (tally.fractures, tally.unjudged_ticks) = (then.fractures, then.unjudged_ticks);
            tally.mod_failures = then.mod_failures;
        }
        Ok(Box::new(self.recording.playback(keyframe)))
    }
}

fn can_simulate(recording: &Recording<'_>) -> Result<(), ReplayError> {
    match (recording.header().rules, recording.game()) {
        (RULES_VERSION, script::GAME | RECORDED_GAME) => Ok(()),
        (RULES_VERSION, game) => Err(ReplayError::Game(game)),
        (rules, _) => Err(FileError::Rules(rules).into()),
    }
}

/// Gives the tick's number.
fn simulate(
    session: &mut Session,
    playback: &mut Playback<'_>,
    buffer: &mut [u8],
) -> Result<Option<u64>, ReplayError> {
    let Some((tick, input)) = playback.next_input(buffer)? else {
        return Ok(None);
    };
    session
        .play(input)
        .map_err(|(_, cause)| ReplayError::Refused {
            tick: tick.number,
            cause,
        })?;
    with_state!(&mut session.world, state => tick.check(state)).map(|()| Some(tick.number))
}

/// The recording's own, but for those that change no result.
fn limits_for(recording: &Recording<'_>) -> Result<Limits> {
    let (mut limits, record) = (*recording.limits(), recording.effects_buffer_bytes());
    ensure!(
        record <= limits::RECORD_BYTES,
        "a record is over the limit of {} MiB",
        limits::RECORD_BYTES >> 20
    );
    limits.events = 0;
    if recording.game() != RECORDED_GAME {
        limits.contact_events = 0;
    }
    (limits.stream_bytes, limits.journal_bytes) = (STREAM_BYTES.max(record as u32), JOURNAL_BYTES);
    ensure!(
        World::bytes(&limits) as u64 <= limits::WORLD_BYTES,
        "its world is over the limit of {} GiB",
        limits::WORLD_BYTES >> 30
    );
    Ok(limits)
}
