//! Reads .vox files and scenarios into levels.
//!
//! The `rubblestep` command is built from this crate too. Its parts are hidden here, and may change.

// Only the command runs a scenario's events.
#![cfg_attr(not(feature = "command"), allow(dead_code))]

mod corrupt;
#[cfg(feature = "command")]
mod export;
mod level;
#[doc(hidden)]
pub mod limits;
#[cfg(feature = "command")]
#[doc(hidden)]
pub mod picture;
mod printable;
#[cfg(feature = "command")]
mod run;
pub mod scenario;
#[cfg(feature = "command")]
mod stored;
mod town;

pub use corrupt::corrupt;
pub use level::{Level, Scenery};
#[doc(hidden)]
pub use printable::{printable, steers_terminal};
pub use rubblestep_vox::{self as vox, Bounds, BrickCells, Cell, VoxelMap};
#[cfg(feature = "command")]
#[doc(hidden)]
pub use run::{
    BodyReport, Modding, Mode, Netsim, NetsimReport, PeerReport, Records, Replay, Report, Run,
    Session, Tape, Threads, Tuning, UdpPeer, entropy, explain_report,
};
#[cfg(feature = "command")]
#[doc(hidden)]
pub use stored::{Finding, Stored};
