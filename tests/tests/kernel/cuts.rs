//! What a hit removes and lets loose, against geometry in floats and a voxel-by-voxel search.

use std::collections::{BTreeMap, BTreeSet};

use rubblestep::*;
use rubblestep_tests::model::{self, Body, Cells};
use rubblestep_tests::scenes::{self, SOFT};

use rubblestep_tests::for_seeds;

/// How far outside `volume` a point lies; negative inside.
fn distance(volume: &Volume, point: Vec3) -> f64 {
    let length = |vector: Vec3| {
        vector
            .to_f64()
            .iter()
            .map(|part| part * part)
            .sum::<f64>()
            .sqrt()
    };
    match *volume {
        Volume::Sphere { centre, radius } => length(point - centre) - radius.to_f64(),
        Volume::Capsule { from, to, radius } => {
            let share = ((point - from).dot(to - from) / (to - from).dot(to - from))
                .clamp(Fx::ZERO, Fx::ONE);
            length(point - from - (to - from) * share) - radius.to_f64()
        }
        Volume::Box { pose, half } => (pose.to_local(point).abs() - half)
            .to_f64()
            .into_iter()
            .fold(f64::MIN, f64::max),
        _ => unreachable!(),
    }
}

fn centre_of(pose: &Pose, voxel: Voxel) -> Vec3 {
    pose.to_world(Vec3::from_array(
        voxel.map(|along| Fx::from_int(along.into()) + Fx::HALF),
    ))
}

/// A hit, and the volume that it clears for each hardness.
fn random_hit(kernel: &Kernel<'_>, random: &mut Random) -> (Hit, [Option<Volume>; 4], f64) {
    let (hit, volumes) = match scenes::volume(kernel, random) {
        Volume::Sphere { centre, .. } => {
            let radii = [0; 3].map(|_| scenes::quarters(random, -1, 9).max(Fx::ZERO));
            let [soft, medium, hard] = radii
                .map(|radius| (radius > Fx::ZERO).then_some(Volume::Sphere { centre, radius }));
            (Hit::spheres(centre, radii), [soft, medium, hard, None])
        }
        volume => {
            let hardest = scenes::pick(random, &Hardness::ALL).unwrap();
            let cleared = |own| (own <= hardest && own != Hardness::Unbreakable).then_some(volume);
            (Hit::volume(volume, hardest), Hardness::ALL.map(cleared))
        }
    };
    if random.below(5) == 0 {
        (
            hit.ragged(random.next_u32() as u16, Fx::from_int(2)),
            volumes,
            2.0,
        )
    } else {
        (hit, volumes, 0.0)
    }
}

#[derive(Default)]
struct Told {
    cut: BTreeMap<BodyId, BTreeSet<(Voxel, MaterialId)>>,
    dust: u64,
    pieces: BTreeMap<BodyId, Vec<(BodyId, Voxel)>>,
}

fn listen(kernel: &mut Kernel<'_>) -> Told {
    let mut told = Told::default();
    while let Some(event) = kernel.poll_event() {
        match event {
            Event::VoxelsRemoved {
                body,
                brick,
                voxels,
                material,
                cause: Removal::Cut,
            } => {
                let cut = voxels
                    .voxels()
                    .map(|voxel| (model::add(brick.origin(), voxel), material));
                told.cut.entry(body).or_default().extend(cut);
            }
            Event::VoxelsRemoved { voxels, .. } => told.dust += u64::from(voxels.count()),
            Event::BodyMade {
                body,
                parent: Some(parent),
                offset,
            } => told.pieces.entry(parent).or_default().push((body, offset)),
            Event::Overflow => panic!("events were lost"),
            _ => {}
        }
    }
    told
}

/// Checks one body's fate, and gives the pieces and the dust that it should have made.
fn check_parts(
    old: &Body,
    left: &Cells,
    cut: &BTreeSet<Voxel>,
    min_piece: u64,
    kept: &Cells,
    mut pieces: Vec<Cells>,
) -> u64 {
    let anchored = |part: &Cells| {
        part.keys()
            .any(|&voxel| old.anchors.iter().any(|area| model::inside(area, voxel)))
    };
    let held =
        |part: &Cells| !model::touches(part, cut) || old.kind == BodyKind::Static && anchored(part);
    let (staying, mut loose): (Vec<_>, Vec<_>) = model::parts(left).into_iter().partition(held);
    let dust = loose
        .iter()
        .map(model::size)
        .filter(|&size| size < min_piece)
        .sum();
    loose.retain(|part| model::size(part) >= min_piece);
    let mut expected: Cells = staying.into_iter().flatten().collect();
    if old.kind != BodyKind::Static && !loose.is_empty() {
        let keeper = loose
            .iter()
            .position(|part| part.keys().all(|voxel| kept.contains_key(voxel)));
        let keeper = loose.swap_remove(keeper.expect("a moving body keeps one of its parts"));
        let largest = loose
            .iter()
            .all(|part| model::size(part) <= model::size(&keeper));
        assert!(
            largest || !expected.is_empty(),
            "the largest part keeps the id"
        );
        expected.extend(keeper);
    }
    assert_eq!(*kept, expected);
    loose.sort();
    pieces.sort();
    assert_eq!(pieces, loose);
    dust
}

