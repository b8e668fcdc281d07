//! Changes, for a renderer or a physics engine to follow.

use rubblestep::{Event, Removal, VoxelBox};

use crate::kernel::change;
use crate::sized::give_sized;
use crate::{RubbleBrick, RubbleFx, RubbleId, RubbleKernel, RubbleStatus, RubbleVoxelBox};

/// What an event tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum RubbleEventKind {
    /// No event is waiting.
    #[default]
    None,
    /// The body `id` is new: read the whole of it. If it broke off, see `parent` and `offset`.
    BodyMade,
    /// The body `id` has another mass, bounds, kind or tag.
    BodyChanged,
    /// The body `id` is no more.
    BodyGone,
    /// The brick at `brick.place` of the body `id` changed. Its neighbours' faces may have too.
    BrickChanged,
    /// A hit took `brick.voxels`, of `material`, from the body `id`.
    VoxelsCut,
    /// As above, but they came loose and crumbled.
    VoxelsCrumbled,
    /// The joint `id` is new, or one of its ends passed to another body.
    JointChanged,
    /// The joint `id` is no more.
    JointGone,
    /// `material` was defined anew.
    MaterialChanged,
    /// Events were lost: read the whole world again.
    Overflow,
    /// The one voxel `area` of the body `id` is near failing, or about to fail: see `ratio`.
    Creaked,
    /// A crack opened across `area` of the body `id`.
    Cracked,
}

/// Something that happened. What it names may be gone by the time that it is polled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleEvent {
    /// The size of this struct.
    pub struct_size: u32,
    /// The brick, and the voxels that went.
    pub brick: RubbleBrick,
    /// The body or joint.
    pub id: RubbleId,
    /// What a new body broke off from, or all zeros.
    pub parent: RubbleId,
    /// Says which of the other fields count. The rest are zero.
    pub kind: RubbleEventKind,
    /// Where a new body's origin lay in its parent's grid.
    pub offset: [u16; 3],
    /// A material number.
    pub material: u16,
    /// The stress over the strength.
    pub ratio: RubbleFx,
    /// A place in the body's grid.
    pub area: RubbleVoxelBox,
}

impl From<Event> for RubbleEvent {
    fn from(event: Event) -> Self {
        use RubbleEventKind as Kind;
        let of = |kind, id| Self {
            kind,
            id,
            ..Self::default()
        };
        match event {
            Event::BodyMade {
                body,
                parent,
                offset,
            } => Self {
                parent: parent.unwrap_or_default().into(),
                offset,
                ..of(Kind::BodyMade, body.into())
            },
            Event::BodyChanged { body } => of(Kind::BodyChanged, body.into()),
            Event::BodyGone { body } => of(Kind::BodyGone, body.into()),
            Event::BrickChanged { body, brick } => Self {
                brick: RubbleBrick {
                    voxels: [0; 8],
                    place: brick.to_array(),
                },
                ..of(Kind::BrickChanged, body.into())
            },
            Event::VoxelsRemoved {
                body,
                brick,
                voxels,
                material,
                cause,
            } => {
                let kind = if cause == Removal::Cut {
                    Kind::VoxelsCut
                } else {
                    Kind::VoxelsCrumbled
                };
                let brick = RubbleBrick {
                    voxels: voxels.0,
                    place: brick.to_array(),
                };
                Self {
                    brick,
                    material: material.number(),
                    ..of(kind, body.into())
                }
            }
            Event::JointChanged { joint } => of(Kind::JointChanged, joint.into()),
            Event::JointGone { joint } => of(Kind::JointGone, joint.into()),
            Event::MaterialChanged { material } => Self {
                material: material.number(),
                ..of(Kind::MaterialChanged, RubbleId::default())
            },
            Event::Creaked {
                body, voxel, ratio, ..
            } => Self {
                ratio: ratio.to_bits(),
                area: VoxelBox::of_voxel(voxel).into(),
                ..of(Kind::Creaked, body.into())
            },
            Event::Cracked { body, area, .. } => Self {
                area: area.into(),
                ..of(Kind::Cracked, body.into())
            },
            // An event that C cannot be told is as good as lost.
            _ => of(Kind::Overflow, RubbleId::default()),
        }
    }
}

/// Takes the oldest event off the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_poll_event(
    kernel: *mut RubbleKernel,
    event: *mut RubbleEvent,
) -> RubbleStatus {
    change(kernel, |kernel| {
        give_sized(event, || {
            Ok(kernel.poll_event().map(Into::into).unwrap_or_default())
        })
    })
}
