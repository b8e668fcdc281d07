//! Two players for the rig. One shells the tower, lights a crate and drives off; the other wanders.

use rubblestep::net::PlayerId;
use rubblestep::{Error, Limits, Random, World};
use rubblestep_conformance::{Scene, Trial};

use crate::{Action, Input, Tool, Wreckers};

/// What `cargo rig run --game` plays.
pub const RIG: Scene = Scene::of::<Wreckers>();

const TORCH_TICK: u32 = 5;
const DRIVE_TICK: u32 = 200;

impl Trial for Wreckers {
    const LIMITS: Limits = crate::LIMITS;
    const TICKS: u32 = 420;

    fn start(world: &mut World<'_>) -> Result<Self, Error> {
        Self::start(world)
    }

    fn input(&self, player: PlayerId, random: &mut Random) -> Input {
        let (stick, look) = match (player.0, self.ticks) {
            (0, ..=TORCH_TICK) => ([0; 2], [6900, -3300]),
            (0, ..DRIVE_TICK) => ([0; 2], [random.range(500..=1900) as i16, -300]),
            (0, _) => ([100, 0], [0; 2]),
            _ => (
                [100, random.range(-100..=100) as i8],
                [self.ticks as i16 * 20, 0],
            ),
        };
        Input {
            stick,
            look,
            jump: player.0 == 1 && random.below(40) == 0,
        }
    }

    fn action(&self, _: &World<'_>, _: &mut Random) -> Option<Action> {
        match self.ticks {
            TORCH_TICK => Some(Action::Use(Tool::Torch)),
            DRIVE_TICK => Some(Action::Drive),
            ticks => (ticks % 32 == 20).then_some(Action::Use(Tool::Rocket)),
        }
    }
}
