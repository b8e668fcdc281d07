//! Blasts and hard impacts: hits that come with, or from, a push.

use rubblestep_core::layer::WorldBox;
use rubblestep_core::{BodyId, Editor, Error, Fx, Hit, HitReport, Vec3};

use super::{Watcher, World};
use crate::gameplay::DamageCause;
use crate::physics::{Impact, StepReport};
use crate::query::nearest_voxel;

/// An explosion: it cuts a hole, and then throws what is loose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Blast {
    /// Where, in the world.
    pub centre: Vec3,
    /// The hole's radius in soft, medium and hard voxels.
    pub radii: [Fx; 3],
    /// How far short the hole's edge may fall, for a rough look. The pattern comes from the
    /// world's generator.
    pub ragged: Fx,
    /// How far the push reaches. It falls off evenly to nothing there, and walls do not stop it.
    pub reach: Fx,
    /// The speed that it gives a light body at its centre, in voxels a second.
    pub speed: Fx,
    /// The most impulse that it gives one body, in kilogram-voxels a second, so that heavy ones
    /// move less.
    pub impulse: Fx,
    /// The share of the hole that flies off as chunks, from 0 to 1.
    pub rubble: Fx,
}

impl Blast {
    /// A smooth hole of `radius` in all that is breakable. It pushes out to twice as far, at up to
    /// 10 m/s, with an impulse that would give that speed to a cube of water of side `radius`.
    #[inline]
    pub fn new(centre: Vec3, radius: Fx) -> Self {
        let speed = Fx::from_int(100);
        Self {
            centre,
            radii: [radius; 3],
            ragged: Fx::ZERO,
            reach: radius + radius,
            speed,
            impulse: radius * radius * radius * speed,
            rubble: Fx::ZERO,
        }
    }
}

/// A body within a blast's reach, once the hole has been cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct BlastHit {
    /// The body, which may be a new piece.
    pub body: BodyId,
    /// The centre of its nearest voxel, in the world.
    pub point: Vec3,
    /// How far that is from the blast's centre.
    pub distance: Fx,
    /// What it was given there; zero unless it is dynamic.
    pub impulse: Vec3,
}

type Cut = fn(&mut Editor<'_, '_>, &Hit, Fx) -> Result<HitReport, Error>;

impl World<'_> {
    /// Sets off `blast`, and calls `tell` with each body in its reach, in the order of their ids.
    #[inline]
    pub fn blast(
        &mut self,
        blast: &Blast,
        mut tell: impl FnMut(BlastHit),
    ) -> Result<HitReport, Error> {
        self.blast_watched(blast, &mut tell, &mut ())
    }

    #[inline(always)]
    pub(crate) fn blast_watched(
        &mut self,
        blast: &Blast,
        tell: &mut dyn FnMut(BlastHit),
        watcher: &mut impl Watcher,
    ) -> Result<HitReport, Error> {
        // Chosen here, so that a program whose blasts make no rubble links none of that code.
        let cut: Cut = if blast.rubble == Fx::ZERO {
            |editor, hit, _| editor.hit(hit)
        } else {
            |editor, hit, share| editor.hit_with_rubble(hit, share)
        };
        self.set_off(blast, cut, tell, watcher)
    }

    fn set_off(
        &mut self,
        blast: &Blast,
        cut: Cut,
        tell: &mut dyn FnMut(BlastHit),
        watcher: &mut impl Watcher,
    ) -> Result<HitReport, Error> {
        let within = |value: Fx| (Fx::ZERO..=Fx::from_int(8192)).contains(&value);
        Error::unless(
            within(blast.reach) && within(blast.speed) && blast.impulse >= Fx::ZERO,
            "blast",
        )?;
        let (mut hit, mut random) = (
            Hit::spheres(blast.centre, blast.radii),
            self.physics.pools.clock[0].random,
        );
        if blast.ragged > Fx::ZERO {
            hit = hit.ragged(random.next_u32() as u16, blast.ragged);
        }
        let report = watcher.edit(self, DamageCause::Hit, |editor| {
            cut(editor, &hit, blast.rubble)
        })?;
        *self.random() = random;
        let reach = Vec3::splat(blast.reach);
        let area = WorldBox::around(blast.centre - reach, blast.centre + reach);
        for index in 0..self
            .physics
            .broad_phase
            .gather(&self.kernel, &area, |_| true)
        {
            if let Some(hit) = self.blast_hit(
                blast,
                self.kernel
                    .body_at(self.physics.broad_phase.gathered(index))
                    .id(),
            ) {
                if hit.impulse != Vec3::ZERO {
                    // Half-way to the centre of mass: a blast pushes on a whole side, not on one voxel.
                    let middle = self
                        .motion(hit.body)
                        .map(|motion| (motion.centre + hit.point) * Fx::HALF);
                    self.apply_impulse(hit.body, hit.impulse, middle)?;
                }
                tell(hit);
            }
        }
        Ok(report)
    }

    fn blast_hit(&self, blast: &Blast, id: BodyId) -> Option<BlastHit> {
        let body = self.body(id)?;
        let (voxel, distance) =
            nearest_voxel(body, body.pose().to_local(blast.centre), blast.reach)?;
        let point = body.pose().to_world(Vec3::from_array(
            voxel.map(|along| Fx::from_int(along.into()) + Fx::HALF),
        ));
        let mut impulse = Vec3::ZERO;
        if self.physics.pools.inertias[body.slot()].is_dynamic() {
            let outward = (point + self.motion(id)?.centre) * Fx::HALF - blast.centre;
            let strength = (body.mass().mass * blast.speed).min(blast.impulse)
                * (Fx::ONE - distance / blast.reach);
            impulse = outward.normalize().unwrap_or(Vec3::Z) * strength;
        }
        Some(BlastHit {
            body: id,
            point,
            distance,
            impulse,
        })
    }

    pub(super) fn cut_impacts(&mut self, report: &mut StepReport, watcher: &mut impl Watcher) {
        let Some(damage) = self.settings().impact_damage else {
            return;
        };
        for index in 0..self.physics.events.impacts.len() {
            let Impact { point, energy } = self.physics.events.impacts[index];
            // The radius of a ball of that many voxels.
            let voxels = energy / damage.toughness * Fx::from_ratio(3, 4) / Fx::PI;
            if voxels < Fx::ONE {
                break;
            }
            let radius = (voxels.ln() / Fx::from_int(3)).exp().min(damage.max_radius);
            let hit = Hit::spheres(
                point,
                [radius, radius * Fx::from_ratio(3, 4), radius * Fx::HALF],
            );
            let hit = hit.ragged(self.tick() as u16, radius * Fx::from_ratio(1, 4));
            match watcher.edit(self, DamageCause::Impact, |editor| editor.hit(&hit)) {
                Ok(cut) => report.impacts += u32::from(cut.removed > 0),
                Err(error) => report.refused = Some(error),
            }
        }
    }
}
