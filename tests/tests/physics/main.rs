//! Physics, held against textbook answers.

mod character;
mod contacts;
mod flight;
mod joints;
mod paths;
mod piles;
mod queries;
mod structure;
