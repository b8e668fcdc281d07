//! Recordings: snapshots, and for each tick between them its input, its effects and its hashes.
//!
//! Inputs are bytes that only the caller's tick function understands. Effects are the commands and
//! sampled poses that came of them, so a recording plays even where it cannot be simulated again.
//!
//! ```
//! use rubblestep::recording::{Options, Recorder, Recording};
//! use rubblestep::*;
//!
//! fn tick(world: &mut World<'_>, input: &[u8]) -> Result<(), Error> {
//!     world.clear_commands();
//!     if let &[height] = input {
//!         let def = BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(0, 0, height.into()));
//!         world.edit().spawn(&def, &Block::new([2; 3], MaterialId::new(0, 1)))?;
//!     }
//!     world.step();
//!     Ok(())
//! }
//!
//! const LIMITS: Limits = Limits::new(8, 4);
//! let (mut memory, mut file) = ([0; World::bytes(&LIMITS)], [0; 4096]);
//! let (mut world, mut sink) = (World::new(&LIMITS, &mut memory)?, &mut file[..]);
//! let mut recorder = Recorder::new(Options::new(7), 0, [0; 4]);
//! recorder.start(&mut sink, &mut world, &Annex::default())?;
//! for input in [&[9][..], &[], &[20], &[]] {
//!     tick(&mut world, input)?;
//!     recorder.tick(&mut sink, &mut world, input)?;
//! }
//! recorder.finish(&mut sink, &mut world, &Annex::default())?;
//!
//! // A regression test: it panics with the first tick that comes out differently.
//! Recording::assert_replays(&file, &mut world, &mut [0; 16], &mut tick);
//! # Ok::<(), file::FileError>(())
//! ```

mod open;
mod play;
mod poses;
mod record;
mod ring;
mod verify;
mod witness;

pub use open::{Keyframe, Recording};
pub use play::{Playback, Tick};
pub use record::{Options, Recorder};
pub use ring::Ring;
pub use verify::{ReplayError, TickFn};
pub use witness::{Played, Witness};

/// The tags of a recording's own sections. A keyframe's is followed by a snapshot's sections.
const KEYFRAME: u16 = 512;
const TICK: u16 = 513;
const NEEDS: u16 = 514;
const END: u16 = 515;
