//! Each promise of a hybrid room.

use std::collections::{BTreeMap, VecDeque};

use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::hybrid::ClientPhysics::{BuiltIn, Glide};
use rubblestep::net::*;
use rubblestep::*;

use crate::faults::spoilt_network;
use crate::yard::{Crowd, WALKING, Wish, play, spawn};

/// A tower is dropped and cut in two, and a pair is tied together beside it.
fn stir(crowd: &mut Crowd<'_>, node: u8) {
    for wish in [
        Wish::Spawn([0, 0, 2], [6, 6, 30]),
        Wish::Hole([3, 3, 14], 5),
        Wish::Spawn([40, 0, 10], [4; 3]),
        Wish::Spawn([44, 0, 14], [4; 3]),
        Wish::Tie,
    ] {
        crowd.peer(node).act(&wish).unwrap();
    }
}

#[test]
fn structure_is_exact_and_resting_poses_end_up_so() {
    let wires = &mut Wires::new(128);
    let mut crowd = Crowd::new(1, wires, 60);
    crowd.seat(&[BuiltIn, BuiltIn, Glide]);
    let faults = &mut crowd.simulator.network.faults;
    (faults.loss, faults.jitter, faults.reordering) = (
        Chance::percent(10),
        Micros::from_millis(40),
        Chance::percent(20),
    );
    stir(&mut crowd, 2);
    crowd.run(500);
    crowd.add(3, BuiltIn);
    crowd.settle(&[0, 1, 2, 3]);
    let world = crowd.peer(3).state().world();
    assert!(world.totals().removed > 100 && world.bodies().count() >= 4);
    assert!(
        world
            .joints()
            .all(|joint| world.joint_state(joint.id).is_some())
            && world.joints().count() == 1
    );
    assert!(
        world
            .bodies()
            .any(|body| world.motion(body.id()).unwrap().gravity_scale == Fx::HALF)
    );
    assert!(crowd.desyncs.is_empty());
}

#[test]
fn a_client_needs_no_room_for_contacts() {
    let wires = &mut Wires::new(128);
    let mut crowd = Crowd::new(1, wires, 30);
    crowd.seat(&[BuiltIn]);
    (
        crowd.limits.pairs,
        crowd.limits.contacts,
        crowd.limits.journal_bytes,
        crowd.config.can_own,
    ) = (0, 0, 0, false);
    crowd.add(1, Glide);
    stir(&mut crowd, 0);
    crowd.settle(&[0, 1]);
}

#[test]
fn poses_that_come_before_their_body_are_kept_and_stale_ones_ignored() {
    let wires = &mut Wires::new(256);
    let mut crowd = Crowd::new(1, wires, 30);
    // A large block holds the stream up for over a second, while poses go on.
    (crowd.config.request_rate, crowd.limits.stream_bytes) = (8000, 64_000);
    crowd.seat(&[BuiltIn, Glide]);
    let faults = &mut crowd.simulator.network.faults;
    (faults.jitter, faults.reordering) = (Micros::from_millis(60), Chance::percent(30));
    crowd
        .peer(0)
        .act(&Wish::Spawn([0, 0, 2000], [24; 3]))
        .unwrap();
    let mut heights = Vec::new();
    for _ in 0..400 {
        crowd.advance();
        let play = crowd.peer(1).state();
        heights.extend(
            play.world()
                .bodies()
                .filter_map(|body| Some((play.heard_at(body.id())?, body.pose().position.z))),
        );
    }
    heights.retain(|&(heard, _)| heard > 0);
    assert!(
        heights.len() > 100 && heights[0].1 < Fx::from_int(1950),
        "it appears where it has fallen to"
    );
    assert!(
        heights.is_sorted_by(|before, after| before.0 <= after.0 && before.1 >= after.1),
        "it never goes back"
    );
}

