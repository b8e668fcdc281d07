//! Predicting only a part of the state. Such a tick is never accepted, so each confirmed tick costs
//! a whole one, and those are paced.

use super::Timeline;
use crate::game::{Focus, Game, Play};
use crate::net::entry::LogEntry;
use crate::net::ring::RECORD_BYTES;
use crate::net::{Effect, MAX_WINDOW, Replica};

/// So many ticks may wait for good. They fill the gaps that jitter leaves.
const STANDING_BACKLOG: u64 = 2;

type Tick<R> = fn(&mut R, &Focus, u32, &mut dyn FnMut(Effect<<R as Replica>::Event>)) -> bool;

/// Its pointers keep this file out of programs that set no focus.
pub struct Focusing<R: Replica> {
    pub focus: Focus,
    /// Plays one of so many predicted ticks, and says whether it was partial.
    pub tick: Tick<R>,
    /// Gives the last tick to confirm in this update.
    pub pace: fn(&mut Timeline<'_, R>) -> u64,
    /// The ticks that have arrived, and that pacing has left for later.
    pub backlog: u64,
    /// The tick that was due at the last update.
    due: u64,
}

impl<G: Game> Timeline<'_, Play<'_, G>> {
    pub fn set_focus(&mut self, focus: Option<Focus>) {
        self.focusing = focus.map(|focus| Focusing {
            focus,
            tick: Play::tick_in_focus,
            pace: |timeline| timeline.pace(),
            backlog: self.arrived_tick() - self.roster.tick,
            due: self.clock.due(),
        });
    }
}

impl<R: Replica> Timeline<'_, R> {
    /// The tick that the stream has reached, be it confirmed or waiting for its turn.
    pub fn arrived_tick(&self) -> u64 {
        self.roster.tick + self.focusing.as_ref().map_or(0, |it| it.backlog)
    }

    /// One tick for each that the clock has moved on, and one more to work off a burst.
    fn pace(&mut self) -> u64 {
        let (due, reached) = (self.clock.due(), self.tick());
        let waiting = if self.is_partial() {
            self.ticks_in_log()
        } else {
            0
        };
        let Some(focusing) = &mut self.focusing else {
            return u64::MAX;
        };
        let was_due = core::mem::replace(&mut focusing.due, due);
        // The ticks that a stall has missed are a burst too, unless it would take too long to work off.
        let elapsed = match waiting < MAX_WINDOW as u64 {
            true => due.saturating_sub(reached.max(was_due)),
            false => due.saturating_sub(reached),
        };
        let allowed = elapsed + u64::from(waiting > elapsed + STANDING_BACKLOG);
        focusing.backlog = waiting.saturating_sub(allowed);
        match focusing.backlog {
            0 => u64::MAX,
            _ => self.roster.tick + allowed,
        }
    }

    /// The ticks that have arrived and are not confirmed, up to a window's worth.
    fn ticks_in_log(&self) -> u64 {
        let (mut at, mut ticks, buffer) = (self.index(), 0, &mut [0; RECORD_BYTES]);
        while let Some((entry, next)) = self.log.read(at, buffer)
            && ticks < MAX_WINDOW as u64
        {
            (at, ticks) = (next, ticks + u64::from(entry == LogEntry::Tick));
        }
        ticks
    }
}
