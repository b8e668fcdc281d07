//! The scenes that the shells run. In the rig's copy of this workspace, a game takes their place.

#![no_std]

pub use rubblestep_conformance::SCENES;
