//! A mod calls any imports with any arguments. The world stays sound, and a rewind repeats it all.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use rubblestep::game::Play;
use rubblestep::net::{PeerId, Players, Replica, Step};
use rubblestep::*;
use rubblestep_mods::{Mod, Module};

/// Its action is an import's number, a count of the last results' words to pass on, and more arguments.
static RELAY: LazyLock<Module> = LazyLock::new(|| {
    let names = Vec::from_iter(rubblestep_mods::import_names());
    let imports = names
        .iter()
        .map(|it| format!(r#"(import "rubblestep_1" "{it}" (func ${it} (type 0)))"#));
    let text = format!(
        r#"(module (type (func (param i32 i32 i32 i32) (result i32))) {} (memory 1) (table funcref (elem {}))
        (func (export "act") (param $kept i32) (result i32)
            (drop (call $rubble_message (i32.const 0) (i32.const 0) (i32.const 0) (i32.const 512)))
            (local.set $kept (i32.shl (i32.load8_u (i32.const 9)) (i32.const 3)))
            (memory.copy (i32.const 8192) (i32.const 4096) (local.get $kept))
            (memory.copy (i32.add (i32.const 8192) (local.get $kept)) (i32.const 16) (i32.const 256))
            (call_indirect (type 0)
                (i32.const 8192) (i32.add (local.get $kept) (i32.sub (i32.load (i32.const 0)) (i32.const 8)))
                (i32.const 4096) (i32.const 2048) (i32.rem_u (i32.load8_u (i32.const 8)) (i32.const {})))))"#,
        String::from_iter(imports),
        String::from_iter(names.iter().map(|it| format!("${it} "))),
        names.len(),
    );
    Module::new(&wat::parse_str(text).unwrap()).unwrap()
});

fn scene() -> std::result::Result<Play<'static, Mod>, Error> {
    let mut limits = Limits::new(512, 32);
    (limits.materials, limits.journal_bytes) = (511, 16 << 20);
    let (mut world, wood) = (World::owned(&limits)?, MaterialId::new(0, 1));
    let mut material = Material::DEFAULT;
    material.flammable = true;
    world.edit().define_material(wood, &material)?;
    for (kind, z) in [
        (BodyKind::Static, 0),
        (BodyKind::Dynamic, 6),
        (BodyKind::Dynamic, 12),
        (BodyKind::Prefab, 0),
    ] {
        world.edit().spawn(
            &BodyDef::new(kind).at(Vec3::from_ints(0, 0, z)),
            &Block::new([12, 9, 6], wood),
        )?;
    }
    Play::owned(Mod::default().with(RELAY.clone()), world, 4)
}

/// Mostly words that mean something: ids, small whole numbers and ordinary floats.
fn word(input: &mut Unstructured<'_>, world: &World<'_>) -> Result<u64> {
    let pack = |number: u32, birth: u32| u64::from(birth) << 32 | u64::from(number);
    let (kind, small): (u8, u8) = input.arbitrary()?;
    Ok(match kind % 8 {
        0 => world
            .bodies()
            .nth(usize::from(small % 8))
            .map_or(0, |it| pack(it.id().number, it.id().birth)),
        1 => world
            .joints()
            .nth(usize::from(small % 8))
            .map_or(0, |it| pack(it.id.number, it.id.birth)),
        2 => u64::from(small % 4),
        3 => small.into(),
        4 | 5 => (f64::from(small.cast_signed()) / 4.0).to_bits(),
        6 => f64::powi(-2.0, i32::from(small % 80) - 36).to_bits(),
        _ => input.arbitrary()?,
    })
}

fn action(input: &mut Unstructured<'_>, world: &World<'_>) -> Result<Vec<u8>> {
    let mut bytes = vec![
        input.arbitrary()?,
        *input.choose(&[0, 0, 1, 4, 13, 18, 89, 102])?,
        0,
        0,
        0,
        0,
        0,
        0,
    ];
    for _ in 0..input.int_in_range(0..=30)? {
        bytes.extend(word(input, world)?.to_le_bytes());
    }
    Ok(rubblestep_mods::action(&bytes))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (input, mut play, owner) = (&mut Unstructured::new(input), scene().unwrap(), PeerId(1));
    play.apply(Step::Joined(owner, Players(1)), &mut |_| ());
    let (mark, mut actions) = (play.mark(), Vec::new());
    let turn = |play: &mut Play<'_, Mod>, action: &[u8]| {
        for step in [Step::Action(owner, action), Step::Tick] {
            play.apply(step, &mut |_| ());
        }
    };
    while !input.is_empty() && actions.len() < 12 {
        let Ok(action) = action(input, play.world()) else {
            break;
        };
        turn(&mut play, &action);
        play.world().check_invariants();
        actions.push(action);
    }
    let hash = play.state_hash();
    play.restore(&mark).unwrap();
    actions.iter().for_each(|it| turn(&mut play, it));
    assert_eq!(play.state_hash(), hash);
});
