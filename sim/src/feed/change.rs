//! What a feed tells.

use rubblestep_core::{BodyId, BrickCoord, BrickMask, Fx, MaterialId, Pose, Removal, Vec3};

/// One thing for a renderer to do. The world is as the callback is given it, and every body that is
/// named exists there, but for those of [`Gone`](Self::Gone) and of cues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Change {
    /// Drop a body and all its meshes. These come first in an update.
    Gone {
        /// The id that it had.
        body: BodyId,
    },
    /// Show a body. Its [`Moved`](Self::Moved) and its bricks follow. Prefabs never appear.
    Appeared {
        /// The body.
        body: BodyId,
    },
    /// Draw a body between these poses from now on. They are equal once it has stopped.
    Moved {
        /// The body.
        body: BodyId,
        /// Where it was, and is.
        poses: Poses,
    },
    /// Mesh a brick again: its [`quads`](crate::BodyRef::quads) or their colours are not as they
    /// were. It may have none now. A neighbour whose faces came to light has a change of its own.
    Brick {
        /// Whose brick.
        body: BodyId,
        /// Its place.
        brick: BrickCoord,
    },
    /// Start particles or a sound.
    Cue(Cue),
}

/// A body's poses at the last two ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Poses {
    /// A tick ago, as it was shown: a correction is spread over the tick.
    pub from: Pose,
    /// Now.
    pub to: Pose,
}

impl Poses {
    /// The pose `share` of the way from one to the other. Give it a room's
    /// [`tick_fraction`](crate::net::Room::tick_fraction).
    pub fn at(&self, share: Fx) -> Pose {
        let Self { from, to } = *self;
        if from == to {
            return to;
        }
        Pose {
            position: from.position + (to.position - from.position) * share,
            rotation: from.rotation.nlerp(to.rotation, share),
        }
    }
}

/// Something to be seen or heard once, at some voxels of one brick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Cue {
    /// What happened.
    pub kind: CueKind,
    /// The body, which may have gone.
    pub body: BodyId,
    /// Where that body is, or was last.
    pub pose: Pose,
    /// The brick.
    pub brick: BrickCoord,
    /// The voxels that went, or the one in the middle of a creak or a crack.
    pub voxels: BrickMask,
}

impl Cue {
    /// The centre of each of its voxels, in the world.
    pub fn points(&self) -> impl Iterator<Item = Vec3> + use<> {
        let (pose, origin) = (self.pose, self.brick.origin());
        self.voxels.voxels().map(move |voxel| {
            let along = |axis: usize| Fx::from_int((origin[axis] + voxel[axis]).into()) + Fx::HALF;
            pose.to_world(Vec3::from_array([0, 1, 2].map(along)))
        })
    }
}

/// What a [`Cue`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CueKind {
    /// Voxels of this material ceased to be.
    Removed(MaterialId, Removal),
    /// A place is near failing, with this ratio of stress to strength.
    Creaked(Fx),
    /// A crack opened.
    Cracked,
}
