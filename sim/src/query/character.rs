//! A character that walks: an upright box, moved by sweeps rather than by the solver.

use rubblestep_core::{BodyId, BodyRef, Error, Fx, Pose, Quat, Vec3, Volume};
use serde::{Deserialize, Serialize};

use super::{SweepHit, overlaps};
use crate::World;
use crate::physics::Filter;

/// The gap that a character keeps from everything.
const SKIN: Fx = Fx::from_ratio(1, 32);
/// How many surfaces it slides along in one move.
const SLIDES: usize = 4;

/// What a character stands on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Ground {
    /// The body, unless it is the world's ground.
    pub body: Option<BodyId>,
    /// Where, in the world.
    pub point: Vec3,
    /// Out of the surface.
    pub normal: Vec3,
}

/// A character is plain data that the game keeps in its own state. Bodies do not bump into it;
/// it gets out of their way. Up is z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[doc(alias("CharacterVirtual", "character controller"))]
pub struct Character {
    /// The middle of its soles.
    pub position: Vec3,
    /// Against what it stands on, or against the world while it is in the air. Set z to jump.
    pub velocity: Vec3,
    /// What it stands on, if anything.
    pub ground: Option<Ground>,
    /// Its width, depth and height.
    pub size: Vec3,
    /// The highest step that it walks up, or follows down.
    pub step_height: Fx,
    /// The z of the normal of the steepest slope that it stands on.
    pub min_ground_normal: Fx,
    /// The most force with which it pushes bodies, in kilogram-voxels a second squared.
    pub strength: Fx,
    /// What it bumps into.
    pub filter: Filter,
}

impl Character {
    /// A person at `position`: 6×6×18 voxels, taking steps of 4 and slopes of 50°, pushing with 1000 N.
    pub const fn new(position: Vec3) -> Self {
        Self {
            position,
            velocity: Vec3::ZERO,
            ground: None,
            size: Vec3::from_ints(6, 6, 18),
            step_height: Fx::from_int(4),
            min_ground_normal: Fx::from_ratio(643, 1000),
            strength: Fx::from_int(10_000),
            filter: Filter::DEFAULT,
        }
    }

    fn can_stand_on(&self, hit: &SweepHit) -> bool {
        hit.normal.z >= self.min_ground_normal
    }
}

pub(crate) fn flat(vector: Vec3) -> Vec3 {
    Vec3 {
        z: Fx::ZERO,
        ..vector
    }
}

