//! What the command says to a person.

use std::io::{self, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
pub use rubblestep_desktop::printable;
use rubblestep_desktop::steers_terminal;
use serde::Serialize;

/// A message that quotes a very long name keeps this much of each end.
const KEPT_BYTES: usize = 600;

/// One line of JSON. It escapes more than the format demands, as it may reach a terminal too.
pub fn json(value: &impl Serialize) -> Result<String> {
    let mut line = String::new();
    for c in serde_json::to_string(value)?.chars() {
        if steers_terminal(c) {
            line += &format!("\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
    }
    Ok(line)
}

/// Prints lines on standard output. A reader that stops early, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Prints one line on standard error.
pub fn tell(label: &str, text: &str) {
    let (head, tail) = (
        text.floor_char_boundary(KEPT_BYTES),
        text.len().saturating_sub(KEPT_BYTES),
    );
    let tail = text.ceil_char_boundary(tail).max(head);
    let gap = if tail > head { " … " } else { "" };
    let [head, tail] = [&text[..head], &text[tail..]].map(printable);
    // There is nowhere left to report a failure of this.
    writeln!(io::stderr(), "{label}: {head}{gap}{tail}").ok();
}

/// A bar on standard error that shows only on a terminal, and clears itself.
pub fn progress(ticks: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} tick {pos} of {len}");
    ProgressBar::new(ticks).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
