//! Fire: flames that age, char what is round them, and at last eat it.

use rubblestep_core::{
    BodyId, Error, Fx, Hardness, Hit, JointEnd, JointInfo, Random, Resource, Vec3, Volume,
};
use serde::{Deserialize, Serialize};

use super::fuel::{self, middle_of};
use crate::World;

/// A flame is a joint that holds nothing. Its tag is this, plus the low half of the tick that lit it.
const FLAME_TAG: u64 = 0xF1A3_E5F1 << 32;
/// How often in its life a flame tries to spread. It chars at the fourth.
const TURNS: u32 = 16;
const CHARRING_TURN: u32 = 4;
/// How far from a point [`Fire::ignite`] looks for fuel, in voxels.
const KINDLING: Fx = Fx::from_int(4);

/// A voxel that burns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Flame {
    /// The body that has it now.
    pub body: BodyId,
    /// Its middle, in the world.
    pub point: Vec3,
    /// Ticks since it caught.
    pub age: u32,
}

/// What one tick of fire did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct FireReport {
    /// Flames that caught.
    pub lit: u32,
    /// Voxels that were eaten.
    pub eaten: u64,
    /// Pieces that turned to dust for want of room.
    pub unfitted: u32,
}

/// The rules by which [flammable](crate::Material::flammable) voxels burn. The flames themselves are
/// in the world, where each counts toward [`Limits::joints`](crate::Limits::joints).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Fire {
    /// No flame catches while there are this many.
    pub most_flames: u32,
    /// How many seconds a flame lives, up to 3600. With a shorter life, fire spreads faster.
    pub lifetime: Fx,
}

impl Default for Fire {
    fn default() -> Self {
        Self::DEFAULT
    }
}

pub(super) fn is_flame(joint: &JointInfo) -> bool {
    joint.tag >> 32 == FLAME_TAG >> 32 && joint.second.is_none()
}

fn age_of(world: &World<'_>, joint: &JointInfo) -> u32 {
    (world.tick() as u32).wrapping_sub(joint.tag as u32)
}

fn flame_of(world: &World<'_>, joint: &JointInfo) -> Option<Flame> {
    let body = world.body(joint.first.body).filter(|_| is_flame(joint))?;
    Some(Flame {
        body: body.id(),
        point: body.pose().to_world(middle_of(joint.first.voxel)),
        age: age_of(world, joint),
    })
}

impl Fire {
    /// 128 flames of 4 seconds.
    pub const DEFAULT: Self = Self {
        most_flames: 128,
        lifetime: Fx::from_int(4),
    };

    /// The world's flames, oldest first.
    pub fn flames<'w>(world: &'w World<'_>) -> impl Iterator<Item = Flame> + 'w {
        world.joints().filter_map(|joint| flame_of(world, &joint))
    }

    /// Lights the flammable voxel nearest to `point`, if one with an open face lies within 4 voxels,
    /// does not burn yet, and there is room for a flame. Gives whether it did.
    pub fn ignite(&self, world: &mut World<'_>, point: Vec3) -> Result<bool, Error> {
        let place = fuel::nearest(world, point, KINDLING)?;
        self.light(world, place)
    }

    /// Puts out the flames within `radius` of `centre`, and gives their number.
    pub fn put_out(world: &mut World<'_>, centre: Vec3, radius: Fx) -> Result<u32, Error> {
        let is_near = |world: &World<'_>, joint: &JointInfo| {
            flame_of(world, joint).is_some_and(|it| (it.point - centre).length() <= radius)
        };
        let (mut count, mut last) = (0, 0);
        while let Some(flame) = next_flame(world, &mut last, is_near) {
            world.edit().remove_joint(flame.id)?;
            count += 1;
        }
        Ok(count)
    }

    /// One tick of fire. Call it once for each [`step`](World::step). It draws nothing from the
    /// world's generator.
    pub fn burn(&self, world: &mut World<'_>) -> Result<FireReport, Error> {
        Error::unless(
            (Fx::ZERO..=Fx::from_int(3600)).contains(&self.lifetime),
            "lifetime",
        )?;
        let life = (self.lifetime * Fx::from_int(world.settings().tick_rate as i32)).floor_int();
        let period = (life as u32 / TURNS).max(1);
        // Each has its turn in a tick of its own, so that those lit together do not cost together.
        let is_due = |world: &World<'_>, joint: &JointInfo| {
            let age = age_of(world, joint);
            age >= period && age % period == joint.id.number % period
        };
        let (mut report, mut last) = (FireReport::default(), 0);
        while let Some(flame) = next_flame(world, &mut last, is_due) {
            let turn = age_of(world, &flame) / period;
            self.take_turn(world, &flame, turn, &mut report)?;
        }
        Ok(report)
    }

    fn take_turn(
        &self,
        world: &mut World<'_>,
        flame: &JointInfo,
        turn: u32,
        report: &mut FireReport,
    ) -> Result<(), Error> {
        let label = u64::from(flame.id.number) << 32 | u64::from(turn);
        let mut random = world.random().substream(label);
        if turn < CHARRING_TURN {
            return Ok(());
        }
        if turn < TURNS {
            if turn == CHARRING_TURN {
                fuel::char(world, flame.first)?;
            }
            report.lit += u32::from(self.spread(world, flame.first, &mut random)?);
            return Ok(());
        }
        // Its place is free now, and it hands that on, or a fire at its limit would die out.
        world.edit().remove_joint(flame.id)?;
        for _ in 0..TURNS / 2 {
            if self.spread(world, flame.first, &mut random)? {
                report.lit += 1;
                break;
            }
        }
        if let Some(reach) = fuel::reach(world, flame.first) {
            let cut = world.edit().hit(&eater(reach, flame.first.body))?;
            report.eaten += cut.removed;
            report.unfitted += cut.unfitted;
        }
        Ok(())
    }

    /// Creeps through its own body, or else leaps through the air; mostly upward.
    fn spread(
        &self,
        world: &mut World<'_>,
        from: JointEnd,
        random: &mut Random,
    ) -> Result<bool, Error> {
        let up = -world.settings().gravity.normalize().unwrap_or_default();
        let way = random.direction() + up * Fx::from_ratio(1, 3);
        let place = fuel::creep(world, from, way).or_else(|| fuel::leap(world, from, way));
        self.light(world, place)
    }

    fn light(&self, world: &mut World<'_>, place: Option<JointEnd>) -> Result<bool, Error> {
        let has_room = || world.joints().filter(is_flame).count() < self.most_flames as usize;
        let Some(end) = place.filter(|_| has_room()) else {
            return Ok(false);
        };
        let tag = FLAME_TAG | u64::from(world.tick() as u32);
        match world.edit().add_joint(end, None, tag) {
            Err(Error::Full(Resource::Joints)) => Ok(false),
            result => result.map(|_| true),
        }
    }
}

fn eater(volume: Volume, body: BodyId) -> Hit {
    Hit::volume(volume, Hardness::Hard).only(body)
}

/// The first flame with a number over `last` that is `wanted`. Flames come and go between calls.
fn next_flame(
    world: &World<'_>,
    last: &mut u32,
    wanted: impl Fn(&World<'_>, &JointInfo) -> bool,
) -> Option<JointInfo> {
    let flame = world
        .joints()
        .find(|it| it.id.number > *last && is_flame(it) && wanted(world, it))?;
    *last = flame.id.number;
    Some(flame)
}
