//! The playground's room: a few peers on a simulated network, or one behind a relay, and
//! what there is to draw of them. The play page's room is in `wreckers`.

mod exports;
mod game;
mod history;
mod mod_history;
mod online;
mod peer;
mod playground;
mod protocol;
mod shot;
mod socket;
mod stage;
mod view;
mod wreckers;
