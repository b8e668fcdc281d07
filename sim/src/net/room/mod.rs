//! One peer of a room.
//!
//! The owner closes ticks by its own clock and never rewinds. Its followers run far enough ahead
//! of it that their inputs arrive just in time.
//!
//! A [`Room`] is a [`Role`], which owns the data that only that role needs, and a [`Peer`], which
//! holds all that outlasts a change of role.

mod candidate;
#[cfg(feature = "alloc")]
mod fitting;
mod follower;
mod guests;
mod handshakes;
mod io;
mod owner;
mod timeline;
mod transfer;
mod unreliable;

use core::fmt;

use rubblestep_core::file::FileError;
use rubblestep_core::store::{Arena, Slice};
use rubblestep_core::{Error, Snapshot};
use rubblestep_hal::Micros;

use self::candidate::Candidate;
use self::follower::Follower;
pub use self::guests::Guest;
use self::guests::{Guests, Places};
use self::handshakes::Handshakes;
use self::io::Hosting;
use self::owner::Owner;
use self::timeline::{Timeline, TimelineMemory};
use self::transfer::TransferBuffer;
use self::unreliable::UnreliableQueue;
use super::hooks::Hooks;
use super::{
    ActionId, Address, Config, Departure, End, Event, INPUT_BYTES, PeerId, Players, Replica,
    RoomError, Stats, Status, Terms, codec,
};
use crate::feed::Moment;
use crate::game::{Focus, Game, Play};

/// The caller's callback for events.
type On<'o, R> = &'o mut dyn FnMut(Event<'_, <R as Replica>::Event>);

#[allow(clippy::large_enum_variant, reason = "there is no heap to box it on")]
enum Role<A> {
    Idle,
    /// It is calling an owner or a candidate, or is connected to one.
    Follower(Follower<A>),
    /// It is next in line after the owner has gone, and waits for the other members.
    Candidate(Candidate<A>),
    Owner(Owner),
    /// An owner that has left keeps its guests until they have the end of the stream.
    Ended(End),
}

/// What the caller has asked for. It takes effect in the next update, which has the time and the
/// callback that it needs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Start<A> {
    Host,
    Join(A),
}

/// What every role works on.
struct Peer<'a, R: Replica, A> {
    config: Config,
    now: Micros,
    timeline: Timeline<'a, R>,
    handshakes: Handshakes<A>,
    guests: Guests<'a, A>,
    transfer: TransferBuffer<'a>,
}

/// One peer's copy of a replicated state, and its connections. It never allocates or waits.
///
/// Call [`update`](Self::update) at least once a tick. The `node_graph` and `demolition` examples
/// are whole programs.
#[doc(alias("session", "P2PSession", "lobby"))]
pub struct Room<'a, R: Replica, A> {
    peer: Peer<'a, R, A>,
    role: Role<A>,
    start: Option<Start<A>>,
    unreliable: UnreliableQueue<'a>,
    hosting: Option<Hosting<R, A>>,
    #[cfg(feature = "alloc")]
    fitting: Option<fitting::Fitting<R, A>>,
}

rubblestep_core::carved! {
    struct RoomMemory<'a>(config: &Config) {
        timeline: TimelineMemory<'a> = (config),
        transfer: TransferBuffer<'a> = (config.snapshot_bytes),
        inboxes: Slice<'a, u8> = (config.capacity.queue_bytes.saturating_mul(config.guests() as u32)),
        unreliable: UnreliableQueue<'a> = (config.message_bytes),
    }
}

/// Writes an action to a buffer, and gives its length.
type Encode<'e, R> = &'e mut dyn FnMut(&mut R, &mut [u8]) -> Result<usize, RoomError>;

/// Encodes an input or an action, and checks that the game `reads` it back.
fn encode<'b>(
    value: &impl serde::Serialize,
    out: &'b mut [u8],
    reads: impl FnOnce(&[u8]) -> bool,
) -> Result<&'b [u8], RoomError> {
    match codec::encode(value, out, Error::BufferTooSmall) {
        Ok(bytes) if reads(bytes) => Ok(bytes),
        Err(Error::BufferTooSmall) => Err(RoomError::TooLong),
        _ => Err(RoomError::Encoding),
    }
}

