//! What the `rubblestep` command is made of: .vox files, scenarios, runs and pictures.

mod corrupt;
#[cfg(feature = "command")]
mod export;
mod level;
pub mod limits;
#[cfg(feature = "command")]
pub mod picture;
#[cfg(feature = "command")]
mod run;
pub mod scenario;
#[cfg(feature = "command")]
mod stored;
mod town;
pub mod vox;
mod voxel_map;

pub use corrupt::corrupt;
pub use level::{Level, Scenery};
#[cfg(feature = "command")]
pub use run::{
    BodyReport, Mode, Netsim, NetsimReport, PeerReport, Records, Replay, Report, Run, Session,
    Tape, Threads, Tuning, UdpPeer, explain_report,
};
#[cfg(feature = "command")]
pub use stored::{Finding, Stored};
pub use voxel_map::{Bounds, BrickCells, Cell, VoxelMap};

/// The manual's code is compiled.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/vox.md")]
mod manual {}
