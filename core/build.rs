//! Sets `cfg(small_cpu)` for the Cortex-M0 and its kin, which have little flash and less stack, and
//! for any firmware that is built for size.
//!
//! There, wide arithmetic stays out of line, since it takes far more code than the optimiser
//! reckons; and so do side branches, so that their frames do not add to the deepest call's.
//! Short cuts that only save time are left out.
//!
//! `cfg(narrow_multiplier)` is for Thumb CPUs that have no instruction for a 64-bit product.
//! No result depends on either.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(small_cpu, narrow_multiplier)");
    println!("cargo::rerun-if-changed=build.rs");
    let [target, system, level] = ["TARGET", "CARGO_CFG_TARGET_OS", "OPT_LEVEL"]
        .map(|name| std::env::var(name).unwrap_or_default());
    let for_size = system == "none" && level == "z";
    if for_size || target.starts_with("thumbv6m") || target.starts_with("thumbv8m.base") {
        println!("cargo::rustc-cfg=small_cpu");
    }
    let narrow = ["thumbv4t", "thumbv5te", "thumbv6m", "thumbv8m.base"];
    if narrow.iter().any(|name| target.starts_with(name)) {
        println!("cargo::rustc-cfg=narrow_multiplier");
    }
}
