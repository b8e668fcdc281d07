//! Seeded scenes against the laws of mechanics: momentum, energy, and coming to rest.

use std::array::from_fn;
use std::cell::Cell;

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, scenes};

/// The sum of the dynamic bodies' momenta, and of their angular momenta about the origin; and the sums
/// of the sizes of those, to measure errors against.
fn momenta(world: &World<'_>) -> ([[f64; 3]; 2], [f64; 2]) {
    let (mut sums, mut sizes) = ([[0.0; 3]; 2], [0.0; 2]);
    for body in world.bodies() {
        let (motion, mass) = (world.motion(body.id()).unwrap(), body.mass().mass.to_f64());
        let orbit = motion.centre.cross(motion.velocity);
        for (n, part) in [motion.velocity, orbit + angular_momentum(world, body.id())]
            .into_iter()
            .enumerate()
        {
            sums[n] = from_fn(|axis| sums[n][axis] + mass * part.to_f64()[axis]);
            sizes[n] += mass * part.length().to_f64();
        }
    }
    (sums, sizes)
}

fn distance(one: [f64; 3], other: [f64; 3]) -> f64 {
    (0..3)
        .map(|axis| (one[axis] - other[axis]).powi(2))
        .sum::<f64>()
        .sqrt()
}

#[test]
fn boxes_that_collide_in_free_space_keep_their_momenta_and_gain_no_energy() {
    const SEEDS: u64 = 400;
    let (collided, astray) = (Cell::new(0), Cell::new(0));
    for_seeds(SEEDS, |random| {
        let mut world = small_space(60);
        let (count, facing) = (random.range(2..=4), scenes::rotation(random));
        let surface = [[0.6, 0.0], [0.6, 0.0], [0.6, 0.5], [0.0, 1.0]][random.below(4) as usize];
        for corner in &[[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]][..count as usize] {
            let size = from_fn(|_| random.range(2..=14) as u16);
            let density = random.range(100..=7800) as u16;
            // All start clear of each other, and come to about the origin in half a second.
            let speed = between(random, 30.0, 60.0);
            let way = facing
                .rotate(Vec3::from_ints(corner[0], corner[1], corner[2]))
                .normalize()
                .unwrap();
            let start = (way * fx(speed * 0.6) + random.direction() * fx(2.0)).to_f64();
            let body = box_at(&mut world, start, size, density, surface);
            turn(&mut world, body, scenes::rotation(random));
            world
                .set_velocity(
                    body,
                    -way * fx(speed),
                    random.direction() * random.fraction(),
                )
                .unwrap();
        }
        let ((before, sizes), first, mut touched) = (momenta(&world), energy(&world), false);
        for _ in 0..90 {
            world.step();
            touched |= world.contact_events().next().is_some();
            assert!(distance(momenta(&world).0[0], before[0]) < 0.0005 * sizes[0]);
            let share = energy(&world) / first;
            // A perfect bounce off a turning body errs a little either way.
            assert!(
                share < if surface[1] == 1.0 { 1.08 } else { 1.001 },
                "{share} times the energy, with {surface:?}"
            );
        }
        let (after, size) = (momenta(&world).0, distance(before[1], [0.0; 3]));
        collided.set(collided.get() + u64::from(touched));
        astray.set(astray.get() + u64::from(distance(after[1], before[1]) > 0.05 * size));
    });
    assert!(
        collided.get() > SEEDS * 9 / 10,
        "only {collided:?} collided"
    );
    assert!(
        astray.get() <= collided.get() / 20,
        "{astray:?} lost their angular momentum"
    );
}

#[test]
fn heavy_boxes_dropped_on_light_plates_come_to_rest() {
    let restless = Cell::new(0);
    for_seeds(200, |random| {
        let (mut world, plates) = (small_world(|_| {}), random.range(1..=3));
        for level in 0..plates {
            let size = [random.range(6..=20) as u16, random.range(6..=20) as u16, 1];
            let [x, y] =
                [0, 1].map(|axis| between(random, -2.0, 2.0) - f64::from(size[axis]) / 2.0);
            let id = material(&mut world, random.range(100..=1000) as u16, 0.6, 0.0);
            block(
                &mut world,
                BodyKind::Dynamic,
                [x, y, level.into()],
                size,
                id,
            );
        }
        let size = [
            random.range(6..=24),
            random.range(6..=24),
            random.range(6..=40),
        ]
        .map(|it| it as u16);
        let id = material(&mut world, random.range(2000..=7800) as u16, 0.6, 0.0);
        let at = [
            -f64::from(size[0]) / 2.0,
            -f64::from(size[1]) / 2.0,
            f64::from(plates) + between(random, 3.0, 15.0),
        ];
        let heavy = block(&mut world, BodyKind::Dynamic, at, size, id);
        turn(
            &mut world,
            heavy,
            Quat::from_axis_angle(random.direction(), fx(between(random, 0.0, 0.15))),
        );
        let start = energy(&world);
        let ticks = (0..1200).take_while(|_| world.step().awake > 0).count();
        assert!(energy(&world) < start && sunken_voxels(&world) == 0);
        restless.set(restless.get() + u32::from(ticks == 1200));
    });
    assert!(
        restless.get() <= 1,
        "{restless:?} of 200 are awake after 20 s"
    );
}

