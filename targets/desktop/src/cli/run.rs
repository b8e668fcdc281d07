//! `rubblestep run`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rubblestep::Snapshot;
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::{Level, Modding, Report, Run, Tape, Threads, limits};

use crate::files::{self, Output, named};
use crate::input::Input;
use crate::modding::{self, ModOptions};
use crate::outputs::{Outputs, Wanted};
use crate::{FOUND_A_DIFFERENCE, terminal};

const CANNOT_RECORD: &str = "cannot write the recording";

#[derive(clap::Args)]
pub struct Options {
    /// A scenario (TOML) or a MagicaVoxel file
    file: PathBuf,
    /// Stop when this many ticks have been played in all, whatever the scenario says
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(limits::TICKS)))]
    ticks: Option<u32>,
    /// Seed the barrage, or replace the scenario's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Go on from a snapshot, with the scenario's later events
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Write a recording as it runs
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    mods: ModOptions,
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    speed: Speed,
}

#[derive(clap::Args)]
pub struct Speed {
    /// Share ticks out among this many threads, 1 to 8; by default one for each core
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=Threads::MOST as i64))]
    threads: Option<u8>,
    /// Tell how long the median and the worst tick took
    #[arg(long)]
    times: bool,
}

pub fn main(options: &Options) -> Result<ExitCode> {
    let Input {
        scenario,
        level,
        mut paths,
    } = Input::read(&options.file, options.seed)?;
    let modding = match options.resume {
        Some(_) => options.mods.read_to_resume()?,
        None => options.mods.read()?,
    };
    paths.extend(options.mods.module.clone());
    let record = options
        .record
        .as_deref()
        .map(|path| Output::new(path, &[&paths[..], options.resume.as_slice()].concat()))
        .transpose()?;
    let mut outputs = Outputs::new(&options.wanted, &paths, record.as_ref())?;
    let ticks = options.ticks.unwrap_or(scenario.ticks).into();
    let mut run = match &options.resume {
        Some(path) => resume(&scenario, &level, modding, path, ticks)?,
        None => Run::modded(&scenario, &level, modding).with_context(named(&options.file))?,
    };
    give_notes(&scenario, &run);
    options.mods.check_ticks(run.session.world().tick()..ticks);
    play(
        &mut run,
        (ticks, &options.speed),
        &mut outputs,
        record.as_ref(),
    )
    .with_context(named(&options.file))?;
    outputs.finish(&mut run.session, level.palette())?;
    conclude(&run.session.report(), options.json)
}

fn resume<'a>(
    scenario: &'a Scenario,
    level: &'a Level,
    modding: Modding,
    path: &Path,
    ticks: u64,
) -> Result<Run<'a>> {
    let bytes = files::read(path, limits::STORED_BYTES)?;
    let resume = || {
        let run = Run::resume(scenario, level, &Snapshot::open(&bytes)?, modding)?;
        let tick = run.session.world().tick();
        ensure!(
            tick <= ticks,
            "it is at tick {tick}, and the run is to stop at {ticks}: raise --ticks"
        );
        Ok(run)
    };
    resume().with_context(named(path))
}

/// Points out what is allowed, but is unlikely to do what was meant.
fn give_notes(scenario: &Scenario, run: &Run<'_>) {
    if run.session.world().totals().bodies == 0 {
        terminal::tell("note", "the world is empty: the file gives it no voxels");
    }
    if let Some((line, tick)) = scenario.first_late_event() {
        let ticks = scenario.ticks;
        terminal::tell(
            "note",
            &format!("line {line}: tick {tick} is not among the {ticks} ticks, which count from 0"),
        );
    }
}

pub fn play(
    run: &mut Run<'_>,
    (ticks, speed): (u64, &Speed),
    outputs: &mut Outputs<'_>,
    record: Option<&Output>,
) -> Result<()> {
    run.session.threads = Threads::new(speed.threads.map(usize::from))?;
    let mut times = Vec::new();
    let (left, mut bytes) = (ticks - run.session.world().tick(), Vec::new());
    let mut framing = outputs.framing(run.session.shown());
    if let Some(framing) = framing.as_mut().filter(|_| outputs.films()) {
        // A tick that is refused ends the real run too, which says why.
        let mut rehearsal = run.twin()?;
        while rehearsal.session.world().tick() < ticks && rehearsal.step().is_ok() {
            framing.follow(rehearsal.session.shown());
        }
    }
    outputs.start(&mut run.session, framing, left)?;
    let mut tape = match record {
        Some(output) => Some((
            Tape::start(&mut run.session, &mut bytes)?,
            output.begin(&bytes)?,
        )),
        None => None,
    };
    let mut tell = modding::teller();
    run.session.take_notices().iter().for_each(&mut tell);
    for _ in terminal::progress(left).wrap_iter(0..left) {
        let input = run.step()?;
        run.session.take_notices().iter().for_each(&mut tell);
        times.extend(speed.times.then_some(run.session.tick_time));
        outputs.watch(&mut run.session)?;
        if let Some((tape, file)) = &mut tape {
            bytes.clear();
            tape.tick(&mut run.session, &input, &mut bytes)?;
            file.write_all(&bytes).context(CANNOT_RECORD)?;
        }
    }
    if let Some((tape, mut file)) = tape {
        bytes.clear();
        tape.finish(&mut run.session, &mut bytes)?;
        file.write_all(&bytes)
            .and_then(|()| file.sync_all())
            .context(CANNOT_RECORD)?;
    }
    tell_times(&mut times);
    Ok(())
}

fn tell_times(times: &mut [Duration]) {
    times.sort();
    if let Some(worst) = times.last() {
        let [median, worst] = [&times[times.len() / 2], worst].map(|time| time.as_secs_f64() * 1e3);
        terminal::tell(
            "ticks",
            &format!("median {median:.3} ms, worst {worst:.3} ms"),
        );
    }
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
    if report.crowded_ticks > 0 {
        let count = report.crowded_ticks;
        terminal::tell(
            "note",
            &format!(
                "in {count} tick(s) a limit was full, so bodies passed into each other or did not break; raise `bodies` under [limits]"
            ),
        );
    }
    if report.unjudged_ticks > 0 {
        let count = report.unjudged_ticks;
        terminal::tell(
            "note",
            &format!(
                "in {count} tick(s) there was more stress to judge than `stress_bricks` under [limits] allows, so some was left"
            ),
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
