//! An edited snapshot loads into a sound world, or is refused.

#![no_main]

use rubblestep::Snapshot;
use rubblestep_fuzz::{edit_sections, world};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = edit_sections(
        include_bytes!("../../tests/files/format1/world.snap"),
        input,
    );
    let (Ok(snapshot), mut world) = (Snapshot::open(&file), world()) else {
        return;
    };
    _ = snapshot.visit_names(&mut [0; 64], &mut |_, _| ());
    let loaded = snapshot.load(&mut world);
    assert!(
        loaded.is_ok() || !input.is_empty(),
        "the file itself must load"
    );
    world.check_invariants();
    world.step();
});
