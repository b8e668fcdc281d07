//! The guard on instruction counts. Unlike times, they do not depend on how busy the machine is.

use std::fmt::Write;
use std::hint::black_box;
use std::ops::RangeInclusive;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use rubblestep::World;
use rubblestep_speed::grid::Grid;
use rubblestep_speed::{holes, pile, wreck};

const SAVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/counts.txt");
/// Of the saved count. A gain must be saved too, or it could be lost again unseen.
const ALLOWED_PERCENT: RangeInclusive<u64> = 90..=105;

const HOLES: usize = 200;
const PILE: [u16; 2] = [5, 8];
const TICKS: usize = 20;
/// Early and few, since callgrind is slow and must also run the ticks that lead up to them.
const WRECK_AFTER: u32 = 45;
const WRECK_TICKS: usize = 5;

struct Job {
    name: &'static str,
    /// How many times it does what it is named for.
    repeats: usize,
    run: fn() -> Result<()>,
}

const JOBS: [Job; 6] = [
    Job {
        name: "hole",
        repeats: HOLES,
        run: hole,
    },
    Job {
        name: "tick",
        repeats: TICKS,
        run: || ticks(90, true),
    },
    Job {
        name: "portable_tick",
        repeats: TICKS,
        run: || ticks(90, false),
    },
    Job {
        name: "resting_tick",
        repeats: TICKS,
        run: || ticks(*pile::RESTING.start(), true),
    },
    Job {
        name: "rewind",
        repeats: TICKS,
        run: rewind,
    },
    Job {
        name: "wreck_tick",
        repeats: WRECK_TICKS,
        run: wreck_ticks,
    },
];

/// Callgrind counts only while this function, which it knows by name, is running.
#[inline(never)]
fn counted(work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    black_box(black_box(work)())
}

fn hole() -> Result<()> {
    let (grid, mut buffer) = (Grid::solid([256, 256, 32]), Vec::new());
    let (all, mut kernel) = (
        grid.holes(HOLES, [8; 2]),
        holes::build(&grid, 1, &mut buffer)?,
    );
    counted(&mut || holes::shoot(&mut kernel, &all).map(drop))
}

fn pile_after(ticks: u32) -> Result<World<'static>> {
    after(pile::build(&pile::limits(PILE), PILE, false)?, ticks)
}

fn after(mut world: World<'_>, ticks: u32) -> Result<World<'_>> {
    ensure!(
        world.vectors() == Some("AVX2"),
        "the counts are those of x86-64 with AVX2"
    );
    (0..ticks).try_for_each(|_| pile::whole(world.step()))?;
    Ok(world)
}

fn ticks(after: u32, vectors: bool) -> Result<()> {
    let mut world = pile_after(after)?;
    world.use_vectors(vectors);
    counted(&mut || (0..TICKS).try_for_each(|_| pile::whole(world.step())))
}

fn wreck_ticks() -> Result<()> {
    let mut world = after(wreck::build()?, WRECK_AFTER)?;
    counted(&mut || (0..WRECK_TICKS).try_for_each(|_| pile::whole(world.step())))
}

fn rewind() -> Result<()> {
    let mut world = pile_after(90)?;
    for _ in 0..TICKS {
        let mark = world.mark();
        world.step();
        counted(&mut || Ok(world.edit().restore(&mark)?))?;
        world.step();
    }
    Ok(())
}

/// Does one job, for callgrind or another profiler to watch.
pub fn run_once(name: &str) -> Result<()> {
    let Some(job) = JOBS.iter().find(|job| job.name == name) else {
        bail!("the jobs are {}", JOBS.map(|job| job.name).join(", "));
    };
    (job.run)()
}

/// Leaves the profile beside this program, for `callgrind_annotate`.
fn count(job: &Job) -> Result<u64> {
    let program = env::current_exe()?;
    let profile = program.with_file_name(format!("callgrind.{}", job.name));
    let status = Command::new("valgrind")
        .args([
            "-q",
            "--tool=callgrind",
            "--toggle-collect=speed::counts::counted",
        ])
        .arg(format!("--callgrind-out-file={}", profile.display()))
        .arg(&program)
        .args(["once", job.name])
        .status()
        .context("cannot start valgrind")?;
    ensure!(status.success(), "the job {} failed", job.name);
    let total = number_after("totals:", &fs::read_to_string(profile)?)?;
    Ok(total / job.repeats as u64)
}

fn number_after(word: &str, text: &str) -> Result<u64> {
    let rest = text
        .lines()
        .find_map(|line| line.strip_prefix(word)?.strip_prefix(' '));
    Ok(rest
        .with_context(|| format!("no line starts with {word}"))?
        .trim()
        .parse()?)
}

fn is_allowed(now: u64, saved: u64) -> bool {
    (saved * ALLOWED_PERCENT.start()..=saved * ALLOWED_PERCENT.end()).contains(&(100 * now))
}

pub fn check() -> Result<()> {
    let (text, mut moved) = (fs::read_to_string(SAVED).context(SAVED)?, Vec::new());
    for job in &JOBS {
        let (saved, now) = (number_after(job.name, &text).context(SAVED)?, count(job)?);
        let change = 100.0 * (now as f64 / saved as f64 - 1.0);
        println!("{:<14} {now:>10} instructions, {change:+.1}%", job.name);
        moved.extend((!is_allowed(now, saved)).then_some(job.name));
    }
    ensure!(
        moved.is_empty(),
        "the count has moved for {}; if that is meant, run `cargo speed counts --save`",
        moved.join(", ")
    );
    Ok(())
}

pub fn save() -> Result<()> {
    let mut text = String::new();
    for job in &JOBS {
        writeln!(text, "{} {}", job.name, count(job)?)?;
    }
    print!("{text}");
    fs::write(SAVED, text).context(SAVED)
}

#[test]
fn a_count_that_rises_falls_or_is_missing_is_refused() {
    let verdicts = [0, 899, 900, 1050, 1051].map(|now| is_allowed(now, 1000));
    assert_eq!(verdicts, [false, false, true, true, false]);
    assert_eq!(number_after("tick", "ticks 1\ntick 2\n").unwrap(), 2);
    assert!(number_after("hole", "tick 2\n").is_err());
}
