//! `rubblestep run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::{Report, Run, limits};

use crate::files::{Output, named};
use crate::input::Input;
use crate::pictures::Pictures;
use crate::{FOUND_A_DIFFERENCE, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// A scenario (TOML) or a MagicaVoxel file
    file: PathBuf,
    /// Stop after this many ticks, whatever the scenario says
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(limits::TICKS)))]
    ticks: Option<u32>,
    /// Seed the barrage, or replace the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Draw the last tick
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Write the last tick as a MagicaVoxel file
    #[arg(long, value_name = "FILE.vox")]
    export: Option<PathBuf>,
    #[command(flatten)]
    pictures: Pictures,
}

pub fn main(options: &Options) -> Result<ExitCode> {
    let Input {
        scenario,
        level,
        paths,
    } = Input::read(&options.file, options.seed)?;
    let output = |path: &Option<PathBuf>| {
        path.as_ref()
            .map(|path| Output::new(path, &paths))
            .transpose()
    };
    let (png, export) = (output(&options.png)?, output(&options.export)?);
    ensure!(
        png.is_none() || png != export,
        "--png and --export name the same file"
    );

    let mut run = Run::new(&scenario, &level).with_context(named(&options.file))?;
    give_notes(&scenario, &run);
    let png = png.map(|output| (output, options.pictures.camera(run.session.world())));
    play(&mut run, options.ticks.unwrap_or(scenario.ticks)).with_context(named(&options.file))?;

    if let Some((output, camera)) = png {
        output.write(&options.pictures.png(run.session.world(), &camera)?)?;
    }
    if let Some(output) = export {
        output.write(&run.session.export(level.palette()))?;
    }
    conclude(&run.session.report(), options.json)
}

/// Points out what is allowed, but is unlikely to do what was meant.
fn give_notes(scenario: &Scenario, run: &Run<'_>) {
    if run.session.world().totals().bodies == 0 {
        terminal::tell("note", "the world is empty: the file gives it no voxels");
    }
    if let Some(late) = scenario
        .events
        .iter()
        .find(|event| event.tick >= scenario.ticks)
    {
        let (line, tick, ticks) = (late.line, late.tick, scenario.ticks);
        terminal::tell(
            "note",
            &format!("line {line}: tick {tick} is not among the {ticks} ticks, which count from 0"),
        );
    }
}

pub fn play(run: &mut Run<'_>, ticks: u32) -> Result<()> {
    terminal::progress(ticks)
        .wrap_iter(0..ticks)
        .try_for_each(|_| run.step().map(drop))
}

/// Prints the report, and fails if the replica has gone its own way.
pub fn conclude(report: &Report, json: bool) -> Result<ExitCode> {
    if report.unfitted > 0 {
        let count = report.unfitted;
        terminal::tell(
            "note",
            &format!("{count} piece(s) turned to dust for want of room under [limits]"),
        );
    }
    terminal::print(&if json {
        terminal::json(report)?
    } else {
        report.to_string()
    })?;
    Ok(if report.hash == report.replica_hash {
        ExitCode::SUCCESS
    } else {
        FOUND_A_DIFFERENCE.into()
    })
}
