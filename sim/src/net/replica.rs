//! What a room asks of the state that it replicates.

use core::fmt;

use rubblestep_core::file::{FORMAT_VERSION, FileError, RULES_VERSION};
use rubblestep_core::store::hash_bytes;
use rubblestep_core::{Error, Leaves, Limits, Snapshot};
use serde::{Deserialize, Serialize};

use super::hooks::{Hooks, identity};
use super::{Capacity, Config, Departure, MAX_PLAYERS};

/// Names a peer for one stay in a room. Numbers rise in the order of joining, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PeerId(pub u32);

/// A player's seat, below [`MAX_PLAYERS`]. It is used again once its player has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PlayerId(pub u8);

/// Tells who is at a peer, from one room to the next: an account's number, a short name or random
/// bytes. Every peer sees it, and nothing proves it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity(pub [u8; 16]);

/// A set of players, one bit for each seat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Players(pub u32);

impl Players {
    /// Its players, in order.
    pub fn iter(self) -> impl Iterator<Item = PlayerId> {
        (0..MAX_PLAYERS as u8)
            .map(PlayerId)
            .filter(move |&player| self.contains(player))
    }

    /// Whether `player` is among them.
    pub fn contains(self, player: PlayerId) -> bool {
        self.0
            .checked_shr(player.0.into())
            .is_some_and(|bits| bits & 1 == 1)
    }
}

/// One item of the stream. The state is the fold of these, and of nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "log entry")]
pub enum Step<'a> {
    /// One tick passes.
    Tick,
    /// A player's input is this from now on.
    Input(PlayerId, &'a [u8]),
    /// A peer acts.
    Action(PeerId, &'a [u8]),
    /// A peer comes in with these players.
    Joined(PeerId, Players),
    /// A peer goes, and its players with it.
    Left(PeerId, Departure),
    /// A peer becomes the owner.
    Owner(PeerId),
    /// The owner of a hybrid room has made these changes.
    Output(&'a [u8]),
    /// The peer that has just joined has an [`Identity`] with these bytes.
    Identified(PeerId, &'a [u8]),
}

impl Step<'_> {
    /// Its encoding, which takes at most 16 bytes more than those in it. A tick's steps, one after
    /// another, serve as that tick's input in a recording.
    pub fn encode<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        postcard::to_slice(self, buffer)
            .map(|bytes| &*bytes)
            .map_err(|_| Error::BufferTooSmall)
    }
}

/// What applying a [`Step`] can ask of the room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect<E> {
    /// Report this, as predicted or confirmed.
    Event(E),
    /// Put this peer out, once the step is confirmed.
    Eject(PeerId),
}

/// A state that a room can replicate. [`Play`](crate::game::Play) makes one of any game.
pub trait Replica: Leaves {
    /// What a player holds down. Its postcard encoding is what [`Step::Input`] carries.
    type Input: Serialize;
    /// What a peer does once. Its postcard encoding is what [`Step::Action`] carries.
    type Action: Serialize;
    /// What the state tells its presenter. Equal events are taken to be the same one.
    type Event: Clone + PartialEq;

