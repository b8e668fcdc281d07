//! The room: its players, messages, the shared table and screens.

use crate::Id;
use crate::words::{Put, imports, records};

records! {
    /// Where the room stands. In `drive`, only `tick_rate` and `is_hybrid` are known.
    #[non_exhaustive]
    pub struct State {
        /// The ticks played before this one.
        pub tick: u64,
        /// Ticks a second.
        pub tick_rate: u32,
        /// The peer that owns the room.
        pub owner: u32,
        /// In a hybrid room, this peer. In a rollback room it is 0, as nothing may depend on it.
        pub me: u32,
        /// Whether only the owner runs the host part.
        pub is_hybrid: bool,
    }

    /// A player in the room.
    #[non_exhaustive]
    pub struct Player {
        /// Its seat, below 32, which is used again once it has left.
        pub id: u32,
        /// The peer that it is on.
        pub peer: u32,
        /// In a hybrid room, the body that it controls.
        pub body: Id,
        /// What it holds down: 16 bytes, which are zeros in a client part.
        pub input: Vec<u8>,
    }
}

/// One command of a screen's frame. Places count character cells, and a colour is `0xRRGGBBAA`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Draw {
    /// A line at a column and a row, in a colour.
    Text([u16; 2], u32, String),
    /// A filled rectangle there, of that width and height.
    Box([u16; 2], u32, [u16; 2]),
}

impl Put for Draw {
    fn put(&self, to: &mut Vec<u64>) {
        let parts: [&dyn Put; 4] = match self {
            Self::Text(at, colour, text) => [&0u64, at, colour, &text.as_str()],
            Self::Box(at, colour, size) => [&1u64, at, colour, size],
        };
        parts.iter().for_each(|part| part.put(to));
    }
}

imports! {
    /// Where the room stands.
    pub fn state() -> State = rubble_room_state;
    /// Its players, in order.
    pub fn players() -> Vec<Player> = rubble_game_players;
    /// Has every peer show a line of text.
    pub fn print(text: &str) -> () = rubble_print;
    /// Tells every peer's presenter of something, such as a sound.
    pub fn emit(event: &[u8]) -> () = rubble_game_emit;
    /// Replaces what one of the four screens shows.
    pub fn show(screen: u32, frame: &[Draw]) -> () = rubble_game_show;
    /// A value of the shared table.
    pub fn shared(key: u32) -> Vec<u8> = rubble_game_shared;
    /// Sets one.
    pub fn set_shared(key: u32, value: &[u8]) -> () = rubble_game_set_shared;
    /// Removes one, if it is there.
    pub fn remove_shared(key: u32) -> () = rubble_game_remove_shared;
    /// For a hybrid host part: calls `client_call` on one peer, or with 0 on all.
    pub fn call(peer: u32, call: &[u8]) -> () = rubble_game_call;
    /// For a hybrid host part: gives a player a body to `drive`, or none.
    pub fn control(player: u32, body: Id) -> () = rubble_game_control;
    /// For a hybrid client part: sends an action to the host part's `act`.
    pub fn act(action: &[u8]) -> () = rubble_room_act;
    #[doc(hidden)]
    pub fn message() -> Vec<u8> = rubble_message;
    #[doc(hidden)]
    pub fn carry(state: &[u8]) -> () = rubble_carry;
    fn give_up(why: &str) -> () = rubble_abort;
}

/// Ends this call of the mod as a failure.
pub fn abort(why: &str) -> ! {
    _ = give_up(why);
    std::process::abort()
}
