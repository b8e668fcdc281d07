//! The sweeps that the solver cannot make for a character: steps, the ground, and walls that hold.

use rubblestep_core::{BodyId, BodyKind, BodyRef, Error, Fx, Pose, Vec3, Volume};

use super::RigidCharacter;
use super::mover::{Mover, tick_of};
use super::pin::corner_of;
use crate::query::{flat, overlaps};
use crate::{Filter, Ground, Motion, SweepHit, World};

/// Sweeps use a box that is smaller by this on each side, since the solver lets bodies overlap a little.
const SLACK: Fx = Fx::from_ratio(1, 8);
/// How far its soles may be over what it stands on.
const GAP: Fx = Fx::from_ratio(1, 4);
/// How far it must reach over the edge of a step, and over that of a loose piece, which may tip or slide.
const FOOTHOLDS: [Fx; 2] = [Fx::from_ratio(1, 8), Fx::ONE];
/// The deepest that anything can press it into a static body, or a kinematic one that stands still.
const DEEPEST: Fx = Fx::HALF;
/// A speed off the ground, in voxels a second, that is only a jolt.
const JOLT: Fx = Fx::from_int(5);
/// At how many heights it tries to get over a step: for a person, one in every voxel.
const STEP_TRIES: i32 = 4;

pub(super) struct Footing {
    body: BodyId,
    carried: Option<BodyId>,
    half: Vec3,
    filter: Filter,
    /// Where the last step left its soles.
    feet: Vec3,
}

impl Footing {
    pub fn of(world: &World<'_>, character: &RigidCharacter) -> Result<Self, Error> {
        let body = world.body(character.body).ok_or(Error::StaleId)?;
        Error::unless(body.kind() == BodyKind::Dynamic, "kind")?;
        let half = corner_of(body.bounds().max) * Fx::HALF;
        Ok(Self {
            body: character.body,
            carried: character.carried,
            half,
            filter: world.motion(character.body).ok_or(Error::StaleId)?.filter,
            feet: body.pose().position + flat(half),
        })
    }

    fn pose_at(&self, feet: Vec3) -> Pose {
        Pose::at(feet + Vec3::Z * self.half.z)
    }

    /// The hit's distance is how far the real box gets along its normal, which may be under 0.
    fn sweep(
        &self,
        world: &World<'_>,
        feet: Vec3,
        motion: Vec3,
    ) -> Result<Option<SweepHit>, Error> {
        let is_other =
            |body: BodyRef<'_>| body.id() != self.body && Some(body.id()) != self.carried;
        let half = self.half - Vec3::splat(SLACK);
        let longer = motion + motion.normalize().unwrap_or_default() * SLACK;
        let hit =
            world.sweep_box_where(&self.pose_at(feet), half, longer, self.filter, &is_other)?;
        Ok(hit.map(|hit| SweepHit {
            distance: hit.distance - SLACK,
            ..hit
        }))
    }

