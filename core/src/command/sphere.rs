//! Which voxels of a brick have their centres in a sphere.
//!
//! Squared distances along an axis differ by multiples of 512. Counting those above the first
//! voxel's keeps the test exact in 32 bits.

use core::array::from_fn;

use super::GridPoint;
use super::region::{PLACES, VOXEL, dot};
use crate::{BrickCoord, BrickMask};

/// What `step` voxels add to the squared distance, where the first lies at `first` from the centre.
/// It falls and then rises.
#[inline(always)]
fn added(first: i32, step: i32) -> i32 {
    step * (first + step * (VOXEL / 2))
}

#[inline(always)]
fn each_added(first: i32) -> [i32; 8] {
    from_fn(|step| added(first, step as i32))
}

/// Those of `among` in `brick` that lie within `radius` of `centre`.
#[inline]
pub(super) fn select(
    centre: &GridPoint,
    radius: i32,
    brick: BrickCoord,
    among: &BrickMask,
) -> BrickMask {
    let origin = brick.origin();
    let first: [i32; 3] =
        from_fn(|axis| i32::from(origin[axis]) * VOXEL + VOXEL / 2 - centre[axis]);
    let wide = first.map(i64::from);
    let room = (i64::from(radius) * i64::from(radius) - dot(&wide, &wide)) >> (PLACES + 1);
    let room = if radius < 0 {
        -1 << 30
    } else {
        room.clamp(-1 << 30, 1 << 30) as i32
    };
    if cfg!(any(target_feature = "sse2", target_feature = "neon"))
        && let Some(selected) = select_at_once(first, room)
    {
        return selected & *among;
    }
    select_by_rows(first, room, among)
}

/// It gives up on a brick so far from the centre that the distances of a row differ by over 16 bits.
#[inline(always)]
fn select_at_once(first: [i32; 3], room: i32) -> Option<BrickMask> {
    let least = first.map(|first| added(first, ((VOXEL / 2 - first) >> PLACES).clamp(0, 7)));
    let most = first.map(|first| added(first, 7).max(0));
    if room < least[0] + least[1] + least[2] {
        return Some(BrickMask::EMPTY);
    }
    if room >= most[0] + most[1] + most[2] {
        return Some(BrickMask::FULL);
    }
    let middle = least[0] + i32::from(i16::MAX);
    i16::try_from(most[0] - middle).ok()?;
    Some(compare_rows(
        &each_added(first[0]).map(|across| (across - middle) as i16),
        &each_added(first[1]),
        &each_added(first[2]).map(|up| room - middle - up),
    ))
}

/// The optimiser turns this into vector instructions, but only as two loops in a function of its own.
#[inline(never)]
fn compare_rows(across: &[i16; 8], along: &[i32; 8], layers: &[i32; 8]) -> BrickMask {
    let mut rooms = [[0; 8]; 8];
    for (rooms, layer) in rooms.iter_mut().zip(layers) {
        *rooms = along.map(|along| (layer - along).clamp(i16::MIN.into(), i16::MAX.into()) as i16);
    }
    let mut rows = [[0; 8]; 8];
    for (row, &room) in rows.as_flattened_mut().iter_mut().zip(rooms.as_flattened()) {
        *row = (0..8).fold(0u8, |row, x| row | u8::from(across[x] <= room) << x);
    }
    BrickMask(rows.map(u64::from_le_bytes))
}

#[inline]
fn select_by_rows(first: [i32; 3], room: i32, among: &BrickMask) -> BrickMask {
    let [across, along, up] = first.map(each_added);
    let ranking = Ranking::new(&across);
    let least = ranking.distances[0] + along.into_iter().fold(0, i32::min);
    let most = ranking.distances[7] + along[7].max(0);
    let mut selected = *among;
    for (layer, height) in selected.0.iter_mut().zip(up) {
        let room = room - height;
        if room < least {
            *layer = 0;
        } else if room < most && *layer != 0 {
            *layer &= along
                .iter()
                .rev()
                .fold(0, |rows, along| rows << 8 | ranking.row(room - along));
        }
    }
    selected
}

/// The voxels of a row in the order in which a growing sphere reaches them.
struct Ranking {
    distances: [i32; 8],
    /// The first `n` of them.
    reached: [u8; 9],
}

impl Ranking {
    /// `across` falls and then rises, so the farthest that is left is always at one of its ends.
    #[inline]
    fn new(across: &[i32; 8]) -> Self {
        let mut ranking = Self {
            distances: [0; 8],
            reached: [u8::MAX; 9],
        };
        let (mut low, mut high) = (0, 7);
        for rank in (0..8).rev() {
            let from_low = across[low % 8] > across[high % 8];
            let x = if from_low { low } else { high } % 8;
            (low, high) = (
                low + usize::from(from_low),
                high.wrapping_sub(usize::from(!from_low)),
            );
            ranking.distances[rank] = across[x];
            ranking.reached[rank] = ranking.reached[rank + 1] & !(1 << x);
        }
        ranking
    }

    /// A binary search with no branches.
    #[cfg_attr(not(small_cpu), inline(always))]
    fn row(&self, room: i32) -> u64 {
        let mut count = 4 * usize::from(self.distances[3] <= room);
        count += 2 * usize::from(self.distances[count + 1] <= room);
        count += usize::from(self.distances[count] <= room);
        self.reached[count + usize::from(self.distances[7] <= room)].into()
    }
}

#[test]
fn both_ways_select_the_same_voxels() {
    let (random, mut partial) = (&mut crate::Random::new(1), 0);
    for _ in 0..20_000 {
        let grain = 1 << random.below(9);
        let first = [0; 3].map(|_| random.range(-12_000..=10_000) / grain * grain);
        let on_a_voxel: i32 = first
            .map(|first| added(first, random.range(0..=7)))
            .iter()
            .sum();
        let room = on_a_voxel - random.range(0..=1);
        if let Some(selected) = select_at_once(first, room) {
            assert_eq!(
                selected,
                select_by_rows(first, room, &BrickMask::FULL),
                "{first:?}, {room}"
            );
            partial += u32::from((1..512).contains(&selected.count()));
        }
    }
    assert!((10_000..19_000).contains(&partial), "{partial}");
}
