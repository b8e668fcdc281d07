//! What the page asks and is told. `src/room/protocol.ts` has the same shapes.

use bytemuck::Pod;
use rubblestep::hal::Micros;
use rubblestep::net::{Config, Key};
use rubblestep_wreckers::{Action, Input};
use serde::{Deserialize, Serialize};

pub type Point = [f32; 3];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    Rollback,
    Hybrid,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    /// On the .vox file that follows, or else on the town.
    Open {
        mode: Mode,
        has_file: bool,
    },
    /// On the town, as one peer of a real room.
    Connect(Invitation),
    /// As a player of the game.
    Play(Invitation),
    /// Has the owner put the .wasm file that follows in the place of the room's mod.
    LoadMod {},
    Room(Order),
}

#[derive(Deserialize)]
pub struct Invitation {
    pub room: String,
    pub key: String,
    pub host: bool,
    /// Random bytes, as WebAssembly has none of its own.
    pub secret: [u8; 16],
    pub entropy: [u8; 8],
}

impl Invitation {
    /// A closed tab is noticed at once, so this need only catch a dead network. It allows for a slow page.
    const TIMEOUT: Micros = Micros::from_millis(10_000);

    pub fn key(&self) -> Key {
        Key::from_text(&self.key)
    }

    pub fn applied_to(&self, mut config: Config) -> Config {
        (config.key, config.entropy, config.timeout) =
            (self.key(), u64::from_le_bytes(self.entropy), Self::TIMEOUT);
        config
    }
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Order {
    /// Well under a tick, so that the history sees each of the owner's.
    Step {
        micros: u64,
    },
    /// Updates a real room with the WebSocket's messages, and gives those to send.
    Exchange {
        now_micros: u64,
        received: Vec<Vec<u8>>,
    },
    Draw {
        eye: Ray,
        aim: Option<Aim>,
    },
    Blast {
        aim: Aim,
        radius: f32,
    },
    /// Sends the mod an action.
    Act {
        pane: usize,
        text: String,
    },
    SetLink {
        round_trip_ms: u32,
        loss_percent: u32,
    },
    Watch {
        pane: usize,
        peer: u32,
    },
    AddPlayer,
    DropOwner,
    Corrupt,
    Record,
    /// A frame of the game.
    Show,
    Control {
        input: Input,
        action: Option<Action>,
    },
}

#[derive(Clone, Copy, Deserialize)]
pub struct Ray {
    pub from: Point,
    pub toward: Point,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Aim {
    pub pane: usize,
    pub ray: Ray,
}

/// The arrays of a reply, which would be slow as JSON.
#[derive(Default)]
pub struct Blob(Vec<u8>);

/// Where an array starts and ends in the blob.
pub type Span = [usize; 2];

impl Blob {
    pub fn put<T: Pod>(&mut self, items: &[T]) -> Span {
        let start = self.0.len();
        self.0.extend_from_slice(bytemuck::cast_slice(items));
        [start, self.0.len()]
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

#[derive(Serialize)]
pub struct Frame {
    /// The network's time.
    pub seconds: f64,
    pub panes: Vec<Drawing>,
    pub peers: Vec<PeerFacts>,
    pub news: Vec<News>,
    /// Where the aim meets a voxel.
    pub target: Option<Point>,
}

/// What has changed in a pane since its last drawing.
#[derive(Default, Serialize)]
pub struct Drawing {
    pub peer: Option<u32>,
    /// The numbers of bodies that are no more.
    pub gone: Vec<u32>,
    pub chunks: Vec<Chunk>,
    /// Eight floats for each body that has moved: its number, position and rotation.
    pub poses: Span,
    /// Six floats for each speck: its position and colour.
    pub dust: Span,
    pub blasts: Vec<Flash>,
    /// The rows of text on the mod's screens.
    pub screens: Vec<String>,
}

/// The faces of one part of a body, which replace any that it had. Each has four vertices.
#[derive(Serialize)]
pub struct Chunk {
    pub body: u32,
    pub place: [u16; 3],
    pub positions: Span,
    pub normals: Span,
    pub colours: Span,
}

#[derive(Serialize)]
pub struct Flash {
    pub centre: Point,
    pub radius: f32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PeerFacts {
    pub number: u32,
    pub role: Role,
    pub confirmed_tick: u64,
    pub ticks_ahead: u64,
    /// Of its voxels as they are now, guesses and all.
    pub voxel_hash: String,
    pub check: Option<Check>,
    pub bodies: u32,
    pub removed: u64,
    pub repairs: u64,
    /// Those since the last frame.
    pub samples: Vec<Sample>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Owner,
    Following,
    Joining,
    Repairing,
    HandingOver,
}

/// The hash of a peer's confirmed state at a tick.
#[derive(Serialize)]
pub struct Check {
    pub tick: u64,
    pub hash: String,
    /// Whether it is the owner's, if there is an owner that hashed this tick.
    pub agrees: Option<bool>,
}

/// A tenth of a second.
#[derive(Serialize)]
pub struct Sample {
    /// Bytes a second.
    pub up: u64,
    pub down: u64,
    /// The ticks undone by its deepest rollback.
    pub depth: u64,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum News {
    Joined { peer: u32, bytes: u64 },
    Dropped { peer: u32 },
    TookOver { peer: u32, tick: u64 },
    Corrupted { peer: u32, at: Point },
    Desync { peer: u32, tick: u64 },
    Repaired { peer: u32, bytes: u64 },
    Ended { peer: u32, why: String },
    Mod { peer: u32, text: String },
}

/// Hashes are too wide for JavaScript's numbers.
pub fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}