#[test]
fn the_table_is_sent_as_changes_and_calls_know_their_caller() {
    let wires = &mut Wires::new(128);
    let mut crowd = Crowd::new(1, wires, 30);
    crowd.seat(&[BuiltIn; 3]);
    for key in 0..200 {
        crowd
            .peer(0)
            .act(&Wish::Write(key, Some(u32::MAX)))
            .unwrap();
        crowd.advance();
    }
    crowd.run(500);
    let before = crowd.peer(2).stats().bytes_down;
    for wish in [
        Wish::Write(7, Some(1)),
        Wish::Write(8, None),
        Wish::Write(9, Some(u32::MAX)),
        Wish::Echo(5),
    ] {
        crowd.peer(1).act(&wish).unwrap();
    }
    crowd.run(300);
    assert!(crowd.peer(2).stats().bytes_down - before < 600);
    crowd.add(3, Glide);
    crowd.settle(&[0, 1, 2, 3]);
    for node in 0..4 {
        let shared = crowd.peer(node).state().shared();
        assert_eq!(
            [7, 8, 9].map(|key| shared.get(key)),
            [Some(1u32), None, Some(u32::MAX)]
        );
        assert_eq!(shared.iter().count(), 199);
    }
    let [owner, caller] = [PeerId(1), PeerId(2)];
    assert_eq!(crowd.peer(0).state().game().asked, [(caller, 5)]);
    assert_eq!(
        crowd.peer(1).state().game().told,
        [(owner, 5), (owner, 105)]
    );
    for node in [0, 2] {
        assert_eq!(crowd.peer(node).state().game().told, [(owner, 105)]);
    }
}

#[test]
fn the_sender_learns_what_the_host_refused() {
    let wires = &mut Wires::new(128);
    let mut crowd = Crowd::new(1, wires, 30);
    crowd.config.capacity = Capacity::new(16, 4000);
    crowd.simulator.network.faults.loss = Chance::percent(10);
    crowd.seat(&[BuiltIn; 3]);
    for node in [0, 2] {
        for plea in [vec![0], vec![1], vec![0; 3000], vec![1; 3000]] {
            crowd.peer(node).act(&Wish::Plea(plea)).unwrap();
            crowd.run(1000);
        }
        assert_eq!(
            crowd.outcomes[&node],
            [Outcome::Refused, Outcome::Committed].repeat(2)
        );
    }
    crowd.settle(&[0, 1, 2]);
}

#[test]
fn a_players_own_body_moves_at_once_and_smoothly() {
    for physics in [BuiltIn, Glide] {
        let wires = &mut Wires::new(128);
        let mut crowd = Crowd::new(1, wires, 100);
        crowd.seat(&[BuiltIn, physics]);
        crowd.peer(1).act(&Wish::Embody(1, [0, 0, 0])).unwrap();
        crowd.run(4000);
        let x = |crowd: &mut Crowd<'_>, node| crowd.poses(node)[0].1.position.x.to_f64();
        crowd.peer(1).input(0, &1).unwrap();
        let mut path = vec![x(&mut crowd, 1)];
        for _ in 0..40 {
            crowd.run(50);
            path.push(x(&mut crowd, 1));
            assert!(
                path.len() > 2 || x(&mut crowd, 0) == path[0],
                "the owner has not heard yet"
            );
        }
        let stride = f64::from(WALKING) / 20.0;
        assert!(
            path.windows(2)
                .all(|it| (it[1] - it[0] - stride).abs() < stride * 0.45),
            "{physics:?}: {path:?}"
        );
        // It is as far ahead of the owner's as its input takes to get there.
        assert!((2.0..6.0).contains(&(x(&mut crowd, 1) - x(&mut crowd, 0))));
        crowd.peer(1).input(0, &0).unwrap();
        crowd.settle(&[0, 1]);
    }
}

#[test]
fn a_successor_goes_on_from_its_latest_poses() {
    let wires = &mut Wires::new(128);
    let mut crowd = Crowd::new(1, wires, 40);
    crowd.seat(&[BuiltIn, Glide, BuiltIn]);
    stir(&mut crowd, 0);
    crowd.peer(0).act(&Wish::Write(1, Some(11))).unwrap();
    crowd
        .peer(0)
        .act(&Wish::Spawn([90, 0, 400], [4; 3]))
        .unwrap();
    crowd.run(1500);
    let height =
        |crowd: &mut Crowd<'_>, node| crowd.poses(node).last().unwrap().1.position.z.to_f64();
    let last_seen = height(&mut crowd, 0);
    crowd.peer(0).leave();
    while crowd.peer(1).status() != Status::Owning {
        crowd.advance();
    }
    assert!((height(&mut crowd, 1) - last_seen).abs() < 10.0 && last_seen > 200.0);
    crowd.peer(1).act(&Wish::Hole([2, 2, 3], 3)).unwrap();
    crowd.settle(&[1, 2]);
    assert!(height(&mut crowd, 2) < 4.0 && crowd.desyncs.is_empty());
    assert_eq!(
        [1, 2].map(|node| crowd.peer(node).state().game().took_over),
        [true, false]
    );
    assert_eq!(crowd.peer(1).state().shared().get(1), Some(11u32));
}

