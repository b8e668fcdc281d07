//! What breaks, into what, and how the pieces move.

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::for_seeds;
use rubblestep_tests::scenes::rotation;
use rubblestep_tests::tower::*;

fn momentum(world: &World<'_>) -> [f64; 3] {
    let own = |body: BodyRef<'_>, axis: usize| {
        body.mass().mass.to_f64() * velocity(world, body.id())[axis]
    };
    [0, 1, 2].map(|axis| world.bodies().map(|body| own(body, axis)).sum())
}

#[test]
fn a_tower_creaks_cracks_falls_and_comes_to_rest() {
    let world = &mut standing();
    let (voxels, mut news) = (all_voxels(world), Vec::new());
    world
        .edit()
        .hit(&Hit::spheres(charge().centre, charge().radii))
        .unwrap();
    for tick in 0..600 {
        let report = world.step();
        assert!(report.judged_bricks <= 2 * LIMITS.stress_bricks && !report.stress_full);
        while let Some(event) = world.poll_event() {
            if matches!(event, Event::Creaked { .. } | Event::Cracked { .. }) {
                news.push((tick, matches!(event, Event::Cracked { .. })));
            }
        }
    }
    let first_crack = news.iter().find(|it| it.1).unwrap().0;
    assert!(news[0].0 < first_crack && first_crack < 30, "{news:?}");
    let sizes = pieces(world);
    assert!(
        sizes.len() >= 8 && sizes[0] < voxels / 3 && static_voxels(world) < voxels / 4,
        "{sizes:?}"
    );
    assert!(world.totals().dust < voxels / 4 && all_asleep(world));
    assert_eq!(all_voxels(world), voxels);
}

#[test]
fn a_slab_breaks_into_more_pieces_the_harder_it_lands_and_keeps_most_of_its_voxels() {
    let counts = [0.3, 20.0, 300.0].map(|height| {
        let world = &mut stone_world([3.0, 30.0], |_| ());
        let slab = block(
            world,
            BodyKind::Dynamic,
            [0.0, 0.0, height],
            [40, 30, 2],
            STONE,
        );
        turn(
            world,
            slab,
            Quat::from_axis_angle(vec([1.0, 0.7, 0.0]), fx((height / 60.0).min(0.5))),
        );
        run(world, 12.0);
        assert!(pieces(world).iter().sum::<u64>() > 2400 * 7 / 10 && all_asleep(world));
        pieces(world).len()
    });
    assert!(
        counts[0] == 1 && counts[1] > 2 && 2 * counts[2] > 3 * counts[1],
        "{counts:?}"
    );
}

/// Dust takes its own share away, which is at most its mass at the highest speed.
#[test]
fn bodies_that_shatter_in_space_keep_their_momentum_and_gain_no_energy() {
    for_seeds(12, |random| {
        let world = &mut stone_world([1.0, 10.0], |it| {
            (it.gravity, it.ground, it.sleep) = (Vec3::ZERO, false, false)
        });
        let beam = block(
            world,
            BodyKind::Dynamic,
            [0.0, -25.0, -1.5],
            [3, 50, 3],
            STONE,
        );
        let ram = block(world, BodyKind::Dynamic, [-24.0, -5.0, -5.0], [10; 3], ROCK);
        turn(world, ram, rotation(random));
        world
            .set_velocity(
                ram,
                vec([between(random, 60.0, 150.0), 0.0, 0.0]),
                Vec3::ZERO,
            )
            .unwrap();
        let (before, energy_before, speed) =
            (momentum(world), energy(world), velocity(world, ram)[0]);
        run(world, 1.0);
        assert!(world.body(beam).is_none_or(|it| it.voxels() < 400) && pieces(world).len() > 2);
        let dust = world.totals().dust as f64 * DENSITY / 1000.0 * speed;
        assert_near(momentum(world), before, dust + before[0] / 200.0);
        assert!(energy(world) <= energy_before);
    });
}

