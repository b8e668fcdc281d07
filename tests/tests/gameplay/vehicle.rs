use rubblestep::gameplay::*;
use rubblestep::*;
use rubblestep_tests::bodies::*;

use crate::character::sloping_slab;

/// A box of 40 by 18 by 6 voxels at a density of 400.
const MASS: f64 = 1728.0;
const WHEELBASE: f64 = 28.0;

pub fn truck(world: &mut World<'_>, [x, y]: [f64; 2]) -> Vehicle {
    let (id, metal) = (
        MaterialId::new(0, 201),
        Material::new([90; 4], Hardness::Hard, 400),
    );
    world.edit().define_material(id, &metal).unwrap();
    let body = block(
        world,
        BodyKind::Dynamic,
        [x - 20.0, y - 9.0, 6.0],
        [40, 18, 6],
        id,
    );
    let wheels = [[34.0, 1.0], [34.0, 17.0], [6.0, 1.0], [6.0, 17.0]]
        .map(|[x, y]| WheelDef::new(vec([x, y, 0.5]), x > 20.0));
    Vehicle::new(world, body, &wheels).unwrap()
}

fn input(throttle: f64, steer: f64, brake: f64) -> VehicleInput {
    VehicleInput::new(fx(throttle), fx(steer), fx(brake))
}

fn drive(world: &mut World<'_>, truck: &mut Vehicle, input: VehicleInput, seconds: f64) {
    for _ in 0..(seconds * f64::from(world.settings().tick_rate)).round() as u32 {
        truck.update(world, &input).unwrap();
        world.step();
    }
    world.check_invariants();
}

fn uprightness(world: &World<'_>, truck: &Vehicle) -> f64 {
    world
        .body(truck.body)
        .unwrap()
        .pose()
        .rotation
        .rotate(Vec3::Z)
        .z
        .to_f64()
}

#[test]
fn it_sags_by_its_weight_over_its_stiffness_and_sleeps() {
    for (rate, stiffness) in [(30, 30e3), (60, 20e3), (60, 400e3), (120, 50e3)] {
        let mut world = small_world(|it| it.tick_rate = rate);
        let mut truck = truck(&mut world, [0.0; 2]);
        truck.stiffness = fx(stiffness);
        drive(&mut world, &mut truck, VehicleInput::PARKED, 5.0);
        let sag = MASS * GRAVITY / 4.0 / stiffness;
        assert_near(
            [centre(&world, truck.body)[2]],
            [4.0 + 3.0 - sag + 2.5],
            0.03,
        );
        for wheel in truck.wheels.iter().flatten() {
            assert_near([wheel.load.to_f64() / GRAVITY / MASS], [0.25], 0.005);
            assert_near(
                [wheel.pose(&world).unwrap().position.z.to_f64()],
                [4.0],
                0.01,
            );
        }
        assert!(all_asleep(&world), "{rate} {stiffness}");
        let hash = centre(&world, truck.body);
        drive(&mut world, &mut truck, VehicleInput::PARKED, 5.0);
        assert!(all_asleep(&world) && hash == centre(&world, truck.body));
        drive(&mut world, &mut truck, input(1.0, 0.0, 0.0), 2.0);
        assert_near(velocity(&world, truck.body), [100.0, 0.0, 0.0], 1.0);
    }
}

