//! The replicated state in time: the stream that it is the fold of, this peer's requests that are
//! not in the stream yet, and the predictions on top. It knows nothing of connections.

mod clock;
mod desync_detector;
mod desync_recorder;
mod events;
mod focus;
mod fold;
mod log;
mod mode;
mod prediction;
mod requests;

use core::ops::RangeInclusive;

use rubblestep_core::Snapshot;
use rubblestep_core::file::FileError;
use rubblestep_core::store::Slice;

use self::clock::TickClock;
use self::desync_detector::DesyncDetector;
use self::desync_recorder::DesyncRecorder;
use self::events::PredictedEvents;
use self::focus::Focusing;
pub use self::log::Log;
use self::mode::Mode;
pub use self::mode::check_replica;
use self::requests::Requests;
use super::On;
use crate::net::report::game_id;
use crate::net::roster::Roster;
use crate::net::{Config, End, Event, MAX_PEERS, PeerId, Players, Replica, Stats, hooks};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Membership {
    Outside,
    Member(PeerId),
    Owner(PeerId),
    Ended(End),
}

rubblestep_core::carved! {
    pub struct TimelineMemory<'a>(config: &Config) {
        log: Log<'a> = (config.capacity.log_bytes),
        requests: Requests<'a> = (&config.capacity),
        assembly: Slice<'a, u8> = (config.capacity.action_bytes),
        recorder: DesyncRecorder<'a> = (config, config.reports as u32),
    }
}

pub struct Timeline<'a, R: Replica> {
    pub replica: R,
    pub roster: Roster,
    pub log: Log<'a>,
    pub requests: Requests<'a>,
    pub clock: TickClock,
    pub events: PredictedEvents<R::Event>,
    pub detector: DesyncDetector,
    pub stats: Stats,
    /// On the owner: members that the game has ejected, until the owner takes note of them.
    pub ejected: Ejected,
    pub focusing: Option<Focusing<R>>,
    membership: Membership,
    /// Whether the replica, less its predictions, is the fold of the stream as far as the roster is.
    valid: bool,
    has_warned_of_rate: bool,
    mode: Mode<R::Mark>,
    /// Where a large action is put together.
    assembly: Slice<'a, u8>,
    recorder: DesyncRecorder<'a>,
}

type Ejected = heapless::Vec<PeerId, MAX_PEERS, u8>;

/// It keeps each member once and nobody else, so the list cannot overflow.
fn note_ejection(ejected: &mut Ejected, roster: &Roster, peer: PeerId) {
    if roster.member(peer).is_some() && !ejected.contains(&peer) {
        let pushed = ejected.push(peer);
        debug_assert!(pushed.is_ok());
    }
}

impl<'a, R: Replica> Timeline<'a, R> {
    #[inline(always)]
    pub fn new(mut replica: R, config: &Config, memory: TimelineMemory<'a>) -> Self {
        Self {
            mode: Mode::of(&mut replica),
            replica,
            roster: Roster::new(config.tick_rate, config.hash_interval),
            log: memory.log,
            requests: memory.requests,
            clock: TickClock::default(),
            events: PredictedEvents::new(),
            detector: DesyncDetector::default(),
            stats: Stats::default(),
            ejected: Ejected::new(),
            focusing: None,
            membership: Membership::Outside,
            valid: false,
            has_warned_of_rate: false,
            assembly: memory.assembly,
            recorder: memory.recorder,
        }
    }

    pub fn me(&self) -> Option<PeerId> {
        match self.membership {
            Membership::Member(me) | Membership::Owner(me) => Some(me),
            Membership::Outside | Membership::Ended(_) => None,
        }
    }

    pub fn players(&self) -> Players {
        let member = self.me().and_then(|me| self.roster.member(me));
        member.map_or(Players(0), |member| member.players)
    }

    pub fn is_owner(&self) -> bool {
        matches!(self.membership, Membership::Owner(_))
    }

    pub fn ending(&self) -> Option<End> {
        match self.membership {
            Membership::Ended(why) => Some(why),
            _ => None,
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.membership, Membership::Ended(_))
    }

    pub fn is_valid(&self) -> bool {
        self.valid
    }

