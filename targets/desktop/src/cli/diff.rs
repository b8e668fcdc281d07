//! `rubblestep diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use rubblestep::Difference;
use rubblestep::file::{Header, Kind};
use rubblestep::net::{Odd, Report};
use rubblestep_desktop::{Finding, Stored, explain_report, limits};
use serde::Serialize;

use crate::files::{self, named};
use crate::{FOUND_A_DIFFERENCE, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// A snapshot or recording; or, by itself, the report of a desync
    first: PathBuf,
    /// Another snapshot or recording
    second: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Answer {
    same: bool,
    tick: Option<u64>,
    object: Option<String>,
    field: Option<String>,
    /// For a report: whose state a replay does not come to.
    #[serde(skip_serializing_if = "Option::is_none")]
    odd: Option<&'static str>,
    message: String,
}

pub fn main(
    Options {
        first,
        second,
        json,
    }: &Options,
) -> Result<ExitCode> {
    let answer = match second {
        Some(second) => compare(first, second)?,
        None => {
            read_report(&files::read(first, limits::STORED_BYTES)?).with_context(named(first))?
        }
    };
    let status = if answer.same {
        ExitCode::SUCCESS
    } else {
        FOUND_A_DIFFERENCE.into()
    };
    terminal::print(&if *json {
        terminal::json(&answer)?
    } else {
        answer.message
    })?;
    Ok(status)
}

fn compare(first: &Path, second: &Path) -> Result<Answer> {
    let [ours, theirs] = [first, second].map(|path| files::read(path, limits::STORED_BYTES));
    let (ours, theirs) = (ours?, theirs?);
    let ours = Stored::open(&ours).with_context(named(first))?;
    let theirs = Stored::open(&theirs).with_context(named(second))?;
    let finding = ours
        .compare(&theirs)
        .with_context(|| format!("{} and {}", first.display(), second.display()))?;
    Ok(Answer::new(finding))
}

fn read_report(file: &[u8]) -> Result<Answer> {
    ensure!(
        Header::read(&file)?.kind == Kind::Report,
        "give a second file to compare it with"
    );
    let report = Report::open(file)?;
    if let Some(finding) = explain_report(&report)? {
        let odd = match finding.odd {
            Odd::Peer => "peer",
            Odd::Owner => "owner",
            _ => "unknown",
        };
        return Ok(Answer {
            odd: Some(odd),
            ..Answer::of(Some(finding.tick), finding.difference, finding.to_string())
        });
    }
    let difference = match report.ours {
        [] => None,
        ours => Stored::open(&ours)?.difference(&Stored::open(&report.theirs)?, 0)?,
    };
    let (agreed, last) = (report.agreed, report.differs.saturating_sub(1));
    let what = difference.map(|it| format!("{it}; ")).unwrap_or_default();
    let message = format!(
        "in ticks {agreed} to {last}: {what}only its own game can replay it, with `Report::explain`"
    );
    Ok(Answer {
        odd: Some("unknown"),
        ..Answer::of(Some(last), difference, message)
    })
}

impl Answer {
    fn new(finding: Option<Finding>) -> Self {
        let (tick, difference, message) = match finding {
            None => (None, None, "no difference".into()),
            Some(Finding::Before(tick, it)) => (
                Some(tick),
                Some(it),
                format!("at the start of tick {tick}: {it}"),
            ),
            Some(Finding::In(tick, Some(it))) => {
                (Some(tick), Some(it), format!("tick {tick}: {it}"))
            }
            Some(Finding::In(tick, None)) => (
                Some(tick),
                None,
                format!(
                    "tick {tick}: the hashes differ, in state that this build cannot simulate again"
                ),
            ),
            Some(Finding::Ends(tick)) => (
                Some(tick),
                None,
                format!("tick {tick}: one recording has ended; they agree until then"),
            ),
        };
        Self::of(tick, difference, message)
    }

    fn of(tick: Option<u64>, difference: Option<Difference>, message: String) -> Self {
        Self {
            same: tick.is_none(),
            odd: None,
            tick,
            object: difference.map(|it| it.object().to_string()),
            field: difference.map(|it| it.field.name().to_string()),
            message,
        }
    }
}
