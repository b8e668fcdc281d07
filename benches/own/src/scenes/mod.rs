//! The scenes that all benchmarks share.

#![allow(missing_docs, reason = "it is not published")]

pub mod grid;
pub mod holes;
pub mod pile;
pub mod wreck;
