//! Ticks and rewinds, beside Rapier and in a larger world.

use std::hint::black_box;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rubblestep::{Block, BodyDef, BodyKind, Limits, MaterialId, Vec3, World};
use rubblestep_speed::pile::{MOVING, RESTING, build, limits, whole};

use crate::measure::{Figure, Row, Target, race, timed, with_unit};
use crate::pile::{self, Colliders};
use crate::threads::Threads;

pub const ROWS: &[Row] = &[
    Row {
        name: "pile_voxels",
        target: Target::AtLeast(30.0),
        measure: || ticks([5, 8], Colliders::Voxels, MOVING),
    },
    Row {
        name: "pile_boxes",
        target: Target::AtLeast(2.0),
        measure: || ticks([5, 8], Colliders::Boxes, MOVING),
    },
    Row {
        name: "pile_resting",
        target: Target::AtLeast(1.0),
        measure: || ticks([5, 8], Colliders::Voxels, RESTING),
    },
    Row {
        name: "pile_1000",
        target: Target::AtLeast(2.0),
        measure: || ticks([10, 10], Colliders::Boxes, MOVING),
    },
    Row {
        name: "rewind",
        target: Target::AtLeast(50.0),
        measure: rewind,
    },
    Row {
        name: "two_threads",
        target: Target::AtLeast(1.4),
        measure: two_threads,
    },
    Row {
        name: "sleepers",
        target: Target::AtMost(1.3),
        measure: sleepers,
    },
];

fn step(world: &mut World<'_>) -> Result<()> {
    whole(world.step())
}

/// The two sides take turns tick by tick, and the time of the whole window counts.
fn ticks(size: [u16; 2], colliders: Colliders, window: RangeInclusive<u32>) -> Result<Figure> {
    let mut ours = build(&limits(size), size, false)?;
    let mut theirs = pile::theirs(&ours, colliders);
    let mut totals = [Duration::ZERO; 2];
    for tick in 1..=*window.end() {
        let mut result = Ok(());
        let times = [timed(|| result = step(&mut ours)), timed(|| theirs.step())];
        result?;
        if window.contains(&tick) {
            totals = [totals[0] + times[0], totals[1] + times[1]];
        }
    }
    let [own, other] = pile::heights(&ours, &theirs);
    ensure!(
        (own / other - 1.0).abs() < 0.25,
        "the piles differ: {own} and {other} voxels high"
    );
    Ok(beside_rapier(totals, window))
}

/// Journalling is too small a part of a tick to time apart from it. It copies the same bytes as
/// restoring does, the other way, so it is charged as much again.
fn rewind() -> Result<Figure> {
    let mut ours = build(&limits([10, 10]), [10, 10], false)?;
    let mut theirs = pile::theirs(&ours, Colliders::Voxels);
    let mut totals = [Duration::ZERO; 2];
    for tick in 1..=*MOVING.end() {
        if MOVING.contains(&tick) {
            let (hash, mut mark, mut restored) = (ours.state_hash(), Default::default(), Ok(()));
            totals[0] += timed(|| mark = ours.mark());
            step(&mut ours)?;
            totals[0] += 2 * timed(|| restored = ours.edit().restore(&mark));
            restored?;
            ensure!(
                ours.state_hash() == hash,
                "the rewind left something behind"
            );
            let sets = (&theirs.bodies, &theirs.colliders, &theirs.islands);
            let (phases, mut copy) = ((&theirs.broad_phase, &theirs.narrow_phase), None);
            totals[1] += timed(|| {
                copy = Some((
                    sets.0.clone(),
                    sets.1.clone(),
                    sets.2.clone(),
                    phases.0.clone(),
                    phases.1.clone(),
                ))
            });
            black_box(copy);
        }
        step(&mut ours)?;
        theirs.step();
    }
    Ok(beside_rapier(totals, MOVING))
}

/// With the desktop command's pool. Two worlds take turns tick by tick.
fn two_threads() -> Result<Figure> {
    let threads = Threads::new(Some(2))?.context("two threads make a pool")?;
    let make = || build(&limits([10, 10]), [10, 10], false);
    let (mut alone, mut shared, mut totals) = (make()?, make()?, [Duration::ZERO; 2]);
    for tick in 1..=*MOVING.end() {
        let mut report = Default::default();
        let times = [
            timed(|| _ = alone.step()),
            timed(|| report = shared.step_with(&threads)),
        ];
        whole(report)?;
        if MOVING.contains(&tick) {
            totals = [totals[0] + times[0], totals[1] + times[1]];
        }
    }
    ensure!(
        alone.state_hash() == shared.state_hash(),
        "threads changed the result"
    );
    let [one, two] = totals.map(|total| total.as_secs_f64() / MOVING.count() as f64);
    Ok(Figure {
        value: one / two,
        detail: format!("one thread {}, two {}", with_unit(one), with_unit(two)),
    })
}

fn beside_rapier(totals: [Duration; 2], window: RangeInclusive<u32>) -> Figure {
    let [ours, theirs] = totals.map(|total| total.as_secs_f64() / window.clone().count() as f64);
    Figure {
        value: theirs / ours,
        detail: format!("ours {}, rapier3d {}", with_unit(ours), with_unit(theirs)),
    }
}

/// A pile of 50 that falls among sleeping cubes, each on its own static slab.
fn among_sleepers(sleepers: i32) -> Result<World<'static>> {
    let mut world = build(
        &Limits::new(1 << 17, 2 * sleepers as u32 + 50),
        [5, 2],
        true,
    )?;
    let (pile, stone) = (
        world
            .bodies()
            .map(|body| (body.id(), body.pose()))
            .collect::<Vec<_>>(),
        MaterialId::new(0, 1),
    );
    for n in 0..sleepers {
        let corner = Vec3::from_ints(150 + n % 50 * 30, n / 50 * 30, 0);
        world.edit().spawn(
            &BodyDef::new(BodyKind::Static).at(corner),
            &Block::new([24, 24, 8], stone),
        )?;
        world.edit().spawn(
            &BodyDef::new(BodyKind::Dynamic).at(corner + Vec3::from_ints(4, 4, 8)),
            &Block::new([8; 3], stone),
        )?;
    }
    (0..40).try_for_each(|_| step(&mut world))?;
    for (body, pose) in pile {
        world.edit().set_pose(body, &pose)?;
    }
    ensure!(world.step().awake == 50, "the wrong bodies are awake");
    world.state_hash();
    Ok(world)
}

fn sleepers() -> Result<Figure> {
    const TICKS: usize = 6;
    let run = |world: &mut World<'_>| {
        Ok(timed(|| {
            (0..TICKS).for_each(|_| _ = black_box((world.mark(), world.step(), world.state_hash())))
        }))
    };
    let (mut few, mut many) = (among_sleepers(500)?, among_sleepers(5000)?);
    race(
        TICKS,
        ("500 sleepers", &mut || run(&mut few)),
        ("5000", &mut || run(&mut many)),
    )
}
