//! Desyncs that are planted, found, mended and explained.

use rubblestep::game::Play;
use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::net::*;
use rubblestep::*;

use crate::ledger::{Deed, Ledger, play};
use crate::party::{Party, config};

fn keep_reports(_: u8, config: &mut Config) {
    (config.hash_interval, config.reports, config.snapshot_bytes) = (30, true, 200_000);
}

/// Three peers round a rock, whose snapshot is about 30 KB, and some falling cubes.
fn party(wires: &mut Wires) -> Party<'_> {
    let mut party = Party::of(3, 50, wires, keep_reports);
    party.peer(0).act(&Deed::Rock(32)).unwrap();
    party.peer(0).act(&Deed::Drop(3)).unwrap();
    party.run(1100);
    party
}

fn explain(report: &[u8]) -> Finding {
    Report::open(report)
        .unwrap()
        .explain(&mut play(0), &mut play(0))
        .unwrap()
}

fn falling(play: &Play<'_, Ledger>) -> BodyId {
    play.world().bodies().nth(2).unwrap().id()
}

#[test]
fn each_kind_of_fault_is_found_mended_and_named() {
    type Plant = fn(&mut Play<'_, Ledger>);
    let faults: [(Plant, &str, &str); 4] = [
        (
            |play| {
                let centre = Vec3::from_ints(11, 12, 13) + Vec3::splat(Fx::HALF);
                play.world_mut()
                    .edit()
                    .hit(&Hit::sphere(centre, Fx::from_ratio(1, 4)))
                    .unwrap();
            },
            "brick at [8, 8, 8] of shape 2",
            "voxel [3, 4, 5]",
        ),
        (
            |play| {
                let body = falling(play);
                play.world_mut().apply_impulse(body, Vec3::X, None).unwrap();
            },
            "pose of body 6",
            "position[0]",
        ),
        (
            |play| *play.world_mut().random() = Random::new(99),
            "clock",
            "random[0]",
        ),
        (
            |play| assert!(play.apply(Step::Action(PeerId(9), &[1]), &mut |_| ())),
            "part 0 of the game",
            "claimed",
        ),
    ];
    for (plant, object, field) in faults {
        let wires = &mut Wires::new(64);
        let mut party = party(wires);
        let (tick, stalls) = (
            party.peer(2).confirmed_tick(),
            party.peer(1).stats().stalled_ticks,
        );
        party.corrupt(2, plant);
        party.run(2000);
        let stats = party.peer(2).stats();
        assert!(
            stats
                .desync_found_tick
                .is_some_and(|found| found <= tick + 31),
            "{stats:?}"
        );
        assert!(
            stats.repairs == 1 && stats.repair_bytes < 8000,
            "{object}: {stats:?}"
        );
        assert_eq!(party.peer(1).stats().stalled_ticks, stalls);
        party.agree(3);
        assert_eq!(party.witnesses[&0].desyncs, [PeerId(3)]);

        let [report] = &party.witnesses[&2].reports[..] else {
            panic!("one report")
        };
        let finding = explain(report);
        assert_eq!((finding.tick, finding.odd), (tick, Odd::Peer), "{finding}");
        let difference = finding.difference.unwrap();

        assert_eq!(
            [
                difference.object().to_string(),
                difference.field.name().to_string()
            ],
            [object, field]
        );
        Report::assert_replays(report, &mut play(0), &mut play(0));
    }
}

#[test]
fn after_a_desync_every_tick_is_checked_for_a_while() {
    let wires = &mut Wires::new(64);
    let mut party = party(wires);
    let hashes_in_a_second = |party: &mut Party<'_>| {
        let before = party.witnesses[&1].hashes;
        party.run(1000);
        party.witnesses[&1].hashes - before
    };
    assert_eq!(hashes_in_a_second(&mut party), 2);
    party.scramble(2);
    party.run(1500);
    assert!(hashes_in_a_second(&mut party) >= 58);
    party.run(5000);
    assert_eq!(hashes_in_a_second(&mut party), 2);
}

#[test]
fn a_peer_that_keeps_diverging_leaves_and_one_that_seldom_does_stays() {
    for (apart, status) in [
        (1500, Status::Ended(End::Left(Departure::Diverged))),
        (62_000, Status::Following),
    ] {
        let wires = &mut Wires::new(64);
        let mut party = Party::of(3, 20, wires, keep_reports);
        for _ in 0..4 {
            party.scramble(2);
            party.run(apart);
        }
        assert_eq!(party.peer(2).status(), status);
        assert_eq!(
            party.peer(2).stats().repairs,
            if apart < 60_000 { 3 } else { 4 }
        );
        // A report reaches back about ten seconds, however old the room.
        let last = party.witnesses[&2].reports.last().unwrap();
        assert!(Report::open(last).unwrap().steps.len() < 1000 && explain(last).odd == Odd::Peer);
        party.agree(if apart < 60_000 { 2 } else { 3 });
    }
}

