//! Rays, quads and boxes, against answers found voxel by voxel.

use std::array::from_fn;

use rubblestep::*;
use rubblestep_tests::model;
use rubblestep_tests::scenes::{self, SOFT};

use rubblestep_tests::for_seeds;

/// Where a ray enters the cube of `voxel` made wider by `margin`.
fn entry(origin: [f64; 3], direction: [f64; 3], voxel: Voxel, margin: f64) -> Option<f64> {
    let (mut enter, mut leave) = (0.0f64, f64::MAX);
    for axis in 0..3 {
        let times = [-margin, 1.0 + margin]
            .map(|side| (f64::from(voxel[axis]) + side - origin[axis]) / direction[axis]);
        (enter, leave) = (
            enter.max(times[0].min(times[1])),
            leave.min(times[0].max(times[1])),
        );
    }
    (enter <= leave).then_some(enter)
}

#[test]
fn rays_stop_at_the_first_voxel() {
    let hits = std::cell::Cell::new(0);
    for_seeds(10, |random| {
        let mut kernel = scenes::world(&scenes::roomy());
        scenes::spawn(&mut kernel, random).unwrap();
        for _ in 0..scenes::pick(random, &[0, 400]).unwrap() {
            let position = Vec3::from_array(from_fn(|_| {
                random.between(Fx::from_int(-90), Fx::from_int(90))
            }));
            let def = BodyDef::new(BodyKind::Dynamic).posed(Pose {
                position,
                rotation: scenes::rotation(random),
            });
            kernel
                .edit()
                .spawn(&def, &Block::new([3, 2, 2], SOFT))
                .unwrap();
        }
        let bodies = model::bodies_of(&kernel);
        for _ in 0..60 {
            let end = scenes::voxel(&kernel, random).unwrap();
            let aim = bodies[&end.body].pose.to_world(Vec3::from_array(
                end.voxel.map(|along| Fx::from_int(along.into())),
            ));
            let any = random.direction();
            let direction = scenes::pick(random, &[any, any, any, Vec3::X, -Vec3::Z]).unwrap();
            let back = Fx::from_int(scenes::pick(random, &[2, 40, 150, 30_000]).unwrap());
            let origin = aim + random.direction() * Fx::from_int(2) - direction * back;
            let range = scenes::pick(random, &[back, Fx::MAX]).unwrap();
            // A ray that grazes an edge may go either way, so the answer lies between these two.
            let [early, late] = [1e-3, -1e-3].map(|margin| {
                let entries = bodies.values().flat_map(|body| {
                    let origin = body.pose.to_local(origin).to_f64();
                    let direction = body.pose.rotation.conjugate().rotate(direction).to_f64();
                    body.cells
                        .keys()
                        .filter_map(move |&voxel| entry(origin, direction, voxel, margin))
                });
                entries
                    .filter(|&distance| distance <= range.to_f64() + margin)
                    .fold(f64::MAX, f64::min)
            });
            let hit = kernel.cast_ray(origin, direction * Fx::from_int(3), range);
            let distance = hit.map_or(f64::MAX, |hit| hit.distance.to_f64());
            assert!(
                early <= distance && distance <= late,
                "{early} {distance} {late}"
            );
            let Some(hit) = hit else { continue };
            hits.set(hits.get() + 1);
            let body = &bodies[&hit.body];
            assert!(body.cells[&hit.voxel].contains(&hit.material));
            let centre =
                Vec3::from_array(hit.voxel.map(|along| Fx::from_int(along.into()) + Fx::HALF));
            let outward = (hit.point - body.pose.to_world(centre))
                .dot(hit.normal)
                .to_f64();
            assert!(distance == 0.0 || (outward - 0.5).abs() < 1e-2, "{outward}");
        }
    });
    assert!(hits.get() > 250);
}

#[test]
fn rays_can_pass_over_bodies_and_need_a_direction() {
    let mut kernel = scenes::world(&scenes::roomy());
    let [near, far] = [10, 20].map(|x| {
        let def = BodyDef::new(BodyKind::Static).at(Vec3::from_ints(x, 0, 0));
        kernel
            .edit()
            .spawn(&def, &Block::new([2; 3], SOFT))
            .unwrap()
    });
    let origin = Vec3::from_ints(0, 1, 1);
    let hit = kernel.cast_ray(origin, Vec3::X, Fx::MAX).unwrap();
    assert_eq!(
        (hit.body, hit.distance, hit.normal, hit.voxel),
        (near, Fx::from_int(10), -Vec3::X, [0, 1, 1])
    );
    let hit = kernel
        .cast_ray_where(origin, Vec3::X, Fx::MAX, &mut |body| body.id() != near)
        .unwrap();
    assert_eq!((hit.body, hit.distance), (far, Fx::from_int(20)));
    assert_eq!(kernel.cast_ray(origin, Vec3::ZERO, Fx::MAX), None);
    assert_eq!(kernel.cast_ray(origin, Vec3::X, -Fx::ONE), None);
    assert_eq!(
        kernel.cast_ray(Vec3::splat(Fx::MIN), Vec3::from_ints(1, 2, 3), Fx::MAX),
        None
    );
}

