//! One peer of a room.
//!
//! The owner closes ticks by its own clock and never rewinds. The others run far enough ahead of
//! it that their inputs arrive just in time.

mod casebook;
mod checkpoint;
mod confirm;
mod fetch;
mod follow;
mod guess;
mod log;
mod messages;
mod outbox;
mod own;
mod pace;
mod relay;
mod request;
mod succeed;
mod tidings;
mod traffic;
mod watchdog;
mod welcome;

use core::fmt;

use rubblestep_core::Error;
use rubblestep_core::store::{Arena, Slice};
use rubblestep_hal::Micros;

use self::casebook::Casebook;
use self::checkpoint::{Checkpoint, WALK_BYTES};
use self::follow::Upstream;
use self::guess::Guesses;
use self::log::Log;
use self::messages::Messages;
use self::outbox::Outbox;
pub use self::own::Guest;
use self::pace::Pace;
use self::tidings::Tidings;
use self::watchdog::Watchdog;
use super::roster::{ROSTER_BYTES, Roster};
use super::transport::{Allowance, Connection, Door, Knock, Nonces, Verdict};
use super::{
    Address, Config, Departure, End, Event, PeerId, Players, Replica, RoomError, Stats, Status,
    Terms,
};

/// The caller's callback.
type On<'o, R> = &'o mut dyn FnMut(Event<'_, <R as Replica>::Event>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role<A> {
    Idle,
    /// It was told to host or to join, and will at the next update.
    Founding,
    Calling(A),
    /// It is knocking at an owner or a successor, or is connected to one.
    Following,
    /// It is the successor, and waits until then for the others.
    Gathering(Micros),
    Owning,
    Ended(End),
}

/// One peer's copy of a replicated state, and its connections. It never allocates or waits.
///
/// Call [`update`](Self::update) at least once a tick. The `node_graph` and `demolition` examples
/// are whole programs.
pub struct Room<'a, R: Replica, A> {
    replica: R,
    config: Config,
    terms: Terms,
    role: Role<A>,
    me: Option<PeerId>,
    now: Micros,
    stats: Stats,

    roster: Roster,
    log: Log<'a>,
    /// Whether the replica, less its guesses, is the fold of the stream as far as the roster is.
    sound: bool,
    /// Where a large action is put together.
    assembly: Slice<'a, u8>,
    checkpoint: Checkpoint<'a>,
    /// A snapshot file and its hash.
    level: Option<(&'a [u8], u64)>,
    /// The next checkpoint is to come whole.
    patch_failed: bool,
    watchdog: Watchdog,
    casebook: Casebook<'a>,

    outbox: Outbox<'a>,
    messages: Messages<'a>,
    guesses: Guesses<R::Mark>,
    tidings: Tidings<R::Event>,
    pace: Pace,
    stop: Option<u64>,
    wants_resume: bool,

    /// In a hybrid room: the ticks that the client's part has played, whether the owner's state
    /// may have changes that are not in the stream yet, and the rate of those.
    presented: u64,
    output_waits: bool,
    output_allowance: Allowance,

    nonces: Nonces,
    door: Door,
    /// Answers to callers. More than these in one update are dropped, and the callers try again.
    answers: [Option<(A, u64, Verdict)>; 8],
    knock: Option<Knock<A>>,
    upstream: Option<Upstream<A>>,
    /// A connection that is given up, and owes a last acknowledgement.
    parting: Option<(A, Connection)>,
    /// The last successor that was tried in this handover.
    passed: PeerId,
    guests: Slice<'a, Option<Guest<A>>>,
    /// One ring of requests for each guest.
    inboxes: Slice<'a, u8>,
    /// The owner itself is to be put out.
    ousted: Option<Departure>,
}

/// The sizes of the log, the checkpoint, the queue, the inboxes, an action going and coming, and
/// the messages.
const fn sizes(config: &Config) -> [u32; 7] {
    let capacity = &config.capacity;
    let guests = config.guests() as u32;
    [
        capacity.log_bytes,
        config
            .snapshot_bytes
            .saturating_add(ROSTER_BYTES + WALK_BYTES as u32),
        capacity.queue_bytes,
        capacity.queue_bytes.saturating_mul(guests),
        capacity.action_bytes,
        capacity.action_bytes,
        config.message_bytes,
    ]
}

