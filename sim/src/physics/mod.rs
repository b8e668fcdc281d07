//! Rigid bodies: a soft-step solver on contacts between true voxel shapes.
//!
//! Physics is a layer on the kernel. Its pools lie slot for slot beside the kernel's bodies and
//! joints and share its journal, and it hears of every change of structure as it happens.
//! `step.rs` lists the phases of a tick, each of which has a module.

mod blows;
mod broad_phase;
mod ccd;
mod collide;
mod events;
mod focus;
mod hooks;
mod inertia;
pub(crate) mod int;
mod integrate;
mod invariants;
mod island;
mod joint;
mod lanes;
mod layer;
mod loads;
mod manifold;
mod motion;
mod narrow_phase;
mod pairs;
mod sections;
mod settings;
mod sleep;
mod solver;
mod step;
pub(crate) mod tuning;
mod unjudged;
mod workers;

use rubblestep_core::Limits;
use rubblestep_core::store::{LeafPool, Lists, Pool, ScratchVec, Slot};

pub(crate) use blows::HardContact;
pub(crate) use collide::{bounded, voxels_between};
pub(crate) use events::Impact;
pub use events::{ContactEvent, ContactKind};
pub(crate) use focus::Region;
pub(crate) use hooks::StressHooks;
pub(crate) use inertia::{Inertia, over_mass, times_mass};
pub(crate) use joint::JointRules;
pub use joint::{JointDef, JointKind, JointState, Motor, Spring};
pub(crate) use lanes::SimdLevel;
pub(crate) use loads::{Gist, KILONEWTON, PairLoads, joint_load};
pub(crate) use motion::MotionRecord;
pub use motion::{Filter, Motion};
pub(crate) use pairs::GROUND;
pub(crate) use settings::{ClockRecord, SettingsRecord};
pub use settings::{ImpactDamage, Settings};
pub(crate) use solver::JointGeometry;
pub use step::StepReport;
pub(crate) use unjudged::{COLLAPSES_A_SECOND, JUDGEMENTS_A_SECOND};
pub(crate) use workers::JobSystem;
pub use workers::{Job, Workers};

/// The owner of the one list of awake bodies.
const AWAKE: Slot = 0;

rubblestep_core::carved! {
    /// The journalled pools: leaves, each followed by what is derived from them.
    pub(crate) struct Pools<'a>(limits: &Limits) {
        pub pairs: pairs::Pairs<'a> = (limits),
        pub motions: LeafPool<'a, MotionRecord> = (limits.bodies),
        pub awake: Lists<'a> = (0, limits.bodies),
        pub inertias: Pool<'a, Inertia> = (limits.bodies),
        /// Names the state of a body's voxels, for the feature cache. The counter behind it is not
        /// rewound, so no number ever stands for two states.
        pub versions: Pool<'a, u64> = (limits.bodies),
        lags: Pool<'a, focus::Lag> = (limits.bodies),
        pub joints: LeafPool<'a, JointRules> = (limits.joints),
        pub joint_caches: LeafPool<'a, joint::JointCache> = (limits.joints),
        pub unjudged: unjudged::Unjudged<'a> = (limits),
        pub settings: LeafPool<'a, SettingsRecord> = (0),
        pub clock: LeafPool<'a, ClockRecord> = (0),
    }
}

rubblestep_core::carved! {
    /// All but `pools` is scratch space, which carries nothing from one tick to the next.
    pub(crate) struct Physics<'a>(limits: &Limits) {
        pub pools: Pools<'a> = (limits),
        awake: ScratchVec<'a, Slot> = (limits.bodies),
        pub broad_phase: broad_phase::BroadPhase<'a> = (limits),
        narrow_phase: narrow_phase::NarrowPhase<'a> = (limits),
        islands: island::Groups<'a> = (limits),
        pub solver: solver::Solvers<'a> = (limits),
        /// What the solver found for each body, island by island.
        pub moves: ScratchVec<'a, integrate::BodyMove> = (limits.bodies),
        ccd: ccd::Ccd<'a> = (limits),
        pub events: events::ContactEvents<'a> = (limits.contact_events),
        pub blows: blows::Blows<'a> = (limits),
        pub loads: loads::BodyLoads<'a> = (limits),
        held: ScratchVec<'a, focus::Held> = (limits.bodies),
        ..
        /// It is set for the length of a predicted tick.
        pub region: Option<Region>,
        versions_issued: u64,
        pub simd: SimdLevel,
        pub stress: Option<&'static StressHooks>,
    }
}
