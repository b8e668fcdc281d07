//! The most that a file may ask for. Each is checked before the memory for it is taken.

pub use rubblestep_vox::limits::*;

/// Bytes in a .vox file.
pub const VOX_BYTES: u64 = 128 << 20;
/// Bytes in a snapshot or recording.
pub const STORED_BYTES: u64 = 4 << 30;
/// Bytes in one of its leaves, names, inputs, or ticks' commands.
pub const RECORD_BYTES: usize = 256 << 20;
/// Bytes of memory that the limits in a recording may call for.
pub const WORLD_BYTES: u64 = 32 << 30;
/// Bytes in a scenario file.
pub const SCENARIO_BYTES: u64 = 2 << 20;
/// Distance from the origin, along each axis, of anything that a scenario places.
pub const REACH: f64 = 100_000.0;
/// Tables in a scenario, inline ones and those of dotted keys too. Each costs the parser a kilobyte.
pub const TABLES: usize = 100_000;
/// Ticks in a run.
pub const TICKS: u32 = 100_000_000;
/// The most bodies that a scenario's `[limits]` may ask for.
pub const BODIES: u32 = 1 << 18;
/// The most bricks that a scenario's `[limits]` may ask for.
pub const POOL_BRICKS: u32 = 1 << 23;
/// Different materials among a scenario's boxes.
pub const MATERIALS: usize = 10_000;
/// Different materials among a scenario's paints. Each takes an entry in every palette.
pub const PAINTS: usize = 128;
/// A hole's, blast's or paint's radius, and half of a capsule's length or of a box-shaped hole's side.
pub const RADIUS: f64 = 8000.0;