const fn carved_bytes(config: &Config) -> u64 {
    let (sizes, mut sum, mut at) = (sizes(config), Casebook::bytes(config), 0);
    while at < sizes.len() {
        sum += Slice::<u8>::bytes(sizes[at]);
        at += 1;
    }
    sum
}

impl Config {
    /// How many places for guests [`Room::new`] needs: none, if this peer cannot own.
    pub const fn guests(&self) -> usize {
        if self.can_own {
            self.capacity.peers as usize
        } else {
            0
        }
    }

    /// The size of the buffer that [`Room::new`] needs, at any alignment.
    pub const fn bytes(&self) -> usize {
        Arena::buffer_size(carved_bytes(self))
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
        let guests = guests
            .get_mut(..config.guests())
            .ok_or(Error::BufferTooSmall)?;
        guests.fill_with(|| None);
        let arena = &mut Arena::lent(buffer, carved_bytes(config))?;
        Self::carve(replica, config, arena, Slice::Borrowed(guests))
    }

    /// The same, owning its memory. It allocates here and never again.
    #[cfg(feature = "alloc")]
    pub fn owned(replica: R, config: &Config) -> Result<Self, Error> {
        config.check()?;
        let guests = Slice::Boxed((0..config.guests()).map(|_| None).collect());
        Self::carve(replica, config, &mut Arena::heap(), guests)
    }

    fn carve(
        mut replica: R,
        config: &Config,
        arena: &mut Arena<'a>,
        guests: Slice<'a, Option<Guest<A>>>,
    ) -> Result<Self, Error> {
        let served = replica
            .hosted()
            .is_none_or(|hosted| hosted.capacity().1 >= guests.len());
        Error::unless(
            served,
            "clients: a peer that can own needs one for each of the room's peers",
        )?;
        Error::unless(
            u64::from(config.window) <= replica.window(),
            "window: the `Play` was made for a shorter one",
        )?;
        let [log, checkpoint, queue, inboxes, draft, assembly, messages] =
            sizes(config).map(|len| Slice::carve(arena, len));
        let nonces = Nonces::new(&config.key, config.entropy);
        Ok(Self {
            terms: Terms::new(&mut replica, config),
            replica,
            config: *config,
            role: Role::Idle,
            me: None,
            now: Micros::ZERO,
            stats: Stats::default(),
            roster: Roster::new(config.tick_rate, config.hash_interval),
            log: Log::new(log),
            sound: false,
            assembly,
            checkpoint: Checkpoint::new(checkpoint),
            level: None,
            patch_failed: false,
            watchdog: Watchdog::default(),
            casebook: Casebook::carve(arena, config),
            outbox: Outbox::new(queue, draft),
            messages: Messages::new(messages),
            guesses: Guesses::new(),
            tidings: Tidings::new(),
            pace: Pace::default(),
            stop: None,
            wants_resume: false,
            presented: 0,
            output_waits: false,
            output_allowance: Allowance::default(),
            door: Door::new(&nonces),
            nonces,
            answers: [None; 8],
            knock: None,
            upstream: None,
            parting: None,
            passed: PeerId(0),
            guests,
            inboxes,
            ousted: None,
        })
    }

    /// Starts a room of one at the next update, from the state as it is then. Only an
    /// [idle](Status::Idle) peer can.
    pub fn host(&mut self) -> Result<(), RoomError> {
        match self.role {
            _ if !self.config.can_own => return Err(RoomError::NotOwner),
            Role::Idle => self.role = Role::Founding,
            _ => return Err(RoomError::NotIdle),
        }
        Ok(())
    }

    /// Joins the room of the peer at `address` as a new member, forsaking any that it is in.
    pub fn join(&mut self, address: A) {
        self.role = Role::Calling(address);
    }

