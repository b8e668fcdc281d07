//! Times of our own: piles of three sizes, the wreck, and rollbacks.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rubblestep::{BodyKind, World};
use rubblestep_speed::pile::{self, MOVING};
use rubblestep_speed::wreck;

/// Bodies along each side of a layer, and layers.
const SIZES: [[u16; 2]; 3] = [[5, 4], [10, 10], [25, 16]];
const ROLLED_BACK: usize = 10;

pub fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

fn median_and_worst(mut times: Vec<Duration>) -> String {
    times.sort();
    format!(
        "median {:.2?}, worst {:.2?}",
        times[times.len() / 2],
        times[times.len() - 1]
    )
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

pub fn sizes() -> Result<()> {
    for size in SIZES {
        let limits = pile::limits(size);
        let mut world = pile::build(&limits, size, false)?;
        let ticks = (0..*MOVING.end()).map(|_| timed(|| pile::whole(world.step())));
        let mut times = ticks.collect::<Result<Vec<_>>>()?;
        println!(
            "{:>6} bodies: {}; {}, of which {} are journal",
            limits.bodies,
            median_and_worst(times.split_off(*MOVING.start() as usize - 1)),
            megabytes(World::bytes(&limits) as u64),
            megabytes(limits.journal_bytes.into()),
        );
    }
    Ok(())
}

pub fn wreck() -> Result<()> {
    let mut world = wreck::build()?;
    let pieces = world
        .bodies()
        .filter(|body| body.kind() == BodyKind::Dynamic);
    let mut sizes: Vec<_> = pieces.map(|body| body.voxels()).collect();
    sizes.sort();
    let ticks = wreck::FALLING.map(|_| timed(|| pile::whole(world.step())));
    let times = ticks.collect::<Result<Vec<_>>>()?;
    println!(
        "{} pieces, of {} voxels at the median and {} at most: a tick, mean {:.2?}, {}",
        sizes.len(),
        sizes[sizes.len() / 2],
        sizes[sizes.len() - 1],
        times.iter().sum::<Duration>() / times.len() as u32,
        median_and_worst(times),
    );
    Ok(())
}

/// Every frame goes back ten ticks, and simulates them and one more, each with its mark and hash.
pub fn rollback() -> Result<()> {
    for size in &SIZES[..2] {
        let mut limits = pile::limits(*size);
        limits.journal_bytes *= 4;
        let mut world = pile::build(&limits, *size, false)?;
        (0..*MOVING.start() as usize - ROLLED_BACK).try_for_each(|_| pile::whole(world.step()))?;
        let (mut mark, mut hash) = (world.mark(), None);
        let (mut frames, mut rewinds) = (Vec::new(), Vec::new());
        for _ in MOVING {
            let rewind = timed(|| Ok(world.edit().restore(&mark)?))?;
            let mut ticks = Vec::with_capacity(ROLLED_BACK + 1);
            let forward = timed(|| {
                (0..=ROLLED_BACK).try_for_each(|_| {
                    pile::whole(world.step())?;
                    ticks.push(black_box((world.mark(), world.state_hash())));
                    Ok(())
                })
            })?;
            ensure!(
                hash.is_none_or(|hash| hash == ticks[ROLLED_BACK - 1].1),
                "the ticks differ after a rewind"
            );
            (mark, hash) = (ticks[0].0, Some(ticks[ROLLED_BACK].1));
            frames.push(rewind + forward);
            rewinds.push(rewind);
        }
        let islands = world.step().islands;
        println!(
            "{:>6} bodies: a frame, {}; its rewind, {}; {islands} islands at the end",
            limits.bodies,
            median_and_worst(frames),
            median_and_worst(rewinds)
        );
    }
    Ok(())
}
