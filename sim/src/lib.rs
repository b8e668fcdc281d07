//! A fixed-point simulation core for destructible voxel worlds.

#![no_std]

pub use rubblestep_core::*;
pub use rubblestep_hal as hal;
