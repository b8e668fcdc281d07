//! Engines that play one scene side by side: their times, their quality, and whether they did the same work.

use std::fmt::Write;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::engines::Engine;
use crate::measure::{Figure, timed, with_unit};
use crate::model::Model;
use crate::quality::{Judge, Poses, spread};

/// Penetration is slow to measure, so it is sampled once in this many ticks.
const SAMPLED: usize = 20;
/// Heaps are chaotic, so two engines' agree only to about this share of their height.
const HEIGHT_TOLERANCE: f64 = 0.2;

#[derive(Default)]
struct Record {
    time: Duration,
    /// At the start, and after each tick.
    poses: Vec<Poses>,
}

/// Ours is the first side. They take turns tick by tick to the end of `resting`, and the value is
/// the fastest peer's time in `window` over ours.
pub fn run(
    model: &Model,
    sides: &mut [&mut dyn Engine],
    window: RangeInclusive<u32>,
    resting: RangeInclusive<u32>,
) -> Result<Figure> {
    let mut records = Vec::new();
    for side in sides.iter() {
        check_start(&*sides[0], &**side)?;
        records.push(Record {
            poses: vec![side.poses()],
            ..Record::default()
        });
    }
    for tick in 1..=*resting.end() {
        for (side, record) in sides.iter_mut().zip(&mut records) {
            let mut result = Ok(());
            let time = timed(|| result = side.tick());
            result?;
            if window.contains(&tick) {
                record.time += time;
            }
            ensure!(
                side.awake() == model.moving.len(),
                "{} let bodies sleep",
                side.name()
            );
            record.poses.push(side.poses());
        }
    }

    let judge = Judge::new(model);
    let seconds = |record: &Record| record.time.as_secs_f64() / window.clone().count() as f64;
    let boxes: usize = model.moving.iter().map(|body| body.boxes.len()).sum();
    let mut detail = format!(
        "{} bodies, which merge into {boxes} boxes",
        model.moving.len()
    );
    for (side, record) in sides.iter().zip(&records) {
        // Only the timed ticks must be the same work. How far a wreck slumps after that is a figure.
        let last = [&records[0], record].map(|of| &of.poses[*window.end() as usize]);
        check_heights(&judge, side.name(), last)?;
        let (name, time, vectors) = (side.name(), with_unit(seconds(record)), side.vectors());
        write!(
            detail,
            "\n    {name:<8} {time:>8}  {}; {vectors}",
            quality(&judge, record, &window, &resting)?
        )?;
    }
    let fastest = records[1..]
        .iter()
        .map(seconds)
        .fold(f64::INFINITY, f64::min);
    Ok(Figure {
        value: fastest / seconds(&records[0]),
        detail,
    })
}

pub fn check_start(ours: &dyn Engine, peer: &dyn Engine) -> Result<()> {
    let (name, masses) = (peer.name(), [ours.masses(), peer.masses()]);
    ensure!(
        masses[0].len() == masses[1].len(),
        "{name} has other bodies"
    );
    for (own, other) in masses[0].iter().zip(&masses[1]) {
        ensure!(
            (own / other - 1.0).abs() < 1e-3,
            "{name} weighs {own} kg as {other}"
        );
    }
    for (own, other) in ours.poses().iter().zip(peer.poses()) {
        ensure!(
            own.translation.abs_diff_eq(other.translation, 1e-4)
                && own.rotation.abs_diff_eq(other.rotation, 1e-4),
            "{name} starts a body in another pose"
        );
    }
    Ok(())
}

/// A side that lost bodies through the ground, or did not collide them, fails this.
pub fn check_heights(judge: &Judge<'_>, name: &str, poses: [&Poses; 2]) -> Result<()> {
    let [own, other] = poses.map(|poses| judge.height(poses));
    ensure!(
        (other / own - 1.0).abs() < HEIGHT_TOLERANCE,
        "the bodies lie {own:.2} m high on average, but {other:.2} m in {name}"
    );
    Ok(())
}

fn quality(
    judge: &Judge<'_>,
    record: &Record,
    window: &RangeInclusive<u32>,
    resting: &RangeInclusive<u32>,
) -> Result<String> {
    let during = |ticks: &RangeInclusive<u32>| {
        &record.poses[*ticks.start() as usize..=*ticks.end() as usize]
    };
    let mut timed = Vec::new();
    for poses in during(window).iter().rev().step_by(SAMPLED) {
        timed.extend(judge.penetration(poses)?);
    }
    Ok(format!(
        "penetration {} mm, at rest {} mm; jitter {} mm/s; {:.2} m high",
        spread(&timed),
        spread(&judge.penetration(&record.poses[*resting.end() as usize])?),
        spread(&judge.jitter(during(resting))),
        judge.height(&record.poses[*resting.end() as usize]),
    ))
}
