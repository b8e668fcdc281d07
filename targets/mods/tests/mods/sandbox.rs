//! Mods that misbehave, and files that are none.

use rubblestep::Snapshot;
use rubblestep::hal::Micros;
use rubblestep::net::{PeerId, Replica, Step, Wires};
use rubblestep_mods::{Module, Notice, limits};

use crate::party::{Hybrid, Party};
use crate::{Solo, told, written};

fn failures(notices: &[Notice]) -> Vec<String> {
    let text = |it: &Notice| match it {
        Notice::Failed(failure) => Some(failure.to_string()),
        _ => None,
    };
    notices.iter().filter_map(text).collect()
}

#[test]
fn a_call_that_fails_is_named_and_undone_and_the_room_goes_on() {
    let far = "(i32.const 65530) (i32.const 8)";
    for (fault, why) in [
        ("(loop (br 0))", "it ran out of fuel"),
        ("(call $deep)", "its calls went too deep"),
        ("(call $wide)", "its calls went too deep"),
        ("unreachable", "it reached `unreachable`"),
        (
            "(drop (i32.div_u (i32.const 1) (global.get $zero)))",
            "integer divide by zero",
        ),
        (
            "(drop (i32.load (i32.const 65535)))",
            "out of bounds memory access",
        ),
        (
            "(drop (memory.grow (i32.const 3))) unreachable",
            "it reached `unreachable`",
        ),
        (
            "(drop (memory.grow (i32.const 128))) unreachable",
            "it reached `unreachable`, after it asked for over 8 MiB of memory",
        ),
        (
            &format!("(drop (call $print {far} (i32.const 0) (i32.const 0)))"),
            "it gave `rubble_print` a pointer outside its memory",
        ),
        (
            &format!("(drop (call $message (i32.const 0) (i32.const 0) {far}))"),
            "it gave `rubble_message` a pointer outside its memory",
        ),
        (
            "(drop (call $print (i32.const 8) (i32.const -1) (i32.const 0) (i32.const 0)))",
            "it gave `rubble_print` a pointer outside its memory",
        ),
        (
            "(loop (drop (call $message (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 0))) (br 0))",
            "it ran out of fuel",
        ),
    ] {
        let locals = "i64 ".repeat(2000);
        let mut solo = Solo::new(written(&format!(
            r#"(global $count (mut i32) (i32.const 5)) (global $zero (mut i32) (i32.const 0))
            (func $deep (call $deep)) (func $wide (local {locals}) (call $wide))
            (func (export "act") (param i32) (result i32)
                (global.set $count (i32.const 99)) (i32.store (i32.const 4000) (i32.const 99)) {fault} (i32.const 1))
            (func (export "tick")
                (call $tell (i32.add (memory.size) (i32.add (global.get $count) (i32.load (i32.const 4000))))))"#
        )));
        assert!(!solo.act(b""));
        let notices = solo.run(1);
        assert_eq!(failures(&notices), [format!("`act` failed: {why}")]);
        assert_eq!(
            (&notices[1..], solo.play.world().tick()),
            (&[told(6)][..], 1),
            "{fault}"
        );
    }
}

#[test]
fn a_tick_that_takes_all_the_fuel_is_alone_to_blame() {
    for (tick, stepped, wanted) in [
        (
            "(loop (br 0))",
            "",
            &["`tick` failed: it ran out of fuel"][..],
        ),
        (
            "",
            "(loop (br 0))",
            &["`stepped` failed: it ran out of fuel"],
        ),
        (
            "unreachable",
            "(loop (br 0))",
            &[
                "`tick` failed: it reached `unreachable`",
                "`stepped` failed: it ran out of fuel",
            ],
        ),
    ] {
        let mut solo = Solo::new(written(&format!(
            r#"(func (export "tick") {tick}) (func (export "stepped") {stepped})"#
        )));
        assert_eq!(failures(&solo.run(2)), wanted.repeat(2));
    }
}

#[test]
fn a_mod_whose_top_level_code_fails_is_stopped_until_it_is_replaced() {
    let version = |top: &str| {
        written(&format!(
            r#"(global $set (mut i32) (i32.const 0))
            (func (export "_start") (global.set $set (i32.const 7)) {top})
            (func (export "start") (call $tell (i32.const -1)))
            (func (export "tick") (call $tell (global.get $set)))"#
        ))
    };
    let (mut solo, mut file) = (Solo::new(version("unreachable")), Vec::new());
    assert_eq!(
        solo.run(2)
            .iter()
            .map(Notice::to_string)
            .collect::<Vec<_>>(),
        [
            "`_initialize` failed: its top-level code ended early, so the mod is stopped: it reached `unreachable`"
        ]
    );
    solo.check_tick();
    Snapshot::save(&mut solo.play, &mut file).unwrap();
    solo.play = Solo::blank();
    solo.play.load(&Snapshot::open(&file).unwrap()).unwrap();
    assert_eq!(solo.run(1), []);
    solo.replace(Some(&version("")));
    assert_eq!(solo.run(1)[1..], [told(-1), told(7)]);
}

