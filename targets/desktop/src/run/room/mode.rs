//! The bots as the state of a room, in either mode.

use anyhow::Result;
use rubblestep::hybrid::{self, ClientPhysics};
use rubblestep::net::{Address, Certainty, Event, MAX_PEERS, Room};
use rubblestep::recording::{Played, Witness};
use rubblestep::{World, game, script};
use rubblestep_mods::{Courier, Draw, Modded, Notice, limits};

use super::bots::{Bots, Plan};
use super::seat::Tuning;

/// How the peers keep in step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Every peer simulates everything, and rewinds when it has predicted wrongly
    Rollback,
    /// The owner alone plays; structure is exact everywhere, and poses follow within a budget
    Hybrid,
}

pub type Rollback<'a> = game::Play<'a, Modded<Bots>>;
pub type Hybrid<'a> = hybrid::Play<'a, Modded<Bots>>;

pub trait Seated<'a>: Played<'a, Input = u8, Action = script::Action> {
    const MODE: Mode;

    fn seat(bots: Modded<Bots>, world: World<'a>, tuning: Tuning) -> Result<Self>;
    fn modded(&self) -> &Modded<Bots>;
    fn plan(&self) -> Plan;
    fn world(&self) -> &World<'a>;
    fn world_mut(&mut self) -> &mut World<'a>;

    /// The mod's confirmed notice that `event` holds, if any.
    fn notice_in<'e>(
        event: &'e Event<'_, Self::Event>,
        courier: &mut Courier,
    ) -> Option<&'e Notice>;
    fn screen(&self, courier: &Courier, number: usize) -> Vec<Draw>;

    fn bots(&self) -> &Bots {
        &self.modded().game
    }

    /// Sends what the mod has for other peers, and gives the notices that came by other means.
    fn serve<A: Address>(_room: &mut Room<'a, Self, A>, _courier: &mut Courier) -> Vec<Notice> {
        Vec::new()
    }

    /// Bounds what the peer predicts, if it rewinds.
    fn focus<A: Address>(_room: &mut Room<'a, Self, A>, _focus: game::Focus) {}

    /// Gives a recording what the stream does not hold.
    fn watch<W>(_witness: &mut Witness<'a, Self, W>, _peer: &World<'_>) {}
}

impl<'a> Seated<'a> for Rollback<'a> {
    const MODE: Mode = Mode::Rollback;

    fn seat(bots: Modded<Bots>, world: World<'a>, tuning: Tuning) -> Result<Self> {
        Ok(Self::owned(bots, world, tuning.window)?)
    }

    fn notice_in<'e>(event: &'e Event<'_, Self::Event>, _: &mut Courier) -> Option<&'e Notice> {
        match event {
            Event::Game(rubblestep_mods::Event::Mod(notice), Certainty::Confirmed { .. }) => {
                Some(notice)
            }
            _ => None,
        }
    }

    fn focus<A: Address>(room: &mut Room<'a, Self, A>, focus: game::Focus) {
        room.set_focus(Some(focus));
    }

    fn screen(&self, _: &Courier, number: usize) -> Vec<Draw> {
        self.game().screen(number).into()
    }

    fn modded(&self) -> &Modded<Bots> {
        self.game()
    }

    fn plan(&self) -> Plan {
        self.bots().plan
    }

    fn world(&self) -> &World<'a> {
        self.world()
    }

    fn world_mut(&mut self) -> &mut World<'a> {
        self.world_mut()
    }
}

impl<'a> Seated<'a> for Hybrid<'a> {
    const MODE: Mode = Mode::Hybrid;

    fn seat(bots: Modded<Bots>, world: World<'a>, tuning: Tuning) -> Result<Self> {
        let mut options = hybrid::Options::new();
        options.clients = MAX_PEERS as u8;
        options.physics = if tuning.glide {
            ClientPhysics::Glide
        } else {
            ClientPhysics::BuiltIn
        };
        Ok(Self::owned(bots, world, &limits::for_hybrid(options))?)
    }

    fn notice_in<'e>(event: &'e Event<'_, ()>, courier: &mut Courier) -> Option<&'e Notice> {
        courier.receive(event);
        None
    }

    fn screen(&self, courier: &Courier, number: usize) -> Vec<Draw> {
        courier.screen(number)
    }

    fn serve<A: Address>(room: &mut Room<'a, Self, A>, courier: &mut Courier) -> Vec<Notice> {
        courier.send(room);
        room.state_mut().game_mut().take_notices().collect()
    }

    fn modded(&self) -> &Modded<Bots> {
        self.game()
    }

    fn watch<W>(witness: &mut Witness<'a, Self, W>, peer: &World<'_>) {
        witness.watch(peer);
    }

    fn plan(&self) -> Plan {
        self.shared().get(Plan::KEY).unwrap_or(self.bots().plan)
    }

    fn world(&self) -> &World<'a> {
        self.world()
    }

    fn world_mut(&mut self) -> &mut World<'a> {
        self.world_mut()
    }
}
