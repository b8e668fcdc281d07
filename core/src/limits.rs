//! How large a world may grow, and so how much memory it takes.

use crate::Error;
use crate::kernel::Parts;
use crate::store::Arena;

/// The capacity of each pool. Peers need the same limits to get the same results, since running
/// full is a result too. Only `events` never changes one.
///
/// ```
/// use rubblestep_core::{Kernel, Limits};
///
/// const LIMITS: Limits = {
///     let mut limits = Limits::new(64, 8);
///     limits.mixed_bricks = 16;
///     limits
/// };
/// let mut buffer = [0; LIMITS.bytes()];
/// let kernel = Kernel::new(&LIMITS, &mut buffer)?;
/// # Ok::<(), rubblestep_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Limits {
    /// Bodies of every kind, prefabs too.
    pub bodies: u32,
    /// Shapes, over all bodies.
    pub shapes: u32,
    /// Bricks of 8×8×8 that hold a voxel, over all shapes.
    pub bricks: u32,
    /// How many of those may hold more than one material.
    pub mixed_bricks: u32,
    /// How many bricks of one body a single hit may reach. The search that follows has no limit.
    pub hit_bricks: u32,
    /// The highest [material number](crate::MaterialId::number): 255 for one full palette.
    pub materials: u32,
    /// Joints.
    pub joints: u32,
    /// Anchor boxes.
    pub anchors: u32,
    /// For physics: pairs of bodies, or of a body and the ground, that touch or nearly do.
    pub pairs: u32,
    /// For physics: sets of up to four contact points. A pair that touches takes one to three.
    pub contacts: u32,
    /// For physics: contact events in one tick.
    pub contact_events: u32,
    /// Events that can wait to be polled. With 0, none are made.
    pub events: u32,
    /// Encoded commands that can wait to be sent. With 0, none are kept.
    pub stream_bytes: u32,
    /// Old values kept for rewinding, and for taking back a transaction that fails part of the
    /// way. Changing a brick takes about 100 bytes, and moving one to a piece up to 1,000.
    pub journal_bytes: u32,
    /// For stress: the most bricks that are judged as one structure. A tick judges at most twice as
    /// many. With 0, nothing is judged, and the code for it is left out of the program.
    pub stress_bricks: u32,
    /// For stress: materials with a strength of their own, and reinforced bricks.
    pub strengths: u32,
}

impl Limits {
    /// The most of anything that is counted in items.
    pub const MAX_ITEMS: u32 = 1 << 23;

    /// Limits for that many bricks and bodies, with the others in proportion.
    pub const fn new(bricks: u32, bodies: u32) -> Self {
        const fn within(value: u32, low: u32, high: u32) -> u32 {
            if value < low {
                low
            } else if value > high {
                high
            } else {
                value
            }
        }
        Self {
            bodies,
            shapes: within(bodies.saturating_add(bodies / 4 + 4), 0, Self::MAX_ITEMS),
            bricks,
            mixed_bricks: bricks,
            hit_bricks: within(bricks, 0, within(bricks / 8, 4096, u32::MAX)),
            materials: 255,
            joints: within(bodies / 4 + 4, 0, Self::MAX_ITEMS),
            anchors: 16,
            pairs: within(bodies.saturating_mul(10), 0, Self::MAX_ITEMS),
            contacts: within(bodies.saturating_mul(8), 0, Self::MAX_ITEMS),
            contact_events: within(bodies.saturating_mul(4), 0, 4096),
            events: within(bricks, 64, 4096),
            stream_bytes: within(bricks.saturating_mul(64), 4096, 1 << 20),
            journal_bytes: within(
                bricks
                    .saturating_add(bodies.saturating_mul(16))
                    .saturating_mul(512),
                16384,
                256 << 20,
            ),
            stress_bricks: 0,
            strengths: 0,
        }
    }

    /// The same with room for stress, in structures of up to that many bricks.
    pub const fn with_stress(self, bricks: u32) -> Self {
        let strengths = (bricks / 2).saturating_add(self.materials);
        Self {
            stress_bricks: bricks,
            strengths,
            ..self
        }
    }

    /// The size of the buffer that [`Kernel::new`](crate::Kernel::new) needs, at any alignment.
    pub const fn bytes(&self) -> usize {
        Arena::buffer_size(Parts::bytes(self))
    }

    /// Whether a world can have these limits.
    pub fn check(&self) -> Result<(), Error> {
        let Self {
            bodies,
            shapes,
            bricks,
            mixed_bricks,
            hit_bricks,
            materials,
            joints,
            anchors,
            pairs,
            contacts,
            contact_events,
            events,
            stream_bytes: _,
            journal_bytes: _,
            stress_bricks,
            strengths,
        } = *self;
        let counts = [
            bodies,
            shapes,
            bricks,
            mixed_bricks,
            hit_bricks,
            joints,
            anchors,
            pairs,
            contacts,
            contact_events,
            events,
            stress_bricks,
            strengths,
        ];
        let fit = counts.iter().all(|&count| count <= Self::MAX_ITEMS);
        Error::unless(fit && materials <= u32::from(u16::MAX), "limits")
    }
}
