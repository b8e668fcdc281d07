use rubblestep::gameplay::*;
use rubblestep::*;
use rubblestep_tests::bodies::*;

const SKIN: MaterialId = MaterialId::new(0, 200);
const STAND: CharacterInput = CharacterInput::new(Vec3::ZERO);
const MASS: f64 = 6.0 * 6.0 * 18.0 * 0.123;

pub fn person(world: &mut World<'_>, at: [f64; 3]) -> RigidCharacter {
    world
        .edit()
        .define_material(SKIN, &RigidCharacter::MATERIAL)
        .unwrap();
    RigidCharacter::spawn(world, vec(at), RigidCharacter::SIZE, SKIN).unwrap()
}

fn east(speed: f64) -> CharacterInput {
    CharacterInput::new(vec([speed, 0.0, 0.0]))
}

fn play(world: &mut World<'_>, who: &mut RigidCharacter, input: CharacterInput, seconds: f64) {
    for _ in 0..(seconds * f64::from(world.settings().tick_rate)).round() as u32 {
        who.update(world, &input).unwrap();
        world.step();
    }
    world.check_invariants();
}

fn feet(world: &World<'_>, who: &RigidCharacter) -> [f64; 3] {
    let [x, y, z] = centre(world, who.body);
    [x, y, z - 9.0]
}

#[test]
fn it_walks_stops_and_sleeps_at_any_tick_rate() {
    for rate in [20, 30, 60, 120] {
        let mut world = small_world(|it| it.tick_rate = rate);
        let mut who = person(&mut world, [0.0; 3]);
        play(&mut world, &mut who, east(40.0), 2.0);
        // It takes 0.2 s to reach its speed at 200 voxels a second squared.
        assert_near(feet(&world, &who), [76.0, 0.0, 0.0], 1.0);
        assert_near(velocity(&world, who.body), [40.0, 0.0, 0.0], 0.1);
        play(&mut world, &mut who, STAND, 3.0);
        assert_near(feet(&world, &who), [80.0, 0.0, 0.0], 1.0);
        assert!(all_asleep(&world) && who.ground.is_some() && !who.is_crushed(&world));
        play(&mut world, &mut who, east(-40.0), 1.0);
        assert_near(feet(&world, &who), [44.0, 0.0, 0.0], 1.5);
    }
}

#[test]
fn it_jumps_as_high_as_its_speed_takes_it() {
    for rate in [30, 60, 120] {
        let mut world = small_world(|it| it.tick_rate = rate);
        let (mut who, mut leap, mut top) = (person(&mut world, [0.0; 3]), STAND, 0f64);
        leap.jump = fx(45.0);
        play(&mut world, &mut who, STAND, 2.0);
        // Holding the button adds nothing in the air.
        for _ in 0..rate * 3 / 4 {
            play(&mut world, &mut who, leap, 1.0 / f64::from(rate));
            top = top.max(feet(&world, &who)[2]);
        }
        assert_near([top], [45.0 * 45.0 / 2.0 / GRAVITY], 0.3);
    }
}

#[test]
fn it_takes_stairs_both_ways_but_not_a_higher_step() {
    for (rise, tread, speed, rate) in [
        (2, 3, 40.0, 60),
        (4, 8, 10.0, 60),
        (1, 1, 40.0, 60),
        (3, 4, 60.0, 30),
        (2, 3, 20.0, 120),
    ] {
        let mut world = world(|it| it.tick_rate = rate);
        for step in 0..8 {
            let at = [
                10.0 + f64::from(step * tread),
                -200.0,
                f64::from(step * rise),
            ];
            fixed(&mut world, at, [100 - step * tread, 400, rise]);
        }
        let top = f64::from(8 * rise);
        fixed(&mut world, [90.0, -200.0, top], [20, 400, 5]);
        let mut who = person(&mut world, [0.0; 3]);
        play(
            &mut world,
            &mut who,
            CharacterInput::new(vec([speed, speed / 3.0, 0.0])),
            75.0 / speed,
        );
        assert_near([feet(&world, &who)[0]], [70.0], 12.0);
        play(&mut world, &mut who, east(speed), 50.0 / speed);
        assert_near(
            [feet(&world, &who)[0], feet(&world, &who)[2]],
            [87.0, top],
            0.2,
        );
        for _ in 0..(110.0 / speed * f64::from(rate)) as u32 {
            play(&mut world, &mut who, east(-speed), 1.0 / f64::from(rate));
            assert!(
                who.ground.is_some(),
                "{rise} by {tread}: {:?}",
                who.position
            );
        }
        assert_near([feet(&world, &who)[2]], [0.0], 0.2);
    }
}