impl Config {
    /// How many places for guests [`Room::new`] needs: none, if this peer cannot own.
    pub const fn guests(&self) -> usize {
        self.capacity.peers as usize * self.can_own as usize
    }

    /// The size of the buffer that [`Room::new`] needs, at any alignment.
    pub const fn bytes(&self) -> usize {
        Arena::buffer_size(RoomMemory::bytes(self))
    }
}

impl<'a, R: Replica, A: Address> Room<'a, R, A> {
    /// A peer that is in no room yet. `replica` matters only if it goes on to [`host`](Self::host).
    /// It is lent [`Config::bytes`] and [`Config::guests`], as in `[const { None }; CONFIG.guests()]`.
    pub fn new(
        replica: R,
        config: &Config,
        buffer: &'a mut [u8],
        guests: &'a mut [Option<Guest<A>>],
    ) -> Result<Self, Error> {
        config.check()?;
        let guests = (guests.get_mut(..config.guests())).ok_or(Error::BufferTooSmall)?;
        guests.fill_with(|| None);
        let arena = &mut Arena::lent(buffer, RoomMemory::bytes(config))?;
        let hosting = Some((Slice::Borrowed(guests), Hosting::CODE));
        Self::carve(replica, config, arena, hosting)
    }

    /// The same for a peer whose [`can_own`](Config::can_own) is false. Firmware that makes its
    /// rooms only this way links none of the owner's code.
    pub fn follower(replica: R, config: &Config, buffer: &'a mut [u8]) -> Result<Self, Error> {
        config.check()?;
        Error::unless(!config.can_own, "can_own: a follower cannot")?;
        let arena = &mut Arena::lent(buffer, RoomMemory::bytes(config))?;
        Self::carve(replica, config, arena, None)
    }

    /// Like [`new`](Self::new), but owning its memory. It allocates here and never again.
    #[cfg(feature = "alloc")]
    pub fn owned(replica: R, config: &Config) -> Result<Self, Error> {
        config.check()?;
        let (mut guests, count) = (alloc::vec::Vec::new(), config.guests());
        let wanted = config.bytes().saturating_add(count * size_of::<Guest<A>>());
        (guests.try_reserve_exact(count)).map_err(|_| Error::OutOfMemory(wanted))?;
        guests.resize_with(count, || None);
        let guests = Slice::Boxed(guests.into());
        let hosting = Some((guests, Hosting::CODE));
        Self::carve(replica, config, &mut Arena::heap(), hosting)
    }