fn check_hit(kernel: &mut Kernel<'_>, random: &mut Random) -> HitReport {
    let (before, joints) = (
        model::bodies_of(kernel),
        kernel.joints().collect::<Vec<_>>(),
    );
    let (hit, volumes, roughness) = random_hit(kernel, random);
    let report = kernel.edit().hit(&hit).unwrap();
    let (after, told) = (model::bodies_of(kernel), listen(kernel));
    let (mut removed, mut dust, mut homes) = (0, 0, BTreeMap::new());
    for (id, old) in &before {
        let cut = told.cut.get(id).cloned().unwrap_or_default();
        let mut left = old.cells.clone();
        for (&voxel, materials) in &mut left {
            materials.retain(|&material| {
                let volume = volumes[kernel.material(material).hardness as usize];
                let outside =
                    volume.map_or(1.0, |volume| distance(&volume, centre_of(&old.pose, voxel)));
                let gone = cut.contains(&(voxel, material));
                // Commands round to 1/256 voxel.
                assert!(
                    if gone {
                        outside < 0.01
                    } else {
                        outside > -0.01 - roughness
                    },
                    "{voxel:?} {outside}"
                );
                removed += u64::from(gone);
                !gone
            });
        }
        left.retain(|_, materials| !materials.is_empty());
        let kept = after
            .get(id)
            .map(|body| body.cells.clone())
            .unwrap_or_default();
        homes.extend(
            kept.keys()
                .map(|&voxel| ((*id, voxel), JointEnd { body: *id, voxel })),
        );
        let mut pieces = Vec::new();
        for &(body, offset) in told.pieces.get(id).into_iter().flatten() {
            let piece = &after[&body];
            assert_eq!((piece.kind, piece.tag), (BodyKind::Dynamic, old.tag));
            assert!(
                (centre_of(&piece.pose, [0; 3]) - centre_of(&old.pose, offset))
                    .length()
                    .to_f64()
                    < 1e-6
            );
            homes.extend(
                piece
                    .cells
                    .keys()
                    .map(|&voxel| ((*id, model::add(voxel, offset)), JointEnd { body, voxel })),
            );
            pieces.push(
                piece
                    .cells
                    .iter()
                    .map(|(&voxel, all)| (model::add(voxel, offset), all.clone()))
                    .collect(),
            );
        }
        let cut = cut.into_iter().map(|(voxel, _)| voxel).collect();
        dust += check_parts(
            old,
            &left,
            &cut,
            kernel.break_rules().min_piece.into(),
            &kept,
            pieces,
        );
    }
    assert_eq!(
        (report.removed, report.dust, told.dust, report.unfitted),
        (removed, dust, dust, 0)
    );
    for joint in joints {
        let home = |end: JointEnd| homes.get(&(end.body, end.voxel)).copied();
        let expected = home(joint.first).zip(joint.second.and_then(home));
        assert_eq!(
            kernel
                .joint(joint.id)
                .map(|now| (now.first, now.second.unwrap())),
            expected
        );
    }
    report
}

#[test]
fn hits_do_what_the_naive_model_does() {
    let pieces = std::cell::Cell::new(0);
    for_seeds(60, |random| {
        let mut kernel = scenes::world(&scenes::roomy());
        let mut rules = BreakRules::DEFAULT;
        rules.min_piece = scenes::pick(random, &[0, 1, 4, 60]).unwrap();
        kernel.edit().set_break_rules(&rules);
        for _ in 0..2 {
            scenes::spawn(&mut kernel, random).unwrap();
        }
        for _ in 0..6 {
            let [first, second] = [0; 2].map(|_| scenes::voxel(&kernel, random).unwrap());
            kernel.edit().add_joint(first, Some(second), 0).unwrap();
        }
        for _ in 0..8 {
            pieces.set(pieces.get() + check_hit(&mut kernel, random).pieces);
        }
        model::check_derived(&kernel);
    });
    assert!(
        pieces.get() > 500,
        "only {} pieces: the scenes test too little",
        pieces.get()
    );
}

#[test]
fn large_moving_frames_split_as_the_model_says() {
    // Long thin loops, so that walks run over their budget before they meet or close.
    for_seeds(6, |random| {
        let mut kernel = scenes::world(&scenes::roomy());
        let frame = FromFn::new([301, 201, 1], |[x, y, _]| {
            u8::from(x % 150 == 0 || y % 200 == 0)
        });
        kernel
            .edit()
            .spawn(&BodyDef::new(BodyKind::Dynamic), &frame)
            .unwrap();
        let pieces: u32 = (0..14).map(|_| check_hit(&mut kernel, random).pieces).sum();
        assert!(pieces > 0);
    });
}

