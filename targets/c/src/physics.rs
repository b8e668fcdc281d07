//! Stepping a world, and moving its bodies.

use rubblestep::{
    Blast, ContactEvent, ContactKind, Error, Filter, Fx, ImpactDamage, Settings, StepReport,
};

use crate::kernel::{read_world, simulate};
use crate::pointer::{give, list, output};
use crate::sized::{Growable, check_size, give_sized, input_sized};
use crate::{RubbleFx, RubbleHitReport, RubbleId, RubbleKernel, RubbleStatus, RubbleVec3};

/// How a world's physics behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleSettings {
    /// The size of this struct.
    pub struct_size: u32,
    /// Voxels a second squared.
    pub gravity: RubbleVec3,
    /// Impacts faster than this cut holes. With 0, none does.
    pub damage_speed: RubbleFx,
    /// Joules for each voxel of such a hole.
    pub damage_toughness: RubbleFx,
    /// The largest such hole's radius.
    pub damage_radius: RubbleFx,
    /// From 20 to 120.
    pub tick_rate: u32,
    /// Not 0 for an endless floor at z = 0.
    pub ground: u8,
    /// Not 0 to let bodies at rest sleep.
    pub sleep: u8,
}

/// Reads the settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_settings(
    kernel: *const RubbleKernel,
    settings: *mut RubbleSettings,
) -> RubbleStatus {
    read_world(kernel, |world| {
        let own = world.settings();
        let damage = own.impact_damage.unwrap_or_default();
        give_sized(settings, || {
            Ok(RubbleSettings {
                struct_size: RubbleSettings::SIZE,
                gravity: own.gravity.into(),
                damage_speed: own
                    .impact_damage
                    .map_or(0, |damage| damage.min_speed.to_bits()),
                damage_toughness: damage.toughness.to_bits(),
                damage_radius: damage.max_radius.to_bits(),
                tick_rate: own.tick_rate,
                ground: own.ground.into(),
                sleep: own.sleep.into(),
            })
        })
    })
}

/// Changes the settings, and wakes every body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_settings(
    kernel: *mut RubbleKernel,
    settings: *const RubbleSettings,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let (given, mut own, mut damage) = (
            input_sized(settings)?,
            Settings::DEFAULT,
            ImpactDamage::DEFAULT,
        );
        [damage.min_speed, damage.toughness, damage.max_radius] = [
            given.damage_speed,
            given.damage_toughness,
            given.damage_radius,
        ]
        .map(Fx::from_bits);
        (own.gravity, own.tick_rate) = (given.gravity.into(), given.tick_rate);
        (own.ground, own.sleep) = (given.ground != 0, given.sleep != 0);
        own.collapse = world.settings().collapse;
        own.impact_damage = (given.damage_speed != 0).then_some(damage);
        Ok(world.set_settings(&own)?)
    })
}

/// What a tick did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleStepReport {
    /// The size of this struct.
    pub struct_size: u32,
    /// Ticks simulated so far.
    pub tick: u64,
    /// Bodies that were moved.
    pub awake: u32,
    /// Joints that broke.
    pub broken_joints: u32,
    /// Holes made by impacts.
    pub impacts: u32,
    /// The limit `pairs` or `contacts` was reached, and some bodies passed into each other.
    pub contacts_full: bool,
    /// The limit `contact_events` was reached.
    pub contact_events_full: bool,
    /// A hole or the breaking of a joint was refused, at some other limit.
    pub refused: bool,
    /// Bricks that were judged for stress.
    pub judged_bricks: u32,
    /// Places that failed under it.
    pub fractures: u32,
    /// Pieces of those that turned to dust for want of room.
    pub unfitted: u32,
    /// The limit `stress_bricks` left something unjudged.
    pub stress_full: bool,
}

impl RubbleStepReport {
    pub(crate) fn new(done: &StepReport, tick: u64) -> Self {
        Self {
            struct_size: Self::SIZE,
            tick,
            awake: done.awake,
            broken_joints: done.broken_joints,
            impacts: done.impacts,
            contacts_full: done.contacts_full,
            contact_events_full: done.contact_events_full,
            refused: done.refused.is_some(),
            judged_bricks: done.judged_bricks,
            fractures: done.fractures,
            unfitted: done.unfitted,
            stress_full: done.stress_full,
        }
    }
}

