//! One tick, as a list of its phases.

use rubblestep_core::Kernel;
use rubblestep_core::store::{ScratchVec, Slot, sort_by_key};

use super::blows::Blows;
use super::events::ContactEvents;
use super::tuning::TimeStep;
use super::{AWAKE, JobSystem, Physics, Pools, SimdLevel, StressHooks, integrate, sleep};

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
    /// Places that failed under stress.
    pub fractures: u32,
    /// Bricks that were judged for stress: at most twice the limit `stress_bricks`.
    pub judged_bricks: u32,
    /// That budget ran out, or a structure was larger than the limit, so something was judged late,
    /// in part or not at all.
    pub stress_full: bool,
    /// Pieces of those fractures that turned to dust for want of room.
    pub unfitted: u32,
    /// Bodies that a predicted tick left where they were, as outside the [`Focus`](crate::game::Focus).
    pub held: u32,
    /// Why impact damage, a fracture, the breaking of a joint or the clearing of fallen debris was refused, if it was.
    pub refused: Option<rubblestep_core::Error>,
}

/// What every phase of a tick reads and writes.
pub(super) struct StepContext<'s, 'k, 'p> {
    pub kernel: &'s mut Kernel<'k>,
    pub pools: &'s mut Pools<'p>,
    pub events: &'s mut ContactEvents<'p>,
    pub blows: &'s mut Blows<'p>,
    pub stress: Option<&'static StressHooks>,
    pub time: TimeStep,
    pub simd: SimdLevel,
    pub jobs: JobSystem<'s>,
    pub report: StepReport,
}

/// The part of a [`StepContext`] that jobs on other threads may read.
#[derive(Clone, Copy)]
pub(super) struct StepView<'s> {
    pub kernel: &'s Kernel<'s>,
    pub pools: &'s Pools<'s>,
    pub time: &'s TimeStep,
    pub simd: SimdLevel,
}

impl StepContext<'_, '_, '_> {
    #[inline]
    pub fn view(&self) -> StepView<'_> {
        StepView {
            kernel: self.kernel,
            pools: self.pools,
            time: &self.time,
            simd: self.simd,
        }
    }

    /// Lists the awake bodies by number, an order that depends on content alone.
    fn list_awake(&self, awake: &mut ScratchVec<'_, Slot>) {
        awake.truncate(0);
        let listed = self.pools.awake.iter(AWAKE);
        // One that is held outside a focus is awake, but cannot move.
        (listed.filter(|&it| self.pools.inertias[it].can_move())).for_each(|it| awake.push(it));
        sort_by_key(awake, |body| self.pools.motions[body].body);
    }
}

impl Physics<'_> {
    pub fn step(&mut self, kernel: &mut Kernel<'_>, jobs: JobSystem<'_>) -> StepReport {
        match self.region {
            Some(region) => (region.step)(self, kernel, jobs, region),
            None => self.step_awake(kernel, jobs),
        }
    }

    pub(super) fn step_awake(
        &mut self,
        kernel: &mut Kernel<'_>,
        jobs: JobSystem<'_>,
    ) -> StepReport {
        let step = &mut StepContext {
            time: TimeStep::new(&self.pools.settings[0]),
            stress: self.collapsing(),
            kernel,
            pools: &mut self.pools,
            events: &mut self.events,
            blows: &mut self.blows,
            simd: self.simd,
            jobs,
            report: StepReport::default(),
        };
        let (awake, broad, moves) = (&mut self.awake, &mut self.broad_phase, &mut self.moves);
        step.events.clear();
        step.blows.contacts.truncate(0);
        step.list_awake(awake);
        broad.update(step, awake);
        // The solver has no use for its scratch space until all manifolds are known.
        self.narrow_phase
            .collide(step, broad, awake, self.solver.scratch());
        sleep::wake_around_kinematic_bodies(step, awake);
        step.list_awake(awake);
        self.solver.solve(step, &mut self.islands, awake, moves);
        self.ccd
            .clamp_moves(step.view(), broad, &mut self.narrow_phase.colliders, moves);
        sleep::stop_quiet_islands(step.view(), moves);
        if let Some(stress) = step.stress {
            (stress.note_velocities)(step.blows, step.pools, &step.time, moves);
        }
        integrate::dynamic_bodies(step, moves);
        integrate::kinematic_bodies(step, awake);
        broad.clear(awake);
        step.pools.clock.write(step.kernel.journal(), 0).tick += 1;
        step.report.contact_events_full = step.events.finish();
        step.report
    }
}
