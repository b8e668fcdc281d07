//! Players shoot pillars down, for a prize that grows with every tick.
//!
//! `cargo rig run --game targets/example-game`

#![no_std]

use rubblestep::game::{Context, Game};
use rubblestep::net::{PeerId, PlayerId};
use rubblestep::{
    Blast, Block, BodyDef, BodyKind, Error, Fx, Limits, MaterialId, Random, Vec3, VoxelBox, World,
};
use rubblestep_conformance::{Scene, Trial};
use serde::{Deserialize, Serialize};

const PILLARS: u8 = 3;
const SPACING: i32 = 16;
const HEIGHT: u8 = 16;
const RELOAD_TICKS: u64 = 45;
const STONE: MaterialId = MaterialId::new(0, 1);
const MOST_PRIZE: u32 = 1_000_000_000;

/// The whole state beside the world.
#[derive(Default, Serialize, Deserialize)]
pub struct Quarry {
    /// One for each seat.
    pub gunners: [Gunner; 4],
    prize: u32,
}

/// One player.
#[derive(Default, Serialize, Deserialize)]
pub struct Gunner {
    /// The voxels that its shots have cut out.
    pub score: u64,
    loaded_at: u64,
}

/// Where a player points its gun.
#[derive(Serialize, Deserialize)]
pub struct Aim {
    pillar: u8,
    height: u8,
}

/// Drops a crate in front of that pillar.
#[derive(Serialize, Deserialize)]
pub struct DropCrate(u8);

impl Game for Quarry {
    const NAME: &str = "quarry";
    const STATE_BYTES: u32 = 128;
    type Input = Option<Aim>;
    type Action = DropCrate;
    /// Who fired.
    type Event = PlayerId;

    fn tick(&mut self, context: &mut Context<Self>) {
        context.world.step();
        // The product passes 32 bits, so `usize` would not do.
        let grown = u64::from(self.prize) * 1001 / 1000;
        self.prize = (grown as u32).min(MOST_PRIZE);
        for (player, aim) in context.inputs() {
            if let (Some(gunner), Some(aim)) = (self.gunners.get_mut(usize::from(player.0)), aim)
                && context.tick() >= gunner.loaded_at
                && let Some(removed) = shoot(context.world, &aim)
            {
                gunner.score += removed;
                gunner.loaded_at = context.tick() + RELOAD_TICKS;
                context.emit(player);
            }
        }
    }

    fn act(
        &mut self,
        context: &mut Context<Self>,
        _: PeerId,
        DropCrate(pillar): DropCrate,
    ) -> bool {
        let place = foot(pillar % PILLARS) + Vec3::from_ints(0, -8, 12);
        let def = BodyDef::new(BodyKind::Dynamic).at(place);
        let mut editor = context.world.edit();
        editor.spawn(&def, &Block::new([3; 3], STONE)).is_ok()
    }
}

fn foot(pillar: u8) -> Vec3 {
    Vec3::from_ints(i32::from(pillar) * SPACING, 0, 0)
}

/// Gives how many voxels the shell cut out.
fn shoot(world: &mut World<'_>, aim: &Aim) -> Option<u64> {
    let point = foot(aim.pillar) + Vec3::from_ints(1, 0, aim.height.into());
    let report = world.blast(&Blast::new(point, Fx::from_int(4)), |_| ());
    Some(report.ok()?.removed)
}

impl Trial for Quarry {
    const LIMITS: Limits = {
        let mut limits = Limits::new(24, 9);
        (limits.mixed_bricks, limits.materials, limits.joints) = (0, 1, 0);
        (limits.pairs, limits.contacts, limits.contact_events) = (24, 16, 8);
        (limits.events, limits.stream_bytes) = (0, 0);
        limits.journal_bytes = 16 * 1024;
        limits
    };
    const TICKS: u32 = 180;

    fn start(world: &mut World<'_>) -> Result<Self, Error> {
        let base = VoxelBox {
            min: [0; 3],
            max: [3, 3, 1],
        };
        for pillar in 0..PILLARS {
            let def = BodyDef::new(BodyKind::Static).at(foot(pillar));
            let block = Block::new([3, 3, HEIGHT.into()], STONE);
            let body = world.edit().spawn(&def, &block)?;
            world.edit().add_anchor(body, base)?;
        }
        Ok(Self {
            prize: 4_000_000,
            ..Self::default()
        })
    }

    fn input(&self, _: PlayerId, random: &mut Random) -> Option<Aim> {
        (random.below(8) == 0).then(|| Aim {
            pillar: random.below(PILLARS.into()) as u8,
            height: 5 + random.below(4) as u8,
        })
    }

    fn action(&self, _: &World<'_>, random: &mut Random) -> Option<DropCrate> {
        (random.below(60) == 0).then(|| DropCrate(random.below(PILLARS.into()) as u8))
    }
}

/// What `cargo rig run --game` plays.
pub const RIG: Scene = Scene::of::<Quarry>();
