//! What the `rubblestep` command is made of: .vox files, scenarios, runs and pictures.

mod export;
mod level;
pub mod limits;
pub mod picture;
mod run;
pub mod scenario;
mod stored;
mod town;
pub mod vox;
mod voxel_map;

pub use level::{Level, Scenery};
pub use run::{
    BodyReport, Mode, Netsim, NetsimReport, PeerReport, Records, Replay, Report, Run, Session,
    Tape, Threads, Tuning, UdpPeer, explain_report,
};
pub use stored::{Finding, Stored};
pub use voxel_map::{Bounds, BrickCells, Cell, VoxelMap};
