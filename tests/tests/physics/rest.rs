//! What sleeps, and what must not.

use rubblestep::*;
use rubblestep_tests::bodies::*;

#[test]
fn what_glides_or_drifts_slowly_stays_awake() {
    for ground in [true, false] {
        let mut world = small_world(|it| {
            (it.ground, it.gravity) = (ground, it.gravity * fx(f64::from(u8::from(ground))))
        });
        let [glider, turner] =
            [0.0, 20.0].map(|x| block(&mut world, BodyKind::Dynamic, [x, 0.0, 0.0], [4; 3], ICE));
        world
            .set_velocity(glider, vec([0.0, 0.1, 0.0]), Vec3::ZERO)
            .unwrap();
        world
            .set_velocity(turner, Vec3::ZERO, vec([0.0, 0.0, 0.03]))
            .unwrap();
        run(&mut world, 10.0);
        assert_near(centre(&world, glider), [2.0, 3.0, 2.0], 0.02);
        assert_near(
            world.motion(turner).unwrap().spin.to_f64(),
            [0.0, 0.0, 0.03],
            0.001,
        );
    }
}

#[test]
fn a_post_falls_the_way_that_it_leans_from_its_edge() {
    for (height, past) in [(40, 0.002), (40, -0.002), (200, 0.002), (8, 0.002)] {
        let mut world = small_world(|_| {});
        let post = loose(&mut world, [0.0; 3], [4, 4, height]);
        let rotation = Quat::from_axis_angle(Vec3::Y, fx((4.0 / f64::from(height)).atan() + past));
        let position = -rotation.rotate(Vec3::from_ints(4, 0, 0));
        world
            .edit()
            .set_pose(post, &Pose { position, rotation })
            .unwrap();
        run(&mut world, 40.0);
        let upright = if past > 0.0 {
            2.0
        } else {
            f64::from(height) / 2.0
        };
        assert_near([centre(&world, post)[2]], [upright], 0.01);
        assert!(all_asleep(&world));
    }
}

#[test]
fn a_slow_motor_runs_to_its_limit_and_then_sleeps() {
    let mut world = small_world(|_| {});
    let lift = loose(&mut world, [0.0, 0.0, 10.0], [4; 3]);
    let motor = Motor {
        speed: fx(0.005),
        strength: fx(1e6),
    };
    let def = JointDef::slider(lift, None, vec([2.0, 2.0, 12.0]), Vec3::Z);
    world
        .add_joint(&def.driven(motor).limited(Fx::ZERO, fx(0.05)))
        .unwrap();
    run(&mut world, 8.0);
    assert_near([centre(&world, lift)[2]], [12.04], 0.004);
    run(&mut world, 4.0);
    assert_near([centre(&world, lift)[2]], [12.05], 0.001);
    assert!(all_asleep(&world));
}

#[test]
fn a_trembling_crumb_lets_a_heap_sleep_but_not_a_body_of_its_own_size() {
    for (side, sleeps) in [(12, true), (2, false)] {
        let mut world = small_world(|_| {});
        let base = loose(&mut world, [0.0; 3], [side; 3]);
        let top = f64::from(side);
        let crumb = loose(&mut world, [0.0, 0.0, top + 1.0], [1; 3]);
        let mut def = JointDef::slider(crumb, Some(base), vec([0.5, 0.5, top + 1.5]), Vec3::X);
        def.spring = Some(Spring {
            rest: Fx::ZERO,
            frequency: fx(6.0),
            damping: Fx::ZERO,
        });
        world.add_joint(&def).unwrap();
        world
            .set_velocity(crumb, vec([3.0, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        run(&mut world, 2.0);
        assert_eq!(all_asleep(&world), sleeps);
    }
}

#[test]
fn debris_that_nothing_can_stop_is_cleared_away() {
    for has_cave in [false, true] {
        let mut world = small_world(|_| {});
        let [debris, own] =
            [0.0, 10.0].map(|x| block(&mut world, BodyKind::Dynamic, [x, 0.0, 0.0], [2; 3], MIST));
        world.edit().set_debris(debris, true).unwrap();
        if has_cave {
            fixed(&mut world, [100.0, 0.0, -1000.0], [2; 3]);
        }
        run(&mut world, 3.0);
        assert_eq!(world.body(debris).is_some(), has_cave);
        run(&mut world, 3.0);
        assert!(
            world.body(debris).is_none() && world.body(own).is_some() && world.totals().dust == 8
        );
    }
}

#[test]
fn a_steady_force_lets_a_body_sleep_unless_it_moves_it() {
    // It weighs 64 kg, and friction holds 0.6 of that.
    for (share, speed) in [(0.5, 0.0), (0.7, 2.0 * 0.1 * GRAVITY)] {
        let mut world = small_world(|_| {});
        let slab = loose(&mut world, [0.0; 3], [8, 8, 1]);
        for _ in 0..120 {
            let wind = vec([share * 64.0 * GRAVITY, 0.0, 0.0]);
            world.apply_force_if_awake(slab, wind, None).unwrap();
            world.step();
        }
        assert_near(velocity(&world, slab), [speed, 0.0, 0.0], 0.5);
        assert_eq!(all_asleep(&world), speed == 0.0);
    }
}