#[test]
fn a_desync_is_mended_while_bodies_move_and_is_named() {
    let wires = &mut Wires::new(128);
    let mut crowd = Crowd::new(1, wires, 40);
    crowd.config.reports = true;
    crowd.seat(&[BuiltIn, BuiltIn]);
    stir(&mut crowd, 0);
    crowd
        .peer(0)
        .act(&Wish::Spawn([90, 0, 900], [4; 3]))
        .unwrap();
    crowd.run(500);
    let (tick, body) = (crowd.peer(1).confirmed_tick(), crowd.poses(1)[0].0);
    crowd
        .peer(1)
        .confirmed_state()
        .world_mut()
        .edit()
        .set_tag(body, 77)
        .unwrap();
    let mut heights = Vec::new();
    for _ in 0..200 {
        crowd.advance();
        heights.push(crowd.poses(1).last().unwrap().1.position.z);
    }
    assert!(
        crowd.peer(1).stats().repairs == 1 && heights.is_sorted_by(|before, after| before >= after)
    );
    crowd.settle(&[0, 1]);
    let states = &mut [0; 2].map(|_| play(&crowd.limits, Glide));
    let [ours, theirs] = states;
    let finding = Report::open(&crowd.reports[0])
        .unwrap()
        .explain(ours, theirs)
        .unwrap();
    assert_eq!(
        finding.to_string(),
        format!("tick {tick}: body 1: tag is 77 against 0; a replay agrees with the owner")
    );
}

#[test]
fn a_peer_of_the_other_mode_is_told_so() {
    let mut host =
        Room::owned(play(&Limits::new(130, 8), Glide), &crate::party::config(1)).unwrap();
    let mut joiner = Room::owned(crate::ledger::play(16), &crate::party::config(2)).unwrap();
    host.host().unwrap();
    joiner.join(Node(0));
    let (now, buffer) = (Micros::ZERO, &mut [0; MAX_DATAGRAM]);
    host.advance(now, |_| ());
    joiner.advance(now, |_| ());
    let (_, len) = joiner.transmit(buffer).unwrap();
    host.receive(now, Node(1), &buffer[..len], |_| ());
    let (_, len) = host.transmit(buffer).unwrap();
    joiner.receive(now, Node(0), &buffer[..len], |_| ());
    assert!(
        matches!(joiner.status(), Status::Ended(End::Differs(Mismatch::Mode, terms)) if terms.is_hybrid())
    );
}

/// With `--nocapture` it prints the errors that the manual gives.
#[test]
fn twelve_players_follow_a_thousand_bodies_within_the_budget() {
    let wires = &mut Wires::new(256);
    let mut crowd = Crowd::new(1, wires, 75);
    (crowd.limits, crowd.step) = (Limits::new(1000, 1000), Micros(16_667));
    let host = crowd.add(0, BuiltIn).state_mut();
    for n in 0..1000 {
        spawn(host.world_mut(), [n % 32 * 16, n / 32 * 16, 0], [4; 3]).unwrap();
    }
    for node in 1..12 {
        let room = crowd.add(node, if node == 1 { BuiltIn } else { Glide });
        room.state_mut()
            .set_view(Vec3::ZERO, Vec3::from_ints(1, 1, 0));
    }
    crowd.simulator.network.faults.loss = Chance::percent(5);
    crowd.run(4000);
    crowd.peer(0).state_mut().game_mut().kick_every = 60;
    crowd.run(2000);

    let (mut received, mut truths) = (vec![VecDeque::new(); 12], VecDeque::new());
    let (mut errors, mut peak, mut oldest) = (BTreeMap::<_, Vec<f64>>::new(), 0, 0);
    let mut heard = BTreeMap::new();
    for step in 0..360 {
        crowd.advance();
        truths.push_back(crowd.poses(0));
        // What a client shows is the owner's world of half a round trip ago.
        let truth = (truths.len() > 5).then(|| truths.pop_front().unwrap());
        for node in 1..12 {
            let (room, totals) = (crowd.peer(node), &mut received[usize::from(node)]);
            totals.push_back(room.stats().bytes_down);
            peak = peak.max(room.stats().bytes_down - totals[totals.len().saturating_sub(61)]);
            let play = room.state();
            for (at, body) in play.world().bodies().enumerate() {
                let tick = play.heard_at(body.id());
                let (latest, when) = heard.entry((node, at)).or_insert((tick, step));
                if std::mem::replace(latest, tick) != tick || tick.is_none() {
                    *when = step;
                }
                oldest = oldest.max(step - *when);
                if let (Some(truth), 1 | 2) = (&truth, node) {
                    let [shown, real] =
                        [body.pose(), truth[at].1].map(|it| it.to_world(Vec3::from_ints(2, 2, 2)));
                    let distance = real.length().round_int();
                    let range = (distance < 64)
                        .then_some("near")
                        .or((distance > 320).then_some("far"));
                    errors
                        .entry((node, range))
                        .or_default()
                        .push((shown - real).length().to_f64());
                }
            }
        }
    }
    println!("peak {peak} bytes a second; a body went unheard for {oldest} ticks at most");
    assert!((100_000..=125_000).contains(&peak) && (10..=60).contains(&oldest));
    for node in [1, 2] {
        let [near, far] = ["near", "far"].map(|range| {
            let errors = errors.get_mut(&(node, Some(range))).unwrap();
            errors.sort_by(f64::total_cmp);
            let mean = errors.iter().sum::<f64>() / errors.len() as f64;
            println!(
                "{:?}, {range}: mean {mean:.2} voxels, 99th percentile {:.2}",
                [BuiltIn, Glide][usize::from(node - 1)],
                errors[errors.len() * 99 / 100]
            );
            mean
        });
        assert!(near < 2.0 && near < far / 2.0);
    }
    crowd.peer(0).state_mut().game_mut().kick_every = 0;
    crowd.settle(&Vec::from_iter(0..12));
    assert!(crowd.desyncs.is_empty());
}

