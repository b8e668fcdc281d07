//! Shapes, anchors, prefabs, mass and the debris budget, on scenes with known answers.

use rubblestep::*;
use rubblestep_tests::model;
use rubblestep_tests::scenes::{self, SOFT};

use rubblestep_tests::for_seeds;

const DYNAMIC: BodyDef = BodyDef::new(BodyKind::Dynamic);

fn sizes(kernel: &Kernel<'_>) -> Vec<u64> {
    kernel.bodies().map(|body| body.voxels()).collect()
}

#[test]
fn boxes_of_any_size_have_textbook_mass() {
    for (size, at, index) in [
        ([1, 1, 1], [8191; 3], 2),
        ([8192, 1, 2], [0, 5, 9], 1),
        ([256; 3], [7000; 3], 130),
    ] {
        let mut limits = Limits::new(1 << 15, 1);
        limits.stream_bytes = 0;
        let mut kernel = scenes::world(&limits);
        let material = MaterialId::new(0, index);
        let body = kernel
            .edit()
            .spawn(&DYNAMIC, &Block::new(size, material).at(at))
            .unwrap();
        let (mass, sides) = (kernel.body(body).unwrap().mass(), size.map(f64::from));
        let kilograms =
            sides.iter().product::<f64>() * f64::from(kernel.material(material).density) / 1000.0;
        assert!((mass.mass.to_f64() - kilograms).abs() < 1e-6);
        for axis in 0..3 {
            assert_eq!(
                mass.centre[axis].to_f64(),
                f64::from(at[axis]) + sides[axis] / 2.0
            );
            let mut row = [0.0; 3];
            row[axis] = (sides[(axis + 1) % 3].powi(2) + sides[(axis + 2) % 3].powi(2)) / 12.0;
            let got = mass.inertia_per_mass.rows[axis].to_f64();
            assert!(
                (0..3).all(|n| (got[n] - row[n]).abs() < 1e-8),
                "{got:?} {row:?}"
            );
        }
    }
}

#[test]
fn a_slanted_pair_has_a_product_of_inertia() {
    let mut kernel = scenes::world(&scenes::roomy());
    let body = kernel
        .edit()
        .spawn(&DYNAMIC, &Dense::new([2, 2, 1], &[1, 0, 0, 1]))
        .unwrap();
    assert_eq!(
        kernel.body(body).unwrap().mass().inertia_per_mass.rows[0].y,
        Fx::from_ratio(-1, 4)
    );
}

#[test]
fn shapes_that_lose_touch_become_bodies_and_keep_their_ids() {
    let mut kernel = scenes::world(&scenes::roomy());
    let body = kernel
        .edit()
        .spawn(&DYNAMIC.tagged(9), &Block::new([20, 2, 2], SOFT))
        .unwrap();
    let middle = kernel
        .edit()
        .add_shape(
            body,
            &Block::new([3, 2, 2], MaterialId::new(1, 1)).at([20, 0, 0]),
        )
        .unwrap();
    let end = kernel
        .edit()
        .add_shape(body, &Block::new([5, 2, 2], SOFT).at([23, 0, 0]))
        .unwrap();
    assert_eq!(kernel.edit().remove_shape(middle).unwrap().pieces, 1);
    assert_eq!(sizes(&kernel), [80, 20]);
    let piece = kernel.shape(end).unwrap().body();
    assert_eq!(
        (piece.tag(), piece.pose().position),
        (9, Vec3::from_ints(16, 0, 0))
    );

    let held = JointEnd {
        body: piece.id(),
        voxel: [8, 0, 0],
    };
    let joint = kernel.edit().add_joint(held, None, 0).unwrap();
    kernel.edit().give_shape(end, body, [0, 0, 1]).unwrap();
    assert_eq!(sizes(&kernel), [100]);
    assert_eq!(
        kernel.joint(joint).unwrap().first,
        JointEnd {
            body,
            voxel: [8, 0, 8]
        }
    );
    assert_eq!(
        kernel.edit().give_shape(end, body, [0; 3]),
        Err(Error::Invalid("body"))
    );
}

fn newest(kernel: &Kernel<'_>) -> BodyId {
    kernel.bodies().last().unwrap().id()
}

#[test]
fn a_beam_falls_with_its_last_anchor() {
    let mut kernel = scenes::world(&scenes::roomy());
    let body = kernel
        .edit()
        .spawn(
            &BodyDef::new(BodyKind::Static),
            &Block::new([60, 2, 2], SOFT).at([0, 0, 30]),
        )
        .unwrap();
    let [left, right] = [0, 59].map(|x| {
        kernel
            .edit()
            .add_anchor(
                body,
                VoxelBox {
                    min: [x, 0, 31],
                    max: [x + 1, 1, 32],
                },
            )
            .unwrap()
    });
    assert_eq!(kernel.edit().remove_anchor(left).unwrap().pieces, 0);
    assert_eq!(kernel.edit().remove_anchor(left), Err(Error::StaleId));
    assert_eq!(kernel.edit().remove_anchor(right).unwrap().pieces, 1);
    assert_eq!(
        (kernel.body(body).is_none(), sizes(&kernel)),
        (true, vec![240])
    );
}