#[test]
fn an_abort_of_assemblyscript_names_its_file_and_line() {
    for (arguments, why) in [
        ([4, 16, 9], "no (a.ts:9)"),
        ([0, 16, 9], "it aborted (a.ts:9)"),
        ([-1, -1, 0], "it aborted"),
    ] {
        let arguments = arguments.map(|it| format!("(i32.const {it})")).concat();
        let text = format!(
            r#"(module (import "env" "abort" (func $abort (param i32 i32 i32 i32))) (memory 1)
                (data (i32.const 0) "\04\00\00\00n\00o\00....\08\00\00\00a\00.\00t\00s\00")
                (func (export "tick") (call $abort {arguments} (i32.const 1))))"#
        );
        let mut solo = Solo::new(Module::new(&wat::parse_str(text).unwrap()).unwrap());
        assert_eq!(failures(&solo.run(1)), [format!("`tick` failed: {why}")]);
    }
}

#[test]
fn a_client_part_has_random_numbers_of_its_own() {
    let heard = |client: &str| {
        let module = written(&format!(
            r#"(data (i32.const 64) "\ff\ff\ff\7f")
            (func $draw
                (drop (call $random (i32.const 64) (i32.const 8) (i32.const 80) (i32.const 8)))
                (call $tell (i32.load (i32.const 80))))
            (func (export "tick") (call $draw)) {client}"#
        ));
        let wires = &mut Wires::new(256);
        let mut party = Party::<Hybrid>::new(1, wires, module, 1);
        party.run(Micros::from_millis(200));
        party.notices.remove(&0).unwrap()
    };
    let (hosts, both) = (
        heard(""),
        heard(r#"(func (export "client_tick") (call $draw))"#),
    );
    let (same, mut clients): (Vec<_>, Vec<_>) = both.into_iter().partition(|it| hosts.contains(it));
    clients.dedup();
    assert!(same == hosts && clients.len() > 5, "{same:?} {clients:?}");
}

#[test]
fn memory_grows_to_its_limit_and_no_further() {
    let mut solo = Solo::new(written(
        r#"(func (export "start") (loop (br_if 0 (i32.ne (memory.grow (i32.const 1)) (i32.const -1)))))
        (func (export "tick") (call $tell (memory.size)))"#,
    ));
    assert_eq!(solo.run(1), [told((limits::MEMORY_BYTES >> 16) as i32)]);
    solo.check_tick();
}

#[test]
fn rewriting_all_of_a_large_memory_costs_more_than_a_tick_has() {
    let mut solo = Solo::new(written(
        r#"(func (export "start") (drop (memory.grow (i32.const 127))))
        (func (export "tick") (memory.fill (i32.const 0) (i32.const 7) (i32.const 0x800000)))"#,
    ));
    assert_eq!(
        failures(&solo.run(1)),
        ["`tick` failed: it ran out of fuel"]
    );
}

#[test]
fn actions_share_a_ticks_fuel_and_cannot_starve_the_tick() {
    let mut solo = Solo::new(written(
        r#"(func (export "act") (param $left i32) (result i32)
            (local.set $left (i32.const 20000))
            (loop (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1))))) (i32.const 1))
        (func (export "tick") (call $tell (i32.const 1)))"#,
    ));
    for _ in 0..2 {
        let accepted = (0..50).filter(|_| solo.act(b"")).count();
        assert!((5..=12).contains(&accepted), "{accepted}");
        assert_eq!(solo.run(1).last(), Some(&told(1)));
    }
    assert!(!solo.act(&[0; limits::MESSAGE_BYTES + 1]));
}

#[test]
fn imports_cost_fuel_by_their_work() {
    let spawn = |side: u32| {
        // The kind, a pose and a tag come before the size, and then the material.
        let words = [9, 10, 11, 12].map(|at| {
            format!(
                "(i64.store (i32.const {}) (i64.const {}))",
                64 + 8 * at,
                if at < 12 { side } else { 1 }
            )
        });
        let call =
            "(call $tell (call $spawn (i32.const 64) (i32.const 104) (i32.const 0) (i32.const 0)))";
        let mut solo = Solo::new(written(&format!(
            r#"(func (export "tick") {} {call})"#,
            words.concat()
        )));
        (solo.run(1), solo.play.world().totals().bodies)
    };
    assert_eq!(spawn(64), (vec![told(8)], 2));
    let (notices, bodies) = spawn(2000);
    assert_eq!(
        (failures(&notices), bodies),
        (vec!["`tick` failed: it ran out of fuel".into()], 1)
    );
    assert_eq!(spawn(1 << 20).0, [told(-6)]);
}

#[test]
fn a_flood_of_text_is_cut_off_and_any_bytes_become_text() {
    let mut solo = Solo::new(written(
        r#"(data (i32.const 64) "\05\00\00\00\00\00\00\00<b>\ff\1b")
        (func (export "tick")
            (loop (br_if 0 (i32.eqz (call $print (i32.const 64) (i32.const 16) (i32.const 0) (i32.const 0))))))"#,
    ));
    let line = "<b>\u{FFFD}\x1b";
    let count = limits::TICK_BYTES as usize / (line.len() + 16);
    assert_eq!(solo.run(1), vec![Notice::Printed(line.into()); count]);
}

