//! A game as callbacks, and as both of the library's kinds of game.

use core::ffi::{c_char, c_void};

use rubblestep::game::{self, Context, Part, Parts};
use rubblestep::hybrid::{self, Client, Host};
use rubblestep::net::{INPUT_BYTES, Identity, PeerId, PlayerId};
use rubblestep::{BodyId, Error, Resource, World};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use super::context::{RubbleContext, Side};
use crate::kernel::lend;
use crate::pointer::text;
use crate::status::Outcome;
use crate::{RubbleId, RubbleKernel, RubbleRoomEvent};

/// Every peer plays the game, which must be deterministic, and rewinds when it has mispredicted.
pub const RUBBLE_MODE_ROLLBACK: u32 = 0;
/// The owner alone plays the game, which need not be deterministic, and the others follow.
pub const RUBBLE_MODE_HYBRID: u32 = 1;

/// The size of an input. Shorter ones are filled up with zeros, and zeros at the end are not sent.
pub const RUBBLE_INPUT_BYTES: usize = 16;
const _: () = assert!(RUBBLE_INPUT_BYTES == INPUT_BYTES);
/// The longest of a game's own events.
pub const RUBBLE_EVENT_BYTES: usize = 32;
/// The longest name of a game.
pub const RUBBLE_NAME_BYTES: usize = 64;

/// A game's rules. Any callback may be null. What one is given lasts only for the call, and it must
/// not throw, jump out or call a `rubble_room_` function. In a hybrid room the first four run only
/// on the owner.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RubbleGame {
    /// The size of this struct.
    pub struct_size: u32,
    /// `RUBBLE_MODE_ROLLBACK` or `RUBBLE_MODE_HYBRID`.
    pub mode: u32,
    /// UTF-8. Peers with another name or version are not let in.
    pub name: *const c_char,
    /// Raise it when an encoding or the rules change.
    pub version: u32,
    /// For rollback: the most that `save` writes.
    pub state_bytes: u32,
    /// Is given to every callback.
    pub user: *mut c_void,

    /// Plays one tick. Step the world here, or in a hybrid room move its bodies with another engine.
    pub tick: Option<unsafe extern "C" fn(user: *mut c_void, context: *mut RubbleContext)>,
    /// Carries out an action, which may come from a hostile peer. False refuses it.
    pub act: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            context: *mut RubbleContext,
            from: u32,
            bytes: *const u8,
            length: usize,
        ) -> bool,
    >,
    /// A player has taken a seat.
    pub joined:
        Option<unsafe extern "C" fn(user: *mut c_void, context: *mut RubbleContext, player: u8)>,
    /// A player has gone.
    pub left:
        Option<unsafe extern "C" fn(user: *mut c_void, context: *mut RubbleContext, player: u8)>,

    /// For rollback: writes all of the game's own state, as the same bytes on every CPU, and gives
    /// their number. More than `capacity` says that it does not fit.
    pub save:
        Option<unsafe extern "C" fn(user: *mut c_void, buffer: *mut u8, capacity: usize) -> usize>,
    /// For rollback: replaces that state with what `version` of the game saved, or gives false and
    /// leaves it. The bytes may come from a hostile owner.
    pub load: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            version: u32,
            bytes: *const u8,
            length: usize,
        ) -> bool,
    >,
    /// For rollback: whether the sender should see an action before it is confirmed. Null says yes.
    pub predicts:
        Option<unsafe extern "C" fn(user: *mut c_void, bytes: *const u8, length: usize) -> bool>,

    /// For hybrid rooms: this peer has succeeded an owner, whose host-only state is gone.
    pub took_over: Option<unsafe extern "C" fn(user: *mut c_void, context: *mut RubbleContext)>,
    /// For hybrid rooms: sets the velocity of the body that a player controls, before each tick. The
    /// player's own client does so at once, and the owner when the input comes.
    pub drive: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            kernel: *mut RubbleKernel,
            body: RubbleId,
            input: *const u8,
        ),
    >,
    /// For hybrid rooms: plays one tick on every peer, before the owner's poses are blended in.
    pub client_tick: Option<unsafe extern "C" fn(user: *mut c_void, context: *mut RubbleContext)>,
    /// For hybrid rooms: takes a call from the owner.
    pub client_call: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            context: *mut RubbleContext,
            from: u32,
            bytes: *const u8,
            length: usize,
        ),
    >,

    /// Is told of all that happens in the room. The world cannot be used meanwhile.
    pub on_event: Option<unsafe extern "C" fn(user: *mut c_void, event: *const RubbleRoomEvent)>,
    /// Follows `joined`, if the player's peer has an `identity`, and is given its 16 bytes.
    pub identified: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            context: *mut RubbleContext,
            player: u8,
            identity: *const u8,
        ),
    >,
}

