//! What one run printed.

use rubblestep_conformance::{Record, Shell, Step};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub seed: u64,
    pub file_bytes: u64,
    pub counter: String,
}

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub header: Option<Header>,
    pub steps: Vec<(String, Step)>,
    /// The snapshot that it handed over.
    pub snapshot: Vec<u8>,
    pub stack: Option<u32>,
    /// The hash of the whole run, or why it stopped.
    pub end: Option<Result<u64, String>>,
}

impl Transcript {
    /// Whether it had no room for the recording or the game that it was given.
    pub fn lacked_memory(&self) -> bool {
        self.steps.is_empty()
            && matches!(&self.end, Some(Err(reason)) if reason.ends_with(Record::TOO_LITTLE_MEMORY))
    }

    pub fn hash(&self) -> Option<u64> {
        self.end.clone()?.ok()
    }
}

impl Shell for Transcript {
    fn print(&mut self, record: &Record<'_>) {
        match *record {
            // A board that was reset starts afresh.
            Record::Begin {
                seed,
                file_bytes,
                counter,
            } => {
                let header = Some(Header {
                    seed,
                    file_bytes,
                    counter: counter.into(),
                });
                *self = Self {
                    header,
                    ..Self::default()
                };
            }
            Record::Step(scene, step) => self.steps.push((scene.into(), step)),
            Record::Bytes(len, words) => self.snapshot.extend(
                words
                    .into_iter()
                    .flat_map(u64::to_le_bytes)
                    .take(len.into()),
            ),
            Record::Stack { bytes } => self.stack = Some(bytes),
            Record::End { hash } => self.end = Some(Ok(hash)),
            Record::Failed { place, reason } => self.end = Some(Err(format!("{place}: {reason}"))),
            Record::Panicked { file, line } => {
                self.end = Some(Err(format!("panicked at {file}:{line}")))
            }
            _ => self.end = Some(Err(format!("the rig does not know the record `{record}`"))),
        }
    }
}
