//! Putting requests and ticks in order.

use rubblestep_hal::Micros;

use super::Owner;
use crate::net::entry::{LogEntry, PIECE_BYTES, Request, decode};
use crate::net::message::REQUESTS;
use crate::net::ring::{self, RECORD_BYTES, RecordBuffer};
use crate::net::room::guests::{Guest, GuestState};
use crate::net::room::{On, Peer};
use crate::net::{Address, Departure, MAX_WINDOW, Replica};

/// The least that a request counts for against its sender's rate.
const REQUEST_COST: usize = 64;
/// A request for a tick further off than any window and delay could make it is ordered at once.
const FARTHEST: u64 = 2 * MAX_WINDOW as u64;
/// Checks outside the regular ones are at least this far apart.
const CHECK_SPACING: Micros = Micros::from_millis(500);
/// A hybrid owner whose output has lagged for so long sends it all, whatever its rate, to be checked.
const CHECK_PATIENCE: Micros = Micros::from_millis(5000);

impl Owner {
    pub(super) fn close_ticks<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>, on: On<R>) {
        // After a hitch the room loses time rather than racing to make it up.
        let roster = &peer.timeline.roster;
        (peer.timeline.clock).limit(roster.tick + roster.catch_up_ticks());
        while !peer.timeline.has_ended() {
            self.apply_pause(peer, on);
            let tick = peer.timeline.roster.tick;
            if tick >= peer.timeline.clock.due() {
                break;
            }
            self.publish_hash(peer, on);
            self.order_own(peer, tick, on);
            self.order_guests(peer, tick, on);
            peer.timeline.host_tick();
            self.take_ejections(peer);
            self.order_output(peer, on);
            self.append(peer, &LogEntry::Tick, on);
            peer.timeline.present();
        }
    }

    fn publish_hash<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>, on: On<R>) {
        if peer.timeline.publish_hash(on) {
            self.last_check = peer.now;
        }
    }

    /// The regular checks come with ticks, so a paused room has none. A hybrid owner skips those
    /// that find its output lagging. Both make up for that here.
    pub(super) fn check_if_overdue<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) {
        let may_skip = peer.timeline.only_owner_simulates() || peer.timeline.roster.paused;
        let (roster, waited) = (&peer.timeline.roster, peer.now - self.last_check);
        let interval =
            u64::from(roster.hash_interval) * Micros::SECOND.0 / u64::from(roster.tick_rate);
        if may_skip && interval > 0 && waited > Micros(interval) + CHECK_SPACING {
            self.is_flushing = waited > Micros(interval) + CHECK_PATIENCE;
            if self.order_output(peer, on) {
                self.append(peer, &LogEntry::Hash, on);
                self.publish_hash(peer, on);
            }
            self.is_flushing = false;
        }
    }

    fn apply_pause<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>, on: On<R>) {
        let (tick, was_paused) = (peer.timeline.roster.tick, peer.timeline.roster.paused);
        let stopped = peer.timeline.clock.stop.is_some_and(|stop| tick >= stop);
        let paused = !core::mem::take(&mut self.wants_resume) && was_paused || stopped;
        if paused != was_paused {
            self.order_output(peer, on);
            self.append(peer, &LogEntry::Pause(paused), on);
            self.publish_hash(peer, on);
        }
        if paused {
            peer.timeline.clock.hold(tick);
        }
    }

    /// The owner's own actions do not wait for a tick, and in a pause nobody's requests do.
    pub(super) fn order_between_ticks<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) {
        let paused = peer.timeline.roster.paused;
        if paused || peer.timeline.requests.unsettled() > 0 {
            self.order_own(peer, u64::MAX, on);
        }
        if paused {
            self.order_guests(peer, u64::MAX, on);
            self.order_output(peer, on);
        }
    }

    fn order_own<R: Replica, A: Address>(&mut self, peer: &mut Peer<R, A>, tick: u64, on: On<R>) {
        let buffer = &mut [0; RECORD_BYTES];
        while let Some((request, _)) = peer.timeline.requests.read(0, buffer)
            && is_due(peer, &request, tick)
            && (self.request_bucket).refill(peer.now, peer.config.request_rate)
        {
            let before = peer.timeline.log.end;
            self.append(peer, &request.1, on);
            let bytes = (peer.timeline.log.end - before) as usize;
            self.request_bucket.spend(bytes.max(REQUEST_COST));
        }
    }

    fn order_guests<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        tick: u64,
        on: On<R>,
    ) {
        let (buffer, places) = (&mut [0; RECORD_BYTES], peer.guests.places.len());
        // The guest that goes first changes with each tick, so that none always wins a race.
        let first = (peer.timeline.roster.tick % places as u64) as usize;
        for place in (first..places).chain(0..first) {
            while !peer.timeline.has_ended()
                && let Some(entry) = take_request(peer, place, tick, buffer)
            {
                self.append(peer, &entry, on);
                if let LogEntry::Leave(..) = entry {
                    // A guest that quits is sent the stream up to the end of the frame that says so.
                    peer.timeline.close_frame(on);
                    peer.guests.at(place).state = GuestState::Leaving(peer.timeline.log.end);
                }
            }
        }
    }

    /// Orders as much of a hybrid game's output as its rate allows, and says whether that was all.
    pub(super) fn order_output<R: Replica, A: Address>(
        &mut self,
        peer: &mut Peer<R, A>,
        on: On<R>,
    ) -> bool {
        let buffer = &mut [0; PIECE_BYTES];
        peer.timeline.expect_output();
        while peer.timeline.has_output()
            && !peer.timeline.has_ended()
            && !is_congested(peer)
            && ((self.output_bucket).refill(peer.now, peer.config.request_rate) || self.is_flushing)
            && let Some(len) = peer.timeline.take_output(buffer)
        {
            self.append(peer, &LogEntry::Output(&buffer[..len]), on);
            self.output_bucket.spend_down_to(len, PIECE_BYTES);
        }
        !peer.timeline.has_output()
    }
}