/// Simulates one tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_step(
    kernel: *mut RubbleKernel,
    report: *mut RubbleStepReport,
) -> RubbleStatus {
    simulate(kernel, |world| {
        give_sized(report, || {
            Ok(RubbleStepReport::new(&world.step(), world.tick()))
        })
    })
}

/// Draws a number below `bound` from the world's seeded generator, which is part of its state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_random(
    kernel: *mut RubbleKernel,
    bound: u32,
    number: *mut u32,
) -> RubbleStatus {
    simulate(kernel, |world| {
        give(number, || Ok(world.random().below(bound)))
    })
}

/// Which bodies meet. Two do if each has a layer in the other's mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleFilter {
    /// One bit for each layer that it is in. Bodies start in the first, with the ground.
    pub layers: u32,
    /// One bit for each layer that it meets.
    pub mask: u32,
}

impl From<RubbleFilter> for Filter {
    fn from(RubbleFilter { layers, mask }: RubbleFilter) -> Self {
        Self { layers, mask }
    }
}

impl From<Filter> for RubbleFilter {
    fn from(Filter { layers, mask }: Filter) -> Self {
        Self { layers, mask }
    }
}

/// How a body moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleMotion {
    /// The size of this struct.
    pub struct_size: u32,
    /// Its centre of mass, in the world.
    pub centre: RubbleVec3,
    /// Of that centre, in voxels a second.
    pub velocity: RubbleVec3,
    /// Radians a second, about the world's axes.
    pub spin: RubbleVec3,
    /// How many times the world's gravity acts on it.
    pub gravity_scale: RubbleFx,
    /// What it collides with.
    pub filter: RubbleFilter,
    /// Whether it is left out of ticks until something disturbs it.
    pub asleep: bool,
    /// Whether nothing can turn it.
    pub rotation_locked: bool,
}

/// Reads how a body moves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_motion(
    kernel: *const RubbleKernel,
    body: RubbleId,
    motion: *mut RubbleMotion,
) -> RubbleStatus {
    read_world(kernel, |world| {
        give_sized(motion, || {
            let own = world.motion(body.into()).ok_or(Error::StaleId)?;
            Ok(RubbleMotion {
                struct_size: RubbleMotion::SIZE,
                centre: own.centre.into(),
                velocity: own.velocity.into(),
                spin: own.spin.into(),
                gravity_scale: own.gravity_scale.to_bits(),
                filter: own.filter.into(),
                asleep: own.asleep,
                rotation_locked: own.rotation_locked,
            })
        })
    })
}

/// Sets the velocity and spin of a dynamic or kinematic body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_velocity(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    velocity: RubbleVec3,
    spin: RubbleVec3,
) -> RubbleStatus {
    simulate(kernel, |world| {
        Ok(world.set_velocity(body.into(), velocity.into(), spin.into())?)
    })
}

/// Strikes a dynamic body at `point`. `impulse` is in kilogram-voxels a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_apply_impulse(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    impulse: RubbleVec3,
    point: RubbleVec3,
) -> RubbleStatus {
    simulate(kernel, |world| {
        Ok(world.apply_impulse(body.into(), impulse.into(), Some(point.into()))?)
    })
}

/// Pushes a dynamic body at its centre, and turns it, all through the next tick. A force of 1 is 0.1 N.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_apply_force(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    force: RubbleVec3,
    torque: RubbleVec3,
) -> RubbleStatus {
    simulate(kernel, |world| {
        world.apply_force(body.into(), force.into(), None)?;
        Ok(world.apply_torque(body.into(), torque.into())?)
    })
}

/// Pushes a dynamic body at `point` all through the next tick, if it is awake, and lets it fall asleep.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_apply_force_if_awake(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    force: RubbleVec3,
    point: RubbleVec3,
) -> RubbleStatus {
    simulate(kernel, |world| {
        Ok(world.apply_force_if_awake(body.into(), force.into(), Some(point.into()))?)
    })
}

/// Keeps a body from turning, or lets it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_lock_rotation(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    locked: bool,
) -> RubbleStatus {
    simulate(
        kernel,
        |world| Ok(world.lock_rotation(body.into(), locked)?),
    )
}

/// Sets how many times the world's gravity acts on a body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_gravity_scale(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    scale: RubbleFx,
) -> RubbleStatus {
    simulate(kernel, |world| {
        Ok(world.set_gravity_scale(body.into(), Fx::from_bits(scale))?)
    })
}

