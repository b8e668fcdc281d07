//! `--mod`.

use serde_json::json;

use crate::Folder;

const CRANE: &[u8] = include_bytes!("../../../../tests/files/mods/crane.wasm");
const RACE: &[u8] = include_bytes!("../../../../tests/files/mods/wrecking_race.wasm");

const WALL: &str = "ticks = 90
[[box]]
at = [0, 0, 0]
size = [40, 12, 20]
static = true

[[hole]]
tick = 20
at = [20, 6, 20]
radius = 9
rubble = 0.5
";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.put("it.toml", WALL);
    folder.put("crane.wasm", CRANE);
    folder.put("race.wasm", RACE);
    folder
}

#[test]
fn a_run_with_a_mod_is_recorded_saved_and_resumed_without_the_file() {
    let folder = folder();
    let whole = folder.json("run it.toml --mod crane.wasm --act 10:left --record r");
    let screen = &whole["mod"]["screens"][0];
    assert_eq!(
        (screen, &whole["hash"]),
        (
            &json!(["CRANE 37 degrees", "1> left"]),
            &whole["replica_hash"]
        )
    );
    folder.json("run it.toml --mod crane.wasm --act 10:left --ticks 15 --save s");
    folder.put("crane.wasm", "gone");
    for again in ["replay r --verify", "replay r", "run it.toml --resume s"] {
        let report = folder.json(again);
        assert_eq!(
            (&report["mod"], &report["state_hash"]),
            (&whole["mod"], &whole["state_hash"]),
            "{again}"
        );
    }
    let replaced = folder.json("run it.toml --resume s --mod race.wasm");
    assert_eq!(replaced["mod"]["screens"][0], json!(["9 s left"]));
}

#[test]
fn a_simulated_room_of_either_mode_plays_a_mod_through_every_upset() {
    let folder = folder();
    for mode in ["rollback", "hybrid"] {
        let upsets = "--ticks 300 --join-at 40 --corrupt-at 60 --drop-owner-at 150 --loss 3";
        let report = folder.json(&format!(
            "netsim it.toml --mode {mode} --mod crane.wasm --act 30:right --act 120:stop {upsets} --record r"
        ));
        let peers = report["peers"].as_array().unwrap();
        assert!(
            peers[1..].iter().all(|it| it["mod"] == peers[1]["mod"]),
            "{report}"
        );
        assert!(
            peers[4]["mod"]["screens"][0][0]
                .as_str()
                .unwrap()
                .starts_with("CRANE -4"),
            "{report}"
        );
        assert_eq!(folder.json("replay r --verify")["hash"], peers[1]["hash"]);
    }
}

#[test]
fn an_action_that_comes_to_nothing_is_pointed_out() {
    let folder = folder();
    let told = |line: &str| String::from_utf8(folder.command(line).stderr).unwrap();
    for command in [
        "run",
        "netsim --players 2",
        "netsim --players 2 --mode hybrid",
    ] {
        assert_eq!(
            told(&format!(
                "{command} it.toml --ticks 15 --mod crane.wasm --act 2:jump --act 3:left --act 15:up"
            )),
            "note: --act: tick 15 is not among the 15 ticks, which count from 0\n\
             mod: an action of tick 2 was refused\n",
            "{command}"
        );
        assert_eq!(
            folder.refusal(&format!("{command} it.toml --act 2:left")),
            "error: --act needs --mod\n"
        );
    }
}

#[test]
fn a_resumed_run_sends_actions_to_the_mod_in_its_snapshot() {
    let folder = folder();
    let resume = "run it.toml --resume s --ticks 10 --act 7:left";
    folder.json("run it.toml --ticks 5 --save s --mod crane.wasm");
    assert_eq!(folder.json(resume)["mod"]["screens"][0][1], "1> left");
    folder.json("run it.toml --ticks 5 --save s");
    assert_eq!(
        folder.refusal(resume),
        "error: s: it has no mod to send actions to\n"
    );
}

#[test]
fn a_tick_with_too_many_events_for_a_mod_is_an_error() {
    let folder = folder();
    let hole = "[[hole]]\ntick = 1\nat = [20.1, 6.1, 20.1]\nradius = 2.1\n";
    folder.put("it.toml", WALL.to_string() + &hole.repeat(5000));
    let refusal = folder.refusal("run it.toml --ticks 3 --mod race.wasm");
    assert!(refusal.contains("tick 1 has more events than"), "{refusal}");
}

#[test]
fn a_rooms_holes_leave_their_rubble() {
    let folder = folder();
    folder.json("netsim it.toml --players 1 --ticks 24 --seed 2 --record r");
    let pieces = |report: serde_json::Value| report["bodies"].as_array().unwrap().len();
    let alone = pieces(folder.json("run it.toml --ticks 24"));
    assert!(alone > 1 && pieces(folder.json("replay r --verify")) >= alone);
}

#[test]
fn a_mods_text_cannot_steer_the_terminal_and_a_bad_file_is_named() {
    let folder = folder();
    let shown = folder.says("run it.toml --mod crane.wasm --act 0:\x1b[2J");
    assert!(
        shown.contains("1> \\u{1b}[2J") && !shown.contains('\x1b'),
        "{shown}"
    );
    assert_eq!(
        folder.refusal("run it.toml --mod it.toml"),
        "error: it.toml: not a mod: it is not a WebAssembly file\n"
    );
    assert!(
        folder
            .refusal("run it.toml --mod race.wasm --save race.wasm")
            .contains("it is an input")
    );
}

#[test]
fn a_stored_snapshot_with_a_mod_goes_on() {
    let folder = folder();
    folder.put(
        "s",
        include_bytes!("../../../../tests/files/mods/crane.snapshot"),
    );
    let report = folder.json("run it.toml --resume s --ticks 150");
    // It has turned at half a radian a second since tick 10.
    let screen = report["mod"]["screens"][0].as_array().unwrap();
    let degrees: u32 = screen[0].as_str().unwrap()[6..8].parse().unwrap();
    assert!(
        (64..=67).contains(&degrees) && screen[1] == "1> left",
        "{screen:?}"
    );
}
