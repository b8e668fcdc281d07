//! One hit: a cut in every body that it reaches, and whatever that lets loose.

use super::volume::{Volume, length, point};
use crate::command::{Command, Ragged};
use crate::kernel::layer::WorldBox;
use crate::store::{Slot, sort_by_key};
use crate::{BodyId, Editor, Error, Fx, Hardness, Pose, Totals, Vec3};

/// What to cut away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Hit {
    tool: Tool,
    ragged: Ragged,
    /// No body has the number 0, so that stands for all but the body whose number is in `birth`.
    /// Recordings hold hits, so there can be no further field.
    only: Option<BodyId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum Tool {
    Spheres { centre: Vec3, radii: [Fx; 3] },
    Volume { volume: Volume, hardest: Hardness },
}

impl Hit {
    const fn with(tool: Tool) -> Self {
        Self {
            tool,
            ragged: Ragged { seed: 0, depth: 0 },
            only: None,
        }
    }

    /// Takes everything breakable within `radius` of `centre`.
    pub const fn sphere(centre: Vec3, radius: Fx) -> Self {
        Self::spheres(centre, [radius; 3])
    }

    /// The same with a radius each for soft, medium and hard voxels. A radius of 0 takes nothing.
    pub const fn spheres(centre: Vec3, radii: [Fx; 3]) -> Self {
        Self::with(Tool::Spheres { centre, radii })
    }

    /// Takes the voxels in `volume` that are breakable and no harder than `hardest`.
    pub const fn volume(volume: Volume, hardest: Hardness) -> Self {
        let hardest = if let Hardness::Unbreakable = hardest {
            Hardness::Hard
        } else {
            hardest
        };
        Self::with(Tool::Volume { volume, hardest })
    }

    /// The same with a rough edge: it falls short by up to `depth` voxels (at most 15), in a
    /// pattern that `seed` picks.
    pub const fn ragged(self, seed: u16, depth: Fx) -> Self {
        let depth = (depth.clamp(Fx::ZERO, Fx::from_int(15)).to_bits() >> 28) as u8;
        Self {
            ragged: Ragged { seed, depth },
            ..self
        }
    }

    /// The same, sparing every body but `body`.
    pub const fn only(self, body: BodyId) -> Self {
        // A body that never was must be refused, not taken for an exception.
        let number = if body.number == 0 {
            u32::MAX
        } else {
            body.number
        };
        Self {
            only: Some(BodyId { number, ..body }),
            ..self
        }
    }

    /// The same, sparing only `body`, such as the vehicle that fires. It takes the place of [`only`](Self::only).
    pub const fn except(self, body: BodyId) -> Self {
        let only = Some(BodyId {
            number: 0,
            birth: body.number,
        });
        Self { only, ..self }
    }

    fn checked_bounds(&self) -> Result<WorldBox, Error> {
        match self.tool {
            Tool::Volume { volume, .. } => volume.checked_bounds(),
            Tool::Spheres {
                centre,
                radii: [soft, medium, hard],
            } => {
                length(soft.min(medium).min(hard))?;
                Volume::Sphere {
                    centre,
                    radius: soft.max(medium).max(hard),
                }
                .checked_bounds()
            }
        }
    }

    pub(super) fn command(&self, body: u32, pose: &Pose) -> Result<Command<'static>, Error> {
        let ragged = self.ragged;
        Ok(match self.tool {
            Tool::Volume { volume, hardest } => Command::Cut {
                body,
                zone: volume.zone(pose)?,
                hardest,
                ragged,
            },
            Tool::Spheres {
                centre,
                radii: [soft, medium, hard],
            } => {
                let radii = [length(soft)?, length(medium)?, length(hard)?];
                Command::CutSphere {
                    body,
                    centre: point(centre, pose)?,
                    radii,
                    ragged,
                }
            }
        })
    }
}

/// What an edit broke.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct HitReport {
    /// Bodies that lost voxels to the cut.
    pub bodies: u32,
    /// New bodies.
    pub pieces: u32,
    /// Pieces that turned to dust only because a pool or the debris budget had no room for them.
    pub unfitted: u32,
    /// Voxels cut out.
    pub removed: u64,
    /// Voxels that crumbled, or were cleared away as old debris.
    pub dust: u64,
}

impl Editor<'_, '_> {
    /// Cuts every body that `hit` reaches, in the order of their ids. Each part that thereby loses
    /// its hold becomes a body of its own, or dust.
    pub fn hit(&mut self, hit: &Hit) -> Result<HitReport, Error> {
        self.hit_each(hit, |editor, body, report| {
            editor.hit_body(body, hit, report)
        })
    }

    /// Calls `strike` with each body that `hit` may reach, as one transaction.
    #[inline(always)]
    pub(super) fn hit_each(
        &mut self,
        hit: &Hit,
        strike: impl Fn(&mut Self, Slot, &mut HitReport) -> Result<(), Error>,
    ) -> Result<HitReport, Error> {
        let targets = self.find_targets(hit)?;
        self.breaking(|editor, report| {
            for index in 0..targets {
                // A target may have been cleared away as debris by now.
                let parts = &editor.parts;
                if let Ok(body) = parts.state.body_slot(parts.search.targets[index]) {
                    strike(editor, body, report)?;
                }
            }
            Ok(())
        })
    }

    #[cfg_attr(small_cpu, inline(never))]
    fn find_targets(&mut self, hit: &Hit) -> Result<usize, Error> {
        let (search, state) = self.search();
        let bounds = hit.checked_bounds()?;
        let only = hit.only.unwrap_or_default();
        if only.number != 0 {
            state.checked_body(only)?;
        }
        let mut count = 0;
        state.visit_bodies(&bounds, |body| {
            let number = state.bodies[body].id.number;
            if number == only.number || (only.number == 0 && number != only.birth) {
                search.targets[count] = number;
                count += 1;
            }
        });
        let by_number: &dyn Fn(u32) -> u64 = &u64::from;
        sort_by_key(&mut search.targets[..count], by_number);
        Ok(count)
    }

    pub(super) fn hit_body(
        &mut self,
        body: Slot,
        hit: &Hit,
        report: &mut HitReport,
    ) -> Result<(), Error> {
        let state = self.state();
        let (number, removed) = (state.bodies[body].id.number, state.counters[0].removed);
        self.issue_cut(body, hit)?;
        let (search, state) = self.search();
        if state.counters[0].removed == removed {
            return Ok(());
        }
        report.bodies += 1;
        search.keep_part_as_seeds(state);
        self.loosen(number, report)
    }

    #[cfg_attr(small_cpu, inline(never))]
    pub(super) fn issue_cut(&mut self, body: Slot, hit: &Hit) -> Result<(), Error> {
        let state = self.state();
        self.issue(&hit.command(state.bodies[body].id.number, &state.poses[body].pose)?)
    }

    /// Runs `work` as one transaction, and reports the voxels that it cost.
    pub(super) fn breaking(
        &mut self,
        work: impl FnOnce(&mut Self, &mut HitReport) -> Result<(), Error>,
    ) -> Result<HitReport, Error> {
        let (before, mut report) = (self.totals(), HitReport::default());
        self.transact(|editor| work(editor, &mut report))?;
        let Totals { removed, dust, .. } = self.totals();
        Ok(HitReport {
            removed: removed - before.removed,
            dust: dust - before.dust,
            ..report
        })
    }
}