/// The wall is held on all four sides, so only a puncture can open it.
#[test]
fn a_ram_goes_through_a_weak_wall_at_any_tick_rate_and_stops_at_a_strong_one() {
    let speed_left = |tick_rate, strength| {
        let world = &mut stone_world([strength, 10.0 * strength], |it| {
            (it.tick_rate, it.gravity) = (tick_rate, Vec3::ZERO)
        });
        structure(
            world,
            &[
                ([40, 0, 0], [2, 60, 60], ROCK),
                ([40, 2, 2], [2, 56, 56], STONE),
            ],
        );
        let ram = block(
            world,
            BodyKind::Dynamic,
            [0.0, 24.0, 24.0],
            [30, 12, 12],
            ROCK,
        );
        world
            .set_velocity(ram, vec([150.0, 0.0, 0.0]), Vec3::ZERO)
            .unwrap();
        run(world, 0.7);
        assert_eq!(centre(world, ram)[0] > 60.0, !pieces(world)[1..].is_empty());
        velocity(world, ram)[0]
    };
    for tick_rate in [30, 60, 120] {
        let left = speed_left(tick_rate, 2.0);
        assert!((100.0..148.0).contains(&left), "{left} at {tick_rate}");
        assert!(speed_left(tick_rate, 500.0).abs() < 5.0);
    }
}

#[test]
fn what_is_unbreakable_never_fails_and_is_never_cracked() {
    let world = &mut stone_world([0.05, 1.0], |_| ());
    let body = structure(
        world,
        &[
            ([0; 3], [1, 1, 30], ROCK),
            ([0, 0, 30], [60, 6, 1], ROCK),
            ([60, 0, 30], [30, 6, 1], STONE),
        ],
    );
    let rod = block(
        world,
        BodyKind::Dynamic,
        [0.0, 30.0, 200.0],
        [60, 1, 1],
        ROCK,
    );
    turn(world, rod, Quat::from_axis_angle(Vec3::Y, fx(0.4)));
    run(world, 4.0);
    assert_eq!(world.body(rod).unwrap().voxels(), 60);
    assert!((390..420).contains(&world.body(body).unwrap().voxels()));
    assert!(
        (0..360).all(|n| world.body(body).unwrap().material_at([n % 60, n / 60, 30]) == Some(ROCK))
    );
}

#[test]
fn a_floating_part_stays_until_it_is_given_a_load() {
    let world = &mut stone_world([100.0, 100.0], |_| ());
    structure(
        world,
        &[([30, 0, 0], [2; 3], STONE), ([0, 0, 20], [8, 8, 2], STONE)],
    );
    run(world, 1.0);
    assert_eq!(static_voxels(world), 136);
    let cube = loose(world, [2.0, 2.0, 22.0], [4; 3]);
    run(world, 2.0);
    assert!(static_voxels(world) == 8 && centre(world, cube)[2] < 5.0);
}

#[test]
fn running_out_of_work_or_pieces_is_reported_and_loses_no_voxel() {
    let mut file = Vec::new();
    Snapshot::save(&mut standing(), &mut file).unwrap();
    for (stress_bricks, bodies) in [(20, 200), (600, 7)] {
        let mut limits = LIMITS;
        (limits.stress_bricks, limits.bodies) = (stress_bricks, bodies);
        let world = &mut World::owned(&limits).unwrap();
        Snapshot::open(&file).unwrap().load(world).unwrap();
        let voxels = all_voxels(world);
        world.blast(&charge(), |_| ()).unwrap();
        let reports: Vec<StepReport> = (0..150).map(|_| world.step()).collect();
        assert!(
            reports
                .iter()
                .all(|it| it.judged_bricks <= 2 * stress_bricks)
        );
        assert_eq!(reports.iter().any(|it| it.stress_full), stress_bricks == 20);
        assert_eq!(reports.iter().any(|it| it.unfitted > 0), bodies == 7);
        assert_eq!(all_voxels(world), voxels);
    }
}

/// A truck of 2.7 t that slides at 20 m/s, with its underside at `height`.
fn truck(world: &mut World<'_>, height: f64) -> BodyId {
    let (id, mut light) = (
        MaterialId::new(0, 9),
        Material::new([9; 4], Hardness::Unbreakable, 300),
    );
    light.friction = Fx::ZERO;
    world.edit().define_material(id, &light).unwrap();
    let truck = block(
        world,
        BodyKind::Dynamic,
        [2.3, 10.0, height],
        [32, 20, 14],
        id,
    );
    world
        .set_velocity(truck, vec([200.0, 0.0, 0.0]), Vec3::ZERO)
        .unwrap();
    truck
}

