//! The folder outside the checkout that keeps the toolchain and the builds between runs.

use std::env;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub struct Cache {
    pub folder: PathBuf,
    pub checkout: PathBuf,
}

impl Cache {
    pub fn locate() -> Result<Self> {
        let variable = |name| {
            env::var_os(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let all_caches =
            variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let folder = variable("RUBBLESTEP_CACHE")
            .or_else(|| Some(all_caches?.join("rubblestep")))
            .context("there is no home folder: set RUBBLESTEP_CACHE")?;
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
        let checkout = checkout
            .context("the rig lies two folders deep in its checkout")?
            .into();
        Ok(Self {
            folder: path::absolute(folder)?,
            checkout,
        })
    }

    pub fn shells(&self) -> PathBuf {
        self.checkout.join("targets/shells")
    }

    /// The folder for cargo's output in one lane of builds.
    pub fn lane(&self, lane: Lane) -> PathBuf {
        self.folder.join(match lane {
            Lane::Hosted => "hosted",
            Lane::Bare => "bare",
        })
    }

    /// Keeps other rigs out until the file is dropped, and clears what another checkout built:
    /// cargo goes by modification times, so it could take that for this checkout's work.
    pub fn claim(&self) -> Result<File> {
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        let lock = File::create(self.folder.join("lock"))?;
        if lock.try_lock().is_err() {
            eprintln!(
                "waiting for another rig to finish with {}",
                self.folder.display()
            );
            lock.lock()?;
        }
        let stamp = self.folder.join("checkout");
        let checkout = self.checkout.as_os_str().as_encoded_bytes();
        if !fs::read(&stamp).is_ok_and(|last| last == checkout) {
            for lane in [Lane::Hosted, Lane::Bare] {
                remove_own_builds(&self.lane(lane))?;
            }
            fs::write(stamp, checkout)?;
        }
        Ok(lock)
    }

    /// Where `setup` puts a copy of the toolchain if rustup cannot add to the real one.
    pub fn private_sysroot(&self) -> Result<PathBuf> {
        Ok(self.folder.join(format!("toolchain-{}", rust_version()?)))
    }

    pub fn sysroot(&self) -> Result<PathBuf> {
        let private = self.private_sysroot()?;
        if private.exists() {
            return Ok(private);
        }
        Ok(ask_rustc("--print=sysroot")?.into())
    }

    /// A cargo that takes `-Zbuild-std`.
    pub fn cross_cargo(&self) -> Result<Command> {
        let sysroot = self.sysroot()?;
        let tools = sysroot.join("bin");
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([tools.clone()].into_iter().chain(env::split_paths(&path)))?;
        let mut cargo = Command::new(tools.join("cargo"));
        cargo
            .env("PATH", path)
            .env("RUSTC_BOOTSTRAP", "1")
            .env_remove("CARGO");
        // rustc takes its sysroot from where it finds its libraries, and rustup points at its own.
        cargo.env("LD_LIBRARY_PATH", sysroot.join("lib"));
        Ok(cargo)
    }
}

/// Builds in different lanes run side by side, since each has its own folder for cargo to lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lane {
    #[default]
    Hosted,
    Bare,
}

/// Leaves `core` and the other dependencies, which are most of the cost of a first build.
fn remove_own_builds(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let own = entry.file_name().to_string_lossy().contains("rubblestep");
        match (own, entry.file_type()?.is_dir()) {
            (true, true) => fs::remove_dir_all(entry.path())?,
            (true, false) => fs::remove_file(entry.path())?,
            (false, true) => remove_own_builds(&entry.path())?,
            (false, false) => {}
        }
    }
    Ok(())
}

pub fn rust_version() -> Result<String> {
    let answer = ask_rustc("--version")?;
    Ok(answer
        .split(' ')
        .nth(1)
        .context("rustc gave no version")?
        .into())
}

fn ask_rustc(question: &str) -> Result<String> {
    let output = Command::new("rustc")
        .arg(question)
        .output()
        .context("cannot start rustc")?;
    ensure!(output.status.success(), "`rustc {question}` failed");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
