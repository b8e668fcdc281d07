//! Judging a log that someone captured from a board.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use rubblestep_conformance::{Record, SCENES, Shell};

use crate::capture::{Lines, defmt_table};
use crate::host::Work;
use crate::judge;
use crate::report::{Report, Row};
use crate::transcript::Transcript;

#[derive(Args)]
pub struct Options {
    /// The captured output. Other lines, timestamps and noise in it are ignored
    log: PathBuf,
    /// The program that wrote the log, if the log is raw defmt frames
    #[arg(long)]
    elf: Option<PathBuf>,
    /// The file that the board played, if `run` was given one
    #[arg(long)]
    file: Option<PathBuf>,
    /// The recording that the board played, if `run` was given one
    #[arg(long, conflicts_with = "file")]
    recording: Option<PathBuf>,
    /// The only scene that the board's program holds
    #[arg(long, value_parser = PossibleValuesParser::new(SCENES.iter().map(|scene| scene.name)))]
    scene: Option<String>,
    /// Print JSON instead of a table
    #[arg(long)]
    pub json: bool,
}

pub fn judge_log(options: &Options) -> Result<Report> {
    let table = options
        .elf
        .as_deref()
        .map(|elf| defmt_table(&crate::read(elf)?))
        .transpose()?;
    let mut log = crate::read(&options.log)?;
    log.push(b'\n');
    let runs = runs_in(&Lines::new(table.as_ref()).feed(&log));
    let mut report = Report::default();
    for (index, run) in runs.iter().enumerate() {
        let suffix = if runs.len() > 1 {
            format!(" #{}", index + 1)
        } else {
            String::new()
        };
        let mut row = Row::new(&format!("{}{suffix}", options.log.display()));
        let host = match &run.header {
            Some(header) => {
                report.seed = Some(header.seed);
                expected(options, header.seed, header.file_bytes)?
            }
            None => Transcript::default(),
        };
        report.host_hash = host.hash();
        row.failure = judge::compare(&host, run).err();
        row.transcript = run.clone();
        report.rows.push(row);
    }
    Ok(report)
}

fn expected(options: &Options, seed: u64, file_bytes: u64) -> Result<Transcript> {
    if let Some(path) = &options.recording {
        return Work::of_recording(seed, path)?.run_on_host();
    }
    let mut work = Work::new(seed, options.file.as_deref())?.only(options.scene.as_deref());
    if file_bytes == 0 && options.file.is_none() {
        work.file.clear();
    }
    ensure!(
        work.file.len() as u64 == file_bytes,
        "the board played a file of {file_bytes} bytes: name it with --file"
    );
    work.run_on_host()
}

/// Every run that came to an end, or else the last one. A run cut short by a reset is left out.
fn runs_in(lines: &[String]) -> Vec<Transcript> {
    let (mut runs, mut run) = (Vec::new(), Transcript::default());
    for record in lines.iter().filter_map(|line| Record::parse(line)) {
        run.print(&record);
        if run.end.is_some() && run.header.is_some() {
            runs.push(std::mem::take(&mut run));
        }
    }
    if runs.is_empty() {
        if run.header.is_none() && !matches!(run.end, Some(Err(_))) {
            run.end = Some(Err("the log has no line with `rubblestep: begin`".into()));
        }
        runs.push(run);
    }
    runs
}
