//! Support for the tests that cross crates.

#![allow(missing_docs, reason = "only this package's tests use it")]

pub mod bodies;
pub mod model;
pub mod scenes;

/// Runs `case` once for each seed. The output of a failure names the seed that repeats it.
pub fn for_seeds(count: u64, case: impl Fn(&mut rubblestep::Random)) {
    for seed in 0..count {
        println!("seed {seed}");
        case(&mut rubblestep::Random::new(seed));
    }
}

/// The README's code is compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
