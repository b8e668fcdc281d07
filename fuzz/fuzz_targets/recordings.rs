//! An edited recording plays from its effects into a sound world, as far as it goes.

#![no_main]

use rubblestep::World;
use rubblestep::file::FileError;
use rubblestep::recording::Recording;
use rubblestep_fuzz::{edit_sections, world};

fn play(file: &[u8], world: &mut World<'_>) -> Result<(), FileError> {
    let recording = Recording::open(&file)?;
    let first = recording.keyframe(0)?;
    first.snapshot.load(world)?;
    let (mut playback, buffer) = (recording.playback(&first), &mut [0; 8192]);
    while playback.apply_next(&mut world.edit(), buffer)?.is_some() {}
    recording.keyframe(u64::MAX).map(drop)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = edit_sections(
        include_bytes!("../../tests/files/format1/scenario.rec"),
        input,
    );
    let mut world = world();
    let played = play(&file, &mut world);
    assert!(
        played.is_ok() || !input.is_empty(),
        "the file itself must play: {played:?}"
    );
    world.check_invariants();
});
