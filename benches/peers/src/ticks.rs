//! Ticks, beside other engines, on two threads and in a larger world.

use std::hint::black_box;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rubblestep::{Block, BodyDef, BodyKind, Limits, MaterialId, Vec3, World};
use rubblestep_speed::pile::{self, MOVING, RESTING, build, limits, whole};
use rubblestep_speed::wreck;

use crate::contest;
use crate::engines::{Box3d, Colliders, Engine, Jolt, Rapier};
use crate::measure::{Figure, Row, Target, race, timed, with_unit};
use crate::model::Model;
use crate::threads::Threads;

pub const ROWS: &[Row] = &[
    Row {
        name: "pile_voxels",
        target: Target::None,
        measure: || beside_rapier([5, 8], Colliders::Voxels, MOVING),
    },
    Row {
        name: "pile_boxes",
        target: Target::AtLeast(2.0),
        measure: || beside_rapier([5, 8], Colliders::Boxes, MOVING),
    },
    Row {
        name: "pile_resting",
        target: Target::AtLeast(1.0),
        measure: || beside_rapier([5, 8], Colliders::Voxels, RESTING),
    },
    Row {
        name: "pile_1000",
        target: Target::AtLeast(2.0),
        measure: || beside_rapier([10, 10], Colliders::Boxes, MOVING),
    },
    Row {
        name: "pile_jolt",
        target: Target::AtLeast(2.5),
        measure: || beside_jolt(build(&limits([10, 10]), [10, 10], false)?, MOVING, RESTING),
    },
    Row {
        name: "cubes",
        target: Target::AtLeast(1.0),
        measure: cubes,
    },
    Row {
        name: "wreck_jolt",
        target: Target::AtLeast(4.0),
        measure: || beside_jolt(wreck::build()?, wreck::FALLING, wreck::RESTING),
    },
    Row {
        name: "two_threads",
        target: Target::AtLeast(1.6),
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

fn beside_rapier(
    size: [u16; 2],
    colliders: Colliders,
    window: RangeInclusive<u32>,
) -> Result<Figure> {
    let mut ours = build(&limits(size), size, false)?;
    let (model, mut rapier) = (Model::of(&ours), Rapier::new(&ours, colliders));
    contest::run(&model, &mut [&mut ours, &mut rapier], window, RESTING)
}

fn beside_jolt(
    mut ours: World<'_>,
    window: RangeInclusive<u32>,
    resting: RangeInclusive<u32>,
) -> Result<Figure> {
    let model = Model::of(&ours);
    contest::run(
        &model,
        &mut [&mut ours, &mut Jolt::new(&model)?],
        window,
        resting,
    )
}

fn cubes() -> Result<Figure> {
    let mut ours = pile::cubes([10, 10])?;
    let model = Model::of(&ours);
    let sides: &mut [&mut dyn Engine] =
        &mut [&mut ours, &mut Jolt::new(&model)?, &mut Box3d::new(&model)?];
    contest::run(&model, sides, MOVING, RESTING)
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
