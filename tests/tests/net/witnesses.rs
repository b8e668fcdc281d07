//! Recording a room of any game, from any peer.

use rubblestep::game::Play;
use rubblestep::hal::{Micros, Node};
use rubblestep::hybrid::ClientPhysics;
use rubblestep::net::*;
use rubblestep::recording::{Options, Recording, Witness};
use rubblestep::{Error, Leaves, Limits, Random, World, hybrid};

use crate::ledger::{Deed, play};
use crate::party::config;
use crate::yard::{self, Crowd, Wish};

/// Plays a recording from its effects alone, and gives the world and its height at each tick.
fn watch(file: &[u8]) -> (World<'static>, Vec<i32>) {
    let recording = Recording::open(&file).unwrap();
    assert!(!recording.is_cut_short());
    let (first, mut world) = (
        recording.keyframe(0).unwrap(),
        World::owned(&Limits::new(256, 48)).unwrap(),
    );
    first.snapshot.load(&mut world).unwrap();
    let (mut playback, mut heights) = (recording.playback(&first), Vec::new());
    while let Some(tick) = playback
        .apply_next(&mut world.edit(), &mut [0; 20_000])
        .unwrap()
    {
        assert_eq!(world.hash(), tick.hash);
        heights.extend(
            world
                .bodies()
                .last()
                .map(|it| it.pose().position.z.round_int()),
        );
    }
    (world, heights)
}

#[test]
fn the_owner_and_a_late_joiner_that_is_mended_record_what_the_room_did() {
    let wires = &mut Wires::new(64);
    let mut simulator = Simulator::new(1, wires);
    simulator.network.faults.delay = Micros::from_millis(30);
    let mut witnesses = [0, 1].map(|_| Witness::owned(play(0), Options::new(7), Vec::new()));
    for node in 0..2 {
        let mut config = config(node.into());
        config.snapshot_bytes = 50_000;
        simulator
            .insert(
                Node(node),
                Room::owned(play(config.window), &config).unwrap(),
            )
            .pause_at(300);
    }
    simulator.peer(Node(0)).unwrap().host().unwrap();
    for frame in 0..400 {
        let peer = simulator.peer(Node((frame > 20).into())).unwrap();
        peer.input(0, &(frame.min(250) as u8 / 16)).unwrap();
        match frame {
            10 => _ = peer.act(&Deed::Cube(0)).unwrap(),
            50 => peer.join(Node(0)),
            120 => _ = peer.act(&Deed::Hole([0; 3], 1)).unwrap(),
            130 => *peer.confirmed_state().world_mut().random() = Random::new(5),
            _ => {}
        }
        simulator.step(Micros(16_667), |node, event| {
            witnesses[usize::from(node.0)].see(&event)
        });
    }
    assert_eq!(simulator.peer(Node(1)).unwrap().stats().repairs, 1);
    let room = simulator.peer(Node(0)).unwrap().state_mut();
    assert_eq!(room.world().totals().removed, 1);
    for (witness, starts) in witnesses.into_iter().zip([0..1, 50..70]) {
        let file = witness.finish().unwrap();
        let (recording, mut offline) = (Recording::open(&file).unwrap(), play(0));
        assert!(starts.contains(&recording.ticks().start) && recording.ticks().end == 300);
        recording
            .verify(&mut offline, &mut [0; 2000], &mut Play::apply_encoded)
            .unwrap();
        assert_eq!(offline.state_hash(), room.state_hash());
        assert_eq!(watch(&file).0.hash(), room.world_mut().hash());
    }
}

#[test]
fn a_hybrid_client_records_structure_and_motion() {
    let wires = &mut Wires::new(64);
    let mut crowd = Crowd::new(1, wires, 30);
    crowd.seat(&[ClientPhysics::BuiltIn]);
    crowd.add(1, ClientPhysics::Glide);
    let mut witness = Witness::owned(
        yard::play(&crowd.limits, ClientPhysics::Glide),
        Options::new(7),
        Vec::new(),
    );
    for frame in 0..400 {
        if frame == 100 {
            crowd.peer(1).act(&Wish::Spawn([0, 0, 60], [4; 3])).unwrap();
        }
        crowd.simulator.step(Micros(16_667), |node, event| {
            if node == Node(1) {
                witness.see(&event);
            }
        });
        witness.watch(crowd.peer(1).state().world());
    }
    let file = witness.finish().unwrap();
    assert_eq!(Recording::open(&file).unwrap().game(), hybrid::EFFECTS);
    let (mut world, heights) = watch(&file);
    assert_eq!(world.hash(), crowd.peer(0).state_mut().world_mut().hash());
    assert_eq!((heights[0], heights.last()), (60, Some(&0)));
    assert!(heights.iter().any(|height| (20..40).contains(height)));
}

#[test]
fn a_hybrid_owner_records_what_it_began_with() {
    let wires = &mut Wires::new(64);
    let mut crowd = Crowd::new(1, wires, 30);
    let mut copy = yard::play(&crowd.limits, ClientPhysics::Glide);
    let host = crowd.add(0, ClientPhysics::BuiltIn).state_mut();
    yard::spawn(host.world_mut(), [0, 0, 20], [4; 3]).unwrap();
    let mut level = Vec::new();
    rubblestep::Snapshot::save(host.world_mut(), &mut level).unwrap();
    for play in [host, &mut copy] {
        play.load(&rubblestep::Snapshot::open(&level).unwrap())
            .unwrap();
    }
    let mut witness = Witness::owned(copy, Options::new(7), Vec::new());
    for _ in 0..100 {
        crowd
            .simulator
            .step(Micros(16_667), |_, event| witness.see(&event));
        witness.watch(crowd.peer(0).state().world());
    }
    let (_, heights) = watch(&witness.finish().unwrap());
    assert_eq!((heights[0], heights.last()), (20, Some(&0)));
}

#[test]
fn a_tick_that_is_too_long_ends_the_recording_with_the_reason() {
    let mut options = Options::new(7);
    options.step_bytes = 8;
    let copy = play(0);
    let memory = vec![0; options.bytes(copy.kernel().unwrap().limits())];
    let mut witness = Witness::new(copy, options, Vec::new(), memory.leak()).unwrap();
    for step in [Step::Tick, Step::Action(PeerId(1), &[0; 9]), Step::Tick] {
        witness.see(&Event::Confirmed(step));
    }
    assert_eq!(Recording::open(witness.sink()).unwrap().ticks(), 0..1);
    assert_eq!(
        witness.finish(),
        Err(Error::Invalid("step_bytes: one tick's steps are longer").into())
    );
}
