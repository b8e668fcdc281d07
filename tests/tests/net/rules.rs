//! Recordings of a room of each mode, under each released version of the rules. Under their own they
//! must simulate to the same hashes. Under any they must play whole from their effects.
//!
//! The game here is part of those files: any change to it makes them fail.

use rubblestep::file::RULES_VERSION;
use rubblestep::hal::{Micros, Node};
use rubblestep::net::{Identity, PeerId, PlayerId, Replica, Room, Simulator, Step, Wires};
use rubblestep::recording::{Options, Recording, ReplayError, Witness};
use rubblestep::*;
use serde::{Deserialize, Serialize};

use crate::party::config;

/// From rules 1 on.
const ROLLBACK: [&[u8]; RULES_VERSION as usize] = [
    include_bytes!("../../files/rules1/room_rollback.rec"),
    include_bytes!("../../files/rules2/room_rollback.rec"),
];
const HYBRID: [&[u8]; RULES_VERSION as usize] = [
    include_bytes!("../../files/rules1/room_hybrid.rec"),
    include_bytes!("../../files/rules2/room_hybrid.rec"),
];
const TICKS: u64 = 300;

fn world() -> World<'static> {
    World::owned(&Limits::new(256, 48)).unwrap()
}

fn block(world: &mut World<'_>, kind: BodyKind, [x, y, z]: [i32; 3], size: [u16; 3]) -> BodyId {
    let def = BodyDef::new(kind).at(Vec3::from_ints(x, y, z));
    let voxels = Block::new(size, MaterialId::new(0, 1));
    world.edit().spawn(&def, &voxels).unwrap()
}

/// A post is felled, a pendulum swings, crates fall, and a blast scatters them.
fn play_script(world: &mut World<'_>, tick: u64) {
    match tick {
        0 => {
            let post = block(world, BodyKind::Static, [0; 3], [4, 4, 30]);
            let foot = VoxelBox {
                min: [0; 3],
                max: [4, 4, 1],
            };
            world.edit().add_anchor(post, foot).unwrap();
            let bob = block(world, BodyKind::Dynamic, [20, 0, 20], [3; 3]);
            let pivot = JointDef::ball(bob, None, Vec3::from_ints(10, 1, 24));
            world.add_joint(&pivot).unwrap();
        }
        40 => {
            let hit = Hit::sphere(Vec3::from_ints(1, 2, 8), Fx::from_int(4));
            world.edit().hit(&hit).unwrap();
        }
        60 | 80 | 100 => {
            let x = world.random().range(-6..=6);
            block(world, BodyKind::Dynamic, [x, 6, 12], [5, 4, 3]);
        }
        170 => {
            let blast = Blast::new(Vec3::from_ints(2, 5, 2), Fx::from_int(5));
            world.blast(&blast, |_| ()).unwrap();
        }
        _ => {}
    }
}

/// In a rollback room each player also walks a crate, and shoots.
#[derive(Default, Serialize, Deserialize)]
struct Site {
    crates: [Option<BodyId>; 4],
}

impl game::Game for Site {
    const NAME: &str = "site";
    type Input = i8;
    type Action = [i32; 3];
    type Event = ();

    fn tick(&mut self, context: &mut game::Context<Self>) {
        let tick = context.tick();
        play_script(context.world, tick);
        for (player, way) in context.inputs() {
            if let Some(body) = self.crates[usize::from(player.0)].filter(|_| way != 0) {
                let velocity = Vec3::from_ints(0, 10 * i32::from(way), 0);
                context.world.set_velocity(body, velocity, Vec3::ZERO).ok();
            }
        }
        context.world.step();
    }

    fn act(&mut self, context: &mut game::Context<Self>, _: PeerId, [x, y, z]: [i32; 3]) -> bool {
        let hit = Hit::sphere(Vec3::from_ints(x, y, z), Fx::from_int(2));
        context.world.edit().hit(&hit).is_ok()
    }

    fn joined(&mut self, context: &mut game::Context<Self>, player: PlayerId) {
        let at = [-8 * i32::from(player.0), -10, 1];
        self.crates[usize::from(player.0)] =
            Some(block(context.world, BodyKind::Dynamic, at, [3; 3]));
    }

    fn left(&mut self, context: &mut game::Context<Self>, player: PlayerId) {
        let body = self.crates[usize::from(player.0)].take().unwrap();
        context.world.edit().remove_body(body).ok();
    }
}

