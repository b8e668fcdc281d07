//! The most that a mod may take, and the room that a peer needs for one.
//!
//! These decide results, so they are the same on every peer and belong to the rules.

use rubblestep::net::{Capacity, Config};
use rubblestep::{Limits, hybrid};

/// Bytes in a file as it is given, with its debug information.
pub const FILE_BYTES: usize = 32 << 20;
/// Bytes in it without that, which is what travels.
pub const CODE_BYTES: usize = 1 << 20;
/// Bytes of memory. Beyond them `memory.grow` gives -1.
pub const MEMORY_BYTES: usize = 8 << 20;
/// Globals that can change.
pub const GLOBALS: usize = 500;
/// Entries in the table of functions.
pub const TABLE_ENTRIES: usize = 16_384;
/// Calls within calls.
pub const CALL_DEPTH: usize = 1000;
/// Bytes of locals and operands, over all of those.
pub const STACK_BYTES: usize = 1 << 20;
/// Fuel for `tick` and `stepped` together; as much again for a tick's actions, and for the client
/// part. An instruction takes about one.
pub const TICK_FUEL: u64 = 1_000_000;
/// Bytes of text, events, calls and shared values that each of those three may send in a tick.
pub const TICK_BYTES: u64 = 1024;
/// `start`, `save`, `load` and `took_over` each get the fuel and bytes of so many ticks.
pub const START_TICKS: u64 = 20;
/// Bytes in one text, event, call, action or shared value.
pub const MESSAGE_BYTES: usize = 256;
/// Entries of the shared table.
pub const SHARED_ENTRIES: usize = 128;
/// Bytes that `save` may carry over to the next mod.
pub const CARRIED_BYTES: usize = 64 << 10;
/// Screens.
pub const SCREENS: usize = 4;
/// Bytes in the encoding of one screen's commands.
pub const SCREEN_BYTES: usize = 4096;

/// More than the prefix and the encoding add to a message or a file.
const OVERHEAD: usize = 64;

/// The longest action of a room with mods: the one that brings a new file.
pub const ACTION_BYTES: u32 = (CODE_BYTES + OVERHEAD) as u32;

/// `limits` with a spare palette for a mod's materials, and room for some of its bodies and joints.
pub fn for_world(mut limits: Limits) -> Limits {
    const BODIES: u32 = 256;
    let spare = Limits::new(4096, BODIES);
    limits.materials = (limits.materials + 256).min(u16::MAX.into());
    for (limit, more) in [
        (&mut limits.bodies, BODIES),
        (&mut limits.shapes, spare.shapes),
        (&mut limits.bricks, spare.bricks),
        (&mut limits.mixed_bricks, spare.bricks),
        (&mut limits.hit_bricks, spare.bricks),
        (&mut limits.joints, BODIES),
        (&mut limits.anchors, BODIES),
        (&mut limits.pairs, spare.pairs),
        (&mut limits.contacts, spare.contacts),
    ] {
        *limit = limit.saturating_add(more).min(Limits::MAX_ITEMS);
    }
    limits.contact_events = limits.contact_events.max(spare.contact_events);
    limits.stream_bytes = limits.stream_bytes.max(1 << 20);
    limits.journal_bytes = limits.journal_bytes.max(spare.journal_bytes);
    limits
}

/// `config` with room for the largest mod to be replaced, sent to a joiner and repaired.
pub fn for_room(mut config: Config) -> Config {
    let (ours, needed) = (&mut config.capacity, Capacity::new(0, ACTION_BYTES));
    ours.action_bytes = ours.action_bytes.max(needed.action_bytes);
    ours.log_bytes = ours.log_bytes.max(needed.log_bytes);
    ours.queue_bytes = ours.queue_bytes.max(needed.queue_bytes);
    // A repair holds two snapshots, and the keys of pages add under a sixteenth.
    let snapshots = (CODE_BYTES + MEMORY_BYTES) / 16 * 17 * 2;
    config.snapshot_bytes = config.snapshot_bytes.saturating_add(snapshots as u32);
    config
}

/// `options` with room for a mod's shared values and calls.
pub fn for_hybrid(mut options: hybrid::Options) -> hybrid::Options {
    options.shared_entries += SHARED_ENTRIES as u32;
    options.value_bytes = options.value_bytes.max((MESSAGE_BYTES + OVERHEAD) as u32);
    options.call_bytes = options.call_bytes.max(64 << 10);
    options
}