#[test]
fn a_sphere_takes_exactly_the_centres_within_its_radius() {
    for_seeds(100, |random| {
        let mut kernel = scenes::world(&scenes::roomy());
        let at = scenes::pick(random, &[0, 8160]).unwrap();
        let body = kernel
            .edit()
            .spawn(
                &BodyDef::new(BodyKind::Static),
                &Block::new([24; 3], SOFT).at([at; 3]),
            )
            .unwrap();
        kernel.edit().add_anchor(body, VoxelBox::ALL).unwrap();
        // In 1/256 voxel. The radius reaches some voxel's centre exactly, from near or from afar.
        let scale = scenes::pick(random, &[256, 300, 160_000]).unwrap();
        let target = [0; 3].map(|_| (i64::from(at) + i64::from(random.below(24))) * 256 + 128);
        let centre = [
            target[0] - 3 * scale,
            target[1] + 4 * scale,
            target[2] - 12 * scale,
        ];
        let fx = |units: i64| Fx::from_bits(units << 24);
        kernel
            .edit()
            .hit(&Hit::sphere(
                Vec3::from_array(centre.map(fx)),
                fx(13 * scale),
            ))
            .unwrap();
        for voxel in (0..24 * 24 * 24).map(|n| [at + n % 24, at + n / 24 % 24, at + n / 576]) {
            let squared: i64 = (0..3)
                .map(|i| (i64::from(voxel[i]) * 256 + 128 - centre[i]).pow(2))
                .sum();
            let solid = kernel
                .body(body)
                .is_some_and(|body| body.material_at(voxel).is_some());
            assert_eq!(solid, squared > (13 * scale).pow(2), "{voxel:?}");
        }
    });
}

#[test]
fn ragged_edges_follow_their_seed() {
    let cut = |hit: Hit| {
        let mut kernel = scenes::world(&scenes::roomy());
        let body = kernel
            .edit()
            .spawn(&BodyDef::new(BodyKind::Dynamic), &Block::new([32; 3], SOFT))
            .unwrap();
        kernel.edit().hit(&hit).unwrap();
        model::cells_of(kernel.body(body).unwrap())
    };
    let (smooth, depth) = (
        Hit::sphere(Vec3::from_ints(16, 16, 16), Fx::from_int(10)),
        Fx::from_int(3),
    );
    assert_eq!(cut(smooth.ragged(1, depth)), cut(smooth.ragged(1, depth)));
    assert_ne!(cut(smooth.ragged(1, depth)), cut(smooth.ragged(2, depth)));
    assert!(cut(smooth.ragged(1, depth)).len() > cut(smooth).len() + 500);
}

#[test]
fn the_search_has_no_limit() {
    // One thread of voxels, wound to and fro so that each brick holds four separate runs of it.
    let winding = |[x, y, _]: Voxel| u8::from(y % 2 == 0 || x == if y % 4 == 1 { 8191 } else { 0 });
    let mut kernel = scenes::world(&scenes::roomy());
    let body = kernel
        .edit()
        .spawn(
            &BodyDef::new(BodyKind::Static),
            &FromFn::new([8192, 15, 1], winding),
        )
        .unwrap();
    kernel
        .edit()
        .add_anchor(
            body,
            VoxelBox {
                min: [0; 3],
                max: [1; 3],
            },
        )
        .unwrap();
    let snip = |x, y| Hit::sphere(Vec3::from_ints(x, y, 0) + Vec3::splat(Fx::HALF), Fx::HALF);
    assert_eq!(kernel.edit().hit(&snip(10, 14)).unwrap().pieces, 1);
    assert_eq!(kernel.edit().hit(&snip(1, 0)).unwrap().pieces, 1);
    let sizes: Vec<_> = kernel.bodies().map(|body| body.voxels()).collect();
    assert_eq!(sizes, [1, 10, 8 * 8192 + 7 - 13]);
}

#[test]
fn more_walks_than_stamps_change_nothing() {
    // 2¹⁷ voxels that touch only a hard floor's soft top layer: each is a walk of its own.
    let mut limits = Limits::new(1 << 14, 8);
    (limits.hit_bricks, limits.stream_bytes) = (limits.bricks, 0);
    let mut kernel = scenes::world(&limits);
    let studs = FromFn::new([512, 512, 3], |[x, y, z]| {
        [255, 1, 255 * u8::from((x + y) % 2 == 0)][usize::from(z)]
    });
    let body = kernel
        .edit()
        .spawn(&BodyDef::new(BodyKind::Static), &studs)
        .unwrap();
    kernel
        .edit()
        .add_anchor(
            body,
            VoxelBox {
                min: [0; 3],
                max: [1; 3],
            },
        )
        .unwrap();
    let all = Volume::between(Vec3::ZERO, Vec3::from_ints(512, 512, 3));
    let report = kernel
        .edit()
        .hit(&Hit::volume(all, Hardness::Soft))
        .unwrap();
    assert_eq!((report.removed, report.dust), (1 << 18, 1 << 17));
    assert_eq!(kernel.body(body).unwrap().voxels(), 1 << 18);
}
