//! The owner's round: see to its guests, put their requests in order, close the ticks that are due.

use super::checkpoint::Supply;
use super::{On, Role, Room};
use crate::net::entry::{Entry, RECORD_BYTES, Request, decode};
use crate::net::ring::{self, Malformed, Scratch};
use crate::net::transport::{Allowance, Claim, Connection, Refusal, SIDE, STREAM, Signal};
use crate::net::{ADDRESS_BYTES, Address, Departure, Event, MAX_WINDOW, PeerId, Replica};

/// The least that a request counts for against its sender's rate.
const REQUEST_COST: usize = 64;
/// A request for a tick further off than any window and delay could make it is taken at once.
const FARTHEST: u64 = 2 * MAX_WINDOW as u64;

/// A peer that is overtaken more often while it loads will never catch up.
const MAX_OVERTAKEN: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// It has not been welcomed. A successor has been sent the end of its stream, or has not.
    Waiting {
        pulled: bool,
    },
    Seated,
    /// It is out, and is kept only until it has heard so, by the stream up to there or by a signal.
    Leaving(u64),
}

/// A connection that an owner or a successor has accepted. A room is lent empty places for these.
#[derive(Debug)]
pub struct Guest<A> {
    pub(super) address: A,
    pub(super) connection: Connection,
    pub(super) claim: Claim,
    /// The door's count once it was let in.
    pub(super) serial: u64,
    pub(super) peer: Option<PeerId>,
    pub(super) stage: Stage,
    /// Where the stream stood once it was welcomed.
    pub(super) joined: u64,
    pub(super) doomed: Option<Departure>,
    /// How far its requests have been ordered.
    pub(super) taken: u64,
    pub(super) allowance: Allowance,
    pub(super) supply: Supply,
    /// How often in a row the log has moved on while it was loading.
    pub(super) overtaken: u8,
}

impl<A> Guest<A> {
    /// How much of the stream it has, if it is being sent any.
    pub(super) fn delivered(&self) -> Option<u64> {
        self.connection.outflows[STREAM]
            .as_ref()
            .map(|outflow| outflow.delivered())
    }

    pub(super) fn refuse(&mut self, why: Refusal) {
        self.connection.outflows = [None, None];
        self.connection.signal(Signal::Refuse(why));
        (self.stage, self.peer) = (Stage::Leaving(0), None);
    }
}

