//! A follower's open connection: it is welcomed, downloads a checkpoint if it needs one, catches up
//! with the stream, and then runs ahead of it.

#![allow(
    clippy::result_large_err,
    reason = "there is no heap to box an `End` on"
)]

use rubblestep_hal::Micros;

use super::download::{Download, DownloadError};
use crate::net::hooks::Hooks;
use crate::net::message::{Connection, REQUESTS, Refusal, STREAM, Signal, Welcome};
use crate::net::ring::MAX_OFFSET;
use crate::net::room::timeline::Timeline;
use crate::net::room::{On, Peer};
use crate::net::transport::{Channel, RecvBuffer, SendBuffer};
use crate::net::{End, Event, Replica};

#[allow(clippy::large_enum_variant, reason = "there is no heap to box it on")]
enum JoinPhase {
    AwaitingWelcome,
    Downloading(Download),
    /// Once it has applied the stream up to that offset, it knows which of its requests were ordered.
    CatchingUp(u64),
    /// It sends its requests from that offset of their queue on.
    Ready(u64),
}

/// Why a connection is of no more use.
pub enum Trouble {
    End(End),
    /// The follower must call the same owner again. This is their round trip, or zero.
    CallAgain(Micros),
    OwnerGone,
    CandidateDesynced,
}

pub struct Upstream {
    pub connection: Connection,
    phase: JoinPhase,
    /// The owner will send no more of the stream on this connection.
    overtaken: bool,
}

