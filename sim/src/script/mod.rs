//! A built-in kind of input: holes, blasts, paint and fire. The `rubblestep` command records these, so
//! any board can simulate its recordings again.
//!
//! A tick's input is its [`Action`]s, one after another in postcard's encoding.

mod replay;

use rubblestep_core::layer::WorldBox;
use rubblestep_core::{Error, Fx, Hit, HitReport, Vec3, Volume};
use serde::{Deserialize, Serialize};

#[cfg(feature = "alloc")]
pub use replay::assert_replays;
pub use replay::{GAME, memory_to_verify, tick, verify, verify_with};

use crate::gameplay::Fire;
use crate::physics::JobSystem;
use crate::{Blast, StepReport, Workers, World};

/// Something that happens at the start of a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Action {
    /// Physics does nothing in this tick.
    Still,
    /// A cut.
    Hit(Hit),
    /// A [`Blast::new`] of the largest radius, with these of its fields changed.
    Blast {
        /// Where.
        centre: Vec3,
        /// In soft, medium and hard voxels.
        radii: [Fx; 3],
        /// How far short the edge may fall.
        ragged: Fx,
        /// What it gives a light body at its centre. The impulse grows with it.
        speed: Fx,
    },
    /// Gives every voxel in a sphere another entry of its shape's palette.
    Paint {
        /// The sphere's centre.
        centre: Vec3,
        /// Its radius.
        radius: Fx,
        /// The entry.
        index: u8,
    },
    /// The next action, a hit or a blast, keeps this share of its hole as chunks.
    Rubble(Fx),
    /// Lights a [`Fire::DEFAULT`] there. Flames burn on in every tick.
    Ignite(Vec3),
}

impl Action {
    /// The longest encoding.
    pub const MAX_BYTES: usize = 128;

    /// Its encoding, to append to a tick's input.
    pub fn encode<'b>(&self, buffer: &'b mut [u8; Self::MAX_BYTES]) -> Result<&'b [u8], Error> {
        postcard::to_slice(self, buffer)
            .map(|bytes| &*bytes)
            .map_err(|_| Error::BufferTooSmall)
    }

    fn play(&self, world: &mut World<'_>, rubble: Fx) -> Result<HitReport, Error> {
        match *self {
            Self::Still | Self::Rubble(_) => Ok(HitReport::default()),
            Self::Hit(hit) => world.edit().hit_with_rubble(&hit, rubble),
            Self::Blast {
                centre,
                radii,
                ragged,
                speed,
            } => {
                let radius = radii.into_iter().fold(Fx::ZERO, Fx::max);
                let (usual, impulse) =
                    (Blast::new(centre, radius), radius * radius * radius * speed);
                let reach = usual.reach.min(Fx::from_int(8192));
                world.blast(
                    &Blast {
                        radii,
                        ragged,
                        speed,
                        impulse,
                        reach,
                        rubble,
                        ..usual
                    },
                    &mut |_| {},
                )
            }
            Self::Ignite(point) => Fire::DEFAULT
                .ignite(world, point)
                .map(|_| HitReport::default()),
            Self::Paint {
                centre,
                radius,
                index,
            } => paint(world, &Volume::Sphere { centre, radius }, index)
                .map(|()| HitReport::default()),
        }
    }
}

/// What a tick did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[doc(hidden)]
pub struct Outcome {
    /// Pieces that the actions or fractures turned to dust for want of room.
    pub unfitted: u32,
    /// What physics did.
    pub step: StepReport,
}

/// Plays the actions of `input`, and then one tick of physics. An error comes with the place among
/// the actions of the one that was refused, not counting `Rubble`; those before it have happened.
#[doc(hidden)]
pub fn play(world: &mut World<'_>, input: &[u8]) -> Result<Outcome, (usize, Error)> {
    play_with(world, input, None)
}

/// As [`play`], sharing the tick out among `workers` if there are any.
#[doc(hidden)]
pub fn play_with(
    world: &mut World<'_>,
    mut input: &[u8],
    workers: Option<&dyn Workers>,
) -> Result<Outcome, (usize, Error)> {
    let (mut outcome, mut still, mut place) = (Outcome::default(), false, 0);
    let mut rubble = Fx::ZERO;
    while !input.is_empty() {
        let action: Action;
        (action, input) =
            postcard::take_from_bytes(input).map_err(|_| (place, Error::Malformed))?;
        let unfitted = action
            .play(world, rubble)
            .map_err(|error| (place, error))?
            .unfitted;
        outcome.unfitted = outcome.unfitted.saturating_add(unfitted);
        still |= action == Action::Still;
        (rubble, place) = match action {
            Action::Rubble(share) => (share, place),
            _ => (Fx::ZERO, place + 1),
        };
    }
    let fire = Fire::DEFAULT.burn(world).map_err(|error| (place, error))?;
    outcome.unfitted = outcome.unfitted.saturating_add(fire.unfitted);
    if still {
        world.skip_tick();
    } else {
        outcome.step = world.step_by(JobSystem(workers));
        outcome.unfitted = outcome.unfitted.saturating_add(outcome.step.unfitted);
    }
    Ok(outcome)
}

fn paint(world: &mut World<'_>, volume: &Volume, index: u8) -> Result<(), Error> {
    let area: WorldBox = volume.checked_bounds()?;
    let mut after = 0;
    // There is nowhere to keep a sorted list, so the next body by number is looked for afresh.
    loop {
        let mut next: Option<u32> = None;
        world.visit_bodies(&area, |slot| {
            let number = world.body_at(slot).id().number;
            if number > after && next.is_none_or(|least| number < least) {
                next = Some(number);
            }
        });
        let Some(number) = next else { return Ok(()) };
        for place in 0.. {
            let body = world.body_numbered(number);
            let Some(shape) = body
                .and_then(|body| body.shapes().nth(place))
                .map(|it| it.id())
            else {
                break;
            };
            world.edit().paint(shape, volume, index)?;
        }
        after = number;
    }
}
