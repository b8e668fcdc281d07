//! A person who is a body of the world.

use rubblestep::gameplay::{CharacterInput, RigidCharacter};
use rubblestep::{Contact, Error, Fx, MaterialId, World};

use crate::kernel::{read_world, simulate};
use crate::pointer::{give, input, list};
use crate::sized::{Growable, give_sized, input_sized};
use crate::sweep::ground_of;
use crate::{RubbleFx, RubbleId, RubbleKernel, RubbleStatus, RubbleVec3};

/// An upright dynamic box that walks. Keep it in your own state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleRigidCharacter {
    /// The size of this struct.
    pub struct_size: u32,
    /// The middle of its soles, at the last update.
    pub position: RubbleVec3,
    /// Where it stood then.
    pub ground_point: RubbleVec3,
    /// Out of what it stood on; all zeros in the air.
    pub ground_normal: RubbleVec3,
    /// How far its ground turns it to the left in one tick, in radians.
    pub turn: RubbleFx,
    /// The highest step that it takes.
    pub step_height: RubbleFx,
    /// The z of the normal of the steepest slope that it stands on.
    pub min_ground_normal: RubbleFx,
    /// The most force with which its feet start, stop and push it.
    pub traction: RubbleFx,
    /// The most force with which its arms lift.
    pub strength: RubbleFx,
    /// The squeeze that crushes it.
    pub crush_force: RubbleFx,
    /// Its body.
    pub body: RubbleId,
    /// What it stood on; all zeros for the ground.
    pub ground_body: RubbleId,
    /// What it carries. Set it to a dynamic body to pick that up, and to all zeros to let go.
    pub carried: RubbleId,
}

impl From<RigidCharacter> for RubbleRigidCharacter {
    fn from(own: RigidCharacter) -> Self {
        let ground = own.ground.unwrap_or_default();
        Self {
            struct_size: Self::SIZE,
            position: own.position.into(),
            ground_point: ground.point.into(),
            ground_normal: ground.normal.into(),
            turn: own.turn.to_bits(),
            step_height: own.step_height.to_bits(),
            min_ground_normal: own.min_ground_normal.to_bits(),
            traction: own.traction.to_bits(),
            strength: own.strength.to_bits(),
            crush_force: own.crush_force.to_bits(),
            body: own.body.into(),
            ground_body: ground.body.unwrap_or_default().into(),
            carried: own.carried.unwrap_or_default().into(),
        }
    }
}

impl From<RubbleRigidCharacter> for RigidCharacter {
    fn from(given: RubbleRigidCharacter) -> Self {
        let mut own = Self::default();
        (own.body, own.position, own.carried) = (
            given.body.into(),
            given.position.into(),
            given.carried.named(),
        );
        own.ground = ground_of(given.ground_body, given.ground_point, given.ground_normal);
        [own.turn, own.step_height, own.min_ground_normal] =
            [given.turn, given.step_height, given.min_ground_normal].map(Fx::from_bits);
        [own.traction, own.strength, own.crush_force] =
            [given.traction, given.strength, given.crush_force].map(Fx::from_bits);
        own
    }
}

unsafe fn change(
    kernel: *mut RubbleKernel,
    character: *mut RubbleRigidCharacter,
    work: impl FnOnce(&mut RigidCharacter, &mut World<'_>) -> Result<(), Error>,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let mut own = input_sized(character)?.into();
        work(&mut own, world)?;
        give_sized(character, || Ok(own.into()))
    })
}

/// Stands a character of three `size`s at `position`. A person is 6x6x18 voxels of a material that
/// is unbreakable, has no friction and has a density of 123.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_rigid_character_spawn(
    kernel: *mut RubbleKernel,
    position: RubbleVec3,
    size: *const u16,
    material: u16,
    character: *mut RubbleRigidCharacter,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let (size, material) = (*input(size.cast())?, MaterialId::from_number(material));
        give_sized(character, || {
            Ok(RigidCharacter::spawn(world, position.into(), size, material)?.into())
        })
    })
}

/// Call it before every `rubble_step`. It walks at the level velocity `walk`, jumps at the speed
/// `jump` if it stands, and holds what it carries at `hold` from its middle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_rigid_character_update(
    kernel: *mut RubbleKernel,
    character: *mut RubbleRigidCharacter,
    walk: RubbleVec3,
    jump: RubbleFx,
    hold: RubbleVec3,
) -> RubbleStatus {
    let mut wanted = CharacterInput::new(walk.into());
    (wanted.jump, wanted.hold) = (Fx::from_bits(jump), hold.into());
    change(kernel, character, |own, world| own.update(world, &wanted))
}

/// Puts it at rest at `position`, whatever lies between.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_rigid_character_teleport(
    kernel: *mut RubbleKernel,
    character: *mut RubbleRigidCharacter,
    position: RubbleVec3,
) -> RubbleStatus {
    change(kernel, character, |own, world| {
        own.teleport(world, position.into())
    })
}

/// Lets go of what it carries, and adds `velocity` to that as far as its strength goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_rigid_character_throw(
    kernel: *mut RubbleKernel,
    character: *mut RubbleRigidCharacter,
    velocity: RubbleVec3,
) -> RubbleStatus {
    change(kernel, character, |own, world| {
        own.throw(world, velocity.into())
    })
}

/// The force with which the step just made pressed it from opposite sides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_rigid_character_squeeze(
    kernel: *const RubbleKernel,
    character: *const RubbleRigidCharacter,
    squeeze: *mut RubbleFx,
) -> RubbleStatus {
    read_world(kernel, |world| {
        give(squeeze, || {
            Ok(RigidCharacter::from(input_sized(character)?)
                .squeeze(world)
                .to_bits())
        })
    })
}

/// A place where something presses on a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleContact {
    /// Where.
    pub point: RubbleVec3,
    /// Along the contact's normal.
    pub force: RubbleVec3,
    /// What presses; all zeros for the ground.
    pub other: RubbleId,
}

/// Lists what pressed on a dynamic body at the end of its last tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_contacts(
    kernel: *const RubbleKernel,
    body: RubbleId,
    contacts: *mut RubbleContact,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    let convert = |it: Contact| RubbleContact {
        point: it.point.into(),
        force: it.force.into(),
        other: it.other.unwrap_or_default().into(),
    };
    read_world(kernel, |world| {
        list(
            world.contacts(body.into()).map(convert),
            contacts,
            capacity,
            count,
        )
    })
}
