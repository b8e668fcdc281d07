//! Turning a target's output into records.

use std::process::Command;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use defmt_decoder::{DecodeError, StreamDecoder, Table};
use rubblestep_conformance::{Record, Shell};

use crate::process::Process;
use crate::transcript::Transcript;

/// No record is longer, so only the end of a longer line is kept.
const LONGEST_LINE: usize = 4096;
/// How many lines of other output an error quotes.
const QUOTED_LINES: usize = 12;

pub fn defmt_table(elf: &[u8]) -> Result<Table> {
    Table::parse(elf)?.context("the program holds no defmt table")
}

/// Cuts a stream of text, or of defmt frames, into lines.
pub enum Lines<'a> {
    Text(Vec<u8>),
    Defmt(Box<dyn StreamDecoder + Send + Sync + 'a>, &'a Table),
}

impl<'a> Lines<'a> {
    pub fn new(table: Option<&'a Table>) -> Self {
        table.map_or(Self::Text(Vec::new()), |table| {
            Self::Defmt(table.new_stream_decoder(), table)
        })
    }

    /// Gives the lines that `bytes` complete.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        match self {
            Self::Text(line) => {
                for &byte in bytes {
                    if matches!(byte, b'\n' | b'\r') {
                        lines.push(String::from_utf8_lossy(&std::mem::take(line)).into());
                    } else if byte != 0 {
                        line.push(byte);
                    }
                    if line.len() > 2 * LONGEST_LINE {
                        line.drain(..LONGEST_LINE);
                    }
                }
            }
            Self::Defmt(decoder, table) => {
                decoder.received(bytes);
                loop {
                    match decoder.decode() {
                        Ok(frame) => lines.push(frame.display_message().to_string()),
                        Err(DecodeError::Malformed) if table.encoding().can_recover() => {}
                        Err(_) => break,
                    }
                }
            }
        }
        lines
    }
}

/// Runs `command` until it prints a last record or more than `steps` steps, exits, or goes for
/// `patience` without making a step.
pub fn capture(
    command: Command,
    mut lines: Lines<'_>,
    steps: usize,
    patience: Duration,
) -> Result<Transcript> {
    let process = Process::start(command)?;
    let mut transcript = Transcript::default();
    let (mut deadline, mut furthest) = (Instant::now() + patience, 0);
    while transcript.end.is_none() && transcript.steps.len() <= steps {
        let left = deadline.checked_duration_since(Instant::now());
        match left.map_or(Err(RecvTimeoutError::Timeout), |left| process.output(left)) {
            Ok(chunk) => take_records(&lines.feed(&chunk), &mut transcript),
            Err(cause) => {
                let cause = match cause {
                    RecvTimeoutError::Timeout => format!("no step for {} s", patience.as_secs()),
                    RecvTimeoutError::Disconnected => "the output ended".into(),
                };
                transcript.end = Some(Err(cause + &process.errors()));
            }
        }
        // Only a new furthest step counts, so a board that keeps resetting runs out of time.
        if transcript.steps.len() > furthest {
            (deadline, furthest) = (Instant::now() + patience, transcript.steps.len());
        }
    }
    Ok(transcript)
}

fn take_records(lines: &[String], transcript: &mut Transcript) {
    for record in lines.iter().filter_map(|line| Record::parse(line)) {
        // A serial port may still hold the tail of an earlier run.
        let stale =
            transcript.header.is_none() && matches!(record, Record::Step(..) | Record::End { .. });
        if transcript.end.is_none() && !stale {
            transcript.print(&record);
        }
    }
}

/// The end of a command's output, indented to follow an error message.
pub fn quote(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<_> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let first_error = lines
        .iter()
        .position(|line| line.starts_with("error") || line.starts_with("qemu: fatal"));
    let start = first_error.unwrap_or(lines.len().saturating_sub(QUOTED_LINES));
    lines[start..]
        .iter()
        .take(QUOTED_LINES)
        .flat_map(|line| ["\n    ", line])
        .collect()
}
