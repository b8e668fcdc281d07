//! Our side of the voxel benchmarks.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use rubblestep::{
    BodyDef, BodyKind, BreakRules, FromFn, Fx, Hit, Kernel, Limits, MAX_SIDE, Vec3, VoxelBox,
};

use crate::grid::{Grid, Hole};

/// Empty voxels between copies of a scene, which no hole reaches across.
const GAP: u16 = 32;

/// `copies` of the grid side by side, as one static body that is anchored at z = 0. Every loose
/// part becomes a body, and events, commands and the journal are all on.
pub fn build<'a>(grid: &Grid, copies: u16, buffer: &'a mut Vec<u8>) -> Result<Kernel<'a>> {
    let [width, depth, height] = grid.size;
    let bricks = u32::from(copies) * (grid.cells.len() / 512) as u32;
    let limits = Limits::new(bricks + 8192, 4096);
    // Written, not just reserved, so that no hole pays the system for a page's first use.
    buffer.resize(limits.bytes(), 1);
    let mut kernel = Kernel::new(&limits, buffer)?;
    let index_at = |[x, y, z]: [u16; 3]| {
        let x = x % (width + GAP);
        u8::from(x < width && grid.is_solid([x, y, z]))
    };
    let voxels = FromFn::new([copies * (width + GAP), depth, height], index_at);
    let mut rules = BreakRules::DEFAULT;
    rules.min_piece = 1;

    kernel.keep_commands(false);
    let mut editor = kernel.edit();
    editor.set_break_rules(&rules);
    let body = editor.spawn(&BodyDef::new(BodyKind::Static), &voxels)?;
    editor.add_anchor(
        body,
        VoxelBox {
            min: [0; 3],
            max: [MAX_SIDE, MAX_SIDE, 1],
        },
    )?;
    kernel.keep_commands(true);
    settle(&mut kernel);
    Ok(kernel)
}

/// What a game does after each hit: reads the hash, sends the commands, and takes the events.
fn settle(kernel: &mut Kernel<'_>) {
    black_box((kernel.hash(), kernel.commands()));
    kernel.clear_commands();
    while black_box(kernel.poll_event()).is_some() {}
}

/// The whole job for each hole: carve, split, mass, commands, events and the root hash.
pub fn shoot(kernel: &mut Kernel<'_>, holes: &[Hole]) -> Result<Duration> {
    let start = Instant::now();
    for hole in holes {
        let centre = Vec3::from_array(hole.centre.map(|at| Fx::from_int(at.into()) + Fx::HALF));
        kernel
            .edit()
            .hit(&Hit::sphere(centre, Fx::from_int(hole.radius.into())))?;
        settle(kernel);
    }
    Ok(start.elapsed())
}
