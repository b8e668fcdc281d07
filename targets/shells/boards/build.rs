//! Hands the linker each program's memory map and the run-time crates' scripts.

use std::env;

fn main() {
    let folder = env::var("CARGO_MANIFEST_DIR").expect("cargo sets this");
    println!("cargo::rustc-link-search={folder}/memory");
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "arm") {
        let is_m0 = env::var("TARGET").is_ok_and(|target| target.starts_with("thumbv6m"));
        let map = if is_m0 { "cortex-m0" } else { "cortex-m4" };
        println!("cargo::rustc-link-arg-bin=conformance=-L{folder}/memory/{map}");
        println!("cargo::rustc-link-arg-bin=kernel=-L{folder}/memory/cortex-m0-small");
    } else {
        println!("cargo::rustc-link-arg=-T{folder}/memory/riscv/memory.x");
    }
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Tdefmt.x");
    println!("cargo::rerun-if-changed=memory");
}
