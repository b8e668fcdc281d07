//! The most that a file may ask for. Each is checked before the memory for it is taken.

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
