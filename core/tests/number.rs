//! `Fx` against exact integer arithmetic, and its functions against `f64`, which has 20 more bits.

#![allow(clippy::disallowed_types)]

use rubblestep_core::{Fx, Random};

const STEPS: f64 = (1u64 << 32) as f64;

fn real(value: Fx) -> f64 {
    value.to_bits() as f64 / STEPS
}

/// The extremes, the neighbours of powers of two and of multiples of π/4, and values of every size.
fn samples(count: usize) -> Vec<Fx> {
    let powers = (0..63).map(|power| 1i64 << power);
    let eighths = (0..17).map(|eighth| Fx::PI.to_bits() * eighth / 4);
    let edges = powers.chain(eighths).flat_map(|bits| bits - 2..=bits + 2);
    let mut random = Random::new(1);
    let any_size = (0..count).map(|_| random.next_u64() as i64 >> random.below(64));
    let extremes = [i64::MIN, i64::MIN + 1, i64::MAX];
    let all = edges
        .flat_map(|bits| [bits, -bits])
        .chain(extremes)
        .chain(any_size);
    all.map(Fx::from_bits).collect()
}

fn pairs() -> impl Iterator<Item = (Fx, Fx)> {
    let values = samples(500);
    let count = values.len();
    (0..count * count).map(move |index| (values[index / count], values[index % count]))
}

fn unit_interval() -> impl Iterator<Item = Fx> {
    let mut random = Random::new(2);
    let near_ends = (0..2000).map(|steps| Fx::ONE - Fx::from_bits(steps));
    let anywhere = (0..200_000).map(move |_| random.fraction());
    near_ends.chain(anywhere).flat_map(|value| [value, -value])
}

#[track_caller]
fn assert_within_a_step(input: impl std::fmt::Debug, ours: Fx, exact: f64) {
    let error = (real(ours) - exact).abs() * STEPS;
    assert!(
        error < 0.8,
        "{input:?} gave {ours}, {error} steps from {exact}"
    );
}

