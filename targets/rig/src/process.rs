//! A target while it runs.

use std::io::Read;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::capture::quote;

/// Ends when dropped: an emulator or a serial reader may never exit by itself.
pub struct Process {
    child: Child,
    chunks: Receiver<Vec<u8>>,
    errors: NamedTempFile,
}

impl Process {
    pub fn start(mut command: Command) -> Result<Self> {
        let errors = NamedTempFile::new()?;
        command.stdout(Stdio::piped()).stderr(errors.reopen()?);
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let chunks = read_in_background(child.stdout.take().context("the pipe is missing")?);
        Ok(Self {
            child,
            chunks,
            errors,
        })
    }

    pub fn take_input(&mut self) -> Option<ChildStdin> {
        self.child.stdin.take()
    }

    /// The next piece of its standard output.
    pub fn output(&self, patience: Duration) -> Result<Vec<u8>, RecvTimeoutError> {
        self.chunks.recv_timeout(patience)
    }

    /// Its standard error so far, to follow an error message.
    pub fn errors(&self) -> String {
        quote(&std::fs::read(&self.errors).unwrap_or_default())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn read_in_background(mut output: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(64);
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            if sender.send(buffer[..count].to_vec()).is_err() {
                return;
            }
        }
        // Completes a last line that has no line end.
        _ = sender.send(b"\n".into());
    });
    receiver
}
