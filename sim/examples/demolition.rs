//! Three players walk along a wall and shoot it down, over a bad network.
//!
//! `cargo run -p rubblestep --features std --example demolition`

use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::net::{Config, Event, Key, PeerId, PlayerId, Room, Simulator, Wires};
use rubblestep::*;
use serde::{Deserialize, Serialize};

const LEFT: u8 = 1;
const RIGHT: u8 = 2;
const FIRE: u8 = 4;
const RELOAD_TICKS: u64 = 30;

/// Each player's character, and the tick from which it can fire again.
#[derive(Default, Serialize, Deserialize)]
struct Demolition([Option<(Character, u64)>; 16]);

impl Game for Demolition {
    const NAME: &str = "demolition";
    type Input = u8;
    type Action = ();
    /// Who hit something.
    type Event = PlayerId;

    fn joined(&mut self, _: &mut Context<Self>, PlayerId(seat): PlayerId) {
        if let Some(player) = self.0.get_mut(usize::from(seat)) {
            *player = Some((
                Character::new(Vec3::from_ints(12 + 20 * i32::from(seat), -30, 1)),
                0,
            ));
        }
    }

    fn tick(&mut self, context: &mut Context<Self>) {
        context.world.step();
        for (player, buttons) in context.inputs() {
            let Some(Some((character, loaded))) = self.0.get_mut(usize::from(player.0)) else {
                continue;
            };
            let way = i32::from(buttons & RIGHT != 0) - i32::from(buttons & LEFT != 0);
            context
                .world
                .move_character(character, Vec3::from_ints(20 * way, 0, 0))
                .ok();
            if buttons & FIRE != 0 && context.tick() >= *loaded {
                *loaded = context.tick() + RELOAD_TICKS;
                let gun = character.position + Vec3::from_ints(0, 0, 10);
                if let Some(hit) = context.world.cast_ray(gun, Vec3::Y, Fx::from_int(200)) {
                    context
                        .world
                        .blast(&Blast::new(hit.point, Fx::from_int(5)), |_| ())
                        .ok();
                    context.emit(player);
                }
            }
        }
    }

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, (): ()) -> bool {
        false
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let wires = &mut Wires::new(64);
    let mut simulator = Simulator::new(1, wires);
    simulator.network.faults.delay = Micros::from_millis(40);
    simulator.network.faults.loss = Chance::percent(5);
    for node in 0..3 {
        let config = Config::new(Key::from_text("an example"), node.into());
        let mut world = World::owned(&Limits::new(512, 64))?;
        // Only the host needs the level: the others are sent it.
        if node == 0 {
            let wall = Block::new([64, 4, 24], MaterialId::new(0, 1));
            let wall = world.edit().spawn(&BodyDef::new(BodyKind::Static), &wall)?;
            world.edit().add_anchor(
                wall,
                VoxelBox {
                    min: [0; 3],
                    max: [64, 4, 1],
                },
            )?;
        }
        let play = Play::owned(Demolition::default(), world, config.window)?;
        let room = simulator.insert(Node(node), Room::owned(play, &config)?);
        if node == 0 {
            room.host()?
        } else {
            room.join(Node(0))
        }
        room.pause_at(600);
    }

    let mut dice = Random::new(1);
    for frame in 0..750 {
        for (_, room) in simulator.peers() {
            if frame < 600 && dice.below(15) == 0 {
                room.input(0, &(dice.below(8) as u8))?;
            }
        }
        simulator.step(Micros::from_millis(16), |node, event| match event {
            Event::Game(player, certainty) if node.0 == 1 && certainty.is_new() => {
                println!("Boom, by player {}", player.0)
            }
            _ => {}
        });
    }

    let mut hashes = Vec::new();
    for (node, room) in simulator.peers() {
        let (hash, removed) = (
            room.state_mut().state_hash(),
            room.state().world().totals().removed,
        );
        println!(
            "peer {}: {removed} voxels removed, {} rollbacks, hash {hash:016x}",
            node.0,
            room.stats().rollbacks
        );
        hashes.push(hash);
        assert!(removed > 0 && hash == hashes[0]);
    }
    Ok(())
}

#[test]
fn all_peers_agree_on_the_rubble() {
    main().unwrap();
}
