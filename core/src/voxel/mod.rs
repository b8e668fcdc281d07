//! Voxels a brick at a time: masks, materials, mass and surfaces. Nothing here knows of a world.

mod brick;
mod coord;
mod extent;
pub(crate) mod layers;
mod mask;
mod mass;
mod material;
mod source;
mod surface;

pub use brick::{Brick, BrickRef};
pub(crate) use brick::{Indices, Planes};
pub use coord::{BRICK_SIDE, BrickCoord, Face, MAX_SIDE, Voxel, VoxelBox};
pub(crate) use extent::Extent;
pub use mask::BrickMask;
pub(crate) use mask::PairMask;
pub use mass::{MassProperties, MassSums};
pub(crate) use mass::{Moments, layer_moments};
pub use material::{Hardness, Material, MaterialId, MaterialKind, Strength};
pub use source::{Block, Dense, FromFn, VoxelSource};
pub use surface::{Boxes, Quad, Quads};
