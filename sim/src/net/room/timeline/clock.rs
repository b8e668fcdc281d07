//! The clock that says which tick is due.

use rubblestep_core::Fx;
use rubblestep_hal::Micros;

const TICK: u64 = Micros::SECOND.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct TickClock {
    /// In millionths of a tick.
    clock: u64,
    read: Option<Micros>,
    /// Whether it has been steered since it was last held.
    aligned: bool,
    /// The last tick that was counted as stalled.
    stalled: u64,
    /// The tick at which the caller wants the room to pause.
    pub stop: Option<u64>,
}

impl TickClock {
    pub fn advance(&mut self, now: Micros, rate: u16) {
        let elapsed = now - self.read.replace(now).unwrap_or(now);
        self.clock += elapsed.0.min(Micros::SECOND.0) * u64::from(rate);
    }

    pub fn due(&self) -> u64 {
        self.clock / TICK
    }

    pub fn before_stop(&self, tick: u64) -> u64 {
        tick.min(self.stop.unwrap_or(u64::MAX))
    }

    pub fn is_aligned(&self) -> bool {
        self.aligned
    }

    /// Stops at `tick`, and forgets its alignment.
    pub fn hold(&mut self, tick: u64) {
        (self.clock, self.aligned, self.stalled) = (tick * TICK, false, tick);
    }

    /// Gives up the time beyond `tick`.
    pub fn limit(&mut self, tick: u64) {
        self.clock = self.clock.min((tick + 1) * TICK - 1);
    }

    /// Moves toward being `lead` millionths of a tick after `tick`: gently, so that jitter does not
    /// show, unless it is half a second out.
    pub fn steer(&mut self, tick: u64, lead: u64, rate: u16) {
        let wanted = tick * TICK + lead;
        let far = self.clock.abs_diff(wanted) > u64::from(rate).max(4) * TICK / 2;
        if far || !self.aligned {
            self.clock = wanted;
        } else {
            self.clock = self.clock - self.clock / 8 + wanted / 8;
        }
        self.aligned = true;
    }

    /// How many ticks after `reached` and up to `wanted` have not been counted as stalled before.
    pub fn count_stalls(&mut self, reached: u64, wanted: u64) -> u64 {
        let counted = self.stalled.max(reached);
        self.stalled = counted.max(wanted);
        self.stalled - counted
    }

    pub fn fraction(&self, tick: u64) -> Fx {
        let part = self.clock.saturating_sub(tick * TICK).min(TICK);
        Fx::from_ratio(part as i32, TICK as i32)
    }
}

/// How far ahead of the stream to run, in millionths of a tick: a round trip and a tick, less the
/// input delay. Part of the window is kept back for gaps in the stream. If that cuts the lead
/// short, inputs arrive late and are moved, which is gentler than stalling.
pub fn lead(round_trip: Micros, rate: u16, input_delay: u8, window: u8) -> u64 {
    let (rate, window) = (u64::from(rate), u64::from(window) * TICK);
    let wanted = (round_trip.0 * rate + TICK).saturating_sub(u64::from(input_delay) * TICK);
    wanted.min(window - (rate * TICK / 4).min(window / 2))
}
