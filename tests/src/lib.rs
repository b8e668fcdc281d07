//! Support for the tests that cross crates.

#![allow(missing_docs, reason = "only this package's tests use it")]

pub mod bodies;
pub mod model;
pub mod scenes;
pub mod tower;

/// Runs `case` once for each seed. The output of a failure names the seed that repeats it.
pub fn for_seeds(count: u64, case: impl Fn(&mut rubblestep::Random)) {
    for seed in 0..count {
        println!("seed {seed}");
        case(&mut rubblestep::Random::new(seed));
    }
}

/// The manual's code is compiled and run. `tests/manual.rs` checks that no page is left out.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($name:ident: $path:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*};
    }

    pages! {
        readme: "README.md",
        collapse: "docs/collapse.md",
        destruction: "docs/destruction.md",
        desyncs: "docs/desyncs.md",
        drawing: "docs/drawing.md",
        game: "docs/game.md",
        gameplay: "docs/gameplay.md",
        hal: "docs/hal.md",
        hybrid: "docs/hybrid.md",
        maths: "docs/maths.md",
        mods: "docs/mods.md",
        networking: "docs/networking.md",
        porting: "docs/porting.md",
        relay: "docs/relay.md",
        saving: "docs/saving.md",
        targets: "docs/targets.md",
    }
}
