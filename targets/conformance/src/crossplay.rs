//! One side of a game between a desktop host and a board, over a serial link.
//!
//! The two take turns, and each turn is one tick of a virtual clock. So the game comes out the same
//! however slowly either side runs. An empty datagram ends a turn.

use core::mem::MaybeUninit;

use rubblestep::game::Play;
use rubblestep::hal::{Link, Micros};
use rubblestep::net::{Capacity, Config, Guest, Key, MIN_DATAGRAM, Room};
use rubblestep::{Error, Random, World};
use serde::{Deserialize, Serialize};

use crate::Trial;
use crate::observe::reason;
use crate::place::apart;

/// The longest datagram on the link.
pub const DATAGRAM_BYTES: usize = MIN_DATAGRAM;
/// The places for guests that the host needs. The board needs none.
pub const PEERS: usize = 2;
/// Turns after the last tick, in which what is on its way arrives.
const TURNS_TO_SETTLE: u32 = 30;
const BROKEN: &str = "the link failed";

/// Which of the two this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It owns the room, and has the first turn.
    Host,
    /// It joins.
    Board,
}

impl Role {
    const fn config(self) -> Config {
        let mut config = Config::new(Key::new(*b"cross-play, open"), self as u64);
        (config.capacity, config.snapshot_bytes) = (Capacity::new(PEERS as u8, 64), 4096);
        config.capacity.log_bytes = 8192;
        // With no input delay, the board runs ahead of the host and has to roll back.
        (config.input_delay, config.window) = (0, 4);
        config.can_own = matches!(self, Self::Host);
        config
    }

    /// The memory that [`Side::new`] needs.
    pub const fn bytes<G: Trial>(self) -> usize {
        let config = self.config();
        World::bytes(&G::LIMITS) + Play::<G>::bytes(config.window) + config.bytes()
    }
}

/// Where a side ended. The board sends its own as its last datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    /// The hash of the whole state.
    pub hash: u64,
    /// The ticks in it, if they are all confirmed.
    pub tick: Option<u64>,
    /// The seats of its players, a bit each.
    pub seats: u32,
    /// How often it went back.
    pub rollbacks: u64,
    /// Its peak use of the stack, if it can tell.
    pub stack: Option<u32>,
}

impl Ending {
    /// Sends it.
    pub fn send(&self, link: &mut impl Link<Address = ()>) -> Result<(), &'static str> {
        let buffer = &mut [0; 64];
        let bytes = postcard::to_slice(self, buffer).map_err(|_| "the ending is too long")?;
        link.send((), bytes).map_err(|_| BROKEN)
    }

    /// Waits for the other side's.
    pub fn receive(link: &mut impl Link<Address = ()>) -> Result<Self, &'static str> {
        postcard::from_bytes(wait_for(link, &mut [0; 64])?).map_err(|_| "its ending is damaged")
    }
}

/// Where a side keeps its room. On a board it should be a `static`: a room is large, and each move
/// of it leaves a copy on the stack.
pub type Place<'a, G> = MaybeUninit<Result<Room<'a, Play<'a, G>, ()>, Error>>;

/// A room and the bot that plays in it.
pub struct Side<'a, G: Trial> {
    room: &'a mut Room<'a, Play<'a, G>, ()>,
    role: Role,
    random: Random,
    turns: u32,
}

impl<'a, G: Trial> Side<'a, G> {
    /// Only the host builds the level: the board is sent it.
    #[inline(never)]
    pub fn new(
        role: Role,
        place: &'a mut Place<'a, G>,
        mut memory: &'a mut [u8],
        guests: &'a mut [Option<Guest<()>>],
    ) -> Result<Self, &'static str> {
        let config = role.config();
        let mut take = |bytes| memory.split_off_mut(..bytes).ok_or("too little memory");
        let mut world = World::new(&G::LIMITS, take(World::bytes(&G::LIMITS))?).map_err(reason)?;
        let game = match role {
            Role::Host => G::start(&mut world).map_err(reason)?,
            Role::Board => G::default(),
        };
        let marks = take(Play::<G>::bytes(config.window))?;
        let play = Play::new(game, world, config.window, marks).map_err(reason)?;
        let memory = take(config.bytes())?;
        let room = match role {
            Role::Host => place.write(Room::new(play, &config, memory, guests)),
            Role::Board => place.write(Room::follower(play, &config, memory)),
        };
        let room = room.as_mut().map_err(|error| reason(*error))?;
        match role {
            Role::Host => room.host().map_err(|_| "it cannot host")?,
            Role::Board => room.join(()),
        }
        room.pause_at(G::TICKS.into());
        Ok(Self {
            room,
            role,
            random: Random::new(role as u64),
            turns: 0,
        })
    }

    /// The game and its world.
    pub fn state(&self) -> &Play<'a, G> {
        self.room.state()
    }

    /// Takes the next turn, and says whether there is another.
    pub fn take_turn(&mut self, link: &mut impl Link<Address = ()>) -> Result<bool, &'static str> {
        let rate = self.role.config().tick_rate;
        let now = Micros(u64::from(self.turns) * Micros::SECOND.0 / u64::from(rate));
        let buffer = &mut [0; DATAGRAM_BYTES];
        if self.role == Role::Board {
            self.listen(now, link, buffer)?;
        }
        if self.turns < G::TICKS {
            self.press();
        }
        apart(|| self.room.advance(now, |_| ()));
        while let Some(((), len)) = self.room.transmit(buffer) {
            link.send((), &buffer[..len]).map_err(|_| BROKEN)?;
        }
        link.send((), &[]).map_err(|_| BROKEN)?;
        if self.role == Role::Host {
            self.listen(now, link, buffer)?;
        }
        self.turns += 1;
        Ok(self.turns < G::TICKS + TURNS_TO_SETTLE)
    }

    /// Where it stands, with no figure for the stack.
    pub fn ending(&mut self) -> Ending {
        let room = &mut self.room;
        Ending {
            hash: room.state_mut().state_hash(),
            tick: room.is_confirmed().then(|| room.tick()),
            seats: room.players().0,
            rollbacks: room.stats().rollbacks,
            stack: None,
        }
    }

    fn listen(
        &mut self,
        now: Micros,
        link: &mut impl Link<Address = ()>,
        buffer: &mut [u8],
    ) -> Result<(), &'static str> {
        while let datagram @ [_, ..] = wait_for(link, buffer)? {
            self.room.receive(now, (), datagram, |_| ());
        }
        Ok(())
    }

    /// Until it is in the room it has no player, and nothing is sent.
    fn press(&mut self) {
        let Some(player) = self.room.players().iter().next() else {
            return;
        };
        let play = self.room.state();
        let input = play.game().input(player, &mut self.random);
        let action = play.game().action(play.world(), &mut self.random);
        self.room.input(0, &input).ok();
        if let Some(action) = action {
            self.room.act(&action).ok();
        }
    }
}

fn wait_for<'b>(
    link: &mut impl Link<Address = ()>,
    buffer: &'b mut [u8],
) -> Result<&'b [u8], &'static str> {
    loop {
        if let Some(((), len)) = link.receive(buffer).map_err(|_| BROKEN)? {
            return Ok(&buffer[..len]);
        }
    }
}