    /// A kinematic or very heavy body can press a light one through a thin wall. This takes back
    /// as much of the last tick's motion as would.
    pub fn stay_out_of_walls(
        &self,
        world: &mut World<'_>,
        character: &mut RigidCharacter,
    ) -> Result<(), Error> {
        let (half, mut at) = (self.half - Vec3::splat(DEEPEST), character.position);
        let (mut motion, mut velocity) =
            (self.feet - at, Mover::of(world, Some(self.body)).velocity);
        let start = Volume::Box {
            pose: self.pose_at(at),
            half,
        };
        let is_fixed = |body: BodyRef<'_>| {
            let is_still = |it: Motion| it.velocity == Vec3::ZERO && it.spin == Vec3::ZERO;
            body.kind() != BodyKind::Dynamic && world.motion(body.id()).is_some_and(is_still)
        };
        // What was built round it cannot hold it.
        let is_wall = |body: BodyRef<'_>| is_fixed(body) && !overlaps(body, &start);
        // Enough to slide into a corner.
        for _ in 0..3 {
            let Some(way) = motion.normalize() else { break };
            let hit =
                world.sweep_box_where(&self.pose_at(at), half, motion, self.filter, &is_wall)?;
            let Some(hit) = hit.filter(|it| it.normal.dot(way) < Fx::ZERO) else {
                at += motion;
                break;
            };
            let gone = way * (hit.distance - Fx::from_ratio(1, 64)).max(Fx::ZERO);
            let along = |vector: Vec3| vector - hit.normal * vector.dot(hit.normal).min(Fx::ZERO);
            (at, motion, velocity) = (at + gone, along(motion - gone), along(velocity));
        }
        character.position = self.feet;
        if at != self.feet {
            character.place(world, at)?;
            world.set_velocity(self.body, velocity, Vec3::ZERO)?;
        }
        Ok(())
    }

    /// Sets what it stands on, and follows that down a step or over a crest.
    pub fn find_ground(
        &self,
        world: &mut World<'_>,
        character: &mut RigidCharacter,
        walk: Vec3,
    ) -> Result<(), Error> {
        let (own, feet) = (Mover::of(world, Some(self.body)), character.position);
        let against = |body| own.velocity - Mover::of(world, body).velocity_at(feet);
        // What moves faster than it walks has been thrown.
        let walks = character
            .ground
            .is_some_and(|it| against(it.body).length() <= walk.length() + JOLT);
        let reach = if walks {
            character.step_height + GAP
        } else {
            GAP
        };
        let below = self.sweep(world, feet, -Vec3::Z * reach)?;
        let body_of = |hit: &SweepHit| hit.target.map(|(body, _)| body);
        let below = below.filter(|hit| {
            let lands = walks || against(body_of(hit)).dot(hit.normal) <= JOLT;
            hit.distance > -SLACK && hit.normal.z >= character.min_ground_normal.max(SLACK) && lands
        });
        (character.ground, character.turn) = (None, Fx::ZERO);
        let Some(hit) = below else {
            character.ground = self.wedge(world, character);
            return Ok(());
        };
        character.ground = Some(Ground {
            body: body_of(&hit),
            point: hit.point,
            normal: hit.normal,
        });
        if hit.distance > GAP {
            let leaving = against(body_of(&hit)).dot(hit.normal).max(Fx::ZERO);
            character.place(world, feet - Vec3::Z * hit.distance)?;
            world.set_velocity(self.body, own.velocity - hit.normal * leaving, Vec3::ZERO)?;
        }
        Ok(())
    }

    /// Faces that are each too steep may bear it together, as they do in rubble.
    fn wedge(&self, world: &World<'_>, character: &RigidCharacter) -> Option<Ground> {
        let bearing = || world.contacts(self.body).filter(|it| it.force.z > Fx::ZERO);
        let normal = bearing()
            .fold(Vec3::ZERO, |sum, it| sum + it.force)
            .normalize()?;
        let most = bearing().max_by_key(|it| it.force.z)?;
        (normal.z >= character.min_ground_normal.max(SLACK)).then_some(Ground {
            body: most.other,
            point: most.point,
            normal,
        })
    }

    /// The greatest lift, of up to `highest`, after which it can move `across`. A lintel may bar the
    /// top of that range, and leave room lower down.
    fn clear_height(
        &self,
        world: &World<'_>,
        feet: Vec3,
        highest: Fx,
        across: Vec3,
    ) -> Result<Option<Fx>, Error> {
        let headroom = self.sweep(world, feet, Vec3::Z * highest)?;
        let top = headroom.map_or(highest, |it| it.distance);
        let heights =
            (0..STEP_TRIES).map(|n| top - (highest - SLACK) * Fx::from_ratio(n, STEP_TRIES));
        for height in heights.take_while(|&it| it > Fx::ZERO) {
            if self
                .sweep(world, feet + Vec3::Z * height, across)?
                .is_none()
            {
                return Ok(Some(height));
            }
        }
        Ok(None)
    }

    /// Lifts it over what it would run into at `velocity` in the next tick, if that is low enough.
    pub fn step_up(
        &self,
        world: &mut World<'_>,
        character: &mut RigidCharacter,
        walk: Vec3,
        velocity: Vec3,
    ) -> Result<(), Error> {
        let Some(way) = walk.normalize() else {
            return Ok(());
        };
        let (feet, stride) = (
            character.position,
            velocity.dot(way).max(Fx::ZERO) * tick_of(world),
        );
        let Some(riser) = self.sweep(world, feet, way * (stride + GAP))? else {
            return Ok(());
        };
        let obstacle = Mover::of(world, riser.target.map(|(body, _)| body));
        let is_kicked = Mover::of(world, Some(self.body)).outweighs(&obstacle);
        if riser.normal.z >= character.min_ground_normal || is_kicked {
            return Ok(());
        }
        // It is nudged on as far as its stride would fall short of a foothold.
        let inward = -flat(riser.normal).normalize().unwrap_or(-way);
        let foothold = FOOTHOLDS[usize::from(obstacle.mass() > Fx::ZERO)];
        let short = (riser.distance + SLACK - stride) * way.dot(inward) + foothold;
        let nudge = inward * short.max(Fx::ZERO);
        let (highest, across) = (character.step_height + SLACK, way * stride + nudge);
        let Some(height) = self.clear_height(world, feet, highest, across)? else {
            return Ok(());
        };
        let raised = feet + Vec3::Z * height;
        let Some(tread) = self.sweep(world, raised + across, -Vec3::Z * height)? else {
            return Ok(());
        };
        // The side of a tilted piece is climbed if its top is in reach, but not a long steep slope.
        let is_open = || {
            Ok(self
                .sweep(world, raised, inward * character.step_height)?
                .is_none())
        };
        if tread.distance >= Fx::ZERO
            && (tread.normal.z >= character.min_ground_normal || is_open()?)
        {
            let clearance = Fx::from_ratio(1, 16);
            character.place(
                world,
                raised + nudge - Vec3::Z * (tread.distance - clearance),
            )?;
        }
        Ok(())
    }
}
