//! Rigid bodies: a soft-step solver on contacts between true voxel shapes.
//!
//! Physics is a layer on the kernel. Its pools lie slot for slot beside the kernel's bodies and
//! joints and share its journal, and it hears of every change of structure as it happens.

mod broad;
mod collide;
mod events;
mod follow;
mod group;
mod guard;
mod inertia;
pub(crate) mod int;
mod island;
mod joint;
mod lanes;
mod leaves;
mod motion;
mod pairs;
mod settings;
mod solver;
pub(crate) mod tuning;
mod workers;

use rubblestep_core::store::{LeafPool, Lists, Pool, Slice, Slot, sort_by_key};
use rubblestep_core::{Kernel, Limits};

pub(crate) use collide::{bounded, voxels_between};
pub(crate) use events::Impact;
pub use events::{ContactEvent, ContactKind};
pub(crate) use inertia::Inertia;
pub(crate) use joint::JointRecord;
pub use joint::{JointDef, JointKind, JointState, Motor, Spring};
pub(crate) use lanes::Path;
pub(crate) use leaves::SECTIONS;
pub(crate) use motion::MotionRecord;
pub use motion::{Filter, Motion};
pub(crate) use settings::{Clock, SettingsRecord};
pub use settings::{ImpactDamage, Settings};
pub(crate) use solver::JointGeometry;
pub(crate) use workers::Crew;
pub use workers::{Job, Workers};

/// The owner of the one list of awake bodies.
const AWAKE: Slot = 0;

/// What a tick did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct StepReport {
    /// Bodies that were moved.
    pub awake: u32,
    /// Groups of them that were solved, each by itself.
    pub islands: u32,
    /// Contact points that were solved.
    pub points: u32,
    /// Joints that broke.
    pub broken_joints: u32,
    /// Hits made by impact damage.
    pub impacts: u32,
    /// The limit `pairs` or `contacts` was reached, and some bodies passed into each other.
    pub contacts_full: bool,
    /// The limit `contact_events` was reached, and some were dropped.
    pub contact_events_full: bool,
    /// Why impact damage or the breaking of a joint was refused, if it was.
    pub refused: Option<rubblestep_core::Error>,
}

rubblestep_core::carved! {
    /// The journalled pools: leaves, each followed by what is derived from them.
    pub(crate) struct Pools<'a>(limits: &Limits) {
        pub pairs: pairs::Pairs<'a> = (limits),
        pub motions: LeafPool<'a, MotionRecord> = (limits.bodies),
        pub awake: Lists<'a> = (0, limits.bodies),
        pub inertias: Pool<'a, Inertia> = (limits.bodies),
        /// For the cache of edges: see `Versioned`. Rewinding brings an old one back, never a used one anew.
        pub versions: Pool<'a, u64> = (limits.bodies),
        pub joints: LeafPool<'a, JointRecord> = (limits.joints),
        pub joint_caches: LeafPool<'a, joint::JointCache> = (limits.joints),
        pub settings: LeafPool<'a, SettingsRecord> = (0),
        pub clock: LeafPool<'a, Clock> = (0),
    }
}

rubblestep_core::carved! {
    /// All but `pools` is scratch space, which carries nothing from one tick to the next.
    pub(crate) struct Physics<'a>(limits: &Limits) {
        pub pools: Pools<'a> = (limits),
        /// The bodies that move in this tick.
        moving: Slice<'a, Slot> = (limits.bodies),
        pub broad: broad::Broad<'a> = (limits),
        desks: collide::Desks<'a> = (limits),
        groups: group::Groups<'a> = (limits),
        solvers: solver::Solvers<'a> = (limits),
        pub events: events::Events<'a> = (limits.contact_events),
        ..
        moving_len: usize,
        versions_issued: u64,
        pub path: Path,
    }
}

impl Physics<'_> {
    pub fn step(&mut self, kernel: &mut Kernel<'_>, crew: Crew<'_>) -> StepReport {
        let mut report = StepReport::default();
        let pace = tuning::Pace::new(&self.pools.settings[0]);
        self.events.clear();
        self.list_moving(kernel);
        self.predict_sweeps(kernel, &pace, crew);
        self.update_pairs(kernel, crew, &mut report);
        self.wake_around_kinematic_bodies(kernel);
        self.solve_islands(kernel, &pace, crew, &mut report);
        self.move_kinematic_bodies(kernel, &pace);
        self.forget_sweeps();
        self.pools.clock.write(kernel.journal(), 0).tick += 1;
        report.contact_events_full = self.events.finish();
        report
    }

    fn list_moving(&mut self, kernel: &Kernel<'_>) {
        self.moving_len = 0;
        for body in self.pools.awake.iter(AWAKE) {
            self.moving[self.moving_len] = body;
            self.moving_len += 1;
        }
        sort_by_key(&mut self.moving[..self.moving_len], |body| {
            kernel.body_at(body).id().number
        });
    }
}