#[test]
fn a_truck_goes_through_a_fence_on_any_road_and_leaves_the_road_whole() {
    for (depth, road) in [(0, ROCK), (2, ROCK), (1, PLAIN), (5, PLAIN)] {
        let world = &mut stone_world([3.0, 30.0], |_| ());
        let fence = ([40, 0, depth], [1, 40, 24], PLAIN);
        let level = structure(world, &[([0; 3], [160, 40, depth], road), fence]);
        let truck = truck(world, depth.into());
        run(world, 0.45);
        // Were it to take all of the fence's 960 kg along, it would keep 147.
        assert!(
            velocity(world, truck)[0] > 140.0,
            "{:?} on {depth}",
            velocity(world, truck)
        );
        let lost = (0..160 * 40).filter(|n| {
            world
                .body(level)
                .unwrap()
                .material_at([n % 160, n / 160, 0])
                .is_none()
        });
        assert!(depth == 0 || lost.count() <= 40);
    }
}

#[test]
fn one_anchored_voxel_does_not_stop_a_truck() {
    let world = &mut stone_world([0.2, 2.0], |_| ());
    structure(world, &[([40, 20, 0], [1; 3], STONE)]);
    let truck = truck(world, 0.0);
    run(world, 0.3);
    assert!(velocity(world, truck)[0] > 190.0 && static_voxels(world) == 0);
}

#[test]
fn a_stone_through_a_pane_spares_the_strong_post_beside_it() {
    let world = &mut stone_world([0.5, 5.0], |it| it.gravity = Vec3::ZERO);
    let steel = MaterialId::new(0, 9);
    world
        .edit()
        .define_material(steel, &Material::new([9; 4], Hardness::Hard, 7800))
        .unwrap();
    let level = structure(
        world,
        &[
            ([20, 0, 0], [1, 40, 40], ROCK),
            ([20, 1, 1], [1, 38, 38], STONE),
            ([20, 24, 0], [1, 1, 40], steel),
        ],
    );
    let stone = block(world, BodyKind::Dynamic, [10.0, 19.0, 19.0], [3; 3], ROCK);
    world
        .set_velocity(stone, vec([200.0, 0.0, 0.0]), Vec3::ZERO)
        .unwrap();
    run(world, 0.5);
    assert!(centre(world, stone)[0] > 40.0);
    assert!((0..40).all(|z| world.body(level).unwrap().material_at([20, 24, z]) == Some(steel)));
}

#[test]
fn a_weight_crushes_a_short_post_even_through_an_unbreakable_cap() {
    for (cap, share) in [(STONE, 0.7), (STONE, 1.4), (ROCK, 0.7), (ROCK, 1.4)] {
        let pressure = 8000.0 * DENSITY * GRAVITY / 100.0 / 1e6 / 36.0;
        let world = &mut stone_world([100.0, pressure / share], |_| ());
        structure(
            world,
            &[([7, 7, 0], [6, 6, 4], STONE), ([7, 7, 4], [6, 6, 1], cap)],
        );
        block(world, BodyKind::Dynamic, [0.0, 0.0, 5.0], [20; 3], ROCK);
        run(world, 1.5);
        assert_eq!(
            static_voxels(world) < 180,
            share > 1.0,
            "{cap:?} at {share}"
        );
    }
}

#[test]
fn a_thick_wall_gets_a_crater() {
    let world = &mut stone_world([0.1, 1.0], |it| it.gravity = Vec3::ZERO);
    let wall = structure(
        world,
        &[
            ([40, 0, 0], [30, 60, 60], ROCK),
            ([40, 2, 2], [28, 56, 56], STONE),
        ],
    );
    let ram = block(
        world,
        BodyKind::Dynamic,
        [10.0, 27.0, 27.0],
        [26, 6, 6],
        ROCK,
    );
    world
        .set_velocity(ram, vec([300.0, 0.0, 0.0]), Vec3::ZERO)
        .unwrap();
    run(world, 0.5);
    assert!(
        world
            .body(wall)
            .unwrap()
            .material_at([43, 30, 30])
            .is_none()
            && centre(world, ram)[0] > 31.0
    );
}