    /// Runs the room up to `now`, between [`receive`](Self::receive) and
    /// [`transmit`](Self::transmit). [`update`](Self::update) does all three.
    pub fn advance(&mut self, now: Micros, mut on: impl FnMut(Event<'_, R::Event>)) {
        self.take_turn(now, &mut on);
    }

    fn take_turn(&mut self, now: Micros, on: On<'_, R>) {
        self.pace.pass(now, self.roster.tick_rate);
        self.now = now;
        self.seat_replica();
        match self.role {
            Role::Idle => {}
            Role::Founding => self.found(on),
            Role::Calling(address) => self.call(address, on),
            Role::Following => self.follow(on),
            Role::Gathering(deadline) => self.gather(deadline, on),
            Role::Owning => self.own(on),
            Role::Ended(_) => self.see_guests_out(),
        }
        self.tidings.withdraw_stale(on);
    }

    fn end(&mut self, why: End, on: On<'_, R>) {
        self.rewind(on);
        self.hang_up();
        self.outbox.lose_all(on);
        (self.role, self.me) = (Role::Ended(why), None);
        on(Event::Ended(why));
    }

    /// Pauses the room when it reaches `tick`, or at once if it has. This binds the room while
    /// this peer owns it; until then it only stops prediction there.
    pub fn pause_at(&mut self, tick: u64) {
        self.stop = Some(tick);
    }

    /// Takes back [`pause_at`](Self::pause_at), and if this peer owns the room, lets it run again.
    pub fn resume(&mut self) {
        (self.stop, self.wants_resume) = (None, self.role == Role::Owning);
    }

    /// Puts `peer` out at the next update. It can come back for as long as it has the key.
    pub fn eject(&mut self, peer: PeerId) -> Result<(), RoomError> {
        if self.role != Role::Owning {
            return Err(RoomError::NotOwner);
        }
        self.roster.member(peer).ok_or(RoomError::NotConnected)?;
        self.doom(peer, Departure::Ejected);
        Ok(())
    }

    /// The state, with this peer's guesses in it.
    pub fn state(&self) -> &R {
        &self.replica
    }

    /// The same, to hash, save or poll it, or to reach what is a hybrid peer's own. Any change to
    /// what is replicated is a desync.
    pub fn state_mut(&mut self) -> &mut R {
        &mut self.replica
    }

    /// The state without this peer's guesses, which the next update makes again. To save a game,
    /// save this. Any change to it is a desync.
    pub fn confirmed_state(&mut self) -> &mut R {
        self.rewind(&mut |_| ());
        &mut self.replica
    }

    /// Where this peer stands.
    pub fn status(&self) -> Status {
        match self.role {
            Role::Idle => Status::Idle,
            Role::Owning => Status::Owning,
            Role::Following if self.upstream.as_ref().is_some_and(Upstream::is_ready) => {
                Status::Following
            }
            Role::Ended(why) => Status::Ended(why),
            _ => Status::Connecting,
        }
    }

    /// This peer's name, while it is a member.
    pub fn me(&self) -> Option<PeerId> {
        self.me
    }

    /// The owner, as far as the stream has told.
    pub fn owner(&self) -> Option<PeerId> {
        self.me.map(|_| self.roster.owner)
    }

    /// The members and their players, as far as the stream has told.
    pub fn peers(&self) -> impl Iterator<Item = (PeerId, Players)> {
        self.roster
            .members()
            .map(|member| (member.id, member.players))
    }

    /// This peer's players.
    pub fn players(&self) -> Players {
        let member = self.me.and_then(|me| self.roster.member(me));
        member.map_or(Players(0), |member| member.players)
    }

    /// The ticks that [`state`](Self::state) has behind it.
    pub fn tick(&self) -> u64 {
        (self.roster.tick + self.guesses.ticks()).max(self.presented)
    }

    /// How many of those are confirmed.
    pub fn confirmed_tick(&self) -> u64 {
        self.roster.tick
    }

    /// How far the clock is into the next tick, from 0 to 1: the weight for drawing between ticks.
    pub fn tick_fraction(&self) -> rubblestep_core::Fx {
        self.pace.fraction(self.tick())
    }

    /// Whether the state holds no guess.
    pub fn is_confirmed(&self) -> bool {
        self.sound && self.guesses.is_empty()
    }

    /// Whether the room is paused. Actions and joins go on while it is.
    pub fn is_paused(&self) -> bool {
        self.roster.paused
    }

    /// This peer's counts.
    pub fn stats(&self) -> Stats {
        self.stats
    }
}

impl<R: Replica, A: Address> fmt::Debug for Room<'_, R, A> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Room")
            .field("me", &self.me)
            .field("status", &self.status())
            .field("tick", &self.tick())
            .finish_non_exhaustive()
    }
}
