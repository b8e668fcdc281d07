//! The narrow phase against brute force, on boxes that overlap a little.

use std::array::from_fn;

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, scenes};

/// The side of the static cube whose lowest corner is the origin.
const SIDE: f64 = 8.0;

/// Puts a box at `pose` beside the cube, and gives their contact points in the world.
fn contact_points(size: [u16; 3], pose: &Pose) -> Vec<[f64; 3]> {
    let mut world = world_with(&Limits::new(16, 2), |it| {
        (it.gravity, it.ground) = (Vec3::ZERO, false)
    });
    fixed(&mut world, [0.0; 3], [SIDE as u16; 3]);
    let body = loose(&mut world, [0.0; 3], size);
    world.edit().set_pose(body, pose).unwrap();
    world.step();
    let mut points = Vec::new();
    // As docs/formats.md has it: 39 bytes, then 44 for each point, which start with its anchor.
    let mut read = |leaf: Leaf<'_>| -> Result<(), ()> {
        let grid = if leaf.bytes[0] == 1 {
            &Pose::IDENTITY
        } else {
            pose
        };
        for point in leaf.bytes[39..].chunks(44) {
            let anchor =
                from_fn(|axis| f64::from(i32::from_le_bytes(point.as_chunks().0[axis])) / 65536.0);
            points.push(grid.to_world(vec(anchor)).to_f64());
        }
        Ok(())
    };
    world.visit_leaves(Section::CONTACTS, &mut read).unwrap();
    points
}

fn corners(size: [f64; 3], pose: &Pose) -> [Vec3; 8] {
    from_fn(|n| pose.to_world(vec(from_fn(|axis| size[axis] * (n >> axis & 1) as f64))))
}

/// How deep the box is in the cube, over all 15 separating axes.
fn depth(size: [u16; 3], pose: &Pose) -> f64 {
    let world = [Vec3::X, Vec3::Y, Vec3::Z];
    let own = world.map(|axis| pose.rotation.rotate(axis));
    let crossed = own
        .into_iter()
        .flat_map(|one| world.map(|other| one.cross(other)));
    let boxes = [
        corners(size.map(f64::from), pose),
        corners([SIDE; 3], &Pose::IDENTITY),
    ];
    let overlap = |axis: Vec3| {
        let [one, other] = boxes.map(|corners| corners.map(|corner| corner.dot(axis)));
        let beyond =
            |high: [Fx; 8], low: [Fx; 8]| *high.iter().max().unwrap() - *low.iter().min().unwrap();
        beyond(one, other).min(beyond(other, one)).to_f64()
    };
    let axes = world
        .into_iter()
        .chain(own)
        .chain(crossed.filter(|axis| axis.length() > fx(0.001)));
    axes.map(|axis| overlap(axis.normalize().unwrap()))
        .fold(f64::MAX, f64::min)
}

#[test]
fn boxes_have_contacts_if_they_overlap_and_none_if_they_are_clear() {
    for_seeds(3000, |random| {
        let size = from_fn(|_| random.range(2..=8) as u16);
        // Nearly square poses lie on the borders between the cases of corners, edges and faces.
        let rotation = match scenes::pick(random, &[0.0, 0.02, 0.15, 0.45, 4.0]).unwrap() {
            4.0 => scenes::rotation(random),
            most => Quat::from_axis_angle(random.direction(), fx(between(random, 0.0, most))),
        };
        let (way, aim) = (
            random.direction(),
            Vec3::splat(fx(SIDE / 2.0)) - rotation.rotate(vec(size.map(f64::from)) * Fx::HALF),
        );
        let pose = |distance: f64| Pose {
            position: aim + way * fx(distance),
            rotation,
        };
        for wanted in [between(random, 0.2, 0.35), -0.6] {
            let (mut near, mut far) = (0.0, 20.0);
            for _ in 0..16 {
                let middle = (near + far) / 2.0;
                *(if depth(size, &pose(middle)) > wanted {
                    &mut near
                } else {
                    &mut far
                }) = middle;
            }
            assert_eq!(
                contact_points(size, &pose(near)).is_empty(),
                wanted < 0.0,
                "{size:?} {wanted}"
            );
        }
    });
}

/// What is left of a convex `outline` on the cube's top.
fn clipped(mut outline: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    for (axis, edge, sign) in [
        (0, 0.0, 1.0),
        (1, 0.0, 1.0),
        (0, SIDE, -1.0),
        (1, SIDE, -1.0),
    ] {
        let old = std::mem::take(&mut outline);
        for (&from, &to) in old.iter().zip(old.iter().cycle().skip(1)) {
            let [start, end] = [from, to].map(|point| (point[axis] - edge) * sign);
            outline.extend((start >= 0.0).then_some(from));
            outline.extend(
                (start * end < 0.0)
                    .then(|| from_fn(|n| from[n] + (to[n] - from[n]) * start / (start - end))),
            );
        }
    }
    outline
}

#[test]
fn the_points_under_a_face_span_its_overlap_with_a_ledge() {
    for_seeds(4000, |random| {
        let size = [random.range(3..=8) as u16, random.range(3..=8) as u16, 2];
        // One corner lies within a fifth of a voxel of the ledge's edge, and an edge leads onto it.
        let rotation = Quat::from_axis_angle(Vec3::Z, fx(between(random, 0.35, 2.8) + 1.571));
        let position = vec([
            SIDE + between(random, -0.2, 0.2),
            between(random, 2.0, 6.0),
            SIDE - between(random, 0.0, 0.03),
        ]);
        let pose = Pose { position, rotation };
        let (points, all) = (
            contact_points(size, &pose),
            corners(size.map(f64::from), &pose),
        );
        let outline = clipped(
            [0, 1, 3, 2]
                .map(|n| [all[n].x.to_f64(), all[n].y.to_f64()])
                .to_vec(),
        );
        let points: Vec<_> = points.iter().map(|&[x, y, _]| [x, y]).collect();
        for angle in (0..16).map(|n| f64::from(n) * std::f64::consts::PI / 8.0) {
            let [found, exact] = [&points, &outline].map(|all| {
                all.iter()
                    .map(|[x, y]| x * angle.cos() + y * angle.sin())
                    .fold(f64::MIN, f64::max)
            });
            assert!((found - exact).abs() < 0.35, "{points:?} for {outline:?}");
        }
    });
}
