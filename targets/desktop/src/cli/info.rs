//! `rubblestep info`.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rubblestep_desktop::vox::{self, Vox};
use rubblestep_desktop::{Cell, limits};
use serde::Serialize;

use crate::{files, stored, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// A MagicaVoxel file, a snapshot or a recording
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct VoxInfo<'a> {
    kind: &'static str,
    version: u32,
    models: usize,
    instances: usize,
    size: Cell,
    voxels: u64,
    bricks: usize,
    colours: usize,
    names: Vec<Cow<'a, str>>,
}

pub fn main(options: &Options) -> Result<ExitCode> {
    let Options { file, json } = options;
    if files::is_stored(file) {
        let bytes = files::read(file, limits::STORED_BYTES)?;
        show(
            &stored::describe(&bytes).with_context(files::named(file))?,
            *json,
        )
    } else {
        let bytes = files::read(file, limits::VOX_BYTES)?;
        show(
            &VoxInfo::read(&bytes).with_context(files::named(file))?,
            *json,
        )
    }
}

fn show(info: &(impl Serialize + fmt::Display), json: bool) -> Result<ExitCode> {
    terminal::print(&if json {
        terminal::json(info)?
    } else {
        info.to_string()
    })?;
    Ok(ExitCode::SUCCESS)
}

impl<'a> VoxInfo<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, vox::Error> {
        let file = Vox::read(bytes)?;
        let volume = file.volume()?;
        Ok(Self {
            kind: "vox",
            version: file.version(),
            models: file.model_count(),
            instances: file.instance_count(),
            size: file.size(),
            voxels: volume.count(),
            bricks: volume.brick_count(),
            colours: volume.materials().len(),
            names: file.names(),
        })
    }
}

impl fmt::Display for VoxInfo<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            version,
            models,
            instances,
            size: [x, y, z],
            voxels,
            bricks,
            colours,
            ..
        } = self;
        writeln!(out, "format     MagicaVoxel, version {version}")?;
        writeln!(out, "models     {models}\ninstances  {instances} visible")?;
        writeln!(out, "size       {x} × {y} × {z}")?;
        write!(
            out,
            "voxels     {voxels}\nbricks     {bricks}\ncolours    {colours}"
        )?;
        self.names
            .iter()
            .try_for_each(|name| write!(out, "\nobject     {}", terminal::printable(name)))
    }
}