    fn carve(
        mut replica: R,
        config: &Config,
        arena: &mut Arena<'a>,
        hosting: Option<(Places<'a, A>, Hosting<R, A>)>,
    ) -> Result<Self, Error> {
        timeline::check_replica(&mut replica, config)?;
        let (memory, (places, hosting)) = (RoomMemory::carve(arena, config), hosting.unzip());
        arena.check()?;
        let peer = Peer {
            config: *config,
            now: Micros::ZERO,
            handshakes: Handshakes::new(config, Terms::new(&mut replica, config)),
            timeline: Timeline::new(replica, config, memory.timeline),
            guests: Guests::new(places.unwrap_or(Slice::Borrowed(&mut [])), memory.inboxes),
            transfer: memory.transfer,
        };
        Ok(Self {
            peer,
            role: Role::Idle,
            start: None,
            unreliable: memory.unreliable,
            hosting,
            #[cfg(feature = "alloc")]
            fitting: None,
        })
    }

    /// Names the snapshot file that the room's world began as. A joiner that has the same as the
    /// owner fetches only what has changed since.
    pub fn set_level(&mut self, file: &'a [u8]) -> Result<(), FileError> {
        self.peer.transfer.level = Some((file, Snapshot::open(&file)?.summary().state_hash));
        Ok(())
    }

    /// Starts a room of one at the next update, from the state as it is then. Only an
    /// [idle](Status::Idle) peer can.
    pub fn host(&mut self) -> Result<(), RoomError> {
        match self.status() {
            _ if !self.peer.config.can_own => return Err(RoomError::NotOwner),
            Status::Idle => self.start = Some(Start::Host),
            _ => return Err(RoomError::NotIdle),
        }
        Ok(())
    }

    /// Joins the room of the peer at `address` as a new member, forsaking any that it is in.
    #[doc(alias = "connect")]
    pub fn join(&mut self, address: A) {
        self.start = Some(Start::Join(address));
    }

    /// Sets what this peer's `local`th player holds from now on. Only changes are sent, and only
    /// the last before each update.
    #[doc(alias = "add_local_input")]
    pub fn input(&mut self, local: u8, input: &R::Input) -> Result<(), RoomError> {
        if local >= self.peer.config.players {
            return Err(RoomError::NoSuchPlayer);
        }
        let buffer = &mut [0; INPUT_BYTES];
        let bytes = encode(input, buffer, |it| {
            self.peer.timeline.replica.hooks().reads_input(it)
        })?;
        self.peer.timeline.requests.set_input(local, bytes)
    }

    /// Sends an action to be ordered. The state shows it from the next update on, and
    /// [`Event::Settled`] says how it ended. A peer's actions keep their order, so while a large one
    /// is on its way the next finds the room [busy](RoomError::Busy).
    ///
    /// It comes after every [`input`](Self::input) that was given before it, so it sees that aim.
    #[doc(alias = "rpc")]
    pub fn act(&mut self, action: &R::Action) -> Result<ActionId, RoomError> {
        self.issue(&mut |replica, draft| {
            Ok(encode(action, draft, |it| replica.hooks().reads_action(it))?.len())
        })
    }

    /// The same for an action that is already encoded.
    pub fn act_bytes(&mut self, action: &[u8]) -> Result<ActionId, RoomError> {
        self.issue(&mut |_, draft| {
            let place = draft.get_mut(..action.len()).ok_or(RoomError::TooLong)?;
            place.copy_from_slice(action);
            Ok(action.len())
        })
    }

    fn issue(&mut self, write: Encode<'_, R>) -> Result<ActionId, RoomError> {
        let connected = matches!(self.status(), Status::Following | Status::Owning);
        let me = self.me().filter(|_| connected);
        let (me, tick) = (me.ok_or(RoomError::NotConnected)?, self.tick());
        let timeline = &mut self.peer.timeline;
        let players = timeline.players();
        timeline.requests.queue_inputs(me, players, tick);
        (timeline.requests).issue(me, tick, |draft| write(&mut timeline.replica, draft))
    }

    /// Leaves once all that this peer has sent is ordered. An owner hands over at once, with no
    /// wait for the timeout. Keep updating until [`is_closed`](Self::is_closed).
    #[doc(alias = "disconnect")]
    pub fn leave(&mut self) {
        self.peer.timeline.requests.quit();
    }

    /// Pauses the room when it reaches `tick`, or at once if it has. This binds the room while
    /// this peer owns it; until then it only stops prediction there.
    pub fn pause_at(&mut self, tick: u64) {
        self.peer.timeline.clock.stop = Some(tick);
    }

    /// Takes back [`pause_at`](Self::pause_at), and if this peer owns the room, lets it run again.
    pub fn resume(&mut self) {
        self.peer.timeline.clock.stop = None;
        if let Role::Owner(owner) = &mut self.role {
            owner.wants_resume = true;
        }
    }

    /// Puts `peer` out at the next update. It can come back for as long as it has the key.
    #[doc(alias = "kick")]
    pub fn eject(&mut self, peer: PeerId) -> Result<(), RoomError> {
        let (Role::Owner(owner), None) = (&mut self.role, self.start) else {
            return Err(RoomError::NotOwner);
        };
        (self.peer.timeline.roster.member(peer)).ok_or(RoomError::NotConnected)?;
        owner.kick(&mut self.peer, peer, Departure::Ejected);
        Ok(())
    }

    /// The state, with this peer's predictions in it.
    pub fn state(&self) -> &R {
        &self.peer.timeline.replica
    }

    /// The same, to hash, save or poll it, or to reach what is a hybrid peer's own. Any change to
    /// what is replicated is a desync.
    pub fn state_mut(&mut self) -> &mut R {
        &mut self.peer.timeline.replica
    }

    /// Lends `work` the state without this peer's predictions, and then makes those again, so that
    /// [`state`](Self::state) does not go back. To save a game, save this. Any change to it is a desync.
    pub fn with_confirmed<T>(&mut self, work: impl FnOnce(&mut R) -> T) -> T {
        self.peer.timeline.with_confirmed(work)
    }

    /// The same state, but [`state`](Self::state) stays there too until the next update.
    pub fn confirmed_state(&mut self) -> &mut R {
        self.peer.timeline.rewind(&mut |_| ());
        self.state_mut()
    }

    /// Where this peer stands.
    pub fn status(&self) -> Status {
        match (&self.role, self.start) {
            (Role::Idle, None) => Status::Idle,
            (Role::Owner(_), None) => Status::Owning,
            (Role::Follower(follower), None) if follower.is_ready() => Status::Following,
            (Role::Ended(why), None) => Status::Ended(*why),
            _ => Status::Connecting,
        }
    }

    /// Whether it is out of the room, and owes nobody anything.
    pub fn is_closed(&self) -> bool {
        matches!(self.status(), Status::Ended(_)) && self.peer.guests.iter().next().is_none()
    }

    /// Whether this peer is sending the state to another. A game may wait for that before it starts.
    pub fn is_sending_state(&self) -> bool {
        self.peer.guests.iter().any(Guest::is_downloading)
    }

    /// This peer's name, while it is a member.
    pub fn me(&self) -> Option<PeerId> {
        self.peer.timeline.me()
    }

    /// The owner, as far as the stream has told.
    #[doc(alias("server", "leader"))]
    pub fn owner(&self) -> Option<PeerId> {
        self.me().map(|_| self.peer.timeline.roster.owner)
    }

    /// The members and their players, as far as the stream has told.
    pub fn peers(&self) -> impl Iterator<Item = (PeerId, Players)> {
        (self.peer.timeline.roster.members()).map(|member| (member.id, member.players))
    }

    /// This peer's players.
    pub fn players(&self) -> Players {
        self.peer.timeline.players()
    }

    /// The ticks that [`state`](Self::state) has behind it.
    #[doc(alias = "current_frame")]
    pub fn tick(&self) -> u64 {
        self.peer.timeline.tick()
    }

    /// How many of those are confirmed.
    #[doc(alias = "confirmed_frame")]
    pub fn confirmed_tick(&self) -> u64 {
        self.peer.timeline.roster.tick
    }

    /// How far the clock is into the next tick, from 0 to 1: the weight for drawing between ticks.
    #[doc(alias = "interpolation")]
    pub fn tick_fraction(&self) -> rubblestep_core::Fx {
        self.peer.timeline.clock.fraction(self.tick())
    }

    /// Where the state stands in time, for a [`Feed`](crate::feed::Feed).
    pub fn moment(&self) -> Moment {
        Moment {
            tick: self.tick(),
            predicted_from: (self.peer.timeline.is_predicting()).then_some(self.confirmed_tick()),
        }
    }

    /// Whether the state holds no prediction.
    pub fn is_confirmed(&self) -> bool {
        self.peer.timeline.is_valid() && !self.peer.timeline.is_predicting()
    }

    /// Whether the room is paused. Actions and joins go on while it is.
    pub fn is_paused(&self) -> bool {
        self.peer.timeline.roster.paused
    }

    /// This peer's counts.
    #[doc(alias = "network_stats")]
    pub fn stats(&self) -> Stats {
        self.peer.timeline.stats
    }
}

impl<G: Game, A: Address> Room<'_, Play<'_, G>, A> {
    /// Bounds what an update predicts. While more bodies are awake than the budget pays for, only
    /// those nearest to the focus are predicted, and the others move as their ticks are confirmed.
    /// No hash, recording or confirmed event depends on it. Move it as often as you like.
    pub fn set_focus(&mut self, focus: Option<Focus>) {
        self.peer.timeline.set_focus(focus);
    }

    /// Whether the state holds a prediction that has left bodies out.
    pub fn is_partial(&self) -> bool {
        self.peer.timeline.is_partial()
    }
}

impl<R: Replica, A: Address> fmt::Debug for Room<'_, R, A> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Room")
            .field("me", &self.me())
            .field("status", &self.status())
            .field("tick", &self.tick())
            .finish_non_exhaustive()
    }
}
