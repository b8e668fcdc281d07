//! How large a room is, and how one peer behaves in it.

use core::fmt;

use rubblestep_core::{Error, Limits};
use rubblestep_hal::Micros;
use serde::{Deserialize, Serialize};

use super::entry::PIECE_BYTES;
use super::ring::RECORD_BYTES;
use super::{Identity, Key};

/// The most peers in a room.
pub const MAX_PEERS: usize = 32;
/// The most players in a room.
pub const MAX_PLAYERS: usize = 32;
/// The most ticks that a peer can run ahead of the stream.
pub const MAX_WINDOW: usize = 64;
/// The longest encoding of one player's input.
pub const INPUT_BYTES: usize = 16;

/// The limits that all peers of a room must share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Capacity {
    /// Peers, the owner among them: at most [`MAX_PEERS`].
    pub peers: u8,
    /// The longest encoding of an action.
    pub action_bytes: u32,
    /// The recent stream. A peer that falls behind by half of this is dropped.
    pub log_bytes: u32,
    /// One peer's inputs and actions on their way to being ordered.
    pub queue_bytes: u32,
}

impl Capacity {
    /// For that many peers and actions of that size, with the rest in proportion.
    pub const fn new(peers: u8, action_bytes: u32) -> Self {
        let large = action_bytes as usize > PIECE_BYTES;
        Self {
            peers,
            action_bytes,
            log_bytes: action_bytes
                .saturating_mul(8)
                .saturating_add(8192 + 4096 * peers as u32),
            queue_bytes: if large { 16384 } else { 2048 },
        }
    }
}

/// One peer's settings. Only `key`, `capacity` and `prefabs` must be the same on all.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Config {
    /// The room's shared secret.
    pub key: Key,
    /// Makes this peer's nonces. On a real network it must be secret, and new for each room.
    pub entropy: u64,
    /// The limits that all peers share.
    pub capacity: Capacity,
    /// Any digest of what the game needs that is not in its state, such as prefab files.
    pub prefabs: u64,
    /// Room for a snapshot of the state, to be sent or received. Repairs need room for two.
    pub snapshot_bytes: u32,
    /// The players on this peer: none for a spectator or a dedicated owner.
    pub players: u8,
    /// Whether it may host, or succeed an owner. If not, it needs less memory.
    #[doc(alias("host migration", "election"))]
    pub can_own: bool,
    /// Ticks a second, from 1 to 1,000. A joiner takes the room's.
    pub tick_rate: u16,
    /// Ticks from giving an input to its taking effect.
    pub input_delay: u8,
    /// The most ticks to run ahead of the stream, up to [`MAX_WINDOW`]. 0 is lockstep.
    #[doc(alias = "max_prediction")]
    pub window: u8,
    /// Peers compare the hash of every so many confirmed ticks, or with 0 none. A joiner takes the room's.
    #[doc(alias("checksum", "desync_detection"))]
    pub hash_interval: u32,
    /// Whether to keep what a [`Report`](super::Report) of a desync needs. It takes two more
    /// snapshots, another log and 300 KB, and hashes every tick.
    pub reports: bool,
    /// Room for [unreliable messages](super::Room::send_unreliable) between one update and the
    /// next. Each takes up to 7 bytes more than its length.
    pub message_bytes: u32,
    /// The silence after which a peer is taken to have gone.
    pub timeout: Micros,
    /// The most bytes sent on each connection in any second.
    pub send_rate: u32,
    /// As owner: the most bytes a second ordered for each peer. Each request counts as 64 at least.
    /// A hybrid game's own changes have as much again.
    pub request_rate: u32,
    /// Who is at this peer. The game is [told](crate::game::Game::identified) when it joins or hosts.
    pub identity: Option<Identity>,
}

/// It leaves out the secrets.
impl fmt::Debug for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Config")
            .field("capacity", &self.capacity)
            .field("prefabs", &self.prefabs)
            .field("snapshot_bytes", &self.snapshot_bytes)
            .field("players", &self.players)
            .field("can_own", &self.can_own)
            .field("tick_rate", &self.tick_rate)
            .field("input_delay", &self.input_delay)
            .field("window", &self.window)
            .field("hash_interval", &self.hash_interval)
            .field("reports", &self.reports)
            .field("message_bytes", &self.message_bytes)
            .field("timeout", &self.timeout)
            .field("send_rate", &self.send_rate)
            .field("request_rate", &self.request_rate)
            .field("identity", &self.identity)
            .finish_non_exhaustive()
    }
}

impl Config {
    /// One player at 60 Hz, in a room for 16 peers with small actions.
    pub const fn new(key: Key, entropy: u64) -> Self {
        Self {
            key,
            entropy,
            capacity: Capacity::new(16, PIECE_BYTES as u32),
            prefabs: 0,
            snapshot_bytes: 1 << 20,
            players: 1,
            can_own: true,
            tick_rate: 60,
            input_delay: 2,
            window: 16,
            hash_interval: 30,
            reports: false,
            message_bytes: 4096,
            timeout: Micros::from_millis(3000),
            send_rate: 125_000,
            request_rate: 64_000,
            identity: None,
        }
    }

    /// The same with at least the `snapshot_bytes` that a world with these limits can fill.
    pub const fn with_room_for(self, limits: &Limits) -> Self {
        // Each is more than a leaf of that kind takes, with its key and uncompressed.
        let small = limits.shapes as u64 + limits.anchors as u64 + limits.materials as u64;
        let large = limits.bodies as u64 + limits.joints as u64 + limits.contacts as u64;
        let bricks = limits.bricks as u64 + limits.strengths as u64 + limits.pairs as u64;
        let world = 96 * (small + bricks) + 512 * (large + limits.mixed_bricks as u64);
        let bytes = world + (1 << 16);
        let snapshot_bytes = match bytes {
            _ if bytes <= self.snapshot_bytes as u64 => self.snapshot_bytes,
            ..0x8000_0000 => bytes as u32,
            _ => 0x7FFF_FFFF,
        };
        Self {
            snapshot_bytes,
            ..self
        }
    }

    /// Names the first value that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let Capacity {
            peers,
            action_bytes,
            log_bytes,
            queue_bytes,
        } = self.capacity;
        Error::unless((1..=MAX_PEERS).contains(&usize::from(peers)), "peers")?;
        Error::unless(action_bytes <= 1 << 26, "action_bytes")?;
        Error::unless(log_bytes >= 8192.max(action_bytes * 8), "log_bytes")?;
        Error::unless(
            (2 * RECORD_BYTES as u32..=1 << 20).contains(&queue_bytes),
            "queue_bytes",
        )?;
        Error::unless(usize::from(self.players) <= MAX_PLAYERS, "players")?;
        Error::unless((1..=1000).contains(&self.tick_rate), "tick_rate")?;
        Error::unless(usize::from(self.window) <= MAX_WINDOW, "window")?;
        Error::unless(usize::from(self.input_delay) <= MAX_WINDOW, "input_delay")?;
        Error::unless(
            (100_000..=3_600_000_000).contains(&self.timeout.0),
            "timeout",
        )?;
        Error::unless(self.send_rate >= 2400, "send_rate")?;
        Error::unless(self.request_rate >= 1000, "request_rate")
    }
}
