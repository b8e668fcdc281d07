//! All that differs between a rollback room and a hybrid one.
//!
//! In a rollback room a follower predicts ahead of the stream, and rewinds. In a hybrid room only
//! the owner simulates: a follower presents what it hears, and never rewinds.

use rubblestep_core::Error;
use rubblestep_hal::Micros;

use super::prediction::{Predictions, Predictor};
use super::{Timeline, clock, note_ejection};
use crate::net::hooks::Hooks;
use crate::net::room::On;
use crate::net::{Config, Event, MAX_WINDOW, Replica};

#[allow(clippy::large_enum_variant, reason = "there is no heap to box it on")]
pub enum Mode<M> {
    Rollback(Predictions<M>),
    Hybrid(Presentation),
}

#[derive(Default)]
pub struct Presentation {
    /// The ticks that the client's part has played.
    ticks: u64,
    /// The owner's state may have changes that are not in the stream yet.
    has_output: bool,
}

impl<M> Mode<M> {
    #[inline(always)]
    pub fn of(replica: &mut impl Replica) -> Self {
        match replica.hooks().hybrid() {
            Some(_) => Self::Hybrid(Presentation::default()),
            None => Self::Rollback(Predictions::new()),
        }
    }

    pub fn predictions(&mut self) -> Option<&mut Predictions<M>> {
        match self {
            Self::Rollback(predictions) => Some(predictions),
            Self::Hybrid(_) => None,
        }
    }
}

/// Whether the replica was made large enough for the room.
pub fn check_replica(replica: &mut impl Replica, config: &Config) -> Result<(), Error> {
    let hooks = replica.hooks();
    let serves_all = (hooks.hybrid()).is_none_or(|it| it.capacity().1 >= config.guests());
    let why = "clients: a peer that can own needs one for each of the room's peers";
    Error::unless(serves_all, why)?;
    let why = "window: the `Play` was made for a shorter one";
    Error::unless(u64::from(config.window) <= hooks.window(), why)
}