#[test]
fn it_stops_in_the_distance_that_its_grip_or_its_brakes_allow() {
    // The ground's friction is 0.6.
    for (rate, grip, brake, slowing) in [
        (60, 1.0, 1.0, 0.6 * GRAVITY),
        (30, 0.5, 1.0, 0.3 * GRAVITY),
        (60, 1.5, 0.25, 25.0),
    ] {
        let mut world = small_world(|it| it.tick_rate = rate);
        let mut truck = truck(&mut world, [0.0; 2]);
        truck.grip = fx(grip);
        drive(&mut world, &mut truck, VehicleInput::PARKED, 2.0);
        world
            .set_velocity(truck.body, vec([200.0, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        drive(&mut world, &mut truck, input(0.0, 0.0, brake), 12.0);
        let [x, y, _] = centre(&world, truck.body);
        assert_near(
            [x / (200.0 * 200.0 / 2.0 / slowing), y / x],
            [1.0, 0.0],
            0.02,
        );
        assert!(all_asleep(&world));
    }
}

#[test]
fn its_turning_circle_is_that_of_its_wheelbase_and_lock() {
    for (rate, steer) in [(60, 1.0f64), (30, -1.0), (60, 0.4)] {
        let mut world = small_world(|it| it.tick_rate = rate);
        let mut truck = truck(&mut world, [0.0; 2]);
        truck.top_speed = fx(20.0);
        drive(&mut world, &mut truck, input(1.0, steer, 0.0), 8.0);
        let (mut low, mut high) = (f64::MAX, f64::MIN);
        for _ in 0..600 {
            drive(&mut world, &mut truck, input(1.0, steer, 0.0), 0.1);
            let y = world
                .body(truck.body)
                .unwrap()
                .pose()
                .to_world(truck.pivot)
                .y
                .to_f64();
            (low, high) = (low.min(y), high.max(y));
        }
        assert_near(
            [(high - low) / 2.0 / (WHEELBASE / (0.6 * steer.abs()).tan())],
            [1.0],
            0.03,
        );
        assert_eq!(high + low > 0.0, steer > 0.0);
    }
}

#[test]
fn on_a_hill_it_holds_with_the_brake_and_rolls_without() {
    let (mut world, angle) = (small_world(|_| {}), 0.25f64);
    world
        .set_settings(&{
            let mut settings = world.settings();
            settings.gravity = vec([-GRAVITY * angle.sin(), 0.0, -GRAVITY * angle.cos()]);
            settings
        })
        .unwrap();
    let mut truck = truck(&mut world, [0.0; 2]);
    drive(&mut world, &mut truck, VehicleInput::PARKED, 6.0);
    assert!(all_asleep(&world) && centre(&world, truck.body)[0].abs() < 1.0);
    drive(&mut world, &mut truck, VehicleInput::default(), 2.0);
    let expected = -2.0 * GRAVITY * (angle.sin() - 0.015 * angle.cos());
    assert_near([velocity(&world, truck.body)[0]], [expected], 1.0);
}

#[test]
fn it_wakes_and_falls_when_the_road_goes() {
    let mut world = small_world(|it| it.ground = false);
    let road = fixed(&mut world, [-30.0, -30.0, -2.0], [60, 60, 2]);
    let mut truck = truck(&mut world, [0.0; 2]);
    drive(&mut world, &mut truck, VehicleInput::PARKED, 4.0);
    assert!(all_asleep(&world));
    world.edit().remove_body(road).unwrap();
    drive(&mut world, &mut truck, VehicleInput::PARKED, 1.0);
    assert_near([velocity(&world, truck.body)[2]], [-GRAVITY], 0.5);
}

#[test]
fn it_drives_over_rubble() {
    rubblestep_tests::for_seeds(4, |random| {
        let mut world = world(|_| {});
        for n in 0..120 {
            let size = [0; 3].map(|_| random.range(1..=3) as u16);
            loose(
                &mut world,
                [60.0 + f64::from(n), between(random, -14.0, 12.0), 2.0],
                size,
            );
        }
        run(&mut world, 2.0);
        let (mut truck, mut highest) = (truck(&mut world, [0.0; 2]), 0f64);
        truck.top_speed = fx(50.0);
        for _ in 0..360 {
            drive(&mut world, &mut truck, input(1.0, 0.0, 0.0), 1.0 / 60.0);
            highest = highest.max(centre(&world, truck.body)[2]);
            assert!(uprightness(&world, &truck) > 0.9);
        }
        // At rest its centre is 8.4 high.
        assert!(
            centre(&world, truck.body)[0] > 220.0 && (8.7..14.0).contains(&highest),
            "{highest}"
        );
    });
}

#[test]
fn it_smashes_through_a_wall_at_speed_and_is_stopped_at_a_crawl() {
    for (speed, passes) in [(150.0, true), (5.0, false)] {
        let mut limits = Limits::new(1 << 13, 512);
        (limits.joints, limits.stress_bricks, limits.strengths) = (8, 2048, 8);
        let mut world = world_with(&limits, |it| it.collapse = true);
        let wall = fixed(&mut world, [30.0, -40.0, 0.0], [2, 80, 25]);
        let mut truck = truck(&mut world, [0.0; 2]);
        truck.top_speed = fx(speed);
        world
            .set_velocity(truck.body, vec([speed, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        drive(&mut world, &mut truck, input(0.3, 0.0, 0.0), 4.0);
        assert_eq!(
            centre(&world, truck.body)[0] > 80.0,
            passes,
            "{:?}",
            centre(&world, truck.body)
        );
        assert_eq!(
            world.body(wall).is_some_and(|it| it.voxels() == 4000),
            !passes
        );
    }
}

#[test]
fn it_loses_a_wheel_with_the_voxel_that_holds_it() {
    let mut world = small_world(|_| {});
    let mut truck = truck(&mut world, [0.0; 2]);
    drive(&mut world, &mut truck, VehicleInput::PARKED, 4.0);
    let (_, mount) = truck.wheels[0].unwrap().pin.locate(&world).unwrap();
    world
        .edit()
        .hit(&Hit::volume(
            Volume::Sphere {
                centre: mount.position,
                radius: fx(2.0),
            },
            Hardness::Hard,
        ))
        .unwrap();
    drive(&mut world, &mut truck, VehicleInput::PARKED, 0.1);
    assert_eq!(
        truck.wheels.map(|it| it.is_some())[..4],
        [false, true, true, true]
    );

    // The other front wheel goes with a piece that is cut off, and the nose comes down.
    let cut = Volume::between(vec([9.0, -20.0, 0.0]), vec([11.0, 20.0, 20.0]));
    world.edit().hit(&Hit::volume(cut, Hardness::Hard)).unwrap();
    drive(&mut world, &mut truck, VehicleInput::PARKED, 5.0);
    assert_eq!(
        truck.wheels.map(|it| it.is_some())[..4],
        [false, false, true, true]
    );
    assert_eq!(world.joints().count(), 2);
    assert!(uprightness(&world, &truck) < 0.98 && all_asleep(&world));
}

#[test]
fn a_vehicle_that_cannot_be_made_leaves_nothing_behind() {
    let mut limits = Limits::new(256, 8);
    limits.joints = 3;
    let mut world = world_with(&limits, |_| {});
    let body = loose(&mut world, [0.0; 3], [8; 3]);
    let wheels = [WheelDef::new(Vec3::ZERO, false); 9];
    assert_eq!(
        Vehicle::new(&mut world, body, &wheels),
        Err(Error::Invalid("wheels"))
    );
    assert_eq!(
        Vehicle::new(&mut world, body, &wheels[..4]),
        Err(Error::Full(Resource::Joints))
    );
    assert_eq!(world.joints().count(), 0);
}

#[test]
fn as_it_is_made_it_brakes_as_hard_as_its_tyres_can_however_its_weight_shifts() {
    for (size, density) in [([28, 10, 2], 30), ([34, 16, 5], 300), ([60, 24, 10], 1000)] {
        let (mut world, length) = (small_world(|_| {}), f64::from(size[0]));
        let mut truck = lorry(&mut world, size, density, &[0.85 * length, 0.15 * length]);
        drive(&mut world, &mut truck, VehicleInput::PARKED, 2.0);
        (world.set_velocity(truck.body, vec([200.0, 0.0, 0.0]), Vec3::ZERO)).unwrap();
        drive(&mut world, &mut truck, VehicleInput::PARKED, 8.0);
        let [x, y, _] = centre(&world, truck.body);
        let expected = 200.0 * 200.0 / 2.0 / (1.5 * 0.6 * GRAVITY);
        assert_near([x / expected, y / x], [1.0, 0.0], 0.03);
    }
}

#[test]
fn a_short_tall_one_does_not_brake_itself_onto_its_nose() {
    for size in [[16, 10, 2], [24, 14, 8], [36, 20, 16]] {
        let (mut world, length) = (small_world(|_| {}), f64::from(size[0]));
        let mut truck = lorry(&mut world, size, 300, &[0.85 * length, 0.15 * length]);
        drive(&mut world, &mut truck, input(0.5, 0.0, 0.0), 6.0);
        for _ in 0..50 {
            drive(&mut world, &mut truck, VehicleInput::PARKED, 0.1);
            assert!(uprightness(&world, &truck) > 0.95, "{size:?}");
        }
    }
}

/// Over the origin, with axles at these places from its tail. The first steers.
fn lorry(world: &mut World<'_>, size: [u16; 3], density: u16, axles: &[f64]) -> Vehicle {
    let height = 6.0 + f64::from(size[2]) / 2.0;
    let body = box_at(world, [0.0, 0.0, height], size, density, [0.6, 0.0]);
    let sides = [0.5, f64::from(size[1]) - 0.5];
    let axle = |&x: &f64| sides.map(|y| WheelDef::new(vec([x, y, 0.0]), x == axles[0]));
    let wheels: Vec<_> = axles.iter().flat_map(axle).collect();
    Vehicle::new(world, body, &wheels).unwrap()
}

/// Fixed axles scrub. For like tyres, Winkler's equivalent wheelbase is `l + (1 + n) t / l`, where `t` is
/// the mean square of the `n` fixed axles' distances from their middle.
#[test]
fn with_more_axles_it_turns_on_its_equivalent_wheelbase() {
    for axles in [
        &[70.0, 31.0, 19.0][..],
        &[85.0, 50.0, 38.0, 26.0],
        &[85.0, 61.0, 38.0, 15.0],
    ] {
        let (mut world, count) = (small_world(|_| {}), axles.len() as f64);
        let length = (2.0 * axles.iter().sum::<f64>() / count) as u16;
        let mut truck = lorry(&mut world, [length, 24, 8], 1000, axles);
        truck.top_speed = fx(20.0);
        drive(&mut world, &mut truck, input(1.0, 0.2, 0.0), 6.0);
        let (wheelbase, middle) = (truck.wheelbase.to_f64(), truck.pivot.x.to_f64());
        let spread = axles[1..].iter().map(|x| (x - middle).powi(2)).sum::<f64>() / (count - 1.0);
        let expected = (wheelbase + count * spread / wheelbase) / 0.12f64.tan();
        let motion = world.motion(truck.body).unwrap();
        let radius = (motion.velocity.length() / motion.spin.z).to_f64();
        assert_near([radius / expected], [1.0], 0.05);
    }
}

#[test]
fn a_wreck_that_leans_on_the_road_stays_put_and_sleeps() {
    for lost in [&[0][..], &[0, 1], &[0, 2], &[0, 1, 2]] {
        let mut world = small_world(|_| {});
        let mut truck = lorry(&mut world, [40, 18, 6], 400, &[34.0, 6.0]);
        for &wheel in lost {
            let (_, mount) = truck.wheels[wheel].unwrap().pin.locate(&world).unwrap();
            let (centre, radius) = (mount.position, fx(2.0));
            let hit = Hit::volume(Volume::Sphere { centre, radius }, Hardness::Hard);
            world.edit().hit(&hit).unwrap();
        }
        drive(&mut world, &mut truck, VehicleInput::PARKED, 6.0);
        assert_stays_asleep(&mut world, &mut truck);
    }
}

#[track_caller]
fn assert_stays_asleep(world: &mut World<'_>, truck: &mut Vehicle) {
    for _ in 0..60 {
        truck.update(world, &VehicleInput::PARKED).unwrap();
        assert!(all_asleep(world), "{:?}", world.motion(truck.body));
        world.step();
    }
}

#[test]
fn it_parks_on_a_loose_slab_that_slopes() {
    for density in [100, 1000] {
        let mut world = small_world(|_| {});
        let slab = sloping_slab(&mut world, [60, 30, 2], density, 0.2);
        let mut truck = truck(&mut world, [0.0; 2]);
        let under = world.body(slab).unwrap().pose();
        let position = under.to_world(vec([10.0, 6.0, 7.5]));
        let pose = Pose { position, ..under };
        world.edit().set_pose(truck.body, &pose).unwrap();
        drive(&mut world, &mut truck, VehicleInput::PARKED, 6.0);
        assert_stays_asleep(&mut world, &mut truck);
    }
}

#[test]
fn with_cargo_it_still_wakes_when_the_brake_or_the_road_goes() {
    for keeps_road in [true, false] {
        let mut world = small_world(|it| {
            (it.ground, it.gravity) = (false, vec([-10.0, 0.0, -GRAVITY]));
        });
        let road = fixed(&mut world, [-90.0, -30.0, -2.0], [120, 60, 2]);
        let mut truck = truck(&mut world, [0.0; 2]);
        loose(&mut world, [-3.0, -3.0, 12.0], [6; 3]);
        drive(&mut world, &mut truck, VehicleInput::PARKED, 6.0);
        assert_stays_asleep(&mut world, &mut truck);
        let expected = if keeps_road {
            [-10.0 + 0.015 * GRAVITY, 0.0, 0.0]
        } else {
            world.edit().remove_body(road).unwrap();
            [-10.0, 0.0, -GRAVITY]
        };
        let brake = f64::from(u8::from(!keeps_road));
        drive(&mut world, &mut truck, input(0.0, 0.0, brake), 1.0);
        assert_near(velocity(&world, truck.body), expected, 0.5);
    }
}