fn voxels_in(area: VoxelBox) -> impl Iterator<Item = Voxel> {
    let along = move |axis: usize| area.min[axis]..area.max[axis];
    along(0).flat_map(move |x| along(1).flat_map(move |y| along(2).map(move |z| [x, y, z])))
}

#[test]
fn quads_cover_each_exposed_face_once_and_boxes_each_voxel() {
    for_seeds(20, |random| {
        let mut kernel = scenes::world(&scenes::roomy());
        let id = scenes::spawn(&mut kernel, random).unwrap();
        let made_of = model::cells_of(kernel.body(id).unwrap())
            .into_values()
            .flatten();
        for material in made_of.collect::<std::collections::BTreeSet<_>>() {
            let mut own = kernel.material(material);
            own.colour[3] = [255, 100][random.below(2) as usize];
            kernel.edit().define_material(material, &own).unwrap();
        }
        let body = kernel.body(id).unwrap();
        let (cells, mut expected, mut faces) = (model::cells_of(body), Vec::new(), Vec::new());
        let is_opaque = |material: &MaterialId| kernel.material(*material).colour[3] == 255;
        for (&voxel, materials) in &cells {
            for face in Face::ALL {
                let next = cells.get(&model::step(voxel, face));
                let shows = |own: &&MaterialId| {
                    next.is_none_or(|it| is_opaque(own) && !it.iter().any(is_opaque))
                };
                expected.extend(materials.iter().filter(shows).map(|&it| (voxel, face, it)));
            }
        }
        for quad in body.bricks().flat_map(|brick| body.quads(brick)) {
            faces.extend(voxels_in(quad.voxels).map(|voxel| (voxel, quad.face, quad.material)));
            let [a, b, c, _] = quad
                .corners()
                .map(|corner| Vec3::from_array(corner.map(|along| Fx::from_int(along.into()))));
            let area = voxels_in(quad.voxels).count() as i32;
            assert_eq!(
                (b - a).cross(c - b).to_array(),
                quad.face.normal().map(|part| Fx::from_int(part * area))
            );
        }
        faces.sort();
        assert_eq!(faces, expected);
        let mut filled: Vec<_> = body
            .bounds()
            .bricks()
            .flat_map(|coord| body.boxes(coord))
            .flat_map(voxels_in)
            .collect();
        filled.sort();
        assert!(filled.iter().eq(cells.keys()));
    });
}

#[test]
fn a_plain_block_merges_into_one_box_and_six_quads() {
    let mut kernel = scenes::world(&scenes::roomy());
    let id = kernel
        .edit()
        .spawn(
            &BodyDef::new(BodyKind::Static),
            &Block::new([8, 5, 3], SOFT).at([8, 3, 1]),
        )
        .unwrap();
    let body = kernel.body(id).unwrap();
    let brick = body.bricks().next().unwrap();
    assert_eq!(body.quads(brick).count(), 6);
    assert!(body.boxes(brick.coord()).eq([body.bounds()]));
}

#[test]
fn a_wall_shows_through_its_glass_across_the_edge_of_a_brick_too() {
    let mut kernel = scenes::world(&scenes::roomy());
    let (wall, glass) = (MaterialId::new(0, 1), MaterialId::new(0, 2));
    for (id, opacity) in [(wall, 255), (glass, 80)] {
        let material = Material::new([9, 9, 9, opacity], Hardness::Soft, 1000);
        kernel.edit().define_material(id, &material).unwrap();
    }
    let row = FromFn::new([10, 1, 1], |[x, ..]: Voxel| {
        1 + u8::from(!(2..8).contains(&x))
    });
    let def = BodyDef::new(BodyKind::Static);
    let id = kernel.edit().spawn(&def, &row).unwrap();
    let body = kernel.body(id).unwrap();
    let quads = body.bricks().flat_map(|brick| body.quads(brick));
    let along = quads.filter(|quad| quad.face.axis() == 0);
    let mut ends: Vec<_> = along.map(|it| (it.corners()[0][0], it.material)).collect();
    ends.sort();
    assert_eq!(ends, [(0, glass), (2, wall), (8, wall), (10, glass)]);
}