#[test]
fn it_stands_on_a_gentle_slope_and_slides_off_a_steep_one() {
    for (degrees, stands) in [(20.0f64, true), (45.0, true), (60.0, false)] {
        let mut world = small_world(|_| {});
        let ramp = fixed(&mut world, [-100.0, -20.0, -2.0], [200, 40, 4]);
        turn(
            &mut world,
            ramp,
            Quat::from_axis_angle(Vec3::Y, fx(-degrees.to_radians())),
        );
        let height = 23.0 * degrees.to_radians().tan() + 2.0 / degrees.to_radians().cos();
        let mut who = person(&mut world, [20.0, 0.0, height + 0.1]);
        play(&mut world, &mut who, STAND, 3.0);
        assert_eq!(
            (feet(&world, &who)[0] - 20.0).abs() < 0.5,
            stands,
            "{degrees}"
        );
        play(&mut world, &mut who, east(20.0), 2.0);
        assert_eq!(feet(&world, &who)[2] > height + 10.0, stands, "{degrees}");
    }
}

#[test]
fn it_weighs_on_what_it_stands_on() {
    let mut world = small_world(|_| {});
    let slab = loose(&mut world, [-10.0, -10.0, 0.0], [20, 20, 1]);
    let mut who = person(&mut world, [0.0, 0.0, 1.0]);
    play(&mut world, &mut who, STAND, 2.0);
    let from_the_ground = world.contacts(slab).filter(|it| it.other.is_none());
    let borne: f64 = from_the_ground.map(|it| it.force.z.to_f64()).sum();
    assert_near([borne / GRAVITY], [400.0 + MASS], 5.0);
    assert!(world.contacts(who.body).all(|it| it.other == Some(slab)));
    assert_eq!(who.ground.unwrap().body, Some(slab));
}

#[test]
fn walking_on_a_raft_keeps_momentum() {
    let mut world = small_world(|_| {});
    let raft = block(
        &mut world,
        BodyKind::Dynamic,
        [-10.0, -4.0, 0.0],
        [60, 8, 1],
        ICE,
    );
    let mut who = person(&mut world, [0.0, 0.0, 1.0]);
    play(&mut world, &mut who, east(20.0), 1.0);
    let [own, other] = [who.body, raft].map(|it| velocity(&world, it)[0]);
    assert_near(
        [own - other, (own * MASS + other * 480.0) / MASS],
        [20.0, 0.0],
        0.2,
    );
}

#[test]
fn it_rides_a_deck_that_turns_and_one_that_lifts() {
    let mut world = small_world(|_| {});
    let deck = block(
        &mut world,
        BodyKind::Kinematic,
        [-40.0, -40.0, 10.0],
        [80, 80, 2],
        PLAIN,
    );
    let mut who = person(&mut world, [25.0, 0.0, 12.0]);
    world
        .set_velocity(deck, vec([5.0, 0.0, 10.0]), Vec3::Z)
        .unwrap();
    play(&mut world, &mut who, STAND, 1.0);
    let spot = |world: &World<'_>, who: &RigidCharacter| {
        world
            .body(deck)
            .unwrap()
            .pose()
            .to_local(vec(feet(world, who)))
            .to_f64()
    };
    let before = spot(&world, &who);
    play(&mut world, &mut who, STAND, 5.0);
    assert_near(spot(&world, &who), before, 0.5);
    assert_near([who.turn.to_f64() * 60.0], [1.0], 0.001);
}

