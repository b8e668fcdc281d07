//! What format 2 added, which every later build must open whole. Never make these files again.
//!
//! `world.snap` has each new kind of leaf, `world.commands` built its structure with each new kind of
//! command, and `world.txt` is what that world said of itself. The command recorded `collapse.rec`
//! from `collapse.toml`, before rules 2 were fixed. `materials.snap` and `materials.commands` hold a
//! material of each kind.

use rubblestep::recording::Recording;
use rubblestep::*;

use crate::released::{describe_structure, watch};

macro_rules! format_2 {
    ($name:literal) => {
        include_bytes!(concat!("../../files/format2/", $name)).as_slice()
    };
}

#[test]
fn a_snapshot_and_its_commands_hold_what_the_world_said() {
    let file = format_2!("world.snap");
    let snapshot = Snapshot::open(&file).unwrap();
    let limits = snapshot.summary().limits;
    assert_eq!((snapshot.header().format, limits.stress_bricks), (2, 100));
    let (mut world, mut replica) = (
        World::owned(&limits).unwrap(),
        Kernel::owned(&limits).unwrap(),
    );
    snapshot.load(&mut world).unwrap();
    replica.edit().apply(format_2!("world.commands")).unwrap();
    let said = str::from_utf8(format_2!("world.txt")).unwrap();
    assert_eq!(
        [describe_structure(&world), describe_structure(&replica)],
        [said; 2]
    );
    assert_eq!([world.hash(), replica.hash()], [snapshot.summary().hash; 2]);
    assert_eq!(
        world.strength(MaterialId::new(0, 1)),
        Some(Strength::new(Fx::from_ratio(1, 8), Fx::from_int(4)))
    );
    assert!(world.settings().collapse && world.section_hash(Section::UNJUDGED) != 0);
}

#[test]
fn a_recording_of_a_collapse_plays_whole() {
    let file = format_2!("collapse.rec");
    let (world, voxels) = watch(&Recording::open(&file).unwrap());
    let Totals {
        removed,
        dust,
        debris_bodies,
        ..
    } = world.totals();
    // The two boxes, and the voxel that welds them.
    assert_eq!(voxels + removed + dust, 6 * 6 * 40 + 12 * 2 * 2 + 1);
    assert!(debris_bodies > 3 && dust > 0);
}

#[test]
fn materials_keep_their_kind_tag_and_whether_they_burn() {
    use MaterialKind::*;
    let file = format_2!("materials.snap");
    let snapshot = Snapshot::open(&file).unwrap();
    let limits = snapshot.summary().limits;
    let (mut world, mut replica) = (
        World::owned(&limits).unwrap(),
        Kernel::owned(&limits).unwrap(),
    );
    snapshot.load(&mut world).unwrap();
    let commands = format_2!("materials.commands");
    replica.edit().apply(commands).unwrap();
    assert_eq!([world.hash(), replica.hash()], [snapshot.summary().hash; 2]);
    for (index, kind) in (1..).zip([
        Other, Glass, Wood, Masonry, Plaster, Metal, Plastic, Foliage, Earth, Rock, Ice, Charcoal,
    ]) {
        let it = world.material(MaterialId::new(0, index));
        let expected = (kind, index % 2 == 0, 1000 * u16::from(index));
        assert_eq!((it.kind, it.flammable, it.tag), expected);
    }
}
