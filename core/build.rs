//! Sets `cfg(thumb1)` for the Cortex-M0 and the ARM7. They have little flash, and wide arithmetic
//! takes them far more code than the optimiser reckons when it inlines. No result depends on it.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(thumb1)");
    println!("cargo::rerun-if-changed=build.rs");
    let target = std::env::var("TARGET").unwrap_or_default();
    if ["thumbv4t", "thumbv5te", "thumbv6m", "thumbv8m.base"]
        .iter()
        .any(|name| target.starts_with(name))
    {
        println!("cargo::rustc-cfg=thumb1");
    }
}
