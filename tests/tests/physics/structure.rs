//! Physics while the voxels change.

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, model, scenes};

#[test]
fn pieces_move_on_as_the_points_that_they_broke_from() {
    let mut world = space();
    let rod = loose(&mut world, [0.0; 3], [60, 2, 2]);
    world
        .set_velocity(rod, vec([1.0, 2.0, 3.0]), vec([0.0, 0.0, 2.0]))
        .unwrap();
    run(&mut world, 0.4);
    let (before, pose) = (world.motion(rod).unwrap(), world.body(rod).unwrap().pose());
    assert_eq!(
        world
            .edit()
            .hit(&Hit::sphere(pose.to_world(vec([20.0, 1.0, 1.0])), fx(3.0)))
            .unwrap()
            .pieces,
        1
    );
    for body in world.bodies() {
        let now = world.motion(body.id()).unwrap();
        assert_near(
            now.velocity.to_f64(),
            before.velocity_at(now.centre).to_f64(),
            1e-5,
        );
        assert_eq!(now.spin, before.spin);
    }
}

#[test]
fn sleepers_wake_when_their_support_goes_and_only_then() {
    type Removal = fn(&mut World<'_>, BodyId);
    let removals: [Removal; 4] = [
        |world, post| {
            assert_eq!(
                world
                    .edit()
                    .hit(&Hit::sphere(vec([4.0, 4.0, 5.0]), fx(20.0)).only(post))
                    .unwrap()
                    .bodies,
                1
            )
        },
        |world, post| world.edit().remove_body(post).unwrap(),
        |world, post| {
            world
                .edit()
                .set_pose(post, &Pose::at(vec([50.0, 0.0, 0.0])))
                .unwrap()
        },
        |world, post| {
            world
                .set_filter(post, Filter { layers: 0, mask: 0 })
                .unwrap()
        },
    ];
    for remove in removals {
        let mut world = world(|_| {});
        let post = fixed(&mut world, [0.0; 3], [8, 8, 10]);
        let [_, top, far] = [[1.0, 1.0, 10.0], [1.0, 1.0, 16.0], [90.0, 0.0, 0.0]]
            .map(|at| loose(&mut world, at, [6; 3]));
        run(&mut world, 1.0);
        assert!(all_asleep(&world));
        remove(&mut world, post);
        assert_eq!(world.step().awake, 2);
        assert!(world.motion(far).unwrap().asleep);
        run(&mut world, 2.0);
        assert_near(centre(&world, top), [4.0, 4.0, 9.0], 0.3);
    }
}

#[test]
fn a_blast_cuts_throws_and_reports() {
    let mut world = world(|_| {});
    let wall = fixed(&mut world, [-20.0, 3.0, 0.0], [40, 2, 20]);
    let [near, farther, beyond] =
        [8.0, -14.0, 40.0].map(|x| loose(&mut world, [x, -3.0, 0.0], [2; 3]));
    run(&mut world, 1.0);
    let mut hits = Vec::new();
    let report = world
        .blast(&Blast::new(vec([0.0, -2.0, 1.0]), fx(8.0)), |hit| {
            hits.push(hit)
        })
        .unwrap();
    assert!(report.removed > 50);
    assert_eq!(
        hits.iter().map(|hit| hit.body).collect::<Vec<_>>(),
        [wall, near, farther]
    );
    assert_eq!(hits[0].impulse, Vec3::ZERO);
    assert_near(
        [velocity(&world, near)[0], velocity(&world, farther)[0]],
        [100.0 * (1.0 - 8.5 / 16.0), -100.0 * (1.0 - 12.5 / 16.0)],
        1.0,
    );
    assert!(world.motion(beyond).unwrap().asleep);
}

#[test]
fn hard_impacts_break_through_commands_and_soft_ones_do_not() {
    for (height, breaks) in [(2.0, false), (120.0, true)] {
        let mut world = world(|settings| settings.impact_damage = Some(ImpactDamage::DEFAULT));
        let mut replica = Kernel::owned(world.limits()).unwrap();
        for section in Section::KERNEL {
            world
                .visit_leaves(section, &mut |leaf| replica.edit().load_leaf(leaf))
                .unwrap();
        }
        world.keep_commands(true);
        fixed(&mut world, [28.0, -10.0, 0.0], [4, 26, 10]);
        loose(&mut world, [0.0, 0.0, 10.0 + height], [60, 5, 3]);
        run(&mut world, 4.0);
        assert_eq!(
            world.totals().removed > 100 && world.totals().bodies > 2,
            breaks,
            "{:?}",
            world.totals()
        );
        replica.edit().apply(world.commands()).unwrap();
        assert_eq!(replica.hash(), world.hash());
    }
}

#[test]
fn a_rewind_and_a_shuffled_copy_give_the_same_future() {
    for_seeds(4, |random| {
        let mut world = world(|settings| settings.impact_damage = Some(ImpactDamage::DEFAULT));
        drop_pile(&mut world, random, [2, 5]);
        let [first, second] = [0, 1].map(|n| world.bodies().nth(n).unwrap().id());
        world
            .add_joint(&JointDef::ball(first, Some(second), vec([10.0, 4.0, 8.0])))
            .unwrap();
        for _ in 0..12 {
            let (mark, mut leaves) = (world.mark(), Vec::new());
            for section in World::sections() {
                let mut keep = |leaf: Leaf<'_>| -> Result<(), ()> {
                    leaves.push((section, random.next_u32(), leaf.key, leaf.bytes.to_vec()));
                    Ok(())
                };
                world.visit_leaves(section, &mut keep).unwrap();
            }
            leaves.sort();
            let mut copy = World::owned(world.limits()).unwrap();
            leaves.iter().for_each(|(section, _, key, bytes)| {
                copy.load_leaf(Leaf {
                    section: *section,
                    key: *key,
                    bytes,
                })
                .unwrap()
            });
            let Volume::Sphere { centre, .. } = scenes::volume(&world, random) else {
                continue;
            };
            let future = |world: &mut World<'_>| {
                let before = world.state_hash();
                world.blast(&Blast::new(centre, fx(3.5)), |_| {}).unwrap();
                run(world, 0.4);
                (before, world.state_hash())
            };
            let expected = future(&mut world);
            assert_eq!(future(&mut copy), expected);
            world.edit().restore(&mark).unwrap();
            assert_eq!(future(&mut world), expected);
        }
        model::check_derived(&world);
    });
}