#[test]
fn a_file_that_is_no_mod_is_refused_with_the_reason() {
    let why = |file: &[u8]| Module::new(file).unwrap_err().to_string();
    assert_eq!(why(b"VOX "), "not a mod: it is not a WebAssembly file");
    let whole = written(r#"(func (export "tick"))"#);
    assert!(why(&whole.code()[..40]).contains("unexpected end"));
    let (tick, data) = (r#"(func (export "tick"))"#, "x".repeat(limits::CODE_BYTES));
    for (text, wanted) in [
        (
            r#"(memory 1) (func (export "main"))"#.into(),
            "it exports no callback",
        ),
        (tick.into(), "it has no memory"),
        (
            format!("(memory 129) {tick}"),
            "it starts with 8256 KiB of memory, and may have 8192",
        ),
        (
            format!(r#"(memory 17) (data (i32.const 0) "{data}") {tick}"#),
            "bytes of code and data, and may have 1048576",
        ),
        (
            format!(r#"(memory 1) (data (i32.const 65535) "xx") {tick}"#),
            "out of bounds",
        ),
        (
            format!("(memory 1) (table 20000 funcref) {tick}"),
            "it has 20000 table entries",
        ),
        (
            format!("(memory 1) (global (mut funcref) (ref.null func)) {tick}"),
            "a reference in a global",
        ),
        (
            format!("(memory 1) (func (drop (v128.const i64x2 0 0))) {tick}"),
            "SIMD",
        ),
        (
            format!(
                "(memory 1) (table 1 funcref) (func (table.set (i32.const 0) (ref.null func))) {tick}"
            ),
            "`table.set`",
        ),
        (
            format!(r#"(memory 1) (data "x") (func (data.drop 0)) {tick}"#),
            "`data.drop`",
        ),
        (
            format!(r#"(import "wasi" "clock_time_get" (func)) (memory 1) {tick}"#),
            "it imports `wasi.clock_time_get`, which `rubblestep_1` does not offer",
        ),
        (
            format!(r#"(import "env" "seed" (func (result f64))) (memory 1) {tick}"#),
            "does not offer; in place of `Math.random`, use `random`",
        ),
        (
            format!(r#"(import "env" "console.log" (func (param i32))) (memory 1) {tick}"#),
            "does not offer; to show text, use `print`",
        ),
        (
            format!(r#"(memory 1) (func $a) (start $a) (func (export "_initialize")) {tick}"#),
            "more than one of a start function",
        ),
        (
            format!(r#"(import "rubblestep_2" "rubble_hit" (func)) (memory 1) {tick}"#),
            "`rubblestep_2.rubble_hit`",
        ),
        (
            format!(r#"(import "rubblestep_1" "rubble_hit" (func)) (memory 1) {tick}"#),
            "`rubble_hit` has the wrong parameters",
        ),
        (
            format!(r#"(import "env" "memory" (memory 1)) {tick}"#),
            "`env.memory`, which is no function",
        ),
        (
            r#"(memory 1) (func (export "act"))"#.into(),
            "its `act` must take [I32] and give [I32]",
        ),
    ] {
        let why = why(&wat::parse_str(format!("(module {text})")).unwrap());
        assert!(why.contains(wanted), "{why}");
    }
}

#[test]
fn debug_information_does_not_count_and_does_not_travel() {
    let (body, notes) = (
        r#"(memory 1) (func (export "tick"))"#,
        "x".repeat(2 * limits::CODE_BYTES),
    );
    let [plain, debug] = [
        body.into(),
        format!(r#"{body} (@custom ".debug_info" "{notes}")"#),
    ]
    .map(|text| Module::new(&wat::parse_str(format!("(module {text})")).unwrap()).unwrap());
    assert_eq!(plain.code(), debug.code());
    assert_eq!(Module::new(plain.code()).unwrap().code(), plain.code());
}

#[test]
fn only_the_owner_replaces_a_mod_and_only_by_a_mod() {
    let [first, second] = [1, 2].map(|it| {
        written(&format!(
            r#"(func (export "tick") (call $tell (i32.const {it})))"#
        ))
    });
    let mut solo = Solo::new(first);
    let mut request = rubblestep_mods::replacement(Some(&second));
    assert!(!solo.apply(Step::Action(PeerId(2), &request)));
    *request.last_mut().unwrap() ^= 0xFF;
    assert!(!solo.apply(Step::Action(crate::OWNER, &request)));
    let notices = solo.run(1);
    assert!(failures(&notices)[0].starts_with("`load` failed: not a mod") && notices[1] == told(1));
    assert!(solo.replace(Some(&second)));
    assert_eq!(solo.run(1), [Notice::Replaced(second.digest()), told(2)]);
    assert!(solo.replace(None));
    assert_eq!(solo.run(1), [Notice::Replaced(0)]);
}
