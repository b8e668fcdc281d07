//! Support for the tests that cross crates.

#![allow(missing_docs, reason = "only this package's tests use it")]

pub mod model;
pub mod scenes;
