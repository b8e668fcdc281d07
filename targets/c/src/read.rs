//! Reading bodies, shapes, anchors and joints.

use rubblestep::{BodyRef, Error, JointEnd, JointInfo};

use crate::kernel::read;
use crate::pointer::{give, list};
use crate::sized::{Growable, give_sized};
use crate::status::Outcome;
use crate::{
    RubbleFx, RubbleId, RubbleJointEnd, RubbleKernel, RubblePose, RubbleStatus, RubbleVec3,
    RubbleVoxelBox,
};

pub(crate) unsafe fn read_body(
    kernel: *const RubbleKernel,
    body: RubbleId,
    work: impl FnOnce(BodyRef<'_>) -> Outcome,
) -> RubbleStatus {
    read(kernel, |kernel| {
        work(kernel.body(body.into()).ok_or(Error::StaleId)?)
    })
}

/// What a physics engine needs to know of a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleBody {
    /// The size of this struct.
    pub struct_size: u32,
    /// Where its grid lies in the world.
    pub pose: RubblePose,
    /// Kilograms.
    pub mass: RubbleFx,
    /// The centre of mass, in its grid.
    pub centre: RubbleVec3,
    /// The rows of the inertia tensor about the centre, divided by the mass.
    pub inertia_per_mass: [RubbleVec3; 3],
    /// The tag that it was given or inherited.
    pub tag: u64,
    /// How many voxels it has.
    pub voxels: u64,
    /// How many bricks its shapes have.
    pub bricks: u32,
    /// `RUBBLE_STATIC` or one of the three after it.
    pub kind: u32,
    /// The tight box round its voxels.
    pub bounds: RubbleVoxelBox,
    /// Whether the debris budget may clear it away.
    pub debris: bool,
}

/// An anchor of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleAnchor {
    /// The anchor.
    pub id: RubbleId,
    /// The voxels that it holds.
    pub area: RubbleVoxelBox,
}

/// What a joint holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleJointInfo {
    /// The joint.
    pub id: RubbleId,
    /// The tag that it was given.
    pub tag: u64,
    /// One end.
    pub first: RubbleJointEnd,
    /// The other; all zeros if it is fixed to the world.
    pub second: RubbleJointEnd,
}

impl From<JointInfo> for RubbleJointInfo {
    fn from(joint: JointInfo) -> Self {
        let end = |end: JointEnd| RubbleJointEnd {
            body: end.body.into(),
            voxel: end.voxel,
        };
        Self {
            id: joint.id.into(),
            tag: joint.tag,
            first: end(joint.first),
            second: joint.second.map(end).unwrap_or_default(),
        }
    }
}

/// Lists all bodies, prefabs too, in the order of their ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_bodies(
    kernel: *const RubbleKernel,
    bodies: *mut RubbleId,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read(kernel, |kernel| {
        list(
            kernel.bodies().map(|body| body.id().into()),
            bodies,
            capacity,
            count,
        )
    })
}

/// Describes a body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_body(
    kernel: *const RubbleKernel,
    body: RubbleId,
    description: *mut RubbleBody,
) -> RubbleStatus {
    read_body(kernel, body, |body| {
        let mass = body.mass();
        give_sized(description, || {
            Ok(RubbleBody {
                struct_size: RubbleBody::SIZE,
                pose: body.pose().into(),
                mass: mass.mass.to_bits(),
                centre: mass.centre.into(),
                inertia_per_mass: mass.inertia_per_mass.rows.map(Into::into),
                tag: body.tag(),
                voxels: body.voxels(),
                bricks: body.brick_count(),
                kind: body.kind() as u32,
                bounds: body.bounds().into(),
                debris: body.is_debris(),
            })
        })
    })
}

/// Lists a body's shapes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_shapes(
    kernel: *const RubbleKernel,
    body: RubbleId,
    shapes: *mut RubbleId,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read_body(kernel, body, |body| {
        list(
            body.shapes().map(|shape| shape.id().into()),
            shapes,
            capacity,
            count,
        )
    })
}

/// Lists a body's anchors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_anchors(
    kernel: *const RubbleKernel,
    body: RubbleId,
    anchors: *mut RubbleAnchor,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read_body(kernel, body, |body| {
        let all = body.anchors().map(|(id, area)| RubbleAnchor {
            id: id.into(),
            area: area.into(),
        });
        list(all, anchors, capacity, count)
    })
}

/// Lists all joints, in the order of their ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_joints(
    kernel: *const RubbleKernel,
    joints: *mut RubbleJointInfo,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read(kernel, |kernel| {
        list(kernel.joints().map(Into::into), joints, capacity, count)
    })
}

/// Describes a joint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_joint(
    kernel: *const RubbleKernel,
    joint: RubbleId,
    description: *mut RubbleJointInfo,
) -> RubbleStatus {
    read(kernel, |kernel| {
        give(description, || {
            Ok(kernel.joint(joint.into()).ok_or(Error::StaleId)?.into())
        })
    })
}
