//! Every operation on numbers, vectors and rotations, at every magnitude and at the edges.

use rubblestep::{Fx, Mat3, Pose, Quat, Random, Vec3};

use crate::probe::{Outcome, Probe, Stage};

const STEPS: u32 = 32;
const ROUNDS_A_STEP: u32 = 8;
const EDGES: [Fx; 7] = [
    Fx::ZERO,
    Fx::EPSILON,
    Fx::HALF,
    Fx::ONE,
    Fx::PI,
    Fx::MIN,
    Fx::MAX,
];

pub(super) fn run(Stage { mut random, .. }: Stage<'_>, probe: &mut Probe<'_>) -> Outcome {
    for _ in 0..STEPS {
        for _ in 0..ROUNDS_A_STEP {
            numbers(any_number(&mut random), any_number(&mut random), probe);
            vectors(any_vector(&mut random), any_vector(&mut random), probe);
            rotations(&mut random, probe);
            draws(&mut random, probe);
        }
        probe.step();
    }
    Ok(())
}

/// Evenly spread over magnitudes, since uniform bits would nearly always saturate.
pub(super) fn any_number(random: &mut Random) -> Fx {
    match EDGES.get(random.below(48) as usize) {
        Some(&edge) if random.below(2) == 0 => edge,
        Some(&edge) => -edge,
        None => Fx::from_bits(random.next_u64().cast_signed() >> random.below(64)),
    }
}

pub(super) fn any_vector(random: &mut Random) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| any_number(random)))
}

pub(super) fn any_pose(random: &mut Random) -> Pose {
    let rotation = Quat::from_axis_angle(random.direction(), random.between(-Fx::PI, Fx::PI));
    Pose {
        position: any_vector(random),
        rotation,
    }
}

fn numbers(a: Fx, b: Fx, probe: &mut Probe<'_>) {
    let results = probe.timed(|| {
        let whole = [a.floor_int(), a.ceil_int(), a.round_int()].map(Fx::from_int);
        [
            [a + b, a - b, a * b],
            [a / b, a.abs(), Fx::from_ratio(a.floor_int(), b.floor_int())],
            [a.abs().sqrt(), b.inv_sqrt(), a.atan2(b)],
            [a.sin(), a.cos(), a.asin()],
            [a.acos(), a.exp(), b.ln()],
            whole,
        ]
    });
    probe.fixed(results.as_flattened());
}

fn vectors(a: Vec3, b: Vec3, probe: &mut Probe<'_>) {
    let results = probe.timed(|| {
        let measures = Vec3::new(a.dot(b), a.length(), b.length());
        [
            a + b,
            a * b.x,
            a / b.y,
            a.cross(b),
            a.normalize().unwrap_or(b),
            measures,
        ]
    });
    probe.fixed(results.map(Vec3::to_array).as_flattened());
}

fn rotations(random: &mut Random, probe: &mut Probe<'_>) {
    let (a, b, point) = (any_pose(random), any_pose(random), any_vector(random));
    let share = random.fraction();
    let (turns, points) = probe.timed(|| {
        let between = a.inverse() * b;
        let matrix = a.rotation.to_matrix() * Mat3::from_diagonal(point);
        let solved = matrix.inverse().unwrap_or(matrix.transpose()) * b.position;
        (
            [between.rotation, a.rotation.nlerp(b.rotation, share)],
            [
                between.position,
                a.to_world(point),
                b.to_local(point),
                solved,
            ],
        )
    });
    probe.fixed(turns.map(Quat::to_array).as_flattened());
    probe.fixed(points.map(Vec3::to_array).as_flattened());
}

fn draws(random: &mut Random, probe: &mut Probe<'_>) {
    let (label, bound) = (random.next_u64(), random.next_u32());
    let (below, ranged) = probe.timed(|| {
        let mut other = random.substream(label);
        (
            other.below(bound),
            other.range(i32::MIN..=bound.cast_signed()),
        )
    });
    probe.number(below);
    probe.number(ranged.cast_unsigned());
}