impl hybrid::Game for Site {
    const NAME: &str = "site";
    type Input = i8;
    type Action = ();
    type Call = ();

    fn host_tick(&mut self, host: &mut hybrid::Host<Self>) {
        let tick = host.tick();
        play_script(host.world, tick);
        host.world.step();
    }

    fn host_act(&mut self, _: &mut hybrid::Host<Self>, _: PeerId, (): ()) -> bool {
        false
    }
}

fn rollback_play() -> game::Play<'static, Site> {
    game::Play::owned(Site::default(), world(), 16).unwrap()
}

fn hybrid_play() -> hybrid::Play<'static, Site> {
    hybrid::Play::owned(Site::default(), world(), &hybrid::Options::new()).unwrap()
}

/// Node 0 hosts, and nodes 1 and 2 join it.
fn room_of_three<R: Replica>(wires: &mut Wires, play: fn() -> R) -> Simulator<'_, R> {
    let mut simulator = Simulator::new(1, wires);
    simulator.network.faults.delay = Micros::from_millis(30);
    for node in 0..3 {
        let mut config = config(node.into());
        config.snapshot_bytes = 100_000;
        config.identity = Some(Identity([7 + node; 16]));
        let room = simulator.insert(Node(node), Room::owned(play(), &config).unwrap());
        room.pause_at(TICKS);
        match node {
            0 => room.host().unwrap(),
            _ => room.join(Node(0)),
        }
    }
    simulator
}

/// Only the owner's physics decides a hybrid room, so the owner records it.
fn record_hybrid() -> Vec<u8> {
    let wires = &mut Wires::new(64);
    let mut simulator = room_of_three(wires, hybrid_play);
    let mut witness = Witness::owned(hybrid_play(), Options::new(1), Vec::new());
    for _ in 0..TICKS + 10 {
        simulator.step(Micros(16_667), |node, event| {
            if node == Node(0) {
                witness.see(&event);
            }
        });
        witness.watch(simulator.peer(Node(0)).unwrap().state().world());
    }
    witness.finish().unwrap()
}

/// The hash of everything after each tick, having played the file from its effects.
fn play_effects(file: &[u8]) -> Vec<u64> {
    let (recording, mut world) = (Recording::open(&file).unwrap(), world());
    let first = recording.keyframe(0).unwrap();
    first.snapshot.load(&mut world).unwrap();
    let (mut playback, mut hashes) = (recording.playback(&first), Vec::new());
    let buffer = &mut vec![0; recording.effects_buffer_bytes()];
    while let Some(tick) = playback.apply_next(&mut world.edit(), buffer).unwrap() {
        assert_eq!(world.hash(), tick.hash, "tick {}", tick.number);
        hashes.push(tick.state_hash);
    }
    assert!(!recording.is_cut_short() && playback.position() == TICKS);
    assert!(world.totals().removed > 50 && world.bodies().count() >= 5);
    hashes
}

#[test]
fn a_rollback_room_of_any_rules_plays_whole() {
    for (rules, file) in (1..).zip(ROLLBACK) {
        play_effects(file);
        let recording = Recording::open(&file).unwrap();
        let buffer = &mut vec![0; recording.buffer_bytes()];
        let expected = match rules {
            RULES_VERSION => Ok(()),
            _ => Err(ReplayError::File(file::FileError::Rules(rules))),
        };
        let tick = &mut Replica::apply_encoded;
        assert_eq!(
            recording.verify(&mut rollback_play(), buffer, tick),
            expected
        );
    }
}

#[test]
fn a_stored_identity_still_reads() {
    let (recording, buffer) = (Recording::open(&ROLLBACK[1]).unwrap(), &mut [0; 1024]);
    let mut playback = recording.playback(&recording.keyframe(0).unwrap());
    let mut identities = Vec::new();
    while let Some((_, mut input)) = playback.next_input(buffer).unwrap() {
        while !input.is_empty() {
            let step;
            (step, input) = postcard::take_from_bytes(input).unwrap();
            if let Step::Identified(_, bytes) = step {
                identities.push(bytes.to_vec());
            }
        }
    }
    identities.sort();
    assert_eq!(identities, [[7; 16], [8; 16], [9; 16]]);
}

#[test]
fn a_hybrid_room_of_any_rules_plays_whole() {
    let [.., latest] = HYBRID.map(play_effects);
    assert_eq!(play_effects(&record_hybrid()), latest);
}
