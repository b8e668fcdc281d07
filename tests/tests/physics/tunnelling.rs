//! Fast bodies against thin ones that move too.

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, scenes};

#[test]
fn a_struck_cube_does_not_pass_through_a_loose_plate() {
    for_seeds(150, |random| {
        let mut world = small_space(scenes::pick(random, &[20, 60, 120]).unwrap());
        let surface = [0.6, scenes::pick(random, &[0.0, 1.0]).unwrap()];
        let (speed, side) = (between(random, 100.0, 1000.0), random.range(1..=3) as u16);
        let hammer = box_at(
            &mut world,
            [-between(random, 6.0, 30.0), 0.0, 0.0],
            [6; 3],
            8000,
            surface,
        );
        let cube = box_at(&mut world, [0.0; 3], [side; 3], 1000, surface);
        let plate = box_at(
            &mut world,
            [between(random, 2.5, 12.0), 0.0, 0.0],
            [1, 40, 40],
            8000,
            surface,
        );
        world
            .set_velocity(hammer, vec([speed, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        for _ in 0..30 {
            world.step();
            let [hammer, cube, plate] = [hammer, cube, plate].map(|body| centre(&world, body));
            if cube[1].hypot(cube[2]) > 1.0 {
                break;
            }
            assert!(
                hammer[0] < cube[0] && cube[0] < plate[0],
                "{hammer:?} {cube:?} {plate:?}"
            );
        }
    });
}

#[test]
fn a_whirling_bat_strikes_what_is_in_its_way() {
    for_seeds(100, |random| {
        let rate = scenes::pick(random, &[30, 60, 120]).unwrap();
        let mut world = small_space(rate);
        let bat = box_at(&mut world, [0.0; 3], [40, 1, 4], 20_000, [0.0; 2]);
        world
            .add_joint(&JointDef::hinge(bat, None, Vec3::ZERO, Vec3::Z))
            .unwrap();
        let (spin, angle, radius) = (
            between(random, 10.0, f64::from(rate.min(80))),
            between(random, 0.4, 2.6),
            between(random, 8.0, 17.0),
        );
        let cube = box_at(
            &mut world,
            [radius * angle.cos(), radius * angle.sin(), 0.0],
            [2; 3],
            500,
            [0.0; 2],
        );
        world
            .set_velocity(bat, Vec3::ZERO, vec([0.0, 0.0, spin]))
            .unwrap();
        run(&mut world, angle / spin + 2.5 / f64::from(rate));
        let speed = world.motion(cube).unwrap().velocity.length().to_f64() / spin;
        // It may slide out along the bat, and gain speed until it leaves the tip. Beyond half a radian
        // a tick, the planes of its contacts outlast the bat and throw it harder.
        let most = if spin < f64::from(rate) / 2.0 {
            2.0
        } else {
            3.0
        } * 20.0;
        assert!(
            (0.7 * radius..most).contains(&speed),
            "{speed} times the spin of {spin}"
        );
    });
}
