//! Recording a room.

use core::fmt;

use rubblestep_core::file::{FileError, Sink};
use rubblestep_core::store::{Arena, Slice};
use rubblestep_core::{Annex, Error, Limits, Snapshot};

use super::record::write_end;
use super::{Options, Recorder};
use crate::net::hooks::Hooks;
use crate::net::{Event, Replica, Step};
use crate::{World, game, hybrid};

/// Either kind of `Play`, for code that records both. Do not implement it: it may gain methods.
pub trait Played<'w>: Replica + Sized {
    #[doc(hidden)]
    fn world(&mut self) -> &mut World<'w>;
    #[doc(hidden)]
    fn ticks(&self) -> u64;
}

impl<'w, G: game::Game> Played<'w> for game::Play<'w, G> {
    fn world(&mut self) -> &mut World<'w> {
        self.world_mut()
    }

    fn ticks(&self) -> u64 {
        self.tick()
    }
}

impl<'w, G: hybrid::Game> Played<'w> for hybrid::Play<'w, G> {
    fn world(&mut self) -> &mut World<'w> {
        self.world_mut()
    }

    fn ticks(&self) -> u64 {
        self.tick()
    }
}

struct Digests<'a>(Slice<'a, u32>);

impl AsMut<[u32]> for Digests<'_> {
    fn as_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

/// Records a room from any peer, by giving its confirmed steps to a second `Play` that never predicts.
///
/// With a [`game::Play`] a tick's input is its steps, so [`Replica::apply_encoded`] verifies the
/// recording. With a [`hybrid::Play`] it holds the world's effects alone.
#[doc(alias("replay", "demo"))]
pub struct Witness<'a, P, S> {
    copy: P,
    sink: S,
    recorder: Recorder<Digests<'a>>,
    /// If set, the world is recorded without the game, and this gives each tick's input.
    world_input: Option<fn(&P) -> &[u8]>,
    has_started: bool,
    /// The copy is known to be the room's state: it was loaded from that, or had the same hash.
    is_verified: bool,
    steps: Slice<'a, u8>,
    steps_len: usize,
    /// The first failure, as events come through a callback that cannot fail.
    outcome: Result<(), FileError>,
}

impl Options {
    /// The size of the buffer that [`Witness::new`] needs for a world of `limits`.
    pub const fn bytes(&self, limits: &Limits) -> usize {
        Arena::buffer_size(self.carved_bytes(limits))
    }

    const fn carved_bytes(&self, limits: &Limits) -> u64 {
        Slice::<u32>::bytes(limits.bodies) + Slice::<u8>::bytes(self.step_bytes)
    }
}

