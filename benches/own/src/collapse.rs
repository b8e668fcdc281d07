//! What `collapse` costs on a real level.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rubblestep::{Limits, World};
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::vox::Vox;
use rubblestep_desktop::{Level, Run, Scenery};

const ROUNDS: usize = 3;
/// By then a new level has been judged once.
const SETTLED: u32 = 60;

pub fn measure(path: &str) -> Result<()> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {path}"))?;
    let file = Vox::read(&bytes)?;
    let scenery = Scenery::from_vox(&file, &Scenario::default())?;
    let (voxels, bricks) = (scenery.voxels().count(), scenery.voxels().brick_count());
    println!("level     {voxels} voxels in {bricks} bricks");
    let with = Scenario::barrage(scenery.voxels(), 0);
    let mut without = with.clone();
    without.collapse = false;
    let level = Level::new(&with, scenery)?;
    standing(&level)?;
    barrage("barrage", &level, [&with, &without])?;
    // A level that is so strong that little falls shows the cost of judging, without that of more rubble.
    let strong = Scenery::from_vox(&file, &Scenario::parse(b"strength = 1000")?)?;
    barrage("strong", &Level::new(&with, strong)?, [&with, &without])?;
    overload(&file)?;
    let own = Limits::new(bricks as u32, 256);
    println!(
        "memory    {:.1}% more with the command's limits, and {:.1}% with the level's bricks and 256 bodies",
        growth([level.limits(&with), level.limits(&without)]),
        growth([own.with_stress(bricks as u32), own]),
    );
    Ok(())
}

fn growth(limits: [Limits; 2]) -> f64 {
    100.0 * (World::bytes(&limits[0]) as f64 / World::bytes(&limits[1]) as f64 - 1.0)
}

/// Each tick's time, shortest first, and the most bricks that one judged.
fn play(run: &mut Run<'_>, ticks: u32) -> Result<(Vec<Duration>, u32)> {
    let (mut times, mut most) = (Vec::new(), 0);
    for _ in 0..ticks {
        run.step()?;
        times.push(run.session.tick_time);
        most = most.max(run.session.last_step.judged_bricks);
    }
    times.sort();
    Ok((times, most))
}

fn standing(level: &Level) -> Result<()> {
    let scenario = Scenario::parse(b"collapse = true")?;
    let mut run = Run::new(&scenario, level)?;
    let (first, bricks) = play(&mut run, SETTLED)?;
    let (times, judged) = play(&mut run, scenario.ticks)?;
    println!(
        "standing  judged once, {bricks} bricks in {:.1?}; then {judged} bricks, and {:.1?} a tick",
        first[first.len() - 1],
        times[times.len() / 2]
    );
    Ok(())
}

/// The two take turns, so that the machine's other work falls on both.
fn barrage(name: &str, level: &Level, scenarios: [&Scenario; 2]) -> Result<()> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let [with, without] = scenarios.map(|it| play(&mut Run::new(it, level)?, it.ticks));
        rounds.push(
            [with?, without?]
                .map(|(times, most)| (times[times.len() / 2], times[times.len() - 1], most)),
        );
    }
    let ratio =
        |[with, without]: &[(Duration, Duration, u32); 2]| with.0.div_duration_f64(without.0);
    rounds.sort_by(|one, other| ratio(one).total_cmp(&ratio(other)));
    let middle @ [(median, worst, most), (plain_median, plain_worst, _)] = rounds[ROUNDS / 2];
    println!(
        "{name:<9} median {median:.1?} against {plain_median:.1?}, {:.2} times; worst {worst:.1?} against {plain_worst:.1?}",
        ratio(&middle)
    );
    let budget = 2 * level.limits(scenarios[0]).stress_bricks;
    println!("work      at most {most} bricks judged in a tick, of a budget of {budget}");
    Ok(())
}

/// A beam on two posts that run up through the level loses one of them.
fn overload(file: &Vox<'_>) -> Result<()> {
    let [x, y, top] = file.size();
    let (x, y, beam) = (x / 2, y / 2, top + 20);
    let block = |[x, z]: [i32; 2], size: [i32; 3]| {
        format!("[[box]]\nstatic = true\nat = [{x}, {y}, {z}]\nsize = {size:?}\n")
    };
    let text = [
        format!(
            "collapse = true\n[[hole]]\ntick = {SETTLED}\nat = [{}, {y}, {}]\nradius = 6\n",
            x + 60,
            top + 10
        ),
        block([x, 0], [3, 3, beam]),
        block([x + 60, 0], [3, 3, beam]),
        block([x, beam], [63, 3, 3]),
    ];
    let scenario = Scenario::parse(text.concat().as_bytes())?;
    let level = Level::new(&scenario, Scenery::from_vox(file, &scenario)?)?;
    let mut run = Run::new(&scenario, &level)?;
    while run.session.last_step.fractures == 0
        && run.session.world().tick() < u64::from(scenario.ticks)
    {
        run.step()?;
    }
    let tick = run.session.world().tick();
    ensure!(
        tick > u64::from(SETTLED) && tick < u64::from(scenario.ticks),
        "the beam broke before it was cut, or never"
    );
    println!(
        "overload  breaks {} ticks after the cut",
        tick - u64::from(SETTLED)
    );
    Ok(())
}
