//! The kernel and its physics as one world.

mod blast;
mod bodies;
mod collapse;
mod contacts;
mod fallen;
mod joints;
mod leaves;
mod remote;
mod replace;
mod stress;
mod watch;

use core::ops::Deref;

use rubblestep_core::store::Arena;
use rubblestep_core::{Editor, Error, Event, Kernel, Limits, Mark, Random, VoxelBox};

pub use blast::{Blast, BlastHit};
pub use contacts::Contact;
pub(crate) use watch::Watcher;

use crate::physics::{
    ClockRecord, ContactEvent, JobSystem, Physics, Settings, SettingsRecord, SimdLevel, StepReport,
    StressHooks, Workers,
};

type Breaker = fn(&mut World<'_>, &mut StepReport);
type Hooks = (Breaker, Option<&'static StressHooks>);

#[inline(always)]
const fn hooks(limits: &Limits) -> Hooks {
    if limits.stress_bricks == 0 {
        (
            |world, report| world.break_without_stress(report, &mut ()),
            None,
        )
    } else {
        (
            |world, report| world.break_with_stress(report, &mut ()),
            Some(StressHooks::ALL),
        )
    }
}

/// A destructible voxel world with rigid-body physics. It never allocates, and the same calls give
/// the same bits on every CPU.
///
/// It is read as a [`Kernel`] is, and its structure changes through [`edit`](Self::edit).
///
/// ```
/// use rubblestep::*;
///
/// const LIMITS: Limits = Limits::new(16, 4);
/// let mut buffer = [0; World::bytes(&LIMITS)];
/// let mut world = World::new(&LIMITS, &mut buffer)?;
///
/// let def = BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(0, 0, 20));
/// let cube = world.edit().spawn(&def, &Block::new([4; 3], MaterialId::new(0, 1)))?;
/// for _ in 0..120 {
///     world.step();
/// }
/// let motion = world.motion(cube).unwrap();
/// assert!(motion.asleep && motion.centre.z.round_int() == 2);
/// # Ok::<(), Error>(())
/// ```
pub struct World<'a> {
    pub(crate) kernel: Kernel<'a>,
    pub(crate) physics: Physics<'a>,
    /// What breaks after the solver has run. It is chosen where the world is made, so that a program
    /// with constant limits and no room for stress links none of that code.
    break_things: Breaker,
}

impl<'a> World<'a> {
    const fn carved_bytes(limits: &Limits) -> u64 {
        Kernel::carved_bytes(limits) + Physics::bytes(limits)
    }

    /// The size of the buffer that [`new`](Self::new) needs, at any alignment.
    pub const fn bytes(limits: &Limits) -> usize {
        Arena::buffer_size(Self::carved_bytes(limits))
    }

    /// An empty world in `buffer`, with the default settings and seed 0.
    #[inline(always)]
    pub fn new(limits: &Limits, buffer: &'a mut [u8]) -> Result<Self, Error> {
        Self::lent(limits, buffer, hooks(limits))
    }

    fn lent(limits: &Limits, buffer: &'a mut [u8], hooks: Hooks) -> Result<Self, Error> {
        limits.check()?;
        Ok(Self::carve(
            &mut Arena::lent(buffer, Self::carved_bytes(limits))?,
            limits,
            hooks,
        ))
    }

    /// An empty world that owns its memory. It allocates here and never again.
    #[cfg(feature = "alloc")]
    pub fn owned(limits: &Limits) -> Result<Self, Error> {
        limits.check()?;
        let arena = &mut Arena::heap();
        let world = Self::carve(arena, limits, hooks(limits));
        arena.check().map(|()| world)
    }

    fn carve(arena: &mut Arena<'a>, limits: &Limits, (break_things, stress): Hooks) -> Self {
        let mut world = Self {
            kernel: Kernel::carve(arena, limits),
            physics: Physics::carve(arena, limits),
            break_things,
        };
        if arena.check().is_err() {
            return world;
        }
        world.use_vectors(true);
        world.physics.stress = stress;
        let (pools, journal) = (&mut world.physics.pools, world.kernel.journal());
        *pools.settings.write(journal, 0) = SettingsRecord::new(&Settings::DEFAULT);
        *pools.clock.write(journal, 0) = ClockRecord {
            tick: 0,
            random: Random::new(0),
        };
        world
    }

    /// The way to change its structure, to put bodies in place, and to go back to a mark.
    pub fn edit(&mut self) -> Editor<'_, 'a> {
        self.kernel.edit_with(&mut self.physics)
    }

    /// Simulates one tick. It costs what is awake, however much else there is.
    pub fn step(&mut self) -> StepReport {
        self.step_by(JobSystem(None))
    }

    /// As [`step`](Self::step), with the same result, but shares out what it can among `workers`.
    pub fn step_with(&mut self, workers: &dyn Workers) -> StepReport {
        self.step_by(JobSystem(Some(workers)))
    }

    pub(crate) fn step_by(&mut self, jobs: JobSystem<'_>) -> StepReport {
        let mut report = self.physics.step(&mut self.kernel, jobs);
        (self.break_things)(self, &mut report);
        report
    }

    pub(crate) fn step_watched(
        &mut self,
        jobs: JobSystem<'_>,
        watcher: &mut impl Watcher,
    ) -> StepReport {
        let mut report = self.physics.step(&mut self.kernel, jobs);
        self.break_with_stress(&mut report, watcher);
        report
    }

    fn break_without_stress(&mut self, report: &mut StepReport, watcher: &mut impl Watcher) {
        self.break_overloaded_joints(report);
        self.clear_fallen_debris(report, watcher);
        self.cut_impacts(report, watcher);
    }

    /// Whether ticks may use the CPU's vector instructions, as they do at first. No result depends on
    /// it; turning them off is a way to check that.
    #[doc(alias = "SIMD")]
    pub fn use_vectors(&mut self, allowed: bool) {
        self.physics.simd = if allowed {
            SimdLevel::best()
        } else {
            SimdLevel::default()
        };
    }

    /// The vector instructions that ticks use, if any: "AVX2" or "NEON".
    pub fn vectors(&self) -> Option<&'static str> {
        self.physics.simd.name()
    }

    /// How many ticks have been simulated.
    pub fn tick(&self) -> u64 {
        self.physics.pools.clock[0].tick
    }

    /// The contacts of the last [`step`](Self::step), in the order of their bodies' ids.
    pub fn contact_events(&self) -> impl Iterator<Item = ContactEvent> {
        self.physics.events.iter()
    }

    /// How its physics behaves.
    pub fn settings(&self) -> Settings {
        self.physics.pools.settings[0].settings()
    }

    /// Changes how its physics behaves, and wakes every body.
    pub fn set_settings(&mut self, settings: &Settings) -> Result<(), Error> {
        settings.check()?;
        let record = SettingsRecord::new(settings).within(self.limits())?;
        if *settings != self.settings() {
            *self.physics.pools.settings.write(self.kernel.journal(), 0) = record;
            for body in 1..=self.kernel.highest_body_slot() {
                self.physics.pools.wake(self.kernel.journal(), body);
                if let Some(stress) = self.physics.collapsing() {
                    (stress.doubt)(
                        &mut self.physics.pools,
                        &mut self.kernel,
                        body,
                        &VoxelBox::ALL,
                    );
                }
            }
        }
        Ok(())
    }

    /// The world's generator. It is part of the state, so it rewinds with the rest; assign to it
    /// to seed it.
    pub fn random(&mut self) -> &mut Random {
        &mut self
            .physics
            .pools
            .clock
            .write(self.kernel.journal(), 0)
            .random
    }

    /// Notes this moment for [`Editor::restore`], which then costs what has changed since.
    #[doc(alias = "save_state")]
    pub fn mark(&mut self) -> Mark {
        self.kernel.mark()
    }

    /// Panics if the world's derived data disagree with its state, which is a bug in this library.
    /// It costs the whole world, so it is for tests.
    #[doc(hidden)]
    pub fn check_invariants(&self) {
        self.kernel.check_invariants();
        self.physics.pools.check_invariants(&self.kernel);
    }

    /// As [`Kernel::clear_commands`].
    pub fn clear_commands(&mut self) {
        self.kernel.clear_commands();
    }

    /// As [`Kernel::keep_commands`].
    pub fn keep_commands(&mut self, keep: bool) {
        self.kernel.keep_commands(keep);
    }

    /// As [`Kernel::poll_event`].
    pub fn poll_event(&mut self) -> Option<Event> {
        self.kernel.poll_event()
    }
}

/// There is no `DerefMut`: physics must hear of every change.
impl<'a> Deref for World<'a> {
    type Target = Kernel<'a>;

    fn deref(&self) -> &Kernel<'a> {
        &self.kernel
    }
}

impl core::fmt::Debug for World<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut fields = formatter.debug_struct("World");
        fields
            .field("tick", &self.tick())
            .field("totals", &self.totals())
            .finish_non_exhaustive()
    }
}
