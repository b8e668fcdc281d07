//! Sweeps and overlaps.

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, model, scenes};

#[test]
fn a_swept_box_stops_at_faces_edges_and_the_ground() {
    let mut world = world(|_| {});
    let wall = fixed(&mut world, [100.0, -10.0, 0.0], [2, 20, 20]);
    let sweep = |world: &World<'_>, rotation, motion| {
        let pose = Pose {
            position: vec([0.0, 0.0, 10.0]),
            rotation,
        };
        let hit = world
            .sweep_box(&pose, Vec3::splat(fx(2.0)), vec(motion), Filter::ALL)
            .unwrap()?;
        Some((
            hit.target.map(|(body, _)| body),
            (hit.distance.to_f64() * 100.0).round() / 100.0,
            hit.normal,
        ))
    };
    let turned = Quat::from_axis_angle(Vec3::Z, Fx::PI * fx(0.25));
    assert_eq!(
        sweep(&world, Quat::IDENTITY, [500.0, 0.0, 0.0]),
        Some((Some(wall), 98.0, -Vec3::X))
    );
    assert_eq!(
        sweep(&world, turned, [500.0, 0.0, 0.0]),
        Some((Some(wall), 97.17, -Vec3::X))
    );
    assert_eq!(
        sweep(&world, turned, [0.0, 0.0, -50.0]),
        Some((None, 8.0, Vec3::Z))
    );
    assert_eq!(sweep(&world, Quat::IDENTITY, [97.0, 0.0, 0.0]), None);
    assert_eq!(
        world
            .sweep_ray(
                vec([0.0, 0.0, 30.0]),
                vec([4.0, 0.0, -3.0]),
                Fx::MAX,
                Filter::ALL
            )
            .unwrap()
            .distance
            .round_int(),
        50
    );
    assert_eq!(
        world
            .sweep_ray(vec([0.0, 0.0, 5.0]), Vec3::X, Fx::MAX, Filter::ALL)
            .unwrap()
            .target,
        Some((wall, [0, 10, 5]))
    );
    world
        .set_filter(wall, Filter { layers: 4, mask: 4 })
        .unwrap();
    assert_eq!(
        world.sweep_ray(vec([0.0, 0.0, 5.0]), Vec3::X, Fx::MAX, Filter::DEFAULT),
        None
    );
}

#[test]
fn a_sweep_ends_between_clear_and_touching() {
    let hits = std::cell::Cell::new(0);
    for_seeds(40, |random| {
        let mut world = space();
        drop_pile(&mut world, random, [2, 2]);
        let (half, rotation) = (
            Vec3::from_array([0; 3].map(|_| scenes::quarters(random, 1, 4))),
            scenes::rotation(random),
        );
        let direction = random.direction();
        let start = vec([12.0, 12.0, 14.0]) - direction * fx(45.0);
        let hit = world
            .sweep_box(
                &Pose {
                    position: start,
                    rotation,
                },
                half,
                direction * fx(90.0),
                Filter::ALL,
            )
            .unwrap();
        // How far inside the box the deepest of many points on the voxels' edges lies.
        let depth = |distance: Fx| {
            let (pose, mut deepest) = (
                Pose {
                    position: start + direction * distance,
                    rotation,
                },
                f64::MIN,
            );
            for body in world.bodies() {
                let frame = pose.inverse() * body.pose();
                for corner in model::cells_of(body)
                    .into_keys()
                    .map(|voxel| vec(voxel.map(f64::from)))
                {
                    for offset in
                        (0..27).map(|n| Vec3::from_ints(n % 3, n / 3 % 3, n / 9) * Fx::HALF)
                    {
                        let inside = (half - frame.to_world(corner + offset).abs()).to_f64();
                        deepest = deepest.max(inside[0].min(inside[1]).min(inside[2]));
                    }
                }
            }
            deepest
        };
        let end = hit.map_or(fx(90.0), |hit| hit.distance);
        assert!((1..=6).all(|part| depth(end * Fx::from_ratio(part, 6)) < 0.005));
        if hit.is_some() {
            hits.set(hits.get() + 1);
            assert!(depth(end) > -0.44, "{}", depth(end));
        }
    });
    assert!(hits.get() > 25);
}

#[test]
fn overlaps_come_lowest_id_first() {
    let mut world = space();
    let row = [30.0, 20.0, 10.0, 0.0].map(|x| loose(&mut world, [x, 0.0, 0.0], [4; 3]));
    let found = |volume: Volume, room: usize| {
        let mut found = vec![BodyId::default(); room];
        let count = world.overlap(&volume, Filter::ALL, &mut found).unwrap();
        found.truncate(count);
        (count, found)
    };
    let along = |from: f64, to: f64| Volume::between(vec([from, 1.0, 1.0]), vec([to, 2.0, 2.0]));
    assert_eq!(found(along(3.9, 20.1), 9), (3, row[1..].to_vec()));
    assert_eq!(found(along(4.0, 20.0), 9), (1, vec![row[2]]));
    assert_eq!(found(along(0.0, 40.0), 2), (4, row[..2].to_vec()));
    assert_eq!(
        found(
            Volume::Sphere {
                centre: vec([7.0, 1.5, 1.5]),
                radius: fx(3.5)
            },
            9
        ),
        (2, row[2..].to_vec())
    );
    assert_eq!(
        found(
            Volume::Capsule {
                from: vec([0.0, 9.0, 2.0]),
                to: vec([40.0, 5.0, 2.0]),
                radius: fx(2.5)
            },
            0
        ),
        (1, vec![])
    );
}
