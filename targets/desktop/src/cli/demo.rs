//! `rubblestep demo`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::{Level, Run, Scenery};

use crate::files::Output;
use crate::pictures::Pictures;
use crate::run::{conclude, play};
use crate::terminal;

const FILES: [&str; 3] = ["before.png", "after.png", "after.vox"];

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write to, which is made if need be
    #[arg(long, value_name = "DIR", default_value = "rubblestep-demo")]
    out: PathBuf,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pictures: Pictures,
}

pub fn main(
    Options {
        out,
        json,
        pictures,
    }: &Options,
) -> Result<ExitCode> {
    fs::create_dir_all(out).with_context(|| format!("cannot make the folder {}", out.display()))?;
    let paths = FILES.map(|name| out.join(name));
    let outputs = paths
        .iter()
        .map(|path| Output::new(path, &[]))
        .collect::<Result<Vec<_>>>()?;

    let scenario = Scenario::parse(include_bytes!("demo.toml"))?;
    let level = Level::new(&scenario, Scenery::town())?;
    let mut run = Run::new(&scenario, &level)?;
    let camera = pictures.camera(run.session.world());
    let before = pictures.png(run.session.world(), &camera)?;
    play(&mut run, scenario.ticks)?;

    let contents = [
        before,
        pictures.png(run.session.world(), &camera)?,
        run.session.export(level.palette()),
    ];
    outputs
        .iter()
        .zip(contents)
        .try_for_each(|(output, bytes)| output.write(&bytes))?;
    let status = conclude(&run.session.report(), *json)?;
    for path in paths.map(|path| path.display().to_string()) {
        if *json {
            terminal::tell("wrote", &path);
        } else {
            terminal::print(&format!("wrote     {}", terminal::printable(&path)))?;
        }
    }
    Ok(status)
}
