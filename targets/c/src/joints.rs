//! Joints that physics acts on.

use rubblestep::{Error, Fx, JointDef, JointKind, Motor, Spring, Vec3};

use crate::kernel::{read_world, simulate};
use crate::pointer::give;
use crate::sized::{Growable, give_sized, input_sized};
use crate::status::choose;
use crate::{RubbleFx, RubbleId, RubbleKernel, RubbleStatus, RubbleVec3};

/// No motion at all.
pub const RUBBLE_JOINT_WELD: u32 = 0;
/// Any turn about a point. The position is the angle by which the axis has swung.
pub const RUBBLE_JOINT_BALL: u32 = 1;
/// Turning about the axis. The position is the first body's angle.
pub const RUBBLE_JOINT_HINGE: u32 = 2;
/// Moving along the axis. The position is how far the first body has gone.
pub const RUBBLE_JOINT_SLIDER: u32 = 3;
/// Free but for its position, the distance between the points: a spring, or with limits a rope.
pub const RUBBLE_JOINT_DISTANCE: u32 = 4;

/// A joint to make, with the bodies where they are now. Zeros leave out a motor, spring or breaking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleJointDef {
    /// The size of this struct.
    pub struct_size: u32,
    /// Where it holds each body, in the world.
    pub points: [RubbleVec3; 2],
    /// In the world. All zeros is taken as z.
    pub axis: RubbleVec3,
    /// The least and greatest position, if `limited` is not 0.
    pub limits: [RubbleFx; 2],
    /// The motor's speed, and the most force or torque that it uses.
    pub motor: [RubbleFx; 2],
    /// The spring's position at rest, frequency and damping ratio.
    pub spring: [RubbleFx; 3],
    /// The force above which it breaks.
    pub break_force: RubbleFx,
    /// The torque above which it breaks.
    pub break_torque: RubbleFx,
    /// Anything that you like.
    pub tag: u64,
    /// One body.
    pub first: RubbleId,
    /// The other; all zeros for the world.
    pub second: RubbleId,
    /// One of the `RUBBLE_JOINT_` constants.
    pub kind: u32,
    /// Whether `limits` count.
    pub limited: u8,
    /// Not 0 if the two bodies still collide.
    pub collide: u8,
}

/// Makes a joint that physics acts on. `rubble_remove_joint` removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_world_add_joint(
    kernel: *mut RubbleKernel,
    def: *const RubbleJointDef,
    joint: *mut RubbleId,
) -> RubbleStatus {
    use JointKind::{Ball, Distance, Hinge, Slider, Weld};
    simulate(kernel, |world| {
        give(joint, || {
            let given = input_sized(def)?;
            let second = (given.second != RubbleId::default()).then(|| given.second.into());
            let ([speed, strength], [rest, frequency, damping]) = (
                given.motor.map(Fx::from_bits),
                given.spring.map(Fx::from_bits),
            );
            let mut def = JointDef::weld(given.first.into(), second, Vec3::ZERO)
                .driven(Motor { speed, strength });
            def.kind = choose(&[Weld, Ball, Hinge, Slider, Distance], given.kind, "kind")?;
            def.points = given.points.map(Vec3::from);
            def.axis = if given.axis == RubbleVec3::default() {
                Vec3::Z
            } else {
                given.axis.into()
            };
            def.limits = (given.limited != 0).then(|| given.limits.map(Fx::from_bits));
            def.spring = Some(Spring {
                rest,
                frequency,
                damping,
            });
            [def.break_force, def.break_torque] = [given.break_force, given.break_torque]
                .map(|most| (most != 0).then(|| Fx::from_bits(most)));
            (def.collide, def.tag) = (given.collide != 0, given.tag);
            Ok(world.add_joint(&def)?.into())
        })
    })
}

/// Gives a joint another motor; with a strength of 0, none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_motor(
    kernel: *mut RubbleKernel,
    joint: RubbleId,
    speed: RubbleFx,
    strength: RubbleFx,
) -> RubbleStatus {
    let motor = Motor {
        speed: Fx::from_bits(speed),
        strength: Fx::from_bits(strength),
    };
    simulate(kernel, |world| {
        Ok(world.set_motor(joint.into(), Some(motor))?)
    })
}

/// Gives a joint other limits. This is how to pay out a rope, or to wind it in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_joint_limits(
    kernel: *mut RubbleKernel,
    joint: RubbleId,
    low: RubbleFx,
    high: RubbleFx,
) -> RubbleStatus {
    let limits = [low, high].map(Fx::from_bits);
    simulate(kernel, |world| {
        Ok(world.set_joint_limits(joint.into(), Some(limits))?)
    })
}

/// How a joint stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleJointState {
    /// The size of this struct.
    pub struct_size: u32,
    /// Where it holds each body, in the world.
    pub points: [RubbleVec3; 2],
    /// Its angle, travel or length.
    pub position: RubbleFx,
    /// The force that it last bore.
    pub force: RubbleFx,
    /// The torque that it last bore.
    pub torque: RubbleFx,
}

/// Reads how a joint that `rubble_world_add_joint` made stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_joint_state(
    kernel: *const RubbleKernel,
    joint: RubbleId,
    state: *mut RubbleJointState,
) -> RubbleStatus {
    read_world(kernel, |world| {
        give_sized(state, || {
            let own = world.joint_state(joint.into()).ok_or(Error::StaleId)?;
            let [position, force, torque] = [own.position, own.force, own.torque].map(Fx::to_bits);
            Ok(RubbleJointState {
                struct_size: RubbleJointState::SIZE,
                points: own.points.map(RubbleVec3::from),
                position,
                force,
                torque,
            })
        })
    })
}