/// Whether actions must wait, because the slowest guest is far behind or the frame is long. Guests
/// that are downloading hold nobody up.
fn is_congested<R: Replica, A: Address>(peer: &Peer<R, A>) -> bool {
    let playing = (peer.guests.iter()).filter(|it| it.is_welcomed() && !it.is_downloading());
    let log = &peer.timeline.log;
    log.end - playing.filter_map(Guest::acked).fold(log.whole, u64::min) > log.half() / 2
}

/// Whether `request` may be ordered before the tick `due`.
fn is_due<R: Replica, A: Address>(peer: &Peer<R, A>, request: &Request, due: u64) -> bool {
    let ((tick, entry), log) = (*request, &peer.timeline.log);
    let light = matches!(entry, LogEntry::Input(..) | LogEntry::Leave(..));
    let frame_has_space = log.end - log.whole < log.half() / 2;
    (tick <= due || tick - due > FARTHEST) && frame_has_space && (light || !is_congested(peer))
}

/// A guest's next request, if it is due and within its rate. One that makes no sense, or speaks for
/// another peer, gets the guest kicked.
fn take_request<'b, R: Replica, A: Address>(
    peer: &mut Peer<R, A>,
    place: usize,
    due: u64,
    buffer: &'b mut RecordBuffer,
) -> Option<LogEntry<'b>> {
    let (guest, inbox) = peer.guests.with_inbox(place)?;
    let active = guest.is_welcomed() && guest.kicked.is_none();
    let held = guest.ordered..guest.connection.received(REQUESTS).filter(|_| active)?;
    let record = ring::record(inbox, held, buffer).transpose()?;
    let (request, next) = match record.and_then(|it| Ok((decode::<Request>(it.0)?, it.1))) {
        Ok(it @ ((_, entry), _))
            if entry.sender() == guest.member() && peer.timeline.roster.allows(&entry) =>
        {
            it
        }
        _ => {
            guest.kicked = Some(Departure::Misbehaved);
            return None;
        }
    };
    let (is_due, guest) = (is_due(peer, &request, due), peer.guests.at(place));
    (is_due && (guest.request_bucket).refill(peer.now, peer.config.request_rate)).then(|| {
        let bytes = (next - core::mem::replace(&mut guest.ordered, next)) as usize;
        guest.request_bucket.spend(bytes.max(REQUEST_COST));
        request.1
    })
}
