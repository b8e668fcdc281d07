//! The user's crate, as cargo describes it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::cache::Cache;
use crate::capture::quote;

/// The crates that a game and the shells must share, and their folders in the checkout.
pub const SHARED: [(&str, &str); 4] = [
    ("rubblestep", "sim"),
    ("rubblestep-conformance", "targets/conformance"),
    ("rubblestep-core", "core"),
    ("rubblestep-hal", "hal"),
];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    manifest_path: PathBuf,
    targets: Vec<Product>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Product {
    kind: Vec<String>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    source: Option<String>,
    path: Option<PathBuf>,
}

impl Package {
    /// `path` is its folder or its manifest.
    pub fn read(path: &Path, cache: &Cache) -> Result<Self> {
        let manifest = if path.is_dir() {
            &path.join("Cargo.toml")
        } else {
            path
        };
        let manifest = manifest
            .canonicalize()
            .with_context(|| format!("cannot read {}", manifest.display()))?;
        let output = cache
            .cross_cargo()?
            .args(["metadata", "--no-deps", "--format-version=1"])
            .arg("--manifest-path")
            .arg(&manifest)
            .output()
            .context("cannot start cargo")?;
        ensure!(
            output.status.success(),
            "cargo cannot read it{}",
            quote(&output.stderr)
        );
        let mut packages = serde_json::from_slice::<Metadata>(&output.stdout)?
            .packages
            .into_iter();
        let package = packages
            .find(|package| package.manifest_path == manifest)
            .context("it is a workspace: name the folder of the game's own crate")?;
        package.check(&cache.checkout)?;
        Ok(package)
    }

    fn check(&self, checkout: &Path) -> Result<()> {
        let mut kinds = self.targets.iter().flat_map(|product| &product.kind);
        ensure!(
            kinds.any(|kind| kind == "lib" || kind == "rlib"),
            "it has no library, and the game must be in one"
        );
        ensure!(
            self.on("rubblestep-conformance").next().is_some(),
            "it must depend on rubblestep-conformance, and implement its trait `Trial`"
        );
        // Cargo can patch a git URL or a registry, but not a path.
        for (name, folder) in SHARED {
            let ours = checkout.join(folder).canonicalize()?;
            for path in self.on(name).filter_map(|it| it.path.as_ref()) {
                ensure!(
                    path.canonicalize().is_ok_and(|theirs| theirs == ours),
                    "it takes {name} from {}, and this rig from {}: change that path, or run the \
                     rig in that checkout",
                    path.display(),
                    ours.display()
                );
            }
        }
        Ok(())
    }

    fn on(&self, name: &str) -> impl Iterator<Item = &Dependency> {
        self.dependencies.iter().filter(move |it| it.name == name)
    }

    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    /// The git URLs and registries from which it takes shared crates, as `[patch]` names them.
    pub fn remote_sources(&self) -> impl Iterator<Item = &str> {
        let shared = SHARED.iter().flat_map(|(name, _)| self.on(name));
        shared.filter_map(|dependency| {
            let source = dependency.source.as_deref()?;
            let url = ["git+", "registry+"]
                .iter()
                .find_map(|kind| source.strip_prefix(kind));
            url.unwrap_or(source).split(['?', '#']).next()
        })
    }
}
