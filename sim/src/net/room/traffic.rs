//! Datagrams in and out. Receiving only fills rings; all decisions wait for `advance`.

use rubblestep_hal::{Link, LinkError, Micros};

use super::checkpoint::Supply;
use super::follow::{Progress, Upstream};
use super::own::{Guest, Stage};
use super::{On, Role, Room};
use crate::net::transport::{
    Allowance, Claim, Greeting, Inflow, Knock, Pass, SIDE, Sink, Source, Transfer, Unreliable,
    Verdict,
};
use crate::net::{Address, End, Event, MAX_DATAGRAM, MIN_DATAGRAM, Mismatch, Replica};

/// A flood cannot keep one update going for longer than this many datagrams.
const DATAGRAMS_AT_ONCE: usize = 1024;

impl<R: Replica, A: Address> Room<'_, R, A> {
    /// Takes in what waits on `link`, runs the room up to `now`, and sends what is due. A link
    /// that cannot carry [`MIN_DATAGRAM`] bytes gives [`LinkError::TooLong`].
    pub fn update<L: Link<Address = A>>(
        &mut self,
        now: Micros,
        link: &mut L,
        mut on: impl FnMut(Event<'_, R::Event>),
    ) -> Result<(), LinkError<L::Error>> {
        let (buffer, most) = (
            &mut [0; MAX_DATAGRAM],
            link.max_datagram().min(MAX_DATAGRAM),
        );
        if most < MIN_DATAGRAM {
            return Err(LinkError::TooLong);
        }
        for _ in 0..DATAGRAMS_AT_ONCE {
            let Some((from, len)) = link.receive(buffer)? else {
                break;
            };
            self.take_datagram(now, from, &buffer[..len], &mut on);
        }
        self.take_turn(now, &mut on);
        while let Some((to, len)) = self.transmit(&mut buffer[..most]) {
            link.send(to, &buffer[..len])?;
        }
        Ok(())
    }

    /// Takes in one datagram, which may be anything.
    pub fn receive(
        &mut self,
        now: Micros,
        from: A,
        datagram: &[u8],
        mut on: impl FnMut(Event<'_, R::Event>),
    ) {
        self.take_datagram(now, from, datagram, &mut on);
    }

    fn take_datagram(&mut self, now: Micros, from: A, datagram: &[u8], on: On<'_, R>) {
        self.now = now;
        self.stats.bytes_down += datagram.len() as u64;
        let taken = match datagram {
            _ if datagram.len() > MAX_DATAGRAM => false,
            [0, ..] => {
                self.receive_upstream(from, datagram, on) || self.receive_guest(from, datagram, on)
            }
            _ => self.receive_greeting(from, datagram, on),
        };
        self.stats.dropped += u64::from(!taken);
        if !taken && datagram.first() == Some(&0) {
            self.watchdog.leave_out(datagram.len());
        }
    }

    fn receive_upstream(&mut self, from: A, datagram: &[u8], on: On<'_, R>) -> bool {
        let (index, owner, room) = (self.index(), self.roster.owner, self.fetch_room());
        let floor = if self.sound || self.fetching().is_none() {
            index
        } else {
            self.log.base
        };
        let Some(upstream) = self.upstream.as_mut().filter(|it| it.address == from) else {
            return false;
        };
        let sinks = [
            Sink {
                limit: floor + self.log.half(),
                ring: &mut self.log.ring,
            },
            Sink {
                limit: room.len() as u64,
                ring: &mut self.checkpoint.bytes[room],
            },
        ];
        let (ready, mut is_aside) = (upstream.is_ready(), false);
        let taken = upstream
            .connection
            .receive(self.now, datagram, sinks, &mut |message| match (
                message,
                self.replica.hosted(),
            ) {
                (Unreliable::User(bytes), _) if ready => on(Event::Unreliable(owner, bytes)),
                (Unreliable::Aside(bytes), Some(hosted)) if ready => hosted.read_aside(None, bytes),
                (Unreliable::Aside(_), _) => is_aside = true,
                _ => {}
            });
        if taken && is_aside {
            self.watchdog.leave_out(datagram.len());
        }
        self.knock.take_if(|_| taken);
        taken
    }

    fn receive_guest(&mut self, from: A, datagram: &[u8], on: On<'_, R>) -> bool {
        let Some(place) = self.place_of(from) else {
            return false;
        };
        let (index, inbox, sums) = (
            self.index(),
            self.inbox(place),
            self.checkpoint.sums_start(),
        );
        let Some(guest) = &mut self.guests[place] else {
            return false;
        };
        let stream = match guest.stage {
            Stage::Waiting { .. } => Sink {
                limit: index + self.log.half(),
                ring: &mut self.log.ring,
            },
            _ if guest.is_loading() && guest.supply.walking.is_some() => {
                let ring = &mut self.checkpoint.bytes[sums..];
                Sink {
                    limit: ring.len() as u64,
                    ring,
                }
            }
            _ => Sink::default(),
        };
        let requests = Sink {
            limit: guest.taken + inbox.len() as u64,
            ring: &mut self.inboxes[inbox],
        };
        let (peer, viewer) = (guest.peer, guest.viewer(place));
        guest.connection.receive(
            self.now,
            datagram,
            [stream, requests],
            &mut |message| match (message, peer, self.replica.hosted()) {
                (Unreliable::User(bytes), Some(peer), _) => on(Event::Unreliable(peer, bytes)),
                (Unreliable::Aside(bytes), _, Some(hosted)) if viewer.is_some() => {
                    hosted.read_aside(viewer, bytes)
                }
                _ => {}
            },
        )
    }

    fn place_of(&self, address: A) -> Option<usize> {
        self.guests
            .iter()
            .position(|guest| guest.as_ref().is_some_and(|it| it.address == address))
    }

    fn receive_greeting(&mut self, from: A, datagram: &[u8], on: On<'_, R>) -> bool {
        let Some((greeting, authentic)) = Greeting::read(&self.config.key, datagram) else {
            return false;
        };
        let open = matches!(self.role, Role::Owning | Role::Gathering(_));
        let owner = self
            .upstream
            .as_ref()
            .filter(|it| it.is_ready())
            .map(|it| it.address.pack());
        let (nonce, verdict) = match greeting {
            Greeting::Answer { nonce, verdict } => {
                return self.hear_answer(from, nonce, verdict, authentic, on);
            }
            Greeting::Hello { nonce, .. } if !authentic => {
                (nonce, open.then_some(Verdict::WrongKey))
            }
            Greeting::Hello { nonce, terms, .. }
                if open && self.terms.mismatch(&terms).is_some() =>
            {
                (nonce, Some(Verdict::Differs(self.terms)))
            }
            Greeting::Hello { nonce, .. } if open => (
                nonce,
                Some(Verdict::Come(self.door.pass(from.pack(), nonce))),
            ),
            Greeting::Hello {
                nonce,
                is_member: false,
                ..
            } => (nonce, owner.map(Verdict::Elsewhere)),
            Greeting::Hello { nonce, .. } if self.may_yet_own() => (nonce, Some(Verdict::Wait)),
            Greeting::Enter { nonce, pass, claim }
                if open && authentic && self.door.honours(from.pack(), nonce, pass) =>
            {
                let has_place = self.let_in(from, nonce, pass, claim);
                (nonce, (!has_place).then_some(Verdict::Full))
            }
            _ => return false,
        };
        if let Some(free) = self.answers.iter_mut().find(|answer| answer.is_none()) {
            *free = verdict.map(|verdict| (from, nonce, verdict));
        }
        authentic
    }

    /// Accepts a connection in place of any from that address, and says whether there was a place.
    fn let_in(&mut self, address: A, nonce: u64, pass: Pass, claim: Claim) -> bool {
        let places = &self.guests;
        let Some(place) = self
            .place_of(address)
            .or_else(|| places.iter().position(Option::is_none))
        else {
            return false;
        };
        let before = places[place].as_ref();
        // A pass that is older than the connection at its address is a straggler.
        if before.is_none_or(|it| it.serial <= pass.serial) {
            let mut connection = self.door.accept(&self.config.key, nonce, pass, self.now);
            connection.inflows[SIDE] = Some(Inflow::new(0));
            self.guests[place] = Some(Guest {
                address,
                connection,
                claim,
                serial: self.door.serial,
                peer: None,
                stage: Stage::Waiting { pulled: false },
                joined: 0,
                doomed: before
                    .and_then(|it| it.doomed)
                    .filter(|_| claim.member.is_some()),
                taken: 0,
                allowance: Allowance::default(),
                supply: Supply::default(),
                overtaken: before
                    .filter(|it| it.delivered().is_none() && claim.member.is_some())
                    .map_or(0, |it| it.overtaken),
            });
        }
        true
    }

    fn hear_answer(
        &mut self,
        from: A,
        nonce: u64,
        verdict: Verdict,
        authentic: bool,
        on: On<'_, R>,
    ) -> bool {
        let Some(knock) = self
            .knock
            .as_mut()
            .filter(|it| it.address == from && it.nonce == nonce)
        else {
            return false;
        };
        let hint = u8::from(matches!(verdict, Verdict::WrongKey));
        knock.wrong_key = if authentic {
            0
        } else {
            knock.wrong_key.saturating_add(hint)
        };
        match verdict {
            _ if !authentic => {}
            // This key is the right one, so the hello was damaged on its way.
            Verdict::WrongKey => {}
            Verdict::Wait => knock.deadline = knock.deadline.max(self.now + self.config.timeout),
            Verdict::Come(pass) => {
                if let Some(connection) = knock.take_pass(&self.config.key, pass, self.now) {
                    knock.deadline = knock.deadline.max(self.now + self.config.timeout);
                    self.upstream = Some(Upstream {
                        address: from,
                        connection,
                        progress: Progress::Waiting,
                        overtaken: false,
                    });
                }
            }
            Verdict::Elsewhere(owner) => {
                *knock = Knock::new(A::unpack(owner), self.nonces.draw(), knock.deadline);
                self.upstream = None;
            }
            Verdict::Full => self.end(End::Full, on),
            Verdict::Differs(terms) => {
                self.end(
                    End::Differs(
                        self.terms.mismatch(&terms).unwrap_or(Mismatch::Format),
                        terms,
                    ),
                    on,
                );
            }
        }
        authentic
    }

    /// Writes the next datagram that is due, and gives its address and length. Call it after
    /// [`advance`](Self::advance) until it gives `None`, as it always does for a `buffer` shorter
    /// than [`MIN_DATAGRAM`].
    pub fn transmit(&mut self, buffer: &mut [u8]) -> Option<(A, usize)> {
        let len = Some(buffer.len().min(MAX_DATAGRAM)).filter(|&len| len >= MIN_DATAGRAM)?;
        let buffer = &mut buffer[..len];
        self.messages.datagram = len;
        let sent = self
            .transmit_greeting(buffer)
            .or_else(|| self.transmit_packet(buffer))
            .or_else(|| self.transmit_message(buffer))
            .or_else(|| self.transmit_aside(buffer))?;
        self.stats.bytes_up += sent.1 as u64;
        Some(sent)
    }

    fn transmit_greeting(&mut self, buffer: &mut [u8]) -> Option<(A, usize)> {
        let claim = self.claim();
        let (to, greeting) = match self.answers.iter_mut().find_map(Option::take) {
            Some((to, nonce, verdict)) => (to, Greeting::Answer { nonce, verdict }),
            None => {
                let knock = self.knock.as_mut()?;
                (knock.address, knock.poll(self.now, self.terms, claim)?)
            }
        };
        Some((to, greeting.write(&self.config.key, buffer)?))
    }

    fn transmit_packet(&mut self, buffer: &mut [u8]) -> Option<(A, usize)> {
        let (now, budget) = (self.now, (self.config.send_rate, self.config.timeout));
        let stream = Source {
            ring: &self.log.ring,
            shift: 0,
            end: self.log.whole,
            urgent: self.log.urgent,
        };
        if let Some((to, mut connection)) = self.parting.take()
            && let Some(len) = connection.transmit(now, budget, &[Source::default(); 2], buffer)
        {
            return Some((to, len));
        }
        if let Some(upstream) = self.upstream.as_mut().filter(|_| self.knock.is_none()) {
            let shift = match upstream.progress {
                Progress::Ready(shift) => shift,
                _ => self.outbox.end,
            };
            let end = self.outbox.end - shift;
            let requests = Source {
                ring: &self.outbox.ring,
                shift,
                end,
                urgent: end,
            };
            let first = match upstream.progress {
                Progress::Loading(fetch) if fetch.transfer == Transfer::Walk => {
                    let sums = &self.checkpoint.bytes[self.checkpoint.sums_start()..];
                    Source::of(&sums[..self.checkpoint.walk.sums().end])
                }
                _ => stream,
            };
            let len = upstream
                .connection
                .transmit(now, budget, &[first, requests], buffer)?;
            return Some((upstream.address, len));
        }
        let mut guests = self.guests.iter_mut().flatten();
        guests.find_map(|guest| {
            let sources = [
                stream,
                Source::of(&self.checkpoint.bytes[guest.supply.bytes.clone()]),
            ];
            Some((
                guest.address,
                guest.connection.transmit(now, budget, &sources, buffer)?,
            ))
        })
    }
}
