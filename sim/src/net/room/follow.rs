//! A follower's round: take in the stream, then run ahead of it.

use rubblestep_hal::Micros;

use super::fetch::Fetch;
use super::{On, Role, Room, pace};
use crate::net::ring::MAX_OFFSET;

use crate::net::transport::{
    Claim, Connection, Inflow, Knock, Outflow, Refusal, SIDE, STREAM, Signal, Transfer,
};
use crate::net::{Address, End, PeerId, Replica};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It has not been welcomed.
    Waiting,
    Loading(Fetch),
    /// Once it has applied the stream up to there, it knows which of its requests were ordered.
    CatchingUp(u64),
    /// It sends the requests from that offset of its outbox on.
    Ready(u64),
}

/// The connection to an owner or a successor.
pub struct Upstream<A> {
    pub address: A,
    pub connection: Connection,
    pub progress: Progress,
    /// It will be sent no more of the stream.
    pub overtaken: bool,
}

impl<A> Upstream<A> {
    pub fn is_ready(&self) -> bool {
        matches!(self.progress, Progress::Ready(_))
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    pub(super) fn call(&mut self, address: A, on: On<'_, R>) {
        self.rewind(on);
        self.forget_room(on);
        (self.outbox.quitting, self.ousted) = (None, None);
        self.guests.iter_mut().for_each(|guest| *guest = None);
        self.knock_at(address);
    }

    fn forget_room(&mut self, on: On<'_, R>) {
        self.outbox.lose_all(on);
        (self.me, self.sound, self.outbox.ordered) = (None, false, (0, 0));
        (self.watchdog, self.presented, self.output_waits) = Default::default();
    }

    /// It waits longer than the timeout, as a successor may be that late to miss the owner.
    pub(super) fn knock_at(&mut self, address: A) {
        self.hang_up();
        self.log.truncate(self.index());
        let deadline = self.now + Micros(self.config.timeout.0 * 3 / 2);
        (self.role, self.knock) = (
            Role::Following,
            Some(Knock::new(address, self.nonces.draw(), deadline)),
        );
    }

    pub(super) fn knock_again(&mut self) {
        if let Some(upstream) = &self.upstream {
            let round_trip = upstream.connection.slow_round_trip();
            self.knock_at(upstream.address);
            self.knock
                .iter_mut()
                .for_each(|knock| knock.expect(round_trip));
        }
    }

    pub(super) fn hang_up(&mut self) {
        if let (
            Some(Upstream {
                address,
                mut connection,
                ..
            }),
            None,
        ) = (self.upstream.take(), self.knock.take())
        {
            connection.outflows = [None, None];
            connection.hurry();
            self.parting = Some((address, connection));
        }
    }

    pub(super) fn claim(&self) -> Claim {
        Claim {
            players: self.config.players,
            can_own: self.config.can_own,
            member: self.me,
            lineage: self.roster.lineage,
            oldest: self.sound.then(|| self.log.oldest(self.index())),
            differs: self.watchdog.differs,
            base: self.base(),
        }
    }

    pub(super) fn follow(&mut self, on: On<'_, R>) {
        if let Some(knock) = &self.knock {
            match knock.wrong_key {
                _ if self.now < knock.deadline => {}
                // One such answer may be a damaged datagram.
                3.. if self.me.is_none() => self.end(End::WrongKey, on),
                _ => self.seek_successor(on),
            }
            return;
        }
        if let Err(why) = self.heed_signal(on).and_then(|()| self.fetch(on)) {
            return self.end(why, on);
        }
        let (shown, confirmed) = (self.tick(), self.roster.tick);
        self.take_stream(on);
        self.check_upstream(on);
        if self.upstream.as_ref().is_some_and(Upstream::is_ready) {
            self.align_clock(confirmed);
            // Inputs are for the tick that was on show, which a rewind has only undone for now.
            self.queue_requests(shown.max(self.tick()), on);
            if self.casebook.wants_start(self.roster.tick) {
                self.rewind(on);
                self.casebook
                    .note_start(&mut self.replica, self.roster.tick);
            }
            self.run_ahead(shown, on);
        }
    }

    fn heed_signal(&mut self, on: On<'_, R>) -> Result<(), End> {
        let held = self.log.oldest(self.index())..=self.index();
        let Some(upstream) = &mut self.upstream else {
            return Ok(());
        };
        let connection = &mut upstream.connection;
        match connection.take_signal() {
            None => {}
            Some(Signal::Refuse(Refusal::Full)) => return Err(End::Full),
            Some(Signal::Refuse(Refusal::StateTooLarge)) => return Err(End::StateTooLarge),
            Some(Signal::Refuse(Refusal::Dropped(why))) => return Err(End::Left(why)),
            Some(Signal::Overtaken) => upstream.overtaken = true,
            Some(_) if upstream.progress != Progress::Waiting => return Err(End::Malformed),
            Some(Signal::Pull(from)) if self.sound && held.contains(&from) => {
                connection.outflows[STREAM] = Some(Outflow::new(from));
            }
            Some(Signal::Welcome {
                peer,
                fresh,
                from,
                until,
                checkpoint,
            }) if from < MAX_OFFSET => {
                (connection.outflows[STREAM], connection.inflows[STREAM]) =
                    (None, Some(Inflow::new(from)));
                let continues = self.sound && !fresh && from == *held.end();
                let Some((at, transfer)) = checkpoint else {
                    upstream.progress = Progress::CatchingUp(until);
                    return continues.then_some(()).ok_or(End::Malformed);
                };
                if at < from || at - from > self.log.half() {
                    return Err(End::Malformed);
                } else if let Transfer::Whole(len) | Transfer::Level(len) = transfer {
                    if len as usize > self.checkpoint.bytes.len() {
                        return Err(End::StateTooLarge);
                    }
                    connection.inflows[SIDE] = Some(Inflow::new(0));
                }
                upstream.progress = Progress::Loading(Fetch {
                    peer,
                    at,
                    until,
                    transfer,
                    base: None,
                });
                if !continues {
                    self.rewind(on);
                    (self.sound, self.log.base) = (false, from);
                }
                if fresh {
                    self.forget_room(on);
                }
            }
            Some(_) => return Err(End::Malformed),
        }
        Ok(())
    }

    fn take_stream(&mut self, on: On<'_, R>) {
        if let Some(inflow) = self
            .upstream
            .as_ref()
            .and_then(|it| it.connection.inflows[STREAM])
            && self.sound
        {
            self.log.end = inflow.end();
            self.confirm_frames(on);
        }
    }

    fn check_upstream(&mut self, on: On<'_, R>) {
        let index = self.index();
        let Some(upstream) = &mut self.upstream else {
            return;
        };
        self.stats.round_trip = upstream.connection.round_trip();
        if self.sound && matches!(upstream.progress, Progress::CatchingUp(until) if index >= until)
        {
            upstream.progress = Progress::Ready(self.outbox.start);
            upstream.connection.outflows[SIDE] = Some(Outflow::new(0));
            self.passed = PeerId(0);
            self.pace.hold(self.roster.tick);
            if self.stats.join_bytes == 0 {
                self.stats.join_bytes = self.stats.bytes_up + self.stats.bytes_down;
            }
        }
        let silent = upstream.connection.silence(self.now) > self.config.timeout;
        let (progress, overtaken) = (upstream.progress, upstream.overtaken);
        let abdicated = upstream.is_ready() && self.roster.member(self.roster.owner).is_none();
        let fetch = self.fetching();
        let is_stuck = match progress {
            Progress::Waiting => false,

            Progress::Loading(fetch) => self.sound && index < fetch.at && overtaken,
            // It is not sound if a guess has outrun the journal.
            _ => !self.sound || overtaken || (self.watchdog.differs.is_some() && !abdicated),
        };
        if is_stuck {
            self.knock_again();
        } else if (silent || abdicated)
            && (!self.sound || fetch.is_some() || index >= self.log.whole)
        {
            self.seek_successor(on);
        } else if matches!(progress, Progress::Ready(_)) {
            self.count_repair_bytes();
        }
    }

    fn align_clock(&mut self, confirmed_before: u64) {
        let (tick, rate) = (self.roster.tick, self.roster.tick_rate);
        if let Some(upstream) = self
            .upstream
            .as_ref()
            .filter(|_| tick > confirmed_before && !self.roster.paused)
        {
            let round_trip = upstream.connection.slow_round_trip();
            let (input_delay, window) = self.timing();
            self.pace.steer(
                tick,
                pace::lead(round_trip, rate, input_delay, window),
                rate,
            );
        } else if self.roster.paused || !self.pace.is_aligned() {
            self.pace.hold(tick);
        }
    }
}
