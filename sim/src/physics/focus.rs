//! A predicted tick that simulates only the bodies near a point, and holds the others still.
//!
//! A body is static for the phases of the tick and dynamic again after them, so nothing else in the
//! world has to know of it.

use core::mem::{replace, take};

use bytemuck::{Pod, Zeroable};
use rubblestep_core::layer::WorldBox;
use rubblestep_core::store::Slot;
use rubblestep_core::{BodyKind, BodyRef, Fx, Kernel, Vec3};

use super::{AWAKE, Filter, JobSystem, MotionRecord, Physics, Pools, StepReport};

/// In voxels a second. A held body that is faster would have been out of the way, so it stops nothing.
const PASSING_SPEED: Fx = Fx::from_int(12);
const MEETS_NOTHING: Filter = Filter { layers: 0, mask: 0 };
/// Each goes up the slots and down again, which is enough for a chain that was made in order.
const JOINT_SWEEPS: usize = 4;

type StepNear = fn(&mut Physics<'_>, &mut Kernel<'_>, JobSystem<'_>, Region) -> StepReport;

/// The bodies that the next ticks may simulate.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    centre: WorldBox,
    /// In the units of a [`WorldBox`].
    radius: u64,
    most_bodies: usize,
    /// How many ticks are predicted.
    ticks: u32,
    /// Whether any tick has left a body out.
    pub has_held: bool,
    /// A pointer, so that a program links this file only if it has a focus.
    pub(super) step: StepNear,
}

/// A dynamic body, and what is taken from it while it is held.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Held {
    distance: u64,
    grams: u64,
    radius: Fx,
    filter: Filter,
    body: Slot,
    /// How many joints lie between it and the body whose distance it has.
    joints_away: u32,
}

impl Held {
    fn rank(&self) -> (u64, u32, Slot) {
        (self.distance, self.joints_away, self.body)
    }
}

fn is_passing(motion: &MotionRecord) -> bool {
    let speed = motion.velocity.abs();
    motion.is(MotionRecord::AWAKE) && speed.x + speed.y + speed.z > PASSING_SPEED
}

/// How many ticks a body has missed. It lies in the body's slot, which another may have had before.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Lag {
    body: u32,
    ticks: u32,
}

impl Region {
    pub fn new(centre: Vec3, radius: Fx, budget: u32, ticks: u32) -> Self {
        let ticks = ticks.max(1);
        Self {
            centre: WorldBox::around(centre, centre),
            radius: radius.floor_int().max(0) as u64 * WorldBox::VOXEL as u64,
            most_bodies: (budget / ticks) as usize,
            ticks,
            has_held: false,
            step: |physics, kernel, jobs, region| physics.step_near(kernel, jobs, region),
        }
    }

    /// To the body's box, so that a large one counts wherever the focus is on it.
    fn distance_to(&self, body: BodyRef<'_>) -> u64 {
        let (from, to) = (&self.centre.min, body.world_box());
        let gap = |axis: usize| from[axis].abs_diff(from[axis].clamp(to.min[axis], to.max[axis]));
        let squares = (0..3).map(|axis| u64::from(gap(axis)).pow(2));
        squares.fold(0, u64::saturating_add).isqrt()
    }
}

