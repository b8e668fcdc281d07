//! What most demolition games need. A game that leaves any of it out links none of it.
//!
//! | Type | Is | Its state lies in |
//! |---|---|---|
//! | [`RigidCharacter`] | a person who is a body of the world | the game's own |
//! | [`Vehicle`] | a body on ray-cast wheels | the game's own |
//! | [`Trigger`] | a volume that tells what enters and leaves | the game's own |
//! | [`Pin`] | a point that follows a voxel through splits | the world's |
//! | [`Fire`] | flames that spread over what burns | the world's |
//! | [`DamageLog`] | what hits, blasts and a step broke | neither |

mod carry;
mod character;
mod damage;
mod fire;
mod footing;
mod fuel;
mod mover;
mod pin;
mod trigger;
mod tyres;
mod vehicle;

pub use character::{CharacterInput, RigidCharacter};
pub use damage::{Damage, DamageCause, DamageKind, DamageLog};
pub use fire::{Fire, FireReport, Flame};
pub use pin::Pin;
pub use trigger::{Trigger, TriggerEvent};
pub use vehicle::{Vehicle, VehicleInput, Wheel, WheelDef};
