//! Sets two `cfg`s, on which no result depends.
//!
//! - `small_cpu`, for firmware that is built for size. There, wide arithmetic stays out of line,
//!   since it takes far more code than the optimiser reckons.
//! - `narrow_multiplier`, for Thumb CPUs that have no instruction for a 64-bit product.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(small_cpu, narrow_multiplier)");
    println!("cargo::rerun-if-changed=build.rs");
    let [target, system, level] = ["TARGET", "CARGO_CFG_TARGET_OS", "OPT_LEVEL"]
        .map(|name| std::env::var(name).unwrap_or_default());
    if system == "none" && level == "z" {
        println!("cargo::rustc-cfg=small_cpu");
    }
    let narrow = ["thumbv4t", "thumbv5te", "thumbv6m", "thumbv8m.base"];
    if narrow.iter().any(|name| target.starts_with(name)) {
        println!("cargo::rustc-cfg=narrow_multiplier");
    }
}
