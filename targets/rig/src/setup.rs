//! Installing what the built-in targets need.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::builtin::{LINUX, WINDOWS};
use crate::cache::{Cache, rust_version};

/// Programs, each with the Debian package that holds it.
const PROGRAMS: [(&str, &str); 6] = [
    ("qemu-system-arm", "qemu-system-arm"),
    ("qemu-system-riscv32", "qemu-system-misc"),
    ("mgba", "mgba-sdl"),
    ("node", "nodejs"),
    ("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32"),
    ("wine", "wine"),
];

/// Debian keeps mGBA in a folder that is not on root's path.
pub fn locate(program: &str) -> Option<std::path::PathBuf> {
    which::which(program)
        .or_else(|_| which::which_in(program, Some("/usr/games"), "/"))
        .ok()
}

pub fn install(cache: &Cache, remove_conflicts: bool) -> Result<()> {
    let _claim = cache.claim()?;
    // First what needs no package manager, as on a system without apt the rest is up to its user.
    add_component(cache, "src", "rust-src", ["component", "add", "rust-src"])?;
    add_component(
        cache,
        WINDOWS,
        &format!("rust-std-{WINDOWS}"),
        ["target", "add", WINDOWS],
    )?;
    install_packages(&missing_packages(), remove_conflicts)?;
    println!("everything is installed");
    Ok(())
}

fn missing_packages() -> Vec<String> {
    let absent = |program: &str| locate(program).is_none();
    let mut missing = Vec::new();
    for (program, package) in PROGRAMS {
        missing.extend(absent(program).then(|| package.into()));
    }
    for cpu in LINUX {
        let (name, debian) = (cpu.name, cpu.debian);
        let no_libc = !Path::new(&format!("/usr/{name}-linux-gnu/lib/libc.so")).exists();
        missing.extend(
            absent(&format!("{name}-linux-gnu-gcc")).then(|| format!("gcc-{name}-linux-gnu")),
        );
        missing.extend(no_libc.then(|| format!("libc6-dev-{debian}-cross")));
    }
    missing.extend(
        LINUX
            .iter()
            .any(|cpu| absent(cpu.emulator))
            .then(|| "qemu-user".into()),
    );
    missing
}

fn install_packages(packages: &[String], remove_conflicts: bool) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let list = packages.join(" ");
    ensure!(
        locate("apt-get").is_some(),
        "install the equivalents of these Debian packages: {list}"
    );
    let is_root = Command::new("id")
        .arg("-u")
        .output()
        .is_ok_and(|id| id.stdout == b"0\n");
    let apt = || {
        let mut apt = Command::new(if is_root { "env" } else { "sudo" });
        apt.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
        apt
    };
    eprintln!("installing {list}");
    succeed(apt().arg("update"))?;
    let install = ["install", "-y", "--no-install-recommends"];
    let plan = apt()
        .args(install)
        .arg("--simulate")
        .args(packages)
        .output()?;
    let plan = String::from_utf8_lossy(&plan.stdout);
    let conflicts: Vec<_> = (plan.lines())
        .filter_map(|line| line.strip_prefix("Remv ")?.split(' ').next())
        .collect();
    if !conflicts.is_empty() {
        let conflicts = conflicts.join(" ");
        ensure!(
            remove_conflicts,
            "that would remove {conflicts}: allow it with --remove-conflicts"
        );
        eprintln!("removing {conflicts}");
    }
    succeed(apt().args(install).args(packages))
}

/// Sees that the toolchain has `lib/rustlib/FOLDER`: through rustup, or else from conda-forge.
fn add_component(cache: &Cache, folder: &str, package: &str, rustup: [&str; 3]) -> Result<()> {
    let inside = Path::new("lib/rustlib").join(folder);
    let present = || anyhow::Ok(cache.sysroot()?.join(&inside).exists());
    if present()? {
        return Ok(());
    }
    eprintln!("installing {package}");
    if succeed(Command::new("rustup").args(rustup).stderr(Stdio::null())).is_ok() && present()? {
        return Ok(());
    }
    let download = tempfile::tempdir_in(&cache.folder)?;
    let prefix = download.path().join("prefix");
    let mut micromamba = Command::new("micromamba");
    micromamba
        .args(["create", "-qy", "--no-deps", "-c", "conda-forge", "-p"])
        .arg(&prefix);
    succeed(micromamba.arg(format!("{package}={}", rust_version()?))).with_context(|| {
        format!(
            "neither `rustup {}` nor micromamba could fetch it",
            rustup.join(" ")
        )
    })?;
    let private = cache.private_sysroot()?;
    if !private.exists() {
        // Renamed only when whole, so that an interrupted copy is not taken for a toolchain.
        let copy = download.path().join("toolchain");
        link_tree(&cache.sysroot()?, &copy)?;
        fs::rename(copy, &private)?;
    }
    Ok(fs::rename(prefix.join(&inside), private.join(&inside))?)
}

fn link_tree(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if !from.is_dir() {
            fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
        } else if entry.file_name() != "doc" {
            link_tree(&from, &to)?;
        }
    }
    Ok(())
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
