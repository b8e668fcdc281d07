//! Running ahead of the stream. The guess is that nobody else does anything new.

use rubblestep_core::store::hash_bytes;

use super::{On, Room};
use crate::net::entry::{Entry, RECORD_BYTES};
use crate::net::{Address, Effect, Event, MAX_WINDOW, PlayerId, Replica, Step};

/// One predicted frame.
pub struct Guess<M> {
    /// The moment before it.
    mark: M,
    /// The digest of its inputs, or `None` if it holds an action and so must be done again.
    inputs: Option<u64>,
    /// The state's hash after it, if that is to be reported.
    pub hash: Option<u64>,
}

/// The frames after the last that is confirmed. The latest may lack its tick.
pub struct Guesses<M> {
    ring: [Option<Guess<M>>; MAX_WINDOW + 1],
    first: usize,
    ticks: usize,
    /// How far into the outbox inputs and actions have been applied.
    next_input: u64,
    next_action: u64,
    /// The count of actions made when the large one was applied.
    large: Option<u64>,
}

pub fn digest(before: u64, player: PlayerId, input: &[u8]) -> u64 {
    hash_bytes(before, player.0.into(), input)
}

impl<M> Guesses<M> {
    pub fn new() -> Self {
        Self {
            ring: [const { None }; MAX_WINDOW + 1],
            first: 0,
            ticks: 0,
            next_input: 0,
            next_action: 0,
            large: None,
        }
    }

    pub fn ticks(&self) -> u64 {
        self.ticks as u64
    }

    pub fn is_empty(&self) -> bool {
        self.ring[self.first].is_none()
    }

    fn open(&mut self) -> &mut Option<Guess<M>> {
        &mut self.ring[(self.first + self.ticks) % (MAX_WINDOW + 1)]
    }

    /// Takes off the first, if it was a whole tick with just those inputs.
    pub fn pop_if_right(&mut self, inputs: u64) -> Option<Guess<M>> {
        let guess = self.ring[self.first]
            .take_if(|guess| self.ticks > 0 && guess.inputs == Some(inputs))?;
        (self.first, self.ticks) = ((self.first + 1) % self.ring.len(), self.ticks - 1);
        Some(guess)
    }

    /// Forgets them all, and gives the moment before the first.
    pub fn clear(&mut self) -> Option<M> {
        let first = self.ring[self.first].take()?;
        self.ring.iter_mut().for_each(|guess| *guess = None);
        (self.ticks, self.next_input, self.next_action, self.large) = (0, 0, 0, None);
        Some(first.mark)
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// Goes back to the confirmed state. If the mark is lost, the state is no longer sound.
    pub(super) fn rewind(&mut self, on: On<'_, R>) {
        let (from, to) = (self.tick(), self.roster.tick);
        if let Some(mark) = self.guesses.clear() {
            self.sound &= self.replica.restore(&mark).is_ok();
            self.tidings.rewind();
            self.stats.rollbacks += 1;
            self.stats.rewound_ticks += from - to;
            on(Event::Rewound { from, to });
        }
    }

    /// Predicts up to the clock, and at least up to `shown`, so that time never seems to go back.
    pub(super) fn run_ahead(&mut self, shown: u64, on: On<'_, R>) {
        if R::HYBRID {
            return self.present();
        } else if self.config.window == 0 {
            return;
        }
        let wanted = if self.roster.paused {
            0
        } else {
            self.pace.due().max(shown)
        };
        let wanted = wanted.min(self.stop.unwrap_or(u64::MAX));
        let reach = wanted.min(self.roster.tick + u64::from(self.config.window));
        while self.guess_actions(self.tick() >= reach, on)
            && self.tick() < reach
            && self.open_guess()
        {
            self.guess_inputs(on);
            self.guess_step(Step::Tick, on);
            let hash = self.hash_if_due(self.tick() + 1);
            if let Some(guess) = self.guesses.open() {
                guess.hash = hash;
            }
            self.guesses.ticks += 1;
        }
        self.stats.stalled_ticks += self.pace.count_stalls(self.tick(), wanted);
    }

    /// Begins a frame unless one is begun, and says whether there is room to go on with it.
    fn open_guess(&mut self) -> bool {
        let guesses = &mut self.guesses;
        if (guesses.ring[guesses.first].as_ref())
            .is_some_and(|first| !self.replica.can_run_ahead(&first.mark))
        {
            return false;
        }
        if guesses.open().is_none() {
            let mark = self.replica.mark();
            if !self.replica.can_run_ahead(&mark) {
                return false;
            }
            *guesses.open() = Some(Guess {
                mark,
                inputs: Some(0),
                hash: None,
            });
        }
        true
    }

    fn guess_step(&mut self, step: Step<'_>, on: On<'_, R>) {
        let tick = self.tick();
        if let Some(guess) = self.guesses.open() {
            guess.inputs = match step {
                Step::Tick => guess.inputs,
                Step::Input(player, bytes) => {
                    guess.inputs.map(|before| digest(before, player, bytes))
                }
                _ => None,
            };
        }
        self.replica.apply(step, &mut |effect| {
            if let Effect::Event(event) = effect {
                self.tidings.predict(event, tick, on);
            }
        });
    }

    fn guess_inputs(&mut self, on: On<'_, R>) {
        let scratch = &mut [0; RECORD_BYTES];
        while let Some(((tick, entry), next)) = self.outbox.read(self.guesses.next_input, scratch) {
            match entry {
                Entry::Input { .. } if tick > self.tick() => break,
                Entry::Input { player, bytes, .. } => {
                    self.guess_step(Step::Input(player, bytes), on)
                }
                _ => {}
            }
            self.guesses.next_input = next;
        }
    }

    /// Applies the actions that are due, or with `all` every one, and says whether there was room.
    fn guess_actions(&mut self, all: bool, on: On<'_, R>) -> bool {
        let due = if all { u64::MAX } else { self.tick() };
        let scratch = &mut [0; RECORD_BYTES];
        while let Some(((tick, entry), next)) = self.outbox.read(self.guesses.next_action, scratch)
        {
            match entry {
                Entry::Action { .. } if tick > due => return true,
                Entry::Action { bytes, .. } if !self.guess_action(bytes, on) => return false,
                _ => self.guesses.next_action = next,
            }
        }
        let issued = Some(self.outbox.issued);
        let Some(large) = self
            .outbox
            .large
            .filter(|it| it.tick <= due && self.guesses.large != issued)
        else {
            return true;
        };
        let draft = super::confirm::lend(&mut self.outbox.draft);
        let done = self.guess_action(&draft[..large.len], on);
        self.outbox.draft = draft;
        self.guesses.large = issued.filter(|_| done);
        done
    }

    fn guess_action(&mut self, bytes: &[u8], on: On<'_, R>) -> bool {
        match self.me.filter(|_| self.replica.predicts(bytes)) {
            Some(_) if !self.open_guess() => return false,
            Some(me) => self.guess_step(Step::Action(me, bytes), on),
            None => {}
        }
        true
    }
}
