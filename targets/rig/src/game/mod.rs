//! `--game`: a crate from outside the checkout, in place of the scenes.

mod package;
mod shells;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::package::Package;
use crate::cache::Cache;
use crate::capture::{Lines, capture};
use crate::host::Work;
use crate::target::Target;
use crate::transcript::Transcript;
use crate::{builtin, runner};

/// Has the built-in ones among `targets` build the game at `path`, and gives the host's run of it.
pub fn prepare(
    path: &Path,
    cache: &Cache,
    targets: &mut [Target],
    work: &Work,
) -> Result<Transcript> {
    let folder = shells::copy_for(&Package::read(path, cache)?, cache)?;
    let mut host = builtin::host(cache);
    for target in targets.iter_mut().chain([&mut host]) {
        if target.folder == cache.shells() {
            target.folder.clone_from(&folder);
            let module = target
                .program
                .as_mut()
                .filter(|it| it.extension().is_some_and(|it| it == "wasm"));
            if let Some(module) = module {
                module.set_file_name(format!("{}.wasm", shells::MODULE));
            }
        }
    }
    run_on_host(&host, cache, work)
}

/// Leaves out the boards, and has the others build `alloc` too.
pub fn keep_those_with_a_heap(targets: &mut Vec<Target>) {
    targets.retain(|target| !target.firmware);
    for line in targets.iter_mut().flat_map(|target| &mut target.build) {
        *line = line.replace("-Zbuild-std=core", "-Zbuild-std=core,alloc");
    }
}

/// The rig cannot link the game, so the host runs it in a shell, as the targets do.
fn run_on_host(host: &Target, cache: &Cache, work: &Work) -> Result<Transcript> {
    let job = tempfile::NamedTempFile::new()?;
    std::fs::write(&job, work.encode()?).context("cannot write the job")?;
    runner::build_target(cache, host, job.path())
        .context("it must build as a no_std library that needs no allocator")?;
    let transcript = capture(
        host.runner(cache, job.path())?,
        Lines::new(None),
        usize::MAX,
        host.patience(),
    )?;
    if let Some(Err(reason)) = &transcript.end {
        bail!("on the host, step {}: {reason}", transcript.steps.len());
    }
    ensure!(!transcript.steps.is_empty(), "it plays no tick");
    Ok(transcript)
}
