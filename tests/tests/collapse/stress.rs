//! The stress that is read, against hand calculations.

use std::collections::BTreeMap;

use rubblestep::*;
use rubblestep_tests::bodies::{GRAVITY, block, fx, run, vec};
use rubblestep_tests::for_seeds;
use rubblestep_tests::model::cells_of;
use rubblestep_tests::tower::*;

/// The megapascals under a column of stone one voxel high.
const WEIGHT: f64 = DENSITY * GRAVITY / 100.0 / 1e6;

fn highest(world: &mut World<'_>, body: BodyId) -> f64 {
    let mut most = Fx::ZERO;
    world
        .visit_stress(body, |_, _, ratio| most = most.max(ratio))
        .unwrap();
    most.to_f64()
}

#[track_caller]
fn assert_within(got: f64, expected: f64, share: f64) {
    assert!(
        (got / expected - 1.0).abs() <= share,
        "{got} is not within {share} of {expected}"
    );
}

fn any(random: &mut Random, range: std::ops::RangeInclusive<i32>) -> u16 {
    random.range(range) as u16
}

#[test]
fn a_cantilever_bears_its_moment_along_any_axis_and_at_any_place_in_a_brick() {
    for_seeds(40, |random| {
        let (length, width, depth) = (
            any(random, 20..=70),
            any(random, 1..=11),
            any(random, 1..=6),
        );
        let (wall, aside, up) = (any(random, 1..=9), any(random, 0..=9), any(random, 3..=12));
        let (along_y, backward) = (random.below(2) == 0, random.below(2) == 0);
        let turned = |[x, y, z]: Voxel| if along_y { [y, x, z] } else { [x, y, z] };
        let [wall_at, beam_at] = if backward { [length, 0] } else { [0, wall] };
        let world = &mut stone_world([2.0, 1000.0], |_| ());
        let body = structure(
            world,
            &[
                (turned([wall_at, 0, 0]), turned([wall, 22, 20]), ROCK),
                (
                    turned([beam_at, aside, up]),
                    turned([length, width, depth]),
                    STONE,
                ),
            ],
        );
        let expected = 3.0 * WEIGHT * f64::from(length).powi(2) / f64::from(depth) / 2.0;
        assert_within(highest(world, body), expected, 0.01);
        let root = turned([
            if backward { length - 1 } else { wall },
            aside,
            up + depth - 1,
        ]);
        assert_within(
            world.stress_at(body, root).unwrap().to_f64(),
            expected,
            0.01,
        );
    });
}

#[test]
fn a_span_bears_the_moment_of_a_simply_supported_beam() {
    for length in [60, 81, 120] {
        let world = &mut stone_world([1.0, 1000.0], |_| ());
        let body = structure(
            world,
            &[
                ([0; 3], [3, 9, 9], ROCK),
                ([length + 3, 0, 0], [3, 9, 9], ROCK),
                ([3, 2, 5], [length, 5, 3], STONE),
            ],
        );
        assert_within(
            highest(world, body),
            0.75 * WEIGHT * f64::from(length).powi(2) / 3.0,
            0.04,
        );
    }
}

#[test]
fn a_neck_is_found_in_any_layer_of_a_brick() {
    for level in 8..17 {
        let world = &mut stone_world([1000.0, 1.0], |_| ());
        let body = structure(
            world,
            &[
                ([0; 3], [11, 11, level], STONE),
                ([5, 5, level], [1; 3], STONE),
                ([0, 0, level + 1], [11, 11, 20], STONE),
            ],
        );
        assert_within(
            highest(world, body),
            WEIGHT * (11.0 * 11.0 * 20.0 + 1.0),
            0.01,
        );
    }
}

