//! Making and arranging bodies, anchors and joints.

use rubblestep::{
    Block, BodyDef, BodyKind, Dense, Error, JointEnd, MaterialId, VoxelBox, VoxelSource,
};

use crate::kernel::edit;
use crate::pointer::{bytes, give, input};
use crate::sized::input_sized;
use crate::status::{Outcome, choose};
use crate::{RubbleId, RubbleKernel, RubblePose, RubbleStatus, RubbleVoxelBox};

/// Part of the scene. What a hit parts from its anchors comes loose.
pub const RUBBLE_STATIC: u32 = 0;
/// Moved by the game alone.
pub const RUBBLE_KINEMATIC: u32 = 1;
/// Moved by physics.
pub const RUBBLE_DYNAMIC: u32 = 2;
/// A pattern to spawn copies of. Nothing hits it.
pub const RUBBLE_PREFAB: u32 = 3;

const KINDS: [BodyKind; 4] = [
    BodyKind::Static,
    BodyKind::Kinematic,
    BodyKind::Dynamic,
    BodyKind::Prefab,
];

/// What a new body starts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleBodyDef {
    /// The size of this struct.
    pub struct_size: u32,
    /// Where its grid lies.
    pub pose: RubblePose,
    /// Anything that the caller likes. Pieces inherit it.
    pub tag: u64,
    /// `RUBBLE_STATIC` or one of the three after it.
    pub kind: u32,
}

impl RubbleBodyDef {
    fn checked(&self) -> Outcome<BodyDef> {
        Ok(BodyDef::new(choose(&KINDS, self.kind, "kind")?)
            .posed(self.pose.into())
            .tagged(self.tag))
    }
}

/// Voxels for one shape.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RubbleVoxels {
    /// A palette index for each cell, x fastest and z slowest, 0 for none. Null for a solid block.
    pub cells: *const u8,
    /// The length of `cells`: the product of the sizes, or 0 for a solid block.
    pub cell_count: usize,
    /// The lowest corner, in the body's grid.
    pub at: [u16; 3],
    /// The sides.
    pub size: [u16; 3],
    /// The palette that the indices refer to.
    pub palette: u8,
    /// What a solid block is made of.
    pub index: u8,
}

impl RubbleVoxels {
    unsafe fn with_source<T>(
        &self,
        work: impl FnOnce(&dyn VoxelSource) -> Result<T, Error>,
    ) -> Outcome<T> {
        Ok(match bytes(self.cells, self.cell_count)? {
            [] if self.cells.is_null() => {
                work(&Block::new(self.size, MaterialId::new(self.palette, self.index)).at(self.at))
            }
            cells => work(
                &Dense::new(self.size, cells)
                    .at(self.at)
                    .with_palette(self.palette),
            ),
        }?)
    }
}

/// A voxel that a joint holds on to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleJointEnd {
    /// The body that has it; all zeros for a second end that is fixed to the world.
    pub body: RubbleId,
    /// In that body's grid.
    pub voxel: [u16; 3],
}

/// Makes a body with one shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_spawn(
    kernel: *mut RubbleKernel,
    def: *const RubbleBodyDef,
    voxels: *const RubbleVoxels,
    body: *mut RubbleId,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let (def, voxels) = (input_sized(def)?.checked()?, input(voxels)?);
        give(body, || {
            Ok(voxels
                .with_source(|source| editor.spawn(&def, source))?
                .into())
        })
    })
}

/// Makes a copy of a prefab, in one small command.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_spawn_prefab(
    kernel: *mut RubbleKernel,
    def: *const RubbleBodyDef,
    prefab: RubbleId,
    body: *mut RubbleId,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let def = input_sized(def)?.checked()?;
        give(body, || {
            Ok(editor.spawn_prefab(&def, prefab.into())?.into())
        })
    })
}

/// Gives a body another shape, on the same grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_add_shape(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    voxels: *const RubbleVoxels,
    shape: *mut RubbleId,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let voxels = input(voxels)?;
        give(shape, || {
            Ok(voxels
                .with_source(|source| editor.add_shape(body.into(), source))?
                .into())
        })
    })
}

/// Removes a body, with its shapes, anchors and joints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_remove_body(
    kernel: *mut RubbleKernel,
    body: RubbleId,
) -> RubbleStatus {
    edit(kernel, |editor| Ok(editor.remove_body(body.into())?))
}

/// Tells the kernel where the caller's physics has put a body. This makes no command.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_pose(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    pose: *const RubblePose,
) -> RubbleStatus {
    edit(kernel, |editor| {
        Ok(editor.set_pose(body.into(), &(*input(pose)?).into())?)
    })
}

/// Makes a body static, kinematic or dynamic.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_kind(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    kind: u32,
) -> RubbleStatus {
    edit(kernel, |editor| {
        Ok(editor.set_kind(body.into(), choose(&KINDS, kind, "kind")?)?)
    })
}

/// Gives a body another tag.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_tag(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    tag: u64,
) -> RubbleStatus {
    edit(kernel, |editor| Ok(editor.set_tag(body.into(), tag)?))
}

/// Says whether the debris budget may clear a body away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_set_debris(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    debris: bool,
) -> RubbleStatus {
    edit(kernel, |editor| Ok(editor.set_debris(body.into(), debris)?))
}

/// Makes the voxels of a static body in `area` hold up all that is joined to them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_add_anchor(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    area: *const RubbleVoxelBox,
    anchor: *mut RubbleId,
) -> RubbleStatus {
    edit(kernel, |editor| {
        let RubbleVoxelBox { min, max } = *input(area)?;
        give(anchor, || {
            Ok(editor
                .add_anchor(body.into(), VoxelBox { min, max })?
                .into())
        })
    })
}

/// Joins two voxels, or one to the world. Each end follows the piece that has its voxel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_add_joint(
    kernel: *mut RubbleKernel,
    first: RubbleJointEnd,
    second: RubbleJointEnd,
    tag: u64,
    joint: *mut RubbleId,
) -> RubbleStatus {
    let end = |end: RubbleJointEnd| JointEnd {
        body: end.body.into(),
        voxel: end.voxel,
    };
    let second = (second.body != RubbleId::default()).then(|| end(second));
    edit(kernel, |editor| {
        give(joint, || {
            Ok(editor.add_joint(end(first), second, tag)?.into())
        })
    })
}

/// Removes a joint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_remove_joint(
    kernel: *mut RubbleKernel,
    joint: RubbleId,
) -> RubbleStatus {
    edit(kernel, |editor| Ok(editor.remove_joint(joint.into())?))
}
