//! A copy of the shells' workspace, with a game in place of the scenes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value, toml};

use super::package::{Package, SHARED};
use crate::cache::Cache;

const MEMBERS: [&str; 6] = ["bare", "boards", "gba", "linux", "scenes", "wasm"];

/// Cargo puts no hash in a module's name, so with the shells' own name the copy would overwrite
/// theirs, and cargo would not notice.
pub const MODULE: &str = "rubblestep_game_wasm";

/// The compiler quotes this line if the game lacks `RIG`.
const SCENES: &str = "#![no_std]
//! Written by the rig.
/// The game.
pub const SCENES: &[rubblestep_conformance::Scene] =
    &[game::RIG]; // the game needs `pub const RIG: Scene = Scene::of::<YourGame>();`
";

/// Brings the copy up to date, and gives its folder.
pub fn copy_for(game: &Package, cache: &Cache) -> Result<PathBuf> {
    let (from, to) = (cache.shells(), cache.folder.join("game"));
    for name in MEMBERS.iter().chain(&[".cargo", "Cargo.lock"]) {
        if *name != "scenes" {
            copy(&from.join(name), &to.join(name))?;
        }
    }
    let manifests = [
        ("Cargo.toml", workspace(game, cache)?),
        ("scenes/Cargo.toml", scenes(game, &from)?),
        ("wasm/Cargo.toml", wasm(&from)?),
    ];
    for (name, manifest) in manifests {
        update(&to.join(name), manifest.to_string().as_bytes())?;
    }
    update(&to.join("scenes/src/lib.rs"), SCENES.as_bytes())?;
    Ok(to)
}

fn workspace(game: &Package, cache: &Cache) -> Result<Table> {
    let mut manifest = manifest_in(&cache.shells())?;
    let workspace = &mut manifest["workspace"];
    workspace["members"] = MEMBERS.to_vec().into();
    // The copy shares the shells' target folders, and cargo must not take one for the other.
    workspace["package"]["version"] = "0.0.0-game".into();
    let dependencies = workspace["dependencies"].as_table_mut();
    for (_, dependency) in dependencies.into_iter().flatten() {
        if let Some(Value::String(path)) = dependency.get_mut("path")
            && path.starts_with("..")
        {
            *path = text(&cache.shells().join(&path));
        }
    }
    let ours = Table::from_iter(SHARED.map(|(name, folder)| {
        let path = text(&cache.checkout.join(folder));
        (name.into(), toml! { path = path }.into())
    }));
    let patches = game
        .remote_sources()
        .map(|source| (source.into(), ours.clone().into()));
    manifest.insert("patch".into(), Table::from_iter(patches).into());
    Ok(manifest)
}

fn scenes(game: &Package, shells: &Path) -> Result<Table> {
    let mut manifest = manifest_in(&shells.join("scenes"))?;
    let (package, path) = (game.name.as_str(), text(game.folder()));
    let dependency = toml! {
        package = package
        path = path
    };
    manifest["dependencies"]
        .as_table_mut()
        .context("the shells' scenes have no dependencies")?
        .insert("game".into(), dependency.into());
    Ok(manifest)
}

fn wasm(shells: &Path) -> Result<Table> {
    let mut manifest = manifest_in(&shells.join("wasm"))?;
    manifest["lib"]
        .as_table_mut()
        .context("the shells' module has no [lib]")?
        .insert("name".into(), MODULE.into());
    Ok(manifest)
}

fn manifest_in(folder: &Path) -> Result<Table> {
    Ok(toml::from_slice(&crate::read(&folder.join("Cargo.toml"))?)?)
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into()
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if !from.is_dir() {
        return update(to, &crate::read(from)?);
    }
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}

/// Leaves an equal file alone, so that cargo does not build it again.
fn update(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| fs::write(path, bytes))
        .with_context(|| format!("cannot write {}", path.display()))
}
