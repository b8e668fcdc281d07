//! The bots as the state of a room, in either mode.

use anyhow::Result;
use rubblestep::hybrid::{self, ClientPhysics};
use rubblestep::net::MAX_PEERS;
use rubblestep::recording::{Played, Witness};
use rubblestep::{World, game, script};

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

pub type Rollback<'a> = game::Play<'a, Bots>;
pub type Hybrid<'a> = hybrid::Play<'a, Bots>;

pub trait Seated<'a>: Played<'a, Input = u8, Action = script::Action, Event = ()> {
    const MODE: Mode;

    fn seat(bots: Bots, world: World<'a>, tuning: Tuning) -> Result<Self>;
    fn bots(&self) -> &Bots;
    fn plan(&self) -> Plan;
    fn world(&self) -> &World<'a>;
    fn world_mut(&mut self) -> &mut World<'a>;

    /// Gives a recording what the stream does not hold.
    fn watch<W>(_witness: &mut Witness<'a, Self, W>, _peer: &World<'_>) {}
}

impl<'a> Seated<'a> for Rollback<'a> {
    const MODE: Mode = Mode::Rollback;

    fn seat(bots: Bots, world: World<'a>, tuning: Tuning) -> Result<Self> {
        Ok(Self::owned(bots, world, tuning.window)?)
    }

    fn bots(&self) -> &Bots {
        self.game()
    }

    fn plan(&self) -> Plan {
        self.game().plan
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

    fn seat(bots: Bots, world: World<'a>, tuning: Tuning) -> Result<Self> {
        let mut options = hybrid::Options::new();
        options.clients = MAX_PEERS as u8;
        options.physics = if tuning.glide {
            ClientPhysics::Glide
        } else {
            ClientPhysics::BuiltIn
        };
        Ok(Self::owned(bots, world, &options)?)
    }

    fn bots(&self) -> &Bots {
        self.game()
    }

    fn watch<W>(witness: &mut Witness<'a, Self, W>, peer: &World<'_>) {
        witness.watch(peer);
    }

    fn plan(&self) -> Plan {
        self.shared().get(Plan::KEY).unwrap_or(self.game().plan)
    }

    fn world(&self) -> &World<'a> {
        self.world()
    }

    fn world_mut(&mut self) -> &mut World<'a> {
        self.world_mut()
    }
}
