//! Two or a few bodies that meet.

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, scenes};

#[test]
fn bodies_of_every_size_and_density_fall_turn_and_rest() {
    let sizes = [
        [1, 1, 1],
        [2, 2, 2],
        [9, 7, 5],
        [256; 3],
        [1, 1, 40],
        [256, 1, 1],
        [30, 30, 1],
        [256, 256, 1],
    ];
    for (n, size) in sizes.into_iter().enumerate() {
        for (material, on_voxels) in [(LIGHTEST, true), (HEAVIEST, true), (PLAIN, false)] {
            println!("{size:?} {material:?}");
            let mut world = world(|settings| settings.ground = !on_voxels);
            if on_voxels {
                fixed(&mut world, [-300.0, -300.0, -2.0], [900, 900, 2]);
            }
            let body = block(&mut world, BodyKind::Dynamic, [0.0; 3], size, material);
            turn(
                &mut world,
                body,
                scenes::rotation(&mut Random::new(n as u64)),
            );
            let mut pose = world.body(body).unwrap().pose();
            pose.position.z += fx(6.0 - lowest_corner(&world, body));
            world.edit().set_pose(body, &pose).unwrap();
            let start = energy(&world);
            for _ in 0..720 {
                world.step();
                assert!(lowest_corner(&world, body) > -0.5 && energy(&world) <= start * 1.001);
            }
            assert!(all_asleep(&world));
            assert_near([lowest_corner(&world, body)], [0.0], 0.03);
            let height = 2.0 * centre(&world, body)[2];
            assert!(
                size.iter()
                    .any(|&side| (f64::from(side) - height).abs() < 0.1),
                "it rests on no face: {height}"
            );
        }
    }
}

#[test]
fn sliding_stops_where_friction_says_whatever_the_direction_and_seams() {
    for (rate, angle) in [(60, 0.0f64), (20, 0.6), (120, 2.3), (30, 4.0)] {
        let mut world = world(|settings| settings.tick_rate = rate);
        // A floor of separate bodies, off the grid of the slider and of each other.
        for n in 0..100 {
            fixed(
                &mut world,
                [
                    f64::from(n % 10) * 15.0 - 75.3,
                    f64::from(n / 10) * 15.0 - 74.6,
                    0.0,
                ],
                [15, 15, 3],
            );
        }
        let body = loose(&mut world, [-3.0, -3.0, 3.0], [6, 6, 2]);
        world
            .set_velocity(
                body,
                vec([80.0 * angle.cos(), 80.0 * angle.sin(), 0.0]),
                Vec3::ZERO,
            )
            .unwrap();
        run(&mut world, 3.0);
        let distance = 80.0 * 80.0 / (2.0 * 0.6 * GRAVITY);
        assert_near(
            centre(&world, body),
            [distance * angle.cos(), distance * angle.sin(), 4.0],
            0.8,
        );
    }
}

#[test]
fn a_slope_holds_or_lets_go_by_its_angle() {
    for (degrees, holds) in [(29.0f64, true), (33.0, false)] {
        let (mut world, angle) = (
            world(|settings| settings.ground = false),
            degrees.to_radians(),
        );
        let tilt = Pose {
            position: Vec3::ZERO,
            rotation: Quat::from_axis_angle(Vec3::Y, fx(angle)),
        };
        let [_, slab] = [
            (BodyKind::Static, [0.0; 3], [99, 20, 2]),
            (BodyKind::Dynamic, [5.0, 5.0, 2.0], [8, 8, 2]),
        ]
        .map(|(kind, at, size)| {
            world
                .edit()
                .spawn(
                    &BodyDef::new(kind).posed(tilt * Pose::at(vec(at))),
                    &Block::new(size, PLAIN),
                )
                .unwrap()
        });
        run(&mut world, 2.0);
        let slid = if holds {
            0.0
        } else {
            2.0 * GRAVITY * (angle.sin() - 0.6 * angle.cos())
        };
        assert_near(
            tilt.to_local(world.motion(slab).unwrap().centre).to_f64(),
            [9.0 + slid, 9.0, 3.0],
            0.1,
        );
    }
}

