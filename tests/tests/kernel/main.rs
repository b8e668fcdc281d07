//! The destruction kernel, held against naive answers.

mod commands;
mod cuts;
mod queries;
mod state;
mod structure;

use rubblestep::Random;

/// Runs `case` once for each seed. The output of a failure names the seed that repeats it.
fn for_seeds(count: u64, case: impl Fn(&mut Random)) {
    for seed in 0..count {
        println!("seed {seed}");
        case(&mut Random::new(seed));
    }
}
