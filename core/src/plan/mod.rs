//! Plan: works out what an edit does, and issues the commands for it one by one.
//!
//! This belongs to the rules, not the format. It may improve, since replicas see only its commands.

mod arrange;
mod hit;
mod loosen;
mod overload;
mod rubble;
mod spawn;
mod volume;

pub use hit::{Hit, HitReport};
pub use overload::StressReport;
pub use spawn::BodyDef;
pub(crate) use spawn::normalised;
pub use volume::Volume;
