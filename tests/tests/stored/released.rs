//! Files of every released format, which every later build must open. Never make them again.

use rubblestep::recording::Recording;
use rubblestep::*;

use crate::rubble::{empty, with_versions};

/// What the run that made them reported.
const HASH: u64 = 0x325e2c7ca0c8092e;
const VOXELS: u64 = 446;

/// Rules 0 were never any build's, so these pass whatever becomes of physics.
fn under_other_rules(file: &[u8]) -> Vec<u8> {
    with_versions(file, 1, 0)
}

#[test]
fn a_snapshot_of_format_1_loads() {
    let (file, mut world) = (
        under_other_rules(include_bytes!("../../files/format1.snap")),
        empty(),
    );
    Snapshot::open(&file).unwrap().load(&mut world).unwrap();
    let voxels: u64 = world.bodies().map(|body| body.voxels()).sum();
    assert_eq!((world.hash(), voxels, world.tick()), (HASH, VOXELS, 90));
}

#[test]
fn a_recording_of_format_1_plays() {
    let (file, mut world) = (
        under_other_rules(include_bytes!("../../files/format1.rec")),
        empty(),
    );
    let recording = Recording::open(&file).unwrap();
    let first = recording.keyframe(0).unwrap();
    first.snapshot.load(&mut world).unwrap();
    let mut playback = recording.playback(&first);
    while let Some(tick) = playback
        .apply_next(&mut world.edit(), &mut [0; 1024])
        .unwrap()
    {
        assert_eq!(world.hash(), tick.hash);
    }
    assert_eq!((world.hash(), playback.position()), (HASH, 90));
}