impl<'a, P: Played<'a>, S: Sink> Witness<'a, P, S> {
    /// Make it before the peer hosts or joins. If it is to host, `copy` must be equal to its state.
    /// The copy's `stream_bytes` must hold the commands of any one tick.
    pub fn new(
        mut copy: P,
        options: Options,
        sink: S,
        buffer: &'a mut [u8],
    ) -> Result<Self, Error> {
        let arena = &mut Arena::lent(buffer, options.carved_bytes(copy.world().limits()))?;
        Ok(Self::carve(copy, options, sink, arena))
    }

    /// The same, owning its memory. If that cannot be had it records nothing, and
    /// [`finish`](Self::finish) gives [`Error::OutOfMemory`].
    #[cfg(feature = "alloc")]
    pub fn owned(copy: P, options: Options, sink: S) -> Self {
        Self::carve(copy, options, sink, &mut Arena::heap())
    }

    fn carve(mut copy: P, mut options: Options, sink: S, arena: &mut Arena<'a>) -> Self {
        let is_hybrid = copy.hooks().hybrid().is_some();
        if is_hybrid {
            options.game = hybrid::EFFECTS;
        }
        let digests = Digests(Slice::carve(arena, copy.world().limits().bodies));
        Self {
            copy,
            sink,
            recorder: Recorder::new(options, 0, digests),
            world_input: is_hybrid.then_some(|_| &[]),
            has_started: false,
            is_verified: false,
            steps: Slice::carve(arena, options.step_bytes),
            steps_len: 0,
            outcome: arena.check().map_err(FileError::from),
        }
    }

    /// Records the world without the game, for a game whose every tick is a function of the world
    /// and of some bytes. `input` gives those bytes after the tick.
    #[must_use]
    pub fn with_world_input(mut self, input: fn(&P) -> &[u8]) -> Self {
        self.world_input = Some(input);
        self
    }

    /// The second `Play`. Any change to it is recorded as if the room had made it.
    pub fn copy_mut(&mut self) -> &mut P {
        &mut self.copy
    }

    /// Call it with each of the room's events. After a failure it records no more.
    pub fn see(&mut self, event: &Event<'_, P::Event>) {
        self.outcome = self.outcome.and_then(|()| match *event {
            Event::Loaded { snapshot, .. } if !self.has_started => {
                self.is_verified = true;
                self.copy.load(&Snapshot::open(&snapshot)?)
            }
            Event::Hashed { hash, .. } if !core::mem::replace(&mut self.is_verified, true) => {
                let is_equal = self.copy.hash_of(|_| true) == hash;
                Ok(Error::unless(
                    is_equal,
                    "copy: it has not come to the host's first hash",
                )?)
            }
            // A repair skips nothing, and the copy has no need of one.
            Event::Loaded { tick, .. } if tick == self.copy.ticks() => Ok(()),
            Event::Loaded { .. } => {
                Err(Error::Invalid("stream: this peer skipped ahead by a snapshot").into())
            }
            Event::Confirmed(step) => self.apply(step),
            _ => Ok(()),
        });
    }

    fn start(&mut self) -> Result<(), FileError> {
        if core::mem::replace(&mut self.has_started, true) {
            return Ok(());
        }
        let (recorder, sink, copy) = (&mut self.recorder, &mut self.sink, &mut self.copy);
        recorder.skip_to((self.world_input).map_or(copy.ticks(), |_| copy.world().tick()));
        copy.world().keep_commands(true);
        match self.world_input {
            Some(_) => recorder.start(sink, copy.world(), &Annex::new()),
            None => recorder.start(sink, copy, &Annex::new()),
        }
    }

    fn apply(&mut self, step: Step<'_>) -> Result<(), FileError> {
        self.start()?;
        let (recorder, sink, copy) = (&mut self.recorder, &mut self.sink, &mut self.copy);
        copy.apply(step, &mut |_| ());
        let (too_long, mut input) = (
            Error::Invalid("step_bytes: one tick's steps are longer"),
            &mut self.steps[self.steps_len..],
        );
        match (self.world_input, step) {
            (None, _) => self.steps_len += step.encode(input).map_err(|_| too_long)?.len(),
            (Some(world_input), Step::Tick) => {
                input.put(world_input(copy)).map_err(|_| too_long)?;
                self.steps_len = world_input(copy).len();
            }
            (Some(_), _) => {}
        }
        if step == Step::Tick {
            // Nothing steps a hybrid client's world, so its count of ticks is kept here.
            if copy.hooks().hybrid().is_some() {
                copy.world().skip_tick();
            }
            let input = &self.steps[..core::mem::take(&mut self.steps_len)];
            match self.world_input {
                Some(_) => recorder.tick(sink, copy.world(), input)?,
                None => recorder.tick(sink, copy, input)?,
            }
            copy.world().clear_commands();
        }
        Ok(())
    }

    /// What has been written so far. It opens as a recording that was cut short.
    pub fn sink(&self) -> &S {
        &self.sink
    }

    /// Ends the file at the last whole tick, and gives the sink back, or else the first failure.
    pub fn finish(mut self) -> Result<S, FileError> {
        self.outcome.and_then(|()| self.start())?;
        let (sink, copy) = (&mut self.sink, &mut self.copy);
        match self.world_input {
            _ if self.steps_len > 0 || !copy.world().commands().is_empty() => write_end(sink),
            Some(_) => self.recorder.finish(sink, copy.world(), &Annex::new()),
            None => self.recorder.finish(sink, copy, &Annex::new()),
        }?;
        Ok(self.sink)
    }
}

impl<'a, G: hybrid::Game, S> Witness<'a, hybrid::Play<'a, G>, S> {
    /// Call it after each update with the peer's own world. A hybrid stream holds only resting
    /// poses, so those of moving bodies are taken from there.
    pub fn watch(&mut self, peer: &World<'_>) {
        let world = self.copy.world_mut();
        for body in peer.bodies() {
            if world
                .body(body.id())
                .is_some_and(|ours| ours.pose() != body.pose())
            {
                world.edit().set_pose(body.id(), &body.pose()).ok();
            }
        }
    }
}

impl<P, S> fmt::Debug for Witness<'_, P, S> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Witness")
            .field("outcome", &self.outcome)
            .finish_non_exhaustive()
    }
}
