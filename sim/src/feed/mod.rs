//! What a renderer has to do after an update, however often the world was rewound meanwhile.
//!
//! A world's events tell of every change, those that a rollback undid and made again too. A [`Feed`]
//! takes them as hints, and compares the world with what it last told of.
//!
//! ```
//! use rubblestep::feed::{Change, Feed, Moment};
//! use rubblestep::*;
//!
//! const LIMITS: Limits = Limits::new(16, 4);
//! let (mut memory, mut shown) = ([0; World::bytes(&LIMITS)], [0; Feed::bytes(&LIMITS)]);
//! let (mut world, mut feed) = (World::new(&LIMITS, &mut memory)?, Feed::new(&LIMITS, &mut shown)?);
//! world.edit().spawn(&BodyDef::new(BodyKind::Dynamic), &Block::new([9, 2, 2], MaterialId::new(0, 1)))?;
//!
//! let mut meshed = 0;
//! for tick in 0..10 {
//!     world.step();
//!     feed.update(&mut world, Moment::at(tick), |_, change| {
//!         meshed += u32::from(matches!(change, Change::Brick { .. }));
//!     })?;
//! }
//! assert_eq!(meshed, 2);
//! # Ok::<(), Error>(())
//! ```

mod bodies;
mod bricks;
mod change;
mod cues;
mod easing;
mod map;

use rubblestep_core::store::Arena;
use rubblestep_core::{BodyId, BodyRef, BrickCoord, Error, Event, Kernel, Limits};

use self::bodies::ShownBodies;
use self::bricks::ShownBricks;
pub use self::change::{Change, Cue, CueKind, Poses};
use self::cues::RecentCues;
use crate::World;

/// The caller's callback.
type On<'o> = &'o mut dyn FnMut(&Kernel<'_>, Change);

/// Where a world stands in time. A room gives its own by [`moment`](crate::net::Room::moment).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Moment {
    /// The ticks that it has behind it.
    pub tick: u64,
    /// The tick that it may yet be rewound to, if it holds predictions.
    pub predicted_from: Option<u64>,
}

impl Moment {
    /// That of a world which is never rewound.
    pub const fn at(tick: u64) -> Self {
        Self {
            tick,
            predicted_from: None,
        }
    }

    /// Whether what had happened by `tick` may be simulated again.
    fn may_repeat(self, tick: u64) -> bool {
        self.predicted_from.is_some_and(|first| tick >= first)
    }
}

/// What ran full in an update. Bodies and bricks are right in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct FeedReport {
    /// The world's events ran full, or it was replaced. Cues are missing, and every brick was compared.
    pub lost_cues: bool,
    /// There was no room to remember a cue, so a rollback may bring it again.
    pub may_repeat_cues: bool,
}

/// A [`World`] or a [`Kernel`]. This is not a stable interface.
#[doc(hidden)]
pub trait Watched {
    fn next_event(&mut self) -> Option<Event>;
    fn watched(&self) -> &Kernel<'_>;

    fn lag_of(&self, _body: BodyRef<'_>) -> u32 {
        0
    }
}

impl Watched for Kernel<'_> {
    fn next_event(&mut self) -> Option<Event> {
        self.poll_event()
    }

    fn watched(&self) -> &Kernel<'_> {
        self
    }
}

impl Watched for World<'_> {
    fn next_event(&mut self) -> Option<Event> {
        self.poll_event()
    }

    fn watched(&self) -> &Kernel<'_> {
        self
    }

    fn lag_of(&self, body: BodyRef<'_>) -> u32 {
        self.physics.lag(body)
    }
}

rubblestep_core::carved! {
    struct Memory<'a>(limits: &Limits) {
        bodies: ShownBodies<'a> = (limits.bodies),
        bricks: ShownBricks<'a> = (limits.bricks),
        cues: RecentCues<'a> = (limits),
    }
}

/// What a renderer has been told of one world. It is no part of the state, and never allocates.
#[doc(alias("renderer", "interpolation", "particles"))]
pub struct Feed<'a> {
    memory: Memory<'a>,
    limits: Limits,
    /// The tick of the last update, unless the world's events do not lead on from there.
    tick: Option<u64>,
}

impl<'a> Feed<'a> {
    /// The size of the buffer that [`new`](Self::new) needs, at any alignment.
    pub const fn bytes(limits: &Limits) -> usize {
        Arena::buffer_size(Memory::bytes(limits))
    }

    /// A feed that has told of nothing yet, for a world with these limits.
    pub fn new(limits: &Limits, buffer: &'a mut [u8]) -> Result<Self, Error> {
        limits.check()?;
        Self::carve(limits, &mut Arena::lent(buffer, Memory::bytes(limits))?)
    }

