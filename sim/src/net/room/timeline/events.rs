//! The game's predicted events, kept so that each is reported as new only once.

use crate::net::{Certainty, Event};

/// Events beyond so many are not predicted, and are reported when they are confirmed.
const CAPACITY: usize = 64;

pub type Emit<'e, E> = &'e mut dyn FnMut(Event<'_, E>);

pub struct PredictedEvents<E> {
    /// Oldest first, each with its tick. A stale event has none: its tick was rewound, and it has
    /// not happened again so far.
    held: heapless::Vec<(E, Option<u64>), CAPACITY, u8>,
    /// The latest tick with an event that did not fit.
    overflowed: Option<u64>,
}

impl<E: Clone + PartialEq> PredictedEvents<E> {
    #[inline(always)]
    pub fn new() -> Self {
        let (held, overflowed) = (heapless::Vec::new(), None);
        Self { held, overflowed }
    }

    /// Whether all the events that were predicted in `tick` are held.
    pub fn has_all_of(&self, tick: u64) -> bool {
        self.overflowed.is_none_or(|last| last < tick)
    }

    pub fn len(&self) -> usize {
        self.held.len()
    }

    /// Treats all but the oldest `kept` as if they had not fitted. None is later than `tick`.
    pub fn forget_after(&mut self, kept: usize, tick: u64) {
        if self.held.len() > kept {
            self.held.truncate(kept);
            self.overflowed = Some(tick);
        }
    }

    pub fn rewind(&mut self) {
        self.overflowed = None;
        self.held.iter_mut().for_each(|(_, tick)| *tick = None);
    }

    /// The tick is not compared, as an input that the owner moved moves its events too.
    fn find_stale(&self, event: &E) -> Option<usize> {
        (self.held.iter()).position(|it| matches!(it, (held, None) if held == event))
    }

    pub fn predict(&mut self, event: E, tick: u64, on: Emit<'_, E>) {
        if let Some(at) = self.find_stale(&event) {
            self.held[at] = (event, Some(tick));
        } else if self.held.push((event.clone(), Some(tick))).is_ok() {
            on(Event::Game(event, Certainty::Predicted));
        } else {
            self.overflowed = Some(tick);
        }
    }

    pub fn confirm(&mut self, event: E, on: Emit<'_, E>) {
        let predicted = (self.find_stale(&event).map(|at| self.held.remove(at))).is_some();
        on(Event::Game(event, Certainty::Confirmed { predicted }));
    }

    fn settle(&mut self, tick: Option<u64>, certainty: Certainty, on: Emit<'_, E>) {
        while let Some(at) = self.held.iter().position(|it| it.1 == tick) {
            on(Event::Game(self.held.remove(at).0, certainty));
        }
    }

    /// The prediction of `tick` was right.
    pub fn confirm_tick(&mut self, tick: u64, on: Emit<'_, E>) {
        self.settle(Some(tick), Certainty::Confirmed { predicted: true }, on);
    }

    pub fn withdraw_stale(&mut self, on: Emit<'_, E>) {
        self.settle(None, Certainty::Withdrawn, on);
    }
}
