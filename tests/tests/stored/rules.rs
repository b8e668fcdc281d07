//! Broad recordings of physics under each released version of the rules. Never make them again.
//!
//! | File | From rules | Holds |
//! |---|--:|---|
//! | `joints.rec` | 1 | every kind of joint, with limits, motors and springs; a chain; two joints that break |
//! | `pile.rec` | 1 | a heap of bitten cubes, a heavy block on light plates, a kinematic pusher and a bullet |
//! | `wreck.rec` | 1 | a hollow tower that is blown over, and breaks further by impact damage |
//! | `character.rec` | 1 | a character that climbs steps, pushes a crate, jumps and rides a platform |
//! | `heap.rec` | 2 | one island that is large enough to be divided into bands; the last tick cuts it all away, to keep the file small |
//! | `house.rec` | 2 | `house.toml`: a house that is holed into rubble, burns and collapses |
//! | `truck.rec` | 2 | a truck that rams a wall, and a rigid character that carries and throws a stone |
//!
//! Under their own rules they must simulate to the same hashes. Under any, they must play whole.

use rubblestep::file::RULES_VERSION;
use rubblestep::gameplay::{CharacterInput, RigidCharacter, Vehicle, VehicleInput, WheelDef};
use rubblestep::recording::Recording;
use rubblestep::script::Action;
use rubblestep::*;

use crate::released::{expect_of_simulating, under_any_rules, watch};

/// A file, with the version of the rules that made it.
macro_rules! under_rules {
    ($rules:literal, $name:literal) => {
        (
            $rules,
            include_bytes!(concat!("../../files/rules", $rules, "/", $name)).as_slice(),
        )
    };
}

macro_rules! under_each {
    ($name:literal) => {
        [under_rules!(1, $name), under_rules!(2, $name)]
    };
}

/// Plays a file from its effects and simulates it again. Gives the world that playing ends on.
fn check(
    (rules, file): (u16, &[u8]),
    ticks: u64,
    mut tick: impl FnMut(&mut World<'_>, &[u8]) -> Result<(), Error>,
) -> World<'static> {
    let [_, other_rules] = under_any_rules(file);
    watch(&Recording::open(&other_rules).unwrap());
    let recording = Recording::open(&file).unwrap();
    assert_eq!(
        (recording.header().rules, recording.ticks()),
        (rules, 0..ticks)
    );
    let (mut world, _) = watch(&recording);
    let outcome = recording.verify(&mut world, &mut [0; 4096], &mut tick);
    expect_of_simulating(&recording, outcome);
    watch(&recording).0
}

fn all_voxels(world: &World<'_>) -> u64 {
    let left: u64 = world.bodies().map(|body| body.voxels()).sum();
    left + world.totals().removed + world.totals().dust
}

#[test]
fn the_rules_of_this_build_have_recordings() {
    assert_eq!(
        under_each!("pile.rec").map(|it| it.0).last(),
        Some(&RULES_VERSION)
    );
}

#[test]
fn joints_play_whole() {
    for file in under_each!("joints.rec") {
        assert_eq!(check(file, 240, script::tick).joints().count(), 15);
    }
}

#[test]
fn a_pile_plays_whole() {
    for file in under_each!("pile.rec") {
        assert_eq!(check(file, 240, script::tick).bodies().count(), 25);
    }
}

#[test]
fn a_wreck_plays_whole() {
    for file in under_each!("wreck.rec") {
        let world = check(file, 300, script::tick);
        assert!(world.totals().bodies >= 3 && world.totals().removed > 1000);
        assert_eq!(all_voxels(&world), (20 * 20 - 16 * 16) * 90);
    }
}

#[test]
fn a_large_island_plays_whole() {
    let world = check(under_rules!(2, "heap.rec"), 40, script::tick);
    assert_eq!(world.totals().removed, 576 * 3 * 3 * 2);
}

#[test]
fn a_burning_house_plays_whole() {
    let (rules, file) = under_rules!(2, "house.rec");
    let world = check((rules, file), 420, script::tick);
    assert!(world.totals().debris_bodies > 10);
    assert_eq!(
        all_voxels(&world),
        4 * 2 * 2 * 20 + 30 * 24 * 2 + 26 * 2 * 20 + 8 * 8 * 6
    );

    let recording = Recording::open(&file).unwrap();
    let mut playback = recording.playback(&recording.keyframe(0).unwrap());
    let buffer = &mut [0; 256];
    let (_, input) = playback.next_input(buffer).unwrap().unwrap();
    let lit = Action::Ignite(Vec3::from_ints(1, 1, 4));
    assert_eq!(postcard::from_bytes(input), Ok(lit));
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
    for file in under_each!("character.rec") {
        let world = check(file, 300, walker());
        assert!(world.bodies().last().unwrap().pose().position.x > Fx::from_int(80));
    }
}

/// An input is the throttle and the steering in hundredths, the walk along x, and 1 to throw. The
/// first two bodies are the truck and the stone.
fn driver() -> impl FnMut(&mut World<'_>, &[u8]) -> Result<(), Error> {
    let mut state = None;
    move |world, input| {
        world.clear_commands();
        if state.is_none() {
            let [body, stone] = [0, 1].map(|n| world.bodies().nth(n).unwrap().id());
            let wheels = [(26, 1), (26, 13), (4, 1), (4, 13)]
                .map(|(x, y)| WheelDef::new(Vec3::from_ints(x, y, 0), x > 20));
            let (feet, skin) = (Vec3::from_ints(0, -40, 0), MaterialId::new(0, 2));
            let mut person = RigidCharacter::spawn(world, feet, RigidCharacter::SIZE, skin)?;
            person.pick_up(world, stone)?;
            state = Some((Vehicle::new(world, body, &wheels)?, person));
        }
        let (truck, person) = state.as_mut().unwrap();
        let [throttle, steer, walk, throw] = [0, 1, 2, 3].map(|n| i32::from(input[n] as i8));
        let [throttle, steer] = [throttle, steer].map(|it| Fx::from_ratio(it, 100));
        truck.update(world, &VehicleInput::new(throttle, steer, Fx::ZERO))?;
        let mut walking = CharacterInput::new(Vec3::from_ints(walk, 0, 0));
        walking.hold = Vec3::from_ints(9, 0, 4);
        person.update(world, &walking)?;
        if throw == 1 {
            person.throw(world, Vec3::from_ints(60, 0, 30))?;
        }
        world.step();
        Ok(())
    }
}

#[test]
fn a_truck_and_a_rigid_character_play_whole() {
    let world = check(under_rules!(2, "truck.rec"), 240, driver());
    let [truck, stone] = [0, 1].map(|n| world.bodies().nth(n).unwrap().pose().position.x);
    assert!(truck > Fx::from_int(100) && stone > Fx::from_int(80));
    assert!(world.totals().debris_bodies > 3);
}
