//! A mod's memory and globals as state.

use rubblestep::game::Play;
use rubblestep::net::{Replica, Step};
use rubblestep::{Difference, Leaves, Section, Snapshot};
use rubblestep_mods::{Mod, Module, Notice, Plain};

use crate::{Solo, level, told, written};

/// In each tick it grows by a page, counts in a global and at the end of its memory, and tells the
/// sum of those counts, the count from the page before and its size.
pub fn grower() -> Module {
    written(
        r#"(global $ticks (mut f64) (f64.const 0))
        (func $begin (global.set $ticks (f64.const 100))) (start $begin)
        (func (export "tick") (local $end i32)
            (local.set $end (i32.shl (memory.size) (i32.const 16)))
            (drop (memory.grow (i32.lt_u (memory.size) (i32.const 20))))
            (global.set $ticks (f64.add (global.get $ticks) (f64.const 1)))
            (i32.store (i32.sub (i32.shl (memory.size) (i32.const 16)) (i32.const 4))
                (i32.add (i32.load (i32.sub (local.get $end) (i32.const 4))) (i32.const 1000)))
            (call $tell (i32.add (i32.trunc_f64_s (global.get $ticks))
                (i32.add (memory.size) (i32.load (i32.sub (local.get $end) (i32.const 4)))))))"#,
    )
}

fn after(ticks: i32) -> Notice {
    told(100 + ticks + 1000 * (ticks - 1) + ticks + 1)
}

#[test]
fn a_rewind_takes_back_memory_globals_growth_and_a_reload() {
    let mut solo = Solo::new(grower());
    assert_eq!(solo.run(2), [after(1), after(2)]);
    let (hash, mark) = (solo.play.state_hash(), solo.play.mark());
    for reloads in [false, true, false] {
        assert_eq!(solo.run(3), [after(3), after(4), after(5)]);
        if reloads {
            solo.replace(Some(&written(
                r#"(func (export "tick") (call $tell (i32.const 0)))"#,
            )));
            assert_eq!(solo.run(1)[1], told(0));
        }
        assert_ne!(solo.play.state_hash(), hash);
        solo.play.restore(&mark).unwrap();
        assert_eq!(solo.play.state_hash(), hash);
    }
}

#[test]
fn a_snapshot_holds_all_of_a_mod() {
    let (mut solo, mut file) = (Solo::new(grower()), Vec::new());
    solo.run(4);
    Snapshot::save(&mut solo.play, &mut file).unwrap();
    assert!(file.len() < 2000, "pages of zeros are left out");
    solo.play = Solo::blank();
    solo.play.load(&Snapshot::open(&file).unwrap()).unwrap();
    assert_eq!(solo.run(1), [after(5)]);
}

#[test]
fn kept_hashes_are_the_sums_of_the_leaves_and_a_difference_names_its_page() {
    let module = written(
        r#"(func (export "act") (param i32) (result i32)
            (i32.store (i32.const 5000) (i32.xor (i32.load (i32.const 5000)) (i32.const 1))) (i32.const 1))"#,
    );
    let [mut first, mut second] = [(); 2].map(|()| Solo::new(module.clone()));
    for differs in [true, false] {
        first.act(b"");
        assert_eq!(first.run(1), second.run(1));
        let found = Difference::between(&mut first.play, &mut second.play)
            .map(|it| it.object().to_string());
        assert_eq!(
            found.as_deref(),
            differs.then_some("page 4 of the mod's memory")
        );
        for section in [Section::MOD_FILE, Section::MOD_STATE, Section::MOD_MEMORY] {
            let mut sum = 0u64;
            let add = &mut |leaf: rubblestep::Leaf<'_>| {
                sum = sum.wrapping_add(leaf.hash());
                Ok(())
            };
            first.play.visit(section, add).unwrap();
            assert_eq!(first.play.section_hash(section), sum);
        }
    }
}

#[test]
fn a_game_without_a_mod_has_its_own_hashes() {
    let mut bare = Play::owned(Plain::default(), level(), 0).unwrap();
    let mut modded = Play::owned(Mod::default(), level(), 0).unwrap();
    bare.apply(Step::Tick, &mut |_| ());
    modded.apply(Step::Tick, &mut |_| ());
    assert_eq!(bare.state_hash(), modded.state_hash());
}

