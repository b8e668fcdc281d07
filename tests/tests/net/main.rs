//! Rooms on the simulated network.

mod faults;
mod hostile;
mod ledger;
mod party;
mod rooms;
mod stored;
