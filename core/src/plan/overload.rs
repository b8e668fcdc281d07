//! Breaking a body where stress overloads it, and strengthening a level so that it stands.

use super::HitReport;
use super::rubble::Chunks;
use crate::command::{Command, Crack, Hole, Puncture, StressCommand};
use crate::kernel::{State, UNREINFORCED};
use crate::store::Slot;
use crate::stress::{Break, CREAKING, Failure, Verdict};
use crate::{
    BodyId, BodyKind, BrickCoord, BrickMask, Editor, Error, Fx, Loading, MaterialId, Strength,
    Vec3, Voxel, VoxelBox,
};

/// The chunks of a puncture keep this far from each other, in quarters of a voxel, and a voxel from
/// its rim. Were they to fit exactly, they would lock and still bear the load.
const PUNCTURE_GAP: u8 = 1;
/// A body with more bricks than can be judged at once is reinforced in columns of this width.
const COLUMN: u16 = 64;

/// What loads did to a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct StressReport {
    /// The greatest stress over strength. Above 1 the body broke, and it bore only one part in that
    /// many of the loads.
    pub ratio: Fx,
    /// What broke off.
    pub broken: HitReport,
    /// The limit `stress_bricks` was reached, so only a part of the body was judged, or none.
    pub is_partial: bool,
}

impl Editor<'_, '_> {
    /// Gives a material another strength than the [usual one](Strength::usual) for its hardness.
    pub fn set_strength(&mut self, material: MaterialId, strength: Strength) -> Result<(), Error> {
        let kilopascals = strength.to_kilopascals();
        self.transact(|editor| {
            editor.issue_stress(&StressCommand::SetStrength {
                material,
                kilopascals,
            })
        })
    }

    /// Judges a static or dynamic body under `loading`, and breaks it where that is worst. What is
    /// left may be overloaded too: call this again, now or some ticks later, until the ratio is
    /// at most 1. A world with physics does all this by itself.
    pub fn apply_loads(
        &mut self,
        body: BodyId,
        loading: &Loading<'_>,
    ) -> Result<StressReport, Error> {
        let verdict = self.judge(body, loading)?;
        self.creak(body, &verdict);
        Ok(StressReport {
            ratio: verdict.ratio,
            broken: self.break_at(body, &verdict.failures, 0)?,
            is_partial: verdict.is_partial,
        })
    }

    /// Calls `visit` with the stress over the strength in sets of a body's voxels. A voxel comes up
    /// to three times, once for each axis, and the highest counts. One that bears nothing does not come.
    pub fn visit_stress(
        &mut self,
        body: BodyId,
        loading: &Loading<'_>,
        mut visit: impl FnMut(BrickCoord, &BrickMask, Fx),
    ) -> Result<(), Error> {
        let (stress, search, state) = self.stress();
        stress.survey(
            search,
            state,
            state.checked_body(body)?,
            loading,
            &mut visit,
        )
    }

    /// Strengthens each place where a static body's weight under `gravity` is over two thirds of
    /// what it bears, so that it stands as it was built. Pieces that break off are not reinforced.
    /// Gives the number of bricks that it strengthened.
    pub fn reinforce(&mut self, id: BodyId, gravity: Vec3) -> Result<u32, Error> {
        let body = self.body(id).ok_or(Error::StaleId)?;
        Error::unless(body.kind() == BodyKind::Static, "kind")?;
        let (bounds, slot) = (body.bounds(), body.slot());
        let width = if body.brick_count() <= self.limits().stress_bricks {
            crate::MAX_SIDE
        } else {
            COLUMN
        };
        let along = |axis: usize| (bounds.min[axis]..bounds.max[axis]).step_by(width.into());
        let mut columns = along(1).flat_map(|y| {
            along(0).map(move |x| VoxelBox {
                min: [x, y, 0],
                max: [x + width, y + width, crate::MAX_SIDE],
            })
        });
        self.transact(|editor| {
            columns.try_fold(0, |count, near| {
                let loading = Loading {
                    near,
                    ..Loading::new(gravity)
                };
                Ok(count + editor.reinforce_near(slot, &loading)?)
            })
        })
    }

    fn reinforce_near(&mut self, slot: Slot, loading: &Loading<'_>) -> Result<u32, Error> {
        let (stress, search, state) = self.stress();
        let (body, mut count) = (state.bodies[slot].id.number, 0);
        for place in 0..stress.find_needs(search, state, slot, loading)? {
            let (coord, sixteenths) = self.parts.stress.need(place);
            if sixteenths
                > self
                    .state()
                    .strengths
                    .reinforcement(body, coord)
                    .max(UNREINFORCED)
            {
                self.issue_stress(&StressCommand::Reinforce {
                    body,
                    brick: coord.to_array(),
                    sixteenths,
                })?;
                count += 1;
            }
        }
        Ok(count)
    }