#[test]
fn a_slow_and_lossy_connection_is_never_taken_for_a_silent_one() {
    let wires = &mut Wires::new(128);
    let mut crowd = Crowd::new(1, wires, 30);
    (crowd.config.send_rate, crowd.config.timeout) = (2400, Micros::from_millis(2000));
    crowd.seat(&[BuiltIn, Glide]);
    let host = crowd.peer(0).state_mut();
    host.game_mut().kick_every = 30;
    for n in 0..48 {
        let def = BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(100 * n, 0, 0));
        host.world_mut()
            .edit()
            .spawn(&def, &Block::new([4; 3], MaterialId::new(0, 1)))
            .unwrap();
    }
    crowd.simulator.network.faults.loss = Chance::percent(25);
    for _ in 0..600 {
        crowd.run(100);
        assert_eq!(crowd.peer(1).status(), Status::Following);
    }
}

/// Gives how many desyncs were planted.
fn trial(seed: u64, wires: &mut Wires) -> u32 {
    let (mut crowd, mut dice) = (Crowd::new(seed, wires, 0), Random::new(seed));
    (crowd.step, crowd.config.timeout) = (Micros::from_millis(25), Micros::from_millis(2000));
    // With partitions that outlast the timeout, rooms split, and no desync is planted.
    let (harsh, rate) = (
        seed.is_multiple_of(4),
        [20, 20, 20, 60][dice.below(4) as usize],
    );
    (crowd.config.tick_rate, crowd.config.hash_interval) = (rate, 1 + dice.below(20));
    (crowd.config.request_rate, crowd.config.send_rate) =
        (2000 << dice.below(5), 8000 << dice.below(4));
    (crowd.limits, crowd.config.snapshot_bytes) = (Limits::new(64, 12), 100_000);
    crowd.limits.stream_bytes = 16_000;
    let mut settings = Settings::DEFAULT;
    settings.tick_rate = rate.into();
    crowd
        .add(0, BuiltIn)
        .state_mut()
        .world_mut()
        .set_settings(&settings)
        .unwrap();
    let (mut nodes, mut planted, mut calm_until) = (1, BTreeMap::<u8, u32>::new(), 0);
    let mut heal_at = 0;
    for step in 0..400 {
        if step >= heal_at {
            crowd.simulator.network.heal();
        }
        let present: Vec<_> = crowd
            .simulator
            .peers()
            .map(|(node, room)| (node.0, room.status()))
            .collect();
        let owner = present
            .iter()
            .find(|it| it.1 == Status::Owning)
            .map(|it| it.0);
        let (node, status) = present[dice.below(present.len() as u32) as usize];
        let at = [dice.range(0..=12), dice.range(0..=12), dice.range(0..=20)];
        let wish = match dice.below(60) {
            0..3 => Some(Wish::Spawn(at, [0; 3].map(|_| 3 + dice.below(8) as u16))),
            3..6 => Some(Wish::Hole([at[0], at[1], 3], 4)),
            6 => Some(Wish::Tie),
            7 => Some(Wish::RemoveOldest),
            8..12 => Some(Wish::Write(
                dice.below(4).into(),
                dice.below(3).checked_sub(1),
            )),
            12 => Some(Wish::Embody(dice.below(4) as u8, at)),
            13 => Some(Wish::Untie),
            _ => None,
        };
        wish.map(|wish| crowd.peer(node).act(&wish).ok());
        // Were a corrupt peer to take over before it is mended, all the others would differ.
        let are_mended = planted.keys().all(|&node| {
            crowd
                .simulator
                .peer(Node(node))
                .is_none_or(|room| room.stats().repairs > 0)
        });
        match (dice.below(120), owner.filter(|_| step >= calm_until)) {
            (0..3, Some(owner)) if nodes < 7 => {
                crowd
                    .add(nodes, [BuiltIn, Glide][dice.below(2) as usize])
                    .join(Node(owner));
                nodes += 1;
            }
            (3..6, _) => crowd.simulator.network.faults = spoilt_network(&mut dice),
            (6, Some(owner))
                if are_mended
                    && present
                        .iter()
                        .filter(|it| it.1 == Status::Following)
                        .count()
                        > 1 =>
            {
                match dice.below(2) {
                    0 => drop(crowd.simulator.remove(Node(owner))),
                    _ => crowd.peer(owner).leave(),
                }
                calm_until = step + 200;
            }
            (7, Some(_))
                if status == Status::Following
                    && step < 300
                    && !harsh
                    && !planted.contains_key(&node) =>
            {
                let world = crowd.peer(node).confirmed_state().world_mut();
                let mut material = Material::default();
                material.density = 7;
                world
                    .edit()
                    .define_material(MaterialId::new(0, 250), &material)
                    .unwrap();
                planted.insert(node, 1);
            }
            (20 | 21, Some(_)) if step >= heal_at + 40 => {
                crowd.simulator.network.partition(&[Node(node)]);
                heal_at = step + dice.below(if harsh { 240 } else { 20 });
                calm_until = heal_at + 40;
            }
            (8..20, _) => crowd
                .peer(node)
                .input(0, &(dice.below(3) as i8 - 1))
                .unwrap(),
            _ => {}
        }
        crowd.advance();
    }
    crowd.simulator.network.heal();
    crowd.simulator.network.faults = Default::default();
    for (_, room) in crowd.simulator.peers() {
        room.input(0, &0).unwrap();
        // Tied bodies that are jammed in each other would take most of this test's time to solve.
        room.act(&Wish::Untie).ok();
    }
    crowd.run(8000);
    // A handover waits longest for joiners that never got in.
    if !crowd
        .simulator
        .peers()
        .any(|(_, room)| room.status() == Status::Owning)
    {
        crowd.run(8000);
    }
    // Rooms that have split never merge by themselves, so all join one of them.
    let owner = crowd
        .simulator
        .peers()
        .find(|it| it.1.status() == Status::Owning)
        .map(|it| it.0);
    if let Some(owner) = owner.filter(|_| harsh) {
        for (_, room) in crowd.simulator.peers().filter(|it| it.0 != owner) {
            room.join(owner);
        }
        crowd.run(15_000);
    }
    let mut members: Vec<_> = crowd
        .simulator
        .peers()
        .map(|(node, room)| (room.status() != Status::Owning, node.0, room.status()))
        .collect();
    members.retain(|it| {
        !matches!(
            it.2,
            Status::Ended(End::Left(Departure::Quit) | End::NoAnswer)
        )
    });
    members.sort_by_key(|it| it.0);
    // A heap of tied bodies need not come to rest by itself.
    let world = crowd.peer(members[0].1).state_mut().world_mut();
    for body in world.bodies().map(|body| body.id()).collect::<Vec<_>>() {
        world.edit().set_kind(body, BodyKind::Static).unwrap();
    }
    crowd.settle(&members.iter().map(|it| it.1).collect::<Vec<_>>());
    crowd
        .desyncs
        .retain(|node, _| crowd.simulator.peer(Node(*node)).is_some());
    planted.retain(|node, _| crowd.simulator.peer(Node(*node)).is_some());
    assert_eq!(crowd.desyncs, planted, "no false alarm, and none missed");
    planted.len() as u32
}

/// `NET_SEEDS=7..8` repeats seed 7.
#[test]
fn hybrid_rooms_agree_under_faults_with_no_false_alarm() {
    let (mut planted, mut wires) = (0, Wires::new(128));
    let count = crate::faults::for_each_seed(0..100, |seed| planted += trial(seed, &mut wires));
    assert!(
        count < 100 || planted > 20,
        "only {planted} desyncs were planted"
    );
}