pub fn doom_guest<A>(guests: &mut [Option<Guest<A>>], peer: PeerId, why: Departure) {
    if let Some(guest) = guests
        .iter_mut()
        .flatten()
        .find(|guest| guest.peer == Some(peer))
    {
        guest.doomed = Some(why);
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    pub(super) fn found(&mut self, on: On<'_, R>) {
        let peer = self.roster.next_id();
        (self.me, self.sound) = (Some(peer), true);
        on(Event::Entered {
            peer,
            afresh: false,
        });
        self.begin_epoch(peer, on);
        let players = self
            .roster
            .free_seats(self.config.players)
            .unwrap_or_default();
        self.append(
            &Entry::Join {
                peer,
                address: [0; ADDRESS_BYTES],
                can_own: true,
                players,
            },
            on,
        );
        self.own(on);
    }

    pub(super) fn begin_epoch(&mut self, owner: PeerId, on: On<'_, R>) {
        self.role = Role::Owning;
        self.seat_replica();
        self.watchdog.agree_at(self.roster.tick);
        self.presented = self.presented.min(self.roster.tick);
        self.pace.hold(self.roster.tick);
        let nonce = self.nonces.draw() as u32;
        self.append(&Entry::Epoch { owner, nonce }, on);
    }

    pub(super) fn own(&mut self, on: On<'_, R>) {
        self.see_guests_out();
        self.recognise_guests();
        self.dismiss(on);
        self.welcome_guests(on);
        self.serve_walk();
        self.guests
            .iter_mut()
            .flatten()
            .for_each(Guest::spare_while_loading);
        self.queue_requests(self.roster.tick, on);
        self.close_ticks(on);
        if self.roster.paused || self.outbox.unsettled() > 0 {
            self.order_own(u64::MAX, on);
        }
        if self.roster.paused {
            self.order_guests(u64::MAX, on);
            self.order_output(on);
        }
        self.close_frame(on);
        self.drop_stragglers(on);
        self.present();
    }

    pub(super) fn append(&mut self, entry: &Entry<'_>, on: On<'_, R>) {
        // An owner that has left still ends its last frame.
        if self.has_ended() && *entry != Entry::Idle {
            return;
        }
        if !self.write_entry(entry, on) && R::HYBRID && entry.is_action() {
            self.write_entry(&Entry::Refused, on);
        }
    }

    /// Says whether it was accepted.
    fn write_entry(&mut self, entry: &Entry<'_>, on: On<'_, R>) -> bool {
        let scratch = &mut [0; RECORD_BYTES];
        let record = entry.encode(scratch);
        ring::write(&mut self.log.ring, self.log.end, record);
        let (urgent, next) = (self.log.urgent, self.log.end + record.len() as u64);
        self.log.end = next;
        if entry.ends_frame() {
            self.log.truncate(next);
            self.log.urgent = if core::mem::take(&mut self.log.eventful) {
                next
            } else {
                urgent
            };
        } else {
            self.log.eventful |= !matches!(entry, Entry::Check(_));
        }
        let outcome = self.confirm_entry(entry, next, true, on);
        debug_assert!(
            outcome.is_ok(),
            "the owner orders only what the roster allows"
        );
        outcome == Ok(true)
    }

    pub(super) fn close_frame(&mut self, on: On<'_, R>) {
        if self.log.whole < self.log.end {
            self.append(&Entry::Idle, on);
        }
    }

    fn close_ticks(&mut self, on: On<'_, R>) {
        // After a hitch the room loses time rather than racing to make it up.
        self.pace
            .limit(self.roster.tick + u64::from(self.roster.tick_rate / 4).max(2));
        while !self.has_ended() {
            let stopped = self.stop.is_some_and(|stop| self.roster.tick >= stop);
            let paused = !core::mem::take(&mut self.wants_resume) && self.roster.paused || stopped;
            if paused != self.roster.paused {
                self.order_output(on);
                self.append(&Entry::Pause(paused), on);
                self.publish_hash(on);
            }
            if paused {
                self.pace.hold(self.roster.tick);
            }
            if self.roster.tick >= self.pace.due() {
                break;
            }
            self.publish_hash(on);
            self.order_own(self.roster.tick, on);
            self.order_guests(self.roster.tick, on);
            self.lead(on);
            self.append(&Entry::Tick, on);
            self.present();
        }
    }

    /// Whether actions must wait, because the slowest guest is far behind or the frame is long.
    /// Those who are loading hold nobody up.
    pub(super) fn is_congested(&self) -> bool {
        let seated = self
            .guests
            .iter()
            .flatten()
            .filter(|guest| guest.stage == Stage::Seated && !guest.is_loading());
        let slowest = seated
            .filter_map(Guest::delivered)
            .fold(self.log.whole, u64::min);
        self.log.end - slowest > self.log.half() / 2
    }

    fn is_due(&self, (tick, entry): &Request<'_>, due: u64) -> bool {
        let light = matches!(entry, Entry::Input { .. } | Entry::Leave { .. });
        let frame_has_room = self.log.end - self.log.whole < self.log.half() / 2;
        (*tick <= due || tick - due > FARTHEST) && frame_has_room && (light || !self.is_congested())
    }

    fn order_own(&mut self, due: u64, on: On<'_, R>) {
        let scratch = &mut [0; RECORD_BYTES];
        while let Some((request, _)) = self.outbox.read(0, scratch)
            && self.is_due(&request, due)
            && self
                .outbox
                .allowance
                .refill(self.now, self.config.request_rate)
        {
            let before = self.log.end;
            self.append(&request.1, on);
            self.outbox
                .allowance
                .spend(REQUEST_COST.max((self.log.end - before) as usize));
        }
    }

    fn order_guests(&mut self, due: u64, on: On<'_, R>) {
        let scratch = &mut [0; RECORD_BYTES];
        // The first to be heard changes with each tick, so that none always wins a race.
        let places = usize::from(self.config.capacity.peers);
        let first = (self.roster.tick % places as u64) as usize;
        for place in (first..places).chain(0..first) {
            while !self.has_ended()
                && let Some(entry) = self.take_request(place, due, scratch)
            {
                self.append(&entry, on);
                if let Entry::Leave { .. } = entry {
                    self.see_off(place, on);
                }
            }
        }
    }

    /// A guest that has quit is sent the stream up to the end of the frame that says so.
    fn see_off(&mut self, place: usize, on: On<'_, R>) {
        self.close_frame(on);
        if let Some(guest) = &mut self.guests[place] {
            (guest.stage, guest.peer) = (Stage::Leaving(self.log.end), None);
        }
    }

    /// A guest's next request, if it is due and within its rate.
    fn take_request<'s>(
        &mut self,
        place: usize,
        due: u64,
        scratch: &'s mut Scratch,
    ) -> Option<Entry<'s>> {
        let guest = self.guests[place]
            .as_ref()
            .filter(|it| it.stage == Stage::Seated && it.doomed.is_none())?;
        let held = guest.taken..guest.connection.inflows[SIDE]?.end();
        let inbox = &self.inboxes[self.inbox(place)];
        let request = ring::record(inbox, held, scratch)
            .transpose()?
            .and_then(|(body, next)| {
                let request: Request<'_> = decode(body)?;
                let rightful = request.1.sender() == guest.peer && self.roster.allows(&request.1);
                if rightful {
                    Ok((request, next))
                } else {
                    Err(Malformed)
                }
            });
        let is_due = request
            .as_ref()
            .is_ok_and(|(request, _)| self.is_due(request, due));
        let guest = self.guests[place].as_mut()?;
        let Ok(((_, entry), next)) = request else {
            guest.doomed = Some(Departure::Misbehaved);
            return None;
        };
        (is_due && guest.allowance.refill(self.now, self.config.request_rate)).then(|| {
            guest
                .allowance
                .spend(REQUEST_COST.max((next - guest.taken) as usize));
            guest.taken = next;
            entry
        })
    }

    pub(super) fn inbox(&self, place: usize) -> core::ops::Range<usize> {
        let len = self.config.capacity.queue_bytes as usize;
        place * len..(place + 1) * len
    }

    pub(super) fn doom(&mut self, peer: PeerId, why: Departure) {
        self.ousted = self.ousted.or((Some(peer) == self.me).then_some(why));
        doom_guest(&mut self.guests, peer, why);
    }

    /// Forgets the guests that are silent, and those that have heard that they are out.
    pub(super) fn see_guests_out(&mut self) {
        let last = self.has_ended().then_some(self.log.end);
        for place in self.guests.iter_mut() {
            place.take_if(|guest| {
                let until = match guest.stage {
                    Stage::Leaving(until) => Some(until),
                    _ => last,
                };
                let heard = |until| {
                    guest
                        .delivered()
                        .map_or(!guest.connection.is_signalling(), |it| it >= until)
                };
                let never_welcomed = last.is_some() && guest.connection.muted;
                never_welcomed
                    || until.is_some_and(heard)
                    || guest.connection.silence(self.now) > self.config.timeout
            });
        }
    }

    /// Orders the leaving of members that are doomed, or have no connection.
    fn dismiss(&mut self, on: On<'_, R>) {
        for place in 0..self.guests.len() {
            if let Some(Guest {
                peer: Some(peer),
                doomed: Some(why),
                ..
            }) = self.guests[place]
            {
                self.append(&Entry::Leave { peer, why }, on);
                if let Some(guest) = &mut self.guests[place] {
                    guest.refuse(Refusal::Dropped(why));
                }
            }
        }
        while let Some(peer) = self.absentee() {
            self.append(
                &Entry::Leave {
                    peer,
                    why: Departure::Absent,
                },
                on,
            );
        }
        if let (Some(peer), Some(why)) = (self.me, self.ousted.take()) {
            self.append(&Entry::Leave { peer, why }, on);
        }
    }

    fn absentee(&self) -> Option<PeerId> {
        let is_here = |peer| {
            Some(peer) == self.me || self.guests.iter().flatten().any(|it| it.peer == Some(peer))
        };
        self.roster
            .members()
            .map(|member| member.id)
            .find(|&peer| !is_here(peer))
    }

    /// This comes last, so that nothing is sent from a part of the log that has been overwritten.
    fn drop_stragglers(&mut self, on: On<'_, R>) {
        let oldest = self.log.oldest(self.log.end);
        for place in 0..self.guests.len() {
            if let Some(guest) = &mut self.guests[place]
                && guest
                    .delivered()
                    .is_some_and(|delivered| delivered < oldest)
            {
                if guest.is_loading()
                    && !guest.connection.is_signalling()
                    && guest.overtaken < MAX_OVERTAKEN
                {
                    (guest.connection.outflows[STREAM], guest.overtaken) =
                        (None, guest.overtaken + 1);
                    guest.connection.signal(Signal::Overtaken);
                    continue;
                }
                let (peer, why) = (guest.peer, Departure::TooSlow);
                guest.refuse(Refusal::Dropped(why));
                if let Some(peer) = peer {
                    self.append(&Entry::Leave { peer, why }, on);
                    self.close_frame(on);
                }
            }
        }
    }
}