impl Physics<'_> {
    fn step_near(
        &mut self,
        kernel: &mut Kernel<'_>,
        jobs: JobSystem<'_>,
        region: Region,
    ) -> StepReport {
        if (self.pools.awake.iter(AWAKE).nth(region.most_bodies)).is_none() {
            return self.step_awake(kernel, jobs);
        }
        let near = self.rank_bodies(kernel, &region);
        self.hold(kernel, near);
        // A hard island gets as much work whatever its size, so the predicted ticks share that.
        self.islands.thrift = region.ticks.ilog2() + 1;
        let mut report = self.step_awake(kernel, jobs);
        self.islands.thrift = 0;
        self.forget_blows_on_held(kernel);
        self.release(near);
        report.held = (self.held.len() - near) as u32;
        if let Some(region) = &mut self.region {
            region.has_held |= report.held > 0;
        }
        report
    }

    /// Lists the dynamic bodies, and says how many of the first are simulated. Sleepers count, since
    /// a touch brings them into an island.
    fn rank_bodies(&mut self, kernel: &Kernel<'_>, region: &Region) -> usize {
        self.held.truncate(0);
        for body in 1..=kernel.highest_body_slot() {
            if self.pools.inertias[body].is_dynamic() {
                self.held.push(Held {
                    distance: region.distance_to(kernel.body_at(body)),
                    body,
                    ..Held::zeroed()
                });
            }
        }
        self.share_distances(kernel);
        let inside = self.held.iter().filter(|it| it.distance <= region.radius);
        let near = inside.count().min(region.most_bodies);
        if near == self.held.len() {
            return near;
        }
        let edge = (self.held.select_nth_unstable_by_key(near, Held::rank).1).distance;
        let is_cut = (self.held[near..].iter()).any(|it| it.distance == edge && it.joints_away > 0);
        let nearer = self.held.iter().filter(|it| it.distance < edge).count();
        // Joined bodies that the budget would part are held together, unless they are most of the focus.
        if is_cut && nearer > near / 2 {
            self.held.select_nth_unstable_by_key(nearer, Held::rank);
            return nearer;
        }
        near
    }

    /// A fast body is as near as what it is joined to. If it were held, it would tether that.
    fn share_distances(&mut self, kernel: &Kernel<'_>) {
        let count = self.held.len();
        for _ in 0..JOINT_SWEEPS {
            let mut has_changed = false;
            for index in (0..count).chain((0..count).rev()) {
                has_changed |= self.take_nearest_of_joined(kernel, index);
            }
            if !has_changed {
                break;
            }
        }
    }

    /// Says whether that brought it nearer. The list must still be in the order of slots.
    fn take_nearest_of_joined(&mut self, kernel: &Kernel<'_>, index: usize) -> bool {
        let (pools, held, body) = (&self.pools, &self.held, self.held[index].body);
        if !is_passing(&pools.motions[body]) {
            return false;
        }
        let nearest = (kernel.body_at(body).joint_slots())
            .filter(|&joint| pools.joints[joint].is_active())
            .flat_map(|joint| Pools::joint_bodies(kernel, joint))
            .filter_map(|other| held.binary_search_by_key(&other, |it| it.body).ok())
            .map(|other| (held[other].distance, held[other].joints_away + 1))
            .min();
        let own = &mut self.held[index];
        let nearer = nearest.filter(|&it| it < (own.distance, own.joints_away));
        (nearer.map(|it| (own.distance, own.joints_away) = it)).is_some()
    }

    fn hold(&mut self, kernel: &mut Kernel<'_>, near: usize) {
        for it in &mut self.held[near..] {
            let inertia = self.pools.inertias.without_journal(it.body);
            (it.grams, it.radius) = (take(&mut inertia.grams), take(&mut inertia.radius));
            let motion = self.pools.motions.without_journal(it.body);
            it.filter = motion.filter;
            if is_passing(motion) {
                motion.filter = MEETS_NOTHING;
            }
            if motion.is(MotionRecord::AWAKE) {
                let lag = self.pools.lags.write(kernel.journal(), it.body);
                let is_own = replace(&mut lag.body, motion.body) == motion.body;
                lag.ticks = lag.ticks * u32::from(is_own) + 1;
            }
        }
    }

    fn release(&mut self, near: usize) {
        for it in &self.held[near..] {
            let inertia = self.pools.inertias.without_journal(it.body);
            (inertia.grams, inertia.radius) = (it.grams, it.radius);
            self.pools.motions.without_journal(it.body).filter = it.filter;
        }
    }

    /// A held body does not give way, so a blow on it is harder than it will really be.
    fn forget_blows_on_held(&mut self, kernel: &Kernel<'_>) {
        let (pools, contacts, mut kept) = (&self.pools, &mut self.blows.contacts, 0);
        let is_held = |body: Slot| {
            body != super::GROUND
                && kernel.body_at(body).kind() == BodyKind::Dynamic
                && !pools.inertias[body].is_dynamic()
        };
        for index in 0..contacts.len() {
            contacts[kept] = contacts[index];
            let bodies = pools.pairs.table[contacts[index].pair].bodies;
            kept += usize::from(!bodies.into_iter().any(is_held));
        }
        contacts.truncate(kept);
    }

    pub fn lag(&self, body: BodyRef<'_>) -> u32 {
        let lag = self.pools.lags[body.slot()];
        lag.ticks * u32::from(lag.body == body.id().number)
    }
}
