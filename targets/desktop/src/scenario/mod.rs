//! Scenario files: a scene, the things in it, and what happens when.
//!
//! ```
//! use rubblestep_desktop::scenario::Scenario;
//!
//! let scenario = Scenario::parse(b"ticks = 6.0\n[[hole]]\nat = [1, 2, 3]\nradius = 4")?;
//! assert_eq!(scenario.ticks, 6);
//! # Ok::<(), rubblestep_desktop::scenario::Error>(())
//! ```

mod barrage;
mod events;
mod read;
mod table;
mod text;
mod things;

use rubblestep::{Fx, ImpactDamage, Strength, Vec3};

pub(crate) use events::{Action, Event, Hole};
pub(crate) use table::suggest;
pub(crate) use things::{Joint, JointKind, Motion, Object, SolidBox, Stuff};

/// Why a scenario is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
#[non_exhaustive]
pub struct Error {
    /// The line of the fault, from 1.
    pub line: usize,
    /// What is wrong, as a sentence for the user.
    pub cause: String,
}

impl Scenario {
    /// What it says that is allowed, but is probably not meant.
    pub fn doubts(&self) -> impl Iterator<Item = Error> {
        let is_beyond_half_a_turn = |end: &Fx| end.abs() > Fx::from_ratio(315, 100);
        let hinges = self.joints.iter().filter(|it| it.kind == JointKind::Hinge);
        let cause =
            "a hinge's `range` is in radians, and limits nothing beyond ±3.14; 90 degrees is 1.571";
        (hinges.filter(move |it| it.range.iter().flatten().any(is_beyond_half_a_turn)))
            .map(move |it| Error::at(it.line, cause))
    }

    pub(crate) fn has_fire(&self) -> bool {
        self.events
            .iter()
            .any(|it| matches!(it.action, Action::Fire(_)))
    }

    /// Whether its level needs charcoal, and room for flames. A game may bring the fire.
    pub(crate) fn can_burn(&self) -> bool {
        self.flammable
            || self.has_fire()
            || self.boxes.iter().any(|it| it.material.material.flammable)
    }
}

impl Error {
    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Self {
        Self {
            line,
            cause: cause.into(),
        }
    }
}

/// How a .vox file's colours become materials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Materials {
    /// All soft, and alike but for their colour.
    #[default]
    Uniform,
    /// By palette row, as in Teardown.
    Teardown,
}

/// Sizes of pools that the scenario sets. The rest grow with the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capacity {
    /// Bodies, the scene included.
    pub bodies: Option<u32>,
    /// Bricks of 8×8×8 cells.
    pub bricks: Option<u32>,
    /// Loose pieces that are kept before some are cleared away.
    pub debris: Option<u32>,
    /// Bricks that are judged for stress as one structure.
    pub stress_bricks: Option<u32>,
}

/// A checked scenario. Lengths are voxels, time is seconds, and z is up.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scenario {
    /// The .vox file, relative to the scenario, with forward slashes.
    pub scene: Option<String>,
    /// How many ticks to run.
    pub ticks: u32,
    /// Ticks a second.
    pub tick_rate: u32,
    /// Seeds ragged edges and the barrage.
    pub seed: u64,
    /// Whether bodies move.
    pub physics: bool,
    /// How the scene's colours become materials.
    pub materials: Materials,
    /// A loose part with fewer voxels turns to dust.
    pub min_piece: u32,
    /// Voxels a second squared.
    pub gravity: Vec3,
    /// Whether there is an endless floor at z = 0.
    pub ground: bool,
    /// Whether quiet bodies sleep.
    pub sleep: bool,
    /// Whether hard impacts cut.
    pub impact_damage: bool,
    /// Joules of an impact for each voxel of its hole.
    pub toughness: Fx,
    /// The radius of the largest such hole.
    pub impact_radius: Fx,
    /// Whether bodies break under stress.
    pub collapse: bool,
    /// Whether what is overloaded at the start is then strengthened.
    pub reinforce: bool,
    /// Whether parts that touch only along an edge or at a corner are joined.
    pub weld_diagonals: bool,
    /// That of a uniform scene, and of boxes and paints that give neither a strength nor a hardness.
    pub strength: Option<Strength>,
    /// Whether a uniform scene burns, or the wood and grass of Teardown's materials.
    pub(crate) flammable: bool,
    /// The `[limits]` table.
    pub limits: Capacity,
    /// Boxes, static or moving.
    pub(crate) boxes: Vec<SolidBox>,
    /// Named parts of the scene that are bodies of their own.
    pub(crate) objects: Vec<Object>,
    /// Joints between named bodies, or to the scene.
    pub(crate) joints: Vec<Joint>,
    /// Holes, blasts and paint, by tick and then in the file's order.
    pub(crate) events: Vec<Event>,
}

impl Scenario {
    /// The line and tick of the first event that the run ends before.
    #[doc(hidden)]
    pub fn first_late_event(&self) -> Option<(usize, u32)> {
        let late = self.events.iter().find(|event| event.tick >= self.ticks)?;
        Some((late.line, late.tick))
    }
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            scene: None,
            ticks: 600,
            tick_rate: 60,
            seed: 0,
            physics: true,
            materials: Materials::Uniform,
            min_piece: 4,
            gravity: Vec3::from_f64([0.0, 0.0, -98.1]),
            ground: true,
            sleep: true,
            impact_damage: false,
            toughness: ImpactDamage::DEFAULT.toughness,
            impact_radius: ImpactDamage::DEFAULT.max_radius,
            collapse: false,
            reinforce: true,
            weld_diagonals: false,
            strength: None,
            flammable: false,
            limits: Capacity::default(),
            boxes: Vec::new(),
            objects: Vec::new(),
            joints: Vec::new(),
            events: Vec::new(),
        }
    }
}
