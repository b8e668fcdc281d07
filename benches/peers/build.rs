//! Compiles what the peers need to be at their fastest.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed=Cargo.lock");
    // The peers' own crates build nothing under this either, which lets a lint be quick.
    println!("cargo:rerun-if-env-changed=DOCS_RS");
    if env::var_os("DOCS_RS").is_some() {
        return Ok(());
    }
    box3d()?;
    jolt_recorder()
}

/// Its own crate would use `-O2` and leave the asserts in.
fn box3d() -> Result<()> {
    let root = folder_of("boxddd-sys")?.join("third-party/box3d");
    let mut build = cc::Build::new();
    for entry in fs::read_dir(root.join("src"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "c") {
            build.file(path);
        }
    }
    build.include(root.join("include")).define("NDEBUG", None);
    build.std("gnu17").opt_level(3).warnings(false);
    if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" {
        build.flag("-march=x86-64-v3");
    }
    Ok(build.try_compile("box3d")?)
}

fn jolt_recorder() -> Result<()> {
    let source = "src/engines/jolt_recorder.cpp";
    println!("cargo:rerun-if-changed={source}");
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").file(source);
    build.include(folder_of("oxijolt-sys")?.join("vendor/JoltPhysics"));
    // As Jolt itself is built.
    build.define("NDEBUG", None).flag("-fno-rtti").opt_level(3);
    Ok(build.try_compile("jolt_recorder")?)
}

fn folder_of(package: &str) -> Result<PathBuf> {
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version=1", "--filter-platform"])
        .arg(env::var("TARGET")?)
        .output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let folder = (metadata["packages"].as_array().into_iter().flatten())
        .find(|found| found["name"] == package)
        .and_then(|found| Path::new(found["manifest_path"].as_str()?).parent());
    Ok(folder
        .with_context(|| format!("cargo knows no {package}"))?
        .into())
}
