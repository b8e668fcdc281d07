//! Physics, held against textbook answers.

mod character;
mod contacts;
mod flight;
mod joints;
mod piles;
mod queries;
mod structure;
