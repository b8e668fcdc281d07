//! A joiner that is turned away for its sizes makes itself anew with the room's, and calls again.

use core::mem::take;

use rubblestep_core::{Error, Limits};
use rubblestep_hal::Micros;

use super::{On, Role, Room};
use crate::net::{Address, Config, End, Event, Mismatch, Replica, Terms};
use crate::{World, game, hybrid};

const NO_WORLD: Limits = Limits::new(0, 0);

/// Makes a replica on those terms, with the old one's game.
type Remake<R> = fn(&mut R, &Terms, &Config) -> Result<R, Error>;
type Receive<R, A> = fn(&mut Room<'_, R, A>, Fitting<R, A>, Micros, A, &[u8], On<'_, R>);

pub struct Fitting<R: Replica, A> {
    /// A pointer, so that a program links this file only if it asks for it.
    pub receive: Receive<R, A>,
    remake: Remake<R>,
    most_bytes: u64,
}

impl<G: game::Game, A: Address> Room<'_, game::Play<'_, G>, A> {
    /// A peer that joins the room at `address`, and takes its world's limits and its capacity from
    /// there. Until it has heard them, its world has no room for anything.
    ///
    /// If its world and room would take over `most_bytes`, it ends with [`End::StateTooLarge`].
    pub fn joining(game: G, config: &Config, address: A, most_bytes: u64) -> Result<Self, Error> {
        let play = game::Play::owned(game, World::owned(&NO_WORLD)?, config.window)?;
        Self::fitting(play, config, address, most_bytes, |old, terms, config| {
            let world = World::owned(&terms.limits())?;
            game::Play::owned(take(&mut old.game), world, config.window)
        })
    }
}

impl<G: hybrid::Game + Default, A: Address> Room<'_, hybrid::Play<'_, G>, A> {
    /// As [`joining`](Self::joining), for a hybrid room. The sizes of the shared table are the room's too.
    pub fn joining_hybrid(
        game: G,
        options: &hybrid::Options,
        config: &Config,
        address: A,
        most_bytes: u64,
    ) -> Result<Self, Error> {
        let play = hybrid::Play::owned(game, World::owned(&NO_WORLD)?, options)?;
        Self::fitting(play, config, address, most_bytes, |old, terms, config| {
            let (world, mut options) = (World::owned(&terms.limits())?, old.options);
            [options.shared_entries, options.value_bytes] =
                terms.shared_table().unwrap_or_default();
            options.clients = config.guests() as u8;
            hybrid::Play::owned(take(old.game_mut()), world, &options)
        })
    }
}

impl<R: Replica, A: Address> Room<'_, R, A> {
    fn fitting(
        replica: R,
        config: &Config,
        address: A,
        most_bytes: u64,
        remake: Remake<R>,
    ) -> Result<Self, Error> {
        let mut room = Self::owned(replica, config)?;
        room.join(address);
        room.fitting = Some(Fitting {
            receive: |room, fitting, now, from, datagram, on| {
                room.receive_while_fitting(fitting, now, from, datagram, on)
            },
            remake,
            most_bytes,
        });
        Ok(room)
    }

    fn receive_while_fitting(
        &mut self,
        fitting: Fitting<R, A>,
        now: Micros,
        from: A,
        datagram: &[u8],
        on: On<'_, R>,
    ) {
        let mut offer = None;
        self.take_datagram(now, from, datagram, &mut |event| match event {
            Event::Ended(End::Differs(Mismatch::Limit(_) | Mismatch::Capacity(_), terms)) => {
                offer = Some(terms)
            }
            event => on(event),
        });
        let Some(terms) = offer else {
            self.fitting = Some(fitting);
            return;
        };
        if let Err(why) = self.fit(&fitting, &terms, from) {
            self.peer.timeline.end(why, on);
            self.role = Role::Ended(why);
        }
    }

    #[allow(clippy::result_large_err, reason = "it runs once in a join")]
    fn fit(&mut self, fitting: &Fitting<R, A>, terms: &Terms, owner: A) -> Result<(), End> {
        let why = |error| match error {
            Error::OutOfMemory(_) => End::StateTooLarge,
            _ => End::Malformed,
        };
        let limits = terms.limits();
        let mut config = self.peer.config.with_room_for(&limits);
        // The new room must not draw the nonces that this one has used.
        (config.capacity, config.entropy) = (terms.capacity(), self.peer.handshakes.nonces.draw());
        limits.check().and(config.check()).map_err(why)?;
        let bytes = (World::bytes(&limits) as u64).saturating_add(config.bytes() as u64);
        if bytes > fitting.most_bytes {
            return Err(End::StateTooLarge);
        }
        let replica = (fitting.remake)(self.state_mut(), terms, &config).map_err(why)?;
        let mut room = Self::owned(replica, &config).map_err(why)?;
        for (local, input) in (0..).zip(self.peer.timeline.requests.inputs()) {
            input.map(|bytes| room.peer.timeline.requests.set_input(local, bytes));
        }
        room.peer.transfer.level = self.peer.transfer.level;
        room.peer.timeline.focusing = self.peer.timeline.focusing.take();
        room.join(owner);
        *self = room;
        Ok(())
    }
}
