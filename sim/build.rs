//! Sets `cfg(small_cpu)` for firmware that is built for size. There, wide arithmetic stays out of
//! line, since it takes far more code than the optimiser reckons. No result depends on it.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(small_cpu)");
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name, value| std::env::var(name).is_ok_and(|own| own == value);
    if is("CARGO_CFG_TARGET_OS", "none") && is("OPT_LEVEL", "z") {
        println!("cargo::rustc-cfg=small_cpu");
    }
}
