use std::collections::{BTreeMap, BTreeSet};

use rubblestep::gameplay::*;
use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::model::cells_of;

fn census(world: &World<'_>) -> (BTreeSet<BodyId>, BTreeMap<MaterialId, u64>) {
    let mut voxels = BTreeMap::new();
    for body in world.bodies() {
        for voxel in cells_of(body).into_keys() {
            *voxels.entry(body.material_at(voxel).unwrap()).or_default() += 1;
        }
    }
    (world.bodies().map(|it| it.id()).collect(), voxels)
}

/// Does `work` with a log, and checks that against a count of every body and voxel.
fn logged(
    world: &mut World<'_>,
    work: impl FnOnce(&mut DamageLog<'_>, &mut World<'_>),
) -> Vec<Damage> {
    let (mut bodies, mut voxels) = census(world);
    let (mut entries, mut counts) = (vec![Damage::default(); 4096], [0; 256]);
    let mut log = DamageLog::new(&mut entries, &mut counts);
    work(&mut log, world);
    assert_eq!(log.dropped(), 0);
    for it in log.entries() {
        match it.kind {
            DamageKind::Piece => assert!(bodies.insert(it.body) && it.parent.is_some()),
            DamageKind::Destroyed => assert!(bodies.remove(&it.body)),
            DamageKind::Taken => *voxels.get_mut(&it.material.unwrap()).unwrap() -= it.voxels,
            _ => {}
        }
    }
    voxels.retain(|_, count| *count > 0);
    assert_eq!((bodies, voxels), census(world));
    log.entries().to_vec()
}

fn yard(change: impl FnOnce(&mut Settings)) -> World<'static> {
    let mut limits = Limits::new(2048, 512);
    (limits.stress_bricks, limits.strengths) = (1024, 8);
    let mut world = world_with(&limits, change);
    fixed(&mut world, [0.0; 3], [24, 3, 24]);
    block(
        &mut world,
        BodyKind::Dynamic,
        [4.0, 6.0, 0.0],
        [4, 4, 16],
        ICE,
    );
    world
}

#[test]
fn it_accounts_for_every_body_and_voxel_and_changes_nothing() {
    rubblestep_tests::for_seeds(6, |random| {
        let change = |it: &mut Settings| {
            (it.collapse, it.impact_damage) = (true, Some(ImpactDamage::DEFAULT))
        };
        let (mut world, mut unwatched) = (yard(change), yard(change));
        for tick in 0..60 {
            let centre = vec([
                between(random, 0.0, 24.0),
                between(random, 0.0, 8.0),
                between(random, 0.0, 12.0),
            ]);
            let mut blast = Blast::new(centre, fx(between(random, 2.0, 7.0)));
            blast.rubble = fx(0.5);
            logged(&mut world, |log, world| {
                if tick % 6 == 0 {
                    assert_eq!(
                        log.blast(world, &blast, |_| {}),
                        unwatched.blast(&blast, |_| {})
                    );
                }
                assert_eq!(log.step(world), unwatched.step());
            });
            assert_eq!(world.hash(), unwatched.hash());
        }
    });
}

#[test]
fn a_barrel_that_a_blast_destroys_whole_is_told_with_its_tag() {
    let mut world = small_world(|_| {});
    let barrel = loose(&mut world, [10.0, 0.0, 0.0], [4; 3]);
    world.edit().set_tag(barrel, 77).unwrap();
    let blast = Blast::new(vec([12.0, 2.0, 2.0]), fx(20.0));
    let damage = logged(&mut world, |log, world| {
        assert!(log.blast(world, &blast, |_| {}).is_ok())
    });
    let [gone, taken] = damage[..] else {
        panic!("{damage:?}")
    };
    assert_eq!(
        (gone.kind, gone.body, gone.tag),
        (DamageKind::Destroyed, barrel, 77)
    );
    assert_eq!((taken.material, taken.voxels), (Some(PLAIN), 64));
    assert_near(gone.point.to_f64(), [12.0, 2.0, 2.0], 4.0);
}

#[test]
fn impacts_and_collapse_are_told_apart() {
    let causes = |world: &mut World<'_>| {
        let damage = logged(world, |log, world| {
            (0..60).for_each(|_| assert_eq!(log.step(world).refused, None))
        });
        let mut causes: Vec<_> = damage.iter().map(|it| it.cause).collect();
        causes.dedup();
        causes
    };
    let mut world = yard(|it| it.impact_damage = Some(ImpactDamage::DEFAULT));
    let ball = block(
        &mut world,
        BodyKind::Dynamic,
        [14.0, -20.0, 10.0],
        [4; 3],
        HEAVIEST,
    );
    world
        .set_velocity(ball, vec([0.0, 300.0, 0.0]), Vec3::ZERO)
        .unwrap();
    assert_eq!(causes(&mut world), [DamageCause::Impact]);

    let mut world = yard(|it| it.collapse = true);
    let arm = block(
        &mut world,
        BodyKind::Static,
        [0.0, 30.0, 40.0],
        [200, 3, 2],
        PLAIN,
    );
    world
        .edit()
        .add_anchor(
            arm,
            VoxelBox {
                min: [0; 3],
                max: [2, 3, 2],
            },
        )
        .unwrap();
    assert_eq!(causes(&mut world), [DamageCause::Collapse]);
}

#[test]
fn a_short_list_counts_what_it_drops() {
    let (mut world, hit) = (yard(|_| {}), Hit::sphere(vec([6.0, 4.0, 6.0]), fx(8.0)));
    let all = logged(&mut yard(|_| {}), |log, world| {
        assert!(log.hit(world, &hit, Fx::ZERO).is_ok())
    });
    let (mut entries, mut counts) = ([Damage::default(); 2], [0; 256]);
    let mut log = DamageLog::new(&mut entries, &mut counts);
    log.hit(&mut world, &hit, Fx::ZERO).unwrap();
    assert_eq!((log.entries(), log.dropped()), (&all[..2], all.len() - 2));
}

#[test]
fn a_hit_and_a_ray_can_leave_out_one_body() {
    let mut world = small_world(|_| {});
    let [own, other] = [0.0, 6.0].map(|x| loose(&mut world, [x, 0.0, 0.0], [4; 3]));
    let ray = world.sweep_ray_where(vec([2.0; 3]), Vec3::X, fx(20.0), Filter::ALL, &|it| {
        it.id() != own
    });
    assert_eq!(ray.unwrap().target, Some((other, [0, 2, 2])));
    world
        .edit()
        .hit(&Hit::sphere(Vec3::ZERO, fx(30.0)).except(own))
        .unwrap();
    assert_eq!(
        world
            .bodies()
            .map(|it| (it.id(), it.voxels()))
            .collect::<Vec<_>>(),
        [(own, 64)]
    );
    let never = Hit::sphere(Vec3::ZERO, fx(30.0)).only(BodyId::default());
    assert_eq!(world.edit().hit(&never), Err(Error::StaleId));
}