/// The room fills an encoding up with zeros, so those need not be written.
#[derive(Default, Deserialize)]
pub(super) struct Input(pub(super) [u8; RUBBLE_INPUT_BYTES]);

impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let len = self
            .0
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1);
        let mut tuple = serializer.serialize_tuple(len)?;
        self.0[..len]
            .iter()
            .try_for_each(|byte| tuple.serialize_element(byte))?;
        tuple.end()
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct GameEvent {
    pub(super) bytes: [u8; RUBBLE_EVENT_BYTES],
    pub(super) len: u8,
}

/// A part's key and length, and the length that postcard puts before bytes.
const PART_OVERHEAD: u32 = 12 + 5;

/// The callbacks. Their state is the caller's, so none of this is serialised.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Callbacks {
    #[serde(skip)]
    pub(super) game: RubbleGame,
    #[serde(skip)]
    name: Name,
    #[serde(skip)]
    pub(super) kernel: *mut RubbleKernel,
    /// Holds `state_bytes`.
    #[serde(skip)]
    pub(super) scratch: *mut u8,
}

struct Name([u8; RUBBLE_NAME_BYTES], usize);

impl Default for Name {
    fn default() -> Self {
        Self([0; _], 0)
    }
}

impl Callbacks {
    pub(super) unsafe fn new(game: &RubbleGame) -> Outcome<Self> {
        let (given, mut name) = (text(game.name, "name")?.as_bytes(), Name::default());
        name.0
            .get_mut(..given.len())
            .ok_or(Error::Invalid("name"))?
            .copy_from_slice(given);
        name.1 = given.len();
        Error::unless(game.mode <= RUBBLE_MODE_HYBRID, "mode")?;
        Error::unless(game.state_bytes <= 1 << 24, "state_bytes")?;
        Error::unless(
            game.save.is_some() == game.load.is_some(),
            "save and load: give both or neither",
        )?;
        Ok(Self {
            game: *game,
            name,
            ..Self::default()
        })
    }

    fn name(&self) -> (&str, u32) {
        (
            str::from_utf8(&self.name.0[..self.name.1]).unwrap_or_default(),
            self.game.version,
        )
    }

    /// Lends the world to the caller's handle for the length of `call`.
    fn lending<T>(&self, world: *mut World<'_>, call: impl FnOnce() -> T) -> T {
        unsafe { lend(self.kernel, world.cast()) };
        let result = call();
        unsafe { lend(self.kernel, core::ptr::null_mut()) };
        result
    }

    fn call<T>(
        &self,
        mut side: Side<'_, '_, '_>,
        call: impl FnOnce(*mut c_void, *mut RubbleContext) -> T,
    ) -> T {
        let (world, mut context) = (side.world(), RubbleContext::new(self.kernel, &mut side));
        self.lending(world, || call(self.game.user, &mut context))
    }

    fn plain(
        &self,
        callback: Option<unsafe extern "C" fn(*mut c_void, *mut RubbleContext)>,
        side: Side<'_, '_, '_>,
    ) {
        self.call(side, |user, context| {
            callback.map(|it| unsafe { it(user, context) })
        });
    }

    fn of_player(
        &self,
        callback: Option<unsafe extern "C" fn(*mut c_void, *mut RubbleContext, u8)>,
        side: Side<'_, '_, '_>,
        player: PlayerId,
    ) {
        self.call(side, |user, context| {
            callback.map(|it| unsafe { it(user, context, player.0) })
        });
    }

    fn of_identity(&self, side: Side<'_, '_, '_>, player: PlayerId, who: Identity) {
        self.call(side, |user, context| {
            (self.game.identified).map(|it| unsafe { it(user, context, player.0, who.0.as_ptr()) })
        });
    }

    fn of_action(&self, side: Side<'_, '_, '_>, from: PeerId, bytes: &[u8]) -> bool {
        self.call(side, |user, context| {
            self.game.act.is_some_and(|act| unsafe {
                act(user, context, from.0, bytes.as_ptr(), bytes.len())
            })
        })
    }
}

/// Desync reports carry this, and the handshake the caller's name.
const NAME: &str = "a game in C";

