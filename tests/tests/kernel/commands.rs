//! Replicas, hostile streams, full pools and the size of commands.

use rubblestep::*;
use rubblestep_tests::model;
use rubblestep_tests::scenes::{self, SOFT};

use rubblestep_tests::for_seeds;

fn follow(host: &mut Kernel<'_>, replica: &mut Kernel<'_>) {
    replica.edit().apply(host.commands()).unwrap();
    host.clear_commands();
    assert_eq!(replica.hash(), host.hash());
}

fn pair(limits: &Limits) -> (Kernel<'static>, Kernel<'static>) {
    let (mut host, mut replica) = (scenes::world(limits), Kernel::owned(limits).unwrap());
    follow(&mut host, &mut replica);
    (host, replica)
}

#[test]
fn a_replica_follows_every_kind_of_edit() {
    for_seeds(25, |random| {
        let (mut host, mut replica) = pair(&scenes::roomy());
        for _ in 0..40 {
            scenes::edit(&mut host, random).unwrap();
            follow(&mut host, &mut replica);
        }
        let cells = |kernel: &Kernel<'_>| {
            kernel
                .bodies()
                .map(|body| (body.id(), model::cells_of(body)))
                .collect::<Vec<_>>()
        };
        assert_eq!(cells(&host), cells(&replica));
        model::check_derived(&host);
        model::check_derived(&replica);
    });
}

#[test]
fn tiny_limits_refuse_cleanly_and_lose_no_voxel() {
    let (refusals, unfitted) = (std::cell::RefCell::new(Vec::new()), std::cell::Cell::new(0));
    for_seeds(120, |random| {
        let mut limits = Limits::new(random.below(60) + 4, random.below(6) + 1);
        limits.mixed_bricks = random.below(2 * limits.bricks);
        limits.hit_bricks = random.below(40) + 2;
        (limits.shapes, limits.joints, limits.anchors) =
            (random.below(8) + 1, random.below(2), random.below(3));
        (limits.journal_bytes, limits.stream_bytes) = (1 << 20, 200 << random.below(10));
        let (mut host, mut replica) = pair(&limits);
        for _ in 0..25 {
            // Spawning is several transactions, and the earlier ones stand.
            if host.totals().bodies == 0
                && let Err(error) = scenes::spawn(&mut host, random)
            {
                refusals.borrow_mut().push(error);
                follow(&mut host, &mut replica);
                let _ = host.edit().spawn(
                    &BodyDef::new(BodyKind::Dynamic),
                    &Block::new([30, 4, 4], SOFT),
                );
            }
            follow(&mut host, &mut replica);
            let (hash, occupied) = (host.state_hash(), scenes::voxel(&host, random).is_some());
            if occupied && let Err(error) = scenes::edit(&mut host, random) {
                assert_eq!(
                    (host.state_hash(), host.commands()),
                    (hash, &[][..]),
                    "{error}"
                );
                refusals.borrow_mut().push(error);
            }
            let count =
                |kernel: &Kernel<'_>| kernel.bodies().map(|body| body.voxels()).sum::<u64>();
            let (before, hit) = (
                count(&host),
                Hit::volume(scenes::volume(&host, random), Hardness::Hard),
            );
            let report = host.edit().hit(&hit).unwrap_or_default();
            assert_eq!(count(&host) + report.removed + report.dust, before);
            unfitted.set(unfitted.get() + report.unfitted);
            follow(&mut host, &mut replica);
        }
        model::check_derived(&host);
    });
    let refusals = refusals.into_inner();
    assert!(
        refusals.iter().all(|error| matches!(error, Error::Full(_))),
        "{refusals:?}"
    );
    use Resource::*;
    for resource in [
        Bodies,
        Shapes,
        Bricks,
        MixedBricks,
        HitBricks,
        Joints,
        Anchors,
        StreamBytes,
    ] {
        assert!(
            refusals.contains(&Error::Full(resource)),
            "{resource:?} never ran out"
        );
    }
    assert!(unfitted.get() > 0);
}

