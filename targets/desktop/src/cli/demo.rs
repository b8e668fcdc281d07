//! `rubblestep demo`.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rubblestep_desktop::picture::{Framing, draw};
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::{Level, Run, Scenery};

use crate::files::Output;
use crate::outputs::{Outputs, Wanted};
use crate::pictures::{PNG_PIXELS, Pictures};
use crate::run::{Speed, conclude, play};
use crate::terminal;

const FILES: [&str; 4] = ["before.png", "demo.gif", "after.png", "after.vox"];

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
    #[command(flatten)]
    speed: Speed,
}

pub fn main(
    Options {
        out,
        json,
        pictures,
        speed,
    }: &Options,
) -> Result<ExitCode> {
    fs::create_dir_all(out).with_context(|| format!("cannot make the folder {}", out.display()))?;
    let pictures = pictures.for_demo();
    let paths = FILES.map(|name| out.join(name));
    let [before, gif, png, export] = paths.clone();
    let wanted = Wanted {
        save: None,
        png: Some(png),
        gif: Some(gif),
        export: Some(export),
        pictures,
    };
    let (before, mut outputs) = (
        Output::new(&before, &[])?,
        Outputs::new(&wanted, &[], None)?,
    );

    let scenario = Scenario::parse(include_bytes!("demo.toml"))?;
    let level = Level::new(&scenario, Scenery::town())?;
    let mut run = Run::new(&scenario, &level)?;
    let camera = pictures.camera(&Framing::new(run.session.shown()), PNG_PIXELS);
    before.write(&draw(&pictures.stage(&mut run.session)?.figures(), &camera).to_png()?)?;
    play(&mut run, (scenario.ticks.into(), speed), &mut outputs, None)?;
    outputs.finish(&mut run.session, level.palette())?;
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
