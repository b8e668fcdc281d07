//! Physics, held against textbook answers.

mod character;
mod contacts;
mod flight;
mod joints;
mod laws;
mod loads;
mod manifolds;
mod paths;
mod piles;
mod queries;
mod rest;
mod structure;
mod tunnelling;
