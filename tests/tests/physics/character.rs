//! The character mover on walls, stairs, rubble and platforms.

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::for_seeds;

/// Walks for `seconds`, never inside anything, and counts the ticks spent in the air.
fn walk(
    world: &mut World<'_>,
    character: &mut Character,
    velocity: [f64; 2],
    seconds: f64,
) -> usize {
    let airborne = |_: &u32| {
        world.step();
        world
            .move_character(character, vec([velocity[0], velocity[1], 0.0]))
            .unwrap();
        let half = character.size * Fx::HALF;
        let volume = Volume::Box {
            pose: Pose::at(character.position + Vec3::Z * half.z),
            half: half - Vec3::splat(fx(0.01)),
        };
        assert_eq!(
            world.overlap(&volume, Filter::ALL, &mut []),
            Ok(0),
            "{character:?}"
        );
        character.ground.is_none()
    };
    (0..(seconds * 60.0) as u32).filter(airborne).count()
}

fn standing(world: &mut World<'_>, at: [f64; 3]) -> Character {
    let mut character = Character::new(vec(at));
    walk(world, &mut character, [0.0; 2], 0.5);
    assert!(character.ground.is_some());
    character
}

#[test]
fn it_slides_along_a_wall_and_jumps_as_high_as_it_should() {
    let mut world = world(|_| {});
    fixed(&mut world, [10.0, -20.0, 0.0], [2, 200, 30]);
    let mut character = standing(&mut world, [0.0, 0.0, 3.0]);
    assert_eq!(walk(&mut world, &mut character, [30.0, 30.0], 2.0), 0);
    assert_near(character.position.to_f64(), [7.0, 60.0, 0.0], 0.3);
    character.velocity.z = fx(GRAVITY / 2.0);
    assert_eq!(walk(&mut world, &mut character, [30.0, 0.0], 0.5), 30);
    assert_near([character.position.z.to_f64()], [GRAVITY / 8.0], 0.5);
}

#[test]
fn it_climbs_and_descends_stairs_without_leaving_them() {
    for (rise, tread, climbs) in [(1, 1, true), (2, 3, true), (4, 4, true), (5, 6, false)] {
        let mut world = world(|_| {});
        let stairs = FromFn::new([90, 20, 8 * rise], |[x, _, z]| {
            u8::from(z < (x / tread + 1) * rise)
        });
        let body = world
            .edit()
            .spawn(
                &BodyDef::new(BodyKind::Static).at(vec([10.0, -10.0, 0.0])),
                &stairs,
            )
            .unwrap();
        let mut character = standing(&mut world, [0.0; 3]);
        assert_eq!(walk(&mut world, &mut character, [30.0, 0.0], 2.5), 0);
        assert_near(
            character.position.to_f64(),
            if climbs {
                [75.0, 0.0, f64::from(8 * rise)]
            } else {
                [7.0, 0.0, 0.0]
            },
            0.5,
        );
        assert_eq!(character.ground.unwrap().body, climbs.then_some(body));
        assert_eq!(walk(&mut world, &mut character, [-30.0, 0.0], 2.5), 0);
        assert_near([character.position.z.to_f64()], [0.0], 0.05);
    }
}

#[test]
fn it_walks_up_a_ramp_but_not_a_cliff() {
    for (degrees, climbs) in [(35.0f64, true), (65.0, false)] {
        let mut world = world(|_| {});
        let pose = Pose {
            position: vec([12.0, -10.0, -2.0]),
            rotation: Quat::from_axis_angle(Vec3::Y, fx(-degrees.to_radians())),
        };
        world
            .edit()
            .spawn(
                &BodyDef::new(BodyKind::Static).posed(pose),
                &Block::new([200, 20, 1], PLAIN),
            )
            .unwrap();
        let mut character = standing(&mut world, [0.0; 3]);
        walk(&mut world, &mut character, [30.0, 0.0], 3.0);
        assert!(
            if climbs {
                character.position.z > fx(30.0)
            } else {
                character.position.z < fx(4.1)
            },
            "{character:?}"
        );
    }
}

