//! The C interface. `targets/shells/c-library` makes a static library
//! of it, and `include/rubblestep.h` is generated from it.
//!
//! # Safety
//!
//! Every function checks its pointers for null and for misalignment before it changes anything.
//! The caller answers for the rest: each points to as many items as it is said to, none points
//! into a kernel's buffer, and nothing else uses a kernel while a call changes it.

#![no_std]
#![allow(unsafe_code, reason = "this is the border with C")]
#![allow(
    unsafe_op_in_unsafe_fn,
    clippy::missing_safety_doc,
    reason = "every function has the one contract above, and hands it on to `pointer`"
)]

mod build;
#[cfg(feature = "conformance")]
mod conformance;
mod content;
mod cut;
mod events;
mod feed;
mod gameplay;
mod geometry;
mod joints;
mod kernel;
mod material;
mod physics;
mod pointer;
mod read;
mod recording;
mod room;
mod sized;
mod snapshot;
mod status;
mod stream;
mod stress;
mod sweep;
mod values;

pub use build::*;
#[cfg(feature = "conformance")]
pub use conformance::*;
pub use cut::*;
pub use events::*;
pub use feed::*;
pub use gameplay::*;
pub use geometry::*;
pub use joints::*;
pub use kernel::*;
pub use material::*;
pub use physics::*;
pub use read::*;
pub use recording::*;
pub use room::*;
pub use snapshot::*;
pub use status::*;
pub use stream::*;
pub use stress::*;
pub use sweep::*;
pub use values::*;
