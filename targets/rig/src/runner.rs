//! Taking each target through its build, its run and its checks.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::cache::{Cache, Lane};
use crate::capture::{self, Lines};
use crate::host::Work;
use crate::judge::{self, Failure};
use crate::report::{Report, Row};
use crate::target::Target;
use crate::{firmware, read};

/// The caller must have claimed the cache.
pub fn run(cache: &Cache, targets: &[Target], work: &Work) -> Result<Report> {
    // A file that is too large or cannot be played is the user's error, not a failure of each target.
    work.encode()?;
    let host_hash = work.run_on_host()?.hash();
    let rows = each_target(targets, |target, job, row| {
        run_target(cache, target, &work.only(target.scene.as_deref()), job, row)
    })?;
    Ok(Report {
        seed: Some(work.seed),
        host_hash,
        rows,
    })
}

pub fn build(cache: &Cache, targets: &[Target]) -> Result<Vec<Row>> {
    let _claim = cache.claim()?;
    each_target(targets, |target, job, _| {
        Ok(build_target(cache, target, job)?)
    })
}

/// Works through the lanes side by side, and gives the rows in the order of `targets`.
fn each_target(
    targets: &[Target],
    work: impl Fn(&Target, &Path, &mut Row) -> Result<(), Failure> + Sync,
) -> Result<Vec<Row>> {
    let scratch = tempfile::tempdir()?;
    let mut rows: Vec<_> = targets
        .iter()
        .map(|target| Row::new(&target.name))
        .collect();
    let (hosted, bare): (Vec<_>, Vec<_>) = targets
        .iter()
        .zip(&mut rows)
        .enumerate()
        .partition(|(_, (target, _))| target.lane == Lane::Hosted);
    std::thread::scope(|scope| {
        for lane in [hosted, bare] {
            scope.spawn(|| {
                for (index, (target, row)) in lane {
                    let start = Instant::now();
                    row.single_scene = target.scene.is_some();
                    row.failure =
                        work(target, &scratch.path().join(format!("job-{index}")), row).err();
                    eprintln!(
                        "{}: {} in {} s",
                        target.name,
                        row.verdict(),
                        start.elapsed().as_secs()
                    );
                }
            });
        }
    });
    Ok(rows)
}

pub fn build_target(cache: &Cache, target: &Target, job: &Path) -> Result<()> {
    for line in &target.build {
        let output = target.command(line, cache, job)?.output();
        let output = output.with_context(|| format!("cannot start `{line}`"))?;
        let quoted = capture::quote(&[output.stdout, output.stderr].concat());
        ensure!(output.status.success(), "`{line}` failed{quoted}");
    }
    if let Some(program) = target.program_path() {
        ensure!(
            program.exists(),
            "the build did not make {}",
            program.display()
        );
    }
    Ok(())
}

fn run_target(
    cache: &Cache,
    target: &Target,
    work: &Work,
    job: &Path,
    row: &mut Row,
) -> Result<(), Failure> {
    let host = work.run_on_host()?;
    std::fs::write(job, work.encode()?).context("cannot write the job")?;
    let command = target.runner(cache, job)?;
    build_target(cache, target, job)?;
    let elf = match target.program_path() {
        Some(path) if target.defmt || target.firmware => read(&path)?,
        _ => Vec::new(),
    };
    row.footprint = target
        .firmware
        .then(|| firmware::inspect(&elf))
        .transpose()?;
    let table = target
        .defmt
        .then(|| capture::defmt_table(&elf))
        .transpose()?;
    row.transcript = capture::capture(
        command,
        Lines::new(table.as_ref()),
        host.steps.len(),
        target.patience(),
    )?;
    if row.transcript.lacked_memory() {
        return Ok(());
    }
    judge::compare(&host, &row.transcript)?;
    Ok(check_budgets(target, row)?)
}

pub fn check_budgets(target: &Target, row: &Row) -> Result<()> {
    let budgets = [
        ("flash", target.max_flash, row.flash()),
        ("RAM", target.max_ram, row.ram()),
        ("stack", target.max_stack, row.stack()),
    ];
    for (what, limit, used) in budgets {
        let Some(limit) = limit else { continue };
        let used = used
            .with_context(|| format!("it has a limit on {what}, but does not report its stack"))?;
        ensure!(
            used <= limit,
            "it uses {used} bytes of {what}, and may use {limit}"
        );
    }
    Ok(())
}