/// Sets what a body collides with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_filter(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    filter: RubbleFilter,
) -> RubbleStatus {
    simulate(kernel, |world| {
        Ok(world.set_filter(body.into(), filter.into())?)
    })
}

/// A body within a blast's reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleBlastHit {
    /// The centre of its nearest voxel.
    pub point: RubbleVec3,
    /// What it was given.
    pub impulse: RubbleVec3,
    /// The body, which may be a new piece.
    pub body: RubbleId,
}

pub(crate) fn blast_of(
    centre: RubbleVec3,
    radius: RubbleFx,
    speed: RubbleFx,
    rubble: RubbleFx,
) -> Blast {
    let (mut blast, speed) = (
        Blast::new(centre.into(), Fx::from_bits(radius)),
        Fx::from_bits(speed),
    );
    (blast.impulse, blast.speed) = (blast.impulse / blast.speed * speed, speed);
    blast.rubble = Fx::from_bits(rubble);
    blast
}

/// Cuts a hole of `radius`, and throws what is loose within twice that at up to `speed`. The first
/// `capacity` bodies in reach go to `hits`, and `count` is set to the number of all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_blast(
    kernel: *mut RubbleKernel,
    centre: RubbleVec3,
    radius: RubbleFx,
    speed: RubbleFx,
    report: *mut RubbleHitReport,
    hits: *mut RubbleBlastHit,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    rubble_blast_with_rubble(
        kernel, centre, radius, speed, 0, report, hits, capacity, count,
    )
}

/// The same, and the share `rubble` of the hole, from 0 to 1, flies off as chunks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_blast_with_rubble(
    kernel: *mut RubbleKernel,
    centre: RubbleVec3,
    radius: RubbleFx,
    speed: RubbleFx,
    rubble: RubbleFx,
    report: *mut RubbleHitReport,
    hits: *mut RubbleBlastHit,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    simulate(kernel, |world| {
        check_size(report)?;
        let (report, mut told) = (output(report)?, 0);
        // Listing nothing checks the pointers.
        list(core::iter::empty(), hits, capacity, count)?;
        let cut = world.blast(&blast_of(centre, radius, speed, rubble), |hit| {
            if told < capacity {
                hits.add(told).write(RubbleBlastHit {
                    point: hit.point.into(),
                    impulse: hit.impulse.into(),
                    body: hit.body.into(),
                });
            }
            told += 1;
        })?;
        report.write(cut.into());
        count.write(told);
        Ok(())
    })
}

/// Two bodies came to touch.
pub const RUBBLE_CONTACT_BEGAN: u32 = 0;
/// They were touching already, and struck each other.
pub const RUBBLE_CONTACT_STRUCK: u32 = 1;
/// They parted.
pub const RUBBLE_CONTACT_ENDED: u32 = 2;

/// A contact during the last tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleContactEvent {
    /// Where they pushed hardest.
    pub point: RubbleVec3,
    /// The way in which the first was pushed there.
    pub normal: RubbleVec3,
    /// How fast they came together there.
    pub speed: RubbleFx,
    /// Over the whole tick.
    pub impulse: RubbleFx,
    /// The body with the higher id.
    pub first: RubbleId,
    /// The other; all zeros for the ground.
    pub second: RubbleId,
    /// One of the `RUBBLE_CONTACT_` constants.
    pub kind: u32,
}

/// Lists the contacts of the last tick, in the order of their bodies' ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_contact_events(
    kernel: *const RubbleKernel,
    contacts: *mut RubbleContactEvent,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    let convert = |event: ContactEvent| RubbleContactEvent {
        point: event.point.into(),
        normal: event.normal.into(),
        speed: event.speed.to_bits(),
        impulse: event.impulse.to_bits(),
        first: event.first.into(),
        second: event.second.unwrap_or_default().into(),
        kind: match event.kind {
            ContactKind::Began => RUBBLE_CONTACT_BEGAN,
            ContactKind::Ended => RUBBLE_CONTACT_ENDED,
            _ => RUBBLE_CONTACT_STRUCK,
        },
    };
    read_world(kernel, |world| {
        list(
            world.contact_events().map(convert),
            contacts,
            capacity,
            count,
        )
    })
}
