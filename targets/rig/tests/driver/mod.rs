//! Runs the rig as a user does.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

pub struct Answer {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
    pub json: Value,
}

pub fn rig(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rubblestep-rig"));
    command.current_dir(folder);
    command
}

pub fn ask(mut rig: Command, arguments: &str) -> Answer {
    let output = rig.args(arguments.split(' ')).output().unwrap();
    Answer {
        status: output.status.code().unwrap(),
        json: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    }
}

impl Answer {
    #[track_caller]
    pub fn expect(&self, status: i32, words: &str) -> &Self {
        assert!(
            self.status == status && self.text.contains(words),
            "status {}:\n{}",
            self.status,
            self.text
        );
        self
    }
}