#[test]
fn collisions_keep_momentum_and_bounce_by_the_larger_restitution() {
    for (material, speed, after) in [
        (RUBBER, 60.0, [-0.5, 0.5]),
        (RUBBER, 900.0, [-0.5, 0.5]),
        (PLAIN, 300.0, [0.25, 0.25]),
    ] {
        let mut world = space();
        let (light, heavy) = (
            block(&mut world, BodyKind::Dynamic, [0.0; 3], [6; 3], material),
            loose(&mut world, [20.4, 0.0, 0.0], [18, 6, 6]),
        );
        world
            .set_velocity(light, vec([speed, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        run(&mut world, 0.5);
        assert_near(
            velocity(&world, light),
            [after[0] * speed, 0.0, 0.0],
            speed / 25.0,
        );
        assert_near(
            velocity(&world, heavy),
            [after[1] * speed, 0.0, 0.0],
            speed / 25.0,
        );
        assert_near(
            [velocity(&world, light)[0] + 3.0 * velocity(&world, heavy)[0]],
            [speed],
            0.01,
        );
    }
}

#[test]
fn nothing_passes_through_a_thin_wall() {
    for_seeds(500, |random| {
        let rate = scenes::pick(random, &[20, 60, 120]).unwrap();
        let mut world = world(|settings| {
            (settings.tick_rate, settings.gravity, settings.ground) = (rate, Vec3::ZERO, false)
        });
        fixed(&mut world, [100.0, -400.0, -400.0], [1, 800, 800]);
        let size = scenes::pick(
            random,
            &[[1; 3], [2; 3], [1, 1, 12], [1, 6, 6], [20, 2, 2], [5; 3]],
        )
        .unwrap();
        let shot = loose(
            &mut world,
            [random.fraction().to_f64() * 40.0, 0.0, 0.0],
            size,
        );
        turn(&mut world, shot, scenes::rotation(random));
        let speed = Fx::from_int(scenes::pick(random, &[150, 1000, 1920, 3000]).unwrap());
        let aim = Vec3::X + random.direction() * fx(0.3);
        world
            .set_velocity(shot, aim * speed, random.direction() * fx(8.0))
            .unwrap();
        for _ in 0..rate {
            world.step();
            let [x, y, z] = centre(&world, shot);
            if y.abs().max(z.abs()) > 390.0 {
                break;
            }
            assert!(
                x < 100.0,
                "{size:?} at {speed} has its centre in the wall, at {x}"
            );
        }
    });
}

#[test]
fn a_body_that_is_struck_does_not_pass_through_the_wall_behind_it() {
    let mut world = space();
    fixed(&mut world, [60.0, -50.0, -50.0], [1, 100, 100]);
    let (hammer, nail) = (
        block(
            &mut world,
            BodyKind::Dynamic,
            [35.0, -2.0, -2.0],
            [6; 3],
            RUBBER,
        ),
        loose(&mut world, [50.0, 0.0, 0.0], [2; 3]),
    );
    world
        .set_velocity(hammer, vec([1500.0, 0.0, 0.0]), Vec3::ZERO)
        .unwrap();
    run(&mut world, 0.1);
    assert!(centre(&world, nail)[0] < 60.0 && centre(&world, hammer)[0] < 60.0);
}

#[test]
fn thin_rods_meet_edge_to_edge() {
    for_seeds(20, |random| {
        let mut world = space();
        let (still, flying) = (
            loose(&mut world, [0.0, -30.0, 0.0], [1, 60, 1]),
            loose(&mut world, [-30.0, 0.0, 20.0], [60, 1, 1]),
        );
        turn(
            &mut world,
            still,
            Quat::from_axis_angle(Vec3::Y, random.fraction() * Fx::PI),
        );
        turn(
            &mut world,
            flying,
            Quat::from_axis_angle(Vec3::X, random.fraction() * Fx::PI),
        );
        let speed = f64::from(random.range(30..=900));
        world
            .set_velocity(flying, vec([0.0, 0.0, -speed]), Vec3::ZERO)
            .unwrap();
        run(&mut world, 1.0);
        assert!(
            velocity(&world, still)[2] < -0.3 * speed,
            "{:?} of {speed}",
            velocity(&world, still)
        );
    });
}

#[test]
fn true_shapes_count_not_their_boxes() {
    let mut world = world(|_| {});
    let cup = FromFn::new([12, 12, 12], |[x, y, z]| {
        u8::from(z == 0 || x % 11 == 0 || y % 11 == 0)
    });
    world
        .edit()
        .spawn(&BodyDef::new(BodyKind::Dynamic), &cup)
        .unwrap();
    block(
        &mut world,
        BodyKind::Static,
        [-9.0, -9.0, 20.0],
        [30, 30, 4],
        MIST,
    );
    let (inside, lid) = (
        loose(&mut world, [1.0, 1.0, 30.0], [10, 10, 3]),
        loose(&mut world, [-2.0, 4.0, 50.0], [16, 4, 1]),
    );
    run(&mut world, 3.0);
    assert_near(centre(&world, inside), [6.0, 6.0, 2.5], 0.1);
    assert_near([centre(&world, lid)[2]], [12.5], 0.1);
}

#[test]
fn stacks_stand_even_with_the_heavy_on_top() {
    for (densities, rate) in [
        (vec![1000; 12], 60),
        (vec![1000; 10], 20),
        (vec![100, 10_000], 60),
        (vec![1, 1, 65_535], 60),
        (vec![300, 1000, 9000], 120),
    ] {
        let mut world = world(|settings| (settings.sleep, settings.tick_rate) = (false, rate));
        let mut top = BodyId::default();
        for (n, &density) in (0u8..).zip(&densities) {
            let id = MaterialId::new(0, 100 + n);
            world
                .edit()
                .define_material(id, &Material::new([0; 4], Hardness::Soft, density))
                .unwrap();
            top = block(
                &mut world,
                BodyKind::Dynamic,
                [0.0, 0.0, 8.0 * f64::from(n)],
                [8; 3],
                id,
            );
        }
        run(&mut world, 20.0);
        assert_near(
            centre(&world, top),
            [4.0, 4.0, 8.0 * densities.len() as f64 - 4.0],
            0.5,
        );
    }
}

#[test]
fn slender_stacks_do_not_buckle() {
    for (count, side) in [(10, 1), (10, 2), (18, 8)] {
        let mut world = world(|settings| settings.sleep = false);
        let cubes =
            (0..count).map(|n| loose(&mut world, [0.0, 0.0, f64::from(n * side)], [side; 3]));
        let (top, half) = (cubes.reduce(|_, top| top).unwrap(), f64::from(side) / 2.0);
        run(&mut world, 60.0);
        assert_near(
            centre(&world, top),
            [half, half, f64::from(count * side) - half],
            0.3,
        );
    }
}

#[test]
fn bodies_that_start_overlapped_come_apart_calmly() {
    let cases = [
        ([0.0; 3], [8; 3]),
        ([4.0, 1.0, 0.0], [8; 3]),
        ([3.0, 3.0, 3.0], [1; 3]),
        ([-10.0, 3.0, 2.0], [28, 2, 2]),
        ([-6.0, -6.0, 4.0], [20, 20, 1]),
        ([30.0, 0.0, -20.0], [4; 3]),
    ];
    for kind in [BodyKind::Static, BodyKind::Dynamic] {
        for (at, size) in cases {
            println!("{kind:?} {at:?} {size:?}");
            let mut world = world(|_| {});
            block(&mut world, kind, [0.0; 3], [8; 3], PLAIN);
            let body = loose(&mut world, at, size);
            for _ in 0..360 {
                world.step();
                // No faster than a fall from the top of the other.
                assert!(vec(velocity(&world, body)).length().to_f64() < 50.0);
            }
            assert_eq!((sunken_voxels(&world), all_asleep(&world)), (0, true));
        }
    }
}

#[test]
fn a_kinematic_platform_lifts_carries_and_wakes() {
    let mut world = world(|_| {});
    let platform = block(
        &mut world,
        BodyKind::Kinematic,
        [0.0; 3],
        [30, 30, 2],
        PLAIN,
    );
    let rider = loose(&mut world, [13.0, 13.0, 2.0], [4; 3]);
    run(&mut world, 1.0);
    assert!(all_asleep(&world));
    world
        .set_velocity(platform, vec([6.0, 0.0, 10.0]), Vec3::ZERO)
        .unwrap();
    run(&mut world, 3.0);
    assert_near(centre(&world, platform), [33.0, 15.0, 31.0], 1e-3);
    assert_near(centre(&world, rider), [33.0, 15.0, 34.0], 0.3);
    world
        .set_velocity(platform, Vec3::ZERO, Vec3::ZERO)
        .unwrap();
    run(&mut world, 2.0);
    assert!(all_asleep(&world));
}

#[test]
fn filters_let_bodies_pass_and_pieces_inherit_them() {
    let mut world = world(|_| {});
    let (shelf, bar) = (
        fixed(&mut world, [0.0, 0.0, 10.0], [40, 20, 1]),
        loose(&mut world, [5.0, 5.0, 11.0], [30, 2, 2]),
    );
    world
        .set_filter(
            bar,
            Filter {
                layers: 2,
                mask: u32::MAX,
            },
        )
        .unwrap();
    world
        .edit()
        .hit(&Hit::sphere(vec([15.0, 6.0, 12.0]), fx(3.0)).only(bar))
        .unwrap();
    run(&mut world, 1.0);
    let heights =
        |world: &World<'_>| [1, 2].map(|n| centre(world, world.bodies().nth(n).unwrap().id())[2]);
    assert_near(heights(&world), [12.0; 2], 0.05);
    world
        .set_filter(shelf, Filter { layers: 1, mask: 1 })
        .unwrap();
    run(&mut world, 1.0);
    assert_near(heights(&world), [1.0; 2], 0.05);
}

#[test]
fn contact_events_tell_of_landing_and_leaving_in_order() {
    let mut world = world(|_| {});
    let [first, second] = [0.0, 20.0].map(|x| loose(&mut world, [x, 0.0, 20.0], [4; 3]));
    let mut events = Vec::new();
    for tick in 0..150 {
        if tick == 130 {
            world
                .set_velocity(second, vec([0.0, 0.0, 80.0]), Vec3::ZERO)
                .unwrap();
        }
        world.step();
        events.extend(world.contact_events());
    }
    let landing: Fx = events
        .iter()
        .filter(|event| event.first == first)
        .map(|event| event.impulse)
        .sum();
    events.retain(|event| event.kind != ContactKind::Struck);
    let told: Vec<_> = events
        .iter()
        .map(|event| (event.kind, event.first, event.second))
        .collect();
    assert_eq!(
        told,
        [
            (ContactKind::Began, first, None),
            (ContactKind::Began, second, None),
            (ContactKind::Ended, second, None)
        ]
    );
    let speed = (2.0 * GRAVITY * 20.0f64).sqrt();
    assert_near(
        [events[0].speed.to_f64(), landing.to_f64() / 64.0],
        [speed; 2],
        3.0,
    );
    assert_eq!(events[0].normal, Vec3::Z);
}

#[test]
fn a_toppling_post_keeps_its_energy_on_the_way_down() {
    let mut world = world(|_| {});
    let tilt = Pose {
        position: Vec3::ZERO,
        rotation: Quat::from_axis_angle(Vec3::Y, fx(0.15)),
    };
    let def = BodyDef::new(BodyKind::Dynamic).posed(tilt * Pose::at(vec([-4.0, 0.0, 0.0])));
    let post = world
        .edit()
        .spawn(&def, &Block::new([4, 10, 60], PLAIN))
        .unwrap();
    let (start, height) = (energy(&world), centre(&world, post)[2]);
    while centre(&world, post)[2] > height - 3.0 {
        world.step();
    }
    let released = 2400.0 * GRAVITY * (height - centre(&world, post)[2]);
    assert_near([(start - energy(&world)) / released], [0.0], 0.03);
}

#[test]
fn a_heavy_body_lands_on_light_ones_and_stays_on_top() {
    for (height, layers, material) in [
        (30.0, 1, PLAIN),
        (100.0, 1, PLAIN),
        (60.0, 3, PLAIN),
        (50.0, 2, HEAVIEST),
    ] {
        let mut world = world(|_| {});
        for layer in 0..layers {
            loose(&mut world, [0.0, 0.0, f64::from(layer)], [16, 16, 1]);
        }
        let cube = block(
            &mut world,
            BodyKind::Dynamic,
            [0.0, 0.0, height],
            [16; 3],
            material,
        );
        run(&mut world, 4.0);
        assert_near([centre(&world, cube)[2]], [8.0 + f64::from(layers)], 0.2);
    }
}

#[test]
fn a_heavy_body_loses_little_to_a_row_of_light_ones_that_can_give_way() {
    let mut world = world(|_| {});
    let [heavy, ..] = [(0.0, 16), (20.0, 2), (22.0, 2)]
        .map(|(x, side)| block(&mut world, BodyKind::Dynamic, [x, 0.0, 0.0], [side; 3], ICE));
    world
        .set_velocity(heavy, vec([60.0, 0.0, 0.0]), Vec3::ZERO)
        .unwrap();
    run(&mut world, 0.5);
    assert_near([velocity(&world, heavy)[0]], [60.0], 1.0);
}

#[test]
fn a_huge_torque_on_a_crumb_overflows_nothing() {
    let mut world = world(|settings| settings.tick_rate = 20);
    let crumb = loose(&mut world, [0.0; 3], [1; 3]);
    fixed(&mut world, [3.0, 3.0, 0.0], [9; 3]);
    for _ in 0..30 {
        world.apply_torque(crumb, vec([1e6, 5e5, 3e5])).unwrap();
        world.step();
    }
    assert!(centre(&world, crumb)[2] > 0.0);
}
