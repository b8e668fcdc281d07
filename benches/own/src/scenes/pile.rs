//! The pile: 8³ bodies, each with a ball bitten from one face, turned at random and dropped in
//! staggered layers 14 voxels apart, at 60 Hz.

use std::array::from_fn;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use rubblestep::{
    BodyDef, BodyKind, FromFn, Fx, Limits, Pose, Quat, Random, Settings, StepReport, Vec3, World,
};

/// The ticks in which it collapses, and some after it has come to rest.
pub const MOVING: RangeInclusive<u32> = 61..=180;
pub const RESTING: RangeInclusive<u32> = 481..=600;

/// The default limits for that many bodies. Their journal holds a few ticks, as a room needs.
pub fn limits([across, layers]: [u16; 2]) -> Limits {
    let bodies = u32::from(across * across * layers);
    Limits::new(bodies, bodies)
}

/// With the default settings, which are those that pass the physics cases.
pub fn build(limits: &Limits, size: [u16; 2], sleep: bool) -> Result<World<'static>> {
    stack(limits, size, sleep, true)
}

/// Plain cubes in the same poses, with sleep off.
pub fn cubes(size: [u16; 2]) -> Result<World<'static>> {
    stack(&limits(size), size, false, false)
}

fn stack(
    limits: &Limits,
    [across, layers]: [u16; 2],
    sleep: bool,
    bite: bool,
) -> Result<World<'static>> {
    let (mut world, mut settings) = (World::owned(limits)?, Settings::DEFAULT);
    settings.sleep = sleep;
    world.set_settings(&settings)?;
    world.keep_commands(false);
    let mut random = Random::new(1);
    for n in 0..across * across * layers {
        let (layer, radius) = (n / (across * across), random.range(2..=4));
        let radius = if bite { radius } else { 0 };
        let bitten = FromFn::new([8; 3], |voxel| {
            let apart: [i32; 3] = from_fn(|axis| 2 * i32::from(voxel[axis]) + 1 - [8, 8, 16][axis]);
            u8::from(apart.iter().map(|along| along * along).sum::<i32>() > 4 * radius * radius)
        });
        let [x, y] = [n % across, n / across % across].map(|place| 14 * place + 7 * (layer % 2));
        let middle = Vec3::from_ints(x.into(), y.into(), 8 + 14 * i32::from(layer));
        let rotation = Quat::from_axis_angle(random.direction(), random.between(Fx::ZERO, Fx::PI));
        let pose = Pose {
            position: middle - rotation.rotate(Vec3::from_ints(4, 4, 4)),
            rotation,
        };
        world
            .edit()
            .spawn(&BodyDef::new(BodyKind::Dynamic).posed(pose), &bitten)?;
    }
    Ok(world)
}

/// Refuses a tick that left work undone.
pub fn whole(report: StepReport) -> Result<()> {
    ensure!(!report.contacts_full, "our contact pools ran full");
    Ok(())
}
