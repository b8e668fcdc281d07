//! Bodies that touch nothing.

use rubblestep::*;
use rubblestep_tests::bodies::*;

#[test]
fn a_throw_follows_a_parabola_at_every_tick_rate() {
    for rate in [20, 25, 30, 50, 60, 97, 120] {
        let mut world = world(|settings| settings.tick_rate = rate);
        let body = loose(&mut world, [0.0, 0.0, 500.0], [2; 3]);
        world
            .set_velocity(body, vec([30.0, -7.0, 40.0]), Vec3::ZERO)
            .unwrap();
        run(&mut world, 2.0);
        // Semi-implicit steps of 1/240 s fall a little early.
        assert_near(
            centre(&world, body),
            [61.0, -13.0, 581.0 - 2.0 * GRAVITY],
            0.45,
        );
        assert_near(
            velocity(&world, body),
            [30.0, -7.0, 40.0 - 2.0 * GRAVITY],
            0.01,
        );
    }
}

#[test]
fn a_tumbling_body_keeps_its_energy_and_angular_momentum() {
    let shapes = [
        ([1, 1, 1], 20.0),
        ([200, 1, 1], 3.0),
        ([60, 40, 1], 4.0),
        ([3, 6, 12], 6.0),
        ([256, 200, 150], 1.0),
    ];
    for (size, speed) in shapes {
        let mut world = space();
        let body = loose(&mut world, [0.0; 3], size);
        world
            .set_velocity(
                body,
                Vec3::ZERO,
                vec([0.5, 0.7, 0.5].map(|part| part * speed)),
            )
            .unwrap();
        let (start, momentum, place) = (
            energy(&world),
            angular_momentum(&world, body),
            centre(&world, body),
        );
        run(&mut world, 10.0);
        assert_near([energy(&world) / start], [1.0], 0.002);
        let drift = (angular_momentum(&world, body) - momentum).length() / momentum.length();
        assert!(drift.to_f64() < 0.03, "{size:?} {drift}");
        assert_near(centre(&world, body), place, 0.01);
    }
}

#[test]
fn a_spin_about_the_middle_axis_flips_and_one_about_the_others_holds() {
    for (axis, flips) in [(0, false), (1, true), (2, false)] {
        let (mut world, mut spin) = (space(), [0.02; 3]);
        spin[axis] = 4.0;
        let body = loose(&mut world, [0.0; 3], [4, 12, 24]);
        world.set_velocity(body, Vec3::ZERO, vec(spin)).unwrap();
        let mut least = 1.0f64;
        for _ in 0..400 {
            world.step();
            least = least.min(
                world.body(body).unwrap().pose().rotation.to_matrix().rows[axis][axis].to_f64(),
            );
        }
        assert!(
            if flips { least < -0.95 } else { least > 0.99 },
            "{axis} {least}"
        );
    }
}

#[test]
fn forces_and_impulses_follow_newton() {
    for (size, material) in [([1; 3], LIGHTEST), ([8, 4, 2], PLAIN), ([64; 3], HEAVIEST)] {
        let mut world = space();
        let body = block(&mut world, BodyKind::Dynamic, [0.0; 3], size, material);
        let (mass, [x, y, _]) = (
            world.body(body).unwrap().mass().mass.to_f64(),
            size.map(f64::from),
        );
        let arm = world.motion(body).unwrap().centre + Vec3::X;
        world
            .apply_impulse(body, vec([0.0, mass * 2.0, 0.0]), Some(arm))
            .unwrap();
        let spin = 2.0 * 12.0 / (x * x + y * y);
        assert_near(velocity(&world, body), [0.0, 2.0, 0.0], 1e-4);
        assert_near(
            world.motion(body).unwrap().spin.to_f64(),
            [0.0, 0.0, spin],
            1e-3,
        );
        for _ in 0..60 {
            world
                .apply_force(body, vec([mass * 5.0, 0.0, 0.0]), None)
                .unwrap();
            world
                .apply_torque(body, vec([0.0, 0.0, -mass * 2.0]))
                .unwrap();
            world.step();
        }
        run(&mut world, 0.5);
        assert_near(velocity(&world, body), [5.0, 2.0, 0.0], 0.01);
        assert_near(
            world.motion(body).unwrap().spin.to_f64(),
            [0.0; 3],
            spin / 100.0,
        );
    }
}

#[test]
fn a_locked_body_never_turns_and_gravity_can_be_scaled() {
    let mut world = world(|_| {});
    fixed(&mut world, [0.0; 3], [4, 4, 10]);
    let (locked, floating) = (
        loose(&mut world, [3.0, 0.0, 12.0], [12, 4, 2]),
        loose(&mut world, [50.0, 0.0, 30.0], [2; 3]),
    );
    world.lock_rotation(locked, true).unwrap();
    world.apply_torque(locked, vec([0.0, 9999.0, 0.0])).unwrap();
    world.set_gravity_scale(floating, Fx::ZERO).unwrap();
    run(&mut world, 2.0);
    assert_eq!(world.body(locked).unwrap().pose().rotation, Quat::IDENTITY);
    assert_near(centre(&world, locked), [9.0, 2.0, 11.0], 0.02);
    assert_near(centre(&world, floating), [51.0, 1.0, 31.0], 0.0);
}

#[test]
fn extreme_values_are_limited_or_refused() {
    let mut world = world(|_| {});
    let (wall, body) = (
        fixed(&mut world, [30.0, -50.0, 0.0], [4, 100, 100]),
        loose(&mut world, [0.0, 0.0, 5.0], [40, 1, 2]),
    );
    assert_eq!(
        world.set_velocity(wall, Vec3::X, Vec3::ZERO),
        Err(Error::Invalid("kind"))
    );
    for huge in [Vec3::splat(Fx::MAX), Vec3::new(Fx::MIN, Fx::ONE, Fx::MIN)] {
        world.set_velocity(body, huge, huge).unwrap();
        world.apply_impulse(body, huge, Some(huge)).unwrap();
        world.apply_force(body, huge, Some(-huge)).unwrap();
        world.set_gravity_scale(body, huge.x).unwrap();
        run(&mut world, 0.5);
        assert!(
            velocity(&world, body)
                .iter()
                .all(|part| part.abs() <= 4096.0)
        );
    }
    let mut settings = Settings::DEFAULT;
    settings.tick_rate = 19;
    assert_eq!(
        world.set_settings(&settings),
        Err(Error::Invalid("tick rate"))
    );
}
