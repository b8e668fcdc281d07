//! Points that follow a voxel.

use rubblestep::Error;
use rubblestep::gameplay::Pin;

use crate::kernel::{read_world, simulate};
use crate::pointer::{give, output};
use crate::{RubbleId, RubbleKernel, RubblePose, RubbleStatus, RubbleVec3};

/// A point that stays with one voxel, whichever piece that goes to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubblePin {
    /// From that voxel's lowest corner, along its grid.
    pub offset: RubbleVec3,
    /// The joint that follows the voxel. `rubble_remove_joint` frees it.
    pub joint: RubbleId,
}

impl From<Pin> for RubblePin {
    fn from(own: Pin) -> Self {
        Self {
            offset: own.offset.into(),
            joint: own.joint.into(),
        }
    }
}

impl From<RubblePin> for Pin {
    fn from(given: RubblePin) -> Self {
        let mut own = Self::default();
        (own.joint, own.offset) = (given.joint.into(), given.offset.into());
        own
    }
}

/// Fastens `point`, which is in the world, to the nearest voxel of `body`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_pin(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    point: RubbleVec3,
    pin: *mut RubblePin,
) -> RubbleStatus {
    simulate(kernel, |world| {
        give(pin, || {
            Ok(Pin::new(world, body.into(), point.into())?.into())
        })
    })
}

/// The body that has a pin's voxel now, and where the pin is. Its id is stale once the voxel is lost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_pin_locate(
    kernel: *const RubbleKernel,
    pin: RubblePin,
    body: *mut RubbleId,
    pose: *mut RubblePose,
) -> RubbleStatus {
    read_world(kernel, |world| {
        let (body, pose) = (output(body)?, output(pose)?);
        let found = Pin::from(pin).locate(world).ok_or(Error::StaleId)?;
        body.write(found.0.into());
        pose.write(found.1.into());
        Ok(())
    })
}