impl game::Game for Callbacks {
    const NAME: &str = NAME;
    type Input = Input;
    type Action = ();
    type Event = GameEvent;

    fn identity(&self) -> (&str, u32) {
        self.name()
    }

    fn state_bytes(&self) -> u32 {
        self.game.state_bytes + PART_OVERHEAD
    }

    fn tick(&mut self, context: &mut Context<Self>) {
        self.plain(self.game.tick, Side::Peer(context));
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, (): ()) -> bool {
        self.act_bytes(context, from, &[])
    }

    fn act_bytes(&mut self, context: &mut Context<Self>, from: PeerId, bytes: &[u8]) -> bool {
        self.of_action(Side::Peer(context), from, bytes)
    }

    fn joined(&mut self, context: &mut Context<Self>, player: PlayerId) {
        self.of_player(self.game.joined, Side::Peer(context), player);
    }

    fn identified(&mut self, context: &mut Context<Self>, player: PlayerId, who: Identity) {
        self.of_identity(Side::Peer(context), player, who);
    }

    fn left(&mut self, context: &mut Context<Self>, player: PlayerId) {
        self.of_player(self.game.left, Side::Peer(context), player);
    }

    fn predicts_bytes(&self, bytes: &[u8]) -> bool {
        self.game
            .predicts
            .is_none_or(|predicts| unsafe { predicts(self.game.user, bytes.as_ptr(), bytes.len()) })
    }

    /// `load` replaces all of the state.
    fn reset(&mut self) {}

    fn save(&self, parts: &mut Parts<'_>) -> Result<(), Error> {
        let Some(save) = self.game.save else {
            return Ok(());
        };
        let capacity = self.game.state_bytes as usize;
        let len = unsafe { save(self.game.user, self.scratch, capacity) };
        let scratch = unsafe { core::slice::from_raw_parts(self.scratch, capacity) };
        parts.put(
            0,
            scratch
                .get(..len)
                .ok_or(Error::Full(Resource::StateBytes))?,
        )
    }

    fn load(&mut self, part: Part<'_>) -> Result<(), Error> {
        self.migrate(self.game.version, part)
    }

    fn migrate(&mut self, version: u32, part: Part<'_>) -> Result<(), Error> {
        let bytes: &[u8] = part.decode()?;
        let loaded = self.game.load.is_some_and(|load| unsafe {
            load(self.game.user, version, bytes.as_ptr(), bytes.len())
        });
        loaded.then_some(()).ok_or(Error::Malformed)
    }
}

impl hybrid::Game for Callbacks {
    const NAME: &str = NAME;
    type Input = Input;
    type Action = ();
    type Call = ();

    fn identity(&self) -> (&str, u32) {
        self.name()
    }

    fn host_tick(&mut self, host: &mut Host<Self>) {
        self.plain(self.game.tick, Side::Host(host));
    }

    fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, (): ()) -> bool {
        self.host_act_bytes(host, from, &[])
    }

    fn host_act_bytes(&mut self, host: &mut Host<Self>, from: PeerId, bytes: &[u8]) -> bool {
        self.of_action(Side::Host(host), from, bytes)
    }

    fn joined(&mut self, host: &mut Host<Self>, player: PlayerId) {
        self.of_player(self.game.joined, Side::Host(host), player);
    }

    fn identified(&mut self, host: &mut Host<Self>, player: PlayerId, who: Identity) {
        self.of_identity(Side::Host(host), player, who);
    }

    fn left(&mut self, host: &mut Host<Self>, player: PlayerId) {
        self.of_player(self.game.left, Side::Host(host), player);
    }

    fn took_over(&mut self, host: &mut Host<Self>) {
        self.plain(self.game.took_over, Side::Host(host));
    }

    fn drive(&mut self, world: &mut World<'_>, body: BodyId, input: Input) {
        self.lending(world, || {
            self.game.drive.map(|drive| unsafe {
                drive(self.game.user, self.kernel, body.into(), input.0.as_ptr())
            })
        });
    }

    fn client_tick(&mut self, client: &mut Client) {
        self.plain(self.game.client_tick, Side::Client(client));
    }

    fn client_call_bytes(&mut self, client: &mut Client, from: PeerId, bytes: &[u8]) {
        self.call(Side::Client(client), |user, context| {
            self.game
                .client_call
                .map(|it| unsafe { it(user, context, from.0, bytes.as_ptr(), bytes.len()) })
        });
    }
}
