//! What games build on the world, held against textbook answers and counts made another way.

mod character;
mod damage;
mod fire;
mod rollback;
mod trigger;
mod vehicle;
