//! The parts of a round that only a hybrid room has.

use super::own::{Guest, Stage, doom_guest};
use super::{On, Role, Room};
use crate::net::entry::{Entry, PIECE_BYTES};
use crate::net::transport::UNRELIABLE_OVERHEAD;
use crate::net::{Address, Departure, MAX_DATAGRAM, MAX_WINDOW, Replica, Viewer};

/// Messages aside fill this much of the send rate, in hundredths. The rest is for bursts in the
/// stream, and for datagrams that jitter brings together.
const ASIDE_SHARE: u32 = 85;

impl<A> Guest<A> {
    /// How the state knows it, once it has caught up.
    pub(super) fn viewer(&self, place: usize) -> Option<Viewer> {
        let caught_up =
            self.stage == Stage::Seated && !self.is_loading() && self.delivered()? >= self.joined;
        let peer = self
            .peer
            .filter(|_| caught_up && !self.connection.is_signalling())?;
        Some(Viewer {
            place,
            serial: self.serial,
            peer,
        })
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    pub(super) fn seat_replica(&mut self) {
        if let Some(hosted) = self.replica.hosted() {
            hosted.seat(self.me, self.role == Role::Owning);
        }
    }

    pub(super) fn lead(&mut self, on: On<'_, R>) {
        if let Some(hosted) = self.replica.hosted() {
            hosted.lead(&mut |peer| {
                self.ousted = self
                    .ousted
                    .or((Some(peer) == self.me).then_some(Departure::Ejected));
                doom_guest(&mut self.guests, peer, Departure::Ejected);
            });
            self.order_output(on);
        }
    }

    /// Orders as much of the state's output as the rate allows, and says whether that was all.
    pub(super) fn order_output(&mut self, on: On<'_, R>) -> bool {
        let buffer = &mut [0; PIECE_BYTES];
        self.output_waits = R::HYBRID;
        while self.output_waits
            && !self.has_ended()
            && !self.is_congested()
            && self
                .output_allowance
                .refill(self.now, self.config.request_rate)
        {
            let len = self
                .replica
                .hosted()
                .map_or(0, |hosted| hosted.take_output(buffer));
            self.output_waits = len > 0;
            if self.output_waits {
                self.append(&Entry::Output(&buffer[..len]), on);
                self.output_allowance.spend(len);
            }
        }
        !self.output_waits
    }

    /// Plays the client's part up to the clock, or on the owner up to the stream.
    pub(super) fn present(&mut self) {
        let (players, confirmed) = (self.players(), self.roster.tick);
        let Some(hosted) = self.replica.hosted() else {
            return;
        };
        for (player, held) in players.iter().zip(self.outbox.inputs.iter()) {
            held.iter()
                .for_each(|it| hosted.hold(player, &it.bytes[..it.len.into()]));
        }
        let wanted = match self.role {
            Role::Following if !self.roster.paused => {
                self.pace.due().min(self.stop.unwrap_or(u64::MAX))
            }
            _ => confirmed,
        };
        let reach = wanted.min(confirmed + MAX_WINDOW as u64);
        // After a hitch it skips ahead rather than racing to make the time up.
        self.presented = self
            .presented
            .max(reach.saturating_sub(u64::from(self.roster.tick_rate / 4).max(2)));
        while self.presented < reach {
            self.presented += 1;
            hosted.present(Some(self.presented));
        }
        if self.roster.paused {
            self.presented = confirmed;
            hosted.present(None);
        }
        self.stats.stalled_ticks += self.pace.count_stalls(self.presented, wanted);
    }

    pub(super) fn transmit_aside(&mut self, buffer: &mut [u8]) -> Option<(A, usize)> {
        let (hosted, now, rate) = (self.replica.hosted()?, self.now, self.config.send_rate);
        let (message, timeout) = (&mut [0; MAX_DATAGRAM], self.config.timeout);
        let upstream = self.upstream.iter_mut().filter(|it| it.is_ready());
        let upstream = upstream.map(|it| (it.address, None, &mut it.connection));
        let guests = self
            .guests
            .iter_mut()
            .enumerate()
            .filter(|_| self.role == Role::Owning);
        let guests = guests.filter_map(|(place, guest)| {
            let guest = guest.as_mut()?;
            Some((
                guest.address,
                Some(guest.viewer(place)?),
                &mut guest.connection,
            ))
        });
        upstream
            .chain(guests)
            .find_map(|(address, viewer, connection)| {
                let room = connection.longest_packet((rate, timeout)).min(buffer.len())
                    - UNRELIABLE_OVERHEAD;
                let len = connection
                    .has_spare(now, rate, ASIDE_SHARE)
                    .then(|| hosted.write_aside(now, viewer, &mut message[..room]));
                Some((
                    address,
                    connection.transmit_aside(&message[..len.filter(|&len| len > 0)?], buffer),
                ))
            })
    }
}
