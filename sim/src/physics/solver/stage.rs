//! Runs stages of a sub-step over all contacts, batch by batch.

use super::Effort;
use super::body::BodyState;
use super::contact::{ContactTuning, Relative, sweep, warm_start};
use super::converge::Residual;
use super::schedule::{Batch, Batches, Schedule, open};
use super::shares::Shares;
use crate::physics::lanes::{Lanes, SimdLevel, Task};
use crate::physics::step::StepView;
use crate::physics::workers::JobSystem;

/// What is done to every manifold in turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Notes how fast each point closes before it is solved, for restitution.
    NoteApproach,
    /// Adds the impulses so far to the velocities.
    WarmStart,
    /// A sweep with the bias that pushes overlap out.
    Push,
    /// Works out the gaps from the bodies' travel, and the speeds that `Relax` aims at.
    MeasureGaps,
    /// A sweep without the bias.
    Relax,
    MeasureResidual,
    /// Carries the impulses on by that share of their last step, which has 30 fraction bits.
    Extrapolate {
        momentum: i32,
    },
    /// Adds the sub-step's impulses to the totals, and perhaps trims impacts out of the warm start.
    EndSubstep {
        trims: bool,
    },
}

/// What all stages of one group share.
pub(super) struct Contacts<'j> {
    tuning: ContactTuning,
    simd: SimdLevel,
    jobs: JobSystem<'j>,
    shares: Shares,
}

impl<'j> Contacts<'j> {
    pub fn new(view: StepView<'_>, effort: Effort, jobs: JobSystem<'j>, shares: Shares) -> Self {
        Self {
            tuning: ContactTuning::new(view.time, effort),
            simd: view.simd,
            jobs,
            shares,
        }
    }

    /// Each batch goes through all of `stages` before the next starts.
    pub fn run(
        &self,
        stages: &[Stage],
        schedule: &mut Schedule<'_>,
        states: &mut [BodyState],
    ) -> Residual {
        let (tuning, simd, (batches, _)) = (&self.tuning, self.simd, schedule.batches());
        let work = |batches: Batches<'_>, states: &mut [BodyState]| {
            let mut residual = Residual::default();
            batches.for_each(|batch, words| {
                batch.simd(simd).run(Solving {
                    stages,
                    batch,
                    words,
                    states,
                    tuning,
                    residual: &mut residual,
                });
            });
            residual
        };
        match self.shares.is_empty() {
            true => work(batches, states),
            false => self.shares.run(self.jobs, (batches, states), work),
        }
    }
}

struct Solving<'t> {
    stages: &'t [Stage],
    batch: &'t Batch,
    words: &'t mut [i32],
    states: &'t mut [BodyState],
    tuning: &'t ContactTuning,
    residual: &'t mut Residual,
}

impl Task for Solving<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (states, tuning, still) = (self.states, self.tuning, self.batch.is_still());
        let (manifold, points) = open::<L>(self.words);
        let is_usual = L::WIDTH > 1 && !still && tuning.is_finest();
        let usual = tuning.at_finest();
        for &stage in self.stages {
            match stage {
                // Most of a heap's time goes here, so these get code with no branches for the rest.
                Stage::Push if is_usual => sweep(manifold, points, states, &usual, [false, true]),
                Stage::Relax if is_usual => sweep(manifold, points, states, &usual, [false; 2]),
                Stage::Push | Stage::Relax => {
                    sweep(
                        manifold,
                        points,
                        states,
                        tuning,
                        [still, stage == Stage::Push],
                    );
                }
                Stage::WarmStart => warm_start(manifold, points, states, still, tuning),
                Stage::NoteApproach => {
                    let (velocity, _) = Relative::new(manifold, states, still, |own| &own.velocity);
                    let (gain, _) = Relative::new(manifold, states, still, |own| &own.gain);
                    for point in &mut *points {
                        point.note_approach([&velocity, &gain], tuning);
                    }
                }
                Stage::MeasureGaps => {
                    let (travel, _) = Relative::new(manifold, states, still, |own| &own.travel);
                    for point in &mut *points {
                        point.measure_gap(&travel, tuning);
                    }
                }
                Stage::MeasureResidual => self.residual.add(points),
                Stage::Extrapolate { momentum } => {
                    for point in &mut *points {
                        point.extrapolate(momentum, tuning);
                    }
                }
                Stage::EndSubstep { trims } => {
                    for point in &mut *points {
                        point.end_substep(tuning, trims);
                    }
                }
            }
        }
    }
}
