//! Comparing a target's run with the host's.

use rubblestep_conformance::{MEMORY_BYTES, Step, resume};
use serde::Serialize;

use crate::transcript::Transcript;

/// Why a target did not pass.
#[derive(Debug, Serialize)]
pub struct Failure {
    pub error: String,
    /// With `step`, the first place where the target does not have the host's hashes.
    pub scene: Option<String>,
    pub step: Option<u32>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::new(format!("{error:#}"))
    }
}

impl Failure {
    fn new(error: impl Into<String>) -> Self {
        Self {
            error: error.into(),
            scene: None,
            step: None,
        }
    }

    fn at((scene, step): &(String, Step), what: &str) -> Self {
        let error = match scene.as_str() {
            "recording" => format!("tick {} of the recording: {what}", step.index),
            _ => format!("scene {scene}, step {}: {what}", step.index),
        };
        Self {
            error,
            scene: Some(scene.clone()),
            step: Some(step.index),
        }
    }
}

pub fn compare(host: &Transcript, target: &Transcript) -> Result<(), Failure> {
    let stopped = match &target.end {
        Some(Err(reason)) => reason,
        _ => "the output ends here",
    };
    let (Some(wanted), Some(header)) = (&host.header, &target.header) else {
        return Err(Failure::new(format!("it never began: {stopped}")));
    };
    if (header.seed, header.file_bytes) != (wanted.seed, wanted.file_bytes) {
        return Err(Failure::new(format!(
            "it ran seed {} with a file of {} bytes, not seed {} with one of {}",
            header.seed, header.file_bytes, wanted.seed, wanted.file_bytes
        )));
    }
    let agreed = target.hash() == host.hash();
    for (position, wanted) in host.steps.iter().enumerate() {
        let got = target.steps.get(position);
        match got.map_or(Some("the line is missing"), |got| difference(wanted, got)) {
            None => {}
            Some(what) if agreed => {
                let hint = format!(
                    "{what}, yet the last hash agrees, so the output was damaged on its way"
                );
                return Err(Failure::at(wanted, &hint));
            }
            Some(_) if got.is_none() => return Err(Failure::at(wanted, stopped)),
            Some(what) => return Err(Failure::at(wanted, what)),
        }
    }
    match (target.steps.get(host.steps.len()), target.hash()) {
        (Some(extra), _) => Err(Failure::at(extra, "the host has no such step")),
        (None, None) => Err(Failure::new(format!("after the last step: {stopped}"))),
        _ if !agreed => Err(Failure::new(
            "every step agrees, but the last hash does not",
        )),
        _ => check_snapshot(host, target),
    }
}

/// The target's snapshot must go on, here, to where the host's own does.
fn check_snapshot(host: &Transcript, target: &Transcript) -> Result<(), Failure> {
    if host.snapshot.is_empty() {
        return Ok(());
    }
    let [wanted, got] = [host, target].map(|run| resume(&run.snapshot, &mut vec![0; MEMORY_BYTES]));
    match got {
        Ok(_) if got == wanted => Ok(()),
        Ok(_) => Err(Failure::new("its snapshot has another future on the host")),
        Err(reason) => Err(Failure::new(format!("on the host, {reason}"))),
    }
}

fn difference(
    (scene, wanted): &(String, Step),
    (other, got): &(String, Step),
) -> Option<&'static str> {
    if (scene, wanted.index) != (other, got.index) {
        Some("the line is missing")
    } else if wanted.results != got.results {
        Some("the results differ")
    } else if wanted.encoded != got.encoded {
        Some("the encoded bytes differ")
    } else {
        None
    }
}
