//! Rooms on the simulated network.

mod accidents;
mod collapse;
mod faults;
mod feed;
mod focus;
mod hostile;
mod hybrid;
mod joining;
mod ledger;
mod mistakes;
mod party;
mod repair;
mod rooms;
mod rules;
mod screens;
mod stored;
mod witnesses;
mod yard;
