//! The generator against its published outputs, and the fairness of what is drawn from it.

use rubblestep_core::{Fx, Random, Vec3};

const DRAWS: u32 = 60_000;

/// Each of `N` outcomes comes up within 5% of its share, which is over five deviations.
#[track_caller]
fn assert_even<const N: usize>(mut draw: impl FnMut() -> u32) {
    let mut counts = [0u32; N];
    (0..DRAWS).for_each(|_| counts[draw() as usize] += 1);
    let share = DRAWS / N as u32;
    assert!(
        counts
            .iter()
            .all(|count| count.abs_diff(share) < share / 20),
        "{counts:?}"
    );
}

#[test]
fn matches_the_reference_demo() {
    let mut random = Random::pcg32(42, 54);
    let published = [
        0xa15c02b7, 0x7b47f409, 0xba1d3330, 0x83d2f293, 0xbfa4784b, 0xcbed606e,
    ];
    assert_eq!(published.map(|_| random.next_u32()), published);
}

#[test]
fn ranges_are_unbiased_where_shortcuts_are_not() {
    let mut random = Random::new(1);
    // A remainder would favour the first third, and a bare product every third number.
    assert_even::<3>(|| random.below(3 << 30) >> 30);
    assert_even::<3>(|| random.below(3 << 30) % 3);
    assert_even::<5>(|| (random.range(-2..=2) + 2) as u32);
    assert_even::<4>(|| random.range(i32::MIN..=i32::MAX) as u32 >> 30);
    assert_even::<3>(|| (random.between(-Fx::EPSILON, Fx::EPSILON).to_bits() + 1) as u32);
    assert_even::<2>(|| u32::from(random.between(Fx::MIN, Fx::MAX) < Fx::ZERO));
    assert_even::<4>(|| (random.fraction() * Fx::from_int(4)).floor_int() as u32);
}

#[test]
fn empty_ranges_give_their_start() {
    let (mut random, low) = (Random::new(2), 5);
    assert_eq!((random.below(0), random.range(low..=4)), (0, low));
    assert_eq!(random.between(Fx::ONE, Fx::ZERO), Fx::ONE);
}

#[test]
fn directions_cover_the_sphere_evenly() {
    let mut random = Random::new(3);
    for axis in [Vec3::X, Vec3::Y, Vec3::Z] {
        assert_even::<4>(|| (random.direction().dot(axis) / Fx::HALF).floor_int() as u32 % 4);
    }
}

#[test]
fn neighbouring_seeds_and_substreams_are_unrelated() {
    let parent = Random::new(0);
    let (mut first, mut second) = (parent.substream(0), parent.substream(1));
    assert_even::<4>(|| 2 * first.below(2) + second.below(2));
    let (mut seeds, mut labels) = (0.., 0..);
    assert_even::<4>(|| Random::new(seeds.next().unwrap()).below(4));
    assert_even::<4>(|| parent.substream(labels.next().unwrap()).below(4));
    assert_ne!(
        parent.substream(1).substream(2),
        parent.substream(2).substream(1)
    );
}

#[test]
fn zeroed_memory_is_a_working_generator() {
    let mut random: Random = bytemuck::Zeroable::zeroed();
    assert_even::<3>(|| random.below(3));
}