    /// The first half of [`apply_loads`](Self::apply_loads), which changes nothing.
    #[doc(hidden)]
    pub fn judge(&mut self, body: BodyId, loading: &Loading<'_>) -> Result<Verdict, Error> {
        let (stress, search, state) = self.stress();
        stress.judge(search, state, state.checked_body(body)?, loading)
    }

    /// Tells of the worst place in `verdict`, if that is near failing.
    #[doc(hidden)]
    pub fn creak(&mut self, body: BodyId, &Verdict { ratio, voxel, .. }: &Verdict) {
        if ratio >= CREAKING {
            self.tell_of_creak(body, voxel, ratio);
        }
    }

    /// The second half. The body may have changed or gone since it was judged.
    #[doc(hidden)]
    pub fn break_at(
        &mut self,
        id: BodyId,
        failures: &[Failure],
        seed: u16,
    ) -> Result<HitReport, Error> {
        self.breaking(|editor, report| {
            for Failure(failure) in failures {
                let Ok(body) = editor.state().checked_body(id) else {
                    break;
                };
                let seed = seed ^ editor.next_seed();
                match *failure {
                    Break::Crack(crack) => {
                        editor.open_crack(body, Crack { seed, ..crack }, report)?
                    }
                    Break::Puncture(puncture) => {
                        editor.puncture(body, Puncture { seed, ..puncture }, report)?
                    }
                    Break::Unanchored(voxel) => editor.let_go(id.number, voxel, report)?,
                    Break::Crush => editor.crush(body)?,
                }
            }
            Ok(())
        })
    }

    fn open_crack(
        &mut self,
        slot: Slot,
        crack: Crack,
        report: &mut HitReport,
    ) -> Result<(), Error> {
        let body = self.state().bodies[slot].id.number;
        let crack = smoothed(self.state(), body, crack);
        self.issue_stress(&StressCommand::Crack { body, crack })?;
        let (search, state) = self.search();
        search.keep_part_as_seeds(state);
        self.loosen(body, report)
    }

    fn puncture(
        &mut self,
        slot: Slot,
        puncture: Puncture,
        report: &mut HitReport,
    ) -> Result<(), Error> {
        let body = self.state().bodies[slot].id.number;
        // A crater has no way out for chunks.
        let radius = if puncture.thickness == 0 {
            0
        } else {
            puncture.radius - 1
        };
        let chunks = Chunks {
            within: Hole::Puncture(Puncture { radius, ..puncture }),
            share: Fx::ONE,
            margin: PUNCTURE_GAP,
        };
        self.shatter(
            slot,
            chunks,
            &|editor, _| editor.issue_stress(&StressCommand::Punch { body, puncture }),
            report,
        )
    }

    fn let_go(&mut self, body: u32, voxel: Voxel, report: &mut HitReport) -> Result<(), Error> {
        let (search, state) = self.search();
        search.start_part();
        if let Some(brick) = state.brick_holding(body, voxel) {
            search.touch(brick).add(&BrickMask::of_voxel(voxel));
        }
        search.check_seed_room()?;
        search.keep_part_as_seeds(state);
        self.loosen(body, report)
    }

    fn crush(&mut self, slot: Slot) -> Result<(), Error> {
        let (search, state) = self.search();
        let first = state
            .bricks_of_body(slot)
            .min_by_key(|&brick| state.place_order(brick));
        let first = first.map(|brick| &state.bricks[brick]);
        let Some(voxel) = first.and_then(|it| Some(it.coord.voxel(it.solid.first_bit()?))) else {
            return Ok(());
        };
        let body = state.bodies[slot].id.number;
        search.walk_whole(state, body, voxel)?;
        self.issue(&Command::Crumble { body, voxel })
    }
}

/// `crack`, made smooth enough to miss unbreakable voxels, which would hold its two sides together.
fn smoothed(state: &State<'_>, number: u32, mut crack: Crack) -> Crack {
    let is_blocked = |crack: Crack| {
        let reach = Crack {
            wedge: [0; 2],
            ..crack
        }
        .reach();
        reach.bricks().any(|coord| {
            let mut bricks = state.bricks_at(number, coord);
            bricks.any(|brick| {
                !state
                    .unbreakable_among(brick, &BrickMask::of_box(&reach, coord))
                    .is_empty()
            })
        })
    };
    while crack.roughness > 0 && is_blocked(crack) {
        crack.roughness /= 2;
    }
    crack
}