/// Sums over every voxel in floats, with no slices, patches or bricks.
#[test]
fn a_ragged_pier_has_the_stresses_of_a_sum_over_its_voxels() {
    for_seeds(25, |random| {
        // Each box holds the column at (8, 8), so that each layer is in one piece.
        let mut boxes = vec![([8, 8, 0], [1, 1, 30], STONE)];
        for _ in 0..12 {
            let at = [any(random, 0..=8), any(random, 0..=8), any(random, 0..=25)];
            boxes.push((
                at,
                [
                    9 - at[0] + any(random, 0..=9),
                    9 - at[1] + any(random, 0..=9),
                    any(random, 1..=5),
                ],
                STONE,
            ));
        }
        let world = &mut stone_world([1.0, 1.0], |_| ());
        let body = structure(world, &boxes);
        let cells = cells_of(world.body(body).unwrap());
        let mut read = BTreeMap::new();
        let mut note = |brick: BrickCoord, voxels: &BrickMask, ratio: Fx| {
            if let VoxelBox {
                min: [.., z],
                max: [.., top],
            } = voxels.bounds(brick)
                && top == z + 1
            {
                let most = read.entry(z).or_insert(0f64);
                *most = most.max(ratio.to_f64());
            }
        };
        world.visit_stress(body, &mut note).unwrap();
        let mean = |set: &[Voxel], of: &dyn Fn([f64; 3]) -> f64| {
            set.iter()
                .map(|it| of(it.map(|n| f64::from(n) + 0.5)))
                .sum::<f64>()
                / set.len() as f64
        };
        let mut worst = 0f64;
        for z in 1..30 {
            let above: Vec<Voxel> = cells.keys().copied().filter(|it| it[2] >= z).collect();
            let rim: Vec<Voxel> = above
                .iter()
                .copied()
                .filter(|&[x, y, own]| own == z && cells.contains_key(&[x, y, z - 1]))
                .collect();
            let [cx, cy] = [0, 1].map(|n| mean(&rim, &|it| it[n]));
            let [ex, ey] = [
                mean(&above, &|it| it[0] - cx),
                mean(&above, &|it| it[1] - cy),
            ];
            let [xx, yy] = [
                mean(&rim, &|it| (it[0] - cx).powi(2)),
                mean(&rim, &|it| (it[1] - cy).powi(2)),
            ]
            .map(|it| it + 1.0 / 12.0);
            let xy = mean(&rim, &|it| (it[0] - cx) * (it[1] - cy));
            let [a, b] = [ex * yy - ey * xy, ey * xx - ex * xy].map(|it| it / (xx * yy - xy * xy));
            let corners = rim
                .iter()
                .flat_map(|&[x, y, _]| [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]);
            let factor = corners
                .map(|[x, y]| (1.0 + a * (f64::from(x) - cx) + b * (f64::from(y) - cy)).abs())
                .fold(0.0, f64::max);
            let expected = factor * WEIGHT * above.len() as f64 / rim.len() as f64;
            assert!(
                read[&z] >= 0.99 * expected,
                "layer {z}: {} is under {expected}",
                read[&z]
            );
            worst = worst.max(expected);
        }
        // A patch is judged at the corners of its box, which an L does not fill.
        assert!((0.99..1.5).contains(&(highest(world, body) / worst)));
    });
}

#[test]
fn a_slab_that_lies_flat_is_no_span_but_one_across_two_walls_is() {
    let stress = |walls: &[(Voxel, Voxel, MaterialId)]| {
        let world = &mut stone_world([100.0, 100.0], |_| ());
        structure(world, walls);
        let slab = block(
            world,
            BodyKind::Dynamic,
            [0.0, 0.0, 4.0],
            [80, 20, 2],
            STONE,
        );
        run(world, 1.0);
        100.0 * highest(world, slab)
    };
    let span = 0.75 * WEIGHT * 80.0 * 80.0 / 2.0;
    assert_within(
        stress(&[([0; 3], [1, 20, 4], ROCK), ([79, 0, 0], [1, 20, 4], ROCK)]),
        span,
        0.06,
    );
    assert!(stress(&[([0; 3], [80, 20, 4], ROCK)]) < span / 10.0);
}

#[test]
fn a_spinning_rod_is_pulled_hardest_in_its_middle() {
    let world = &mut stone_world([1.0, 1.0], |it| {
        (it.gravity, it.ground) = (Vec3::ZERO, false)
    });
    let rod = block(world, BodyKind::Dynamic, [0.0; 3], [60, 2, 2], STONE);
    world
        .set_velocity(rod, Vec3::ZERO, vec([0.0, 0.0, 5.0]))
        .unwrap();
    assert_within(
        highest(world, rod),
        DENSITY * 25.0 * 6.0 * 6.0 / 8.0 / 1e6,
        0.01,
    );
}

