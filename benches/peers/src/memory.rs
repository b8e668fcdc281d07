//! Bytes a voxel, for a solid block of one material.

use anyhow::{Result, ensure};
use rubblestep::{Block, BodyDef, BodyKind, Fx, Hit, Kernel, Limits, MaterialId, Vec3};
use rubblestep_speed::grid::Grid;

use crate::measure::{Figure, Row, Target};

pub const ROWS: &[Row] = &[Row {
    name: "bytes_a_voxel",
    target: Target::AtMost(0.3),
    measure: block,
}];

const SIDE: u16 = 256;

/// The whole buffer counts: indexes, hashes, the search's room, events, commands and a journal,
/// each large enough for the hole of radius 24 that is then cut to prove it.
fn block() -> Result<Figure> {
    let voxels = u32::from(SIDE).pow(3);
    let mut limits = Limits::new(voxels / 512, 16);
    limits.mixed_bricks = 0;
    limits.hit_bricks = 512;
    limits.events = 1024;
    limits.stream_bytes = 4096;
    limits.journal_bytes = 64 << 10;
    let mut buffer = vec![0; limits.bytes()];
    let mut kernel = Kernel::new(&limits, &mut buffer)?;
    kernel.keep_commands(false);
    kernel.edit().spawn(
        &BodyDef::new(BodyKind::Dynamic),
        &Block::new([SIDE; 3], MaterialId::new(0, 1)),
    )?;
    kernel.keep_commands(true);
    let report = kernel
        .edit()
        .hit(&Hit::sphere(Vec3::from_ints(99, 99, 99), Fx::from_int(24)))?;
    ensure!(report.removed > 0, "the hole removed nothing");

    let each = |bytes: usize| bytes as f64 / f64::from(voxels);
    let parry = each(crate::parry::voxels(&Grid::solid([SIDE; 3])).total_memory_size());
    let detail = format!(
        "{} bytes in all; parry3d {parry:.2} a voxel, with no material",
        limits.bytes()
    );
    Ok(Figure {
        value: each(limits.bytes()),
        detail,
    })
}
