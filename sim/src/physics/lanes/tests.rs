extern crate std;

use std::vec::Vec;

use rubblestep_core::Random;

use super::*;

const ROWS: usize = 4096;

/// Every operation, on each row's four words.
struct Everything<'r>(&'r [[i32; 4]]);

impl Task for Everything<'_> {
    type Output = Vec<Vec<i32>>;

    fn run<L: Lanes>(self) -> Self::Output {
        let mut results = Vec::new();
        for rows in self.0.chunks(L::WIDTH) {
            let [a, b, c, d] = L::gather(|lane| &rows[lane]);
            let (bits, mask) = (b & L::splat(31), a.above(b));
            let mut all = Vec::from([a + b, a - b, a * b, a & b, a | b, a ^ b, a.min(b), a.max(b)]);
            all.extend([
                a.abs(),
                mask,
                a.equals(b),
                mask.select(c, d),
                c.flipped(mask),
            ]);
            all.extend([a.shl_each(bits), a.shr_each(bits)]);
            all.push(a.max(L::splat(1)).leading_zeros());
            for bits in 1..=32 {
                let (sum, difference) = (a.times(b) + c.times(d), a.times(b) - c.times(d));
                all.extend([a << (bits - 1), a >> (bits - 1)]);
                all.extend([sum.round(bits), difference.round_up(bits)]);
            }
            let mut back = [[0; 4]; WIDEST];
            L::scatter([d, c, b, a], |lane, row| back[lane] = row);
            results.extend((0..L::WIDTH).map(|lane| {
                let words = all.iter().map(|lanes| lanes.words()[lane]);
                let bit = (mask.bits() >> lane & 1) as i32;
                words.chain(back[lane]).chain([bit]).collect::<Vec<_>>()
            }));
        }
        results
    }
}

fn any_word(random: &mut Random) -> i32 {
    match random.below(8) {
        0 => [0, 1, -1, i32::MAX, i32::MIN][random.below(5) as usize],
        1 => i32::MAX >> random.below(31),
        2 => (random.next_u32() << random.below(32)) as i32,
        _ => random.next_u32() as i32 >> random.below(32),
    }
}

#[test]
fn every_operation_gives_the_portable_bits() {
    let random = &mut Random::new(1);
    let rows: Vec<_> = (0..ROWS)
        .map(|_| [0; 4].map(|_| any_word(random)))
        .collect();
    let [best, portable] =
        [SimdLevel::best(), SimdLevel::default()].map(|path| path.run(Everything(&rows)));
    for ((best, portable), row) in best.iter().zip(&portable).zip(&rows) {
        assert_eq!(best, portable, "{row:?}");
    }
    assert_eq!(best.len(), ROWS);
}

/// The sum of each row's first word times its second.
struct Total<'r>(&'r [[i32; 4]]);

impl Task for Total<'_> {
    type Output = i64;

    fn run<L: Lanes>(self) -> i64 {
        let totals = self.0.chunks(L::WIDTH).map(|rows| {
            let [a, b, ..] = L::gather(|lane| &rows[lane]);
            a.times(b).total()
        });
        totals.fold(0, i64::wrapping_add)
    }
}

#[test]
fn products_and_their_totals_are_exact() {
    let random = &mut Random::new(2);
    let rows: Vec<_> = (0..ROWS)
        .map(|_| [0; 4].map(|_| any_word(random)))
        .collect();
    let mut total = 0i64;
    for &[a, b, ..] in &rows {
        let product = i64::from(a) * i64::from(b);
        assert_eq!(portable::product_by_halves(a, b), product, "{a} times {b}");
        total = total.wrapping_add(product);
    }
    for path in [SimdLevel::best(), SimdLevel::default()] {
        assert_eq!(path.run(Total(&rows)), total);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn avx2_is_found_where_the_standard_library_finds_it() {
    let present = std::is_x86_feature_detected!("avx2") && std::is_x86_feature_detected!("bmi2");
    assert_eq!(SimdLevel::best().name(), present.then_some("AVX2"));
}

#[test]
fn halves_round_away_from_zero_or_up() {
    for (value, away, up) in [(3, 2, 2), (-3, -2, -1), (-1, -1, 0), (-4, -2, -2)] {
        let product = One::splat(value).times(One::splat(1));
        let rounded = [product.round(1), product.round_up(1)].map(|one| one.words()[0]);
        assert_eq!(rounded, [away, up]);
    }
}

#[test]
fn inverses_and_roots_are_as_fine_as_they_say() {
    for value in (1 << 12..1 << 16).chain((1..1 << 15).map(|step| step << 14)) {
        let product = i64::from(inverse(One::splat(value), 12).words()[0]) * i64::from(value);
        assert!(
            (product - (1 << 42)).abs() <= (1 << 29) + i64::from(value),
            "{value}"
        );
    }
    for mantissa in 1 << 13..1 << 15 {
        let root = i64::from(inverse_root(One::splat(mantissa)).words()[0]);
        assert!(
            (root * root * i64::from(mantissa) - (1 << 43)).abs() <= 1 << 32,
            "{mantissa}"
        );
    }
}
