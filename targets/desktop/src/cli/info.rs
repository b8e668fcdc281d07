//! `rubblestep info`.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rubblestep::Error;
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::vox::Vox;
use rubblestep_desktop::{Cell, Level, Scenery, limits};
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
    /// Voxels that are not joined through faces to the lowest layer, and the parts that they make.
    floating: u64,
    floating_parts: u64,
    /// Voxels that the scene's own weight overloads, unless it is too large to tell.
    overloaded: Option<u64>,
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
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let (file, scenario) = (Vox::read(bytes)?, Scenario::default());
        let scenery = Scenery::from_vox(&file, &scenario)?;
        let volume = scenery.voxels();
        let (voxels, bricks, colours) = (
            volume.count(),
            volume.brick_count(),
            volume.materials().len(),
        );
        let level = Level::new(&scenario, scenery)?;
        let (floating, floating_parts) = level.floating();
        let overloaded = match level.overloaded(&scenario) {
            Err(Error::OutOfMemory(_)) => None,
            counted => counted?,
        };
        Ok(Self {
            kind: "vox",
            version: file.version(),
            models: file.model_count(),
            instances: file.instance_count(),
            size: file.size(),
            voxels,
            bricks,
            colours,
            floating,
            floating_parts,
            overloaded,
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
        write!(
            out,
            "\nfloating   {} voxels, in {} parts",
            self.floating, self.floating_parts
        )?;
        match self.overloaded {
            Some(voxels) => write!(
                out,
                "\noverloaded {voxels} voxels, were it all of the usual soft material"
            )?,
            None => write!(out, "\noverloaded not counted: the scene is too large")?,
        }
        self.names
            .iter()
            .try_for_each(|name| write!(out, "\nobject     {}", terminal::printable(name)))
    }
}
