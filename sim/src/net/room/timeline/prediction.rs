//! Running ahead of the stream. The prediction is that other players keep their inputs, and that
//! nobody else acts.

use rubblestep_core::store::hash_bytes;

use super::desync_recorder::DesyncRecorder;
use super::events::PredictedEvents;
use super::focus::Focusing;
use super::requests::Requests;
use crate::net::entry::LogEntry;
use crate::net::ring::RECORD_BYTES;
use crate::net::room::On;
use crate::net::roster::Roster;
use crate::net::{Effect, MAX_WINDOW, PeerId, PlayerId, Replica, Step};

/// One predicted frame.
pub struct Prediction<M> {
    /// The state before it.
    mark: M,
    /// The digest of its inputs, or `None` if it holds an action or is partial, and so is always
    /// simulated again.
    inputs: Option<u64>,
    /// The state's hash after it, if its tick is one that peers check.
    pub hash: Option<u64>,
}

/// The frames after the last confirmed one.
pub struct Predictions<M> {
    frames: heapless::Deque<Prediction<M>, { MAX_WINDOW + 1 }>,
    /// The last frame holds inputs or actions, but not its tick yet.
    is_open: bool,
    /// A tick among them has left out what is outside the focus.
    pub is_partial: bool,
    /// The offsets in the queue of requests up to which inputs and actions have been applied.
    next_input: u64,
    next_action: u64,
    /// The count of actions issued when the large one was applied.
    large: Option<u64>,
}

pub fn digest(before: u64, player: PlayerId, input: &[u8]) -> u64 {
    hash_bytes(before, player.0.into(), input)
}

impl<M> Predictions<M> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            frames: heapless::Deque::new(),
            is_open: false,
            is_partial: false,
            next_input: 0,
            next_action: 0,
            large: None,
        }
    }

    pub fn ticks(&self) -> u64 {
        self.frames.len() as u64 - u64::from(self.is_open)
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// Takes off the first frame, if it is a whole tick with just those inputs.
    pub fn pop_if_right(&mut self, inputs: u64) -> Option<Prediction<M>> {
        let is_right = self.ticks() > 0 && self.frames.front()?.inputs == Some(inputs);
        is_right.then(|| self.frames.pop_front())?
    }

    /// Forgets them all, and gives the mark of the state before the first.
    pub fn clear(&mut self) -> Option<M> {
        let first = self.frames.pop_front()?;
        self.frames.clear();
        (self.is_open, self.is_partial) = (false, false);
        (self.next_input, self.next_action, self.large) = (0, 0, None);
        Some(first.mark)
    }
}

/// The parts of a timeline that predicting uses.
pub struct Predictor<'p, 'a, R: Replica> {
    pub predictions: &'p mut Predictions<R::Mark>,
    pub replica: &'p mut R,
    pub roster: &'p Roster,
    pub requests: &'p Requests<'a>,
    pub events: &'p mut PredictedEvents<R::Event>,
    pub recorder: Option<&'p mut DesyncRecorder<'a>>,
    pub focusing: Option<&'p Focusing<R>>,
    /// The tick to predict up to.
    pub reach: u64,
    pub me: PeerId,
}

impl<R: Replica> Predictor<'_, '_, R> {
    fn tick(&self) -> u64 {
        self.roster.tick + self.predictions.ticks()
    }

    /// Predicts up to its reach, or for as long as the replica could rewind.
    pub fn run(&mut self, on: On<'_, R>) {
        let reach = self.reach;
        while self.apply_actions(self.tick() >= reach, on) && self.tick() < reach && self.open() {
            self.apply_inputs(0, on);
            self.apply(Step::Tick, on);
            self.predictions.is_open = false;
            if self.predictions.is_partial {
                continue;
            }
            let tick = self.tick();
            if let Some(recorder) = &mut self.recorder {
                recorder.note_tick(self.replica, tick);
            }
            if let Some(frame) = self.predictions.frames.back_mut() {
                frame.hash = (self.roster.is_checked(tick)).then(|| self.replica.hash_of(|_| true));
            }
        }
    }

    /// Begins a frame unless one is open, and says whether the replica could rewind from its end.
    fn open(&mut self) -> bool {
        let Predictions {
            frames, is_open, ..
        } = self.predictions;
        if (frames.front()).is_some_and(|first| !self.replica.can_run_ahead(&first.mark)) {
            return false;
        } else if !*is_open {
            let (mark, inputs, hash) = (self.replica.mark(), Some(0), None);
            *is_open = self.replica.can_run_ahead(&mark)
                && frames.push_back(Prediction { mark, inputs, hash }).is_ok();
        }
        *is_open
    }

    fn apply(&mut self, step: Step<'_>, on: On<'_, R>) {
        debug_assert!(self.predictions.is_open);
        let tick = self.tick();
        let effects = &mut |effect| {
            if let Effect::Event(event) = effect {
                self.events.predict(event, tick, on);
            }
        };
        if let (Step::Tick, Some(it)) = (step, self.focusing) {
            let ticks = (self.reach - self.roster.tick) as u32;
            self.predictions.is_partial |= (it.tick)(self.replica, &it.focus, ticks, effects);
        } else {
            self.replica.apply(step, effects);
        }
        if let Some(Prediction { inputs, .. }) = self.predictions.frames.back_mut() {
            *inputs = match step {
                Step::Tick if !self.predictions.is_partial => *inputs,
                Step::Input(player, bytes) => inputs.map(|before| digest(before, player, bytes)),
                _ => None,
            };
        }
    }

    /// Applies the inputs that are due, and all that end by the offset `until` even if they are not.
    fn apply_inputs(&mut self, until: u64, on: On<'_, R>) {
        let (requests, buffer) = (self.requests, &mut [0; RECORD_BYTES]);
        while let Some(((tick, entry), next)) = requests.read(self.predictions.next_input, buffer) {
            match entry {
                LogEntry::Input(..) if tick > self.tick() && next > until => break,
                LogEntry::Input(_, player, bytes) => self.apply(Step::Input(player, bytes), on),
                _ => {}
            }
            self.predictions.next_input = next;
        }
    }

    /// Applies the actions that are due, or with `all` every one, and says whether it could.
    fn apply_actions(&mut self, all: bool, on: On<'_, R>) -> bool {
        let due = if all { u64::MAX } else { self.tick() };
        let (requests, buffer) = (self.requests, &mut [0; RECORD_BYTES]);
        while let Some(((tick, entry), next)) = requests.read(self.predictions.next_action, buffer)
        {
            match entry {
                LogEntry::Action(..) if tick > due => return true,
                LogEntry::Action(_, bytes) if !self.apply_action(bytes, next, on) => return false,
                _ => self.predictions.next_action = next,
            }
        }
        let issued = Some(requests.issued);
        let large =
            (requests.large_action()).filter(|it| it.0 <= due && self.predictions.large != issued);
        large.is_none_or(|(_, bytes)| {
            self.predictions.large = issued.filter(|_| self.apply_action(bytes, u64::MAX, on));
            self.predictions.large.is_some()
        })
    }

    /// The owner will order it after the inputs that are ahead of `offset` in the queue.
    fn apply_action(&mut self, bytes: &[u8], offset: u64, on: On<'_, R>) -> bool {
        match self.replica.predicts(bytes) {
            true if !self.open() => return false,
            true => {
                self.apply_inputs(offset, on);
                self.apply(Step::Action(self.me, bytes), on);
            }
            false => {}
        }
        true
    }
}