#[test]
fn fill_adds_only_and_paint_changes_only() {
    let mut kernel = scenes::world(&scenes::roomy());
    let body = kernel
        .edit()
        .spawn(
            &DYNAMIC.at(Vec3::from_ints(100, 0, 0)),
            &Block::new([4, 4, 4], SOFT),
        )
        .unwrap();
    let shape = kernel.body(body).unwrap().shapes().next().unwrap().id();
    let row = |kernel: &Kernel<'_>| -> Vec<u8> {
        (0..12)
            .map(|x| {
                kernel
                    .body(body)
                    .unwrap()
                    .material_at([x, 0, 0])
                    .map_or(0, |id| id.index)
            })
            .collect()
    };
    let span = |from, to| Volume::between(Vec3::from_ints(from, -9, 0), Vec3::from_ints(to, 4, 4));
    kernel.edit().fill(shape, &span(102, 110), 2).unwrap();
    assert_eq!(row(&kernel), [1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 0, 0]);
    kernel.edit().paint(shape, &span(103, 120), 77).unwrap();
    assert_eq!(row(&kernel), [1, 1, 1, 77, 77, 77, 77, 77, 77, 77, 0, 0]);
    kernel.edit().paint(shape, &span(90, 120), 77).unwrap();
    assert_eq!(
        (kernel.totals().mixed_bricks, sizes(&kernel)),
        (0, vec![160])
    );

    let diagonal = Volume::Capsule {
        from: Vec3::from_ints(100, 0, 0),
        to: Vec3::from_ints(4100, 4000, 4000),
        radius: Fx::HALF,
    };
    kernel.edit().fill(shape, &diagonal, 1).unwrap();
    assert_eq!(sizes(&kernel), [160 + 4000 - 4]);
}

#[test]
fn a_prefab_is_copied_by_one_small_command_and_is_never_hit() {
    let mut kernel = scenes::world(&scenes::roomy());
    let striped = FromFn::new([20; 3], |[x, ..]| scenes::INDICES[usize::from(x % 2)]);
    let prefab = kernel
        .edit()
        .spawn(&BodyDef::new(BodyKind::Prefab), &striped)
        .unwrap();
    kernel
        .edit()
        .add_anchor(
            prefab,
            VoxelBox {
                min: [0; 3],
                max: [20, 20, 1],
            },
        )
        .unwrap();
    kernel.clear_commands();
    let copy = kernel
        .edit()
        .spawn_prefab(&BodyDef::new(BodyKind::Static), prefab)
        .unwrap();
    assert!(kernel.commands().len() < 32);
    let bodies = model::bodies_of(&kernel);
    assert_eq!(
        (&bodies[&copy].cells, &bodies[&copy].anchors),
        (&bodies[&prefab].cells, &bodies[&prefab].anchors)
    );
    kernel
        .edit()
        .hit(&Hit::sphere(Vec3::ZERO, Fx::from_int(99)))
        .unwrap();
    assert_eq!((newest(&kernel), sizes(&kernel)), (prefab, vec![8000]));
}

#[test]
fn a_debris_budget_lets_a_game_run_in_fixed_memory_past_the_last_id() {
    for_seeds(2, |random| {
        let mut limits = Limits::new(40, 10);
        limits.stream_bytes = 0;
        let (mut kernel, mut rules) = (scenes::world(&limits), BreakRules::DEFAULT);
        (rules.debris_bodies, rules.debris_bricks) = (6, 16);
        kernel.edit().set_break_rules(&rules);
        let post = kernel
            .edit()
            .spawn(
                &BodyDef::new(BodyKind::Static),
                &Block::new([2, 2, 2], SOFT),
            )
            .unwrap();
        kernel
            .edit()
            .add_anchor(
                post,
                VoxelBox {
                    min: [0; 3],
                    max: [2, 2, 1],
                },
            )
            .unwrap();
        let shape = kernel.body(post).unwrap().shapes().next().unwrap().id();
        let counters = [u64::from(u32::MAX) - 1000, 0, 0]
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
        let mut alive = Vec::new();
        for _ in 0..2000 {
            let top = Vec3::from_ints(2, 2, random.range(12..=50));
            kernel
                .edit()
                .fill(shape, &Volume::between(Vec3::ZERO, top), 1)
                .unwrap();
            let report = kernel
                .edit()
                .hit(&Hit::sphere(Vec3::from_ints(1, 1, 6), Fx::from_int(2)).only(post))
                .unwrap();
            assert_eq!((report.pieces, report.unfitted), (1, 0));
            while let Some(event) = kernel.poll_event() {
                match event {
                    Event::BodyMade {
                        body,
                        parent: Some(_),
                        ..
                    } => alive.push(body),
                    Event::BodyGone { body } => {
                        let at = alive.iter().position(|&piece| piece == body);
                        alive.remove(at.expect("only debris is cleared"));
                    }
                    _ => {}
                }
            }
            assert!(kernel.totals().debris_bodies <= 6 && kernel.totals().debris_bricks <= 16);
        }
        assert!(alive.iter().all(|body| body.number < 4000) && kernel.body(post).is_some());
    });
}
