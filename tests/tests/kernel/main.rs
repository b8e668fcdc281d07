//! The destruction kernel, held against naive answers.

mod commands;
mod cuts;
mod queries;
mod state;
mod structure;
