//! The playground's room: a few peers on a simulated network, and what there is to draw of them.

mod exports;
mod game;
mod history;
mod peer;
mod playground;
mod protocol;
mod shot;
mod stage;
mod view;
