//! Holes: beside carving alone, beside labelling afresh, and in a larger world.

use std::time::Duration;

use anyhow::{Result, ensure};
use rubblestep_speed::grid::{Grid, Hole};
use rubblestep_speed::holes;

use crate::measure::{Figure, Row, Target, race, timed};
use crate::parry;
use crate::python::Labeller;

pub const ROWS: &[Row] = &[
    Row {
        name: "carve_8",
        target: Target::None,
        measure: || carve(8, 200),
    },
    Row {
        name: "carve_24",
        target: Target::AtLeast(60.0),
        measure: || carve(24, 16),
    },
    Row {
        name: "relabel",
        target: Target::AtLeast(500.0),
        measure: relabel,
    },
    Row {
        name: "world_size",
        target: Target::None,
        measure: world_size,
    },
];

const BUILDING_HOLES: usize = 200;
const BUILDING_RADII: [u16; 2] = [2, 24];

/// A scene, its holes, and how many voxels they must remove.
struct Job {
    grid: Grid,
    holes: Vec<Hole>,
    removed: u64,
}

impl Job {
    fn new(grid: Grid, count: usize, radii: [u16; 2]) -> Self {
        let holes = grid.holes(count, radii);
        let removed = grid.count() - grid.clone().carved(&holes).count();
        Self {
            grid,
            holes,
            removed,
        }
    }

    /// The time for all holes in a fresh world, and the loose bodies that they leave.
    fn ours(&self, copies: u16) -> Result<(Duration, usize)> {
        let mut buffer = Vec::new();
        let mut kernel = holes::build(&self.grid, copies, &mut buffer)?;
        let time = holes::shoot(&mut kernel, &self.holes)?;
        let totals = kernel.totals();
        ensure!(
            (totals.removed, totals.dust) == (self.removed, 0),
            "we removed the wrong voxels"
        );
        Ok((time, totals.debris_bodies as usize))
    }
}

/// parry3d is handed each hole's cells ready made, and only clears them.
fn carve(radius: u16, count: usize) -> Result<Figure> {
    let job = Job::new(Grid::solid([256, 256, 32]), count, [radius; 2]);
    let keys: Vec<_> = job
        .holes
        .iter()
        .flat_map(|hole| hole.cells(job.grid.size))
        .map(parry::key)
        .collect();
    let whole = parry::voxels(&job.grid);
    let mut parry = || {
        let (mut voxels, mut removed) = (whole.clone(), 0);
        let time = timed(|| {
            removed = keys
                .iter()
                .filter(|&&key| !voxels.set_voxel(key, false).is_empty())
                .count()
        });
        ensure!(
            removed as u64 == job.removed,
            "parry3d removed the wrong voxels"
        );
        Ok(time)
    };
    race(
        count,
        ("ours", &mut || Ok(job.ours(1)?.0)),
        ("parry3d", &mut parry),
    )
}

/// Labelling costs much the same after any hole, so it is sampled at the first, middle and last.
fn relabel() -> Result<Figure> {
    let job = Job::new(Grid::building(), BUILDING_HOLES, BUILDING_RADII);
    let stages =
        [1, BUILDING_HOLES / 2, BUILDING_HOLES].map(|n| job.grid.clone().carved(&job.holes[..n]));
    let mut labeller = Labeller::start(job.grid.size)?;
    let (ours, theirs) = (job.ours(1)?.1, labeller.label(&stages[2])?.1);
    ensure!(
        ours == theirs,
        "we found {ours} loose parts, and labelling finds {theirs}"
    );
    let mut label = || {
        let times = stages.iter().map(|stage| Ok(labeller.label(stage)?.0));
        Ok(times.sum::<Result<Duration>>()? * BUILDING_HOLES as u32 / stages.len() as u32)
    };
    race(
        BUILDING_HOLES,
        ("ours", &mut || Ok(job.ours(1)?.0)),
        ("cc3d", &mut label),
    )
}

fn world_size() -> Result<Figure> {
    let job = Job::new(Grid::building(), BUILDING_HOLES, BUILDING_RADII);
    let (mut one, mut ten) = (|| Ok(job.ours(1)?.0), || Ok(job.ours(10)?.0));
    race(
        BUILDING_HOLES,
        ("one building", &mut one),
        ("ten", &mut ten),
    )
}