#[test]
fn a_wrong_owner_is_followed_until_all_keep_differing_from_it() {
    let wires = &mut Wires::new(64);
    let mut party = party(wires);
    party.trusts_owner = false;
    party.scramble(0);
    party.run(3000);
    for node in [1, 2] {
        assert_eq!(explain(&party.witnesses[&node].reports[0]).odd, Odd::Owner);
    }
    let mut differing = std::panic::AssertUnwindSafe((play(0), play(0)));
    let report = party.witnesses[&1].reports[0].clone();
    assert!(
        std::panic::catch_unwind(move || {
            let (state, theirs) = &mut *differing;
            Report::assert_replays(&report, state, theirs);
        })
        .is_err()
    );
    for _ in 0..3 {
        party.scramble(0);
        party.run(3000);
    }
    party.run(10_000);
    assert_eq!(
        party.peer(0).status(),
        Status::Ended(End::Left(Departure::Diverged))
    );
    assert_eq!(
        [1, 2].map(|node| party.peer(node).status()),
        [Status::Owning, Status::Following]
    );
    party.peer(1).pause_at(0);
    party.run(2000);
    let [first, second] = [1, 2].map(|node| party.peer(node).state_mut().state_hash());
    assert_eq!(first, second);
}

#[test]
fn a_desync_just_before_a_pause_is_mended_in_it() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 50, wires, |_, config| config.hash_interval = 100_000);
    party.scramble(1);
    party.agree(2);
    assert_eq!(party.peer(1).stats().repairs, 1);
}

#[test]
fn without_room_for_a_patch_a_whole_snapshot_mends() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 50, wires, |node, config| {
        config.snapshot_bytes = [200_000, 40_000][usize::from(node)]
    });
    party.peer(0).act(&Deed::Rock(32)).unwrap();
    party.run(1000);
    party.scramble(1);
    party.run(3000);
    party.agree(2);
    let stats = party.peer(1).stats();
    assert!(
        stats.repairs == 1 && stats.repair_bytes > 25_000,
        "{stats:?}"
    );
}

#[test]
fn a_joiner_with_the_level_fetches_only_the_changes() {
    let wires = &mut Wires::new(64);
    let mut party = party(wires);
    party.simulator.network.faults.loss = Chance::percent(5);
    let save = |play: &mut Play<'_, Ledger>| {
        let mut file = Vec::new();
        Snapshot::save(play.world_mut(), &mut file).unwrap();
        &*file.leak()
    };
    let level = save(party.peer(0).state_mut());
    party.peer(0).set_level(level).unwrap();
    party.peer(0).act(&Deed::Hole([8, 8, 8], 6)).unwrap();
    party.peer(0).act(&Deed::Hole([30, 20, 20], 8)).unwrap();
    party.run(500);
    let mut cost = |node, level| {
        let mut config = config(node as u64);
        keep_reports(node, &mut config);
        party.add(node, &config, Some(0));
        party.peer(node).set_level(level).unwrap();
        party.until(|party| party.is_in(node));
        party.peer(node).stats().join_bytes
    };
    let (with_it, with_another) = (cost(3, level), cost(4, save(&mut play(0))));
    assert!(
        with_it < 4000 && with_another > 25_000,
        "{with_it} and {with_another}"
    );
    party.agree(5);
}

#[test]
fn a_joiner_that_the_log_overtakes_keeps_what_it_has_fetched() {
    let wires = &mut Wires::new(256);
    let small_log = |_, config: &mut Config| {
        (
            config.capacity.log_bytes,
            config.snapshot_bytes,
            config.send_rate,
        ) = (8192, 200_000, 8000);
    };
    let mut party = Party::of(1, 10, wires, small_log);
    party.peer(0).act(&Deed::Rock(32)).unwrap();
    party.run(100);
    let mut config = config(7);
    small_log(1, &mut config);
    party.add(1, &config, Some(0));
    party.step = Micros::from_millis(50);
    party.until(|party| {
        party.peer(0).act(&Deed::Note(1, vec![7; 100])).unwrap();
        party.is_in(1)
    });
    let stats = party.peer(1).stats();
    assert!(stats.loads == 2 && stats.join_bytes < 60_000, "{stats:?}");
    party.agree(2);
    assert!(
        party
            .simulator
            .peer(Node(1))
            .is_some_and(|room| room.me() == Some(PeerId(2)))
    );
}

#[test]
fn a_damaged_report_is_refused() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 20, wires, keep_reports);
    party.scramble(1);
    party.run(2000);
    let (report, mut dice) = (&party.witnesses[&1].reports[0], Random::new(1));
    for _ in 0..300 {
        let (mut damaged, at) = (report.clone(), dice.below(report.len() as u32) as usize);
        damaged[at] ^= 1 << dice.below(8);
        assert!(Report::open(&damaged).is_err() && Report::open(&report[..at]).is_err());
    }
}
