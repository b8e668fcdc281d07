//! Vectors, rotations, matrices and poses against known answers and `f64`.

#![allow(clippy::disallowed_types)]

use rubblestep_core::{Fx, Mat3, Pose, Quat, Random, Vec3};

fn real(vector: Vec3) -> [f64; 3] {
    vector.to_array().map(|part| part.to_bits() as f64)
}

fn any_vector(random: &mut Random) -> Vec3 {
    let shift = random.below(64);
    Vec3::from_array([(); 3].map(|()| Fx::from_bits(random.next_u64() as i64 >> shift)))
}

fn any_pose(random: &mut Random) -> Pose {
    let rotation = Quat::from_axis_angle(random.direction(), random.between(-Fx::PI, Fx::PI));
    Pose {
        position: random.direction() * Fx::from_int(100),
        rotation,
    }
}

#[track_caller]
fn assert_close(a: Vec3, b: Vec3) {
    assert!(
        (a - b).length() < Fx::from_ratio(1, 500_000),
        "{a:?} is not {b:?}"
    );
}

#[test]
fn lengths_and_directions_hold_at_every_scale() {
    let mut random = Random::new(1);
    for vector in (0..50_000)
        .map(|_| any_vector(&mut random))
        .chain([Vec3::splat(Fx::MIN)])
    {
        let exact = real(vector)
            .iter()
            .map(|part| part * part)
            .sum::<f64>()
            .sqrt();
        let error = vector.length().to_bits() as f64 - exact.min(i64::MAX as f64);
        assert!(error.abs() < 0.6 + exact * 1e-15, "{vector:?}");
        assert_eq!(vector.normalize().is_none(), vector == Vec3::ZERO);
        for (ours, part) in vector
            .normalize()
            .into_iter()
            .flat_map(real)
            .zip(real(vector))
        {
            assert!(
                (ours - part / exact * 4_294_967_296.0).abs() < 0.6,
                "{vector:?}"
            );
        }
    }
}

#[test]
fn products_saturate_only_at_the_end() {
    let (big, far) = (Vec3::from_ints(1 << 30, 1 << 30, 3), Vec3::splat(Fx::MIN));
    assert_eq!(
        big.dot(Vec3::from_ints(1 << 30, -(1 << 30), 5)),
        Fx::from_int(15)
    );
    assert_eq!(big.cross(big), Vec3::ZERO);
    assert_eq!(far.dot(far), Fx::MAX);
    assert_eq!(far.cross(Vec3::new(Fx::MIN, Fx::MAX, Fx::MIN)).z, Fx::MIN);
    assert_eq!(
        Vec3::from_ints(1, 2, 3).cross(Vec3::from_ints(4, 5, 6)),
        Vec3::from_ints(-3, 6, -3)
    );
}

#[test]
fn the_identity_is_exact() {
    let mut random = Random::new(2);
    for vector in (0..1000)
        .map(|_| any_vector(&mut random))
        .chain([Vec3::splat(Fx::MIN)])
    {
        assert_eq!(Pose::IDENTITY.to_world(vector), vector);
        assert_eq!(Quat::IDENTITY.to_matrix() * vector, vector);
    }
}

#[test]
fn rotations_follow_rodrigues_formula() {
    let mut random = Random::new(3);
    for _ in 0..2000 {
        let (axis, angle) = (random.direction(), random.between(-Fx::PI, Fx::PI));
        let (point, (sin, cos)) = (any_pose(&mut random).position, angle.sin_cos());
        let along = axis * axis.dot(point);
        let expected = along + (point - along) * cos + axis.cross(point) * sin;
        let rotation = Quat::from_axis_angle(axis * Fx::from_int(9), angle);
        assert_close(rotation.rotate(point), expected);
        assert_close(rotation.to_matrix() * point, expected);
    }
}

#[test]
fn poses_compose_and_undo() {
    let mut random = Random::new(4);
    for _ in 0..2000 {
        let [a, b, c] = [(); 3].map(|()| any_pose(&mut random));
        let point = c.position;
        assert_close((a * b).to_world(point), a.to_world(b.to_world(point)));
        assert_close(a.to_local(a.to_world(point)), point);
        assert_close(a.inverse().to_world(point), a.to_local(point));
        let product = a.rotation.to_matrix() * b.rotation.to_matrix();
        assert_close(product * point, (a.rotation * b.rotation).rotate(point));
    }
}

#[test]
fn blending_takes_the_short_way() {
    let about_z = |tenths| Quat::from_axis_angle(Vec3::Z, Fx::PI * Fx::from_ratio(tenths, 10));
    assert_close(
        about_z(9).nlerp(about_z(-9), Fx::HALF).rotate(Vec3::X),
        -Vec3::X,
    );
    assert_close(
        about_z(2).nlerp(about_z(8), Fx::HALF).rotate(Vec3::X),
        Vec3::Y,
    );
}

#[test]
fn matrices_invert_at_every_scale() {
    let matrix = |rows: [[i32; 3]; 3], scale: Fx| Mat3 {
        rows: rows.map(|[x, y, z]| Vec3::from_ints(x, y, z) * scale),
    };
    for scale in (6..58).map(|power| Fx::from_bits(1 << power)) {
        let inverse = matrix([[-24, 18, 5], [20, -15, -4], [-5, 4, 1]], Fx::ONE / scale);
        assert_eq!(
            matrix([[1, 2, 3], [0, 1, 4], [5, 6, 0]], scale).inverse(),
            Some(inverse)
        );
        assert_eq!(
            matrix([[1, 2, 3], [4, 5, 6], [7, 8, 9]], scale).inverse(),
            None
        );
    }
    let lopsided = Mat3::from_diagonal(Vec3::new(Fx::MIN, Fx::EPSILON, Fx::ONE));
    let inverse = Mat3::from_diagonal(Vec3::new(Fx::from_bits(-2), Fx::MAX, Fx::ONE));
    assert_eq!(lopsided.inverse(), Some(inverse));
}
