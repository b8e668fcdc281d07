//! The most that a file may ask for. Each is checked before the memory for it is taken.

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
/// Models, scene nodes and layers in a .vox file together, and nodes on the walk through them.
pub const NODES: usize = 1 << 20;
/// Visible instances in a .vox file.
pub const INSTANCES: usize = 200_000;
/// Cells in one compressed model, empty ones included.
pub const COMPRESSED_CELLS: u64 = 1 << 27;
/// Voxels of all visible instances, overlaps counted each time. Compressed models count as full.
pub const VOXELS: u64 = 1 << 29;
/// Bricks of 8×8×8 cells that a .vox file's instances reach, and that a scenario's boxes reach.
pub const BRICKS: u64 = 1 << 21;
/// Voxels along one side of the scene or of a body. The kernel's 8,192, less room to align bricks.
pub const EXTENT: i32 = 8184;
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
