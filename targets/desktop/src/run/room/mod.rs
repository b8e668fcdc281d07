//! A scenario as a room of bots, on a simulated network or over UDP.

mod bots;
mod desync;
mod listener;
mod mirror;
mod mode;
mod netsim;
mod seat;
mod times;
mod udp;

use std::path::PathBuf;

use rubblestep::file::Sink;
use rubblestep_mods::Notice;

pub use desync::explain_report;
pub use mode::Mode;
pub use netsim::{Netsim, NetsimReport};
pub use seat::{PeerReport, Tuning};
pub use udp::{UdpPeer, entropy};

type OnNotice = Box<dyn FnMut(&Notice)>;

/// What a room writes as it plays.
#[derive(Default)]
pub struct Records<'r> {
    /// Takes a recording of the confirmed ticks.
    pub recording: Option<&'r mut dyn Sink>,
    /// The folder for the reports of desyncs.
    pub reports: Option<PathBuf>,
    /// Is told what one peer hears from the mod, once that is confirmed.
    pub notices: Option<OnNotice>,
}
