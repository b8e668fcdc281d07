//! A replica is sent an edited command stream. Whatever it makes of that, it stays sound.

#![no_main]

use rubblestep_fuzz::{Edit, world};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let streams: [&[u8]; 2] = [
        include_bytes!("../../tests/files/format1/world.commands"),
        include_bytes!("../../tests/files/format2/world.commands"),
    ];
    let mut commands = streams[input.len() % 2].to_vec();
    Edit::all(input).for_each(|edit| edit.apply(&mut commands, 0));
    let mut world = world();
    _ = world.edit().apply(&commands);
    world.check_invariants();
    world.step();
});