#[test]
fn a_heavy_block_shares_its_momentum_with_a_sled_on_ice() {
    for density in [300, 7800, 60_000] {
        let mut world = small_world(|_| {});
        let sled = world
            .edit()
            .spawn(
                &BodyDef::new(BodyKind::Dynamic),
                &FromFn::new([40, 12, 2], |[.., z]| [ICE, PLAIN][usize::from(z)].index),
            )
            .unwrap();
        let load = box_at(&mut world, [6.0, 6.0, 6.0], [8; 3], density, [0.6, 0.0]);
        world
            .set_velocity(load, vec([30.0, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        run(&mut world, 1.0);
        let mass = 0.512 * f64::from(density);
        for body in [sled, load] {
            assert_near(
                velocity(&world, body),
                [30.0 * mass / (mass + 960.0), 0.0, 0.0],
                0.15,
            );
        }
    }
}

#[test]
fn a_square_hit_rebounds_by_its_restitution_wherever_and_whenever_it_lands() {
    for_seeds(60, |random| {
        let mut world = small_space(scenes::pick(random, &[20, 50, 60, 120]).unwrap());
        fixed(&mut world, [0.0, -30.0, -30.0], [4, 60, 60]);
        let (speed, bounce) = (
            between(random, 15.0, 400.0),
            scenes::pick(random, &[0.0, 0.3, 1.0]).unwrap(),
        );
        let size = from_fn(|_| random.range(2..=30) as u16);
        let start = [
            -f64::from(size[0]) / 2.0 - speed * between(random, 0.1, 0.15),
            0.0,
            0.0,
        ];
        let body = box_at(&mut world, start, size, 2400, [0.6, bounce]);
        world
            .set_velocity(body, vec([speed, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        run(&mut world, 0.3);
        assert_near(
            velocity(&world, body),
            [-speed * bounce, 0.0, 0.0],
            speed * 0.01,
        );
        assert_near(
            (world.motion(body).unwrap().spin * fx(f64::from(size[0].max(size[1])) / 2.0)).to_f64(),
            [0.0; 3],
            speed * 0.02,
        );
    });
}

#[test]
fn a_heavy_body_lands_dead_on_a_light_one() {
    for_seeds(12, |random| {
        let mut world = small_world(|_| {});
        let side = random.range(3..=10) as u16;
        let (length, ratio) = (
            f64::from(side),
            scenes::pick(random, &[10, 100, 1000]).unwrap(),
        );
        box_at(
            &mut world,
            [0.0, 0.0, length / 2.0],
            [side; 3],
            20,
            [0.6, 0.0],
        );
        let height = between(random, 2.0, 40.0);
        let heavy = box_at(
            &mut world,
            [0.0, 0.0, 1.5 * length + height],
            [side; 3],
            20 * ratio,
            [0.6, 0.0],
        );
        run(&mut world, (2.0 * height / GRAVITY).sqrt() + 0.05);
        for _ in 0..60 {
            world.step();
            assert_near(centre(&world, heavy), [0.0, 0.0, 1.5 * length], 0.15);
        }
        assert!(all_asleep(&world));
    });
}

#[test]
fn a_rod_that_spins_about_its_length_keeps_its_angular_momentum() {
    let mut world = small_space(60);
    let rod = loose(&mut world, [0.0; 3], [100, 1, 1]);
    world
        .set_velocity(rod, Vec3::ZERO, vec([30.0, 0.02, 0.01]))
        .unwrap();
    let (before, first) = (angular_momentum(&world, rod), energy(&world));
    run(&mut world, 20.0);
    assert_near(
        angular_momentum(&world, rod).to_f64(),
        before.to_f64(),
        0.005 * before.length().to_f64(),
    );
    assert_near([energy(&world) / first], [1.0], 0.005);
}