#[test]
fn the_next_mod_is_given_what_the_last_one_carried() {
    let version = |accepts: i32| {
        written(&format!(
            r#"(data (i32.const 64) "\01\00\00\00\00\00\00\00\2a")
            (func (export "start") (call $tell (i32.const -1)))
            (func (export "joined") (param i32) (call $tell (local.get 0)))
            (func (export "save") (drop (call $carry (i32.const 64) (i32.const 16) (i32.const 0) (i32.const 0))))
            (func (export "load") (result i32)
                (drop (call $message (i32.const 0) (i32.const 0) (i32.const 128) (i32.const 16)))
                (call $tell (i32.load (i32.const 136))) (i32.const {accepts}))"#
        ))
    };
    let mut solo = Solo::new(version(0));
    assert_eq!(solo.run(0), [told(-1), told(0)]);
    solo.replace(Some(&version(1)));
    assert_eq!(solo.run(0)[1..], [told(42)]);
    solo.replace(Some(&version(0)));
    assert_eq!(solo.run(0)[1..], [told(42), told(-1), told(0)]);
}

#[test]
fn every_kind_of_write_reaches_the_state_wherever_it_falls_among_the_pages() {
    let stores = [
        "i32.store8",
        "i32.store16",
        "i32.store",
        "i64.store8",
        "i64.store16",
        "i64.store32",
        "i64.store",
        "f32.store",
        "f64.store",
    ];
    let mut writes = Vec::new();
    for (store, len) in stores.into_iter().zip([1, 2, 4, 1, 2, 4, 8, 4, 8]) {
        // No byte of either value is zero.
        let value = if store.starts_with('f') { "0.1" } else { "-1" };
        let value = format!("({}.const {value})", &store[..3]);
        for (address, offset) in [
            (5000, 0),
            (2047, 0),
            (1023, 4095),
            (1023, 4096),
            (16383, 0),
            (15359, 1023),
            (65536 - len, 0),
        ] {
            let write = format!("({store} offset={offset} (i32.const {address}) {value})");
            writes.push((write, address + offset, len));
        }
    }
    for (at, len) in [(1023, 2), (2047, 1026), (3000, 9000), (64512, 1024)] {
        for range in ["fill", "copy", "init $text"] {
            // The text also lies at 20,480 from the start.
            let from = if range == "copy" { 20480 } else { 1 };
            let write =
                format!("(memory.{range} (i32.const {at}) (i32.const {from}) (i32.const {len}))");
            writes.push((write, at, len));
        }
    }
    let text = "x".repeat(9216);
    for (write, at, len) in writes {
        let mut solo = Solo::new(written(&format!(
            r#"(data $text "{text}") (data (i32.const 20480) "{text}")
               (func (export "tick") (local i64 f32) {write})"#
        )));
        solo.apply(Step::Tick);
        let mut filled = Vec::new();
        let listed = solo.play.visit(Section::MOD_MEMORY, &mut |leaf| {
            let bytes = (leaf.key * 1024..).zip(leaf.bytes);
            filled.extend(bytes.filter(|it| *it.1 != 0).map(|it| it.0));
            Ok(())
        });
        filled.retain(|it| !(20480..20480 + 9216).contains(it));
        assert!(
            listed.is_ok() && filled.into_iter().eq(at..at + len),
            "{write}"
        );
    }
}

#[test]
fn a_write_across_two_of_webassemblys_pages_is_rewound() {
    let mut solo = Solo::new(written(
        r#"(func (export "start") (drop (memory.grow (i32.const 2))))
        (func (export "tick")
            (i32.store (i32.const 65534) (i32.add (i32.load (i32.const 65534)) (i32.const 0x01000001)))
            (call $tell (i32.add (i32.load (i32.const 65534)) (i32.load (i32.const 131072)))))"#,
    ));
    assert_eq!(solo.run(1), [told(0x0100_0001)]);
    let mark = solo.play.mark();
    for _ in 0..2 {
        assert_eq!(solo.run(2), [told(0x0200_0002), told(0x0300_0003)]);
        solo.play.restore(&mark).unwrap();
    }
    solo.check_tick();
}