impl Upstream {
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            phase: JoinPhase::AwaitingWelcome,
            overtaken: false,
        }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.phase, JoinPhase::Ready(_))
    }

    fn download(&self) -> Option<&Download> {
        match &self.phase {
            JoinPhase::Downloading(download) => Some(download),
            _ => None,
        }
    }

    fn needs_state(&self) -> Trouble {
        Trouble::CallAgain(self.connection.slow_round_trip())
    }

    pub fn advance<R: Replica, A>(
        &mut self,
        peer: &mut Peer<R, A>,
        patch_failed: &mut bool,
        on: On<R>,
    ) -> Result<(), Trouble> {
        self.handle_signal(peer, on)?;
        if let JoinPhase::Downloading(download) = &mut self.phase {
            match download.advance(peer, &mut self.connection, self.overtaken, on) {
                Ok(false) => {}
                Ok(true) => {
                    (self.phase, *patch_failed) = (JoinPhase::CatchingUp(download.until), false)
                }
                Err(DownloadError::Fatal) => return Err(Trouble::End(End::Malformed)),
                Err(DownloadError::Patch) => {
                    *patch_failed = true;
                    return Err(self.needs_state());
                }
            }
        }
        let timeline = &mut peer.timeline;
        let (shown, arrived) = (timeline.tick(), timeline.arrived_tick());
        if let Some(received) = self.connection.received(STREAM) {
            // It stops at a checkpoint that is on its way, so as to differ from that as little as it can.
            timeline.confirm_frames(received, self.download().map_or(u64::MAX, |it| it.at), on);
        }
        if timeline.has_ended() {
            return Ok(());
        }
        self.finish_catching_up(timeline);
        self.check_health(timeline, peer.now)?;
        if self.is_ready() {
            timeline.detector.count_repair_bytes(&mut timeline.stats);
            timeline.steer_clock(&peer.config, arrived, self.connection.slow_round_trip());
            timeline.run_ahead(&peer.config, shown, on);
        }
        Ok(())
    }

    fn handle_signal<R: Replica, A>(
        &mut self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) -> Result<(), Trouble> {
        let (held, is_new) = (
            peer.timeline.held_stream(),
            matches!(self.phase, JoinPhase::AwaitingWelcome),
        );
        let mut outcome = Ok(());
        match self.connection.take_signal() {
            None => {}
            Some(Signal::Refuse(Refusal::Full)) => outcome = Err(End::Full),
            Some(Signal::Refuse(Refusal::StateTooLarge)) => outcome = Err(End::StateTooLarge),
            Some(Signal::Refuse(Refusal::Dropped(why))) => outcome = Err(End::Left(why)),
            Some(Signal::Refuse(Refusal::Desynced)) => return Err(Trouble::CandidateDesynced),
            Some(Signal::Overtaken) => self.overtaken = true,
            Some(Signal::Pull(from)) if is_new && held.is_some_and(|it| it.contains(&from)) => {
                self.connection.send_from(STREAM, Some(from));
            }
            Some(Signal::Welcome(it)) if is_new && it.from < MAX_OFFSET => {
                outcome = self.handle_welcome(peer, it, on)
            }
            Some(_) => outcome = Err(End::Malformed),
        }
        outcome.map_err(Trouble::End)
    }

    #[inline(never)]
    fn handle_welcome<R: Replica, A>(
        &mut self,
        peer: &mut Peer<R, A>,
        welcome: Welcome,
        on: On<R>,
    ) -> Result<(), End> {
        let (timeline, from) = (&mut peer.timeline, welcome.from);
        self.connection.send_from(STREAM, None);
        self.connection.receive_from(STREAM, Some(from));
        let continues = timeline.is_valid() && !welcome.fresh && from == timeline.index();
        let Some((at, transfer)) = welcome.checkpoint else {
            self.phase = JoinPhase::CatchingUp(welcome.until);
            return continues.then_some(()).ok_or(End::Malformed);
        };
        if at < from || at - from > timeline.log.half() {
            return Err(End::Malformed);
        }
        let download = Download::new(&welcome, at, transfer, &mut self.connection);
        if download.incoming.end > peer.transfer.bytes.len() {
            return Err(End::StateTooLarge);
        }
        self.phase = JoinPhase::Downloading(download);
        if !continues {
            timeline.restart_log(from, on);
        }
        if welcome.fresh {
            timeline.forget_room(on);
        }
        Ok(())
    }

    fn finish_catching_up<R: Replica>(&mut self, timeline: &mut Timeline<R>) {
        timeline.stats.round_trip = self.connection.round_trip();
        let has_caught_up =
            matches!(self.phase, JoinPhase::CatchingUp(until) if timeline.index() >= until);
        if has_caught_up && timeline.is_valid() {
            self.phase = JoinPhase::Ready(timeline.requests.start);
            self.connection.send_from(REQUESTS, Some(0));
            timeline.clock.hold(timeline.roster.tick);
            if timeline.stats.join_bytes == 0 {
                timeline.stats.join_bytes = timeline.stats.bytes_up + timeline.stats.bytes_down;
            }
        }
    }

    fn check_health<R: Replica>(&self, timeline: &Timeline<R>, now: Micros) -> Result<(), Trouble> {
        let (valid, index, roster) = (timeline.is_valid(), timeline.index(), &timeline.roster);
        let owner_left = self.is_ready() && roster.member(roster.owner).is_none();
        let needs_state = match &self.phase {
            JoinPhase::AwaitingWelcome => false,
            JoinPhase::Downloading(download) => valid && index < download.at && self.overtaken,
            // The state is invalid here if a prediction has outrun the journal.
            _ => !valid || self.overtaken || (timeline.detector.differs.is_some() && !owner_left),
        };
        // It applies all the frames that it has before it gives the owner up.
        let is_drained = !valid || self.download().is_some() || index >= timeline.log.whole;
        match (owner_left || self.connection.has_timed_out(now)) && is_drained {
            _ if needs_state => Err(self.needs_state()),
            true => Err(Trouble::OwnerGone),
            false => Ok(()),
        }
    }

    pub fn receive<R: Replica, A>(
        &mut self,
        peer: &mut Peer<R, A>,
        datagram: &[u8],
        on: On<R>,
    ) -> bool {
        let (timeline, ready, mut is_early) = (&mut peer.timeline, self.is_ready(), false);
        let (needed, incoming) = match self.download() {
            Some(it) if !timeline.is_valid() => (timeline.log.base, it.incoming.clone()),
            it => (timeline.index(), it.map_or(0..0, |it| it.incoming.clone())),
        };
        let stream = RecvBuffer::new(needed + timeline.log.half(), &mut timeline.log.ring);
        let buffers = [stream, RecvBuffer::of(&mut peer.transfer.bytes[incoming])];
        let (hooks, owner) = (timeline.replica.hooks(), timeline.roster.owner);
        let unreliable = &mut |channel, bytes: &[u8]| match (channel, hooks.hybrid()) {
            (Channel::Normal, _) if ready => on(Event::Unreliable(owner, bytes)),
            (Channel::Normal, _) => {}
            (Channel::Background, Some(hybrid)) if ready => hybrid.read_message(None, bytes),
            (Channel::Background, _) => is_early = true,
        };
        let taken = (self.connection).receive(peer.now, datagram, buffers, unreliable);
        if is_early {
            timeline.detector.exclude_bytes(datagram.len());
        }
        taken
    }

    pub fn transmit<R: Replica, A>(
        &mut self,
        peer: &mut Peer<R, A>,
        out: &mut [u8],
    ) -> Option<usize> {
        let (stream, requests) = (peer.timeline.log.send_buffer(), &peer.timeline.requests);
        let buffers = match &self.phase {
            JoinPhase::Ready(from) => [stream, requests.send_buffer(*from)],
            JoinPhase::Downloading(it) => [it.sums(&mut peer.transfer), SendBuffer::default()],
            _ => [stream, SendBuffer::default()],
        };
        self.connection.transmit(peer.now, buffers, out)
    }
}