#[test]
fn it_crosses_rubble() {
    for_seeds(6, |random| {
        let mut world = world(|_| {});
        for n in 0..90 {
            let at = [
                20.0 + f64::from(n % 10) * 6.0,
                f64::from(n / 10 % 3) * 6.0 - 8.0,
                3.0 + f64::from(n / 30) * 7.0,
            ];
            let body = loose(&mut world, at, [0; 3].map(|_| random.range(1..=3) as u16));
            turn(&mut world, body, rubblestep_tests::scenes::rotation(random));
        }
        run(&mut world, 3.0);
        let (mut character, mut highest) = (standing(&mut world, [0.0; 3]), Fx::ZERO);
        for _ in 0..20 {
            walk(&mut world, &mut character, [25.0, 0.0], 0.25);
            highest = highest.max(character.position.z);
        }
        assert!(
            character.position.x > fx(100.0) && highest > fx(1.5),
            "{character:?}"
        );
    });
}

#[test]
fn it_rides_platforms_that_move_and_turn() {
    for (velocity, spin, end) in [
        ([8.0, 0.0, 12.0], 0.0, [26.0, 0.0, 66.0]),
        ([0.0, 5.0, -15.0], 0.0, [10.0, 10.0, 12.0]),
        ([0.0; 3], 0.785, [0.0, 10.0, 42.0]),
    ] {
        let mut world = world(|_| {});
        let platform = block(
            &mut world,
            BodyKind::Kinematic,
            [-20.0, -20.0, 40.0],
            [40, 40, 2],
            PLAIN,
        );
        let mut character = standing(&mut world, [10.0, 0.0, 43.0]);
        world
            .set_velocity(platform, vec(velocity), vec([0.0, 0.0, spin]))
            .unwrap();
        assert_eq!(walk(&mut world, &mut character, [0.0; 2], 2.0), 0);
        assert_near(character.position.to_f64(), end, 0.2);
    }
}

#[test]
fn it_pushes_what_it_is_strong_enough_for() {
    for (density, moves) in [(100, true), (1000, false)] {
        let (mut world, wood) = (world(|_| {}), MaterialId::new(0, 50));
        world
            .edit()
            .define_material(wood, &Material::new([0; 4], Hardness::Soft, density))
            .unwrap();
        let load = block(
            &mut world,
            BodyKind::Dynamic,
            [10.0, -4.0, 0.0],
            [10, 8, 8],
            wood,
        );
        let mut character = standing(&mut world, [0.0; 3]);
        walk(&mut world, &mut character, [15.0, 0.0], 4.0);
        let [x, _, z] = centre(&world, load);
        assert!(
            if moves { x > 50.0 } else { x < 15.1 } && z < 4.2,
            "{x} {z}"
        );
    }
}

#[test]
fn it_is_not_pressed_through_a_thin_wall() {
    let mut world = world(|_| {});
    fixed(&mut world, [10.0, -100.0, 0.0], [2, 200, 100]);
    let mut character = standing(&mut world, [0.0; 3]);
    let press = block(
        &mut world,
        BodyKind::Kinematic,
        [-25.0, -50.0, 0.0],
        [20, 100, 60],
        PLAIN,
    );
    world
        .set_velocity(press, vec([10.0, 0.0, 0.0]), Vec3::ZERO)
        .unwrap();
    for _ in 0..300 {
        world.step();
        world.move_character(&mut character, Vec3::ZERO).unwrap();
        assert!(character.position.x <= fx(7.0), "{character:?}");
    }
}

#[test]
fn it_keeps_its_place_on_a_deck_that_turns() {
    let mut world = world(|_| {});
    let deck = block(
        &mut world,
        BodyKind::Kinematic,
        [-40.0, -40.0, 5.0],
        [80, 80, 2],
        PLAIN,
    );
    let mut character = standing(&mut world, [25.0, 0.0, 7.5]);
    world.set_velocity(deck, Vec3::ZERO, Vec3::Z).unwrap();
    walk(&mut world, &mut character, [0.0; 2], 5.0);
    let spot = world
        .body(deck)
        .unwrap()
        .pose()
        .to_local(character.position);
    assert_near(spot.to_f64(), [65.0, 40.0, 2.0], 0.1);
}
