//! Hands the linker its script.

fn main() {
    let folder = std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets this");
    println!("cargo::rustc-link-arg=-T{folder}/cartridge.x");
    println!("cargo::rerun-if-changed=cartridge.x");
}
