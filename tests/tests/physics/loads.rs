//! Joints under heavy loads, and at their strength.

use rubblestep::*;
use rubblestep_tests::bodies::*;

/// Ten links of 1 kg hang from the origin at `angle` from straight down, and then a cube of `kilograms`.
fn chain(
    kilograms: u16,
    angle: f64,
    joint: impl Fn(BodyId, Option<BodyId>, Vec3) -> JointDef,
) -> (World<'static>, BodyId, Vec<JointId>) {
    let mut world = small_world(|it| (it.ground, it.sleep) = (false, false));
    let (lean, mut last, mut joints) =
        (Quat::from_axis_angle(Vec3::Y, fx(angle)), None, Vec::new());
    for n in 0..11 {
        let (size, density) = if n < 10 {
            ([1, 1, 4], 250)
        } else {
            ([5; 3], 8 * kilograms)
        };
        let [top, middle] = [0.0, f64::from(size[2]) / 2.0]
            .map(|down| lean.rotate(vec([0.0, 0.0, -4.0 * f64::from(n) - down])));
        let body = box_at(&mut world, middle.to_f64(), size, density, [0.6, 0.0]);
        turn(&mut world, body, lean);
        joints.push(world.add_joint(&joint(body, last, top)).unwrap());
        last = Some(body);
    }
    (world, last.unwrap(), joints)
}

#[test]
fn a_chain_swings_a_thousand_times_a_links_weight_without_stretching_or_running_down() {
    for kilograms in [30, 1000] {
        let (mut world, weight, _) = chain(kilograms, 1.0, JointDef::ball);
        let start = energy(&world);
        let drop = f64::from(kilograms) * GRAVITY * 42.5 * (1.0 - 1f64.cos());
        for _ in 0..300 {
            world.step();
            assert!(world.motion(weight).unwrap().centre.length() < fx(42.55));
            assert_near([(energy(&world) - start) / drop], [0.0], 0.03);
        }
    }
}

#[test]
fn each_link_reports_what_hangs_from_it_and_only_the_overloaded_one_breaks() {
    let (mut world, _, joints) = chain(1000, 0.0, JointDef::ball);
    for _ in 0..10 {
        world.step();
        for (n, &joint) in joints.iter().enumerate() {
            assert_near(
                [world.joint_state(joint).unwrap().force.to_f64() / GRAVITY],
                [1010.0 - n as f64],
                2.0,
            );
        }
    }
    let (mut world, _, joints) = chain(10, 0.0, |body, last, at| {
        JointDef::ball(body, last, at).breaking_at(fx(14.5 * GRAVITY))
    });
    run(&mut world, 0.5);
    assert!(world.joints().count() == 10 && world.joint_state(joints[0]).is_none());
}

#[test]
fn welded_beams_do_not_sag() {
    for kilograms in [1, 1000] {
        let (mut world, tip, _) = chain(kilograms, std::f64::consts::FRAC_PI_2, JointDef::weld);
        run(&mut world, 2.0);
        assert_near(centre(&world, tip), [-42.5, 0.0, 0.0], 0.05);
    }
}

#[test]
fn a_doors_two_hinges_share_its_weight() {
    let mut world = small_world(|it| it.ground = false);
    let door = loose(&mut world, [0.0; 3], [10, 1, 20]);
    let hinges = [2.0, 18.0].map(|z| {
        world
            .add_joint(&JointDef::ball(door, None, vec([0.0, 0.5, z])))
            .unwrap()
    });
    run(&mut world, 0.3);
    // Half the weight, and the couple that holds its centre 5 out with the hinges 16 apart.
    let expected = 200.0 * GRAVITY * 0.5f64.hypot(5.0 / 16.0);
    assert_near(
        hinges.map(|it| world.joint_state(it).unwrap().force.to_f64() / expected),
        [1.0; 2],
        0.02,
    );
}

#[test]
fn a_rope_takes_no_more_momentum_than_its_strength_allows() {
    for (rate, strength) in [(20, 100.0), (60, 20_000.0), (120, 500_000.0)] {
        let mut world = small_space(rate);
        let body = loose(&mut world, [0.0; 3], [6; 3]);
        let def = JointDef::rope(
            body,
            None,
            [vec([0.0, 3.0, 3.0]), vec([-1.0, 3.0, 3.0])],
            fx(10.3),
        );
        world.add_joint(&def.breaking_at(fx(strength))).unwrap();
        world
            .set_velocity(body, vec([100.0, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        run(&mut world, 0.5);
        assert_eq!(world.joints().count(), 0);
        assert_near(
            velocity(&world, body),
            [100.0 - strength / 240.0 / 216.0, 0.0, 0.0],
            0.01,
        );
    }
}

#[test]
fn an_undamped_spring_keeps_its_energy() {
    for frequency in [0.5, 2.0, 8.0] {
        let mut world = small_space(60);
        let body = loose(&mut world, [-1.0; 3], [2; 3]);
        let mut def = JointDef::slider(body, None, Vec3::ZERO, Vec3::X);
        def.spring = Some(Spring {
            rest: fx(2.0),
            frequency: fx(frequency),
            damping: Fx::ZERO,
        });
        world.add_joint(&def).unwrap();
        run(&mut world, 10.0 / frequency);
        let mut widest = 0f64;
        for _ in 0..(120.0 / frequency) as u32 {
            world.step();
            widest = widest.max((centre(&world, body)[0] - 2.0).abs());
        }
        assert_near([widest], [2.0], 0.06);
    }
}

/// Their loads change how finely the island is stepped, which could pump them up.
#[test]
fn stiff_springs_side_by_side_gain_no_energy() {
    for (count, frequency) in [(2, 8.0), (2, 16.0), (4, 20.0), (12, 12.0), (12, 60.0)] {
        let mut world = small_space(60);
        let body = loose(&mut world, [-1.0; 3], [2; 3]);
        let spring = Spring {
            rest: fx(20.25),
            frequency: fx(frequency),
            damping: Fx::ZERO,
        };
        for _ in 0..count {
            let ends = [Vec3::ZERO, vec([20.0, 0.0, 0.0])];
            let def = JointDef::spring(body, None, ends, spring);
            world.add_joint(&def).unwrap();
        }
        run(&mut world, 5.0);
        for _ in 0..300 {
            world.step();
            assert_near(centre(&world, body), [-0.25, 0.0, 0.0], 0.27);
        }
    }
}

#[test]
fn a_net_that_is_too_wide_for_one_matrix_holds_together() {
    let mut world = small_world(|it| it.ground = false);
    let hub = loose(&mut world, [0.0; 3], [60, 2, 2]);
    world
        .add_joint(&JointDef::weld(hub, None, vec([0.0, 1.0, 1.0])))
        .unwrap();
    let spokes: Vec<_> = (0..20)
        .map(|n| loose(&mut world, [3.0 * f64::from(n), 2.0, 0.0], [2, 12, 2]))
        .collect();
    for (n, &spoke) in (0..).zip(&spokes) {
        world
            .add_joint(&JointDef::weld(
                spoke,
                Some(hub),
                vec([3.0 * f64::from(n) + 1.0, 2.0, 1.0]),
            ))
            .unwrap();
    }
    run(&mut world, 2.0);
    assert_near(centre(&world, spokes[19]), [58.0, 8.0, 1.0], 0.02);
}