impl World<'_> {
    /// Moves `character` for one tick, after [`step`](Self::step). `walk` is the level velocity that
    /// it wants, in voxels a second. It slides along walls, steps up and down, falls, rides what it
    /// stands on and pushes what is in its way.
    pub fn move_character(&mut self, character: &mut Character, walk: Vec3) -> Result<(), Error> {
        let (settings, mut moved) = (self.settings(), *character);
        let tick = Fx::from_ratio(1, settings.tick_rate as i32);
        let carried = self.ground_velocity(&moved);
        self.ride(&mut moved, tick)?;
        let standing = moved.ground.is_some() && moved.velocity.z <= Fx::ZERO;
        let blocker = self.walk(&mut moved, flat(walk) * tick, standing)?;
        let rise = moved.velocity.z
            + if moved.ground.is_some() && !standing {
                carried.z
            } else {
                Fx::ZERO
            };
        moved.velocity = Vec3 {
            z: rise + settings.gravity.z * tick,
            ..walk
        };
        self.fall(&mut moved, tick, standing)?;
        if let Some(hit) = blocker {
            self.shove(&moved, &hit, flat(walk), tick)?;
        }
        *character = moved;
        Ok(())
    }

    fn ground_velocity(&self, character: &Character) -> Vec3 {
        let riding = character
            .ground
            .and_then(|ground| self.motion(ground.body?));
        riding.map_or(Vec3::ZERO, |motion| motion.velocity_at(character.position))
    }

    fn sweep_character(
        &self,
        character: &Character,
        from: Vec3,
        motion: Vec3,
    ) -> Result<Option<SweepHit>, Error> {
        let half = character.size * Fx::HALF;
        self.sweep_box(
            &Pose::at(from + Vec3::Z * half.z),
            half,
            motion,
            character.filter,
        )
    }

    /// How far it gets from `from` along `motion`, keeping its distance, and what stops it.
    fn advance(
        &self,
        character: &Character,
        from: Vec3,
        motion: Vec3,
    ) -> Result<(Vec3, Option<SweepHit>), Error> {
        let (Some(direction), length) = (motion.normalize(), motion.length()) else {
            return Ok((from, None));
        };
        let Some(hit) = self.sweep_character(character, from, direction * (length + SKIN))? else {
            return Ok((from + motion, None));
        };
        let short = SKIN / (-direction.dot(hit.normal)).max(Fx::from_ratio(1, 4));
        Ok((
            from + direction * (hit.distance - short).clamp(Fx::ZERO, length),
            Some(hit),
        ))
    }

    /// How far the ground has taken the spot on which it stands, along an arc if it turns.
    fn ground_shift(&self, character: &Character, tick: Fx) -> Vec3 {
        let Some(motion) = character.ground.and_then(|it| self.motion(it.body?)) else {
            return Vec3::ZERO;
        };
        let arm = character.position - (motion.centre - motion.velocity * tick);
        let turn = Quat::from_axis_angle(motion.spin, motion.spin.length() * tick);
        motion.velocity * tick + turn.rotate(arm) - arm
    }

    /// Goes along with the ground, which has already moved, and out of whatever has moved into it,
    /// but through nothing else. With no way out it stays.
    fn ride(&self, character: &mut Character, tick: Fx) -> Result<(), Error> {
        let (start, half, filter) = (
            character.position,
            character.size * Fx::HALF,
            character.filter,
        );
        let pose = Pose::at(start + Vec3::Z * half.z);
        let is_clear_of = |body: BodyRef<'_>| !overlaps(body, &Volume::Box { pose, half });
        let is_open = |motion: Vec3| -> Result<bool, Error> {
            let is_free = self
                .sweep_character(character, start + motion, Vec3::ZERO)?
                .is_none();
            // The world's ground cannot be left out, so one that is under it goes up regardless.
            let in_the_way = || self.sweep_box_where(&pose, half, motion, filter, &is_clear_of);
            Ok(is_free
                && (motion == Vec3::ZERO || in_the_way()?.is_none_or(|it| it.target.is_none())))
        };
        let carried = self.ground_shift(character, tick);
        if carried != Vec3::ZERO {
            let ground = character.ground.and_then(|it| it.body);
            let hit = self.sweep_box_where(&pose, half, carried, filter, &|body| {
                Some(body.id()) != ground
            })?;
            if hit.is_none()
                && self
                    .sweep_character(character, start + carried, Vec3::ZERO)?
                    .is_none()
            {
                character.position += carried;
                return Ok(());
            }
        }
        let mut distance = Fx::ZERO;
        while distance <= character.size.z {
            let ways = [Vec3::Z, Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y, -Vec3::Z];
            for way in ways
                .into_iter()
                .take(if distance == Fx::ZERO { 1 } else { 6 })
            {
                if is_open(way * distance)? {
                    character.position = start + way * distance;
                    return Ok(());
                }
            }
            distance += distance * Fx::HALF + SKIN;
        }
        Ok(())
    }

    /// Where `motion` takes it when it slides along all that it meets, and the first wall that it met.
    fn slide(
        &self,
        character: &Character,
        mut at: Vec3,
        mut motion: Vec3,
    ) -> Result<(Vec3, Option<SweepHit>), Error> {
        let (wanted, mut wall) = (motion, None);
        for _ in 0..SLIDES {
            let (reached, Some(hit)) = self.advance(character, at, motion)? else {
                return Ok((at + motion, wall));
            };
            // Walking never climbs what is too steep to stand on.
            let upright = wanted.z == Fx::ZERO && !character.can_stand_on(&hit);
            let normal = if upright {
                flat(hit.normal).normalize().unwrap_or(hit.normal)
            } else {
                hit.normal
            };
            let left = motion - (reached - at);
            (at, motion) = (reached, left - normal * left.dot(normal));
            wall = wall.or(Some(hit).filter(|hit| !character.can_stand_on(hit)));
            if motion.dot(wanted) <= Fx::ZERO {
                break;
            }
        }
        Ok((at, wall))
    }

    /// Moves on the level, or over a step if that gets it farther. Gives what it ran into.
    fn walk(
        &self,
        character: &mut Character,
        motion: Vec3,
        standing: bool,
    ) -> Result<Option<SweepHit>, Error> {
        let start = character.position;
        let (level, wall) = self.slide(character, start, motion)?;
        character.position = level;
        if wall.is_none() || !standing {
            return Ok(wall);
        }
        let (raised, _) =
            self.advance(character, start, Vec3::Z * (character.step_height + SKIN))?;
        let (across, higher_wall) = self.slide(character, raised, motion)?;
        let (lowered, floor) = self.advance(character, across, Vec3::Z * (start.z - raised.z))?;
        let farther = (lowered - level).dot(motion) > motion.length() * SKIN * Fx::HALF;
        // A tilted piece of rubble may offer only a steep side; a step that low is taken all the same.
        if farther
            && floor.is_none_or(|hit| {
                hit.normal.z > Fx::ZERO
                    && (character.can_stand_on(&hit)
                        || self.has_top_within_step(character, &hit, start))
            })
        {
            character.position = lowered;
            return Ok(higher_wall);
        }
        Ok(wall)
    }

    /// Whether what was met at `hit` ends within a step of `start`, rather than sloping on upward.
    fn has_top_within_step(&self, character: &Character, hit: &SweepHit, start: Vec3) -> bool {
        let inward = -flat(hit.normal).normalize().unwrap_or_default() * character.step_height;
        let above = Vec3 {
            z: start.z + character.step_height + SKIN,
            ..hit.point
        };
        self.sweep_ray(above, inward, character.step_height, character.filter)
            .is_none()
    }

    fn fall(&self, character: &mut Character, tick: Fx, standing: bool) -> Result<(), Error> {
        let (start, drop) = (character.position, character.velocity.z * tick);
        let reach = if standing {
            drop.min(-character.step_height - SKIN)
        } else {
            drop
        };
        let (landed, hit) = self.advance(character, start, Vec3::Z * reach)?;
        let footing = hit.filter(|hit| {
            reach < Fx::ZERO
                && hit.normal.z > Fx::ZERO
                && (character.can_stand_on(hit) || self.has_top_within_step(character, hit, landed))
        });
        character.ground = footing.map(|hit| Ground {
            body: hit.target.map(|(body, _)| body),
            point: hit.point,
            normal: hit.normal,
        });
        if footing.is_some() {
            (character.position, character.velocity.z) = (landed, Fx::ZERO);
            return Ok(());
        }
        (character.position, _) = self.slide(character, start, Vec3::Z * drop)?;
        let fallen = character.position.z - start.z;
        if fallen.abs() < drop.abs() * Fx::from_ratio(1, 8) {
            character.velocity.z = Fx::ZERO;
            // Wedged between steep faces, it stands on them.
            character.ground = hit.filter(|_| drop < Fx::ZERO).map(|hit| Ground {
                body: hit.target.map(|(body, _)| body),
                point: hit.point,
                normal: hit.normal,
            });
        }
        Ok(())
    }

    /// Brings the body that it ran into up to its own pace, as far as its strength goes.
    fn shove(
        &mut self,
        character: &Character,
        hit: &SweepHit,
        walk: Vec3,
        tick: Fx,
    ) -> Result<(), Error> {
        let Some(body) = hit.target.and_then(|(body, _)| self.body(body)) else {
            return Ok(());
        };
        let (Some(motion), Some(inward)) =
            (self.motion(body.id()), (-flat(hit.normal)).normalize())
        else {
            return Ok(());
        };
        let lag = (walk - motion.velocity).dot(inward);
        if lag <= Fx::ZERO || !self.physics.pools.inertias[body.slot()].is_dynamic() {
            return Ok(());
        }
        let force = (body.mass().mass * lag / tick).min(character.strength);
        // A box pushes with a whole side, so it turns only what reaches past that side.
        let half = character.size * Fx::HALF;
        let middle = character.position + Vec3::Z * half.z;
        self.apply_force(
            body.id(),
            inward * force,
            Some(motion.centre.max(middle - half).min(middle + half)),
        )
    }
}
