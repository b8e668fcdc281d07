//! A mod in a run or a room: what it is given, and what is reported of it.

use std::fmt;

use rubblestep_mods::{Draw, Module, Notice, limits};
use serde::Serialize;

/// A mod, and the actions that the first player sends it.
#[derive(Clone, Debug, Default)]
pub struct Modding {
    /// With none, a run that is resumed keeps its own.
    pub module: Option<Module>,
    /// Each with its tick, in that order.
    pub actions: Vec<(u64, String)>,
}

/// Tells, among the mod's own lines, that an action of that tick has come to nothing.
pub fn refusal(tick: u64) -> Notice {
    Notice::Printed(format!("an action of tick {tick} was refused"))
}

/// Where a mod stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModReport {
    digest: String,
    /// Calls that ended early.
    failures: u64,
    /// The rows of text on each screen.
    screens: Vec<Vec<String>>,
}

impl ModReport {
    pub fn new(module: &Module, failures: u64, screen: impl Fn(usize) -> Vec<Draw>) -> Self {
        Self {
            digest: format!("{:016x}", module.digest()),
            failures,
            screens: (0..limits::SCREENS)
                .map(|it| Draw::rows(&screen(it)))
                .collect(),
        }
    }
}

impl fmt::Display for ModReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "mod       {}; {} call(s) failed",
            self.digest, self.failures
        )?;
        for (number, rows) in self.screens.iter().enumerate() {
            for row in rows {
                writeln!(out, "screen {number}  {}", crate::printable(row))?;
            }
        }
        Ok(())
    }
}