#[test]
fn debris_bumps_it_and_a_truck_throws_it() {
    for (size, speed, least, most) in [
        ([3, 3, 3], 100.0, 20.0, 30.0),
        ([20, 12, 12], 200.0, 185.0, 200.0),
    ] {
        let mut world = small_world(|_| {});
        let mut who = person(&mut world, [0.0; 3]);
        play(&mut world, &mut who, STAND, 2.0);
        let thing = loose(
            &mut world,
            [-10.0 - f64::from(size[0]), -f64::from(size[1]) / 2.0, 5.0],
            size,
        );
        world
            .set_velocity(thing, vec([speed, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        let mut fastest = 0f64;
        for _ in 0..12 {
            play(&mut world, &mut who, STAND, 1.0 / 60.0);
            fastest = fastest.max(velocity(&world, who.body)[0]);
            assert!(!who.is_crushed(&world));
        }
        // Both end at their common speed: 25 and 195.
        assert!((least..most).contains(&fastest), "{fastest}");
    }
}

#[test]
fn nothing_presses_it_through_a_thin_wall() {
    for (kind, speed) in [
        (BodyKind::Kinematic, 5.0),
        (BodyKind::Kinematic, 300.0),
        (BodyKind::Dynamic, 100.0),
        (BodyKind::Dynamic, 600.0),
    ] {
        // The kinematic wall is a door that is shut.
        for (wall, thickness) in [
            (BodyKind::Static, 1),
            (BodyKind::Static, 2),
            (BodyKind::Kinematic, 1),
        ] {
            let mut world = small_world(|_| {});
            block(
                &mut world,
                wall,
                [10.0, -100.0, 0.0],
                [thickness, 200, 100],
                PLAIN,
            );
            let ram = block(
                &mut world,
                kind,
                [-25.0, -20.0, 0.5],
                [20, 40, 30],
                HEAVIEST,
            );
            world
                .set_velocity(ram, vec([speed, 0.0, 0.0]), Vec3::ZERO)
                .unwrap();
            let (mut who, mut was_crushed) = (person(&mut world, [0.0; 3]), false);
            for _ in 0..600 {
                play(&mut world, &mut who, STAND, 1.0 / 60.0);
                was_crushed |= who.is_crushed(&world);
                assert!(
                    who.position.x.to_f64() < 7.6,
                    "{kind:?} at {speed}: {:?}",
                    who.position
                );
            }
            assert!(was_crushed, "{kind:?} at {speed}");
        }
    }
}

#[test]
fn a_load_on_its_head_is_its_squeeze() {
    for (height, crushes) in [(2, false), (40, true)] {
        let mut world = small_world(|_| {});
        let mut who = person(&mut world, [0.0; 3]);
        loose(&mut world, [-3.0, -3.0, 18.0], [6, 6, height]);
        play(&mut world, &mut who, STAND, 1.0);
        assert_near(
            [who.squeeze(&world).to_f64() / GRAVITY / (36.0 * f64::from(height))],
            [1.0],
            0.05,
        );
        assert_eq!(who.is_crushed(&world), crushes);
    }
}

#[test]
fn it_carries_and_throws_what_it_can_lift() {
    let mut world = small_world(|_| {});
    let (mut who, mut input) = (person(&mut world, [0.0; 3]), east(30.0));
    let (stone, rock) = (
        loose(&mut world, [8.0, 0.0, 0.0], [2, 2, 3]),
        loose(&mut world, [0.0, 10.0, 0.0], [8; 3]),
    );
    input.hold = vec([9.0, 0.0, 4.0]);
    who.pick_up(&world, rock).unwrap();
    play(&mut world, &mut who, input, 3.0);
    assert_near([centre(&world, rock)[2]], [4.0], 0.5);
    who.teleport(&mut world, vec([-10.0, -10.0, 0.0])).unwrap();
    let near = Pose::at(vec([0.0, -11.0, 0.0]));
    world.edit().set_pose(stone, &near).unwrap();
    who.pick_up(&world, stone).unwrap();
    play(&mut world, &mut who, input, 3.0);
    let [x, y, z] = centre(&world, who.body);
    assert_near(centre(&world, stone), [x + 9.0, y, z + 4.0], 0.5);
    let borne: f64 = world.contacts(who.body).map(|it| it.force.z.to_f64()).sum();
    assert_near([borne / GRAVITY], [MASS + 12.0], 1.0);

    who.throw(&mut world, vec([100.0, 0.0, 0.0])).unwrap();
    assert_near(
        [stone, who.body].map(|it| velocity(&world, it)[0]),
        [130.0, 30.0 - 1200.0 / MASS],
        0.5,
    );
    assert_eq!(who.carried, None);
}

#[test]
fn it_cannot_lift_itself() {
    let mut world = small_world(|_| {});
    let plank = loose(&mut world, [-3.0, -3.0, 0.0], [6, 6, 1]);
    let (mut who, mut input) = (person(&mut world, [0.0, 0.0, 1.0]), STAND);
    input.hold = vec([0.0, 0.0, 20.0]);
    who.pick_up(&world, plank).unwrap();
    play(&mut world, &mut who, input, 2.0);
    assert_near(feet(&world, &who), [0.0, 0.0, 1.0], 0.2);
    assert_eq!(who.carried, None);
}

#[test]
fn it_gets_over_a_pile_of_rubble() {
    rubblestep_tests::for_seeds(12, |random| {
        let mut world = world(|_| {});
        for n in 0..60 {
            let size = [0; 3].map(|_| random.range(2..=4) as u16);
            let at = [
                between(random, 0.0, 50.0),
                between(random, -12.0, 12.0),
                3.0 + 2.0 * f64::from(n),
            ];
            let piece = loose(&mut world, at, size);
            turn(
                &mut world,
                piece,
                rubblestep_tests::scenes::rotation(random),
            );
        }
        run(&mut world, 4.0);
        let mut who = person(&mut world, [-30.0, 0.0, 0.0]);
        play(&mut world, &mut who, east(30.0), 6.0);
        assert!(feet(&world, &who)[0] > 80.0, "{:?}", feet(&world, &who));
    });
}

#[test]
fn bad_values_are_refused() {
    let mut world = small_world(|_| {});
    let mut who = person(&mut world, [0.0; 3]);
    let wall = fixed(&mut world, [20.0, 0.0, 0.0], [4; 3]);
    assert_eq!(who.pick_up(&world, wall), Err(Error::Invalid("kind")));
    assert_eq!(
        who.update(&mut world, &east(1e6)),
        Err(Error::Invalid("input"))
    );
    world.edit().remove_body(who.body).unwrap();
    assert_eq!(who.update(&mut world, &STAND), Err(Error::StaleId));
}

#[test]
fn it_steps_over_a_sill_under_any_lintel_that_leaves_it_room() {
    for (sill, opening, thickness) in [(1, 19, 3), (1, 20, 1), (2, 19, 8), (3, 19, 2), (2, 17, 2)] {
        for speed in [8.0, 45.0] {
            let mut world = small_world(|_| {});
            let size = [thickness, 40, 40];
            let wall = FromFn::new(size, |[_, y, z]| {
                u8::from(!(16..24).contains(&y) || !(sill..sill + opening).contains(&z))
            });
            anchored(&mut world, [10.0, -20.0, 0.0], size, &wall);
            let mut who = person(&mut world, [0.0; 3]);
            play(&mut world, &mut who, east(speed), 40.0 / speed);
            assert_eq!(
                feet(&world, &who)[0] > 25.0,
                opening > 18,
                "{opening} over {sill} at {speed}"
            );
        }
    }
}

#[test]
fn it_stands_still_on_a_loose_slab_that_slopes() {
    for density in [100, 1000] {
        let mut world = small_world(|_| {});
        let slab = sloping_slab(&mut world, [40, 12, 2], density, 0.3);
        let height = centre(&world, slab)[2] + 2.5;
        let mut who = person(&mut world, [0.0, 0.0, height]);
        play(&mut world, &mut who, STAND, 2.0);
        let before = feet(&world, &who);
        play(&mut world, &mut who, STAND, 5.0);
        assert_near(feet(&world, &who), before, 0.02);
        assert!(all_asleep(&world) && who.ground.unwrap().body == Some(slab));
    }
}

/// A loose slab over the origin, which lies on a ramp that rises to the east by `angle`.
pub fn sloping_slab(world: &mut World<'_>, size: [u16; 3], density: u16, angle: f64) -> BodyId {
    let rotation = Quat::from_axis_angle(Vec3::Y, fx(-angle));
    let ramp = fixed(world, [-50.0, -20.0, 39.0], [100, 40, 2]);
    let above = (1.0 + f64::from(size[2]) / 2.0) / angle.cos();
    let slab = box_at(world, [0.0, 0.0, 40.0 + above], size, density, [0.6, 0.0]);
    turn(world, ramp, rotation);
    turn(world, slab, rotation);
    slab
}

#[test]
fn a_jump_from_something_in_free_fall_keeps_momentum() {
    for density in [30, 100, 1000] {
        let mut world = small_space(60);
        let raft = box_at(
            &mut world,
            [0.0, 0.0, -0.5],
            [20, 20, 1],
            density,
            [0.6, 0.0],
        );
        let (mut who, mut leap) = (person(&mut world, [0.0; 3]), STAND);
        leap.jump = fx(45.0);
        play(&mut world, &mut who, leap, 1.0 / 60.0);
        let [own, other] = [who.body, raft].map(|it| velocity(&world, it)[2]);
        let momentum = own * MASS + other * 0.4 * f64::from(density);
        assert_near([own - other, momentum / MASS], [45.0, 0.0], 0.1);
    }
}

#[test]
fn its_load_goes_round_it_when_it_turns_about() {
    for (size, aside) in [([3; 3], 0.0), ([3; 3], -2.0), ([1, 10, 1], 1.0)] {
        let mut world = small_world(|_| {});
        let (mut who, mut input) = (person(&mut world, [0.0; 3]), STAND);
        let load = loose(&mut world, [8.0, -1.5, 0.0], size);
        who.pick_up(&world, load).unwrap();
        for hands in [[13.0, 0.0, 3.0], [-13.0, aside, 3.0]] {
            input.hold = vec(hands);
            play(&mut world, &mut who, input, 2.0);
            let [load, own] = [load, who.body].map(|it| vec(centre(&world, it)));
            assert_near((load - own).to_f64(), hands, 0.2);
        }
    }
}