#[test]
fn what_hangs_from_a_joint_loads_its_beam() {
    let world = &mut stone_world([100.0, 1000.0], |_| ());
    let beam = structure(
        world,
        &[([0; 3], [4, 4, 44], ROCK), ([4, 0, 40], [30, 4, 4], STONE)],
    );
    let own = highest(world, beam);
    let weight = block(world, BodyKind::Dynamic, [28.5, -3.0, 10.0], [10; 3], ROCK);
    let rope = JointDef::rope(
        weight,
        Some(beam),
        [vec([33.5, 2.0, 20.0]), vec([33.5, 2.0, 40.0])],
        fx(20.0),
    );
    world.add_joint(&rope).unwrap();
    run(world, 2.0);
    assert_within(
        100.0 * (highest(world, beam) - own),
        1000.0 * WEIGHT * 29.5 / (64.0 / 6.0),
        0.03,
    );
}

#[test]
fn a_kernel_alone_breaks_under_loads_from_outside() {
    let (mut source, mut kernel, mut file) = (
        stone_world([5.0, 50.0], |_| ()),
        Kernel::owned(&LIMITS).unwrap(),
        Vec::new(),
    );
    let beam = structure(
        &mut source,
        &[([0; 3], [4, 4, 14], ROCK), ([4, 0, 10], [30, 4, 4], STONE)],
    );
    Snapshot::save(&mut source, &mut file).unwrap();
    Snapshot::open(&file).unwrap().load(&mut kernel).unwrap();
    // The force at the tip that its root just bears, in kilonewtons.
    let most = 5000.0 * (0.064 / 6.0) / 3.0;
    for (share, pieces) in [(0.95, 0), (1.05, 1)] {
        let loads = [Load::new(
            vec([34.0, 2.0, 14.0]),
            vec([0.0, 0.0, -most * share]),
        )];
        let report = kernel
            .edit()
            .apply_loads(beam, &Loading::new(Vec3::ZERO).with_loads(&loads))
            .unwrap();
        assert_within(report.ratio.to_f64(), share, 0.01);
        assert_eq!(report.broken.pieces, pieces);
    }
}

#[test]
fn a_reinforced_level_bears_one_and_a_half_times_its_weight() {
    let world = &mut standing();
    let (tower, voxels) = (world.bodies().next().unwrap().id(), static_voxels(world));
    assert!((0.6..=2.0 / 3.0).contains(&highest(world, tower)));
    run(world, 1.0);
    assert!(
        (0..100).all(|_| world.step().judged_bricks == 0),
        "a standing level costs nothing"
    );
    assert_eq!(static_voxels(world), voxels);
    let mut settings = world.settings();
    settings.gravity *= fx(1.7);
    world.set_settings(&settings).unwrap();
    run(world, 1.0);
    assert!(static_voxels(world) < voxels);
}

#[test]
fn bad_values_are_refused_by_name() {
    let world = &mut stone_world([1.0, 1.0], |_| ());
    for bad in [-1.0, 0.0, 10_001.0] {
        assert_eq!(
            world
                .edit()
                .set_strength(STONE, Strength::new(fx(bad), Fx::ONE)),
            Err(Error::Invalid("strength"))
        );
    }
    let hit = Hit::sphere(Vec3::ZERO, Fx::ONE);
    assert_eq!(
        world.edit().hit_with_rubble(&hit, fx(1.1)),
        Err(Error::Invalid("rubble"))
    );
    assert_eq!(
        (world.strength(STONE), world.strength(ROCK)),
        (Some(Strength::new(Fx::ONE, Fx::ONE)), None)
    );
    let mut plain = World::owned(&Limits::new(8, 2)).unwrap();
    assert_eq!(
        plain.set_settings(&world.settings()),
        Err(Error::Full(Resource::StressBricks))
    );
    assert_eq!(
        plain
            .edit()
            .set_strength(STONE, Strength::new(Fx::ONE, Fx::ONE)),
        Err(Error::Full(Resource::Strengths))
    );
}
