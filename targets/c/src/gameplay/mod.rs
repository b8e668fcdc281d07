//! Characters that are bodies, vehicles, triggers, pins, fire, and lists of damage.

mod character;
mod damage;
mod fire;
mod pin;
mod trigger;
mod vehicle;

pub use character::*;
pub use damage::*;
pub use fire::*;
pub use pin::*;
pub use trigger::*;
pub use vehicle::*;
