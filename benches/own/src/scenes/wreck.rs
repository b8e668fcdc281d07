//! The wreck: two hollow buildings with walls one voxel thick, sliced askew and blasted before the
//! first tick. Nothing breaks after that, so an engine that cannot break things can play it too.

use std::array::from_fn;
use std::ops::RangeInclusive;

use anyhow::Result;
use rubblestep::{
    Blast, BodyDef, BodyKind, FromFn, Fx, Hardness, Hit, Limits, Pose, Quat, Random, Settings,
    Vec3, Volume, VoxelBox, World,
};

/// The ticks in which it comes down, and some after it has come to rest.
pub const FALLING: RangeInclusive<u32> = 1..=240;
pub const RESTING: RangeInclusive<u32> = 1081..=1200;

struct Building {
    x: i32,
    size: [u16; 3],
    /// From one wall or floor to the next.
    room: u16,
    /// From one slice to the next. A piece that is larger than a room holds whole rooms.
    slice: usize,
}

const BUILDINGS: [Building; 2] = [
    Building {
        x: 0,
        size: [127, 127, 145],
        room: 18,
        slice: 30,
    },
    Building {
        x: 150,
        size: [97, 121, 169],
        room: 24,
        slice: 50,
    },
];
const BLASTS_EACH: usize = 8;

/// With sleep off, and otherwise the default settings.
pub fn build() -> Result<World<'static>> {
    let mut limits = Limits::new(1 << 15, 2048);
    // Nothing reads them.
    limits.events = 0;
    let (mut world, mut settings) = (World::owned(&limits)?, Settings::DEFAULT);
    settings.sleep = false;
    world.set_settings(&settings)?;
    world.keep_commands(false);
    let mut random = Random::new(1);
    for building in &BUILDINGS {
        building.raise(&mut world)?;
        building.slice(&mut world, &mut random)?;
        building.blast(&mut world, &mut random)?;
    }
    Ok(world)
}

impl Building {
    fn corner(&self) -> Vec3 {
        Vec3::from_ints(self.x, 0, 0)
    }

    fn raise(&self, world: &mut World<'_>) -> Result<()> {
        let walls = FromFn::new(self.size, |voxel| {
            u8::from(voxel.iter().any(|at| at % self.room == 0))
        });
        let def = BodyDef::new(BodyKind::Static).at(self.corner());
        let body = world.edit().spawn(&def, &walls)?;
        let footing = VoxelBox {
            min: [0; 3],
            max: [self.size[0], self.size[1], 1],
        };
        world.edit().add_anchor(body, footing)?;
        Ok(())
    }

    /// Rough cuts three voxels wide along each axis, tilted by up to 14 degrees.
    fn slice(&self, world: &mut World<'_>, random: &mut Random) -> Result<()> {
        for axis in 0..3 {
            for at in (10..self.size[axis]).step_by(self.slice) {
                let middle = from_fn(|along| {
                    if along == axis {
                        at
                    } else {
                        self.size[along] / 2
                    }
                });
                let half = from_fn(|along| {
                    if along == axis {
                        3
                    } else {
                        self.size[along] + 30
                    }
                });
                let tilt = random.between(Fx::ZERO, Fx::from_ratio(1, 4));
                let pose = Pose {
                    position: self.corner() + vector(middle),
                    rotation: Quat::from_axis_angle(random.direction(), tilt),
                };
                let cut = Hit::volume(
                    Volume::Box {
                        pose,
                        half: vector(half) * Fx::HALF,
                    },
                    Hardness::Soft,
                );
                world.edit().hit(&cut.ragged(at, Fx::ONE))?;
            }
        }
        Ok(())
    }

    /// In the lower half, so that the rest topples.
    fn blast(&self, world: &mut World<'_>, random: &mut Random) -> Result<()> {
        let [width, depth, height] = self.size;
        for _ in 0..BLASTS_EACH {
            let at = [width, depth, height / 2].map(|side| random.below(side.into()) as u16);
            let mut blast = Blast::new(self.corner() + vector(at), Fx::from_int(24));
            blast.ragged = Fx::from_int(3);
            world.blast(&blast, |_| ())?;
        }
        Ok(())
    }
}

fn vector(voxels: [u16; 3]) -> Vec3 {
    Vec3::from_array(voxels.map(|along| Fx::from_int(along.into())))
}
