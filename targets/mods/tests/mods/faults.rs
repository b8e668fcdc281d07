//! Mods in rooms on bad networks, with joins, repairs, a change of owner and a reload.

use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::net::{Replica, Step, Wires};
use rubblestep::{Fx, Hit, Random, Vec3};
use rubblestep_mods::{Notice, action, replacement};

use crate::party::{Hybrid, Mode, Party, Rollback};
use crate::{OWNER, example, lines, told, written};

/// Every peer presses buttons and types for that many tenths of a second.
fn play<S: Mode>(party: &mut Party<'_, S>, dice: &mut Random, tenths: u32) {
    for _ in 0..tenths {
        for (_, room) in party.simulator.peers() {
            room.input(0, &[(dice.below(8) == 0).into(); 16]).unwrap();
            let words = ["fire", "left", "right", "up", "down", "\u{0}"];
            if let Some(word) = words.get(dice.below(60) as usize) {
                _ = room.act_bytes(&action(word.as_bytes()));
            }
        }
        party.run(Micros::from_millis(100));
    }
}

fn trial<S: Mode>(seed: u64) {
    println!("seed {seed}");
    let (dice, wires) = (&mut Random::new(seed), &mut Wires::new(512));
    let mut mods = ["wrecking_race", "crane"].map(example);
    mods.rotate_left(seed as usize % 2);
    let [first, second] = mods;
    let mut party = Party::<S>::new(seed, wires, first, 3);
    let faults = &mut party.simulator.network.faults;
    (faults.delay, faults.jitter) = (
        Micros::from_millis(dice.below(60).into()),
        Micros::from_millis(dice.below(40).into()),
    );
    (faults.loss, faults.duplication) = (
        Chance::percent(dice.below(8)),
        Chance::percent(dice.below(10)),
    );
    play(&mut party, dice, 40);

    // Out of the mods' way, so that nothing cuts the same voxel later.
    let flaw = Hit::sphere(Vec3::from_ints(20, 20, 1), Fx::ONE);
    assert!(
        party
            .peer(2)
            .confirmed_state()
            .world()
            .edit()
            .hit(&flaw)
            .unwrap()
            .removed
            > 0
    );
    play(&mut party, dice, 25);

    // The new mod may still be on its way when the owner goes.
    party
        .peer(0)
        .act_bytes(&replacement(Some(&second)))
        .unwrap();
    let wait = dice.below(25);
    play(&mut party, dice, wait);
    party.simulator.remove(Node(0));
    play(&mut party, dice, 70);
    let owner = party.peer(1).owner();
    let owner = (1..3).find(|&node| party.peer(node).me() == owner).unwrap();
    if party.peer(owner).state().own().module() != Some(&second) {
        party
            .peer(owner)
            .act_bytes(&replacement(Some(&second)))
            .unwrap();
    }
    party.join(owner);
    play(&mut party, dice, 70);

    party.simulator.network.faults = Default::default();
    party.agree();
    let shown = lines(&party.screen(owner, 0));
    assert!(
        shown[0].contains(["CRANE", "s left"][seed as usize % 2]),
        "{shown:?}"
    );
    for node in 1..4 {
        assert_eq!(party.peer(node).state().own().module(), Some(&second));
        assert_eq!(
            party.peer(node).stats().repairs,
            u64::from(node == 2),
            "node {node}"
        );
        assert_eq!(lines(&party.screen(node, 0)), shown);
        let failure = party.notices[&node]
            .iter()
            .find(|it| matches!(it, Notice::Failed(_)));
        assert_eq!(failure, None);
    }
}

/// `NET_SEEDS=0..1000` tries more.
fn seeds() -> std::ops::Range<u64> {
    let range = std::env::var("NET_SEEDS").unwrap_or("0..6".into());
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn a_rollback_room_with_mods_survives_every_fault() {
    seeds().for_each(trial::<Rollback>);
}

#[test]
fn a_hybrid_room_with_mods_survives_every_fault() {
    seeds().for_each(trial::<Hybrid>);
}

#[test]
fn a_flaw_in_a_large_memory_is_repaired_by_its_page() {
    // It fills 128 KiB with noise, and an action flips one bit of that.
    let noisy = written(
        r#"(func (export "start") (local $at i32) (local $noise i64)
            (drop (memory.grow (i32.const 1)))
            (loop
                (local.set $noise (i64.add (i64.mul (local.get $noise) (i64.const 6364136223846793005)) (i64.const 1)))
                (i32.store (local.get $at) (i32.wrap_i64 (i64.shr_u (local.get $noise) (i64.const 32))))
                (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const 0x20000)))))
        (func (export "act") (param i32) (result i32)
            (i32.store (i32.const 70000) (i32.xor (i32.load (i32.const 70000)) (i32.const 1))) (i32.const 1))"#,
    );
    let wires = &mut Wires::new(512);
    let mut party = Party::<Rollback>::new(1, wires, noisy, 2);
    party.run(Micros::from_millis(4000));
    assert!(
        party
            .peer(1)
            .confirmed_state()
            .apply(Step::Action(OWNER, &action(b"")), &mut |_| ())
    );
    party.run(Micros::from_millis(2000));
    party.agree();
    let stats = party.peer(1).stats();
    assert!(
        stats.join_bytes > 128 << 10 && stats.repairs == 1 && stats.repair_bytes < 8000,
        "{stats:?}"
    );
}

fn fails_alike<S: Mode>() {
    let looping = written(
        r#"(func (export "act") (param i32) (result i32)
            (call $tell (local.get 0)) (loop (br 0)) (i32.const 1))"#,
    );
    let wires = &mut Wires::new(512);
    let mut party = Party::<S>::new(1, wires, looping, 3);
    party.run(Micros::from_millis(1500));
    let me = party.peer(2).me().unwrap();
    party.peer(2).act_bytes(&action(b"")).unwrap();
    party.run(Micros::from_millis(500));
    party.agree();
    for notices in party.notices.values() {
        let [first, Notice::Failed(failure)] = &notices[..] else {
            panic!("{notices:?}")
        };
        assert_eq!(
            (first, &*failure.to_string()),
            (&told(me.0 as i32), "`act` failed: it ran out of fuel")
        );
    }
}

#[test]
fn every_peer_hears_of_the_same_failure() {
    fails_alike::<Rollback>();
    fails_alike::<Hybrid>();
}
