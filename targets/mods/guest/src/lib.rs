//! Write a mod for a rubblestep room. Implement [`Mod`], name the type in [`export!`], and build a
//! `cdylib` for `wasm32-unknown-unknown`.
//!
//! A mod keeps plain variables, and may use floats and the standard library: all of it is rewound,
//! hashed and sent to joiners. The unit of length is one voxel, and z is up. Each function here is
//! the import of that name with `rubble_` before it, unless it says otherwise.

pub mod gameplay;
mod geometry;
pub mod joints;
pub mod room;
mod words;
pub mod world;

pub use geometry::{Id, Pose, Vec3, Volume};
pub use words::{Error, Result};

/// A mod's state, and what a room calls. If a method fails or panics, the room reports that and
/// puts the state back as it was before the call. What the call did to the world stays done.
#[allow(unused_variables)]
pub trait Mod: Default {
    /// The mod is new in this room. `joined` follows for each player that is there.
    fn start(&mut self) -> Result {
        Ok(())
    }

    /// The world is about to be stepped.
    fn tick(&mut self) -> Result {
        Ok(())
    }

    /// It has been, so there are [contact events](world::contact_events).
    fn stepped(&mut self) -> Result {
        Ok(())
    }

    /// Carries out a peer's action and gives `true`, or refuses it. It may be any bytes.
    fn act(&mut self, from: u32, action: &[u8]) -> Result<bool> {
        Ok(false)
    }

    /// A player has taken a seat.
    fn joined(&mut self, player: u32) -> Result {
        Ok(())
    }

    /// That player's peer has an identity.
    fn identified(&mut self, player: u32, identity: &[u8]) -> Result {
        Ok(())
    }

    /// A player has gone.
    fn left(&mut self, player: u32) -> Result {
        Ok(())
    }

    /// The mod is about to be replaced. Gives what the next one's `load` is to have.
    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Goes on from what the last mod saved and gives `true`, or gives `false` to `start` afresh.
    fn load(&mut self, saved: &[u8]) -> Result<bool> {
        Ok(false)
    }

    /// The same on the new owner of a hybrid room, which has only the world and the shared table.
    fn took_over(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// In a hybrid room: a tick of the client part, which is another copy of this type on every peer.
    fn client_tick(&mut self) -> Result {
        Ok(())
    }

    /// There too: the host part has made a [call](room::call).
    fn client_call(&mut self, call: &[u8]) -> Result {
        Ok(())
    }

    /// There too: pushes the body that a player [controls](room::control), by that player's input.
    fn drive(&mut self, body: Id, input: &[u8]) -> Result {
        Ok(())
    }
}

/// Makes a type that implements [`Mod`] this file's mod.
#[macro_export]
macro_rules! export {
    ($own:ty) => {
        const _: () = {
            use ::std::cell::RefCell;
            use $crate::{Mod, room::message};

            fn with<T>(work: impl FnOnce(&mut $own) -> $crate::Result<T>) -> T {
                ::std::thread_local!(static OWN: RefCell<$own> = $crate::first_state());
                OWN.with_borrow_mut(work).unwrap_or_else(|_| $crate::room::abort("it gave up"))
            }

            $crate::export! {
                @ with, own;
                start() => own.start();
                tick() => own.tick();
                stepped() => own.stepped();
                act(from: u32) -> u32 => own.act(from, &message()?).map(u32::from);
                joined(player: u32) => own.joined(player);
                identified(player: u32) => own.identified(player, &message()?);
                left(player: u32) => own.left(player);
                save() => $crate::room::carry(&own.save());
                load() -> u32 => own.load(&message()?).map(u32::from);
                took_over() -> u32 => own.took_over().map(u32::from);
                client_tick() => own.client_tick();
                client_call() => own.client_call(&message()?);
                drive(body: u64) => own.drive($crate::Id(body), &message()?);
            }
        };
    };
    (@ $with:ident, $own:ident; $($name:ident($($given:tt)*) $(-> $answer:ty)? => $work:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($given)*) $(-> $answer)? {
            $with(|$own| $work)
        }
    )*};
}

/// Also has a panic's message reported.
#[doc(hidden)]
pub fn first_state<T: Default>() -> std::cell::RefCell<T> {
    std::panic::set_hook(Box::new(|panic| {
        room::abort(&panic.to_string().replace('\n', " "))
    }));
    T::default().into()
}
