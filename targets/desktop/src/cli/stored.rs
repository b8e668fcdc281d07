//! What `rubblestep info` says of a snapshot or recording.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use rubblestep::{World, script};
use rubblestep_desktop::Stored;
use serde::Serialize;

use crate::terminal;

#[derive(Serialize)]
pub struct StoredInfo {
    kind: &'static str,
    format: u16,
    rules: u16,
    bytes: usize,
    /// Where it ends.
    tick: u64,
    /// Those of its last snapshot.
    hash: String,
    state_hash: String,
    needs: BTreeMap<&'static str, u32>,
    /// For a world with just those limits, and for a kernel alone.
    memory: usize,
    kernel_memory: usize,
    names: Vec<String>,
    #[serde(flatten)]
    recording: Option<RecordingInfo>,
}

#[derive(Serialize)]
struct RecordingInfo {
    first_tick: u64,
    snapshots: u64,
    cut_short: bool,
    game: String,
    memory_to_verify: usize,
}

pub fn describe(bytes: &impl AsRef<[u8]>) -> Result<StoredInfo> {
    let stored = Stored::open(bytes)?;
    let (header, summary) = (stored.header(), *stored.snapshot_near(u64::MAX)?.summary());
    let (kind, needs, recording) = match &stored {
        Stored::Snapshot(..) => ("snapshot", summary.needs, None),
        Stored::Recording(it) => {
            let info = RecordingInfo {
                first_tick: it.ticks().start,
                snapshots: it.snapshots(),
                cut_short: it.is_cut_short(),
                game: format!("{:016x}", it.game()),
                memory_to_verify: script::memory_to_verify(it),
            };
            ("recording", *it.peak(), Some(info))
        }
    };
    Ok(StoredInfo {
        kind,
        format: header.format,
        rules: header.rules,
        bytes: bytes.as_ref().len(),
        tick: *stored.moments().end(),
        hash: format!("{:016x}", summary.hash),
        state_hash: format!("{:016x}", summary.state_hash),
        needs: needs
            .named()
            .into_iter()
            .filter(|&(_, count)| count != 0)
            .collect(),
        memory: World::bytes(&needs),
        kernel_memory: needs.bytes(),
        names: stored.names()?,
        recording,
    })
}

impl fmt::Display for StoredInfo {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kind,
            format,
            rules,
            bytes,
            tick,
            hash,
            state_hash,
            memory,
            kernel_memory,
            ..
        } = self;
        writeln!(
            out,
            "format     {kind} of {bytes} bytes; format {format}, rules {rules}"
        )?;
        match &self.recording {
            None => writeln!(out, "tick       {tick}")?,
            Some(RecordingInfo {
                first_tick,
                snapshots,
                cut_short,
                game,
                memory_to_verify,
            }) => {
                let cut = if *cut_short { "; cut short" } else { "" };
                writeln!(
                    out,
                    "ticks      {first_tick} to {tick}, with {snapshots} snapshot(s){cut}"
                )?;
                writeln!(
                    out,
                    "game       {game}; verifying takes {memory_to_verify} bytes of memory"
                )?;
            }
        }
        writeln!(
            out,
            "hashes     {hash} of the structure, {state_hash} of everything"
        )?;
        let needs: Vec<String> = self
            .needs
            .iter()
            .map(|(name, count)| format!("{name} {count}"))
            .collect();
        writeln!(out, "needs      {}", needs.join(", "))?;
        write!(
            out,
            "memory     {memory} bytes for a world with those limits, {kernel_memory} for a kernel alone"
        )?;
        self.names
            .iter()
            .try_for_each(|name| write!(out, "\nobject     {}", terminal::printable(name)))
    }
}
