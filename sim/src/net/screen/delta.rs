//! One frame as runs of new bytes and runs of another's.

use serde::{Deserialize, Serialize};

/// A run that goes on where the last left off, or near it, pays for itself from this length.
const NEAR_RUN: usize = 4;
/// Any other run does from this one, which is also how many bytes the table is keyed by.
const FAR_RUN: usize = 8;

/// Some new bytes, and then a run of the old frame's.
#[derive(Serialize, Deserialize)]
struct Splice<'a> {
    new: &'a [u8],
    /// Twice the run's length, plus one if an `i32` follows that moves the place in the old frame.
    run: u32,
}

/// The longest difference that leads to a frame of `bytes`.
pub const fn longest(bytes: u32) -> u32 {
    bytes.saturating_add(bytes / 256 + 16)
}

fn slot_of(bytes: &[u8], slots: usize) -> Option<usize> {
    let mixed = u64::from_le_bytes(*bytes.first_chunk()?).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    Some((((mixed >> 32) * slots as u64) >> 32) as usize)
}

fn common_length(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

/// Writes what makes `new` of `old`, and gives its length. `out` holds [`longest`] bytes, and
/// `table` is scratch space of at least one item.
pub fn write(old: &[u8], new: &[u8], table: &mut [u32], out: &mut [u8]) -> usize {
    let slots = table.len().min(old.len() + 1);
    table[..slots].fill(0);
    for at in 0..old.len() {
        slot_of(&old[at..], slots)
            .into_iter()
            .for_each(|slot| table[slot] = at as u32);
    }
    let mut len = 0;
    let mut put = |new, run: usize, jump: i32| {
        let run = run as u32 * 2 + u32::from(jump != 0);
        len += postcard::to_slice(&Splice { new, run }, &mut out[len..]).map_or(0, |it| it.len());
        if jump != 0 {
            len += postcard::to_slice(&jump, &mut out[len..]).map_or(0, |it| it.len());
        }
    };
    // How far ahead the place in the old frame is, now and before the last jump.
    let (mut shift, mut earlier) = (0, 0);
    let (mut start, mut at) = (0, 0);
    while at < new.len() {
        // A number that gains or loses a byte moves all that follows it a little.
        let near =
            [0, 1, -1, 2, -2].map(|by| (shift + by, if by == 0 { NEAR_RUN } else { NEAR_RUN + 1 }));
        let hashed = slot_of(&new[at..], slots).map(|slot| table[slot] as i32 - at as i32);
        let far = [Some(earlier), hashed]
            .into_iter()
            .flatten()
            .map(|shift| (shift, FAR_RUN));
        let runs = near.into_iter().chain(far).filter_map(|(shift, least)| {
            let from = old.get(at.checked_add_signed(shift as isize)?..)?;
            Some((common_length(from, &new[at..]), shift)).filter(|&(run, _)| run >= least)
        });
        let Some((run, best)) = runs.rev().max_by_key(|&(run, _)| run) else {
            at += 1;
            continue;
        };
        put(&new[start..at], run, best - shift);
        if best != shift {
            (earlier, shift) = (shift, best);
        }
        at += run;
        start = at;
    }
    if start < at {
        put(&new[start..], 0, 0);
    }
    len
}

/// Makes the new frame in `out` and gives its length, unless `edits` make no sense.
pub fn read(old: &[u8], mut edits: &[u8], out: &mut [u8]) -> Option<usize> {
    let (mut len, mut shift) = (0usize, 0i32);
    while !edits.is_empty() {
        let edit: Splice;
        (edit, edits) = postcard::take_from_bytes(edits).ok()?;
        if edit.run % 2 == 1 {
            let jump;
            (jump, edits) = postcard::take_from_bytes(edits).ok()?;
            shift = shift.checked_add(jump)?;
        }
        out[len..]
            .get_mut(..edit.new.len())?
            .copy_from_slice(edit.new);
        len += edit.new.len();
        let run = edit.run as usize / 2;
        if run > 0 {
            let from = old
                .get(len.checked_add_signed(shift as isize)?..)?
                .get(..run)?;
            out[len..].get_mut(..run)?.copy_from_slice(from);
            len += run;
        }
    }
    Some(len)
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec;
    use std::vec::Vec;

    use rubblestep_core::Random;

    use super::*;

    #[test]
    fn any_frame_comes_back_from_any_other() {
        let random = &mut Random::new(1);
        for _ in 0..2000 {
            let letters = random.range(0..=255);
            let bytes = |random: &mut Random, most| -> Vec<u8> {
                (0..random.below(most))
                    .map(|_| random.range(0..=letters) as u8)
                    .collect()
            };
            let old = bytes(random, 600);
            let mut new = old.clone();
            for _ in 0..random.below(40) {
                let start = random.below(new.len() as u32 + 1) as usize;
                let end = new.len().min(start + random.below(20) as usize);
                new.splice(start..end, bytes(random, 20));
            }
            let (mut edits, mut out) = (
                vec![0; longest(new.len() as u32) as usize],
                vec![0; new.len()],
            );
            let len = write(&old, &new, &mut [0; 256], &mut edits);
            assert_eq!(read(&old, &edits[..len], &mut out), Some(new.len()));
            assert_eq!(out, new);
        }
    }
}
