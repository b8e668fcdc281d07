//! Many bodies at once.

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, scenes};

/// Runs until all sleep, checking that the energy never rises by more than a fraction of a voxel's
/// height for the whole mass; then checks that sleep hid no motion.
fn settle(world: &mut World<'_>) {
    let moving = |world: &World<'_>| {
        world
            .bodies()
            .filter(|body| body.kind() == BodyKind::Dynamic)
            .map(|body| body.id())
            .collect::<Vec<_>>()
    };
    let weight: f64 = moving(world)
        .iter()
        .map(|&body| world.body(body).unwrap().mass().mass.to_f64() * GRAVITY)
        .sum();
    let (mut least, rate) = (energy(world), u64::from(world.settings().tick_rate));
    while !all_asleep(world) {
        assert!(
            !world.step().contacts_full && world.tick() < 20 * rate,
            "still awake"
        );
        assert!(
            energy(world) < least + weight * 0.25,
            "{} voxels gained",
            (energy(world) - least) / weight
        );
        least = least.min(energy(world));
    }
    println!("asleep at {}", world.tick());
    assert_eq!(sunken_voxels(world), 0);
    let (before, mut settings) = (
        moving(world)
            .into_iter()
            .map(|body| (body, centre(world, body)))
            .collect::<Vec<_>>(),
        world.settings(),
    );
    settings.sleep = false;
    world.set_settings(&settings).unwrap();
    run(world, 2.0);
    for (body, place) in before {
        assert_near(centre(world, body), place, 0.28);
    }
}

#[test]
fn a_pile_loses_energy_and_comes_to_rest() {
    for_seeds(4, |random| {
        let rate = [60, 20, 60, 120][random.below(4) as usize];
        let mut world = world(|settings| settings.tick_rate = rate);
        drop_pile(&mut world, random, [3, 7]);
        settle(&mut world);
    });
}

#[test]
fn rods_plates_and_crumbs_settle_in_a_pit() {
    for_seeds(6, |random| {
        let mut world = world(|_| {});
        let pit = FromFn::new([44, 44, 30], |[x, y, z]| {
            u8::from(x.min(y).min(43 - x).min(43 - y) < 2 || z < x / 8)
        });
        world
            .edit()
            .spawn(&BodyDef::new(BodyKind::Static), &pit)
            .unwrap();
        for n in 0..36 {
            let size = scenes::pick(
                random,
                &[
                    [1; 3],
                    [1, 1, 14],
                    [10, 10, 1],
                    [2, 3, 4],
                    [6; 3],
                    [12, 2, 1],
                ],
            )
            .unwrap();
            let place = [
                13.0 + f64::from(n % 2) * 18.0,
                13.0 + f64::from(n / 2 % 2) * 18.0,
                16.0 + f64::from(n / 4) * 16.0,
            ];
            let body = loose(
                &mut world,
                std::array::from_fn(|axis| place[axis] - f64::from(size[axis]) / 2.0),
                size,
            );
            turn(&mut world, body, scenes::rotation(random));
        }
        settle(&mut world);
    });
}

#[test]
fn a_sawn_tower_falls_on_its_stump_and_settles() {
    for_seeds(4, |random| {
        let mut world = world(|_| {});
        let tower = FromFn::new([24, 24, 70], |[x, y, z]| {
            u8::from(x % 22 < 2 || y % 22 < 2 || z % 14 == 13)
        });
        let body = world
            .edit()
            .spawn(&BodyDef::new(BodyKind::Static), &tower)
            .unwrap();
        world
            .edit()
            .add_anchor(
                body,
                VoxelBox {
                    min: [0; 3],
                    max: [24, 24, 1],
                },
            )
            .unwrap();
        for n in 0..32 {
            let at = Vec3::from_ints(n % 4 * 8, n / 4 % 4 * 8, 12 + n / 16 * 28 + n % 4 * 3);
            world
                .edit()
                .hit(&Hit::sphere(at, fx(7.5)).ragged(random.next_u32() as u16, fx(2.0)))
                .unwrap();
        }
        assert!(world.totals().bodies > 2);
        settle(&mut world);
    });
}

#[test]
fn full_contact_pools_are_reported_and_change_nothing_else() {
    let [mut tight, mut roomy] = [(12, 6, 1), (320, 256, 128)].map(|sizes| {
        let mut limits = Limits::new(64, 32);
        (limits.pairs, limits.contacts, limits.contact_events) = sizes;
        let mut world = world_with(&limits, |settings| settings.sleep = false);
        let bystander = block(
            &mut world,
            BodyKind::Dynamic,
            [200.0, 0.0, 0.0],
            [4; 3],
            ICE,
        );
        world.set_velocity(bystander, Vec3::X, Vec3::ZERO).unwrap();
        drop_pile(&mut world, &mut Random::new(1), [2, 4]);
        world
    });
    let bystander = tight.bodies().next().unwrap().id();
    let (mut full, mut events_full) = (false, false);
    for _ in 0..200 {
        let (report, roomy_report) = (tight.step(), roomy.step());
        assert!(!roomy_report.contacts_full && !roomy_report.contact_events_full);
        (full, events_full) = (
            full | report.contacts_full,
            events_full | report.contact_events_full,
        );
        tight.check_invariants();
        // Nothing differs before the report, and after it nothing that already had its contacts.
        assert!(full || tight.state_hash() == roomy.state_hash());
        assert_eq!(tight.motion(bystander), roomy.motion(bystander));
    }
    assert!(full && events_full && tight.state_hash() != roomy.state_hash());
}

#[test]
fn a_mirrored_fall_ends_mirrored() {
    let [right, left] = [1.0, -1.0].map(|side| {
        let mut world = world(|_| {});
        let body = loose(&mut world, [-3.0, -2.0, 9.0], [6, 4, 2]);
        world
            .set_velocity(body, vec([40.0 * side, 0.0, 0.0]), vec([0.0, side, 0.0]))
            .unwrap();
        run(&mut world, 3.0);
        centre(&world, body)[0] * side
    });
    assert_near([right], [left], 0.05);
}