fn saturated(bits: i128) -> Fx {
    Fx::from_bits(bits.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

#[test]
fn operators_saturate_and_round_toward_zero() {
    for (a, b) in pairs() {
        let (wide_a, wide_b) = (i128::from(a.to_bits()), i128::from(b.to_bits()));
        assert_eq!(a + b, saturated(wide_a + wide_b));
        assert_eq!(a - b, saturated(wide_a - wide_b));
        assert_eq!(a * b, saturated(wide_a * wide_b / (1 << 32)));
        let quotient = (wide_a << 32)
            .checked_div(wide_b)
            .unwrap_or(wide_a.signum() * i128::MAX);
        assert_eq!(a / b, saturated(quotient));
    }
    assert_eq!((-Fx::MIN, Fx::MIN.abs()), (Fx::MAX, Fx::MAX));
}

#[test]
fn ratios_agree_with_division() {
    let values = [i32::MIN, -7, -1, 0, 1, 3, i32::MAX];
    for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
        assert_eq!(Fx::from_ratio(a, b), Fx::from_int(a) / Fx::from_int(b));
    }
}

#[test]
fn whole_numbers_round_as_floats_do() {
    for value in (-20..20)
        .map(|quarters| Fx::from_ratio(quarters, 4))
        .chain([Fx::MIN, Fx::MAX])
    {
        assert_eq!(value.floor_int(), real(value).floor() as i32);
        assert_eq!(value.ceil_int(), real(value).ceil() as i32);
        assert_eq!(value.round_int(), real(value).round() as i32);
    }
}

#[test]
fn roots_are_within_a_step() {
    for value in samples(500_000) {
        if value <= Fx::ZERO {
            assert_eq!((value.sqrt(), value.inv_sqrt()), (Fx::ZERO, Fx::MAX));
            continue;
        }
        assert_within_a_step(value, value.sqrt(), real(value).sqrt());
        assert_within_a_step(value, value.inv_sqrt(), real(value).sqrt().recip());
    }
}

#[test]
fn roots_of_squares_are_exact() {
    for root in (0..46_340 * 16).map(|sixteenths| Fx::from_ratio(sixteenths, 16)) {
        assert_eq!((root * root).sqrt(), root);
    }
}

#[test]
fn sine_and_cosine_are_within_a_step_at_any_angle() {
    for angle in samples(500_000) {
        // An `f64` cannot hold a large angle, but it holds its whole part and its fraction.
        let (whole_sin, whole_cos) = f64::from(angle.floor_int()).sin_cos();
        let (part_sin, part_cos) = (f64::from(angle.to_bits() as u32) / STEPS).sin_cos();
        let (sin, cos) = angle.sin_cos();
        assert_within_a_step(angle, sin, whole_sin * part_cos + whole_cos * part_sin);
        assert_within_a_step(angle, cos, whole_cos * part_cos - whole_sin * part_sin);
        if angle != Fx::MIN {
            assert_eq!((-angle).sin_cos(), (-sin, cos));
        }
    }
}

#[test]
fn atan2_is_within_a_step() {
    for (y, x) in pairs().chain(unit_interval().map(|y| (y, Fx::ONE))) {
        assert_within_a_step((y, x), y.atan2(x), real(y).atan2(real(x)));
    }
}

#[test]
fn asin_and_acos_are_within_a_step() {
    for value in unit_interval().chain(samples(1000)) {
        let held = real(value).clamp(-1.0, 1.0);
        assert_within_a_step(value, value.asin(), held.asin());
        assert_within_a_step(value, value.acos(), held.acos());
    }
}

#[test]
fn exp_is_within_a_step() {
    let spread = unit_interval().map(|value| value * Fx::from_int(25));
    for value in spread.chain(samples(1000)) {
        let exact = real(value).exp().min(real(Fx::MAX));
        if exact < 65_536.0 {
            assert_within_a_step(value, value.exp(), exact);
        } else {
            let slack = 0.8 / STEPS + exact * 1e-15;
            assert!((real(value.exp()) - exact).abs() < slack, "{value}");
        }
    }
    // Where `f64` is too narrow: e^n 2^32, rounded, from 60-digit decimal arithmetic.
    assert_eq!(Fx::from_int(17).exp().to_bits(), 103_744_732_113_031_053);
    assert!(
        Fx::from_int(21)
            .exp()
            .to_bits()
            .abs_diff(5_664_270_449_055_626_585)
            < 20
    );
}

#[test]
fn ln_is_within_a_step() {
    for value in samples(200_000) {
        if value > Fx::ZERO {
            assert_within_a_step(value, value.ln(), real(value).ln());
        } else {
            assert_eq!(value.ln(), Fx::MIN);
        }
    }
    assert_eq!(Fx::ONE.ln(), Fx::ZERO);
}

#[test]
fn prints_as_a_decimal_and_encodes_as_its_bits() {
    let value = Fx::from_ratio(-5, 4);
    assert_eq!(
        format!("{value} {value:?} {:.3}", Fx::PI),
        "-1.25 -1.25 3.142"
    );
    let mut buffer = [0; 10];
    let bytes = postcard::to_slice(&value, &mut buffer).unwrap();
    assert_eq!(postcard::from_bytes(bytes), Ok(-5i64 << 30));
    assert_eq!(postcard::from_bytes(bytes), Ok(value));
}

#[cfg(feature = "float")]
#[test]
fn floats_round_to_the_nearest_and_saturate() {
    for (steps, bits) in [(0.49, 0), (0.5, 1), (-0.5, -1), (-1.4, -1), (f64::NAN, 0)] {
        assert_eq!(Fx::from_f64(steps / STEPS).to_bits(), bits);
    }
    assert_eq!(
        (Fx::from_f64(-1e300), Fx::from_f32(3e9)),
        (Fx::MIN, Fx::MAX)
    );
    assert_eq!(
        (Fx::from_int(25).to_metres(), Fx::HALF.to_f32()),
        (2.5, 0.5)
    );
}
