//! An emulator's standard input and output, as the host's end of a serial cable.

use std::collections::VecDeque;
use std::io::{self, Write as _};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use anyhow::{Context, Result};
use embedded_io::{ErrorType, Read, ReadReady, Write};

use crate::process::Process;

pub struct Port {
    process: Process,
    input: ChildStdin,
    arrived: VecDeque<u8>,
    patience: Duration,
    /// Why nothing more can be read.
    silence: Option<String>,
}

impl Port {
    /// Starts `command`. A read fails if it then says nothing for `patience`.
    pub fn open(mut command: Command, patience: Duration) -> Result<Self> {
        command.stdin(Stdio::piped());
        let mut process = Process::start(command)?;
        Ok(Self {
            input: process.take_input().context("the pipe is missing")?,
            process,
            arrived: VecDeque::new(),
            patience,
            silence: None,
        })
    }

    /// What is known of why the link failed, to follow an error message.
    pub fn last_words(&self) -> String {
        let silence = self.silence.iter().map(|cause| format!(": {cause}"));
        silence.chain([self.process.errors()]).collect()
    }
}

impl ErrorType for Port {
    type Error = io::Error;
}

/// The host has nothing to do but wait, so it reads at once and blocks there.
impl ReadReady for Port {
    fn read_ready(&mut self) -> io::Result<bool> {
        Ok(true)
    }
}

impl Read for Port {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.arrived.is_empty() {
            match self.process.output(self.patience) {
                Ok(chunk) => self.arrived = chunk.into(),
                Err(cause) => {
                    self.silence = Some(match cause {
                        RecvTimeoutError::Timeout => {
                            format!("no byte for {} s", self.patience.as_secs())
                        }
                        RecvTimeoutError::Disconnected => "the output ended".into(),
                    });
                    return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
                }
            }
        }
        io::Read::read(&mut self.arrived, buffer)
    }
}

impl Write for Port {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.input.flush()
    }
}
