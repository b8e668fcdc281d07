//! `rubblestep diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rubblestep_desktop::{Finding, Stored, limits};
use serde::Serialize;

use crate::files::{self, named};
use crate::{FOUND_A_DIFFERENCE, terminal};

#[derive(clap::Args)]
pub struct Options {
    /// A snapshot or recording
    first: PathBuf,
    /// Another
    second: PathBuf,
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
    message: String,
}

pub fn main(
    Options {
        first,
        second,
        json,
    }: &Options,
) -> Result<ExitCode> {
    let [ours, theirs] = [first, second].map(|path| files::read(path, limits::STORED_BYTES));
    let (ours, theirs) = (ours?, theirs?);
    let ours = Stored::open(&ours).with_context(named(first))?;
    let theirs = Stored::open(&theirs).with_context(named(second))?;
    let finding = ours
        .compare(&theirs)
        .with_context(|| format!("{} and {}", first.display(), second.display()))?;
    let answer = Answer::new(finding);
    terminal::print(&if *json {
        terminal::json(&answer)?
    } else {
        answer.message
    })?;
    Ok(finding.map_or(ExitCode::SUCCESS, |_| FOUND_A_DIFFERENCE.into()))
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
        Self {
            same: finding.is_none(),
            tick,
            object: difference.map(|it| it.object().to_string()),
            field: difference.map(|it| it.field.name().to_string()),
            message,
        }
    }
}
