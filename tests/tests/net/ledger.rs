//! A game in which every step, and its place in the order, leaves a trace.

use rubblestep::game::{Context, Game, Play};
use rubblestep::net::{PeerId, PlayerId};
use rubblestep::*;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub trace: u64,
    pub held: [u8; 32],
    pub notes: u32,
    pub claimed: Option<PeerId>,
    pub cubes: Vec<BodyId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Deed {
    /// Accepted if the number is not a multiple of five.
    Note(u64, Vec<u8>),
    /// Accepted once.
    Claim,
    Eject(PeerId),
    Cube(i32),
    Remove(BodyId),
    /// Replaces the world by a block of that side. Only the first kind is predicted.
    Level(bool, u16),
    /// A block of that side, whose colours do not compress.
    Rock(u16),
    Hole([i32; 3], i32),
    /// So many cubes, high up.
    Drop(i32),
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Claimed(PeerId),
    Pressed(PlayerId, u8),
}

impl Ledger {
    fn mix(&mut self, value: u64) {
        self.trace = (self.trace.rotate_left(5) ^ value).wrapping_mul(0x2545_F491_4F6C_DD1D);
    }
}

fn block(world: &mut World<'_>, side: u16, x: i32) -> Result<BodyId, Error> {
    let def = BodyDef::new(BodyKind::Static).at(Vec3::from_ints(x, 0, 0));
    world
        .edit()
        .spawn(&def, &Block::new([side; 3], MaterialId::new(0, 1)))
}

impl Game for Ledger {
    const NAME: &str = "ledger";
    const STATE_BYTES: u32 = 256;
    type Input = u8;
    type Action = Deed;
    type Event = News;

    fn tick(&mut self, context: &mut Context<Self>) {
        for (player, input) in context.inputs() {
            if std::mem::replace(&mut self.held[usize::from(player.0)], input) != input {
                context.emit(News::Pressed(player, input));
            }
            self.mix(input.into());
        }
        if context
            .world
            .bodies()
            .any(|body| body.kind() == BodyKind::Dynamic)
        {
            context.world.step();
        } else {
            self.mix(context.random().next_u64());
        }
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, deed: Deed) -> bool {
        match deed {
            Deed::Note(number, _) if number % 5 == 0 => {
                self.mix(number);
                return false;
            }
            Deed::Note(number, bytes) => {
                bytes
                    .into_iter()
                    .map(u64::from)
                    .chain([number])
                    .for_each(|it| self.mix(it));
                self.notes += 1;
            }
            Deed::Claim if self.claimed.is_some() => return false,
            Deed::Claim => {
                self.claimed = Some(from);
                context.emit(News::Claimed(from));
            }
            Deed::Eject(peer) => context.eject(peer),
            Deed::Cube(x) => {
                return block(context.world, 2, x)
                    .map(|id| self.cubes.push(id))
                    .is_ok();
            }
            Deed::Remove(body) => return context.world.edit().remove_body(body).is_ok(),
            Deed::Level(_, side) => {
                context.world.clear();
                return block(context.world, side, 0).is_ok();
            }
            Deed::Rock(side) => {
                let noise = |[x, y, z]: Voxel| {
                    1 + Random::new(u64::from(x + 64 * y) << 8 | u64::from(z)).below(255) as u8
                };
                let mut editor = context.world.edit();
                let rock = editor.spawn(
                    &BodyDef::new(BodyKind::Static),
                    &FromFn::new([side; 3], noise),
                );
                let floor = VoxelBox {
                    min: [0; 3],
                    max: [side, side, 1],
                };
                return rock.and_then(|rock| editor.add_anchor(rock, floor)).is_ok();
            }
            Deed::Hole([x, y, z], radius) => {
                return context
                    .world
                    .edit()
                    .hit(&Hit::sphere(Vec3::from_ints(x, y, z), Fx::from_int(radius)))
                    .is_ok();
            }
            Deed::Drop(count) => {
                for n in 0..count {
                    let def =
                        BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(100 + 10 * n, 0, 9000));
                    context
                        .world
                        .edit()
                        .spawn(&def, &Block::new([2; 3], MaterialId::new(0, 1)))
                        .unwrap();
                }
            }
        }
        true
    }

    fn predicts(&self, deed: &Deed) -> bool {
        !matches!(deed, Deed::Level(false, _) | Deed::Rock(_))
    }
}

/// Its journal is too small to undo a change of level.
pub fn play(window: u8) -> Play<'static, Ledger> {
    play_with(window, 8192)
}

pub fn play_with(window: u8, journal_bytes: u32) -> Play<'static, Ledger> {
    let mut limits = Limits::new(130, 8);
    limits.journal_bytes = journal_bytes;
    Play::owned(Ledger::default(), World::owned(&limits).unwrap(), window).unwrap()
}