#[test]
fn any_bytes_are_applied_whole_or_not_at_all() {
    let (accepted, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    for_seeds(12, |random| {
        let mut limits = scenes::roomy();
        (limits.bricks, limits.hit_bricks) = (400, 400);
        let (mut host, mut replica) = pair(&limits);
        for _ in 0..25 {
            let _ = scenes::edit(&mut host, random);
            let (mark, hash) = (replica.mark(), replica.state_hash());
            for round in 0..60 {
                let mut bytes = host.commands().to_vec();
                if round % 4 == 0 || bytes.is_empty() {
                    bytes = (0..random.below(48))
                        .map(|_| (random.below(256) >> random.below(8)) as u8)
                        .collect();
                    bytes.extend([0; 8]);
                }
                for _ in 0..=random.below(2) {
                    let at = random.below(bytes.len().min(90) as u32) as usize;
                    match random.below(4) {
                        0 => bytes
                            .splice(at..=at, [0xFF, 0xFF, 0xFF, 0xFF, 0x0F])
                            .for_each(drop),
                        1 => bytes[at] ^= 1 << random.below(8),
                        _ => bytes[at] = random.below(24) as u8,
                    }
                }
                if replica.edit().apply(&bytes).is_ok() {
                    accepted.set(accepted.get() + 1);
                    if round % 8 == 1 {
                        model::check_derived(&replica);
                        let hash = model::shuffled_copy(&mut replica, &limits, random).state_hash();
                        assert_eq!(hash, replica.state_hash());
                    }
                    replica.edit().restore(&mark).unwrap();
                } else {
                    refused.set(refused.get() + 1);
                }
                assert_eq!(replica.state_hash(), hash);
            }
            follow(&mut host, &mut replica);
        }
    });
    assert!(
        accepted.get() > 1000 && refused.get() > 1000,
        "{accepted:?} {refused:?}"
    );
}

#[test]
fn a_stream_that_is_cut_short_repeated_or_out_of_order_is_refused() {
    let (mut host, mut replica) = pair(&scenes::roomy());
    host.edit()
        .spawn(
            &BodyDef::new(BodyKind::Dynamic),
            &Block::new([40, 2, 2], SOFT),
        )
        .unwrap();
    let spawn = host.commands().to_vec();
    host.clear_commands();
    host.edit()
        .hit(&Hit::sphere(Vec3::from_ints(10, 1, 1), Fx::from_int(3)))
        .unwrap();
    assert_eq!(replica.edit().apply(host.commands()), Err(Error::StaleId));
    for len in 1..spawn.len() {
        assert_eq!(replica.edit().apply(&spawn[..len]), Err(Error::Malformed));
    }
    replica.edit().apply(&spawn).unwrap();
    assert_eq!(replica.edit().apply(&spawn), Err(Error::StaleId));
    follow(&mut host, &mut replica);
}

#[test]
fn cuts_are_small_whatever_the_object() {
    let mut kernel = scenes::world(&scenes::roomy());
    // The longest encodings: an id near 2³², a far corner, huge sizes, and a seed.
    let counters = [u64::from(u32::MAX) - 9, 0, 0]
        .map(u64::to_le_bytes)
        .concat();
    kernel
        .edit()
        .load_leaf(Leaf {
            section: Section::COUNTERS,
            key: 0,
            bytes: &counters,
        })
        .unwrap();
    let corner = FromFn::new([16; 3], |[x, ..]| if x == 0 { 1 } else { 255 }).at([8176; 3]);
    let body = kernel
        .edit()
        .spawn(&BodyDef::new(BodyKind::Static), &corner)
        .unwrap();
    kernel.edit().add_anchor(body, VoxelBox::ALL).unwrap();
    let (far, huge) = (Vec3::from_ints(9000, 9000, 9000), Fx::from_int(8000));
    let pose = Pose {
        position: far,
        rotation: Quat::from_axis_angle(Vec3::from_ints(1, 2, 3), Fx::ONE),
    };
    for (hit, most) in [
        (Hit::sphere(far, huge), 32),
        (
            Hit::volume(
                Volume::Box {
                    pose,
                    half: Vec3::splat(huge),
                },
                Hardness::Hard,
            ),
            48,
        ),
        (
            Hit::volume(
                Volume::Capsule {
                    from: far,
                    to: far + Vec3::X,
                    radius: huge,
                },
                Hardness::Hard,
            ),
            48,
        ),
    ] {
        kernel.clear_commands();
        let mark = kernel.mark();
        assert_eq!(
            kernel
                .edit()
                .hit(&hit.ragged(u16::MAX, Fx::from_int(15)))
                .unwrap()
                .removed,
            256
        );
        assert_eq!(kernel.command_count(), 1);
        assert!(
            kernel.commands().len() <= most,
            "{} bytes",
            kernel.commands().len()
        );
        kernel.edit().restore(&mark).unwrap();
    }
}

#[test]
fn values_out_of_range_are_named() {
    let mut kernel = scenes::world(&Limits::new(64, 4));
    let mut editor = kernel.edit();
    let (def, block) = (BodyDef::new(BodyKind::Dynamic), Block::new([4; 3], SOFT));
    for radius in [-Fx::ONE, Fx::from_int(8192), Fx::MAX, Fx::MIN] {
        assert_eq!(
            editor.hit(&Hit::sphere(Vec3::ZERO, radius)),
            Err(Error::Invalid("size"))
        );
    }
    assert_eq!(
        editor.hit(&Hit::sphere(Vec3::splat(Fx::MAX), Fx::ONE)),
        Ok(HitReport::default())
    );
    assert_eq!(
        editor.spawn(&def.at(Vec3::splat(Fx::MAX)), &block),
        Err(Error::Invalid("position"))
    );
    assert_eq!(
        editor.spawn(&def, &block.at([8190, 0, 0])),
        Err(Error::Invalid("size"))
    );
    assert_eq!(
        editor.spawn(&def, &Block::new([4; 3], MaterialId::new(1, 1))),
        Err(Error::Invalid("material number"))
    );
    assert_eq!(
        editor.spawn(&def, &Dense::new([2; 3], &[1; 7])),
        Err(Error::Invalid("number of cells"))
    );
    assert_eq!(
        editor.spawn(&def, &Dense::new([2; 3], &[0; 8])),
        Err(Error::Invalid("shape with no voxels"))
    );
    editor.spawn(&def, &block).unwrap();
    assert!(
        editor
            .define_material(SOFT, &Material::new([0; 4], Hardness::Soft, 5))
            .is_err()
    );
    assert!(
        editor
            .define_material(SOFT, &Material::new([0; 4], Hardness::Hard, 1000))
            .is_ok()
    );
}

#[test]
fn a_failure_beyond_the_journal_is_reported() {
    let mut limits = Limits::new(256, 4);
    limits.journal_bytes = 256;
    let (mut host, mut replica) = pair(&limits);
    host.edit()
        .spawn(&BodyDef::new(BodyKind::Dynamic), &Block::new([32; 3], SOFT))
        .unwrap();
    let twice = [host.commands(), host.commands()].concat();
    assert_eq!(replica.edit().apply(&twice), Err(Error::Irreversible));
    assert_eq!(replica.hash(), host.hash());
}