    /// The offset after the last entry applied.
    pub fn index(&self) -> u64 {
        self.roster.lineage.index
    }

    /// The offsets from which this peer could send another the stream.
    pub fn held_stream(&self) -> Option<RangeInclusive<u64>> {
        (self.valid).then(|| self.log.oldest(self.index())..=self.index())
    }

    /// Makes the state as it is now the start of a stream, and gives this peer its id.
    pub fn enter_as_founder(&mut self, on: On<'_, R>) -> PeerId {
        let (peer, afresh) = (self.roster.next_id(), false);
        self.valid = true;
        on(Event::Entered { peer, afresh });
        peer
    }

    /// From here on its own state is the room's.
    pub fn become_owner(&mut self, me: PeerId) {
        self.membership = Membership::Owner(me);
        self.take_over_mode();
        self.detector.agree_at(self.roster.tick);
        self.clock.hold(self.roster.tick);
    }

    pub fn end(&mut self, why: End, on: On<'_, R>) {
        self.rewind(on);
        self.requests.lose_all(on);
        self.membership = Membership::Ended(why);
        on(Event::Ended(why));
    }

    /// Prepares to enter a room as a new member.
    pub fn forget_room(&mut self, on: On<'_, R>) {
        self.rewind(on);
        self.requests.forget_room(on);
        (self.membership, self.valid) = (Membership::Outside, false);
        self.detector = DesyncDetector::default();
        self.reset_mode();
    }

    /// Forgets the part of the stream that has arrived but is not applied.
    pub fn drop_unconfirmed(&mut self) {
        self.log.truncate(self.index());
    }

    /// Prepares for a stream that starts at `from`, and does not continue this peer's own.
    pub fn restart_log(&mut self, from: u64, on: On<'_, R>) {
        self.rewind(on);
        (self.valid, self.log.base) = (false, from);
    }

    /// Keeps a state that has desynced for the report, before a checkpoint replaces it.
    pub fn save_desynced_state(&mut self) {
        if self.valid && self.detector.differs.is_some() {
            self.recorder.save_ours(&mut self.replica, self.roster.tick);
        }
    }

    /// Replaces the state by a checkpoint. Unless the log holds the stream up to there, the result
    /// serves only as the base of another patch.
    pub fn load(
        &mut self,
        peer: PeerId,
        roster: &Roster,
        snapshot: &[u8],
        has_stream: bool,
        on: On<'_, R>,
    ) -> Result<(), FileError> {
        let loaded = self.replica.load(&Snapshot::open(&snapshot)?);
        // Only a bad leaf is found after the load has begun to change the state.
        self.valid &= !matches!(loaded, Err(FileError::Leaf { .. }));
        loaded?;
        let (tick, afresh) = (roster.tick, self.index() > 0);
        if core::mem::replace(&mut self.membership, Membership::Member(peer)) == Membership::Outside
        {
            on(Event::Entered { peer, afresh });
        }
        // The stream that follows in this same update may hold calls for this peer.
        self.tell_role();
        let game = game_id(hooks::identity(&mut self.replica));
        if let Some(report) = self.recorder.report(game, &self.detector, tick, snapshot) {
            on(Event::Report(&report));
        }
        self.recorder.begin(snapshot, tick);
        on(Event::Loaded { tick, snapshot });
        self.stats.repairs += u64::from(self.detector.agree_at(tick));
        self.stats.loads += 1;
        (self.roster, self.valid) = (roster.clone(), has_stream);
        self.drop_unconfirmed();
        self.settle_requests(on);
        Ok(())
    }

    pub fn check_invariants(&self, config: &Config) {
        self.requests.check_invariants();
        assert!(
            self.ejected.is_empty(),
            "the owner takes each ejection at once"
        );
        assert!(
            !self.is_predicting() || self.me().is_some(),
            "only members predict"
        );
        assert!(
            !self.is_predicting() || self.tick() - self.roster.tick <= u64::from(config.window)
        );
        if self.valid && !self.has_ended() {
            assert!(self.me().is_some(), "only members have a valid state");
            self.log.check_invariants(self.index());
        }
        assert!(
            !self.is_owner() || self.index() == self.log.end,
            "an owner applies what it orders"
        );
    }
}
