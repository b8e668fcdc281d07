//! The mods that the two guest libraries build.

use std::collections::BTreeSet;

use rubblestep::hal::Micros;
use rubblestep::net::{PlayerId, Step, Wires};
use rubblestep::{BodyKind, Vec3};
use rubblestep_mods::{Draw, Notice};

use crate::party::{Hybrid, Party};
use crate::{Solo, example, lines};

const TOURS: [&str; 2] = ["tour_rust", "tour_assemblyscript"];

#[test]
fn each_tour_calls_every_import_and_finds_the_right_results() {
    for name in TOURS {
        let module = example(name);
        let imports = wasmparser::Parser::new(0)
            .parse_all(module.code())
            .filter_map(|it| match it.unwrap() {
                wasmparser::Payload::ImportSection(all) => {
                    Some(all.into_iter().map(|it| it.unwrap().name))
                }
                _ => None,
            });
        let used: BTreeSet<&str> = imports.flatten().collect();
        let unused: Vec<_> = rubblestep_mods::import_names()
            .filter(|it| !used.contains(it))
            .collect();
        // The crane carries its state, and AssemblyScript has an abort of its own.
        assert!(
            unused.is_empty()
                || (name, &unused[..]) == (TOURS[1], &["rubble_abort", "rubble_carry"]),
            "{name}: {unused:?}"
        );

        let mut solo = Solo::new(module.clone());
        assert!(solo.act(b"hi"), "{:?}", solo.notices);
        assert_eq!(
            solo.run(90),
            [
                Notice::Emitted(b"hi\x01".into()),
                Notice::Printed("tour over".into())
            ]
        );
        let frame = [
            Draw::Box {
                at: [1, 2],
                colour: [1, 2, 3, 4],
                size: [3, 4],
            },
            Draw::Text {
                at: [5, 6],
                colour: [0, 0, 0, 255],
                text: "é".into(),
            },
        ];
        assert_eq!(solo.play.game().screen(1), frame);
    }
}

#[test]
fn in_a_hybrid_room_calls_go_both_ways_and_every_peer_sees_the_screen() {
    for name in TOURS {
        let wires = &mut Wires::new(256);
        let mut party = Party::<Hybrid>::new(1, wires, example(name), 3);
        party.run(Micros::from_millis(4000));
        let pings = [1, 2, 3].map(|peer| Notice::Emitted([&b"ping"[..], &[peer]].concat()));
        let over = Notice::Printed("tour over".into());
        assert!(
            pings
                .iter()
                .chain([&over])
                .all(|it| party.notices[&0].contains(it)),
            "{:?}",
            party.notices
        );
        for node in 0..3 {
            assert!(party.notices[&node].contains(&over), "{:?}", party.notices);
            assert!(
                !party.notices[&node]
                    .iter()
                    .any(|it| matches!(it, Notice::Failed(_))),
                "{:?}",
                party.notices
            );
            assert_eq!(lines(&party.screen(node, 1)), ["é"]);
        }
    }
}

#[test]
fn a_guests_panic_or_refusal_is_reported_in_its_own_words() {
    // With no ground, the tours' ray of a box meets nothing.
    for (name, wanted) in TOURS.into_iter().zip(["tour.rs:", "null"]) {
        let mut solo = Solo::new(crate::state::grower());
        let mut settings = solo.play.world().settings();
        settings.ground = false;
        solo.play.world_mut().set_settings(&settings).unwrap();
        solo.replace(Some(&example(name)));
        let notices = solo.run(1);
        let Notice::Failed(failure) = &notices[1] else {
            panic!("{notices:?}")
        };
        assert!(
            failure.function == "start" && failure.why.contains(wanted),
            "{failure}"
        );
    }
    let mut solo = Solo::new(example("wrecking_race"));
    let level = solo.play.world().bodies().next().unwrap().id();
    solo.play.world_mut().edit().remove_body(level).unwrap();
    solo.apply(Step::Input(PlayerId(0), &[1]));
    let Notice::Failed(failure) = &solo.run(1)[0] else {
        panic!()
    };
    assert_eq!(
        failure.to_string(),
        "`tick` failed: it gave up, after `rubble_body`: an id names nothing in this world"
    );
}

#[test]
fn the_race_scores_what_was_broken_and_keeps_that_through_a_reload() {
    let mut solo = Solo::new(example("wrecking_race"));
    assert!(solo.act(b"fire") && !solo.act(b"other"));
    solo.apply(Step::Input(PlayerId(0), &[1]));
    solo.run(61);
    solo.replace(Some(&example("wrecking_race")));
    solo.run(1);
    let removed = solo.play.world().totals().removed;
    assert!(removed > 200);
    assert_eq!(
        lines(solo.play.game().screen(0)),
        ["9 s left".into(), format!("Peer 1: {removed}")]
    );
    assert_eq!(
        solo.run(538),
        [Notice::Printed(format!(
            "Peer 1 wins, with {removed} voxels"
        ))]
    );
}

#[test]
fn the_terminal_turns_the_crane_and_winds_its_rope() {
    let mut solo = Solo::new(example("crane"));
    let weight = |solo: &Solo| {
        let world = solo.play.world();
        let body = world
            .bodies()
            .filter(|it| it.kind() == BodyKind::Dynamic)
            .last()
            .unwrap();
        (world.motion(body.id()).unwrap().centre - Vec3::from_ints(-30, -30, 0)).to_f64()
    };
    solo.run(30);
    assert!(solo.act(b"up\n") && !solo.act(b"jump"));
    solo.run(120);
    assert!((weight(&solo)[2] - 42.0).abs() < 1.0, "{:?}", weight(&solo));
    solo.act(b"left");
    solo.replace(Some(&example("crane")));
    assert_eq!(solo.run(180).len(), 1);
    solo.act(b"stop");
    solo.run(60);
    // Three seconds at half a radian a second are 86 degrees.
    let screen = lines(solo.play.game().screen(0));
    let degrees: i32 = screen[0].split(' ').nth(1).unwrap().parse().unwrap();
    assert!(
        (80..=92).contains(&degrees) && screen[1] == "1> stop",
        "{screen:?}"
    );
    assert!(weight(&solo)[1] > 55.0 && solo.play.world().totals().bodies == 4);
}

#[test]
fn check_tick_passes_on_the_examples() {
    for name in ["wrecking_race", "crane"].into_iter().chain(TOURS) {
        let mut solo = Solo::new(example(name));
        for tick in 0..12 {
            solo.act([&b"fire"[..], b"left"][tick % 2]);
            solo.apply(Step::Input(PlayerId(0), &[tick as u8]));
            solo.check_tick();
            solo.run(tick as u32);
        }
    }
}
