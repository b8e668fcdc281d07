//! Broad recordings of physics under rules 1. Never make them again.
//!
//! | File | Holds |
//! |---|---|
//! | `joints.rec` | every kind of joint, with limits, motors and springs; a chain; two joints that break |
//! | `pile.rec` | a heap of bitten cubes, a heavy block on light plates, a kinematic pusher and a bullet |
//! | `wreck.rec` | a hollow tower that is blown over, and breaks further by impact damage |
//! | `character.rec` | a character that climbs steps, pushes a crate, jumps and rides a platform |
//!
//! Under their own rules they must simulate to the same hashes. Under any, they must play whole.

use rubblestep::recording::Recording;
use rubblestep::*;

use crate::released::{expect_of_simulating, under_any_rules, watch};

macro_rules! rules_1 {
    ($name:literal) => {
        include_bytes!(concat!("../../files/rules1/", $name)).as_slice()
    };
}

/// Plays a file from its effects and simulates it again. Gives the world that playing ends on.
fn check(
    file: &[u8],
    ticks: u64,
    mut tick: impl FnMut(&mut World<'_>, &[u8]) -> Result<(), Error>,
) -> World<'static> {
    let [_, other_rules] = under_any_rules(file);
    watch(&Recording::open(&other_rules).unwrap());
    let recording = Recording::open(&file).unwrap();
    assert_eq!((recording.header().rules, recording.ticks()), (1, 0..ticks));
    let (mut world, _) = watch(&recording);
    let outcome = recording.verify(&mut world, &mut [0; 4096], &mut tick);
    expect_of_simulating(&recording, outcome);
    watch(&recording).0
}

#[test]
fn joints_play_whole() {
    let world = check(rules_1!("joints.rec"), 240, script::tick);
    assert_eq!(world.joints().count(), 15);
}

#[test]
fn a_pile_plays_whole() {
    let world = check(rules_1!("pile.rec"), 240, script::tick);
    assert_eq!(world.bodies().count(), 25);
}

#[test]
fn a_wreck_plays_whole() {
    let world = check(rules_1!("wreck.rec"), 300, script::tick);
    let totals = world.totals();
    let left: u64 = world.bodies().map(|body| body.voxels()).sum();
    assert!(totals.bodies == 3 && totals.removed > 1000);
    assert_eq!(
        left + totals.removed + totals.dust,
        (20 * 20 - 16 * 16) * 90
    );
}

/// An input is the walk along x and y, and the speed of a jump. The last body is a prefab that is
/// put where the character is, so that the hashes cover that.
fn walker() -> impl FnMut(&mut World<'_>, &[u8]) -> Result<(), Error> {
    let mut character = Character::new(Vec3::ZERO);
    move |world, input| {
        world.clear_commands();
        world.step();
        let [x, y, jump] = [0, 1, 2].map(|index| i32::from(input[index] as i8));
        if jump != 0 {
            character.velocity.z = Fx::from_int(jump);
        }
        world.move_character(&mut character, Vec3::from_ints(x, y, 0))?;
        let marker = world.bodies().last().unwrap().id();
        world.edit().set_pose(marker, &Pose::at(character.position))
    }
}

#[test]
fn a_character_plays_whole() {
    let world = check(rules_1!("character.rec"), 300, walker());
    assert!(world.bodies().last().unwrap().pose().position.x > Fx::from_int(80));
}
