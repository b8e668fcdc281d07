//! Sweeps, overlaps and characters.

use rubblestep::{BodyId, Character, Fx, Ground, SweepHit};

use crate::kernel::{read_world, simulate};
use crate::pointer::{cleared, give, input, list, output};
use crate::sized::{Growable, give_sized, input_sized};
use crate::status::status_of;
use crate::{
    RubbleFilter, RubbleFx, RubbleId, RubbleKernel, RubblePose, RubbleStatus, RubbleVec3,
    RubbleVolume,
};

/// Where a ray or a moving box is first stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleSweepHit {
    /// Where they touch.
    pub point: RubbleVec3,
    /// Out of what it met. All zeros if it met nothing.
    pub normal: RubbleVec3,
    /// How far it got.
    pub distance: RubbleFx,
    /// What it met; all zeros for the ground.
    pub body: RubbleId,
    /// Which voxel of that body.
    pub voxel: [u16; 3],
    /// Whether it met anything.
    pub met: bool,
}

fn convert(hit: Option<SweepHit>) -> RubbleSweepHit {
    hit.map_or_else(RubbleSweepHit::default, |hit| {
        let (body, voxel) = hit.target.unwrap_or_default();
        RubbleSweepHit {
            point: hit.point.into(),
            normal: hit.normal.into(),
            distance: hit.distance.to_bits(),
            body: body.into(),
            voxel,
            met: true,
        }
    })
}

/// What a ray first meets within `range`: the ground, or a body that `filter` meets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_sweep_ray(
    kernel: *const RubbleKernel,
    origin: RubbleVec3,
    direction: RubbleVec3,
    range: RubbleFx,
    filter: RubbleFilter,
    hit: *mut RubbleSweepHit,
) -> RubbleStatus {
    rubble_sweep_ray_except(
        kernel,
        origin,
        direction,
        range,
        filter,
        RubbleId::default(),
        hit,
    )
}

/// The same, passing through the body `spared`: the one that fires, say.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_sweep_ray_except(
    kernel: *const RubbleKernel,
    origin: RubbleVec3,
    direction: RubbleVec3,
    range: RubbleFx,
    filter: RubbleFilter,
    spared: RubbleId,
    hit: *mut RubbleSweepHit,
) -> RubbleStatus {
    read_world(kernel, |world| {
        give(hit, || {
            Ok(convert(world.sweep_ray_where(
                origin.into(),
                direction.into(),
                Fx::from_bits(range),
                filter.into(),
                &|body| body.id() != spared.into(),
            )))
        })
    })
}

/// As `rubble_sweep_ray`, for a box with those half sides, centred on `pose`, that moves by `motion`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_sweep_box(
    kernel: *const RubbleKernel,
    pose: RubblePose,
    half: RubbleVec3,
    motion: RubbleVec3,
    filter: RubbleFilter,
    hit: *mut RubbleSweepHit,
) -> RubbleStatus {
    read_world(kernel, |world| {
        give(hit, || {
            Ok(convert(world.sweep_box(
                &pose.into(),
                half.into(),
                motion.into(),
                filter.into(),
            )?))
        })
    })
}

/// Lists the bodies that `filter` meets and that overlap `volume`, lowest id first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_overlap(
    kernel: *const RubbleKernel,
    volume: *const RubbleVolume,
    filter: RubbleFilter,
    bodies: *mut RubbleId,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read_world(kernel, |world| {
        let volume = input(volume)?.checked()?;
        // Listing nothing checks the pointers.
        list(core::iter::empty(), bodies, capacity, count)?;
        let mut found: &mut [BodyId] = &mut [];
        if capacity > 0 {
            // Both kinds of id are two `u32`s in C's layout.
            let room = cleared(bodies.cast(), capacity * size_of::<RubbleId>())?;
            found = core::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), capacity);
        }
        let all = world.overlap(&volume, filter.into(), found)?;
        count.write(all);
        if all <= capacity {
            Ok(())
        } else {
            Err(RubbleStatus::BufferTooSmall.into())
        }
    })
}

/// An upright box that walks. Keep it in your own state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleCharacter {
    /// The size of this struct.
    pub struct_size: u32,
    /// The middle of its soles.
    pub position: RubbleVec3,
    /// Set z to jump.
    pub velocity: RubbleVec3,
    /// Its width, depth and height.
    pub size: RubbleVec3,
    /// Where it stands.
    pub ground_point: RubbleVec3,
    /// Out of what it stands on; all zeros in the air.
    pub ground_normal: RubbleVec3,
    /// The highest step that it takes.
    pub step_height: RubbleFx,
    /// The z of the normal of the steepest slope that it stands on.
    pub min_ground_normal: RubbleFx,
    /// The most force with which it pushes bodies.
    pub strength: RubbleFx,
    /// What it stands on; all zeros for the ground.
    pub ground_body: RubbleId,
    /// What it bumps into.
    pub filter: RubbleFilter,
}

impl From<Character> for RubbleCharacter {
    fn from(own: Character) -> Self {
        let ground = own.ground.unwrap_or_default();
        Self {
            struct_size: Self::SIZE,
            position: own.position.into(),
            velocity: own.velocity.into(),
            size: own.size.into(),
            ground_point: ground.point.into(),
            ground_normal: ground.normal.into(),
            step_height: own.step_height.to_bits(),
            min_ground_normal: own.min_ground_normal.to_bits(),
            strength: own.strength.to_bits(),
            ground_body: ground.body.unwrap_or_default().into(),
            filter: own.filter.into(),
        }
    }
}

pub(crate) fn ground_of(body: RubbleId, point: RubbleVec3, normal: RubbleVec3) -> Option<Ground> {
    let mut ground = Ground::default();
    (ground.body, ground.point, ground.normal) = (body.named(), point.into(), normal.into());
    (normal != RubbleVec3::default()).then_some(ground)
}

impl From<RubbleCharacter> for Character {
    fn from(given: RubbleCharacter) -> Self {
        let mut own = Self::new(given.position.into());
        own.ground = ground_of(given.ground_body, given.ground_point, given.ground_normal);
        (own.velocity, own.size, own.filter) = (
            given.velocity.into(),
            given.size.into(),
            given.filter.into(),
        );
        [own.step_height, own.min_ground_normal, own.strength] =
            [given.step_height, given.min_ground_normal, given.strength].map(Fx::from_bits);
        own
    }
}

/// A person at `position`: 6x6x18 voxels, taking steps of 4.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_character(
    position: RubbleVec3,
    character: *mut RubbleCharacter,
) -> RubbleStatus {
    status_of(|| give_sized(character, || Ok(Character::new(position.into()).into())))
}

/// Moves a character for one tick, after `rubble_step`, at the level velocity `walk` if it can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_move_character(
    kernel: *mut RubbleKernel,
    character: *mut RubbleCharacter,
    walk: RubbleVec3,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let mut own = Character::from(input_sized(character)?);
        world.move_character(&mut own, walk.into())?;
        output(character)?.write(own.into());
        Ok(())
    })
}
