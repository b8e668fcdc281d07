//! Flames that spread over what burns.

use rubblestep::Fx;
use rubblestep::gameplay::{Fire, Flame};

use crate::kernel::{read_world, simulate};
use crate::pointer::{give, list};
use crate::sized::input_sized;
use crate::status::Outcome;
use crate::{RubbleFx, RubbleId, RubbleKernel, RubbleStatus, RubbleVec3};

/// How fire burns. A null pointer to this means 128 flames of 4 seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleFire {
    /// The size of this struct.
    pub struct_size: u32,
    /// No flame catches while there are this many. Each counts toward the limit `joints`.
    pub most_flames: u32,
    /// How many seconds a flame lives.
    pub lifetime: RubbleFx,
}

unsafe fn rules(fire: *const RubbleFire) -> Outcome<Fire> {
    let mut own = Fire::DEFAULT;
    if !fire.is_null() {
        let given = input_sized(fire)?;
        (own.most_flames, own.lifetime) = (given.most_flames, Fx::from_bits(given.lifetime));
    }
    Ok(own)
}

/// Lights the flammable voxel nearest to `point`, within 4 voxels, and tells whether one caught.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_ignite(
    kernel: *mut RubbleKernel,
    fire: *const RubbleFire,
    point: RubbleVec3,
    caught: *mut bool,
) -> RubbleStatus {
    simulate(kernel, |world| {
        give(caught, || Ok(rules(fire)?.ignite(world, point.into())?))
    })
}

/// One tick of fire. Call it once for each `rubble_step`. It gives how many voxels were eaten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_burn(
    kernel: *mut RubbleKernel,
    fire: *const RubbleFire,
    eaten: *mut u64,
) -> RubbleStatus {
    simulate(kernel, |world| {
        give(eaten, || Ok(rules(fire)?.burn(world)?.eaten))
    })
}

/// Puts out the flames within `radius` of `centre`, and gives their number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_put_out(
    kernel: *mut RubbleKernel,
    centre: RubbleVec3,
    radius: RubbleFx,
    count: *mut u32,
) -> RubbleStatus {
    simulate(kernel, |world| {
        give(count, || {
            Ok(Fire::put_out(world, centre.into(), Fx::from_bits(radius))?)
        })
    })
}

/// A voxel that burns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleFlame {
    /// Its middle, in the world.
    pub point: RubbleVec3,
    /// The body that has it now.
    pub body: RubbleId,
    /// Ticks since it caught.
    pub age: u32,
}

/// Lists the flames, oldest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_flames(
    kernel: *const RubbleKernel,
    flames: *mut RubbleFlame,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    let convert = |it: Flame| RubbleFlame {
        point: it.point.into(),
        body: it.body.into(),
        age: it.age,
    };
    read_world(kernel, |world| {
        list(Fire::flames(world).map(convert), flames, capacity, count)
    })
}