    /// The same, owning its memory. It allocates here and never again.
    #[cfg(feature = "alloc")]
    pub fn owned(limits: &Limits) -> Result<Self, Error> {
        limits.check()?;
        Self::carve(limits, &mut Arena::heap())
    }

    fn carve(limits: &Limits, arena: &mut Arena<'a>) -> Result<Self, Error> {
        let memory = Memory::carve(arena, limits);
        arena.check().map(|()| Self {
            memory,
            limits: *limits,
            tick: None,
        })
    }

    /// Call it when the feed is to follow another world, or something else has polled this one's
    /// events. The next update then compares every brick, and gives no cues.
    pub fn doubt_all(&mut self) {
        self.tick = None;
    }

    /// Tells `on` how a [`World`] or a [`Kernel`] differs from what it was told last, and takes the
    /// world's events. Call it after each update of a room, or each tick without one.
    ///
    /// It fails if the world makes no events, or has more bodies or bricks than the feed was made for.
    pub fn update(
        &mut self,
        world: &mut impl Watched,
        now: Moment,
        mut on: impl FnMut(&Kernel<'_>, Change),
    ) -> Result<FeedReport, Error> {
        self.follow(world, now, &mut on)
    }

    fn follow(
        &mut self,
        world: &mut dyn Watched,
        now: Moment,
        on: On<'_>,
    ) -> Result<FeedReport, Error> {
        let (theirs, ours) = (world.watched().limits(), &self.limits);
        Error::unless(theirs.events > 0, "events: a feed needs some")?;
        let fits = theirs.bodies <= ours.bodies && theirs.bricks <= ours.bricks;
        Error::unless(fits, "limits: the feed was made for a smaller world")?;

        let before = self.tick.replace(now.tick);
        let ticks = before.map_or(1, |before| now.tick.abs_diff(before));
        self.memory.follow_bodies(world, ticks, now, on);
        let (mut report, mut doubts_all) = (FeedReport::default(), before.is_none());
        while let Some(event) = world.next_event() {
            report.lost_cues |= event == Event::Overflow && before.is_some();
            doubts_all |= matches!(event, Event::Overflow | Event::MaterialChanged { .. });
            self.memory.take_event(world.watched(), &event, now, on);
            if before.is_some() {
                self.memory.cue(world.watched(), &event, now, on);
            }
        }
        if doubts_all {
            for body in world.watched().bodies() {
                self.memory.compare(world.watched(), body.id(), None, on);
            }
        }
        report.may_repeat_cues = self.memory.cues.expire(world.watched(), now);
        Ok(report)
    }
}

impl Memory<'_> {
    /// Those that have gone come first, which makes room for the new.
    fn follow_bodies(&mut self, world: &dyn Watched, ticks: u64, now: Moment, on: On<'_>) {
        let kernel = world.watched();
        self.bodies.remove_gone(kernel, |gone| {
            self.bricks.forget(gone.id, &gone.area);
            self.cues.note_gone(gone.id, gone.pose(), now);
            on(kernel, Change::Gone { body: gone.id });
        });
        for body in kernel.bodies() {
            // In a pause no ticks pass, so nothing that is being eased would ever arrive.
            let eases = ticks > 0 || now.predicted_from.is_some();
            if (self.bodies).follow(kernel, body, world.lag_of(body), (ticks, eases), on) {
                self.bricks.add_all(kernel, body, on);
            }
        }
    }

    fn take_event(&mut self, kernel: &Kernel<'_>, event: &Event, now: Moment, on: On<'_>) {
        match *event {
            Event::BrickChanged { body, brick } => self.compare(kernel, body, Some(brick), on),
            Event::BodyMade {
                body,
                parent,
                offset,
            } => {
                if let Some(parent) = parent {
                    self.cues.note_piece(kernel, body, parent, offset, now);
                }
                self.compare(kernel, body, None, on);
            }
            _ => {}
        }
    }

    fn cue(&mut self, kernel: &Kernel<'_>, event: &Event, now: Moment, on: On<'_>) {
        if let Some(cue) = self.cues.take_if_new(kernel, event, now) {
            on(kernel, Change::Cue(cue));
        }
    }

    /// Compares one brick of a body and those beside it, or with none all of them.
    fn compare(&mut self, kernel: &Kernel<'_>, id: BodyId, brick: Option<BrickCoord>, on: On<'_>) {
        if let (Some(body), Some(shown)) = (kernel.body(id), self.bodies.get_mut(id)) {
            match brick {
                Some(brick) => self.bricks.compare(kernel, body, brick, on),
                None => self.bricks.compare_all(kernel, body, &shown.area, on),
            }
        }
    }
}

impl core::fmt::Debug for Feed<'_> {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = out.debug_struct("Feed");
        fields.field("tick", &self.tick).finish_non_exhaustive()
    }
}
