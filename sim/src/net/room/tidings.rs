//! The game's events that were predicted, kept so that each is reported as new only once.

use crate::net::{Certainty, Event};

/// Events beyond these are not predicted, and are reported when they are confirmed.
const HELD: usize = 64;

type On<'o, E> = &'o mut dyn FnMut(Event<'_, E>);

pub struct Tidings<E> {
    /// Each with its tick, or `None` if that was rewound and it has not happened again. Oldest first.
    held: [Option<(E, Option<u64>)>; HELD],
    len: usize,
    /// The latest tick with an event that did not fit.
    overflowed: Option<u64>,
}

impl<E: Clone + PartialEq> Tidings<E> {
    pub fn new() -> Self {
        Self {
            held: [const { None }; HELD],
            len: 0,
            overflowed: None,
        }
    }

    /// Whether all the events that were predicted in `tick` are held.
    pub fn has_all_of(&self, tick: u64) -> bool {
        self.overflowed.is_none_or(|last| last < tick)
    }

    pub fn rewind(&mut self) {
        self.overflowed = None;
        self.held
            .iter_mut()
            .flatten()
            .for_each(|(_, tick)| *tick = None);
    }

    /// The tick is not compared, as an input that was moved moves its events too.
    fn stale(&self, event: &E) -> Option<usize> {
        (self.held[..self.len].iter())
            .position(|it| matches!(it, Some((held, None)) if held == event))
    }

    fn remove(&mut self, at: usize) -> Option<E> {
        let removed = self.held[at].take();
        (at + 1..self.len).for_each(|later| self.held.swap(later - 1, later));
        self.len -= 1;
        removed.map(|(event, _)| event)
    }

    pub fn predict(&mut self, event: E, tick: u64, on: On<'_, E>) {
        if let Some(at) = self.stale(&event) {
            self.held[at] = Some((event, Some(tick)));
        } else if self.len < HELD {
            self.held[self.len] = Some((event.clone(), Some(tick)));
            self.len += 1;
            on(Event::Game(event, Certainty::Predicted));
        } else {
            self.overflowed = Some(tick);
        }
    }

    pub fn confirm(&mut self, event: E, on: On<'_, E>) {
        let predicted = self.stale(&event).and_then(|at| self.remove(at)).is_some();
        on(Event::Game(event, Certainty::Confirmed { predicted }));
    }

    fn settle(&mut self, of: Option<u64>, certainty: Certainty, on: On<'_, E>) {
        let is_of = |it: &Option<(E, _)>| it.as_ref().is_some_and(|(_, tick)| *tick == of);
        while let Some(event) = self.held[..self.len]
            .iter()
            .position(is_of)
            .and_then(|at| self.remove(at))
        {
            on(Event::Game(event, certainty));
        }
    }

    /// The guess for `tick` was right.
    pub fn confirm_tick(&mut self, tick: u64, on: On<'_, E>) {
        self.settle(Some(tick), Certainty::Confirmed { predicted: true }, on);
    }

    pub fn withdraw_stale(&mut self, on: On<'_, E>) {
        self.settle(None, Certainty::Withdrawn, on);
    }
}