impl<R: Replica> Timeline<'_, R> {
    /// The ticks that the replica has behind it.
    pub fn tick(&self) -> u64 {
        match &self.mode {
            Mode::Rollback(predictions) => self.roster.tick + predictions.ticks(),
            Mode::Hybrid(presentation) => self.roster.tick.max(presentation.ticks),
        }
    }

    pub fn is_predicting(&self) -> bool {
        matches!(&self.mode, Mode::Rollback(it) if !it.is_empty())
    }

    pub fn is_partial(&self) -> bool {
        matches!(&self.mode, Mode::Rollback(it) if it.is_partial)
    }

    /// If so, followers learn from the stream which actions the game refused, and the owner's state
    /// can be hashed only while all of its output is in the stream.
    pub fn only_owner_simulates(&mut self) -> bool {
        self.replica.hooks().hybrid().is_some()
    }

    /// The input delay and the window. A hybrid follower never rewinds, so it needs no delay.
    fn delay_and_window(&self, config: &Config) -> (u8, u8) {
        match self.mode {
            Mode::Rollback(_) => (config.input_delay, config.window),
            Mode::Hybrid(_) => (0, MAX_WINDOW as u8),
        }
    }

    pub fn begin_update(&mut self, now: Micros) {
        self.clock.advance(now, self.roster.tick_rate);
        self.tell_role();
    }

    pub(super) fn tell_role(&mut self) {
        let (me, owning) = (self.me(), self.is_owner());
        if let Some(hooks) = self.replica.hooks().hybrid() {
            hooks.set_role(me, owning);
        }
    }

    pub(super) fn take_over_mode(&mut self) {
        self.tell_role();
        if let Mode::Hybrid(presentation) = &mut self.mode {
            presentation.ticks = presentation.ticks.min(self.roster.tick);
        }
    }

    pub(super) fn reset_mode(&mut self) {
        if let Mode::Hybrid(presentation) = &mut self.mode {
            *presentation = Presentation::default();
        }
    }

    /// Goes back to the confirmed state. If the journal no longer reaches it, the state is invalid.
    pub fn rewind(&mut self, on: On<'_, R>) {
        let (from, to) = (self.tick(), self.roster.tick);
        if let Some(mark) = self.mode.predictions().and_then(Predictions::clear) {
            self.valid &= self.replica.restore(&mark).is_ok();
            self.events.rewind();
            self.stats.rollbacks += 1;
            self.stats.rewound_ticks += from - to;
            on(Event::Rewound { from, to });
        }
    }

    /// There is nobody to tell of events here, so any that are new wait to be confirmed.
    pub fn with_confirmed<T>(&mut self, work: impl FnOnce(&mut R) -> T) -> T {
        let (shown, was_predicting, told) = (self.tick(), self.is_predicting(), self.events.len());
        self.rewind(&mut |_| ());
        let result = work(&mut self.replica);
        if was_predicting && self.valid {
            self.predict(shown, &mut |_| ());
            self.events.forget_after(told, shown);
        }
        result
    }

    /// Queues this peer's changed inputs, for the tick `shown` plus its input delay.
    pub fn queue_requests(&mut self, config: &Config, shown: u64, on: On<'_, R>) {
        let tick = shown + u64::from(self.delay_and_window(config).0);
        if let Some(me) = self.me() {
            self.requests.flush(me, self.players(), tick, on);
        }
    }

    /// Keeps a follower's clock ahead of the stream, which had reached the tick `before`.
    pub fn steer_clock(&mut self, config: &Config, before: u64, round_trip: Micros) {
        let (tick, rate) = (self.arrived_tick(), self.roster.tick_rate);
        if tick > before && !self.roster.paused {
            let (delay, window) = self.delay_and_window(config);
            (self.clock).steer(tick, clock::lead(round_trip, rate, delay, window), rate);
        } else if self.roster.paused || !self.clock.is_aligned() {
            self.clock.hold(tick);
        }
    }

    /// Runs a follower up to its clock. `shown` is the tick that it had reached before this update:
    /// a rewind undoes that only for a moment, so that time never seems to go back.
    pub fn run_ahead(&mut self, config: &Config, shown: u64, on: On<'_, R>) {
        self.queue_requests(config, shown.max(self.tick()), on);
        if self.recorder.wants_start(self.roster.tick) {
            self.rewind(on);
            (self.recorder).save_start(&mut self.replica, self.roster.tick);
        }
        let (Some(_), Mode::Rollback(_), 1..) = (self.me(), &self.mode, config.window) else {
            return self.present();
        };
        let wanted = (self.clock).before_stop(self.clock.due().max(shown));
        let wanted = if self.roster.paused { 0 } else { wanted };
        self.predict(wanted.min(self.roster.tick + u64::from(config.window)), on);
        self.stats.stalled_ticks += self.clock.count_stalls(self.tick(), wanted);
    }

    fn predict(&mut self, reach: u64, on: On<'_, R>) {
        if let (Some(me), Mode::Rollback(predictions)) = (self.me(), &mut self.mode) {
            let mut predictor = Predictor {
                predictions,
                replica: &mut self.replica,
                roster: &self.roster,
                requests: &self.requests,
                events: &mut self.events,
                recorder: Some(&mut self.recorder).filter(|_| self.detector.differs.is_none()),
                focusing: self.focusing.as_ref(),
                reach,
                me,
            };
            predictor.run(on);
        }
    }

    /// Plays a hybrid game's client part up to the clock, or on the owner up to the stream.
    pub fn present(&mut self) {
        let (players, follows) = (self.players(), self.me().is_some() && !self.is_owner());
        let (Some(hooks), Mode::Hybrid(shown)) = (self.replica.hooks().hybrid(), &mut self.mode)
        else {
            return;
        };
        for (player, input) in players.iter().zip(self.requests.inputs()) {
            input.inspect(|bytes| hooks.set_input(player, bytes));
        }
        let (confirmed, due) = (self.roster.tick, self.clock.before_stop(self.clock.due()));
        let wanted = if follows && !self.roster.paused {
            due
        } else {
            confirmed
        };
        let reach = wanted.min(confirmed + MAX_WINDOW as u64);
        // After a hitch it skips ahead rather than racing to make the time up.
        shown.ticks = (shown.ticks).max(reach.saturating_sub(self.roster.catch_up_ticks()));
        while shown.ticks < reach {
            shown.ticks += 1;
            hooks.present(Some(shown.ticks));
        }
        if self.roster.paused {
            shown.ticks = confirmed;
            hooks.present(None);
        }
        self.stats.stalled_ticks += self.clock.count_stalls(shown.ticks, wanted);
    }

    /// On a hybrid owner: plays the host's part of the next tick.
    pub fn host_tick(&mut self) {
        if let Some(hooks) = self.replica.hooks().hybrid() {
            hooks.host_tick(&mut |peer| note_ejection(&mut self.ejected, &self.roster, peer));
        }
    }

    /// Assumes that a hybrid owner's state has changed, until `take_output` finds nothing more.
    pub fn expect_output(&mut self) {
        if let Mode::Hybrid(presentation) = &mut self.mode {
            presentation.has_output = true;
        }
    }

    pub fn has_output(&self) -> bool {
        matches!(&self.mode, Mode::Hybrid(it) if it.has_output)
    }

    /// Writes a hybrid owner's next changes, and gives their length.
    pub fn take_output(&mut self, buffer: &mut [u8]) -> Option<usize> {
        let len = self.replica.hooks().hybrid()?.take_output(buffer);
        if let Mode::Hybrid(presentation) = &mut self.mode {
            presentation.has_output = len > 0;
        }
        (len > 0).then_some(len)
    }
}
