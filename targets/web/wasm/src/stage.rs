//! The level, and the sizes of the worlds and the room that play it.

use anyhow::{Result, ensure};
use rubblestep::hal::Micros;
use rubblestep::net::{Capacity, Config, Key};
use rubblestep::{Limits, Snapshot, World};
use rubblestep_desktop::scenario::Scenario;
use rubblestep_desktop::vox::Vox;
use rubblestep_desktop::{Cell, Level, Scenery};

const MAX_PEERS: u64 = 6;
/// Of WebAssembly's 4 GiB, what the peers may take. The rest is for meshes and recordings.
const PEER_BYTES: u64 = 2 << 30;
/// Rectangles of surface. Each takes 64 bytes in a mesh, and both panes' come in one reply.
const MAX_QUADS: usize = 1_000_000;
/// Every peer simulates on the page's one thread, so rubble is cleared beyond this.
const DEBRIS: u32 = 250;
/// More than a peer takes for its log, and for sending and repairing the largest mod.
const ROOM_BYTES: u64 = 40 << 20;
const JOURNAL_BYTES: u32 = 32 << 20;
const STREAM_BYTES: u32 = 1 << 20;

pub struct Stage {
    pub size: Cell,
    pub voxels: u64,
    /// The world at tick 0, as a snapshot file. Every peer has it, as it would have a game's levels.
    pub level: Vec<u8>,
    pub limits: Limits,
    /// Its `entropy` is still to be set.
    pub config: Config,
}

impl Stage {
    /// From a .vox file, or else the town.
    pub fn new(vox: Option<&[u8]>) -> Result<Self> {
        let scenario = scenario();
        let scenery = match vox {
            Some(bytes) => Scenery::from_vox(&Vox::read(bytes)?, &scenario)?,
            None => Scenery::town(),
        };
        let voxels = scenery.voxels().count();
        ensure!(voxels > 0, "it has no visible voxels");
        let level = Level::new(&scenario, scenery)?;
        let mut limits = rubblestep_mods::limits::for_world(level.limits(&scenario));
        (limits.journal_bytes, limits.stream_bytes) = (JOURNAL_BYTES, STREAM_BYTES);
        limits.events = 8192;
        let config = config(&limits)?;

        let mut world = World::owned(&limits)?;
        world.keep_commands(false);
        level.load(&scenario, &mut world)?;
        check_surface(&world)?;
        let mut file = Vec::new();
        Snapshot::save(&mut world, &mut file)?;
        Ok(Self {
            size: level.size(),
            voxels,
            level: file,
            limits,
            config,
        })
    }

    /// The world of a snapshot file.
    pub fn load(&self, file: &[u8]) -> Result<World<'static>> {
        let mut world = World::owned(&self.limits)?;
        Snapshot::open(&file)?.load(&mut world)?;
        Ok(world)
    }
}

fn scenario() -> Scenario {
    let mut scenario = Scenario::default();
    (
        scenario.collapse,
        scenario.weld_diagonals,
        scenario.min_piece,
    ) = (true, true, 8);
    (scenario.limits.bodies, scenario.limits.debris) = (Some(4 * DEBRIS), Some(DEBRIS));
    scenario
}

fn check_surface(world: &World<'_>) -> Result<()> {
    let quads = world
        .bodies()
        .flat_map(|body| body.bricks().flat_map(move |it| body.quads(it)));
    ensure!(
        quads.take(MAX_QUADS + 1).count() <= MAX_QUADS,
        "it is too detailed for a page: its surface is over the limit of {MAX_QUADS} rectangles"
    );
    Ok(())
}

/// For as many peers as memory allows.
fn config(limits: &Limits) -> Result<Config> {
    // A repair holds two snapshots. A brick takes at most 600 bytes, and the pool is over twice
    // the level's size.
    let snapshot_bytes = 600 * u64::from(limits.bricks) + (4 << 20);
    let each = (World::bytes(limits) as u64).saturating_add(snapshot_bytes + ROOM_BYTES);
    let peers = (PEER_BYTES / each).min(MAX_PEERS);
    ensure!(
        peers >= 2,
        "it is too large for a page: each peer would take {} MiB, and two must fit in {}",
        each >> 20,
        PEER_BYTES >> 20
    );
    let mut config = Config::new(Key::new([0; 16]), 0);
    config.capacity = Capacity::new(peers as u8, 64);
    config.snapshot_bytes = snapshot_bytes as u32;
    // A second between checks is long enough to see a desync before it is mended.
    (config.window, config.hash_interval) = (32, 60);
    config.timeout = Micros::from_millis(2000);
    Ok(rubblestep_mods::limits::for_room(config))
}
