//! One peer's settings.

use core::ffi::c_char;

use rubblestep::hal::Micros;
use rubblestep::hybrid::{ClientPhysics, Options};
use rubblestep::net::{Capacity, Config, Identity, Key, Terms};

use crate::RubbleStatus;
use crate::pointer::{input, text};
use crate::sized::{Growable, give_sized};
use crate::status::{Outcome, choose, status_of};

/// The world's own physics, though it breaks nothing.
pub const RUBBLE_CLIENT_PHYSICS_BUILT_IN: u32 = 0;
/// No physics: bodies glide at their last velocities.
pub const RUBBLE_CLIENT_PHYSICS_GLIDE: u32 = 1;
/// The game's `client_tick`, from the world's poses and velocities.
pub const RUBBLE_CLIENT_PHYSICS_OWN: u32 = 2;

/// One peer's settings. The key, `prefabs`, `peers`, the three sizes after that, and the sizes of
/// the shared table must be the same on all.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RubbleConfig {
    /// The size of this struct.
    pub struct_size: u32,
    /// The room's shared secret: 128 random bits.
    pub key: [u8; 16],
    /// If not null, UTF-8 text from which the key is made instead. Only `rubble_room_init` reads it.
    pub password: *const c_char,
    /// Makes this peer's nonces. On a real network it must be secret, and new for each room.
    pub entropy: u64,
    /// Any digest of what the game needs that is not in its state.
    pub prefabs: u64,
    /// The microseconds of silence after which a peer is taken to have gone.
    pub timeout: u64,
    /// The most peers, the owner among them: up to 32.
    pub peers: u8,
    /// The longest action.
    pub action_bytes: u32,
    /// The recent stream. With 0 it is in proportion to the two above.
    pub log_bytes: u32,
    /// One peer's inputs and actions on their way. With 0 it is in proportion too.
    pub queue_bytes: u32,
    /// Room for a snapshot of the state. Repairs need room for two.
    pub snapshot_bytes: u32,
    /// Room for unreliable messages between one update and the next.
    pub message_bytes: u32,
    /// The most bytes sent on each connection in any second.
    pub send_rate: u32,
    /// As owner: the most bytes a second ordered for each peer.
    pub request_rate: u32,
    /// Peers compare the hash of every so many confirmed ticks, or with 0 none.
    pub hash_interval: u32,
    /// Ticks a second. A joiner takes the room's.
    pub tick_rate: u16,
    /// The players on this peer: none for a spectator or a dedicated owner.
    pub players: u8,
    /// Not 0 if it may host, or succeed an owner.
    pub can_own: u8,
    /// Not 0 to keep what a report of a desync needs.
    pub reports: u8,
    /// For rollback: ticks from giving an input to its taking effect.
    pub input_delay: u8,
    /// For rollback: the most ticks to run ahead of the stream, up to 64. 0 is lockstep.
    pub window: u8,
    /// For hybrid rooms: how many of this peer's players have their bodies predicted.
    pub predicted: u8,
    /// For hybrid rooms: one of the `RUBBLE_CLIENT_PHYSICS_` constants.
    pub physics: u32,
    /// For hybrid rooms: the most entries in the shared table.
    pub shared_entries: u32,
    /// For hybrid rooms: the longest value there, or call. At most 896.
    pub value_bytes: u32,
    /// For hybrid rooms: room for the host's calls on their way into the stream.
    pub call_bytes: u32,
    /// If not null, 16 bytes that say who is at this peer, for the game's `identified`. Only
    /// `rubble_room_init` reads them.
    pub identity: *const u8,
}

/// The defaults: one player at 60 Hz, in a room for 16 peers. Go on to set the key or a password.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_config(entropy: u64, config: *mut RubbleConfig) -> RubbleStatus {
    let (own, options) = (Config::new(Key::new([0; 16]), entropy), Options::new());
    status_of(|| {
        give_sized(config, || {
            Ok(RubbleConfig {
                struct_size: RubbleConfig::SIZE,
                key: [0; 16],
                password: core::ptr::null(),
                entropy,
                prefabs: own.prefabs,
                timeout: own.timeout.0,
                peers: own.capacity.peers,
                action_bytes: own.capacity.action_bytes,
                log_bytes: 0,
                queue_bytes: 0,
                snapshot_bytes: own.snapshot_bytes,
                message_bytes: own.message_bytes,
                send_rate: own.send_rate,
                request_rate: own.request_rate,
                hash_interval: own.hash_interval,
                tick_rate: own.tick_rate,
                players: own.players,
                can_own: own.can_own.into(),
                reports: own.reports.into(),
                input_delay: own.input_delay,
                window: own.window,
                predicted: options.predicted,
                physics: RUBBLE_CLIENT_PHYSICS_BUILT_IN,
                shared_entries: options.shared_entries,
                value_bytes: options.value_bytes,
                call_bytes: options.call_bytes,
                identity: core::ptr::null(),
            })
        })
    })
}

impl RubbleConfig {
    pub(super) fn fitted(mut self, terms: &Terms) -> Self {
        let (capacity, mut own) = (terms.capacity(), Config::new(Key::new(self.key), 0));
        own.snapshot_bytes = self.snapshot_bytes;
        self.snapshot_bytes = own.with_room_for(&terms.limits()).snapshot_bytes;
        (self.peers, self.action_bytes) = (capacity.peers, capacity.action_bytes);
        (self.log_bytes, self.queue_bytes) = (capacity.log_bytes, capacity.queue_bytes);
        if let Some(sizes) = terms.shared_table() {
            [self.shared_entries, self.value_bytes] = sizes;
        }
        self
    }

    pub(super) unsafe fn checked(&self) -> Outcome<(Config, Options)> {
        let key = match self.password.is_null() {
            true => Key::new(self.key),
            false => Key::from_text(text(self.password, "password")?),
        };
        let (mut own, mut options) = (Config::new(key, self.entropy), Options::new());
        own.capacity = Capacity::new(self.peers, self.action_bytes);
        let sizes = [
            (&mut own.capacity.log_bytes, self.log_bytes),
            (&mut own.capacity.queue_bytes, self.queue_bytes),
        ];
        sizes
            .into_iter()
            .filter(|&(_, given)| given != 0)
            .for_each(|(size, given)| *size = given);
        (own.prefabs, own.timeout) = (self.prefabs, Micros(self.timeout));
        (own.snapshot_bytes, own.message_bytes) = (self.snapshot_bytes, self.message_bytes);
        (own.send_rate, own.request_rate) = (self.send_rate, self.request_rate);
        (own.hash_interval, own.tick_rate) = (self.hash_interval, self.tick_rate);
        (own.players, own.can_own, own.reports) =
            (self.players, self.can_own != 0, self.reports != 0);
        (own.input_delay, own.window) = (self.input_delay, self.window);
        if !self.identity.is_null() {
            own.identity = Some(Identity(*input(self.identity.cast())?));
        }
        own.check()?;
        let physics = [
            ClientPhysics::BuiltIn,
            ClientPhysics::Glide,
            ClientPhysics::Own,
        ];
        options.physics = choose(&physics, self.physics, "physics")?;
        (options.shared_entries, options.value_bytes) = (self.shared_entries, self.value_bytes);
        (options.call_bytes, options.predicted) = (self.call_bytes, self.predicted);
        options.clients = own.guests() as u8;
        Ok((own, options))
    }
}