    /// The name and version of its logic. Peers that differ in either are not let in.
    const GAME: (&'static str, u32);

    /// Applies one step, and says whether it was accepted. The bytes in it may be anything.
    fn apply(&mut self, step: Step<'_>, effects: &mut dyn FnMut(Effect<Self::Event>)) -> bool;

    /// Applies [encoded](Step::encode) steps and drops their effects. This is the tick function
    /// for [`check_tick`](crate::check_tick) and for verifying a recording.
    fn apply_encoded(&mut self, mut steps: &[u8]) -> Result<(), Error> {
        while !steps.is_empty() {
            let step;
            (step, steps) = postcard::take_from_bytes(steps).map_err(|_| Error::Malformed)?;
            self.apply(step, &mut |_| ());
        }
        Ok(())
    }

    /// Whether `mark` is likely to hold through one more tick and one more mark.
    fn can_run_ahead(&self, mark: &Self::Mark) -> bool;

    /// Whether the sender of this action should apply it before it is confirmed.
    fn predicts(&self, _action: &[u8]) -> bool {
        true
    }

    /// Replaces the whole state.
    fn load(&mut self, snapshot: &Snapshot<'_>) -> Result<(), FileError>
    where
        Self: Sized,
    {
        snapshot.load(self)
    }

    #[doc(hidden)]
    fn hooks(&mut self) -> &mut impl Hooks {
        &mut []
    }
}

/// What two peers compare before they connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    format: u16,
    rules: u16,
    game: u64,
    version: u32,
    prefabs: u64,
    capacity: Capacity,
    #[serde(deserialize_with = "crate::array::deserialize")]
    world: [u32; 15],
    /// The sizes of a hybrid game's shared table.
    hybrid: Option<[u32; 2]>,
}

/// The first thing in which two peers' [`Terms`] differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// The version of encodings.
    Format,
    /// The version of planning and physics.
    Rules,
    /// One is a hybrid room, and the other is not.
    Mode,
    /// The game's name.
    Game,
    /// The game's version.
    GameVersion,
    /// [`Config::prefabs`].
    Prefabs,
    /// That field of the room's [`Capacity`], or of a hybrid game's options.
    Capacity(&'static str),
    /// That field of the world's [`Limits`].
    Limit(&'static str),
}

/// The limits that peers tell each other. [`Terms::must_share`] says which must be equal.
fn binding(limits: &mut Limits) -> [(&'static str, &mut u32); 15] {
    [
        ("bodies", &mut limits.bodies),
        ("shapes", &mut limits.shapes),
        ("bricks", &mut limits.bricks),
        ("mixed_bricks", &mut limits.mixed_bricks),
        ("hit_bricks", &mut limits.hit_bricks),
        ("materials", &mut limits.materials),
        ("joints", &mut limits.joints),
        ("anchors", &mut limits.anchors),
        ("strengths", &mut limits.strengths),
        ("stress_bricks", &mut limits.stress_bricks),
        ("pairs", &mut limits.pairs),
        ("contacts", &mut limits.contacts),
        ("contact_events", &mut limits.contact_events),
        ("journal_bytes", &mut limits.journal_bytes),
        ("stream_bytes", &mut limits.stream_bytes),
    ]
}

fn sizes(capacity: Capacity, hybrid: Option<[u32; 2]>) -> [(&'static str, u32); 6] {
    let Capacity {
        peers,
        action_bytes,
        log_bytes,
        queue_bytes,
    } = capacity;
    let [shared_entries, value_bytes] = hybrid.unwrap_or_default();
    [
        ("peers", peers.into()),
        ("action_bytes", action_bytes),
        ("log_bytes", log_bytes),
        ("queue_bytes", queue_bytes),
        ("shared_entries", shared_entries),
        ("value_bytes", value_bytes),
    ]
}

impl Terms {
    pub(super) fn new<R: Replica>(replica: &mut R, config: &Config) -> Self {
        let limits = replica.kernel().map(|kernel| *kernel.limits());
        Self {
            format: FORMAT_VERSION,
            rules: RULES_VERSION,
            game: hash_bytes(0, 0, identity(replica).0.as_bytes()),
            version: identity(replica).1,
            prefabs: config.prefabs,
            capacity: config.capacity,
            world: limits.map_or([0; _], |mut it| binding(&mut it).map(|(_, value)| *value)),
            hybrid: replica.hooks().hybrid().map(|it| it.capacity().0),
        }
    }

    /// The room's capacity, for a joiner that would rather fit in than be turned away.
    pub fn capacity(&self) -> Capacity {
        self.capacity
    }

    /// Whether the room is a [hybrid](crate::hybrid) one.
    pub fn is_hybrid(&self) -> bool {
        self.hybrid.is_some()
    }

    /// A hybrid room's [`shared_entries`](crate::hybrid::Options::shared_entries) and
    /// [`value_bytes`](crate::hybrid::Options::value_bytes).
    pub fn shared_table(&self) -> Option<[u32; 2]> {
        self.hybrid
    }

    /// World limits that agree with these terms. They come from another peer: check their size.
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::new(self.world[2], self.world[0]);
        for ((_, ours), theirs) in binding(&mut limits).into_iter().zip(self.world) {
            *ours = theirs;
        }
        limits
    }

    /// Commands travel only in a hybrid room, and every peer runs physics only in a rollback room.
    /// A small device may keep a short journal and no contact events, and still play.
    fn must_share(&self, limit: &str) -> bool {
        match limit {
            "stream_bytes" => self.is_hybrid(),
            "pairs" | "contacts" => !self.is_hybrid(),
            "contact_events" | "journal_bytes" => false,
            _ => true,
        }
    }

    pub(super) fn contact_events(&self) -> u32 {
        self.limits().contact_events
    }

    pub(super) fn mismatch(&self, other: &Self) -> Option<Mismatch> {
        let Self {
            format,
            rules,
            game,
            version,
            prefabs,
            capacity,
            world,
            hybrid,
        } = *self;
        let names = binding(&mut Limits::new(0, 0)).map(|(name, _)| name);
        let sizes = sizes(capacity, hybrid)
            .into_iter()
            .zip(sizes(other.capacity, other.hybrid));
        let sizes = sizes.map(|(ours, theirs)| (ours != theirs, Mismatch::Capacity(ours.0)));
        let limits = (0..names.len())
            .filter(|&at| self.must_share(names[at]))
            .map(|at| (world[at] != other.world[at], Mismatch::Limit(names[at])));
        [
            (format != other.format, Mismatch::Format),
            (rules != other.rules, Mismatch::Rules),
            (hybrid.is_some() != other.is_hybrid(), Mismatch::Mode),
            (game != other.game, Mismatch::Game),
            (version != other.version, Mismatch::GameVersion),
            (prefabs != other.prefabs, Mismatch::Prefabs),
        ]
        .into_iter()
        .chain(sizes)
        .chain(limits)
        .find_map(|(differs, what)| differs.then_some(what))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Format => "the format version",
            Self::Rules => "the rules version",
            Self::Mode => "the mode",
            Self::Game => "the game",
            Self::GameVersion => "the game's version",
            Self::Prefabs => "the prefabs",
            Self::Capacity(name) => return write!(out, "the capacity `{name}`"),
            Self::Limit(name) => return write!(out, "the limit `{name}`"),
        })
    }
}
