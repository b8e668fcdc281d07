//! Joints with textbook answers.

use std::f64::consts::{PI, TAU};

use rubblestep::*;
use rubblestep_tests::bodies::*;

fn sky(rate: u32) -> World<'static> {
    world(|settings| (settings.ground, settings.sleep, settings.tick_rate) = (false, false, rate))
}

/// The mean period of `signal` about 0 over `seconds`, and its last swing over its first.
fn oscillation(
    world: &mut World<'_>,
    seconds: u32,
    signal: impl Fn(&World<'_>) -> f64,
) -> (f64, f64) {
    let rate = world.settings().tick_rate;
    let values: Vec<f64> = (0..seconds * rate)
        .map(|_| (world.step(), signal(world)).1)
        .collect();
    let rising = (1..values.len()).filter(|&n| values[n - 1] < 0.0 && values[n] >= 0.0);
    let times: Vec<f64> = rising
        .map(|n| n as f64 - values[n] / (values[n] - values[n - 1]))
        .collect();
    let swing = |from: usize| {
        values[times[from] as usize..times[from + 1] as usize]
            .iter()
            .fold(0.0, |most: f64, value| most.max(*value))
    };
    (
        (times[times.len() - 1] - times[0]) / (times.len() - 1) as f64 / f64::from(rate),
        swing(times.len() - 2) / swing(0),
    )
}

#[test]
fn pendulums_have_their_periods_and_swing_on() {
    type Hang = fn(BodyId) -> JointDef;
    let bob = |length: f64| (length * length + 4.0 / 6.0) / length;
    let cases: [(Hang, [f64; 3], [u16; 3], f64); 4] = [
        (
            |body| JointDef::ball(body, None, Vec3::ZERO),
            [-1.0, -1.0, -41.0],
            [2; 3],
            bob(40.0),
        ),
        (
            |body| JointDef::hinge(body, None, Vec3::ZERO, Vec3::Y),
            [-1.0, -1.0, -11.0],
            [2; 3],
            bob(10.0),
        ),
        (
            |body| JointDef::hinge(body, None, Vec3::ZERO, Vec3::Y),
            [-0.5, -0.5, -60.0],
            [1, 1, 60],
            40.0,
        ),
        (
            |body| JointDef::rope(body, None, [vec([0.0, 0.0, -30.0]), Vec3::ZERO], fx(30.0)),
            [-1.0, -1.0, -31.0],
            [2; 3],
            30.0,
        ),
    ];
    for rate in [20, 60, 120] {
        for (hang, at, size, length) in cases {
            let mut world = sky(rate);
            let body = loose(&mut world, at, size);
            world.add_joint(&hang(body)).unwrap();
            let (spin, arm) = (
                vec([0.0, 0.15 * (GRAVITY / length).sqrt(), 0.0]),
                world.motion(body).unwrap().centre,
            );
            world.set_velocity(body, spin.cross(arm), spin).unwrap();
            let (period, kept) = oscillation(&mut world, 20, |world| centre(world, body)[0]);
            assert_near([period / (TAU * (length / GRAVITY).sqrt())], [1.0], 0.005);
            assert!((0.95..1.005).contains(&kept), "{rate} {length} {kept}");
        }
    }
}

#[test]
fn a_spring_swings_at_its_frequency_and_sags_by_hookes_law() {
    let sag = GRAVITY / TAU.powi(2);
    for (material, damping) in [(LIGHTEST, 0.0), (HEAVIEST, 0.0), (PLAIN, 1.0)] {
        let mut world = sky(60);
        let body = block(
            &mut world,
            BodyKind::Dynamic,
            [-2.0, -2.0, -22.0],
            [4; 3],
            material,
        );
        let spring = Spring {
            rest: fx(20.0),
            frequency: Fx::ONE,
            damping: fx(damping),
        };
        world
            .add_joint(&JointDef::spring(
                body,
                None,
                [vec([0.0, 0.0, -20.0]), Vec3::ZERO],
                spring,
            ))
            .unwrap();
        if damping == 0.0 {
            assert_near(
                [oscillation(&mut world, 6, |world| centre(world, body)[2] + 20.0 + sag).0],
                [1.0],
                0.01,
            );
        } else {
            run(&mut world, 3.0);
            assert_near(centre(&world, body), [0.0, 0.0, -20.0 - sag], 0.02);
        }
    }
}

#[test]
fn a_weld_holds_a_beam_level_and_reports_its_load() {
    let mut world = sky(60);
    let (wall, beam) = (
        fixed(&mut world, [-4.0, 0.0, -9.0], [4, 4, 20]),
        loose(&mut world, [0.0; 3], [40, 2, 2]),
    );
    let joint = world
        .add_joint(&JointDef::weld(beam, Some(wall), vec([0.0, 1.0, 1.0])))
        .unwrap();
    run(&mut world, 2.0);
    assert_near(centre(&world, beam), [20.0, 1.0, 1.0], 0.01);
    let (state, weight) = (world.joint_state(joint).unwrap(), 160.0 * GRAVITY);
    assert_near(
        [
            state.force.to_f64() / weight,
            state.torque.to_f64() / (weight * 20.0),
        ],
        [1.0; 2],
        0.01,
    );
}

#[test]
fn a_slider_runs_down_its_rail_to_its_limit() {
    let mut world = sky(60);
    let body = loose(&mut world, [0.0; 3], [4; 3]);
    let def = JointDef::slider(body, None, vec([0.0; 3]), vec([4.0, 0.0, -3.0]))
        .limited(fx(-1.0), fx(50.0));
    let joint = world.add_joint(&def).unwrap();
    run(&mut world, 1.0);
    assert_near(
        [world.joint_state(joint).unwrap().position.to_f64()],
        [GRAVITY * 0.6 / 2.0],
        0.2,
    );
    run(&mut world, 2.0);
    assert_near(centre(&world, body), [42.0, 2.0, -28.0], 0.02);
    assert_near(
        world.body(body).unwrap().pose().rotation.to_f64(),
        [0.0, 0.0, 0.0, 1.0],
        1e-3,
    );
}

#[test]
fn a_motor_gives_its_torque_until_it_has_its_speed() {
    let mut world = space();
    let door = loose(&mut world, [0.0, -0.5, 0.0], [30, 1, 10]);
    let inertia = 300.0 * (900.0 / 3.0 + 1.0 / 12.0);
    let def = JointDef::hinge(door, None, Vec3::ZERO, Vec3::Z).driven(Motor {
        speed: fx(1.0),
        strength: fx(inertia * 2.0),
    });
    let joint = world
        .add_joint(&def.limited(fx(-0.5), fx(PI / 2.0)))
        .unwrap();
    for (seconds, spin) in [(0.25, 0.5), (0.75, 1.0), (2.0, 0.0)] {
        run(&mut world, seconds);
        assert_near(
            world.motion(door).unwrap().spin.to_f64(),
            [0.0, 0.0, spin],
            0.01,
        );
    }
    assert_near(centre(&world, door), [0.0, 15.0, 5.0], 0.05);
    world
        .set_motor(
            joint,
            Some(Motor {
                speed: fx(-2.0),
                strength: fx(inertia * 50.0),
            }),
        )
        .unwrap();
    run(&mut world, 2.0);
    assert_near(
        [world.joint_state(joint).unwrap().position.to_f64()],
        [-0.5],
        0.01,
    );
}

#[test]
fn a_ball_keeps_within_its_cone_and_a_slack_rope_does_nothing() {
    let mut world = sky(60);
    let (post, weight) = (
        loose(&mut world, [-1.0, -1.0, 0.0], [2, 2, 20]),
        loose(&mut world, [49.0, -1.0, -1.0], [2; 3]),
    );
    let cone = world
        .add_joint(&JointDef::ball(post, None, Vec3::ZERO).limited(Fx::ZERO, fx(0.4)))
        .unwrap();
    world
        .add_joint(&JointDef::rope(
            weight,
            None,
            [vec([50.0, 0.0, 0.0]), vec([50.0, 0.0, 5.0])],
            fx(40.0),
        ))
        .unwrap();
    world
        .apply_impulse(post, vec([50.0, 30.0, 0.0]), None)
        .unwrap();
    run(&mut world, 0.5);
    assert_near(velocity(&world, weight), [0.0, 0.0, -GRAVITY / 2.0], 0.01);
    run(&mut world, 3.0);
    assert_near(
        [
            world.joint_state(cone).unwrap().position.to_f64(),
            centre(&world, weight)[2],
        ],
        [0.4, -35.0],
        0.01,
    );
}

#[test]
fn a_joint_breaks_above_its_force_and_holds_below() {
    for (margin, holds) in [(1.3, true), (0.9, false)] {
        let mut world = sky(60);
        let body = loose(&mut world, [0.0; 3], [10; 3]);
        let joint = world
            .add_joint(
                &JointDef::ball(body, None, vec([5.0, 5.0, 10.0]))
                    .breaking_at(fx(1000.0 * GRAVITY * margin)),
            )
            .unwrap();
        run(&mut world, 1.0);
        assert_eq!(
            (world.joint(joint).is_some(), centre(&world, body)[2] > 4.9),
            (holds, holds)
        );
        assert_eq!(
            std::iter::from_fn(|| world.poll_event())
                .any(|event| event == Event::JointGone { joint }),
            !holds
        );
    }
}

#[test]
fn a_chain_hangs_and_its_joints_follow_the_pieces() {
    let mut world = world(|_| {});
    let (mut above, mut links) = (None, Vec::new());
    for n in 0..6 {
        let top = 200.0 - 20.0 * f64::from(n);
        let link = loose(&mut world, [0.0, 0.0, top - 20.0], [2, 2, 20]);
        world
            .add_joint(&JointDef::ball(link, above, vec([1.0, 1.0, top])))
            .unwrap();
        above = Some(link);
        links.push(link);
    }
    run(&mut world, 2.0);
    assert!(all_asleep(&world));
    // The third link's short upper end becomes a new body, and must stay hung on the second.
    world
        .edit()
        .hit(&Hit::sphere(vec([1.0, 1.0, 152.0]), fx(2.0)))
        .unwrap();
    let stub = world.bodies().last().unwrap().id();
    run(&mut world, 3.0);
    assert_eq!(world.joints().count(), 6);
    assert_near(centre(&world, stub), [1.0, 1.0, 157.0], 0.05);
    assert!(centre(&world, links[2])[2] < 70.0);
}

#[test]
fn a_light_chain_holds_a_heavy_weight_and_a_welded_row_stays_level() {
    let mut world = sky(60);
    let (mut link, mut beam) = (None, None);
    for n in 0..5 {
        let x = 4.0 * f64::from(n);
        let (size, material) = if n < 4 {
            ([4, 1, 1], PLAIN)
        } else {
            ([4; 3], HEAVIEST)
        };
        let corner = -f64::from(size[1]) / 2.0;
        let body = block(
            &mut world,
            BodyKind::Dynamic,
            [x, corner, corner],
            size,
            material,
        );
        world
            .add_joint(&JointDef::ball(
                body,
                link.replace(body),
                vec([x, 0.0, 0.0]),
            ))
            .unwrap();
        let body = loose(&mut world, [2.0 * x, 50.0, 0.0], [8, 2, 2]);
        world
            .add_joint(&JointDef::weld(
                body,
                beam.replace(body),
                vec([2.0 * x, 51.0, 1.0]),
            ))
            .unwrap();
    }
    for _ in 0..600 {
        world.step();
        let reach = vec(centre(&world, link.unwrap())).length().to_f64();
        let height = centre(&world, link.unwrap())[2];
        assert!(reach < 19.5 && height < 0.5, "{reach} {height}");
    }
    assert_near([centre(&world, beam.unwrap())[2]], [1.0], 0.3);
}

#[test]
fn a_rope_is_paid_out_and_wound_in() {
    let mut world = small_world(|it| it.ground = false);
    let load = loose(&mut world, [-2.0, -2.0, -12.0], [4; 3]);
    let rope = JointDef::rope(load, None, [vec([0.0, 0.0, -10.0]), Vec3::ZERO], fx(10.0));
    let rope = world.add_joint(&rope).unwrap();
    for length in [10.0, 25.0, 24.0] {
        world
            .set_joint_limits(rope, Some([Fx::ZERO, fx(length)]))
            .unwrap();
        run(&mut world, 3.0);
        assert_near(centre(&world, load), [0.0, 0.0, -length], 0.1);
    }
}
