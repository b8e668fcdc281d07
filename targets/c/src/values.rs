//! Numbers, places and ids, as C sees them.

use rubblestep::{AnchorId, BodyId, Fx, JointId, Pose, Quat, ShapeId, Vec3, VoxelBox};

/// A number with 32 binary places: see `RUBBLE_INT`. The unit of length is one voxel, and z is up.
pub type RubbleFx = i64;

/// A point or a direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[allow(missing_docs)]
pub struct RubbleVec3 {
    pub x: RubbleFx,
    pub y: RubbleFx,
    pub z: RubbleFx,
}

/// A place and an attitude.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubblePose {
    /// Where the origin lies.
    pub position: RubbleVec3,
    /// A quaternion x, y, z, w of any length. All zeros is taken as no rotation.
    pub rotation: [RubbleFx; 4],
}

/// Names a body, shape, joint or anchor. All zeros names nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleId {
    /// From a counter, which a rewind winds back.
    pub number: u32,
    /// Tells apart things that have had the same number.
    pub birth: u32,
}

impl RubbleId {
    pub(crate) fn named(self) -> Option<BodyId> {
        (self != Self::default()).then(|| self.into())
    }
}

/// A box of voxels in a body's grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleVoxelBox {
    /// The lowest voxel.
    pub min: [u16; 3],
    /// One more than the highest voxel.
    pub max: [u16; 3],
}

impl From<RubbleVec3> for Vec3 {
    fn from(RubbleVec3 { x, y, z }: RubbleVec3) -> Self {
        Self::from_array([x, y, z].map(Fx::from_bits))
    }
}

impl From<Vec3> for RubbleVec3 {
    fn from(vector: Vec3) -> Self {
        let [x, y, z] = vector.to_array().map(Fx::to_bits);
        Self { x, y, z }
    }
}

impl From<RubblePose> for Pose {
    fn from(pose: RubblePose) -> Self {
        let rotation = match pose.rotation {
            [0, 0, 0, 0] => Quat::IDENTITY,
            parts => Quat::from_array(parts.map(Fx::from_bits)),
        };
        Self {
            position: pose.position.into(),
            rotation,
        }
    }
}

impl From<Pose> for RubblePose {
    fn from(pose: Pose) -> Self {
        Self {
            position: pose.position.into(),
            rotation: pose.rotation.to_array().map(Fx::to_bits),
        }
    }
}

impl From<VoxelBox> for RubbleVoxelBox {
    fn from(VoxelBox { min, max }: VoxelBox) -> Self {
        Self { min, max }
    }
}

macro_rules! convert_ids {
    ($($name:ident),*) => {$(
        impl From<RubbleId> for $name {
            fn from(RubbleId { number, birth }: RubbleId) -> Self {
                Self { number, birth }
            }
        }

        impl From<$name> for RubbleId {
            fn from($name { number, birth }: $name) -> Self {
                Self { number, birth }
            }
        }
    )*};
}
convert_ids!(AnchorId, BodyId, JointId, ShapeId);
